"""Builds hubd's arm64 packages on x86-64, with Debian 13's Swift, and leaves them in the current folder."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import time
from pathlib import Path

from roots import CACHE, RELEASES, Archive, say

PROJECT = Path(__file__).resolve().parents[2]
TOOLS = [
    *("swiftlang", "swiftlang-dev", "pkgconf", "git", "binutils-aarch64-linux-gnu", "qemu-user", "debhelper"),
    *("bash", "coreutils", "dash", "diffutils", "findutils", "grep", "gzip", "mount", "sed"),
]
# dpkg-architecture would warn that there is no C compiler for arm64, which packing does not need.
AS_ARM64 = 'eval "$(dpkg-architecture --host-arch arm64 --print-set 2>/dev/null)"; exec "$0" "$@"'
CPP_LIBRARY = {"bookworm": "libstdc++-12-dev", "trixie": "libstdc++-14-dev"}


def sysroot(suite: str, libraries: list[str]) -> Path:
    """What the program is compiled and linked against. Debian 13's also has the Swift runtime for both."""
    runtime = ["swiftlang", "swiftlang-dev"] if suite == "trixie" else []
    root = Archive(suite, "arm64").root("libraries", [*libraries, CPP_LIBRARY[suite], *runtime])
    # Without this the compiler warns for each module.
    (root / "SDKSettings.json").write_text('{"Version": "0.0.1", "CanonicalName": "linux", "SupportedTargets": {}}')
    # An absolute link would lead out of the root, and the linker would then take libm.a for libm.so.
    for link in (root / "usr/lib").rglob("*"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))
    return root


def run_with(tools: Path, libraries: Path, *words: str | Path, **variables: str) -> None:
    """Runs a command with the tools in place of /usr, for that command alone."""
    (tools / "usr/lib/aarch64-linux-gnu").mkdir(exist_ok=True)
    script = """
        mount --bind "$1/usr/lib/aarch64-linux-gnu" "$0/usr/lib/aarch64-linux-gnu"
        mount --rbind "$0/usr" /usr
        shift
        exec "$@"
    """
    home = {name: str(CACHE / "home") for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "TMPDIR")}
    environment = os.environ | home | variables | {"PATH": "/usr/bin:/usr/sbin:/usr/libexec/swift/bin", "LC_ALL": "C"}
    isolated = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script]
    subprocess.run([*isolated, tools, libraries, *words], env=environment, check=True)


def compile_hub(suite: str, options: argparse.Namespace, tools: Path, libraries: Path, runtime: Path) -> Path:
    package = Path(options.package).resolve()
    scratch = package / ".build" / f"arm64-{suite}"
    scratch.mkdir(parents=True, exist_ok=True)
    target = "aarch64-unknown-linux-gnu"
    # SwiftPM 6.0 does not pass `sdk` on to the compiler.
    flags = ["-sdk", str(libraries), "-resource-dir", f"{runtime}/usr/libexec/swift/lib/swift_static", "-use-ld=lld"]
    # As in the Makefile, the linker finds libstdc++ in a folder without its shared form.
    (scratch / "static").mkdir(exist_ok=True)
    shutil.copy(max(libraries.glob("usr/lib/gcc/*/*/libstdc++.a")), scratch / "static")
    flags += [*options.flags.split(), f"-L{scratch}/static"]
    if suite == "bookworm":
        source, missing = Path(__file__).with_name("glibc-2.36.c"), scratch / "glibc-2.36.o"
        run_with(tools, libraries, "clang", f"--target={target}", f"--sysroot={libraries}", "-fPIC", "-c", source, "-o", missing)
        flags += ["-Xlinker", str(missing)]
    destination = {"version": 1, "target": target, "sdk": str(libraries), "toolchain-bin-dir": "/usr/libexec/swift/bin"}
    extras: dict[str, list[str]] = {"extra-cc-flags": [], "extra-cpp-flags": [], "extra-swiftc-flags": flags}
    (scratch / "destination.json").write_text(json.dumps(destination | extras))
    run_with(
        tools,
        libraries,
        *("swift-build", "--package-path", package, "--scratch-path", scratch, "--product", options.product),
        *("--destination", scratch / "destination.json", "-c", "release", "--static-swift-stdlib"),
        PKG_CONFIG_SYSROOT_DIR=str(libraries),
        PKG_CONFIG_PATH=f"{libraries}/usr/lib/aarch64-linux-gnu/pkgconfig:{libraries}/usr/share/pkgconfig",
    )
    return scratch / target / "release" / str(options.product)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flags", default="", help="further options for the Swift compiler")
    parser.add_argument("--package", default=PROJECT, help="the folder of a Swift package that builds a hub")
    parser.add_argument("--product", default="hubd", help="its executable")
    parser.add_argument("--releases", nargs="+", choices=RELEASES, default=list(RELEASES))
    parser.add_argument("libraries", nargs="+", help="Debian's -dev packages that it needs")
    options = parser.parse_args()
    if platform.machine() != "x86_64":
        sys.exit("This is for building on x86-64. On arm64 itself, run `make deb`.")
    if not Path(options.package, "Package.swift").exists():
        sys.exit(f"{options.package} has no Package.swift. Set PACKAGE to the folder of your hub's Swift package.")
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], check=False).returncode:
        sys.exit("This machine lets you make no namespace, which keeps the build's tools apart. Run it as root.")

    began = time.monotonic()
    (CACHE / "home").mkdir(parents=True, exist_ok=True)
    tools, runtime = Archive("trixie", "amd64").root("tools", TOOLS), sysroot("trixie", options.libraries)
    for number in options.releases:
        suite = RELEASES[number]
        libraries = sysroot(suite, options.libraries)
        say(f"Compiling for Debian {number}")
        program = compile_hub(suite, options, tools, libraries, runtime)
        say(f"Packing for Debian {number}")
        run_with(
            tools,
            libraries,
            *("sh", "-ec", AS_ARM64, PROJECT / "packaging/build", program),
            VERSION_SUFFIX=f"+deb{number}",
            EMULATOR=f"qemu-aarch64 -L {libraries}",
            DPKG_ADMINDIR=f"{libraries}/var/lib/dpkg",
        )
    say(f"Done in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError:
        sys.exit("That step failed; its own message is above.")
