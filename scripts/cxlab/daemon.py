# SPDX-License-Identifier: GPL-2.0
"""A program that runs in the rootfs for as long as the lab does."""

import json
import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .common import STOP_SECONDS, LabError, tail
from .rootfs import Rootfs


class Daemon:
    """It has its own session, so that Ctrl-C reaches only the lab, which ends it in order."""

    def __init__(self, rootfs: Rootfs, log: Path, argv: Sequence[str], options: Sequence[str],
                 fds: Sequence[int] = ()) -> None:
        self.log = log
        reader, writer = os.pipe()
        line = rootfs.command(argv, [*options, "--as-pid-1", "--info-fd", str(writer)])
        with log.open("w") as out:
            self.process = subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=out, stderr=out,
                                            pass_fds=[writer, *fds], start_new_session=True)
        os.close(writer)
        with open(reader) as info:
            report = info.read()
        if not report:
            self.process.wait()
            raise LabError(f"bubblewrap cannot enter the rootfs:\n{tail(log)}")
        self.pid: int = json.loads(report)["child-pid"]

    def ended(self) -> bool:
        return self.process.poll() is not None

    def stop(self, how: signal.Signals = signal.SIGKILL) -> int:
        if not self.ended():
            with suppress(ProcessLookupError):
                os.kill(self.pid, how)
        try:
            return self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            return self.stop()
