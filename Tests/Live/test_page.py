"""Looking at the house and commanding it, in a browser."""

import json
import re
import subprocess
import time

from selenium.webdriver.common.keys import Keys

from browser import Browser
from harness import eventually, free_port
from house import HOUSE, PASSWORD, PHONE, basic

MORE = """
check_in: {beacon: driveway}
input_boolean: {guests: {name: Guests are staying}}
mqtt_sensor: {temperature: {state_topic: temperature, unit_of_measurement: °C}}
history: {}
mqtt_light: {lamp: {schema: json, command_topic: lamp/set, state_topic: lamp, supported_color_modes: [color_temp, hs], area: Study}}
mqtt_lock: {back: {command_topic: back/set, area: Study}}
mqtt_cover: {blind: {command_topic: blind/set, set_position_topic: blind/position, position_topic: blind/position, device_class: blind, area: Study}}
mqtt_climate: {heating: {temperature_command_topic: heating/set, mode_command_topic: heating/mode, area: Study}}
mqtt_binary_sensor: {leak: {state_topic: leak, device_class: moisture, area: Cellar}}
input_select: {mood: {options: [Calm, Party]}}
input_number: {level: {min: 1, max: 5}}
automations:
  - alias: Welcome
    triggers: [{trigger: state, entity_id: input_boolean.guests}]
    conditions: [{condition: state, entity_id: input_select.mood, state: Party}]
    actions: [{action: light.turn_on, target: {entity_id: light.lamp}}]
"""


