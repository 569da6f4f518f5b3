"""How every Python test starts a hub or a broker, and waits for it. Each folder of tests has a link to this file."""

import contextlib
import itertools
import random
import socket
import subprocess
import time

# The kernel gives no port of this range to a program that asks for any. So a browser or a client that starts before the
# hub cannot take the hub's port. Each test process begins elsewhere in it.
PORTS = range(20000, 32000)
port_numbers = itertools.count(random.randrange(len(PORTS)))


def free_port():
    while True:
        port = PORTS[next(port_numbers) % len(PORTS)]
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def eventually(what, look, seconds=60):
    """Returns what `look` finds. The limit only turns a hang into a failure. `what` is text, or a function for it."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.02)
    return found


@contextlib.contextmanager
def running(*words, log=None, **options):
    """Runs a program until the block ends, with its standard error in the file `log`."""
    with open(log or "/dev/null", "w") as errors, subprocess.Popen(words, stderr=errors, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()


def running_hub(program, config, **options):
    return running(program, "run", "--config", config, **options)


@contextlib.contextmanager
def running_broker(port, folder):
    """A Mosquitto with its default limits, which takes any client on loopback."""

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    settings = folder / f"broker-{port}.conf"
    settings.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\nlog_dest none\n")
    with running("/usr/sbin/mosquitto", "-c", settings) as broker:
        eventually("the broker", is_listening)
        yield broker
