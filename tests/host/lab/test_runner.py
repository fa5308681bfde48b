# SPDX-License-Identifier: GPL-2.0
"""The runner counts as a pass only what has passed."""

from support import CHECKOUT, Case

from cxlab import choose, plan, runner, tap
from cxlab.common import LabError

OUTPUTS = [
    ("1..2|ok 1 - a|ok 2 - b", 0, "2 passed, 0 failed"),
    ("1..1|ok 1 - a|# ok - group|1..1|ok 1 - b", 0, "2 passed, 0 failed"),
    ("ok 1 - a|not ok 2 - b|1..2", 0, "1 passed, 1 failed"),
    ("ok 1 - a|not ok 2 - b|1..2", 1, "1 passed, 1 failed"),
    ("1..1|ok 1 - a # SKIP no second port", 0, "0 passed, 0 failed, 1 skipped"),
    ("1..1|ok 1 - a # SKIP", 0, "0 passed, 1 failed"),
    ("1..1|not ok 1 - a # SKIP why", 0, "0 passed, 1 failed"),
    ("1..2|ok 1 - a", 0, "1 passed, 1 failed"),
    ("ok 1 - a", 0, "1 passed, 1 failed"),
    ("1..1|ok 1 - a", 1, "1 passed, 1 failed"),
    ("1..0", 0, "0 passed, 1 failed"),
    ("okay|1..1", 0, "0 passed, 1 failed"),
]

START = ". /src/tests/scenarios/lib/common.sh\n"
SCENARIOS = {
    "good": START + "check yes true; skip later 'no card'; finish",
    "midway": START + "steps() { false; true; }; check steps steps; finish",
    "dies": START + "check yes true; exit 0",
    "hangs": START + "# timeout: 1\nsleep 999",
    "mute": "true",
}


class Runner(Case):
    def test_tap_is_counted(self):
        for output, status, expected in OUTPUTS:
            with self.subTest(output):
                results = tap.parse("job", output.split("|"), status)
                self.assertEqual(runner.summary(results), expected)

    def test_a_lab_that_fails_after_good_scenarios_is_a_failure(self):
        lines = ["=== begin ours/a", "ok 1 - a", "1..1", "=== end ours/a 0", "lab: kernel warning"]
        results = tap.parse_boot("boot", ["ours/a"], lines, 125)
        self.assertEqual(runner.summary(results), "1 passed, 1 failed")
        self.assertEqual(results[-1].notes, ["lab: kernel warning"])

    def test_a_scenario_that_never_ran_is_a_failure(self):
        results = tap.parse_boot("boot", ["ours/a"], [], 0)
        self.assertEqual(runner.summary(results), "0 passed, 1 failed")

    def test_marks_keep_a_scenario_to_a_driver_or_to_the_full_suite(self):
        drivers, words = ["ours", "intree"], ["diags@ours", "verbs@full", "abi@ours@full"]
        self.assertEqual(plan.items(drivers, words, "quick"), ("ours/diags",))
        self.assertEqual(plan.items(drivers, words, "full"),
                         ("ours/diags", "ours/verbs", "ours/abi", "intree/verbs"))
        self.assertRaises(LabError, plan.items, drivers, ["diags@our"], "full")

    def test_a_brief_boot_is_in_the_full_suite_alone_and_runs_as_a_quick_one(self):
        self.assertIsNone(plan.boot("x brief ours diags", "quick"))
        self.assertIn("SUITE=quick", plan.boot("x brief ours diags", "full").argv)
        self.assertIn("SUITE=full", plan.boot("x quick ours diags", "full").argv)

    def test_the_name_of_a_boot_chooses_that_boot_alone(self):
        jobs = [plan.Job(name, (), ("ours/verbs",)) for name in ("guest/verbs", "guest/eth")]
        self.assertEqual(choose.by_name([jobs], ["guest/verbs"]), jobs[:1])
        self.assertEqual(choose.by_name([jobs], ["verbs"]), jobs)

    def test_an_unknown_name_is_refused(self):
        done = self.call(CHECKOUT / "scripts/test", "pingpang")
        self.assert_fails(done, 125, "no test is named pingpang")

    def test_a_check_for_no_output_fails_if_its_command_does(self):
        for command, passes in [("prints_nothing true", True), ("prints_nothing false", False),
                                ("prints_nothing echo a", False), ("prints_nothing nosuch", False),
                                ("finds_nothing a /dev/null", True),
                                ("finds_nothing root /etc/passwd", False),
                                ("finds_nothing a /no/such/file", False)]:
            done = self.lab("exec", "--", "bash", "-c", f"{START}check it {command}")
            self.assertRegex(done.stdout, "^ok 1" if passes else "^not ok 1", command)

    def test_scenarios_that_die_hang_or_say_nothing_fail(self):
        files = {f"tests/scenarios/{name}.sh": text for name, text in SCENARIOS.items()}
        library = "tests/scenarios/lib/common.sh"
        files[library] = (CHECKOUT / library).read_text()
        files["tests/scenarios/boots"] = f"guest/x quick none {','.join(SCENARIOS)} --adapter none"
        done = self.call(self.private_checkout(files) / "scripts/test", "guest")
        for line in ("SKIP guest/x/none/good: later (no card)", "FAIL guest/x/none/midway: steps",
                     "FAIL guest/x/none/dies: 1 results, no plan (status 0)",
                     "FAIL guest/x/none/hangs: no result (status 124)",
                     "FAIL guest/x/none/mute: no result (status 0)"):
            self.assertIn(line + "\n", done.stdout)
        self.assertEqual(done.stdout.splitlines()[-1], "2 passed, 4 failed, 1 skipped")
        self.assertEqual(done.returncode, 1)
