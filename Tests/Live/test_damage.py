"""What the hub, `doctor` and `backup` make of a damaged data folder. DamageTests.swift tries each place in the log."""

import json
import sqlite3
import subprocess

from harness import eventually
from house import HUBD, Site, checksum


class Damage(Site):
    def run_hubd(self, *words):
        return subprocess.run([HUBD, *words, "--config", self.folder / "hubd.yaml"], capture_output=True, text=True,
                              timeout=30, check=False)

    def furnish(self):
        self.start()
        for words in ("pin add Anna", "pin add Eve", "pin remove Eve", "arrival simulate-exit"):
            self.hubd(*words.split())

    def flip(self, name, offset):
        file = self.folder / "data" / name
        content = bytearray(file.read_bytes())
        content[offset] ^= 1
        file.write_bytes(content)

    def names(self):
        return [pin["name"] for pin in json.loads(self.hubd("pin", "list", "--json"))["pins"]]

    def test_after_a_clean_stop_the_log_is_not_needed(self):
        self.furnish()
        self.stop()
        (self.folder / "data/hubd.db-wal").unlink()
        self.start()
        self.assertEqual((self.names(), self.state("binary_sensor.mira_ready")), (["Anna"], "on"))
        self.assertNotIn("damaged", self.log())

    def test_a_damaged_log_after_a_crash_keeps_the_pins_and_everyone_says_so(self):
        self.furnish()
        self.hubd("door", "hold")
        self.hubd("pin", "add", "Ben")
        self.hub.kill()
        self.hub.wait()
        self.flip("hubd.db-wal", 100)
        news = "hubd.db-wal was damaged or missing"
        self.assertIn(news, self.hubd("doctor"))
        self.assertIn(news, self.run_hubd("backup", self.folder / "backup").stderr)
        self.start()
        for text in (self.log(), self.hubd("status"), self.hubd("log")):
            self.assertIn(news, text)
        self.assertEqual((self.names(), self.state("binary_sensor.mira_ready")), (["Anna", "Ben"], "off"))
        self.stop()
        self.assertEqual(self.run_hubd("restore", self.folder / "backup").returncode, 0)
        self.start()
        self.assertEqual(self.names(), ["Anna", "Ben"])
        self.assertNotIn(news, self.hubd("status"))

    def test_a_flipped_bit_in_a_pin_is_refused_by_everyone_until_a_restore(self):
        self.furnish()
        self.hubd("backup", self.folder / "good")
        self.stop()
        self.flip("hubd.db", (self.folder / "data/hubd.db").read_bytes().index(b'"name":"Anna"') + 8)
        for words in (["run"], ["doctor"], ["backup", self.folder / "bad"]):
            done = self.run_hubd(*words)
            self.assertEqual(done.returncode, 1)
            self.assertIn("checksum. It was left untouched. Use `hubd restore`", done.stdout + done.stderr)
        self.assertFalse((self.folder / "bad").exists())
        self.hubd("restore", self.folder / "good")
        self.start()
        self.assertEqual(self.names(), ["Anna"])

    def test_a_stored_announcement_that_cannot_be_read_refuses_the_start(self):
        self.start("discovery: {}")
        self.publish("homeassistant/sensor/rain/config", '{"name": "Rain", "state_topic": "rain"}')
        eventually("the sensor", lambda: "sensor.rain" in self.hubd("states"))
        self.stop()
        with sqlite3.connect(self.folder / "data/hubd.db") as database:
            database.create_function("checksum", 1, checksum)
            changed = database.execute("UPDATE state SET value = '7' WHERE key LIKE 'discovery.messages.%'").rowcount
        database.close()
        done = self.run_hubd("run")
        self.assertEqual((changed, done.returncode), (1, 1))
        self.assertIn("homeassistant/sensor/rain/config", done.stderr)

    def test_a_faulty_first_start_leaves_no_data_folder(self):
        (self.folder / "hubd.yaml").write_text(f"mqtt: {{listen: '127.0.0.1:{self.broker_port}'}}\ncounter: {{visits: {{step: many}}}}\n")
        done = self.run_hubd("run")
        self.assertEqual(done.returncode, 2)
        self.assertIn("counter.visits.step", done.stderr)
        self.assertFalse((self.folder / "data").exists())
