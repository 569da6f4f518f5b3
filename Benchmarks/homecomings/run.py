#!/usr/bin/env python3
"""Usage: run.py HUBD TRIPS.jsonl car|bicycle|anything

Carries a modelled iPhone along the real tracks that extract.py wrote, and counts the homecomings that open the door. The phone is set up
by the link that `hubd phone` gives, so it follows that link's regions and modes. Its delays and rates are assumptions, and it sends no
`motionactivities`, as with that permission refused. The labels are noisy: some drives end in a jam or on foot.
"""
import base64
import collections
import itertools
import json
import math
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

HOME = (47.1, 8.2)
START, SLOT, ARRIVES = 1_772_400_000, 14_400, 10_800
BEACON_METRES = 30
HOUSE = """
hub: {data: data}
mqtt: {listen: "127.0.0.1:PORT", trust_local_clients: true}
people: {mira: {owntracks: owntracks/mira/phone}}
geofence: {home: {latitude: 47.1, longitude: 8.2}}
beacon: {driveway: {uuid: 2f6d0c4e-8b1a-4e57-a3c9-71d05be84f26, heard_by: phones}}
door_sensor: {reed: {simulated: {}}}
garage: {main: {relay: {simulated: {}}, closed_sensor: reed, auto_close: 2m, warning: {buzzer: {simulated: {}}}}}
arrival: {mira: {person: mira, beacon: driveway, door: main, arrives_by: MEANS}}
web: {listen: "127.0.0.1:WEB", password: for the buttons}
notify: {mira: {person: mira, webhook: "http://127.0.0.1:9/"}}
"""
Message = tuple[float, str, dict[str, Any]]
Track = list[list[float]]


def each_second(track: Track) -> Iterator[tuple[int, float, float, float]]:
    """Time, metres north and east, and km/h; then three minutes at the garage."""
    for (t0, north0, east0), (t1, north1, east1) in itertools.pairwise(track):
        for t in range(int(t0), int(t1)):
            part = (t - t0) / (t1 - t0)
            speed = 3.6 * math.hypot(north1 - north0, east1 - east0) / (t1 - t0)
            yield t, north0 + part * (north1 - north0), east0 + part * (east1 - east0), speed
    yield from ((t, 0, 0, 0) for t in range(180))


def phone(track: Track, settings: dict[str, Any], zero: int, chance: random.Random) -> Iterator[Message]:
    """One trip, from leaving home to standing at the garage at the time `zero`."""
    circles = [region for region in settings["waypoints"] if region["rad"] > 0]
    mode, last = settings["monitoring"], (0.0, 0.0, 0.0)
    fix: dict[str, Any] = {}

    def locate(t: float, north: float, east: float, speed: float) -> None:
        nonlocal fix, last
        has_gps = mode == 2 or chance.random() < 0.5  # Otherwise it is a Wi-Fi fix, which has no speed.
        error = 0 if has_gps else 25
        last = (t, north, east)
        fix = {"lat": round(HOME[0] + (north + chance.gauss(0, error)) / 111_195, 6), "tst": int(zero + t),
               "lon": round(HOME[1] + (east + chance.gauss(0, error)) / 75_693, 6), "acc": 10 if has_gps else 65}
        fix |= {"vel": round(speed)} if has_gps else {}

    def cross(t: float, event: str, label: str, kind: str) -> Iterator[Message]:
        """A transition carries the last fix, and a location follows it."""
        nonlocal mode
        name, *modes = label.split("|")
        common = fix | {"t": kind, "created_at": int(zero + t)}
        yield zero + t, "/event", {key: common[key] for key in common if key != "vel"} | {"_type": "transition", "event": event, "desc": name}
        yield zero + t, "", common | {"_type": "location"}
        mode = int(modes[event == "leave"]) if len(modes) == 2 else mode

    for index, region in enumerate(sorted(circles, key=lambda region: region["rad"])):
        locate(60 * index - 9000, region["rad"] + 150, 0, 30)
        yield from cross(60 * index - 9000, "leave", region["desc"], "c")
    locate(-8000, 5000, 0, 40)
    yield zero - 8000, "", fix | {"_type": "location"}

    noticed_at: dict[str, int] = {}
    for t, north, east, speed in each_second(track):
        for label, radius in [(region["desc"], region["rad"]) for region in circles] + [("driveway", BEACON_METRES)]:
            if label not in noticed_at and math.hypot(north, east) < radius:
                lag = chance.randint(60, 180) if chance.random() < 0.1 else chance.randint(5, 40)
                noticed_at[label] = t + (chance.randint(1, 3) if label == "driveway" else lag)
            if noticed_at.get(label) == t:
                if label != "driveway" and chance.random() < 0.7:
                    locate(t, north, east, speed)
                yield from cross(t, "enter", label, "b" if label == "driveway" else "c")
        moved, waited = math.hypot(north - last[1], east - last[2]), t - last[0]
        if (moved >= max(settings.get("locatorDisplacement", 200), 10) or waited >= max(settings.get("locatorInterval", 180), 5)
                if mode == 2 else moved >= 500 and waited >= 300):
            locate(t, north, east, speed)
            yield zero + t, "", fix | {"_type": "location"}
    yield from cross(400, "leave", "driveway", "b")


