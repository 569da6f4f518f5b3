"""Each guide's example, followed as it is written, and the links between the docs.

A `yaml` or `python` block that starts with a file's name is written to that file. In a `console` block each `$` line is run, and the
lines below it must be in what it prints, where `…` stands for any text.
"""

import os
import re
import subprocess
import unittest
from pathlib import Path

from harness import eventually
from house import HUBD, Site

ROOT = Path(__file__).parents[2]
LOOKS_ONLY = re.compile(r"hubd (status|states|log|devices|trace|history)\b")


def blocks(guide):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / f"docs/guides/{guide}.md").read_text(), re.MULTILINE | re.DOTALL)


class Follower(Site):
    def wrote(self, name):
        """Called after each file of a guide is written."""

    def here(self, text):
        """With this test's folder and ports, on loopback, and with simulated devices in place of GPIO."""
        for old, new in [("/etc/hubd", self.folder), (r"0\.0\.0\.0", "127.0.0.1"), (r"\b1884\b", self.broker_port), (r"\b8484\b", self.port),
                         (r"gpio:GPIO\d+", "simulated"), (r"--\w+-active-low no", ""), ("sudo hubd", HUBD)]:
            text = re.sub(old, str(new), text)
        return text

    def run_hub(self):
        self.stop()
        config = self.folder / "hubd.yaml"
        text = self.here(config.read_text())
        config.write_text(text if re.search("^mqtt:", text, re.MULTILINE) else f"{text}\nmqtt: {{listen: '127.0.0.1:{self.broker_port}'}}\n")
        self.spawn_hub()
        eventually("the hub", lambda: "Connected" in self.log() or self.hub.poll() is not None)
        self.assertIsNone(self.hub.poll(), self.log())

    def prints(self, command, expected):
        done = subprocess.run(command, shell=True, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        self.output = re.sub(" +", " ", done.stdout)
        self.environment.update(("PASSWORD", found) for found in re.findall(r"^Password: (\S+)", self.output, re.MULTILINE))
        self.environment.update(("TOKEN", found) for found in re.findall(r"^hubd-token-\S+", self.output, re.MULTILINE))
        patterns = [".*".join(re.escape(part.strip()) for part in re.sub(" +", " ", line).split("…")) for line in expected.splitlines()]
        return all(re.search(pattern, self.output) for pattern in patterns) and (patterns or done.returncode == 0)

    def follow(self, guide):
        self.environment, commands = os.environ | {"HUBD_CONFIG": str(self.folder / "hubd.yaml"), "no_proxy": "127.0.0.1"}, 0
        for language, text in blocks(guide):
            if name := language in ("yaml", "python") and re.match(r"# (\S+\.(?:ya?ml|py))\n", self.here(text)):
                (self.folder / name[1]).parent.mkdir(exist_ok=True)
                (self.folder / name[1]).write_text(self.here(text))
                self.wrote(name[1])
            for step in re.split(r"^\$ ", self.here(text).replace("\\\n", ""), flags=re.MULTILINE)[1:] if language == "console" else []:
                (command, _, expected), commands = step.partition("\n"), commands + 1
                if "systemctl" in command:
                    self.run_hub()
                    continue
                try:
                    eventually(command, lambda c=command, e=expected: self.prints(c, e), 10 if LOOKS_ONLY.search(command) else 0)
                except AssertionError:
                    self.fail(f"{command}\nshould print\n{expected}but printed\n{self.output}")
        self.assertGreater(commands, 2)


class Guides(Follower):
    def test_first_door(self):
        self.follow("first-door")

    def test_drive_home(self):
        self.follow("drive-home")

    def test_guests(self):
        self.follow("guests")

    def test_devices(self):
        self.follow("devices")

    def test_moving(self):
        self.follow("moving")

    def test_first_automation(self):
        self.follow("first-automation")

    def test_troubles(self):
        self.follow("troubles")


class Pages(unittest.TestCase):
    def test_the_first_plugin_is_the_example_that_is_built_and_tested(self):
        self.assertEqual(blocks("first-plugin")[0][1], (ROOT / "Examples/Doorbell/Sources/Doorbell/DoorbellPlugin.swift").read_text())

    def test_every_link_leads_somewhere(self):
        def anchors(page):
            return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}

        broken = []
        for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                if not target.exists() or anchor and anchor not in anchors(target):
                    broken.append(f"{page.name}: {path}#{anchor}")
        self.assertEqual(broken, [])
