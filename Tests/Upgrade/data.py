"""What a release has stored is all there in the new binary: in its data folder, and in its backup."""

import json
import subprocess
import sys

from harness import eventually
from home import MASTER, Home, position

GRANDMAS_PIN = "58203914"


def accessories(home):
    return {accessory["entity"]: accessory["id"] for accessory in home.ask("homekit")["accessories"]}


def furnish(home):
    """Stores something of each kind. Returns the header of a web session, and the password of a broker account."""
    home.hubd("pin", "add", "Grandma", "--ask", typed=f"{GRANDMAS_PIN}\n")
    home.hubd("pin", "add", "Cleaner", "--window", "tue 08:00-12:00", "--uses", "40", "--until", "2099-01-01")
    home.exchange("hub-pin/main", f"{MASTER}A31415926", "hub/cover/main/reply")
    (home.folder / "van.yaml").write_text(home.hubd("key", "add", "van").stdout)
    for entity, command in {"number/main_auto_close": "300", "input_boolean/guests": "ON", "timer/airing": "START"}.items():
        home.exchange(f"hub/{entity}/set", command, f"hub/{entity}/reply")
    home.publish("owntracks/mira/phone", position(47.2))
    home.wait_for("hub/binary_sensor/mira_ready/state", "on")
    if home.has_more:
        home.exchange("hub/script/await/set", "ON", "hub/script/await/reply")
        home.wait_for("hub/script/await/state", "on")
        home.hubd("login", "add", "anna", "--room", "Garage")
        home.hubd("token", "add", "wall", "--look")
        home.http("POST", "/api/choices/light.ceiling", {"name": "Top", "area": "Garage"}, {"Authorization": f"Bearer {MASTER}"})
        # The toaster leaves a gap among HomeKit's numbers, which numbering afresh would close.
        home.publish("homeassistant/switch/toaster/config", {"name": "Toaster", "unique_id": "t", "command_topic": "toaster"})
        eventually("the toaster in HomeKit", lambda: "switch.toaster" in accessories(home))
        home.publish("homeassistant/switch/toaster/config", "")
        home.publish("homeassistant/switch/kettle/config", {"name": "Kettle", "unique_id": "k", "command_topic": "kettle"})
        home.wait_for("hub/switch/kettle/state", "unknown")
        eventually("the kettle in HomeKit", lambda: "switch.kettle" in accessories(home))
    return home.log_in(), home.ask("client", "add", "tablet", "--role", "dashboard")["password"]


def belongings(home, session):
    entities = json.loads(home.http("GET", "/api/state", headers=session).text)["entities"]
    more = home.has_more and {
        "logins": [login["name"] for login in home.ask("login", "list")["logins"]],
        "tokens": [token["name"] for token in home.ask("token", "list")["tokens"]],
        "names": {entity["id"]: [entity["name"], entity["area"]] for entity in entities},
        "homekit": home.ask("homekit")["code"],
        "accessories": accessories(home),
    }
    return {
        "more": more,
        "pins": [pin | {"now": None} for pin in home.ask("pin", "list")["pins"]],
        "keys": [key["name"] for key in home.ask("key", "list")["keys"]],
        "clients": [(client["name"], client["role"]) for client in home.ask("client", "list")["clients"]],
        "journal": [json.loads(line) for line in home.hubd("log", "--json", "--since", "1d").stdout.splitlines()],
        # The hub's own counters start afresh.
        "entities": {entity["id"]: entity["state"] for entity in entities if ".hub_" not in entity["id"]},
    }


def differences(old, new, where):
    """What `old` holds and `new` does not. `new` may hold more."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from differences(value, new.get(key, "(missing)"), f"{where}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) <= len(new):
        for index, value in enumerate(old):
            yield from differences(value, new[index], f"{where}[{index}]")
    elif old != new:
        yield f"{where}: {old!r} became {new!r}"


def faults(old, new):
    with Home(old) as home:
        with home.running():
            session, password = furnish(home)
            stored = belongings(home, session)
            home.hubd("backup", "old.backup")
        if len(stored["pins"]) != 3 or not stored["journal"] or not stored["keys"]:
            sys.exit("the release did not furnish the house")

        def examine(where):
            with home.running():
                yield from differences(stored, belongings(home, session), where)
                if home.has_more:
                    eventually(f"a waiting run goes on ({where})", lambda: home.publish("go", "now") or home.payloads("awaited"))
                login = ["mosquitto_sub", "-p", str(home.broker_port), "-u", "tablet", "-P", password, "-t", "hub/#", "-E"]
                if subprocess.run(login, check=False).returncode:
                    yield f"{where}: the broker refuses an old password"
                home.hubd("send", "main", "open", "--client", "van.yaml", typed=f"{GRANDMAS_PIN}\n")
                eventually(f"an old key and PIN open the door ({where})", lambda: "ON" in home.payloads("garage/relay"))

        home.binary = new
        yield from examine("data")
        (home.folder / "data").rename(home.folder / "data.upgraded")
        yield from differences("", home.hubd("restore", "old.backup").stderr, "restore")
        del stored["entities"]["binary_sensor.mira_ready"]  # A restored trip is over.
        yield from examine("backup")
