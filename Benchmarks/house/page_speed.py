"""Usage: page_speed.py HUBD [FOLDER]   Measures the page and the history in a house of 2,000 entities. See docs/performance.md.

It saves screenshots in FOLDER. It needs chromium-driver and python3-selenium.
"""

import itertools
import json
import math
import sqlite3
import statistics
import sys
import time
import urllib.request
from contextlib import ExitStack, closing
from pathlib import Path

from dwelling import Dwelling
from selenium import webdriver  # type: ignore[import-not-found, unused-ignore]
from selenium.webdriver.chrome.service import Service  # type: ignore[import-not-found, unused-ignore]
from stage import PASSWORD, Stage

ROOMS, SENSOR = 29, "sensor.kitchen_1_thermometer_1_temperature"
NOTE_FIRST_PAINT = """new MutationObserver((_, observer) => {
    if (!document.querySelector(".room")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => (window.usableAt = performance.now())));
}).observe(document, {childList: true, subtree: true});"""
NOTE_FRAMES = "window.frames_ = []; (function note(time) { if (time) frames_.push(time); requestAnimationFrame(note); })();"


def add_a_year(stage: Stage) -> None:
    """Hourly figures for every sensor, and ten days of a change a minute for one, in the rows that docs/history.md describes."""
    hour = int(time.time() // 3600)
    with closing(sqlite3.connect(stage.folder / "data/history.db")) as database, database:
        ids = dict(database.execute("SELECT name, id FROM entities WHERE name LIKE 'sensor.%'"))
        for day in range(hour // 24 - 366, hour // 24):
            means = [round(17 + 5 * math.sin(day / 58) + math.sin(n / 3.8), 2) for n in range(24)]
            text = "\n".join(f"{mean - 0.4:.1f} {mean} {mean + 0.4:.1f}" for mean in means)
            database.executemany("INSERT INTO days VALUES (?, ?)", [((day << 32) + entity, text) for entity in sorted(ids.values())])
        for past in range(hour - 240, hour):
            text = "\n".join(f"{minute * 60000}\t{20 + math.sin((past + minute / 60) / 3.8) + minute % 2 / 10:.1f}" for minute in range(60))
            database.execute("INSERT OR REPLACE INTO hours VALUES (?, ?)", ((past << 32) + ids[SENSOR], text))


def measure_year(stage: Stage) -> None:
    request = urllib.request.Request(f"http://127.0.0.1:{stage.port}/api/history?entity={SENSOR}&since=365d", headers={"Authorization": f"Bearer {PASSWORD}"})
    times = []
    for _ in range(21):
        began = time.perf_counter()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            points = json.load(response)["points"]
        times.append((time.perf_counter() - began) * 1000)
    size = (stage.folder / "data/history.db").stat().st_size / 1e6
    print(f"a year of one sensor, from a file of {size:.0f} MB: {len(points)} points, first {times[0]:.0f} ms, then median {statistics.median(times[1:]):.0f} ms")


def measure_editing(stage: Stage) -> None:
    rule = {"alias": "Draft", "triggers": [{"trigger": "numeric_state", "entity_id": SENSOR, "above": 20}], "actions": [{"delay": 1}]}

    def edits(name: str) -> object:
        return {"edits": [{"key": "automations", "name": name, "text": json.dumps({**rule, "alias": name})}]}

    for path in "sources", "devices", "checks", "edits", "rehearsal":
        times = []
        for index in range(5):
            body = {"text": json.dumps(rule)} if path == "rehearsal" else edits(f"draft_{index}") if path in ("checks", "edits") else None
            request = urllib.request.Request(f"http://127.0.0.1:{stage.port}/api/{path}", json.dumps(body).encode() if body else None,
                                             {"Authorization": "Bearer 90817263", "Content-Type": "application/json"})
            began = time.perf_counter()
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
                assert json.load(response)["ok"]
            times.append((time.perf_counter() - began) * 1000)
        print(f"/api/{path}: median {statistics.median(times):.0f} ms of 5")


def measure_page(stage: Stage, pictures: str | None) -> None:
    options = webdriver.ChromeOptions()
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "no-proxy-server", "hide-scrollbars", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as browser:
        def resize(width: int) -> None:
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})

        def load(path: str = "") -> float:
            browser.get("about:blank")
            browser.get(f"http://127.0.0.1:{stage.port}/{path}")
            time.sleep(2)
            return float(browser.execute_script("return window.usableAt ?? NaN") or "nan")

        resize(360)
        browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": NOTE_FIRST_PAINT})
        load()
        browser.find_element("name", "secret").send_keys("90817263\n")
        time.sleep(1)
        browser.execute_cdp_cmd("Emulation.setCPUThrottlingRate", {"rate": 4})
        times = [load() for _ in range(9)]
        print(f"page usable, at a quarter of the CPU: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms of 9")
        browser.execute_script("[...document.querySelectorAll('.room > details > summary')].slice(0, 3).forEach((room) => room.click())")
        browser.execute_script("document.querySelector('.room').scrollIntoView()")
        time.sleep(1)
        browser.execute_script(NOTE_FRAMES)
        stage.play(20, 50)
        frames = browser.execute_script("return frames_")
        gaps = sorted(later - earlier for earlier, later in itertools.pairwise(frames))
        print(f"at 50 messages (some 115 changes) a second, three rooms unfolded: {len(gaps) / 20:.0f} frames a second,"
              f" p99 {gaps[len(gaps) * 99 // 100]:.0f} ms and worst {gaps[-1]:.0f} ms between frames")
        browser.execute_cdp_cmd("Emulation.setCPUThrottlingRate", {"rate": 1})
        for width in (360, 1200) if pictures else ():
            resize(width)
            for name in ("home", "automations", SENSOR):
                load(f"#{name}")
                browser.save_screenshot(f"{pictures}/large-{name}-{width}.png")
            browser.execute_script("document.querySelector('.spans').lastChild.click()")
            time.sleep(1)
            browser.save_screenshot(f"{pictures}/large-year-{width}.png")


def main() -> None:
    with ExitStack() as stack:
        stage = Stage(str(Path(sys.argv[1]).resolve()), Dwelling(ROOMS), stack)
        stage.start()
        stage.play(2, 50)
        stage.stop()
        add_a_year(stage)
        stage.start()
        stage.play(2, 50)
        measure_year(stage)
        measure_editing(stage)
        measure_page(stage, sys.argv[2] if len(sys.argv) > 2 else None)


if __name__ == "__main__":
    main() if len(sys.argv) in (2, 3) else sys.exit(__doc__)
