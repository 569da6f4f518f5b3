"""What the private broker keeps across a restart, what crosses its bridge, and renewed certificates."""

import json
import socket
import ssl
import subprocess
import time

from harness import eventually, free_port, running_broker
from house import HOUSE, MASTER, Site

WIRED_BY_MQTT = """
people: {theo: {owntracks: owntracks/theo/phone}}
geofence: {home: {latitude: 47.1, longitude: 8.2}}
door_sensor: {reed: {mqtt: {topic: reed}}}
garage: {main: {relay: {mqtt: {topic: relay}}, closed_sensor: reed}}
mqtt_lock: {front: {command_topic: lock/set}}
mqtt_sensor: {door_code: {state_topic: code}}
"""


def send(port, topic, payload, *options):
    subprocess.run(["mosquitto_pub", "-p", str(port), "-q", "1", "-t", topic, "-m", payload, *options], check=True)


def retained(port):
    lines = subprocess.run(["mosquitto_sub", "-p", str(port), "-v", "-t", "#", "--retained-only", "-W", "1"],
                           capture_output=True, text=True, check=False).stdout.splitlines()
    return dict(line.split(" ", 1) for line in lines)


def position(latitude):
    return json.dumps({"_type": "location", "lat": latitude, "lon": 8.2, "tst": int(time.time())})


class Retained(Site):
    def leave_messages(self):
        self.start(house=WIRED_BY_MQTT)
        for topic, payload in [("gateway/lamp/availability", "online"), ("reed", "open"), ("relay", "ON"), ("lock/set", "UNLOCK"),
                               ("code", "9911"), ("owntracks/theo/phone", position(47.987654))]:
            send(self.broker_port, topic, payload, "-r")

    def others(self):
        return {topic: payload for topic, payload in retained(self.broker_port).items() if not topic.startswith("hub/")}

    def test_a_gateways_word_outlasts_a_stop_but_nothing_of_a_door_or_a_phone_does(self):
        self.leave_messages()
        self.start(house=WIRED_BY_MQTT)
        self.assertEqual(self.others(), {"gateway/lamp/availability": "online"})
        self.assertEqual(self.state("binary_sensor.reed"), "unknown")
        self.assertNotIn(b"47.987654", (self.folder / "data/mosquitto.db").read_bytes())

    def test_it_outlasts_a_crash_and_an_unchanged_copy_is_not_written_again(self):
        self.leave_messages()
        copy = self.folder / "data/mosquitto.db"
        eventually("the copy", lambda: copy.exists() and b"gateway" in copy.read_bytes(), seconds=60)
        written = copy.stat().st_mtime_ns
        self.hub.kill()
        self.start(house=WIRED_BY_MQTT)
        self.assertEqual(self.others(), {"gateway/lamp/availability": "online"})
        send(self.broker_port, "gateway/lamp/availability", "online", "-r")
        self.stop()
        self.assertEqual(copy.stat().st_mtime_ns, written)

    def test_an_order_that_waits_for_an_absent_client_ends_with_the_broker(self):
        def listen(*options):
            return subprocess.run(["mosquitto_sub", "-p", str(self.broker_port), "-c", "-i", "lock", "-q", "1", "-t", "lock/set",
                                   *options], capture_output=True, text=True, check=False).stdout

        self.start()
        listen("-E")
        send(self.broker_port, "lock/set", "UNLOCK")
        self.start()
        self.assertEqual(listen("-W", "1"), "")

    def test_a_damaged_copy_does_not_keep_the_broker_from_starting(self):
        copy = self.folder / "data/mosquitto.db"
        # The last damage is to the size of an id, which only Mosquitto reads.
        for damage in (lambda whole: whole[:-3], lambda whole: b"junk", lambda whole: whole[:40] + b"\3" + whole[41:]):
            self.leave_messages()
            self.stop()
            copy.write_bytes(damage(copy.read_bytes()))
            self.start()
            self.assertEqual(self.others(), {})
            self.assertIn("retained messages", self.log())


