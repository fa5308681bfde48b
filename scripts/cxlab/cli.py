# SPDX-License-Identifier: GPL-2.0
"""The commands of scripts/lab."""

import argparse
import os
import shutil
import subprocess
import sys
import termios
import tty
from collections.abc import Sequence
from contextlib import ExitStack

from . import adapters, cache, kernels, packages, rootfs
from .common import STATUS_LAB, say
from .lab import Lab
from .options import parse


def open_shell(lab: Lab, command: Sequence[str]) -> int:
    if not os.isatty(0):
        return lab.run(command, source=0)
    columns, rows = shutil.get_terminal_size()
    saved = termios.tcgetattr(0)
    try:
        tty.setraw(0)
        return lab.run(command, source=0,
                       terminal=f"{rows} {columns} {os.environ.get('TERM', 'dumb')}")
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


def use_guests(options: argparse.Namespace) -> int:
    if options.logs:
        options.logs.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        lab = Lab(options, cleanup)
        lab.prepare()
        try:
            lab.boot()
            if options.action == "shell":
                status = open_shell(lab, options.command or ["bash"])
            else:
                status = lab.run(options.command, source=None if os.isatty(0) else 0)
            lab.save_guest_logs()
        finally:
            faults = lab.faults()
            for fault in faults:
                say(fault)
    return STATUS_LAB if faults else status


def execute(options: argparse.Namespace) -> int:
    debian = rootfs.get()
    with_packages = packages.layer(debian, options.packages)
    kernel = kernels.get(debian, options.kernel)
    layout = [*kernel.options, "--setenv", "KDIR", kernel.headers]
    for name in options.extras:
        layout += ["--ro-bind", str(kernels.extra(debian, name)), f"/{name}"]
    if options.share:
        layout += ["--bind", str(options.share), "/share", "--chdir", "/share"]
    for assignment in options.environment:
        layout += ["--setenv", *assignment.split("=", 1)]
    return subprocess.call(with_packages.command(options.command, layout))


def main() -> int:
    options = parse(sys.argv[1:])
    if options.action == "adapters":
        return adapters.print_list()
    if options.action == "clean":
        return cache.clean(options.entries, options.dry_run)
    return execute(options) if options.action == "exec" else use_guests(options)
