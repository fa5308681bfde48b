# SPDX-License-Identifier: GPL-2.0
"""Runs each linter in the rootfs, and reports as TAP. Any finding is a failure."""

import argparse
import re
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from . import build, kernels, rootfs
from .common import BUILD, CACHE, CHECKOUT, LabError, digest
from .layers import TREES, check as check_layers
from .planted import check as check_planted

# checkpatch's advice to use what only the kernel has.
KERNEL_ONLY_RULES = ",".join([
    "BIT_MACRO", "CAMELCASE", "NEW_TYPEDEFS", "PREFER_ALIGNED", "PREFER_DEFINED_ATTRIBUTE_MACRO",
    "PREFER_FALLTHROUGH", "PREFER_KERNEL_TYPES", "PREFER_PACKED", "PREFER_PRINTF",
    "SSCANF_TO_KSTRTO", "STRCPY", "STRLCPY", "STRNCPY", "USE_NEGATIVE_ERRNO", "VOLATILE"])
RELAXED_WRITE = re.compile(r"\b(write[bwlq]_relaxed|__raw_write[bwlq]|mlx4_write64|"
                           r"__iowrite\d+_copy|memcpy_toio)\b")
SOURCED = re.compile(r"# shellcheck source=([^/\s]\S*)")

# Each takes all the files, and returns its findings, or None if no file is for it.
Linter = Callable[[Sequence[str]], str | None]


