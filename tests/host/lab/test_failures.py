# SPDX-License-Identifier: GPL-2.0
"""What goes wrong in a run fails it, is named, and leaves nothing behind."""

import os
import signal
import subprocess
import time

from support import BARE, CHECKOUT, LAB, SECONDS, Case

MODEL_ONLY = ["--driver", "none", "--no-tests", "--timeout", "600"]

WARNING_MODULE = """
#include <linux/module.h>

static int __init injected_init(void)
{
    WARN_ON(1);
    return 0;
}
module_init(injected_init);
MODULE_LICENSE("GPL");
"""

# Take the card's command register, and give it a command that does not exist.
UNKNOWN_COMMAND = """
import ctypes, glob, mmap, socket, time
card, = glob.glob("/sys/bus/pci/devices/0000:01:*")
with open(card + "/enable", "w") as enable:
    enable.write("1")
with open(card + "/resource0", "r+b") as file:
    bar = mmap.mmap(file.fileno(), 0)
GO, TOGGLE, OPCODE = 1 << 23, 1 << 21, 0xfee
word = ctypes.c_uint32.from_buffer(bar, 0x80680 + 24)
word.value = socket.htonl(GO | TOGGLE | OPCODE)
while socket.ntohl(word.value) & GO:
    time.sleep(0.01)
print("done")
"""


class Failures(Case):
    def start_and_wait_for_guest(self):
        lab = subprocess.Popen([*LAB, "run", *MODEL_ONLY, "--", "sh", "-c", "echo up; sleep 999"],
                               env=self.env, text=True, start_new_session=True,
                               stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE)
        self.enterContext(lab)
        self.addCleanup(lab.kill)
        self.assertEqual(lab.stdout.readline(), "up\n")
        self.assertGreaterEqual(len(self.processes()), 3)
        return lab

    def test_a_hung_guest_times_out(self):
        done = self.lab("run", *BARE, "--timeout", "20", "--", "sleep", "999")
        self.assert_fails(done, 124, "timed out after 20 s while (booting|running the command)")

    def test_ctrl_c_ends_everything(self):
        lab = self.start_and_wait_for_guest()
        os.killpg(lab.pid, signal.SIGINT)
        out, err = lab.communicate(timeout=SECONDS)
        self.assert_fails(subprocess.CompletedProcess([], lab.returncode, out, err), 130,
                          "interrupted by SIGINT")

    def test_a_killed_lab_takes_its_processes_along(self):
        self.start_and_wait_for_guest().kill()
        deadline = time.monotonic() + 60
        while self.processes() and time.monotonic() < deadline:
            time.sleep(0.1)
        self.assertEqual(self.processes(), [])

    def test_a_kernel_warning_fails_a_command_that_succeeds(self):
        source = CHECKOUT / "build/injected-warning"
        source.mkdir(parents=True, exist_ok=True)
        (source / "Kbuild").write_text("obj-m := injected.o\n")
        (source / "injected.c").write_text(WARNING_MODULE)
        built = self.lab("exec", "--", "sh", "-c", "make -C $KDIR M=/build/injected-warning")
        self.assertEqual(built.returncode, 0, built.stderr)
        done = self.lab("run", *BARE, "--timeout", "600", "--", "sh", "-c",
                        "insmod /build/injected-warning/injected.ko && echo done")
        self.assertEqual(done.stdout, "done\n")
        self.assert_fails(done, 125, r"(?s)kernel warning on host1.*WARNING:.*injected_init")

    def test_a_panic_is_reported(self):
        done = self.lab("run", *BARE, "--timeout", "600", "--", "sh", "-c",
                        "echo c >/proc/sysrq-trigger")
        self.assert_fails(done, 125, "Kernel panic - not syncing: sysrq")

    def test_a_violation_fails_a_command_that_succeeds(self):
        done = self.lab("run", *MODEL_ONLY, "--", "python3", "-c", UNKNOWN_COMMAND)
        self.assertEqual(done.stdout, "done\n", done.stderr)
        self.assert_fails(done, 125, "cxsim: violation .*command")
