"""Makes up automations for a house, and a timeline to play to it."""

# Percent formatting keeps the braces of Jinja readable.
# ruff: noqa: UP031

import random

from houses import SWITCHED, make_house
from meters import add_meter

DETECTED = (["detected", "cleared"], ["is_detected", "is_not_detected"])
OPENED = (["opened", "closed"], ["is_open", "is_closed"])
POWERED = (["turned_on", "turned_off"], ["is_on", "is_off"])
LEVEL = (["changed#", "crossed_threshold#"], ["is_value#"])
# The dotted triggers and conditions by a domain, or by a domain and a device class. A # asks for a threshold.
DOTTED = {
    **{domain: (domain, *POWERED) for domain in ("switch", "fan", "siren", "humidifier")}, "input_boolean": ("switch", *POWERED),
    **{f"binary_sensor {kind}": (kind, *DETECTED) for kind in ("motion", "moisture", "occupancy", "vibration")},
    **{f"binary_sensor {kind}": (kind, *OPENED) for kind in ("door", "window", "garage_door")},
    **{f"sensor {kind}": (kind, *LEVEL) for kind in ("temperature", "humidity", "power", "illuminance")},
    **{f"cover {kind}": ("cover", [f"{kind}_opened", f"{kind}_closed"], [f"{kind}_is_open", f"{kind}_is_closed"]) for kind in ("blind", "shutter", "curtain")},
    "cover window": ("window", *OPENED), "valve": ("valve", *OPENED), "binary_sensor light": ("illuminance", *DETECTED),
    "binary_sensor smoke": ("air_quality", ["smoke_detected", "smoke_cleared"], ["is_smoke_detected", "is_smoke_cleared"]),
    "binary_sensor battery": ("battery", ["became_low", "no_longer_low"], ["is_low", "is_not_low"]),
    "sensor battery": ("battery", ["level_changed#", "level_crossed_threshold#"], ["is_level#"]),
    "light": ("light", [*POWERED[0], "brightness_changed#", "brightness_crossed_threshold#"], [*POWERED[1], "is_brightness#"]),
    "lock": ("lock", ["locked", "unlocked", "jammed"], ["is_locked", "is_unlocked", "is_jammed"]),
    "climate": ("climate", [*POWERED[0], "started_heating", "hvac_mode_changed", "target_temperature_changed#", "target_temperature_crossed_threshold#"],
                [*POWERED[1], "is_heating", "is_hvac_mode", "is_target_temperature#"]),
    "alarm_control_panel": ("alarm_control_panel", ["armed", "armed_away", "disarmed", "triggered"], ["is_armed", "is_armed_home", "is_disarmed"]),
    "vacuum": ("vacuum", ["returned_to_dock", "errored", "started_cleaning", "paused_cleaning"], ["is_docked", "is_returning", "is_encountering_an_error"]),
    **{domain: ("select", ["selection_changed"], ["is_option_selected"]) for domain in ("select", "input_select")},
    **{domain: ("text", ["changed"], ["is_equal_to"]) for domain in ("text", "input_text")},
    "counter": ("counter", ["incremented", "decremented", "maximum_reached", "reset"], ["is_value#"]),
    "timer": ("timer", ["started", "finished", "cancelled", "paused", "restarted"], ["is_active", "is_idle"]),
    "schedule": ("schedule", ["block_started", "block_ended"], POWERED[1]), "event doorbell": ("doorbell", ["rang"], []),
    "device_tracker": ("zone", ["entered", "left"], ["in_zone", "not_in_zone"]),
    **{domain: ("button", ["pressed"], []) for domain in ("button", "input_button")}, "scene": ("scene", ["activated"], []),
}
WITHOUT_BEHAVIOR = ("changed", "level_changed", "brightness_changed", "target_temperature_changed", "selection_changed", "incremented",
                    "decremented", "rang", "pressed", "activated")
BINARY_TYPES = {"motion": ("motion", "no_motion"), "moisture": ("moist", "not_moist"), "door": ("opened", "not_opened"), "lock": ("not_locked", "locked"),
                "battery": ("bat_low", "not_bat_low"), "smoke": ("smoke", "no_smoke"), "occupancy": ("occupied", "not_occupied")}
