"""What the release binary hands to other programs and servers, and what it makes of their answers."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from harness import eventually
from house import HOUSE, HUBD, MASTER, PASSWORD, PHONE, Site, basic, bearer, serve


def is_gone(process):
    """An orphan may stay a zombie where the machine's first process collects none."""
    try:
        fields = Path(f"/proc/{process}/stat").read_text().split()
    except OSError:
        return True
    return fields[2] == "Z" and fields[3] == "1"


class Programs(Site):
    def written(self, name):
        file = self.folder / name
        return eventually(name, lambda: file.exists() and file.read_text().strip())

    def test_a_program_gets_no_descriptor_of_the_hubs(self):
        self.start("shell_command: {look: 'ls -l /proc/self/fd/ > list; mv list descriptors'}")
        self.hubd("call", "shell_command.look")
        self.assertNotRegex(self.written("descriptors"), "socket|hubd.db|eventfd")

    def test_a_value_is_no_option(self):
        self.start("""shell_command:
  plain: "touch seen {{ name }}"
  guarded: "touch -- {{ name }}"
  own: "touch --date={{ name }} dated"
  number: "truncate --size {{ name }} shrunk"
""")
        for name in ("--date=2001-01-01", " -c"):
            answer = json.loads(self.hubd("call", "shell_command.plain", f"name={name}", "--json"))
            self.assertIn("starts with a dash", answer["message"])
        for command, name, file in [("guarded", "-c", "-c"), ("own", "2001-01-01", "dated"), ("number", "-5", "shrunk")]:
            self.hubd("call", f"shell_command.{command}", f"name={name}")
            eventually(file, (self.folder / file).exists)
        self.assertFalse((self.folder / "seen").exists())

    def test_a_reload_and_a_stop_end_all_that_a_program_has_started(self):
        for end in ("reload", "stop"):
            self.start(f"""shell_command:
  pipe: "echo $$ > outer_{end}; sh -c 'echo $$ > inner_{end}; exec sleep 50' | cat"
  leave: "sleep 50 & echo $! > left_{end}"
""")
            self.hubd("call", "shell_command.pipe")
            self.hubd("call", "shell_command.leave")
            processes = [self.written(f"{name}_{end}") for name in ("outer", "inner", "left")]
            self.assertFalse(any(map(is_gone, processes)))
            self.hubd("reload")
            self.assertFalse(any(map(is_gone, processes)))
            config = self.folder / "hubd.yaml"
            config.write_text(config.read_text().replace("sleep 50 &", "sleep 40 &"))
            self.hubd("reload") if end == "reload" else self.stop()
            eventually("their end", lambda processes=processes: all(map(is_gone, processes)), seconds=10)


class Servers(Site):
    def tell(self, message):
        self.api("POST", "services/notify/home", {"message": message})

    def test_a_redirect_is_neither_repeated_nor_silent(self):
        (form, taken), (moved, _) = serve(self, lambda: 302), serve(self, lambda: 303)
        self.start(f"notify: {{home: {{webhook: '{form}'}}, old: {{ntfy: '{moved}'}}}}\nrest_command: {{pump: {{url: '{moved}', method: post}}}}")
        self.tell("first")
        self.tell("second")
        self.hubd("notify", "old")
        self.hubd("call", "rest_command.pump")
        for words in ("rest_command.pump was answered with the status 303", "notify.old does not get through: the server has moved",
                      "notify.home: the server answered with a redirect"):
            eventually(words, lambda words=words: words in self.log())
        eventually("both", lambda: len(taken) == 2)
        self.assertEqual([json.loads(request.body)["message"] for request in taken], ["first", "second"])

    def test_a_proxy_in_the_environment_gets_nothing(self):
        (own, got), (proxy, diverted) = serve(self, lambda: 200), serve(self, lambda: 200)
        with mock.patch.dict(os.environ, http_proxy=proxy, no_proxy="", NO_PROXY=""):
            self.start(f"notify: {{home: {{ntfy: '{own}', token: abc}}}}")
        self.tell("hello")
        eventually("the message", lambda: got or diverted)
        self.assertEqual(diverted, [])

    def test_a_doors_alert_outlasts_a_full_queue_and_goes_first(self):
        status = [429]
        address, got = serve(self, lambda: status[0])
        more = f"notify: {{home: {{ntfy: '{address}'}}}}"
        self.start(more)
        self.tell("chatter")
        for number in range(5):
            self.api("POST", "keypad", {"pin": f"1111222{number}", "command": "OPEN"})
        for _ in range(110):
            self.tell("chatter")
        self.stop()
        status[0] = 200
        self.start(more)
        self.assertIn("too many wrong PINs", eventually("a delivery", lambda: [request.body for request in got if request.status == 200])[0])


