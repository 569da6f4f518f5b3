"""The release binary against ESPHome's real firmware."""

import base64
import json
import re
import signal
import subprocess
import time

from devices import PORTS, running_device
from harness import eventually, running
from house import HOUSE, HUBD, PASSWORD, Site, bearer

KEY = base64.b64encode(bytes(range(1, 33))).decode()


def section(name, port=None, keys=""):
    return f"esphome: {{{name}: {{host: 127.0.0.1, port: {PORTS[port or name]}, {keys}}}}}\n"


class Bench(Site):
    def device(self, name):
        return self.enterContext(running_device(name, self.folder / "device.log"))

    def device_log(self):
        return (self.folder / "device.log").read_text()

    def states(self):
        return {entity["id"]: entity["state"] for entity in self.api("GET", "state", headers=bearer(PASSWORD))["entities"]}

    def expect(self, entity, state):
        eventually(lambda: f"{entity} to be {state}, not {self.states().get(entity)}:\n{self.log()}", lambda: self.states().get(entity) == state, 30)

    def call(self, action, **data):
        return self.api("POST", "services/" + action.replace(".", "/"), data, bearer(PASSWORD))


class Connections(Bench):
    def test_an_encrypted_device_reports_and_obeys(self):
        self.device("node"), self.device("front")
        self.start(section("node", "front", f"key: {KEY}"), house="")
        self.expect("sensor.node_temperature", "21.5")
        self.call("switch.turn_on", entity_id="switch.node_pump")
        self.expect("switch.node_pump", "on")
        self.assertEqual(self.states()["sensor.node_oven"], "100.0")
        self.expect("sensor.node_year", time.strftime("%Y"))

    def test_each_wrong_setting_has_its_own_message(self):
        self.device("node"), self.device("front")
        cases = [("front", "", "it needs a key"), ("front", f"key: {base64.b64encode(bytes(32)).decode()}", "its key is another"),
                 ("node", f"key: {KEY}", "it has no key"), ("node", "mac: 06:00:00:00:00:09", "another device answers"),
                 ("front", f"mac: 06:00:00:00:00:09, key: {base64.b64encode(bytes(32)).decode()}", "another device answers")]
        for port, keys, message in cases:
            self.start(section("node", port, keys), house="")
            eventually(self.log, lambda message=message: message in self.log() and message in self.hubd("doctor").lower())
            self.assertNotIn("switch.node_pump", self.states())

    def test_a_device_is_known_after_a_restart_and_comes_back_by_itself(self):
        with running_device("node"):
            self.start(section("node"), house="")
            self.expect("binary_sensor.node_status", "on")
        self.expect("switch.node_pump", "unavailable")
        self.assertEqual(self.states()["binary_sensor.node_status"], "off")
        self.start(section("node"), house="")
        self.assertEqual(self.call("switch.turn_on", entity_id="switch.node_pump")["error"], "unavailable")
        self.device("node")
        self.expect("switch.node_pump", "off")

    def test_another_device_at_the_address_is_refused_until_it_is_named(self):
        self.device("node"), self.device("board")
        self.start(section("node"), house="")
        self.expect("switch.node_pump", "off")
        self.start(section("node", "board"), house="")
        eventually("the refusal", lambda: "write `mac: 06:00:00:00:00:02`" in self.log())
        self.start(section("node", "board", "mac: 06:00:00:00:00:02"), house="")
        self.expect("binary_sensor.board_wired_sensor", "off")
        self.assertNotIn("switch.node_pump", self.states())


