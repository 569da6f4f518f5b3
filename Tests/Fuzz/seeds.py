"""The inputs from which each target starts."""

import io
import json
import re
import struct
import wave
from pathlib import Path

import yaml

NOW = 1772467200
TAG = "5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4"
ADVERT = "0201061aff4c0002155b1e7a903c424d8f9a610e2f7c55d3b400070102c5"
MESSAGES = [
    ("mira", {"_type": "location", "lat": 47.2, "lon": 8.2, "acc": 5, "vel": 30, "tst": NOW}),
    ("mira/event", {"_type": "transition", "t": "b", "event": "enter", "desc": "driveway", "tst": NOW, "created_at": NOW}),
    ("mira/beacon", {"_type": "beacon", "desc": "driveway", "acc": 3, "tst": NOW}),
    ("theo", {"_type": "encrypted", "data": "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXNfAFEYoDD3HCNVTI71Vkkomfa6G1"}),
    (f"espresense/devices/iBeacon:{TAG}-7-258/a", {"id": "x", "rssi": -70.5, "rssi@1m": -59, "distance": 2.8}),
    ("home/a/BTtoMQTT/1", {"uuid": TAG.replace("-", ""), "major": 7, "minor": 2, "rssi": -71, "txpower": -59}),
    ("home/a/BTtoMQTT/1", {"manufacturerdata": ADVERT[10:], "rssi": -71}),
    ("barn/binary_sensor/car/sighting", {"rssi": -60, "power": -59}),
    ("shelly/events/rpc", {"method": "NotifyStatus", "params": {"input:0": {"state": True}}}),
    ("zigbee2mqtt/beam", {"contact": True}), ("level", {"n": 2}), ("level", {"n": "2026-03-02T18:00:00+01:00"}),
    ("facts", {"a": [1]}), ("hub-pin/main", {"pin": "24680", "command": "OPEN"}),
    ("hub-pin/main", {"client": "a", "sealed": "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXNfAFEYoDD3HCNVTI71Vk"}),
    *(("hub-pin/main", f"24680{rest}") for rest in ("O=1", "P", "A13579", "E197531", "D1")),
    ("keypad", "24680"), ("reed", "closed"), ("reed/status", "offline"), ("ada", "home"), ("ratgdo/status/door", "open"),
    ("hub/number/main_auto_close/set", "30"), ("hub/light/ceiling/set", "50"), ("hub/timer/tea/set", "START 00:01:30"),
    ("hub/relay/barn/set", "PULSE 300ms 2026-03-02T16:00:00Z"), ("roof", "1.25"),
    *((f"homeassistant/{domain}/a/config", {"~": "a", "uniq_id": domain, "stat_t": "~", "cmd_t": "~/set", "dev": {"ids": "a", "name": "A"}} | more)
      for domain, more in [("light", {"schema": "json", "sup_clrm": ["hs", "color_temp"], "min_mirs": 150}), ("lock", {}), ("fan", {"pct_cmd_t": "~/p"}),
                           ("cover", {"pos_t": "~", "set_pos_t": "~/p", "pos_open": 255}), ("climate", {"min_temp": 5, "max_temp": 30, "temp_unit": "F"}),
                           ("sensor", {"val_tpl": "{{ value_json.n }}", "dev_cla": "temperature", "exp_aft": 1})]),
    ("homeassistant/device/b/config", {"dev": {"ids": "b"}, "o": {"name": "b"}, "stat_t": "a", "cmps": {"c": {"p": "sensor", "uniq_id": "c"}}}),
    ("tasmota/discovery/AABBCC/config", {"mac": "AABBCC", "t": "t", "ft": "%prefix%/%topic%/", "tp": ["cmnd", "stat", "tele"], "rl": [1, 2], "fn": ["A"],
                                         "dn": "T", "lt_st": 5, "state": ["OFF", "ON", "TOGGLE", "HOLD"], "so": {}, "swc": [1], "btn": [1], "ver": 1}),
    ("a", {"state": "ON", "brightness": 20, "color_mode": "hs", "color": {"h": 20, "s": 50}, "n": 3}),
]


