"""Makes up a small house in Home Assistant's terms: devices, helpers, and entities that are worked out from those."""

# Percent formatting keeps the braces of Jinja readable.
# ruff: noqa: UP031

import json
from dataclasses import dataclass, field

BINARY_CLASSES = ["motion", "door", "window", "moisture", "occupancy", "battery", "garage_door", "smoke", "vibration", "lock", "light"]
QUANTITIES = {
    "temperature": (["°C", "°F"], [2, 14, 20, 21.5, 25, 38, 70]), "humidity": (["%"], [20, 45, 60, 75.5]),
    "power": (["W", "kW"], [0, 2, 20, 45.5, 1500]), "battery": (["%"], [5, 20, 50, 100]), "illuminance": (["lx"], [0, 20, 300]),
    "energy": (["kWh", "Wh"], [1, 20, 1200]), "pressure": (["hPa", "psi", "bar"], [2, 20, 1013]),
    "wind_speed": (["m/s", "km/h", "mph"], [0, 7, 20]), "distance": (["m", "cm", "ft"], [1, 20, 150]), "volume": (["L", "gal"], [3, 20, 90]),
}
STATES = {
    "cover": ["open", "closed", "opening", "closing"], "valve": ["open", "closed", "opening", "closing"],
    "lock": ["locked", "unlocked", "locking", "jammed"], "select": ["eco", "day", "boost"], "climate": ["off", "heat", "cool"],
    "alarm_control_panel": ["disarmed", "armed_away", "armed_home", "arming", "triggered"], "text": ["red", "green"],
    "vacuum": ["docked", "cleaning", "returning", "error", "paused"], "device_tracker": ["home", "not_home", "Work"],
    "timer": ["idle", "active", "paused"], "input_select": ["eco", "day", "boost"], "input_text": ["red", "green"],
}
SWITCHED = ("switch", "light", "fan", "input_boolean", "siren", "humidifier")


@dataclass
class Thing:
    id: str
    states: list
    kind: str = ""
    unit: str = ""
    numbers: list = field(default_factory=list)
    attributes: dict = field(default_factory=dict)
    reports: list = field(default_factory=list)
    has_device: bool = False
    features: set = field(default_factory=set)

    @property
    def domain(self):
        return self.id.split(".")[0]


