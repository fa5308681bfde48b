# SPDX-License-Identifier: GPL-2.0
"""What the numbers and addresses of one recording denote.

An object is named by its place among those of its kind that a step makes, as in `cq 2`.
A name ends with its step, unless the step is one of those whose objects last.
"""

from bisect import bisect_right
from collections import Counter
from typing import NamedTuple

# No command creates these, so the first use does.
NAMED_BY_USE = ("pd", "uar", "agent", "page_list", "mtt_range", "counter")
# mlx4_core gives these to the ports, for good.
PORT_COUNTERS = (0, 1)
XRC_TARGET_BIT = 1 << 23
KEY_TAGS = 256
KERNEL_BUFFER = "kernel buffer"


class Range(NamedTuple):
    start: int
    end: int
    name: str
    offset: int


class Pages(NamedTuple):
    """A buffer as the card found it in its MTTs. The trace gives only the first pages."""

    mtt: int
    log_page: int
    mtts: int
    length: int
    first: list[int]


class Names:
    def __init__(self, lasting: "Names | None" = None, suffix: str = "") -> None:
        self.suffix = suffix
        self.known: dict[tuple[str, int], str] = dict(lasting.known) if lasting else {}
        self.ranges: list[Range] = list(lasting.ranges) if lasting else []
        self.records: dict[int, str] = dict(lasting.records) if lasting else {}
        self.first_tags: dict[int, int] = dict(lasting.first_tags) if lasting else {}
        self.counts: Counter[str] = Counter()

    def fresh(self, kind: str) -> str:
        self.counts[kind] += 1
        return f"{kind} {self.counts[kind]}{self.suffix}"

    def define(self, kind: str, number: int) -> str:
        name = self.fresh(kind)
        if kind == "qp" and number & XRC_TARGET_BIT:
            name += " with bit 23"
        self.known[kind, number] = name
        return name

    def define_key(self, key: int, name: str) -> None:
        index, self.first_tags[index] = divmod(key, KEY_TAGS)
        self.known["key", index] = name

    def denote(self, kind: str, number: int) -> str | None:
        if kind == "address":
            return self.address(number)
        if kind == "key":
            return self.key(number)
        if kind == "counter" and number in PORT_COUNTERS:
            return None
        if kind in NAMED_BY_USE and number and (kind, number) not in self.known:
            self.define(kind, number)
        return self.known.get((kind, number))

    def release(self, kind: str, number: int) -> str:
        """The object's name, for the last time."""
        name = self.denote(kind, number) or hex(number)
        self.known.pop((kind, number), None)
        return name

    def key(self, key: int) -> str | None:
        index, tag = divmod(key, KEY_TAGS)
        name = self.known.get(("key", index))
        return name and f"key {(tag - self.first_tags[index]) % KEY_TAGS} of {name}"

    def add_memory(self, name: str, offset: int, size: int, addresses: list[int]) -> None:
        self.ranges += [Range(address, address + size, name, offset + i * size)
                        for i, address in enumerate(addresses)]
        self.ranges.sort()

    def range_at(self, address: int) -> Range | None:
        after = bisect_right(self.ranges, address, key=lambda each: each.start)
        return self.ranges[after - 1] if after and address < self.ranges[after - 1].end else None

    def address(self, address: int) -> str | None:
        found = self.range_at(address)
        return found and f"{found.name}+{found.offset + address - found.start:#x}"

    def record(self, address: int, owner: str) -> str:
        """The driver may put a doorbell record anywhere, but not on one that is in use."""
        return self.address(address) or f"record of {self.records.setdefault(address, owner)}"

    def release_record(self, owner: str) -> None:
        self.records = {at: name for at, name in self.records.items() if name != owner}

    def buffer(self, pages: Pages, start: int = 0) -> str:
        """The bytes that the MTTs lead to from `start` on, whatever the size of the pages."""
        size = 1 << pages.log_page
        end = min(pages.length, len(pages.first) * size)
        if not pages.first or not self.range_at(pages.first[0] + start):
            return f"{self.fresh(KERNEL_BUFFER)} of {pages.length - start:#x} bytes"

        runs: list[tuple[str, int, int]] = []
        while start < end:
            address = pages.first[start // size] + start % size
            found = self.range_at(address) or Range(address, address + size, "unknown", address)
            length = min(found.end - address, size - start % size, end - start)
            offset = found.offset + address - found.start
            if runs and (runs[-1][0], runs[-1][2]) == (found.name, offset):
                runs[-1] = found.name, runs[-1][1], offset + length
            else:
                runs.append((found.name, offset, offset + length))
            start += length
        text = ", ".join(f"{name}[{first:#x}:{last:#x}]" for name, first, last in runs) or "empty"
        return text if end == pages.length else f"{text} and {pages.length - end:#x} bytes more"
