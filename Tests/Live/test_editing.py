"""What the page makes, through its API: the files, their checks, backups, and trying a draft on the last week."""

import json
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness import eventually
from house import PASSWORD, Site, bearer
from zigbee import Bridge

MORE = """
history: {}
input_text: {code: {mode: password, initial: hunter2}, entered: {mode: password, initial: wrong}, copy: {initial: ""}}
input_boolean: {asked: {}, a: {}, b: {}, c: {}, d: {}}
template:
  - binary_sensor: [{name: Right, state: "{{ is_state('input_boolean.asked', 'on') and states('input_text.code') == states('input_text.entered') }}"}]
mqtt_binary_sensor: {motion: {state_topic: motion, device_class: motion}}
mqtt_sensor: {lux: {state_topic: lux}}
mqtt_light: {hall: {command_topic: hall/set}}
mqtt_lock: {front: {command_topic: front/set}}
automations:
  - id: written
    alias: Written
    triggers: [{trigger: webhook, webhook_id: plain-secret}]
    actions: [{action: lock.lock, target: {entity_id: lock.front}, data: {code: !secret lock}}, {delay: 2h}]
  - alias: Coded
    triggers: [{trigger: state, entity_id: input_text.code, to: "998877"}]
    conditions: "{{ states('input_text.entered') == '112233' }}"
    actions:
      - {action: input_text.set_value, target: {entity_id: input_text.code}, data: {value: "554433"}}
      - {action: persistent_notification.create, data: {<<: !secret notice}}
"""
IDLE = [f"input_boolean.{name}" for name in "abcd"]
RULE = """# This comment stays.
alias: Hall
triggers: [{trigger: state, entity_id: binary_sensor.motion, to: "on"}]
actions: [{action: light.turn_on, target: {entity_id: light.hall}}]
"""


