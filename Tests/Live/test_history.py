"""History through the API and the command line, across restarts and in backups."""

import json
import shutil
import sqlite3
from contextlib import closing

from harness import eventually
from house import MASTER, Site, bearer

MORE = """
history: {exclude: ["sensor.noisy*"]}
input_text: {code: {mode: password, initial: hunter2}}
mqtt_sensor:
  cellar: {state_topic: cellar, unit_of_measurement: °C}
  word: {state_topic: word}
  noisy: {state_topic: cellar}
  car_latitude: {state_topic: where}
"""


class History(Site):
    def report(self, *values, name="cellar"):
        for value in values:
            self.publish(name, value)
            eventually(value, lambda value=value: self.state(f"sensor.{name}") == value)

    def states(self):
        return [point["state"] for point in self.api("GET", "history?entity=sensor.cellar&since=1h")["points"]]

    def test_changes_outlast_a_stop_and_a_backup(self):
        self.start(MORE)
        self.report("12.5", "-3", "14")
        self.assertEqual(self.states(), ["12.5", "-3", "14"])
        self.assertRegex(self.hubd("history", "sensor.cellar", "--since", "5s"), r"(?s)14 °C +│.*-3 °C +│")
        self.start(MORE)
        self.report("15")
        self.assertEqual(len(self.api("GET", "history?entity=sensor.cellar")["gaps"]), 2)
        self.api("POST", "choices/sensor.cellar", {"name": "Wine", "area": "Below"})
        self.hubd("backup", self.folder / "backup")
        self.stop()
        shutil.rmtree(self.folder / "data")
        self.assertIn("Done", self.hubd("restore", self.folder / "backup"))
        self.start(MORE)
        self.assertEqual(self.states(), ["12.5", "-3", "14", "15"])
        self.assertEqual([self.api("GET", "entities/sensor.cellar")["entity"][key] for key in ("name", "area")], ["Wine", "Below"])

    def test_old_readings_are_shown_in_a_new_unit(self):
        self.start(MORE)
        self.report("20")
        self.start(MORE.replace("°C", "°C, shown_unit: °F"))
        self.publish("cellar", "10")
        eventually("the reading", lambda: self.state("sensor.cellar") == "50.0")
        self.assertEqual(self.states(), ["68", "50.0"])

    def test_csv_is_text_and_positions_and_mistakes_are_refused(self):
        self.start(MORE)
        self.publish("where", "47.123456")
        self.report("=1+1", "-5", "47.123456, 8.123456", name="word")
        text = self.ask("GET", "/api/history.csv?entity=sensor.word", headers=bearer(MASTER)).text
        self.assertEqual([line.split(",")[1] for line in text.splitlines()], ["state", "'=1+1", "-5", "(a position)"])
        self.assertEqual(self.hubd("history", "sensor.word", "--csv").splitlines(), text.splitlines())
        for query, error in [("entity=input_text.code", "not_found"), ("entity=sensor.noisy", "not_found"), ("entity=sensor.car_latitude", "not_found"), ("entity=sensor.x", "no_such_entity"),
                             ("entity=sensor.word&since=soon", "malformed"), ("entity=sensor.word&snice=1h", "malformed"), ("", "malformed")]:
            self.assertEqual(self.api("GET", f"history?{query}")["error"], error, query)
        self.stop()
        self.assertNotIn(b"47.123", (self.folder / "data/history.db").read_bytes())

    def test_a_damaged_history_touches_neither_the_door_nor_the_backup(self):
        self.start(MORE)
        self.stop()
        (self.folder / "data/history.db").write_bytes(b"rubbish" * 1000)
        self.hubd("backup", self.folder / "backup")
        self.assertTrue((self.folder / "backup").exists())
        self.start(MORE)
        self.assertTrue(json.loads(self.hubd("door", "open", "--json"))["ok"])
        self.report("7")
        self.assertEqual(self.states(), ["7"])
        eventually("the note", lambda: "The history was damaged" in self.hubd("log"))

    def test_a_backup_with_a_damaged_history_still_brings_back_the_pins(self):
        self.start(MORE)
        self.hubd("pin", "add", "Gardener")
        backup = self.folder / "backup"
        self.hubd("backup", backup)
        self.stop()
        with closing(sqlite3.connect(backup)) as database:
            (page,) = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'files'").fetchone()
        with open(backup, "r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(b"rubbish " * 512)
        shutil.rmtree(self.folder / "data")
        self.assertIn("Done", self.hubd("restore", backup))
        self.start(MORE)
        self.assertIn("Gardener", self.hubd("pin", "list"))
