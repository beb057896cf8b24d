# SPDX-License-Identifier: GPL-2.0-only
"""The layout of a program's structures, from its source and the arm64 ABI, without DWARF."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

SCALARS = {"char": 1, "short": 2, "int": 4, "long": 8, "float": 4, "double": 8,
           "integer(kind=4)": 4, "real(kind=4)": 4, "real(kind=8)": 8}


@dataclass(frozen=True)
class Member:
    name: str
    type: "Type"
    offset: int


@dataclass(frozen=True)
class Type:
    """A scalar; a structure or union, which has members; or an array, which has an element."""

    name: str
    size: int
    alignment: int
    members: tuple[Member, ...] = ()
    element: "Type | None" = None

    def members_at(self, offset: int) -> list[Member]:
        return [each for each in self.members if 0 <= offset - each.offset < each.type.size]

    def paths(self, offset: int) -> Iterator[tuple[int, str]]:
        """Each true way to name a byte: its offset, and the members that lead to it."""
        if self.element:
            within = offset % self.element.size
            for place, path in self.element.paths(within):
                yield place, f"[]{path}"
                yield offset - within + place, ""
            return
        found = self.members_at(offset)
        if len(found) != 1:
            yield offset, "." + "|".join(each.name for each in found) if found else ""
            return
        for place, path in found[0].type.paths(offset - found[0].offset):
            yield found[0].offset + place, f".{found[0].name}".rstrip(".") + path

    def labels(self, offset: int) -> Iterator[str]:
        """Each value of the key typeoff that is true of a byte, from the outermost type inwards."""
        if self.element:
            yield from self.element.labels(offset % self.element.size)
            return
        for place, path in self.paths(offset):
            yield f"{self.name} +{hex(place) if place else 0} ({path[1:] or 'no field'})"
        for member in self.members_at(offset):
            yield from member.type.labels(offset - member.offset)


def array_of(element: Type, count: int) -> Type:
    return Type("", element.size * count, element.alignment, element=element)


def aligned(offset: int, alignment: int) -> int:
    return offset + -offset % alignment


class Layouts:
    """The structures and unions of one source file."""

    def __init__(self, source: str) -> None:
        self.types = {name: Type(name, size, size) for name, size in SCALARS.items()}
        for name, base, body in re.findall(r"((?:struct|union) \w+)(?: : (\w+))? {(.*?)};", source,
                                           re.S):
            parts = [("", self[f"struct {base}"])] if base else []
            self.types[name] = self.lay_out(name, [*parts, *self.declarations(body)])

    def __getitem__(self, name: str) -> Type:
        return Type(name.replace(" *", "*"), 8, 8) if name.endswith("*") else self.types[name]

    def declarations(self, body: str) -> Iterator[tuple[str, Type]]:
        for name, declarators in re.findall(r"\s*((?:struct |union )?\S+) ([^;]*);", body):
            # A method takes no room.
            for declarator in declarators.split(", ") if "(" not in declarators else ():
                member, *lengths = re.findall(r"\w+", declarator)
                element = self[name + "*" * declarator.count("*")]
                yield member, (array_of(element, math.prod(map(int, lengths))) if lengths
                               else element)

    @staticmethod
    def lay_out(name: str, parts: list[tuple[str, Type]]) -> Type:
        members, end = [], 0
        for member, part in parts:
            offset = 0 if name.startswith("union") else aligned(end, part.alignment)
            members.append(Member(member, part, offset))
            end = max(end, offset + part.size)
        alignment = max(part.alignment for _, part in parts)
        return Type(name, aligned(end, alignment), alignment, tuple(members))
