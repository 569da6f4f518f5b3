"""A made-up house of Zigbee2MQTT devices, with its automations and its traffic. Each room has 69 entities."""

import json
import random
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
Message = tuple[str, str]
ROOM_NAMES = ["Kitchen", "Living room", "Hall", "Bedroom", "Bathroom", "Study", "Cellar", "Attic", "Nursery", "Utility"]
PER_ROOM = {"light": 4, "motion": 2, "thermometer": 2, "plug": 3, "window": 2, "heating": 1, "blind": 1, "leak": 1}
UNITS = {"temperature": "°C", "humidity": "%", "pressure": "hPa", "illuminance": "lx", "power": "W", "energy": "kWh",
         "voltage": "V", "current": "A", "battery": "%"}
FIRST_STATES: dict[str, Json] = {
    "light": {"state": "OFF", "brightness": 200, "color_mode": "color_temp", "color_temp": 300, "power_on_behavior": "off"},
    "motion": {"occupancy": False, "illuminance": 40, "battery": 90, "voltage": 3},
    "thermometer": {"temperature": 20.5, "humidity": 45, "pressure": 1010, "battery": 80},
    "plug": {"state": "ON", "power": 40, "energy": 12.5, "voltage": 230, "current": 0.2, "child_lock": "OFF"},
    "window": {"contact": True, "battery": 70},
    "heating": {"mode": "heat", "setpoint": 21, "local": 20, "calibration": 0, "battery": 60},
    "blind": {"position": 100, "battery": 50},
    "leak": {"water_leak": False, "battery": 95},
}


def components(kind: str, topic: str) -> Iterator[tuple[str, str, Json]]:
    """Each entity's domain, member and settings."""
    def read(member: str) -> str:
        return "{{ value_json." + member + " }}"

    def flag(member: str, device_class: str, on: bool = True) -> tuple[str, str, Json]:
        return "binary_sensor", member, {"device_class": device_class, "value_template": read(member), "payload_on": on, "payload_off": not on}

    def setting(domain: str, member: str, **more: object) -> tuple[str, str, Json]:
        return domain, member, {"name": member.replace("_", " ").capitalize(), "entity_category": "config", "value_template": read(member),
                                "command_topic": f"{topic}/set/{member}", **more}

    own: dict[str, list[tuple[str, str, Json]]] = {
        "light": [("light", "light", {"name": None, "schema": "json", "command_topic": f"{topic}/set", "supported_color_modes": ["color_temp"]}),
                  setting("select", "power_on_behavior", options=["off", "on", "previous"])],
        "motion": [flag("occupancy", "occupancy")],
        "plug": [("switch", "switch", {"name": None, "command_topic": f"{topic}/set", "value_template": read("state")}), setting("switch", "child_lock")],
        "window": [flag("contact", "window", on=False)],
        "heating": [("climate", "climate", {
            "name": None, "modes": ["off", "heat"], "temp_step": 0.5, "mode_command_topic": f"{topic}/set/mode", "mode_state_topic": topic,
            "mode_state_template": read("mode"), "temperature_command_topic": f"{topic}/set/setpoint", "temperature_state_topic": topic,
            "temperature_state_template": read("setpoint"), "current_temperature_topic": topic, "current_temperature_template": read("local")}),
            setting("number", "calibration", min=-5, max=5)],
        "blind": [("cover", "cover", {"name": None, "device_class": "blind", "command_topic": f"{topic}/set", "position_topic": topic,
                                      "position_template": read("position"), "set_position_topic": f"{topic}/set/position"})],
        "leak": [flag("water_leak", "moisture")],
    }
    yield from own.get(kind, [])
    for member in [*filter(UNITS.__contains__, FIRST_STATES[kind]), "linkquality"]:
        about: Json = {"device_class": member, "unit_of_measurement": UNITS[member]} if member in UNITS else {"name": "Linkquality"}
        if member in ("battery", "linkquality", "voltage"):
            about["entity_category"] = "diagnostic"
        yield "sensor", member, about | {"value_template": read(member), "state_class": "total_increasing" if member == "energy" else "measurement"}


