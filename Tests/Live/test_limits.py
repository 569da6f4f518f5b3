"""Each limit of docs/limits.md that a user can pass in a file or a message, tried just past it, under a cap on memory and time."""

import json
import resource
import select
import socket
import subprocess

from harness import eventually
from house import HUBD, MASTER, Site, bearer


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def rule(steps, trigger="{trigger: mqtt, topic: go}"):
    return f"automations: {{triggers: {trigger}, actions: {steps}}}"


def template(text):
    return rule("{action: mqtt.publish, data: {topic: out, payload: %s}}" % json.dumps(text))


class Limits(Site):
    def attempt(self, configuration, *messages):
        """What the hub says of a configuration, and then of messages."""
        (self.folder / "hubd.yaml").write_text(configuration)
        lines = [json.dumps({"tst": "2026-03-02T08:00:00Z", "topic": topic, "payload": payload}) for topic, payload in messages or [("go", "")]]
        done = subprocess.run([HUBD, "replay", "-", "--config", self.folder / "hubd.yaml"], input="\n".join(lines) + "\n",
                              capture_output=True, text=True, preexec_fn=capped, timeout=60)
        self.assertIn(done.returncode, (0, 2), done.stderr[-500:])
        return done.stderr + done.stdout

    def test_files(self):
        (self.folder / "a.yaml").write_text("b: !include b.yaml")
        (self.folder / "b.yaml").write_text("a: !include ./a.yaml")
        bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
        tower = "x:\n  a0: &a0 x\n" + "".join(f"  a{n + 1}: &a{n + 1} {'[' * 20}*a{n}{']' * 20}\n" for n in range(130)) + rule("{variables: {a: *a130}}")
        wide = f"x: &x {'a' * 1_000_000}\n" + rule("{variables: {a: [%s]}}" % ", ".join(["*x"] * 10_000))
        (self.folder / "comments.yaml").write_text("# c\n" * 250_000)
        long_key = "x: &a\n  ? %s\n  : 1\n" % ("k" * 2_000_000) + rule("{variables: {a: [%s]}}" % ",".join(["*a"] * 5000))
        for configuration, words in [
            ("x: [" + "!include comments.yaml," * 34 + "]", "over 32 MiB"), ("x: [" + "!include /dev/zero," * 50_000 + "]", "over 32 MiB"),
            (long_key, "over 200000 values"), ("".join(f"%TAG !a{n}! x\n" for n in range(101)) + "---", "over 100 %TAG"),
            (template("{{ %s }}" % ("a" * 256)), "over 255 characters"),
            ("".join(f"{key}: {{{', '.join(f'a{n}: ' for n in range(1500))}}}\n" for key in ("people", "geofence")), "over 10000 pairs"),
            ("relay:\n" + "".join(f"  r{n}: {{mqtt: {{topic: r{n}}}}}\n" for n in range(101)), "over 100 relays"),
            ("#" * (4 * 1024 * 1024 + 1), "over 4 MiB"), ("x: " + "[" * 33 + "]" * 33, "nested over 32"), ("x: " + "[" * 10**6, "nested over 32"),
            ("x: [" + "a," * 200_000 + "]", "over 200000 values"), (bomb, "over 200000 values"), (tower, "nested over 32"), (wide, "over 200000 values"),
            ("x: !include hubd.yaml", "includes itself"), ("x: !include a.yaml", "includes itself"), ("x: !include /dev/zero", "over 4 MiB"),
            ("input_boolean: {%s: {}}" % ("a" * 65), "up to 64"), ("health: {interval: 86401s}", "out of range"),
            (rule("{delay: {days: 401}}"), "up to 400 days"), ("script: {a: {max: 10001, sequence: []}}", "1 to 10000"),
            (template("{{ 1 }}" + " " * 65530), "over 64 KiB"), (template("{{ %s1%s }}" % ("(" * 32, ")" * 32)), "nested over 32"),
            (template("{{ 1%s }}" % ("+1" * 201)), "over 200 operations"),
        ]:
            with self.subTest(configuration[:50]):
                self.assertIn(words, self.attempt(configuration))

    def test_a_file_that_is_large_but_within_them_is_quick(self):
        self.assertIn("unknown key", self.attempt("".join(f"key{n}: 1\n" for n in range(90_000))))
        self.assertIn("hub/input_boolean/a9999/state", self.attempt("input_boolean:\n" + "".join(f"  a{n}: {{}}\n" for n in range(50_000))))
        self.assertIn("automation/same_9999/state", self.attempt("automations:\n" + "- {alias: same, triggers: [], actions: []}\n" * 10_000))
        unknown = "".join(f"- {{triggers: {{trigger: state, entity_id: light.a{n}}}, actions: []}}\n" for n in range(10_000))
        self.assertIn("no entity", self.attempt("automations:\n" + unknown))

    def test_so_is_one_with_very_many_faults(self):
        (self.folder / "secrets.yaml").write_text("".join(f"name{n}: x\n" for n in range(5000)))
        sensors = "door_sensor:\n" + "".join(f"  s{n}: {{simulated: {{}}}}\n" for n in range(20_000))
        doors = "garage:\n" + "".join(f"  d{n}: {{closed_sensor: t{n}}}\n" for n in range(5000))
        for configuration, words in [
            ("? " + "k" * 10**6 + "\n:\n" + "  a: 1\n" * 5000, "And 4800 more"), ("\n" * 4_000_000 + "]", ":4000001: YAML"),
            ("x: [" + "".join(f"!secret miss{n}," for n in range(5000)) + "]", "has no"), (sensors + doors, "is not defined"),
            ("input_boolean:\n  ? " + "k" * 10**6 + "\n  :\n" + "".join(f"    a{n}: 1\n" for n in range(5000)), "unknown key"),
        ]:
            with self.subTest(configuration[:50]):
                self.assertIn(words, self.attempt(configuration))

    def test_messages_and_runs(self):
        person, sensor = "people: {a: {owntracks: go}}", "mqtt_sensor: {a: {state_topic: go}}"
        for configuration, payload, words in [
            (person, " " * 65537, "over 64 KiB"), (person, "[" * 34 + "]" * 34, "nested more than 32"), (person, "[" * 65000, "nested more than 32"),
            (sensor, "a" * 256, "255 bytes"), (person, "a" * 1024 * 1024, "over 1 MiB"),
            (template("{{ 'a' * 65537 }}"), "", "over 64 KiB"), (template("{{ range(100001) | length }}"), "", "100000 steps"),
            (template("{{ trigger.payload | regex_search('(a+)+$') }}"), "a" * 60000 + "b", "too long"),
            (template("{{ trigger.payload | regex_search('[ab]*[cd]') }}"), "a" * 65000, "too long"),
            (rule("{repeat: {count: 20000, sequence: []}}"), "", "without waiting"),
            (rule("{repeat: {count: 19000, sequence: {action: mqtt.publish, data: {topic: a, payload: \"{{ 'a' * 65000 }}\"}}}}"), "", "without waiting"),
            (rule("{event: again}", "[{trigger: mqtt, topic: go}, {trigger: event, event_type: again}], mode: parallel, max: 100"), "", "without end"),
        ]:
            with self.subTest(configuration[:90]):
                self.assertIn(words, self.attempt(configuration, ("go", payload)))

    def test_pins(self):
        door = f"garage: {{main: {{relay: {{simulated: {{}}}}, warning: by_opener, master_pin: {MASTER}}}}}"
        said = self.attempt(door, *[("hub-pin/main", f"{MASTER}A{10**7 + n}") for n in range(10_001)], ("hub-pin/main", "1" * 13 + "O=1"))
        self.assertEqual([said.count(word) for word in (r'\"ok\":true', r'\"full\"', "malformed")], [10_000, 1, 1])

    def test_open_pages_and_commands(self):
        self.start()
        for _ in range(128):
            page = self.enterContext(socket.create_connection(("127.0.0.1", self.port)))
            page.sendall(f"GET /api/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {MASTER}\r\n\r\n".encode())
            self.assertIn(b"200 OK", page.recv(99))
        self.assertEqual(self.ask("GET", "/api/events", headers=bearer(MASTER)).status, 503)
        for _ in range(32):
            self.enterContext(socket.socket(socket.AF_UNIX)).connect(str(self.folder / "data/control.sock"))
        eventually("the refusal", lambda: "busy" in self.hubd("status", "--json"))

    def test_web_connections(self):
        def connect(source):
            return self.enterContext(socket.create_connection(("127.0.0.1", self.port), 30, (f"127.0.0.{source}", 0)))

        self.start(host="0.0.0.0", web="trusted_proxies: [127.0.0.1]")
        silent = [connect(2) for _ in range(48)]
        self.assertEqual(connect(2).recv(1), b"")
        silent += [connect(3 + n // 48) for n in range(256 - 48)]
        waiting = connect(1)
        waiting.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        self.assertEqual(select.select([waiting, *silent], [], [], 1)[0], [])
        self.assertIn(b"200 OK", waiting.recv(99))
        self.assertEqual({link.recv(1) for link in silent}, {b""})
