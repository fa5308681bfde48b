# SPDX-License-Identifier: GPL-2.0
"""The lab as a tool for another project: its file of options, its packages, and its cache."""

import contextlib
import fcntl
import os
import sys
from unittest import mock

from support import CHECKOUT, LAB, Case

from cxlab import options
from cxlab.common import LabError

# Version 1 of the format. Later versions must read this text, so never edit it.
FORMAT_1 = """version = 1
hosts = 3
share = "sub"
adapter = "cx3pro"
kernel = 6.1
package = ["cmake", "gdb"]
env = "A=b c"
iommu = true
sm = false
ipoib = false
pcap = "out.pcap"
pcap-limit = "1M"
clang = true
"""


class Config(Case):
    def setUp(self):
        super().setUp()
        self.project = self.dir / "project"
        (self.project / "sub").mkdir(parents=True)

    def parse(self, content, action="run", *words, directory=None):
        path = self.project / "cxlab.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with contextlib.chdir(directory or self.project):
            return options.parse([action, *words, "--", "true"])

    def test_a_file_of_version_1_holds_each_kind_of_option(self):
        got = self.parse(FORMAT_1)
        self.assertEqual((got.hosts, got.share, got.adapter, got.kernel, got.packages),
                         (3, self.project / "sub", "cx3pro", "6.1", ["cmake", "gdb"]))
        self.assertEqual((got.environment, got.iommu, got.sm, got.ipoib, got.pcap_limit),
                         (["A=b c"], True, False, False, 1 << 20))

    def test_exec_takes_its_own_options_from_the_same_file(self):
        got = self.parse(FORMAT_1, "exec")
        self.assertEqual((got.share, got.packages, got.extras),
                         (self.project / "sub", ["cmake", "gdb"], ["clang"]))

    def test_the_command_line_overrides_a_value_and_adds_to_a_list(self):
        got = self.parse(FORMAT_1, "run", "--hosts", "1", "--package", "jq")
        self.assertEqual((got.hosts, got.packages), (1, ["cmake", "gdb", "jq"]))
        self.assertEqual(self.parse(FORMAT_1, "run", "--config", "").hosts, 1)

    def test_a_path_is_relative_to_the_file(self):
        got = self.parse(FORMAT_1, "run", "--config", "project/cxlab.toml", directory=self.dir)
        self.assertEqual((got.share, got.pcap), (self.project / "sub", self.project / "out.pcap"))

    def test_the_way_of_saving_changes_nothing(self):
        retyped = FORMAT_1.replace("hosts", "Hosts").replace("pcap-limit", "PCAP_LIMIT")
        saved = "\ufeff" + retyped.replace("\n", " \r\n\r\n")
        self.assertEqual(self.parse(saved), self.parse(FORMAT_1))

    def test_a_mistake_names_the_file_and_the_cause(self):
        for content, message in [
                ("hots = 2", "'hots' is no option"), ("hosts = 9", "--hosts: '9' is not a number"),
                ("no-hosts = 2", "'no-hosts' is no option"), ("hosts = [1]", "not a list"),
                ("hosts = true", "a string or a number"), ("iommu = 1", "true or false"),
                ("\nhosts 2", "line 2"), ('share = "gone"', "'gone' is not a directory"),
                ("version = 2", "reads version 1, not 2"), ("[run]", "'run' is no option"),
                ("hosts = 2".encode("utf-16"), "save it as UTF-8")]:
            with self.assertRaisesRegex(LabError, f"^cxlab.toml: .*{message}"):
                self.parse(content)

    def test_a_variable_without_a_value_has_the_hosts(self):
        with mock.patch.dict(os.environ, {"HERE": "a=b"}):
            got = self.parse("", "run", "--env", "HERE", "--env", "NOT_HERE", "--env", "EMPTY=")
        self.assertEqual(got.environment, ["HERE=a=b", "EMPTY="])


class Exec(Case):
    def test_exec_starts_in_the_share_with_its_variables(self):
        done = self.lab("exec", "--share", self.dir, "--env", "WORD=a  $b", "--",
                        "sh", "-c", 'echo "$PWD $WORD" >made')
        self.assertEqual((done.stderr, (self.dir / "made").read_text()), ("", "/share a  $b\n"))

    def test_a_package_is_in_its_layer_alone(self):
        probe = "--", "sh", "-c", "command -v ibsrpdm && dpkg-query -W srptools"
        self.assertRegex(self.lab("exec", "--package", "srptools", *probe).stdout, "srptools\t.")
        self.assertEqual(self.lab("exec", *probe).stdout, "")
        self.assertEqual(self.lab("exec", "--package", "srptools", *probe).stderr, "")

    def test_what_has_just_been_built_is_not_stale(self):
        wrong = "run", "--adapter", "cx2-a0", "--vfs", "1", "--", "true"
        self.lab(*wrong)
        self.assertRegex(self.lab(*wrong).stderr, "^(lab: waiting.*\n)*lab: .* allows 0 VFs.*\n$")

    def test_a_wrong_package_gets_one_line(self):
        # apt would take the second for a regular expression.
        for name in "cmak", "cmak.":
            done = self.lab("exec", "--package", "jq", "--package", name, "--", "true")
            self.assert_fails(done, 2, f"(^|\n)lab: --package: .* has no package '{name}'\n$")


class Clean(Case):
    def setUp(self):
        super().setUp()
        self.env["XDG_CACHE_HOME"] = str(self.dir)
        self.cache = self.dir / "mlx4_rdma"
        for name in "tree-1", "packages-2":
            (self.cache / name).mkdir(parents=True)
        (self.cache / "tree-1/file").write_bytes(os.urandom(3 << 20))
        os.link(self.cache / "tree-1/file", self.cache / "packages-2/file")

    def left(self):
        return sorted(path.name for path in self.cache.iterdir() if path.is_dir())

    def test_clean_shows_and_frees(self):
        self.assertRegex(self.lab("clean", "-n").stdout,
                         r" 4 MiB  tree-1 +the Debian rootfs\n +1 MiB  packages-2 ")
        self.assert_fails(self.lab("clean", "tree", "../runs"), 2, "has no '../runs'")
        self.assertEqual(self.left(), ["packages-2", "tree-1"])
        self.lab("clean", "packages")
        self.assertEqual(self.left(), ["tree-1"])
        self.assertIn("4 MiB  freed", self.lab("clean").stdout)
        self.assertEqual(self.left(), [])

    def test_clean_leaves_a_cache_that_a_lab_uses(self):
        with (self.cache / "in-use").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            self.assert_fails(self.lab("clean"), 125, "a lab that is running")
        self.assertEqual(self.left(), ["packages-2", "tree-1"])

    def test_a_host_without_apt_is_told_all_that_it_needs(self):
        self.env["PATH"] = str(self.dir)
        self.assert_fails(self.call(*LAB, "run", "--", "true"), 125,
                          "bubblewrap.*mmdebstrap.*debian-archive-keyring.*newuidmap")

    def test_install_lab_stages_a_command_that_needs_no_checkout(self):
        stage = f"DESTDIR={self.dir}/a stage"
        self.assertEqual(self.call("make", "-C", CHECKOUT, "install-lab", stage).returncode, 0)
        command = self.dir / "a stage/usr/local/bin/cxlab"
        self.assertFalse(command.resolve().is_relative_to(CHECKOUT))
        self.assertIn("cx3pro", self.call(sys.executable, command, "adapters").stdout)
        self.call("make", "-C", CHECKOUT, "uninstall-lab", stage)
        self.assertEqual([path for path in (self.dir / "a stage").rglob("*") if not path.is_dir()],
                         [])
