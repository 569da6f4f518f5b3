"""The length of a pulse in each kind of flood. `make test-faults` runs it; docs/reliability.md has what it prints."""

import itertools
import multiprocessing
import time

from faults import packet
from flooded import Flooded
from harness import eventually
from house import MASTER, bearer

OVER_MQTT = {
    "a lamp": ("hub/light/ceiling/set", "TOGGLE"),
    "a stored flag": ("hub/input_boolean/flag/set", "TOGGLE"),
    "a slow automation": ("heavy", ""),
    "the door's sensor": ("reed", "closed"),
}
OVER_HTTP = {
    "wrong logins": ("POST", "/api/login", {"secret": "guess"}, None),
    "a slow webhook": ("POST", "/api/webhook/heavy", {}, None),
    "new PINs": ("POST", "/api/pins", {"name": "guest"}, bearer(MASTER)),
}


class Pulses(Flooded):
    def pour(self, kind):
        if kind in OVER_MQTT:
            link, burst = self.flooder(), packet(*OVER_MQTT[kind]) * 500
            while True:
                link.sendall(burst)
                time.sleep(0.01)
        method, path, body, headers = OVER_HTTP[kind]
        for number in itertools.count():
            self.ask(method, path, {key: f"{text}{number}" for key, text in body.items()}, headers)

    def measure(self, kind, sync_ms, own_broker):
        self.launch(sync_ms, own_broker=own_broker)
        # Processes, so that the listening client does not wait for Python's lock.
        flooders = [multiprocessing.Process(target=self.pour, args=[kind]) for _ in range(1 if kind in OVER_MQTT else 4)]
        for flooder in flooders:
            flooder.start()
            self.addCleanup(flooder.kill)
        time.sleep(1)
        asked = time.monotonic()
        self.press()
        length = self.pulse_length()
        wait = self.times("wide/relay", "ON")[0] - asked
        eventually("the reply", lambda: self.times("hub/cover/main/reply"))
        broker = "own" if own_broker else "private"
        print(f"\n{kind}, {sync_ms} ms a sync, {broker} broker: {length * 1000:.0f} ms, after {wait:.2f} s", end=" ")
        self.assertTrue(0.27 < length < 0.4)


for number, case in enumerate(itertools.product([*OVER_MQTT, *OVER_HTTP], [0, 500], [False, True])):
    setattr(Pulses, f"test_{number:02}", lambda self, case=case: self.measure(*case))