def findings(argv: Sequence[str], options: Sequence[str] = ()) -> str:
    done = subprocess.run(rootfs.get().command(argv, options), text=True, errors="replace",
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    return done.stdout or (f"{argv[0]} ended with {done.returncode}" if done.returncode else "")


def inputs(name: str) -> list[str]:
    """A file's name and bytes, and those of each script that it sources."""
    read: dict[str, str] = {}
    pending = [name]
    for each in pending:
        if each not in read and (CHECKOUT / each).is_file():
            read[each] = (CHECKOUT / each).read_bytes().decode("latin-1")
            pending += SOURCED.findall(read[each])
    return [word for pair in read.items() for word in pair]


def cached_findings(argv: Sequence[str], names: Sequence[str], options: Sequence[str] = ()) -> str:
    """For the slow linters: leave out the files that have passed this command as they are now."""
    passed = CACHE / f"lint-{rootfs.get().root.name}"
    stamps = {name: passed / digest([*argv, *inputs(name)]) for name in names}
    changed = [name for name in names if not stamps[name].exists()]
    found = findings([*argv, *changed], options) if changed else ""
    if not found:
        passed.mkdir(exist_ok=True)
        for name in changed:
            stamps[name].touch()
    return found


def written_in(files: Sequence[str], suffixes: tuple[str, ...], *interpreters: str) -> list[str]:
    def matches(name: str) -> bool:
        with open(CHECKOUT / name, errors="replace") as file:
            first = file.readline().strip()
        return name.endswith(suffixes) or first.startswith("#!") and first.endswith(interpreters)
    return [f"./{name}" for name in files if matches(name)]


def is_kernel_code(name: str) -> bool:
    """A directory of tests/ holds modules if it has a Kbuild, and programs if not."""
    path = Path(name)
    if path.parts[0] == "tests":
        return any((CHECKOUT / parent / "Kbuild").exists() for parent in path.parents[:-1])
    return path.parts[0] in ("drivers", "include")


def checkpatch(files: Sequence[str]) -> str | None:
    sources = [name.removeprefix("./") for name in written_in(files, (".c", ".h"))]
    if not sources:
        return None
    linux = ["--ro-bind", str(kernels.source(rootfs.get())), "/linux"]
    # checkpatch indexes ROOT/include, and writes the index to the current directory.
    linux += ["--dir", "/run/include"]
    for top in {Path(name).parts[0] for name in sources}:
        linux += ["--symlink", f"/src/{top}", f"/tmp/{top}"]
    argv = ["env", "-C", "/tmp", "/linux/scripts/checkpatch.pl", "--strict", "--no-tree",
            "--root=/run", "--terse", "--no-summary", "--show-types", "--file"]
    kernel = [name for name in sources if is_kernel_code(name)]
    user = [name for name in sources if not is_kernel_code(name)]
    return "".join(cached_findings([*argv, *rules, "--"], names, linux) for names, rules in
                   [(kernel, []), (user, ["--ignore", KERNEL_ONLY_RULES])])


def kbuild(files: Sequence[str]) -> str | None:
    """W=1 and sparse, whose endian checks are always on, on all the modules."""
    if not any(is_kernel_code(name) for name in written_in(files, (".c", ".h"))):
        return None
    try:
        with build.compiled_modules(rootfs.get(), kernels.stock(rootfs.get()), True) as copy:
            return (copy / "output").read_text()
    except LabError as error:
        return str(error)


def registers(files: Sequence[str]) -> str | None:
    """A relaxed write may pass the ring that it announces, on POWER and never in the lab."""
    sources = [name for name in files if name.startswith("drivers/")]
    if not written_in(sources, (".c", ".h")):
        return None
    return "".join(f"{name}:{number}: {found[0]} is not ordered after memory; use writel()\n"
                   for name in written_in(sources, (".c", ".h"))
                   for number, line in enumerate((CHECKOUT / name).read_text().splitlines(), 1)
                   if (found := RELAXED_WRITE.search(line)))


def layers(files: Sequence[str]) -> str | None:
    """A tree is checked as a whole, since moving a function changes what other files may use."""
    sources = [Path(name) for name in files if name.endswith((".c", ".h"))]
    trees = [each for each in TREES if any(path.is_relative_to(each.root) for path in sources)]
    if not trees:
        return None
    return "".join(f"{line}\n" for each in trees for line in check_layers(CHECKOUT, each))


def planted(files: Sequence[str]) -> str | None:
    """A planted fault is built only in the full tier, so see here that it still applies."""
    if not any(name.startswith(("drivers/", "tests/planted/")) for name in files):
        return None
    try:
        check_planted()
    except LabError as error:
        return str(error)
    return ""


def shellcheck(files: Sequence[str]) -> str | None:
    scripts = written_in(files, (".sh",), "sh")
    return cached_findings(["shellcheck", "-x", "-f", "gcc"], scripts) if scripts else None


def flake8(files: Sequence[str]) -> str | None:
    sources = written_in(files, (".py",), "python3")
    return findings(["flake8", "--max-line-length=100", *sources]) if sources else None


def mypy(files: Sequence[str]) -> str | None:
    sources = written_in([name for name in files if not name.startswith("tests/")],
                         (".py",), "python3")
    argv = ["mypy", "--strict", "--scripts-are-modules", "--no-error-summary",
            "--python-version=3.11", "--cache-dir=/build/mypy"]
    return findings([*argv, *sources]) if sources else None


LINTERS: dict[str, Linter] = {
    linter.__name__: linter
    for linter in (kbuild, checkpatch, registers, layers, planted, shellcheck, flake8, mypy)}


def tracked_files() -> list[str]:
    done = subprocess.run(["git", "-c", f"safe.directory={CHECKOUT}", "ls-files", "-z"],
                          cwd=CHECKOUT, capture_output=True, text=True)
    if done.returncode:
        raise LabError(f"cannot list the files; name them instead: {done.stderr.strip()}")
    return [name for name in done.stdout.split("\0") if (CHECKOUT / name).is_file()]


def named_files(names: Sequence[str]) -> list[str]:
    files = []
    for name in names:
        path = Path(name).resolve()
        if not path.exists() or not path.is_relative_to(CHECKOUT):
            raise LabError(f"{name} is not in the checkout")
        files += [str(file.relative_to(CHECKOUT)) for file in (path, *sorted(path.rglob("*")))
                  if file.is_file() and not file.is_relative_to(BUILD)]
    return files


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/lint")
    parser.add_argument("--only", choices=LINTERS, action="append", help="may repeat")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="default: all that git tracks")
    options = parser.parse_args()
    files = named_files(options.paths) if options.paths else tracked_files()
    count = status = 0
    for name in options.only or LINTERS:
        found = LINTERS[name](files)
        if found is None:
            continue
        count += 1
        print(f"{'not ok' if found else 'ok'} {count} - {name}", flush=True)
        for line in found.splitlines():
            print(f"# {line}")
        status |= bool(found)
    if not count:
        raise LabError("no linter takes these files")
    print(f"1..{count}")
    return status
