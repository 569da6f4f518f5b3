#!/usr/bin/python3
"""Gives Home Assistant and hubd the same templates, automations and MQTT messages, and compares what they publish.

Needs mosquitto, python3-paho-mqtt and python3-yaml; without --recorded, also `home-assistant install`.
Exits 1 on a difference that no case documents, and 2 if a side could not run.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import paho.mqtt.client as mqtt
import yaml
from harness import free_port, running_broker

HERE = Path(__file__).resolve().parent
RECORDED = HERE / "recorded.json"
LOOPBACK, TIME_ZONE = "127.0.0.1", "Europe/Berlin"
MQTT_DOMAINS = ("sensor", "binary_sensor", "switch")
LOCAL_DOMAINS = ("input_boolean", "input_number", "input_select", "input_text", "input_datetime", "input_button",
                 "counter", "timer", "script", "group", "shell_command")
LIST_DOMAINS = ("scene", "template")
QUIET = 4.0  # Seconds to listen after the last input of all.

Tree = dict[str, Any]
Results = dict[str, list[str]]


def fail(reason: str) -> NoReturn:
    print(reason, file=sys.stderr)
    sys.exit(2)


def publishing(topic: str, payload: str) -> Tree:
    return {"action": "mqtt.publish", "data": {"topic": topic, "payload": payload}}


def answering(alias: str, question: str, answer: str, payload: str) -> Tree:
    trigger = {"trigger": "mqtt", "topic": question}
    return {"alias": alias, "triggers": [trigger], "actions": [publishing(answer, payload)]}


def expand(node: Any, name: str) -> Any:
    """Spells out the shorthands that automations.yaml describes."""
    if isinstance(node, str):
        return node.replace("$", f"{name}_")
    if isinstance(node, list):
        return [expand(item, name) for item in node]
    if not isinstance(node, dict):
        return node
    tree = {expand(key, name): expand(value, name) for key, value in node.items()}
    if "say" in tree:
        tree.update(publishing(f"{name}_out", tree.pop("say")))
    if "heard" in tree:
        tree.update(trigger="mqtt", topic=f"{name}_{tree.pop('heard')}")
    return tree


@dataclass
class Suite:
    cases: dict[str, Tree] = field(default_factory=dict)
    entities: dict[str, Tree] = field(default_factory=lambda: defaultdict(dict))
    lists: dict[str, list[Tree]] = field(default_factory=lambda: defaultdict(list))
    automations: list[Tree] = field(default_factory=list)
    retained: dict[str, str] = field(default_factory=dict)
    primed: set[str] = field(default_factory=set)
    renders: list[str] = field(default_factory=list)
    inputs: list[tuple[float, str, str]] = field(default_factory=list)
    watched: dict[str, tuple[str, str]] = field(default_factory=dict)  # Topic to case and label.

    def add_entities(self, source: Tree, case: str = "") -> None:
        for domain in LOCAL_DOMAINS:
            self.entities[domain].update(source.get(domain, {}))
        for domain in LIST_DOMAINS:
            self.lists[domain] += source.get(domain, [])
        for domain in MQTT_DOMAINS:
            for name, given in source.get(domain, {}).items():
                entity = dict(given) if isinstance(given, dict) else {"state": given}
                entity["state_topic"] = name
                if (state := entity.pop("state", None)) is not None:
                    self.retained[name] = str(state)
                    self.primed.add(f"{domain}.{name}")
                if "attributes" in entity:
                    entity["json_attributes_topic"] = f"{name}_attributes"
                    self.retained[f"{name}_attributes"] = json.dumps(entity.pop("attributes"))
                if domain == "switch":
                    entity["command_topic"] = f"{name}_set"
                    self.watched[f"{name}_set"] = case, f"{name.removeprefix(f'{case}_')}_set "
                self.entities[domain][name] = entity

    def add_template(self, case: Tree) -> None:
        text, number = case["template"], len(self.renders)
        if text in self.cases:
            fail(f"templates.yaml: given twice: {text}")
        self.cases[text] = case
        self.renders.append(f"render/{number}")
        self.watched[f"rendered/{number}"] = text, ""
        self.automations.append(answering(f"template_{number}", self.renders[-1], f"rendered/{number}", f"[{text}]"))

    def add_scenario(self, name: str, source: Tree, offset: float) -> None:
        case = self.cases[name] = expand(source, name)
        self.add_entities(case, name)
        self.retained.update(case.get("retained", {}))
        self.automations += [{"alias": f"{name}_{n}", **rule} for n, rule in enumerate(case["automations"], 1)]
        self.watched[f"{name}_out"] = name, ""
        for second, message in case["inputs"].items():
            topic, _, payload = message.partition(" ")
            self.inputs.append((offset + second, f"{name}_{topic}", payload))
            self.watched[f"{name}_{topic}"] = name, f"> {topic} "


def load() -> Suite:
    suite = Suite(automations=[answering("probe", "probe/question", "probe/answer", "here")])
    templates = yaml.safe_load((HERE / "templates.yaml").read_text())
    suite.add_entities(templates["entities"])
    for group in templates["templates"].values():
        for case in group.splitlines() if isinstance(group, str) else group:
            suite.add_template(case if isinstance(case, dict) else {"template": case})
    for number, (name, case) in enumerate(yaml.safe_load((HERE / "automations.yaml").read_text()).items()):
        suite.add_scenario(name, case, number * 0.013)  # Staggered, so that inputs come in no bursts.
    return suite


class Side:
    """A broker, one program under test, and a client that talks to it."""

    def __init__(self, suite: Suite, folder: Path, stack: ExitStack) -> None:
        self.suite, self.folder, self.stack, self.port = suite, folder, stack, free_port()
        self.processes: list[tuple[subprocess.Popen[bytes], Path]] = []
        self.heard: list[tuple[str, str]] = []
        folder.mkdir(parents=True)
        stack.enter_context(running_broker(self.port, folder))
        # Paho 2 wants the version of the callbacks; Paho 1 does not know it.
        versions = getattr(mqtt, "CallbackAPIVersion", None)
        self.client = mqtt.Client(versions.VERSION2) if versions else mqtt.Client()
        self.client.on_message = lambda _, __, m: self.heard.append((m.topic, m.payload.decode(errors="replace")))
        self.until("the broker", lambda: self.client.connect(LOOPBACK, self.port) == 0)
        self.client.loop_start()
        stack.callback(self.client.loop_stop)
        stack.callback(self.client.disconnect)
        for topic, payload in suite.retained.items():
            self.client.publish(topic, payload, qos=1, retain=True).wait_for_publish()
        self.client.subscribe("#")
        self.client.publish("probe/primed", "yes")
        self.until("the retained messages", lambda: ("probe/primed", "yes") in self.heard)
        self.heard.clear()

    def start(self, *command: str | Path, **env: str) -> None:
        log = self.folder / f"{Path(command[0]).name}.log"
        with log.open("wb") as file:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file,
                                       env=os.environ | env)
        self.processes.append((process, log))
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)

    def write(self, name: str, tree: object) -> Path:
        path = self.folder / name
        # The trip through JSON unshares nodes, which would become anchors.
        path.write_text(yaml.safe_dump(json.loads(json.dumps(tree)), sort_keys=False, allow_unicode=True, width=1000))
        return path

    def until(self, what: str, ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline:
            for process, log in self.processes:
                if process.poll() is not None:
                    fail(f"{log.read_text()[-3000:]}\n{log.stem} ended with status {process.returncode}")
            try:
                if ready():
                    return
            except ConnectionError:
                pass
            time.sleep(0.1)
        fail(f"{self.processes[-1][1].read_text()[-3000:]}\n{self.folder.name}: gave up waiting for {what}")

    def probe(self) -> None:
        """Waits until the program has caught up."""
        start = len(self.heard)

        def answered() -> bool:
            self.client.publish("probe/question", "there")
            return ("probe/answer", "here") in self.heard[start:]

        self.until("an automation to answer", answered)
        time.sleep(1)

    def play(self) -> Results:
        self.probe()
        for topic in self.suite.renders:
            self.client.publish(topic, "go")
        self.probe()
        start = time.monotonic()
        for second, topic, payload in sorted(self.suite.inputs):
            time.sleep(max(0, start + second - time.monotonic()))
            self.client.publish(topic, payload)
        time.sleep(QUIET)
        self.probe()
        results: Results = {name: [] for name in self.suite.cases}
        for topic, payload in list(self.heard):
            case, label = self.suite.watched.get(topic, ("", ""))
            if case:
                results[case].append(label + payload if payload else label.rstrip())
        return results


def run_home_assistant(side: Side) -> Results:
    suite, port, home = side.suite, free_port(), side.folder / "home"
    configuration = {
        "homeassistant": {"time_zone": TIME_ZONE},
        "mqtt": {d: [{"name": name, **entity} for name, entity in suite.entities[d].items()] for d in MQTT_DOMAINS},
        **{domain: suite.entities[domain] for domain in LOCAL_DOMAINS},
        **suite.lists,
    }
    # Home Assistant fires on first readings, so its automations stay off until every entity has had one.
    automations = [{**rule, "initial_state": False} for rule in suite.automations]
    shutil.copytree(HERE / "beside", home, dirs_exist_ok=True)
    # Its as_timestamp reads a time without an offset in the zone of the process, hence TZ.
    side.start(HERE / "home-assistant", "run", "--broker-port", str(side.port), "--http-port", str(port),
               "--dir", home, "--automations", side.write("automations.yaml", automations),
               "--configuration", side.write("configuration.yaml", configuration), TZ=TIME_ZONE)
    side.until("the token", (home / "token").exists)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    headers = {"Authorization": f"Bearer {(home / 'token').read_text()}"}

    def api(path: str, body: Tree | None = None) -> Any:
        data = json.dumps(body).encode() if body else None
        with opener.open(urllib.request.Request(f"http://{LOOPBACK}:{port}/api/{path}", data, headers)) as answer:
            return json.load(answer)

    def states() -> dict[str, str]:
        return {entity["entity_id"]: entity["state"] for entity in api("states")}

    side.until("the birth message", lambda: ("homeassistant/status", "online") in side.heard)
    side.until("first readings", lambda: suite.primed <= {e for e, s in states().items() if s != "unknown"})
    # A rejected automation publishes nothing, which would pass for a template that fails when it is rendered.
    wanted = {f"automation.{rule['alias']}": rule.get("initial_state", True) for rule in suite.automations}
    found = states()
    if rejected := [e for e in [*wanted, *(f"script.{s}" for s in suite.entities["script"])] if found.get(e) != "off"]:
        fail(f"{(home / 'home-assistant.log').read_text()}\nHome Assistant rejected {', '.join(rejected)}")
    api("services/automation/turn_on", {"entity_id": [entity for entity, on in wanted.items() if on]})
    time.sleep(2)  # It subscribes in delayed batches.
    return side.play()


def run_hubd(side: Side, hubd: Path) -> Results:
    suite = side.suite
    path = side.write("hubd.yaml", {
        "hub": {"data": "data", "time_zone": TIME_ZONE},
        "mqtt": {"url": f"mqtt://{LOOPBACK}:{side.port}"},
        "geofence": {"home": {"latitude": 47.1, "longitude": 8.2}},
        **{f"mqtt_{domain}": suite.entities[domain] for domain in MQTT_DOMAINS},
        **{domain: suite.entities[domain] for domain in LOCAL_DOMAINS},
        **suite.lists,
        "automations": suite.automations,
    })
    shutil.copytree(HERE / "beside", side.folder, dirs_exist_ok=True)
    check = subprocess.run([hubd, "check", "--config", path], capture_output=True, text=True, check=False)
    if check.returncode:
        lines = path.read_text().splitlines()
        for fault in (check.stdout + check.stderr).splitlines():
            print(fault, file=sys.stderr)
            number = fault.partition(f"{path.name}:")[2].partition(":")[0]
            if number.isdigit() and 0 < int(number) <= len(lines):
                print(f"    {lines[int(number) - 1].strip()}", file=sys.stderr)
        fail(f"hubd check ended with status {check.returncode}")
    side.start(hubd, "run", "--config", path)
    side.until("hub/status", lambda: ("hub/status", "online") in side.heard)
    return side.play()


def show(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def compare(suite: Suite, theirs: Results, ours: Results) -> int:
    same = documented = 0
    for name, case in suite.cases.items():
        if "differs" not in case and ours[name] == theirs.get(name):
            same += 1
        elif "differs" in case and name in theirs and theirs[name] != ours[name] == case["hubd"]:
            documented += 1
            print(f"documented: {name}: {case['differs']}")
        else:
            print(f"UNEXPECTED: {name}\n  Home Assistant: {show(theirs.get(name, 'not recorded'))}")
            print(f"  hubd:           {show(ours[name])}")
            if "differs" in case:
                print(f"  should differ:  {show(case['hubd'])}")
    unexpected, templates = len(suite.cases) - same - documented, len(suite.renders)
    print(f"{templates} templates and {len(suite.cases) - templates} scenarios: "
          f"{same} the same, {documented} different as documented, {unexpected} unexpected")
    return 1 if unexpected else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hubd", type=Path, nargs="?", help="the binary to test")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--recorded", action="store_true", help="take Home Assistant's answers from recorded.json")
    mode.add_argument("--only-home-assistant", action="store_true", help="write recorded.json and stop")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave configurations and logs in a folder in DIR")
    args = parser.parse_args()
    if not args.only_home_assistant and not (args.hubd and args.hubd.is_file()):
        parser.error("give the path of hubd")
    suite = load()
    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep.resolve() / Path(temporary).name if args.keep else Path(temporary)
        if args.keep:
            print(f"Configurations and logs: {folder}")
        if not args.recorded:
            with ExitStack() as stack:
                theirs = run_home_assistant(Side(suite, folder / "home-assistant", stack))
            lines = ",\n".join(f"{show(name)}: {show(result)}" for name, result in theirs.items())
            RECORDED.write_text(f"{{\n{lines}\n}}\n")
            print(f"Recorded {len(theirs)} cases")
        if args.only_home_assistant:
            return 0
        with ExitStack() as stack:
            ours = run_hubd(Side(suite, folder / "hubd", stack), args.hubd.resolve())
    return compare(suite, json.loads(RECORDED.read_text()), ours)


if __name__ == "__main__":
    sys.exit(main())