class Calls(Bench):
    def test_events_and_actions_go_both_ways(self):
        self.device("node")
        self.start(section("node") + """
automations:
  - triggers: {trigger: event, event_type: esphome.pressed}
    actions: {action: esphome.test_node_say, data: {words: "{{ trigger.event.data.who }}", numbers: ["{{ trigger.event.data.twice }}", -1]}}
""", house="")
        self.expect("switch.node_pump", "off")
        self.call("button.press", entity_id="button.node_tell")
        self.expect("sensor.node_said", "test 42 -1")
        self.assertNotEqual(self.states()["event.node_bell"], "unknown")
        self.assertEqual(self.call("esphome.test_node_set_reading", value="much")["error"], "malformed")
        self.assertIn("esphome.test_node_say", self.call("esphome.test_node_sai")["message"])

    def test_a_device_reads_and_calls_only_what_it_is_allowed_and_opens_no_door(self):
        self.device("node")
        self.start(section("node", keys="allow_states: [input_select.*], allow_actions: ['*']") + """
input_select: {mode: {options: [home, away]}}
input_text: {private: {initial: mine}}
input_boolean: {flag: {}}
script: {open: {sequence: {action: cover.open_cover, entity_id: cover.main}}}
automations: [{triggers: {trigger: state, entity_id: input_boolean.flag, to: "on"}, actions: {action: cover.open_cover, entity_id: cover.main}}]
""", house=HOUSE)
        self.expect("sensor.node_mode_copy", "home")
        self.call("input_select.select_option", entity_id="input_select.mode", option="away")
        self.expect("sensor.node_mode_copy", "away")
        self.assertEqual(self.states()["sensor.node_private_copy"], "unknown")
        for entity in "script.open", "input_boolean.flag":
            self.call("esphome.test_node_call", entity=entity)
        self.expect("input_boolean.flag", "on")
        eventually(self.log, lambda: all(words in self.log() for words in ("may not move a door", "was not moved for automation", "script.open failed")))
        self.assertEqual(self.states()["cover.main"], "closed")


class Doors(Bench):
    def test_a_switch_is_a_relay_whose_pulse_is_ended_and_whose_device_is_guarded(self):
        self.device("node")
        self.start(section("node", keys="harmless: [set_beam]") + """
door_sensor: {reed: {esphome: {node: node, entity: Obstruction}}}
garage: {main: {relay: {esphome: {node: node, entity: Relay}}, closed_sensor: reed, pulse: 400ms}}
""", house="")
        self.expect("switch.node_pump", "off")
        self.assertNotIn("switch.node_relay", self.states())
        self.assertEqual(self.call("switch.turn_on", entity_id="switch.node_pump")["error"], "not_allowed")
        self.assertEqual(self.call("esphome.test_node_set_reading", value=1)["error"], "not_allowed")
        self.call("esphome.test_node_set_beam", blocked=False)
        self.expect("binary_sensor.reed", "off")
        before = len(self.device_log())
        self.call("cover.open_cover", entity_id="cover.main")
        on, off = eventually(self.log, lambda: re.findall(r"(?s)RELAY on (\d+).*RELAY off (\d+)", self.device_log()[before:]))[0]
        self.assertGreaterEqual(int(off) - int(on), 350)

    def test_two_pulses_at_once_keep_their_length_and_a_stop_ends_one(self):
        self.device("node"), self.device("front")
        warning = "warning: {buzzer: {mqtt: {topic: buzzer}}}"
        self.start(section("node", "front", f"key: {KEY}, harmless: [set_beam]") + f"""
door_sensor: {{reed: {{esphome: {{node: node, entity: Obstruction}}}}, other: {{esphome: {{node: node, entity: Status, closed: "on"}}}}}}
garage:
  a: {{relay: {{esphome: {{node: node, entity: Pump}}}}, closed_sensor: other, pulse: 400ms, {warning}}}
  b: {{relay: {{esphome: {{node: node, entity: Relay}}}}, closed_sensor: reed, pulse: 2s}}
""", house="")
        self.expect("sensor.node_temperature", "21.5")
        self.call("esphome.test_node_set_beam", blocked=False)
        self.expect("cover.b", "closed")
        before = len(self.device_log())
        self.call("cover.open_cover", entity_id=["cover.a", "cover.b"])
        eventually(self.log, lambda: "RELAY on" in self.device_log()[before:])
        self.assertNotIn("RELAY off", self.device_log()[before:])
        self.stop()
        eventually("the end of the pulse", lambda: "RELAY off" in self.device_log()[before:], 10)

    def test_a_second_section_for_a_doors_device_gets_no_entities(self):
        self.device("node")
        self.start(section("node"), house="")
        self.expect("switch.node_relay", "off")
        self.start(f"""
esphome: {{node: {{host: 127.0.0.1, port: {PORTS["node"]}}}, garage: {{host: localhost, port: {PORTS["node"]}}}}}
door_sensor: {{reed: {{esphome: {{node: garage, entity: Obstruction}}}}}}
garage: {{main: {{relay: {{esphome: {{node: garage, entity: Relay}}}}, closed_sensor: reed}}}}""", house="")
        eventually(self.log, lambda: "the same device as esphome.garage" in self.log())
        self.expect("switch.node_pump", "off")
        self.assertNotIn("switch.node_relay", self.states())
        self.assertIn("esphome.garage.harmless", self.call("switch.turn_on", entity_id="switch.node_pump")["message"])

    def test_a_hub_that_stops_recalls_a_konnecteds_closing(self):
        self.device("board")
        self.start(section("board") + "garage: {main: {relay: {konnected: {node: board}}, travel: 3s}}", house="")
        self.expect("cover.main", "closed")
        self.call("cover.open_cover", entity_id="cover.main")
        self.expect("cover.main", "open")
        self.call("cover.close_cover", entity_id="cover.main")
        eventually("the board's warning", lambda: "WARNING" in self.device_log())
        self.stop()
        eventually("the recall", lambda: "STOP" in self.device_log(), 10)

    def test_a_konnected_door_opens_and_closes_and_a_closing_is_recalled(self):
        self.device("board")
        self.start(section("board") + "garage: {main: {relay: {konnected: {node: board}}, travel: 3s}}", house="")
        self.expect("cover.main", "closed")
        self.assertEqual(self.call("button.press", entity_id="button.board_toggle_door")["error"], "not_allowed")
        self.assertEqual(self.call("esphome.test_board_press")["error"], "not_allowed")
        self.call("cover.open_cover", entity_id="cover.main")
        self.expect("cover.main", "open")
        self.call("cover.close_cover", entity_id="cover.main")
        eventually("the board's warning", lambda: "WARNING" in self.device_log())
        self.call("cover.stop_cover", entity_id="cover.main")
        self.call("cover.close_cover", entity_id="cover.main")
        self.expect("cover.main", "closed")
        self.assertEqual(re.findall("PRESS|WARNING", self.device_log()), ["PRESS", "WARNING", "WARNING", "PRESS"])

    def test_a_frozen_board_is_sent_no_order_that_it_could_carry_out_late(self):
        board = self.device("board")
        self.start(section("board") + "garage: {main: {relay: {konnected: {node: board}}, travel: 3s}}", house="")
        self.expect("cover.main", "closed")
        board.send_signal(signal.SIGSTOP)
        self.call("cover.open_cover", entity_id="cover.main")
        eventually(self.log, lambda: "is not opening" in self.log())
        board.send_signal(signal.SIGCONT)
        eventually("the board's answer", lambda: not json.loads(self.hubd("status", "--json"))["doors"][0]["assumed"])
        self.assertNotIn("PRESS", self.device_log())


