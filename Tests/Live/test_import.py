"""`hubd import home-assistant`, and the commands that reach outside the hub, with the release binary."""

import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import eventually, free_port, running_hub
from house import HUBD, serve

DEVICE, LAMP = "d" * 32, "e" * 32
SOURCE = {
    "configuration.yaml": """
homeassistant: {latitude: 47.1, longitude: !secret east, time_zone: Europe/Berlin, packages: !include_dir_named packages,
                customize: {cover.side: {device_class: garage}}}
automation ui: !include automations.yaml
automation old: !include_dir_merge_list rules
recorder: {db_url: !secret database}
mqtt: {switch: [{name: Pump, command_topic: pump, force_update: true}], cover: [{name: Side, command_topic: side}]}
""",
    "secrets.yaml": "east: 8.2\ndatabase: never-copied\n",
    "packages/night.yaml": """
script: {sing: {sequence: {action: tts.speak}}}
sensor: [{platform: template, sensors: {mood: {value_template: "{{ states('input_select.mode') }}"}}}]
rest_command: {ping: {url: "http://127.0.0.1:9/?k=url-secret&m={{ m }}", password: plain-secret, username: !secret me}}
shell_command: {piped: "curl -u me:shell-secret {{ m }} | cat"}
scene: [{name: Movie, entities: {switch.pump: on}}, {name: Movie, entities: {switch.pump: off}}]
""",
    "packages/secrets.yaml": "me: near-secret\n",
    ".storage/core.restore_state": [{"state": {"entity_id": "automation.retired", "state": "off"}}],
    "rules/a.yaml": "- {alias: Sings, trigger: {platform: sun, event: sunset}, action: {service: script.sing}}\n",
    "automations.yaml": f"""
- {{alias: Pumps, use_blueprint: {{path: when.yaml, input: {{what: switch.pump}}}}}}
- alias: Hall
  triggers: {{trigger: device, device_id: {DEVICE}, domain: light, type: turned_on, entity_id: {LAMP}}}
  actions: {{action: light.turn_off, target: {{area_id: hall}}}}
- {{alias: Retired, triggers: [], actions: []}}
- {{alias: Hue, triggers: {{trigger: state, entity_id: light.hue}}, actions: []}}
""",
    "blueprints/automation/when.yaml": """
blueprint: {name: When, domain: automation, input: {what: , mode: {default: away}}}
triggers: {trigger: state, entity_id: sensor.mood, to: !input mode}
actions: {action: switch.turn_on, entity_id: !input what}
""",
    ".storage/input_select": {"items": [{"id": "mode", "name": "Mode", "options": ["home", "away"]}]},
    ".storage/core.area_registry": {"areas": [{"id": "hall", "name": "Hall"}]},
    ".storage/core.device_registry": {"devices": [{"id": DEVICE, "identifiers": [["mqtt", "z1"]], "area_id": "hall"}]},
    ".storage/core.entity_registry": {"entities": [
        {"id": LAMP, "entity_id": "light.my_hall", "platform": "mqtt", "unique_id": "u1", "device_id": DEVICE},
        {"id": "f" * 32, "entity_id": "light.hue", "platform": "hue", "unique_id": "u2"}]},
    ".storage/core.config_entries": {"entries": [
        {"domain": "mqtt", "data": {"broker": "127.0.0.1", "port": 9, "username": "ha", "password": "broker-secret"}}]},
}


def hubd(*words):
    return subprocess.run([HUBD, *map(str, words)], capture_output=True, text=True, check=False)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


