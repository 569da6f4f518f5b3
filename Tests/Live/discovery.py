"""Discovery, against a real Home Assistant on the hub's private broker. `make compare` runs it."""

import json
import subprocess
import urllib.request
from pathlib import Path

from harness import eventually, free_port
from house import HOUSE, Site

LAUNCHER = Path(__file__).parents[1] / "Comparison/home-assistant"
MORE = """
home_assistant: {}
input_boolean: {guests: {}}
timer: {airing: {}}
mqtt_sensor: {temperature: {state_topic: temperature, unit_of_measurement: °C, device_class: temperature}}
script: {hello: {sequence: []}}
"""
DIMMED = HOUSE.replace("lights: {", "lights: {bench: {zigbee2mqtt: {name: bench}}, ")


def trusting(commands, house=DIMMED):
    return house.replace("travel: 3s", f"travel: 3s\n    trust_broker: {commands}")


class WithHomeAssistant(Site):
    def start_home_assistant(self, *options):
        self.http = free_port()
        (self.folder / "ha/token").unlink(missing_ok=True)
        self.peer = subprocess.Popen([LAUNCHER, "run", "--broker-port", str(self.broker_port), "--http-port", str(self.http),
                                      "--dir", self.folder / "ha", *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(self.peer.wait)
        self.addCleanup(self.peer.terminate)
        eventually("Home Assistant", lambda: self.shown("cover.main") not in (None, "unavailable"), seconds=120)

    def api(self, path, body=None):
        headers = {"Authorization": "Bearer " + (self.folder / "ha/token").read_text(), "Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{self.http}/api/{path}", body and json.dumps(body).encode(), headers)
        return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))

    def shown(self, entity, attribute=None):
        try:
            found = self.api(f"states/{entity}")
        except OSError:
            return None
        return found["attributes"].get(attribute) if attribute else found["state"]

    def becomes(self, entity, state, attribute=None):
        eventually(f"{entity} to be {state}", lambda: self.shown(entity, attribute) == state)


class Discovery(WithHomeAssistant):
    def test_entities_appear_work_come_back_and_leave(self):
        self.start(MORE, house=trusting("true"))
        self.start_home_assistant()
        self.publish("temperature", "21.5")
        for entity, state in {
            "cover.main": "closed", "binary_sensor.reed": "off", "light.ceiling": "off", "switch.main_hold": "off",
            "number.main_auto_close": "0", "device_tracker.mira": "unknown", "binary_sensor.mira_ready": "off",
            "sensor.temperature": "21.5", "switch.input_boolean_guests": "off", "sensor.timer_airing": "idle",
            "binary_sensor.script_hello": "off", "button.main_toggle": "unavailable", "button.mira_simulate_exit": None,
        }.items():
            self.becomes(entity, state)
        self.assertEqual(self.shown("cover.main", "device_class"), "garage")
        self.api("services/cover/open_cover", {"entity_id": "cover.main"})
        self.becomes("cover.main", "open")
        self.api("services/light/turn_on", {"entity_id": "light.bench", "brightness_pct": 40})
        self.becomes("light.bench", 102, "brightness")
        self.api("services/number/set_value", {"entity_id": "number.main_auto_close", "value": 600})
        self.becomes("number.main_auto_close", "600")

        self.peer.terminate()
        self.peer.wait()
        self.start_home_assistant()
        self.becomes("cover.main", "open")

        self.start(MORE.replace("input_boolean: {guests: {}}", ""), house=trusting("[close]"))
        self.becomes("binary_sensor.main_hold", "off")
        self.becomes("cover.main", 2, "supported_features")
        for gone in ("switch.input_boolean_guests", "switch.main_hold", "button.main_toggle"):
            self.becomes(gone, None)
        self.hub.terminate()
        self.becomes("cover.main", "unavailable")
        log = (self.folder / "ha/home-assistant.log").read_text()
        self.assertEqual([line for line in log.splitlines() if "mqtt." in line and "client" not in line or "template" in line], [])
