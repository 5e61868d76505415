"""The few moves that methods are made of."""

import math
from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple

from msgspec import structs

from runback.core.chat import Message
from runback.core.concurrency import of_text
from runback.core.interaction import Interactive
from runback.core.run import Run
from runback.core.steps import Step, Trajectory
from runback.core.task import Task
from runback.core.text import storable
from runback.core.verdict import Verdict
from runback.solve.acting.agent import within_horizon, work
from runback.solve.acting.calls import how_to_call
from runback.solve.acting.context import shown
from runback.solve.equipment import Equipment
from runback.solve.outside.delegate import delegate

Solver = Callable[[Run, Trajectory], Awaitable[Trajectory]]


class Checked(NamedTuple):
    """A trajectory, and what the visible checks and the channels of feedback make of its answer."""

    trajectory: Trajectory
    verdict: Verdict
    flaws: tuple[float, ...] = ()
    """How much each channel has against it."""

    @property
    def flawed(self) -> bool:
        return any(flaw > 0 for flaw in self.flaws)

    @property
    def clean(self) -> bool:
        """Whether neither the checks nor any channel has anything against it."""
        return self.verdict.passed and not self.flawed

    @property
    def share(self) -> float:
        """Of the visible tests, that pass."""
        verdict = self.verdict
        return 1.0 if verdict.passed else verdict.tests_passed / max(verdict.total, 1)

    @property
    def finished(self) -> bool:
        """Whether the model came to an end of its own accord, and was not cut off."""
        last = self.trajectory.attempt or self.trajectory.last
        return last.ending == "done" if last.state is not None else last.finish == "stop"


async def begin(
    run: Run, task: Task, system: str | None = None, equipment: Equipment = Equipment()
) -> Trajectory:
    """The root of an episode's tree."""
    prompt, state = task.prompt, None
    if isinstance(task, Interactive):
        seen = await run.at("start").start(task)
        parts = prompt.strip(), seen.text, "" if run.loop.agent else how_to_call(task, run.loop)
        prompt = "\n\n".join(filter(None, parts))
        state = await equipment.install(run, task, seen.state)
    system = "\n\n".join(filter(None, (system, equipment.briefing(task))))
    opening = (*([Message("system", system)] if system else []), Message("user", prompt))
    root = Step(address=run.address, parent=None, messages=opening, state=state)
    return run.grow(Trajectory(task, (), equipment.linker(task)), root)


async def attempt(run: Run, trajectory: Trajectory) -> Trajectory:
    """Have the model answer once, or act until it is done. This is the simplest solver."""
    if run.loop.agent:
        return await delegate(run, trajectory)
    if isinstance(trajectory.task, Interactive):
        return await work(run, trajectory)
    last = trajectory.last
    reply = await run.ask(shown(trajectory.steps, last.cut), prefix=last.prefix)
    text = last.prefix + reply.text
    step = await of_text(text, lambda: trajectory.replied(run.address, text, reply.finish))
    return run.grow(trajectory, step)


def tell(run: Run, trajectory: Trajectory, text: str) -> Trajectory:
    """Say something to the model, in a step at the run's address."""
    last, step = trajectory.last, trajectory.told(run.address, storable(text))
    kept = step if last.is_reply else structs.replace(step, cut=last.cut, prefix=last.prefix)
    return run.grow(trajectory, kept)


async def check(run: Run, trajectory: Trajectory) -> Checked:
    """Run the latest answer against the visible checks. However often asked, it runs once."""
    step = trajectory.attempt or trajectory.last
    verdict = await run.about(step, "visible").grade(trajectory.task.visible, step)
    run.tree.visible[step.address] = verdict
    return Checked(trajectory, verdict, await run.coach.weigh(run, trajectory, verdict))


async def try_next(run: Run, trajectory: Trajectory, solver: Solver = attempt) -> Checked:
    """The next turn's attempt, checked. A path that ends in an attempt has had that turn."""
    if not trajectory.last.is_reply:
        trajectory = await solver(run.at("turn", trajectory.last.turn + 1), trajectory)
    return await check(run, trajectory)


def has_turns_left(run: Run, trajectory: Trajectory) -> bool:
    """Whether the turns, the time and the budget allow another attempt on this path."""
    within_turns = trajectory.last.turn < run.loop.turns
    return within_turns and within_horizon(run, trajectory) and not run.account.spent


def best(candidates: Iterable[Checked]) -> Trajectory:
    """The one that got furthest; of equals, the first."""
    return max(candidates, key=progress).trajectory


def best_finished(candidates: Iterable[Checked]) -> Trajectory:
    """As `best`, but of equals one that finished comes before one that was cut off."""
    return best(sorted(candidates, key=lambda each: not each.finished))


def progress(candidate: Checked) -> tuple[float, ...]:
    """On the visible checks, and then with each channel in turn."""
    verdict = candidate.verdict
    ran, answered = bool(verdict.results), verdict.status != "no_answer"
    may_be_right = all(map(math.isfinite, candidate.flaws))
    merits = (-abs(flaws) for flaws in candidate.flaws)
    return verdict.passed, verdict.tests_passed, ran, answered, may_be_right, *merits