class Editing(Site):
    def setUp(self):
        super().setUp()
        (self.folder / "secrets.yaml").write_text("lock: '7391'\nnotice: {message: merged-secret}\n")
        self.start(MORE)

    def save(self, text, name="hall", key="automations", revision=None, route="edits"):
        return self.api("POST", route, {"edits": [{"key": key, "name": name, "text": text, "revision": revision}]})

    def has(self, entity):
        return self.api("GET", f"entities/{entity}")["ok"]

    def test_a_save_applies_in_place_and_can_be_undone_but_not_over_later_work(self):
        written = (self.folder / "hubd.yaml").read_text()
        self.api("POST", "services/automation/trigger", {"entity_id": "automation.written"})
        first = self.save(RULE)
        self.assertEqual((first["entities"], first["waiting"]), (["automation.hall"], False))
        self.assertEqual(self.api("GET", "sources/automation.hall")["text"], RULE)
        self.assertEqual(self.api("GET", "automations/automation.written")["runs"][0]["result"], "still running")
        second = self.save(RULE.replace("turn_on", "toggle"), revision=first["revisions"][0])
        self.assertEqual(self.api("DELETE", f"edits/{first['id']}")["error"], "conflict")
        for edit in second, first:
            self.assertTrue(self.api("DELETE", f"edits/{edit['id']}")["ok"])
        self.assertFalse(self.has("automation.hall"))
        self.assertRegex(self.hubd("log", "--type", "setting"), "(?s)master added the automation Hall.*changed.*changed.*removed")
        self.assertEqual((self.folder / "hubd.yaml").read_text(), written)

    def test_of_two_who_save_at_once_one_is_told_of_the_other(self):
        revision = self.save(RULE)["revisions"][0]
        with ThreadPoolExecutor() as pool:
            replies = list(pool.map(lambda name: self.save(RULE.replace("Hall", name), revision=revision), ["Mine", "Yours"]))
        self.assertEqual(sorted(reply.get("error", "") for reply in replies), ["", "conflict"])
        self.assertEqual([self.has("automation.mine"), self.has("automation.yours")], [reply["ok"] for reply in replies])

    def test_a_fault_is_given_with_its_line_and_nothing_is_written(self):
        for text, line, words in [
            (RULE.replace("light.turn_on", "light.turn_onn"), 4, "Write light.turn_on"), (RULE + "  - x\n", 5, "indentation"),
            (RULE.replace('"on"', "“on”"), 3, "quote"), ("- a\n- b\n", 1, "one section"), ("", 1, "one section"), (RULE + "mode: !secret lock\n", 5, "cannot use !secret"),
            (RULE + "variables: !include /etc/passwd\n", 5, "cannot use !include"), (RULE + "variables: !include_dir_named /etc\n", 5, "cannot use"),
        ]:
            for route in "checks", "edits":
                fault = self.save(text, route=route)["faults"][0]
                self.assertEqual((fault["name"], fault["line"]), ("hall", line), fault)
                self.assertIn(words, fault["text"])
        self.assertFalse((self.folder / "data/made").exists())
        self.assertEqual(self.api("GET", "state")["hub"]["problems"], [])

    def test_the_page_defines_no_command_and_reads_no_secret(self):
        self.assertEqual(self.save("touch x", key="shell_command")["error"], "not_allowed")
        self.assertEqual(self.save(RULE, name="../../hubd")["error"], "malformed")
        self.assertFalse(self.save(RULE + "shell_command: {x: touch x}\n")["ok"])
        self.assertEqual(self.ask("POST", "/api/edits", {"edits": []}, bearer(PASSWORD)).status, 403)
        shown = json.dumps([self.api("GET", "sources/automation.written"), self.api("GET", "sources")])
        self.assertIn("code: !secret lock", shown)
        self.assertNotRegex(shown, "7391|plain-secret")
        blueprint = "blueprint: {name: B, domain: automation}\ntriggers: []\nactions: []\nvariables: {x: !secret lock}\n"
        self.assertTrue(self.save(blueprint, name="b", key="blueprints")["ok"])
        self.assertIn("cannot use !secret", self.save("use_blueprint: {path: page/b.yaml}")["message"])
        for index, template in enumerate(["states('input_text.' ~ 'code')", "states.input_text['co' ~ 'de'].state", "expand('input_text.' ~ 'code')"]):
            self.save(f"sequence: [{{action: input_text.set_value, target: {{entity_id: input_text.copy}}, data: {{value: \"{index}{{{{ {template} }}}}\"}}}}]",
                      name=f"peek{index}", key="script")
            self.api("POST", "services/script/turn_on", {"entity_id": f"script.peek{index}"})
            self.assertIn("cannot read the code", str(self.api("GET", f"automations/peek{index}")) + self.log())
            self.assertEqual(self.state("input_text.copy"), "")

    def test_two_codes_never_pass_for_equal(self):
        named = self.save(RULE + "conditions: \"{{ states('input_text.code') == states('input_text.entered') }}\"")
        self.assertIn("holds a code", named["faults"][0]["text"])
        self.save("""{alias: Sly, triggers: [], conditions: "{{ states('input_text.' ~ 'code') == states('input_text.' ~ 'entered') }}",
                     actions: [{action: input_boolean.turn_on, target: {entity_id: input_boolean.asked}}]}""")
        self.api("POST", "services/automation/trigger", {"entity_id": "automation.sly", "skip_condition": False})
        self.assertEqual(self.state("input_boolean.asked"), "off")
        self.api("POST", "services/automation/trigger", {"entity_id": "automation.sly"})
        self.assertEqual((self.state("input_boolean.asked"), self.state("binary_sensor.right")), ("on", "off"))

    def test_no_secret_comes_by_a_blueprint_a_merge_or_a_sentence(self):
        shown = json.dumps([self.api("GET", "sources/automation.coded"), self.api("GET", "sources")])
        self.assertNotRegex(shown, "998877|554433|112233|merged-secret")
        folder = self.folder / "blueprints/automation"
        folder.mkdir(parents=True)
        (folder / "secrets.yaml").write_text("lock: '7391'\n")
        (folder / "b.yaml").write_text("blueprint: {name: B, domain: automation}\nvariables: {x: !secret lock}\ntriggers: []\nactions: []\n")
        self.assertIn("joined with a !secret", self.save("use_blueprint: {path: b.yaml}")["message"])
        self.save("blueprint: {name: P, domain: automation, input: {k: {}}}\nvariables: {k: !input k}\ntriggers: []\nactions: []\n", "p", "blueprints")
        config = self.folder / "hubd.yaml"
        config.write_text(config.read_text().replace("automations:\n", "automations:\n  - use_blueprint: {path: page/p.yaml, input: {k: !secret lock}}\n"))
        self.assertIn("joined with a !secret", self.hubd("check", stream="stderr"))

    def test_a_small_draft_that_aliases_blow_up_is_refused(self):
        text = "a: &a [x, x, x, x, x, x, x, x, x, x]\n" + "".join(f"{b}: &{b} [{', '.join(['*' + a] * 10)}]\n" for a, b in zip("abc", "bcd"))
        self.assertIn("over 10000 values", self.api("POST", "drafts/automations", {"text": text})["faults"][0]["text"])

    def test_a_save_does_not_put_a_persons_unfinished_file_in_force(self):
        with (self.folder / "hubd.yaml").open("a") as file:
            file.write("counter: {later: {}}\n")
        self.assertEqual(self.save(RULE)["error"], "not_reloaded")
        self.assertFalse(self.has("counter.later"))
        self.hubd("reload")
        self.assertTrue(self.save(RULE)["ok"])

    def test_what_another_needs_is_not_removed(self):
        scene = self.save("{name: Film, entities: {light.hall: 'off'}}", name="film", key="scene")
        self.save("sequence: [{action: scene.turn_on, target: {entity_id: scene.film}}]", name="evening", key="script")
        self.assertIn("evening.yaml:1", self.save(None, name="film", key="scene", revision=scene["revisions"][0])["faults"][0]["text"])
        self.assertTrue(self.has("scene.film"))

    def test_what_uses_an_entity_is_listed(self):
        self.save(RULE)
        users = [[row["entity"] for row in self.api("GET", f"sources?naming={ids}")["sources"]] for ids in ("x.y,light.hall", "light.hal")]
        self.assertEqual(users, [["automation.hall"], []])

    def test_a_forms_json_becomes_yaml_that_means_the_same(self):
        value = {"z": "on", "y": "07:00", "x": "007", "w": 1.5, "v": True, "u": "a: b # c", "t": "{{ x }}\nmore", "s": "None", "r": "Zoë 😀", "q": "", "p": None}
        read = self.api("POST", "drafts/automations", {"text": json.dumps({"variables": value}, ensure_ascii=False)})
        again = self.api("POST", "drafts/automations", {"text": read["text"]})
        self.assertEqual(list(json.loads(again["json"])["variables"].items()), list(value.items()))

    def test_each_form_has_only_keys_that_the_reader_takes(self):
        examples = {"entities": "sensor.lux", "entity": "zone.home", "state": "on", "duration": {"minutes": 5}, "offset": {"minutes": -5}, "time": "07:00",
                    "weekdays": ["mon"], "number": 5, "text": "a/b", "template": "{{ true }}", "event_type": "single"}
        (self.folder / "bins.ics").write_text("BEGIN:VCALENDAR\nEND:VCALENDAR\n")
        self.start(MORE + "\ncalendar: {bins: {file: bins.ics}}")
        forms = self.api("GET", "forms")

        def filled(kind, key):
            part = {key: kind["kind"]} if key else {}
            for field in kind["fields"]:
                *outer, name = field["name"].split(".")
                holder = part.setdefault(outer[0], {}) if outer else part
                holder[name] = field["options"][0] if field["type"] == "choice" else examples.get(field["type"], "remote")
                if field.get("options") == ["calendar"]:
                    holder[name] = "calendar.bins"
            return part | ({"domain": "mqtt", "type": "action", "subtype": "on"} if kind["kind"] == "device" else {})

        rule = {family: [filled(kind, key) for kind in forms[listed]] for family, listed, key in
                [("triggers", "triggers", "trigger"), ("conditions", "conditions", "condition"), ("actions", "steps", None)]}
        self.assertEqual(self.save(json.dumps(rule), route="checks")["faults"], [])
        self.assertIn("scene.create", [action["name"] for action in forms["actions"]])

    def test_a_backup_brings_back_what_was_made_but_no_removed_person(self):
        self.save("{name: Film, entities: {light.hall: 'off'}}", name="film", key="scene")
        person = self.save("password: a long password for a phone", name="ex", key="people")
        eventually("the new start", lambda: self.log().count("Connected") == 2)
        self.hubd("backup", self.folder / "backup")
        self.save(None, name="ex", key="people", revision=person["revisions"][0])
        self.stop()
        self.assertIn("Done", self.hubd("restore", self.folder / "backup"))
        self.start(MORE)
        self.assertEqual([self.has("scene.film"), self.has("person.ex")], [True, False])
        needy = MORE + "script: {evening: {sequence: [{scene: scene.film}]}}"
        self.start(needy)
        self.stop()
        shutil.rmtree(self.folder / "data")
        self.assertIn("Done", self.hubd("restore", self.folder / "backup"))
        self.start(needy)
        self.assertEqual([self.has("scene.film"), self.has("person.ex")], [True, True])

    def record_week(self):
        """Motion at 03:00 and at 15:00 on each of the last six days, in UTC. It is dark until noon."""
        self.stop()
        now = int(time.time()) // 3600
        with closing(sqlite3.connect(self.folder / "data/history.db")) as database, database:
            database.executescript("DELETE FROM entities; DELETE FROM recent; DELETE FROM hours")
            database.execute("INSERT INTO entities VALUES (1, 'binary_sensor.motion'), (2, 'sensor.lux')")
            database.executemany("INSERT INTO entities VALUES (?, ?)", enumerate(IDLE, 3))
            for hour in range(now - 169, now):
                database.executemany("INSERT INTO hours VALUES (?, '0\toff')", [(hour << 32 | 3 + index,) for index in range(len(IDLE))])
                moves = hour % 12 == 3 and now - 144 <= hour
                database.execute("INSERT INTO hours VALUES (?, ?)", (hour << 32 | 1, "0\toff\n1000\ton\n61000\toff" if moves else "0\toff"))
                database.execute("INSERT INTO hours VALUES (?, ?)", (hour << 32 | 2, f"0\t{5 if hour % 24 < 12 else 900}"))
        self.start(MORE + "hub: {time_zone: UTC}")

    def test_a_draft_is_played_on_the_last_week_and_touches_nothing(self):
        self.record_week()
        by_time = self.api("POST", "rehearsal", {"text": RULE + "conditions: [{condition: time, after: '22:00', before: '06:00'}]"})
        self.assertEqual(by_time["counts"], {"ran": 6, "not_run": 6, "did": 6})
        self.assertEqual({event["time"][11:19] for event in by_time["events"] if event["kind"] == "did"}, {"03:00:01"})
        self.assertIn("only between 22:00 and 06:00; it was 15:00", str(by_time["events"]))
        hidden = "variables: {kind: lux}\nconditions: \"{{ states('sensor.' ~ kind) | int(999) < 10 }}\""
        self.assertEqual(self.api("POST", "rehearsal", {"text": RULE + hidden})["counts"], by_time["counts"])
        chain = [{"condition": "state", "entity_id": entity, "state": "off"} for entity in IDLE]
        self.assertEqual(self.api("POST", "rehearsal", {"text": RULE + f"conditions: {chain}"})["counts"], {"ran": 12, "did": 12})
        blind = self.api("POST", "rehearsal", {"text": """
            triggers: [{trigger: mqtt, topic: a}, {trigger: state, entity_id: binary_sensor.motion, to: "on", for: 30}]
            conditions: [{not: [{condition: state, entity_id: input_text.code, state: x}]}]
            actions: [{action: cover.open_cover, target: {entity_id: cover.main}}, {action: mqtt.publish, data: {topic: hall/set}}]"""})
        self.assertEqual((blind["counts"]["ran"], blind["counts"]["did"]), (12, 24))
        self.assertRegex(" ".join(blind["limits"]), "MQTT messages.*Main has rules of its own.*Code counts as unknown")
        self.assertEqual([self.state("cover.main"), self.has("automation.hall")], ["closed", False])
        self.assertNotEqual(self.state("light.hall"), "on")
        self.assertEqual(self.api("POST", "rehearsal", {"text": "triggers: 5"})["error"], "malformed")

    def test_a_device_that_a_door_relies_on_is_neither_renamed_nor_removed(self):
        self.start("discovery: {}", house="door_sensor: {reed: {zigbee2mqtt: {name: Contact}}}")
        password = self.hubd("token", "add", "owner", "--master").split()[-1]
        bridge = Bridge(self)
        for number, name in enumerate(["Contact", "Other"]):
            bridge.announce(f"0x{number:016}", name)
        eventually("the devices", lambda: "Other" in self.hubd("devices"))
        bridge.announce(f"0x{2:016}", "Third")
        eventually("the devices", lambda: "Third" in self.hubd("devices"))
        self.assertEqual(self.api("POST", "devices/rename", {"device": f"zigbee2mqtt_0x{2:016}", "name": "Other"}, bearer(password))["error"], "in_use")
        bridge.requests.clear()
        for route, number, name in ("rename", 0, "New"), ("rename", 1, "Contact"), ("rename", 1, "a/set"), ("remove", 0, None):
            reply = self.api("POST", f"devices/{route}", {"device": f"zigbee2mqtt_0x{number:016}", "name": name}, bearer(password))
            self.assertEqual(reply["error"], "in_use", reply)
        self.assertEqual(bridge.requests, [])