def request(start, body):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"{start} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def homekit_seeds():
    key, controller = b"\x03\x20" + bytes(range(32)), b"\x01\x05admin"
    writes = [(2, 0x132, 0), (4, 0x125, True), (4, 0x108, 40), (5, 0x135, 20.5), (5, 0x133, 1), (1, 2, 1)]
    return [
        request("GET /accessories", b""), request("GET /characteristics?id=1.5,2.270,5.273&meta=1&ev=1", b""),
        request("POST /pair-verify", b"\x06\x01\x01" + key) + request("POST /pair-verify", b"\x06\x01\x03\x05\x20" + bytes(32)),
        *(request("POST /pair-setup", bytes([6, 1, step, 0, 1, 0]) + key) for step in (3, 5)),
        *(request("POST /pairings", bytes([6, 1, 1, 0, 1, method, 11, 1, 1]) + controller + key) for method in (3, 4, 5)),
        *(request("PUT /prepare", {"ttl": 500, "pid": 7})
          + request("PUT /characteristics", {"pid": 7, "characteristics": [{"aid": aid, "iid": iid, "value": value, "ev": True}]})
          for aid, iid, value in writes),
    ]


def esphome_seeds():
    """Each is an entity's listing and its state, with one key, or else a message of another kind."""

    def frame(kind, body):
        return bytes([0, len(body), *([kind] if kind < 128 else [kind, 1])]) + body

    key, numbers = b"\1\0\0\0", b"".join(bytes([field << 3 | 5, 0, 0, 128, 63]) for field in (3, 4))
    kinds = [(12, 21), (13, 22), (14, 23), (15, 24), (16, 25), (17, 26), (18, 27), (46, 47), (49, 50), (52, 53), (58, 59), (94, 95), (97, 98),
             (107, 108), (109, 110), (116, 117), (132, 133)]
    pairs = [frame(listing, b"\x15" + key + b"\x1a\1A") + frame(state, b"\x0d" + key + rest) for listing, state in kinds for rest in (b"", numbers)]
    return [*pairs, frame(35, b"\x0a\x09esphome.a\x1a\x0c\x0a\1a\x12\7{{ 1 }}\x28\1"), frame(39, b"\x0a\7sun.sun"), frame(41, b"\x0a\1a\x1a\3\x0a\1b"),
            frame(93, b"\x0a\x24\x08\1\x10\x77\x22\x1e" + bytes.fromhex(ADVERT)), b"\1\0\5\1a\0b\0\1\0\x31" + bytes(49)]


def shelly_seeds():
    parts = [("switch:0", {}, {"output": True, "apower": 1.5, "aenergy": {"total": 3}, "errors": ["overtemp"]}), ("input:0", {"type": "button"}, {"state": None}),
             ("cover:0", {"slat": {"enable": True}}, {"state": "open", "pos_control": True, "current_pos": 5, "slat_pos": 0}),
             ("rgbcct:0", {"ct_range": [2700, 6500]}, {"output": True, "brightness": 5, "rgb": [1, 2, 3], "ct": 3000, "mode": "cct"}),
             ("em:0", {}, {"a_act_power": 1}), ("temperature:100", {"name": "A"}, {"tC": 3})]
    return ["\n".join(map(json.dumps, [{key: config}, {key: status, "sys": {"wakeup_period": 0}}, {"method": "NotifyStatus", "params": {key: status}},
                                       {"method": "NotifyEvent", "params": {"events": [{"component": key, "event": "btn_up"}]}}])).encode()
            for key, config, status in parts]


def http(start, body="", *headers):
    """The target puts a master's token for TOKEN, a limited one for LIMITED, and a session's cookie for COOKIE."""
    kind = [] if isinstance(body, str) else ["content-type:application/json"]
    return "\n".join([start, "host:localhost", "authorization:Bearer TOKEN", *kind, *headers, "", body if isinstance(body, str) else json.dumps(body)])


RULE = {"alias": "A", "triggers": [{"trigger": "state", "entity_id": "input_boolean.a", "for": 1}], "conditions": "{{ 1 }}",
        "actions": [{"action": "light.turn_on", "target": {"entity_id": "light.porch"}, "data": {"brightness": 5}}, {"delay": "00:00:01"}]}
