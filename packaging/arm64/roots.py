"""Folders that hold Debian packages of another release or architecture, made without installing anything."""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hubd-arm64").resolve()
RELEASES = {"12": "bookworm", "13": "trixie"}
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def say(step: str) -> None:
    print(f"==> {step}", flush=True)


def output(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def mirror() -> str:
    """The one from which this machine takes its own release."""
    if chosen := os.environ.get("DEBIAN_MIRROR"):
        return chosen
    system = platform.freedesktop_os_release()
    names = (system.get("VERSION_CODENAME"), "stable", "oldstable", "testing")
    sources = output("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE) $(COMPONENT)")
    for address, release, *component in map(str.split, sources.splitlines()):
        if system["ID"] == "debian" and release in names and component == ["main"]:
            return address
    sys.exit("This machine has no Debian mirror. Name one, like DEBIAN_MIRROR=http://deb.debian.org/debian.")


class Archive:
    """One release for one architecture. apt keeps its state for it in the cache, and leaves the machine's alone."""

    def __init__(self, suite: str, architecture: str) -> None:
        self.suite, self.architecture = suite, architecture
        self.folder = CACHE / "apt" / f"{suite}-{architecture}"
        self.is_updated = False

    def apt(self, *words: str, status: Path | None = None) -> list[str]:
        # The machine's settings count, for its proxy, but not its hooks, which would clean or rebuild its own caches.
        settings = self.folder / "apt.conf"
        settings.write_text(f"""
            #clear APT::Update; #clear DPkg; #clear APT::Architectures; #clear APT::Default-Release;
            APT::Architecture "{self.architecture}"; APT::Architectures {{ "{self.architecture}"; }};
            APT::Install-Recommends "false"; APT::Sandbox::User "root"; Acquire::Languages "none"; Acquire::Retries "3";
            Dir::State "{self.folder}"; Dir::State::status "{status or "/dev/null"}"; Dir::Cache "{self.folder}";
            Dir::Log "{self.folder}"; Dir::Etc::sourcelist "{self.folder}/sources.list";
            Dir::Etc::sourceparts "{self.folder}/nothing";
            Dir::Etc::preferences "/dev/null"; Dir::Etc::preferencesparts "{self.folder}/nothing";
            Debug::NoLocking "true";
        """)
        return ["apt-get", "-c", str(settings), "--yes", *words]

    def fetch(self, packages: Sequence[str], beyond: Path | None = None) -> list[Path]:
        """Downloads the packages and all that they need, except for what the root `beyond` has."""
        for part in ("lists/partial", "archives/partial", "nothing/archives/partial"):
            (self.folder / part).mkdir(parents=True, exist_ok=True)
        if not self.is_updated:
            (self.folder / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror()} {self.suite} main\n")
            subprocess.run(self.apt("-q", "--error-on=any", "update"), check=True)
            self.is_updated = True
        install = self.apt("install", *packages, status=beyond and beyond / "var/lib/dpkg/status")
        # apt names only the files that it lacks, so it is asked as if it had none.
        listing = output(*install, "-qq", "--print-uris", "-o", f"Dir::Cache::archives={self.folder}/nothing/archives")
        subprocess.run([*install, "-q", "--download-only"], check=True)
        return [self.folder / "archives" / shlex.split(line)[1] for line in listing.splitlines() if line.startswith("'")]

    def root(self, name: str, packages: Sequence[str]) -> Path:
        """A root with those packages unpacked, and none of their scripts run. It is kept until the list changes."""
        root = CACHE / f"{name}-{self.suite}"
        stamp, wanted = root / ".packages", hashlib.sha256(" ".join(packages).encode()).hexdigest()
        if stamp.exists() and stamp.read_text() == wanted:
            return root
        say(f"Downloading the {name} of Debian {self.suite} for {self.architecture}, into {CACHE}")
        files = self.fetch(packages)
        say(f"Unpacking {len(files)} packages")
        shutil.rmtree(root, ignore_errors=True)
        (root / "var/lib/dpkg/info").mkdir(parents=True)
        (root / "var/lib/dpkg/info/format").write_text("1\n")
        for folder in ("bin", "sbin", "lib", "lib64"):
            (root / "usr" / folder).mkdir(parents=True)
            (root / folder).symlink_to(f"usr/{folder}")
        (root / "var/lib/dpkg/status").write_text("".join(unpack(file, root) for file in files))
        stamp.write_text(wanted)
        return root


def unpack(package: Path, root: Path) -> str:
    """Leaves the files, and what dpkg needs to know whose they are. Returns the entry for dpkg's list."""
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as content:
        tar: list[str | Path] = ["tar", "-xv", "--keep-directory-symlink", "--no-same-owner", "-C", root]
        names = subprocess.run(tar, stdin=content.stdout, stdout=subprocess.PIPE, text=True, check=True).stdout
    entry = output("dpkg-deb", "--field", package)
    fields = dict(line.split(": ", 1) for line in entry.splitlines() if ": " in line and line[0] != " ")
    name = fields["Package"] + (f":{fields['Architecture']}" if fields.get("Multi-Arch") == "same" else "")
    info, control = root / "var/lib/dpkg/info", root / "DEBIAN"
    (info / f"{name}.list").write_text("".join(f"{line[1:].rstrip('/') or '/.'}\n" for line in names.splitlines()))
    subprocess.run(["dpkg-deb", "--control", package, control], check=True)
    for part in ("shlibs", "symbols"):
        if (control / part).exists():
            (control / part).rename(info / f"{name}.{part}")
    shutil.rmtree(control)
    return f"{entry}Status: install ok installed\n\n"
