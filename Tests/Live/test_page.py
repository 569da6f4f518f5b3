"""The page in headless Chromium. With SCREENSHOTS=FOLDER it also saves each page, in both widths and themes."""

import json
import os
import subprocess
import time

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys

from harness import eventually, free_port
from house import MASTER, PASSWORD, PHONE, Site, basic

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


def unless_redrawn(look):
    """The page may replace an element between finding it and asking about it. The look then finds nothing, and is tried again."""
    def attempt():
        try:
            return look()
        except StaleElementReferenceException:
            return None
    return attempt


class Page(Site):
    def setUp(self):
        super().setUp()
        self.start(MORE)
        options = webdriver.ChromeOptions()
        for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "no-proxy-server", "hide-scrollbars",
                     "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.browser = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.addCleanup(self.browser.quit)

    def tearDown(self):
        # A refusal shows as a failed request. Anything else is a script's error or a breach of the content policy.
        self.assertEqual([line for line in self.browser.get_log("browser") if line["source"] not in ("network", "recommendation", "rendering")], [])

    def find(self, selector):
        """The page may replace the element before it is used. What was asked of it then goes to its successor."""
        element = eventually(selector, unless_redrawn(lambda: [e for e in self.browser.find_elements("css selector", selector) if e.is_displayed()]))[0]
        execute = element._execute

        def execute_on_current(command, params=None):
            try:
                return execute(command, params)
            except StaleElementReferenceException:
                return self.find(selector)._execute(command, params)

        element._execute = execute_on_current
        return element

    def sees(self, text, within="body"):
        eventually(text, lambda: text in self.browser.execute_script("return document.querySelector(arguments[0])?.innerText ?? ''", within))

    def go(self, path):
        self.browser.get(f"http://127.0.0.1:{self.port}{path}")

    def log_in(self, secret=MASTER):
        self.go("/")
        self.find("[name=secret]").send_keys(secret, Keys.ENTER)
        self.sees("Closed", ".state")

    def control(self, label, within="main"):
        return self.find(f'{within} [aria-label="{label}"]')

    def becomes(self, entity, state):
        eventually(f"{entity} to be {state}", lambda: self.state(entity) == state)

    def photograph(self, name):
        """At phone width nothing may stick out sideways, and each control needs a name for a screen reader."""
        folder = os.environ.get("SCREENSHOTS")

        def survey():
            controls = self.browser.find_elements("css selector", "dialog[open] :is(button, input, select)") or self.browser.find_elements("css selector", "button, input, select")
            return {"nameless": [element.get_attribute("outerHTML") for element in controls if not element.accessible_name
                                 and self.browser.execute_script("return arguments[0].checkVisibility()", element)]}

        self.assertEqual(eventually("the controls", unless_redrawn(survey))["nameless"], [])
        for width, height in [(360, 780), (1200, 800)] if folder else [(320, 640)]:
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                         {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
            self.assertLessEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), width)
            for theme in ("light", "dark") if folder else ():
                self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": theme}]})
                self.browser.execute_script("scrollTo(0, 0); document.activeElement.blur()")
                self.browser.save_screenshot(f"{folder}/{name}-{width}-{theme}.png")
        self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def test_the_door_opens_warns_and_closes(self):
        self.go("/")
        self.find("[name=secret]").send_keys("wrong", Keys.ENTER)
        self.sees("neither the password")
        self.photograph("login")
        self.log_in(PASSWORD)
        self.assertNotIn("PINs", self.find("nav").text)
        self.ask("POST", "/api/owntracks", {"_type": "location", "lat": 47.1, "lon": 8.2, "tst": int(time.time())}, basic("mira", PHONE))
        self.ask("POST", "/api/v1/checkin", headers=basic("mira", PHONE))
        self.sees("In since")
        self.find("#arrivals button").click()
        self.sees("Ready to open\n: yes")
        self.find("select").send_keys("2 min")
        self.find("[data-command=OPEN]").send_keys(Keys.ENTER)
        self.sees("Opening", ".state")
        self.sees("Closes in ")
        eventually("the door to be drawn rising", lambda: self.find(".leaf").rect["y"] < self.find(".doorway").rect["y"] - 40)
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
        self.find("[href='#pins']").click()
        self.find("[name=name]").send_keys(name)
        self.find("[name=uses]").send_keys("2", Keys.ENTER)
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
        self.find("#locate").click()
        self.sees("latitude: 47.250000\n    longitude: -8.500000\n    radius: 100m")
        self.find("#phones button").click()
        self.find("canvas")
        self.photograph("setup")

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
        self.find("[href='#setup']").click()
        self.find("[name=login]").send_keys("Anna")
        self.find("#new-login summary").click()
        self.find("[name=room][value=Cellar]").click()
        self.find("[value=logins]").click()
        password = self.find("#made-login pre").text
        self.photograph("logins")
        self.find("#logout").click()
        self.find("[name=user]").send_keys("Anna", Keys.TAB, password, Keys.ENTER)
        self.sees("Temperature <b>\n19 °C", "#rooms")
        self.assertNotRegex(self.find("body").text, "Study|Main|PINs|Automations")

    def test_a_trace_shows_the_condition_that_said_no_and_a_door_who_opened_it(self):
        self.log_in()
        self.control("Guests are staying").click()
        self.becomes("input_boolean.guests", "on")
        self.find("[href='#automations']").click()
        self.sees("not run", "#automation-list")
        self.photograph("automations")
        self.find("#automation-list a").click()
        self.sees("input_select.mood", ".step.problem")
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
        self.find("#homekit canvas").screenshot(str(self.folder / "code.png"))
        scanned = subprocess.run(["zbarimg", "--quiet", "--raw", self.folder / "code.png"], capture_output=True, text=True, check=False)
        self.assertEqual(scanned.stdout.strip(), self.api("GET", "homekit")["link"])
        self.photograph("homekit")
