# SPDX-License-Identifier: GPL-2.0-only
"""Write random C programs that have no casts and stay within their arrays."""

import random
from dataclasses import dataclass, field

SCALARS = ["char", "short", "int", "long", "float", "double"]
RECORDS = [f"struct s{number}" for number in range(4)]
# Every pointer starts in the middle of an array of this length, and may be indexed either way.
POOL = 96
# The value of each function's parameter n.
N = 9


@dataclass
class Scope:
    """The variables that an expression may use."""

    pointers: list[tuple[str, str]]
    # Integer expressions, each with its lowest and highest value.
    integers: list[tuple[str, int, int]]
    local_arrays: list[tuple[str, str, int]] = field(default_factory=list)


class Generator(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.names = 0
        # The name, type and length (0 unless it is an array) of each member.
        self.members = {record: [("m0", self.choice(SCALARS), 0),
                                 *(self.member(f"m{i}", number)
                                   for i in range(1, self.randint(2, 6)))]
                        for number, record in enumerate(RECORDS)}

    def member(self, name: str, number: int) -> tuple[str, str, int]:
        kind = self.choice([*SCALARS, *RECORDS[:number], *(f"{each} *" for each in self.sample(
            SCALARS + RECORDS * 2, 3))])
        return name, kind, self.choice([0, 0, 0, 2, 3]
                                       if kind in RECORDS else [0, 0, 0, 0, 3, 4, 12])

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def index(self, scope: Scope, low: int, high: int) -> str:
        """An expression whose value is from low to high."""
        name, least, most = self.choice(scope.integers)
        if most - least > high - low or self.random() < 0.2:
            return self.choice([str(self.randint(max(low, 0), high)), f"{name} & 1"])
        if self.random() < 0.6 and low <= least and most <= high:
            return name
        if self.random() < 0.3:
            return f"{self.randint(low + most, high + least)} - {name}"
        return f"{name} + {self.randint(low - least, high - most)}"

    def place(self, scope: Scope) -> tuple[str, str]:
        """An element of one of the scope's arrays, and its type."""
        if scope.local_arrays and self.random() < 0.3:
            name, kind, length = self.choice(scope.local_arrays)
            return f"{name}[{self.index(scope, 0, length - 1)}]", kind
        name, kind = self.choice(scope.pointers)
        return f"{name}[{self.choice(['0', self.index(scope, -2, N + 1)])}]", kind

    def scalar(self, scope: Scope) -> str:
        text, kind = self.place(scope)
        depth = 0
        while kind not in SCALARS:
            if kind.endswith("*"):
                text, kind = f"{text}[{self.choice(['0', self.index(scope, 0, N)])}]", kind[:-2]
                continue
            depth += 1
            # The pointers in a local array are not set.
            name, kind, length = self.choice([
                each for each in self.members[kind]
                if "*" not in each[1] or (depth < 4 and not text.startswith("local"))])
            text += f".{name}" + (f"[{self.index(scope, 0, length - 1)}]" if length else "")
        return text

    def statement(self, scope: Scope, depth: int) -> str:
        def block(inner: Scope) -> str:
            return "\n".join(self.statement(inner, depth + 1) for _ in range(self.randint(1, 3)))

        pointer, kind = self.choice(scope.pointers)
        inner = Scope(scope.pointers[:], scope.integers[:], scope.local_arrays)
        new = self.fresh("v")
        match self.randrange(10 if depth < 2 else 3):
            case 0:
                return f"sum += {self.scalar(scope)};"
            case 1 | 2:
                return f"{self.scalar(scope)} {self.choice(['=', '+='])} {self.scalar(scope)};"
            case 3 | 4:
                first = self.choice([0, 0, 1, 2])
                end, last = self.choice([("n", N - 1), ("n", N - 1), ("3", 2), ("n - 6", N - 7)])
                inner.integers += [(new, first, last)] * 4
                steps = self.choice([f"{new} = {first}; {new} < {end}; {new}++"] * 3
                                    + [f"{new} = {end} - 1; {new} >= {first}; {new}--"])
                return f"for ({self.choice(['int', 'long'])} {steps}) {{ {block(inner)} }}"
            case 5:
                inner.pointers += [(new, kind)] * 4
                return (f"for ({kind} *{new} = {pointer}; {new} != {pointer} + n; {new}++)"
                        f" {{ {block(inner)} }}")
            case 6:
                inner.pointers += [(new, kind)] * 4
                element = f"{pointer}[{self.index(scope, 0, N)}]"
                return f"{{ {kind} *{new} = &{element}; {block(inner)} }}"
            case 7:
                return f"escape({pointer});"
            case _:
                condition = self.choice(["flag", f"{self.choice(scope.integers)[0]} & 1"])
                return f"if ({condition}) {{ {block(scope)} }} else {{ {block(scope)} }}"

    def function(self, name: str, kinds: list[str]) -> str:
        scope = Scope([(f"p{i}", kind) for i, kind in enumerate(kinds)],
                      [("n", N, N), ("flag", 0, 1)],
                      [(f"local{i}", self.choice(SCALARS + RECORDS[:2]), self.choice([2, 4, 12]))
                       for i in range(self.choice([0, 0, 0, 1, 3]))])
        parameters = ", ".join(f"{kind} *{pointer}" for pointer, kind in scope.pointers)
        return "\n".join([
            f"APART double {name}({parameters}, {self.choice(['int', 'long'])} n, int flag)",
            "{ double sum = 0;",
            *(f"{kind} {array}[{length}];" for array, kind, length in scope.local_arrays),
            *(f"LOCAL({kind}, {array}, {length});" for array, kind, length in scope.local_arrays),
            *(self.statement(scope, 0) for _ in range(self.randint(1, 4))), "return sum; }"])

    @staticmethod
    def pool(kind: str) -> str:
        return "pool_" + kind.split()[-1]

    def initialiser(self, record: str) -> str:
        """A function that sets all the pointers in a record."""
        lines = [f"APART void set_{self.pool(record)}({record} *p) {{"]
        for name, kind, length in self.members[record]:
            part = f"p->{name}" + "[i]" * bool(length)
            lines.append(f"for (int i = 0; i < {length or 1}; i++) " + (
                f"{part} = {self.pool(kind[:-2])};" if "*" in kind
                else f"set_{self.pool(kind)}(&{part});" if kind in RECORDS else ";"))
        return "\n".join([*lines, "}"])

    def program(self, functions: int) -> str:
        calls = {f"f{number}": self.choices(SCALARS + RECORDS * 4, k=self.randint(1, 4))
                 for number in range(functions)}
        return "\n".join([
            '#include "objects.h"', *(f"{record};" for record in RECORDS),
            *(record + " { " + " ".join(f"{kind}{' ' * ('*' not in kind)}{name}"
                                        + f"[{length}]" * bool(length) + ";"
                                        for name, kind, length in members) + " };"
              for record, members in self.members.items()),
            *(f"{kind} *{self.pool(kind)};" for kind in SCALARS + RECORDS),
            *map(self.initialiser, RECORDS), *(self.function(*call) for call in calls.items()),
            "int main(void) { double sum = 0;",
            *(f"{self.pool(kind)} = NEW({kind}, {POOL}) + {POOL // 3};"
              for kind in SCALARS + RECORDS),
            *(f"for (int i = -2; i < {3 * N + 4}; i++) "
              f"set_{self.pool(record)}({self.pool(record)} + i);" for record in RECORDS),
            "for (int flag = 0; flag < length - 41; flag++) {",
            *(f"sum += {name}({', '.join(map(self.pool, kinds))}, length - {43 - N}, flag);"
              for name, kinds in calls.items()),
            "} escape(&sum); }", ""])
