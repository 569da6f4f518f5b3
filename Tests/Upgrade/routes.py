"""How a binary answers on each route of its web server."""

import base64
import itertools
import json
import re

from harness import eventually
from home import MASTER, PASSWORD, PHONE_PASSWORD, members, position

AS_MASTER = {"Authorization": f"Bearer {MASTER}"}
AS_PHONE = {"Authorization": "Basic " + base64.b64encode(f"theo:{PHONE_PASSWORD}".encode()).decode()}


def tap_address(home):
    """Has the hub send a notification with a button, and takes it as a webhook would."""
    home.notifier.listen()
    home.notifier.settimeout(20)
    home.hubd("call", "notify.family", "message=Hello", 'data={"actions":[{"action":"YES","title":"Yes"}]}')
    with home.notifier.accept()[0] as connection:
        request = b""
        while not (found := re.search(rb'(/api/buttons/[\w-]+)"', request)):
            request += connection.recv(4096)
    return found[1].decode()


def further_calls(home, session):
    """Those of the routes that more.yaml switches on or that came with them. A name in capitals stands for a random one."""
    yield from (("GET", f"/api/{path}", None, session) for path in [
        "entities/light.ceiling", "history?entity=cover.main", "history.csv?entity=cover.main", "automations", "automations/automation.echo", "sessions"])
    yield "POST", "/api/services/light/turn_on", {"entity_id": "light.ceiling"}, session
    yield from ((method, "/api/favourites/light.ceiling", {}, session) for method in ("POST", "DELETE"))
    yield "POST", "/api/choices/light.ceiling", {"name": "Top", "area": "Garage"}, AS_MASTER
    yield "POST", "/api/logins", {"name": "anna", "password": "correct horse"}, AS_MASTER
    anna = {"Cookie": home.http("POST", "/api/login", {"name": "anna", "secret": "correct horse"}).getheader("Set-Cookie").split(";")[0]}
    yield "POST", "/api/password", {"old": "correct horse", "new": "battery staple"}, anna
    home.http("POST", "/api/login", {"name": "anna", "secret": "battery staple"})
    last = next(found for found in json.loads(home.http("GET", "/api/sessions", None, AS_MASTER).text)["sessions"] if "anna" in found.values())
    yield "DELETE", ("/api/sessions/ID", f"/api/sessions/{last['id']}"), None, AS_MASTER
    yield "POST", "/api/logins/anna", {"look": True}, AS_MASTER
    yield "POST", "/api/tokens", {"name": "tablet", "look": True}, AS_MASTER
    yield from (("GET", f"/api/{path}", None, AS_MASTER) for path in ("logins", "tokens", "homekit"))
    yield from (("DELETE", f"/api/{path}", None, AS_MASTER) for path in ("logins/anna", "tokens/tablet", "homekit"))
    yield "POST", ("/api/buttons/TOKEN", tap_address(home)), None, {}


def facts(home):
    session = home.log_in()
    for method, name, body, headers in itertools.chain(further_calls(home, session) if home.has_more else [], [
        ("GET", "/", None, {}),
        ("GET", "/keypad?door=main", None, {}),
        ("POST", "/api/login", {"secret": PASSWORD}, {}),
        ("POST", "/api/login", {"secret": "wrong"}, {}),
        ("POST", "/api/keypad", {"pin": MASTER, "command": "OPEN", "door": "main"}, {}),
        ("POST", "/api/keypad", {"pin": "11112222", "command": "OPEN"}, {}),
        ("POST", "/api/entities/input_boolean.guests", {"command": "ON"}, session),
        ("POST", "/api/entities/light.ceiling", {"command": "ON", "not_after": "2020-01-01T00:00:00Z"}, session),
        ("GET", "/api/state", None, session),
        ("GET", "/api/events", None, session),
        ("GET", "/api/journal?since=1d&type=door&door=main&by=master", None, session),
        ("GET", "/api/journal.csv", None, session),
        ("GET", "/metrics", None, session),
        ("GET", "/api/pins", None, session),
        ("POST", "/api/pins", {"name": "Anna", "door": "main", "until": "2d", "window": "tue", "uses": 2}, AS_MASTER),
        ("GET", "/api/pins", None, AS_MASTER),
        ("DELETE", "/api/pins/1", None, AS_MASTER),
        ("POST", "/api/phones/theo", {"url": "https://hub.example"}, AS_MASTER),
        ("POST", "/api/owntracks", position(47.2), AS_PHONE),
        ("POST", "/api/v1/checkin", {}, AS_PHONE),
        ("POST", "/api/v1/checkout", {}, AS_PHONE),
        ("POST", "/api/webhook/ring", {}, {}),
        ("POST", "/api/logout", {}, session),
        ("GET", "/api/state", None, session),
    ]):
        path, address = name if isinstance(name, tuple) else (name, name)
        response = home.http(method, address, body, headers)
        kind = response.getheader("Content-Type", "").split(";")[0]
        route = f"route {method} {path} answers {response.status} {kind}"
        yield route
        if response.text.lstrip().startswith("{"):
            yield from (f"{route} with {member}" for member in members(json.loads(response.text)))
        elif kind == "text/csv":
            # CHANGELOG.md has a program that reads the history's CSV leave out its last column.
            yield f"{route} with {response.text.splitlines()[0].removesuffix(',utc_offset')}"
        elif path == "/metrics":
            yield from (f"{route} with {name}" for name in re.findall(r"^hubd_\w+", response.text, re.MULTILINE))
    home.wait_for("hub/input_boolean/guests/state", "on")
    home.wait_for("hub/person/theo/state", "not_home")
    eventually("the keypad's pulse and the webhook's automation", lambda: "ON" in home.payloads("garage/relay") and home.payloads("pong"))


def untried(page, found):
    """The routes of a release's docs/web.md on which no call succeeded."""
    for route in re.findall(r"^\| `((?:GET|POST|DELETE) /\S+)`", page, re.MULTILINE):
        pattern = "route " + re.sub("/[A-Z]+", "/[^/ ]+", route) + r"(\?\S+)? answers 20"
        if not any(re.match(pattern, fact) for fact in found):
            yield route
