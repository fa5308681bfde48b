# SPDX-License-Identifier: GPL-2.0
"""The Debian rootfs that holds every tool, and is also the guests' root."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .common import BUILD, CACHE, CHECKOUT, CONFIG, LabError, digest, locked, say, settings, step

SUITE = "trixie"
HOST_PACKAGES = {"bwrap": "bubblewrap", "mmdebstrap": "mmdebstrap"}
PATH = "/build/bin:/usr/local/bin:/usr/sbin:/usr/bin"

# Backports come from whichever mirror mmdebstrap chose for the suite.
ADD_BACKPORTS = (
    f"sed -n 's/ {SUITE} main$/ {SUITE}-backports main/p' \"$1/etc/apt/sources.list\""
    ' > "$1/etc/apt/sources.list.d/backports.list"'
)


def as_root(argv: Sequence[str], why: str) -> list[str]:
    if os.geteuid() == 0:
        return list(argv)
    if not shutil.which("sudo") or subprocess.call(["sudo", "true"]):
        raise LabError(f"root or sudo is needed to {why}")
    return ["sudo", *argv]


def need_host_program(program: str) -> None:
    if shutil.which(program):
        return
    package = HOST_PACKAGES[program]
    if not shutil.which("apt-get"):
        raise LabError(f"{program} is missing: install the package {package}")
    CACHE.mkdir(parents=True, exist_ok=True)
    script = 'apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y "$@"'
    argv = as_root(["sh", "-c", script, "sh", package, "debian-archive-keyring"],
                   f"install the missing package {package}")
    step(f"installing the package {package}", argv, CACHE / "apt.log")


@dataclass(frozen=True)
class Rootfs:
    root: Path

    def layout(self, prefix: str = "") -> list[str]:
        """bubblewrap's options that show the rootfs and the checkout below `prefix`."""
        options = []
        for name in "usr", "etc", "var", "boot":
            options += ["--ro-bind", str(self.root / name), f"{prefix}/{name}"]
        for name in "bin", "sbin", "lib", "lib64":
            options += ["--symlink", f"usr/{name}", f"{prefix}/{name}"]
        return options + ["--ro-bind", str(CHECKOUT), f"{prefix}/src"]

    def command(self, argv: Sequence[str], options: Sequence[str] = (),
                network: bool = False) -> list[str]:
        """A command line that runs `argv` in the rootfs, and dies whole with its parent."""
        BUILD.mkdir(exist_ok=True)
        line = ["bwrap", "--die-with-parent", "--unshare-pid", *self.layout(),
                "--bind", str(BUILD), "/build", "--proc", "/proc", "--dev", "/dev",
                "--tmpfs", "/tmp", "--chdir", "/src"]
        if os.geteuid():
            line += ["--unshare-user", "--uid", "0", "--gid", "0"]
        if network:
            for name in "/etc/resolv.conf", "/etc/hosts":
                line += ["--ro-bind-try", name, name]
        else:
            line += ["--unshare-net", "--clearenv"]
        for name, value in ("PATH", PATH), ("HOME", "/tmp"), ("LC_ALL", "C.UTF-8"):
            line += ["--setenv", name, value]
        return [*line, *options, "--", *argv]


def bootstrap(root: Path, what: str, suite: str, options: Sequence[str]) -> None:
    partial = root.with_suffix(".partial")
    why = f"build {what}"
    need_host_program("mmdebstrap")
    subprocess.check_call(as_root(["rm", "-rf", "--one-file-system", str(partial)], why))
    argv = ["mmdebstrap", "--variant=apt", *options,
            '--customize-hook=touch "$1/etc/hosts" "$1/etc/resolv.conf"', suite, str(partial)]
    step(f"building {what}", as_root(argv, why), root.with_suffix(".log"))
    if os.geteuid():
        owner = f"{os.getuid()}:{os.getgid()}"
        subprocess.check_call(as_root(["chown", "-hR", owner, str(partial)], why))
    partial.rename(root)


def cached(name: str, what: str, suite: str, options: Sequence[str]) -> Rootfs:
    """A rootfs of the cache, which mmdebstrap builds with `options` if it is not there."""
    need_host_program("bwrap")
    root = CACHE / name
    if not root.exists():
        with locked(root, what):
            if not root.exists():
                say(f"the first run takes a few minutes, to fill {CACHE}")
                bootstrap(root, what, suite, options)
    return Rootfs(root)


def get() -> Rootfs:
    """The rootfs for today's package list."""
    packages = sorted(settings(CONFIG / "packages"))
    name = f"tree-{digest([SUITE, *packages, *settings(CONFIG / 'dpkg.cfg')])}"
    return cached(name, "the Debian rootfs", SUITE,
                  ["--include=" + ",".join(packages), f"--dpkgopt={CONFIG / 'dpkg.cfg'}",
                   f"--setup-hook={ADD_BACKPORTS}"])


def beside(name: str, what: str, suite: str, config: Path) -> Rootfs:
    """A further rootfs, of a file that has a mmdebstrap option on each line."""
    options = settings(config)
    return cached(f"{name}-{digest([suite, *options])}", what, suite, options)
