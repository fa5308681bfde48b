# SPDX-License-Identifier: GPL-2.0
"""What finds files by a pattern follows them into sub-folders, and fails if it finds none."""

import hashlib
import shutil
from unittest import mock

from support import CHECKOUT, Case

from cxlab import build, common, coverage
from cxlab.common import LabError

DRIVER = build.DRIVER
TWINS = {f"{DRIVER}/verbs/qp.c": "a\n", f"{DRIVER}/hw/qp.c": "b\n",
         f"{DRIVER}/tests/qp_test.c": "c\n"}


class Patterns(Case):
    def test_the_plan_fails_without_host_tests_or_fuzzers(self):
        for gone in "tests/host/lab", "tools/cxsim/fuzz":
            root = self.private_checkout({"tests/scenarios/boots": ""})
            shutil.rmtree(root / gone)
            self.assert_fails(self.call(root / "scripts/test", "--list", "--full"), 125,
                              "no file of the checkout matches")

    def test_a_build_fails_without_test_programs_or_sources(self):
        self.enterContext(mock.patch.object(common, "CHECKOUT", self.dir))
        self.assertRaisesRegex(LabError, "matches tests/.*Makefile", build.test_programs, None)
        self.assertRaisesRegex(LabError, "matches Kbuild", build.mirror_sources, self.dir)

    def test_kbuild_fails_without_test_modules(self):
        done = self.lab("exec", "--", "sh", "-c", "cp --parents -r Kbuild drivers /tmp && "
                        "make -C $KDIR M=/tmp CONFIG_MLX4_RDMA_TESTS=m modules")
        self.assert_fails(done, 2, "no test module is in tests/")

    def test_coverage_keeps_files_of_one_name_apart_and_leaves_out_the_tests(self):
        root = self.private_checkout(TWINS)
        self.enterContext(mock.patch.object(common, "CHECKOUT", root))
        digest = hashlib.sha256(b"a\n").hexdigest()
        (self.dir / "sums").write_text(f"{digest}  verbs/qp.c\n{digest}  hw/qp.c\n")
        self.assertEqual(set(coverage.sources("*.c")), {"verbs/qp.c", "hw/qp.c"})
        self.assertEqual(coverage.unchanged_files(self.dir), {"verbs/qp.c"})
        self.assertEqual(coverage.driver_name(f"/build/x/{DRIVER}/tests/../hw/qp.c"), "hw/qp.c")
        self.assertRaisesRegex(LabError, "no gcov data", list, coverage.counts(self.dir))
        shutil.rmtree(root / "drivers")
        self.assertRaisesRegex(LabError, "no file", coverage.sources, "*.c")

    def test_the_source_for_dkms_has_the_sub_folders_but_not_the_tests(self):
        root = self.private_checkout({**TWINS, "Kbuild": "",
                                      "dkms.conf": (CHECKOUT / "dkms.conf").read_text()})
        self.env |= {"PREFIX": "/usr", "DESTDIR": str(self.dir / "to")}
        self.assertEqual(self.call(root / "scripts/install", "source", cwd=root).returncode, 0)
        installed, = self.dir.glob(f"to/usr/src/*/{DRIVER}")
        self.assertEqual({str(path.relative_to(installed)) for path in installed.rglob("*.c")},
                         {"verbs/qp.c", "hw/qp.c"})
        shutil.rmtree(root / "drivers")
        self.assertNotEqual(self.call(root / "scripts/install", "source", cwd=root).returncode, 0)
