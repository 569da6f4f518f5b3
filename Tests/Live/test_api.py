"""Home Assistant's API: what clients get, what their tokens keep from them, and what a bad one cannot do."""

import contextlib
import json
import socket
import subprocess
from pathlib import Path

import websocket
from api import Client
from harness import eventually, free_port
from house import MASTER, PASSWORD, Site, bearer

MORE = """
history: {}
discovery: {}
input_boolean: {nightlight: {}, safe: {}}
input_text: {code: {mode: password, initial: hunter2}, note: {max: 255}}
mqtt_lock: {front: {command_topic: front/set, state_topic: front}}
mqtt_sensor: {cellar: {state_topic: cellar, unit_of_measurement: °C, device_class: temperature, name: 'The "cold" \\ room'}}
areas: {nursery: {name: Nursery, floor: upstairs, entities: [input_boolean.nightlight]}, cellar: {entities: [sensor.cellar]}}
labels: {night: {entities: [input_boolean.nightlight]}}
script:
  double: {sequence: [{delay: 0.01}, {variables: {answer: {twice: "{{ number * 2 }}"}}}, {stop: done, response_variable: answer}]}
  tell: {sequence: [{event: told, event_data: {text: "It is {{ states('input_text.code') }}"}}]}
automations:
  - {alias: Bell, triggers: [{trigger: event, event_type: bell}], actions: [{action: input_text.set_value, target: {entity_id: input_text.note}, data: {value: "{{ trigger.event.data.who }}"}}]}
  - {alias: Hook, triggers: [{trigger: webhook, webhook_id: long-id}], actions: [{action: input_boolean.turn_on, target: {entity_id: input_boolean.safe}}]}
  - {alias: Guest, triggers: [{trigger: state, entity_id: binary_sensor.guest, to: "on"}], actions: [{action: input_boolean.turn_on, target: {entity_id: input_boolean.safe}}]}
"""
LAMP = {"name": None, "unique_id": "lamp", "schema": "json", "command_topic": "lamp/set", "state_topic": "lamp", "supported_color_modes": ["brightness"],
        "device": {"identifiers": "lamp", "name": "Lamp", "suggested_area": "Hall"}}
REGISTRIES = ["area", "device", "entity", "floor", "label"]
# What each client sends once it is logged in, as its source has it.
START_UPS = {
    "Node-RED's nodes": [
        ("supported_features", {"features": {"coalesce_messages": 1}}), ("auth/current_user", {}),
        *(("subscribe_events", {"event_type": name}) for name in
          ["nodered", "component_loaded", "core_config_updated", "service_registered", "service_removed", "state_changed", "tag_scanned"]),
        ("get_config", {}), ("subscribe_entities", {}), ("get_services", {}), *((f"config/{name}_registry/list", {}) for name in REGISTRIES),
        *(("subscribe_events", {"event_type": f"{name}_registry_updated"}) for name in REGISTRIES)],
    "matterbridge-hass": [
        ("get_config", {}), ("get_services", {}), ("config/device_registry/list", {}), ("config/entity_registry/list", {}), ("get_states", {}),
        ("config/area_registry/list", {}), ("config/label_registry/list", {}), ("subscribe_events", {})],
    "home-assistant-matter-hub": [
        ("supported_features", {"features": {"coalesce_messages": 1}}), ("get_config", {}), ("config/entity_registry/list", {}), ("get_states", {}),
        ("config/device_registry/list", {}), ("subscribe_entities", {"entity_ids": ["light.hall_lamp"]})],
}


