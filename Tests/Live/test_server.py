"""The routes and their lock, phones, and notifications."""

import base64
import csv
import email.header
import io
import json
import re
import socket
import sqlite3
import ssl
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

from harness import eventually, free_port
from house import HOUSE, MASTER, PASSWORD, PHONE, Site, basic, bearer, checksum, serve

DOCUMENTED = re.findall(r"^\| `(GET|POST|DELETE) (/\S+)`", (Path(__file__).parents[2] / "docs/web.md").read_text(), re.M)


class Lock(Site):
    def test_no_route_does_anything_without_a_login(self):
        self.start("check_in: {}")
        self.assertGreater(len(DOCUMENTED), 12)
        own_secret = {"/api/login": 403, "/api/keypad": 403, "/api/webhook/ID": 200}
        body = {"command": "OPEN", "name": "Eve", "pin": "11112222", "secret": "wrong"}
        for method, path in DOCUMENTED + [("GET", "/api/unknown"), ("GET", "/../hubd.yaml")]:
            response = self.ask(method, path.replace("ENTITY", "cover.main"), None if method == "GET" else body)
            self.assertEqual(response.status, own_secret.get(path, 401), path)
            self.assertNotIn("mira", response.text)
            self.assertIn("default-src 'none'", response.getheader("Content-Security-Policy"))
        self.assertEqual(self.state("cover.main"), "closed")

    def test_only_the_master_manages_pins_and_phones(self):
        self.start()
        for method, path in [("GET", "pins"), ("POST", "pins"), ("DELETE", "pins/1"), ("POST", "phones/mira")]:
            self.assertEqual(self.ask(method, f"/api/{path}", {"name": "Eve"}, bearer(PASSWORD)).status, 403)
        pin = json.loads(self.ask("POST", "/api/pins", {"name": "Anna"}, bearer(MASTER)).text)["pin"]
        self.assertNotIn(pin, self.ask("GET", "/api/pins", headers=bearer(MASTER)).text)
        self.assertEqual(self.ask("POST", "/api/login", {"secret": pin}).status, 403)

    def test_a_session_lasts_until_logout_or_a_new_secret(self):
        self.start()
        cookies = [self.ask("POST", "/api/login", {"secret": PASSWORD}).getheader("Set-Cookie") for _ in range(2)]
        self.assertIn("HttpOnly; SameSite=Strict", cookies[0])
        headers = [{"Cookie": cookie.split(";")[0]} for cookie in cookies]
        self.ask("POST", "/api/logout", {}, headers[0])
        self.start()
        self.assertEqual([self.ask("GET", "/api/state", headers=one).status for one in headers], [401, 200])
        self.start(password="another secret")
        self.assertEqual(self.ask("GET", "/api/state", headers=headers[1]).status, 401)

    def test_login_and_bearer_share_a_lockout_that_spares_the_keypad(self):
        self.start()
        pin = json.loads(self.hubd("pin", "add", "Anna", "--json"))["pin"]
        for number in range(4):
            self.ask("POST", "/api/login", {"secret": f"wrong{number}"})
        self.ask("GET", "/api/state", headers=bearer("wrong"))
        self.assertEqual(self.ask("POST", "/api/login", {"secret": MASTER}).status, 429)
        self.assertEqual(self.ask("POST", "/api/keypad", {"pin": pin, "command": "OPEN"}).status, 200)
        self.assertEqual(self.ask("POST", "/api/owntracks", "", basic("mira", PHONE)).status, 200)
        self.assertEqual(json.loads(self.hubd("log", "--type", "lockout", "--json"))["via"], "web")
        self.hubd("pin", "unlock", "web")
        self.assertEqual(self.ask("POST", "/api/login", {"secret": MASTER}).status, 200)

    def test_wrong_pins_on_the_keypad_do_not_lock_the_login(self):
        self.start()
        for _ in range(5):
            self.ask("POST", "/api/keypad", {"pin": "11112222", "command": "OPEN"})
        self.assertEqual(self.ask("POST", "/api/keypad", {"pin": MASTER, "command": "OPEN"}).status, 429)
        for secret in (PASSWORD, MASTER):
            self.assertEqual(self.ask("POST", "/api/login", {"secret": secret}).status, 200)
            self.assertEqual(self.ask("GET", "/api/state", headers=bearer(secret)).status, 200)
        self.hubd("pin", "unlock", "web")
        self.assertEqual(self.ask("POST", "/api/keypad", {"pin": MASTER, "command": "OPEN"}).status, 200)

    def test_two_lockouts_do_not_double_the_guesses_at_the_master_pin(self):
        self.start()
        for number in range(4):
            self.ask("POST", "/api/login", {"secret": f"1111222{number}"})
        answers = [self.ask("POST", "/api/keypad", {"pin": pin, "command": "OPEN"}) for pin in ("11112222", "11113333", MASTER)]
        self.assertEqual([answer.status for answer in answers], [403] * 3)
        self.assertEqual(answers[1].text, answers[2].text)
        self.assertIn("only to log in", answers[2].text)
        self.hubd("pin", "unlock", "login")
        self.assertEqual(self.ask("POST", "/api/keypad", {"pin": MASTER, "command": "OPEN"}).status, 200)

    def test_other_sites_are_kept_out(self):
        self.start(web="hosts: [hub.example]")
        for headers, status in [({"Origin": "http://other.example"}, 403), ({"Origin": "null"}, 403),
                                ({"Host": "other.example"}, 421), ({"Content-Type": "text/plain"}, 400),
                                ({"Host": "hub.example", "Origin": "https://hub.example"}, 200)]:
            response = self.ask("POST", "/api/entities/light.ceiling", {"command": "ON"}, bearer(MASTER) | headers)
            self.assertEqual(response.status, status, headers)

    def test_what_is_too_large_is_refused_and_slow_clients_delay_nothing(self):
        self.start()
        self.assertEqual(self.ask("POST", "/api/login", None, {"Content-Length": "65537"}).status, 413)
        self.assertEqual(self.ask("GET", "/", headers={"X-Long": "a" * 16400}).status, 431)
        for _ in range(200):
            self.enterContext(socket.create_connection(("127.0.0.1", self.port))).send(b"GET / HT")
        self.ask("POST", "/api/keypad", {"pin": MASTER, "command": "OPEN"})
        eventually("the door", lambda: self.state("cover.main") == "open")

    def test_a_late_command_and_a_misspelt_limit_are_refused(self):
        self.start()
        late = {"pin": MASTER, "command": "OPEN", "not_after": "2026-01-01T00:00:00Z"}
        for path in ("keypad", "entities/cover.main"):
            self.assertEqual(self.ask("POST", f"/api/{path}", late, bearer(MASTER)).status, 409)
        for more in ({"use": 1}, {"door": []}):
            self.assertEqual(self.ask("POST", "/api/pins", {"name": "Anna"} | more, bearer(MASTER)).status, 400)
        self.assertEqual(self.state("cover.main"), "closed")

    def test_tls(self):
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
                       "-out a.pem -keyout a.key".split(), cwd=self.folder, capture_output=True, check=True)
        self.start(web="cert_file: a.pem, key_file: a.key")
        request = urllib.request.Request(f"https://localhost:{self.port}/api/login", json.dumps({"secret": MASTER}).encode(),
                                         {"Content-Type": "application/json"})
        trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.folder / "a.pem"))
        with urllib.request.build_opener(urllib.request.ProxyHandler({}), trust).open(request) as response:
            self.assertIn("; Secure", response.headers["Set-Cookie"])


