"""What the hub fetches from other servers: sensors, calendars and the weather."""

import gzip
import http.server
import json
import threading
import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

from harness import eventually, free_port
from house import MASTER, Site, basic

MODIFIED = "Mon, 02 Mar 2026 08:00:00 GMT"


def forecast():
    """Locationforecast 2.0: 60 steps of an hour, and then steps of six. It rains 0.5 mm an hour, and each hour is 0.1 °C warmer."""
    start = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)

    def step(hour):
        spans = {f"next_{span}_hours": {"summary": {"symbol_code": "lightrainshowers_day"}, "details": {"precipitation_amount": span / 2}}
                 for span in ([1, 6] if hour < 60 else [6])}
        details = {"air_temperature": 10 + hour / 10, "wind_speed": 5, "relative_humidity": 80.4, "air_pressure_at_sea_level": 1013.2}
        return {"time": f"{start + timedelta(hours=hour):%FT%TZ}", "data": {"instant": {"details": details}, **spans}}

    return json.dumps({"type": "Feature", "properties": {"timeseries": [step(hour) for hour in [*range(60), *range(60, 220, 6)]]}})


def calendar():
    start = datetime.now(UTC) - timedelta(minutes=5)
    return f"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nDTSTART:{start:%Y%m%dT%H%M%SZ}\r\nDURATION:PT1H\r\nRRULE:FREQ=WEEKLY\r\nSUMMARY:Paper <b>\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"


