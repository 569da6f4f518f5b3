"""Usage: api_speed.py HUBD   Times Home Assistant's API on hubd and on Home Assistant, in a house of 2,001 entities. See docs/performance.md for the method."""

import json
import select
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack

from dwelling import Dwelling, Json
from stage import Stage, connect, free_port

TURNS, SUBSCRIBERS, SECONDS = 5, 10, 10


class Client:
    """Just enough of a WebSocket that the client's own time counts for little. It neither asks for compression nor parses an answer."""

    def __init__(self, port: int, token: str) -> None:
        self.link, self.last_id, self.room = connect(port), 0, memoryview(bytearray(1 << 24))
        self.link.sendall(b"GET /api/websocket HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                          b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n")
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += self.link.recv(1)
        self.receive()
        self.send({"type": "auth", "access_token": token})
        assert b"auth_ok" in bytes(self.receive())
        self.ask({"type": "supported_features", "features": {"coalesce_messages": 1}})

    def send(self, message: Json) -> None:
        text = json.dumps(message).ljust(126).encode()
        self.link.sendall(b"\x81\xfe" + len(text).to_bytes(2, "big") + bytes(4) + text)

    def take(self, count: int) -> memoryview:
        assert not count or self.link.recv_into(self.room, count, socket.MSG_WAITALL) == count, "the client was cut off"
        return self.room[:count]

    def receive(self) -> memoryview:
        kind, size = self.take(2)
        body = self.take(size if size < 126 else int.from_bytes(self.take(2 if size == 126 else 8), "big"))
        if kind == 0x89:
            self.link.sendall(b"\x8a\x80" + bytes(4))
        return body

    def ask(self, message: Json) -> float:
        """Returns the seconds until the whole answer is there."""
        self.last_id += 1
        began = time.perf_counter()
        self.send(message | {"id": self.last_id})
        while not (answer := self.receive()):
            pass
        took = time.perf_counter() - began
        assert b'"success":true' in bytes(answer[:100]), bytes(answer[:300])
        return took


def follow(stage: Stage, clients: list[Client]) -> int:
    """Sends 100 reports a second that change one entity each, and returns how many changes the clients have heard."""
    plugs, heard, began = stage.house.of_kind["plug"], 0, time.perf_counter()
    by_link = {client.link: client for client in clients}
    for number in range(SECONDS * 100):
        plug = plugs[number % len(plugs)]
        stage.gateway.publish(*stage.house.report(plug, voltage=461 - stage.house.states[plug]["voltage"]))
        deadline = began + (number + 1) / 100 + (number == SECONDS * 100 - 1)
        while (left := deadline - time.perf_counter()) > 0:
            for link in select.select(list(by_link), [], [], left)[0]:
                heard += bytes(by_link[link].receive()).count(b'"type":"event"')
    return heard


def measure(stage: Stage, port: int, token: str) -> dict[str, float]:
    client, figures = Client(port, token), {}
    call: Json = {"type": "call_service", "domain": "switch", "service": "turn_on", "target": {"entity_id": f"switch.{stage.house.of_kind['plug'][0]}"}}
    questions: list[tuple[str, Json, int]] = [("get_states", {"type": "get_states"}, 50), ("a service call", call, 500)]
    for name, message, count in questions:
        cpu = stage.cpu_seconds()
        figures[f"{name}, round trip"] = statistics.median(client.ask(message) for _ in range(count))
        figures[f"{name}, CPU"] = (stage.cpu_seconds() - cpu) / count
        while stage.serve(0.2):
            pass
    client.link.close()
    for order in ({"type": "subscribe_events", "event_type": "state_changed"}, {"type": "subscribe_entities"}):
        clients = [Client(port, token) for _ in range(SUBSCRIBERS)]
        for client in clients:
            client.ask(order)
            while select.select([client.link], [], [], 0.1)[0]:
                client.receive()
        cpu = stage.cpu_seconds()
        heard = follow(stage, clients)
        assert heard >= SUBSCRIBERS * SECONDS * 100, f"only {heard} changes were heard"
        figures[f"{SUBSCRIBERS} of {order['type']}, CPU for a change"] = (stage.cpu_seconds() - cpu) / SECONDS / 100
        for client in clients:
            client.link.close()
    return figures


def main() -> None:
    with ExitStack() as stack:
        ours, theirs, port = Stage(sys.argv[1], Dwelling(29), stack), Stage(None, Dwelling(29), stack), free_port()
        with open(ours.folder / "hubd.yaml", "a") as config:
            config.write(f"home_assistant_api: {{listen: '127.0.0.1:{port}'}}\n")
        for stage in (ours, theirs):
            stage.start()
        time.sleep(20)
        token = subprocess.check_output([sys.argv[1], "token", "add", "bench", "--config", ours.folder / "hubd.yaml"], text=True).split()[-1]
        turns = [(measure(ours, port, token), measure(theirs, theirs.port, (theirs.folder / "ha/token").read_text())) for _ in range(TURNS)]
        for name in turns[0][0]:
            own, other = (statistics.median(turn[side][name] for turn in turns) * 1e6 for side in (0, 1))
            print(f"| {name} | {own:,.0f} µs | {other:,.0f} µs | 1/{other / own:.1f} |")


if __name__ == "__main__":
    main()
