"""A stand-in for Zigbee2MQTT's bridge, on the hub's broker. Its answers follow lib/extension/bridge.ts of version 2.12."""

import json
import threading

from paho.mqtt import client as mqtt

BASE = "zigbee2mqtt"


class Bridge:
    def __init__(self, test):
        self.names, self.dead, self.requests, self.is_open = {}, set(), [], False
        subscribed = threading.Event()
        self.client = mqtt.Client()
        self.client.on_message = self.answer
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.connect("127.0.0.1", test.broker_port)
        self.client.subscribe(f"{BASE}/bridge/request/#")
        self.client.loop_start()
        test.addCleanup(self.client.loop_stop)
        test.addCleanup(self.client.disconnect)
        subscribed.wait(60)
        self.send("homeassistant/switch/bridge/permit_join/config", {
            "name": "Permit join", "unique_id": "bridge_permit_join", "command_topic": f"{BASE}/bridge/request/permit_join",
            "device": {"identifiers": ["zigbee2mqtt_bridge_0x00124b0000000000"], "name": "Zigbee2MQTT Bridge"}}, retain=True)

    def send(self, topic, message, retain=False):
        self.client.publish(topic, json.dumps(message) if message else "", qos=1, retain=retain)

    def announce(self, address, name=None):
        """With no name, the device is withdrawn."""
        self.names[address] = name
        for kind, unit in ("temperature", "°C"), ("battery", "%"):
            self.send(f"homeassistant/sensor/{address}/{kind}/config", name and {
                "device": {"identifiers": [f"zigbee2mqtt_{address}"], "name": name, "manufacturer": "Aqara", "model": "Temperature sensor"},
                "device_class": kind, "unique_id": f"{address}_{kind}_zigbee2mqtt", "unit_of_measurement": unit, "state_topic": f"{BASE}/{name}",
                "value_template": f"{{{{ value_json.{kind} }}}}", **({"entity_category": "diagnostic"} if kind == "battery" else {})}, retain=True)

    def join(self, address):
        data = {"friendly_name": address, "ieee_address": address}
        self.send(f"{BASE}/bridge/event", {"type": "device_joined", "data": data})
        self.send(f"{BASE}/bridge/event", {"type": "device_interview", "data": {**data, "status": "started"}})
        self.send(f"{BASE}/bridge/event", {"type": "device_interview", "data": {
            **data, "status": "successful", "supported": True, "definition": {"vendor": "Aqara", "description": "Temperature sensor"}}})
        self.announce(address, address)

    def answer(self, _client, _data, message):
        request, body, error = message.topic.split("/request/")[1], json.loads(message.payload), None
        self.requests.append((request, {key: value for key, value in body.items() if key != "transaction"}))
        address = body.get("from") or body.get("id")
        if request == "permit_join":
            self.is_open = body["time"] > 0
        elif not self.names.get(address):
            error = f"Device '{address}' does not exist"
        elif request == "device/rename" and body["to"] in self.names.values():
            error = f"friendly_name '{body['to']}' is already in use"
        elif request == "device/remove" and address in self.dead and not body.get("force"):
            error = f"Failed to remove device '{self.names[address]}' (block: false, force: false) (Error: AREQ - ZDO - mgmtLeaveRsp after 10000ms)"
        else:
            self.announce(address, body.get("to"))
        outcome = {"status": "error", "error": error} if error else {"status": "ok"}
        self.send(f"{BASE}/bridge/response/{request}", {"data": {}, "transaction": body.get("transaction"), **outcome})
