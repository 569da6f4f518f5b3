"""Asks the hub and a real Home Assistant the same questions about the same house, and compares the answers' shapes. `make compare` runs it."""

import json
import subprocess
from datetime import UTC, datetime, timedelta

from api import Client
from discovery import LAUNCHER
from harness import eventually, free_port, running
from house import Site

SHARED = """
history: {}
input_boolean: {flag: {name: Flag}}
script: {double: {sequence: [{variables: {answer: {twice: "{{ number * 2 }}"}}}, {stop: done, response_variable: answer}]}}
"""
DEVICE = {"identifiers": "box", "name": "Box", "manufacturer": "Nobody", "model": "One", "suggested_area": "Hall"}
ENTITIES = {
    "light": ({"schema": "json", "supported_color_modes": ["color_temp", "hs"]}, '{"state":"ON","brightness":128,"color_mode":"hs","color":{"h":10,"s":50}}'),
    "switch": ({}, "ON"), "lock": ({"payload_open": "OPEN"}, "LOCKED"), "binary_sensor": ({"device_class": "motion"}, "ON"),
    "sensor": ({"unit_of_measurement": "°C", "device_class": "temperature", "state_class": "measurement"}, "21.5"),
    "cover": ({"device_class": "blind", "position_topic": "position", "set_position_topic": "position/set"}, "open"),
    "fan": ({"percentage_command_topic": "speed/set", "percentage_state_topic": "position"}, "ON"),
    "climate": ({"mode_command_topic": "mode/set", "mode_state_topic": "climate", "modes": ["off", "heat"], "temperature_command_topic": "degrees/set"}, "heat"),
    "number": ({"min": 1, "max": 9}, "5"), "select": ({"options": ["a", "b"]}, "a"), "valve": ({}, "open"), "siren": ({}, "ON"),
    "alarm_control_panel": ({"code_arm_required": False}, "disarmed"), "vacuum": ({"supported_features": ["start", "stop"]}, '{"state":"docked"}'),
}
# docs/home-assistant-api.md tells of these.
KNOWN = [".editable is missing", ".preset_modes is missing", ".code_arm_required is missing", "the error of render_template"]


