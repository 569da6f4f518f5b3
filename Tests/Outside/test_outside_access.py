"""Follows docs/guides/outside.md with the real programs. It needs root, and changes nothing on the machine.

Usage: HUBD=.build/release/hubd /usr/bin/python3 -B Tests/Outside/test_outside_access.py [VPN] [Proxy]
"""

import base64
import contextlib
import http.client
import http.server
import json
import re
import socket
import threading
import unittest
import urllib.parse
from pathlib import Path

import websocket
import world
from harness import eventually, running, running_hub
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from world import WORK, on, shell

GUIDE = Path(__file__).resolve().parents[2] / "docs/guides/outside.md"
PASSWORD, PHONE_PASSWORD, PIN, MASTER_PIN = "mira's own password", "the-password-of-a-phone", "58203917", "90817263"
HOUSE = f"""
hub: {{data: /var/lib/hubd}}
people:
  mira: {{password: {PHONE_PASSWORD}}}
geofence:
  home: {{latitude: 47.1, longitude: 8.2, radius: 100m}}
door_sensor:
  reed: {{simulated: {{}}}}
garage:
  main: {{relay: {{simulated: {{}}}}, closed_sensor: reed, master_pin: {MASTER_PIN}}}
input_boolean:
  tapped: {{}}
  hooked: {{}}
input_text:
  note: {{}}
notify:
  mira: {{person: mira, events: [stuck], webhook: "http://{world.SERVERS}:8000/"}}
automation:
  - triggers: {{trigger: event, event_type: mobile_app_notification_action}}
    actions: {{action: input_boolean.turn_on, target: {{entity_id: input_boolean.tapped}}}}
  - triggers: {{trigger: webhook, webhook_id: only-from-the-house}}
    actions: {{action: input_boolean.toggle, target: {{entity_id: input_boolean.hooked}}}}
"""


def text_of(section):
    return GUIDE.read_text().split(f"\n## {section}\n")[1].split("\n## ")[0]


def blocks(section, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(section), re.MULTILINE | re.DOTALL)


def write(text, before="", after=""):
    """Writes a block to the file that its first line names."""
    path = Path(re.match(r"# ([^\s,]+)", text)[1])
    path.write_text(before + text + after)
    return path


@contextlib.contextmanager
def opened(host, method, url, body=None, headers=None):
    place = urllib.parse.urlsplit(url)
    link = (http.client.HTTPSConnection(place.netloc, timeout=15, context=world.trust()) if place.scheme == "https"
            else http.client.HTTPConnection(place.netloc, timeout=15))
    with contextlib.closing(link):
        with on(host):
            link.request(method, place.path, None if body is None else json.dumps(body), {"Content-Type": "application/json"} | (headers or {}))
        with link.getresponse() as answer:
            yield answer


def ask(*request, **options):
    with opened(*request, **options) as answer:
        answer.text = answer.read().decode()
        return answer


def certificate(name, port):
    """The serial number that the phone gets, or None while it gets none that it trusts."""
    try:
        with on("phone"), socket.create_connection((name, port), 5) as plain, world.trust().wrap_socket(plain, server_hostname=name) as link:
            return link.getpeercert()["serialNumber"]
    except OSError:
        return None


def basic(password):
    return {"Authorization": "Basic " + base64.b64encode(f"mira:{password}".encode()).decode()}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def state(entity):
    return shell(f"hubd states {entity}")


