"""The page in headless Chromium. With SCREENSHOTS=FOLDER it also saves each page, in both widths and themes."""

import json
import os
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys

from house import MASTER, PASSWORD, PHONE, Site, basic, eventually

MORE = """
check_in: {beacon: driveway}
input_boolean: {guests: {name: Guests are staying}}
mqtt_sensor: {temperature: {state_topic: temperature, unit_of_measurement: °C}}
"""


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
        self.assertEqual([line for line in self.browser.get_log("browser") if line["source"] not in ("network", "recommendation")], [])

    def find(self, selector):
        return eventually(selector, lambda: [e for e in self.browser.find_elements("css selector", selector) if e.is_displayed()])[0]

    def sees(self, text, within="body"):
        eventually(text, lambda: text in self.browser.execute_script("return document.querySelector(arguments[0])?.innerText ?? ''", within))

    def go(self, path):
        self.browser.get(f"http://127.0.0.1:{self.port}{path}")

    def log_in(self, secret=MASTER):
        self.go("/")
        self.find("[name=secret]").send_keys(secret, Keys.ENTER)
        self.sees("Closed", ".state")

    def photograph(self, name):
        """At phone width nothing may stick out sideways."""
        folder = os.environ.get("SCREENSHOTS")
        for width, height in [(390, 844), (1100, 760)] if folder else [(320, 640)]:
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
        nameless = [element.get_attribute("outerHTML") for element in self.browser.find_elements("css selector", "button, input, select")
                    if element.is_displayed() and not element.accessible_name]
        self.assertEqual(nameless, [])
        self.assertEqual(self.browser.execute_cdp_cmd("Page.getAppManifest", {})["errors"], [])
        self.find("[href='#setup']").click()
        self.find("#locate").click()
        self.sees("latitude: 47.250000\n    longitude: -8.500000\n    radius: 100m")
        self.find("#phones button").click()
        self.find("canvas")
        self.photograph("setup")
