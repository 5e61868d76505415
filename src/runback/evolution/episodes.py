"""Trials that runback plays: with its own loop, or with the user's agent in the sandbox."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
from msgspec import structs

from runback.core.chat import Tool, Usage
from runback.core.errors import AgentFault, ContextFull, CostCapReached, Fault, Unrecorded
from runback.core.run import Run, World
from runback.evolution.own import Function, Marked, mark
from runback.evolution.traces import Disclosure, trace_of
from runback.evolution.trials import Key, Trial
from runback.runs.bench import Bench
from runback.runs.episode import Episode, play_out, run_for
from runback.runs.plan import Plan
from runback.runs.results import result_row
from runback.solve.harness.folder import Harness
from runback.solve.plans.following import parameters_of
from runback.tasks.problem import Problem, tools_of


@dataclass(frozen=True)
class Episodes:
    plan: Plan
    problems: Sequence[Problem]
    disclosure: Disclosure
    call_cost: float
    """The share of its score that an episode loses for each call."""
    rescored: bool
    """Whether it is the user's function that scores an episode, and not its tests."""
    score: Function | None = None
    bench: Bench | None = None
    """Without these two, all is read from the journal."""

    @property
    def most_calls(self) -> int:
        return self.plan.budget.calls or 1

    @cached_property
    def tools(self) -> list[str]:
        signatures = ((name, parameters_of(tool)) for name, tool in self._tools.items())
        return [f"{name}({', '.join(parameters)})" for name, parameters in signatures]

    @cached_property
    def _tools(self) -> dict[str, Tool]:
        return tools_of(self.problems, self.plan.limits)

    def key(self, position: int) -> Key:
        problem = self.problems[position]
        answers = (problem.reference,) if problem.reference else ()
        return Key(problem.id, problem.task(self.plan.limits).prompt, answers)

    def vet(self, harness: Harness) -> None:
        harness.vet(self._tools)

    async def __call__(self, run: Run, harness: Harness, position: int, calls: int) -> Trial:
        problem = self.problems[position]
        plan = structs.replace(self.plan, budget=structs.replace(self.plan.budget, calls=calls))

        async def playing(world: World | None) -> tuple[Episode, Fault | None]:
            root = run_for(plan, position, problem, run.journal, world)
            return await play_out(replace(root, address=run.address), plan, problem, harness)

        if self.bench is None:
            episode, fault = await playing(None)
        elif lacking := await self.bench.provisions.lacking(problem):
            return Trial(score=None, usage=Usage(), fault=lacking)
        else:
            episode, fault = await self.bench.live(problem, run.journal, run.address, playing)
        if isinstance(fault, CostCapReached | Unrecorded):
            raise fault
        if fault:
            crash = str(episode.fault) if isinstance(fault, AgentFault | ContextFull) else ""
            return Trial(score=None, usage=episode.usage, crash=crash, fault=str(episode.fault))
        return await self._scored(run, episode)

    async def _scored(self, run: Run, episode: Episode) -> Trial:
        marked, trace = Marked(float(bool(episode.passed))), trace_of(episode, self.disclosure)
        if self.rescored:
            marked = await mark(run.at("score"), self.score, _for_the_user(episode))
            if marked.score is None:
                return Trial(score=None, usage=episode.usage, fault=marked.feedback)
            trace = structs.replace(trace, outcome=f"{trace.outcome}\n{marked}")
        assert marked.score is not None
        return Trial(
            score=marked.score * max(0.0, 1 - self.call_cost * episode.usage.calls),
            solved=marked.score == 1,
            usage=episode.usage,
            trace=trace,
            answers=self._answers(episode),
            crash=_crash_in(episode),
        )

    def _answers(self, episode: Episode) -> tuple[str, ...]:
        assert episode.verdict and episode.step
        if episode.passed:
            return tuple(filter(None, [episode.verdict.answer or episode.step.answer]))
        failed = (each for each in episode.verdict.results if each.status != "passed")
        told = (f"{each.input} {each.expected}" for each in failed if each.input and each.expected)
        return tuple(told) if self.disclosure == "tests" else ()


def _crash_in(episode: Episode) -> str:
    if signal := next((signal for signal in episode.signals if signal.crashed), None):
        return signal.text
    step = episode.step
    return step.printed if step and step.ending in ("crashed", "time") else ""


def _for_the_user(episode: Episode) -> dict[str, Any]:
    messages = [
        message for step in episode.path_to(episode.settled or "") for message in step.messages
    ]
    row: dict[str, Any] = msgspec.to_builtins(result_row(episode) | {"messages": messages})
    return row