CALLS = [("light", "turn_on", {"entity_id": "light.porch", "brightness_pct": 40, "transition": 1, "rgb_color": [1, 2, 3]}),
         ("input_datetime", "set_datetime", {"entity_id": "input_datetime.alarm", "datetime": "2026-03-01 07:30", "timestamp": NOW}),
         ("timer", "start", {"entity_id": "timer.tea", "duration": "00:01:00"}), ("input_number", "set_value", {"entity_id": "all", "value": 3}),
         ("utility_meter", "calibrate", {"entity_id": "sensor.month", "value": "1.25"}), ("cover", "open_cover", {"area_id": "hall"}),
         ("calendar", "get_events", {"entity_id": "calendar.bins", "duration": {"days": 7}}), ("counter", "set_value", {"entity_id": "counter.cups", "value": 2})]
WEBHOOKS = [http("POST /api/webhook/hook?a=1", {"n": 1}), http("POST /api/webhook/hook", "a=1+2&b=%C3%A4&c"),
            http("POST /api/webhook/hook", '--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--b--', 'content-type:multipart/form-data; boundary="b"')]


def web_seeds():
    paths = """/ /app.js /metrics /api/state /api/events /api/entities/light.porch /api/pictures/camera.a /api/journal?last=5&type=note&since=1d&after=1
        /api/journal.csv /api/history?entity=sensor.plug&since=1d&until=today /api/energy?since=2026-01-01&until=today&by=month /api/energy.csv?since=2d
        /api/calendars/calendar.bins?start=2026-03-01T00:00:00Z&end=2026-04-01T00:00:00Z /api/pins /api/logins /api/tokens /api/sessions /api/forms
        /api/blueprints /api/sources /api/sources/automation.hook /api/made/automations /api/edits /api/devices /api/pairing
        /api/automations/automation.hook"""
    reads = paths.split()
    limits = {"room": ["Hall"], "door": ["main"], "window": ["tue 08:00-12:00"], "until": "14d"}
    edits = {"edits": [{"key": "automations", "name": "a", "json": json.dumps(RULE), "revision": "1"}]}
    writes = [("login", {"name": "", "secret": "TOKEN"}), ("login", {"name": "Zoë", "secret": "plum-tree-1"}), ("logout", {}), ("sessions", {}),
              ("tokens", {"name": "t"} | limits), ("logins/a", limits), ("keypad", {"pin": "24680135", "door": "main", "command": "OPEN"}), ("pins", {"name": "a", "uses": 2, "until": "14d"}),
              ("entities/light.porch", {"command": {"action": "turn_on", "brightness": 3}, "not_after": "2027-01-01T00:00:00Z"}), ("qr", {"text": "a"}),
              ("choices/light.porch", {"name": "A", "area": "B", "hidden": True}), ("choices", {"device": "a", "name": "A"}), ("favourites/light.porch", {}),
              ("home", {"order": ["a"], "hidden": [], "favourites": ["light.porch"]}), ("drafts/automations", {"text": yaml.dump(RULE)}), ("checks", edits),
              ("snapshot", {"entities": ["light.porch"]}), ("energy", {"entity": "sensor.plug", "hour": "2026-03-02 15:30", "amount": 1}),
              ("phones/mira", {}), ("pairing", {"seconds": 60}), ("devices/rename", {"device": "a", "name": "b"}),
              *((f"services/{domain}/{action}", data) for domain, action, data in CALLS)]
    phone = "authorization:Basic bWlyYTpwbHVtLXRyZWUtYnktdGhlLWdhdGU="
    return [*(http(f"GET {path}") for path in reads), *(http(f"POST /api/{path}", body) for path, body in writes), *WEBHOOKS,
            *(http(f"DELETE /api/{path}/a") for path in ("pins", "tokens", "sessions", "favourites", "edits")),
            http("POST /api/owntracks", MESSAGES[0][1], phone, "x-forwarded-for:10.0.0.1, 2001:db8::1"), http("POST /api/v1/checkin", {}, phone),
            http("GET /api/sessions", "", "authorization:", "cookie:hubd_session=COOKIE", "user-agent:Mozilla/5.0 (iPhone) Safari/1"),
            http("GET /api/state", "", "authorization:Bearer LIMITED", "host:[::1]:8484", "origin:http://[::1]:8484")]


