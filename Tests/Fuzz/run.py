"""Usage: run.py HUBD-FUZZ SECONDS [TARGET...]   Seeds each target and fuzzes it. Findings land in .build/fuzz."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import yaml

WORK = Path(".build/fuzz")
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


def seeds(target):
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


def fuzz(program, target, seconds):
    corpus = WORK / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (corpus / f"seed-{number}").write_bytes(seed)
    runs, end = 0, time.monotonic() + seconds
    # In slices, since a hub that is thrown away keeps its memory.
    while (left := int(end - time.monotonic())) > 0:
        done = subprocess.run([program, target, f"-max_total_time={min(left, 120)}", "-timeout=20", "-rss_limit_mb=6000", "-max_len=3000",
                               "-print_final_stats=1", f"-artifact_prefix={corpus}-", corpus], capture_output=True, errors="replace")
        if done.returncode:
            print(f"{target}: FOUND SOMETHING", *(line[:200] for line in done.stderr.splitlines() if not line.startswith("#")), sep="\n")
            return False
        runs += int(re.findall(r"number_of_executed_units: (\d+)", done.stderr)[0])
    print(f"{target}: {runs} inputs in {seconds} s, and nothing found", flush=True)
    return True


sys.exit(not all([fuzz(sys.argv[1], target, int(sys.argv[2])) for target in sys.argv[3:] or ["template", "configuration", "message", "bytes", "homekit", "sample", "esphome", "shelly"]]))