class Finding(Bench):
    def setUp(self):
        super().setUp()
        self.enterContext(running("dbus-daemon", "--system", "--nofork", "--nopidfile"))
        eventually("D-Bus", lambda: subprocess.run(["dbus-send", "--system", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.Peer.Ping"], capture_output=True, check=False).returncode == 0)
        self.enterContext(running("avahi-daemon", "--no-drop-root", "--no-chroot", "--no-rlimits", log=self.folder / "avahi.log"))
        eventually("Avahi", lambda: "startup complete" in (self.folder / "avahi.log").read_text())
        services = {"test-node": ["mac=060000000001"], "side-door": ["mac=060000000007", "project_name=ratgdo.v32board_secplus2", "api_encryption=Noise"]}
        for name, records in services.items():
            self.enterContext(running("avahi-publish", "-s", name, "_esphomelib._tcp", "6053", *records, log=self.folder / f"{name}.log"))
            eventually(name, lambda name=name: "Established" in (self.folder / f"{name}.log").read_text())

    def test_devices_on_the_network_are_offered_and_not_connected(self):
        self.device("node")
        self.start(section("node"), house="")
        self.expect("switch.node_pump", "off")
        self.assertRegex(self.hubd("devices"), r'esphome:\n  side_door: {host: "[^"]+.local", port: 6053, key: !secret side_door_key}\n$')

    def test_init_sets_up_a_board_from_its_name(self):
        done = subprocess.run([HUBD, "init", "--config", self.folder / "new/hubd.yaml", "--relay", "esphome:side-door", "--board-key", f'"{KEY}"'], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("ratgdo_esphome: {node: side_door}", (self.folder / "new/hubd.yaml").read_text())
        self.assertIn(f'side_door_key: "{KEY}"', (self.folder / "new/secrets.yaml").read_text())
