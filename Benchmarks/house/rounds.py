"""Usage: rounds.py HUBD   Times each command and route in a small house and in ten large ones, and how long it holds the loop.

Meanwhile the garage door is asked for its state over and over. Its slowest answer is what an OPEN would have waited.
"""

import http.client
import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from contest import settle_in
from stage import PASSWORD, Stage

SENSOR = "sensor.kitchen_1_plug_1_power"
COMMANDS = [
    "status", "doctor", "check", "states", "states --json", "states kitchen_1_plug", "devices", "devices --json", "log", "log --by nobody",
    "trace", "trace kitchen_1_overload", f"history {SENSOR}", "pin list", "token list", "call light.turn_on area_id=kitchen_1",
    "call light.turn_off all", "call light.turn_on light.kitchen_1_lihgt_1", "reload", "backup BACKUP"]
ROUTES = [
    "/", "/metrics", "/api/state", "/api/entities/light.kitchen_1_light_1", "/api/journal", "/api/journal.csv", "/api/automations",
    f"/api/history?entity={SENSOR}", f"/api/history.csv?entity={SENSOR}"]


def fetch(link: http.client.HTTPConnection, path: str) -> None:
    link.request("GET", path, headers={"Authorization": f"Bearer {PASSWORD}"})
    response = link.getresponse()
    response.read()
    assert response.status == 200, f"{path} gave {response.status}"


def errands(stage: Stage, link: http.client.HTTPConnection) -> Iterator[tuple[str, Callable[[], object]]]:
    def run(words: str) -> None:
        given = words.replace("BACKUP", str(stage.folder / "backup")).split()
        subprocess.run([str(stage.hubd), *given, "--config", stage.folder / "hubd.yaml"], capture_output=True, check=False)

    def until_idle(begin: Callable[[], object]) -> None:
        begin()
        while (before := stage.cpu_seconds()) and (stage.serve(0.1) or stage.cpu_seconds() - before > 0.02):
            pass

    def edit() -> None:
        rules = stage.house.automations()
        rules[0]["mode"] = "restart"
        (stage.folder / "rules.yaml").write_text(json.dumps(rules, indent=1))
        stage.hub.send_signal(signal.SIGHUP)
        while (stage.folder / "log").read_text().count("Reloaded") < 2:
            time.sleep(0.01)

    def announce_anew() -> None:
        for topic, payload in stage.house.retained():
            stage.gateway.publish(topic, payload.replace("Nobody", "Somebody"))

    yield from ((f"hubd {words}", partial(run, words)) for words in COMMANDS)
    yield from ((f"GET {path}", partial(fetch, link, path)) for path in ROUTES)
    yield "an edited automation", edit
    for word in ("offline", "online"):
        yield f"the gateway goes {word}", partial(until_idle, partial(stage.gateway.publish, "z2m/bridge/state", json.dumps({"state": word})))
    yield "all is announced anew", partial(until_idle, announce_anew)


def measure(hubd: str, rooms: int) -> dict[str, tuple[float, float]]:
    """The milliseconds that each errand takes, and those of the door's slowest answer meanwhile."""
    results = {}
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        stage = settle_in(hubd, rooms, stack)[0]
        link, door = (stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", stage.port))) for _ in range(2))
        stage.page = None
        for name, errand in errands(stage, link):
            link.close()
            began, slowest = time.perf_counter(), 0.0
            work = pool.submit(errand)
            while not work.done():
                asked = time.perf_counter()
                fetch(door, "/api/entities/cover.main")
                slowest = max(slowest, time.perf_counter() - asked)
                time.sleep(0.002)
            work.result()
            results[name] = ((time.perf_counter() - began) * 1000, slowest * 1000)
            while stage.serve(0.3):
                pass
        print(*(line for line in (stage.folder / "log").read_text().splitlines() if "did nothing but" in line), sep="\n")
    return results


def main(hubd: str) -> None:
    small, large = (measure(str(Path(hubd).resolve()), rooms) for rooms in (2, 250))
    print(f"{'ms':55} {'small':>8} {'large':>8} {'the door':>8}")
    for name, (took, slowest) in large.items():
        print(f"{name[:55]:55} {small[name][0]:8.0f} {took:8.0f} {slowest:8.0f}")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
