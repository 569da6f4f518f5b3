"""What a flood or a slow disk must not do. `floods.py` has the timings."""

import json

from faults import packet
from flooded import Flooded
from harness import eventually
from house import MASTER, bearer


class Floods(Flooded):
    def stall_the_loop(self):
        (self.folder / "stall").touch()
        before = self.syncs()
        self.client.publish("hub/input_boolean/flag/set", "TOGGLE")
        eventually("a sync", lambda: self.syncs() > before)

    def test_a_pulse_ends_while_the_disk_hangs(self):
        self.launch()
        self.client.message_callback_add("wide/relay", self.stall_on_pulse)
        self.press()
        self.assertGreater(self.pulse_length(), 0)

    def stall_on_pulse(self, client, data, message):
        client.on_message(client, data, message)
        if message.payload == b"ON":
            (self.folder / "stall").touch()
            client.publish("hub/input_boolean/flag/set", "TOGGLE")

    def test_a_command_outlasts_a_flood_that_the_broker_cannot_hold(self):
        self.launch(own_broker=True)
        self.stall_the_loop()
        self.flood("hub/light/ceiling/set", "TOGGLE" + " " * 1000, 30_000)
        self.press()
        (self.folder / "stall").unlink()
        self.assertGreater(self.pulse_length(), 0)
        eventually("the reply", lambda: self.times("hub/cover/main/reply", '{"ok":true}'))
        self.assertNotIn("Lost", self.log())

    def test_each_of_a_flood_of_commands_is_answered(self):
        self.launch()
        self.stall_the_loop()
        self.flood("hub/cover/main/set", "OPEN", 5000)
        (self.folder / "stall").unlink()
        eventually("the replies", lambda: len(self.times("hub/cover/main/reply")) == 5000)

    def test_a_burst_shares_its_commits(self):
        self.launch()
        before = self.syncs()
        for entity in ("light/ceiling", "input_boolean/flag"):
            self.flood(f"hub/{entity}/set", "TOGGLE", 2001)
        self.client.publish("ping")
        eventually("the end of the burst", lambda: self.times("pong"))
        self.assertLess(self.syncs() - before, 200)
        self.assertEqual((self.state("light.ceiling"), self.state("input_boolean.flag")), ("on", "on"))

    def test_a_wide_filter_hears_a_devices_message_once(self):
        self.launch()
        self.heard.clear()
        self.client.publish("wide/relay", "OFF")
        eventually("the automation", lambda: self.times("seen"))
        self.client.publish("ping")
        eventually("the other connection", lambda: self.times("pong"))
        self.assertEqual(len(self.times("seen")), 1)

    def test_thousands_of_retained_states_are_back_after_a_reload(self):
        def known():
            entities = json.loads(self.ask("GET", "/api/state", headers=bearer(MASTER)).text)["entities"]
            return sum(entity["state"] == "7" for entity in entities)

        sensors = "".join(f"  s{number}: {{state_topic: s/{number}}}\n" for number in range(3000))
        self.launch(more=f"home_assistant: {{}}\nmqtt_sensor:\n{sensors}", own_broker=True)
        self.flooder().sendall(b"".join(b"\x31" + packet(f"s/{number}", "7")[1:] for number in range(3000)))
        eventually("the states", lambda: known() == 3000)
        config = self.folder / "hubd.yaml"
        config.write_text(config.read_text() + "\nhealth: {}\n")
        self.hubd("reload")
        eventually("the states again", lambda: known() == 3000)
        self.assertNotIn("Lost", self.log())
