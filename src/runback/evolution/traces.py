"""An episode as text, for a model that is to find out what went wrong."""

from typing import Literal, get_args

from msgspec import Struct

from runback.core.errors import BadInput
from runback.core.steps import Signal
from runback.core.text import quote, shorten_fenced
from runback.runs.episode import Episode
from runback.solve.roles.recount import failures_in, story_of

Disclosure = Literal["verdict", "tests"]
"""What a trace says of the hidden tests: how they ended, or also which of them failed, and how."""

LONGEST_TASK, LONGEST_WORK, LONGEST_SIGNALS = 2000, 3000, 2000


class Trace(Struct, frozen=True, kw_only=True, omit_defaults=True):
    task_id: str
    task: str
    work: str = ""
    outcome: str
    signals: tuple[Signal, ...] = ()

    @property
    def conduct(self) -> str:
        """All but the task."""
        said = "\n".join(f"{each.part}: {each.text}" for each in self.signals if each.text)
        signals = said and f"The harness's parts, as they ran:\n{quote(said, LONGEST_SIGNALS)}"
        return "\n\n".join(filter(None, (self.work, signals, self.outcome)))

    def __str__(self) -> str:
        return f"The task:\n{quote(self.task, LONGEST_TASK)}\n\n{self.conduct}"


def trace_of(episode: Episode, disclosure: Disclosure) -> Trace:
    """Of one that was scored."""
    verdict, settled = episode.verdict, episode.settled
    assert verdict and settled
    path = episode.path_to(settled)
    visible = episode.visible.get(settled)
    if verdict.passed:
        outcome = "It succeeded."
    elif disclosure == "tests":
        outcome = f"It failed. {failures_in(verdict)}"
    elif visible and not visible.passed:
        outcome = f"It failed. {failures_in(visible)}"
    else:
        outcome = f"It failed. It ended in: {verdict.status.replace('_', ' ')}."
    printed = path[-1].printed and f"The agent printed:\n{quote(path[-1].printed, 1000)}"
    return Trace(
        task_id=episode.task_id,
        task=path[0].messages[-1].content,
        work="\n\n".join(filter(None, (shorten_fenced(story_of(path[1:]), LONGEST_WORK), printed))),
        outcome=outcome,
        signals=episode.signals,
    )


def check_disclosure(disclosure: str) -> None:
    if disclosure not in get_args(Disclosure):
        raise BadInput(f"what is disclosed is verdict or tests, not {disclosure!r:.40}")
