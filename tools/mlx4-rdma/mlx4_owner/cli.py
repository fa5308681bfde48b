# SPDX-License-Identifier: GPL-2.0
"""The command line of mlx4-rdma."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from . import cards, describe, guard, port_type, preload, selftest, status, switch
from .host import INTREE, OURS, Failure, Host

DRIVERS = {"ours": OURS, "intree": INTREE}
STATUS_FAILED = 1
STATUS_CANNOT_RUN = 3
STATUS_SIGNAL = 128


def parse(argv: Sequence[str], host: Host) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="mlx4-rdma", allow_abbrev=False, epilog="See mlx4-rdma(8), or COMMAND --help.",
        description="Check a ConnectX-2, -3 or -3 Pro, and choose its RDMA driver.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {host.version()}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        command.add_argument("--card", action="append", default=[], metavar="ADDRESS",
                             help="only the card at this PCI address; may repeat")
        return command

    show = add("status", "show each card's driver and ports, and what is in the way")
    show.add_argument("--json", action="store_true", help="as JSON, for scripts")
    add("describe", "print what kind of card this is, as a file that the model can imitate")
    use = add("use", "hand the cards to mlx4_rdma (ours) or mlx4_ib (intree), until a reboot")
    use.add_argument("driver", choices=DRIVERS)
    port = add("port", "make a port InfiniBand or Ethernet, or let it sense its cable")
    port.add_argument("number", type=int, choices=(1, 2))
    port.add_argument("type", type=str.lower, choices=port_type.TYPES)
    port.add_argument("--permanent", action="store_true", help="and at each boot, by a udev rule")
    for command in use, port:
        command.add_argument("--force", action="store_true", help="even if a card is in use")
    test = add("selftest", "test each active port in loopback, and write a report")
    test.add_argument("--report", type=Path, metavar="FILE",
                      help="a new file; default mlx4-rdma-TIME.txt")
    purpose = "run a program, and let its ibv_reg_dmabuf_mr() work on these cards"
    run = commands.add_parser("run", help=purpose, description=purpose, allow_abbrev=False,
                              usage="mlx4-rdma run [--] PROGRAM [ARGUMENT...]")
    run.add_argument("program", nargs=argparse.REMAINDER, help="and its arguments")

    options = parser.parse_args(argv)
    if options.command == "run":
        options.program = options.program[options.program[:1] == ["--"]:]
        if not any(options.program[:1]):
            run.error("name the program to run")
    return options


def main(argv: Sequence[str], host: Host) -> int:
    options = parse(argv, host)
    try:
        if options.command == "run":
            preload.run(host, options.program)
        chosen = cards.find(host, options.card)
        if options.command == "status":
            print((status.as_json if options.json else status.report)(host, chosen))
        elif options.command == "describe":
            print(describe.description(cards.only(chosen, "a description is of one card")))
        elif options.command == "port":
            port_type.set_type(cards.only(chosen, "this machine has several cards"),
                               options.number, options.type, options.permanent, options.force)
        elif options.command == "use":
            switch.use(host, chosen, DRIVERS[options.driver], options.force)
        else:
            selftest.run(host, chosen, options.report)
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(STATUS_SIGNAL + signal.SIGPIPE)
    except KeyboardInterrupt:
        return STATUS_SIGNAL + signal.SIGINT
    except (Failure, OSError) as failure:
        # After SIGHUP the terminal may have gone.
        with suppress(OSError):
            print(f"mlx4-rdma: {failure}", file=sys.stderr)
        if isinstance(failure, guard.Interrupted):
            return STATUS_SIGNAL + failure.number
        if isinstance(failure, preload.CannotStart):
            return failure.status
        return STATUS_CANNOT_RUN if isinstance(failure, selftest.CannotRun) else STATUS_FAILED
    return 0
