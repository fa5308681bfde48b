# SPDX-License-Identifier: GPL-2.0
"""Runs tests/user/bench under both drivers, and prints their figures side by side."""

import argparse
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .common import BUILD, CHECKOUT, LabError, say, stop, tail


@dataclass(frozen=True)
class Boot:
    """`subjects` are the yardstick and what is held against it, as run.sh names them.

    Some rows may also have a figure for `aside`, which takes no part in the ratio.
    """

    title: str
    parts: tuple[str, ...]
    options: tuple[str, ...]
    subjects: tuple[str, str] = ("intree", "ours")
    aside: str = ""


BOOTS = [
    # Huge pages come first, while the guest's memory is in one piece.
    Boot("InfiniBand", ("huge", "small", "probe", "setup", "verbs", "kernel", "scale"),
         ("--icount",)),
    Boot("Ethernet", ("setup", "ethernet"),
         ("--icount", "--link", "eth", "--core-param", "log_num_mgm_entry_size=-1")),
    Boot("Direct verbs", ("direct",), ("--icount",), ("provider", "mlx4-direct"), "floor"),
    Boot("By the clock", ("speed",), (), ("soft-RoCE", "model")),
]
PARTS = list(dict.fromkeys(part for boot in BOOTS for part in boot.parts))
HEADINGS = {"intree": "mlx4_ib", "ours": "mlx4_rdma"}

# From a work and its measure to each subject's value
Figures = dict[tuple[str, str], dict[str, float]]


def parse(lines: Iterable[str]) -> Figures:
    figures: Figures = {}
    subject = ""
    for line in lines:
        match line.split("\t"):
            case ["# subject", name]:
                subject = name
            case ["# figure", work, measure, value]:
                figures.setdefault((work, measure), {})[subject] = float(value)
    return figures


def shown(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{round(value, 3):.3g}"


def table(boot: Boot, figures: Figures) -> list[str]:
    def row(*cells: str) -> str:
        return "{:<46}{:<18}{:>12}{:>12}{:>7}{:>7}".format(*cells).rstrip()

    lines = [row(boot.title, "", *(HEADINGS.get(name, name) for name in boot.subjects), "ratio",
                 boot.aside)]
    last = ""
    for (work, measure), values in figures.items():
        if set(values) - {boot.aside} != set(boot.subjects):
            raise LabError(f"'{work}' was measured only for {', '.join(values)}")
        theirs, ours = (values[name] for name in boot.subjects)
        if theirs or ours:
            lines.append(row("" if work == last else work, measure, shown(theirs), shown(ours),
                             f"{ours / theirs:.2f}" if theirs else "-",
                             shown(values[boot.aside]) if boot.aside in values else ""))
            last = work
    return lines


def run(boot: Boot, parts: Sequence[str]) -> Figures:
    logs = BUILD / "logs/bench" / boot.title.lower().replace(" ", "-")
    logs.mkdir(parents=True, exist_ok=True)
    say(f"{boot.title}: measuring {', '.join(parts)}")
    with (logs / "output").open("w") as out:
        lab = subprocess.Popen([str(CHECKOUT / "scripts/lab"), "run", "--adapter", "cx3pro",
                                "--modules", "--logs", str(logs), *boot.options, "--",
                                "/src/tests/user/bench/run.sh", *parts],
                               stdin=subprocess.DEVNULL, stdout=out, stderr=out)
    try:
        if lab.wait():
            raise LabError(f"the benchmark failed:\n{tail(logs / 'output')}", 1)
    finally:
        stop(lab)
    return parse((logs / "output").read_text(errors="replace").splitlines())


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"default: all of {', '.join(PARTS)}")
    wanted = parser.parse_args().parts or PARTS
    for part in wanted:
        if part not in PARTS:
            parser.error(f"'{part}' is unknown; choose from {', '.join(PARTS)}")

    for boot in BOOTS:
        if parts := [part for part in boot.parts if part in wanted]:
            print(*table(boot, run(boot, parts)), "", sep="\n", flush=True)
    print("All on a model of a ConnectX-3 Pro. Documentation/performance.rst has the method.")
    return 0
