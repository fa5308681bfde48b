#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Runs rdma-core's own tests, from Debian's package, and judges them by the list here."""

import argparse
import collections
import gzip
import importlib
import json
import os
import select
import signal
import sys
import tempfile
import time
import unittest
from pathlib import Path

SUITE = Path("/usr/share/doc/rdma-core/tests")
PASSING = Path(__file__).with_name("passing")
OTHER_HARDWARE = ("test_mlx5", "test_efa", "test_cuda")
TEST_SECONDS = 180

Outcome = collections.namedtuple("Outcome", "verdict detail")


def unpack(directory):
    """Without the suite's __init__.py, which imports the tests of all other hardware."""
    package = directory / "tests"
    package.mkdir()
    for path in SUITE.glob("*.py*"):
        if not path.name.startswith(("__init__", *OTHER_HARDWARE)):
            data = path.read_bytes()
            (package / path.name.removesuffix(".gz")).write_bytes(
                gzip.decompress(data) if path.suffix == ".gz" else data)
    sys.path[:0] = [str(directory), str(package)]
    return sorted(path.stem for path in package.glob("test_*.py"))


def load(modules, device):
    sys.argv[1:] = ["--dev", device]
    importlib.import_module("args_parser").parser.parse_args()
    tests = {}
    for module in modules:
        for group in unittest.defaultTestLoader.loadTestsFromModule(
                importlib.import_module(f"tests.{module}")):
            tests.update({test.id().removeprefix("tests."): test for test in group})
    return tests


def settled(send):
    """Query the QP after each send: a firmware command, so that the card has seen the doorbell.

    test_resize_cq posts six sends, shrinks the CQ at once, and expects the provider's EINVAL.
    If two of the sends have not completed yet, the firmware fails the resize instead, with
    ENOMEM. A model that shares a CPU can be that late, under either driver.
    """
    def send_and_query(resources, *args, **kwargs):
        send(resources, *args, **kwargs)
        resources.qp.query(0)
    return send_and_query


def run_here(test, settle):
    if settle:
        utilities = importlib.import_module("tests.utils")
        utilities.send = settled(utilities.send)
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)
    if not result.wasSuccessful():
        return Outcome("fail", "".join(text for _, text in result.errors + result.failures))
    if result.skipped:
        return Outcome("skip", result.skipped[0][1])
    return Outcome("pass", "")


def run_forked(test, settle=False):
    """pyverbs can crash on the objects that an earlier test left behind."""
    with tempfile.TemporaryFile("w+") as report, tempfile.TemporaryFile("w+") as output:
        child = os.fork()
        if not child:
            try:
                os.setpgid(0, 0)
                os.dup2(output.fileno(), sys.stdout.fileno())
                os.dup2(output.fileno(), sys.stderr.fileno())
                json.dump(run_here(test, settle), report)
                report.flush()
            finally:
                os._exit(0)

        handle = os.pidfd_open(child)
        ended = select.select([handle], [], [], TEST_SECONDS)[0]
        os.close(handle)
        os.killpg(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        report.seek(0)
        output.seek(0)
        if text := report.read():
            outcome = Outcome(*json.loads(text))
        else:
            outcome = Outcome("fail", f"ended with {status}\n" if ended else
                              f"still ran after {TEST_SECONDS} s\n")
        if outcome.verdict == "fail":
            return Outcome("fail", outcome.detail + output.read())
        return outcome


def read_pinned(adapter):
    """Maps each test that is listed for the adapter to the other words of its line."""
    rows = [line.split() for line in PASSING.read_text().splitlines()]
    return {row[0]: row[2:] for row in rows
            if row and not row[0].startswith("#") and adapter in row[1].split(",")}


class Tap:
    def __init__(self):
        self.count = 0

    def result(self, name, complaint):
        self.count += 1
        print(f"{'not ok' if complaint else 'ok'} {self.count} - {name}")
        for line in complaint.splitlines():
            print(f"# {line}")

    def finish(self):
        print(f"1..{self.count}")


def judge_pinned(tests, pinned, tap):
    counts = collections.Counter()
    for name, marks in pinned.items():
        outcome = (run_forked(tests[name], "settle" in marks) if name in tests else
                   Outcome("missing", ""))
        counts[outcome.verdict] += 1
        tap.result(name, "" if outcome.verdict == "pass" else ": ".join(outcome))
    return counts


def judge_others(tests, tap):
    """These must skip: one that passes has to be pinned."""
    counts = collections.Counter()
    surprises = ""
    for name, test in tests.items():
        outcome = run_forked(test)
        counts[outcome.verdict] += 1
        if outcome.verdict != "skip":
            surprises += f"{name}: {outcome.verdict}: {outcome.detail}\n"
    tap.result("each test that is not pinned skips", surprises)
    return counts


def judge(modules, options):
    pinned = read_pinned(options.adapter)
    if not pinned:
        sys.exit(f"no test is pinned for {options.adapter}")
    if options.quick:
        pinned = {name: marks for name, marks in pinned.items() if "quick" in marks}
        modules = sorted({name.partition(".")[0] for name in pinned})

    tap = Tap()
    tests = load(modules, options.device)
    counts = judge_pinned(tests, pinned, tap)
    if not options.quick:
        others = {name: test for name, test in tests.items() if name not in pinned}
        counts += judge_others(others, tap)
    print(f"# rdma-core: {counts['pass']} pass, {counts['skip']} skip, {counts['fail']} fail")
    tap.finish()


def survey(modules, options):
    for name, test in load(modules, options.device).items():
        if name.startswith(tuple(options.survey) or ""):
            start = time.monotonic()
            outcome = run_forked(test)
            print(f"{outcome.verdict} {name} {time.monotonic() - start:.1f} s {outcome.detail}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device")
    parser.add_argument("adapter", help="whose pinned tests apply, such as cx3 or cx3pro/eth")
    parser.add_argument("--quick", action="store_true", help="only the tests marked as quick")
    parser.add_argument("--survey", nargs="*", metavar="PREFIX",
                        help="judge nothing: print the outcome of these tests, or of all")
    options = parser.parse_args()

    # A child must not inherit text that is still to be written.
    sys.stdout.reconfigure(line_buffering=True)
    sys.dont_write_bytecode = True
    with tempfile.TemporaryDirectory() as directory:
        (judge if options.survey is None else survey)(unpack(Path(directory)), options)


if __name__ == "__main__":
    main()
