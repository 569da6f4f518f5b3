"""Usage: gateways.py HUBD FILE...   Measures a house made of a real gateway's announcements, with their own templates.

Each FILE is compressed with xz, and has a line of JSON with `topic` and `payload` for each message. The reports are made
up: each has all the members that the templates on its topic name, and two of its numbers have changed.
"""

import json
import lzma
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from dwelling import Dwelling, Json, Message
from stage import Stage

MOST_ANNOUNCEMENTS = 2000
MEMBER = re.compile(r"""value_json(?:\.(\w+)|\[["'](\w+)["']\])(?![\w.\[])""")


class RecordedDwelling(Dwelling):
    """One made-up room, by which the start is timed, and the recorded devices."""

    def __init__(self, file: str) -> None:
        super().__init__(1)
        with lzma.open(file, "rt") as lines:
            rows = [row for row in map(json.loads, lines) if row["topic"].endswith("/config") and 0 < len(row["payload"]) < 15000]
        self.announcements = [(row["topic"], row["payload"]) for row in rows[:MOST_ANNOUNCEMENTS]]
        self.reports: dict[str, Json] = {}
        self.greetings: dict[str, str] = {}
        for _, payload in self.announcements:
            self.note(json.loads(payload))
        self.busy = [topic for topic, report in self.reports.items() if 20.5 in report.values()]

    def note(self, entity: Json) -> None:
        def given(*keys: str) -> str:
            return str(next((entity[key] for key in keys if key in entity), "")).replace("~", entity.get("~", "~"))

        for source in entity.get("availability", []):
            self.greetings[source["topic"]] = '{"state":"online"}' if "value_template" in source else "online"
        if topic := given("availability_topic", "avty_t"):
            self.greetings[topic] = given("payload_available", "pl_avail") or "online"
        topic, template = given("state_topic", "stat_t"), given("value_template", "val_tpl")
        if not topic or re.search("[+#]", topic):
            return
        word = entity.get("payload_on", entity.get("pl_on", (entity.get("options") or [20.5])[0]))
        if not template:
            self.reports.setdefault(topic, {"": word})
        for dotted, quoted in MEMBER.findall(template):
            self.reports.setdefault(topic, {})[dotted or quoted] = word

    def retained(self) -> Iterator[Message]:
        yield from super().retained()
        yield from self.announcements
        yield from self.greetings.items()

    def next_report(self) -> Message:
        topic = self.chance.choice(self.busy)
        report = self.reports[topic]
        for member in self.chance.choices([key for key, value in report.items() if isinstance(value, float)], k=2):
            report[member] = round(self.chance.uniform(0, 1), 2) + 20
        return topic, json.dumps(report.get("", report), separators=(",", ":"))


def measure(hubd: str, file: str) -> None:
    with ExitStack() as stack:
        house = RecordedDwelling(file)
        stage = Stage(hubd, house, stack)
        stage.start()
        stage.play(3, 100)
        stage.stop()
        start = stage.start()
        stage.open_page()
        stage.play(6, 500)
        before = stage.cpu_seconds()
        stage.play(10, 100)
        print(f"{Path(file).name}: {len(house.announcements)} announcements, start {start * 1000:.0f} ms,",
              f"CPU {(stage.cpu_seconds() - before) * 1000:.0f} µs, {stage.figure('status', 'VmRSS') / 1024:.1f} MiB", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for name in sys.argv[2:]:
        measure(str(Path(sys.argv[1]).resolve()), name)
