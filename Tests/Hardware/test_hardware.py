"""Runs the release binary against the kernel's GPIO and Bluetooth. Start it with `make test-hardware`."""

import ctypes
import json
import os
import re
import select
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

import harness

# The working directory is shared without a cache, so the program would start slowly from there.
HUBD = shutil.copy(os.environ.get("HUBD", ".build/release/hubd"), "/run/hubd")
LINES = Path(os.environ["GPIO_SIM"])
TRACING = Path("/sys/kernel/tracing")
UUID = "e2c56db5-dffb-48d2-b060-d0f5a71096e0"
ADVERT = bytes.fromhex(f"0201061aff4c000215{UUID.replace('-', '')}00010002c5")
HUB_ADDRESS = "00:AA:01:00:00:00"
RELAY, REED = 17, 27
HOUSE = f"""
door_sensor: {{reed: {{gpio: {{line: {REED}, pull: down}}, debounce: 2s}}}}
people: {{theo: {{owntracks: owntracks/theo/phone}}}}
geofence: {{home: {{latitude: 47.1, longitude: 8.2}}}}
garage:
  main:
    relay: {{gpio: {{line: {RELAY}, active_low: true}}}}
    pulse: 2s
    closed_sensor: reed
    warning: by_opener
    master_pin: 04726
"""


def eventually(is_so, what):
    harness.eventually(what, is_so, seconds=float(os.environ.get("PATIENCE", "60")))


def run(*words):
    return subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=60).stdout


def pull(line, direction):
    (LINES / f"sim_gpio{line}/pull").write_text(f"pull-{direction}")


def relay_changes():
    """Each level that the kernel drove the relay's line to, with its time. Polling could miss a blip."""
    changes = []
    for stamp, level in re.findall(r"([\d.]+): gpio_value: \d+ set (\d)", (TRACING / "trace").read_text()):
        if not changes or changes[-1][1] != int(level):
            changes.append((float(stamp), int(level)))
    return changes


class Rig(unittest.TestCase):
    def setUp(self):
        if not (TRACING / "trace").exists():
            run("mount", "-t", "tracefs", "tracefs", str(TRACING))
        (TRACING / "events/gpio/gpio_value/enable").write_text("1")
        (TRACING / "trace").write_text("")
        pull(RELAY, "up")
        self.folder = Path(tempfile.mkdtemp(dir="/run"))
        self.config = self.folder / "hubd.yaml"

    def spawn(self, *words, **options):
        return self.enterContext(harness.running(*words, **options))

    def start(self, house=HOUSE):
        self.config.write_text(house)
        self.hub = self.enterContext(harness.running_hub(HUBD, self.config, log=self.folder / "log"))
        self.says("Connected")

    def log(self):
        return (self.folder / "log").read_text()

    def says(self, text, times=1):
        eventually(lambda: self.log().count(text) >= times, lambda: f"{text!r} in:\n{self.log()}")

    def hubd(self, *words):
        return run(HUBD, *words, "--config", self.config)

    def pulsed(self):
        eventually(lambda: len(relay_changes()) >= 3, self.log)

    def assert_one_whole_pulse(self):
        changes = relay_changes()
        self.assertEqual([level for _, level in changes], [1, 0, 1])
        self.assertAlmostEqual(changes[2][0] - changes[1][0], 2, delta=0.3)


