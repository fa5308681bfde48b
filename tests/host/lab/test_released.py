# SPDX-License-Identifier: GPL-2.0
"""Each name of released-names still works. The scenario `released` checks the driver's."""

import json
import re
import sys
from pathlib import Path

from support import CHECKOUT, Case

from cxlab import build, choose, plan, rootfs
from cxlab.common import settings

NAMES = [line.split("\t") for line in settings(Path(__file__).with_name("released-names"))]
WITH_A_MODEL = """
mkfifo /tmp/ready
cxsim --adapter cx3pro --socket /tmp/card --control /tmp/control >/tmp/ready &
read -r _ </tmp/ready
cxctl --socket /tmp/control "$@"
"""


def keys(value, prefix=""):
    for key, inner in value.items():
        yield prefix + key
        if isinstance(inner, dict):
            yield from keys(inner, f"{prefix}{key}.")


class Released(Case):
    def released(self, kind):
        names = {name for line in NAMES if line[0] == kind for name in line[1].split()}
        self.assertTrue(names, kind)
        return names

    def assert_kept(self, kind, present):
        self.assertEqual(self.released(kind) - set(present), set(), f"gone from {kind}")

    def output(self, *argv):
        done = self.call(*argv)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_help_names_all(self, kind, *argv):
        self.assert_kept(kind, re.findall(r"[\w.-]*\w", self.output(*argv, "--help")))

    def in_rootfs(self, *argv):
        build.programs(rootfs.get(), "tools/cxsim")
        return sys.executable, CHECKOUT / "scripts/lab", "exec", "--", *argv

    def cxctl(self, command):
        return self.output(*self.in_rootfs("sh", "-ec", WITH_A_MODEL, "sh", command))

    def test_make_targets(self):
        rules = self.output("make", "-C", CHECKOUT, "--print-data-base", "--dry-run", "help")
        # A name that is only in .PHONY has no recipe.
        self.assert_kept("make", re.findall(r"(?m)^([\w.-]+):.*\n(?:#.*\n)*\t", rules))

    def test_commands_and_options_of_the_scripts_and_of_mlx4_rdma(self):
        commands = {kind for kind, _ in NAMES if kind.startswith(("scripts/", "tools/"))}
        self.assertIn("scripts/lab run", commands)
        for command in commands:
            program, *words = command.split()
            self.assert_help_names_all(command, sys.executable, CHECKOUT / program, *words)

    def test_commands_of_a_guest(self):
        self.assert_kept("guest", (path.name for path in CHECKOUT.glob("scripts/guest/bin/*")))

    def test_names_of_tests(self):
        tiers = [plan.jobs("quick"), plan.jobs("full")]
        for name in self.released("T"):
            self.assertTrue(choose.by_name(tiers, [name]), name)

    def test_options_and_commands_of_the_model(self):
        for program in "cxsim", "cxctl":
            self.assert_help_names_all(f"{program} option", *self.in_rootfs(program))
        commands = re.findall(r"(?m)^[a-z]+(?: [a-z-]+(?= ))?", self.cxctl("help"))
        self.assert_kept("cxctl", (command.replace(" ", ":") for command in commands))

    def test_counters_of_the_model(self):
        for command in "counters", "objects":
            self.assert_kept(f"cxctl {command}", keys(json.loads(self.cxctl(command))))
