# SPDX-License-Identifier: GPL-2.0
"""Tiers, names across tiers, shards, and going on after a stop."""

import signal
import subprocess
import time

from support import CHECKOUT, SECONDS, Case

from cxlab import choose, plan

# Stands in for unittest's runner: logs its start, and waits while a file tells it to.
FAKE_RUNNER = """
import pathlib, sys, time
name = sys.argv[1].removeprefix("test_")
with open("build/started", "a") as log:
    print(name, file=log)
while pathlib.Path(f"build/hold-{name}").exists():
    time.sleep(0.05)
print("1..1")
print("not ok 1 - it" if name == "b" else "ok 1 - it")
"""
TOTAL = "3 passed, 1 failed"


def names(jobs):
    return [name for job in jobs for name in job.names()]


class Tiers(Case):
    def test_each_tier_includes_the_one_before(self):
        check, quick, full = (set(names(plan.jobs(tier))) for tier in plan.TIERS)
        self.assertLess(check, quick)
        self.assertLess(quick, full)

    def test_make_check_is_lint_the_model_and_one_boot(self):
        jobs = plan.jobs("check")
        self.assertEqual({job.name.partition("/")[0] for job in jobs}, {"guest", "model", "lint"})
        self.assertEqual(sum(bool(job.items) for job in jobs), 1)

    def test_make_test_runs_kunit_and_a_card_under_lockdep_and_builds_no_other_kernel(self):
        own, = [job for job in plan.jobs("quick") if "--kernel" in job.argv]
        self.assertEqual(own.argv[own.argv.index("--kernel") + 1], "lockdep")
        self.assertLess({"ours/kunit", "ours/kverbs"}, set(own.items))
        self.assertEqual(own.items[-1], "ours/checkers")

    def test_a_name_is_found_in_the_first_tier_that_has_it(self):
        for tier, pattern, expected, suite in [
                ("check", "cx3/ours/verbs", "guest/cx3/ours/verbs", "quick"),
                ("check", "exhaustion", "guest/exhaustion/ours/exhaustion", "full"),
                ("quick", "ours/kunit", "guest/lockdep/ours/kunit", "quick"),
                ("quick", "kunit/none/kunit", "kunit/none/kunit", "full"),
                ("full", "cx3/ours/verbs", "guest/cx3/ours/verbs", "full")]:
            job, = choose.jobs(tier, [pattern])
            self.assertEqual(job.names(), [expected])
            self.assertIn(f"SUITE={suite}", job.argv)

    def test_names_from_two_tiers_share_a_boot(self):
        job, = choose.jobs("quick", ["cx3/intree/perftest", "cx3/ours/diags"])
        self.assertEqual(job.items, ("ours/diags", "intree/perftest"))

    def test_shards_have_each_job_once(self):
        jobs = plan.jobs("full")
        for count in 1, 2, 7, len(jobs):
            shards = [choose.shard(jobs, number, count) for number in range(1, count + 1)]
            self.assertCountEqual(sum(shards, []), jobs)
            self.assertLessEqual(max(map(len, shards)) - min(map(len, shards)), 1)

    def test_a_wrong_shard_is_refused(self):
        for shard in "0/2", "3/2", "1", "1/0", "a/b", "1/2 3", "-1/2":
            done = self.call("make", "-C", CHECKOUT, "test-full", "T=--list", f"SHARD={shard}")
            self.assert_fails(done, 2, "is not K/N")
        done = self.call(CHECKOUT / "scripts/test", "--shard", "1/2", "model")
        self.assert_fails(done, 125, "cannot make 2 shards")


class Resuming(Case):
    def setUp(self):
        super().setUp()
        files = {f"tests/host/lab/test_{name}.py": "" for name in "abc"}
        self.root = self.private_checkout({
            **files, "tests/host/lab/run.py": FAKE_RUNNER, "tests/scenarios/boots": "",
            ".gitignore": "build\n__pycache__\n"})
        self.commit()
        (self.root / "build").mkdir()
        self.log = self.root / "build/started"
        self.argv = [self.root / "scripts/test", "--full", "-j1", "lab"]

    def commit(self):
        subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit",
                        "-q", "--allow-empty", "-m", "test"], cwd=self.root, check=True)

    def stop_in(self, name):
        hold = self.root / f"build/hold-{name}"
        hold.touch()
        self.log.write_text("")
        with subprocess.Popen(self.argv, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as runner:
            deadline = time.monotonic() + SECONDS
            while (name not in self.log.read_text().split() and runner.poll() is None
                   and time.monotonic() < deadline):
                time.sleep(0.05)
            runner.send_signal(signal.SIGINT)
        self.assertEqual(runner.returncode, 130)
        hold.unlink()

    def assert_runs(self, started, total, *options):
        self.log.write_text("")
        done = self.call(*self.argv, *options)
        self.assertEqual(self.log.read_text().split(), started.split(), done.stderr)
        self.assertEqual(done.stdout.splitlines()[-1], total)
        self.assertEqual(done.returncode, int(not total.endswith(" 0 failed")))

    def test_a_stopped_run_goes_on_and_keeps_its_failure(self):
        self.stop_in("c")
        self.assert_runs("c none", TOTAL)
        self.assert_runs("a b c none", TOTAL)

    def test_any_change_starts_the_run_again(self):
        for change in (self.commit,
                       lambda: (self.root / "tests/host/lab/test_a.py").write_text("#"),
                       lambda: (self.root / "untracked").write_text("")):
            self.stop_in("b")
            change()
            self.assert_runs("a b c none", TOTAL)

    def test_fresh_starts_the_run_again(self):
        self.stop_in("b")
        self.assert_runs("a b c none", TOTAL, "--fresh")

    def test_a_run_of_the_whole_adds_up_the_shards(self):
        self.assert_runs("a c", "2 passed, 0 failed", "--shard=1/2")
        self.assert_runs("b none", "1 passed, 1 failed", "--shard=2/2")
        self.assert_runs("", TOTAL)
