"""Usage: esphome.py HUBD [lean]   Measures the CPU that 100 ESPHome devices cost hubd and Home Assistant. See docs/performance.md.

With `lean` neither keeps a history. Home Assistant's integration multicasts, so run it through Tests/ESPHome/alone.
"""

import asyncio
import json
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import ExitStack
from functools import partial
from pathlib import Path

DEVICES, SENSORS, TURNS, TURN_SECONDS = 100, 5, 5, 20
FIRST_PORT, BROKER, THEIR_PORT, OUR_PORT, PASSWORD = 23000, 21883, 28123, 28484, "a long password"
HOME_ASSISTANT = Path(__file__).resolve().parents[1] / "Tests/Comparison/home-assistant"


def mac(number: int) -> str:
    return f"06:00:00:00:01:{number:02x}"


def frame(kind: int, body: bytes = b"") -> bytes:
    return bytes([0, len(body), kind]) + body


def text(field: int, value: str) -> bytes:
    return bytes([field << 3 | 2, len(value)]) + value.encode()


def report(sensor: int) -> bytes:
    return frame(25, struct.pack("<BIBf", 0x0D, sensor, 0x15, random.uniform(0, 3000)))


async def be_device(number: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """It reports one of its power sensors each second, at a moment of its own."""
    async def keep_reporting() -> None:
        await asyncio.sleep(random.random())
        while True:
            writer.write(report(random.randint(1, SENSORS)))
            await asyncio.sleep(1)

    sensors = range(1, SENSORS + 1)
    listings = [frame(16, text(1, f"p{key}") + struct.pack("<BI", 0x15, key) + text(3, f"P{key}") + text(6, "W") + text(9, "power")) for key in sensors]
    answers = {1: frame(2, b"\x08\1\x10\x0e" + text(4, f"d{number}")), 7: frame(8), 11: b"".join(listings) + frame(19), 20: b"".join(map(report, sensors)),
               9: frame(10, text(2, f"d{number}") + text(3, mac(number).upper()) + text(4, "2026.10.0") + text(13, f"D{number}"))}
    async with asyncio.TaskGroup() as tasks:
        while True:
            _, size, kind = await reader.readexactly(3)
            await reader.readexactly(size + (kind > 127))
            writer.write(answers.get(kind, b""))
            if kind == 20:
                tasks.create_task(keep_reporting())


def readings(url: str, token: str) -> list[str]:
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})) as response:
            answer = json.load(response)
    except OSError:
        return []
    return [row["state"] for row in (answer["entities"] if isinstance(answer, dict) else answer) if row["state"][:1].isdigit() and "." in row["state"]]


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def start(stack: ExitStack, *words: str | Path) -> subprocess.Popen[bytes]:
    process = stack.enter_context(subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
    stack.callback(process.terminate)
    return process


async def measure(folder: Path, stack: ExitStack) -> None:
    asyncio.get_running_loop().set_exception_handler(lambda *_: None)
    for number in range(DEVICES):
        await asyncio.start_server(partial(be_device, number), "127.0.0.1", FIRST_PORT + number)
    start(stack, "/usr/sbin/mosquitto", "-p", str(BROKER))
    devices = {f"d{number}": {"host": "127.0.0.1", "port": FIRST_PORT + number} for number in range(DEVICES)}
    is_lean = "lean" in sys.argv
    (folder / "more.yaml").write_text("" if is_lean else "recorder:\n")
    history: dict[str, object] = {} if is_lean else {"history": {}}
    (folder / "hubd.yaml").write_text(json.dumps({**history, "mqtt": {"url": f"mqtt://127.0.0.1:{BROKER}"}, "esphome": devices,
                                                  "web": {"listen": f"127.0.0.1:{OUR_PORT}", "master_password": PASSWORD}}))
    flags = ["--configuration", str(folder / "more.yaml")] + [word for number in range(DEVICES) for word in ("--esphome", mac(number), str(FIRST_PORT + number))]
    hubs = {"hubd": start(stack, sys.argv[1], "run", "--config", folder / "hubd.yaml"),
            "Home Assistant": start(stack, HOME_ASSISTANT, "run", "--broker-port", str(BROKER), "--http-port", str(THEIR_PORT), "--dir", folder / "theirs", *flags)}
    await asyncio.sleep(45)
    looks = [(f"http://127.0.0.1:{OUR_PORT}/api/state", PASSWORD), (f"http://127.0.0.1:{THEIR_PORT}/api/states", (folder / "theirs/token").read_text())]
    before = [readings(*look) for look in looks]
    costs: dict[str, list[float]] = {name: [] for name in hubs}
    for _ in range(TURNS):
        began = {name: cpu_seconds(hub) for name, hub in hubs.items()}
        await asyncio.sleep(TURN_SECONDS)
        for name, hub in hubs.items():
            costs[name].append((cpu_seconds(hub) - began[name]) / TURN_SECONDS / DEVICES * 1e6)
    for name, look, earlier in zip(hubs, looks, before, strict=True):
        assert len(set(readings(*look)) - set(earlier)) > DEVICES * SENSORS * 0.9, f"{name} did not follow the devices"
        print(f"{name}: {statistics.median(costs[name]):.0f} µs for each report ({min(costs[name]):.0f} to {max(costs[name]):.0f})")


with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary, ExitStack() as processes:
    asyncio.run(measure(Path(temporary), processes))
