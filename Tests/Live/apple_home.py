"""The HomeKit bridge against aiohomekit, the client that Home Assistant uses. `make test-homekit` runs it."""

import asyncio
import itertools
import json
import os
import shutil
import socket
import subprocess
import unittest
import uuid
from contextlib import suppress
from types import SimpleNamespace

from aiohomekit import exceptions
from aiohomekit.characteristic_cache import CharacteristicCacheMemory
from aiohomekit.controller.ip.discovery import IpDiscovery
from aiohomekit.controller.ip.pairing import IpPairing
from aiohomekit.model import Accessories
from aiohomekit.model.characteristics import CharacteristicsTypes as Kind
from aiohomekit.model.feature_flags import FeatureFlags
from aiohomekit.zeroconf import HomeKitService
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from harness import eventually, free_port
from house import HOUSE, Site
from zeroconf import Zeroconf

CODE = "031-45-154"
OPEN, CLOSED, OPENING, CLOSING = range(4)
DEVICES = """
mqtt_light: {desk: {schema: json, command_topic: desk/set, supported_color_modes: [hs, color_temp], brightness: true}}
mqtt_lock: {back: {command_topic: back/set, state_topic: back}}
mqtt_cover: {blind: {command_topic: blind/set, set_position_topic: blind, position_topic: blind, device_class: blind}}
mqtt_fan: {attic: {command_topic: fan/set, percentage_command_topic: fan/speed}}
mqtt_climate: {hall: {mode_command_topic: mode, temperature_command_topic: target, current_temperature_topic: cellar,
                      temperature_unit: F, modes: ["off", heat]}}
mqtt_sensor: {cellar: {state_topic: cellar, device_class: temperature, unit_of_measurement: °F}, power: {state_topic: power}}
mqtt_binary_sensor: {leak: {state_topic: leak, device_class: moisture}}
input_boolean: {guests: {}}
scene: [{name: Party, entities: {input_boolean.guests: "on"}}]
areas: {hall: {entities: [lock.back, climate.hall]}}
"""
EVERYTHING = "include: {domains: [light, lock, cover, fan, climate, sensor, binary_sensor, input_boolean, scene]}, " \
             "exclude: {entities: [binary_sensor.car, binary_sensor.reed, '*driveway*']}"


class Bridge(Site):
    def setUp(self):
        super().setUp()
        self.bridge_port = free_port()
        self.wait = self.enterContext(asyncio.Runner()).run
        self.controller = SimpleNamespace(_char_cache=CharacteristicCacheMemory(), pairings={})

    def open_house(self, settings="", more=DEVICES, house=HOUSE, listen="127.0.0.1"):
        self.start(f"homekit: {{listen: '{listen}:{self.bridge_port}', code: {CODE}, {settings}}}\n{more}", house=house)

    def overview(self):
        return json.loads(self.hubd("homekit", "--json"))

    def pair(self, code=CODE):
        async def steps():
            place = HomeKitService("hubd", "00:00:00:00:00:00", "hubd", FeatureFlags(0), 1, 1, 1, 2, "1.1", "_hap._tcp.local.",
                                   "127.0.0.1", ["127.0.0.1"], self.bridge_port)
            discovery = IpDiscovery(self.controller, place)
            try:
                return (await (await discovery.async_start_pairing("home"))(code)).pairing_data
            finally:
                await discovery.close()
        return self.connect(self.wait(steps()))

    def connect(self, data):
        async def make():
            return IpPairing(self.controller, dict(data))
        pairing = self.wait(make())
        self.addCleanup(self.disconnect, pairing)
        return pairing

    def disconnect(self, pairing):
        with suppress(exceptions.AuthenticationError):
            self.wait(pairing.shutdown())

    def list(self, pairing):
        """Each accessory's characteristics, by its name."""
        found = {}
        for accessory in Accessories.from_list(self.wait(pairing.list_accessories_and_characteristics())):
            found[accessory.name] = {one.type: (accessory.aid, one.iid) for service in accessory.services for one in service.characteristics}
        return found

    def read(self, pairing, *places):
        found = self.wait(pairing.get_characteristics(places))
        return [found[place].get("value", found[place].get("status")) for place in places]

    def write(self, pairing, *changes):
        """The status of each that was refused."""
        found = self.wait(pairing.put_characteristics([(*place, value) for place, value in changes]))
        return [one["status"] for one in found.values() if one["status"]]

    def until(self, what, look):
        eventually(what, lambda: self.wait(asyncio.sleep(0.02)) or look())

    def follow(self, pairing, *places):
        """The values that the controller learns for each place, as they come."""
        heard = {place: [] for place in places}
        pairing.dispatcher_connect(lambda news: [heard[place].append(one["value"]) for place, one in news.items() if place in heard])
        self.wait(pairing.subscribe(places))
        return heard.values()

    def assert_refused(self, pairing):
        with self.assertRaises((exceptions.AuthenticationError, exceptions.AccessoryDisconnectedError)):
            self.list(pairing)