def api_seeds():
    time = "2026-03-02T10:00:00+00:00"
    reads = ["", "core/state", "config", "components", "states", "states/light.porch", "events", "services", f"logbook/{time}?entity=light.porch&period=2",
             f"history/period/{time}?filter_entity_id=sensor.plug&end_time={time}&minimal_response"]
    writes = [("states/sensor.own", {"state": 1.5, "attributes": {"unit_of_measurement": "W", "friendly_name": "A", "device_class": "power"}}),
              ("events/go", {"a": [1]}), ("template", {"template": "{{ states('sensor.plug') }} {{ a }}", "variables": {"a": 1}}),
              *((f"services/{domain}/{action}?return_response", data) for domain, action, data in CALLS)]
    triggers = [RULE["triggers"], {"platform": "time_pattern", "seconds": "/1"}, {"trigger": "numeric_state", "entity_id": "sensor.plug", "above": 1},
                {"trigger": "event", "event_type": "go"}, {"trigger": "template", "value_template": "{{ is_state('input_boolean.a', 'on') }}"}]
    commands = [*({"type": kind} for kind in ["ping", "get_config", "get_services", "get_states", "auth/current_user", "subscribe_events"]),
                *({"type": f"config/{kind}_registry/list"} for kind in ("entity", "device", "area", "floor", "label")),
                {"type": "config/entity_registry/get", "entity_id": "light.porch"}, {"type": "fire_event", "event_type": "go", "event_data": {"a": 1}},
                {"type": "subscribe_entities", "entity_ids": ["light.porch"], "include": {"domains": ["input_boolean"], "entity_globs": ["sensor.p*"]}},
                {"type": "render_template", "template": "{{ states.input_boolean | list }}", "variables": {"a": 1}, "report_errors": True, "timeout": 1},
                {"type": "history/history_during_period", "start_time": time, "end_time": time, "entity_ids": ["sensor.plug"]},
                *({"type": "subscribe_trigger", "trigger": trigger, "variables": {"a": 1}} for trigger in triggers),
                *({"type": "call_service", "domain": domain, "service": action, "service_data": data, "target": {}} for domain, action, data in CALLS)]
    after = [{"id": 2, "type": "call_service", "domain": "input_boolean", "service": "toggle", "target": {"entity_id": "input_boolean.a"}},
             {"id": 3, "type": "unsubscribe_events", "subscription": 1}]
    return [*(http(f"GET /api/{path}") for path in reads), *(http(f"POST /api/{path}", body) for path, body in writes), *WEBHOOKS,
            http("DELETE /api/states/sensor.own"), http("GET /api/states", "", "authorization:Bearer LIMITED"),
            *("\n".join(map(json.dumps, [{"id": 1} | command, *after])) for command in commands)]


def command_seeds():
    lines = ["status", "doctor", "states|light.*|--json", "log|--since=2d|--last|5|--type|note|--door|main", "history|sensor.plug|--since|1d|--csv",
             "energy|--since|2026-01-01|--by|month", "energy|correct|sensor.plug|--hour|2026-03-02 15:30|--amount|1.2", "pin|list", "pin|unlock|web",
             "pin|add|a|--until|14d|--window|tue 08:00-12:00", "token|add|t|--room|Hall|--door|main|--look", "token|remove|t", "trace|automation.hook",
             *("|".join(["call", f"{domain}.{action}", *(f"{key}={value}" for key, value in data.items())]) for domain, action, data in CALLS)]
    requests = [("call", ["light.turn_on", "light.porch"], {}), ("log", [], {"after": ["1"], "--last": ["5"], "--follow": [""]}), ("history", ["sensor.plug"], {}),
                ("energy correct", [], {"--hour": ["1h"]}), ("pin add", ["a"], {"--until": ["1d"]}), ("states", [], {})]
    return [*(line.replace("|", "\n") for line in lines),
            *(json.dumps({"command": name, "operands": operands, "values": values, "secret": "135790", "user": "", "via": ""}) for name, operands, values in requests)]


