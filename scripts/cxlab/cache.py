# SPDX-License-Identifier: GPL-2.0
"""The command `clean`, and the lock that keeps it from a cache in use."""

import fcntl
import functools
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .common import CACHE, LabError

LOCK = CACHE / "in-use"
# By the start of an entry's name
KINDS = {
    "tree": "the Debian rootfs", "packages": "a layer of --package", "apt": "apt's lists",
    "build": "what an installed cxlab has built", "modules": "a kernel's modules, unpacked",
    "linux": "the kernel's source", "packaged": "a kernel of Debian's",
    "debug": "the debug kernel", "lockdep": "the lockdep kernel", "lint": "which files passed lint",
    "buildenv": "the rootfs for packages and the manual", "server": "the rootfs of a test server",
}


@functools.cache
def lock_descriptor() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    return os.open(LOCK, os.O_RDONLY | os.O_CREAT, 0o644)


def hold() -> None:
    """Until this process ends."""
    fcntl.flock(lock_descriptor(), fcntl.LOCK_SH)


def entries() -> list[Path]:
    """A rootfs comes first, and so is charged for the files that its layers share with it."""
    return sorted((path for path in CACHE.glob("*") if path.is_dir()),
                  key=lambda path: (not path.name.startswith("tree-"), path.name))


def sizes_mib(paths: Sequence[Path]) -> dict[Path, int]:
    done = subprocess.run(["du", "-0sm", "--", *paths], capture_output=True, text=True)
    rows = (row.partition("\t") for row in done.stdout.split("\0") if row)
    return {Path(name): int(size) for size, _, name in rows}


def remove(path: Path) -> None:
    # Half an entry must not pass for a whole one.
    doomed = path if path.suffix == ".deleted" else path.with_name(f"{path.name}.deleted")
    path.rename(doomed)
    subprocess.run(["find", doomed, "-type", "d", "!", "-perm", "-700",
                    "-exec", "chmod", "u+rwx", "{}", ";"])
    if subprocess.call(["rm", "-rf", "--one-file-system", "--", doomed]):
        raise LabError(f"cannot remove {doomed}")
    for suffix in ".lock", ".log":
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def clean(names: Sequence[str], dry_run: bool) -> int:
    present = entries()
    for name in names:
        if not any(path.name.startswith(name) for path in present):
            raise LabError(f"{CACHE} has no '{name}'; 'clean --dry-run' lists what it has", 2)
    if not dry_run:
        try:
            fcntl.flock(lock_descriptor(), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LabError(f"a lab that is running uses {CACHE}; nothing was removed") from None

    sizes = sizes_mib(present) if present else {}
    chosen = [path for path in present if path.name.startswith(tuple(names) or "")]
    for path in chosen:
        kind = KINDS.get(path.name.partition("-")[0], "")
        print(f"{sizes.get(path, 0):>7} MiB  {path.name:<36} {kind}".rstrip(), flush=True)
        if not dry_run:
            remove(path)
    total = sum(sizes.get(path, 0) for path in chosen)
    print(f"{total:>7} MiB  {'in' if dry_run else 'freed from'} {CACHE}")
    return 0
