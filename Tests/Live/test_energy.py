"""The energy and the plots: their files, the import of Home Assistant's statistics, and their views in a browser."""

import json
import math
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

from browser import Browser
from harness import eventually
from house import PASSWORD, Site, bearer
from selenium.webdriver.common.keys import Keys
from test_polled import Server, calendar, forecast

COUNTERS = {"grid_in": "kWh", "grid_export": "kWh", "solar": "kWh", "dryer": "Wh", "fridge": "kWh", "boiler": "m³"}
MORE = """
hub: {time_zone: ZONE}
history: {}
energy: {price: 0.3, export_price: 0.1, currency: EUR}
mqtt_sensor:
  grid_in: {state_topic: grid_in, unit_of_measurement: kWh}
  grid_export: {state_topic: grid_export, unit_of_measurement: kWh}
  solar: {state_topic: solar, unit_of_measurement: kWh}
  dryer: {state_topic: dryer, unit_of_measurement: Wh, area: Cellar}
  fridge: {state_topic: fridge, unit_of_measurement: kWh, area: Kitchen}
  boiler: {state_topic: boiler, unit_of_measurement: m³, device_class: gas}
  study: {state_topic: study, unit_of_measurement: °C}
  cellar: {state_topic: cellar, unit_of_measurement: °C}
input_boolean: {heater: {}}
generic_thermostat: {heating: {heater: input_boolean.heater, target_sensor: sensor.study, target_temp: 21, initial_hvac_mode: heat}}
"""


def write_statistics(path, hours):
    """The columns that the import reads. In each hour the house takes 0.5 kWh from the grid, which cost 0.2 then."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""PRAGMA journal_mode = WAL;
            CREATE TABLE statistics_meta (id INTEGER PRIMARY KEY, statistic_id, unit_of_measurement, has_sum);
            CREATE TABLE statistics (id INTEGER PRIMARY KEY, metadata_id, start_ts FLOAT, mean, min, max, state, sum);
            CREATE INDEX ix_statistics_start_ts ON statistics (start_ts)""")
        for number, (name, unit) in enumerate({**COUNTERS, "grid_in_cost": "EUR", "study": "°F", "cellar": "°C"}.items()):
            database.execute("INSERT INTO statistics_meta VALUES (?, ?, ?, ?)", (number, f"sensor.{name}", unit, "°" not in unit))
            total = 0
            for hour in hours:
                sun = max(0, math.sin((hour % 24 - 6) * math.pi / 12))
                total += {"grid_in": 0.5, "grid_in_cost": 0.2, "solar": sun, "grid_export": sun / 2, "dryer": 900 * (hour % 17 == 0)}.get(name, 0.05)
                mean = 68 if name == "study" else 12 + sun
                row = (mean, mean - 1, mean + 1, None, None) if "°" in unit else (None, None, None, total + 100, total)
                database.execute("INSERT INTO statistics VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", (number, hour * 3600, *row))


class Ledger(Site):
    def energy(self, query):
        return self.api("GET", f"energy?{query}")

    def test_without_a_grid_meter_the_total_is_only_a_sum_and_half_a_cent_rounds_up(self):
        self.start("energy: {price: 0.3, currency: EUR}\nmqtt_sensor: {fridge: {state_topic: fridge, unit_of_measurement: kWh}}")
        self.publish("fridge", "1")
        eventually("the meter", lambda: "Fridge" in self.hubd("energy"))
        self.publish("fridge", "1.05")
        eventually("the step", lambda: "0.05 kWh" in self.hubd("energy", "--since", "1d"))
        self.assertRegex(self.hubd("energy", "--since", "1d"), r"In all *\n  Sum of the devices +0.05 kWh +0.02 EUR\n *\nBy device")

    def test_statistics_are_imported_once_and_days_follow_the_clocks(self):
        more = MORE.replace("ZONE", "Europe/Berlin")
        self.start(more)
        source = self.folder / "theirs"
        source.mkdir()
        first = int(datetime(2025, 3, 20, tzinfo=UTC).timestamp()) // 3600
        write_statistics(source / "home-assistant_v2.db", range(first, first + 24 * 230))
        self.assertIn("Another hubd", self.hubd("import", "statistics", source, stream="stderr"))
        self.stop()
        for _ in range(2):
            self.assertIn("of 9 statistics", self.hubd("import", "statistics", source))
        self.assertEqual([path.name for path in source.iterdir()], ["home-assistant_v2.db"])
        self.start(more)
        days = [self.energy(f"since={day}&until={day}")["totals"]["grid"] for day in ("2025-03-30", "2025-06-01", "2025-10-26")]
        self.assertEqual([(day["total"], day["cost"]) for day in days], [(11.5, 4.6), (12, 4.8), (12.5, 5)])
        point = self.api("GET", "history?entity=sensor.study&since=2025-06-01&until=2025-06-01")["points"][0]
        self.assertEqual(point["state"], "20")
        self.assertIn("2025-06-01T00:00:00+02:00,sensor.grid_in,Grid in,,grid,360,kWh,144", self.hubd("energy", "--since", "2025-06-01", "--until", "2025-06-30", "--by", "month", "--csv"))

    def test_hours_and_days_are_the_local_ones_in_a_zone_between_hours(self):
        self.start(MORE.replace("ZONE", "Asia/Kathmandu"))
        self.assertTrue(self.energy("")["ok"])
        for reading in "10", "11":
            self.publish("fridge", reading)
        eventually("the step", lambda: self.energy("since=yesterday")["totals"]["devices"]["total"] == 1)
        self.hubd("energy", "correct", "sensor.dryer", "--hour", "2025-06-01 00:05", "--amount", "2")
        day = self.energy("since=2025-06-01&until=2025-06-01")
        self.assertEqual((day["periods"][0], day["totals"]["devices"]["amounts"][:2]), ("2025-06-01T00:00:00+05:45", [2, None]))

    @staticmethod
    def drop_a_table(path):
        with closing(sqlite3.connect(path)) as database:
            database.execute("DROP TABLE days")

    def test_a_counter_loses_nothing_to_a_power_cut_and_a_backup_has_it(self):
        more = MORE.replace("ZONE", "UTC")
        self.start(more)
        self.energy("")
        for reading in "10", "11":
            self.publish("fridge", reading)
        eventually("the first step", lambda: self.energy("since=yesterday")["totals"]["devices"]["total"] == 1)
        self.publish("fridge", "12")
        self.hub.kill()
        self.start(more)
        self.publish("fridge", "13")
        eventually("all steps", lambda: self.energy("since=yesterday")["totals"]["devices"]["total"] == 3)
        self.hubd("backup", self.folder / "backup")
        self.stop()
        for count, damage in enumerate([self.drop_a_table, lambda path: path.write_bytes(b"x" * 9000)], 1):
            damage(self.folder / "data/energy.db")
            self.start(more)
            self.assertTrue(self.energy("")["ok"])
            self.assertEqual(self.hubd("log").count("The record of energy was damaged"), count)
            self.stop()
        self.hubd("restore", self.folder / "backup")
        self.start(more)
        self.assertEqual(self.energy("since=yesterday")["totals"]["devices"]["total"], 3)
        self.assertEqual(self.ask("POST", "/api/energy", {"entity": "sensor.fridge", "hour": "1h", "amount": 1}, bearer(PASSWORD)).status, 403)


