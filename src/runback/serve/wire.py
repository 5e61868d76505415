"""What crosses the wire, and which tasks may."""

import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from runback.core.errors import BadInput
from runback.core.execution import Limits
from runback.core.text import one_line, shorten
from runback.core.verdict import Status
from runback.runs.grading import Graded
from runback.tasks.answers.problem import AnswerProblem
from runback.tasks.formats.native import NATIVE
from runback.tasks.formats.rows import Row
from runback.tasks.instructions.problem import InstructionProblem
from runback.tasks.polyglot.function import PolyglotProblem
from runback.tasks.problem import Problem
from runback.tasks.python.function import FunctionProblem
from runback.tasks.stdio.calls import CallProblem
from runback.tasks.stdio.problem import StdioProblem
from runback.tasks.suites.problem import SuiteProblem

T = TypeVar("T")

GRADE, HEALTH, PING = "/v1/grade", "/health", "/v1/ping"
OPEN_TO_ALL = (HEALTH, PING)
MOST_ITEMS = 1024
_MOST_EXTRA_SECONDS = 600

Seed = Annotated[int, Meta(ge=0, le=2**53)]
Turns = Annotated[int, Meta(ge=1, le=1000)]

_KINDS: list[type[Struct]] = [
    FunctionProblem,
    CallProblem,
    SuiteProblem,
    StdioProblem,
    PolyglotProblem,
    AnswerProblem,
    InstructionProblem,
]
KINDS = {str(kind.__struct_config__.tag): kind for kind in _KINDS}
"""Those whose records are whole in themselves. A kind that is not listed cannot be sent."""


class Posed(Struct, frozen=True):
    task: dict[str, Any] | None = None
    """A row of the native format or, if it has a `type`, a record as a journal holds it."""
    task_id: str | None = None
    """Of one that the server was started with."""


class Item(Posed, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One of `task` and `task_id`, and one of `solution`, `completion` and `reply`."""

    solution: str | None = None
    completion: str | None = None
    reply: str | None = None


class Batch(Struct, frozen=True, forbid_unknown_fields=True):
    items: Annotated[list[Item], Meta(min_length=1, max_length=MOST_ITEMS)]


class Results(Struct, frozen=True):
    results: list[Graded]


class Opening(Posed, frozen=True, forbid_unknown_fields=True):
    """One of `task` and `task_id`. `turns` is 3 by default, and 30 for an agent."""

    seed: Seed = 0
    turns: Turns | None = None


class Move(Struct, frozen=True, forbid_unknown_fields=True):
    reply: str


class Forking(Struct, frozen=True, forbid_unknown_fields=True):
    """`turn` is how many replies the fork keeps: by default, all."""

    turn: Annotated[int, Meta(ge=0)] | None = None


class Said(Struct, frozen=True):
    role: str
    content: str


class Outcome(Struct, frozen=True):
    passed: bool
    status: Status
    tests_passed: int
    tests_total: int


class Turn(Struct, frozen=True, kw_only=True):
    """`messages` are those since the latest reply. The reward is 0 until the episode is done."""

    episode_id: str
    task_id: str
    turn: int
    messages: list[Said] = []
    done: bool = False
    reward: float = 0.0
    verdict: Outcome | None = None


class Closed(Struct, frozen=True):
    closed: str


class Served(Struct, frozen=True):
    task_ids: list[str]


class Health(Struct, frozen=True):
    status: Literal["healthy"]
    isolation: str
    workers: int
    version: str


class Refusal(Struct, frozen=True):
    error: str


def decoded(body: bytes | bytearray, kind: type[T]) -> T:
    """Raises `BadInput`, which names the field."""
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.ValidationError as error:
        raise BadInput(_plain(error)) from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the body is not JSON: {error}") from None


def converted(fields: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(fields, kind)
    except (msgspec.ValidationError, RecursionError) as error:
        raise BadInput(_plain(error)) from None


def told_plainly(why: object) -> str:
    return one_line(shorten(str(why), 1000))


def problem_in(fields: dict[str, Any], place: str, position: int, limits: Limits) -> Problem:
    row = Row(place, fields, position)
    if "kind" in row.fields:
        raise row.error("`kind` names a plugin, which a task that is sent may not")
    if row.fields.get("python") is not None:
        raise row.error("`python` names a file of the server's, which a task that is sent may not")
    return _recorded(row, limits) if "type" in row.fields else NATIVE.read(row)


def _recorded(row: Row, limits: Limits) -> Problem:
    if not isinstance(tag := row.fields["type"], str) or tag not in KINDS:
        raise row.error(
            f"`type` must be one of {', '.join(KINDS)}, not {tag!r:.40}: "
            "other kinds may name the server's files, plugins or images"
        )
    if unknown := row.fields.keys() - {"type", *KINDS[tag].__struct_fields__}:
        raise row.error(f"a task of the type {tag} has no field `{min(unknown):.60}`")
    try:
        problem: Any = msgspec.convert(row.fields, KINDS[tag])
        _, _, count = problem.needs, problem.task(limits), len(problem.hidden(limits))
    except Exception as error:  # No reader has vetted a record, so its kind may raise anything.
        raise row.error(_plain(error)) from None
    if not count:
        raise row.error("it has no `tests`")
    if not 0 <= getattr(problem, "extra_seconds", 0) <= _MOST_EXTRA_SECONDS:
        raise row.error(f"`extra_seconds` must be from 0 to {_MOST_EXTRA_SECONDS}")
    checked: Problem = problem
    return checked


def _plain(error: Exception) -> str:
    return re.sub(r"`\$\.?", "`", str(error))