class Inbox(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.notifications.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


class Way:
    """What must work by either way."""

    @classmethod
    def build(cls, forwarded, names):
        world.empty("/etc/hubd", "/var/lib/hubd", "/etc/wireguard", "/etc/letsencrypt", "/etc/caddy")
        shell("install -d -o hubd -g hubd -m 700 /var/lib/hubd")
        cls.enterClassContext(world.network(forwarded))
        cls.enterClassContext(world.name_server(names))
        cls.enterClassContext(world.authority())
        cls.inbox = cls.enterClassContext(http.server.HTTPServer((world.SERVERS, 8000), Inbox))
        cls.inbox.notifications = []
        threading.Thread(target=cls.inbox.serve_forever, args=[0.05], daemon=True).start()
        cls.addClassCleanup(cls.inbox.shutdown)

    @classmethod
    def start_hub(cls):
        [text] = blocks(cls.section, "yaml")
        cls.url, log = re.search(r"url: (\S+)", text)[1], WORK / "hub.log"
        with on("hub"):
            cls.enterClassContext(running_hub("hubd", write(text, after=HOUSE), log=log, user="hubd", group="hubd", extra_groups=[], cwd="/"))
        eventually(log.read_text, lambda: "Connected" in log.read_text(), 20)
        shell(f'echo "{PASSWORD}" | hubd login add mira --password; echo {PIN} | hubd pin add Courier --ask')
        cls.token = re.search(r"hubd-token-\S+", shell("hubd token add script"))[0]
        options = webdriver.ChromeOptions()
        for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "no-proxy-server", "disable-background-networking",
                     "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE hub.example"):
            options.add_argument(f"--{flag}")
        with on("phone"):
            cls.browser = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        cls.addClassCleanup(cls.quit_browser)

    @classmethod
    def quit_browser(cls):
        with on("phone"):
            cls.browser.quit()

    def setUp(self):
        # The browser's driver listens on the phone's loopback.
        self.enterContext(on("phone"))
        shell("hubd pin unlock")

    def whole_page(self):
        """Called before a test that needs more than the routes of phones and guests."""

    def call(self, action, **data):
        """Calls an action from inside the house."""
        answer = ask("guest", "POST", f"{self.at_home}/api/services/{action}", data, bearer(self.token))
        self.assertEqual(answer.status, 200, answer.text)

    def find(self, selector):
        return eventually(selector, lambda: [e for e in self.browser.find_elements("css selector", selector) if e.is_displayed()], 15)[0]

    def sees(self, text):
        def page():
            return self.browser.execute_script("return document.body.innerText")

        eventually(lambda: f"{text} in {page()}", lambda: text in page(), 15)

    def log_in(self, host, secret=PASSWORD, headers=None):
        return ask(host, "POST", f"{self.url}/api/login", {"name": "mira", "secret": secret}, {"Origin": self.url} | (headers or {}))

    def hears_a_change(self, receive):
        self.call("input_text/set_value", entity_id="input_text.note", value=self.id())
        eventually("the change", lambda: self.id() in str(receive()), 15)

    def test_a_browser_signs_in_and_is_kept_up_to_date(self):
        self.whole_page()
        self.browser.get(self.url)
        self.find("[name=user]").send_keys("mira")
        self.find("[name=secret]").send_keys(PASSWORD, Keys.ENTER)
        self.sees("Closed")
        [cookie] = self.browser.get_cookies()
        self.assertEqual((cookie["secure"], cookie["httpOnly"], cookie["sameSite"]), (True, True, "Strict"))
        self.assertEqual(ask("guest", "POST", f"{self.at_home}/api/keypad", {"pin": PIN, "command": "OPEN"}).status, 200)
        self.sees("Opening")

    def test_another_sites_page_is_refused(self):
        self.whole_page()
        cookie = {"Cookie": self.log_in("phone").headers["Set-Cookie"].split(";")[0]}
        for origin, status in [(self.url, 200), ("https://other.example", 403), ("https://hub.example:444", 403), ("null", 403)]:
            headers = cookie | {"Origin": origin, "X-Forwarded-Host": origin.removeprefix("https://")}
            self.assertEqual(ask("phone", "POST", f"{self.url}/api/favourites/cover.main", {}, headers).status, status, origin)

    def test_home_assistants_websocket(self):
        self.whole_page()
        [url] = re.findall(r"wss://[\w.:/]+", text_of(self.section))
        for token, verdict in [("hubd-token-wrong", "auth_invalid"), (self.token, "auth_ok")]:
            link = websocket.create_connection(url, timeout=15, sslopt={"ca_certs": str(world.TRUSTED)})
            self.addCleanup(link.shutdown)
            self.assertIn("auth_required", link.recv())
            link.send(json.dumps({"type": "auth", "access_token": token}))
            self.assertIn(verdict, link.recv())
        link.send(json.dumps({"id": 1, "type": "subscribe_events", "event_type": "state_changed"}))
        self.assertTrue(json.loads(link.recv())["success"])
        self.hears_a_change(link.recv)

    def test_owntracks_reports_to_the_address_in_its_code(self):
        code = re.search(r"inline=(\S+)", shell("hubd phone mira"))[1]
        settings = json.loads(base64.b64decode(urllib.parse.unquote(code)))
        self.assertEqual(settings["url"], f"{self.url}/api/owntracks")
        position = {"_type": "location", "lat": 47.2, "lon": 8.2, "tst": int(shell("date +%s"))}
        self.assertEqual(ask("phone", "POST", settings["url"], position, basic(settings["password"])).status, 200)
        self.assertIn("not_home", state("person.mira"))

    def test_a_notifications_button_works_once(self):
        self.call("notify/mira", message="Well?", data={"actions": [{"action": "YES", "title": "Yes"}]})
        url = eventually("the notification", lambda: self.inbox.notifications, 15)[0]["actions"][0]["url"]
        self.assertEqual([ask("phone", method, url).status for method in ("GET", "POST", "POST")], [200, 200, 410])
        self.assertRegex(state("input_boolean.tapped"), r"\bon\b")

    def guesses_lock_only_the_guesser(self, guesser, address_of_phone):
        def report(host, secret, headers):
            return ask(host, "POST", f"{self.url}/api/owntracks", {}, basic(secret) | headers)

        def forged(address):
            return {"X-Forwarded-For": address, "X-Real-IP": address, "Forwarded": f"for={address}"}

        self.whole_page()
        for attempt, right in [(report, PHONE_PASSWORD), (self.log_in, PASSWORD)]:
            for guess in range(5):
                answer = attempt(guesser, f"wrong {guess} of {self.id()}", forged(f"198.51.100.{guess}"))
                self.assertRegex(answer.text, "login_required|wrong_pin")
            for address in ("198.51.100.9", address_of_phone, "127.0.0.1"):
                self.assertIn("locked_out", attempt(guesser, right, forged(address)).text)
            self.assertEqual(attempt("phone", right, {}).status, 200)


