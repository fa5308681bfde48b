# SPDX-License-Identifier: GPL-2.0
"""The options of scripts/lab, and the rules between them."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from . import adapters, config, kernels, machine, vfs
from .common import IS_INSTALLED, LabError
from .values import (MEMORY_MAX_MIB, MEMORY_MIN_MIB, core_parameter, directory, file_bytes,
                     ipxe_script, kernel_parameter, memory_mib, module, number, one_of,
                     output_file, package, variable)

HOSTS_MAX = 8
CARDS_MAX = 4
# The model's switch has 36 ports.
CARDS_IN_ALL_MAX = 16
CPUS_MAX = 64
# CONFIG_NR_CPUS of the kernels that the lab builds
KERNEL_CPUS_MAX = {"lockdep": 2, "builtin": 2, "debug": 8}
# x86 truncates a command line at 2048 bytes, and the lab's own part takes up to 800.
PARAMETER_BYTES_MAX = 1024
# The kernel hands init the words that it does not know, and panics at 32 with the lab's own.
KERNEL_PARAMETERS_MAX = 16
SECONDS_MAX = 7 * 24 * 3600
SEED_MAX = 2**32 - 1
SNAPLEN_MAX = 65535


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, without the page of usage before it."""
        raise LabError(message, 2)


def add_kernel_option(parser: argparse.ArgumentParser, names: list[str]) -> None:
    parser.add_argument("--kernel", type=one_of(names), default=kernels.SERIES,
                        metavar="|".join(names), help=f"default {kernels.SERIES}")


def add_extra(parser: argparse.ArgumentParser, name: str, purpose: str) -> None:
    parser.add_argument(f"--{name}", dest="extras", action="append_const", const=name, default=[],
                        help=f"fetch {name} once, {purpose}, and show it at /{name}")


def add_host_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--hosts", type=number(1, HOSTS_MAX), default=1, metavar="N",
        help=f"default 1, at most {HOSTS_MAX}")
    add("--cpus", type=number(1, CPUS_MAX), metavar="N",
        help=f"in each host; default {machine.CPUS}, at most {CPUS_MAX}")
    add("--memory", type=memory_mib, default=machine.MEMORY_MIB, metavar="SIZE",
        help=f"in each host, from {MEMORY_MIN_MIB}M to {MEMORY_MAX_MIB // 1024}G; "
             f"default {machine.MEMORY_MIB // 1024}G")
    add("--cards", type=number(1, CARDS_MAX), default=1, metavar="N",
        help=f"in each host; default 1, at most {CARDS_MAX}, and {CARDS_IN_ALL_MAX} in all hosts")
    add("--kernel-param", type=kernel_parameter, action="append", default=[],
        metavar="NAME[=VALUE]", help="a word for the kernel's command line; may repeat")
    add("--ipxe", type=ipxe_script, metavar="SCRIPT",
        help="add a machine with a card, which boots Debian's iPXE and runs SCRIPT")


def add_vf_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--vfs", type=number(0, vfs.VFS_MAX), default=0, metavar="N",
        help=f"give host1 N virtual functions, in the guests vf1 to vfN; at most {vfs.VFS_MAX}. "
             "With --core-param probe_vf=K it has K more, which it probes itself")
    add("--vf-driver", type=one_of(["ours", "intree", "none"]), metavar="ours|intree|none",
        help="the driver in those guests; default as --driver")


def add_rootfs_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--share", type=directory, metavar="DIR", help="show DIR at /share, writable")
    add("--package", dest="packages", type=package, action="append", default=[], metavar="NAME",
        help="add this package of Debian's; may repeat")
    add("--env", dest="environment", type=variable, action="append", default=[],
        metavar="NAME[=VALUE]", help="set a variable, by default to its value here; may repeat")
    add("--config", metavar="FILE",
        help=f"read options from FILE, or with '' from none; default {config.NAME}, if it exists")


