"""The three things that `GRPOTrainer` takes from runback, and the one sandbox behind them."""

import json
import logging
import weakref
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from itertools import chain
from typing import Any, Self

from runback.api import fitness
from runback.core.blocking import Kept
from runback.core.chat import Message, Reply, ToolCall
from runback.core.concurrency import for_each
from runback.core.errors import BadInput, Fault, Halt, refuse_below_one
from runback.core.execution import Limits, OwnedSandbox
from runback.core.release import installing
from runback.core.text import one_line
from runback.feedback.catalogue import USUAL, Feedback
from runback.integrations.playing import (
    Player,
    Policy,
    Shared,
    open_player,
    plan_for,
    reward_for,
    saying,
)
from runback.integrations.trl.lockstep import Lockstep
from runback.integrations.trl.sampler import Sampler
from runback.runs.plan import Plan
from runback.runs.provisions import sandbox_for
from runback.runs.sites import Site, Where
from runback.tasks.load import Tasks, TaskSet, as_task_set
from runback.tasks.problem import Problem
from runback.training.rollouts import Rollout

_log = logging.getLogger("runback")
_PLAYED = "runback_rollout"
"""Under this name, TRL hands the reward function what `rollout` has played."""


class Environment:
    """Tasks for `GRPOTrainer`: its `train_dataset`, its `reward_funcs` and its `rollout_func`.

    An episode goes as `refine` would, with calls written in text, for at most `turns` replies.
    It also ends once another reply would not fit `context_window`, by default the model's own.
    The sandbox starts on first use, and lasts until `close` or the end of a `with` block.
    """

    def __init__(
        self,
        tasks: Tasks,
        *,
        reward: str = "pass-fail",
        turns: int = 1,
        system: str | None = None,
        feedback: Feedback = USUAL,
        context_window: int | None = None,
        limits: Limits = Limits(),
        allow_network: bool = False,
        images: Mapping[str, str] | None = None,
        workers: int | None = None,
        sandbox: Where = None,
        contained: bool = False,
    ) -> None:
        refuse_below_one(context_window=context_window, workers=workers)
        self._reward, self._window = reward_for(reward), context_window
        plan = plan_for(self._reward, turns=turns, system=system, feedback=feedback, limits=limits)
        self._plan, self._tasks = plan, as_task_set(tasks)
        self._by_id = {problem.id: problem for problem in self._tasks}
        fitness.refuse_misfits(plan, list(self._tasks))
        if plan.assisted:
            _log.warning("this training is oracle-assisted: its feedback draws on hidden tests")
        self._sandbox = partial(
            sandbox_for,
            self._tasks,
            [*chain(*(each.needs for each in (*self._tasks, *plan.channels)))],
            self._tasks.source,
            Site(sandbox, workers, contained),
            allow_network=allow_network,
            images=images,
            preload=[*chain(*(channel.preload for channel in plan.channels))],
        )
        self._kept: Kept[Player] | None = None
        self._close: Callable[[], object] = lambda: None

    def dataset(self) -> Any:
        """A `datasets.Dataset` of `prompt` and `task_id`. It holds nothing that is hidden."""
        try:
            from datasets import Dataset  # type: ignore[import-untyped]
        except ImportError:
            raise Halt(f"TRL needs an extra: {installing('trl')}") from None
        kept = self._open()
        openings = kept.wait_for(kept.value.openings(self._plan, list(self._tasks)))
        rows = [
            # TRL shows `rollout` only the prompts, and two tasks may have the same.
            {
                "prompt": [{"role": m.role, "content": m.content, "task_id": id} for m in opening],
                "task_id": id,
            }
            for id, opening in openings.items()
        ]
        return Dataset.from_list(rows)

    def reward(
        self, completions: Sequence[Any], task_id: Sequence[str] | None = None, **given: Any
    ) -> list[float | None]:
        """One for each completion. `None` is a fault of ours, which TRL leaves out."""
        if task_id is None or len(task_id) != len(completions):
            raise BadInput("each completion needs a `task_id`: train on this `dataset()`")
        problems = [self._problem(each) for each in task_id]
        if _PLAYED in given:
            played: list[Rollout | Fault] = [each.outcome for each in given[_PLAYED]]
        elif self._plan.turns > 1:
            raise BadInput(f"{self._plan.turns} turns need `rollout_func=environment.rollout`")
        else:
            replies = [_reply(completion) for completion in completions]
            played = self._open().wait_for(self._grade(problems, replies))
        _report(played, given.get("log_metric"))
        groups: defaultdict[str, dict[int, Rollout]] = defaultdict(dict)
        for position, (problem, outcome) in enumerate(zip(problems, played, strict=True)):
            if not isinstance(outcome, Fault):
                groups[problem.id][position] = outcome
        rewards: dict[int, float] = {}
        for group in groups.values():
            rewards |= zip(group, self._reward.returns(list(group.values())), strict=True)
        return [rewards.get(position) for position in range(len(played))]

    def rollout(self, prompts: Sequence[Any], trainer: Any) -> dict[str, Any]:
        """One episode for each prompt. Only the tokens that the model sampled are unmasked."""
        if not all(isinstance(each, list) and "task_id" in each[-1] for each in prompts):
            raise BadInput("a prompt does not name its task: train on this `dataset()`")
        problems = [self._problem(prompt[-1]["task_id"]) for prompt in prompts]
        openings = [[Message(m["role"], m["content"]) for m in prompt] for prompt in prompts]
        sampler, kept, shared = Sampler(trainer, openings, self._window), self._open(), Shared()
        batch = Lockstep([partial(self._play, shared, problem) for problem in problems])
        try:
            requests = kept.wait_for(batch.start())
            while sampler.anyone_waits(requests):
                requests = kept.wait_for(batch.answer(sampler.replies(requests)))
            played = kept.wait_for(batch.results())
        finally:
            kept.wait_for(batch.close())
        return sampler.output() | {_PLAYED: [_Played(outcome) for outcome in played]}

    def close(self) -> None:
        self._close()
        self._kept = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> Kept[Player]:
        if self._kept is None:
            self._kept = Kept(_fit_player(self._sandbox(), self._tasks, self._plan)).__enter__()
            self._close = weakref.finalize(self, self._kept.__exit__)
        return self._kept

    def _problem(self, task_id: object) -> Problem:
        if (problem := self._by_id.get(str(task_id))) is None:
            raise BadInput(
                f"there is no task with the id {task_id!r}; ids look like {self._tasks[0].id!r}"
            )
        return problem

    async def _grade(
        self, problems: Sequence[Problem], replies: Sequence[Reply]
    ) -> list[Rollout | Fault]:
        shared, played = Shared(), dict[int, Rollout | Fault]()

        async def one(n: int) -> None:
            played[n] = await self._play(shared, problems[n], saying(replies[n]))

        await for_each(range(len(replies)), one, self._open().value.at_once)
        return [played[n] for n in range(len(replies))]

    async def _play(self, shared: Shared, problem: Problem, policy: Policy) -> Rollout | Fault:
        try:
            player = self._open().value
            return await player.rollout(self._plan, problem, policy, self._reward, shared)
        except Fault as fault:
            return Fault(f"{problem.id}: {one_line(str(fault))}")