class VPN(Way, unittest.TestCase):
    section = "By a VPN"

    @classmethod
    def setUpClass(cls):
        cls.build("udp dport 51820", {"home": world.ROUTER, "hub": world.HUB})
        tunnel, certbot = blocks(cls.section, "sh")
        write(blocks(cls.section, "ini")[0].replace("YOUR_KEY", world.DNS_KEY)).chmod(0o600)
        Path("/etc/letsencrypt/cli.ini").write_text(f"server = {world.DIRECTORY}\nagree-tos = true\nregister-unsafely-without-email = true\n"
                                                    "dns-rfc2136-propagation-seconds = 0\n")
        with on("hub"):
            shell(re.sub(r"^apt .*", "", tunnel).replace("systemctl enable --now wg-quick@", "wg-quick up "))
            shell(certbot)
        with on("phone"):
            shell("wg-quick up phone")
        cls.start_hub()
        cls.at_home = cls.url

    def test_nothing_answers_without_the_vpn(self):
        with on("stranger"):
            self.assertEqual([port for port in (80, 443, 8123, 8484) if world.is_listening(world.ROUTER, port)], [])

    def test_a_guest_on_the_wifi_gets_the_keypad(self):
        self.assertIn("Your PIN", ask("guest", "GET", f"{self.url}/keypad").text)

    def test_guesses_lock_only_the_guesser_whatever_address_they_claim(self):
        self.guesses_lock_only_the_guesser("guest", "10.8.0.2")

    def test_the_hub_serves_a_renewed_certificate_and_open_pages_go_on(self):
        old = certificate("hub.example", 8484)
        with opened("phone", "GET", f"{self.url}/api/events", headers=bearer(self.token)) as stream:
            with on("hub"):
                shell("certbot renew --force-renewal --no-random-sleep-on-renew")
            new = int(shell("openssl x509 -noout -serial -in /etc/letsencrypt/live/hub.example/cert.pem").removeprefix("serial="), 16)
            self.assertNotEqual(new, int(old, 16))
            eventually("the new certificate", lambda: all(int(certificate("hub.example", port) or "0", 16) == new for port in (8484, 8123)), 20)
            self.hears_a_change(stream.readline)


