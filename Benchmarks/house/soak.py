"""Usage: soak.py HUBD MINUTES [DAYS]   Runs a changing house, and fails unless memory, descriptors and files stay flat.

With DAYS, the hub's wall clock goes through that many days meanwhile, so that what it keeps for days can expire.
"""

import http.client
import itertools
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from dwelling import Dwelling, Json
from stage import Stage

ROUND_SECONDS = 5
PARTS = 6
MASTER = {"Authorization": "Bearer 90817263", "Content-Type": "application/json"}
RULE = """alias: Edited {number}
triggers: [{{trigger: state, entity_id: sensor.kitchen_1_plug_1_power}}, {{trigger: time_pattern, minutes: /5}}]
conditions: "{{{{ states('sensor.kitchen_1_plug_2_power') | float(0) > {number} % 90 }}}}"
actions: [{{delay: 1}}, {{action: light.toggle, target: {{entity_id: light.kitchen_1_light_4}}}}]
"""


class Sample(NamedTuple):
    memory_kib: int
    descriptors: int
    threads: int
    files: int
    history_kib: int
    other_kib: int


class SoakedStage(Stage):
    def __init__(self, hubd: str, stack: ExitStack, hour_ms: int) -> None:
        super().__init__(hubd, Dwelling(25), stack)
        self.hour_ms = hour_ms
        self.revision: object = None

    def command(self) -> list[object]:
        if not self.hour_ms:
            return super().command()
        library = self.folder / "fast_calendar.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("fast_calendar.c")], check=True)
        return ["env", f"LD_PRELOAD={library}", f"HOUR_MS={self.hour_ms}", *super().command()]

    def ask(self, method: str, path: str, body: Json | None = None) -> Json:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as link:
            link.request(method, f"/api/{path}", json.dumps(body) if body else None, MASTER)
            answer: Json = json.load(link.getresponse())
        assert answer.get("ok"), f"{method} {path}: {answer}"
        return answer

    def edit(self, number: int) -> None:
        change = {"key": "automations", "name": "edited", "text": RULE.format(number=number), "revision": self.revision}
        self.revision = self.ask("POST", "edits", {"edits": [change]})["revisions"][0]

    def restart_gateway(self, _: int) -> None:
        self.gateway.publish("z2m/bridge/state", '{"state":"offline"}', retain=True)
        self.serve(0.2)
        for topic, payload in self.house.retained():
            self.gateway.publish(topic, payload, retain=True)

    def replace_visitor(self, number: int) -> None:
        """Each visitor is a device that the hub has never seen, and the one before it is removed."""
        announcement = {"unique_id": f"visitor_{number}", "state_topic": f"visitor/{number}", "unit_of_measurement": "°C",
                        "device": {"identifiers": [f"visitor_{number}"], "name": f"Visitor {number}"}}
        self.gateway.publish(f"homeassistant/sensor/visitor_{number - 1}/config", "", retain=True)
        self.gateway.publish(f"homeassistant/sensor/visitor_{number}/config", json.dumps(announcement), retain=True)
        self.serve(0.5)
        self.gateway.publish(f"visitor/{number}", "21.5")

    def open_page_anew(self, _: int) -> None:
        if self.page:
            self.page.close()
        self.open_page()
        for path in "state", "history?entity=sensor.kitchen_1_plug_1_power&since=7d", "journal":
            self.ask("GET", path)

    def use_door(self, _: int) -> None:
        self.ask("POST", "entities/cover.main", {"command": "OPEN"})
        for reading in "open", "closed":
            self.serve(0.3)
            self.gateway.publish("garage/reed", reading, retain=True)

    def sample(self) -> Sample:
        sizes = {file: file.stat().st_size for file in self.folder.rglob("*") if file.is_file() and file != self.folder / "log"}
        history = sum(size for file, size in sizes.items() if file.name.startswith("history.db"))
        return Sample(self.figure("status", "VmRSS"), len(os.listdir(f"/proc/{self.hub.pid}/fd")), self.figure("status", "Threads"),
                      len(sizes), history >> 10, (sum(sizes.values()) - history) >> 10)


def soak(stage: SoakedStage, minutes: float) -> list[Sample]:
    """The median of each figure in each part of the run."""
    errands = [stage.edit, stage.restart_gateway, stage.replace_visitor, stage.open_page_anew, stage.use_door]
    parts: list[list[Sample]] = [[] for _ in range(PARTS)]
    began = time.monotonic()
    for turn in itertools.count():
        if (share := (time.monotonic() - began) / (minutes * 60)) >= 1:
            break
        errands[turn % len(errands)](turn // len(errands) + 1)
        stage.play(ROUND_SECONDS, 30)
        parts[int(share * PARTS)].append(stage.sample())
    print(f"{turn} changes and {stage.messages} messages in {minutes:g} minutes")
    return [Sample(*(sorted(column)[len(column) // 2] for column in zip(*part))) for part in parts]


def main(hubd: str, minutes: str, days: str = "0") -> None:
    with ExitStack() as stack:
        stage = SoakedStage(str(Path(hubd).resolve()), stack, hour_ms=round(float(minutes) * 60_000 / (24 * float(days))) if float(days) else 0)
        stage.start()
        parts = soak(stage, float(minutes))
        print("The hub's last entry in the history is of", stage.ask("GET", "history?entity=sensor.kitchen_1_plug_1_power")["points"][-1]["time"])
        for row in [Sample._fields, *parts]:
            print("".join(f"{cell:>13}" for cell in row))
    # The first half fills the caches and the days that the history keeps whole.
    settled, last = parts[PARTS // 2], parts[-1]
    assert last.memory_kib <= settled.memory_kib * 1.03, "memory grows"
    assert last.descriptors <= settled.descriptors and last.threads <= settled.threads + 1, "descriptors or threads pile up"
    assert last.files <= settled.files, "files pile up"


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else sys.exit(__doc__)