class House:
    def __init__(self, dice):
        self.dice, self.things, self.count = dice, [], 0
        core = {"time_zone": dice.choice(["UTC", "Europe/Berlin"]), "latitude": 48, "longitude": 9, "elevation": 0, "radius": 100,
                "unit_system": dice.choice(["metric", "metric", "us_customary"])}
        self.configuration = {"homeassistant": core}
        self.announced, self.retained, self.helpers, self.choices, self.calls = {}, {}, {}, {}, []
        self.remote, self.messages, self.not_for_all, self.first_reports = None, [], set(), []
        self.quantity = None
        self.restarts = self.chance(0.12)

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def topic(self):
        """Each listener has a topic of its own, since Home Assistant tells those of one message in no fixed order."""
        topic = self.name("in/")
        self.messages += [(f"{topic}/x", "1"), (f"{topic}/x", "2")]
        return topic

    def is_optimistic(self):
        """A state that the hub has assumed differs from the retained one, which after a restart is news to hubd alone."""
        return self.chance(0.3) and not self.restarts

    def chance(self, share):
        return self.dice.random() < share

    def of(self, *domains):
        return [thing for thing in self.things if thing.domain in domains]

    def add(self, thing, is_registered=True):
        if is_registered:
            wishes = {"area": self.dice.choice(["hall", "hall", "attic", None]), "hidden": self.chance(0.1), "labels": ["marked"] * self.chance(0.3)}
            self.choices.setdefault(thing.id, {}).update({key: value for key, value in wishes.items() if value})
        self.things.append(thing)
        return thing

    def device(self, domain):
        """An MQTT entity, which a gateway announces or the owner has written."""
        name = self.name("dev")
        thing = Thing(f"{domain}.{name}", STATES.get(domain, ["on", "off"]))
        members = {"name": name, "unique_id": name, "state_topic": name}
        if domain not in ("sensor", "binary_sensor", "event", "device_tracker"):
            members["command_topic"] = f"{name}/set"
        payloads = getattr(self, f"wire_{domain}", self.wire_plain)(thing, members, name)
        thing.reports += [(members.get("state_topic", name), payload) for payload in payloads]
        for topic in dict.fromkeys(topic for topic, _ in thing.reports if domain != "event"):
            self.retained[topic] = self.dice.choice([payload for own, payload in thing.reports if own == topic])
        if domain in ("sensor", "binary_sensor", "switch", "select", "cover", "lock") and self.chance(0.5):
            thing.reports.append((name, "None"))
        if self.chance(0.4):
            members["availability"] = [{"topic": f"{name}/status"}]
            self.retained[f"{name}/status"] = "online"
            thing.reports += [(f"{name}/status", word) for word in ("offline", "online", "online")]
        if thing.kind:
            members["device_class"] = thing.kind
        if thing.kind == "battery" or self.chance(0.05) and domain == "switch":
            members["entity_category"] = "diagnostic" if thing.kind else "config"
            self.not_for_all.add(domain)
        self.add(thing)
        if self.chance(0.6):
            thing.has_device = True
            self.announced[f"homeassistant/{domain}/{name}/config"] = members | {"name": None, "device": {"identifiers": [name], "name": name}}
        else:
            self.configuration.setdefault("mqtt", {}).setdefault(domain, []).append(members)
        if self.chance(0.15):
            self.choices[thing.id]["id"] = thing.id = f"{thing.id}_renamed"
        return thing

    def wire_plain(self, thing, members, _):
        if self.is_optimistic() and thing.domain == "switch":
            members["optimistic"] = True
        return ["ON", "OFF"] if thing.domain in SWITCHED else thing.states

    def wire_binary_sensor(self, thing, members, _):
        thing.kind = self.dice.choice(BINARY_CLASSES)
        if self.chance(0.1):
            members["force_update"] = True
        return ["ON", "OFF"]

    def wire_sensor(self, thing, members, name):
        if self.chance(0.2):
            thing.states = ["3", "25", "idle", "error"]
            thing.numbers = [3, 25]
            members["force_update"] = self.chance(0.3)
            return thing.states
        thing.kind = self.quantity or self.dice.choice(["temperature", *QUANTITIES])
        units, thing.numbers = QUANTITIES[thing.kind]
        members["unit_of_measurement"] = thing.unit = self.dice.choice(units)
        thing.states = [str(number) for number in thing.numbers]
        if len(units) > 1 and self.chance(0.3):
            self.choices[thing.id] = {"unit": self.dice.choice(units)}
        if self.chance(0.3):
            members["suggested_display_precision"] = 1
        if self.chance(0.3):
            members["json_attributes_topic"] = f"{name}/more"
            thing.attributes["signal"] = [10, 20, 80]
            thing.reports += [(f"{name}/more", json.dumps({"signal": level})) for level in (10, 20, 80)]
        return thing.states

    def wire_light(self, thing, members, _):
        members.update(schema="json", brightness=True, supported_color_modes=["brightness"], optimistic=self.is_optimistic())
        thing.attributes["brightness"] = [20, 128, 255]
        return ['{"state": "OFF"}', '{"state": "OFF"}', *(json.dumps({"state": "ON", "brightness": level}) for level in (20, 128, 255))]

    def wire_cover(self, thing, members, name):
        thing.kind = self.dice.choice(["blind", "shutter", "window", "curtain"])
        if self.chance(0.5):
            members.update(position_topic=f"{name}/at", set_position_topic=f"{name}/go")
            thing.features.add("position")
            thing.attributes["current_position"] = [0, 40, 100]
            thing.reports += [(f"{name}/at", str(position)) for position in (0, 40, 100)]
        return thing.states

    def wire_lock(self, thing, *_):
        return [state.upper() for state in thing.states]

    def wire_select(self, thing, members, _):
        members["options"] = thing.states
        return thing.states

    def wire_number(self, thing, members, _):
        members.update(min=0, max=50)
        thing.numbers, thing.states = [0, 20, 35], ["0", "20", "35"]
        return thing.states

    def wire_fan(self, thing, members, name):
        members.update(percentage_command_topic=f"{name}/speed/set", percentage_state_topic=f"{name}/speed")
        thing.attributes["percentage"] = [20, 50, 100]
        thing.reports += [(f"{name}/speed", str(speed)) for speed in (20, 50, 100)]
        return ["ON", "OFF"]

    def wire_humidifier(self, thing, members, name):
        members.update(target_humidity_command_topic=f"{name}/target/set", target_humidity_state_topic=f"{name}/target")
        thing.reports += [(f"{name}/target", level) for level in ("20", "60")]
        return ["ON", "OFF"]

    def wire_siren(self, _, members, __):
        members["command_template"] = "{{ value }}"
        return ["ON", "OFF"]

    def wire_alarm_control_panel(self, thing, members, _):
        members["code_arm_required"] = False
        return thing.states

    def wire_vacuum(self, thing, *_):
        return [json.dumps({"state": state}) for state in thing.states]

    def wire_climate(self, thing, members, name):
        del members["state_topic"], members["command_topic"]
        members.update(modes=thing.states, mode_state_topic=name, mode_command_topic=f"{name}/set", action_topic=f"{name}/action",
                       temperature_state_topic=f"{name}/target", temperature_command_topic=f"{name}/target/set", current_temperature_topic=f"{name}/now")
        thing.attributes.update(current_temperature=[14, 20, 25], temperature=[14, 20, 25], hvac_action=["idle", "heating"])
        thing.reports += [(f"{name}/{leaf}", str(degrees)) for leaf in ("now", "target") for degrees in (14, 20, 25)]
        thing.reports += [(f"{name}/action", action) for action in ("idle", "heating", "cooling")]
        return thing.states

    def wire_event(self, thing, members, _):
        thing.kind, thing.states = "doorbell", []
        members["event_types"] = ["ring", "hold"]
        return [json.dumps({"event_type": kind}) for kind in ("ring", "hold")]

    def wire_device_tracker(self, thing, members, name):
        del members["state_topic"]
        members["json_attributes_topic"] = name
        self.configuration["zone"] = [{"name": "Work", "latitude": 48.1, "longitude": 9, "radius": 200}]
        places = [(48, 10), (48, 10), (48.0015, 120), (48.1, 10), (48.05, 10)]
        return [json.dumps({"latitude": north, "longitude": 9, "gps_accuracy": accuracy}) for north, accuracy in places]

    def add_remote(self):
        self.remote = self.name("remote")
        for press in ("single", "double"):
            self.announced[f"homeassistant/device_automation/{self.remote}/{press}/config"] = {
                "automation_type": "trigger", "type": "action", "subtype": press, "payload": press, "topic": self.remote,
                "device": {"identifiers": [self.remote], "name": self.remote}}
        self.announced[f"homeassistant/tag/{self.remote}/config"] = {"topic": f"{self.remote}/tag"}

    def helper(self, domain):
        """A helper, which the owner has written or made in the interface."""
        name = self.name("helper")
        thing = Thing(f"{domain}.{name}", STATES.get(domain, ["on", "off"]))
        members = {
            "input_number": {"min": 0, "max": 50, "step": self.dice.choice([1, 1.2, 5])}, "input_select": {"options": thing.states},
            "counter": {"minimum": 0, "maximum": 3}, "timer": {"duration": "00:00:12"}, "input_datetime": {"has_time": True},
            "schedule": {"name": name, "monday": [{"from": f"{hour:02}:01:00", "to": f"{hour:02}:02:00"} for hour in (8, 9)]},
        }.get(domain, {})
        if domain in ("input_number", "counter"):
            thing.numbers = [1, 2, 3] if domain == "counter" else [0, 20, 35]
            thing.states = [str(number if domain == "counter" else float(number)) for number in thing.numbers]
        if domain in ("input_button", "input_datetime"):
            thing.states = []
        if self.chance(0.5):
            self.helpers.setdefault(domain, []).append(members | {"name": name})
        else:
            self.configuration.setdefault(domain, {})[name] = members
        earlier = {"input_boolean": ("turn_on", {}), "input_number": ("set_value", {"value": 20}), "counter": ("increment", {}),
                   "input_select": ("select_option", {"option": "day"}), "input_text": ("set_value", {"value": "red"}),
                   "input_datetime": ("set_datetime", {"time": "09:01:20"})}.get(domain)
        if earlier and self.chance(0.5):
            self.calls.append([f"{domain}.{earlier[0]}", earlier[1] | {"entity_id": thing.id}])
        return self.add(thing)

    def group(self):
        domain = self.dice.choice(["light", "switch", "binary_sensor", "cover", "lock", "fan", "sensor", "valve", "group", "group"])
        name = self.name("set")
        if domain == "group":
            members = self.of(*SWITCHED[:4], "binary_sensor") if self.chance(0.7) else self.of("device_tracker")
            if members:
                states = members[0].states[:2]
                self.configuration.setdefault("group", {})[name] = {"entities": [thing.id for thing in members[:3]], "all": self.chance(0.3)}
                self.add(Thing(f"group.{name}", states), is_registered=False)
            return
        self.quantity = self.dice.choice(["temperature", *QUANTITIES])
        members = [self.device(domain) for _ in range(2)]
        self.quantity = None
        thing = Thing(f"{domain}.{name}", members[0].states, numbers=members[0].numbers)
        thing.attributes = {key: values for key, values in members[0].attributes.items() if key != "signal"}
        settings = {"platform": "group", "name": name, "unique_id": name, "entities": [member.id for member in members]}
        if domain == "sensor":
            settings.update(type=self.dice.choice(["min", "max", "mean", "median", "sum", "range", *["last"] * (not self.restarts)]), ignore_non_numeric=self.chance(0.5))
            if settings["type"] == "last":
                self.first_reports.append(next(report for report in members[0].reports if report[1] in members[0].states and report[1] != self.retained[report[0]]))
        elif domain in ("light", "switch", "binary_sensor"):
            settings["all"] = self.chance(0.3)
        self.configuration.setdefault(domain, []).append(settings)
        self.add(thing)
        # No room, label or `all` holds both a group and its members, since Home Assistant commands those in no fixed order.
        self.not_for_all.add(domain)
        # Home Assistant fails on a group of locks that it reaches through one of these.
        for entity in self.dice.choice([[thing.id], *[[member.id.removesuffix("_renamed") for member in members]] * (domain != "lock")]):
            self.choices[entity] = {key: value for key, value in self.choices[entity].items() if key not in ("area", "labels")}

    def scene(self):
        name, settings = self.name("scene"), {}
        for thing in self.of("switch", "light", "input_boolean", "input_select", "input_number", "select", "lock")[:3]:
            state = self.dice.choice(thing.states[:2])
            settings[thing.id] = {"state": state, "brightness": 77} if thing.domain == "light" and state == "on" else state
        if settings:
            self.configuration.setdefault("scene", []).append({"name": name, "id": name, "entities": settings})
            self.add(Thing(f"scene.{name}", []), is_registered=False)

    def clock(self):
        if not self.restarts:
            self.configuration.setdefault("sensor", []).append({"platform": "time_date", "display_options": ["time", "date_time_iso"]})
            self.add(Thing("sensor.time", ["08:01", "09:01", "09:02"]), is_registered=False)

    def truth(self):
        """A Jinja expression that is true or false."""
        thing = self.dice.choice([thing for thing in self.things if thing.states])
        if thing.numbers:
            return f"states('{thing.id}') | float({self.dice.choice(['0', '0', ''])}) > {self.dice.choice(thing.numbers) - 0.25}"
        return f"is_state('{thing.id}', '{self.dice.choice(thing.states)}')"

    def template(self):
        dice, name = self.dice, self.name("made")
        domain = dice.choice(["sensor", "sensor", "binary_sensor", "binary_sensor", "switch", "cover", "lock", "light", "fan", "number", "select", "button"])
        thing, source = Thing(f"{domain}.{name}", STATES.get(domain, ["on", "off"])), dice.choice([thing for thing in self.things if thing.states])
        members, block = {"name": name, "unique_id": name, "state": "{{ %s }}" % self.truth()}, {}

        def saying(key, variable="1"):
            members[key] = [{"action": "mqtt.publish", "data": {"topic": f"{name}/{key}", "payload": "={{ %s }}" % variable}}]

        if domain == "sensor":
            thing.states, thing.numbers = source.states, source.numbers
            members["state"] = "{{ states('%s') }}" % source.id
            if source.numbers and self.chance(0.7):
                members.update(state="{{ (states('%s') | float(%s) * 2) | round(1) }}" % (source.id, dice.choice(["0", ""])), unit_of_measurement="W")
            if self.chance(0.3):
                members["attributes"], thing.attributes = {"level": "{{ 20 if %s else 80 }}" % self.truth()}, {"level": [20, 80]}
        elif domain == "binary_sensor":
            members.update({key: dice.choice([4, 9]) for key in ("delay_on", "delay_off") if self.chance(0.3)})
        elif domain == "button":
            thing.states = []
            del members["state"]
            saying("press")
        elif domain == "select":
            members.update(options="{{ ['eco', 'day', 'boost'] }}", state="{{ 'day' if %s else 'eco' }}" % self.truth())
            saying("select_option", "option")
        elif domain == "number":
            thing.states, thing.numbers = ["20", "35"], [20, 35]
            members.update(state="{{ 20 if %s else 35 }}" % self.truth(), min=0, max=50, step=1)
            saying("set_value", "value")
        else:
            for key in {"cover": ["open_cover", "close_cover", "stop_cover"], "lock": ["lock", "unlock"]}.get(domain, ["turn_on", "turn_off"]):
                saying(key)
            if domain in ("light", "fan", "cover"):
                saying(*{"light": ("set_level", "brightness"), "fan": ("set_percentage", "percentage"), "cover": ("set_cover_position", "position")}[domain])
                thing.features.add("position")
        if domain not in ("sensor", "binary_sensor", "button") and self.chance(0.4):
            del members["state"]
        elif domain != "button" and self.chance(0.25):
            block["triggers"] = [{"trigger": "mqtt", "topic": f"{self.topic()}/x"}]
            if domain == "binary_sensor" and self.chance(0.5):
                members["auto_off"] = 6
            if domain == "sensor" and self.chance(0.5):
                block["actions"] = [{"variables": {"doubled": "{{ trigger.payload | int * 2 }}"}}]
                members["state"] = "{{ doubled }}"
        if self.chance(0.25):
            members["availability"] = "{{ has_value('%s') }}" % source.id
        self.configuration.setdefault("template", []).append(block | {domain: [members]})
        self.add(thing)


def make_house(dice):
    house = House(dice)
    common = ["sensor", "binary_sensor", "switch", "light", "cover"]
    rare = ["lock", "select", "number", "fan", "climate", "alarm_control_panel", "vacuum", "valve", "text", "siren", "humidifier", "event", "device_tracker"]
    house.device(dice.choice(common))
    for _ in range(dice.randint(1, 3)):
        house.device(dice.choice(common * 3 + rare))
    for _ in range(dice.randint(0, 2)):
        house.helper(dice.choice(["input_boolean", "input_boolean", "input_number", "input_select", "input_text", "input_button",
                                  "input_datetime", "counter", "timer", "schedule"]))
    for add, share in ((house.group, 0.35), (house.clock, 0.05), (house.template, 0.4), (house.template, 0.15), (house.scene, 0.2), (house.add_remote, 0.15)):
        if house.chance(share):
            add()
    return house
