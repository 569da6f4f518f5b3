"""A real Home Assistant, at a private broker that demands accounts.

Such a broker listens on the network, so `make compare` runs this in a network namespace that has only loopback.
"""

import json
import socket
import subprocess

from discovery import WithHomeAssistant, trusting
from harness import eventually


class DiscoveryWithAccount(WithHomeAssistant):
    def test_its_account_discovers_and_commands_under_the_configured_prefix(self):
        self.assertEqual([name for _, name in socket.if_nameindex()], ["lo"], "run it in a network namespace")
        self.start("home_assistant: {discovery_prefix: found}", house=trusting("true"), broker_host="0.0.0.0")
        anonymous = subprocess.run(["mosquitto_sub", "-p", str(self.broker_port), "-t", "#", "-E"], capture_output=True, check=False)
        self.assertIn(b"not authorised", anonymous.stderr)
        password = json.loads(self.hubd("client", "add", "ha", "--role", "home_assistant", "--json"))["password"]
        self.start_home_assistant("--login", "ha", password, "--discovery-prefix", "found")
        self.becomes("cover.main", "closed")
        self.api("services/cover/open_cover", {"entity_id": "cover.main"})
        self.becomes("cover.main", "open")

        # With the retained announcement gone, only Home Assistant's birth message can bring the door back.
        self.peer.terminate()
        self.peer.wait()
        cleaner = json.loads(self.hubd("client", "add", "cleaner", "--topic", "found/#", "--json"))["password"]
        clear = ["mosquitto_pub", "-p", str(self.broker_port), "-u", "cleaner", "-P", cleaner, "-q", "1", "-r", "-n",
                 "-t", "found/cover/hubd_hub/cover-main/config"]
        eventually("the account", lambda: subprocess.run(clear, capture_output=True, check=False).returncode == 0)
        self.start_home_assistant("--login", "ha", password, "--discovery-prefix", "found")
        self.becomes("cover.main", "open")
