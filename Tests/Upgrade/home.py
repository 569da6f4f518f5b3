"""A house on loopback, in which either binary can run."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import paho.mqtt.client as mqtt
from harness import eventually, running_hub

MASTER, PASSWORD, PHONE_PASSWORD = "04726183", "an-example-password", "an-example-phone-password"


def reserved_port():
    """A socket that holds a port and refuses connections."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder


def position(latitude):
    return {"_type": "location", "lat": latitude, "lon": 8.2, "acc": 9, "tst": int(time.time())}


def members(value, path=""):
    """The path of each member of a JSON value, at any depth."""
    if isinstance(value, list):
        return {found for item in value for found in members(item, path + "[]")}
    if isinstance(value, dict):
        return {found for key, below in value.items() for found in {f"{path}.{key}"} | members(below, f"{path}.{key}")}
    return set()


class Home(contextlib.ExitStack):
    # Whether the release under test has logins, history, discovery, HomeKit and buttons, which more.yaml switches on.
    has_more = False

    def __init__(self, binary, second_door=""):
        super().__init__()
        self.binary, self.folder, self.heard = binary, Path(self.enter_context(tempfile.TemporaryDirectory())), []
        # The bridge never connects, which is enough for the hub to tell of it.
        bridge_port = self.enter_context(reserved_port()).getsockname()[1]
        self.notifier = self.enter_context(reserved_port())
        with reserved_port() as broker, reserved_port() as web, reserved_port() as homekit:
            self.broker_port, self.web_port, homekit_port = (holder.getsockname()[1] for holder in (broker, web, homekit))
        text = "".join(Path(__file__).with_name(name).read_text() for name in ["house.yaml", *["more.yaml"] * self.has_more])
        text = text.replace("\ngarage:\n", "\ngarage:\n" + second_door * self.has_more)
        for name, port in {"BROKER_PORT": self.broker_port, "WEB_PORT": self.web_port, "BRIDGE_PORT": bridge_port,
                           "HOMEKIT_PORT": homekit_port, "NOTIFIER_PORT": self.notifier.getsockname()[1]}.items():
            text = text.replace(name, str(port))
        (self.folder / "hubd.yaml").write_text(text)

    def hubd(self, *words, typed=""):
        return subprocess.run([self.binary, *words], input=typed, cwd=self.folder, capture_output=True, text=True,
                              env=os.environ | {"HUBD_CONFIG": "hubd.yaml"}, check=False)

    def ask(self, *words):
        return json.loads(self.hubd(*words, "--json").stdout or "{}")

    def http(self, method, path, body=None, headers=None):
        """The response, with its body in `text`. Of a stream of events that is the first event."""
        connection = http.client.HTTPConnection("127.0.0.1", self.web_port, timeout=10)
        connection.request(method, path, None if body is None else json.dumps(body),
                           {"Content-Type": "application/json"} | (headers or {}))
        response = connection.getresponse()
        if response.getheader("Content-Type", "").startswith("text/event-stream"):
            response.text = next(line for line in response if line.startswith(b"data:"))[5:].decode()
        else:
            response.text = response.read().decode(errors="replace")
        connection.close()
        return response

    def log_in(self):
        return {"Cookie": self.http("POST", "/api/login", {"secret": PASSWORD}).getheader("Set-Cookie").split(";")[0]}

    def publish(self, topic, payload, retain=False):
        self.client.publish(topic, payload if isinstance(payload, str) else json.dumps(payload), qos=1, retain=retain)

    def payloads(self, topic):
        return [message.payload.decode() for message in self.heard if message.topic == topic]

    def wait_for(self, topic, payload):
        eventually(f"{payload} on {topic}", lambda: self.payloads(topic)[-1:] == [payload])

    def exchange(self, topic, payload, answer_topic):
        """Publishes, and returns the next message on `answer_topic`."""
        count = len(self.payloads(answer_topic))
        self.publish(topic, payload)
        return eventually(f"an answer to {payload} on {topic}", lambda: self.payloads(answer_topic)[count:])[0]

    def follow_changelog(self):
        """Takes the upgrade steps that this house needs, for a binary that asks for them."""
        config, step = self.folder / "hubd.yaml", "\nmqtt:\n  trust_local_clients: true\n"
        if '"trust_local_clients"' in self.hubd("schema").stdout and step not in config.read_text():
            config.write_text(config.read_text().replace("\nmqtt:\n", step))

    @contextlib.contextmanager
    def running(self):
        """Runs the hub with its door closed. `heard` gathers all that the hub publishes."""
        self.follow_changelog()
        self.heard = []
        self.client = mqtt.Client(protocol=mqtt.MQTTv5)
        self.client.on_message = lambda _client, _data, message: self.heard.append(message)
        with running_hub(self.binary, "hubd.yaml", cwd=self.folder) as hub:
            try:
                eventually("the broker", lambda: self.ask("status").get("brokers", [{}])[0].get("connected"))
                self.client.connect("127.0.0.1", self.broker_port)
                self.client.subscribe("#", options=mqtt.SubscribeOptions(noLocal=True, retainAsPublished=True))
                self.client.loop_start()
                self.wait_for("hub/status", "online")
                self.publish("garage/reed", "closed", retain=True)
                self.wait_for("hub/binary_sensor/reed/state", "off")
                self.wait_for("hub/cover/main/state", "closed")
                yield self
            finally:
                hub.terminate()
                self.client.disconnect()
                self.client.loop_stop()