class Server:
    """`answers` has a status, a body and headers for each path. A path without an answer never gets one."""

    def __init__(self, test, answers):
        self.answers, self.requests, ended = answers, [], threading.Event()
        server = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                server.requests.append((self.path, self.headers))
                if not (answer := server.answers.get(self.path.split("?")[0])):
                    ended.wait()
                    return
                status, body, headers = answer
                self.send_response(304 if status == 200 and self.headers["If-Modified-Since"] == MODIFIED else status)
                for name, value in {"Content-Encoding": "gzip", "Last-Modified": MODIFIED, **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                if self.headers["If-Modified-Since"] != MODIFIED:
                    self.wfile.write(gzip.compress(body.encode()))

            def log_message(self, *_):
                pass

        listener = test.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", free_port()), Handler))
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        test.addCleanup(listener.shutdown)
        test.addCleanup(ended.set)
        self.url = f"http://127.0.0.1:{listener.server_port}"


class Polled(Site):
    def becomes(self, entity, state):
        eventually(lambda: f"{entity} to be {state}, and not {self.state(entity)}", lambda: self.state(entity) == state)

    def problems(self):
        return str(self.api("GET", "state")["hub"]["problems"])

    def age_copy(self, name, hours):
        self.stop()
        path = self.folder / f"data/fetched/{name}.json"
        facts = json.loads(path.read_text())
        path.write_text(json.dumps({key: value - hours * 3600 if key in ("confirmed", "expires") else value for key, value in facts.items()}))

    def test_sensors_share_an_answer_and_are_unavailable_without_one(self):
        good = (200, json.dumps({"power": 1500, "error": 2, "days": [{"sum": 7, "other": 1}]}), {})
        server = Server(self, {"/status": good})
        self.start(f"""
input_text: {{word: {{initial: "a&b c"}}}}
rest:
  - resource: {server.url}/status
    params: {{q: "{{{{ states('input_text.word') }}}}"}}
    username: ann
    password: secret
    scan_interval: 1
    sensor: [{{name: Roof, value_template: "{{{{ value_json.power }}}}", unit_of_measurement: W, shown_unit: kW, json_attributes: [sum], json_attributes_path: "$.days[0]"}}]
    binary_sensor: [{{name: Fault, value_template: "{{{{ value_json.error }}}}"}}]""")
        self.becomes("sensor.roof", "1.5")
        self.assertEqual((self.state("binary_sensor.fault"), self.api("GET", "entities/sensor.roof")["entity"]["attributes"]), ("on", {"sum": 7}))
        path, headers = server.requests[0]
        self.assertEqual((path, headers["Authorization"]), ("/status?q=a%26b%20c", basic("ann", "secret")["Authorization"]))
        for answer, state, problem in [((500, "{}", {}), "unavailable", "answered 500"), ((200, "<html>", {}), "unknown", "cannot use the server"), ((200, "0" * 50_000_000, {}), "unavailable", "over 1024 KiB")]:
            server.answers["/status"] = answer
            self.becomes("sensor.roof", state)
            self.assertIn(problem, self.problems())
            server.answers["/status"] = good
            self.becomes("sensor.roof", "1.5")
        self.assertEqual(self.problems(), "[]")

    def test_servers_that_never_answer_hold_up_neither_the_door_nor_a_stop(self):
        server = Server(self, {})
        self.start(f"""
rest: [{{resource: {server.url}/a, timeout: 300, sensor: [{{name: A}}]}}]
calendar: {{plan: {{url: {server.url}/b}}}}
weather: {{home: {{contact: x@example.org, url: {server.url}/c}}}}
history: {{}}""")
        eventually("three requests", lambda: len(server.requests) == 3)
        self.assertTrue(self.api("POST", "keypad", {"pin": MASTER, "command": "OPEN"})["ok"])
        self.assertTrue(self.api("GET", "history?entity=cover.main")["ok"])
        self.hub.terminate()
        self.assertEqual(self.hub.wait(20), 0)

    def test_a_token_in_a_header_follows_no_redirect(self):
        server = Server(self, {"/old": (302, "", {"Location": "/new"}), "/new": (200, "5", {})})
        self.start(f"rest: [{{resource: {server.url}/old, sensor: [{{name: Plain}}]}}, {{resource: {server.url}/old, headers: {{X-Key: k}}, sensor: [{{name: Keyed}}]}}]")
        self.becomes("sensor.plain", "5")
        self.becomes("sensor.keyed", "unavailable")

    def test_the_weather_keeps_to_the_terms_and_goes_stale(self):
        server = Server(self, {"/met": (200, forecast(), {"Expires": formatdate(time.time() + 1800, usegmt=True)})})
        more = f"weather: {{home: {{contact: x@example.org, latitude: 59.91273, longitude: 10.74609, url: {server.url}/met}}}}"
        self.start(more)
        self.becomes("weather.home", "rainy")
        path, headers = server.requests[0]
        self.assertEqual(path, "/met?lat=59.91&lon=10.75")
        self.assertRegex(f"{headers['User-Agent']} {headers['Accept-Encoding']}", "^hubd/[0-9.]+ x@example.org .*gzip")
        now = self.api("GET", "entities/weather.home")["entity"]["attributes"]
        self.assertEqual((now["wind_speed"], now["wind_speed_unit"], now["humidity"]), (18, "km/h", 80))
        hourly, daily = (self.api("POST", "services/weather/get_forecasts", {"entity_id": "weather.home", "type": kind})["weather.home"]["forecast"] for kind in ("hourly", "daily"))
        self.assertEqual((len(hourly), len(daily), daily[1]["precipitation"], round(daily[1]["temperature"] - daily[1]["templow"])), (48, 6, 12, 2))
        for hours, asked in (0, 1), (1, 2):
            self.age_copy("weather.home", hours)
            self.start(more)
            self.becomes("weather.home", "rainy")
            self.assertEqual(len(server.requests), asked)
        self.assertEqual(server.requests[1][1]["If-Modified-Since"], MODIFIED)
        server.answers["/met"] = (429, "", {})
        for hours, state in (5, "rainy"), (2, "unavailable"):
            self.age_copy("weather.home", hours)
            self.start(more)
            self.becomes("weather.home", state)
            self.assertIn("answered 429", self.problems())

    def test_a_calendar_outlasts_its_server_by_a_day(self):
        server = Server(self, {"/old": (301, "", {"Location": "/secret.ics"}), "/secret.ics": (200, calendar(), {})})
        more = f"calendar: {{bins: {{url: {server.url}/old}}}}"
        self.start(more)
        self.becomes("calendar.bins", "on")
        server.answers["/old"] = (203, "<html>Log in</html>", {})
        for hours, state in (23, "on"), (2, "unavailable"):
            self.age_copy("calendar.bins", hours)
            self.start(more)
            self.becomes("calendar.bins", state)
            self.assertIn("no calendar", self.problems())

    def test_a_house_without_calendars_does_not_load_libical(self):
        self.start()
        with open(f"/proc/{self.hub.pid}/maps") as maps:
            self.assertNotRegex(maps.read(), "libical|libicu|libcurl")