def add_guest_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--adapter", type=adapters.argument, default="cx3", metavar="NAME|FILE|none",
        help="cx2, cx3 (the default), cx3pro, another of 'scripts/lab adapters', or a description")
    add("--link", type=one_of(["ib", "eth", "ib,ib", "ib,eth", "eth,ib", "eth,eth"]),
        metavar="ib|eth[,ib|eth]", help="one type for both ports, or one each; default ib, "
        "or what the adapter's description says")
    add("--peer", action="store_true", help="add a guest with soft-RoCE to the Ethernet bridge")
    add("--driver", type=one_of(["ours", "intree", "none"]), metavar="ours|intree|none",
        help="default ours; none loads no module")
    add_kernel_option(parser, kernels.BOOTABLE)
    add("--core-param", type=core_parameter, action="append", default=[], metavar="NAME=VALUE",
        help="a parameter for mlx4_core; may repeat")
    add_host_options(parser)
    add_vf_options(parser)
    add_rootfs_options(parser)
    add("--module", dest="added_modules", type=module, action="append", default=[], metavar="NAME",
        help="let guests load this module of the kernel; may repeat")
    add("--pcap", type=output_file, metavar="FILE", help="capture the fabric's packets")
    add("--pcap-snaplen", type=number(1, SNAPLEN_MAX), metavar="BYTES",
        help="keep no more of each packet")
    add("--pcap-limit", type=file_bytes, metavar="SIZE",
        help="end the capture before its file is larger")
    add("--timeout", type=number(1, SECONDS_MAX), metavar="SECONDS",
        help="fail this long after the boot starts")
    add("--iommu", action="store_true", help="let the adapter reach only what is mapped for it")
    add("--ipoib", action=argparse.BooleanOptionalAction,
        help="bring up IPoIB; the default with more than one host, or with VFs")
    add("--no-sm", dest="sm", action="store_false",
        help="start no OpenSM, and do not wait for the port")
    add("--tests", action=argparse.BooleanOptionalAction, default=not IS_INSTALLED,
        help="build the driver's test programs; the default in a checkout")
    add("--no-kvm", dest="kvm", action="store_false", help="emulate even where KVM works")
    add("--icount", action="store_true",
        help="emulate one CPU, on which a nanosecond is one instruction")
    add_extra(parser, "dpdk", "for lab-testpmd")
    add_extra(parser, "node-exporter", "to read the counters")
    add("--modules", action="store_true",
        help="build our driver and the test modules, whatever --driver says")
    add("--planted", metavar="GROUP",
        help="use a copy of our driver that has the faults of tests/planted")
    add("--console", action="store_true", help="show the kernels' consoles")
    add("--logs", type=lambda text: Path(text).resolve(), metavar="DIR",
        help="keep all logs in DIR")
    add("--trace", type=output_file, metavar="FILE", help="keep the model's decoded trace")
    add("--seed", type=number(0, SEED_MAX), metavar="N", help="seed the model's faults")


def make_parser() -> tuple[Parser, dict[str, Parser]]:
    parser = Parser(prog="cxlab" if IS_INSTALLED else "scripts/lab", allow_abbrev=False,
                    description="Real kernels on a model of a ConnectX card.")
    actions = parser.add_subparsers(dest="action", required=True)
    run, shell, execute, _, clean = (
        actions.add_parser(name, help=purpose, allow_abbrev=False) for name, purpose in {
            "run": "run a command on host1",
            "shell": "open a shell on host1, or run a command there on a terminal",
            "exec": "run a command in the Debian rootfs, with no guest",
            "adapters": "list the adapters that --adapter knows by name",
            "clean": "show and free what the cache holds"}.items())
    add_guest_options(run)
    add_guest_options(shell)
    add_kernel_option(execute, kernels.BOOTABLE + kernels.HEADERS_ONLY)
    add_rootfs_options(execute)
    add_extra(execute, "clang", "for the fuzzers")
    for action in run, shell, execute:
        action.add_argument("command", nargs="*" if action is shell else "+", metavar="COMMAND",
                            help="after --")
    clean.add_argument("-n", "--dry-run", action="store_true", help="only show it")
    clean.add_argument("entries", nargs="*", metavar="NAME",
                       help="only the entries whose names begin so")
    return parser, actions.choices


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser, actions = make_parser()
    options = parser.parse_args(words)
    if options.action in ("adapters", "clean"):
        return options
    stored = config.arguments(options.config, options.action, actions)
    options = parser.parse_args([options.action, *stored, *words[1:]])
    options.environment = [word for word in options.environment if "=" in word]
    if options.action != "exec":
        settle(options, parser)
        settle_vfs(options, parser)
        settle_hosts(options, parser)
    return options


