"""Usage: test_arm64.py HUBD RELEASE...   Tries the arm64 packages. HUBD is the program for this machine."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from harness import eventually, free_port, running_hub
from machine import Machine
from roots import RELEASES

HUBD, NUMBERS = Path(sys.argv[1]).resolve(), sys.argv[2:]

# QEMU's chip has eight lines. An input reads low, which is a closed reed.
RELAY = 5
INIT = f"hubd init --relay gpio:{RELAY} --relay-active-low no --sensor gpio:6 --buzzer gpio:7"


def furnish(folder):
    """Leaves a data folder and a backup from this machine's hubd, and returns the guest's PIN that they hold."""

    def hubd(*words):
        return subprocess.run([HUBD, *words], capture_output=True, text=True, env=environment, check=False).stdout

    environment = os.environ | {"HUBD_CONFIG": str(folder / "hubd.yaml")}
    (folder / "hubd.yaml").write_text(
        f"mqtt: {{listen: '127.0.0.1:{free_port()}'}}\ndoor_sensor: {{reed: {{simulated: {{}}}}}}\n"
        "garage: {main: {relay: {simulated: {}}, closed_sensor: reed}}"
    )
    with running_hub(HUBD, folder / "hubd.yaml"):
        eventually("the hub", lambda: '"connected":true' in hubd("status", "--json"))
        pin = json.loads(hubd("pin", "add", "Jörg", "--uses", "9", "--json"))["pin"]
        hubd("backup", folder / "backup")
    for leftover in (folder / "data").glob("*.sock"):
        leftover.unlink()
    return pin


class Packages(unittest.TestCase):
    def open_with(self, pin):
        """Types a PIN into the web page's keypad, and expects one pulse of 300 ms."""
        self.machine.wait_for("hubd status --json", '"connected":true')
        before, body = len(self.machine.levels(RELAY)), json.dumps({"pin": pin, "command": "OPEN"})
        request = (
            "POST /api/keypad HTTP/1.0\\r\\nHost: localhost\\r\\nContent-Type: application/json\\r\\n"
            f"Content-Length: {len(body)}\\r\\n\\r\\n{body}"
        )
        answer = self.machine.run(f"exec 4<>/dev/tcp/127.0.0.1/8484; printf '{request}' >&4; cat <&4")
        self.assertIn('"ok":true', answer.splitlines()[-1])
        eventually("the pulse", lambda: len(self.machine.levels(RELAY)) >= before + 2)
        (start, on), (end, off) = self.machine.levels(RELAY)[before:]
        self.assertEqual((on, off), (1, 0))
        self.assertTrue(0.29 < end - start < 0.6, end - start)
        return end - start

    def try_package(self, number):
        began, folder = time.monotonic(), Path(self.enterContext(tempfile.TemporaryDirectory()))
        (package,) = Path.cwd().glob(f"hubd_*+deb{number}_arm64.deb")
        subprocess.run(["lintian", "--allow-root", "--fail-on", "error", package], check=True)
        (folder / "files").mkdir()
        guests_pin = furnish(folder / "files")
        self.machine = Machine(RELEASES[number], package, folder / "files", folder)
        self.addCleanup(self.machine.close)
        self.machine.wait_for_boot()
        run = self.machine.run
        self.assertEqual(run("uname -m; getconf PAGESIZE").split(), ["aarch64", "16384"])
        run("export DEBIAN_FRONTEND=noninteractive; dpkg --unpack /packages/*; dpkg --configure --pending")
        self.assertNotRegex(run("ldd /usr/bin/hubd"), "swift|Foundation|not found")

        said = run(INIT)
        self.assertIn(f"Line {RELAY} of gpiochip0", said)
        self.assertIn("set-ntp", said)
        run("systemctl start hubd")
        length = self.open_with(re.search(r"master PIN is (\d+)", said)[1])
        self.assertIn("held by hubd", run("hubd doctor", check=False))
        memory = run("grep VmRSS /proc/$(systemctl show -P MainPID hubd)/status").split()[1]

        run("echo 'input_boolean: {guests: {}}' >> /etc/hubd/hubd.yaml; systemctl reload hubd")
        self.assertIn("Reloaded", run("journalctl -u hubd"))
        self.assertEqual([level for _, level in self.machine.levels(RELAY)].count(1), 1)

        running = run("systemctl show -P MainPID hubd")
        self.assertIn("keeps running", run("echo 'nonsense: 1' >> /etc/hubd/hubd.yaml; dpkg --install /packages/hubd_*.deb 2>&1"))
        self.assertEqual(run("sed -i /^nonsense/d /etc/hubd/hubd.yaml; systemctl show -P MainPID hubd"), running)

        for replace in ("cp -R /files/data/. /var/lib/hubd && chown -R hubd: /var/lib/hubd", "hubd restore /files/backup"):
            run(f"systemctl stop hubd && rm /var/lib/hubd/hubd.* && {replace} && systemctl start hubd")
            self.assertIn("Jörg", run("hubd pin list"))
            self.open_with(guests_pin)
        print(
            f"Debian {number}: {package.stat().st_size / 1e6:.1f} MB, a pulse of {length * 1000:.0f} ms,",
            f"{int(memory) / 1024:.0f} MiB resident, tested in {time.monotonic() - began:.0f} s",
        )


for release in NUMBERS:
    setattr(Packages, f"test_debian_{release}", lambda self, number=release: self.try_package(number))

unittest.main(argv=sys.argv[:1])