class _Played:
    """Opaque, since TRL may print whatever it passes on, and a rollout holds hidden results."""

    def __init__(self, outcome: Rollout | Fault) -> None:
        self.outcome = outcome


@asynccontextmanager
async def _fit_player(sandbox: OwnedSandbox, tasks: TaskSet, plan: Plan) -> AsyncIterator[Player]:
    async with open_player(sandbox) as player:
        await player.provisions.survey([problem.needs for problem in tasks])
        await player.provisions.require(need for each in plan.channels for need in each.needs)
        yield player


def _reply(completion: Any) -> Reply:
    """Text, or messages. TRL takes the calls out of those where the tokenizer can parse them."""
    if isinstance(completion, str):
        return Reply(completion)
    try:
        [message] = completion
        functions = [call["function"] for call in message.get("tool_calls") or ()]
        calls = tuple(ToolCall("", f["name"], json.dumps(f["arguments"])) for f in functions)
        return Reply(str(message.get("content") or ""), calls=calls)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise BadInput(f"a completion is text or one message, not {completion!r:.60}") from None


def _report(
    played: Sequence[Rollout | Fault], log_metric: Callable[[str, float], object] | None
) -> None:
    if faults := [each for each in played if isinstance(each, Fault)]:
        _log.warning("%d of %d are unscored, such as %s", len(faults), len(played), faults[0])
    if log_metric and played:
        passes = sum(each[-1].passed for each in played if not isinstance(each, Fault))
        log_metric("runback/passed", passes / max(len(played) - len(faults), 1))
        log_metric("runback/unscored", len(faults) / len(played))
