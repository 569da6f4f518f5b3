"""Usage: compare.py HUBD   Gives hubd and Home Assistant the same actions, each on a fresh copy of the same firmware.

After each action it compares what the hub shows of the entity, and what the device itself reports to a third client.
It needs `home-assistant install-esphome`, and runs with that Python.
"""

import asyncio
import dataclasses
import json
import re
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

import aioesphomeapi
from devices import HERE, PORTS, running_device
from harness import eventually, free_port, running, running_broker, running_hub

ATTRIBUTES = """brightness color_mode color_temp_kelvin rgb_color rgbw_color rgbww_color effect effect_list supported_color_modes min_color_temp_kelvin
    max_color_temp_kelvin current_position current_tilt_position percentage percentage_step preset_mode preset_modes oscillating direction temperature
    target_temp_low target_temp_high current_temperature hvac_action hvac_modes fan_mode fan_modes swing_mode swing_modes min_temp max_temp operation_list
    options min max step event_type event_types state_class unit_of_measurement device_class friendly_name""".split()  # noqa: SIM905
# These say what an entity can do. They are compared at the start, so that one difference counts once.
ABILITIES = [name for name in ATTRIBUTES if name.endswith(("_modes", "_list")) or name.startswith(("min_", "max_"))]
COLOURS = [{}, {"brightness": 77}, {"brightness_pct": 100}, {"color_temp_kelvin": 3000}, {"rgb_color": [255, 128, 0]}, {"rgb_color": [0, 40, 90], "brightness": 200},
           {"hs_color": [200, 50]}, {"rgbw_color": [10, 200, 30, 120]}, {"brightness_step": -30}, {"brightness": 0}]
# Home Assistant fails with an exception when it should convert this colour for a light that lacks it. hubd converts it.
FIVE_CHANNELS = {"rgbww_color": [255, 0, 0, 100, 200]}
LIGHTS = "plain dimmer whites tunable colours four either five mixed".split()  # noqa: SIM905
ACTIONS = [
    *[(f"light.{name}", action, data) for name in LIGHTS for action, data in [*[("turn_on", data) for data in COLOURS], ("toggle", {}), ("turn_off", {})]],
    ("light.five", "turn_on", FIVE_CHANNELS), ("light.mixed", "turn_on", FIVE_CHANNELS), ("light.either", "turn_on", {"white": 90}), ("light.dimmer", "turn_on", {"effect": "None"}),
    *[(name, action, {}) for name in ("switch.", "switch.pump", "fan.vent") for action in ("turn_on", "toggle", "toggle", "turn_off")],
    ("button.tell", "press", {}), *[("number.level", "set_value", {"value": value}) for value in (0, 7.3, 10, 11)],
    *[("select.program", "select_option", {"option": option}) for option in ("hot", "none")], ("select.program", "select_next", {}), ("select.program", "select_last", {}),
    *[("text.label", "set_value", {"value": value}) for value in ("grün", "", "x" * 21)],
    *[(name, action, {}) for name in ("cover.blind", "cover.awning") for action in ("close_cover", "open_cover", "stop_cover", "toggle", "toggle")],
    *[("cover.blind", "set_cover_position", {"position": at}) for at in (0, 29, 100)], ("cover.blind", "set_cover_tilt_position", {"tilt_position": 57}),
    ("cover.blind", "open_cover_tilt", {}), ("cover.blind", "close_cover_tilt", {}),
    *[(name, action, {}) for name in ("valve.tap", "valve.mixer") for action in ("close_valve", "open_valve", "stop_valve", "toggle")], ("valve.mixer", "set_valve_position", {"position": 15}),
    *[("lock.front", action, {}) for action in ("lock", "unlock", "lock", "open")],
    *[("alarm_control_panel.alarm", action, {"code": code}) for action, code in [("alarm_arm_away", "1234"), ("alarm_disarm", "9"), ("alarm_disarm", "1234"), ("alarm_arm_night", "1234")]],
    *[("fan.ceiling", "set_percentage", {"percentage": speed}) for speed in (1, 50, 100, 0)], ("fan.ceiling", "turn_on", {"percentage": 33}), ("fan.ceiling", "increase_speed", {}),
    ("fan.ceiling", "oscillate", {"oscillating": True}), ("fan.ceiling", "set_direction", {"direction": "reverse"}), ("fan.ceiling", "set_preset_mode", {"preset_mode": "night"}),
    *[("climate.heating", "set_hvac_mode", {"hvac_mode": mode}) for mode in ("heat", "cool")], ("climate.heating", "set_temperature", {"temperature": 23.5}),
    *[("climate.heating", "set_preset_mode", {"preset_mode": preset}) for preset in ("away", "Party")], ("climate.heating", "turn_off", {}), ("climate.heating", "turn_on", {}),
    ("climate.air", "set_temperature", {"target_temp_low": 16, "target_temp_high": 20, "hvac_mode": "heat_cool"}), ("climate.air", "set_fan_mode", {"fan_mode": "high"}),
    ("climate.air", "set_swing_mode", {"swing_mode": "vertical"}), ("climate.air", "set_hvac_mode", {"hvac_mode": "cool"}), ("climate.air", "turn_off", {}),
    ("water_heater.boiler", "set_operation_mode", {"operation_mode": "eco"}), ("water_heater.boiler", "set_temperature", {"temperature": 55}),
]


