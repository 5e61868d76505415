"""What an audit says of one task. An `Audit` is one line of `runback audit`'s output."""

from typing import Literal

from msgspec import Struct

from runback.core.interaction import Action
from runback.core.verdict import Verdict

Check = Literal[
    "broken",
    "reference",
    "flaky",
    "do-nothing",
    "constant",
    "memorised",
    "empty-output",
    "junk-output",
    "edited-tests",
    "leak",
    "duplicate",
    "overlap",
    "mutants",
]


class Evidence(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Enough to see it again."""

    solution: str | None = None
    """With the task's id it is a sample, to which `runback grade` gives the same verdict."""
    actions: tuple[Action, ...] = ()
    """What was done in the task's world, where no sample can say it."""
    verdict: Verdict | None = None
    where: str = ""
    """The prompt, a path, a commit, or another task's id."""
    shows: str = ""
    """What stands there, or the input on which the solution is wrong."""


class Finding(Struct, frozen=True):
    check: Check
    summary: str
    evidence: Evidence


class Advice(Finding, frozen=True):
    """A finding that is worth a look, and does not make the task unsound."""


class Unchecked(Struct, frozen=True):
    check: Check
    why: str


class Survivor(Struct, frozen=True, omit_defaults=True):
    diff: str
    differs_on: str | None = None
    """An input that proves it wrong. Without one, it may be equivalent to the reference."""


Fates = list[Survivor | None] | str
"""Of the mutants, with `None` for each that is killed; or else why none could be tried."""


class Mutation(Struct, frozen=True, kw_only=True):
    score: float
    """The share of the mutants that the tests kill."""
    mutants: int
    survivors: tuple[Survivor, ...]


Remark = Finding | Unchecked | Mutation
"""What a check yields."""


class Audit(Struct, frozen=True, kw_only=True):
    """What was found in one task, and one line of `runback audit`'s output."""

    task_id: str
    sound: bool | None
    """`None` if nothing was found before a fault of ours, or of this host's, ended the audit."""
    findings: tuple[Finding, ...] = ()
    advice: tuple[Advice, ...] = ()
    mutation: Mutation | None = None
    unchecked: tuple[Unchecked, ...] = ()
    error: str = ""
    format_version: int = 1