ACTIONS = {
    **{domain: [("turn_on", {}), ("turn_off", {}), ("toggle", {})] for domain in SWITCHED},
    "light": [("turn_on", {}), ("turn_off", {}), ("toggle", {}), ("turn_on", {"brightness_pct": 40}), ("turn_on", {"brightness_step": 50})],
    "fan": [("turn_on", {}), ("turn_off", {}), ("toggle", {}), ("set_percentage", {"percentage": 50})],
    "cover": [("open_cover", {}), ("close_cover", {}), ("stop_cover", {}), ("toggle", {})], "valve": [("open_valve", {}), ("close_valve", {})],
    "lock": [("lock", {}), ("unlock", {})], "number": [("set_value", {"value": 35})], "text": [("set_value", {"value": "green"})],
    **{domain: [("select_option", {"option": "boost"}), ("select_next", {}), ("select_previous", {"cycle": False})] for domain in ("select", "input_select")},
    "climate": [("set_hvac_mode", {"hvac_mode": "heat"}), ("turn_off", {})], "alarm_control_panel": [("alarm_arm_away", {})],
    "input_number": [("set_value", {"value": 35}), ("increment", {}), ("decrement", {})], "input_text": [("set_value", {"value": "green"})],
    "counter": [("increment", {}), ("increment", {}), ("decrement", {}), ("reset", {})], "input_datetime": [("set_datetime", {"time": "09:02:10"})],
    "timer": [("start", {}), ("start", {}), ("start", {"duration": 5}), ("pause", {}), ("cancel", {}), ("finish", {})],
    **{domain: [("press", {})] for domain in ("button", "input_button")}, "scene": [("turn_on", {})],
}
TOLD = ("{{ trigger.id }} {{ trigger.platform }} {{ trigger.entity_id | default('') }} {{ trigger.payload | default('') }} "
        "{% if trigger.to_state is defined and trigger.to_state and trigger.to_state.domain not in ['event', 'button', 'input_button', 'scene'] %}"
        "{{ trigger.to_state.state }} {{ trigger.to_state.context.parent_id is none }}{% endif %}")


