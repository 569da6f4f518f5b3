"""Breaks rules, one at a time, in a copy of the source, and shows that the simulation notices each."""

import shutil
import subprocess
import sys
from pathlib import Path

COPY = Path(".build/mutants")
DOOR, TRIP = "Sources/Plugins/Garage/Door/", "Sources/Plugins/Arrival/Trip.swift"
MUTATIONS: list[tuple[str, str, str, str]] = [
    ("A1 any position outside is a trip", TRIP, "report.distance ?? 0 >= rules.minDistance", "report.distance ?? 0 >= 0"),
    ("A2 a trip must last an hour longer", TRIP, "memory.readySince = max(provenAt, absentSince)",
     "memory.readySince = max(provenAt, absentSince) + 3600"),
    ("A5 coming in on foot does not end ready", TRIP, "memory.homeSince = time\n", "memory.homeSince = nil\n"),
    ("A3 a late enter opens", TRIP, "if age > Self.freshness {", "if age > Self.freshness * 100 {"),
    ("D2 OPEN pulses an open door", DOOR + "Door+Pulsing.swift", "case (.open, .opening), (.close, .closing): dropRequest()",
     "case (.open, .open): pulse(for: request)\n        case (.open, .opening), (.close, .closing): dropRequest()"),
    ("D3 the sensor does not outrank the timer", DOOR + "Door+Motion.swift", "if !mayYetLeave { reachClosed() }",
     "if !mayYetLeave, position != .open { reachClosed() }"),
    ("D5 the warning is a second short", DOOR + "Door+Pulsing.swift", "now + rules.confirmedWarningTime",
     "now + rules.confirmedWarningTime - .seconds(1)"),
    ("D7 a third attempt", DOOR + "DoorRules.swift", "mostAttempts = 2", "mostAttempts = 3"),
    ("D10 no alert", DOOR + "Door+Reminders.swift", "guard wantsReminders else", "guard !wantsReminders else"),
    ("D11 a door found between its ends is closed", DOOR + "Door+Obstacles.swift", "needsSensor && cycle.mayHaveStoppedFalling", "false"),
    ("D12 no sensor is asked", DOOR + "Door+Proof.swift", "sensors.proofs[$0] == .answer }.map", "_ in false }.map"),
    ("D12 the warning need not confirm", DOOR + "Door+Proof.swift", "if let inquiry, inquiry.asked.isSuperset(of: parts) {",
     "let parts = parts.subtracting([.warning])\n        if let inquiry, inquiry.asked.isSuperset(of: parts) {"),
    ("D12 what the broker kept is proof", "Sources/PluginKit/Drivers/MQTT/MQTTInput.swift", "mayHaveLostBroker, dialect.cache == nil", "false"),
    ("D13 an automation counts as a person", DOOR + "Door+Pulsing.swift", "needsSensor = !asker.isAttended && aim == .close", "needsSensor = isAutomatic"),
    # Two rules refuse a retained PIN, so it must pass for a live one.
    ("A retained PIN is obeyed", "Sources/HubCore/Runtime/Hub.swift", "turn(isOldNews: message.isRetained) {",
     'var message = message; if message.topic == "hub-pin/main" { message.isRetained = false }\n'
     "turn(isOldNews: message.isRetained) {"),
]
# Households and days. The longer run is for the rules that matter less than once a year.
RUNS = [("16", "90"), ("128", "120")]


def simulate() -> list[str]:
    """The lines of the report that make it fail."""
    subprocess.run(["swift", "build", "-c", "release", "--product", "hubd-simulate"], cwd=COPY, check=True, capture_output=True)
    for size in RUNS:
        done = subprocess.run([COPY / ".build/release/hubd-simulate", *size], capture_output=True, text=True)
        failures = [line.removeprefix("Failed: ") for line in done.stdout.splitlines() if line.startswith("Failed: ")]
        if failures:
            return failures
    return []


def main() -> int:
    for name in ("Sources", "Simulation", "Plugins", "Benchmarks", "Tests"):
        shutil.copytree(name, COPY / name, dirs_exist_ok=True)
    shutil.copy("Package.swift", COPY)
    assert not simulate(), "it fails with nothing broken"
    missed = 0
    for name, path, old, new in MUTATIONS:
        text = Path(path).read_text()
        assert text.count(old) == 1, f"{path} has changed: {old}"
        (COPY / path).write_text(text.replace(old, new))
        findings = simulate()
        (COPY / path).write_text(text)
        print(f"{name}: {'; '.join(findings) or 'NOT NOTICED'}", flush=True)
        missed += not findings
    return missed


sys.exit(main())
