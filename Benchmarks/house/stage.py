"""A broker with the dwelling's devices on it, and a hub in front of them. Everything stays on loopback."""

import json
import re
import select
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from dwelling import Dwelling

HOME_ASSISTANT = Path(__file__).resolve().parents[2] / "Tests/Comparison/home-assistant"
FLOOR = "the C floor"
PASSWORD = "a benchmark"
GARAGE = """
people: {mira: {owntracks: owntracks/mira/phone}}
geofence: {home: {latitude: 47.1, longitude: 8.2}}
beacon: {driveway: {uuid: 5b1e7a903c424d8f9a610e2f7c55d3b4, heard_by: phones}}
door_sensor: {reed: {mqtt: {topic: garage/reed}, debounce: 0s}}
garage: {main: {relay: {mqtt: {topic: garage/relay}}, pulse: 50ms, closed_sensor: reed, master_pin: 90817263}}
arrival: {mira: {person: mira, beacon: driveway, door: main, min_away: 0s}}
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def connect(port: int) -> socket.socket:
    for _ in range(6000):
        try:
            link = socket.create_connection(("127.0.0.1", port))
        except ConnectionRefusedError:
            time.sleep(0.01)
        else:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return link
    raise TimeoutError(f"nothing listens on port {port}")


class Gateway:
    """Just enough MQTT 3.1.1 to be the devices, with no library's thread between a message and the clock."""

    def __init__(self, port: int) -> None:
        self.link, self.unread = connect(port), b""
        self.send(0x10, b"\x00\x04MQTT\x04\x02\x00\x00\x00\x00")
        self.send(0x82, b"\x00\x01" + b"".join(self.text(topic) + b"\x00" for topic in ("z2m/+/set", "garage/relay")))

    @staticmethod
    def text(text: str) -> bytes:
        return len(text).to_bytes(2, "big") + text.encode()

    def send(self, kind: int, body: bytes) -> None:
        size = len(body)
        self.link.sendall(bytes([kind, size] if size < 128 else [kind, size % 128 | 128, size // 128]) + body)

    def publish(self, topic: str, payload: str, retain: bool = False) -> None:
        self.send(0x30 | retain, self.text(topic) + payload.encode())

    def receive(self) -> list[tuple[str, str]]:
        self.unread += self.link.recv(65536)
        messages = []
        # Commands are short, so their length is one byte.
        while len(self.unread) >= 2 and len(self.unread) >= (end := 2 + self.unread[1]):
            packet, self.unread = self.unread[:end], self.unread[end:]
            if packet[0] >> 4 == 3:
                messages.append((packet[4:4 + packet[3]].decode(), packet[4 + packet[3]:].decode()))
        return messages


class Stage:
    """`hubd` is the program, FLOOR for the bare C client, or None for Home Assistant.

    A hub that `is_bare` does only the floor's job: it has only the lights' automations, no history and no open page.
    """

    def __init__(self, hubd: str | None, house: Dwelling, stack: ExitStack, is_bare: bool = False) -> None:
        self.hubd, self.stack, self.house, self.is_bare = hubd, stack, house, is_bare
        # /tmp may be in memory, where a sync costs nothing.
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
        self.broker_port, self.port = free_port(), free_port()
        self.messages, self.asked = 0, dict[str, float]()
        self.delays: list[float] = []
        self.page: socket.socket | None = None
        self.page_bytes = 0
        self.unanswered = 0
        self.last_probe = ""
        (self.folder / "broker.conf").write_text(
            f"listener {self.broker_port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\nmax_queued_messages 0\n")
        self.spawn(["/usr/sbin/mosquitto", "-c", self.folder / "broker.conf"])
        self.gateway = Gateway(self.broker_port)
        for topic, payload in [*self.house.retained(), ("garage/reed", "closed")]:
            self.gateway.publish(topic, payload, retain=True)
        rules = [rule for rule in self.house.automations() if not is_bare or " light " in rule["alias"]]
        (self.folder / "rules.yaml").write_text(json.dumps(rules, indent=1))
        (self.folder / "more.yaml").write_text("recorder:\nwebsocket_api:\n")
        (self.folder / "hubd.yaml").write_text(
            f"mqtt: {{url: 'mqtt://127.0.0.1:{self.broker_port}'}}\nweb: {{listen: '127.0.0.1:{self.port}', password: {PASSWORD}}}\n"
            f"discovery: {{}}\nautomations: !include rules.yaml\n{GARAGE}" + ("" if is_bare else "history: {}\n"))
        if hubd == FLOOR:
            subprocess.run(["cc", "-O2", "-o", self.folder / "floor", Path(__file__).with_name("floor.c"), "-lmosquitto", "-lcjson"], check=True)

    def command(self) -> list[object]:
        if self.hubd == FLOOR:
            return [self.folder / "floor", self.broker_port]
        if self.hubd:
            return [self.hubd, "run", "--config", self.folder / "hubd.yaml"]
        return [HOME_ASSISTANT, "run", "--broker-port", self.broker_port, "--http-port", self.port, "--dir", self.folder / "ha",
                "--automations", self.folder / "rules.yaml", "--configuration", self.folder / "more.yaml"]

    def spawn(self, words: list[object]) -> "subprocess.Popen[bytes]":
        with open(self.folder / "log", "a") as log:
            process = subprocess.Popen(list(map(str, words)), stdout=log, stderr=log)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start(self) -> float:
        """Returns the seconds until motion in the last room switches its light."""
        began, motion = time.perf_counter(), self.house.of_kind["motion"][-1]
        self.hub = self.spawn(self.command())
        while not self.serve(0.01):
            assert self.hub.poll() is None and time.perf_counter() < began + 300, (self.folder / "log").read_text()[-3000:]
            self.gateway.publish(*self.house.report(motion, occupancy=not self.house.states[motion]["occupancy"]))
        return time.perf_counter() - began

    def stop(self) -> None:
        self.page = None
        self.hub.terminate()
        self.hub.wait()
        while self.serve(0.2):
            pass

    def open_page(self) -> None:
        """Follows every entity, as each hub's own page does. The floor has no page."""
        if self.hubd == FLOOR or self.is_bare:
            return
        self.page = page = self.stack.enter_context(connect(self.port))
        if self.hubd:
            page.sendall(f"GET /api/events?brief HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {PASSWORD}\r\n\r\n".encode())
            return
        page.sendall(b"GET /api/websocket HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                     b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n")
        for order in ({"type": "auth", "access_token": (self.folder / "ha/token").read_text()},
                      {"id": 1, "type": "supported_features", "features": {"coalesce_messages": 1}}, {"id": 2, "type": "subscribe_entities"}):
            time.sleep(0.5)
            text = json.dumps(order).ljust(126).encode()
            page.sendall(b"\x81\xfe" + len(text).to_bytes(2, "big") + bytes(4) + text)

    def serve(self, seconds: float) -> list[tuple[str, str]]:
        """Waits for commands, and answers them as the lights would."""
        deadline = time.perf_counter() + seconds
        while ready := select.select([self.gateway.link, *filter(None, [self.page])], [], [], max(0, deadline - time.perf_counter()))[0]:
            if self.gateway.link in ready:
                commands, now = self.gateway.receive(), time.perf_counter()
                for topic, payload in commands:
                    if topic == "z2m/probe/set":
                        self.last_probe = payload
                    if "_light_" in topic:
                        name = topic.split("/")[1]
                        self.delays += [now - self.asked.pop(name)] if name in self.asked else []
                        self.gateway.publish(*self.house.report(name, **json.loads(payload)))
                        self.messages += 1
                if commands:
                    return commands
            elif self.page:
                heard = self.page.recv(1 << 20)
                assert heard, f"the page of {self.hubd or 'Home Assistant'} was cut off"
                self.page_bytes += len(heard)
                if not self.hubd and heard == b"\x89\x00":
                    self.page.sendall(b"\x8a\x80" + bytes(4))
        return []

    def play(self, seconds: float, rate: float) -> None:
        # Home Assistant's ping may have come amid other bytes and gone unanswered, and any pong sets its clock back.
        if self.page and not self.hubd:
            self.page.sendall(b"\x8a\x80" + bytes(4))
        began = time.perf_counter()
        for number in range(round(seconds * rate)):
            topic, payload = self.house.next_report()
            if "_motion_" in topic:
                light = topic.split("/")[1].replace("_motion_", "_light_")
                self.unanswered += light in self.asked
                self.asked[light] = time.perf_counter()
            self.gateway.publish(topic, payload)
            self.messages += 1
            while (left := began + (number + 1) / rate - time.perf_counter()) > 0:
                self.serve(left)

    def cpu_seconds(self) -> float:
        """The process's own CPU clock, which also counts threads that have ended."""
        return time.clock_gettime(~self.hub.pid << 3 | 2)

    def figure(self, file: str, name: str) -> int:
        return int(re.findall(rf"^{name}:\s+(\d+)", Path(f"/proc/{self.hub.pid}/{file}").read_text(), re.MULTILINE)[0])