class Phones(Site):
    def post(self, **members):
        message = {"tst": int(time.time()), "lat": 47.1, "lon": 8.2, "acc": 5} | members
        return json.loads(self.ask("POST", "/api/owntracks", message, basic("mira", PHONE)).text)

    def test_a_command_rides_on_the_reply(self):
        self.start(house=HOUSE.replace("beacon: driveway, door: main", "beacon: car, door: main, min_away: 0s")
                   .replace("heard_by: [", "away_after: 5s, heard_by: ["))
        self.assertEqual(self.post(_type="location", lat=47.2), [])
        eventually("ready", lambda: self.state("binary_sensor.mira_ready") == "on")
        tag = "iBeacon:2f6d0c4e-8b1a-4e57-a3c9-71d05be84f26-1-2"
        self.publish(f"espresense/devices/{tag}/garage", json.dumps({"id": tag, "distance": 3}))
        eventually("the question", lambda: "asked" in self.hubd("log", "--json"))
        self.assertEqual(self.post(_type="location"), [{"_type": "cmd", "action": "reportLocation"}])
        self.assertEqual(self.state("cover.main"), "opening")
        self.assertEqual(self.ask("POST", "/api/owntracks", "{", basic("mira", PHONE)).text, "[]")
        self.assertEqual(self.ask("POST", "/api/owntracks", "{}", basic("theo", PHONE)).status, 401)

    def scan(self, *words):
        """Reads the code in the terminal as a camera would."""
        lines = re.findall(r"\x1b\[30;107m(.*)\x1b", self.hubd("phone", *words))
        rows = [[letter in dark for letter in line] for line in lines for dark in ("█▀", "█▄")]
        pixels = bytes(0 if dark else 255 for row in rows for _ in range(4) for dark in row for _ in range(4))
        (self.folder / "qr.pgm").write_bytes(f"P5 {len(rows[0]) * 4} {len(rows) * 4} 255\n".encode() + pixels)
        link = subprocess.run(["zbarimg", "-q", "--raw", self.folder / "qr.pgm"], capture_output=True, text=True).stdout
        return json.loads(base64.b64decode(urllib.parse.parse_qs(urllib.parse.urlsplit(link.strip()).query)["inline"][0]))

    def test_the_code_sets_up_the_app_whole(self):
        self.start(web="url: 'https://hub.example'")
        mira, theo = self.scan("mira"), self.scan("theo")
        self.assertEqual((mira["mode"], mira["url"], mira["password"]), (3, "https://hub.example/api/owntracks", PHONE))
        self.assertEqual([(region["desc"], region["rad"]) for region in mira["waypoints"]],
                         [("home", 150), ("driveway:5B1E7A90-3C42-4D8F-9A61-0E2F7C55D3B4:7", 0)])
        self.assertEqual((theo["mode"], theo["port"], theo["encryptionKey"]), (0, self.broker_port, "plum-tree"))
        self.assertRegex(theo["clientId"], "^owntracks[a-z0-9]{8,14}$")
        self.assertNotIn("An iPhone refuses", self.hubd("phone", "mira"))
        self.assertIn("An iPhone refuses", self.hubd("phone", "mira", "--url", "http://hub.example"))
        login = ["mosquitto_pub", "-p", str(self.broker_port), "-t", theo["pubTopicBase"], "-n", "-u", "theo", "-P"]
        eventually("the account", lambda: subprocess.run(login + [theo["password"]], capture_output=True).returncode == 0)
        self.assertIn("duplicate", self.hubd("phone", "theo", "--json"))
        self.assertNotEqual(self.scan("theo", "--renew")["password"], theo["password"])

    def test_checking_in_by_call_and_by_beacon(self):
        self.start("check_in: {beacon: driveway}")
        self.assertEqual(self.ask("POST", "/api/v1/checkin", headers=basic("mira", PHONE)).status, 204)
        self.assertEqual(self.state("binary_sensor.mira_checked_in"), "on")
        for event in ("enter", "leave"):
            self.post(_type="transition", t="b", desc="driveway", event=event, tst=int(time.time()) + 1)
        rows = csv.DictReader(io.StringIO(self.ask("GET", "/api/journal.csv?type=check_in", headers=bearer(PASSWORD)).text))
        self.assertEqual([(row["by"], row["what"], row["via"]) for row in rows], [("mira", "in", "web"), ("mira", "out", "beacon")])
        self.start("check_in: {people: [theo]}")
        self.assertEqual(self.ask("POST", "/api/v1/checkout", headers=basic("mira", PHONE)).status, 422)


