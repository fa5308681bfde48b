# SPDX-License-Identifier: GPL-2.0
"""mlx4-rdma run, with an empty library in the shim's place."""

import shutil
import signal
import sys

from support import CHECKOUT, Case


class Run(Case):
    def install(self, name):
        home = self.dir / name
        shutil.copytree(CHECKOUT / "tools/mlx4-rdma", home)
        self.shim = home / "preload-dmabuf.so"
        self.shim.touch()
        self.command = [sys.executable, str(home / "mlx4-rdma"), "run"]

    def setUp(self):
        super().setUp()
        self.install("home")

    def test_the_program_gets_its_arguments_and_the_shim(self):
        self.env["LD_PRELOAD"] = "libm.so.6"
        script = 'echo "$LD_PRELOAD" "$@"; exit 7'
        for separator in [], ["--"]:
            done = self.call(*self.command, *separator, "sh", "-c", script, "sh", "--help", "--",
                             "$(a b)")
            self.assertEqual(done.stdout, f"libm.so.6:{self.shim} --help -- $(a b)\n")
            self.assertEqual(done.returncode, 7)

    def test_the_environment_gains_nothing_else(self):
        for given in {}, {"LC_CTYPE": "C", "LINES": "a=b\nc", "EMPTY": ""}:
            self.env = given
            entries = self.call(*self.command, "env", "-0").stdout.split("\0")[:-1]
            self.assertEqual(dict(entry.split("=", 1) for entry in entries),
                             {**given, "LD_PRELOAD": str(self.shim)})

    def test_the_program_can_die_of_sigpipe(self):
        done = self.call(*self.command, "sh", "-c", "kill -PIPE $$")
        self.assertEqual(done.returncode, -signal.SIGPIPE)

    def test_what_cannot_start_is_named(self):
        self.assert_fails(self.call(*self.command), 2, "name the program")
        self.assert_fails(self.call(*self.command, ""), 2, "name the program")
        self.assert_fails(self.call(*self.command, "no-such"), 127, "cannot run no-such: No such")
        self.assert_fails(self.call(*self.command, str(self.shim)), 126, "Permission denied")
        self.shim.unlink()
        self.assert_fails(self.call(*self.command, "true"), 125, "preload-dmabuf.so is missing")
        self.install("a home")
        self.assert_fails(self.call(*self.command, "true"), 125, "LD_PRELOAD cannot hold")