class Proxy(Way, unittest.TestCase):
    section = "By a reverse proxy"
    at_home = f"http://{world.HUB}:8484"
    options = f"{{\n\tacme_ca {world.DIRECTORY}\n}}\n"

    @classmethod
    def setUpClass(cls):
        cls.build("tcp dport { 80, 443 }", {"hub": world.ROUTER, "api.hub": world.ROUTER})
        cls.narrow, cls.whole = blocks(cls.section, "caddyfile")
        cls.caddyfile, log = write(cls.narrow, before=cls.options), WORK / "caddy.log"
        with on("hub"):
            cls.enterClassContext(running("caddy", "run", "--config", cls.caddyfile, log=log))
        cls.start_hub()
        eventually(log.read_text, lambda: certificate("hub.example", 443), 30)

    def setUp(self):
        super().setUp()
        self.load(self.narrow)

    def load(self, text):
        if self.caddyfile.read_text() != self.options + text:
            with on("hub"):
                shell(f"caddy reload --config {write(text, before=self.options)}")

    def whole_page(self):
        self.load(self.whole)
        eventually("the API's certificate", lambda: certificate("api.hub.example", 443), 30)

    def test_a_guest_uses_the_keypad_from_the_road(self):
        self.browser.get(f"{self.url}/keypad")
        self.find(".keys button")
        self.find("#pin").send_keys(PIN, Keys.ENTER)
        self.sees("The door has been told to open.")
        statuses = self.browser.execute_script("return performance.getEntriesByType('resource').map((file) => file.responseStatus)")
        self.assertEqual(set(statuses), {200})

    def test_the_first_caddyfile_keeps_the_page_and_its_passwords_out_of_reach(self):
        for path in ("/", "/api/state", "/api/events", "/metrics", "/api/buttons/../state", "/api/buttons/%2e%2e/state"):
            self.assertEqual(ask("stranger", "GET", self.url + path, headers=bearer(self.token)).status, 404, path)
        self.assertEqual(self.log_in("stranger").status, 404)
        # Caddy passes these on, and the hub must not tell a right secret from a wrong one on them.
        for path in ("/api/owntracks", "/api/keypad", "/api/buttons/a/b/c", "/api/state/../owntracks", "/api/state%00/../owntracks"):
            for secret in (MASTER_PIN, "11112222"):
                self.assertIn("no such route", ask("stranger", "GET", self.url + path, headers=bearer(secret)).text, path)

    def test_guesses_lock_only_the_guesser_whatever_address_they_claim(self):
        self.guesses_lock_only_the_guesser("stranger", world.PHONE)

    def test_the_hub_ignores_a_forged_address_that_the_proxy_passes_on(self):
        self.whole = self.whole.replace(":8484\n", ":8484 {\n\t\ttrusted_proxies 0.0.0.0/0\n\t}\n")
        self.assertIn("trusted_proxies", self.whole)
        self.guesses_lock_only_the_guesser("stranger", world.PHONE)

    def test_a_webhook_for_the_house_ignores_the_road(self):
        self.whole_page()
        for url in (self.url, "https://api.hub.example"):
            ask("stranger", "POST", f"{url}/api/webhook/only-from-the-house", {}, {"X-Forwarded-For": world.GUEST})
            self.assertRegex(state("input_boolean.hooked"), r"\boff\b")
        ask("guest", "POST", f"{self.at_home}/api/webhook/only-from-the-house", {})
        self.assertRegex(state("input_boolean.hooked"), r"\bon\b")

    def test_caddy_renews_its_certificate(self):
        old = certificate("hub.example", 443)
        config = json.loads(shell(f"caddy adapt --config {self.caddyfile} 2>/dev/null"))
        # This makes any certificate due. A Caddyfile cannot say it.
        for policy in config["apps"]["tls"]["automation"]["policies"]:
            policy["renewal_window_ratio"] = 1
        self.caddyfile.write_text(json.dumps(config))
        with on("hub"):
            shell(f"cp {self.caddyfile} {WORK}/due.json; caddy reload --config {WORK}/due.json")
        eventually("a new certificate", lambda: certificate("hub.example", 443) not in (None, old), 30)
        self.assertEqual(ask("phone", "GET", f"{self.url}/keypad").status, 200)


if __name__ == "__main__":
    world.isolate()
    unittest.main()
