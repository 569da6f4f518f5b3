"""A small internet that leads nowhere, with a name server, a certificate authority and a house behind a router.

    phone, stranger ── internet (BIND, Pebble) ── router (NAT) ── hub, guest

Each host is a network namespace. The test itself is on `internet`.
"""

import base64
import contextlib
import ctypes
import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
import urllib.request
from pathlib import Path

from harness import eventually, running

SERVERS, ROUTER, PHONE, STRANGER = "203.0.113.53", "203.0.113.1", "203.0.113.7", "203.0.113.66"
HUB, GUEST = "192.168.1.10", "192.168.1.20"
DIRECTORY = f"https://{SERVERS}:14000/dir"
DNS_KEY = base64.b64encode(os.urandom(32)).decode()
WORK = Path("/run/trial")
TRUSTED = Path("/etc/ssl/certs/ca-certificates.crt")
CLONE_NEWNET = 0x40000000


def isolate():
    """Starts this program afresh with its own network, mounts and processes, so that all it does to them ends with it."""
    if sys.argv[1:2] != ["--isolated"]:
        os.execvp("unshare", ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child",
                              sys.executable, "-B", sys.argv[0], "--isolated", *sys.argv[1:]])
    del sys.argv[1]
    assert os.getpid() == 1, "--isolated is not for use by hand"
    program = os.environ["HUBD"]
    os.environ.clear()
    os.environ.update(PATH=f"{WORK}/bin:/usr/sbin:/usr/bin", HOME=str(WORK), LANG="C.UTF-8", REQUESTS_CA_BUNDLE=str(TRUSTED))
    shell(f"mount -t tmpfs -o mode=755 none /run; mkdir -p {WORK}/bin")
    shutil.copy(program, WORK / "bin/hubd")
    for folder in ("etc", "var"):
        shell(f"""mkdir {WORK}/{folder} {WORK}/{folder}.work
            mount -t overlay -o lowerdir=/{folder},upperdir={WORK}/{folder},workdir={WORK}/{folder}.work none /{folder}""")
    shell("getent passwd hubd || useradd --system --user-group hubd")


def shell(script):
    """Its output goes to a file, since a daemon that it starts would keep a pipe open."""
    with open(os.memfd_create("output"), "w+") as output:
        done = subprocess.run(["bash", "-ec", script], stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=60, check=False)
        output.seek(0)
        text = output.read()
    assert done.returncode == 0, f"{script}\nfailed:\n{text}"
    return text


def empty(*folders):
    """Hides what the machine has in these folders."""
    for folder in folders:
        shell(f"mkdir -p {folder}; mount -t tmpfs -o mode=755 none {folder}")


@contextlib.contextmanager
def on(host):
    """The sockets and the processes that this thread makes in the block belong to that host."""
    def enter(namespace):
        assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0

    with open("/proc/thread-self/ns/net") as before, open(f"/run/netns/{host}") as namespace:
        enter(namespace)
        try:
            yield
        finally:
            enter(before)


def is_listening(address, port):
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((address, port)) == 0


@contextlib.contextmanager
def network(forwarded):
    """`forwarded` is the router's port forwarding, in the words of nftables."""
    hosts = ("router", "hub", "guest", "phone", "stranger")
    script = [f"ip netns add {host}; ip -n {host} link set lo up" for host in hosts]
    for ip, address in [("ip", SERVERS), ("ip -n router", "192.168.1.1")]:
        script.append(f"{ip} link set lo up; {ip} link add name switch up type bridge; {ip} address add {address}/24 dev switch")
    for ip, host, address in [("ip", "router", ROUTER), ("ip", "phone", PHONE), ("ip", "stranger", STRANGER),
                              ("ip -n router", "hub", HUB), ("ip -n router", "guest", GUEST)]:
        script.append(f"""{ip} link add name to-{host} up master switch type veth peer name eth0 netns {host}
            ip -n {host} address add {address}/24 dev eth0; ip -n {host} link set eth0 up""")
    script += [f"ip -n {host} route add default via 192.168.1.1" for host in ("hub", "guest")]
    shell("\n".join(script))
    with on("router"):
        shell(f"""echo 1 > /proc/sys/net/ipv4/ip_forward
            nft 'add table ip nat
                add chain ip nat arriving {{ type nat hook prerouting priority -100; }}
                add chain ip nat leaving {{ type nat hook postrouting priority 100; }}
                add rule ip nat arriving iifname eth0 {forwarded} dnat to {HUB}
                add rule ip nat leaving oifname eth0 masquerade'""")
    shell(f"rm -f /etc/resolv.conf; echo nameserver {SERVERS} > /etc/resolv.conf")
    try:
        yield
    finally:
        shell("ip link del switch; for host in router phone stranger; do ip link del to-$host; done; ip -all netns delete")


@contextlib.contextmanager
def name_server(names):
    """BIND for the zone `example`. It asks no other server."""
    folder = WORK / "bind"
    empty(folder)
    (folder / "zone").write_text(f"$TTL 1\n@ SOA ns root 1 60 60 60 1\n@ NS ns\nns A {SERVERS}\n"
                                 + "".join(f"{name} A {address}\n" for name, address in names.items()))
    (folder / "named.conf").write_text(f"""
        options {{ directory "{folder}"; pid-file none; session-keyfile none; recursion no; notify no; dnssec-validation no;
            listen-on {{ {SERVERS}; }}; listen-on-v6 {{ none; }}; }};
        controls {{ }};
        key hub {{ algorithm hmac-sha256; secret "{DNS_KEY}"; }};
        zone example {{ type primary; file "zone"; update-policy {{ grant hub name _acme-challenge.hub.example. TXT; }}; }};""")
    log = folder / "log"
    with running("named", "-g", "-n", "1", "-c", folder / "named.conf", log=log):
        eventually(log.read_text, lambda: " running\n" in log.read_text(), 20)
        yield


@contextlib.contextmanager
def authority():
    """Pebble, which really checks each challenge. Every host and the browser then trust it, and nothing else."""
    folder = WORK / "pebble"
    empty(folder, WORK / ".pki/nssdb", "/etc/ssl/certs")
    shell(f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=pebble -addext subjectAltName=IP:{SERVERS} \
        -keyout {folder}/key -out {TRUSTED}""")
    (folder / "json").write_text(json.dumps({"pebble": {
        "listenAddress": f"{SERVERS}:14000", "managementListenAddress": f"{SERVERS}:15000",
        "certificate": str(TRUSTED), "privateKey": f"{folder}/key", "httpPort": 80, "tlsPort": 443}}))
    promptly = {"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0", "PEBBLE_AUTHZREUSE": "0"}
    with running("pebble", "-config", folder / "json", "-dnsserver", f"{SERVERS}:53", env=os.environ | promptly, stdout=subprocess.DEVNULL):
        eventually("Pebble", lambda: is_listening(SERVERS, 14000) and is_listening(SERVERS, 15000), 20)
        with urllib.request.urlopen(f"https://{SERVERS}:15000/roots/0", timeout=10, context=trust()) as root:
            (folder / "root").write_bytes(root.read())
        shell(f"""cat {folder}/root >> {TRUSTED}
            certutil -d sql:{WORK}/.pki/nssdb -N --empty-password; certutil -d sql:{WORK}/.pki/nssdb -A -t C,, -n pebble -i {folder}/root""")
        yield


def trust():
    return ssl.create_default_context(cafile=TRUSTED)
