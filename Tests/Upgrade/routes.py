"""How a binary answers on each route of its web server."""

import base64
import json
import re

from home import MASTER, PASSWORD, PHONE_PASSWORD, members, position, until

AS_MASTER = {"Authorization": f"Bearer {MASTER}"}
AS_PHONE = {"Authorization": "Basic " + base64.b64encode(f"theo:{PHONE_PASSWORD}".encode()).decode()}


def facts(home):
    session = home.log_in()
    for method, path, body, headers in [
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
    ]:
        response = home.http(method, path, body, headers)
        kind = response.getheader("Content-Type", "").split(";")[0]
        route = f"route {method} {path} answers {response.status} {kind}"
        yield route
        if response.text.lstrip().startswith("{"):
            yield from (f"{route} with {member}" for member in members(json.loads(response.text)))
        elif kind == "text/csv":
            yield f"{route} with {response.text.splitlines()[0]}"
        elif path == "/metrics":
            yield from (f"{route} with {name}" for name in re.findall(r"^hubd_\w+", response.text, re.MULTILINE))
    home.wait_for("hub/input_boolean/guests/state", "on")
    home.wait_for("hub/person/theo/state", "not_home")
    until("the keypad's pulse and the webhook's automation", lambda: "ON" in home.payloads("garage/relay") and home.payloads("pong"))


def untried(page, found):
    """The routes of a release's docs/web.md on which no call succeeded."""
    for route in re.findall(r"^\| `((?:GET|POST|DELETE) /\S+)`", page, re.MULTILINE):
        pattern = "route " + re.sub("/[A-Z]+", "/[^/ ]+", route) + r"(\?\S+)? answers 20"
        if not any(re.match(pattern, fact) for fact in found):
            yield route
