#!/usr/bin/env python3
"""Usage: extract.py GIT_DIR even|odd > trips.jsonl

Cuts homecomings out of the GeoLife GPS Trajectories (Zheng, Xie, Ma and others, Microsoft Research Asia), whose carriers labelled
how they travelled. The end of a labelled stretch stands for the garage. Its licence forbids passing the data on: commit none of it.
A whole copy is in the GitHub repository erikssommer/geolife-gps-trajectory-dataset-mysql.
"""
import bisect
import calendar
import json
import math
import subprocess
import sys
import time

KINDS = {"car": "car", "taxi": "car", "walk": "walk", "run": "walk", "bike": "bike"}
PER_USER = 25
Fix = tuple[int, float, float]


def git(*words: str) -> str:
    return subprocess.run(["git", "-C", sys.argv[1], *words], capture_output=True, text=True, check=False).stdout


def stamp(text: str) -> int:
    return calendar.timegm(time.strptime(text, "%Y/%m/%d %H:%M:%S"))


def read(path: str) -> list[Fix]:
    rows = (line.split(",") for line in git("show", f"HEAD:{path}").splitlines()[6:])
    return [(round((float(row[4]) - 25569) * 86400), float(row[0]), float(row[1])) for row in rows]


def homecoming(fixes: list[Fix], start: int, end: int) -> list[list[float]] | None:
    """Seconds before the end, and metres north and east of it, from 1.5 km out. The last 250 m lie within the label, with no gap."""
    last = bisect.bisect_right(fixes, (end, 999, 999)) - 1
    if last < 0 or end - fixes[last][0] > 60:
        return None
    at, latitude, longitude = fixes[last]
    track: list[list[float]] = []
    is_last_leg = True
    for t, north, east in reversed(fixes[:last + 1]):
        point = [t - at, round((north - latitude) * 111_195, 1), round((east - longitude) * 111_195 * math.cos(math.radians(latitude)), 1)]
        if at - t > 3600 or is_last_leg and (t < start or track and track[-1][0] - point[0] > 30):
            return None
        track.append(point)
        distance = math.hypot(*point[1:])
        is_last_leg = is_last_leg and distance < 250
        if distance > 1500:
            return track[::-1]
    return None


def main() -> None:
    paths = git("ls-tree", "-r", "--name-only", "HEAD").splitlines()
    for labels in (path for path in paths if path.endswith("/labels.txt")):
        user = labels.split("/")[-2]
        if int(user) % 2 != (sys.argv[2] == "odd"):
            continue
        files = sorted(path for path in paths if f"/{user}/Trajectory/" in path)
        starts = [calendar.timegm(time.strptime(path[-18:-4], "%Y%m%d%H%M%S")) for path in files]
        counts = dict.fromkeys(KINDS.values(), 0)
        loaded: tuple[int, list[Fix]] = (-1, [])
        for start, end, mode in (line.split("\t") for line in git("show", f"HEAD:{labels}").splitlines()[1:]):
            index = bisect.bisect_right(starts, stamp(end)) - 1
            if mode not in KINDS or counts[KINDS[mode]] == PER_USER or index < 0:
                continue
            if loaded[0] != index:
                loaded = (index, read(files[index]))
            if track := homecoming(loaded[1], stamp(start), stamp(end)):
                counts[KINDS[mode]] += 1
                print(json.dumps({"user": user, "by": KINDS[mode], "track": track}, separators=(",", ":")))


if __name__ == "__main__":
    main() if len(sys.argv) == 3 else sys.exit(__doc__)
