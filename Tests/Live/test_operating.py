"""Living with a hub: init, reload, backup, health, the schema, and a second hub."""

import itertools
import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import jsonschema
import yaml

from harness import eventually, free_port, running_hub
from house import HOUSE, HUBD, MASTER, Site, bearer

ROOT = Path(__file__).parents[2]


class Operating(Site):
    def run_hubd(self, *words, **options):
        return subprocess.run([HUBD, *words], capture_output=True, text=True, **({"stdin": subprocess.DEVNULL} | options),
                              env=os.environ | {"HUBD_CONFIG": str(self.folder / "hubd.yaml")})

    def edit(self, old, new):
        file = self.folder / "hubd.yaml"
        self.assertIn(old, file.read_text())
        file.write_text(file.read_text().replace(old, new))

    def retained(self, topic):
        return subprocess.run(["mosquitto_sub", "-p", str(self.broker_port), "-t", topic, "--retained-only", "-W", "1"],
                              capture_output=True, text=True).stdout.strip()

    def test_init_asks_again_after_a_mistake_and_closes_nothing_without_a_yes(self):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, b"relay\ngpio:GPIO17\n\nyes\nmqtt:garage/reed\nby_opener\n\n47,1;8,2\n47.1, 8.2\nMira Theo\n\n")
        self.assertEqual(self.run_hubd("init", stdin=terminal).returncode, 0)
        settings = json.loads(self.run_hubd("check", "--print").stdout)
        self.assertEqual((settings["garage"]["main"]["auto_close"], list(settings["people"])), ("off", ["mira", "theo"]))
        self.assertEqual([rule["arrives_by"] for rule in settings["arrival"].values()], ["car"])
        self.assertTrue(settings["garage"]["main"]["relay"]["gpio"]["active_low"])
        self.assertEqual((self.folder / "secrets.yaml").stat().st_mode & 0o777, 0o600)
        self.assertIn("left alone", self.run_hubd("init", "--relay", "simulated", "--sensor", "simulated").stderr)

    def test_init_takes_two_reeds_and_looks_at_the_machine(self):
        flags = "--relay gpio:GPIO17 --relay-active-low yes --sensor gpio:GPIO27 --open-sensor gpio:GPIO24 --buzzer gpio:GPIO23"
        self.assertRegex(self.run_hubd("init", *flags.split()).stdout, "(?s)On this machine.*clock.*door_sensor.top")
        self.assertEqual(json.loads(self.run_hubd("check", "--print").stdout)["garage"]["main"]["open_sensor"], "top")

    def test_init_aligns_its_closing_hints(self):
        flags = "--relay mqtt:relay --sensor mqtt:reed --home 47.1,8.2 --people ada"
        hints = self.run_hubd("init", *flags.split()).stdout.partition("Then:\n\n")[2].partition("\n\n")[0]
        self.assertEqual(len({line.rindex("  ") for line in hints.splitlines()}), 1, hints)

    def test_init_gives_each_house_and_each_phone_secrets_of_its_own(self):
        values = []
        for house in ("one", "two"):
            flags = "--relay simulated --sensor simulated --home 47.1,8.2 --people ada,ada_key"
            self.run_hubd("init", *flags.split(), "--config", self.folder / house / "hubd.yaml")
            self.assertIn("key: !secret ada_key}", (self.folder / house / "hubd.yaml").read_text())
            values += yaml.safe_load((self.folder / house / "secrets.yaml").read_text()).values()
        self.assertEqual(len(set(values)), 8)

    def test_init_writes_nothing_that_check_would_refuse(self):
        for flags, words in [("--relay gpio:17 --sensor none", "--relay-active-low is needed"),
                             ("--relay simulated --sensor none", "any pulse may close"),
                             ("--relay mqtt:a --sensor mqtt:b --light simulated", "is no answer that fits"),
                             ("--relay simulated --sensor simulated --home 47,1", "is no position"),
                             ("--relay simulated --sensor simulated --auto-close yes", "do not go together")]:
            self.assertIn(words, self.run_hubd("init", *flags.split()).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_reload_keeps_the_door_its_timer_readiness_and_the_broker_and_clears_what_is_gone(self):
        self.start("input_boolean: {old: {}}", house=HOUSE.replace("travel: 3s", "travel: 3s\n    auto_close: 10m"))
        subprocess.run(["mosquitto_pub", "-p", str(self.broker_port), "-r", "-t", "device", "-m", "kept"], check=True)
        self.hubd("arrival", "simulate-exit")
        self.hubd("door", "open")
        self.edit("old: {}}", "new: {}}\nhealth: {}")
        self.assertEqual(self.hubd("reload"), "Reloaded. The hub started afresh for this change.\n")
        self.assertIn("waits until the doors are at rest", self.log())
        before = json.loads(self.hubd("status", "--json"))
        eventually("the broker", lambda: self.log().count("Connected") == 2)
        descriptors = len(os.listdir(f"/proc/{self.hub.pid}/fd"))
        self.edit("health: {}", "")
        self.hub.send_signal(signal.SIGHUP)
        eventually("the reload", lambda: self.log().count("Connected") == 3)
        self.assertLessEqual(len(os.listdir(f"/proc/{self.hub.pid}/fd")), descriptors)
        after = json.loads(self.hubd("status", "--json"))
        self.assertEqual((after["doors"][0]["state"], after["arrivals"][0]["ready"]), ("open", True))
        self.assertEqual(after["doors"][0]["closes_at"][:18], before["doors"][0]["closes_at"][:18])
        self.assertEqual([self.retained(topic) for topic in ("hub/input_boolean/+/state", "device")], ["off", "kept"])
        self.assertEqual(self.log().count("is opening"), 1)
        self.assertEqual(Path(f"/proc/{self.hub.pid}/comm").read_text(), Path(HUBD).name + "\n")

    def test_a_changed_automation_is_live_at_once_and_its_macros_and_blueprints_are_read_again(self):
        def says(word):
            self.publish("go", "")
            eventually(word, lambda: self.state("input_text.out") == word)

        macros, blueprint = self.folder / "custom_templates/words.jinja", self.folder / "blueprints/automation/b.yaml"
        for file in (macros, blueprint):
            file.parent.mkdir(parents=True)
        macros.write_text("{% macro word() %}one{% endmacro %}")
        blueprint.write_text("""blueprint: {domain: automation}
triggers: {trigger: mqtt, topic: go}
actions: {action: input_text.set_value, entity_id: input_text.out, data: {value: "{% from 'words.jinja' import word %}a {{ word() }}"}}""")
        self.start("input_text: {out: {}}\nautomation: [{use_blueprint: {path: b.yaml}}]")
        says("a one")
        self.hubd("door", "open")
        blueprint.write_text(blueprint.read_text().replace("}a {{", "}b {{"))
        self.assertEqual(self.hubd("reload"), "Reloaded.\n")
        says("b one")
        self.assertEqual((self.log().count("Connected"), "waits until" in self.log()), (1, False))
        macros.write_text("{% macro word() %}two{% endmacro %}")
        self.hubd("reload")
        eventually("the broker", lambda: self.log().count("Connected") == 2)
        says("b two")

    def test_history_rights_favourites_and_choices_follow_a_rename(self):
        def look(path):
            return json.loads(self.ask("GET", f"/api/{path}", headers=token).text)

        self.start("history: {}\ndiscovery: {}\ninput_boolean: {a: {}, b: {}}\nareas: {hall: {name: Hall, entities: [input_boolean.a]}}")
        self.publish("homeassistant/lock/l/config", json.dumps({"name": "l", "unique_id": "l", "command_topic": "l/set", "state_topic": "l"}))
        eventually("the lock", lambda: "lock.l" in self.hubd("states"))
        eventually("its state", lambda: self.publish("l", "JAMMED") or self.state("lock.l") == "jammed")
        token = bearer(json.loads(self.hubd("token", "add", "anna", "--door", "lock.l", "--room", "hall", "--json"))["token"])
        self.api("POST", "favourites/lock.l", {}, token)
        self.api("POST", "choices/lock.l", {"name": "Porch"})
        self.api("POST", "choices/input_boolean.b", {"area": "Hall"})
        self.edit("discovery: {}", "discovery: {entities: [{entity: lock.l, rename: lock.front}]}")
        self.edit("name: Hall", "name: Lobby")
        self.hubd("reload")
        state = look("state")
        self.assertEqual({entity["name"]: entity["area"] for entity in state["entities"]}, {"A": "Lobby", "B": "Lobby", "Porch": None})
        self.assertEqual((state["favourites"], state["doors"]), (["lock.front"], ["lock.front"]))
        eventually("the history", lambda: "jammed" in [point["state"] for point in look("history?entity=lock.front").get("points", [])])

    def test_a_faulty_file_leaves_the_running_configuration_in_force(self):
        self.start()
        self.edit("travel: 3s", "travel: 3")
        self.assertIn("has no unit", self.run_hubd("reload").stderr)
        self.hub.send_signal(signal.SIGHUP)
        eventually("the refusal", lambda: "stays in force" in self.log())
        self.edit("travel: 3", "travel: 3s")
        self.edit(f"127.0.0.1:{self.broker_port}", f"127.0.0.1:{self.port}")
        self.assertIn("the port is busy", self.run_hubd("reload").stderr)
        self.edit("listen: '127.0.0.1:", "cert_file: log, key_file: log, listen: '127.0.0.1:")
        self.assertIn("no certificate in PEM", self.run_hubd("reload").stderr)
        self.assertIn("would not start again", self.hubd("status"))

    def test_a_backup_brings_back_the_pins_but_no_old_trip_and_a_bad_one_replaces_nothing(self):
        self.start()
        pin = json.loads(self.hubd("pin", "add", "Anna", "--json"))["pin"]
        self.hubd("arrival", "simulate-exit")
        backup, bad = self.folder / "backup", self.folder / "bad"
        self.hubd("backup", backup)
        self.assertEqual(backup.stat().st_mode & 0o777, 0o600)
        self.assertIn("is there already", self.run_hubd("backup", backup).stderr)
        self.assertIn("Another hubd", self.run_hubd("restore", backup).stderr)
        self.stop()
        database = (self.folder / "data/hubd.db").read_bytes()
        for content in (b"", b"text", backup.read_bytes()[:5000], database, backup.read_bytes().replace(b'"doors"', b'"duors"')):
            bad.write_bytes(content)
            self.assertIn("nothing was replaced", self.run_hubd("restore", bad).stderr)
        self.assertEqual((self.folder / "data/hubd.db").read_bytes(), database)
        (self.folder / "data").rename(self.folder / "lost")
        self.assertEqual(self.run_hubd("restore", backup).returncode, 0)
        self.start()
        self.assertIn(pin, self.hubd("pin", "list"))
        self.assertEqual(self.state("binary_sensor.mira_ready"), "off")

    def test_a_restore_revives_nothing_that_was_taken_back_or_else_lists_it(self):
        def restore(name):
            self.stop()
            report = self.hubd("restore", self.folder / name)
            self.start()
            return report, "".join(self.hubd(kind, "list") for kind in ("pin", "token", "login", "key", "client"))

        self.start()
        self.hubd("pin", "add", "Anna", "--uses", "77")
        self.hubd("backup", self.folder / "older")
        for words in (["pin"], ["token"], ["login"], ["key"], ["client", "--role", "dashboard"]):
            self.hubd(words[0], "add", f"lodger_{words[0]}", *words[1:])
        cookie = {"Cookie": self.ask("POST", "/api/login", {"secret": MASTER}).getheader("Set-Cookie").split(";")[0]}
        self.hubd("backup", self.folder / "newer")
        for kind in ("pin", "token", "login", "key", "client"):
            self.hubd(kind, "remove", f"lodger_{kind}")
        self.ask("POST", "/api/logout", headers=cookie)
        pin = json.loads(self.hubd("pin", "edit", "Anna", "--new", "--uses", "3", "--json"))["pin"]

        for name in ("newer", "older", "newer"):
            report, lists = restore(name)
            self.assertNotIn("work again", report)
            self.assertNotIn("lodger", lists)
            self.assertIn(pin, lists)
            self.assertEqual(self.ask("GET", "/api/state", headers=cookie).status, 401)
        self.assertEqual(report.count("lodger"), 5)
        self.assertRegex(report, "(?s)were taken back since.*lodger.*were used or changed since.*Anna")
        restore("older")
        self.hubd("pin", "remove", "Anna")
        self.assertNotIn("Anna", restore("newer")[1])

        self.stop()
        shutil.rmtree(self.folder / "data")
        self.start()
        self.hubd("pin", "add", "Fresh")
        self.hubd("token", "add", "later")
        report, lists = restore("newer")
        self.assertIn("work no more:\n  the token of later", report)
        self.assertEqual((report.partition("work again")[2].count("lodger"), lists.count("lodger")), (5, 5))

    def test_a_restore_that_was_cut_short_is_finished_at_the_next_start(self):
        self.start()
        pin = json.loads(self.hubd("pin", "add", "Anna", "--json"))["pin"]
        self.hubd("backup", self.folder / "backup")
        self.hubd("pin", "add", "Later")
        self.stop()
        data, shim = self.folder / "data", self.folder / "kill.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, Path(__file__).with_name("kill_at_rename.c")], check=True)
        shutil.copytree(data, self.folder / "before", ignore=shutil.ignore_patterns("*.sock"))
        outcomes = []
        for count in itertools.count(1):
            shutil.rmtree(data)
            shutil.copytree(self.folder / "before", data)
            ending = subprocess.run([HUBD, "restore", self.folder / "backup", "--config", self.folder / "hubd.yaml"], capture_output=True,
                                    env=os.environ | {"LD_PRELOAD": str(shim), "KILL_AT": str(count)}).returncode
            if ending != -signal.SIGKILL:
                break
            self.start()
            pins = self.hubd("pin", "list")
            self.stop()
            self.assertIn(pin, pins)
            outcomes.append("old" if "Later" in pins else "new")
        self.assertEqual([outcome for outcome, _ in itertools.groupby(outcomes)], ["old", "new"])

    def test_a_backup_that_lacks_a_part_fails_and_keeps_the_rest(self):
        self.start("history: {}")
        self.stop()
        (self.folder / "data/history.db").write_text("no database" * 100)
        answer = self.run_hubd("backup", self.folder / "backup")
        self.assertEqual((answer.returncode, "history.db is left out" in answer.stderr), (1, True))
        self.assertEqual(self.run_hubd("restore", self.folder / "backup").returncode, 0)

    def test_health_shows_drops_and_a_device_that_does_not_work(self):
        self.start("health: {}\nrelay: {barn: {gpio: {line: nowhere, active_low: true}}}")
        self.publish("owntracks/theo/phone", "rubbish")
        metrics = lambda: self.ask("GET", "/metrics", headers=bearer(MASTER)).text.splitlines()
        eventually("the drop", lambda: "hubd_messages_dropped_total 1" in metrics())
        self.assertLessEqual({'hubd_plugin_working{plugin="relay"} 0', 'hubd_plugin_working{plugin="garage"} 1'}, set(metrics()))
        self.assertEqual([self.state(f"binary_sensor.hub_{name}") for name in ("problem", "broker")], ["on", "on"])
        self.assertIn("relay.barn.gpio does not work", self.hubd("status"))

    def test_doctor_does_not_pass_a_board_that_has_never_answered(self):
        self.start(house=f"esphome: {{board: {{host: 127.0.0.1, port: {free_port()}}}}}\ngarage: {{main: {{relay: {{konnected: {{node: board}}}}}}}}")
        self.assertEqual([row["ok"] for row in json.loads(self.hubd("doctor", "--json")) if "not yet seen" in row["finding"]], [False])

    def test_the_reference_is_current_and_the_schema_fits_the_examples(self):
        reference = self.run_hubd("plugins", "--markdown").stdout
        self.assertEqual(reference, (ROOT / "docs/reference.md").read_text(), "run make reference")
        self.assertNotRegex(reference, r"\|  (One|Some|As|\|\n)", "a key has no help")
        schema = json.loads(self.run_hubd("schema").stdout)
        jsonschema.Draft7Validator.check_schema(schema)
        for text in [HOUSE] + [(ROOT / "config" / name).read_text() for name in ("hubd.yaml", "raspberry-pi.yaml", "recipes/house.yaml")]:
            jsonschema.validate(yaml.load(text, yaml.BaseLoader), schema)
        for old, new in [("travel", "travle"), ("latitude: 47.1,", ""), ("relay: {simulated", "relay: {simulate")]:
            self.assertFalse(jsonschema.Draft7Validator(schema).is_valid(yaml.load(HOUSE.replace(old, new), yaml.BaseLoader)))

    def second_hub(self, text):
        file = self.folder / "barn.yaml"
        file.write_text(f"hub: {{data: barn}}\nmqtt: {{url: 'mqtt://127.0.0.1:{self.broker_port}', prefix: barn}}\n{text}")
        barn = self.enterContext(running_hub(HUBD, file))
        eventually("the second hub", lambda: self.retained("barn/status") == "online")
        return barn

    def test_a_second_hub_scans_for_the_first(self):
        self.start(house=HOUSE.replace("espresense: garage", "hubd: barn"))
        barn = self.second_hub("beacon: {car: {uuid: 2f6d0c4e8b1a4e57a3c971d05be84f26, heard_by: [{theengs: gate}], share: true}}")
        self.publish("home/gate/BTtoMQTT/1", json.dumps({"uuid": "2f6d0c4e8b1a4e57a3c971d05be84f26", "major": 1, "minor": 2, "rssi": -60}))
        eventually("the tag", lambda: self.state("binary_sensor.car") == "on")
        barn.kill()
        eventually("the doubt", lambda: self.state("binary_sensor.car") == "unknown")

    def test_a_second_hub_pulses_for_the_first_but_never_late_and_is_released_after_a_crash(self):
        self.start(house=HOUSE.replace("relay: {simulated: {}}", "relay: {hubd: {prefix: barn, name: door}}")
                   .replace("reed: {simulated: {}", "reed: {mqtt: {topic: reed}")
                   .replace("{light: ceiling, buzzer: {simulated: {}}}", "by_opener"))
        barn = self.second_hub("relay: {door: {mqtt: {topic: coil}}}")
        with open(self.folder / "coil", "w") as file:
            listener = subprocess.Popen(["stdbuf", "-oL", "mosquitto_sub", "-d", "-p", str(self.broker_port), "-t", "coil"], stdout=file)
        self.addCleanup(listener.wait)
        self.addCleanup(listener.kill)
        heard = lambda word: (self.folder / "coil").read_text().count(word)
        eventually("the listener", lambda: heard("SUBACK"))
        self.publish("reed", "closed")
        self.hubd("door", "open")
        eventually("the pulse", lambda: heard("\nON\n") == 1 and heard("\nOFF\n") == 2)
        for state in ("open", "closed"):
            self.publish("reed", state)
            eventually("the reed", lambda: self.state("cover.main") == state)
        barn.send_signal(signal.SIGSTOP)
        self.hubd("door", "open")
        eventually("the first hub to give up", lambda: "did not open" in self.log())
        barn.send_signal(signal.SIGCONT)
        eventually("the second hub to go on", lambda: heard("\nOFF\n") == 3)
        barn.kill()
        barn.wait()
        subprocess.run([HUBD, "release", "--config", self.folder / "barn.yaml"], check=True)
        eventually("the release", lambda: heard("\nOFF\n") == 4)
        self.assertEqual(heard("\nON\n"), 1)
