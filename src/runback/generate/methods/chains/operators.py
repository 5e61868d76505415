"""A set of operators, read from its file, and walks on the graph that their types make."""

import ast
import keyword
import tomllib
from pathlib import Path
from random import Random
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from runback.core.errors import BadInput, refuse_newer
from runback.tasks.python.source import Import, names_bound, names_used, parse, statements_of

FORMAT_VERSION = 1
LARGEST_FILE = 1 << 20
SHIPPED = {name: Path(__file__).with_name(f"{name}.toml") for name in ("numpy", "stdlib")}
VALUE = "x"
"""By this name, an operator's code has the value that the one before it gave."""
_MOST_WALKS = 200

Words = Annotated[str, Meta(min_length=1, max_length=2000)]


class Type(Struct, frozen=True, forbid_unknown_fields=True):
    """Outside the chain a value is plain data, as JSON has it."""

    words: Words
    draw: Words
    """An expression for a random plain value, which may use the module `random`."""
    load: Words = VALUE
    """From the plain value to what operators take."""
    dump: Words = VALUE


class Mode(Struct, frozen=True, forbid_unknown_fields=True):
    """One way to use a library's interface."""

    takes: str
    gives: str
    code: Words
    means: Words


class Parameter(Struct, frozen=True, forbid_unknown_fields=True):
    """A further argument of the function, if the code of one of its operators names it."""

    words: Words
    draw: Words


class Operator(NamedTuple):
    interface: str
    name: str
    mode: Mode


Chain = tuple[Operator, ...]


class OperatorSet(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = FORMAT_VERSION
    subjects: Annotated[tuple[Words, ...], Meta(min_length=1)]
    """The fields in which problems are set."""
    imports: tuple[Words, ...] = ()
    types: dict[str, Type]
    parameters: dict[str, Parameter] = {}
    operators: dict[str, dict[str, Mode]]
    """By interface, and then by the name of the mode."""

    @property
    def nodes(self) -> list[Operator]:
        return [
            Operator(interface, name, mode)
            for interface, modes in self.operators.items()
            for name, mode in modes.items()
        ]

    def walk(self, chance: Random, length: int) -> Chain | None:
        """Each operator takes the type that the last gave, and no interface comes twice."""
        nodes = self.nodes
        for _ in range(_MOST_WALKS):
            chain = [chance.choice(nodes)]
            while len(chain) < length:
                used, given = {each.interface for each in chain}, chain[-1].mode.gives
                onward = [n for n in nodes if n.mode.takes == given and n.interface not in used]
                if not onward:
                    break
                chain.append(chance.choice(onward))
            else:
                return tuple(chain)
        return None

    def arguments(self, chain: Chain) -> dict[str, Type | Parameter]:
        """The first is named for its type."""
        named = set().union(*(names_in(each.mode.code) for each in chain))
        further = {name: each for name, each in self.parameters.items() if name in named}
        return {chain[0].mode.takes: self.types[chain[0].mode.takes], **further}

    def steps(self, chain: Chain) -> list[str]:
        """The expressions that lead from the first argument to the result, both plain data."""
        first, last = self.types[chain[0].mode.takes], self.types[chain[-1].mode.gives]
        return [first.load, *(each.mode.code for each in chain), last.dump]

    def imports_for(self, code: str) -> list[str]:
        used = names_in(code)
        return [line for line in self.imports if names_bound(parse(line).body[0]) & used]


def names_in(code: str) -> set[str]:
    return names_used(parse(code))


def read_operators(name: str) -> OperatorSet:
    """A shipped set, or a file. Its code is only parsed."""
    path = SHIPPED.get(name, Path(name))
    try:
        if not path.is_file():
            raise BadInput(f"there is no such file, and the shipped sets are {', '.join(SHIPPED)}")
        if path.stat().st_size > LARGEST_FILE:
            raise BadInput(f"it is over {LARGEST_FILE >> 20} MB")
        fields = tomllib.loads(path.read_text("utf-8-sig"))
        refuse_newer(fields.get("version"), FORMAT_VERSION)
        _check(found := msgspec.convert(fields, OperatorSet))
    except (BadInput, OSError, ValueError, RecursionError) as error:
        raise BadInput(f"the operators {name:.200}: {error}".replace("$.", "")) from None
    return found


def _check(found: OperatorSet) -> None:
    taken = {VALUE}
    for line in found.imports:
        if not isinstance(statement := _statement(line), Import):
            raise BadInput(f"{line!r:.60} is not one import")
        taken |= names_bound(statement)
    for name in (*found.types, *found.parameters):
        if not _is_name(name) or name in taken:
            raise BadInput(f"{name!r:.60} cannot name an argument: it is taken, or is no name")
        taken.add(name)
    if not found.nodes:
        raise BadInput("there are none")
    for interface, name, mode in found.nodes:
        if not _is_name(name):
            raise BadInput(f"a mode of {interface:.60} needs a Python name, not {name!r:.60}")
        if unknown := {mode.takes, mode.gives} - found.types.keys():
            raise BadInput(f"{name} has the type {min(unknown)!r:.60}, which is not in `types`")
    for code in (
        *(code for each in found.types.values() for code in (each.draw, each.load, each.dump)),
        *(each.draw for each in found.parameters.values()),
        *(each.mode.code for each in found.nodes),
    ):
        if not isinstance(_statement(code), ast.Expr):
            raise BadInput(f"{code!r:.60} is not one Python expression")


def _statement(code: str) -> ast.stmt | None:
    statements = statements_of(code)
    return statements[0] if len(statements) == 1 else None


def _is_name(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
