"""runback's format for instruction following: a query, and instructions with their checkers."""

from typing import Any

from msgspec import Struct

from runback.core.errors import refuse_newer
from runback.tasks.formats.format import Format
from runback.tasks.formats.rows import Row
from runback.tasks.instructions.checks import CHECKER, Instruction
from runback.tasks.instructions.problem import InstructionProblem
from runback.tasks.problem import Problem
from runback.tasks.python.source import names_bound, parse

FORMAT_VERSION = 1
MOST_CHECKERS, LONGEST_CHECKER = 100, 100_000
"""Of one task; and in characters."""


class _Fields(Struct, forbid_unknown_fields=True):
    query: str
    instructions: tuple[Instruction, ...]
    reference: str | None = None
    version: int = FORMAT_VERSION
    id: Any = None
    metadata: Any = None


def _read(row: Row) -> Problem:
    with row.blamed():
        refuse_newer(row.fields.get("version"), FORMAT_VERSION)
    fields = row.read(_Fields)
    if not fields.instructions:
        raise row.error("`instructions` is empty")
    if sum(len(each.checkers) for each in fields.instructions) > MOST_CHECKERS:
        raise row.error(f"a task has at most {MOST_CHECKERS} checkers")
    for number, instruction in enumerate(fields.instructions, 1):
        if not (instruction.text.strip() and instruction.checkers):
            raise row.error(f"instruction {number} needs a `text` and `checkers`")
        if wrong := next(filter(None, map(fault_in, instruction.checkers)), None):
            raise row.error(f"a checker of instruction {number} {wrong}")
    return InstructionProblem(
        id=row.id("id"),
        query=fields.query.strip(),
        instructions=fields.instructions,
        reference=None if fields.reference is None else fields.reference.strip(),
    )


def fault_in(checker: str) -> str | None:
    """As far as can be told without running it."""
    if len(checker) > LONGEST_CHECKER:
        return f"is over {LONGEST_CHECKER:,} characters"
    try:
        statements = parse(checker).body
    except SyntaxError as error:
        return f"is not Python: {error}"
    is_defined = any(CHECKER in names_bound(statement) for statement in statements)
    return None if is_defined else f"does not define {CHECKER}(response)"


INSTRUCTIONS = Format(
    "instructions",
    lambda fields: "query" in fields and isinstance(fields.get("instructions"), list),
    _read,
)