class Pairing(Bridge):
    def test_only_the_code_pairs_and_only_once(self):
        self.open_house()
        self.assertRaises(exceptions.AuthenticationError, self.pair, "031-45-155")
        self.assertEqual(set(self.list(self.pair())), {"hubd", "Main"})
        self.assertRaises(exceptions.UnavailableError, self.pair)
        self.assertRegex(self.hubd("log"), r"(?s)wrong code.*has paired")

    def test_a_hundred_wrong_codes_end_pairing_until_a_reset(self):
        self.open_house()
        for _ in range(100):
            self.assertRaises(exceptions.AuthenticationError, self.pair, "111-22-333")
        self.open_house()
        self.assertRaises(exceptions.MaxTriesError, self.pair)
        self.hubd("homekit", "reset")
        self.assertIn("Main", self.list(self.pair()))

    def test_a_made_up_code_and_a_pairing_outlast_a_backup(self):
        settings = f"homekit: {{listen: '127.0.0.1:{self.bridge_port}'}}"
        self.start(settings)
        code = self.overview()["code"]
        data = self.pair(code).pairing_data
        self.hubd("backup", self.folder / "backup")
        self.stop()
        self.assertNotIn(code.replace("-", "").encode(), (self.folder / "data/hubd.db").read_bytes())
        shutil.rmtree(self.folder / "data")
        self.hubd("restore", self.folder / "backup")
        self.start(settings)
        self.assertIn("Main", self.list(self.connect(data)))
        self.assertEqual(self.overview()["code"], code)

    def test_an_admin_adds_lists_and_removes_controllers(self):
        self.open_house()
        admin, key, name = self.pair(), Ed25519PrivateKey.generate(), str(uuid.uuid4())
        public = key.public_key().public_bytes_raw().hex()
        self.wait(admin.add_pairing(name, public, "User"))
        member = self.connect(admin.pairing_data | {"iOSPairingId": name, "iOSDeviceLTPK": public, "iOSDeviceLTSK": key.private_bytes_raw().hex()})
        self.assertIn("Main", self.list(member))
        self.assertEqual([one["controllerType"] for one in self.wait(admin.list_pairings())], ["admin", "regular"])
        self.assertRaises(exceptions.AuthenticationError, self.wait, member.remove_pairing(admin.pairing_data["iOSPairingId"]))
        self.wait(admin.remove_pairing(name))
        self.assert_refused(member)
        self.wait(admin.remove_pairing(admin.pairing_data["iOSPairingId"]))
        self.assertEqual(self.overview()["controllers"], [])
        again = self.pair()
        self.list(again)
        self.api("DELETE", "homekit")
        self.assert_refused(again)

    def test_strangers_get_nothing_and_push_nobody_out(self):
        self.open_house()
        pairing = self.pair()
        door = self.list(pairing)["Main"]
        body = json.dumps({"characteristics": [dict(zip(("aid", "iid"), door[Kind.DOOR_STATE_TARGET]), value=OPEN)]})
        strangers = [self.enterContext(socket.create_connection(("127.0.0.1", self.bridge_port), 10)) for _ in range(100)]
        for start in ("GET /accessories", "PUT /characteristics", "POST /pairings", "POST /identify"):
            strangers[-1].sendall(f"{start} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            # The specification has a paired accessory answer a stranger's `identify` with 400.
            self.assertIn(b" 400 " if "identify" in start else b" 470 ", strangers[-1].recv(1000))
        strangers[-1].sendall(b"POST /pair-setup HTTP/1.1\r\nContent-Length: 5000\r\n\r\n")
        self.assertEqual([strangers[index].recv(1) for index in (0, -1)], [b"", b""])
        self.assertEqual(self.read(pairing, door[Kind.DOOR_STATE_CURRENT]), [CLOSED])


class Doors(Bridge):
    def test_a_door_opens_once_warns_and_never_leaves_the_app_hanging(self):
        self.open_house()
        pairing = self.pair()
        door = self.list(pairing)["Main"]
        state, target, obstruction = (door[kind] for kind in (Kind.DOOR_STATE_CURRENT, Kind.DOOR_STATE_TARGET, Kind.OBSTRUCTION_DETECTED))
        states, targets, obstructions = self.follow(pairing, state, target, obstruction)
        for _ in range(2):
            self.assertEqual(self.write(pairing, (target, OPEN)), [])
        self.until("the door to open", lambda: states == [OPENING, OPEN])
        self.assertEqual([entry.get("via") for entry in self.api("GET", "journal?type=door")["entries"] if entry["action"] == "open"], ["homekit"])

        self.until("the hub to trust the door", lambda: self.write(pairing, (target, CLOSED)) or "warns" in self.hubd("log"))
        self.assertEqual(self.read(pairing, state, target), [OPEN, CLOSED])
        self.hubd("door", "hold")
        self.until("the target to go back", lambda: targets[-1] == OPEN)

        self.write(pairing, (target, CLOSED))
        self.until("the door to move", lambda: states[-1] == CLOSING)
        self.hubd("call", "switch.turn_on", "switch.main_obstacle")
        self.until("the failure", lambda: (states[-1], targets[-1], obstructions) == (OPEN, OPEN, [1]))
        self.hubd("call", "switch.turn_off", "switch.main_obstacle")
        self.hubd("call", "button.press", "button.main_wall_button")
        self.until("the wall button's work", lambda: (states[-1], targets[-1], obstructions) == (CLOSED, CLOSED, [1, 0]))

        self.open_house()
        self.until("the controller to come back", lambda: pairing.is_connected and self.overview() and self.read_quietly(pairing, state) == [CLOSED])
        self.hubd("door", "open")
        self.until("events after the restart", lambda: (states[-1], targets[-1]) == (OPEN, OPEN))

    def read_quietly(self, pairing, place):
        try:
            return self.read(pairing, place)
        except exceptions.AccessoryDisconnectedError:
            return None

    def test_an_unknown_door_does_not_respond_or_move(self):
        self.open_house(house=HOUSE.replace("reed: {simulated: {}", "reed: {mqtt: {topic: reed}"))
        pairing = self.pair()
        door = self.list(pairing)["Main"]
        self.assertEqual(self.read(pairing, door[Kind.DOOR_STATE_CURRENT]), [-70402])
        self.assertEqual([self.write(pairing, (door[Kind.DOOR_STATE_TARGET], value)) for value in (OPEN, 7, "x")], [[-70402], [-70410], [-70410]])
        self.assertEqual(self.write(pairing, (door[Kind.IDENTIFY], True)), [])
        self.assertEqual(self.api("GET", "journal?type=door")["entries"], [])


class Others(Bridge):
    def attributes(self, entity):
        return self.api("GET", f"entities/{entity}")["entity"]["attributes"]

    def test_each_kind_is_read_and_commanded(self):
        self.open_house(EVERYTHING)
        pairing = self.pair()
        found = self.list(pairing)
        self.assertEqual(set(found), {"hubd", "Main", "Ceiling", "Desk", "Back", "Blind", "Attic", "Hall", "Cellar", "Leak", "Guests", "Party"})
        desk, hall = found["Desk"], found["Hall"]
        leaks, degrees, locks = self.follow(pairing, found["Leak"][Kind.LEAK_DETECTED], found["Cellar"][Kind.TEMPERATURE_CURRENT],
                                            found["Back"][Kind.LOCK_MECHANISM_TARGET_STATE])
        for topic, payload in [("leak", "ON"), ("cellar", "50"), ("back", "LOCKED")]:
            self.publish(topic, payload)
        self.until("the events", lambda: (leaks, degrees, locks) == ([1], [10], [1]))
        changes = [(desk[Kind.ON], True), (desk[Kind.BRIGHTNESS], 40), (desk[Kind.HUE], 120), (desk[Kind.SATURATION], 50),
                   (hall[Kind.HEATING_COOLING_TARGET], 1), (hall[Kind.TEMPERATURE_TARGET], 20), (found["Attic"][Kind.ROTATION_SPEED], 60),
                   (found["Blind"][Kind.POSITION_TARGET], 30), (found["Party"][Kind.ON], 1)]
        self.assertEqual(self.write(pairing, *changes), [])
        self.assertEqual([self.attributes("light.desk")[key] for key in ("brightness", "hs_color")], [40, [120, 50]])
        self.assertEqual((self.state("climate.hall"), self.attributes("climate.hall")["temperature"]), ("heat", 68))
        self.assertEqual(self.attributes("fan.attic")["percentage"], 60)
        self.until("the blind and the scene", lambda: self.read(pairing, found["Blind"][Kind.POSITION_CURRENT], found["Guests"][Kind.ON],
                                                                found["Party"][Kind.ON]) == [30, 1, 0])
        self.assertEqual(self.write(pairing, (hall[Kind.HEATING_COOLING_TARGET], 2), (hall[Kind.TEMPERATURE_CURRENT], 2)), [-70410, -70404])

    def test_ids_stay_and_what_is_left_out_is_named(self):
        self.open_house("include: {areas: [hall], entities: [light.desk, sensor.power, light.dsek]}")
        before = {one["entity"]: one["id"] for one in self.overview()["accessories"]}
        self.assertEqual(set(before), {"cover.main", "climate.hall", "light.desk"})
        self.assertEqual([one["entity"] for one in self.overview()["left_out"]], ["light.dsek", "sensor.power"])
        self.api("POST", "choices/light.desk", {"name": "Office"})
        many = "input_boolean: {guests: {}, " + ", ".join(f"b{number}: {{}}" for number in range(200)) + "}"
        self.open_house(EVERYTHING, DEVICES.replace("input_boolean: {guests: {}}", many))
        found = self.list(self.pair())
        self.assertEqual(len(found), 150)
        self.assertEqual([found[name][Kind.NAME][0] for name in ("Main", "Hall", "Office")], [before[key] for key in ("cover.main", "climate.hall", "light.desk")])
        self.assertEqual(sum("149" in one["because"] for one in self.overview()["left_out"]), 211 - 149)

    def test_a_discovered_accessory_is_there_from_the_first_moment(self):
        def start():
            self.open_house("include: {domains: [light]}", "discovery: {}")
        start()
        lamp = {"name": "Lamp", "unique_id": "p1", "command_topic": "lamp/set"}
        self.publish("homeassistant/light/a/config", json.dumps(lamp))
        eventually("the lamp", lambda: len(self.overview()["accessories"]) == 3)
        before = self.overview()["accessories"]
        start()
        self.assertEqual(self.overview()["accessories"], before)
        pairing = self.pair()
        self.publish("homeassistant/light/a/config", json.dumps(lamp | {"brightness_command_topic": "lamp/level"}))
        self.until("the lamp's new slider", lambda: Kind.BRIGHTNESS in self.list(pairing)["Lamp"])

    def test_a_write_that_the_device_ignores_lapses(self):
        self.open_house("include: {domains: [climate]}", DEVICES.replace("temperature_unit: F", "temperature_state_topic: set"))
        pairing = self.pair()
        hall = self.list(pairing)["Hall"]
        self.assertEqual(self.read(pairing, hall[Kind.TEMPERATURE_CURRENT]), [-70402])
        self.publish("set", "20")
        self.write(pairing, (hall[Kind.TEMPERATURE_TARGET], 25))
        self.assertEqual(self.read(pairing, hall[Kind.TEMPERATURE_TARGET]), [25])
        readings = itertools.cycle(["18", "19"])
        self.until("the true target", lambda: self.publish("cellar", next(readings)) or self.read(pairing, hall[Kind.TEMPERATURE_TARGET]) == [20])


BUS = """<busconfig><listen>unix:path={}/bus</listen><policy context="default"><allow user="*"/><allow own="*"/>
<allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


class Announcement(Bridge):
    """It needs a network and a /run of its own, which the Makefile gives it."""

    def daemon(self, *words):
        process = self.enterContext(subprocess.Popen(words, stderr=subprocess.DEVNULL))
        self.addCleanup(process.terminate)
        return process

    def announced(self, name="hubd"):
        with Zeroconf(["10.9.0.2"]) as browser:
            found = browser.get_service_info("_hap._tcp.local.", f"{name}._hap._tcp.local.", 1500)
        return found.decoded_properties | {"port": found.port} if found else {}

    def test_avahi_announces_it_and_each_change(self):
        self.assertEqual([name for _, name in socket.if_nameindex()], ["lo"], "This would announce itself on a real network.")
        subprocess.run("ip link add hub type veth peer name phone; ip address add 10.9.0.1/24 dev hub; ip address add 10.9.0.2/24 dev phone;"
                       "ip link set hub up; ip link set phone up; for f in /proc/sys/net/ipv4/conf/*; do"
                       " echo 1 > $f/accept_local; echo 0 > $f/rp_filter; done", shell=True, check=True)
        (self.folder / "bus.conf").write_text(BUS.format(self.folder))
        (self.folder / "avahi.conf").write_text("[server]\nallow-interfaces=hub\nuse-ipv6=no\n")
        os.environ["DBUS_SYSTEM_BUS_ADDRESS"] = f"unix:path={self.folder}/bus"
        self.daemon("dbus-daemon", "--config-file", self.folder / "bus.conf")
        self.open_house(listen="0.0.0.0")
        self.assertIn("Install the package avahi-daemon", self.hubd("doctor"))
        self.assertRaises(exceptions.AuthenticationError, self.pair, "111-22-333")

        words = ("avahi-daemon", "--no-drop-root", "--no-chroot", "--no-rlimits", "--file", self.folder / "avahi.conf")
        avahi = self.daemon(*words)
        first = eventually("the announcement", self.announced)
        self.assertEqual([first[key] for key in ("sf", "c#", "ci", "port")], ["1", "1", "2", self.bridge_port])
        self.assertEqual(self.pair().pairing_data["AccessoryPairingID"], first["id"])
        eventually("the word that it is paired", lambda: self.announced().get("sf") == "0")
        self.open_house(listen="0.0.0.0")
        self.assertEqual(eventually("the same list", self.announced)["c#"], "1")
        self.open_house(EVERYTHING, listen="0.0.0.0")
        eventually("a new number", lambda: self.announced().get("c#") == "2")

        avahi.terminate()
        avahi.wait()
        self.daemon(*words)
        eventually("the announcement after Avahi's restart", self.announced)
        self.open_house()
        self.assertEqual(self.announced(), {})
        self.daemon("avahi-publish", "--service", "hubd", "_hap._tcp", "1")
        eventually("another hub of that name", self.announced)
        self.open_house(listen="0.0.0.0")
        eventually("a name of its own", lambda: self.announced("hubd #2").get("id") == first["id"])


if __name__ == "__main__":
    unittest.main()
