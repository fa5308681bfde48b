# SPDX-License-Identifier: GPL-2.0
"""What there is to test, as jobs: one process each, and at most one lab."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from . import lint
from .common import BUILD, CHECKOUT, LabError, matching

SCENARIOS = CHECKOUT / "tests/scenarios"
LAB = str(CHECKOUT / "scripts/lab")
# Of make check, make test and make test-full. Each includes those before it.
TIERS = ("check", "quick", "full")
# Each of their tests boots a guest, so they are in the full tier.
SLOW_HOST_TESTS = ("lab/failures", "lab/guests", "lab/own_programs", "lab/round_trip")
BOOT_SECONDS = {"quick": 1800, "full": 7200}
FUZZ_SECONDS = "600"
RPM_TEST = '''"$1/buildenv" rpm >&2
exec "$1/lab" exec --package dkms --package rpm -- tests/host/install/rpm'''
LIBRARY_TEST = '''"$1/buildenv" deb >&2
exec "$1/lab" run --driver ours --no-tests --timeout 900 --logs "$2" --env DRIVER=ours \\
    -- /src/tests/host/install/library'''
CROSS_COMPILERS = ("g++", "gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross",
                   "gcc-powerpc64le-linux-gnu", "libc6-dev-ppc64el-cross")


@dataclass(frozen=True)
class Job:
    """`items` are a boot's DRIVER/SCENARIO pairs; they end its command line."""

    name: str
    argv: tuple[str, ...]
    items: tuple[str, ...] = ()

    def command(self) -> list[str]:
        argv = list(self.argv)
        if any("ours" in item.partition("/")[0].split("+") for item in self.items):
            argv.insert(argv.index("--"), "--modules")
        return [*argv, *self.items]

    def names(self) -> list[str]:
        return [f"{self.name}/{item}" for item in self.items] or [self.name]


def items(drivers: Sequence[str], scenarios: Sequence[str], suite: str) -> tuple[str, ...]:
    """A scenario runs only where each of its marks holds: NAME@ours@full, say."""
    marked = [scenario.split("@") for scenario in scenarios]
    for name, *marks in marked:
        if not (SCENARIOS / f"{name}.sh").exists():
            raise LabError(f"tests/scenarios/boots: there is no {name}.sh")
        if not set(marks) <= {*drivers, "full"}:
            raise LabError(f"tests/scenarios/boots: a mark of {name} is neither 'full' "
                           "nor a driver of its line")
    return tuple(f"{driver}/{name}" for driver in drivers
                 for name, *marks in marked if set(marks) <= {driver, suite})


def boot(line: str, tier: str) -> Job | None:
    words = line.split()
    if len(words) < 4 or words[1] not in (*TIERS, "brief"):
        raise LabError("tests/scenarios/boots: not 'name check|quick|brief|full drivers "
                       f"scenarios': {line}")
    name, belongs_to, drivers, scenarios, *options = words
    suite = "full" if tier == "full" else "quick"
    chosen = items(drivers.split(","), scenarios.split(","), suite)
    if TIERS.index("full" if belongs_to == "brief" else belongs_to) > TIERS.index(tier):
        return None
    depth = suite if belongs_to in ("quick", "full") else "quick"
    argv = (LAB, "run", "--driver", "none", "--timeout", str(BOOT_SECONDS[suite]),
            "--logs", str(BUILD / "logs" / name), *options,
            "--", "env", f"SUITE={depth}", "lab-scenarios")
    return Job(name, argv, chosen)


def fuzzers() -> list[Job]:
    seconds = os.environ.get("FUZZ_SECONDS") or FUZZ_SECONDS
    if not re.fullmatch(r"[1-9][0-9]{0,5}", seconds):
        raise LabError(f"FUZZ_SECONDS must be from 1 to 999999, not '{seconds}'")
    names = [path.stem.removesuffix("_fuzzer") for path in matching("tools/cxsim/fuzz/*_fuzzer.c")]
    return [Job(f"fuzz/{name}", (LAB, "exec", "--clang", "--", "tools/cxsim/fuzz/run", name,
                                 seconds, "/build/fuzz")) for name in names]


def packaging() -> list[Job]:
    """What an owner gets: the package, `make install` and the manual."""
    scripts = CHECKOUT / "scripts"
    return [Job("install/package", (str(scripts / "test-package"),)),
            Job("install/make", (LAB, "exec", "--", "tests/host/install/make-install")),
            Job("install/rpm", ("sh", "-ec", RPM_TEST, "sh", str(scripts))),
            Job("install/library", ("sh", "-ec", LIBRARY_TEST, "sh", str(scripts),
                                    str(BUILD / "logs/install/library"))),
            Job("docs", (str(scripts / "buildenv"), "--tap", "docs"))]


def builds() -> list[Job]:
    """lint/kbuild does the same for the default kernel."""
    variables = {"6.1": (), "latest": (), "arm64": (), "clang": ("CC=clang",)}
    return [*(Job(f"build/{kernel}", (LAB, "exec", "--kernel", kernel, "--",
                                      "tests/host/builds/clean", *variables[kernel]))
              for kernel in variables),
            Job("build/refusals", (LAB, "exec", "--", "tests/host/builds/refusals")),
            Job("build/direct", (LAB, "exec", *(f"--package={name}" for name in CROSS_COMPILERS),
                                 "--", "tests/host/builds/direct"))]


def boots(tier: str) -> list[Job]:
    text = re.sub(r",\\\n\s*", ",", (SCENARIOS / "boots").read_text())
    table = text.replace("\\\n", " ").splitlines()
    return [job for line in table
            if line.strip() and not line.startswith("#") and (job := boot(line, tier))]


def host_tests(tier: str) -> list[Job]:
    found = [Job(f"lab/{path.stem.removeprefix('test_')}",
                 (sys.executable, str(path.with_name("run.py")), path.stem))
             for path in matching("tests/**/test_*.py")]
    return [job for job in found if tier == "full" or job.name not in SLOW_HOST_TESTS]


def jobs(tier: str) -> list[Job]:
    """Long jobs come first, and short ones fill the end. The first may have a kernel to build."""
    found = boots(tier)
    found.append(Job("model", (LAB, "exec", "--", "timeout", "900", "make", "-s", "-C",
                               "tools/cxsim", "O=/build/model-tests", "check")))
    if tier == "full":
        found.append(Job("mixes", (sys.executable, "-B",
                                   str(CHECKOUT / "tests/user/equivalence/mixes.py"))))
        found += builds() + packaging() + fuzzers()
    found += [Job(f"lint/{name}", (str(CHECKOUT / "scripts/lint"), "--only", name))
              for name in lint.LINTERS]
    return found + (host_tests(tier) if tier != "check" else [])
