# SPDX-License-Identifier: GPL-2.0
"""A guest like an owner's server: a disk of its own, an initramfs, systemd, and no checkout."""

import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from . import build, buildenv, machine, options, rootfs
from .common import BUILD, CHECKOUT, LabError, say, step
from .console import Console
from .hub import Frame, start_frame
from .lab import POLL_SECONDS, Lab

TEST = CHECKOUT / "tests/host/install"
HOST = "host1"
STAGE_SECONDS = 7200
# The stages of tests/host/install/stages.sh. Each has a boot, with these arguments.
STAGES = {
    "install": [],
    # As on most machines, leave the card to the rules of the real root.
    "own": ["blacklist=mlx4_core"],
    "remove": [],
    "after": [],
}
KERNEL_ARGUMENTS = [
    "root=/dev/vda", "rw", "fsck.mode=skip", "loglevel=5", "systemd.show_status=no",
    "systemd.wants=lab-relay.service", "systemd.firstboot=no", "systemd.getty_auto=no",
    *(f"systemd.mask={unit}" for unit in (
        "opensm.service", "timers.target", "getty.target", "e2scrub_reap.service")),
    # A starved emulator must not run into these.
    "systemd.default_timeout_start_sec=900", "systemd.default_device_timeout_sec=900",
    "udev.event_timeout=900",
    *(word for word in machine.KERNEL_ARGUMENTS if not word.startswith(("ro", "init="))),
]


class Disk:
    def __init__(self, directory: Path) -> None:
        self.dir = directory
        self.rootfs = rootfs.beside("server", "the rootfs of a server", rootfs.SUITE,
                                    TEST / "server")
        self.release = next(self.rootfs.root.glob("usr/lib/modules/*")).name

    def create(self, package: Path) -> None:
        """The rootfs, and in its /usr/local the package, the test and the lab's relay."""
        local = self.dir / "local"
        (local / "lib/systemd/system").mkdir(parents=True)
        shutil.copy(TEST / "lab-relay.service", local / "lib/systemd/system")
        shutil.copy(BUILD / "bin/lab-relay", local)
        shutil.copy(package, local / "package.deb")
        scripts = ("scripts/guest/lib.sh", "tests/scenarios/lib/common.sh",
                   "tests/host/install/stages.sh")
        lines = [line for name in scripts for line in (CHECKOUT / name).read_text().splitlines()]
        (local / "stages").write_text("".join(f"{line}\n" for line in lines
                                              if not line.startswith(". /src/")))
        layout = ["--ro-bind", str(self.rootfs.root), "/server", "--tmpfs", "/server/dev",
                  "--ro-bind", str(local), "/server/usr/local", "--bind", str(self.dir), "/disk"]
        argv = ["mkfs.ext4", "-q", "-O", "^has_journal", "-d", "/server", "/disk/image", "4G"]
        step("making the server's disk", self.rootfs.command(argv, layout), self.dir / "mkfs.log")

    def read_boot_files(self) -> None:
        """A boot loader's job: the guest may have rebuilt its initramfs."""
        for name in "vmlinuz", "initrd.img":
            (self.dir / name).unlink(missing_ok=True)
            request = f"dump /boot/{name}-{self.release} /disk/{name}"
            argv = ["debugfs", "-R", request, "/disk/image"]
            done = subprocess.run(self.rootfs.command(argv, ["--bind", str(self.dir), "/disk"]),
                                  capture_output=True, text=True)
            if not (self.dir / name).exists():
                raise LabError(f"the server's disk has no {name}: {done.stderr.strip()}")


class Server(Lab):
    """One boot of the disk."""

    def __init__(self, disk: Disk, stage: str, cleanup: ExitStack) -> None:
        logs = BUILD / "logs/install/package" / stage
        logs.mkdir(parents=True, exist_ok=True)
        super().__init__(options.parse(["shell", "--config=", "--driver=none", f"--logs={logs}",
                                        f"--timeout={STAGE_SECONDS}"]), cleanup)
        self.disk = disk
        self.stage = stage

    def start_guest(self, number: int) -> None:
        self.disk.read_boot_files()
        self.consoles.append(Console(HOST, self.logs / f"{HOST}.console", echo=False))
        layout = ["--bind", str(self.disk.dir), "/disk", *self.qemu_layout()]
        with self.hub.links[HOST].guest_end as relay:
            self.start(f"{HOST}.qemu", [
                *machine.board(machine.MEMORY_MIB), *machine.processors(self.options, self.kvm),
                "-kernel", "/disk/vmlinuz", "-initrd", "/disk/initrd.img",
                "-append", " ".join([*KERNEL_ARGUMENTS, *STAGES[self.stage]]),
                "-drive", "file=/disk/image,format=raw,if=virtio,cache=unsafe",
                "-serial", f"file:/logs/{HOST}.console",
                "-device", "virtio-serial-pci", "-chardev", f"socket,id=relay,fd={relay.fileno()}",
                "-device", "virtserialport,chardev=relay,name=relay",
                *machine.cards(self.options, number),
            ], layout, [relay.fileno()])

    def reboot(self) -> None:
        """QEMU ends where the machine would start again. The command never answers."""
        self.doing = "rebooting"
        send = self.hub.links[HOST].open(lambda _kind, _data: None)
        send(Frame.START, start_frame(HOST, "/", ["systemctl", "reboot"]))
        while not self.daemons[f"{HOST}.qemu"].ended():
            if time.monotonic() > self.started + STAGE_SECONDS:
                raise self.timed_out(STAGE_SECONDS)
            time.sleep(POLL_SECONDS)


def run_stage(disk: Disk, stage: str) -> None:
    with ExitStack() as cleanup:
        server = Server(disk, stage, cleanup)
        server.boot()
        status = server.run(["bash", "/usr/local/stages", stage])
        server.save_guest_logs()
        server.reboot()
        say(f"the stage '{stage}' took {time.monotonic() - server.started:.0f} s")
        if faults := server.faults():
            raise LabError("\n".join(faults))
        if status:
            raise LabError(f"the stage '{stage}' ended with status {status}")


def main() -> int:
    package = buildenv.package()
    for directory in "scripts/guest/agent", "tools/cxsim":
        build.programs(rootfs.get(), directory)
    with tempfile.TemporaryDirectory(prefix="server-", dir=BUILD) as directory:
        disk = Disk(Path(directory))
        disk.create(package)
        for stage in STAGES:
            run_stage(disk, stage)
    return 0
