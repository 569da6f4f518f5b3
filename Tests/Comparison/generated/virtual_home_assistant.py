"""Plays scenarios to a real Home Assistant in virtual time. It runs under Home Assistant's own Python.

Each line of input is a scenario, and each line of output has what Home Assistant published and the folder that it wrote.
Only the clock, the thread pool, the web server and the MQTT client's socket are replaced.
"""

import asyncio
import gc
import io
import json
import logging
import os
import re
import selectors
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock, MagicMock

import time_machine
import yaml
from homeassistant import (
    bootstrap,
    config,
    config_entries,
    core,
    core_config,
    loader,
    setup,
)
from homeassistant.components.mqtt import client as mqtt_client
from homeassistant.helpers import (
    area_registry,
    device_registry,
    entity_registry,
    event,
    floor_registry,
    label_registry,
)
from paho.mqtt.client import topic_matches_sub

START = 1772438400  # Monday, 2 March 2026, 08:00 UTC.
event.RANDOM_MICROSECOND_MIN = event.RANDOM_MICROSECOND_MAX = 1000  # Home Assistant would spread clock triggers over half a second.
STORED = ("core.entity_registry", "core.device_registry", "core.area_registry", "core.restore_state", "core.config_entries")


class VirtualLoop(asyncio.SelectorEventLoop):
    """Jumps to the next timer instead of waiting for it."""

    def __init__(self, clock):
        loop = self

        class Selector(selectors.SelectSelector):
            def select(self, timeout=None):
                if timeout is None:
                    raise TimeoutError("nothing is left to happen")
                if timeout > 0:
                    loop.elapsed += timeout + 1e-6
                    clock.move_to(START + loop.elapsed)
                return []

        self.elapsed = -600.0
        super().__init__(Selector())

    def time(self):
        return self.elapsed + 1000

    def run_in_executor(self, executor, function, *arguments):
        future = self.create_future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:  # noqa: BLE001, since the future hands it on.
            future.set_exception(error)
        return future


class Broker:
    """Stands in for paho's client. Like a broker on the same machine, it answers after a millisecond."""

    def __init__(self, loop, retained):
        self.loop, self.retained, self.sent, self.last_id = loop, dict(retained), [], 0

    def __getattr__(self, name):
        return lambda *_, **__: 0

    def connect(self, **_):
        features = SimpleNamespace(SubscriptionIdentifierAvailable=0)
        self.loop.call_soon(self.on_connect, self, None, None, SimpleNamespace(is_failure=False), features)
        return 0

    def acknowledge(self, callback):
        self.last_id += 1
        self.loop.call_later(0.001, callback, self, None, self.last_id, None, None)
        return self.last_id

    def subscribe(self, topics, *_, **__):
        filters = [topics] if isinstance(topics, str) else [topic for topic, _ in topics]
        for topic, payload in self.retained.items():
            if any(topic_matches_sub(wanted, topic) for wanted in filters):
                self.loop.call_later(0.002, self.deliver, topic, payload, True)
        return 0, self.acknowledge(self.on_subscribe)

    def unsubscribe(self, _):
        return 0, self.acknowledge(self.on_unsubscribe)

    def publish(self, topic, payload, *_):
        self.sent.append([self.loop.elapsed, topic, "" if payload is None else str(payload)])
        return SimpleNamespace(rc=0, mid=self.acknowledge(self.on_publish))

    def deliver(self, topic, payload, retain=False):
        self.on_message(self, None, SimpleNamespace(topic=topic, payload=payload.encode(), qos=0, retain=retain, timestamp=0))


