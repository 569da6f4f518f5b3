"""Starts the firmware that `firmware` has built. It listens on every address, so all this needs a network namespace."""

import contextlib
import os
import socket
import sys
import tempfile
from pathlib import Path

from harness import eventually, running

HERE = Path(__file__).resolve().parent
BUILT = HERE.parents[1] / ".build/esphome"
PORTS = {"node": 22053, "board": 22054, "front": 22056}
sys.path.append(str(HERE.parent / "Live"))
assert all(name == "lo" or name.startswith(("tunl", "sit", "ip6tnl", "test")) for _, name in socket.if_nameindex()), "use a network namespace"


def is_listening(port):
    """It looks in the kernel's table, since a connection would take one of the device's few places."""
    tables = "".join(path.read_text() for path in Path("/proc/net").glob("tcp*"))
    return any(line.split()[1].endswith(f":{port:04X}") and line.split()[3] == "0A" for line in tables.splitlines())


@contextlib.contextmanager
def running_device(name, log=os.devnull):
    """`front` is the encrypted way to `node`."""
    command = [BUILT / "tools/bin/python", "-B", HERE / "front.py"] if name == "front" else ["stdbuf", "-oL", BUILT / name]
    with tempfile.TemporaryDirectory() as memory, open(log, "a") as output, running(*command, stdout=output, env=os.environ | {"ESPHOME_PREFDIR": memory}) as process:
        eventually(name, lambda: is_listening(PORTS[name]))
        yield process
