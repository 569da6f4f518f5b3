"""Faults on the real binary. `make test-faults` runs it; docs/reliability.md has what it prints."""

import json
import os
import random
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import paho.mqtt.client as mqtt

from harness import eventually, free_port, running_broker
from house import MASTER, Site

KILLS, SOAK = 500, 10_000_000
DOOR = f"""
people: {{mira: {{owntracks: owntracks/mira/phone}}}}
geofence: {{home: {{latitude: 47.1, longitude: 8.2}}}}
beacon: {{car: {{uuid: 2f6d0c4e-8b1a-4e57-a3c9-71d05be84f26, heard_by: [{{espresense: garage}}]}}}}
door_sensor: {{reed: {{mqtt: {{topic: reed}}, debounce: 100ms}}}}
mqtt_sensor: {{level: {{state_topic: level}}}}
automations:
  - {{triggers: {{trigger: mqtt, topic: noise}}, conditions: "{{{{ trigger.payload == 'never' }}}}", actions: []}}
  - {{triggers: {{trigger: mqtt, topic: ping}}, actions: {{action: mqtt.publish, data: {{topic: pong}}}}}}
  - {{mode: restart, triggers: {{trigger: state, entity_id: sensor.level}}, actions: {{delay: 0.5}}}}
garage:
  main:
    relay: {{mqtt: {{topic: relay}}}}
    closed_sensor: reed
    travel: 3s
    auto_close: 6s
    warning: {{buzzer: {{mqtt: {{topic: buzzer}}}}}}
    master_pin: {MASTER}
"""


