"""Usage: test_package.py DEB   Installs the package, runs the main job as its user, and removes it again."""

import base64
import ctypes.util
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from harness import eventually, running

DEB = str(Path(sys.argv.pop()).resolve())
OURS = [Path("/etc/hubd"), Path("/var/lib/hubd")]


def run(*words):
    done = subprocess.run(words, cwd="/", capture_output=True, text=True, stdin=subprocess.DEVNULL,
                          env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})
    assert done.returncode == 0, f"{words}: {done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def door():
    return json.loads(run("hubd", "status", "--json"))["doors"][0]["state"]


def encrypted(message, key):
    """As OwnTracks sends it."""
    text, nonce = json.dumps(message).encode(), os.urandom(24)
    box = ctypes.create_string_buffer(len(text) + 16)
    sodium = ctypes.CDLL(ctypes.util.find_library("sodium"))
    sodium.crypto_secretbox_easy(box, text, ctypes.c_ulonglong(len(text)), nonce, key.encode().ljust(32, b"\0"))
    return json.dumps({"_type": "encrypted", "data": base64.b64encode(nonce + box.raw).decode()})


class Package(unittest.TestCase):
    def test_lintian_finds_no_error(self):
        run("lintian", "--allow-root", "--fail-on", "error", DEB)

    def test_from_the_package_to_a_door_that_opens_and_closes(self):
        self.assertEqual([folder for folder in OURS if folder.exists()], [], "this machine has a hub of its own")
        for folder in OURS:
            self.addCleanup(shutil.rmtree, folder, ignore_errors=True)
        self.addCleanup(run, "dpkg", "--purge", "hubd")
        run("apt-get", "install", "-y", "--no-install-recommends", DEB)
        self.assertNotIn("hubd", run("systemd-analyze", "verify", "--man=no", "/lib/systemd/system/hubd.service"))
        self.assertLessEqual({"gpio", "bluetooth"}, set(run("id", "-Gn", "hubd").split()))
        self.assertNotRegex(run("ldd", "/usr/bin/hubd"), "swift|Foundation|not found")
        self.assertIn("/usr/share/doc/hubd/CHANGELOG.md", run("dpkg", "--listfiles", "hubd"))
        complete = ". /usr/share/bash-completion/completions/hubd; COMP_WORDS=(hubd door o); COMP_CWORD=2; _hubd hubd o"
        self.assertEqual(run("bash", "-c", complete + "; echo $COMPREPLY"), "open\n")

        run(*"hubd init --relay simulated --sensor simulated --light simulated --buzzer simulated --auto-close yes "
            "--home 47.1,8.2 --people mira".split())
        secrets, config = Path("/etc/hubd/secrets.yaml"), Path("/etc/hubd/hubd.yaml")
        self.assertEqual((secrets.owner(), secrets.stat().st_mode & 0o777), ("hubd", 0o600))
        config.write_text(config.read_text().replace("0.0.0.0", "127.0.0.1").replace("15s", "3s").replace("2m ", "1s ")
                          + "    min_away: 0s\n")

        # systemd's part is played here: its user, its socket for news, and its watchdog.
        manager = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        manager.bind("\0hubd-package-test")
        manager.settimeout(30)
        hub = self.enterContext(running("/usr/bin/hubd", "run", cwd="/", user="hubd", group="hubd",
                                        env={"NOTIFY_SOCKET": "@hubd-package-test", "WATCHDOG_USEC": "3000000"}))
        self.assertEqual([manager.recv(99) for _ in range(3)], [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"])
        manager.close()
        password = json.loads(run("hubd", "client", "add", "mira", "--json"))["password"]
        key = secrets.read_text().split('mira_key: "')[1].partition('"')[0]
        # `hubd init` proposes `arrives_by: car`, so the phone has to show a car's speed near home.
        for topic, message in [("", {"_type": "location", "lat": 47.2, "lon": 8.2, "tst": int(time.time()) - 600}),
                               ("", {"_type": "location", "lat": 47.1015, "lon": 8.2, "acc": 10, "vel": 40}),
                               ("/event", {"_type": "transition", "t": "b", "desc": "driveway", "event": "enter"})]:
            run("mosquitto_pub", "-p", "1884", "-u", "mira", "-P", password, "-q", "1", "-t", f"owntracks/mira/phone{topic}",
                "-m", encrypted({"tst": int(time.time())} | message, key))
        eventually("the door to open", lambda: door() == "open")
        eventually("the door to close", lambda: door() == "closed")

        pin = json.loads(run("hubd", "pin", "add", "Anna", "--json"))["pin"]
        backup = self.enterContext(tempfile.TemporaryDirectory()) + "/backup"
        run("hubd", "backup", backup)
        run("apt-get", "install", "-y", "--reinstall", DEB)
        run("hubd", "reload")
        self.assertIn(pin, run("hubd", "pin", "list"))
        hub.terminate()
        hub.wait()
        run("hubd", "restore", backup)
        self.assertEqual({file.owner() for file in OURS[1].iterdir()}, {"hubd"})
        run("apt-get", "purge", "-y", "hubd")
        self.assertTrue(all(file.exists() for file in (config, secrets, OURS[1] / "hubd.db", OURS[1] / "hubd.key")))


unittest.main()