def phone_settings(hubd: str, config: Path) -> dict[str, Any]:
    with subprocess.Popen([hubd, "run", "--config", config], stderr=subprocess.DEVNULL) as hub:
        try:
            for _ in range(100):
                argv = [hubd, "phone", "mira", "--json", "--url", "mqtt://hub.example:1883", "--config", str(config)]
                if link := json.loads(subprocess.run(argv, capture_output=True, check=False).stdout).get("link"):
                    return dict(json.loads(base64.b64decode(urllib.parse.unquote(link.split("inline=")[1]))))
                time.sleep(0.1)
        finally:
            hub.terminate()
    sys.exit("hubd phone gave no link")


def line(t: float, **members: object) -> str:
    return json.dumps({"tst": datetime.fromtimestamp(t, UTC).isoformat(), **members}) + "\n"


def main(hubd: str, trips_file: str, means: str) -> int:
    trips = [json.loads(text) for text in Path(trips_file).read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe, socket.socket() as web:
        probe.bind(("127.0.0.1", 0))
        web.bind(("127.0.0.1", 0))
        config, timeline = Path(folder, "hubd.yaml"), Path(folder, "trips.jsonl")
        config.write_text(HOUSE.replace("PORT", str(probe.getsockname()[1])).replace("WEB", str(web.getsockname()[1])).replace("MEANS", means))
        probe.close()
        web.close()
        settings = phone_settings(hubd, config)
        messages = [message for index, trip in enumerate(trips)
                    for message in phone(trip["track"], settings, START + index * SLOT + ARRIVES, random.Random(index))]
        timeline.write_text("".join(line(t + 1, topic=f"owntracks/mira/phone{suffix}", payload=json.dumps(body)) for t, suffix, body in messages)
                            + line(START + len(trips) * SLOT, hub="end"))
        output = subprocess.run([hubd, "replay", timeline, "--config", config], capture_output=True, text=True, check=True).stdout
    heard_at = {int(t - START) // SLOT: t + 1 for t, _, body in messages if body.get("desc") == "driveway" and body["event"] == "enter"}
    opened_at = {int(t - START) // SLOT: t for row in map(json.loads, output.splitlines())
                 if row["topic"] == "hub/cover/main/state" and row["payload"] == "opening"
                 for t in [datetime.fromisoformat(row["tst"]).timestamp()]}
    total = collections.Counter(trip["by"] for trip in trips)
    # A car must not be kept waiting; a walker's opening counts whenever it comes.
    opened = collections.Counter(trips[index]["by"] for index, t in opened_at.items() if trips[index]["by"] != "car" or abs(t - heard_at[index]) <= 2)
    print(f"{len(messages) / len(trips):.0f} messages a trip; opened:", ", ".join(f"{by} {opened[by]} of {total[by]} ({opened[by] / total[by]:.1%})" for by in sorted(total)))
    asked = {int(datetime.fromisoformat(row["tst"]).timestamp() - START) // SLOT for row in map(json.loads, output.splitlines())
             if row["topic"] == "hub/notify/mira/buttons" and "OPEN" in row["payload"]}
    unopened = [index for index, trip in enumerate(trips) if trip["by"] == "car" and index not in opened_at]
    print(f"{len(asked.intersection(unopened))} of the {len(unopened)} drives that did not open got the button")
    entered = {(int(t - START) // SLOT, body["desc"]): t for t, _, body in messages if body.get("event") == "enter"}
    for by in sorted(total) if means != "anything" else []:
        own = [index for index, trip in enumerate(trips) if trip["by"] == by]
        counts = collections.Counter(int(t - START) // SLOT for t, _, _ in messages)
        gps = [entered[index, "home"] - entered[index, "near-home"] for index in own if {(index, "home"), (index, "near-home")} <= entered.keys()]
        print(f"{by}: medians of {statistics.median(counts[index] for index in own):.0f} messages and {statistics.median(gps) / 60:.1f} min of GPS")
    return int(opened["car"] < 0.92 * total["car"] or opened["walk"] > 0.25 * total["walk"])


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve()), sys.argv[2], sys.argv[3]) if len(sys.argv) == 4 else __doc__)
