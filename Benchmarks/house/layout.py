"""Usage: layout.py HUBD FILE   Writes the functions that a working hub runs, in the order in which the linker should put them.

Those that handle messages come first, and then those of the start. Together they take few pages, so the rest of the
program stays out of memory, and a hub that wakes finds its code in few places. See docs/performance.md.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from dwelling import Dwelling
from stage import Stage


class WatchedStage(Stage):
    """The house, with the hub under callgrind."""

    def command(self) -> list[object]:
        return ["valgrind", "--tool=callgrind", "--demangle=no", "--compress-strings=no", "--separate-recs=1",
                f"--callgrind-out-file={self.folder}/calls", *super().command()]

    def take_calls(self) -> Counter[str]:
        """How often each function has been called since the last time."""
        subprocess.run(["callgrind_control", "--dump", str(self.hub.pid)], check=True, capture_output=True)
        dump = next(self.folder.glob("calls.*"))
        text = dump.read_text()
        dump.unlink()
        # A function that is only jumped to has no calls.
        calls = Counter(set(re.findall(r"^fn=(\S+)", text, re.MULTILINE)))
        for name, count in re.findall(r"^cfn=(\S+)\ncalls=(\d+)", text, re.MULTILINE):
            calls[name] += int(count)
        return calls


def main(hubd: str, file: str) -> None:
    symbols = subprocess.run(["nm", "--defined-only", "--format=just-symbols", hubd], check=True, capture_output=True, text=True)
    with ExitStack() as stack:
        stage = WatchedStage(hubd, Dwelling(3), stack)
        # This valgrind cannot read Swift's debugging information.
        stage.hubd = str(stage.folder / "hubd")
        subprocess.run(["strip", "--strip-debug", "-o", stage.hubd, hubd], check=True)
        echo = {"alias": "echo", "mode": "parallel", "triggers": {"trigger": "mqtt", "topic": "ping"},
                "actions": {"action": "mqtt.publish", "data": {"topic": "pong", "payload": "pong"}}}
        (stage.folder / "rules.yaml").write_text(json.dumps([*stage.house.automations(), echo]))
        stage.start()
        stage.play(6, 20)
        first_start = stage.take_calls()
        stage.stop()
        stage.start()
        stage.open_page()
        stage.play(8, 20)
        start = stage.take_calls()
        # The history is written once in this time.
        for _ in range(250):
            stage.gateway.publish("ping", "")
            stage.play(0.2, 25)
        traffic = stage.take_calls()
    # Functions that are called about as often are called together, and those of one module have names that begin alike.
    busiest = sorted(traffic, key=lambda name: (-min(traffic[name], 1000).bit_length() // 2, name))
    own = set(symbols.stdout.split())
    names = [name for name in dict.fromkeys([*busiest, *sorted(start), *sorted(first_start)]) if name in own]
    Path(file).write_text("# `make layout` writes this file, and the linker reads it.\n" + "".join(f"{name}\n" for name in names))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