def fetched_seeds():
    zone = "BEGIN:VTIMEZONE TZID:Own BEGIN:STANDARD DTSTART:19701025T030000 TZOFFSETFROM:+0200 TZOFFSETTO:+0100 RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU END:STANDARD END:VTIMEZONE"
    weekly = "UID:a SUMMARY:Bins ORGANIZER:mailto:mira@example.org DTSTART;TZID=Europe/Berlin:20260317T090000 DURATION:PT1H RRULE:FREQ=WEEKLY;COUNT=9;BYDAY=TU,FR"
    calendars = [[weekly + " EXDATE;TZID=Europe/Berlin:20260324T090000 RDATE;VALUE=PERIOD:20260401T100000Z/PT2H"],
                 [weekly, "UID:a SEQUENCE:1 RECURRENCE-ID;RANGE=THISANDFUTURE:20260324T080000Z DTSTART:20260325T080000Z STATUS:CANCELLED"],
                 ["DTSTART;VALUE=DATE:20200229 DTEND;VALUE=DATE:20200302 RRULE:FREQ=YEARLY;INTERVAL=2;UNTIL=20300101 LOCATION:A DESCRIPTION:b\\nc"],
                 ["DTSTART;TZID=Own:20260304T100000 DTEND;TZID=Own:20260304T110000 RRULE:FREQ=MONTHLY;BYDAY=MO;BYSETPOS=-1 RDATE:20260501T100000"]]
    step = {"instant": {"details": {"air_temperature": 3.5, "wind_speed": 2}}, "next_1_hours": {"summary": {"symbol_code": "rain"}, "details": {"precipitation_amount": 1}}}
    forecast = {"properties": {"timeseries": [{"time": f"2026-03-0{day}T16:00:00Z", "data": step} for day in (2, 3)]}}
    texts = ["*/15 1-5 l jan,jul mon-fri", "0 0 29 2 *", "echo 'a b' \"{{ c }}\" d\\ e", "07:30:15.5", "2026-03-01T07:30", "1234.500", "031-45-154", "hci0",
             "$.data[0]['a.b'].now", "mac=aabbcc", "192.168.1.0/24"]
    return [*("calendar\n" + "\r\n".join(f"BEGIN:VCALENDAR {zone} {' '.join(f'BEGIN:VEVENT {event} END:VEVENT' for event in events)} END:VCALENDAR".split())
              for events in calendars), "forecast\n" + json.dumps(forecast), b"picture\n\x89PNG", "picture\nRIFF0000WEBP", "price\n12.5\nct/kWh", "price\n80\nEUR/MWh",
            'rest\n$.data[-1]\n{"data": [{"a": 1}], "n": 2}', "uart\n" + "24680" * 5 + "\n", *(f"text\n{text}" for text in texts)]


def file_seeds():
    def chunk(kind, body):
        return struct.pack(">II", kind, len(body)) + body

    message = struct.pack(">QQIHHHHHBB", 1, 0, 2, 0, 1, 1, 3, 0, 0, 1) + b"cua/bon"
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, 22050, 0, "NONE", ""))
        file.writeframes(bytes(range(200)))
    return [b"snapshot\n\0\xb5\0mosquitto db\0\0\0\0\0\0\0\6" + chunk(1, bytes(16)) + chunk(2, message) + chunk(4, message[:8]),
            "log\nNew connection from 10.0.0.2:5 on port 1883.\nClient a disconnected, not authorised.\nNew client connected from 10.0.0.2:5 as a\nError: b",
            b"receipt\n" + struct.pack("<qqq", 5, 3, ~6), "backup\nautomations/a.yaml\nYTogMQ==", "backup\nhistory.db\n", b"sound\n" + sound.getvalue(),
            b"sound\n" + sound.getvalue()[:-50], "history\n0\t1.5\n60000\ton\n70000\n80000\t350|1 2 3\n\n4.5|°C|°F", "energy\n1,,-2500000,4|300,,,7|{}",
            'energy\n1|2|{"account":{"title":"A","role":"devices","quantity":"kWh","isNet":true,"unit":"kWh"},"gauge":{"level":1,"time":1772460000,"changed":1772460000,"awaySince":1772460001}}']


def folder(main, files):
    """The text of a folder: its main file, and then each further file after a line with its name."""
    return main + "".join(f"\n=== {name}\n{body if isinstance(body, str) else json.dumps({'data': body})}" for name, body in files.items())