def differences(theirs, ours, path):
    """What Home Assistant's answer has and the hub's lacks, or has with another type. Null fits any type, a null attribute of anything but a lamp may be
    left out, and one item stands for its list."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return [found for key, value in theirs.items() if value is not None or not path.endswith(".attributes") or ".light" in path
                for found in (differences(value, ours[key], f"{path}.{key}") if key in ours else [f"{path}.{key} is missing"])]
    if isinstance(theirs, list) and isinstance(ours, list):
        return differences(theirs[-1], ours[-1], f"{path}[]") if theirs and ours else [f"{path} is empty"] * bool(theirs and isinstance(theirs[0], dict))
    kinds = {float if type(value) is int else type(value) for value in (theirs, ours)} - {type(None)}
    return [f"{path} is {ours!r}, not like {theirs!r}"] * (len(kinds) > 1)


def interview(client):
    """Returns the answers by their questions, and the values that must be equal."""
    def entry(registry, key, value):
        return next(found for found in client.result(f"config/{registry}_registry/list") if found[key] == value)

    def shown(method, path, body=None):
        status, answer = client.rest(method, path, body)
        values[f"{method} {path.split('/2')[0]} {body}"] = status
        return answer

    answers, values = {"greeting": client.greeting, "welcome": client.welcome}, {}
    start = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
    streams = {
        "state_changed": client.subscribe("subscribe_events", event_type="state_changed"), "call_service": client.subscribe("subscribe_events", event_type="call_service"),
        "own event": client.subscribe("subscribe_events", event_type="ring"), "entities": client.subscribe("subscribe_entities", entity_ids=["input_boolean.flag"]),
        "template": client.subscribe("render_template", template="{{ is_state('input_boolean.flag', 'on') }}"),
        "trigger": client.subscribe("subscribe_trigger", trigger={"trigger": "state", "entity_id": "input_boolean.flag"})}
    answers["call"] = client.call("input_boolean.turn_on", "input_boolean.flag")
    answers["fire"] = client.ask("fire_event", event_type="ring", event_data={"who": "Ann"})
    answers |= {name: client.event(stream) for name, stream in streams.items()} | {"difference": client.event(streams["entities"])}
    answers["response"] = client.ask("call_service", domain="script", service="double", service_data={"number": 4}, return_response=True)
    answers |= {kind: client.ask(kind) for kind in ("ping", "get_config", "config/floor_registry/list", "config/label_registry/list")}
    answers |= {"area": entry("area", "name", "Hall"), "device": entry("device", "name", "Box") | {"config_entries_subentries": None}, "entity": entry("entity", "unique_id", "light") | {"options": None},
                "one entity": client.result("config/entity_registry/get", entity_id="switch.box_switch") | {"options": None},
                "user": client.result("auth/current_user") | {"mfa_modules": None}, "service": client.result("get_services")["input_boolean"]["turn_on"]}
    for kind, members in [("nothing", {}), ("unsubscribe_events", {"subscription": 9999}), ("call_service", {"domain": "no", "service": "such"}), ("fire_event", {}),
                          ("render_template", {"template": "{{ 1 +"}), ("subscribe_trigger", {"trigger": {"trigger": "state"}}),
                          ("config/entity_registry/get", {"entity_id": "light.none"})]:
        values[f"the error of {kind}"] = client.error(kind, **members)
    for domain in ENTITIES:
        answers[domain] = state = shown("GET", f"states/{domain}.box_{domain}")
        values[domain] = (state["state"], *map(state["attributes"].get, ("supported_features", "brightness", "friendly_name")))
    eventually("the recorder", lambda: "'on'" in str(client.rest("GET", "history/period?filter_entity_id=input_boolean.flag")))
    answers["history"] = client.result("history/history_during_period", start_time=start, entity_ids=["input_boolean.flag"], no_attributes=True)
    for question in [
        ("GET", ""), ("GET", "core/state"), ("GET", "events"), ("GET", "states/light.none"),
        ("GET", f"history/period/{start}?filter_entity_id=sensor.box_sensor"), ("GET", "history/period?filter_entity_id=input_boolean.flag&minimal_response"),
        ("GET", "history/period"), ("POST", "states/sensor.mine", {"state": 1, "attributes": {"x": 1}}), ("POST", "states/sensor.mine", {"state": 2}),
        ("POST", "states/sensor.mine", {}), ("DELETE", "states/sensor.mine"), ("POST", "events/ring"), ("POST", "template", {"template": "{{ 1 + 1 }}"}),
        ("POST", "template", {"template": "{{"}), ("POST", "services/input_boolean/toggle", {"entity_id": "input_boolean.flag"}),
        ("POST", "services/script/double?return_response", {"number": 1}),
    ]:
        answers[f"{question[0]} {question[1].replace(start, '')} {question[2:]}"] = shown(*question)
    return answers, values


class Shapes(Site):
    maxDiff = None

    def test_the_answers_have_home_assistants_members_and_types(self):
        ours, theirs = free_port(), free_port()
        self.start(f"home_assistant_api: {{listen: '127.0.0.1:{ours}'}}\ndiscovery: {{}}\n{SHARED}")
        messages = [("position", "40")]
        for domain, (settings, state) in ENTITIES.items():
            topics = {} if domain == "climate" else {"state_topic": domain} | ({} if "sensor" in domain else {"command_topic": f"{domain}/set"})
            own = {"name": domain, "unique_id": domain, "default_entity_id": f"{domain}.box_{domain}", "device": DEVICE}
            messages += [(f"homeassistant/{domain}/box/config", json.dumps(own | topics | settings)), (domain, state)]
        for topic, payload in messages:
            subprocess.run(["mosquitto_pub", "-p", str(self.broker_port), "-r", "-t", topic, "-m", payload], check=True)
        (self.folder / "more.yaml").write_text(f"auth:\nwebsocket_api:\nconfig:\nrecorder: {{commit_interval: 0}}\n{SHARED}")
        self.enterContext(running(LAUNCHER, "run", "--broker-port", str(self.broker_port), "--http-port", str(theirs), "--dir", self.folder / "ha",
                                  "--configuration", self.folder / "more.yaml", log=self.folder / "peer", stdout=subprocess.DEVNULL))

        def ready(port, token):
            try:
                client = Client(port, token())
                self.addCleanup(client.link.shutdown)
                states = {state["entity_id"]: state["state"] for state in client.result("get_states")}
            except OSError:
                return None
            return all(states.get(f"{domain}.box_{domain}", "unknown") not in ("unknown", "unavailable") for domain in ENTITIES) and client

        token = self.hubd("token", "add", "script").split()[-1]
        expected, their_values = interview(eventually((self.folder / "peer").read_text, lambda: ready(theirs, (self.folder / "ha/token").read_text), 120))
        given, our_values = interview(eventually("the hub's entities", lambda: ready(ours, lambda: token)))
        found = differences(expected, given, "")
        found += [f"{name} is {our_values[name]}, not {value}" for name, value in their_values.items() if our_values[name] != value]
        print(f"{len(expected)} answers and {len(their_values)} values; {len(found)} differences", *found, sep="\n")
        self.assertEqual([line for line in found if not any(word in line for word in KNOWN)], [])
