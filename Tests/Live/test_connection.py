"""The hub's own handling of MQTT's packets, against brokers with narrow terms, and what a running hub costs."""

import json
import re
import socket
import ssl
import subprocess
from pathlib import Path

from harness import eventually, running, running_broker
from house import PASSWORD, Site, bearer

ECHO = """
input_boolean: {a: {}}
automations:
  - mode: parallel
    triggers: {trigger: mqtt, topic: in}
    actions: {repeat: {count: 5, sequence: {action: mqtt.publish, data: {topic: out, payload: "{{ trigger.payload * 10 }}", qos: 1}}}}
"""


class Terms(Site):
    def start_on(self, terms):
        settings = self.folder / "broker.conf"
        settings.write_text(f"listener {self.broker_port} 127.0.0.1\nallow_anonymous true\nlog_type all\n{terms}\n")
        self.enterContext(running("/usr/sbin/mosquitto", "-c", settings, log=self.folder / "broker.log"))
        (self.folder / "hubd.yaml").write_text(f"mqtt: {{url: 'mqtt://127.0.0.1:{self.broker_port}'}}\n{ECHO}")
        self.spawn_hub()
        eventually("the hub", lambda: "Connected" in self.log())

    def received(self, words):
        return len(re.findall(f"Received {words}", (self.folder / "broker.log").read_text()))

    def test_no_more_await_confirmation_than_the_broker_takes_and_a_large_one_is_not_sent(self):
        self.start_on("max_inflight_messages 1\nmax_packet_size 200")
        self.publish("in", "x" * 30)
        self.publish("in", "x")
        eventually("the answers", lambda: self.received("PUBLISH .*'out'") == 5)
        self.assertIn("does not let the hub publish on out", self.log())
        self.assertNotIn("Lost", self.log())

    def test_it_pings_as_often_as_the_broker_asks(self):
        self.start_on("max_keepalive 10")
        eventually("a ping", lambda: self.received("PINGREQ"), seconds=14)
        self.assertNotIn("Lost", self.log())


class FirstRecord(Site):
    def test_a_message_in_the_same_tls_record_as_the_acceptance_is_heard(self):
        certificate, key = self.folder / "broker.crt", self.folder / "broker.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", "-addext",
                        "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate], check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        listener = self.enterContext(socket.create_server(("127.0.0.1", self.broker_port)))
        listener.settimeout(30)
        (self.folder / "hubd.yaml").write_text(f"mqtt: {{url: 'mqtts://localhost:{self.broker_port}', ca_file: broker.crt}}\n{ECHO}")
        self.spawn_hub()
        link = self.enterContext(tls.wrap_socket(listener.accept()[0], server_side=True))
        link.settimeout(30)
        link.recv(4096)
        link.sendall(b"\x20\x03\x00\x00\x00" + b"\x30\x06\x00\x02in\x00y")
        subscribe, ping = b"\x82", b"\xc0"
        heard = link.recv(4096)
        while heard[:1] != ping:
            self.assertEqual(heard[:1], subscribe)
            link.sendall(b"\x90\x04" + heard[2:4] + b"\x00\x01")
            heard = heard[2 + heard[1]:] or link.recv(4096)
        link.sendall(b"\xd0\x00")
        while b"y" * 10 not in heard:
            heard += link.recv(4096) or self.fail(self.log())


class LargeHouse(Site):
    def test_the_start_trigger_waits_until_all_retained_states_are_handled(self):
        self.enterContext(running_broker(self.broker_port, self.folder))
        slow = "{% for n in range(6000) %}{% endfor %}{{ value }}"
        sensors = {f"s{n}": {"state_topic": f"s/{n // 10}", "value_template": slow} for n in range(1500)}
        for number in range(150):
            subprocess.run(["mosquitto_pub", "-p", str(self.broker_port), "-r", "-t", f"s/{number}", "-m", "7"], check=True)
        note = {"action": "logbook.log", "data": {"message": "{{ states.sensor | selectattr('state', 'eq', '7') | list | count }} known"}}
        (self.folder / "hubd.yaml").write_text(json.dumps({
            "mqtt": {"url": f"mqtt://127.0.0.1:{self.broker_port}"}, "mqtt_sensor": sensors,
            "automations": [{"triggers": {"trigger": "homeassistant", "event": "start"}, "actions": note}]}))
        self.spawn_hub()
        self.assertEqual(eventually("the start trigger", lambda: re.findall(r"(\d+) known", self.log())), ["1500"])


class Costs(Site):
    def test_a_library_is_loaded_only_for_a_plugin_that_uses_it(self):
        self.start()
        loaded = Path(f"/proc/{self.hub.pid}/maps").read_text()
        self.assertIn("libmicrohttpd", loaded)
        self.assertEqual(re.findall("libcurl|libasound|libsndfile|libsystemd|libprotobuf", loaded), [])

    def test_the_longest_turn_is_shown(self):
        self.start()
        turn = json.loads(self.hubd("status", "--json"))["longest_turn"][0]
        self.assertRegex(self.hubd("status"), "(?s)DOORS.*LONGEST TURN")
        metric = re.findall("^hubd_longest_turn_seconds (.*)", self.ask("GET", "/metrics", headers=bearer(PASSWORD)).text, re.MULTILINE)
        self.assertTrue(turn["cause"] and 0 < turn["milliseconds"] <= float(metric[0]) * 1000 + 0.1, (turn, metric))

    def test_a_fault_at_a_restart_is_told_as_check_tells_it(self):
        self.start()
        self.stop()
        with open(self.folder / "hubd.yaml", "a") as file:
            file.write("input_boolean: {a: {nmae: A}}\n")
        self.spawn_hub()
        self.assertEqual(self.hub.wait(), 2)
        self.assertRegex(self.log(), r'^\S+hubd.yaml:\d+: input_boolean.a.nmae: unknown key. Write "name".\n$')
