# SPDX-License-Identifier: GPL-2.0
"""Mistakes that are refused before any guest boots."""

import shutil

from support import BARE, CHECKOUT, Case

WRONG = [
    (["--frobnicate"], "unrecognized arguments: --frobnicate"),
    (["--adapter", "cx9"], "--adapter: 'cx9' is unknown; choose from cx2, cx3"),
    (["--link", "eth,eth,eth"], "--link: 'eth,eth,eth' is unknown"),
    (["--link", "eth", "--adapter", "none"], "need an adapter"),
    (["--link", "eth,ib", "--ipoib"], "--ipoib needs InfiniBand on port 1"),
    (["--peer"], "--peer needs an Ethernet port"),
    (["--peer", "--link", "eth", "--kernel", "debug"], "--peer needs soft-RoCE"),
    (["--kernel", "arm64"], "'arm64' is unknown; choose from 6.12, 6.1, latest, debug"),
    (["--kernel", "lockdep", "--link", "ib,eth"], "the lockdep kernel has no Ethernet"),
    (["--kernel", "builtin"], "give --driver none"),
    (["--iommu", "--adapter", "none"], "need an adapter"),
    (["--driver", "theirs"], "--driver: 'theirs' is unknown"),
    (["--hosts", "0"], "--hosts: '0' is not a number from 1 to 8"),
    (["--hosts", "9"], "--hosts: '9' is not a number from 1 to 8"),
    (["--timeout", "soon"], "--timeout: 'soon' is not a number"),
    (["--core-param", "debug_level"], "is not NAME=VALUE"),
    (["--core-param", "debug_level=1 quiet"], "is not NAME=VALUE"),
    (["--share", "/no/such/place"], "'/no/such/place' is not a directory"),
    (["--pcap", "/no/such/file"], "cannot create the file '/no/such/file'"),
    (["--adapter", "none", "--driver", "ours"], "need an adapter"),
]


class Options(Case):
    def test_a_wrong_option_is_named(self):
        for options, message in WRONG:
            with self.subTest(options):
                self.assert_fails(self.lab("run", *options, "--", "true"), 2, message)

    def test_run_needs_a_command(self):
        self.assert_fails(self.lab("run"), 2, "required: COMMAND")

    def test_an_unknown_core_parameter_is_named(self):
        done = self.lab("run", *BARE, "--core-param", "enable_65b=0", "--", "true")
        self.assert_fails(done, 125, "mlx4_core has no parameter enable_65b")

    def test_a_missing_host_package_is_named(self):
        self.env["PATH"] = str(self.dir)
        self.assert_fails(self.lab("run", "--", "true"), 125, "install the package bubblewrap")

    def test_make_names_the_missing_headers(self):
        done = self.call(shutil.which("make"), "-C", CHECKOUT, f"KDIR={self.dir}")
        self.assert_fails(done, 2, "install the package linux-headers-")

    def test_exec_passes_arguments_and_status(self):
        done = self.lab("exec", "--", "sh", "-c", 'echo "$1"; exit 7', "sh", "a  $b")
        self.assertEqual((done.stdout, done.returncode), ("a  $b\n", 7))
