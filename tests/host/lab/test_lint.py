# SPDX-License-Identifier: GPL-2.0
"""Each linter passes a clean file, and catches one fault injected in it."""

from support import Case

DRIVER = "drivers/infiniband/hw/mlx4_rdma"
KBUILD = {"Kbuild": f"obj-m := {DRIVER}/sample.o\n"}
MODULE = """// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

static __be32 wire;

static int __init sample_init(void)
{
\twire = cpu_to_be32(1);
\treturn 0;
}
module_init(sample_init);
MODULE_DESCRIPTION("A sample");
MODULE_LICENSE("GPL");
"""
PROGRAM = """// SPDX-License-Identifier: GPL-2.0
int main(void)
{
\tuint32_t sum = 1 + 2;

\treturn sum;
}
"""
FAULT = """[wire_is_two]
group = "ib"
file = "main.c"
find = "cpu_to_be32(1)"
replace = "cpu_to_be32(1 + PLANTED)"
trigger = "reload"
says = "two"
"""
PLANTED = {f"{DRIVER}/main.c": MODULE, f"{DRIVER}/tests/fixture.c": MODULE,
           "tests/planted/sample.toml": FAULT,
           "tests/scenarios/boots": "guest/planted full ours planted --planted ib\n"}
PYTHON = "def double(number: int) -> int:\n    return 2 * number\n"


class Lint(Case):
    def inject(self, linter, name, clean, good, bad, message, others=None):
        root = self.private_checkout({name: clean, **(others or {})})
        done = self.call(root / "scripts/lint", "--only", linter)
        self.assertEqual((done.stdout, done.returncode), (f"ok 1 - {linter}\n1..1\n", 0))
        (root / name).write_text(clean.replace(good, bad))
        self.assert_found(root, linter, message)
        return root

    def assert_found(self, root, linter, message):
        done = self.call(root / "scripts/lint", "--only", linter)
        self.assertRegex(done.stdout, f"(?s)^not ok 1 - {linter}\n.*{message}")
        self.assertEqual(done.returncode, 1)

    def test_w1_catches_a_variable_that_is_only_set(self):
        self.inject("kbuild", f"{DRIVER}/sample.c", MODULE, "{\n",
                    "{\n\tint idle;\n\n\tidle = 1;\n", "unused-but-set-variable", KBUILD)

    def test_sparse_catches_a_missing_byte_swap(self):
        root = self.inject("kbuild", f"{DRIVER}/hw/sample.c", MODULE, "cpu_to_be32(1)", "1",
                           "restricted __be32", {"Kbuild": f"obj-m := {DRIVER}/hw/sample.o\n"})
        # The build is incremental, and a finding must outlast an edit of another file.
        (root / "include/none.h").write_text("\n")
        self.assert_found(root, "kbuild", "restricted __be32")

    def test_checkpatch_is_strict_with_test_programs(self):
        self.inject("checkpatch", "tests/sample/main.c", PROGRAM, "1 + 2", "1+2", "CHECK:SPACING",
                    {"tests/sample/Makefile": ""})

    def test_checkpatch_keeps_the_kernel_rules_for_the_driver(self):
        self.inject("checkpatch", f"{DRIVER}/sample.c", MODULE, "__be32", "uint32_t",
                    "PREFER_KERNEL_TYPES")

    def test_checkpatch_keeps_the_kernel_rules_for_a_nested_test_module(self):
        self.inject("checkpatch", "tests/kmod/sample/main.c", MODULE, "__be32", "uint32_t",
                    "PREFER_KERNEL_TYPES", {"tests/kmod/sample/Kbuild": ""})

    def test_a_relaxed_register_write_is_forbidden(self):
        self.inject("registers", f"{DRIVER}/sample.c", "writel(1, doorbell);\n", "writel",
                    "writel_relaxed", "sample.c:1: writel_relaxed is not ordered")

    def test_a_planted_fault_must_still_apply(self):
        root = self.inject("planted", "tests/planted/sample.toml", FAULT, "be32(1)", "be32(3)",
                           "wire_is_two: main.c has the text of 'find' 0 times", PLANTED)
        for good, bad, message in [("cpu_to_be32(1)", "wire", "'find' 2 times"),
                                   ('"ib"', '"eth"', "has --planted eth"),
                                   ("main.c", "gone.c", "the driver has no gone.c"),
                                   (" + PLANTED", "", "must depend on PLANTED"),
                                   ("says", "sais", "there is no key 'sais'"),
                                   ('"two"', '""', "'says' is missing"),
                                   ('"two"', "2", "a table of strings"),
                                   ("says", 'also = {file = "main.c"}\nsays', "'find' is missing"),
                                   ("]", "", "sample.toml: .*line 1")]:
            (root / "tests/planted/sample.toml").write_text(FAULT.replace(good, bad))
            self.assert_found(root, "planted", message)

    def test_shellcheck_catches_an_unquoted_word(self):
        root = self.inject("shellcheck", "tools/sample", '#!/bin/sh\nls "$1"\n', '"$1"', "$1",
                           "SC2086")
        # Only a pass is cached.
        self.assert_found(root, "shellcheck", "SC2086")

    def test_shellcheck_reads_a_script_again_when_what_it_sources_has_changed(self):
        self.inject("shellcheck", "tools/inner.sh", "#!/bin/sh\nexport word=1\n", "word", "other",
                    "tools/sample.*SC2154",
                    {"tools/sample": '#!/bin/sh\n# shellcheck source=tools/outer.sh\n. "$1"\n'
                                     'echo "$word"\n',
                     "tools/outer.sh": '#!/bin/sh\n# shellcheck source=tools/inner.sh\n. "$1"\n'})

    def test_flake8_catches_an_unknown_name_in_a_test(self):
        self.inject("flake8", "tests/sample.py", PYTHON, "* number", "* numbr", "F821")

    def test_mypy_catches_a_missing_annotation(self):
        self.inject("mypy", "tools/sample.py", PYTHON, "number: int", "number", "no-untyped-def")
