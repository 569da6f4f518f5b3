"""A client of Home Assistant's API, for the hub or the real one."""

import http.client
import json
import ssl

import websocket


class Client:
    def __init__(self, port, token, tls=False):
        self.port, self.token, self.last_id, self.events = port, token, 0, []
        self.link = websocket.WebSocket(sslopt={"cert_reqs": ssl.CERT_NONE}, skip_utf8_validation=True)
        self.link.connect(f"{'wss' if tls else 'ws'}://127.0.0.1:{port}/api/websocket", timeout=30, http_no_proxy=["127.0.0.1"])
        self.greeting = self.receive()
        self.link.send(json.dumps({"type": "auth", "access_token": token}))
        self.welcome = self.receive()

    def receive(self):
        """The next message, or None once the connection has ended."""
        try:
            return json.loads(self.link.recv() or "null")
        except (websocket.WebSocketConnectionClosedException, ConnectionError):
            return None

    def send(self, kind, **members):
        self.last_id += 1
        self.link.send(json.dumps({"id": self.last_id, "type": kind, **members}))
        return self.last_id

    def ask(self, kind, **members):
        """The whole answer. The events that come before it are kept."""
        number = self.send(kind, **members)
        while (message := self.receive())["type"] == "event" or message["id"] != number:
            self.events.append(message)
        return message

    def result(self, kind, **members):
        answer = self.ask(kind, **members)
        assert answer["success"], answer
        return answer["result"]

    def error(self, kind, **members):
        return self.ask(kind, **members).get("error", {}).get("code")

    def call(self, action, entity=None, **data):
        domain, service = action.split(".")
        return self.ask("call_service", domain=domain, service=service, service_data=data, **{"target": {"entity_id": entity}} if entity else {})

    def subscribe(self, kind, **members):
        self.result(kind, **members)
        return self.last_id

    def event(self, subscription):
        while not (found := [message for message in self.events if message["id"] == subscription]):
            self.events.append(self.receive())
        self.events.remove(found[0])
        return found[0]["event"]

    def rest(self, method, path, body=None):
        """The status, and the answer as JSON or as text."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request(method, f"/api/{path}", None if body is None else json.dumps(body), {"Authorization": f"Bearer {self.token}"})
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        return response.status, json.loads(text) if "json" in response.getheader("Content-Type", "") else text