def settle_vfs(options: argparse.Namespace, parser: argparse.ArgumentParser) -> None:
    """Check the VFs against the adapter, and default their driver."""
    try:
        options.vf_layout = vfs.lay_out(options.vfs, options.core_param)
    except ValueError as error:
        parser.error(f"--vfs and --core-param: {error}")
    if options.vf_driver and not options.vfs:
        parser.error("--vf-driver needs --vfs")
    options.vf_driver = options.vf_driver or options.driver
    if not (total := options.vf_layout.total):
        return
    if options.adapter == "none":
        parser.error("VFs need an adapter")
    if options.kernel in kernels.SMALL:
        parser.error(f"the {options.kernel} kernel has no SR-IOV; the debug kernel has")
    if options.driver == "none" and options.vf_driver != "none":
        parser.error("--vf-driver needs a --driver on the host")
    if total > (most := adapters.total_vfs(options.adapter, options.description)):
        parser.error(f"this adapter's firmware allows {most} VFs (total_vfs), not {total}")


def settle_hosts(options: argparse.Namespace, parser: argparse.ArgumentParser) -> None:
    """Check and default the number of machines, and what each has."""
    if options.adapter == "none" and (options.cards > 1 or options.ipxe):
        parser.error("--cards and --ipxe need an adapter")
    machines = len(machine.with_cards(options))
    if machines > HOSTS_MAX:
        parser.error(f"--ipxe takes the place of a host: give at most --hosts {HOSTS_MAX - 1}")
    if machines * options.cards > CARDS_IN_ALL_MAX:
        parser.error(f"--cards: {machines} machines with {options.cards} cards each are more "
                     f"than the model's {CARDS_IN_ALL_MAX} cards")
    if options.icount and options.cpus not in (None, 1):
        parser.error("--cpus: --icount emulates one CPU")
    options.cpus = options.cpus or machine.CPUS
    if options.cpus > (most := KERNEL_CPUS_MAX.get(options.kernel, CPUS_MAX)):
        parser.error(f"--cpus: the {options.kernel} kernel is built for at most {most} CPUs")
    if len(options.kernel_param) > KERNEL_PARAMETERS_MAX:
        parser.error(f"--kernel-param may be given at most {KERNEL_PARAMETERS_MAX} times")
    if len(" ".join(machine.user_parameters(options))) > PARAMETER_BYTES_MAX:
        parser.error(f"--kernel-param and --core-param have room for {PARAMETER_BYTES_MAX} bytes")


def settle(options: argparse.Namespace, parser: argparse.ArgumentParser) -> None:
    """Check and default the options that depend on each other."""
    if options.adapter == "none":
        if (options.driver not in (None, "none") or options.link or options.iommu or options.pcap
                or options.trace):
            parser.error("--driver, --link, --iommu, --pcap and --trace need an adapter")
        options.driver = "none"
    if (options.pcap_snaplen or options.pcap_limit) and not options.pcap:
        parser.error("--pcap-snaplen and --pcap-limit need --pcap")
    options.driver = options.driver or "ours"
    options.description = None
    if options.adapter not in ("none", *adapters.IDEALISED):
        try:
            options.description = adapters.describe(options.adapter, options.link)
        except ValueError as error:
            parser.error(f"--adapter: {error}")
        options.link = options.description.link
    links = (options.link or "ib").split(",")
    if options.peer and "eth" not in links:
        parser.error("--peer needs an Ethernet port; see --link")
    if options.peer and options.kernel == "debug":
        parser.error("--peer needs soft-RoCE, which the debug kernel lacks")
    if options.ipoib and links[0] != "ib":
        parser.error("--ipoib needs InfiniBand on port 1")
    if options.ipoib and not options.sm:
        parser.error("--ipoib needs the subnet manager")
    if options.kernel in kernels.SMALL and ("eth" in links or options.ipoib or options.iommu):
        parser.error(f"the {options.kernel} kernel has no Ethernet, IPoIB or IOMMU; "
                     "the debug kernel has")
    if options.kernel == "builtin" and (options.driver != "none" or options.modules
                                        or options.core_param):
        parser.error("the builtin kernel has mlx4_core and mlx4_rdma built in: "
                     "give --driver none, and neither --modules nor --core-param")
    if options.ipoib is None:
        options.ipoib = (options.hosts + options.vfs > 1 and links[0] == "ib"
                         and options.kernel not in kernels.SMALL)
