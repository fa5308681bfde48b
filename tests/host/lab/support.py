# SPDX-License-Identifier: GPL-2.0
"""What the lab's tests share."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from contextlib import suppress
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
LAB = [sys.executable, str(CHECKOUT / "scripts/lab")]
BARE = ["--adapter", "none", "--no-tests"]
SECONDS = 900
# The lab refuses a checkout in which one of its file patterns matches nothing.
PLACEHOLDERS = {"include/none.h": "", "tests/none/none.c": "", "tests/none/Kbuild": "",
                "tests/programs/Makefile": "all:\n", "tests/host/lab/test_none.py": "",
                "tools/cxsim/fuzz/none_fuzzer.c": ""}

sys.path.insert(0, str(CHECKOUT / "scripts"))


class Case(unittest.TestCase):
    def setUp(self):
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # A lab's run directory is in TMPDIR, and on the command line of all that it starts.
        self.runs = self.dir / "runs"
        self.runs.mkdir()
        self.env = {**os.environ, "TMPDIR": str(self.runs)}

    def call(self, *argv, input="", cwd=None):
        return subprocess.run(argv, input=input, capture_output=True, text=True, env=self.env,
                              cwd=cwd, timeout=SECONDS)

    def lab(self, *arguments, input=""):
        return self.call(*LAB, *arguments, input=input)

    def processes(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if bytes(self.runs) in path.read_bytes():
                    found.append(path.parent.name)
        return found

    def assert_nothing_left(self):
        self.assertEqual(self.processes(), [])
        self.assertEqual(list(self.runs.iterdir()), [])

    def assert_fails(self, done, status, message):
        self.assertRegex(done.stderr, message)
        self.assertNotIn("Traceback", done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assert_nothing_left()

    def private_checkout(self, files):
        """A repository with the lab and these files; git tracks only the latter."""
        root = self.dir / "checkout"
        shutil.copytree(CHECKOUT / "scripts", root / "scripts", dirs_exist_ok=True)
        for name, text in {**PLACEHOLDERS, **files}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        subprocess.run(["git", "init", "-q"], cwd=root, check=True, capture_output=True)
        subprocess.run(["git", "add", *files], cwd=root, check=True)
        return root