def ask(port, token, path, body=None):
    request = urllib.request.Request(f"http://127.0.0.1:{port}/api/{path}", body and json.dumps(body).encode(), {"Authorization": f"Bearer {token}", "Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(request) as response:
            return json.load(response)
    except urllib.error.URLError:
        return None


def plain(value):
    """A number is compared by five digits, as a device has only seven, and the time of a press only by being one.

    A preset that is empty and one that is missing both mean none.
    """
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items() if member is not None and member == member and (key, member) != ("preset_mode", "")}  # noqa: PLR0124
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, str) and value.startswith(time.strftime("%Y-%m-%dT", time.gmtime())):
        return "now"
    return f"{round(float(value), 5):.5g}" if re.fullmatch(r"-?[\d.]+(e-?\d+)?", str(value)) and str(value).count(".") < 2 else value


def shown(state, attributes):
    # hubd keeps the looks of a light that is off, for the page.
    is_dark = state == "off" and "supported_color_modes" in attributes
    skipped = ATTRIBUTES[:7] if is_dark else []
    return plain({"state": state} | {name: attributes.get(name) for name in ATTRIBUTES if name not in skipped})


async def play(look, call):
    device = aioesphomeapi.APIClient("127.0.0.1", PORTS["node"], None)
    await device.connect(login=True)
    reports = {}
    device.subscribe_states(lambda state: reports.update({(type(state).__name__, state.device_id, state.key): plain(dataclasses.asdict(state))}))
    await asyncio.sleep(1)
    results = {f"start {entity}": view for entity, view in look().items()}
    for number, (short, action, data) in enumerate(ACTIONS):
        domain, name = short.split(".")
        entity, before = f"{domain}.node_{name}".rstrip("_"), dict(reports)
        call(f"services/{domain}/{action}", {"entity_id": entity, **data})
        await asyncio.sleep(0.3)
        results[f"shown {number} {short} {action} {data}"] = {name: value for name, value in look().get(entity, {}).items() if name not in ABILITIES}
        results[f"device {number} {short} {action} {data}"] = {str(key): report for key, report in reports.items() if report != before.get(key) and key[0] != "SensorState"}
    return results


def home_assistant(folder):
    broker, port = free_port(), free_port()
    with running_broker(broker, folder), running(HERE.parent / "Comparison/home-assistant", "run", "--broker-port", str(broker), "--http-port", str(port), "--dir", folder / "theirs",
                                                 "--esphome", "06:00:00:00:00:01", str(PORTS["node"])):
        token = eventually("Home Assistant", lambda: (folder / "theirs/token").exists() and (folder / "theirs/token").read_text(), 120)

        def look():
            return {row["entity_id"]: shown(row["state"], row["attributes"]) for row in ask(port, token, "states") or [] if not row["entity_id"].startswith(("conversation.", "zone."))}

        eventually("its entities", lambda: look().get("switch.node_pump", {}).get("state") == "off")
        return asyncio.run(play(look, lambda path, body: ask(port, token, path, body)))


def hubd(folder):
    port, token = free_port(), "a long password"
    (folder / "hubd.yaml").write_text(f"""
mqtt: {{listen: '127.0.0.1:{free_port()}'}}
web: {{listen: '127.0.0.1:{port}', master_password: {token}}}
esphome: {{node: {{host: 127.0.0.1, port: {PORTS["node"]}}}}}""")

    def look():
        rows = (ask(port, token, "state") or {"entities": []})["entities"]
        extras = {row["id"]: {"unit_of_measurement": row["unit"], "device_class": row["device_class"], "friendly_name": row["name"]} for row in rows}
        for row in rows:
            if row["id"].startswith("light."):
                extras[row["id"]] |= {"brightness": row["attributes"].get("brightness_255")}
        return {row["id"]: shown(row["state"], row["attributes"] | extras[row["id"]]) for row in rows}

    with running_hub(sys.argv[1], folder / "hubd.yaml"):
        eventually("hubd's entities", lambda: look().get("switch.node_pump", {}).get("state") == "off")
        return asyncio.run(play(look, lambda path, body: ask(port, token, path, body)))


def main():
    answers = []
    for hub in home_assistant, hubd:
        with tempfile.TemporaryDirectory() as folder, running_device("node"):
            answers.append(hub(Path(folder)))
    theirs, ours = answers
    cases = list(theirs | ours)
    differing = [case for case in cases if theirs.get(case) != ours.get(case)]
    for case in differing:
        one, other = theirs.get(case) or {}, ours.get(case) or {}
        print(case, {key: (one.get(key), other.get(key)) for key in one | other if one.get(key) != other.get(key)})
    for kind in "start", "shown", "device":
        total = sum(case.startswith(kind) for case in cases)
        print(f"{kind}: {total - sum(case.startswith(kind) for case in differing)} of {total} agree")
    return len(differing) > len(cases) / 100


sys.exit(main())