class Wiring(Rig):
    def test_a_pulse_is_whole_while_the_loop_stands_still(self):
        self.start()
        self.hubd("door", "open")
        eventually(lambda: len(relay_changes()) >= 2, self.log)
        detach, libc = 17, ctypes.CDLL(None)
        # Unlike SIGSTOP, this stops the main thread alone.
        seize, interrupt = 0x4206, 0x4207
        self.assertEqual([libc.ptrace(request, self.hub.pid, None, None) for request in (seize, interrupt)], [0, 0])
        os.waitpid(self.hub.pid, 0)
        self.pulsed()
        libc.ptrace(detach, self.hub.pid, None, None)
        self.hub.terminate()
        self.assertEqual(self.hub.wait(), 0)
        self.assert_one_whole_pulse()

    def test_sigterm_lets_a_pulse_end_on_time(self):
        self.start()
        self.hubd("door", "open")
        self.hub.send_signal(signal.SIGTERM)
        self.assertEqual(self.hub.wait(), 0)
        self.assert_one_whole_pulse()

    def test_a_bouncing_reed_opens_once(self):
        self.start()
        for direction in ["up", "down"] * 10 + ["up"]:
            pull(REED, direction)
        self.says("is opening, by its wall button")
        for direction in ["down", "up"] * 10 + ["down"]:
            pull(REED, direction)
        self.says("Door main is closed", times=2)
        self.assertEqual(self.log().count("is opening"), 1)
        self.assertEqual([level for _, level in relay_changes()], [1])

    def test_a_busy_line_names_its_holder_and_is_taken_once_free(self):
        holder = self.spawn("gpiomon", "gpiochip0", str(RELAY))
        eventually(lambda: "gpiomon" in run("gpioinfo"), lambda: "gpiomon")
        self.start()
        self.says(f"line {RELAY} of gpiochip0 is held by gpiomon")
        self.assertIn("held by gpiomon", self.hubd("doctor"))
        self.assertIn("relay is offline", self.hubd("door", "open"))
        holder.terminate()
        self.says("works again")

    def test_lines_are_found_by_name_and_chips_by_label(self):
        chip = Path("/sys/kernel/config/gpio-sim/header")
        (chip / "bank0/line3").mkdir(parents=True)
        for name, value in (("bank0/label", "pinctrl-rp1"), ("bank0/num_lines", "8"), ("bank0/line3/name", "GPIO5"), ("live", "1")):
            (chip / name).write_text(value)
        self.addCleanup((chip / "live").write_text, "0")
        self.config.write_text("lights: {a: {gpio: {line: GPIO5}}, b: {gpio: {line: 6}}, c: {gpio: {line: 7, chip: pinctrl-rp1}}}")
        self.assertEqual(re.findall(r"Line (\d) of gpiochip1", self.hubd("doctor")), ["3", "6", "7"])
        self.config.write_text("lights: {a: {gpio: {line: GPIO5}}, b: {gpio: {line: 3}}}")
        self.assertEqual(self.hubd("doctor").count("names the same line"), 2)
        # No line has these names, as under the kernels that name them for a function or a pin.
        self.config.write_text("lights: {a: {gpio: {line: GPIO4}}, b: {gpio: {line: PIN3, chip: 1}}, c: {gpio: {line: 7, chip: 4}}}")
        self.assertRegex(self.hubd("doctor"), "Line 4 of gpiochip1.*pin 7 .*\n.*Line 2 of gpiochip1.*leave chip out.*\n.*no chip 4.*Leave chip out")
        os.chown("/dev/gpiochip0", 0, 20)
        self.folder.chmod(0o755)
        as_nobody = run("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", HUBD, "doctor", "--config", self.config)
        self.assertIn("Join the group dialout", as_nobody)