class Rules:
    def __init__(self, house):
        self.house, self.dice, self.chance = house, house.dice, house.chance
        self.trigger_ids, self.may_unlock = [], False

    def pick(self, test=lambda thing: thing.states):
        return self.dice.choice([thing for thing in self.house.things if test(thing)] or [None])

    def first_of(self, makers):
        while not (made := self.dice.choice(makers)()):
            pass
        return made

    def lasting(self, share=0.3):
        return {"for": {"seconds": self.dice.choice([4, 9, 17])}} if self.chance(share) else {}

    def target(self, thing):
        others = [other.id for other in self.house.things if (other.domain, other.kind, bool(other.reports)) == (thing.domain, thing.kind, bool(thing.reports))]
        targets = [{"entity_id": thing.id}] * 3 + [{"entity_id": others}, {"area_id": "hall"}, {"floor_id": "ground"}, {"label_id": "marked"}]
        return self.dice.choice(targets + [{"device_id": f"DEVICE:{thing.id}"}] * thing.has_device)

    def bounds(self, numbers):
        low, high = sorted(self.dice.sample(numbers, 2))
        return self.dice.choice([{"above": low}, {"below": high}, {"above": low, "below": high}])

    def numeric(self):
        if self.chance(0.3) and (thing := self.pick(lambda thing: any(isinstance(values[0], int) for values in thing.attributes.values()))):
            attribute = next(iter(thing.attributes))
            return {"entity_id": thing.id, "attribute": attribute, **self.bounds(thing.attributes[attribute])}
        if thing := self.pick(lambda thing: thing.numbers):
            limits = self.house.of("input_number")
            return {"entity_id": thing.id, **({"above": limits[0].id} if limits and self.chance(0.3) else self.bounds(thing.numbers))}

    def dotted(self, is_condition):
        def kinds(thing):
            # Home Assistant takes a group of valves for closed while it opens.
            is_miscounted = thing.domain == "valve" and "valve" in self.house.not_for_all
            return not is_miscounted and (DOTTED.get(f"{thing.domain} {thing.kind}") or DOTTED.get(thing.domain))

        if not (thing := self.pick(lambda thing: kinds(thing) and kinds(thing)[1 + is_condition])):
            return None
        subject, word, options = kinds(thing)[0], self.dice.choice(kinds(thing)[1 + is_condition]), {}
        if word.endswith("#"):
            word = word[:-1]
            units = {"temperature": ["°C", "°F"], "climate": ["°C", "°F"], "power": ["W", "kW"]}.get(subject)
            # A threshold with a unit is off the readings, since Home Assistant decides a tie by the noise of its conversions.
            unit = {"unit_of_measurement": self.dice.choice(units)} if units else {}
            low, high = ({"number": number + 0.25 * bool(units), **unit} for number in sorted(self.dice.sample(thing.numbers or [14, 20, 60], 2)))
            options["threshold"] = self.dice.choice([
                {"type": "above", "value": low}, {"type": "below", "value": high},
                {"type": self.dice.choice(["between", "outside"]), "value_min": low, "value_max": high}, *[{"type": "any"}] * word.endswith("changed")])
        options.update({"hvac_mode_changed": {"hvac_mode": ["heat"]}, "is_hvac_mode": {"hvac_mode": ["heat", "off"]},
                        "is_option_selected": {"option": ["day"]}, "is_equal_to": {"value": "red"}}.get(word, {}))
        if subject == "zone":
            options["zone"] = self.dice.choice(["zone.home", "zone.work"])
        if word not in WITHOUT_BEHAVIOR:
            options.update(self.lasting(), behavior=self.dice.choice(["any", "all"] if is_condition else ["each", "each", "first", "all"]))
        return {"condition" if is_condition else "trigger": f"{subject}.{word}", "target": self.target(thing), "options": options}

    def of_device(self, is_condition):
        if not (thing := self.pick(lambda thing: thing.has_device)):
            return None
        more = {}
        if thing.domain in ("switch", "light", "fan"):
            types = ["is_on", "is_off"] if is_condition else ["turned_on", "turned_off", "changed_states"]
        elif thing.domain == "binary_sensor" and thing.kind in BINARY_TYPES:
            types = [f"is_{word.replace('opened', 'open')}" if is_condition else word for word in BINARY_TYPES[thing.kind]]
        elif thing.domain == "sensor" and thing.kind in ("temperature", "humidity", "power", "illuminance"):
            types, more = [f"is_{thing.kind}" if is_condition else thing.kind], self.bounds(thing.numbers)
        elif "position" in thing.features and self.chance(0.5):
            types, more = ["is_position" if is_condition else "position"], self.bounds([0, 40, 100])
        elif thing.domain in ("cover", "lock"):
            types = [f"is_{state}" if is_condition else state.replace("open", "opened") if state == "open" else state for state in thing.states]
        else:
            return None
        if not is_condition and types != ["position"]:
            more.update(self.lasting())
        return {"condition" if is_condition else "trigger": "device", "device_id": f"DEVICE:{thing.id}", "domain": thing.domain,
                "entity_id": f"ENTITY:{thing.id}", "type": self.dice.choice(types), **more}

    def state_trigger(self):
        thing = self.pick()
        trigger, values = {"trigger": "state", "entity_id": thing.id, **self.lasting()}, [*thing.states, "unavailable", "unknown"]
        if thing.attributes and self.chance(0.3):
            trigger["attribute"], values = self.dice.choice(list(thing.attributes.items()))
        for key in self.dice.choice([[], ["to"], ["to"], ["to"], ["from"], ["from", "to"], ["not_to"], ["not_from", "to"]]):
            trigger[key] = self.dice.choice(values[:2] + values) if self.chance(0.8) else self.dice.sample(values, 2)
        return trigger

    def remote_trigger(self):
        return self.house.remote and self.dice.choice([
            {"trigger": "device", "domain": "mqtt", "device_id": f"DEVICE:{self.house.remote}", "type": "action", "subtype": "single"},
            {"trigger": "tag", "tag_id": "a1"}, {"trigger": "event", "event_type": "tag_scanned", "event_data": {"tag_id": "b2"}}])

    def zone(self):
        trackers = self.house.of("device_tracker")
        return trackers and {"entity_id": trackers[0].id, "zone": self.dice.choice(["zone.home", "zone.work"])}

    def time_trigger(self):
        second = 15 + int(self.house.name("")) % 45
        times = [f"08:01:{second}", f"09:01:{second}", *(thing.id for thing in self.house.of("input_datetime"))]
        return self.dice.choice([{"trigger": "time", "at": times}, *[{"trigger": "time_pattern", "seconds": second}] * (not self.house.restarts)])

    def trigger(self):
        def message():
            return {"trigger": "mqtt", "topic": f"{self.house.topic()}/{self.dice.choice('x+')}", **({"payload": "1"} if self.chance(0.2) else {})}

        return self.first_of([
            *[self.state_trigger] * 4, *[lambda: self.dotted(False)] * 5, *[lambda: self.of_device(False)] * 2, *[message] * 3,
            *[lambda: (found := self.numeric()) and {"trigger": "numeric_state", **found, **self.lasting()}] * 2,
            lambda: {"trigger": "template", "value_template": "{{ %s }}" % self.house.truth(), **self.lasting()},
            *[lambda: (found := self.zone()) and {"trigger": "zone", **found, "event": self.dice.choice(["enter", "leave"])}] * 3,
            *[self.remote_trigger] * 3, lambda: self.chance(0.4) and self.time_trigger()])

    def condition(self, depth=0):
        def state():
            thing = self.pick()
            return {"condition": "state", "entity_id": thing.id, "state": self.dice.sample(thing.states, self.dice.choice([1, 1, 2]))[:2]} | (
                {"state": self.dice.choice(thing.states), "for": 6} if self.chance(0.2) else {})

        return self.first_of([
            state, state, *[lambda: self.dotted(True)] * 3, lambda: self.of_device(True),
            lambda: (found := self.numeric()) and {"condition": "numeric_state", **found},
            lambda: (found := self.zone()) and {"condition": "zone", **found},
            lambda: {"condition": "template", "value_template": "{{ %s }}" % self.house.truth()},
            lambda: self.trigger_ids and {"condition": "trigger", "id": self.dice.choice(self.trigger_ids)},
            lambda: self.chance(0.4) and self.dice.choice([{"condition": "time", "after": "09:01:00"}, {"condition": "time", "weekday": ["mon"]},
                                                           {"condition": "sun", "after": "sunrise"}]),
            lambda: depth < 1 and {"condition": self.dice.choice(["and", "or", "not"]), "conditions": [self.condition(1) for _ in range(2)]}])

    def say(self, text="."):
        return {"action": "mqtt.publish", "data": {"topic": self.house.name("said/"), "payload": f"={text}"}}

    def call(self):
        if not (thing := self.pick(lambda thing: thing.domain in ACTIONS or thing.domain == "group" and thing.states == ["on", "off"])):
            return None
        if thing.domain == "group":
            return {"action": f"homeassistant.{self.dice.choice(['turn_on', 'turn_off'])}", "target": {"entity_id": thing.id}}
        action, data = self.dice.choice(ACTIONS[thing.domain] + [("set_cover_position", {"position": 40})] * (thing.domain == "cover" and "position" in thing.features))
        if action == "unlock" and not self.may_unlock:
            return None
        if thing.has_device and thing.domain in ("switch", "light") and not data and self.chance(0.3):
            return {"device_id": f"DEVICE:{thing.id}", "domain": thing.domain, "entity_id": f"ENTITY:{thing.id}", "type": action}
        target = self.dice.choice([self.target(thing)] * 6 + [{"entity_id": "all"}] * (thing.domain not in self.house.not_for_all) + [{"entity_id": "{{ ['%s'] }}" % thing.id}])
        return {"action": f"{thing.domain}.{action}", "target": {"entity_id": thing.id} if action == "unlock" else target, "data": data}

    def step(self, depth):
        def block():
            return self.steps(depth + 1)

        def waiting(**wait):
            return {"sequence": [{**wait, "timeout": self.dice.choice([5, 14]), "continue_on_timeout": self.chance(0.7)}, self.say("{{ wait.completed }}")]}

        plain = [
            *[self.call] * 8, lambda: self.say("{{ states('%s') }}" % self.pick().id), self.condition, *[lambda: {"delay": self.dice.choice([2, 7, 13])}] * 2,
            lambda: waiting(wait_template="{{ %s }}" % self.house.truth()), lambda: waiting(wait_for_trigger=[self.trigger()]),
            lambda: {"sequence": [{"variables": {"kept": "{{ %s }}" % self.house.truth()}}, self.say("{{ kept }}")]},
            lambda: self.chance(0.4) and self.dice.choice([{"stop": "enough"}, {"event": "made_up", "event_data": {"level": 1}}, self.say() | {"enabled": False},
                                                           self.say("{{ 1 / 0 }}") | {"continue_on_error": self.chance(0.5)}])]
        plain.append(self.rare_step)
        nested = [
            lambda: {"if": [self.condition()], "then": block(), "else": [self.say()]}, self.script_call,
            lambda: {"choose": [{"conditions": [self.condition()], "sequence": block()} for _ in range(2)], "default": [self.say()]},
            lambda: {"repeat": {**self.dice.choice([{"count": 2}, {"for_each": ["x", "y"]}, {"until": "{{ repeat.index > 1 }}"}, {"while": "{{ repeat.index < 3 }}"}]),
                                "sequence": [self.say("{{ repeat.index }} {{ repeat.first }}"), *block()]}},
            lambda: {"parallel": [{"sequence": block()}, {"sequence": [{"delay": 0.5}, self.say()]}]}]
        return self.first_of(plain + nested * (depth < 1))

    def rare_step(self):
        kept, name = [thing.id for thing in self.house.of("switch", "input_boolean", "input_select", "input_number")], self.house.name("rare")
        made = [
            {"action": "persistent_notification.create", "data": {"message": "hello", "notification_id": name}},
            (toggled := self.house.of("switch", "light", "fan")) and {"action": "homeassistant.toggle", "target": {"entity_id": [toggled[0].id]}},
            kept and {"sequence": [{"action": "scene.create", "data": {"scene_id": name, "snapshot_entities": kept}}, {"delay": 13},
                                   {"action": "scene.turn_on", "target": {"entity_id": f"scene.{name}"}}]},
            {"sequence": [{"action": f"script.{name}", "response_variable": "got"}, self.say("{{ got.level }} {{ context.user_id }}")]}]
        choice = self.dice.randrange(len(made))
        if choice == 3:
            self.house.configuration.setdefault("script", {})[name] = {
                "mode": "parallel", "sequence": [{"variables": {"answer": {"level": "{{ 6 * 7 }}"}}}, {"stop": "done", "response_variable": "answer"}]}
        return made[choice]

    def steps(self, depth=0):
        return [self.step(depth) for _ in range(self.dice.randint(1, 3 - depth))]

    def mode(self):
        mode = self.dice.choice(["single", "restart", "queued", "parallel"])
        return {"mode": mode, **({"max": 3} if mode in ("queued", "parallel") else {})}

    def script_call(self):
        name, ids = self.house.name("script"), self.trigger_ids
        self.trigger_ids = []
        is_awaited = self.chance(0.6)
        steps = self.steps(1) if is_awaited else [{"delay": 7}, self.say()]
        self.house.configuration.setdefault("script", {})[name] = {
            **(self.mode() if is_awaited else {"mode": self.dice.choice(["restart", "parallel"])}), "sequence": [self.say("{{ given }}"), *steps]}
        self.trigger_ids = ids
        if is_awaited:
            return {"action": f"script.{name}", "data": {"given": 7}}
        return {"action": "script.turn_on", "target": {"entity_id": f"script.{name}"}, "data": {"variables": {"given": 7}}}

    def automation(self, acts):
        """Only one automation acts, since Home Assistant gives no order to the steps of two that run at one instant."""
        triggers = [self.trigger() | {"id": f"t{number}"} for number in range(self.dice.randint(1, 2))]
        self.trigger_ids = [trigger["id"] for trigger in triggers]
        # hubd unlocks nothing after a change to or from an unknown state, which any other trigger could follow from.
        self.may_unlock = all(trigger["trigger"] == "mqtt" for trigger in triggers)
        if not acts:
            more = [{"trigger": "event", "event_type": "made_up"}, {"trigger": "homeassistant", "event": "start"},
                    {"trigger": "persistent_notification", "update_type": ["added"]}, {"trigger": "event", "event_type": "timer.finished"}]
            return {"alias": self.house.name("listener"), "mode": "parallel", "triggers": triggers + self.dice.sample(more, self.dice.randint(0, 2)), "actions": [self.say(TOLD)]}
        return {"alias": self.house.name("rule"), **self.mode(), "triggers": triggers,
                "conditions": [self.condition() for _ in range(self.dice.choice([0, 0, 1]))], "actions": [self.say(TOLD), *self.steps(), self.say()]}


