"""The page in headless Chromium. With SCREENSHOTS=FOLDER a test also saves each view, in three widths and both themes."""

import os

from harness import eventually
from house import MASTER, Site
from selenium import webdriver
from selenium.common.exceptions import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    StaleElementReferenceException,
)
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select


def unless_redrawn(look):
    """The page may replace an element between finding it and asking about it. The look then finds nothing, and is tried again."""
    def attempt():
        try:
            return look()
        except StaleElementReferenceException:
            return None
    return attempt


class Browser(Site):
    size = None

    def setUp(self):
        super().setUp()
        options = webdriver.ChromeOptions()
        for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "no-proxy-server", "hide-scrollbars",
                     "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.browser = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.addCleanup(self.browser.quit)
        if self.size:
            self.resize(*self.size)

    def tearDown(self):
        # A refusal shows as a failed request. Anything else is a script's error or a breach of the content policy.
        self.assertEqual([line for line in self.browser.get_log("browser") if line["source"] not in ("network", "recommendation", "rendering")], [])

    def find(self, selector):
        """The page may replace the element before it is used. What was asked of it then goes to its successor."""
        element = eventually(lambda: f"{selector} in {self.browser.page_source[:300]}\n{self.browser.get_log('browser')}\n{self.log()[-1000:]}",
                             unless_redrawn(lambda: [e for e in self.browser.find_elements("css selector", selector) if e.is_displayed()]))[0]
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
        selector = f'{within} [aria-label="{label}"]'
        self.find(selector)
        # The driver would scroll it only as far as the bar of pages, which then takes the click.
        self.browser.execute_script("document.querySelector(arguments[0])?.scrollIntoView({ block: 'center' })", selector)
        return self.find(selector)

    def becomes(self, entity, state):
        eventually(f"{entity} to be {state}", lambda: self.state(entity) == state)

    def press(self, words, within="body"):
        """Clicks the button or the fold that begins with these words, in the dialog on top if one is open."""
        script = """
            const top = ["#confirm", "#picker", "#sheet", "#detail"].map((id) => document.querySelector(id)).find((dialog) => dialog?.open);
            const place = arguments[1] === "body" ? top ?? document.body : document.querySelector(arguments[1]);
            const found = [...place?.querySelectorAll("button, summary, a") ?? []].find((element) =>
              element.checkVisibility() && !element.ariaBusy && [element.innerText, element.ariaLabel].some((text) => text?.startsWith(arguments[0])));
            found?.scrollIntoView({ block: "center" });
            return found;"""

        def click():
            found = self.browser.execute_script(script, words, within)
            try:
                return found and (found.click() or True)
            except (ElementClickInterceptedException, ElementNotInteractableException):
                return False

        eventually(words, unless_redrawn(click))

    def field(self, label, within="#sheet"):
        """The last control whose label begins with these words."""
        script = """return [...document.querySelectorAll(`${arguments[1]} label`)].filter((label) => label.checkVisibility() && label.innerText.startsWith(arguments[0]))
            .at(-1)?.querySelector("input, select, textarea")"""
        return eventually(label, lambda: self.browser.execute_script(script, label, within))

    def choose(self, label, option, within="#sheet"):
        eventually(option, unless_redrawn(lambda: Select(self.field(label, within)).select_by_visible_text(option) or True))

    def set_time(self, label, value, within="#sheet"):
        """A phone shows a picker of its own here, which a test cannot reach."""
        self.browser.execute_script("arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))", self.field(label, within), value)

    def resize(self, width, height):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def photograph(self, name):
        """At phone width nothing may stick out sideways, and each control needs a name for a screen reader."""
        folder = os.environ.get("SCREENSHOTS")

        def nameless():
            nodes = self.browser.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
            roles = ("button", "textbox", "searchbox", "combobox", "switch", "checkbox", "slider", "spinbutton", "link")
            return [node["role"]["value"] for node in nodes if not node["ignored"] and node["role"]["value"] in roles and not node["name"]["value"]]

        self.assertEqual(nameless(), [], name)
        overhang = """return [document.documentElement, ...document.querySelectorAll("dialog[open]")].filter((box) => box.scrollWidth > box.clientWidth)
            .map((box) => [...box.querySelectorAll("*")].findLast((part) => part.getBoundingClientRect().right > innerWidth)?.outerHTML.slice(0, 200) ?? box.id)"""
        for width, height in [(390, 844), (820, 1100), (1300, 850)] if folder else [(320, 640)]:
            self.resize(width, height)
            eventually(lambda: f"{name} to fit: {self.browser.execute_script(overhang)}", lambda: not self.browser.execute_script(overhang), seconds=10)
            for theme in ("light", "dark") if folder else ():
                self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": theme}]})
                self.browser.execute_script("scrollTo(0, 0)")
                self.browser.save_screenshot(f"{folder}/{name}-{width}-{theme}.png")
        if self.size:
            self.resize(*self.size)
        else:
            self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