class Installation:
    def __init__(self, scenario, folder, loop):
        self.scenario, self.folder, self.loop, self.hass = scenario, folder, loop, None
        announcements = {topic: json.dumps(members) for topic, members in scenario["announced"].items()}
        self.broker = Broker(loop, announcements | scenario["retained"])
        mqtt_client.MqttClientSetup.setup = lambda _: None
        mqtt_client.MqttClientSetup.client = self.broker

    def write(self, tree):
        (self.folder / "configuration.yaml").write_text(yaml.dump(tree, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True))

    async def boot(self, more_domains=()):
        """Retained messages come before the start, so that no trigger hears them."""
        hass = self.hass = core.HomeAssistant(str(self.folder))
        hass.config.skip_pip = True
        loader.async_setup(hass)
        settings = await config.async_hass_config_yaml(hass)
        hass.config_entries = config_entries.ConfigEntries(hass, settings)
        hass.http, hass.auth = MagicMock(), AsyncMock(async_get_user=AsyncMock(return_value=None))
        hass.config.components.update(["http", "file_upload", "image_upload", "websocket_api"])
        await bootstrap.async_load_base_functionality(hass)
        await core_config.async_process_ha_core_config(hass, settings["homeassistant"])
        if not hass.config_entries.async_entries("mqtt"):
            await hass.config_entries.async_add(config_entries.ConfigEntry(
                domain="mqtt", title="MQTT", version=2, minor_version=1, source="user", unique_id=None, discovery_keys={},
                subentries_data=None, data={"broker": "127.0.0.1", "port": 1883, "protocol": "5"}, options={"birth_message": {}}))
        for domain in dict.fromkeys(["homeassistant", "persistent_notification", "scene", "zone", "tag", "mqtt", *settings, *more_domains]):
            await setup.async_setup_component(hass, domain, settings)
        await asyncio.sleep(5)
        await hass.async_start()

    async def furnish(self):
        """Does what an owner does in the interface, and returns the ids that Home Assistant has made up."""
        hass, made_up = self.hass, {}
        entities, areas = entity_registry.async_get(hass), area_registry.async_get(hass)
        for domain, helpers in self.scenario["helpers"].items():
            handler, schema = hass.data["websocket_api"][f"{domain}/create"]
            for helper in helpers:
                handler(hass, MagicMock(), schema({"id": 1, "type": f"{domain}/create", **helper}))
        await asyncio.sleep(1)
        floor_registry.async_get(hass).async_create("ground")
        label_registry.async_get(hass).async_create("marked")
        areas.async_create("hall", floor_id="ground")
        areas.async_create("attic")
        for entity, choices in self.scenario["choices"].items():
            if entity not in entities.entities:
                continue
            if "unit" in choices:
                entities.async_update_entity_options(entity, entity.split(".")[0], {"unit_of_measurement": choices["unit"]})
            if device := entities.async_get(entity).device_id:
                device_registry.async_get(hass).async_update_device(device, area_id=choices.get("area"))
            entities.async_update_entity(
                entity, area_id=None if device else choices.get("area"), labels=set(choices.get("labels", [])), new_entity_id=choices.get("id", entity),
                hidden_by=entity_registry.RegistryEntryHider.USER if choices.get("hidden") else None)
        await asyncio.sleep(15)
        for action, data in self.scenario["calls"]:
            await hass.services.async_call(*action.split("."), data, blocking=True)
        for entry in entities.entities.values():
            made_up[f"ENTITY:{entry.entity_id}"] = entry.id
            if entry.device_id:
                made_up[f"DEVICE:{entry.entity_id}"] = entry.device_id
        for device in device_registry.async_entries_for_config_entry(device_registry.async_get(hass), hass.config_entries.async_entries("mqtt")[0].entry_id):
            made_up[f"DEVICE:{device.name}"] = device.id
        return made_up

    async def until(self, second):
        await asyncio.sleep(max(0, second - self.loop.elapsed))

    async def play(self):
        tree = self.scenario["configuration"]
        self.write({key: value for key, value in tree.items() if key not in ("automation", "script")})
        await self.boot(self.scenario["helpers"])
        made_up = await self.furnish()
        await self.hass.async_stop(force=True)
        text = re.sub(r"(DEVICE|ENTITY):[\w.]+", lambda found: made_up[found[0]], json.dumps(tree))
        self.write(json.loads(text) | {domain: tree.get(domain, {}) for domain in self.scenario["helpers"]})
        stored = [self.folder / ".storage" / name for name in (*STORED, *self.scenario["helpers"])]
        files = {str(path.relative_to(self.folder)): path.read_text() for path in [self.folder / "configuration.yaml", *stored] if path.exists()}
        await self.until(-3.9)
        self.broker.sent = []
        await self.boot()
        for second, topic, payload in self.scenario["timeline"]:
            await self.until(second)
            if topic == "restart":
                await self.hass.async_stop(force=True)
                await self.boot()
                continue
            if topic in self.scenario["retained"]:
                self.broker.retained[topic] = payload
            self.broker.deliver(topic, payload)
        await asyncio.sleep(1)
        return {"sent": self.broker.sent, "files": files}


def answer(scenario):
    log = io.StringIO()
    logging.basicConfig(stream=log, level=logging.WARNING, format="%(message).400s", force=True)
    with tempfile.TemporaryDirectory() as folder, time_machine.travel(START - 600, tick=False) as clock:
        loop = VirtualLoop(clock)
        asyncio.set_event_loop(loop)
        try:
            result = loop.run_until_complete(Installation(scenario, Path(folder), loop).play())
        except Exception:  # noqa: BLE001, since any failure is the answer.
            result = {"error": traceback.format_exc()}
    if re.search("Invalid config|could not be validated|failed to setup|Error setting up|Error while setting", log.getvalue()):
        result = {"error": log.getvalue()}
    return result | {"log": re.sub("Your MQTT broker.*\n", "", log.getvalue())[:3000]}


def main():
    """The scenarios before an empty line only load the modules. Each later one gets a process of its own, so that none affects another."""
    for line in iter(sys.stdin.readline, "\n"):
        answer(json.loads(line))
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            gc.disable()
            signal.alarm(20)
            print(json.dumps(answer(json.loads(line))), flush=True)
            os._exit(0)
        if os.waitpid(child, 0)[1]:
            print(json.dumps({"error": "its automations set each other off without end"}), flush=True)


main()
