"""Usage: race.py HUBD   Measures hubd beside a bare C client and Home Assistant. See docs/performance.md.

Each has its own broker and the same automations. They take the load one after another, in an order that rotates.
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROUNDS = 5
ENTRANTS = [("C floor", 100), ("hubd", 100), ("Home Assistant", 100), ("hubd", 10_000)]
Figures = dict[str, float]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def command(name: str, count: int, port: int, home: Path, tools: Path) -> list[object]:
    if name == "C floor":
        return [tools / "echo", port]
    (home / "rules.yaml").write_text("".join(
        f"- {{alias: bench {n}, mode: parallel, max: 100, triggers: [{{trigger: mqtt, topic: bench/in/{n}}}],\n"
        f"   actions: [{{action: mqtt.publish, data: {{topic: bench/out/{n}, payload: pong}}}}]}}\n" for n in range(count)))
    if name == "hubd":
        (home / "hubd.yaml").write_text(f"mqtt: {{url: 'mqtt://127.0.0.1:{port}'}}\nautomations: !include rules.yaml\n")
        return [Path(sys.argv[1]).resolve(), "run", "--config", home / "hubd.yaml"]
    return [HERE / "../../Tests/Comparison/home-assistant", "run", "--broker-port", port, "--http-port", free_port(),
            "--dir", home, "--automations", home / "rules.yaml"]


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(name: str, count: int, tools: Path) -> Figures:
    with ExitStack() as stack:
        def spawn(words: list[object], output: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
            process = stack.enter_context(subprocess.Popen(list(map(str, words)), stdout=output, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        def ping(topics: int, singles: int, flood: int) -> "subprocess.Popen[bytes]":
            return spawn([tools / "pingpong", "-p", port, "-n", topics, "-l", singles, "-t", flood, "-s", 4], subprocess.PIPE)

        port, home = free_port(), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (home / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n")
        spawn(["/usr/sbin/mosquitto", "-c", home / "broker.conf"])
        time.sleep(0.3)
        probe, words, began = ping(1, 0, 0), command(name, count, port, home, tools), time.monotonic()
        pid = spawn(words).pid
        start = json.loads(probe.communicate()[0])["first_answer_monotonic_s"] - began
        time.sleep(3 if name == "Home Assistant" else 0.3)
        latency = json.loads(ping(count, 5000, 0).communicate()[0])
        before = cpu_seconds(pid)
        load = json.loads(ping(count, 0, 200_000).communicate()[0])
        assert not latency["latency_lost"] and not load["lost"], f"{name} lost messages"
        # The sweep that waits until each topic answers is one more message for each.
        return {"CPU µs": (cpu_seconds(pid) - before) / (load["answered"] + count) * 1e6,
                "p50 µs": latency["p50_us"], "p99 µs": latency["p99_us"], "start ms": start * 1000,
                "MiB": int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20}


def main() -> None:
    results: dict[tuple[str, int], list[Figures]] = {entrant: [] for entrant in ENTRANTS}
    with tempfile.TemporaryDirectory() as tools:
        for tool in ("echo", "pingpong"):
            subprocess.run(["cc", "-O2", "-o", f"{tools}/{tool}", HERE / f"{tool}.c", "-lmosquitto"], check=True)
        for turn in range(ROUNDS):
            shift = turn % len(ENTRANTS)
            for name, count in ENTRANTS[shift:] + ENTRANTS[:shift]:
                results[name, count].append(measure(name, count, Path(tools)))
    for (name, count), rounds in results.items():
        print(f"{name}, {count} automations:", ", ".join(
            f"{key} {statistics.median(values):.1f} ({min(values):.0f} to {max(values):.0f})"
            for key in rounds[0] for values in [[figures[key] for figures in rounds]]))


main() if len(sys.argv) == 2 else sys.exit(__doc__)