class Views(Browser):
    size = (390, 844)

    def setUp(self):
        super().setUp()
        server = Server(self, {"/met": (200, forecast(), {}), "/bins": (200, calendar(), {})})
        more = MORE.replace("hub: {time_zone: ZONE}", f"weather: {{home: {{contact: x@example.org, url: {server.url}/met}}}}\ncalendar: {{bins: {{url: {server.url}/bins}}}}")
        self.start(more)
        self.stop()
        now = int(time.time()) // 3600
        write_statistics(self.folder / "theirs.db", range(now - 24 * 400, now))
        self.hubd("import", "statistics", self.folder / "theirs.db")
        self.start(more)
        self.publish("study", "19.5")
        self.log_in()

    def test_the_energy_is_looked_through_and_an_hour_is_corrected(self):
        for text in "Rainy · 1", "MET Norway", "Paper <b> · now", "The house's use":
            self.sees(text)
        self.photograph("home-outlook")
        self.press("All energy")
        self.press("Earlier")
        self.sees("From the grid\n1")
        self.photograph("energy-day")
        for span, period in ("Year", "month"), ("Month", "day"):
            self.press(span, "#energy-spans")
            self.find(f'.chart[aria-label*="by {period}"]')
            self.photograph(f"energy-{span.lower()}")
        self.press("By room")
        self.sees("Kitchen", "#energy-cards")
        self.press("By device")
        self.press("Day", "#energy-spans")
        self.press("Fridge")
        self.sees("Back to the whole house")
        self.find("#energy-cards .chart").send_keys(Keys.ARROW_RIGHT)
        self.press("Correct it")
        self.field("Fridge").send_keys(Keys.CONTROL, "a", Keys.NULL, "40")
        self.press("Save", "#sheet")
        self.sees("41.", "#energy-cards")
        self.photograph("energy-meter")
        self.assertIn("from 0.05 to 40 kWh", json.dumps(self.api("GET", "journal")))

    def test_entities_are_plotted_together_for_any_dates(self):
        self.go("/#climate.heating")
        self.sees("Heating, measured (°C)")
        self.sees("Heating, target (°C)")
        self.photograph("thermostat")
        self.go("/#sensor.study")
        self.press("Compare")
        for name in "Cellar", "Boiler":
            self.press("What to plot")
            self.press(name)
        self.browser.execute_script("""const day = (back) => new Date(Date.now() - back * 864e5).toISOString().slice(0, 10);
            const [from, until] = document.querySelectorAll("#history input"); from.value = day(30); until.value = day(26); from.onchange()""")
        self.sees("Cellar (°C)")
        self.sees("Boiler (m³)")
        self.photograph("compare")
        labels = eventually("ticks", lambda: self.browser.execute_script("return [...document.querySelector('#history .chart').querySelectorAll('[text-anchor=end]')].map((text) => text.textContent)"))
        self.assertEqual(labels, ["10", "15", "20", "25"])
