"""A recorded run, read and never written: its tasks, and its attempts as plain data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from msgspec import Struct

from runback.core.chat import Finish, Message
from runback.core.errors import BadInput, refuse_below_one
from runback.core.steps import Step
from runback.runs.episode import Episode
from runback.runs.folder import open_to_read, played_plan_of
from runback.runs.plan import Plan
from runback.tasks.kinds import STORED
from runback.tasks.problem import Problem, WorldProblem


class State(Struct, frozen=True, omit_defaults=True):
    """An attempt, cut loose from all that led to it."""

    turn: int
    reply: str
    finish: Finish
    passed: bool
    """On the hidden tests."""
    told: str = ""
    """The feedback that followed, if any did."""


class Log(Struct, frozen=True, omit_defaults=True):
    """What one episode leaves to go on from."""

    opening: tuple[Message, ...]
    states: tuple[State, ...]
    lost: int = 0
    """How often a channel failed to speak."""

    @property
    def first_pass(self) -> int | None:
        return next((n for n, state in enumerate(self.states, 1) if state.passed), None)


@dataclass(frozen=True, slots=True)
class Recording:
    folder: Path
    plan: Plan
    problems: list[Problem]
    logs: list[Log | None]
    """For each problem; `None` unless all its attempts were graded."""


def read_recording(folder: Path, limit: int | None = None) -> Recording:
    """The first `limit` tasks, as they stand at one moment, even if the run is still going."""
    refuse_below_one(limit=limit)
    with open_to_read(folder) as journal, journal.transaction():
        plan = played_plan_of(journal)
        problems: list[Problem] = list(islice(journal.problems(STORED), limit))
        refuse_worlds(problems)
        logs = [_log(journal.episode(position, Episode)) for position in range(len(problems))]
    return Recording(folder, plan, problems, logs)


def refuse_worlds(problems: Iterable[Problem]) -> None:
    """An attempt in a world is its whole history, which cannot be cut loose from its feedback."""
    if world := next((p for p in problems if isinstance(p, WorldProblem)), None):
        raise BadInput(
            f"this protocol is for written answers, and in {world.id!r} the model acts on a world"
        )


def _log(episode: Episode | None) -> Log | None:
    if episode is None or episode.fault:
        return None
    made = episode.attempts
    if any(step.address not in episode.hidden for step in made):
        return None
    lost = sum(bool(note.lost) for note in episode.notes)
    return Log(episode.steps[0].messages, tuple(_states(episode, made)), lost)


def _states(episode: Episode, made: list[Step]) -> Iterator[State]:
    told = {step.parent: _text(step) for step in episode.steps if not step.is_reply}
    for step in made:
        passed, feedback = episode.hidden[step.address].passed, told.get(step.address, "")
        yield State(step.turn, _text(step), step.finish or "stop", passed, feedback)


def _text(step: Step) -> str:
    return step.messages[0].content if step.messages else ""
