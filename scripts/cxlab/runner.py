# SPDX-License-Identifier: GPL-2.0
"""Runs the jobs, two at a time, and counts their results."""

import argparse
import re
import subprocess
import time
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing

from . import choose, plan, rootfs, tap
from .common import BUILD, CHECKOUT, PROGRESS_SECONDS, say, stop, tail
from .journal import Journal
from .tap import Result, Verdict

POLL_SECONDS = 0.2


class Run:
    def __init__(self, job: plan.Job) -> None:
        self.job = job
        self.log = BUILD / "logs" / job.name / "output"
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.started = time.monotonic()
        with self.log.open("w") as out:
            self.process = subprocess.Popen(job.command(), stdin=subprocess.DEVNULL, stdout=out,
                                            stderr=out, cwd=CHECKOUT)

    def results(self) -> list[Result]:
        lines = self.log.read_text(errors="replace").splitlines()
        if self.job.items:
            return tap.parse_boot(self.job.name, self.job.items, lines, self.process.returncode)
        return tap.parse(self.job.name, lines, self.process.returncode)


def summary(results: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{counts[verdict]} {verdict.value}" for verdict in Verdict
                     if counts[verdict] or verdict is not Verdict.SKIP)


def report(job: plan.Job, results: Sequence[Result], when: str, verbose: bool) -> None:
    for result in results:
        if verbose or result.verdict is not Verdict.PASS:
            print(result.verdict.name, result.name)
            for note in result.notes:
                print(f"    {note}")
    print(f"{job.name}: {summary(results)} {when}", flush=True)


def finished_runs(jobs: Sequence[plan.Job], width: int) -> Generator[Run, None, None]:
    waiting = list(jobs)
    running: list[Run] = []
    last_word = time.monotonic()
    try:
        while waiting or running:
            while waiting and len(running) < width:
                running.append(Run(waiting.pop(0)))
            time.sleep(POLL_SECONDS)
            for run in [run for run in running if run.process.poll() is not None]:
                running.remove(run)
                yield run
            if time.monotonic() > last_word + PROGRESS_SECONDS:
                last_word = time.monotonic()
                for run in running:
                    say(f"{run.job.name} is at: {tail(run.log, 1)}")
    finally:
        for run in running:
            stop(run.process)


def run_all(jobs: Sequence[plan.Job], options: argparse.Namespace,
            journal: Journal | None) -> list[Result]:
    total = []
    waiting = []
    for job in jobs:
        if journal and (results := journal.load(job)):
            report(job, results, "in an earlier run", options.verbose)
            total += results
        else:
            waiting.append(job)
    with closing(finished_runs(waiting, options.jobs)) as runs:
        for run in runs:
            results = run.results()
            if journal:
                journal.store(run.job, results)
            report(run.job, results, f"in {time.monotonic() - run.started:.0f} s", options.verbose)
            total += results
    return total


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9][0-9]{0,3})/([1-9][0-9]{0,3})", text)
    if not match or int(match[1]) > int(match[2]):
        raise argparse.ArgumentTypeError(f"'{text}' is not K/N, with K from 1 to N")
    return int(match[1]), int(match[2])


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/test")
    tier = parser.add_mutually_exclusive_group()
    tier.add_argument("--check", dest="tier", action="store_const", const="check",
                      help="only lint, the model's tests and one short boot")
    tier.add_argument("--full", dest="tier", action="store_const", const="full",
                      help="add the long tests, and go on where such a run was stopped")
    parser.set_defaults(tier="quick")
    parser.add_argument("--shard", type=parse_shard, metavar="K/N", help="run part K of N")
    parser.add_argument("--fresh", action="store_true", help="take no result from an earlier run")
    parser.add_argument("--list", action="store_true", help="print the names, and run nothing")
    parser.add_argument("-v", "--verbose", action="store_true", help="print passes too")
    parser.add_argument("-j", "--jobs", type=int, choices=range(1, 9), default=2, metavar="N",
                        help="run N jobs at once; default 2, at most 8")
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="a stage, a test, or parts of a name, such as cx2/ours/verbs")
    return parser.parse_args()


def main() -> int:
    options = parse()
    chosen = choose.jobs(options.tier, options.names)
    jobs = choose.shard(chosen, *options.shard) if options.shard else chosen
    if options.list:
        print("\n".join(name for job in jobs for name in job.names()))
        return 0

    rootfs.get()
    journal = Journal(chosen) if options.tier == "full" else None
    if journal and options.fresh:
        journal.forget(jobs)
    results = run_all(jobs, options, journal)
    # A shard's results stay, for a later run of the whole to add up.
    if journal and not options.shard:
        journal.forget(jobs)
    failed = [result.name for result in results if result.verdict is Verdict.FAIL]
    if failed:
        print("\nFailed, with logs in build/logs:", *failed, sep="\n    ")
    print(summary(results))
    return 1 if failed else 0
