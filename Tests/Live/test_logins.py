"""Each person's login and each script's token, and that the server holds them to their limits."""

import http.client
import json
import re
import time

from harness import eventually
from house import MASTER, PHONE, Site, basic, bearer

MORE = """
history: {}
input_boolean: {nightlight: {}, safe: {}}
mqtt_lock: {back: {command_topic: back}}
group: {flags: {entities: [input_boolean.nightlight, input_boolean.safe]}}
script: {story: {sequence: [{delay: 1}]}}
areas:
  nursery: {name: Nursery, entities: [input_boolean.nightlight, lock.back, group.flags, script.story]}
  garage: {entities: [switch.main_hold, number.main_auto_close, button.mira_simulate_exit, button.main_wall_button]}
"""


class Logins(Site):
    def setUp(self):
        super().setUp()
        self.start(MORE)

    def log_in(self, name, password):
        cookie = self.ask("POST", "/api/login", {"name": name, "secret": password}).getheader("Set-Cookie")
        return {"Cookie": (cookie or "").split(";")[0]}

    def add(self, name, *limits):
        return self.log_in(name, json.loads(self.hubd("login", "add", name, *limits, "--json"))["password"])

    def stream(self, headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=10)
        self.addCleanup(connection.close)
        connection.request("GET", "/api/events", headers=headers)
        return connection.getresponse()

    def test_a_login_works_only_in_its_hours_and_until_its_end(self):
        def window(start, end):
            return "-".join(time.strftime("%H:%M", time.localtime(time.time() + hours * 3600)) for hours in (start, end))

        password = json.loads(self.hubd("login", "add", "sitter", "--window", window(-1, 1), "--json"))["password"]
        sitter = self.log_in("sitter", password)
        stream = self.stream(sitter)
        self.assertTrue(self.api("POST", "entities/input_boolean.safe", {"command": "ON"}, sitter)["ok"])
        self.hubd("login", "edit", "sitter", "--window", window(2, 3))
        self.assertIn(b"event: state", stream.read())
        self.assertEqual(self.api("POST", "entities/cover.main", {"command": "OPEN"}, sitter)["error"], "outside_hours")
        self.assertIn("works only daily", self.api("POST", "login", {"name": "sitter", "secret": password})["message"])
        token = bearer(json.loads(self.hubd("token", "add", "brief", "--until", "3s", "--json"))["token"])
        eventually("the token's end", lambda: self.api("GET", "state", headers=token).get("message") == "This login has ended.")
        self.assertEqual(self.api("POST", "logins", {"name": "boss", "master": True, "until": "2d"})["error"], "malformed")

    def test_a_room_is_all_that_its_login_sees_and_commands(self):
        kid = self.add("kid", "--room", "nursery")
        stream = self.stream(kid)
        self.assertEqual({entity["id"] for entity in self.api("GET", "state", headers=kid)["entities"]},
                         {"input_boolean.nightlight", "lock.back", "group.flags", "script.story"})
        refused = [
            ("POST", "entities/cover.main", {"command": "OPEN"}), ("POST", "entities/lock.back", {"command": "UNLOCK"}),
            ("POST", "entities/group.flags", {"command": "ON"}), ("POST", "services/cover/open_cover", {"entity_id": "cover.main"}),
            ("POST", "services/cover/open_cover", {"entity_id": "cover.mian"}), ("POST", "services/input_boolean/turn_on", {"entity_id": "all"}),
            ("POST", "services/homeassistant/turn_on", {"entity_id": "group.flags"}),
            ("POST", "services/mqtt/publish", {"entity_id": "input_boolean.nightlight", "topic": "back"}),
            ("POST", "services/script/turn_on", {"entity_id": "script.story", "variables": {"a": 1}}),
            ("POST", "entities/script.story", {"command": {"action": "turn_on", "variables": {"a": 1}}}),
            ("POST", "entities/script.story", {"command": {"action": "turn_on", "data": {"variables": {"a": 1}}}}),
            ("POST", "choices/cover.main", {"area": "Nursery"}), ("POST", "favourites/cover.main", {}), ("POST", "tokens", {"name": "mine"}),
            *(("GET", path, None) for path in ("entities/cover.main", "history?entity=cover.main", "history.csv?entity=cover.main", "automations", "pins", "logins")),
        ]
        for method, path, body in refused:
            answer = self.ask(method, f"/api/{path}", body, kid)
            self.assertIn(answer.status, (403, 404), path)
            self.assertNotIn("main", answer.text)
        self.assertEqual(re.findall(r'^hubd_\w+(?:{entity="(.*?)")?', self.ask("GET", "/metrics", headers=kid).text, re.MULTILINE), 
                         ["lock.back", "group.flags", "input_boolean.nightlight", "script.story"])
        self.hubd("door", "open")
        self.assertTrue(self.api("POST", "entities/input_boolean.nightlight", {"command": "ON"}, kid)["ok"])
        self.assertEqual(self.api("GET", "history?entity=input_boolean.nightlight", headers=kid)["points"][-1]["state"], "on")
        self.assertEqual([(entry["entity"], entry["by"], entry["type"]) for entry in self.api("GET", "journal", headers=kid)["entries"]],
                         [("lock.back", "kid", "refusal")])
        self.assertNotIn("main", self.ask("GET", "/api/journal.csv", headers=kid).text)
        self.hubd("login", "remove", "kid")
        heard = stream.read().decode()
        self.assertIn("nightlight", heard)
        self.assertNotRegex(heard, r"\bmain|mira|ceiling")
        self.assertEqual(self.ask("GET", "/api/state", headers=kid).status, 401)

    def test_a_door_is_named_and_the_journal_names_who_opened_it(self):
        anna, gran = self.add("anna", "--door", "main"), self.add("gran", "--look")
        for path, body in [("entities/cover.main", {"command": "OPEN"}), ("services/cover/open_cover", {"entity_id": "cover.main"})]:
            self.assertEqual(self.api("POST", path, body, gran)["message"], "This login may only look.")
        self.assertTrue(self.api("POST", "entities/cover.main", {"command": "OPEN"}, anna)["ok"])
        self.assertEqual(self.api("GET", "journal?type=door", headers=gran)["entries"][-1]["by"], "anna")
        self.hubd("login", "edit", "anna", "--room", "Nursery")
        self.assertEqual(self.api("POST", "entities/cover.main", {"command": "CLOSE"}, anna)["error"], "no_such_entity")

    def test_people_see_and_end_only_their_own_sessions(self):
        self.api("POST", "logins", {"name": "mira", "password": "correct horse"})
        phone, tablet, other = self.log_in("Mira", "correct horse"), self.log_in("mira", "correct horse"), self.add("theo")
        sessions = self.api("GET", "sessions", headers=phone)["sessions"]
        self.assertEqual(sorted(session["current"] for session in sessions), [False, True])
        path = "sessions/" + next(session["id"] for session in sessions if not session["current"])
        self.assertEqual([self.api("DELETE", path, headers=who)["ok"] for who in (other, phone)], [False, True])
        self.start(MORE)
        self.assertEqual([self.ask("GET", "/api/state", headers=who).status for who in (phone, tablet)], [200, 401])
        self.assertEqual(self.api("POST", "password", {"old": "wrong", "new": "battery staple"}, phone)["error"], "wrong_pin")
        self.assertTrue(self.api("POST", "password", {"old": "correct horse", "new": "battery staple"}, phone)["ok"])
        for headers in (phone, self.log_in("mira", "correct horse"), self.log_in("mira", PHONE), self.log_in("nobody", "battery staple"), basic("mira", PHONE)):
            self.assertEqual(self.ask("GET", "/api/state", headers=headers).status, 401)
        self.assertEqual(self.api("GET", "state", headers=self.log_in("mira", "battery staple"))["name"], "mira")
        self.assertNotIn(b"battery staple", b"".join(file.read_bytes() for file in self.folder.glob("data/hubd.db*")))

    def test_a_token_that_was_taken_back_locks_nobody_out(self):
        token = bearer(self.api("POST", "tokens", {"name": "backup_job", "look": True})["token"])
        stream = self.stream(token)
        self.assertEqual(self.ask("GET", "/metrics", headers=token).status, 200)
        self.api("DELETE", "tokens/backup_job")
        self.assertIn(b"event: state", stream.read())
        self.assertEqual({self.ask("GET", "/metrics", headers=token).status for _ in range(8)}, {401})
        self.assertEqual(self.ask("POST", "/api/login", {"secret": MASTER}).status, 200)

    def test_a_misspelt_limit_makes_no_login(self):
        for limits in ({"room": "Nursary"}, {"rooms": ["Nursery"]}, {"room": []}, {"look": "yes"}, {"master": True, "look": True}, {"name": "master"}):
            self.assertFalse(self.api("POST", "logins", {"name": "kid"} | limits)["ok"], limits)
        self.assertEqual(self.api("GET", "logins")["logins"], [])

    def test_a_room_gives_no_say_over_its_door(self):
        kid = self.add("kid", "--room", "garage")
        for entity, command in [("switch.main_hold", "ON"), ("number.main_auto_close", "0"), ("button.mira_simulate_exit", "PRESS"),
                                ("button.main_wall_button", "PRESS")]:
            self.assertEqual(self.api("POST", f"entities/{entity}", {"command": command}, kid)["error"], "not_allowed")
        self.hubd("call", "number.set_value", "number.main_auto_close", "value=90")
        self.add("later")
        self.assertEqual([entry["type"] for entry in self.api("GET", "journal?last=1", headers=kid)["entries"]], ["setting"])
        self.assertEqual(self.api("GET", "journal?type=none", headers=kid)["types"], [])

    def test_a_script_or_a_remote_relay_in_a_room_is_no_way_to_a_door(self):
        self.start("""relay: {barn: {mqtt: {topic: barn}}}
script: {leaving: {sequence: [{action: cover.open_cover, target: {entity_id: cover.main}}]}}
areas: {hall: {entities: [script.leaving, relay.barn]}}""")
        kid = self.add("kid", "--room", "hall")
        self.assertEqual(self.api("POST", "entities/relay.barn", {"command": "OFF"}, kid)["error"], "not_allowed")
        self.api("POST", "entities/script.leaving", {"command": "ON"}, kid)
        self.assertEqual(self.state("cover.main"), "closed")
        self.assertEqual(self.api("GET", "journal?type=refusal")["entries"][-1]["by"], "kid")

    def test_a_waiting_script_loses_the_rights_of_a_login_that_is_removed(self):
        self.start("""input_boolean: {go: {}}
script: {late: {sequence: [{wait_template: "{{ is_state('input_boolean.go', 'on') }}"}, {action: cover.open_cover, entity_id: cover.main}]}}""")
        self.api("POST", "entities/script.late", {"command": "ON"}, self.add("anna"))
        self.hubd("login", "remove", "anna")
        self.hubd("call", "input_boolean.turn_on", "input_boolean.go")
        eventually("the refusal", lambda: "anna could not open Main" in self.log())
        self.assertEqual(self.state("cover.main"), "closed")

    def test_a_refused_password_leaves_the_limits(self):
        self.add("kid", "--room", "nursery")
        for body in ({"password": None}, {"password": ["long enough"]}, {"password": "short", "master": True}):
            self.assertFalse(self.api("POST", "logins/kid", body)["ok"], body)
        self.assertEqual([(login["rooms"], login["master"]) for login in self.api("GET", "logins")["logins"]], [(["Nursery"], False)])