class Bridge(Site):
    def bridge_to(self, port, share, more="input_boolean: {guests: {}}"):
        self.start(more, house=HOUSE.replace(", key: plum-tree", ""),
                   mqtt=f"bridge: {{url: 'mqtt://127.0.0.1:{port}', share: {share}}}")

    def bridge(self):
        return json.loads(self.hubd("status", "--json"))["bridges"][0]

    def outside_broker(self):
        port = free_port()
        self.enterContext(running_broker(port, self.folder))
        return port

    def test_it_asks_for_plain_versions_and_is_down_while_one_link_is_refused(self):
        outside = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        outside.settimeout(20)
        self.bridge_to(outside.getsockname()[1], "[phones, states]")
        links = [self.enterContext(outside.accept()[0]) for _ in range(2)]
        by_version = {link.recv(1000).partition(b"MQTT")[2][0]: link for link in links}
        self.assertEqual(set(by_version), {4, 5})
        by_version[5].sendall(b"\x20\x03\0\0\0")
        by_version[4].sendall(b"\x20\x02\0\x05")
        eventually("the reason", lambda: "Check mqtt.bridge.username" in self.hubd("doctor"))
        eventually("one link", lambda: self.bridge()["links_down"] == ["phones"])
        self.assertFalse(self.bridge()["connected"])

    def test_it_takes_in_no_topic_that_it_does_not_share(self):
        outside = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        outside.settimeout(20)
        self.bridge_to(outside.getsockname()[1], "[phones]")
        link = self.enterContext(outside.accept()[0])
        link.recv(1000)
        link.sendall(b"\x20\x02\0\0")
        for topic, payload in [("hub/input_boolean/guests/set", "ON"), ("hub-pin/main", f"{MASTER}O=1"), ("relay", "ON"),
                               ("owntracks/theo/phone", position(48))]:
            link.sendall(bytes([0x31, 2 + len(topic + payload), 0, len(topic)]) + (topic + payload).encode())
        eventually("the position", lambda: self.state("person.theo") == "not_home")
        self.assertEqual((self.state("input_boolean.guests"), self.state("cover.main")), ("off", "closed"))
        self.assertEqual([topic for topic in retained(self.broker_port) if not topic.startswith("hub/")], ["owntracks/theo/phone"])

    def test_a_position_waits_outside_while_the_hub_is_away_and_a_pin_does_not(self):
        port = self.outside_broker()
        self.bridge_to(port, "[phones, pins, states]")
        eventually("the states", lambda: retained(port).items() >= {"hub/bridge": "1", "hub/cover/main/state": "closed"}.items())
        self.stop()
        self.assertEqual(retained(port)["hub/status"], "offline")
        self.assertIn("hub/input_boolean/guests/state", retained(port))
        send(port, "hub-pin/main", f"{MASTER}O=1")
        send(port, "owntracks/theo/phone", position(48))
        self.bridge_to(port, "[phones, pins, states]", more="")
        eventually("the position", lambda: retained(port).get("hub/person/theo/state") == "not_home")
        self.assertNotIn("hub/input_boolean/guests/state", retained(port))
        self.assertEqual(self.state("cover.main"), "closed")
        send(port, "hub-pin/main", f"{MASTER}O=1")
        eventually("the door", lambda: self.state("cover.main") != "closed")


class Certificates(Site):
    def issue(self, key="hub.key"):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
                        "/CN=hub.example", "-keyout", key, "-out", "hub.pem"], cwd=self.folder, check=True, capture_output=True)
        return (self.folder / "hub.pem").read_text().split()

    def shown(self, port):
        return ssl.get_server_certificate(("127.0.0.1", port), timeout=10).split()

    def test_the_page_and_the_broker_serve_a_renewed_one_and_keep_the_old_one_until_then(self):
        old, files = self.issue(), "cert_file: hub.pem, key_file: hub.key"
        self.start(web=files, mqtt=files)
        self.issue(key="another.key")
        eventually("the problem", lambda: "not a pair" in self.hubd("status"))
        self.assertEqual([self.shown(self.port), self.shown(self.broker_port)], [old, old])
        self.issue()
        leaf = (self.folder / "hub.pem").read_text()
        (self.folder / "hub.pem").write_text(leaf + leaf[:200])
        self.assertEqual(self.hubd("check"), "")
        for _ in range(2):
            new = self.issue()
            eventually("both", lambda new=new: self.shown(self.port) == new == self.shown(self.broker_port))
        eventually("its end", lambda: "not a pair" not in self.hubd("status"))
