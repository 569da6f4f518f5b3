"""What the hub gives away to a proxy's clients, to those who can command a phone, and on its disk."""

import base64
import json
import socket
import urllib.parse

from harness import eventually
from house import HOUSE, MASTER, PASSWORD, Site, bearer


class Proxied(Site):
    def log_in(self, headers=None, source="127.0.0.1"):
        return self.ask("POST", "/api/login", {"secret": MASTER}, headers, source)

    def test_a_request_without_a_route_checks_no_secret(self):
        self.start()
        for method, path in [("GET", "/api/owntracks"), ("POST", "/api/services/../owntracks"), ("GET", "/api/state%00/../owntracks")]:
            statuses = {self.ask(method, path, None, bearer(guess)).status for guess in [MASTER, *(f"1111222{n}" for n in range(6))]}
            self.assertEqual(statuses, {404}, path)
        self.assertEqual(self.log_in().status, 200)

    def test_each_client_of_a_proxy_has_a_limit_of_its_own(self):
        def stream(client):
            link = self.enterContext(socket.create_connection(("127.0.0.1", self.port), 10))
            link.sendall(f"GET /api/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {PASSWORD}\r\n"
                         f"X-Forwarded-For: {client}\r\n\r\n".encode())
            return link.recv(12)[9:]

        self.start(host="0.0.0.0")
        for _ in range(60):
            self.assertEqual(self.ask("GET", "/", None, {"X-Forwarded-For": "203.0.113.9"}).status, 200)
        self.assertEqual([stream("203.0.113.9") for _ in range(49)], [b"200"] * 48 + [b"429"])
        self.assertEqual(stream("198.51.100.7"), b"200")

    def test_a_closed_connection_counts_no_more(self):
        self.start(web="trusted_proxies: []")
        self.assertEqual({self.ask("GET", "/").status for _ in range(100)}, {200})

    def test_only_a_trusted_proxy_names_the_client_and_its_scheme(self):
        self.start(web="trusted_proxies: [127.0.0.4/31]")
        forwarded = {"X-Forwarded-For": "192.0.2.1, 203.0.113.9", "X-Forwarded-Proto": "https"}
        for source, is_trusted in [("127.0.0.5", True), ("127.0.0.6", False)]:
            self.assertEqual("; Secure" in self.log_in(forwarded, source).headers["Set-Cookie"], is_trusted)
            plain = forwarded | {"Origin": f"http://127.0.0.1:{self.port}"}
            self.assertEqual(self.log_in(plain, source).status, 403 if is_trusted else 200)
        devices = {session["device"] for session in self.api("GET", "sessions")["sessions"]}
        self.assertEqual(devices, {"A device at 203.0.113.9", "A device at 127.0.0.6"})

    def test_a_logout_outlasts_the_loss_of_the_log(self):
        self.start()
        cookie = {"Cookie": self.log_in().headers["Set-Cookie"].split(";")[0]}
        self.start()
        self.assertEqual(self.ask("POST", "/api/logout", {}, cookie).status, 200)
        self.hub.kill()
        self.hub.wait()
        (self.folder / "data/hubd.db-wal").unlink()
        self.start()
        self.assertEqual(self.ask("GET", "/api/state", None, cookie).status, 401)


class Phones(Site):
    def takes_remote_configuration(self, *words):
        link = json.loads(self.hubd("phone", *words, "--json"))["link"]
        return json.loads(base64.b64decode(urllib.parse.unquote(link.split("inline=")[1])))["remoteConfiguration"]

    def test_a_phone_at_an_outside_broker_takes_no_remote_configuration(self):
        house = HOUSE.replace("person: mira", "person: [mira, theo]").replace("arrives_by: anything", "arrives_by: car")
        self.start(house=house, mqtt="bridge: {url: 'mqtt://127.0.0.1:9'}")
        self.assertTrue(self.takes_remote_configuration("mira"))
        self.assertTrue(self.takes_remote_configuration("theo"))
        self.assertFalse(self.takes_remote_configuration("theo", "--url", "mqtt://127.0.0.1:9"))


class PasswordText(Site):
    def run_with(self, mode):
        self.start(f"""
input_text: {{word: {{mode: {mode}, first_state: first}}}}
automation:
  - triggers: {{trigger: mqtt, topic: pad}}
    conditions: {{condition: state, entity_id: input_text.word, state: other, for: 5}}
    actions: []
""")

    def is_on_disk(self, text):
        self.stop()
        return any(text.encode() in file.read_bytes() for file in (self.folder / "data").glob("hubd.db*"))

    def test_it_is_sealed_also_if_it_was_stored_in_the_clear(self):
        self.run_with("text")
        self.hubd("call", "input_text.set_value", "entity_id=input_text.word", "value=old-s3cret")
        self.assertTrue(self.is_on_disk("old-s3cret"))
        self.run_with("password")
        self.assertFalse(self.is_on_disk("s3cret"))
        self.run_with("text")
        self.assertEqual(self.state("input_text.word"), "old-s3cret")
        self.run_with("password")
        self.hubd("call", "input_text.set_value", "entity_id=input_text.word", "value=new-s3cret")
        self.assertFalse(self.is_on_disk("s3cret"))

        key = (self.folder / "data/hubd.key").rename(self.folder / "key")
        self.run_with("password")
        eventually("the complaint", lambda: "key file that sealed it" in self.log())
        self.assertEqual(self.state("input_text.word"), "unknown")
        key.rename(self.folder / "data/hubd.key")
        self.run_with("text")
        self.assertEqual(self.state("input_text.word"), "new-s3cret")

    def test_a_waiting_run_keeps_its_code_sealed_across_a_restart(self):
        house = """
input_text: {word: {}}
automations:
  - triggers: {trigger: mqtt, topic: pad}
    actions:
      - wait_for_trigger: {trigger: mqtt, topic: go}
      - {action: input_text.set_value, entity_id: input_text.word, data: {value: "{{ trigger.payload | reverse }}"}}
"""
        self.start(house)
        self.publish("pad", "s3cret")
        eventually("the run", lambda: "still running" in self.hubd("trace"))
        self.assertFalse(self.is_on_disk("s3cret"))
        self.start(house)
        eventually("the run's end", lambda: self.publish("go", "now") or self.state("input_text.word") == "terc3s")

        self.publish("pad", "other")
        eventually("the second run", lambda: "still running" in self.hubd("trace"))
        self.stop()
        (self.folder / "data/hubd.key").unlink()
        self.start(house)
        eventually("the entry", lambda: "A waiting run was dropped, as its key file is missing." in self.hubd("log"))
