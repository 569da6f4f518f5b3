"""Clients that others wrote, unchanged, and the guide to them. `make test-clients` installs them in the folder CLIENTS."""

import json
import os
import re
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import test_guides
from harness import eventually, free_port, running
from house import Site

CLIENTS = Path(os.environ["CLIENTS"])
OFFLINE = os.environ | {"no_proxy": "127.0.0.1"}
MORE = """
history: {}
input_boolean: {lamp: {}}
areas: {hall: {name: Hall, entities: [input_boolean.lamp]}}
script: {double: {sequence: [{variables: {answer: {twice: "{{ number * 2 }}"}}}, {stop: done, response_variable: answer}]}}
"""
APP = """
from appdaemon.plugins.hass import Hass

class Probe(Hass):
    def initialize(self):
        self.listen_event(self.heard, "ring")
        self.turn_on("input_boolean.lamp")
        self.fire_event("ring", who="Ann")

    def heard(self, event, data, **kwargs):
        self.set_state("sensor.found", state="done", attributes={
            "who": data["who"], "twice": self.call_service("script/double", number=4)["result"]["response"]["twice"],
            "rendered": self.render_template("{{ 1 + 2 }}"), "room": self.area_entities("hall"),
            "history": [row["state"] for row in self.get_history("input_boolean.lamp")[0]],
            "logbook": self.get_logbook("input_boolean.lamp")[-1]["state"]})
"""
HASS_CLIENT = """
import asyncio, json, sys
from hass_client import HomeAssistantClient

async def main():
    async with HomeAssistantClient(sys.argv[1], sys.argv[2]) as client:
        news, events = asyncio.Queue(), asyncio.Queue()
        stop = await client.subscribe_entities(news.put_nowait, ["input_boolean.lamp"])
        await client.subscribe_events(events.put_nowait, "state_changed")
        await client.call_service("input_boolean", "turn_on", target={"area_id": "hall"})
        found = [(await news.get())["a"]["input_boolean.lamp"]["s"], (await news.get())["c"]["input_boolean.lamp"]["+"]["s"], (await events.get())["data"]["entity_id"]]
        stop()
        assert await client.get_states() and await client.get_services() and await client.get_entity_registry() and await client.get_device_registry() == []
        print(json.dumps(found + [(await client.get_entity_registry_entry("input_boolean.lamp"))["area_id"], (await client.get_area_registry())[0]["name"]]))

asyncio.run(main())
"""


class Clients(Site):
    def setUp(self):
        super().setUp()
        self.api_port = free_port()
        self.start(f"home_assistant_api: {{listen: '127.0.0.1:{self.api_port}'}}\n{MORE}")
        self.token = self.hubd("token", "add", "tool").split()[-1]

    def output(self, program, *words):
        done = subprocess.run([CLIENTS / program, *words], capture_output=True, text=True, env=OFFLINE, timeout=60, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_an_appdaemon_app_uses_events_responses_templates_and_the_past(self):
        settings = next(text for _, text in test_guides.blocks("tools") if text.startswith("# appdaemon.yaml"))
        (self.folder / "apps").mkdir()
        for name, text in {"appdaemon.yaml": settings.replace("8123", str(self.api_port)), "apps/apps.yaml": "probe: {module: probe, class: Probe}", "apps/probe.py": APP}.items():
            (self.folder / name).write_text(text)
        log = self.folder / "appdaemon.log"
        with open(log, "w") as out, running(CLIENTS / "bin/appdaemon", "-c", self.folder, log=self.folder / "errors", stdout=out, env=OFFLINE | {"TOKEN": self.token}):
            found = eventually(lambda: log.read_text() + (self.folder / "errors").read_text(), lambda: self.api("GET", "entities/sensor.found").get("entity"))
        self.assertEqual(found["attributes"], {"who": "Ann", "twice": 8, "rendered": 3, "room": ["input_boolean.lamp"], "history": ["off", "on"], "logbook": "on"})
        self.assertEqual(re.findall(".*(?:WARNING HASS|ERROR).*", log.read_text()), [])

    def test_the_command_line_client_reads_and_commands(self):
        def cli(*words):
            return self.output("cli/bin/hass-cli", "--server", f"http://127.0.0.1:{self.api_port}", "--token", self.token, *words)

        (self.folder / "template").write_text("The lamp is {{ states('input_boolean.lamp') }}")
        for words, expected in [
            ("state turn_on input_boolean.lamp", r"input_boolean.lamp .* on"), ("state list", r"cover.main .* closed"), ("state get input_boolean.lamp", r" on "),
            ("service call input_boolean.toggle --arguments entity_id=input_boolean.lamp", "state: .?off"), ("service list cover", "close_cover"),
            (f"template {self.folder}/template", "The lamp is off"), ("state history input_boolean.lamp", r"(?s) off .* on .* off "),
            ("state edit sensor.mine 5", "updated"), ("state get sensor.mine", r" 5 "), ("state delete sensor.mine", "(?i)deleted|^$"), ("event fire ring --json {}", "fired"),
            ("area list", "hall"), ("entity list", "input_boolean.lamp"), ("device list", "NAME"), ("config release", "2026"), ("config integrations", "history"),
        ]:
            self.assertRegex(cli(*words.split()), expected, words)

    def test_the_library_follows_and_commands(self):
        found = self.output("bin/python", "-c", HASS_CLIENT, f"ws://127.0.0.1:{self.api_port}/api/websocket", self.token)
        self.assertEqual(json.loads(found), ["off", "on", "input_boolean.lamp", "hall", "Hall"])


class Guide(test_guides.Follower):
    def here(self, text):
        return super().here(text).replace("8123", str(self.api_port))

    def wrote(self, name):
        if name == "apps/hall.py":
            self.enterContext(running(CLIENTS / "bin/appdaemon", "-c", ".", cwd=self.folder, stdout=subprocess.DEVNULL, env=self.environment))

    def test_the_guide_to_tools(self):
        self.api_port, port = free_port(), free_port()
        self.follow("tools")
        self.enterContext(running(CLIENTS / "bin/prometheus", f"--web.listen-address=127.0.0.1:{port}", cwd=self.folder, env=OFFLINE, log=self.folder / "errors"))

        def values(query):
            try:
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/api/v1/query?query={urllib.parse.quote(query)}") as answer:
                    return [row["value"][1] for row in json.load(answer)["data"]["result"]]
            except OSError:
                return None

        room = json.dumps({"state": 20.5, "attributes": {"device_class": "temperature", "friendly_name": 'A "warm"\n\\ wohnküche'}})
        self.assertTrue(self.prints(f"curl -s -H \"Authorization: Bearer $TOKEN\" -d '{room}' http://127.0.0.1:{self.api_port}/api/states/sensor.room", "20.5"))
        queries = next(text for language, text in test_guides.blocks("tools") if language == "promql").splitlines()
        eventually("Prometheus's readings", lambda: [values(query) for query in queries] == [["1"], ["20.5"], []])
        self.assertFalse(re.search("level=(warn|error)", (self.folder / "errors").read_text()))