class Clients(Site):
    def test_a_response_topic_reaches_no_gateway(self):
        self.start("discovery: {}")
        self.hubd("client", "add", "zigbee", "--role", "gateway", "--topic", "zigbee2mqtt/#")
        at = ["-p", str(self.broker_port)]
        heard = self.enterContext(subprocess.Popen(["mosquitto_sub", *at, "-F", "%t", "-t", "zigbee2mqtt/#", "-t", "mine", "-C", "1", "-W", "20"],
                                                   stdout=subprocess.PIPE, text=True))

        def ask_for_both():
            for topic in ("zigbee2mqtt/bridge/request/restart", "mine"):
                subprocess.run(["mosquitto_pub", *at, "-V", "5", "-q", "1", "-t", "hub-pin/main", "-m", "no pin",
                                "-D", "publish", "response-topic", topic], check=True)
            return heard.poll() is not None

        eventually("a reply", ask_for_both)
        self.assertEqual(heard.stdout.read(), "mine\n")

    def test_the_private_broker_takes_only_accounts_and_names_whom_it_turns_away(self):
        self.start(trusts=False)
        self.assertIn("None was turned away", self.hubd("doctor"))
        pin = ["-t", "hub-pin/main", "-m", f"{MASTER}O=1", "-q", "1"]
        stranger = subprocess.run(["mosquitto_pub", "-p", str(self.broker_port), *pin], capture_output=True, text=True, check=False)
        self.assertIn("not authorised", stranger.stderr)
        eventually("the log", lambda: "turned away a client at 127.0.0.1" in self.log())
        self.assertIn("hubd client add", self.hubd("doctor"))
        [line] = [line for line in self.hubd("client", "add", "tablet", "--role", "dashboard").splitlines() if "mosquitto_sub" in line]
        eventually("the account", lambda: subprocess.run(["mosquitto_pub", *line.split()[1:], *pin], check=False).returncode == 0)
        eventually("the door", lambda: self.state("cover.main") != "closed")
        self.assertNotIn("broker says", self.log())

    def test_a_short_master_pin_opens_the_door_and_is_no_login(self):
        self.start(house=HOUSE.replace(MASTER, "9081726"))
        self.assertEqual(self.ask("POST", "/api/login", {"secret": "9081726"}).status, 403)
        self.assertEqual(self.ask("GET", "/api/state", headers=bearer("9081726")).status, 403)
        self.assertEqual(self.ask("POST", "/api/keypad", {"pin": "9081726", "command": "OPEN"}).status, 200)

    def test_another_programs_cookie_ends_no_login(self):
        self.start()
        own = self.ask("POST", "/api/login", {"secret": PASSWORD}).getheader("Set-Cookie").split(";")[0]
        for other in ('layout={"rows":2,"dark":true}', "theme=dark blue", 'screen=7"', "bare", "="):
            self.assertEqual(self.ask("GET", "/api/state", headers={"Cookie": f"{other}; {own};{other}"}).status, 200, other)

    def test_a_script_with_an_old_password_locks_nobody_out(self):
        self.start()
        self.assertEqual({self.ask("GET", "/api/state", headers=bearer("last year's")).status for _ in range(12)}, {403})
        self.assertEqual(self.ask("POST", "/api/login", {"secret": MASTER}).status, 200)

    def test_a_stranger_locks_nobody_out_of_their_own_login_and_gains_little_from_many_addresses(self):
        def guess(name, secret, host):
            return self.ask("POST", "/api/login", {"name": name, "secret": secret}, source=f"127.0.0.{host}").status

        self.start()
        anna, ben = (json.loads(self.hubd("login", "add", name, "--json"))["password"] for name in ("anna", "ben"))
        self.assertEqual([guess("anna", f"guess {number}", 2) for number in range(6)], [403] * 5 + [429])
        self.assertEqual([guess("anna", anna, 2), guess("", MASTER, 1)], [429, 429])
        self.assertEqual([guess("anna", anna, 1), guess("ben", ben, 2)], [200, 200])
        self.assertEqual({guess("anna", f"other {host}", host) for host in range(3, 11)} | {guess("nobody", "guess", 1)}, {429})
        self.assertEqual([guess("anna", anna, 12), guess("anna", anna, 1)], [429, 200])
        self.hubd("pin", "unlock", "login")
        self.assertEqual(guess("anna", anna, 2), 200)

    def test_guesses_at_a_phones_password_lock_only_the_guesser_also_behind_a_proxy(self):
        def report(password, client):
            return self.ask("POST", "/api/owntracks", {}, basic("mira", password) | {"X-Forwarded-For": f"forged, {client}"}).status

        self.start()
        self.assertEqual([report(f"guess {number}", "203.0.113.9") for number in range(6)], [401] * 5 + [429])
        self.assertEqual(report(PHONE, "198.51.100.7"), 200)
        self.assertEqual(self.ask("POST", "/api/login", {"secret": MASTER}).status, 200)

    def test_a_recorder_hears_every_topic_and_may_write_to_none(self):
        self.start(trusts=False)
        password = json.loads(self.hubd("client", "add", "tape", "--role", "recorder", "--json"))["password"]
        login = ["-p", str(self.broker_port), "-u", "tape", "-P", password]
        eventually("the account", lambda: subprocess.run(["mosquitto_sub", *login, "-t", "#", "-C", "1"], capture_output=True, check=False).stdout)
        answer = subprocess.run(["mosquitto_pub", *login, "-V", "5", "-q", "1", "-t", "relay", "-m", "ON"], capture_output=True, text=True, check=False)
        self.assertIn("Not authorized", answer.stderr)

    def test_each_guess_of_a_burst_counts_and_two_people_can_log_in_at_once(self):
        def burst(logins):
            with ThreadPoolExecutor(len(logins)) as pool:
                return sorted(pool.map(lambda login: self.ask("POST", "/api/login", login).status, logins))

        self.start()
        password = json.loads(self.hubd("login", "add", "anna", "--json"))["password"]
        self.assertEqual(burst([{"name": "anna", "secret": password}] * 2 + [{"secret": MASTER}]), [200] * 3)
        for _ in range(2):
            self.assertEqual(burst([{"name": "nobody", "secret": f"guess {number}"} for number in range(20)]), [403] * 5 + [429] * 15)
            self.hubd("pin", "unlock", "web")

    def test_a_phones_password_is_one_that_its_app_can_send(self):
        (self.folder / "hubd.yaml").write_text("web: {}\n" + HOUSE.replace("a long phone password", "sieben-grüne-garagentore"))
        answer = subprocess.run([HUBD, "check", "--config", self.folder / "hubd.yaml"], capture_output=True, text=True, check=False)
        self.assertIn("OwnTracks cannot send", answer.stdout + answer.stderr)
