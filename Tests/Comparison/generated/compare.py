#!/usr/bin/python3
"""Plays generated scenarios to Home Assistant, and to hubd after an import of the folder that Home Assistant wrote.

    compare.py HUBD --seeds 0 2000      compares what both publish, and lists the seeds that differ
    compare.py HUBD --shrink SEED       cuts a difference down to a small case; --record NAME keeps that as a test
    compare.py HUBD --recorded          plays the kept cases to hubd alone

All but the last need `home-assistant install`. Home Assistant's answers are cached beside it.
"""

import argparse
import copy
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml
from rules import make_scenario

HERE = Path(__file__).resolve().parent
RECORDED = HERE / "recorded.jsonl"
START = datetime(2026, 3, 2, 8, tzinfo=UTC)
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "hubd-peers/answers")
# Each of these seeds was shrunk, and shows a difference that docs/automations.md or docs/meters.md names.
DOCUMENTED = {
    "Groups of sensors": [123, 333, 423, 553, 810, 1388, 1620, 1794],
    "One instant": [144, 287, 912, 1587, 1665],
    "Timers": [1721],
    "A step across an outage": [533, 1560],
    "A tariff's sensor": [379, 632],
}
workers = threading.local()


def ask_home_assistant(scenario):
    player = HERE / "virtual_home_assistant.py"
    line = json.dumps(scenario) + "\n"
    kept = CACHE / hashlib.sha256(line.encode() + player.read_bytes()).hexdigest()
    if not kept.exists():
        if not hasattr(workers, "process"):
            workers.process = subprocess.Popen([HERE.parent / "home-assistant", "python", player], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            workers.process.stdin.write("".join(json.dumps(make_scenario(-seed)) + "\n" for seed in range(1, 16)) + "\n")
        workers.process.stdin.write(line)
        workers.process.stdin.flush()
        answer = json.loads(workers.process.stdout.readline())
        CACHE.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(answer))
    return json.loads(kept.read_text())


def timeline_for_replay(scenario):
    def line(second, **members):
        return json.dumps({"tst": (START + timedelta(seconds=second)).isoformat(), **members}) + "\n"

    retained = {topic: json.dumps(members) for topic, members in scenario["announced"].items()} | scenario["retained"]
    lines = [line(0.1, topic=topic, payload=payload, retain=1) for topic, payload in retained.items()]
    for second, topic, payload in scenario["timeline"]:
        if topic == "restart":
            lines += [line(second, hub="shut_down"), line(second + 4, hub="start")]
            lines += [line(second + 4, topic=topic, payload=payload, retain=1) for topic, payload in retained.items()]
            continue
        if topic in retained:
            retained[topic] = payload
        lines.append(line(second, topic=topic, payload=payload))
    return "".join(lines) + line(scenario["timeline"][-1][0] + 1, hub="end")


def ask_hubd(hubd, scenario, files, keep=None):
    with tempfile.TemporaryDirectory() as temporary:
        folder = keep or Path(temporary)
        (folder / "theirs/.storage").mkdir(parents=True)
        for name, text in files.items():
            (folder / "theirs" / name).write_text(text if isinstance(text, str) else json.dumps(text))
        (folder / "timeline").write_text(timeline_for_replay(scenario))

        def run(*words):
            return subprocess.run([hubd, *words, "--config", folder / "ours/hubd.yaml"], capture_output=True, text=True, timeout=120, check=False)

        moved = run("import", "home-assistant", folder / "theirs", "--json")
        if moved.returncode:
            return {"error": moved.stdout + moved.stderr}
        report = json.loads(moved.stdout)
        if lacking := [row["missing"] for row in report["automations"] + report["scripts"] if row["status"] == "off"]:
            return {"error": f"the import switched it off: {lacking[0]}"}
        played = run("replay", folder / "timeline")
        if played.returncode:
            return {"error": played.stderr}
    rows = [json.loads(line) for line in played.stdout.splitlines()]
    return {"sent": [[(datetime.fromisoformat(row["tst"]) - START).total_seconds(), row["topic"], row["payload"] or ""] for row in rows], "log": played.stderr}


def by_topic(sent):
    """JSON is compared by its value, and a number with many decimals by its first six digits."""
    topics = defaultdict(list)
    for second, topic, payload in sent:
        if payload.startswith("{"):
            payload = json.dumps(json.loads(payload), sort_keys=True)
        if not topic.startswith(("hub/", "homeassistant/")):
            topics[topic].append((second, re.sub(r"-?\d+\.\d+(e-\d+)?", lambda found: str(float(f"{float(found[0]):.6g}") + 0), payload)))
    return topics


