# SPDX-License-Identifier: GPL-2.0
"""run.py MODULE[.CLASS[.TEST]]: unittest, with TAP for output."""

import sys
import unittest


def cases(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from cases(test)
        else:
            yield test


def main():
    tests = list(cases(unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:])))
    print(f"1..{len(tests)}")
    status = 0
    for number, test in enumerate(tests, 1):
        result = test.run(unittest.TestResult())
        name = test.id().rpartition(".")[2].removeprefix("test_").replace("_", " ")
        skip = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
        print(f"{'ok' if result.wasSuccessful() else 'not ok'} {number} - {name}{skip}", flush=True)
        for case, trace in result.errors + result.failures:
            status = 1
            for line in f"{case}\n{trace}".splitlines():
                print(f"# {line}")
    return status


sys.exit(main())
