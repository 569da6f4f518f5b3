"""`hubd sound` and live listening, with made-up sounds. ALSA's own `file` device stands in for a microphone."""

import json
import math
import os
import random
import struct
import subprocess
import wave
from unittest import mock

from harness import eventually
from house import HUBD, Site


def take(seed, rate=16000, quiet=2, running=7, starter=2400, engine=300):
    chance, samples = random.Random(seed), []
    for seconds, pitches in ((quiet, []), (0.8, [starter, starter * 1.5, engine]), (running, [engine, engine * 2, engine * 3])):
        # As much hiss below 8 kHz at any rate.
        hiss = (0.03 if pitches else 0.002) * math.sqrt(rate / 16000)
        samples += [hiss * chance.uniform(-1, 1) + sum(0.05 * math.sin(math.tau * pitch * index / rate) for pitch in pitches)
                    for index in range(int(seconds * rate))]
    return samples


def pcm(samples, width=2, channels=1):
    return b"".join(struct.pack("<i", int(max(-1, min(1, value)) * (2**31 - 1)))[4 - width:] * channels for value in samples)


class Sound(Site):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, HOME=str(self.folder)))
        (self.folder / ".asoundrc").write_text(
            f'pcm.garage {{ type file; slave.pcm null; file "/dev/null"; infile "{self.folder}/heard.raw"; format raw }}')
        learnt = self.sound("learn", "car.sample", *(self.wav(f"{seed}.wav", take(seed, quiet=seed)) for seed in (1, 2, 3)))
        self.assertEqual(learnt.returncode, 0, learnt.stderr)

    def wav(self, name, samples, rate=16000, width=2, channels=1):
        with wave.open(str(self.folder / name), "wb") as file:
            file.setparams((channels, width, rate, 0, "NONE", ""))
            file.writeframes(pcm(samples, width, channels))
        return name

    def sound(self, *words):
        return subprocess.run([HUBD, "sound", *words], cwd=self.folder, capture_output=True, text=True, check=False)

    def judge(self, *files):
        return [json.loads(line) for line in self.sound("test", "car.sample", *files, "--json").stdout.splitlines()]

    def plug_in(self, samples):
        (self.folder / "new.raw").write_bytes(pcm(samples))
        (self.folder / "new.raw").rename(self.folder / "heard.raw")

    def test_any_rate_depth_and_channels_match_and_another_car_does_not(self):
        forms = [(8000, 2, 1), (22050, 4, 1), (44100, 2, 2), (48000, 3, 6)]
        files = [self.wav(f"{form[0]}.wav", take(7, form[0]), *form) for form in forms]
        files.append(self.wav("other.wav", take(8, starter=700, engine=1500)))
        lines = self.judge(*files)
        self.assertEqual([(line["file"], line["match"]) for line in lines], [(file, file != "other.wav") for file in files])
        self.assertEqual({round(line["time"]) for line in lines}, {8})

    def test_a_poor_take_is_named_and_nothing_is_learnt_from_it(self):
        whole = (self.folder / "1.wav").read_bytes()
        (self.folder / "torn.wav").write_bytes(whole[:100_000])
        (self.folder / "text.wav").write_text("not a sound")
        flaws = {self.wav("zero.wav", [0] * 160_000): "silent", self.wav("loud.wav", [20 * value for value in take(4)]): "clipped",
                 self.wav("short.wav", take(5, running=2)): "cut off", "torn.wav": "cut off", "text.wav": "cannot be read"}
        for line, flaw in zip(self.judge(*flaws), flaws.values(), strict=True):
            self.assertIn(flaw, line["message"])
        refusal = self.sound("learn", "new.sample", "1.wav", *flaws)
        self.assertEqual([f"{file}: " in refusal.stderr for file in ["1.wav", *flaws]], [False] + [True] * 5)
        self.assertFalse((self.folder / "new.sample").exists())
        self.assertIn("Name the sample first", self.sound("learn", "1.wav", "2.wav").stderr)
        self.assertEqual((self.folder / "1.wav").read_bytes(), whole)

    def test_a_later_sample_is_refused_by_its_version(self):
        sample = self.folder / "car.sample"
        sample.write_text(json.dumps(json.loads(sample.read_text()) | {"version": 2}))
        self.assertIn("has version 2", self.sound("test", "car.sample", "1.wav").stderr)

    def test_a_take_is_recorded_with_a_meter(self):
        samples = take(6, quiet=0)
        self.plug_in(samples)
        self.assertRegex(self.sound("record", "new.wav", "--microphone", "garage", "--time", "1s").stderr, r"\[#+ +\] -\d+ dB")
        with wave.open(str(self.folder / "new.wav")) as file:
            recorded = struct.unpack("<16000h", file.readframes(16000))
        self.assertLess(max(abs(left / 32768 - right) for left, right in zip(recorded, samples)), 0.001)

    def test_a_microphone_that_comes_late_is_taken_up_and_opens_the_door(self):
        self.start("engine_sound: {engine: {microphone: garage, sample: car.sample, door: main, needs: []}}")
        eventually("unavailable", lambda: self.state("binary_sensor.engine_running") == "unavailable")
        self.assertIn("cannot open the microphone garage", self.hubd("doctor"))
        self.plug_in(take(9, quiet=1, running=12))
        eventually("the door", lambda: self.state("cover.main") != "closed")
        self.assertEqual(self.state("binary_sensor.engine_running"), "on")
        self.assertIn("the engine was heard to start", self.hubd("log", "--type", "door"))
