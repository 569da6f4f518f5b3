"""A door on the release binary, with a disk that can be slowed, and the means to flood it."""

import os
import socket
import subprocess
import time
from pathlib import Path

import paho.mqtt.client as mqtt
from faults import packet
from harness import eventually, running_broker
from house import MASTER, PASSWORD, Site

DOOR = f"""
door_sensor: {{reed: {{mqtt: {{topic: reed}}, debounce: 100ms}}}}
lights: {{ceiling: {{mqtt: {{topic: lamp}}}}}}
input_boolean: {{flag: {{}}}}
automations:
  - {{triggers: {{trigger: mqtt, topic: ping}}, actions: {{action: mqtt.publish, data: {{topic: pong}}}}}}
  - triggers: [{{trigger: mqtt, topic: heavy}}, {{trigger: webhook, webhook_id: heavy}}]
    actions: {{repeat: {{count: 15000, sequence: {{variables: {{a: 1}}}}}}}}
  - {{triggers: {{trigger: mqtt, topic: "wide/#"}}, actions: {{action: mqtt.publish, data: {{topic: seen}}}}}}
garage:
  main:
    relay: {{mqtt: {{topic: wide/relay}}}}
    closed_sensor: reed
    travel: 3s
    warning: {{buzzer: {{mqtt: {{topic: buzzer}}}}}}
    master_pin: {MASTER}
"""


class Flooded(Site):
    def launch(self, sync_ms=0, more="", own_broker=False):
        """With `own_broker` the broker is a Mosquitto with its default limits, and otherwise the hub's."""
        shim = self.folder / "slow_disk.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, Path(__file__).with_name("slow_disk.c")], check=True)
        broker = f"trust_local_clients: true, listen: '127.0.0.1:{self.broker_port}'"
        if own_broker:
            broker = f"url: 'mqtt://127.0.0.1:{self.broker_port}'"
            self.enterContext(running_broker(self.broker_port, self.folder))
        web = f"listen: '127.0.0.1:{self.port}', password: {PASSWORD}"
        (self.folder / "hubd.yaml").write_text(f"mqtt: {{{broker}}}\nweb: {{{web}}}\n{DOOR}\n{more}")
        environment = os.environ | {"LD_PRELOAD": str(shim), "SYNC_MS": str(sync_ms)}
        self.spawn_hub(cwd=self.folder, env=environment)
        self.addCleanup((self.folder / "stall").unlink, missing_ok=True)
        eventually("the hub", lambda: "Connected" in self.log(), seconds=60)
        self.listen()
        eventually("the sensor", lambda: '"state":"closed"' in self.hubd("status", "--json"))

    def listen(self):
        def greet(client, *_):
            client.subscribe([(topic, 0) for topic in ("wide/relay", "pong", "seen", "hub/cover/main/reply")])
            client.publish("reed", "closed", retain=True)

        self.heard, self.client = [], mqtt.Client()
        self.client.on_connect = greet
        self.client.on_message = lambda _, __, got: self.heard.append((time.monotonic(), got.topic, got.payload.decode()))
        self.client.on_socket_open = lambda _, __, link: link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.connect("127.0.0.1", self.broker_port)
        self.client.loop_start()
        self.addCleanup(self.client.loop_stop)
        self.addCleanup(self.client.disconnect)

    def flooder(self):
        link = self.enterContext(socket.create_connection(("127.0.0.1", self.broker_port)))
        link.sendall(b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x00\x00\x00")
        link.recv(4)
        return link

    def flood(self, topic, payload, count):
        """Returns once the broker has taken it all."""
        link = self.flooder()
        link.sendall(packet(topic, payload) * count + b"\xc0\x00")
        link.recv(2)

    def times(self, topic, payload=None):
        return [when for when, name, text in self.heard if name == topic and payload in (None, text)]

    def syncs(self):
        return (self.folder / "syncs").stat().st_size

    def press(self):
        self.heard.clear()
        self.client.publish("hub-pin/main", f"{MASTER}O=1")

    def pulse_length(self):
        on = eventually("the pulse", lambda: self.times("wide/relay", "ON"))[0]
        return eventually("its end", lambda: [off for off in self.times("wide/relay", "OFF") if off > on])[0] - on
