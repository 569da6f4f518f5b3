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
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).resolve().parent
# A round trip follows the machine's mood, which changes within seconds, so it is sampled in many short turns.
ROUNDS, TURNS = 5, 8
ENTRANTS = [("C floor", 100), ("hubd", 100), ("Home Assistant", 100), ("hubd", 10_000)]
Figures = dict[str, list[float]]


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


class Entrant:
    def __init__(self, name: str, count: int, tools: Path, figures: Figures, stack: ExitStack) -> None:
        self.count, self.tools, self.figures, self.stack, self.port = count, tools, figures, stack, free_port()
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (home / "broker.conf").write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n")
        self.spawn(["/usr/sbin/mosquitto", "-c", home / "broker.conf"])
        time.sleep(0.3)
        probe, words, began = self.ping(1, 0, 0), command(name, count, self.port, home, tools), time.monotonic()
        self.pid = self.spawn(words).pid
        figures["start ms"].append((json.loads(probe.communicate()[0])["first_answer_monotonic_s"] - began) * 1000)
        time.sleep(3 if name == "Home Assistant" else 0.3)

    def spawn(self, words: list[object], output: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
        process = self.stack.enter_context(subprocess.Popen(list(map(str, words)), stdout=output, stderr=subprocess.DEVNULL))
        self.stack.callback(process.kill)
        return process

    def ping(self, topics: int, singles: int, flood: int) -> "subprocess.Popen[bytes]":
        return self.spawn([self.tools / "pingpong", "-p", self.port, "-n", topics, "-l", singles, "-t", flood, "-s", 4], subprocess.PIPE)

    def measure_round_trips(self) -> None:
        result = json.loads(self.ping(self.count, 2000, 0).communicate()[0])
        assert not result["latency_lost"], "messages were lost"
        for percentile in ("p50", "p99"):
            self.figures[f"{percentile} µs"].append(result[f"{percentile}_us"])

    def measure_load(self) -> None:
        before = cpu_seconds(self.pid)
        result = json.loads(self.ping(self.count, 0, 200_000).communicate()[0])
        assert not result["lost"], "messages were lost"
        # The sweep that waits until each topic answers is one more message for each.
        self.figures["CPU µs"].append((cpu_seconds(self.pid) - before) / (result["answered"] + self.count) * 1e6)
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        self.figures["MiB"].append(pages * os.sysconf("SC_PAGESIZE") / 2**20)


def main() -> None:
    results: dict[tuple[str, int], Figures] = {entrant: defaultdict(list) for entrant in ENTRANTS}
    with tempfile.TemporaryDirectory() as tools:
        for tool in ("echo", "pingpong"):
            subprocess.run(["cc", "-O2", "-o", f"{tools}/{tool}", HERE / f"{tool}.c", "-lmosquitto"], check=True)
        for number in range(ROUNDS):
            shift = number % len(ENTRANTS)
            with ExitStack() as stack:
                field = [Entrant(*each, Path(tools), results[each], stack) for each in ENTRANTS[shift:] + ENTRANTS[:shift]]
                for entrant in field * TURNS:
                    entrant.measure_round_trips()
                for entrant in field:
                    entrant.measure_load()
    for (name, count), figures in results.items():
        print(f"{name}, {count} automations:", ", ".join(
            f"{key} {statistics.median(values):.1f} ({min(values):.0f} to {max(values):.0f})" for key, values in figures.items()))


main() if len(sys.argv) == 2 else sys.exit(__doc__)
