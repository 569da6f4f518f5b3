"""Ten things that a household does on a phone, with no terminal."""

import json
import sqlite3
import time
from contextlib import closing

import yaml
from browser import Browser
from harness import eventually
from house import PASSWORD, basic, serve
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from zigbee import Bridge

MORE = """
history: {}
discovery: {birth: false}
mqtt_binary_sensor: {hall_motion: {state_topic: motion, device_class: motion, area: Hall}}
mqtt_light:
  hall: {name: Hall light, command_topic: hall/set, area: Hall}
  reading: {schema: json, command_topic: reading/set, brightness: true, area: Study}
  desk: {command_topic: desk/set, area: Study}
mqtt_lock: {front: {name: Front door, command_topic: front/set, area: Hall}}
mqtt_climate: {heating: {temperature_command_topic: heating/set, mode_command_topic: heating/mode, area: Study}}
"""
DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def clock(hours):
    return time.strftime("%H:%M", time.localtime(time.time() + hours * 3600))


class Tasks(Browser):
    size = (390, 844)

    def setUp(self):
        super().setUp()
        self.start(MORE)
        self.log_in()

    def made(self, key):
        return [yaml.safe_load(path.read_text()) for path in sorted((self.folder / "data/made" / key).glob("*.yaml"))]

    def begin(self, kind, name=None):
        self.press("Automations", "nav")
        self.press("New")
        self.press(kind)
        if name:
            self.field("Name").send_keys(name)

    def pick(self, name, within="body", button="Choose…"):
        self.press(button, within)
        self.press(name, "#picker")

    def save(self):
        self.browser.execute_script("document.querySelector('#toast').replaceChildren()")
        self.press("Save", "#sheet .footer")
        self.sees("Saved.", "#toast")

    def move(self):
        for word in "OFF", "ON":
            self.publish("motion", word)
            self.becomes("binary_sensor.hall_motion", word.lower())

    def make_hall_automation(self, after, before):
        self.begin("An automation", "Hall at night")
        self.press("Add a trigger")
        self.press("Something changes")
        self.pick("Hall motion", ".triggers")
        self.press("Add a condition")
        self.press("At certain hours")
        self.set_time("From", after)
        self.set_time("Until", before)
        self.press("Add a step")
        self.press("Switch or set")
        self.pick("Hall light", ".actions")
        self.sees(f"When Hall motion sees someone, only between {after} and {before}: turn on Hall light.", "#sheet .sentence")

    def test_1_a_device_is_paired_named_and_placed_and_a_dead_one_removed(self):
        bridge, dead, new = Bridge(self), "0x00158d0000000001", "0x00158d0000000002"
        bridge.announce(dead, "Shed")
        bridge.dead.add(dead)
        self.press("Devices", "nav")
        self.press("Pair a device")
        eventually("the network to open", lambda: bridge.is_open)
        bridge.join(new)
        self.sees("It has arrived")
        self.photograph("pairing")
        self.press("Aqara Temperature sensor")
        self.field("Name").send_keys("Nursery thermometer")
        self.press("Study")
        self.photograph("device")
        self.save()
        eventually("the network to close", lambda: not bridge.is_open)
        self.assertEqual(bridge.names[new], "Nursery thermometer")
        eventually("the new name", lambda: "Nursery thermometer" in self.hubd("devices"))
        self.sees("Nursery thermometer\nStudy", "#device-list")
        for temperature in 21.1, 21.358:
            bridge.send("zigbee2mqtt/Nursery thermometer", {"temperature": temperature, "battery": 87})
        self.press("Home", "nav")
        self.sees("Nursery thermometer Temperature\n21.4 °C", "#rooms")
        self.press("Devices", "nav")
        self.sees("Study · Battery 87 % · Heard")
        self.photograph("devices")
        self.press("Shed")
        self.sees("Not since the hub started")
        self.press("Remove this device")
        self.press("Remove", "#confirm")
        self.sees("If it is dead")
        self.press("Remove", "#confirm")
        self.sees("Shed is removed")
        self.assertEqual(bridge.requests[-1], ("device/remove", {"id": dead, "force": True}))
        self.start(MORE)
        self.assertNotIn("Shed", self.hubd("devices"))
        self.assertRegex(self.hubd("devices"), "Nursery thermometer +Study")

    def test_2_the_hall_light_comes_on_at_night_and_its_hours_change(self):
        self.move()
        self.make_hall_automation(clock(-1), clock(1))
        self.photograph("automation-form")
        self.move()
        self.press("Try it on last week")
        self.sees("It would have run twice")
        self.sees("Turn on Hall light")
        self.photograph("rehearsal")
        self.assertNotEqual(self.state("light.hall"), "on")
        self.save()
        self.move()
        self.becomes("light.hall", "on")
        self.photograph("automations")
        self.press("Hall at night")
        self.press("Change it")
        self.set_time("From", "21:15")
        self.press("YAML")
        eventually("the YAML", lambda: "after: '21:15'" in self.find("textarea").get_attribute("value"))
        self.find("textarea").send_keys("mood: restart")
        self.sees('mood: unknown key. Write "mode"', ".findings")
        self.photograph("yaml")
        self.find("textarea").send_keys(Keys.BACKSPACE * 13)
        self.save()
        self.assertEqual(self.made("automations")[0]["conditions"][0]["after"], "21:15")
        self.press("Undo")
        self.sees("Undone.")
        self.assertNotEqual(self.made("automations")[0]["conditions"][0]["after"], "21:15")
        self.assertNotIn("Stopped", self.log())

    def test_3_an_automation_is_made_from_a_blueprint(self):
        self.begin("From a blueprint")
        self.sees("Light with motion")
        self.photograph("blueprints")
        self.press("Light with motion")
        self.press("Save", "#sheet .footer")
        self.sees("still missing: Motion sensor")
        self.press("Motion sensor: Choose")
        self.assertEqual(len(self.browser.find_elements("css selector", "#picker li")), 1)
        self.photograph("picker")
        self.press("Hall motion")
        self.pick("Desk", button="Lights: Choose")
        self.photograph("blueprint-form")
        self.save()
        self.move()
        self.becomes("light.desk", "on")

    def test_4_the_lights_are_saved_as_a_scene(self):
        self.hubd("call", "light.turn_on", "light.reading", "brightness=102")
        self.hubd("call", "light.turn_off", "light.desk")
        self.begin("A scene", "Evening")
        self.choose("Add the lights", "Study")
        self.sees("Reading\nOn · 40%")
        self.photograph("scene")
        self.save()
        self.hubd("call", "light.turn_on", "light.reading", "light.desk", "brightness=255")
        self.press("Scenes")
        self.press("Use Evening")
        self.becomes("light.desk", "off")
        self.assertEqual(self.api("GET", "entities/light.reading")["entity"]["attributes"]["brightness"], 40)

    def test_5_the_heating_follows_a_grid(self):
        self.begin("A weekly schedule", "Heating")
        self.pick("Heating")
        self.press("Middle")
        first, last = (self.find(f'.week [aria-label^="{cell}"]') for cell in ("Monday 09:00", "Friday 15:00"))
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", first)
        ActionChains(self.browser).click_and_hold(first).move_to_element(last).release().perform()
        self.find('.week [aria-label^="Sunday 22:00"]').send_keys(Keys.ARROW_DOWN, Keys.SPACE)
        self.photograph("schedule")
        self.save()
        week = self.made("schedule")[0]
        self.assertEqual([(block["from"], block["data"]["temperature"]) for block in week["friday"]],
                         [("00:00", 17), ("07:00", 21), ("09:00", 19), ("16:00", 21), ("22:00", 17)])
        self.assertEqual(week["sunday"][-1], {"from": "23:00", "to": "24:00", "data": {"temperature": 19}})
        self.press("Schedules")
        self.press("Heating")
        self.press("Change it")
        for label, degrees in ("Low", 11), ("Middle", 12), ("High", 13):
            self.control(f"{label}, in degrees", "#sheet").send_keys(Keys.CONTROL, "a", Keys.NULL, str(degrees))
        self.press("Save", "#sheet .footer")

        def targets():
            return [self.api("GET", f"entities/{entity}")["entity"]["attributes"]["temperature"] for entity in ("schedule.heating", "climate.heating")]

        eventually("the thermostat", lambda: targets() in ([11, 11], [12, 12], [13, 13]))

    def test_6_an_automation_says_why_it_did_not_run_also_after_a_restart(self):
        after, before = clock(2), clock(4)
        self.make_hall_automation(after, before)
        self.save()
        self.move()
        self.start(MORE)
        self.go("/#automations")
        self.browser.refresh()
        self.sees("not run", "#automation-list")
        self.press("Hall at night")
        self.sees(f"Not run: only between {after} and {before}; it was ", "#week")
        self.photograph("why")
        self.assertIn(f"only between {after} and {before}; it was", self.hubd("trace", "hall_at_night"))

    def test_7_the_cleaner_gets_mornings_at_the_garage_and_the_front_door(self):
        def make_pin(name, days, start, end):
            self.field("For", "#new-pin").send_keys(name)
            for door in "Main", "Front door":
                self.field(door, "#new-pin").send_keys(Keys.SPACE)
            self.press("Only at certain hours", "#new-pin")
            for day in days:
                self.press(day, "#new-pin .days")
            self.set_time("From", start, "#new-pin")
            self.set_time("Until", end, "#new-pin")
            self.photograph("pin-form")
            self.press("Make a PIN")
            self.sees(f"The PIN of {name}")
            return self.find(".digits").text

        self.press("People", "nav")
        make_pin("Cleaner", ["Tue"], "08:00", "12:00")
        self.sees("Front door, Main · Tue 08:00–12:00", "#pin-list")
        pin = make_pin("Now", DAYS, clock(-1), clock(1))
        self.go("/keypad")
        self.find("#pin").send_keys(pin, Keys.ENTER)
        self.sees("Which door?")
        self.photograph("which-door")
        self.press("Open Front door")
        self.becomes("lock.front", "unlocked")
        self.assertEqual(self.state("cover.main"), "closed")

    def test_8_the_journal_says_who_unlocked_the_front_door_yesterday(self):
        def unlock(name):
            pin = self.api("POST", "pins", {"name": name, "door": ["lock.front"]})["pin"]
            for command in "OPEN", "CLOSE":
                self.assertTrue(self.api("POST", "keypad", {"pin": pin, "command": command})["ok"])

        unlock("Plumber")
        self.stop()
        noon = time.mktime((*time.localtime()[:2], time.localtime().tm_mday - 1, 12, 0, 0, 0, 0, -1))
        with closing(sqlite3.connect(self.folder / "data/hubd.db")) as database, database:
            database.execute("UPDATE journal SET time = ?, body = json_set(body, '$.time', ?)", (noon, time.strftime("%FT%TZ", time.gmtime(noon))))
        self.start(MORE)
        unlock("Gran")
        self.browser.refresh()
        self.press("Journal", "nav")
        self.find("#journal-span").send_keys("Yesterday")
        self.find("#journal-about").send_keys("Front door")
        eventually("only yesterday", lambda: "Gran" not in (text := self.find("#timeline").text) and "added" not in text)
        self.sees("Front door was told to unlock: Plumber's PIN", "#timeline")
        self.photograph("journal-filtered")
        self.assertEqual([json.loads(line)["by"] for line in self.hubd("log", "--since", "yesterday", "--door", "lock.front", "--json").splitlines()], ["Plumber", "Gran"])

    def test_9_home_is_arranged_and_a_wall_tablet_keeps_to_its_room(self):
        self.press("Arrange your Home")
        self.pick("Desk", button="Add a favourite")
        self.press("Move Study to the top")
        self.control("Show Who is in", "#sheet").send_keys(Keys.SPACE)
        self.photograph("arrange")
        self.press("Save", "#sheet .footer")
        self.sees("Saved for master")
        self.browser.refresh()
        self.sees("Desk", "#favourites")
        self.assertRegex(self.find("#rooms").text, "^Study")
        self.assertNotIn("Who is in", self.find("#rooms").text)
        self.press("People", "nav")
        self.choose("For", "A wall tablet", "#new-login")
        self.field("Name", "#new-login").send_keys("Study wall")
        self.press("Only some rooms")
        self.field("Study", "#new-login").send_keys(Keys.SPACE)
        self.press("Add it")
        link = self.find("#made-login pre").text
        self.browser.delete_all_cookies()
        self.browser.get("about:blank")
        self.browser.get(link)
        self.sees("Desk", "#rooms")
        self.assertNotIn("token", self.browser.current_url)
        self.start(MORE)
        self.go("/")
        self.control("The lights in Study").click()
        self.becomes("light.desk", "on")
        self.assertNotRegex(self.find("body").text, "Hall|Main|Automations|People")
        self.photograph("tablet")
        cookie = {"Cookie": f"hubd_session={self.browser.get_cookie('hubd_session')['value']}"}
        self.assertEqual(self.api("POST", "entities/cover.main", {"command": "OPEN"}, cookie)["error"], "no_such_entity")
        self.hubd("token", "remove", "study_wall")
        self.find("[name=secret]")

    def test_10_a_person_is_added_with_a_phone_and_notifications(self):
        address, requests = serve(self)
        self.press("People", "nav")
        self.press("Add a person")
        self.field("Name").send_keys("Zoë")
        self.assertFalse(self.field("Notifications").is_selected())
        self.field("Notifications").click()
        self.field("ntfy topic").send_keys(Keys.CONTROL, "a", Keys.NULL, address)
        self.choose("A login", "Can use the whole house")
        self.photograph("new-person")
        self.press("Add", "#sheet .footer")
        self.press("Show the phone's code")
        self.find('canvas[aria-label="QR code for zoe"]')
        self.press("Send a test")
        self.sees("The server has taken it")
        self.photograph("person")
        self.assertEqual([request.body for request in requests], ["This is a test."])
        position = {"_type": "location", "lat": 47.1, "lon": 8.2, "tst": int(time.time())}
        self.ask("POST", "/api/owntracks", position, basic("zoe", self.made("people")[0]["password"]))
        self.becomes("person.zoe", "home")
        self.assertTrue(self.api("POST", "login", {"name": "Zoë", "secret": self.find("#sheet pre").text})["ok"])
        self.assertEqual(self.ask("GET", "/api/made/people", headers={"Authorization": f"Bearer {PASSWORD}"}).status, 403)
        self.press("Close this")
        self.press("Set up", "nav")
        self.press("Undo: added the person Zoë")
        self.press("Take it back")
        eventually("the login to go", lambda: "zoe" not in self.hubd("login", "list"))
