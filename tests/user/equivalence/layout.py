# SPDX-License-Identifier: GPL-2.0
"""Structures as rows of bit fields, and their contents once numbers have become names."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

WORD_BYTES = 4


class Field(NamedTuple):
    name: str
    shift: int
    mask: int
    kind: str


class Layout:
    """Made from words `name:bits` or `name:bits=kind`, in the order of memory.

    A kind says what sort of object the number denotes. Bits named `_` have no known
    meaning, and are compared all the same.
    """

    def __init__(self, size: int, text: str, order: Literal["big", "little"] = "big") -> None:
        self.size = size
        self.order = order
        self.fields: dict[str, Field] = {}
        self.unnamed = (1 << 8 * size) - 1
        used = 0
        for word in text.split():
            name, _, rest = word.partition(":")
            bits, _, kind = rest.partition("=")
            shift = used if order == "little" else 8 * size - used - int(bits)
            used += int(bits)
            if name in self.fields:
                raise ValueError(f"a layout has two fields named {name}")
            if name != "_":
                self.fields[name] = Field(name, shift, (1 << int(bits)) - 1, kind)
                self.unnamed &= ~(self.fields[name].mask << shift)
        if used != 8 * size:
            raise ValueError(f"the layout '{text[:40]}' has {used} bits for {size} bytes")
        self.denoting = [each for each in self.fields.values() if each.kind]


class Part:
    """One structure. Each of its bits is either in `bits`, or has gone into one of `names`."""

    def __init__(self, layout: Layout, data: bytes, prefix: str = "") -> None:
        self.layout = layout
        self.prefix = prefix
        self.bits = int.from_bytes(data[:layout.size].ljust(layout.size, b"\0"), layout.order)
        self.names: dict[str, str] = {}

    def __getitem__(self, name: str) -> int:
        _, shift, mask, _ = self.layout.fields[name]
        return self.bits >> shift & mask

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Part) and vars(self) == vars(other)

    def rename(self, name: str, meaning: str) -> None:
        _, shift, mask, _ = self.layout.fields[name]
        self.bits &= ~(mask << shift)
        self.names[name] = meaning

    def rename_numbers(self, denote: Callable[[str, int], str | None]) -> "Part":
        """A number that denotes nothing known stays as it is."""
        for name, shift, mask, kind in self.layout.denoting:
            if name not in self.names and (meaning := denote(kind, self.bits >> shift & mask)):
                self.rename(name, meaning)
        return self

    def values(self) -> Iterator[tuple[str, str]]:
        for name in self.layout.fields:
            yield self.prefix + name, self.names.get(name) or hex(self[name])
        rest = (self.bits & self.layout.unnamed).to_bytes(self.layout.size, self.layout.order)
        for at in range(0, len(rest), WORD_BYTES):
            if any(word := rest[at:at + WORD_BYTES]):
                yield f"{self.prefix}unnamed bits at {at:#x}", word.hex()


@dataclass
class Item:
    """A command, a WQE or a reply."""

    title: str
    facts: Mapping[str, object] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    mtts: int = 0

    def values(self) -> dict[str, str]:
        values = {name: str(value) for name, value in self.facts.items()}
        for part in self.parts:
            values.update(part.values())
        return values


def opaque(data: bytes, name: str) -> dict[str, str]:
    """The facts for bytes that have no layout."""
    return {name: data.hex()} if data else {}
