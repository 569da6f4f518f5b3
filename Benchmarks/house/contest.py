"""Usage: contest.py HUBD [PART...]   Measures hubd beside a bare C client and Home Assistant in a house. See docs/performance.md for the method.

The parts are house, bare, writes, growth, arrival and reload. Without any it runs them all, in about 35 minutes.
"""

import json
import signal
import statistics
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from dwelling import Dwelling
from stage import FLOOR, Stage

ROOMS, ROUNDS, TURNS, TURN_SECONDS, BUSY_RATE, USUAL_RATE = 25, 3, 12, 10, 100, 5
BARE = "hubd, with only the floor's job"
Figures = dict[str, list[float]]


def percentile(values: list[float], rank: int) -> float:
    return sorted(values)[len(values) * rank // 100]


def settle_in(hubd: str | None, rooms: int, stack: ExitStack, is_bare: bool = False) -> tuple[Stage, float]:
    """The first start only lets the hub learn the house. The second is the one that is timed."""
    stage = Stage(hubd, Dwelling(rooms), stack, is_bare)
    stage.start()
    stage.play(5, BUSY_RATE)
    stage.stop()
    seconds = stage.start()
    stage.play(3, USUAL_RATE)
    stage.open_page()
    stage.play(5, BUSY_RATE)
    return stage, seconds


def compare(entrants: dict[str, tuple[str | None, int]], rounds: int) -> None:
    """They take the traffic in turns. CPU counts from the first turn to the last, so work that is put off counts too."""
    results: dict[str, Figures] = {name: defaultdict(list) for name in entrants}
    delays: Figures = defaultdict(list)
    for number in range(rounds):
        with ExitStack() as stack:
            stages = {}
            for name in sorted(entrants, reverse=number % 2 == 1):
                stages[name], seconds = settle_in(*entrants[name], stack, is_bare=name == BARE)
                results[name]["start ms"].append(seconds * 1000)
            before = {name: stage.cpu_seconds() for name, stage in stages.items()}
            for stage in stages.values():
                stage.messages, stage.delays, stage.asked, stage.page_bytes = 0, [], {}, 0
            for stage in [*stages.values()] * TURNS:
                stage.play(TURN_SECONDS, BUSY_RATE)
                stage.serve(0.2)
            for name, stage in stages.items():
                assert stage.page_bytes > stage.messages or not stage.page, f"{name} did not keep its page up to date"
                assert len(stage.delays) > stage.messages / 20, f"{name} did not switch the lights"
                results[name]["CPU µs"].append((stage.cpu_seconds() - before[name]) / stage.messages * 1e6)
                results[name]["MiB"].append(stage.figure("status", "VmRSS") / 1024)
                delays[name] += stage.delays
    for name, figures in results.items():
        print(f"{name}:", *(f"{key} {statistics.median(values):.1f} ({min(values):.0f} to {max(values):.0f})," for key, values in figures.items()),
              f"motion to light {percentile(delays[name], 50) * 1000:.2f} ms, p99 {percentile(delays[name], 99) * 1000:.2f} ms of {len(delays[name])}", flush=True)


def measure_writes(hubd: str) -> None:
    """Both at once, since neither the bytes nor so light a load depend on the other."""
    def bytes_in_a_day(stage: Stage) -> float:
        stage.play(60, USUAL_RATE)
        before = stage.figure("io", "write_bytes")
        # Over five minutes the figure still varies by a fifth.
        stage.play(1800, USUAL_RATE)
        return (stage.figure("io", "write_bytes") - before) * 86400 / 1800

    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        ours, theirs = pool.map(bytes_in_a_day, [settle_in(program, ROOMS, stack)[0] for program in (hubd, None)])
    print(f"written in a day at {USUAL_RATE} messages a second: hubd {ours / 1e6:.0f} MB, Home Assistant {theirs / 1e6:.0f} MB", flush=True)


def measure_arrival(hubd: str) -> None:
    """From a phone's `enter` until the relay's ON comes back, amid the house's traffic."""
    with ExitStack() as stack:
        stage, times = settle_in(hubd, ROOMS, stack)[0], []
        for _ in range(200):
            for state in ("open", "closed"):
                stage.gateway.publish("garage/reed", state)
                stage.play(0.02, BUSY_RATE)
            stage.gateway.publish("owntracks/mira/phone/event", json.dumps(
                {"_type": "transition", "t": "b", "desc": "driveway", "event": "leave", "tst": time.time()}))
            stage.gateway.publish("owntracks/mira/phone", json.dumps({"_type": "location", "lat": 47.102, "lon": 8.2, "vel": 40, "tst": time.time()}))
            stage.play(0.6, BUSY_RATE)
            stage.gateway.publish(*stage.house.next_report())
            began = time.perf_counter()
            stage.gateway.publish("owntracks/mira/phone/event", json.dumps(
                {"_type": "transition", "t": "b", "desc": "driveway", "event": "enter", "tst": time.time()}))
            while ("garage/relay", "ON") not in stage.serve(1):
                assert time.perf_counter() < began + 1, "the door was not opened"
            times.append((time.perf_counter() - began) * 1000)
    print(f"arrival to pulse: median {percentile(times, 50):.1f} ms, p99 {sorted(times)[197]:.1f} ms, worst {max(times):.1f} ms of 200", flush=True)


def measure_reload(hubd: str) -> None:
    """From the signal until one edited automation gives its new answer, amid motion of which none may be missed."""
    with ExitStack() as stack:
        stage, times = settle_in(hubd, ROOMS, stack)[0], []
        # The hub has started on the retained states, which are older, and to it the next report might be no change.
        for sensor in stage.house.of_kind["motion"]:
            stage.gateway.publish(*stage.house.report(sensor))
        stage.play(1, BUSY_RATE)
        stage.delays, stage.asked, stage.unanswered = [], {}, 0
        for edition in range(51):
            probe = {"alias": "probe", "triggers": {"trigger": "mqtt", "topic": "probe"},
                     "actions": {"action": "mqtt.publish", "data": {"topic": "z2m/probe/set", "payload": f"edition {edition}"}}}
            (stage.folder / "rules.yaml").write_text(json.dumps([*stage.house.automations(), probe], indent=1))
            began = time.perf_counter()
            stage.hub.send_signal(signal.SIGHUP)
            while stage.last_probe != f"edition {edition}":
                assert time.perf_counter() < began + 10, "the edit never came into force"
                stage.gateway.publish("probe", "")
                stage.play(1 / BUSY_RATE, BUSY_RATE)
            times.append((time.perf_counter() - began) * 1000)
            stage.play(0.5, BUSY_RATE)
        missed = stage.unanswered + len(stage.asked)
    print(f"an edited automation is live after: median {percentile(times[1:], 50):.0f} ms, worst {max(times[1:]):.0f} ms of 50;",
          f"motion to light meanwhile: worst {max(stage.delays) * 1000:.1f} ms of {len(stage.delays)}, {missed} missed", flush=True)


def main() -> None:
    hubd = str(Path(sys.argv[1]).resolve())
    parts = {
        "house": lambda: compare({"C floor": (FLOOR, ROOMS), "hubd": (hubd, ROOMS), "Home Assistant": (None, ROOMS)}, ROUNDS),
        "bare": lambda: compare({"C floor": (FLOOR, ROOMS), BARE: (hubd, ROOMS), "hubd": (hubd, ROOMS)}, 1),
        "writes": lambda: measure_writes(hubd),
        "growth": lambda: compare({"hubd, the house": (hubd, ROOMS), "hubd, ten houses": (hubd, 10 * ROOMS)}, 1),
        "arrival": lambda: measure_arrival(hubd),
        "reload": lambda: measure_reload(hubd),
    }
    for name in sys.argv[2:] or parts:
        parts[name]()


if __name__ == "__main__":
    main() if len(sys.argv) > 1 else sys.exit(__doc__)
