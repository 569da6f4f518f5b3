"""The hub as the package's service: /etc/hubd and /var/lib/hubd are the test's own, in a private mount namespace."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import eventually, running
from house import HUBD, Site, serve

UID = 61234
POSTINST = Path(__file__).parents[2] / "packaging/debian/postinst"
CAN_UNSHARE = os.geteuid() == 0 and subprocess.run(["unshare", "--mount", "true"], check=False).returncode == 0


@unittest.skipUnless(CAN_UNSHARE, "it needs root and a mount namespace")
class Service(Site):
    def setUp(self):
        super().setUp()
        self.etc, self.data = self.folder / "etc/hubd", self.folder / "lib/hubd"
        shutil.copytree("/etc", self.etc.parent, symlinks=True, ignore=shutil.ignore_patterns("hubd*", "*shadow*", "private", "ssh"))
        (self.etc.parent / "passwd").write_text(f"root:x:0:0::/root:/bin/sh\nhubd:x:{UID}:{UID}::/var/lib/hubd:/bin/false\n")
        (self.etc / "rules").mkdir(parents=True)
        self.data.mkdir(0o700, parents=True)
        os.chown(self.data, UID, UID)
        (self.data.parent / "bin").mkdir()
        (self.data.parent / "bin/hubd").touch()
        address, self.notices = serve(self)
        self.write("secrets.yaml", "pin: '90817263'\n").chmod(0o600)
        os.chown(self.etc / "secrets.yaml", UID, UID)
        self.write("rules/one.yaml", "{alias: One, triggers: {trigger: mqtt, topic: go}, actions: []}")
        self.house = (
            f"mqtt: {{listen: '127.0.0.1:{self.broker_port}'}}\nnotify: {{all: {{webhook: '{address}'}}}}\n"
            "automations: !include_dir_list rules\ndoor_sensor: {reed: {simulated: {}}}\n"
            "garage: {main: {relay: {simulated: {}}, closed_sensor: reed, travel: 3s, master_pin: !secret pin}}\n")
        self.write("hubd.yaml", self.house)

    def write(self, name, text):
        (self.etc / name).write_text(text)
        return self.etc / name

    def inside(self, *words, user=0):
        script = ('mount --bind "$0/etc" /etc && mount --bind "$0/lib" /var/lib && mount --bind "$1" /var/lib/bin/hubd && shift'
                  ' && cd /etc/hubd && PATH=/var/lib/bin:$PATH exec "$@"')
        return ["unshare", "--mount", "sh", "-c", script, self.folder, HUBD, "setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", *words]

    def sudo(self, *words, user=0):
        return subprocess.run(self.inside("hubd", *words, user=user), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=60, check=False)

    def start_service(self):
        self.stop()
        self.hub = self.enterContext(running(*self.inside("hubd", "run", user=UID), log=self.folder / "log"))
        eventually("the hub", lambda: "Connected" in self.log() or self.hub.poll() is not None)
        self.assertIsNone(self.hub.poll(), self.log())

    def problems(self):
        return " ".join(json.loads(self.sudo("status", "--json").stdout.splitlines()[-1])["problems"])

    def test_the_data_goes_where_the_service_can_write_unless_a_folder_is_there_already(self):
        self.start_service()
        self.assertTrue((self.data / "hubd.db").exists())
        self.assertIn("main", self.sudo("status", "--config", "hubd.yaml").stdout)
        (self.etc / "data").mkdir()
        for command in ("check", "doctor"):
            self.assertIn("The service cannot write in /etc/hubd/data", self.sudo(command).stdout)

    def test_check_and_doctor_have_the_services_rights(self):
        self.assertEqual(self.sudo("check").returncode, 0)
        os.chown(self.data, 0, 0)
        self.assertIn("Cannot write in /var/lib/hubd", self.sudo("doctor").stdout)
        os.chown(self.etc / "secrets.yaml", 0, 0)
        for done in (self.sudo("check"), self.sudo("doctor"), self.sudo("run", user=UID)):
            self.assertEqual(done.returncode, 2)
            self.assertIn("sudo chown hubd /etc/hubd/secrets.yaml", done.stdout)

    def test_a_faulty_file_starts_on_the_last_that_loaded_until_it_is_mended(self):
        self.write("hubd.yaml", self.house.replace("3s", "3"))
        self.assertEqual(self.sudo("run", user=UID).returncode, 2)
        self.write("hubd.yaml", self.house)
        self.start_service()
        self.assertEqual((self.data / "last-configuration.json").stat().st_mode & 0o777, 0o600)
        self.write("rules/two.yaml", "{alias: Two, triggers: {trigger: mqtt, topic: go}, actions: []}")
        self.assertEqual(self.sudo("reload").returncode, 0)
        shutil.rmtree(self.etc / "rules")
        (self.etc / "rules").mkdir()
        # The live plugins find the first fault, and the reader of YAML the second.
        for count, faulty in enumerate((self.house.replace("3s", "3"), "garage: [\n"), 1):
            self.write("hubd.yaml", faulty)
            self.start_service()
            self.assertIn("runs on the last one that loaded", self.problems())
            self.assertIn("automation.two", self.sudo("states").stdout)
            eventually("the notice", lambda count=count: sum("runs on the last one" in notice.body for notice in self.notices) >= count)
        self.assertEqual(self.sudo("run").returncode, 2, "root must not run what the service's user can write")
        self.write("hubd.yaml", self.house)
        self.assertEqual(self.sudo("reload").returncode, 0)
        self.assertEqual(self.problems(), "")
        self.assertNotIn("automation.two", self.sudo("states").stdout)

    def test_a_faulty_file_of_the_page_is_left_out(self):
        self.start_service()
        (self.data / "made/automations").mkdir(parents=True, exist_ok=True)
        (self.data / "made/automations/bad.yaml").write_text("{triggers: {trigger: nonsense}, actions: []}")
        self.start_service()
        self.assertIn("runs on the last one that loaded", self.problems())

    def test_an_upgrade_that_refuses_the_file_leaves_the_old_version_running(self):
        ending = POSTINST.read_text().partition("\nfi\n")[2].replace("#DEBHELPER#", "echo restarted")
        (self.data.parent / "bin/systemctl").symlink_to("/bin/true")
        for more, old_version, restarts in (("", "0.1.0", True), ("nonsense: 1\n", "0.1.0", False), ("nonsense: 1\n", "", True)):
            self.write("hubd.yaml", self.house + more)
            done = subprocess.run(self.inside("sh", "-ec", ending, "postinst", "configure", old_version), capture_output=True, text=True, check=True)
            self.assertEqual(("REFUSES" in done.stderr, "restarted" in done.stdout), (bool(more), restarts))
