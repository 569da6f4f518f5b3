"""Adds to a house a helper that follows the course of a sensor, and returns the automations that command it.

No scenario has `history_stats`, since that needs Home Assistant's recorder, which does not run in virtual time.
"""

from houses import Thing

FIGURES = ["average_timeless", "change", "change_sample", "count", "distance_95_percent_of_values", "distance_99_percent_of_values", "distance_absolute",
           "mean", "mean_circular", "median", "noisiness", "percentile", "standard_deviation", "sum", "sum_differences", "sum_differences_nonnegative",
           "value_max", "value_min", "variance", "average_linear", "average_step", "change_second"]


def source(house, kind, unit, numbers, **members):
    """A sensor whose reports make up most of the timeline. It has none that is retained, since the two hubs would hear that at different times."""
    name = house.name("source")
    members |= {"name": name, "unique_id": name, "state_topic": name, "device_class": kind, "unit_of_measurement": unit, "force_update": house.chance(0.3)}
    thing = Thing(f"sensor.{name}", [str(number) for number in numbers], numbers=numbers, reports=[(name, str(number)) for number in numbers] * 8)
    if house.chance(0.4):
        # With force_update Home Assistant takes a repeated `online` for a reading, and hubd does not.
        members["force_update"] = False
        members["availability"] = [{"topic": f"{name}/status"}]
        house.retained[f"{name}/status"] = "online"
        thing.reports += [(f"{name}/status", word) for word in ("offline", "online", "online", "online")] * 2 + [(name, "None")] * 2
    house.first_reports.append(thing.reports[0])
    house.configuration.setdefault("mqtt", {}).setdefault("sensor", []).append(members)
    return house.add(thing, is_registered=False).id


def maybe(house, **choices):
    return {key: house.dice.choice(values) for key, values in choices.items() if house.chance(0.5)}


def platform(house, domain, kind, attributes=(), **members):
    name = house.name("meter")
    house.configuration.setdefault(domain, []).append({"platform": kind, "name": name, **members})
    return house.add(Thing(f"{domain}.{name}", ["any"], attributes=dict.fromkeys(attributes)), is_registered=False).id


def commands(house, *calls):
    return [{"alias": house.name("command"), "triggers": [{"trigger": "mqtt", "topic": f"{house.topic()}/x"}],
             "actions": [{"action": action, "target": {"entity_id": entity}, "data": data}]} for action, entity, data in calls]


def utility_meter(house):
    name = house.name("meter")
    settings = {"source": source(house, "energy", "kWh", [1, 1.5, 2.25, 20, 21]), **maybe(
        house, net_consumption=[True], periodically_resetting=[False], always_available=[True], tariffs=[["peak", "off peak"]], cron=["* * * * *", "2 * * * *"])}
    if "tariffs" in settings:
        # In Home Assistant a paused tariff gets no unit if its cycle ends before the source's first reading.
        settings.pop("cron", None)
    house.configuration["utility_meter"] = {name: settings}
    ids = [f"sensor.{name}_peak", f"sensor.{name}_off_peak"] if "tariffs" in settings else [f"sensor.{name}"]
    for entity in ids:
        house.add(Thing(entity, ["any"], attributes={"last_period": None, "status": None}), is_registered=False)
    calls = [("utility_meter.calibrate", ids[0], {"value": "7.5"})]
    if "tariffs" in settings:
        calls += [("select.select_next", f"select.{name}", {}), ("utility_meter.reset", f"select.{name}", {})]
    return commands(house, *calls)


def thermostat(house):
    heater, unit = house.name("heater"), "°C" if house.configuration["homeassistant"]["unit_system"] == "metric" else "°F"
    house.configuration.setdefault("input_boolean", {})[heater] = {}
    house.add(Thing(f"input_boolean.{heater}", ["on", "off"]), is_registered=False)
    options = maybe(house, ac_mode=[True], cold_tolerance=[0, 1], hot_tolerance=[0, 1], min_cycle_duration=[9], cycle_cooldown=[7], max_cycle_duration=[14], away_temp=[17])
    mode = "cool" if "ac_mode" in options else "heat"
    entity = platform(house, "climate", "generic_thermostat", ["temperature", "current_temperature", "hvac_action", "preset_mode"], heater=f"input_boolean.{heater}",
                      target_sensor=source(house, "temperature", unit, [14, 19.5, 20, 20.4, 25]), target_temp=20, min_temp=5, max_temp=30, initial_hvac_mode=mode, **options)
    calls = [("climate.set_temperature", entity, {"temperature": 24}), ("climate.set_hvac_mode", entity, {"hvac_mode": mode}), ("climate.toggle", entity, {})]
    presets = [("climate.set_preset_mode", entity, {"preset_mode": preset}) for preset in ("away", "none") if "away_temp" in options]
    watch = {"alias": "watch", "triggers": [{"trigger": "state", "entity_id": f"input_boolean.{heater}", "to": ["on", "off"]}],
             "actions": [{"action": "mqtt.publish", "data": {"topic": heater, "payload": "={{ trigger.to_state.state }}"}}]}
    return [*commands(house, *calls, *presets), watch]


def add_meter(house):
    """Home Assistant forgets what these have seen when it restarts, and hubd does not, so no such house restarts."""
    house.restarts = False
    kind = house.dice.choice(["utility_meter", "integration", "derivative", "statistics", "min_max", "threshold", "thermostat"])
    if kind in ("utility_meter", "thermostat"):
        return {"utility_meter": utility_meter, "thermostat": thermostat}[kind](house)
    power = source(house, "power", "W", [0, 2, 20, 45.5, 150])
    if kind == "integration":
        platform(house, "sensor", kind, source=power, round=1, **maybe(house, method=["left", "trapezoidal"], unit_time=["min", "h"], max_sub_interval=[6]))
    elif kind == "derivative":
        platform(house, "sensor", kind, source=power, round=1, unit_time="s", **maybe(house, time_window=[5, 30], max_sub_interval=[6]))
    elif kind == "statistics":
        limits = house.dice.choice([{"sampling_size": 3}, {"max_age": 25}, {"sampling_size": 5, "max_age": 40, "keep_last_sample": True}])
        platform(house, "sensor", kind, ["buffer_usage_ratio"], entity_id=power, state_characteristic=house.dice.choice(FIGURES), **limits, **maybe(house, precision=[0, 1], percentile=[10, 90]))
    elif kind == "min_max":
        platform(house, "sensor", kind, entity_ids=[power, source(house, "power", "W", [1, 33.333, 70])], type=house.dice.choice(["min", "max", "mean", "median", "range", "sum"]))
    else:
        limits = house.dice.choice([{"lower": 20}, {"upper": 20}, {"lower": 2, "upper": 45}])
        platform(house, "binary_sensor", "threshold", ["position"], entity_id=power, **limits, **maybe(house, hysteresis=[1, 19]))
    return []