class Dwelling:
    def __init__(self, rooms: int) -> None:
        self.rooms = [f"{ROOM_NAMES[n % len(ROOM_NAMES)]} {n // len(ROOM_NAMES) + 1}" for n in range(rooms)]
        self.devices = {self.slug(room, kind, n): (room, kind, n) for room in self.rooms for kind, count in PER_ROOM.items() for n in range(1, count + 1)}
        self.states = {name: FIRST_STATES[kind] | {"linkquality": 100} for name, (_, kind, _) in self.devices.items()}
        self.of_kind = {kind: [name for name, device in self.devices.items() if device[1] == kind] for kind in PER_ROOM}
        self.chance = random.Random(1)

    @staticmethod
    def slug(room: str, kind: str, number: int) -> str:
        return f"{room} {kind} {number}".lower().replace(" ", "_")

    def retained(self) -> Iterator[Message]:
        """What the broker holds when a hub starts."""
        yield "z2m/bridge/state", '{"state":"online"}'
        for name, (room, kind, number) in self.devices.items():
            shared = {
                "availability": [{"topic": "z2m/bridge/state", "value_template": "{{ value_json.state }}"}],
                "device": {"identifiers": [f"z2m_{name}"], "name": f"{room} {kind} {number}", "manufacturer": "Nobody", "model": kind, "suggested_area": room},
                "origin": {"name": "A made-up gateway"}}
            for domain, member, settings in components(kind, f"z2m/{name}"):
                entity = name if settings.get("name", "") is None else f"{name}_{member}"
                own = {"unique_id": f"{name}_{member}", "default_entity_id": f"{domain}.{entity}"}
                if domain not in ("climate", "cover"):
                    own["state_topic"] = f"z2m/{name}"
                yield f"homeassistant/{domain}/{name}/{member}/config", json.dumps(shared | own | settings)
            yield self.report(name)

    def report(self, name: str, **changes: object) -> Message:
        self.states[name] |= changes
        return f"z2m/{name}", json.dumps(self.states[name], separators=(",", ":"))

    def next_report(self) -> Message:
        """Of ten messages, six are from plugs, three from thermometers, and one from a motion sensor."""
        kind = self.chance.choices(["plug", "thermometer", "motion"], [6, 3, 1])[0]
        name = self.chance.choice(self.of_kind[kind])
        state, vary = self.states[name], self.chance.uniform
        if self.chance.random() < 0.3:
            state["linkquality"] = self.chance.randint(80, 120)
        if kind == "plug":
            power = round(vary(20, 90), 1)
            return self.report(name, power=power, current=round(power / 230, 2), energy=round(state["energy"] + vary(0, 0.008), 2))
        if kind == "thermometer":
            return self.report(name, temperature=round(state["temperature"] * 0.95 + vary(0.8, 1.25), 1), humidity=round(vary(44, 46), 1))
        return self.report(name, occupancy=not state["occupancy"], illuminance=self.chance.randint(5, 80))

    def automations(self) -> list[Json]:
        """Eight for each room, each with a template."""
        def rule(alias: str, trigger: Json, condition: str, action: str, entity: str, **data: object) -> Json:
            return {"alias": alias, "triggers": [trigger], "conditions": [{"condition": "template", "value_template": "{{ " + condition + " }}"}],
                    "actions": [{"action": action, "target": {"entity_id": entity}, "data": data}]}

        def change(entity: str, to: str | None = None) -> Json:
            return {"trigger": "state", "entity_id": entity} | ({"to": to} if to else {})

        rules = []
        for room in self.rooms:
            heating, plug = f"climate.{self.slug(room, 'heating', 1)}", self.slug(room, "plug", 1)
            for n in (1, 2):
                motion, light = self.slug(room, "motion", n), f"light.{self.slug(room, 'light', n)}"
                lux = f"states('sensor.{motion}_illuminance') | float(0)"
                rules.append(rule(f"{room} light {n} on", change(f"binary_sensor.{motion}_occupancy", "on"), f"{lux} < 100",
                                  "light.turn_on", light, brightness_pct="{{ (100 - " + lux + " / 2) | int }}"))
                rules.append(rule(f"{room} light {n} off", change(f"binary_sensor.{motion}_occupancy", "off"), f"not is_state('{light}', 'unavailable')",
                                  "light.turn_off", light))
            rules += [
                rule(f"{room} frost", change(f"sensor.{self.slug(room, 'thermometer', 1)}_temperature"), "trigger.to_state.state | float(20) < 5",
                     "climate.set_temperature", heating, temperature=18),
                rule(f"{room} overload", change(f"sensor.{plug}_power"), "trigger.to_state.state | float(0) > 3000", "switch.turn_off", f"switch.{plug}"),
                rule(f"{room} airing", change(f"binary_sensor.{self.slug(room, 'window', 1)}_contact", "on"), f"is_state('{heating}', 'heat')",
                     "climate.set_hvac_mode", heating, hvac_mode="off"),
                rule(f"{room} leak", change(f"binary_sensor.{self.slug(room, 'leak', 1)}_water_leak", "on"), f"is_state('switch.{plug}', 'on')",
                     "switch.turn_off", f"switch.{plug}"),
            ]
        return rules
