# SPDX-License-Identifier: GPL-2.0
"""What there is to test, as jobs: one process each, and at most one lab."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from . import lint
from .common import BUILD, CHECKOUT, LabError

SCENARIOS = CHECKOUT / "tests/scenarios"
LAB = str(CHECKOUT / "scripts/lab")
BOOT_SECONDS = {"quick": 1800, "full": 7200}
FUZZ_SECONDS = "600"


@dataclass(frozen=True)
class Job:
    """`items` are a boot's DRIVER/SCENARIO pairs; they end its command line."""

    name: str
    argv: tuple[str, ...]
    items: tuple[str, ...] = ()

    def command(self) -> list[str]:
        argv = list(self.argv)
        if any(item.startswith("ours/") for item in self.items):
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


def boot(line: str, suite: str) -> Job | None:
    words = line.split()
    if len(words) < 4 or words[1] not in ("quick", "brief", "full"):
        raise LabError("tests/scenarios/boots: not 'name quick|brief|full drivers scenarios': "
                       + line)
    name, belongs_to, drivers, scenarios, *options = words
    chosen = items(drivers.split(","), scenarios.split(","), suite)
    if belongs_to != "quick" and suite == "quick":
        return None
    depth = "quick" if belongs_to == "brief" else suite
    argv = (LAB, "run", "--driver", "none", "--timeout", str(BOOT_SECONDS[suite]),
            "--logs", str(BUILD / "logs" / name), *options,
            "--", "env", f"SUITE={depth}", "lab-scenarios")
    return Job(name, argv, chosen)


def fuzzers() -> list[Job]:
    seconds = os.environ.get("FUZZ_SECONDS") or FUZZ_SECONDS
    if not re.fullmatch(r"[1-9][0-9]{0,5}", seconds):
        raise LabError(f"FUZZ_SECONDS must be from 1 to 999999, not '{seconds}'")
    names = [path.stem.removesuffix("_fuzzer")
             for path in sorted(CHECKOUT.glob("tools/cxsim/fuzz/*_fuzzer.c"))]
    return [Job(f"fuzz/{name}", (LAB, "exec", "--clang", "--", "tools/cxsim/fuzz/run", name,
                                 seconds, "/build/fuzz")) for name in names]


def deliveries() -> list[Job]:
    """What an owner gets: the package, `make install` and the manual."""
    scripts = CHECKOUT / "scripts"
    return [Job("install/package", (str(scripts / "test-package"),)),
            Job("install/make", (LAB, "exec", "--", "tests/install/make-install")),
            Job("docs", (str(scripts / "workshop"), "--tap", "docs"))]


def builds() -> list[Job]:
    """lint/kbuild does the same for the default kernel."""
    variables = {"6.1": (), "latest": (), "arm64": (), "clang": ("CC=clang",)}
    return [*(Job(f"build/{kernel}", (LAB, "exec", "--kernel", kernel, "--", "tests/builds/clean",
                                      *variables[kernel])) for kernel in variables),
            Job("build/refusals", (LAB, "exec", "--", "tests/builds/refusals"))]


def jobs(suite: str) -> list[Job]:
    """The boots come first: they take longest, and one may have a kernel to build."""
    text = re.sub(r",\\\n\s*", ",", (SCENARIOS / "boots").read_text())
    table = text.replace("\\\n", " ").splitlines()
    found = [job for line in table
             if line.strip() and not line.startswith("#") and (job := boot(line, suite))]
    found.append(Job("model", (LAB, "exec", "--", "timeout", "900", "make", "-s", "-C",
                               "tools/cxsim", "O=/build/model-tests", "check")))
    if suite == "full":
        found += builds() + deliveries() + fuzzers()
    for path in sorted(CHECKOUT.glob("tests/lab/test_*.py")):
        found.append(Job(f"lab/{path.stem.removeprefix('test_')}",
                         (sys.executable, str(path.with_name("run.py")), path.stem)))
    return found + [Job(f"lint/{name}", (str(CHECKOUT / "scripts/lint"), "--only", name))
                    for name in lint.LINTERS]


def matches(pattern: str, name: str) -> bool:
    """Whether each part of the pattern is in the name, in order: cx2/verbs, say."""
    parts = iter(name.split("/"))
    return all(part in parts for part in pattern.split("/"))


def select(all_jobs: Sequence[Job], patterns: Sequence[str]) -> list[Job]:
    for pattern in patterns:
        if not any(matches(pattern, name) for job in all_jobs for name in job.names()):
            raise LabError(f"no test is named {pattern}; see scripts/test --list [--full]")

    # Or guest/debug/verbs would also choose the scenario of that name in guest/debug/eth.
    whole = {job.name for job in all_jobs}

    def wanted(name: str) -> bool:
        return not patterns or any(f"{name}/".startswith(f"{pattern}/") if pattern in whole
                                   else matches(pattern, name) for pattern in patterns)

    return [replace(job, items=tuple(item for item in job.items if wanted(f"{job.name}/{item}")))
            for job in all_jobs if any(map(wanted, job.names()))]