class Echo(Rig):
    def test_an_echo_is_timed_by_the_kernel_and_none_is_unknown(self):
        """The sensor is played by a thread that is often late, so each echo is checked against that thread's own clock."""
        self.start("distance: {ceiling: {hc_sr04: {trigger: {line: 23}, echo: {line: 24}}}}")
        eventually(lambda: len(relay_changes()) > 8, lambda: "trigger pulses")
        self.assertIn("no echo", self.hubd("doctor"))
        done, lengths = threading.Event(), []

        def answer():
            with open(LINES / "sim_gpio24/pull", "wb", buffering=0) as line:
                while not done.wait(0.2):
                    line.write(b"pull-up")
                    rose = time.monotonic()
                    while time.monotonic() < rose + 0.012:
                        pass
                    line.write(b"pull-down")
                    lengths.append((time.monotonic() - rose) * 343 / 2)

        def agrees():
            read = re.search(r"\d\.?\d*", self.hubd("states", "sensor.ceiling"))
            return read and abs(float(read[0]) - sorted(lengths)[len(lengths) // 2]) < 0.15

        threading.Thread(target=answer, daemon=True).start()
        self.addCleanup(done.set)
        eventually(agrees, lambda: f"about {lengths} m")
        done.set()
        eventually(lambda: not re.search(r"\d", self.hubd("states", "sensor.ceiling")), self.log)


class Brickd(threading.Thread):
    """A Brick Daemon with an Industrial Quad Relay 2.0."""

    def __init__(self):
        super().__init__(daemon=True)
        self.server, self.requests = socket.create_server(("127.0.0.1", 4223)), []
        self.start()

    def run(self):
        while True:
            self.client = self.server.accept()[0]
            try:
                while header := self.client.recv(8, socket.MSG_WAITALL):
                    self.requests.append((header[5], self.client.recv(header[4] - 8) if header[4] > 8 else b""))
                    answer = bytes(23) + struct.pack("<H", 2102) if header[5] == 255 else b""
                    if header[6] & 8:
                        self.client.sendall(header[:4] + bytes([8 + len(answer)]) + header[5:] + answer)
            except OSError:
                pass


class Tinkerforge(Rig):
    def test_the_bricklet_times_the_pulse_and_is_found_again(self):
        self.start(re.sub(r"relay: .*", "relay: {tinkerforge: {uid: Gr4, channel: 2}}", HOUSE))
        self.says("cannot connect to localhost:4223")
        brickd = Brickd()
        self.says("works again")
        self.hubd("door", "open")
        eventually(lambda: (128, b"") in brickd.requests, lambda: brickd.requests)
        brickd.client.shutdown(socket.SHUT_RDWR)
        self.says("works again", times=2)
        eventually(lambda: brickd.requests.count((5, b"\2\0")) == 2, lambda: brickd.requests)
        self.assertEqual([payload for function, payload in brickd.requests if function == 3], [struct.pack("<BBI", 2, 1, 2000)])


class Dongle(threading.Thread):
    """A third controller, hci2, that agrees to everything and hears the tag at the strength that a test sets."""

    def __init__(self):
        super().__init__(daemon=True)
        self.device, self.rssi, self.plugged, self.scans = os.open("/dev/vhci", os.O_RDWR), None, True, 0
        os.write(self.device, b"\xff\0")
        self.start()

    def run(self):
        answers = {0x1009: bytes(range(1, 7)), 0x1005: b"\xff\0\x40\x08\0\x08\0", 0x2002: b"\xff\0\x08"}
        while self.plugged:
            if select.select([self.device], [], [], 0.2)[0]:
                packet = os.read(self.device, 300)
                if packet[0] == 1:
                    self.scans += packet[1:5] == b"\x0c\x20\x02\x01"
                    result = answers.get(struct.unpack("<H", packet[1:3])[0], b"").ljust(248, b"\0")
                    os.write(self.device, bytes([4, 0x0E, 252, 1]) + packet[1:3] + b"\0" + result)
            elif self.rssi and self.scans:
                report = b"\x02\x01\x03\x00" + bytes(6) + bytes([len(ADVERT)]) + ADVERT + struct.pack("b", self.rssi)
                os.write(self.device, bytes([4, 0x3E, len(report)]) + report)
        os.close(self.device)

    def unplug(self):
        self.plugged = False
        self.join()


class Scanning(Rig):
    def ready(self, adapter, more=""):
        tag = f"beacon: {{car: {{uuid: {UUID}, away_after: 5s, heard_by: [{{bluetooth: {adapter}}}]}}}}\n"
        self.start(HOUSE + "mqtt: {trust_local_clients: true}\n" + tag + f"arrival: {{theo: {{person: theo, beacon: car, door: main{more}}}}}")
        fix = {"_type": "location", "lat": 47.1, "lon": 8.2, "tst": int(time.time())}
        run("mosquitto_pub", "-p", "1884", "-t", "owntracks/theo/phone", "-m", json.dumps(fix))
        self.says("The tag car is absent")
        self.hubd("arrival", "simulate-exit")

    def test_a_tag_opens_the_door(self):
        def command(number, parameters):
            run("hcitool", "-i", "hci1", "cmd", "0x08", number, *parameters.hex(" ").split())

        self.ready("hci0")
        command("0x0006", bytes.fromhex("a000a00003000000000000000007" "00"))
        command("0x0008", bytes([len(ADVERT)]) + ADVERT + b"\0")
        command("0x000a", b"\1")
        self.addCleanup(command, "0x000a", b"\0")
        self.pulsed()
        self.says("is opening: theo came home")


class Blocked(Rig):
    def test_init_and_doctor_name_rfkill(self):
        switch = next(Path("/sys/class/bluetooth/hci0").glob("rfkill*")) / "soft"
        switch.write_text("1")
        self.addCleanup(run, "hciconfig", "hci0", "up")
        self.addCleanup(switch.write_text, "0")
        self.assertIn("rfkill unblock bluetooth", self.hubd("init", "--relay", "simulated", "--sensor", "simulated"))
        self.config.write_text(f"beacon: {{a: {{uuid: {UUID}, heard_by: [{{bluetooth: hci0}}]}}, b: {{uuid: {UUID}, heard_by: phones, advertise: hci0}}}}")
        self.assertEqual(self.hubd("doctor").count("blocked by rfkill"), 2)


class Ranging(Scanning):
    test_a_tag_opens_the_door = None

    def test_a_tag_must_come_close_and_a_dongle_may_stall_or_be_replugged(self):
        dongle = Dongle()
        self.ready("hci2", ", within: 3m")
        eventually(lambda: dongle.scans >= 2, lambda: "the silent scan to be started afresh")
        dongle.rssi = -80
        self.says("The tag car is heard")
        self.assertIn("not close yet", self.hubd("status"))
        dongle.rssi = -61
        self.pulsed()
        dongle.unplug()
        self.says("The tag car is unknown")
        dongle = Dongle()
        self.addCleanup(dongle.unplug)
        dongle.rssi = -63
        self.says("The tag car is heard", times=2)
        self.assertIn("power: -63", run(HUBD, "scan", "--adapter", "hci2", "--calibrate", "e2c5", "--seconds", "5"))


def write_and_hang_up(handle, value):
    """A write without response, and then the end of the link. gatttool would drop its own write unsent."""
    bluetooth, l2cap, hci, att_channel, le_public = 31, 0, 1, 4, 1
    libc = ctypes.CDLL(None)
    with socket.socket(bluetooth, socket.SOCK_SEQPACKET, l2cap) as att, socket.socket(bluetooth, socket.SOCK_RAW, hci) as raw:
        assert libc.bind(raw.fileno(), struct.pack("<HHH", bluetooth, 1, 0), 6) == 0
        for call, address in ((libc.bind, "00:AA:01:01:00:01"), (libc.connect, HUB_ADDRESS)):
            place = struct.pack("<HH6sHBx", bluetooth, 0, bytes.fromhex(address.replace(":", ""))[::-1], att_channel, le_public)
            assert call(att.fileno(), place, len(place)) == 0
        # A phone first agrees on the packet size.
        att.send(b"\x02\x17\0")
        while att.recv(100)[0] != 0x03:
            pass
        link = att.getsockopt(6, 2, 6)[:2]
        att.send(struct.pack("<BH", 0x52, handle) + value)
        # bluetoothd drops what it has not read when the link ends. The answer to a later request shows that it has.
        att.send(b"\x04\x01\0\x01\0")
        while att.recv(100)[0] != 0x05:
            pass
        raw.send(b"\x01\x06\x04\x03" + link + b"\x13")


class WithBluetoothd(Rig):
    def test_the_hub_advertises_scans_and_takes_pins_at_once(self):
        os.makedirs("/run/dbus", exist_ok=True)
        self.spawn("dbus-daemon", "--system", "--nofork")
        eventually(Path("/run/dbus/system_bus_socket").exists, lambda: "D-Bus")
        beacons = f"""beacon:
          driveway: {{uuid: {UUID}, major: 7, minor: 9, heard_by: phones, advertise: hci0}}
          car: {{uuid: {UUID}, away_after: 5s, heard_by: [{{bluetooth: hci0}}]}}"""
        self.start(HOUSE + "    bluetooth: hci0\n" + beacons)
        self.says("bluetoothd does not run")
        bluetoothd = self.spawn("/usr/libexec/bluetooth/bluetoothd", "-n")
        self.says("Advertising the beacon on hci0 works again")
        self.says("Taking PINs on hci0 works again")
        self.says("The tag car is absent")
        eventually(lambda: f"uuid: {UUID}\n    major: 7\n    minor: 9" in run(HUBD, "scan", "--adapter", "hci1", "--seconds", "3"), self.log)

        gatttool = ["gatttool", "-i", "hci1", "-b", HUB_ADDRESS]
        table = run(*gatttool, "--characteristics")
        write, notify = (int(re.search(rf"value handle = (\w+), uuid = 6e40000{number}", table)[1], 16) for number in (2, 3))
        phone = self.spawn(*gatttool, "-I", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        heard = bytearray()

        def type_and_await(line, is_so):
            def check():
                if select.select([phone.stdout], [], [], 0)[0]:
                    heard.extend(os.read(phone.stdout.fileno(), 4096))
                return is_so()

            phone.stdin.write(f"{line}\n".encode())
            eventually(check, heard.decode)

        def pieces():
            return [bytes.fromhex(piece.decode()) for piece in re.findall(rb"value: ((?:\w\w )+)", heard)]

        type_and_await("connect", lambda: b"Connection successful" in heard)
        type_and_await(f"char-write-req {notify + 1:#x} 0100", lambda: b"written successfully" in heard)
        for count, message in enumerate((b"04726A58203", b"04726P"), 1):
            type_and_await(f"char-write-cmd {write:#x} {message.hex()}", lambda: b"".join(pieces()).count(b"\n") == count)
        self.assertEqual(json.loads(b"".join(pieces()).splitlines()[1])["pins"], [{"slot": 1, "name": "slot 1"}])
        self.assertEqual(max(map(len, pieces())), 18)

        def await_hang_up():
            eventually(lambda: not list(Path("/sys/class/bluetooth").glob("hci0:*")), lambda: "the link to end")

        phone.terminate()
        await_hang_up()

        self.hub.send_signal(signal.SIGSTOP)
        self.addCleanup(self.hub.send_signal, signal.SIGCONT)
        write_and_hang_up(write, b"58203O=1")
        await_hang_up()
        self.hub.send_signal(signal.SIGCONT)
        self.says("is opening: slot 1's PIN came over Bluetooth")
        self.pulsed()

        self.hub.terminate()
        self.hub.wait()
        bluetoothd.send_signal(signal.SIGSTOP)
        self.addCleanup(bluetoothd.kill)
        self.start(self.config.read_text())
        self.says("Taking PINs on hci0 does not work: bluetoothd does not answer")


if __name__ == "__main__":
    unittest.main(verbosity=2, warnings="ignore")