def yaml_seeds():
    blueprint = "blueprint: {name: A, domain: automation, input: {lamp: {default: 1, selector: {entity: {}}}}}\ntriggers: {trigger: state, entity_id: !input lamp}\nactions: []"
    macros = "{% macro twice(a, b=2) %}{{ a * b }}{% endmacro %}{% set c = 1 %}"
    files = {"secrets.yaml": "a: &x {name: B}\nb: *x", "a.yaml": "b: {<<: !secret a}", "parts/a.yaml": "c: {name: !secret c}", "parts/b.yaml": "- d", "parts/secrets.yaml": "c: D"}
    steps = "start: 2026-03-02 18:00\nsteps:\n- {after: 5m, set: {sensor.a: 1}, publish: {topic: a, payload: {b: 1}}, command: {sensor.a: ON}}\n"
    return [*(folder(f"input_boolean: {tag}", files) for tag in ["!include a.yaml", *(f"!include_dir_{kind} parts" for kind in ("list", "named", "merge_list", "merge_named"))]),
            folder("input_boolean: {a: {}}\nautomations: [{use_blueprint: {path: a.yaml, input: {lamp: input_boolean.a}}}]", {"blueprints/automation/a.yaml": blueprint}),
            *(folder(f"automations: [{{triggers: [], actions: {{delay: \"{use}\"}}}}]", {"custom_templates/a.jinja": macros})
              for use in ("{% from 'a.jinja' import twice as t %}{{ t(1) }}", "{% import 'a.jinja' as m %}{{ m.twice(1, b=3) }}")),
            steps + "- {at: '19:00', hub: stop, expect: {sensor.a: 1}, expect_message: {topic: a, payload: b}}", "hub: {}\nrelay: [\nmqtt: {a: 'b'}", blueprint, yaml.dump(RULE)]


def import_seeds():
    def entry(domain, data, options):
        return {"core.config_entries": {"entries": [{"domain": domain, "entry_id": "e", "title": "A", "unique_id": "aa:bb:cc:dd:ee:ff", "data": data, "options": options}]}}

    source = {"source": "sensor.a", "cycle": "daily", "offset": 1, "tariffs": ["day"]}
    entities = [{"entity_id": f"sensor.{platform}", "platform": platform, "unique_id": unique, "id": "a" * 32, "device_id": "b" * 32, "area_id": "h", "labels": ["l"], "name": "N"}
                for platform, unique in [("mqtt", "a"), ("shelly", "AB-switch:0-power"), ("esphome", "aa:bb:cc:dd:ee:ff-sensor-a@1"), ("hue", "c")]]
    stores = [{"core.entity_registry": {"entities": entities}, "core.device_registry": {"devices": [{"id": "b" * 32, "name": "D", "identifiers": [["mqtt", "d"]]}]},
               "core.area_registry": {"areas": [{"id": "h", "name": "Hall", "floor_id": "f"}]}},
              {"core.config": {"latitude": 47.1, "longitude": 8.2, "time_zone": "UTC", "unit_system": "metric"}, "zone": {"items": [{"id": "w", "name": "W", "latitude": 1, "longitude": 2, "radius": 50}]},
               "person": {"items": [{"id": "m", "name": "Mira", "device_trackers": ["device_tracker.a"]}]}, "input_number": {"items": [{"id": "n", "name": "N", "min": 0, "max": 9}]},
               "core.restore_state": [{"state": {"entity_id": "input_number.n", "state": "3", "attributes": {}}, "extra_data": {"native_value": 1}}]},
              {"energy": {"energy_sources": [{"type": "grid", "flow_from": [{"stat_energy_from": "sensor.a", "number_energy_price": 0.3}]}, {"type": "battery", "stat_energy_to": "a:b"}],
                          "device_consumption": [{"stat_consumption": "sensor.b"}]}},
              entry("mqtt", {"broker": "localhost", "port": 1883, "password": "p"}, {}), entry("esphome", {"host": "node", "noise_psk": ""}, {}), entry("utility_meter", {}, source),
              entry("template", {}, {"template_type": "sensor", "name": "T", "state": "{{ 1 }}"}), entry("group", {}, {"group_type": "light", "entities": ["light.a"]}),
              entry("local_calendar", {"storage_key": "a"}, {}), entry("met", {"latitude": 1, "longitude": 2}, {}), entry("homekit", {"port": 21063}, {"filter": {"include_domains": ["light"]}})]
    rule = f"automation old: [{{id: 1, trigger: {{platform: state, entity_id: {'a' * 32}, to: on, for: 1:30}}, action: [{{service: notify.phone, data: {{message: 010}}}}, {{service: script.a}}]}}]"
    mains = ["homeassistant: {packages: {a: {input_boolean: {a: }}}, customize: {input_boolean.a: {friendly_name: A}}}\nrecorder: {exclude: {domains: [sun]}}",
             "mqtt: {sensor: [{name: A, state_topic: a, unique_id: a}], cover: {name: G, device_class: garage, command_topic: g}}\ngroup: {g: [light.a]}",
             "sensor: [{platform: template, sensors: {a: {value_template: '{{ 1 }}'}}}, {platform: integration, source: sensor.a}, {platform: rest, resource: 'http://localhost'}]",
             "script: {a: {sequence: {delay: 0x10}}}\nscene: [{name: S, entities: {light.a: yes}}]\nutility_meter: {u: {source: sensor.a, cron: 0 0 * * *}}\nshell_command: {a: 'true'}",
             "template: [{trigger: {platform: time, at: 7:30:00}, binary_sensor: {name: B, state: 1_000.5}}]\nclimate: {platform: generic_thermostat, heater: switch.a, target_sensor: sensor.a}"]
    return [*(folder(rule, {f".storage/{name}": body for name, body in store.items()}) for store in stores), *mains,
            folder("input_text: !include_dir_merge_named parts", {"parts/a.yaml": "a: {initial: !secret c}", "parts/secrets.yaml": "c: D", "secrets.yaml": "a: b"})]


