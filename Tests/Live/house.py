"""The release binary with a simulated house, its private broker and its web server, all on loopback."""

import base64
import collections
import functools
import http.client
import http.server
import json
import os
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from harness import eventually, free_port, running_hub

HUBD = os.environ.get("HUBD", str(Path(__file__).parents[2] / ".build/release/hubd"))
MASTER, PASSWORD, PHONE = "90817263", "household secret", "a long phone password"
HOUSE = f"""
people:
  mira: {{password: {PHONE}}}
  theo: {{owntracks: owntracks/theo/phone, key: plum-tree}}
geofence: {{home: {{latitude: 47.1, longitude: 8.2, radius: 150m}}}}
beacon:
  driveway: {{uuid: 5b1e7a903c424d8f9a610e2f7c55d3b4, major: 7, heard_by: phones}}
  car: {{uuid: 2f6d0c4e-8b1a-4e57-a3c9-71d05be84f26, heard_by: [{{espresense: garage}}]}}
door_sensor: {{reed: {{simulated: {{}}, debounce: 100ms}}}}
lights: {{ceiling: {{simulated: {{}}, follows: main}}}}
garage:
  main:
    relay: {{simulated: {{}}}}
    closed_sensor: reed
    travel: 3s
    warning: {{light: ceiling, buzzer: {{simulated: {{}}}}}}
    master_pin: {MASTER}
arrival: {{mira: {{person: mira, beacon: driveway, door: main, arrives_by: anything}}}}
"""


def checksum(text):
    """The hub's SQL function, without which its stored values cannot be changed: the low 40 bits of FNV-1a."""
    return functools.reduce(lambda total, byte: (total ^ byte) * 0x100000001B3 % 2**40, text.encode(), 0xCBF29CE484222325)


def basic(name, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


Request = collections.namedtuple("Request", "path headers body status")


def serve(test, status=lambda: 200, port=0):
    """Runs a web server until the test ends. Returns its address, and the list of the requests that it has answered."""
    got = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = Request(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])).decode(errors="replace"), status())
            got.append(request)
            self.send_response(request.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    server = test.enterContext(http.server.HTTPServer(("127.0.0.1", port or free_port()), Handler))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    test.addCleanup(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}/topic", got


class Site(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.port, self.broker_port, self.hub = free_port(), free_port(), None

    def start(self, more="", web="", house=HOUSE, password=PASSWORD, host="127.0.0.1", broker_host="127.0.0.1", trusts=True, mqtt=""):
        self.stop()
        trust = ", trust_local_clients: true" if trusts and broker_host == "127.0.0.1" else ""
        (self.folder / "hubd.yaml").write_text(
            f"mqtt: {{listen: '{broker_host}:{self.broker_port}'{trust}, {mqtt}}}\n"
            f"web: {{listen: '{host}:{self.port}', password: {password}, {web}}}\n{house}\n{more}")
        self.spawn_hub()
        eventually("the hub", lambda: "Connected" in self.log() or self.hub.poll() is not None)
        self.assertIsNone(self.hub.poll(), self.log())

    def spawn_hub(self, **options):
        self.hub = self.enterContext(running_hub(HUBD, self.folder / "hubd.yaml", log=self.folder / "log", **options))

    def stop(self):
        if self.hub:
            self.hub.terminate()
            self.hub.wait()

    def log(self):
        return (self.folder / "log").read_text()

    def hubd(self, *words, stream="stdout"):
        return getattr(subprocess.run([HUBD, *words, "--config", self.folder / "hubd.yaml"], capture_output=True, text=True), stream)

    def publish(self, topic, payload):
        subprocess.run(["mosquitto_pub", "-p", str(self.broker_port), "-q", "1", "-t", topic, "-m", payload], check=True)

    def ask(self, method, path, body=None, headers=None, source="127.0.0.1"):
        """The response, with its body as `text`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=10, source_address=(source, 0))
        text = body if body is None or isinstance(body, str) else json.dumps(body)
        connection.request(method, path, text, {"Content-Type": "application/json", **(headers or {})})
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        connection.close()
        return response

    def api(self, method, path, body=None, headers=None):
        return json.loads(self.ask(method, f"/api/{path}", body, headers or bearer(MASTER)).text)

    def state(self, entity):
        entities = json.loads(self.ask("GET", "/api/state", headers=bearer(PASSWORD)).text)["entities"]
        return next(found["state"] for found in entities if found["id"] == entity)
