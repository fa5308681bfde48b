#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Compares two recordings of the differential script, case by case."""

import sys
from collections.abc import Iterable, Iterator

import recording
from differences import (Difference, compare_items, compare_streams, judge, parse_arguments,
                         read_allowances)
from layout import Item
from recording import Streams

CUT = "/cut"
REPLY = "reply to "
ACCEPTED, REFUSED = "accepted", "refused"

# A reference in which one of these never succeeds proves too little.
ALWAYS_REQUIRED = """GET_CONTEXT QUERY_DEVICE EX_QUERY_DEVICE QUERY_PORT ALLOC_PD OPEN_XRCD REG_MR
    REREG_MR ALLOC_MW CREATE_CQ EX_CREATE_CQ RESIZE_CQ EX_MODIFY_CQ CREATE_SRQ CREATE_XSRQ
    MODIFY_SRQ QUERY_SRQ CREATE_QP EX_CREATE_QP OPEN_QP MODIFY_QP EX_MODIFY_QP QUERY_QP
    ATTACH_MCAST DETACH_MCAST""".split()
REQUIRED = {
    "ethernet": ["EX_CREATE_WQ", "EX_MODIFY_WQ", "EX_CREATE_RWQ_IND_TBL"],
    "rules": ["EX_CREATE_FLOW"],
}


def read_cases(lines: Iterable[str], step: str, ethernet: bool) -> dict[str, Streams]:
    """The script posts no WQEs; those in the trace are traps and mlx4_en's traffic."""
    return recording.read((line for line in lines if '"wqe":' not in line), f"{step}/[0-9]*",
                          ethernet)


def titles(case: Streams, stream: str) -> list[str]:
    return [item.title for item in case.get(stream, [])]


def replies(case: Streams) -> list[tuple[int, Item]]:
    return [(at, item) for at, item in enumerate(case.get("commands", []))
            if item.title.startswith(REPLY)]


def outcome(reply: Item) -> str:
    return f"{REFUSED} ({reply.facts['errno']})" if reply.facts["errno"] else ACCEPTED


def first_refusal(case: Streams) -> str:
    return next((f"{reply.title.removeprefix(REPLY)} {outcome(reply)}"
                 for _, reply in replies(case) if reply.facts["errno"]), ACCEPTED)


def compare_calls(place: str, reference: Streams, candidate: Streams) -> Iterator[Difference]:
    """Once only one driver has accepted a call, the rest of the case has nothing to match."""
    left, right = reference.get("commands", []), candidate.get("commands", [])
    left_start = right_start = 0
    for (i, expected), (j, actual) in zip(replies(reference), replies(candidate)):
        if bool(expected.facts["errno"]) != bool(actual.facts["errno"]):
            yield Difference(place, expected.title, "outcome", outcome(expected), outcome(actual))
            return
        yield from compare_streams(place, left[left_start:i + 1], right[right_start:j + 1])
        left_start, right_start = i + 1, j + 1
    yield from compare_streams(f"{place}, at close", left[left_start:], right[right_start:])
    yield from compare_streams(f"{place}, counters", reference.get("counters", []),
                               candidate.get("counters", []))


def compare_spilling_field(place: str, field: str, reference: Streams,
                           candidate: Streams) -> Iterator[Difference]:
    """The calls end alike, and the field itself has the same bits in each QP context."""
    if first_refusal(reference) != first_refusal(candidate):
        yield Difference(place, "the case", "outcome", first_refusal(reference),
                         first_refusal(candidate))
        return
    for expected, actual in zip(reference["commands"], candidate["commands"]):
        yield from (difference for difference in compare_items(place, expected, actual)
                    if difference.field == field)


def compare_case(name: str, reference: dict[str, Streams],
                 candidate: Streams) -> Iterator[Difference]:
    expected = reference[name]
    for title in titles(candidate, "violations"):
        yield Difference(name, title, "itself", "absent", "present")
    if violations := titles(expected, "violations"):
        # A card's answer to a violation is unknown, so only the candidate's result counts.
        yield Difference(name, violations[0], "outcome", first_refusal(expected),
                         first_refusal(candidate))
    elif spills := titles(expected, "spills"):
        yield from compare_spilling_field(name, spills[0], expected, candidate)
        yield from compare_calls(f"{name} against its cut value", reference[name + CUT], candidate)
    else:
        yield from compare_calls(name, expected, candidate)


def compare(reference: dict[str, Streams], candidate: dict[str, Streams]) -> Iterator[Difference]:
    for name in reference | candidate:
        if name not in reference or name not in candidate:
            raise ValueError(f"only one recording has the case {name}")
        if name.endswith(CUT):
            continue
        words = titles(reference[name], "input")
        loose_input = " ".join([name.rpartition("/")[0], *words])
        # The script names a field by its C expression.
        loose_input = loose_input.replace("->", ".").replace("request.", "")
        differences = list(compare_case(name, reference, candidate[name]))
        if not differences and words != titles(candidate[name], "input"):
            raise ValueError(f"the case {name} has another input in each recording")
        # The read-only pages lie anywhere in physical memory, so their MTTs vary with the run.
        yield from (difference._replace(input=loose_input) for difference in differences
                    if not (difference.field == "MTTs" and "read_only" in loose_input))


def missing_verbs(reference: dict[str, Streams], features: list[str]) -> list[str]:
    accepted = {reply.title for case in reference.values() for _, reply in replies(case)
                if not reply.facts["errno"]}
    required = ALWAYS_REQUIRED + [verb for each in features for verb in REQUIRED.get(each, [])]
    return [verb for verb in required if REPLY + verb not in accepted]


def main() -> int:
    options = parse_arguments(__doc__)
    whole = options.step == "*"

    allowances = read_allowances(options.allow, options.features) if options.allow else []
    ethernet = "ethernet" in options.features
    reference = read_cases(options.reference, options.step, ethernet)
    candidate = read_cases(options.candidate, options.step, ethernet)
    if not reference:
        raise ValueError(f"the reference has no case of a step '{options.step}'")

    needed = [allowance for allowance in allowances if allowance.input and whole]
    faults = list(judge(compare(reference, candidate), allowances, needed))
    if whole:
        faults += [f"the reference never accepts {verb}"
                   for verb in missing_verbs(reference, options.features)]
    print(*faults, f"compared {sum(not name.endswith(CUT) for name in reference)} cases", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError) as error:
        print(f"differential.py: {error}", file=sys.stderr)
        sys.exit(2)
