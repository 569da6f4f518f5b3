"""Usage: energy_speed.py HUBD   Times the import of five years of statistics, and the energy's views of them. See docs/performance.md."""

import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, closing
from pathlib import Path

from dwelling import Dwelling
from stage import PASSWORD, Stage

METERS, SENSORS, YEARS = 50, 200, 5


def write_statistics(path: Path) -> None:
    """The rows lie in the order of their hours, with the columns and the indexes that Home Assistant gives them."""
    dice, now = random.Random(1), int(time.time()) // 3600
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""PRAGMA journal_mode = OFF;
            CREATE TABLE statistics_meta (id INTEGER PRIMARY KEY, statistic_id, unit_of_measurement, has_sum);
            CREATE TABLE statistics (id INTEGER PRIMARY KEY, created_ts FLOAT, metadata_id INTEGER, start_ts FLOAT,
                mean FLOAT, min FLOAT, max FLOAT, state FLOAT, sum FLOAT)""")
        database.executemany("INSERT INTO statistics_meta VALUES (?, ?, ?, ?)",
                             [(number, f"sensor.s{number}", "kWh" if number < METERS else "°C", number < METERS) for number in range(SENSORS)])
        sums = [0.0] * METERS
        for hour in range(now - YEARS * 8766, now):
            sums = [total + dice.random() for total in sums]
            means = [15 + 10 * dice.random() for _ in range(SENSORS - METERS)]
            rows = [(None, None, None, round(total + 7, 2), total) for total in sums] + [(mean, round(mean - 1, 1), round(mean + 1, 1), None, None) for mean in means]
            database.executemany("INSERT INTO statistics VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                                 [(hour * 3600 + 3610.5, number, hour * 3600, *row) for number, row in enumerate(rows)])
        database.executescript("CREATE INDEX by_time ON statistics (start_ts); CREATE UNIQUE INDEX by_sensor ON statistics (metadata_id, start_ts)")


def measure_import(hubd: str, stage: Stage) -> None:
    source = stage.folder / "home-assistant_v2.db"
    write_statistics(source)
    began = time.perf_counter()
    process = subprocess.Popen([hubd, "import", "statistics", source, "--config", stage.folder / "hubd.yaml"])
    peak = 0
    while not os.waitpid(process.pid, os.WNOHANG)[0]:
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
        time.sleep(0.05)
    sizes = ", ".join(f"{path.name} {path.stat().st_size / 1e6:.0f} MB" for path in (source, *stage.folder.glob("data/*.db")))
    print(f"the import: {time.perf_counter() - began:.1f} s and {peak / 1024:.0f} MiB at most; {sizes}")


def measure_view(stage: Stage, query: str) -> None:
    request = urllib.request.Request(f"http://127.0.0.1:{stage.port}/api/energy?{query}", headers={"Authorization": f"Bearer {PASSWORD}"})
    times = []
    for _ in range(21):
        began = time.perf_counter()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            text = response.read()
        times.append((time.perf_counter() - began) * 1000)
    counted = sum(meter["total"] is not None for meter in json.loads(text)["meters"])
    print(f"{query}, {counted} meters: first {times[0]:.0f} ms, then median {statistics.median(times[1:]):.0f} ms")


def main() -> None:
    with ExitStack() as stack:
        hubd = str(Path(sys.argv[1]).resolve())
        stage = Stage(hubd, Dwelling(25), stack)
        tariffs = [{"hours": "mon-fri 07:00-20:00", "price": 0.36}, {"price": 0.22}]
        settings = {"price": tariffs, "exclude": ["*"], "devices": [f"sensor.s{number}" for number in range(METERS)]}
        with (stage.folder / "hubd.yaml").open("a") as file:
            file.write(f"energy: {json.dumps(settings)}\n")
        measure_import(hubd, stage)
        stage.start()
        for query in "since=yesterday&until=yesterday", "since=365d&by=month", "since=365d&by=day", "since=1826d&by=year":
            measure_view(stage, query)


if __name__ == "__main__":
    main() if len(sys.argv) == 2 else sys.exit(__doc__)