class Import(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.source, self.config = self.folder / "ha", self.folder / "new/hubd.yaml"
        for name, content in SOURCE.items():
            (self.source / name).parent.mkdir(parents=True, exist_ok=True)
            (self.source / name).write_text(content if isinstance(content, str) else json.dumps({"data": content}))
        self.before = contents(self.source)
        self.answer = hubd("import", "home-assistant", self.source, "--config", self.config, "--json")
        self.assertEqual(self.answer.returncode, 0, self.answer.stdout + self.answer.stderr)

    def test_it_says_what_will_run_and_why_the_rest_will_not(self):
        report = json.loads(self.answer.stdout)
        self.assertEqual({row["id"]: (row["status"], row["missing"]) for row in report["automations"]}, {
            "automation.pumps": ("runs", None), "automation.hall": ("waits", "light.my_hall"),
            "automation.retired": ("off", "it was switched off in Home Assistant"),
            "automation.hue": ("off", "light.hue comes from the integration hue"),
            "automation.sings": ("off", 'script.sing is disabled: the hub has no action "tts.speak"')})
        self.assertLessEqual({"cover.side"}, {row["what"] for row in report["left_out"]})
        self.assertIn("tts.speak", (self.config.parent / "scripts.yaml").read_text())

    def test_secrets_go_only_into_their_file_and_nothing_is_overwritten(self):
        written = contents(self.config.parent)
        for secret in ("8.2", "plain-secret", "broker-secret", "url-secret", "shell-secret", "near-secret"):
            self.assertNotIn(secret, self.answer.stdout)
            self.assertEqual([name for name, text in written.items() if secret in text], ["secrets.yaml"])
        self.assertNotIn("never-copied", str(written) + self.answer.stdout)
        self.assertEqual((self.config.parent / "secrets.yaml").stat().st_mode & 0o777, 0o600)
        self.assertIn("is there already", hubd("import", "home-assistant", self.source, "--config", self.config).stderr)
        self.assertEqual((contents(self.config.parent), contents(self.source)), (written, self.before))

    def moved(self, configuration, name="other"):
        (self.source / "configuration.yaml").write_text(configuration)
        return hubd("import", "home-assistant", self.source, "--config", self.folder / name / "hubd.yaml")

    def test_the_report_starts_with_the_totals_and_the_most_useful_change(self):
        rules = [{"alias": f"Hue {number}", "triggers": [], "conditions": "{{ ['light.hue'] | map('states') | first == 'on' }}", "actions": []} for number in range(3)]
        report = self.moved(f"automation: {json.dumps([{'triggers': [], 'actions': {'action': 'tts.speak'}}, *rules])}").stdout
        self.assertRegex(report, r"^Wrote .* 4 are switched off(?s:.*)master's password(?s:.*)turn on 3: replace the entities of the integration hue(?s:.*)turn on 1: do without tts")

    def test_it_keeps_what_bare_words_and_priorities_meant(self):
        self.moved("automation: [{triggers: {trigger: time, at: 22:30}, actions: [{delay: 1:30}, {action: notify.pushover, data: {message: on, data: {priority: 2}}}]}]")
        self.assertRegex((self.folder / "other/automations.yaml").read_text(), r"(?s)at: 22:30.*delay: 90.*message: True.*priority: max")

    def test_what_relied_on_home_assistant_is_not_said_to_run(self):
        def rule(alias, action, trigger="{trigger: time, at: '07:00'}"):
            return f"{{alias: {alias}, triggers: {trigger}, actions: {action}}}"

        rules = [rule("event", "[]", "{trigger: event, event_type: system_log_event}"),
                 rule("template", "{action: switch.turn_on, entity_id: '{% if true %}switch.nowhere{% endif %}'}"),
                 rule("room", "{action: light.turn_on, target: {area_id: nowhere}}"),
                 rule("shell", "{action: shell_command.chores}"),
                 rule("other", "{action: automation.trigger, entity_id: automation.retired}"),
                 rule("tweet", "{action: notify.twitter, data: {message: Hello}}"),
                 rule("fine", "[{action: notify.My_Phone, data: {message: Hello}}, {action: tts.speak, enabled: false}]", "{trigger: mqtt, options: {topic: a}}"),
                 rule("retired", "[]")]
        (self.source / "configuration.yaml").write_text(f"shell_command: {{chores: sh /config/chores}}\nautomation: [{', '.join(rules)}]")
        answer = hubd("import", "home-assistant", self.source, "--config", self.folder / "other/hubd.yaml", "--json", "--notify", "http://127.0.0.1:9/t")
        self.assertEqual([row["status"] for row in json.loads(answer.stdout)["automations"]], ["partly"] * 6 + ["runs", "off"], answer.stdout)

    def test_esphome_devices_come_with_their_keys_and_ids(self):
        key, mac = "A" * 43 + "=", "06:00:00:00:00:01"
        entry = {"domain": "esphome", "unique_id": mac, "data": {"host": "127.0.0.1", "port": 9, "noise_psk": key, "device_name": "side-door"}, "options": {"allow_service_calls": False}}
        entities = [{"entity_id": "light.mine", "platform": "esphome", "unique_id": f"{mac}-light-lamp", "original_name": "Lamp"},
                    {"entity_id": "cover.side", "platform": "esphome", "unique_id": f"{mac}/0/cover/Door", "original_device_class": "garage"}]
        (self.source / ".storage/core.config_entries").write_text(json.dumps({"data": {"entries": [entry]}}))
        (self.source / ".storage/core.entity_registry").write_text(json.dumps({"data": {"entities": entities}}))
        report = self.moved("automation: [{triggers: [], actions: {action: cover.open_cover, entity_id: cover.side}}]").stdout
        written = contents(self.folder / "other")
        self.assertIn("put cover.side under garage", report)
        self.assertEqual([name for name, text in written.items() if key in text], ["secrets.yaml"])
        self.assertRegex(written["hubd.yaml"], rf"(?s)side_door:.*esphome:{mac}/0/light/Lamp")
        self.assertNotIn("allow_actions", written["hubd.yaml"])

    def test_a_shellys_entities_keep_their_ids_unless_the_hub_lacks_them(self):
        ids = {"sensor.mine": "cover:0-power_cover", "switch.old": "relay_0", "update.mine": "sys-fwupdate"}
        entities = [{"entity_id": entity, "platform": "shelly", "unique_id": f"A8032AB12345-{rest}"} for entity, rest in ids.items()]
        (self.source / ".storage/core.entity_registry").write_text(json.dumps({"data": {"entities": entities}}))
        self.assertIn("Turn on MQTT in each Shelly", self.moved("default_config:").stdout)
        written = contents(self.folder / "other")["hubd.yaml"]
        self.assertEqual(re.findall(r"shelly:[\w:-]+", written), ["shelly:A8032AB12345-cover:0-power"])

    def test_the_addresses_of_pictures_are_secrets(self):
        self.moved("camera: [{platform: generic, name: Gate, still_image_url: 'http://127.0.0.1:9/?k=gate-secret&t={{now().second}}', password: 'odd{secret'}]\n"
                   "template: [{image: [{name: Map, url: 'http://127.0.0.1:9/?k=map-secret'}]}]")
        self.assertEqual([name for name, text in contents(self.folder / "other").items() if "-secret" in text or "{secret" in text], ["secrets.yaml"])

    def test_meters_calendars_and_the_energy_come_with_their_totals_and_without_their_secrets(self):
        entries = [
            {"domain": "remote_calendar", "entry_id": "c", "title": "Bins", "data": {"url": "http://127.0.0.1:9/bins-secret.ics"}},
            {"domain": "utility_meter", "entry_id": "u", "title": "Month", "options": {
                "source": "sensor.roof", "cycle": "none", "offset": 0.0, "tariffs": ["day", "night"], "delta_values": False}},
            {"domain": "met", "entry_id": "m", "title": "Home", "data": {"track_home": True}}]
        total = {"state": {"entity_id": "sensor.month_night", "state": "7.50"}, "extra_data": {"native_value": {"decimal_str": "7.50"}}}
        grid = {"type": "grid", "stat_energy_from": "sensor.roof", "number_energy_price": 0.25}
        for name, data in ("core.config_entries", {"entries": entries}), ("core.restore_state", [total]), ("energy", {"energy_sources": [grid]}):
            (self.source / ".storage" / name).write_text(json.dumps({"data": data}))
        self.moved("sensor: [{platform: rest, name: Roof, resource: 'http://127.0.0.1:9/?k=roof-secret', headers: {X-Key: header-secret}, unit_of_measurement: kWh}]")
        written = contents(self.folder / "other")
        self.assertEqual([name for name, text in written.items() if "-secret" in text], ["secrets.yaml"])
        self.assertRegex(written["hubd.yaml"], r"(?s)rest:.*name: Roof.*first_states:\W+0\W+7.50.*calendar:.*energy:.*price: 0.25")
        self.assertEqual(["weather" in written[name] for name in ("hubd.yaml", "left-out.yaml")], [False, True])

    def test_a_package_can_call_a_cover_a_garage_door(self):
        report = self.moved("homeassistant: {packages: {yard: {homeassistant: {customize_glob: {cover.l*: {device_class: garage}}}, "
                            "mqtt: {cover: [{name: Left, command_topic: left}]}}}}").stdout
        self.assertRegex(report, "cover.left .*needs the door rules")

    def test_what_a_killed_import_has_left_is_not_in_the_way(self):
        (self.folder / "other/.import").mkdir(parents=True)
        (self.folder / "other/.import/secrets.yaml").write_text("cut: sho")
        (self.folder / "other/secrets.yaml").hardlink_to(self.folder / "other/.import/secrets.yaml")
        self.assertEqual(self.moved("default_config:").returncode, 0)
        self.assertFalse((self.folder / "other/.import").exists())

    def test_a_broker_with_tls_keeps_it(self):
        entries = self.source / ".storage/core.config_entries"
        entries.write_text(entries.read_text().replace('"port": 9', '"port": 9, "certificate": "auto"'))
        hubd("import", "home-assistant", self.source, "--config", self.folder / "tls/hubd.yaml")
        self.assertIn("mqtts://127.0.0.1:9", str(contents(self.folder / "tls")))

    def test_what_it_wrote_runs(self):
        lamp = {"name": "Other", "unique_id": "u1", "command_topic": "lamp", "state_topic": "lamp/is"}
        steps = [("homeassistant/light/x/config", json.dumps(lamp)), ("lamp/is", "OFF"), ("lamp/is", "ON"),
                 ("hub/input_select/mode/set", "away")]
        timeline = self.folder / "day.jsonl"
        timeline.write_text("".join(
            json.dumps({"tst": f"2026-03-02T10:0{minute}:00Z", "topic": topic, "payload": payload}) + "\n"
            for minute, (topic, payload) in enumerate(steps)))
        self.assertNotIn("data: data", self.config.read_text(), "the service could not use that folder")
        played = hubd("replay", timeline, "--config", self.config)
        sent = [(row["topic"], row["payload"]) for row in map(json.loads, played.stdout.splitlines())]
        self.assertEqual([row for row in sent if row[0] in ("lamp", "pump")], [("lamp", "OFF"), ("pump", "ON")])


class Outside(unittest.TestCase):
    def test_a_rendered_value_stays_one_value(self):
        port = free_port()
        _, heard = serve(self, port=port)
        config = Path(self.enterContext(tempfile.TemporaryDirectory())) / "hubd.yaml"
        config.write_text("""
hub: {data: data}
mqtt: {listen: "127.0.0.1:BROKER"}
shell_command: {show: "printf '[%s]' {{ word }}"}
notify: {me: {ntfy: "http://127.0.0.1:PORT/topic"}}
rest_command:
  tell: {url: "http://127.0.0.1:PORT/to?w={{ word }}", method: post, content_type: application/json, payload: '{"w": "{{ word }}"}'}
script:
  go:
    sequence:
      - {action: shell_command.show, data: {word: "{{ word }}"}, response_variable: answer}
      - {action: rest_command.tell, data: {word: "{{ answer.stdout }}"}}
      - {action: notify.me, data: {message: done, data: {priority: high, url: "https://example.org/"}}}
""".replace("PORT", str(port)).replace("BROKER", str(free_port())))
        self.enterContext(running_hub(HUBD, config))
        word = 'a "b"; $(c) &d'
        eventually("the hub", lambda: hubd("call", "script.go", f"word={word}", "--config", config).returncode == 0)
        eventually("both requests", lambda: len(heard) == 2)
        self.assertEqual(heard[0][0], "/to?w=%5Ba%20%22b%22%3B%20%24%28c%29%20%26d%5D")
        self.assertEqual(json.loads(heard[0][2]), {"w": f"[{word}]"})
        self.assertEqual((heard[1][1]["Priority"], heard[1][2]), ("4", "done"))
        self.assertIn("Click", heard[1][1])
