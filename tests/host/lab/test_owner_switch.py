# SPDX-License-Identifier: GPL-2.0
"""`mlx4-rdma use` leaves no card without a driver, whatever happens meanwhile."""

import fcntl
import itertools
import signal
import threading
import time

from fake_server import FakeServer, cli
from owner_case import FIRST, INTREE, OURS, SECOND, Owner

SECONDS = 60
# signal(7): all that can be caught and that end a process. Python ignores SIGPIPE and SIGXFSZ.
ENDING = [signal.Signals[f"SIG{name}"] for name in """
    HUP INT QUIT ILL TRAP ABRT BUS FPE USR1 SEGV USR2 ALRM TERM STKFLT XCPU VTALRM PROF IO PWR SYS
    RTMIN RTMAX""".split()]


class Killed(BaseException):
    """Stands for a signal's default action, which would end the tests too."""


def killed(number, _frame):
    raise Killed(number)


class Switch(Owner):
    def setUp(self):
        super().setUp()
        self.servers = itertools.count()
        for number in ENDING:
            self.addCleanup(signal.signal, number, signal.signal(number, killed))

    def new_server(self, bus):
        self.server = FakeServer(self.dir / str(next(self.servers)), auxiliary_bus=bus)
        self.server.add(FIRST, INTREE)
        self.server.add(SECOND, INTREE)

    def at_step(self, wanted, action):
        steps = itertools.count()
        self.server.after_step = lambda: next(steps) == wanted and action()

    def steps(self, bus):
        """Each step of a switch in turn, on a new server."""
        self.new_server(bus)
        taken = []
        self.server.after_step = lambda: taken.append(None)
        self.expect(0, "now has", "use", "ours")
        self.assertGreaterEqual(len(taken), 4)
        for step in range(len(taken)):
            self.new_server(bus)
            yield step

    def test_a_signal_at_any_step_lets_the_switch_finish(self):
        for bus in True, False:
            for step in self.steps(bus):
                self.at_step(step, lambda: signal.raise_signal(signal.SIGTERM))
                self.expect(143, f"{SECOND}: {OURS} now has.*SIGTERM.*switch was finished",
                            "use", "ours")
                self.assertEqual(self.server.drivers(), [OURS, OURS])

    def test_each_signal_that_can_be_caught_is_held_and_named(self):
        for number in *ENDING, signal.SIGRTMIN + 1:
            self.addCleanup(signal.signal, number, signal.signal(number, killed))
            self.new_server(bus=True)
            self.at_step(1, lambda: signal.raise_signal(number))
            name = getattr(number, "name", f"signal {number}")
            self.expect(128 + number, f"{name} arrived.*finished", "use", "ours")
            self.assertEqual(self.server.drivers(), [OURS, OURS])

    def test_a_signal_that_ends_nothing_does_not_change_the_status(self):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        for number in signal.SIGHUP, signal.SIGCHLD, signal.SIGWINCH:
            self.new_server(bus=True)
            self.at_step(1, lambda: signal.raise_signal(number))
            self.assertNotIn("arrived", self.expect(0, "now has", "use", "ours"))

    def test_a_signal_in_a_switch_that_fails_lets_it_be_undone(self):
        for bus in True, False:
            self.new_server(bus)
            self.server.broken = {OURS}
            self.at_step(1, lambda: signal.raise_signal(signal.SIGTERM))
            self.expect(143, "did not take.*SIGTERM.*was undone", "use", "ours")
            self.assertEqual(self.server.drivers(), [INTREE, INTREE])

    def test_a_signal_ends_the_wait_for_the_lock(self):
        self.new_server(bus=True)
        lock = self.enterContext((self.server.root / "run/mlx4-rdma.lock").open("w"))
        fcntl.flock(lock, fcntl.LOCK_EX)
        main = threading.get_ident()

        def interrupt():
            if self.wait_for(lambda: "Waiting" in self.output.getvalue()):
                signal.pthread_kill(main, signal.SIGINT)

        threading.Thread(target=interrupt, daemon=True).start()
        self.expect(130, "Waiting for another.*SIGINT.*nothing was changed", "use", "ours")
        self.assertEqual(self.server.drivers(), [INTREE, INTREE])

    def wait_for(self, condition):
        deadline = time.monotonic() + SECONDS
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.005)
        return condition()

    def test_a_second_switch_waits_for_the_first(self):
        for bus in True, False:
            for step in self.steps(bus):
                statuses = []
                second = threading.Thread(
                    target=lambda: statuses.append(cli.main(["use", "intree"], self.server)))

                def start_second():
                    second.start()
                    self.wait_for(lambda: statuses or "Waiting" in self.output.getvalue())

                self.at_step(step, start_second)
                with self.captured():
                    self.assertEqual(cli.main(["use", "ours"], self.server), 0)
                    second.join(SECONDS)
                self.assertRegex(self.output.getvalue(),
                                 f"(?s)Waiting.*{SECOND}: {OURS} now.*{SECOND}: {INTREE} now")
                self.assertEqual((statuses, self.server.drivers()), ([0], [INTREE, INTREE]))

    def test_a_card_that_loses_its_driver_at_the_end_is_no_success(self):
        self.new_server(bus=True)

        def lose_the_card():
            if not self.server.is_loaded(INTREE):
                self.server.broken = {OURS}
                self.server.cards[1].give_to(None)

        self.server.after_step = lose_the_card
        text = self.expect(1, f"{FIRST}: {OURS} has the card {SECOND}: {INTREE} has the card",
                           "use", "ours")
        self.assertNotIn("now has", text)
        self.assertEqual(self.server.drivers(), [OURS, INTREE])

    def test_a_card_that_neither_driver_takes_is_named(self):
        for bus in True, False:
            self.new_server(bus)
            self.server.broken = {OURS, INTREE}
            self.expect(1, f"could not be undone.*{FIRST}: no driver has the card", "use", "ours")

    def test_only_root_can_hold_the_lock(self):
        self.new_server(bus=True)
        self.expect(0, "now has", "use", "ours")
        self.assertEqual((self.server.root / "run/mlx4-rdma.lock").stat().st_mode & 0o77, 0)
