#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Copies a recording with one fault injected in a step, to show that the comparison can fail."""

import argparse
import json
import sys
from collections.abc import Callable

from commands import QP_MAILBOX, SRQ_CONTEXT
from ethernet import RULE, TABLES
from layout import Layout, Part


def flip(name: str) -> Callable[[Part], int]:
    return lambda mailbox: 1 << mailbox.layout.fields[name].shift


def flip_unnamed_bit(mailbox: Part) -> int:
    return mailbox.layout.unnamed & -mailbox.layout.unnamed


def exchange(first: str, second: str) -> Callable[[Part], int]:
    def flips(mailbox: Part) -> int:
        fields, change = mailbox.layout.fields, mailbox[first] ^ mailbox[second]
        return sum((change & fields[name].mask) << fields[name].shift for name in (first, second))
    return flips


# For each fault: the command, its mailbox, and which bits to flip in it
FAULTS: dict[str, tuple[str, Layout, Callable[[Part], int]]] = {
    "named-bit": ("INIT2RTR_QP", QP_MAILBOX, flip("remote_atomic")),
    "unnamed-bit": ("INIT2RTR_QP", QP_MAILBOX, flip_unnamed_bit),
    "qp-cqs": ("RST2INIT_QP", QP_MAILBOX, exchange("send_cq", "receive_cq")),
    "srq-numbers": ("SW2HW_SRQ", SRQ_CONTEXT, exchange("cq", "xrc_domain")),
    "vlan": ("INIT2RTR_QP", QP_MAILBOX, flip("primary.vlan_index")),
    "gid": ("SET_PORT", TABLES[0x5][1], flip("address")),
    "rule-qp": ("FLOW_ATTACH", RULE, flip("qp")),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fault", choices=FAULTS)
    parser.add_argument("step")
    parser.add_argument("recording", type=argparse.FileType())
    options = parser.parse_args()
    command, layout, flips = FAULTS[options.fault]

    # The model escapes slashes.
    mark = f'"step:{options.step}"'.replace("/", r"\/")
    before, found, rest = options.recording.read().partition(mark)
    line = next((line for line in rest.splitlines() if f'"name":"{command}"' in line), None)
    if not line:
        parser.error(f"no {command} follows a step '{options.step}'")
    event = json.loads(line)
    inbox = bytes.fromhex(event["inbox"])
    mailbox = Part(layout, inbox)
    changed = (mailbox.bits ^ flips(mailbox)).to_bytes(layout.size)
    event["inbox"] = (changed + inbox[layout.size:]).hex()
    sys.stdout.write(before + found + rest.replace(line, json.dumps(event), 1))
    return 0


if __name__ == "__main__":
    sys.exit(main())
