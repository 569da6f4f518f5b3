"""What a binary publishes, and how it answers, through a day that uses each kind of topic."""

import datetime
import json
import re

from harness import eventually
from home import MASTER, members, position

COMMANDS = {
    "light/ceiling": ["ON", "OFF", "TOGGLE", "off"],
    "switch/fan": ["ON", "OFF", "TOGGLE"],
    "input_boolean/guests": ["ON", "OFF", "TOGGLE", "nonsense"],
    "number/main_auto_close": ["300", "many"],
    "timer/airing": ["START", "START 90", "CHANGE -30", "PAUSE", "CANCEL", "START", "FINISH"],
    "automation/echo": ["OFF", "TOGGLE", "ON", "TRIGGER"],
    "script/greet": ["ON", "OFF"],
    "button/mira_simulate_exit": ["PRESS"],
    "light/nowhere": ["ON"],
}
PIN_MESSAGES = [
    f"{MASTER}A31415926", f"{MASTER}P", f"{MASTER}E127182818", "27182818P", f"{MASTER}D1", f"{MASTER}D1", f"{MASTER}O=0",
    json.dumps({"pin": MASTER, "command": "RELEASE"}), "11112222O=1", "nonsense",
]
# A controller that presses by itself is what makes the hub use its probe topic.
SECOND_DOOR = "  shed: {relay: {mqtt: {topic: shed/relay, momentary: true}}, travel: 3s, warning: by_opener, trust_broker: true}\n"
# Only a plugin from outside declares an entity of the domain `event`.
UNTRIED = {"hub/event/ID/fired"}


def answer(home, topic, payload, entity):
    reply = json.loads(home.exchange(topic, payload, f"hub/{entity}/reply"))
    return f"topic {topic} answers {payload} with {reply.get('error', 'ok')}"


def command(home, entity, word):
    return answer(home, f"hub/{entity}/set", word, entity)


def play_devices(home):
    home.publish("thermometer", {"temperature": 21.5})
    home.wait_for("hub/sensor/garage/state", "21.5")
    home.exchange("ping", "", "pong")
    home.publish("owntracks/mira/phone", position(47.2))
    home.wait_for("hub/person/mira/state", "not_home")
    sighting = {"uuid": "5b1e7a903c424d8f9a610e2f7c55d3b4", "major": 1, "minor": 2, "rssi": -60}
    home.exchange("home/gate/BTtoMQTT/1", sighting, "hub/binary_sensor/car/sighting")
    home.exchange("hub/relay/barn/set", f"PULSE 300ms {datetime.datetime.now(datetime.UTC).isoformat()}", "hub/relay/barn/reply")
    eventually("the barn's pulse", lambda: home.payloads("barn/coil")[-2:] == ["ON", "OFF"])


def play_door(home):
    yield answer(home, "garage/keypad", MASTER, "cover/main")
    eventually("the pulse", lambda: home.payloads("garage/relay")[-2:] == ["ON", "OFF"])
    home.publish("garage/reed", "open", retain=True)
    home.wait_for("hub/cover/main/state", "open")
    yield command(home, "cover/main", "OPEN")
    yield answer(home, "hub-pin/main", f"{MASTER}O=1", "cover/main")
    for word in ("ON", "OFF"):
        yield command(home, "switch/main_hold", word)
    for word in ("TOGGLE", "STOP", "CLOSE"):
        yield command(home, "cover/main", word)
    home.wait_for("hub/cover/main/state", "closing")
    home.publish("garage/reed", "closed", retain=True)
    home.wait_for("hub/cover/main/state", "closed")


def facts(home):
    play_devices(home)
    for entity, words in COMMANDS.items():
        yield from (command(home, entity, word) for word in words)
    yield from (answer(home, "hub-pin/main", message, "cover/main") for message in PIN_MESSAGES)
    yield from play_door(home)
    if home.has_more:
        home.exchange("hub/cover/shed/set", "OPEN", "shed/relay")
    # The answer comes after all else that the hub has published.
    home.exchange("ping", "", "pong")
    for message in home.heard:
        text = message.payload.decode()
        yield f"topic {message.topic} is {'retained' if message.retain else 'not retained'}"
        if text.startswith("{"):
            yield from (f"topic {message.topic} has {member}" for member in members(json.loads(text)))
        # Whether an entity is seen while it is still unknown depends on how soon the listener connects.
        elif text.isidentifier() and text not in ("unknown", "unavailable"):
            yield f"topic {message.topic} says {text}"


def untried(page, found):
    """The topics of a release's docs/topics.md that the day did not use."""
    for topic in set(re.findall(r"^\| `(hub[/-]\S+)`", page, re.MULTILINE)) - UNTRIED:
        if not any(re.match(f"topic {re.sub('[A-Z]+', '[^/ ]+', topic)} ", fact) for fact in found):
            yield topic