class Notifications(Site):
    def test_a_guests_name_stays_text_in_the_notification_and_the_csv(self):
        port = free_port()
        _, got = serve(self, port=port)
        self.start(f"notify: {{family: {{webhook: 'http://127.0.0.1:{port}/', token: abc}}}}")
        pin = json.loads(self.ask("POST", "/api/pins", {"name": '=1+1,"<b>'}, bearer(MASTER)).text)["pin"]
        self.ask("POST", "/api/keypad", {"pin": pin, "command": "OPEN"})
        _, headers, body, _ = eventually("the webhook", lambda: got)[0]
        self.assertEqual((headers["Authorization"], json.loads(body)["kind"]), ("Bearer abc", "guest"))
        self.assertIn('=1+1,"<b>', json.loads(body)["message"])
        rows = csv.DictReader(io.StringIO(self.ask("GET", "/api/journal.csv?type=door", headers=bearer(MASTER)).text))
        self.assertIn("'=1+1,\"<b>", [row["by"] for row in rows])

    def test_a_walker_gets_a_button_that_only_a_post_taps_from_any_site(self):
        port = free_port()
        _, got = serve(self, port=port)
        self.start(f"notify: {{mira: {{person: mira, ntfy: 'http://127.0.0.1:{port}/garage'}}}}",
                   house=HOUSE.replace(", arrives_by: anything", ""))
        now = int(time.time())
        edge = {"_type": "transition", "t": "b", "desc": "driveway"}
        for message in [edge | {"event": "leave", "tst": now - 3000}, {"_type": "location", "lat": 47.2, "lon": 8.2, "tst": now - 2000},
                        {"_type": "location", "lat": 47.1027, "lon": 8.2, "tst": now - 240}, edge | {"event": "enter", "tst": now}]:
            self.ask("POST", "/api/owntracks", message, basic("mira", PHONE))
        _, headers, body, _ = eventually("the question", lambda: got)[0]
        self.assertIn("the last 300 m took 4 minutes", body)
        [button] = json.loads(email.header.decode_header(headers["Actions"])[0][0])
        path = urllib.parse.urlsplit(button["url"]).path
        self.assertIn("<form", self.ask("GET", path).text)
        self.assertEqual(self.state("cover.main"), "closed")
        tapped = self.ask(button["method"], path, headers={"Origin": "https://ntfy.example"})
        self.assertEqual((tapped.status, tapped.headers["Access-Control-Allow-Origin"]), (200, "*"))
        self.assertIn(self.state("cover.main"), ("opening", "open"))
        self.assertEqual(self.ask("POST", path).status, 410)
        self.assertNotIn(path.split("/")[-1], self.log() + self.hubd("log"))

    def test_the_queue_outlasts_a_kill_and_a_failing_server_and_a_title_ends_no_header(self):
        port = free_port()
        more = f"""notify: {{family: {{ntfy: 'http://127.0.0.1:{port}/garage'}}}}
automations:
  triggers: {{trigger: webhook, webhook_id: ring}}
  actions: {{action: notify.family, data: {{title: "{{{{ trigger.json.title }}}}", message: "n{{{{ trigger.query.n }}}}"}}}}"""
        self.start(more)
        title = "Tür\r\nX-Evil: 1"
        for number in range(102):
            self.ask("POST", f"/api/webhook/ring?n={number}", {"title": title})
        self.ask("POST", "/api/webhook/ring?n=999", {"title": title}, {"X-Forwarded-For": "203.0.113.9"})
        self.hub.kill()
        statuses = iter([503])
        _, got = serve(self, lambda: next(statuses, 200), port)
        self.start(more)
        eventually("all of them", lambda: len(got) == 101)
        self.assertEqual([request.body for request in got], ["n2"] + [f"n{number}" for number in range(2, 102)])
        self.assertIsNone(got[0].headers["X-Evil"])
        self.assertEqual(email.header.decode_header(got[0].headers["Title"])[0][0].decode(), title)

    def test_an_old_notification_is_dropped_and_a_long_one_cut(self):
        port = free_port()
        more = f"""notify: {{family: {{ntfy: 'http://127.0.0.1:{port}/garage'}}}}
automations:
  triggers: {{trigger: webhook, webhook_id: ring}}
  actions: {{action: notify.family, data: {{message: "{{{{ trigger.json.text }}}}"}}}}"""
        self.start(more)
        for text in ("old", "a" * 4001):
            self.ask("POST", "/api/webhook/ring", {"text": text})
        self.stop()
        with sqlite3.connect(self.folder / "data/hubd.db") as database:
            database.create_function("checksum", 1, checksum)
            database.execute("UPDATE state SET value = json_set(value, '$.time', (value ->> 'time') - 86400) WHERE key LIKE '%queue.1'")
        database.close()
        _, got = serve(self, port=port)
        self.start(more)
        self.assertEqual(eventually("the long one", lambda: got)[0].body, "a" * 4000)
        self.assertIn("it was a day old", self.log())
