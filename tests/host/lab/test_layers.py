# SPDX-License-Identifier: GPL-2.0
"""The layers linter passes what points down, and catches each kind of reference that points up."""

from support import CHECKOUT, Case

from cxlab import layers

TREE = layers.Tree("driver", ("*.[ch]", "verbs/", "cmd.[ch]", "hw/ util/"),
                   exempt="compat/ shared.h")
UPPER = """int qp_limit = 8;
const struct ops qp_ops[] = {
\t{ .create = create_qp },
};
static int helper(void)
{
\treturn 0;
}

int __printf(1, 2)
create_qp(const char *format,
\t  ...)
{
\tint err = helper();

out:
\treturn err;
}
"""
CLEAN = {
    "main.c": '#include "verbs/verbs.h"\nint probe(void)\n{\n\treturn create_qp("");\n}\n',
    "shared.h": '#include "verbs/verbs.h"\nint create_qp(const char *format, ...);\n',
    "verbs/verbs.h": "static inline void stub(void) { }\nstatic inline int qpn_of(void)\n{\n}\n",
    "verbs/qp.c": UPPER,
    "cmd.c": "int run_command(void)\n{\n\treturn build_wqe();\n}\n",
    "hw/wqe.c": "int build_wqe(void)\n{\n\treturn 0;\n}\n",
    "compat/old.c": "int adapt(void)\n{\n\treturn probe();\n}\n",
}


def function(statement):
    return f"void sample(void)\n{{\n\t{statement};\n}}\n"


class Layers(Case):
    def findings(self, files):
        for name, text in {**CLEAN, **files}.items():
            path = self.dir / TREE.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return list(layers.check(self.dir, TREE))

    def assert_caught(self, text, line, what, name="hw/sample.c"):
        self.assertEqual(self.findings({name: text}),
                         [f"driver/{name}:{line}: {what}, which is in a higher layer"])

    def assert_passes(self, text, name="hw/sample.c"):
        self.assertEqual(self.findings({name: text}), [])

    def test_a_call_that_points_up_is_caught_without_an_include(self):
        self.assert_caught("/*\n * Two lines\n */\n" + function('create_qp("")'), 6,
                           "uses create_qp of verbs/qp.c")

    def test_an_include_that_points_up_is_caught(self):
        self.assert_caught('\n#include "verbs/verbs.h"\n', 2, "includes verbs/verbs.h")
        self.assert_caught('#include "../verbs/verbs.h"\n', 1, "includes verbs/verbs.h")

    def test_a_function_pointer_in_a_table_is_caught(self):
        self.assert_caught("static const struct ops ops = {\n\t.create = create_qp,\n};\n", 2,
                           "uses create_qp of verbs/qp.c")
        self.assert_caught("static struct {\n\tvoid *run;\n} ops[] = {\n\t{ probe },\n};\n", 4,
                           "uses probe of main.c")

    def test_a_variable_of_a_higher_layer_is_caught(self):
        self.assert_caught(function("qp_limit++"), 3, "uses qp_limit of verbs/qp.c")
        self.assert_caught(function("install(qp_ops)"), 3, "uses qp_ops of verbs/qp.c")

    def test_an_inline_function_reached_through_a_shared_header_is_caught(self):
        self.assert_caught('#include "shared.h"\n' + function("qpn_of()"), 4,
                           "uses qpn_of of verbs/verbs.h")

    def test_a_call_in_a_macro_or_a_disabled_branch_is_caught(self):
        self.assert_caught("#define START() \\\n\tprobe()\n", 2, "uses probe of main.c")
        self.assert_caught("#if 0\n" + function("probe()") + "#endif\n", 4, "uses probe of main.c")

    def test_a_file_at_the_top_can_be_a_lower_layer(self):
        self.assert_caught(function("probe()"), 3, "uses probe of main.c", name="cmd.h")

    def test_a_file_in_no_layer_is_caught(self):
        self.assertEqual(self.findings({"sriov/proxy.c": ""}),
                         ["driver/sriov/proxy.c: is in no layer of scripts/cxlab/layers.py"])

    def test_a_file_may_use_its_own_layer_and_exempt_files(self):
        self.assert_passes('#include "shared.h"\n' + function("build_wqe(adapt())"), "util/a.c")

    def test_comments_strings_members_tags_and_prototypes_are_no_references(self):
        self.assert_passes('/* probe()\n#include "verbs/verbs.h" */\nint probe(void);\n'
                           "struct ops {\n\tint (*probe)(void);\n};\n"
                           + function('struct probe *a = log("probe()", b->probe, c.probe)'))

    def test_static_and_local_names_of_a_higher_layer_are_no_references(self):
        self.assert_passes(function("int helper, err"))
        self.assert_passes("static int probe(void)\n{\n}\n" + function("probe()"))

    def test_each_place_in_the_table_has_files(self):
        for tree in layers.TREES:
            root = CHECKOUT / tree.root
            names = [str(path.relative_to(root)) for path in root.rglob("*.[ch]")]
            for place in " ".join([*tree.layers, tree.exempt]).split():
                self.assertTrue(any(layers.is_in(name, place) for name in names), place)

    def test_lint_fails_on_a_call_injected_in_the_model(self):
        lower = "tools/cxsim/base/sample.c"
        root = self.private_checkout({
            "tools/cxsim/card/card.c": "void card_reset(void)\n{\n}\n", lower: function("")})
        done = self.call(root / "scripts/lint", "--only", "layers")
        self.assertEqual((done.stdout, done.returncode), ("ok 1 - layers\n1..1\n", 0))
        (root / lower).write_text(function("card_reset()"))
        done = self.call(root / "scripts/lint", "--only", "layers")
        self.assertRegex(done.stdout, f"^not ok 1 - layers\n# {lower}:3: uses card_reset of ")
        self.assertEqual(done.returncode, 1)
