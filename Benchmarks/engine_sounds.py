"""Measures how well `hubd sound` tells a car's start from other sounds. docs/engine-sound.md has the method.

Usage: engine_sounds.py HUBD FOLDER

FOLDER holds 16 kHz mono recordings, a labels.csv with the columns file, label, kind and onset_s, and impulse responses as
rooms/car-*.flac and rooms/elsewhere-*.flac. It needs python3-scipy and python3-soundfile.
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import TypeAlias

import numpy  # type: ignore[import-not-found, unused-ignore]
import soundfile  # type: ignore[import-not-found, import-untyped, unused-ignore]
from scipy.signal import fftconvolve  # type: ignore[import-not-found, import-untyped, unused-ignore]

RATE = 16000
Sound: TypeAlias = numpy.ndarray


def level(sound: Sound) -> float:
    return float(numpy.sqrt(numpy.mean(sound**2))) + 1e-9


class Garage:
    def __init__(self, hubd: str, data: Path, scratch: Path) -> None:
        self.hubd, self.scratch, self.chance = hubd, scratch, numpy.random.default_rng(1)
        with open(data / "labels.csv") as labels:
            self.rows = list(csv.DictReader(labels))
        self.sounds = {row["file"]: soundfile.read(data / row["file"])[0] for row in self.rows}
        self.places = {place: [soundfile.read(file)[0] for file in sorted(data.glob(f"rooms/{place}-*"))] for place in ("car", "elsewhere")}
        self.noises = self.labelled("not_engine")

    def labelled(self, label: str) -> list[dict[str, str]]:
        return [row for row in self.rows if row["label"] == label]

    def heard(self, sound: Sound, room: Sound, noisy: bool = True) -> Sound:
        """With the room's echo, and some other recording 20 dB below it."""
        echoed = fftconvolve(sound, room)[:len(sound)]
        if noisy:
            noise = self.sounds[self.noises[self.chance.integers(len(self.noises))]["file"]]
            noise = numpy.resize(fftconvolve(noise, self.places["elsewhere"][0])[:len(noise)], len(sound))
            echoed += noise * level(echoed[3 * RATE:]) / level(noise) / 10
        return numpy.asarray(echoed * 0.5 / numpy.abs(echoed).max())

    def sound(self, verb: str, sounds: list[Sound], *options: str) -> str:
        files = [self.scratch / f"{index}.wav" for index in range(len(sounds))]
        for file, sound in zip(files, sounds):
            soundfile.write(file, sound, RATE)
        command = [self.hubd, "sound", verb, str(self.scratch / "sample"), *map(str, files), *options]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def test(self, sounds: list[Sound]) -> list[tuple[bool, float]]:
        return [(line["match"], line["time"]) for line in map(json.loads, self.sound("test", sounds, "--json").splitlines())]

    def stretches(self, sound: Sound) -> list[Sound]:
        """Each 8 s of it after 3 s of quiet, looped if it is shorter, since only what lasts can pass for an engine."""
        parts = [numpy.resize(sound[start:], 8 * RATE) for start in range(0, max(1, len(sound) - 8 * RATE), 8 * RATE)]
        return [numpy.concatenate([self.chance.normal(0, level(part) / 100, 3 * RATE), part]) for part in parts]


def measure(garage: Garage) -> dict[str, list[bool]]:
    results: dict[str, list[bool]] = defaultdict(list)
    own, rooms = garage.labelled("start_own"), garage.places["car"]
    for fold, left_out in enumerate(own):
        # It learns with the car in one place, and listens with it in the others.
        learnt_in = fold % len(rooms)
        garage.sound("learn", [garage.heard(garage.sounds[row["file"]], rooms[learnt_in], noisy=False) for row in own if row is not left_out])
        others = rooms[:learnt_in] + rooms[learnt_in + 1:]
        starts = [garage.heard(garage.sounds[left_out["file"]], room) for room in others for _ in range(10)]
        results["start_own"] += [match and time <= float(left_out["onset_s"]) + 7 for match, time in garage.test(starts)]
        for label in ("start_other", "start_stalls", "running_no_start"):
            sounds = [garage.heard(garage.sounds[row["file"]], room) for row in garage.labelled(label) for room in others]
            results[label] += [match for match, _ in garage.test(sounds)]
        for label in ("engine_other", "not_engine"):
            room = (others + garage.places["elsewhere"])[fold % (len(others) + len(garage.places["elsewhere"]))]
            sounds = [garage.heard(part, room) for row in garage.labelled(label) for part in garage.stretches(garage.sounds[row["file"]])]
            results[label] += [match for match, _ in garage.test(sounds)]
    return results


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, matches in measure(Garage(sys.argv[1], Path(sys.argv[2]), Path(folder))).items():
            print(f"{name}: {sum(matches)} of {len(matches)} matched, {sum(matches) / len(matches):.2%}")
