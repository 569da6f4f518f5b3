"""Usage: bench.py HUBD   Measures hubd by itself. See docs/performance.md."""

import atexit
import json
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path

EXAMPLE = (Path(__file__).parent.parent / "config/hubd.yaml").read_text()
TAG = "iBeacon:5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4-7-258"
START, DAY, HOUR = 1772409600, 86400, 3600
Line = tuple[int, str, object]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def status(pid: int, field: str) -> int:
    return int(re.findall(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[0])


def start(hubd: str, config: Path) -> tuple["subprocess.Popen[str]", float]:
    """Returns the hub once it is connected to its private broker, and how long that took."""
    began = time.perf_counter()
    hub = subprocess.Popen([hubd, "run", "--config", config], stderr=subprocess.PIPE, text=True)
    atexit.register(hub.terminate)
    assert hub.stderr and any("Connected" in line for line in hub.stderr), "the hub did not start"
    return hub, time.perf_counter() - began


def measure_live(hubd: str, config: Path) -> None:
    times = []
    for _ in range(21):
        hub, seconds = start(hubd, config)
        times.append(seconds * 1000)
        hub.terminate()
        hub.wait()
    print(f"ready, broker included: first {times[0]:.0f} ms, then median {statistics.median(times[1:]):.0f} ms,"
          f" worst {max(times[1:]):.0f} ms of 20")
    hub, _ = start(hubd, config)
    # The hub repeats OFF to its relay and its buzzer until a client listens.
    devices = Client(config, "garage/#")
    devices.wait_for(b"relayOFF")
    time.sleep(5)
    before = status(hub.pid, "voluntary_ctxt_switches")
    time.sleep(60)
    print(f"idle: {status(hub.pid, 'voluntary_ctxt_switches') - before} wake-ups in 60 s")
    print(f"resident: {status(hub.pid, 'VmRSS') / 1024:.1f} MiB, peak {status(hub.pid, 'VmHWM') / 1024:.1f} MiB")
    hub.terminate()
    hub.wait()


def day(midnight: int, with_tag: bool, chance: random.Random) -> Iterator[Line]:
    """Two commuters whose phones report every five minutes. A gateway hears one's parked car every five seconds."""
    for person, leaves, returns in (("mira", 8 * HOUR, 17 * HOUR), ("theo", 7 * HOUR, 18 * HOUR)):
        topic = f"owntracks/{person}/phone"
        for t in range(0, DAY, 300):
            north = (0.05 if leaves < t < returns else 0) + chance.uniform(-0.0002, 0.0002)
            yield midnight + t, topic, {"_type": "location", "lat": round(47.1 + north, 6), "lon": 8.2, "acc": 12,
                                        "vel": 0, "batt": 80, "tid": person[:2], "tst": midnight + t}
        if person == "mira":
            yield midnight + returns - 1, topic, {"_type": "location", "lat": 47.1002, "lon": 8.2, "acc": 12, "vel": 30,
                                                  "tst": midnight + returns - 1}
            for t, event in ((leaves, "leave"), (returns, "enter")):
                yield midnight + t, f"{topic}/event", {"_type": "transition", "event": event, "desc": "driveway",
                                                       "t": "b", "tst": midnight + t}
        else:
            for t in (*range(0, leaves, 5), *range(returns, DAY, 5)) if with_tag else (returns,):
                yield midnight + t, f"espresense/devices/{TAG}/garage", {
                    "mac": "c3119a5e0b27", "id": TAG, "rssi@1m": -59, "rssi": round(chance.gauss(-71, 1), 2),
                    "distance": round(chance.gauss(2.8, 0.25), 2), "int": 310}
        for t, reed in ((leaves - 60, "open"), (leaves, "closed"), (returns + 1, "open"), (returns + 154, "closed")):
            yield midnight + t, "garage/reed", reed


def replay(hubd: str, config: Path, lines: list[Line]) -> tuple[float, bytes]:
    """The median time of five runs, and the output."""
    timeline = config.with_name("month.jsonl")
    timeline.write_text("".join(json.dumps({
        "tst": datetime.fromtimestamp(t, timezone.utc).isoformat(), "topic": topic, "qos": 0, "retain": 0,
        "payload": payload if isinstance(payload, str) else json.dumps(payload)}) + "\n" for t, topic, payload in lines))
    times = []
    for _ in range(5):
        began = time.perf_counter()
        done = subprocess.run([hubd, "replay", timeline, "--config", config], capture_output=True, check=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times), done.stdout


def measure_replay(hubd: str, config: Path, with_tag: bool) -> None:
    chance = random.Random(1)
    lines: list[Line] = [(START, "garage/reed", "closed")]
    lines += sorted((line for n in range(30) for line in day(START + n * DAY, with_tag, chance)), key=lambda l: l[0])
    seconds, output = replay(hubd, config, lines)
    pulses = len(re.findall(rb'"garage/relay".*"ON"', output))
    print(f"replay of 30 days {'with' if with_tag else 'without'} the parked tag: {len(lines)} lines, {pulses} pulses,"
          f" median {seconds:.2f} s of 5")


def measure_pins(hubd: str, config: Path) -> None:
    """The time that 20,000 checks add to a replay that stores 10,000 PINs. Each check is a CLOSE on a closed door."""
    with_master = config.with_name("pins.yaml")
    with_master.write_text(config.read_text().replace("# master_pin: !secret master_pin", "master_pin: 04726"))
    pins = random.Random(1).sample(range(10**7, 10**8), 10_000)
    adding = [("garage/reed", "closed")] + [("hub-pin/main", f"04726A{pin}") for pin in pins]
    checking = [("hub-pin/main", f"{pin}O=0") for pin in pins * 2]
    times = []
    for messages in (adding, adding + checking):
        seconds, output = replay(hubd, with_master, [(START, topic, payload) for topic, payload in messages])
        assert output.count(rb'\"ok\":true') == len(messages) - 1, "a PIN was refused"
        times.append(seconds)
    print(f"PIN check among 10,000: {(times[1] - times[0]) / len(checking) * 1000:.3f} ms")


def measure_pages(hubd: str, config: Path) -> None:
    """From sending a command until the last of 100 event streams has shown its effect."""
    port, paged = free_port(), config.with_name("pages.yaml")
    paged.write_text(config.read_text() + f"web: {{listen: '127.0.0.1:{port}', password: benchmark}}\n")
    hub, _ = start(hubd, paged)

    def send(line: str, body: str = "") -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", port))
        connection.sendall(f"{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer benchmark\r\n"
                           f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        return connection

    def wait_for(pattern: bytes) -> None:
        # A stream's keep-alives would keep the socket's own timeout from ever running out.
        deadline = time.monotonic() + 30
        for page in pages:
            heard = b""
            while not re.search(pattern, heard):
                assert time.monotonic() < deadline, f"a page never showed {pattern!r}"
                heard += page.recv(65536)

    pages, times = [send("GET /api/events") for _ in range(100)], []
    wait_for(b'"role"')
    for state in ("on", "off") * 100:
        # The hub gathers news for 100 ms after it has sent some.
        time.sleep(0.25)
        began = time.perf_counter()
        with send("POST /api/entities/light.ceiling", json.dumps({"command": state})):
            wait_for(f'"name":"Ceiling",[^}}]*"state":"{state}"'.encode())
        times.append((time.perf_counter() - began) * 1000)
    print(f"a change on 100 pages: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms of 200;"
          f" resident {status(hub.pid, 'VmRSS') / 1024:.1f} MiB")
    hub.terminate()
    hub.wait()


class Client:
    """Just enough MQTT 3.1.1 to time the hub, with no library's thread in between."""

    def __init__(self, config: Path, wanted: str) -> None:
        port = int(re.findall(r"127.0.0.1:(\d+)", config.read_text())[0])
        self.link = socket.create_connection(("127.0.0.1", port))
        self.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.send(0x10, b"\x00\x04MQTT\x04\x02\x00\x00\x00\x00")
        self.send(0x82, b"\x00\x01\x00" + bytes([len(wanted)]) + wanted.encode() + b"\x00")

    def send(self, kind: int, body: bytes) -> None:
        size = len(body)
        self.link.sendall(bytes([kind] + ([size] if size < 128 else [size % 128 | 128, size // 128])) + body)

    def publish(self, topic: str, payload: object) -> None:
        self.send(0x30, bytes([0, len(topic)]) + (topic + (payload if isinstance(payload, str) else json.dumps(payload))).encode())

    def wait_for(self, text: bytes) -> None:
        heard = b""
        while text not in heard:
            heard += self.link.recv(65536)


def measure_arrival(hubd: str, config: Path) -> None:
    """From publishing a phone's `enter` until the relay's ON comes back: the broker twice, and a synced commit."""
    quick = config.with_name("arrival.yaml")
    quick.write_text(config.read_text().replace("data: data", "data: arrival").replace("  reed:\n", "  reed:\n    debounce: 0s\n")
                     .replace("travel: 15s", "pulse: 50ms").replace("beacon: driveway\n", "beacon: driveway\n    min_away: 0s\n"))
    hub, _ = start(hubd, quick)
    client, times, phone = Client(quick, "garage/relay"), [], "owntracks/mira/phone"
    for _ in range(200):
        for state in ("open", "closed"):
            client.publish("garage/reed", state)
            time.sleep(0.02)
        client.publish(f"{phone}/event", {"_type": "transition", "t": "b", "desc": "driveway", "event": "leave", "tst": time.time()})
        client.publish(phone, {"_type": "location", "lat": 47.102, "lon": 8.2, "vel": 40, "tst": time.time()})
        time.sleep(0.6)
        began = time.perf_counter()
        client.publish(f"{phone}/event", {"_type": "transition", "t": "b", "desc": "driveway", "event": "enter", "tst": time.time()})
        client.wait_for(b"relayON")
        times.append((time.perf_counter() - began) * 1000)
    print(f"arrival to pulse: median {statistics.median(times):.1f} ms, p99 {sorted(times)[197]:.1f} ms of 200")
    hub.terminate()
    hub.wait()


def measure_writes(hubd: str, config: Path) -> None:
    """The day of the replay, with its four door cycles, played quickly to a live hub."""
    quick = config.with_name("writes.yaml")
    quick.write_text(config.read_text().replace("data: data", "data: writes").replace("travel: 15s", "travel: 3s")
                     .replace("auto_close: 2m", "auto_close: 1s").replace("off_after: 5m", "off_after: 1s")
                     .replace("    door: main", "    door: main\n    min_away: 0s").replace("    major: 7", "    major: 7\n    away_after: 5s"))
    hub, _ = start(hubd, quick)
    client = Client(quick, "garage/relay")
    client.publish("garage/reed", "closed")
    time.sleep(8)

    def written() -> int:
        return int(re.findall(r"^write_bytes: (\d+)", Path(f"/proc/{hub.pid}/io").read_text(), re.M)[0])

    before = written()
    for _, topic, payload in sorted(day(0, False, random.Random(1)), key=lambda line: line[0]):
        client.publish(topic, payload | {"tst": time.time()} if isinstance(payload, dict) else payload)
        time.sleep({"open": 11, "closed": 3}.get(str(payload), 0.002))
    print(f"written in a day of two commuters: {(written() - before) / 1000:.0f} kB")
    hub.terminate()
    hub.wait()


def measure_load(hubd: str, config: Path) -> None:
    many = config.with_name("many.yaml")
    many.write_text("automations:\n" + "".join(
        f"- alias: rule {n}\n  triggers: [{{trigger: mqtt, topic: in/{n}}}]\n"
        f"  actions: [{{action: mqtt.publish, data: {{topic: out/{n}, payload: pong}}}}]\n" for n in range(1000)))
    times = []
    for _ in range(11):
        began = time.perf_counter()
        subprocess.run([hubd, "check", "--config", many], capture_output=True, check=True)
        times.append((time.perf_counter() - began) * 1000)
    print(f"loading 1,000 automations, as hubd check: median {statistics.median(times):.0f} ms of 11")


def main(hubd: str) -> None:
    socket.setdefaulttimeout(30)
    # Not in /tmp, which may be in memory.
    with tempfile.TemporaryDirectory(dir=Path(hubd).parent) as folder:
        config = Path(folder, "hubd.yaml")
        config.write_text(EXAMPLE.replace(":1884", f":{free_port()}\n  trust_local_clients: true", 1))
        for with_tag in (False, True):
            measure_replay(hubd, config, with_tag)
        measure_pins(hubd, config)
        measure_arrival(hubd, config)
        measure_writes(hubd, config)
        measure_load(hubd, config)
        measure_pages(hubd, config)
        measure_live(hubd, config)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