def seeds(target):
    makers = {"web": web_seeds, "api": api_seeds, "commands": command_seeds, "fetched": fetched_seeds, "files": file_seeds, "yaml": yaml_seeds,
              "import": import_seeds}
    if target in makers:
        return [seed if isinstance(seed, bytes) else seed.encode() for seed in makers[target]()]
    if target in ("esphome", "shelly"):
        return esphome_seeds() if target == "esphome" else shelly_seeds()
    if target == "template":
        return [line.encode() for line in Path("Tests/Comparison/templates.yaml").read_text().splitlines() if "{" in line]
    if target == "configuration":
        house = Path("Tests/Fuzz/house.yaml").read_text()
        text = re.sub(r"\$(\w)", r"\1", Path("Tests/Comparison/automations.yaml").read_text())
        text = re.sub(r"\{heard: \w+", "{trigger: mqtt, topic: go", text).replace("say:", "event:")
        stories = [story for story in yaml.load(text, yaml.BaseLoader).values()]
        made = [{key: story[key] for key in ("automations", "script", "timer", "input_boolean") if key in story}
                | {f"mqtt_{kind}": {name: {"state_topic": "go"} for name in story[kind]}
                   for kind in ("sensor", "binary_sensor") if kind in story} for story in stories]
        recipes = [{"automations": yaml.load(file.read_text(), yaml.BaseLoader)} for file in Path("config/recipes").glob("[acd]*[!t].yaml")]
        return [text.encode() for text in [house, *map(json.dumps, made), *(house.split("automations:")[0] + yaml.dump(r) for r in recipes)]]
    if target == "homekit":
        return homekit_seeds()
    if target == "sample":
        start = {"crank": [1.5] * 20, "idle": [-2] * 20, "wander": 1}
        return [json.dumps({"format": "hubd engine sample", "version": 1, "bands": 20, "starts": [start]}).encode()]
    if target == "message":
        return [f"{topic}\n{body if isinstance(body, str) else json.dumps(body)}".encode() for topic, body in MESSAGES]
    packets = [f"043e2a02010301aafb0d9481701e{ADVERT}b9", f"043e380d01100001aafb0d9481700100ff7fb90000000000000000001e{ADVERT}",
               "0100000021ff280064586a000000000036717a527a63000061010000020003e100", "010000000c01180050c029d1"]
    texts = ["mon-fri 08:00-17:00", "2026-03-02T08:00:00.5Z+0100", "1.5km", "300ms", "mqtt://[::1]:80", "dXj"]
    return [*map(bytes.fromhex, packets), *(text.encode() for text in texts + Path("config/trip.jsonl").read_text().splitlines())]
