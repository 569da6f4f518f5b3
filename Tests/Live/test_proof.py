"""A door's proof on the release binary, with a Mosquitto of the test's own and devices that answer through it."""

import json
import os
import pty
import subprocess
import time

import paho.mqtt.client as mqtt
from harness import eventually, free_port, running_broker
from house import HUBD, Site

DOOR = """
door_sensor: {reed: {shelly: {topic: reed}, debounce: 100ms}}
garage:
  main:
    relay: {zigbee2mqtt: {name: opener}}
    closed_sensor: reed
    travel: 3s
    auto_close: 1s
    warning: {buzzer: {mqtt: {topic: buzzer}}}
people: {mira: {owntracks: owntracks/mira/phone}}
geofence: {home: {latitude: 47.1, longitude: 8.2}}
beacon: {driveway: {uuid: 5b1e7a903c424d8f9a610e2f7c55d3b4, heard_by: phones}}
arrival: {mira: {person: mira, beacon: driveway, door: main}}
mqtt_switch: {plug: {command_topic: zigbee2mqtt/0x00aa/set}}
"""


class Proof(Site):
    def start_house(self):
        """A broker, a Shelly on the reed, a Zigbee relay that moves the door at once, and the hub."""
        port, self.heard, self.is_closed = free_port(), [], True
        self.enterContext(running_broker(port, self.folder))
        self.devices = mqtt.Client()
        self.devices.on_message = lambda _, __, message: self.answer(message.topic, message.payload.decode())
        self.devices.connect("127.0.0.1", port)
        self.devices.subscribe([("reed/rpc", 0), ("zigbee2mqtt/+/set", 0)])
        self.devices.loop_start()
        self.addCleanup(self.devices.loop_stop)
        self.addCleanup(self.devices.disconnect)
        (self.folder / "hubd.yaml").write_text(f"mqtt: {{url: 'mqtt://127.0.0.1:{port}'}}\n{DOOR}")
        self.spawn_hub()
        eventually("the sensor's answer", lambda: "Door main is closed" in self.log())

    def answer(self, topic, payload):
        self.heard.append((time.monotonic(), topic, payload))
        if topic == "reed/rpc":
            request = json.loads(payload)
            self.devices.publish(f"{request['src']}/rpc", json.dumps({"id": request["id"], "result": {"id": 0, "state": self.is_closed}}))
        if (topic, payload) == ("zigbee2mqtt/opener/set", '{"state":"ON"}'):
            self.is_closed = not self.is_closed
            self.devices.publish("reed/events/rpc", json.dumps({"params": {"input:0": {"state": self.is_closed}}}))

    def times(self, topic, word):
        return [when for when, name, payload in self.heard if name == topic and word in payload]

    def test_a_drive_home_opens_the_door_which_closes_once_its_warning_is_received(self):
        self.start_house()
        now = int(time.time())
        for metres, age in ((5000, 400), (150, 15)):
            fix = {"_type": "location", "lat": 47.1 + metres / 111_195, "lon": 8.2, "acc": 10, "vel": 40, "tst": now - age}
            self.devices.publish("owntracks/mira/phone", json.dumps(fix))
        enter = {"_type": "transition", "event": "enter", "desc": "driveway", "t": "b", "tst": now}
        self.devices.publish("owntracks/mira/phone/event", json.dumps(enter))
        eventually("the void warning", lambda: "no answer comes from its warning's buzzer" in self.log())
        self.assertRegex(self.hubd("doctor"), "garage.main.warning +no")
        self.assertEqual(len(self.times("zigbee2mqtt/opener/set", "ON")), 1)

        self.devices.subscribe("buzzer")
        eventually("the closing", lambda: self.log().count("Door main is closed") == 2)
        opening, closing = self.times("zigbee2mqtt/opener/set", "ON")
        self.assertGreaterEqual(closing - self.times("buzzer", "ON")[-1], 4.9)
        for pulse in (opening, closing):
            self.assertTrue(any(0 < pulse - asked < 1 for asked in self.times("reed/rpc", "Input.GetStatus")))

    def test_a_relays_address_is_read_from_a_list_of_two_megabytes(self):
        self.start_house()
        others = [{"ieee_address": f"0x1{n}", "friendly_name": f"lamp{n}", "description": "x" * 5000} for n in range(400)]
        self.devices.publish("zigbee2mqtt/bridge/devices", json.dumps([*others, {"ieee_address": "0x00aa", "friendly_name": "opener"}]))
        eventually("the refusal", lambda: "garage.main.relay" in self.hubd("call", "switch.turn_off", "switch.plug", "--json"))

    def test_release_gets_past_faults_elsewhere_but_guesses_nothing_about_the_relay(self):
        self.start_house()
        self.stop()
        file = self.folder / "hubd.yaml"
        sound = file.read_text()
        for text, status in [(sound + "input_boolean: {guests: {nmae: x}}\n", 0),
                             (sound.replace("people: {mira:", "people: {{ 'mira:"), 0),
                             (sound.replace("travel: 3s", "travel: 3"), 0),
                             (sound.replace("garage:", "garge:"), 2),
                             (sound.replace("name: opener", "name: opener, propety: state_l2"), 2)]:
            file.write_text(text)
            self.heard.clear()
            self.assertEqual(subprocess.run([HUBD, "release", "--config", file], capture_output=True, check=False).returncode, status)
            self.devices.publish("zigbee2mqtt/marker/set", "end")
            eventually("the marker", lambda: self.times("zigbee2mqtt/marker/set", "end"))
            self.assertEqual(len(self.times("zigbee2mqtt/opener/set", "OFF")), 1 if status == 0 else 0, text)

    def init(self, typed):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, typed.encode())
        done = subprocess.run([HUBD, "init", "--config", self.folder / "hubd.yaml"], stdin=terminal, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout + done.stderr, json.loads(self.hubd("check", "--print"))

    def test_init_leads_a_ratgdo_to_a_door_that_closes(self):
        said, settings = self.init("ratgdo:ratgdo/garage\nby_opener\nsimulated\nlight.porch\nsiren.horn\nyes\n\n")
        self.assertEqual(said.count("is no answer that fits"), 2)
        self.assertNotIn("by_opener if", said)
        self.assertIn("client add ratgdo_garage --role device --topic 'ratgdo/garage/#'", said)
        self.assertEqual((settings["garage"]["main"]["auto_close"], settings["garage"]["main"]["warning"]["buzzer"]), ("2m", "siren.horn"))

    def test_init_asks_again_where_an_answer_would_not_go_with_the_others(self):
        said, settings = self.init("tasmota:opener\nnone\nnone\nnone\ntasmota:opener\ntasmota:horn\n\n")
        self.assertIn("has another job already", said)
        self.assertEqual(settings["garage"]["main"]["warning"]["buzzer"]["tasmota"]["topic"], "horn")
