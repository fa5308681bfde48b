# SPDX-License-Identifier: GPL-2.0
"""mlx4-rdma run: becomes a program, with the shim that gives it ibv_reg_dmabuf_mr()."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from .host import Failure, Host

SHIM = "preload-dmabuf.so"
# As in a shell, and in env(1)
STATUS_NO_SHIM = 125
STATUS_NOT_EXECUTABLE = 126
STATUS_NOT_FOUND = 127


class CannotStart(Failure):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def inherited_environment() -> dict[str, str]:
    """Where no locale is set, os.environ also has an LC_CTYPE that Python has added."""
    block = os.fsdecode(Path("/proc/self/environ").read_bytes())
    return dict(re.findall(r"([^=\0]+)=([^\0]*)\0", block))


def run(host: Host, argv: Sequence[str]) -> NoReturn:
    shim = host.home / SHIM
    if not shim.is_file():
        raise CannotStart(f"{shim} is missing; install mlx4_rdma first", STATUS_NO_SHIM)
    if re.search(r"[ :$]", str(shim)):
        raise CannotStart(f"LD_PRELOAD cannot hold {shim}, which has a space, a colon or a "
                          "dollar sign; install mlx4_rdma under another PREFIX", STATUS_NO_SHIM)

    # A sanitizer's runtime must stay first.
    preloaded = ":".join(filter(None, [os.environ.get("LD_PRELOAD"), str(shim)]))
    # Python ignores these two, and the program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(argv[0], list(argv), {**inherited_environment(), "LD_PRELOAD": preloaded})
    except OSError as error:
        status = STATUS_NOT_FOUND if isinstance(error, FileNotFoundError) else STATUS_NOT_EXECUTABLE
        raise CannotStart(f"cannot run {argv[0]}: {error.strerror}", status) from error