class HomeAssistantAPI(Site):
    def setUp(self):
        super().setUp()
        self.api_port = free_port()
        self.begin()
        self.owner = self.client("owner")

    def begin(self, more=""):
        self.start(f"home_assistant_api: {{listen: '127.0.0.1:{self.api_port}', {more}}}\n{MORE}")

    def client(self, name, *limits, **options):
        return self.connect(self.hubd("token", "add", name, *limits).split()[-1], **options)

    def connect(self, token, **options):
        client = Client(self.api_port, token, **options)
        self.addCleanup(client.link.shutdown)
        return client

    def add_lamp(self):
        self.publish("homeassistant/light/lamp/config", json.dumps(LAMP))
        eventually("the lamp", lambda: self.owner.rest("GET", "states/light.hall_lamp")[0] == 200)

    def test_only_a_token_logs_in_and_a_removed_one_is_cut_off_with_its_entities(self):
        for secret in (MASTER, PASSWORD, "", "hubd-token-x", None):
            stranger = self.connect(secret)
            self.assertEqual((stranger.welcome["type"], stranger.receive(), stranger.rest("GET", "states")[0]), ("auth_invalid", None, 401))
        self.assertEqual(self.owner.rest("POST", "states/sensor.mine", {"state": 1})[0], 201)
        self.hubd("token", "remove", "owner")
        self.assertEqual((self.owner.receive(), self.owner.rest("GET", "")[0]), (None, 401))
        self.assertNotIn("sensor.mine", self.hubd("states"))

    def test_the_start_ups_of_node_red_and_the_matter_bridges_are_answered(self):
        self.add_lamp()
        for name, orders in START_UPS.items():
            client = self.connect(self.owner.token)
            sent = {client.send(kind, **members): kind for kind, members in orders}
            results = {}
            while sent:
                if (message := client.receive())["type"] == "result":
                    self.assertTrue(message["success"], (name, message))
                    results[sent.pop(message["id"])] = message["result"]
            self.assertEqual(results["get_config"]["state"], "RUNNING")
            lamp = next(entry for entry in results["config/entity_registry/list"] if entry["entity_id"] == "light.hall_lamp")
            self.assertEqual([(device["id"], device["area_id"]) for device in results["config/device_registry/list"]], [(lamp["device_id"], "hall")])
        self.assertTrue(self.owner.result("auth/current_user")["is_admin"])
        self.assertEqual([entry["floor_id"] for entry in self.owner.result("config/floor_registry/list")], ["upstairs"])
        self.assertTrue(self.owner.result("call_service", domain="light", service="turn_on", target={"device_id": lamp["device_id"]}))
        self.assertEqual(self.owner.rest("GET", "states/cover.main")[1]["attributes"]["supported_features"], 1 | 2 | 8)

    def test_a_client_that_applies_the_differences_has_the_hubs_states(self):
        stream, known = self.owner.subscribe("subscribe_entities"), {}
        self.add_lamp()
        for report in ({"state": "ON", "brightness": 100}, {"state": "OFF"}):
            self.publish("lamp", json.dumps(report))
        self.api("POST", "choices/sensor.cellar", {"name": "Vault"})
        self.owner.rest("POST", "states/sensor.brief", {"state": "a", "attributes": {"x": 1}})
        self.owner.rest("POST", "states/sensor.kept", {"state": "a", "attributes": {"x": 1, "y": 1}})
        self.owner.rest("POST", "states/sensor.kept", {"state": "a", "attributes": {"y": 2, "unit_of_measurement": "m"}})
        self.owner.rest("DELETE", "states/sensor.brief")
        self.owner.call("input_text.set_value", "input_text.note", value="the end")
        while known.get("input_text.note", {}).get("s") != "the end":
            event = self.owner.event(stream)
            known = {name: state for name, state in (known | event.get("a", {})).items() if name not in event.get("r", [])}
            for name, change in event.get("c", {}).items():
                kept = {key: value for key, value in known[name]["a"].items() if key not in change.get("-", {}).get("a", [])}
                known[name] = known[name] | change["+"] | {"a": kept | change["+"].get("a", {})}
        truth = {state["entity_id"]: (state["state"], state["attributes"]) for state in self.owner.result("get_states")}
        self.assertEqual({name: (state["s"], state["a"]) for name, state in known.items()}, truth)
        self.assertEqual(truth["sensor.cellar"][1]["friendly_name"], "Vault")

    def test_a_call_gives_its_changes_its_context_and_a_scripts_response(self):
        changes = self.owner.subscribe("subscribe_events", event_type="state_changed")
        context = self.owner.call("input_boolean.turn_on", "input_boolean.safe")["result"]["context"]
        data = self.owner.event(changes)["data"]
        self.assertEqual((data["old_state"]["state"], data["new_state"]["state"], data["new_state"]["context"], context["user_id"]), ("off", "on", context, "owner"))
        status, changed = self.owner.rest("POST", "services/homeassistant/turn_off", {"entity_id": "input_boolean.safe"})
        self.assertEqual((status, [(state["entity_id"], state["state"]) for state in changed]), (200, [("input_boolean.safe", "off")]))
        self.assertEqual(self.owner.rest("POST", "services/script/double?return_response", {"number": 4})[1]["service_response"], {"twice": 8})
        self.assertEqual(self.owner.call("script.double")["error"]["code"], "home_assistant_error")
        history = self.owner.rest("GET", "history/period?filter_entity_id=input_boolean.safe,sensor.none")[1]
        self.assertEqual([[row["state"] for row in rows] for rows in history], [["off", "on", "off"]])
        self.assertEqual([entry["state"] for entry in self.owner.rest("GET", "logbook?entity=input_boolean.safe")[1]][-2:], ["on", "off"])

    def test_what_a_client_asks_as_it_leaves_is_still_done(self):
        stream = self.owner.subscribe("subscribe_events", event_type="parting")
        brief = self.connect(self.owner.token)
        for number in range(20):
            brief.send("fire_event", event_type="parting", event_data={"number": number})
        brief.link.close()
        self.assertEqual([self.owner.event(stream)["data"]["number"] for _ in range(20)], list(range(20)))

    def test_a_stale_target_does_not_keep_the_others_from_being_switched(self):
        self.assertTrue(self.owner.call("input_boolean.turn_on", ["input_boolean.gone", "input_boolean.safe", "lock.front"])["success"])
        self.assertEqual(self.state("input_boolean.safe"), "on")
        self.assertIn("another kind: input_boolean.gone, lock.front.", self.log())
        self.assertEqual(self.owner.call("input_boolean.turn_on", "input_boolean.gone")["error"]["code"], "service_validation_error")

    def test_a_brightness_is_cut_to_its_range_and_an_offline_lamp_fails_no_call(self):
        self.publish("homeassistant/light/lamp/config", json.dumps(LAMP | {"availability_topic": "lamp/status"}))
        eventually("the lamp", lambda: self.owner.rest("GET", "states/light.hall_lamp")[0] == 200)
        self.assertTrue(self.owner.call("light.turn_on", "light.hall_lamp")["success"])
        self.assertIn("another kind: light.hall_lamp.", self.log())
        self.assertEqual(self.owner.call("light.no_such", "light.hall_lamp")["error"]["code"], "not_found")
        self.publish("lamp/status", "online")
        eventually("the lamp to be online", lambda: self.state("light.hall_lamp") != "unavailable")
        self.assertTrue(self.owner.call("light.turn_on", area_id="hall", brightness=300)["success"])

    def test_a_tag_is_an_event_for_a_token_without_limits_only(self):
        gran = self.client("gran", "--look")
        stream = self.owner.subscribe("subscribe_events", event_type="tag_scanned")
        gran.subscribe("subscribe_events", event_type="tag_scanned")
        self.publish("homeassistant/tag/reader/config", json.dumps({"topic": "reader", "device": {"identifiers": "porch"}}))
        self.add_lamp()
        self.publish("reader", "04-A3")
        self.assertEqual(self.owner.event(stream)["data"], {"tag_id": "04-A3", "device_id": "porch"})
        gran.ask("ping")
        self.assertEqual(gran.events, [])

    def test_the_list_of_events_counts_those_who_listen_now(self):
        def counts(client):
            return {row["event"]: row["listener_count"] for row in client.rest("GET", "events")[1]}

        self.assertEqual(counts(self.owner), {"bell": 1})
        gran = self.client("gran", "--look")
        gran.subscribe("subscribe_entities")
        own = [self.owner.subscribe("subscribe_events"), self.owner.subscribe("subscribe_events", event_type="bell"),
               self.owner.subscribe("subscribe_trigger", trigger={"trigger": "event", "event_type": "knock"})]
        self.assertEqual((counts(self.owner), counts(gran)), ({"*": 1, "bell": 2, "knock": 1, "state_changed": 1}, {"state_changed": 1}))
        for subscription in own:
            self.owner.result("unsubscribe_events", subscription=subscription)
        self.owner.call("automation.turn_off", "automation.bell")
        self.assertEqual(counts(self.owner), {"state_changed": 1})

    def test_the_sun_and_webhooks_are_where_clients_look_for_them(self):
        self.assertIn("elevation", self.owner.rest("GET", "states/sun.sun")[1]["attributes"])
        changes = self.owner.subscribe("subscribe_entities", entity_ids=["automation.hook"])
        self.owner.event(changes)
        self.assertEqual(self.connect("").rest("POST", "webhook/long-id")[0], 200)
        self.assertIn("last_triggered", self.owner.event(changes)["c"]["automation.hook"]["+"]["a"])

    def test_a_sensor_that_its_device_has_taken_away_cannot_be_played_by_a_client(self):
        for announcement, status in [(json.dumps({"name": "Beam", "state_topic": "beam"}), 200), ("", 404)]:
            self.publish("homeassistant/binary_sensor/beam/config", announcement)
            eventually("the beam", lambda status=status: self.owner.rest("GET", "states/binary_sensor.beam")[0] == status)
        self.begin()
        self.assertEqual(self.owner.rest("POST", "states/binary_sensor.beam", {"state": "off"})[0], 403)

    def test_subscriptions_that_would_weigh_on_the_hub_are_refused(self):
        heavy = [("subscribe_trigger", {"trigger": {"trigger": "event", "event_type": ["a"] * 900}}), ("render_template", {"template": "{{ 1 }}" * 9000}),
                 ("subscribe_entities", {"include": {"entity_globs": ["*a*"] * 100}})]
        for kind, members in heavy:
            client = self.connect(self.owner.token)
            self.assertEqual([client.ask(kind, **members)["success"] for _ in range(3)][::2], [True, False], kind)

    def test_what_the_hub_lacks_is_an_error_and_a_line_in_the_log(self):
        self.assertEqual((self.owner.error("lovelace/config"), self.owner.call("mqtt.publish", topic="a")["error"]["code"], self.owner.rest("GET", "error_log")[0]),
                         ("unknown_command", "not_found", 404))
        for name in ("lovelace/config", "mqtt.publish", "GET /api/error_log"):
            self.assertIn(f"owner asked the Home Assistant API for {name},", self.log())
        self.owner.last_id = 0
        self.assertEqual(self.owner.error("ping"), "id_reuse")

    def test_templates_and_triggers_follow_the_house_until_they_are_ended(self):
        template = self.owner.subscribe("render_template", template="{{ [word, states('input_boolean.safe')] }}", variables={"word": 1})
        trigger = self.owner.subscribe("subscribe_trigger", trigger={"platform": "state", "entity_id": "input_boolean.safe", "to": "on", "for": 0.05})
        self.assertEqual(self.owner.event(template)["result"], [1, "off"])
        self.owner.call("input_boolean.turn_on", "input_boolean.safe")
        self.assertEqual((self.owner.event(template)["result"], self.owner.event(trigger)["variables"]["trigger"]["to_state"]["state"]), ([1, "on"], "on"))
        for subscription in (template, trigger):
            self.owner.result("unsubscribe_events", subscription=subscription)
        last = self.owner.subscribe("subscribe_trigger", trigger={"trigger": "state", "entity_id": "input_boolean.safe", "to": "on", "for": 0.1})
        for _ in range(2):
            self.owner.call("input_boolean.toggle", "input_boolean.safe")
        self.owner.event(last)
        self.assertEqual(self.owner.events, [])
        for wrong in ({"trigger": "mqtt", "topic": "#"}, {"trigger": "state", "entity_id": "sensor.none"}, {"trigger": "state", "entity": "cover.main"}, 5):
            self.assertEqual(self.owner.error("subscribe_trigger", trigger=wrong), "invalid_format")

    def test_a_client_sets_only_its_own_states_and_fires_none_of_the_hubs_events(self):
        self.add_lamp()
        self.assertEqual(self.owner.rest("POST", "states/binary_sensor.guest", {"state": "on"})[0], 201)
        self.owner.result("fire_event", event_type="bell", event_data={"who": "Ann"})
        self.assertEqual((self.state("input_boolean.safe"), self.state("input_text.note")), ("on", "Ann"))
        other = self.client("other")
        for entity in ("cover.main", "cover.new", "lock.front", "lock.new", "person.mira", "person.new", "device_tracker.new", "zone.new", "light.hall_lamp",
                       "sensor.cellar", "binary_sensor.reed", "binary_sensor.guest"):
            self.assertEqual(other.rest("POST", f"states/{entity}", {"state": "open"})[0], 403, entity)
            self.assertIn(other.rest("DELETE", f"states/{entity}")[0], (403, 404))
        for kind in ("state_changed", "arrival", "door", "button", "mobile_app_notification_action", "tag_scanned", "timer.finished", "esphome.gate"):
            self.assertEqual((other.error("fire_event", event_type=kind), other.rest("POST", f"events/{kind}")[0]), ("unauthorized", 403))

    def test_a_clients_closing_is_unattended(self):
        self.start(f"home_assistant_api: {{listen: '127.0.0.1:{self.api_port}'}}",
                   house="garage: {main: {relay: {simulated: {}}, travel: 3s, master_pin: 90817263, warning: {buzzer: {simulated: {}}}}}")
        client = self.connect(self.owner.token)
        client.call("cover.open_cover", "cover.main")
        eventually("the door", lambda: self.state("cover.main") == "open")
        self.assertIn("nobody is watching", client.call("cover.close_cover", "cover.main")["error"]["message"])
        self.assertTrue(self.api("POST", "services/cover/close_cover", {"entity_id": "cover.main"})["ok"])

    def test_each_limit_holds_on_every_command_and_stream(self):
        self.add_lamp()
        kid, gran = self.client("kid", "--room", "Nursery"), self.client("gran", "--look")
        kid.subscribe("subscribe_events")
        kid.subscribe("subscribe_entities")
        self.owner.call("cover.open_cover", "cover.main")
        self.owner.call("input_boolean.turn_on", "input_boolean.safe")
        self.owner.result("fire_event", event_type="bell", event_data={"who": "main"})
        self.assertTrue(kid.call("input_boolean.turn_on", "input_boolean.nightlight")["success"])
        seen = [kid.result(kind) for kind in ["get_states", "get_config", *(f"config/{name}_registry/list" for name in REGISTRIES)]]
        seen += [kid.rest("GET", path) for path in ("states", "states/cover.main", "logbook", "history/period?filter_entity_id=cover.main")]
        text = json.dumps([seen, kid.events, sorted(kid.result("get_services")["script"])])
        self.assertIn("nightlight", text)
        for word in ('main"', "boolean.safe", "Hall", "Lamp", "double", "47.1"):
            self.assertNotIn(word, text.replace('"domain"', ""))
        for client in (kid, gran):
            refusals = [client.call("cover.close_cover", "cover.main")["error"]["code"], client.call("script.double")["error"]["code"],
                        client.error("fire_event", event_type="bell"), client.error("subscribe_trigger", trigger={"trigger": "tag", "tag_id": "1"})]
            self.assertEqual((set(refusals), client.rest("POST", "states/sensor.x", {"state": 1})[0]), ({"unauthorized"}, 403))
        self.assertEqual((kid.error("render_template", template="1"), kid.rest("POST", "template", {"template": "1"})[0]), ("unauthorized", 403))
        self.api("POST", "choices/input_boolean.nightlight", {"area": "Hall"})
        self.assertIsNone(kid.receive())

    def test_no_answer_holds_a_secret(self):
        gran = self.client("gran", "--look")
        gran.subscribe("subscribe_events")
        self.owner.call("script.tell")
        self.owner.subscribe("subscribe_events")
        self.owner.subscribe("subscribe_trigger", trigger={"trigger": "event", "event_type": "state_changed"})
        self.owner.call("input_text.set_value", "input_text.code", value="hunter3")
        self.owner.call("lock.unlock", "lock.front", code="hunter4")
        answers = [self.owner.rest("POST", "template", {"template": text}) for text in ("{{ states('input_text.code') }}", "{{ states | map(attribute='state') | list }}")]
        answers += [self.owner.result("get_states"), self.owner.rest("GET", "history/period?filter_entity_id=input_text.code"), self.owner.rest("GET", "logbook")]
        self.owner.call("input_text.set_value", "input_text.note", value="guess: hunter3")
        gran.ask("ping")
        # A guess comes back as it was sent, or the answer would tell that it is right.
        heard = json.dumps([answers, self.owner.events, gran.events])
        self.assertEqual((heard.count("hunter"), "(hidden)" in heard, "guess: (hidden)" in heard), (heard.count("guess: hunter3"), True, False))
        self.assertEqual(self.owner.error("subscribe_trigger", trigger={"trigger": "event", "event_type": "call_service"}), "invalid_format")
        self.assertEqual(self.owner.error("subscribe_trigger", trigger={"trigger": "state", "entity_id": "input_text.code", "to": "hunter3"}), "invalid_format")

    def test_a_slow_a_greedy_and_a_garbled_client_are_dropped_while_others_go_on(self):
        slow, greedy, large, garbled = (self.client(name) for name in ("slow", "greedy", "large", "garbled"))
        slow.link.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        for _ in range(20):
            slow.subscribe("subscribe_events")
        with contextlib.suppress(OSError, websocket.WebSocketException):
            for _ in range(100_000):
                greedy.send("get_states")
        with contextlib.suppress(OSError):
            large.send("ping", text="x" * 70_000)
        garbled.link.send("{")
        for _ in range(30):
            self.owner.result("fire_event", event_type="noise", event_data={"text": "x" * 50_000})
        for name, reason in [("slow", "it does not read"), ("greedy", "it sends far ahead"), ("large", "it sent a message of over 64 KiB"), ("garbled", "it sent what is no JSON")]:
            eventually(self.log, lambda name=name, reason=reason: f"{name} was dropped from the Home Assistant API: {reason}" in self.log())
        self.assertTrue(self.owner.call("cover.open_cover", "cover.main")["success"])

    def test_a_large_answer_crosses_tls(self):
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout api.key -out api.pem",
                       shell=True, cwd=self.folder, check=True, capture_output=True)
        self.begin("cert_file: api.pem, key_file: api.key")
        client = self.connect(self.owner.token, tls=True)
        streams = [client.subscribe("subscribe_events", event_type="noise") for _ in range(40)]
        client.result("fire_event", event_type="noise", event_data={"text": "ü" * 10_000})
        self.assertEqual({client.event(stream)["data"]["text"] for stream in streams}, {"ü" * 10_000})
        descriptors = Path(f"/proc/{self.hub.pid}/fd")
        before = len(list(descriptors.iterdir()))
        for _ in range(3):
            self.connect(self.owner.token, tls=True).link.shutdown()
        eventually("those who have gone to be noticed", lambda: len(list(descriptors.iterdir())) <= before)
        self.assertEqual(self.connect("wrong", tls=True).welcome["type"], "auth_invalid")
        self.hubd("token", "remove", "owner")
        self.assertIsNone(client.receive())

    def test_the_metrics_have_each_reading_with_its_labels(self):
        self.publish("cellar", "7.5")
        self.publish("front", "UNLOCKED")
        self.owner.call("input_text.set_value", "input_text.code", value="4711")
        expected = ['hubd_entity{entity="sensor.cellar",name="The \\"cold\\" \\\\ room",room="cellar",unit="°C",class="temperature"} 7.5', 'hubd_entity{entity="lock.front",name="Front"} 1']

        def lines():
            return self.ask("GET", "/metrics", headers=bearer(self.owner.token)).text.splitlines()

        eventually(lines, lambda: set(expected) <= set(lines()), 10)
        self.assertNotIn("input_text.code", str(lines()))
