"""An emulated arm64 machine: Debian's kernel with 16K pages, as on a Pi 5, and systemd from one Debian release."""

import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "packaging/arm64"))
from roots import Archive, output, say

# Of what hubd depends on, this has only what systemd brings, and the certificates, which take minutes to set up here.
BASE = [
    *("base-files", "base-passwd", "bash", "ca-certificates", "coreutils", "dash", "debconf", "diffutils", "dpkg"),
    *("findutils", "grep", "gzip", "init-system-helpers", "libc-bin", "mawk", "mount", "passwd", "perl-base", "sed"),
    *("systemd", "tar", "udev", "util-linux"),
]
MODULES = ["virtio_pci", "virtio_blk", "virtio_console", "crc32c_generic", "ext4", "gpio_pl061"]
INIT = """#!/busybox sh
set -e
/busybox mount -t devtmpfs dev /dev
for module in /modules/*; do /busybox insmod "$module"; done
until [ -e /dev/vda ]; do /busybox sleep 0.1; done
/busybox mount -t ext4 /dev/vda /new
exec /busybox switch_root /new /usr/lib/systemd/systemd
"""
SHELL = """[Unit]
Requires=basic.target
[Service]
StandardError=journal+console
ExecStart=/bin/bash -c 'exec 3<>/dev/vport*p1 <&3 >&3 2>&3; echo ready; exec bash'
"""


def kernel(folder):
    """Returns the kernel, and an initramfs with the modules that it needs to reach its disk."""
    archive = Archive("trixie", "arm64")
    root = archive.root("kernel", ["linux-image-arm64-16k", "busybox-static"])
    image = next(root.glob("boot/vmlinuz-*"))
    release = image.name.removeprefix("vmlinuz-")
    subprocess.run(["/usr/sbin/depmod", "-b", root, release], check=True)
    order = output("/usr/sbin/modprobe", "-d", root, "-S", release, "-C", "/dev/null", "--show-depends", "-a", *MODULES)
    initramfs = folder / "initramfs"
    for name in ("modules", "dev", "new"):
        (initramfs / name).mkdir(parents=True)
    for number, module in enumerate(dict.fromkeys(re.findall(r"^insmod (\S+)", order, re.MULTILINE))):
        with open(initramfs / f"modules/{number:02}.ko", "wb") as plain:
            subprocess.run(["xz", "-dcf", module], stdout=plain, check=True)
    shutil.copy(root / "usr/bin/busybox", initramfs)
    (initramfs / "init").write_text(INIT)
    (initramfs / "init").chmod(0o755)
    subprocess.run("find . | cpio --quiet -o -H newc > ../initrd", shell=True, cwd=initramfs, check=True)
    return image, folder / "initrd"


def disk(suite, package, files, folder):
    """The base system, with `files` as /files, and in /packages the package and what it says that it depends on."""
    archive, root = Archive(suite, "arm64"), folder / "root"
    base = archive.root("base", BASE)
    shutil.copytree(base, root, symlinks=True)
    shutil.copytree(files, root / "files")
    (root / "packages").mkdir()
    for file in {package, *archive.fetch([str(package)], beyond=base)}:
        shutil.copy(package if file.name.startswith("hubd_") else file, root / "packages")
    # The little that the base packages' own scripts would have done.
    for name in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    (root / "usr/bin/awk").symlink_to("mawk")
    (root / "etc/machine-id").write_text("0123456789abcdef" * 2 + "\n")
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    for name in ("var/run", "var/lock"):
        shutil.rmtree(root / name, ignore_errors=True)
        (root / name).symlink_to("/run")
    (root / "etc/systemd/system/shell.service").write_text(SHELL)
    mke2fs = ["unshare", "--map-root-user", "/usr/sbin/mke2fs", "-q", "-t", "ext4", "-b", "4096", "-d", root]
    subprocess.run([*mke2fs, folder / "disk", "1G"], check=True)
    return folder / "disk"


class Machine:
    def __init__(self, suite, package, files, folder):
        self.folder = folder
        (image, initrd), drive = kernel(folder), disk(suite, package, files, folder)
        say(f"Booting Debian {suite}")
        with socket.create_server(str(folder / "shell"), family=socket.AF_UNIX) as listener:
            # fmt: off
            self.qemu = subprocess.Popen([
                "qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a76", "-smp", "2", "-m", "1G", "-nodefaults",
                "-nic", "none", "-display", "none", "-no-reboot", "-serial", f"file:{folder}/console",
                "-kernel", image, "-initrd", initrd,
                "-append", "console=ttyAMA0 rw quiet panic=-1 mitigations=off cryptomgr.notests systemd.unit=shell.service",
                "-drive", f"file={drive},format=raw,if=virtio,cache=unsafe", "-device", "virtio-serial-pci",
                "-chardev", f"socket,id=shell,path={folder}/shell", "-device", "virtserialport,chardev=shell",
                "-msg", "timestamp=on", "-trace", "pl061_set_output", "-D", folder / "trace",
            ])
            # fmt: on
            listener.settimeout(30)
            link = listener.accept()[0]
        link.settimeout(900)
        self.shell = link.makefile("rw")
        link.close()

    def wait_for_boot(self):
        assert self.shell.readline() == "ready\n", (self.folder / "console").read_text()

    def close(self):
        self.qemu.kill()
        self.qemu.wait()
        self.shell.close()

    def run(self, command, check=True):
        if check:
            say(command[:100])
        print(f"( {command} ) </dev/null; printf '\\n--- %s\\n' $?", file=self.shell, flush=True)
        lines = []
        while not re.fullmatch(r"--- \d+\n", line := self.shell.readline()):
            assert line, (self.folder / "console").read_text()
            lines.append(line)
        assert line == "--- 0\n" or not check, f"{command}:\n{''.join(lines)}"
        return "".join(lines).strip()

    def wait_for(self, command, text):
        deadline = time.monotonic() + 120
        while text not in (seen := self.run(command, check=False)):
            assert time.monotonic() < deadline, f"{command} never said {text}:\n{seen}"
            time.sleep(0.2)

    def levels(self, line):
        """Each level that the GPIO chip drove a line to, with its time, as QEMU saw it from outside."""
        trace = re.findall(rf"@([\d.]+):pl061_set_output .* output {line} to (\d)", (self.folder / "trace").read_text())
        return [(float(when), int(level)) for when, level in trace]