def difference(theirs, ours):
    """Describes the earliest difference. Times may differ by a little, since the two start at another pace."""
    if "error" in ours:
        return ours["error"].strip()[:300]
    theirs, ours, found = by_topic(theirs["sent"]), by_topic(ours["sent"]), []
    for topic in sorted(theirs.keys() | ours.keys()):
        for one, other in zip([*theirs[topic], (1e9, None)], [*ours[topic], (1e9, None)], strict=False):
            if one[1] != other[1] or abs(one[0] - other[0]) > 0.6:
                found.append((min(one[0], other[0]), f"{topic}: Home Assistant {one[1]!r} at {one[0]:.2f}, hubd {other[1]!r} at {other[0]:.2f}"))
                break
    return min(found)[1].replace(" at 1000000000.00", "") if found else ""


def judge(hubd, scenario):
    """Returns None for a scenario that Home Assistant refuses."""
    theirs = ask_home_assistant(scenario)
    return None if "error" in theirs else difference(theirs, ask_hubd(hubd, scenario, theirs["files"]))


def places(tree, path=()):
    """The path of each part that could be left out, the large ones first."""
    keys = list(tree) if isinstance(tree, dict) else list(reversed(range(len(tree)))) if isinstance(tree, list) else []
    yield from ((*path, key) for key in keys)
    for key in keys if path[:1] not in (("timeline",), ("calls",), ("announced",)) or len(path) < 1 else []:
        yield from places(tree[key], (*path, key))


def without(tree, path):
    tree = part = copy.deepcopy(tree)
    for key in path[:-1]:
        part = part[key]
    del part[path[-1]]
    return tree


def shrink(hubd, scenario):
    """Leaves out inputs, steps, triggers, conditions and entities for as long as the same topic still differs."""
    subject = judge(hubd, scenario).split(":")[0]
    while True:
        before, tried = scenario, set()
        while path := next((path for path in places(scenario) if path not in tried and is_removable(scenario, path)), None):
            tried.add(path)
            if (judge(hubd, smaller := without(scenario, path)) or "").split(":")[0] == subject:
                scenario = smaller
        if scenario is before:
            return scenario


def is_removable(scenario, path):
    if path[0] == "timeline":
        return len(path) == 2 and path[1] < len(scenario["timeline"]) - 1
    is_whole = isinstance(path[-1], int) and path[-2] not in ("modes", "options", "event_types", "wait_for_trigger") or len(path) == 2 and path[0] != "retained"
    return len(path) > 1 and is_whole and "homeassistant" not in path


def trimmed(tree):
    """Leaves out the empty members and the times, which are most of Home Assistant's files."""
    if isinstance(tree, dict):
        kept = {key: trimmed(value) for key, value in tree.items() if not re.search("_at$|^last_|^context$|^deleted_", key)}
        return {key: value for key, value in kept.items() if value not in (None, [], {})}
    return [trimmed(item) for item in tree] if isinstance(tree, list) else tree


def record(name, scenario):
    theirs = ask_home_assistant(scenario)
    files = {path: text if path.endswith(".yaml") else trimmed(json.loads(text)) for path, text in theirs["files"].items()}
    sent = [[round(second, 2), topic, payload] for second, topic, payload in theirs["sent"]]
    case = {"name": name, **{key: scenario[key] for key in ("announced", "retained", "timeline")}, "sent": sent, "files": files}
    with RECORDED.open("a") as file:
        file.write(json.dumps(case, ensure_ascii=False, separators=(",", ":")) + "\n")


def report(verdicts):
    """Returns whether there is a difference that is not documented."""
    subjects = {seed: subject for subject, seeds in DOCUMENTED.items() for seed in seeds}
    for name, verdict in verdicts.items():
        if verdict:
            print(f"{name}: {subjects.get(name, 'UNEXPECTED')}: {verdict}")
    played = [verdict for verdict in verdicts.values() if verdict is not None]
    print(f"{played.count('')} of {len(played)} scenarios agree. Home Assistant refused {len(verdicts) - len(played)} more.")
    return any(verdict and name not in subjects for name, verdict in verdicts.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hubd", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 2000])
    parser.add_argument("--shrink", type=int)
    parser.add_argument("--record")
    parser.add_argument("--recorded", action="store_true")
    arguments = parser.parse_args()
    hubd = arguments.hubd.resolve()
    if arguments.recorded:
        cases = [json.loads(line) for line in RECORDED.read_text().splitlines()]
        return int(report({case["name"]: difference(case, ask_hubd(hubd, case, case["files"])) for case in cases}))
    if arguments.shrink is not None:
        scenario = shrink(hubd, make_scenario(arguments.shrink))
        print(yaml.safe_dump(scenario, default_flow_style=None, sort_keys=False, allow_unicode=True, width=200), judge(hubd, scenario))
        return arguments.record and record(arguments.record, scenario)
    seeds = range(*arguments.seeds)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return int(report(dict(zip(seeds, pool.map(lambda seed: judge(hubd, make_scenario(seed)), seeds), strict=True))))


if __name__ == "__main__":
    sys.exit(main())