def probe(house):
    """An automation that publishes what templates see of each entity."""
    def looks(thing):
        parts = [f"states('{thing.id}')" if thing.states or thing.domain == "input_datetime" else f"has_value('{thing.id}')"]
        # A whole number in an attribute has no decimal point in hubd, so numbers are compared by their value.
        parts += [f"state_attr('{thing.id}', '{name}') | float(state_attr('{thing.id}', '{name}'))" for name in thing.attributes]
        parts.append(f"has_value('{thing.id}') and state_attr('{thing.id}', 'unit_of_measurement')")
        return "=" + " ".join("{{ %s }}" % part for part in parts)

    steps = [{"action": "mqtt.publish", "data": {"topic": f"seen/{thing.id}", "payload": looks(thing)}} for thing in house.things]
    return {"alias": "probe", "triggers": [{"trigger": "mqtt", "topic": "probe"}], "actions": steps}


def make_timeline(house):
    """No two inputs have the same fraction of a second, so that no wait ends just as an input comes."""
    dice, second = house.dice, 20
    # The two hear the retained messages in another order, which a group's `last` would show.
    timeline = [[10 + place, *report] for place, report in enumerate(house.first_reports)]
    inputs = [report for thing in house.things for report in thing.reports]
    others = house.messages or inputs[:]
    others += [(house.remote, "single"), (house.remote, "double"), (f"{house.remote}/tag", "a1"), (f"{house.remote}/tag", "b2")] * bool(house.remote)
    # Home Assistant ends a timer early by the fraction of the second at which it began.
    stride = 0.007 if house.of("timer") else 0.031
    restart = dice.randint(5, 15) if house.restarts else None
    for number in range(20):
        second += dice.choice([1, 1, 3, 8, 20])
        if number == restart:
            # Home Assistant forgets its waits at a restart and hubd does not, so the restart comes when they are over.
            # Every device reports first, since hubd holds a first reading against the last state that it knew.
            timeline += [[second + 0.23 + place * 0.003, *report] for place, report in enumerate(house.retained.items())]
            second += 600
            timeline.append([second + 0.5, "restart", ""])
            second += 30
        timeline.append([round(second + 0.3 + number * stride, 3), *dice.choice(inputs if house.chance(0.7) else others)])
        if number % 4 == 3:
            timeline.append([second + 1.2, "probe", ""])
    return [*timeline, [second + 60.2, "probe", ""]]


def make_scenario(seed):
    house = make_house(random.Random(seed))
    rules = Rules(house)
    acting = [rules.automation(acts=True), rules.automation(acts=False)]
    if house.chance(0.3):
        acting += add_meter(house)
    house.configuration["automation"] = [*acting, probe(house)]
    return {"configuration": house.configuration, "announced": house.announced, "retained": house.retained, "helpers": house.helpers,
            "choices": house.choices, "calls": house.calls, "timeline": make_timeline(house)}
