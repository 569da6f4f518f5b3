"""Usage: test_gate.py GATEHUB   Runs the Gate example on a real broker, with a pseudo-terminal for its relay board."""

import json
import os
import select
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from harness import eventually, free_port, running_hub

PROGRAM = Path(sys.argv[1]).resolve()


def main(folder):
    board, port = os.openpty()
    broker, web, config = free_port(), free_port(), folder / "hubd.yaml"
    example = (Path(__file__).parent / "../../Examples/Gate/hubd.yaml").read_text()
    config.write_text(example.replace("/dev/ttyUSB0", os.ttyname(port))
                      + f"  listen: 127.0.0.1:{web}\nmqtt: {{listen: '127.0.0.1:{broker}', trust_local_clients: true}}\n")

    def ask(*words):
        return json.loads(subprocess.run([PROGRAM, *words, "--json", "--config", config], capture_output=True, check=False).stdout)

    def publish(topic, payload):
        subprocess.run(["mosquitto_pub", "-p", str(broker), "-q", "1", "-t", topic, "-m", payload], check=True)

    def order():
        assert select.select([board], [], [], 10)[0], "the board got no order"
        return os.read(board, 4).hex()

    with running_hub(PROGRAM, config):
        eventually("the broker", lambda: ask("status").get("brokers", [{}])[0].get("connected"))
        publish("gate/reed", "closed")
        eventually("a closed gate", lambda: ask("states", "cover.gate")["entities"][0]["state"] == "closed")
        while select.select([board], [], [], 0)[0]:
            assert order() in ("a00100a1", "a00200a2"), "starting switches nothing on"
        assert ask("call", "cover.open_cover", "cover.gate")["ok"]
        assert [order(), order()] == ["a00101a2", "a00100a1"]

        for latitude in (47.2, 47.1):
            publish("owntracks/mira/phone", json.dumps({"_type": "location", "lat": latitude, "lon": 8.2, "tst": int(time.time())}))
        assert order() == "a00201a3"
        assert ask("homecomings")["people"] == [{"person": "mira", "times": 1}]
        assert ask("status")["homecomings"] == [{"light": "drive", "total": "1"}]
        assert any(row["subject"] == "garage.gate.relay.usb_relay" and row["ok"] for row in ask("doctor"))
        request = urllib.request.Request(f"http://127.0.0.1:{web}/api/homecomings", headers={"Authorization": "Bearer only an example"})
        assert json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)) == [{"person": "mira", "times": 1}]

        os.close(board)
        eventually("the light going offline", lambda: ask("states", "light.drive")["entities"][0]["state"] == "unavailable")
    print("The Gate example works.")


with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