class Page(Browser):
    def setUp(self):
        super().setUp()
        self.start(MORE)

    def test_the_door_opens_warns_and_closes(self):
        self.go("/")
        self.find("[name=secret]").send_keys("wrong", Keys.ENTER)
        self.sees("neither the password")
        self.photograph("login")
        self.log_in(PASSWORD)
        self.assertNotIn("People", self.find("nav").text)
        self.ask("POST", "/api/owntracks", {"_type": "location", "lat": 47.1, "lon": 8.2, "tst": int(time.time())}, basic("mira", PHONE))
        self.ask("POST", "/api/v1/checkin", headers=basic("mira", PHONE))
        self.sees("In since")
        self.assertNotIn("Simulate", self.find("main").text)
        self.press("Mira's arrival")
        self.press("Press Mira simulate exit")
        self.press("Close this")
        self.sees("Ready to open\n: yes")
        self.press("Main")
        self.find("dialog select").send_keys("2 min")
        self.press("Close this")
        self.find("[data-command=OPEN]").send_keys(Keys.ENTER)
        self.sees("Opening", ".state")
        self.sees("Closes in ")
        eventually("the door to be drawn rising", lambda: self.find(".leaf").rect["y"] < self.find(".doorway").rect["y"] - 15)
        self.photograph("home")
        self.find(".hold").send_keys(Keys.SPACE)
        eventually("the hold", lambda: self.find(".hold").is_selected())
        self.find("[data-command=CLOSE]").click()
        self.sees("Warning: closes in")
        self.photograph("warning")
        self.sees("Closed", ".state")
        self.find("[href='#journal']").click()
        self.sees("is closing: the household asked on the web page")
        self.photograph("journal")
        self.stop()
        self.sees("Out of touch")
        self.start(MORE)
        eventually("the page to be back", lambda: not self.browser.find_element("id", "banner").text)

    def test_a_guest_gets_a_pin_and_sees_nothing_but_the_keypad(self):
        name = "<script>alert(1)</script><img src=x>"
        self.log_in()
        self.publish("temperature", "<img src=x>")
        self.sees("<img src=x> °C")
        self.find("[href='#people']").click()
        self.find("[name=name]").send_keys(name)
        self.find("[name=uses]").send_keys("2", Keys.ENTER)
        self.sees("Choose a door.")
        self.find("[name=door][value=main]").send_keys(Keys.SPACE, Keys.ENTER)
        pin = self.find(".digits").text
        self.sees(name, "#pin-list")
        self.photograph("pins")
        self.assertEqual(self.browser.find_elements("css selector", "img[src=x]"), [])
        self.find("[href='#setup']").click()
        self.find("#logout").click()
        self.find("[href='/keypad']").click()
        self.find(".keys button")
        for digit in pin:
            self.browser.find_element("xpath", f"//button[text()='{digit}']").click()
        self.photograph("keypad")
        self.find("[value=OPEN]").click()
        self.sees("told to open")
        self.assertEqual(json.loads(self.hubd("log", "--by", name, "--json"))["action"], "open")

    def test_setting_up(self):
        self.browser.execute_cdp_cmd("Browser.grantPermissions", {"permissions": ["geolocation"]})
        self.browser.execute_cdp_cmd("Emulation.setGeolocationOverride", {"latitude": 47.25, "longitude": -8.5, "accuracy": 9})
        self.log_in()
        self.assertEqual(self.browser.execute_cdp_cmd("Page.getAppManifest", {})["errors"], [])
        self.find("[href='#setup']").click()
        self.sees("latitude: 47.1\n    longitude: 8.2\n    radius: 150m")
        self.press("Use my position")
        self.sees("latitude: 47.250000\n    longitude: -8.500000\n    radius: 150m")
        self.photograph("setup")
        self.sees("Home is set in the configuration")
        self.press("People")
        self.press("Set up Mira")
        self.press("Show the phone's code")
        self.find("canvas")

    def test_home_is_saved_and_moved(self):
        self.start(house=re.sub(r"\n(geofence|arrival):.*", "", HOUSE))
        self.log_in()
        self.find("[href='#setup']").click()
        self.field("Latitude", "#fence").send_keys("147")
        self.sees("The latitude must be a number from -90 to 90.")
        self.field("Latitude", "#fence").send_keys(Keys.CONTROL, "a", Keys.NULL, "47.5")
        self.field("Longitude", "#fence").send_keys("8.25")
        for radius in "80", "120":
            self.field("Radius", "#fence").send_keys(Keys.CONTROL, "a", Keys.NULL, radius)
            starts = self.log().count("Connected")
            self.press("Save it as home")
            self.sees("Saved.", "#toast")
            self.assertIn(f"{radius}m", (self.folder / "data/made/geofence/home.yaml").read_text())
            eventually("the hub to start afresh", lambda starts=starts: self.log().count("Connected") > starts)
            self.browser.refresh()
            self.sees("Save it as home")
            self.assertEqual([self.field(label, "#fence").get_property("value") for label in ("Latitude", "Radius")], ["47.5", radius])
        self.photograph("home-saved")

    def test_each_domain_has_its_control_and_says_how_a_command_went(self):
        self.log_in()
        self.control("Lamp").send_keys(Keys.SPACE)
        self.sees("Waiting…", "#rooms")
        self.publish("lamp", '{"state": "ON", "brightness": 128, "color_mode": "color_temp", "color_temp": 300}')
        self.sees("On · 50%")
        self.assertNotIn("Waiting", self.find("#rooms").text)
        self.control("Level").send_keys(Keys.CONTROL, "a", Keys.NULL, "9", Keys.ENTER)
        self.sees("must be a number from 1 to 5")
        self.control("Mood").send_keys("Party")
        self.becomes("input_select.mood", "Party")
        for _ in range(2):
            self.control("Raise Heating").click()
        eventually("the target", lambda: self.api("GET", "entities/climate.heating")["entity"]["attributes"]["temperature"] == 23)
        self.hubd("call", "lock.lock", "lock.back")
        self.sees("Locked", "#rooms")
        self.control("Unlock Back").click()
        self.photograph("confirm")
        self.find("#confirm [value='']").send_keys(Keys.ENTER)
        self.assertNotEqual(self.state("lock.back"), "unlocked")
        self.control("Unlock Back").click()
        self.find("#confirm .primary").click()
        self.becomes("lock.back", "unlocked")
        self.publish("leak", "ON")
        self.sees("Leak\nWet · Cellar", "#attention")
        self.find("[href='#cover.blind']").click()
        self.control("Position", "dialog").send_keys(Keys.END)
        self.becomes("cover.blind", "open")
        self.find("#close").send_keys(Keys.ESCAPE)
        self.find("[href='#light.lamp']").click()
        self.assertTrue(all(self.control(label, "dialog") for label in ("Brightness", "Warmth", "Colour")))
        self.find("#star").click()
        self.find(".chart .tone-0")
        self.photograph("light")
        self.browser.back()
        self.sees("Lamp", "#favourites")
        self.photograph("rooms")

    def test_the_master_moves_an_entity_into_a_room_and_a_login_sees_only_that(self):
        self.log_in()
        for value in ("18", "21.5", "19"):
            self.publish("temperature", value)
        self.find("#search").send_keys("temp")
        self.sees("1 found")
        self.photograph("search")
        self.find("#found a").click()
        self.sees("Lowest 18 °C, highest 21.5 °C", "dialog")
        self.find("dialog summary").click()
        self.find("[name=title]").send_keys(" <b>")
        self.find("[name=area]").send_keys("Cellar", Keys.ENTER)
        self.sees("Saved.", "dialog")
        self.photograph("sensor")
        self.find("#close").click()
        self.find("[href='#people']").click()
        self.find("[name=login]").send_keys("Anna")
        self.press("Only some rooms")
        self.find("[name=room][value=Cellar]").send_keys(Keys.SPACE)
        self.press("Add it")
        password = self.find("#made-login pre").text
        self.photograph("logins")
        self.press("Set up", "nav")
        self.find("#logout").click()
        self.find("[name=user]").send_keys("Anna", Keys.TAB, password, Keys.ENTER)
        self.sees("Temperature <b>\n19 °C", "#rooms")
        self.assertNotRegex(self.find("body").text, "Study|Main|People|Automations")

    def test_a_trace_shows_the_condition_that_said_no_and_a_door_who_opened_it(self):
        self.log_in()
        self.control("Guests are staying").click()
        self.becomes("input_boolean.guests", "on")
        self.find("[href='#automations']").click()
        self.sees("not run", "#automation-list")
        self.photograph("automations")
        self.find("#automation-list a").click()
        self.sees("Not run: only while Mood is Party; it was Calm", "#week")
        self.photograph("trace")
        self.hubd("door", "open")
        self.go("/#cover.main")
        self.sees("asked on the command line", "dialog")
        self.photograph("door")

    def test_an_empty_house_says_what_to_do(self):
        self.start(house="")
        self.go("/")
        self.find("[name=secret]").send_keys(PASSWORD, Keys.ENTER)
        self.sees("Nothing here yet")
        self.photograph("empty")

    def test_set_up_shows_a_code_for_apple_home_that_can_be_scanned(self):
        self.start(f"homekit: {{listen: '127.0.0.1:{free_port()}', code: 031-45-154, include: {{entities: [light.gone]}}}}")
        self.log_in()
        self.go("/#setup")
        self.sees("031-45-154", "#homekit")
        self.sees("light.gone", "#homekit")
        self.browser.set_window_size(900, 1400)

        def scan():
            """The cards above it fill later, and may move it while it is photographed."""
            self.control("QR code for the Home app").screenshot(str(self.folder / "code.png"))
            return subprocess.run(["zbarimg", "--quiet", "--raw", self.folder / "code.png"], capture_output=True, text=True, check=False).stdout.strip()

        self.assertEqual(eventually("a code that scans", scan), self.api("GET", "homekit")["link"])
        self.photograph("homekit")