def packet(topic, payload):
    """A PUBLISH of MQTT 3.1.1 at QoS 0, of under 16 KiB. Ready-made bytes are the only way for Python to flood."""
    body = len(topic).to_bytes(2, "big") + topic.encode() + payload.encode()
    return b"\x30" + (bytes([len(body)]) if len(body) < 128 else bytes([len(body) % 128 | 128, len(body) // 128])) + body


class Faults(Site):
    def setUp(self):
        super().setUp()
        self.heard = []

    def start_broker(self):
        self.broker = self.enterContext(running_broker(self.broker_port, self.folder))
        self.connect()

    def connect(self):
        """The client plays the door: each pulse moves it to the other end."""
        def hear(client, _, message):
            self.heard.append((time.monotonic(), message.topic, message.payload.decode()))
            if self.heard[-1][1:] == ("relay", "ON"):
                client.publish("reed", "open" if len(self.times("relay", "ON")) % 2 else "closed", retain=True)

        def greet(client, *_):
            client.subscribe([(topic, 0) for topic in ("relay", "buzzer", "pong", "hub/status", "hub/cover/main/+")])
            client.publish("reed", "open" if len(self.times("relay", "ON")) % 2 else "closed", retain=True)

        if hasattr(self, "client"):
            return
        self.client = mqtt.Client()
        self.client.on_message, self.client.on_connect = hear, greet
        self.client.on_socket_open = lambda _, __, link: link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.reconnect_delay_set(1, 1)
        self.client.connect_async("127.0.0.1", self.broker_port)
        self.client.loop_start()
        self.addCleanup(self.client.loop_stop)
        self.addCleanup(self.client.disconnect)

    def launch(self, broker=None):
        broker = broker or f"url: 'mqtt://127.0.0.1:{self.broker_port}'"
        (self.folder / "hubd.yaml").write_text(f"mqtt: {{{broker}}}\n{DOOR}")
        self.spawn_hub()

    def times(self, topic, payload):
        return [when for when, *message in self.heard if message == [topic, payload]]

    def open_door(self):
        # A door whose sensor is still offline is not assumed either.
        confirmed = lambda status: '"assumed":false' in status and '"state":"closed"' in status
        eventually("the sensor", lambda: self.client.is_connected() and confirmed(self.hubd("status", "--json")))
        self.client.publish("hub-pin/main", f"{MASTER}O=1")
        eventually("the opening", lambda: self.times("relay", "ON"))

    def closes_once_after_a_whole_warning(self):
        eventually("the closing", lambda: len(self.times("relay", "ON")) > 1, seconds=90)
        eventually("the closed door", lambda: '"state":"closed"' in self.hubd("status", "--json"))
        _, closing = self.times("relay", "ON")
        last = [(when, word) for when, topic, word in self.heard if topic == "buzzer" and when < closing][-1]
        self.assertEqual(last[1], "ON")
        self.assertGreater(closing - last[0], 4.9)
        return closing

    def test_nothing_acknowledged_is_lost_to_kill_9(self):
        self.start_broker()
        eventually("the client", self.client.is_connected)
        chance, answered, kept, replies = random.Random(1), threading.Event(), set(), []
        pins = iter(range(10**7, 10**8, 7919))
        self.client.message_callback_add(
            "hub/cover/main/reply", lambda _, __, message: (replies.append(json.loads(message.payload)), answered.set()))
        for _ in range(KILLS):
            self.heard.clear()
            self.launch()
            # A tenth die while they start.
            if chance.random() < 0.9:
                eventually("the hub", lambda: self.times("hub/status", "online") or self.hub.poll())
                self.assertIsNone(self.hub.poll(), self.log())
            killer = threading.Timer(chance.uniform(0, 0.04), self.hub.kill)
            killer.start()
            while self.hub.poll() is None:
                pin = str(next(pins))
                answered.clear()
                self.client.publish("hub-pin/main", f"{MASTER}A{pin}")
                if not answered.wait(0.2):
                    break
                if replies[-1]["ok"]:
                    kept.add(pin)
                time.sleep(0.001)
            killer.join()
            self.hub.wait()
            self.assertEqual(self.times("relay", "ON"), [])
        self.launch()
        eventually("the hub", lambda: "Connected" in self.log())
        stored = {row["pin"] for row in json.loads(self.hubd("pin", "list", "--json"))["pins"]}
        print(f"\n{KILLS} kills: {len(kept)} PINs acknowledged, {len(kept - stored)} lost")
        self.assertGreater(len(kept), KILLS)
        self.assertEqual(kept - stored, set())

    def small_disk(self):
        disk = self.folder / "data"
        disk.mkdir()
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], capture_output=True).returncode:
            self.skipTest("it needs the right to mount")
        self.addCleanup(subprocess.run, ["umount", disk])
        self.addCleanup(self.stop)
        self.launch(f"trust_local_clients: true, listen: '127.0.0.1:{self.broker_port}'")
        self.connect()
        return disk

    def fill(self, disk):
        subprocess.run(["dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k"], capture_output=True)

    def test_the_door_closes_on_a_disk_that_fills(self):
        disk = self.small_disk()
        self.open_door()
        self.fill(disk)
        self.closes_once_after_a_whole_warning()
        self.assertIn("disk is full", self.hubd("status"))
        self.assertIn("not_stored", self.hubd("pin", "add", "Anna", "--json"))
        (disk / "filler").unlink()
        self.assertIn('"ok":true', self.hubd("pin", "add", "Anna", "--json"))
        self.assertNotIn("disk is full", self.hubd("status"))

    def test_the_door_closes_after_a_start_on_a_full_or_read_only_disk(self):
        disk = self.small_disk()
        for spoil in (lambda: self.fill(disk), lambda: subprocess.run(["mount", "-o", "remount,ro", disk], check=True)):
            self.heard.clear()
            self.open_door()
            self.hub.kill()
            self.hub.wait()
            spoil()
            self.launch(f"trust_local_clients: true, listen: '127.0.0.1:{self.broker_port}'")
            self.closes_once_after_a_whole_warning()
            self.assertIn("is full or read-only", self.hubd("status"))
            self.stop()
            subprocess.run(["rm", "-f", disk / "filler"], capture_output=True)
            self.launch(f"trust_local_clients: true, listen: '127.0.0.1:{self.broker_port}'")

    def interrupt_the_warning(self, interrupt, resume):
        self.open_door()
        eventually("the warning", lambda: self.times("buzzer", "ON"))
        interrupt()
        eventually("the hub to notice", lambda: "Lost the broker" in self.log())
        resumed = time.monotonic()
        resume()
        # What the broker has kept through an outage is no proof, so the sensor has to speak again.
        eventually("the hub to be back", lambda: "Connected" in self.log().partition("Lost the broker")[2] and self.client.is_connected())
        eventually("the sensor's word", lambda: self.client.publish("reed", "open", retain=True) and '"assumed":false' in self.hubd("status", "--json"))
        self.assertGreater(self.closes_once_after_a_whole_warning(), resumed + 5)

    def test_a_broker_that_restarts(self):
        self.start_broker()
        self.launch()
        self.interrupt_the_warning(lambda: (self.broker.kill(), self.broker.wait()), self.start_broker)

    def test_a_broker_that_stalls(self):
        self.start_broker()
        self.launch()
        self.interrupt_the_warning(lambda: self.broker.send_signal(signal.SIGSTOP), lambda: self.broker.send_signal(signal.SIGCONT))

    def test_a_line_that_drops_packets_silently(self):
        self.start_broker()
        port, is_dead = free_port(), threading.Event()
        proxy = self.enterContext(socket.create_server(("127.0.0.1", port)))

        def carry(source, sink):
            with source:
                while data := source.recv(65536):
                    is_dead.is_set() or sink.sendall(data)

        def serve():
            while True:
                ends = (proxy.accept()[0], socket.create_connection(("127.0.0.1", self.broker_port)))
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=carry, args=pair, daemon=True).start()

        threading.excepthook = lambda _: None  # Sockets are closed under these threads.
        threading.Thread(target=serve, daemon=True).start()
        self.launch(f"url: 'mqtt://127.0.0.1:{port}'")
        self.interrupt_the_warning(is_dead.set, is_dead.clear)

    def flooder(self):
        link = self.enterContext(socket.create_connection(("127.0.0.1", self.broker_port)))
        link.sendall(b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x00\x00\x00")
        return link

    def test_a_flood_changes_neither_the_pulse_nor_the_time_of_closing(self):
        self.start_broker()
        self.launch()
        eventually("the hub", lambda: self.times("hub/status", "online"))
        link, burst, sent, is_over = self.flooder(), packet("noise", "x") * 250, [0], threading.Event()

        def flood():
            while not is_over.wait(max(0, began + sent[0] / 50_000 - time.monotonic())):
                link.sendall(burst)
                sent[0] += 250

        began = time.monotonic()
        threading.Thread(target=flood, daemon=True).start()
        self.addCleanup(is_over.set)
        self.open_door()
        closing = self.closes_once_after_a_whole_warning()
        eventually("the pulse to end", lambda: self.times("relay", "OFF")[-1] > closing)
        rate = sent[0] / (time.monotonic() - began)
        lengths = [min(off for off in self.times("relay", "OFF") if off > on) - on for on in self.times("relay", "ON")]
        lateness = closing - self.times("relay", "ON")[0] - (3 + 6 + 5)
        print(f"\nflood of {rate:.0f} a second: pulses of {[round(n * 1000) for n in lengths]} ms, closed {lateness * 1000:.0f} ms late")
        self.assertTrue(rate > 49_000 and all(0.27 < length < 0.35 for length in lengths) and abs(lateness) < 0.2)

    def test_memory_and_descriptors_stay_flat(self):
        self.start_broker()
        self.launch()
        eventually("the hub", lambda: self.times("hub/status", "online"))
        link, pongs, samples = self.flooder(), threading.Semaphore(0), []
        self.client.message_callback_add("pong", lambda *_: pongs.release())
        tag = "espresense/devices/iBeacon:2f6d0c4e-8b1a-4e57-a3c9-71d05be84f26-1-2/garage"
        for batch in range(SOAK // 500):
            position = json.dumps({"_type": "location", "lat": 47.1, "lon": 8.2, "acc": 5, "tst": int(time.time())})
            kinds = [("noise", "x"), ("level", f"{batch}"), ("level", "0"), ("owntracks/mira/phone", position), ("reed", "closed"),
                     (tag, '{"id":"x","rssi":-70}'), ("owntracks/mira/phone", "{rubbish"), (f"hub/light/n{batch}/set", "ON"),
                     (f"espresense/devices/stranger{batch}/garage", "{}"), ("hub-pin/main", "rubbish")]
            link.sendall(b"".join(packet(*kind) for kind in kinds[:-1]) * 55 + packet(*kinds[-1]) * 4 + packet("ping", ""))
            self.assertTrue(pongs.acquire(timeout=30))
            if (batch + 1) % (SOAK // 5000) == 0:
                self.heard.clear()
                self.hubd("status")
                kilobytes = int(Path(f"/proc/{self.hub.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1000
                samples.append((kilobytes, len(os.listdir(f"/proc/{self.hub.pid}/fd"))))
        print(f"\nsoak of {SOAK} messages, kB and descriptors after each tenth: {samples}")
        self.assertLess(samples[-1][0], samples[0][0] + 500)
        self.assertEqual(samples[-1][1], samples[0][1])


class HistoryFaults(Site):
    MORE = "history: {}\nmqtt_sensor: {cellar: {state_topic: cellar}}"

    def states(self):
        return [point["state"] for point in self.api("GET", "history?entity=sensor.cellar")["points"]]

    def test_a_kill_loses_a_minute_at_most(self):
        self.start(self.MORE)
        time.sleep(6)
        self.publish("cellar", "12")
        time.sleep(60)
        self.hub.kill()
        self.start(self.MORE)
        self.assertEqual(self.states(), ["12"])

    def test_the_last_of_the_disk_is_left_to_the_pins(self):
        disk = self.folder / "data"
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=10m", "tmpfs", disk], check=True)
        self.addCleanup(subprocess.run, ["umount", disk])
        self.addCleanup(self.stop)
        (disk / "filler").write_bytes(bytes(9_600_000))
        self.start(self.MORE)
        self.publish("cellar", "12")
        eventually("the problem", lambda: "the disk is nearly full" in self.hubd("status"))
        self.assertIn('"ok":true', self.hubd("pin", "add", "Anna", "--json"))
        self.assertIn('"ok":true', self.hubd("door", "open", "--json"))
        (disk / "filler").unlink()
        self.start(self.MORE)
        self.assertEqual(self.states(), ["12"])
