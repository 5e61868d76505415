"""An adapter for `gepa.optimize`: episodes with a candidate as their system prompt."""

import logging
import threading
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, Unpack

from msgspec import structs

from runback.api import fitness
from runback.api.options import Options
from runback.api.setup import Setup
from runback.core.blocking import Kept
from runback.core.chat import Model, Usage
from runback.core.concurrency import for_each
from runback.core.errors import BadInput, CostCapReached, Halt
from runback.core.journal import Journal
from runback.core.text import quote, storable
from runback.evolution.traces import LONGEST_TASK, Disclosure, Trace, check_disclosure, trace_of
from runback.feedback.catalogue import USUAL, Feedback
from runback.runs.bench import Bench
from runback.runs.episode import Episode
from runback.runs.plan import Plan
from runback.solve.catalogue import Choice
from runback.tasks.load import Tasks

try:
    from gepa.core.adapter import EvaluationBatch
except ImportError:
    raise Halt("the adapter needs GEPA: pip install gepa") from None

__all__ = ["Adapter"]

_TRIES = 3
"""Of an episode that a fault leaves unscored."""


class Adapter:
    """GEPA's examples are the `task_ids`, and an episode scores 1 if the hidden tests pass.

    The keywords are those of `runback.run`. Reflection is told which hidden tests failed only
    with `disclose="tests"`. The model and the sandbox start on first use, and last until `close`
    or the end of a `with` block.
    """

    propose_new_texts = None
    """GEPA reads this, and then proposes in its own way."""

    def __init__(
        self,
        tasks: Tasks,
        *,
        model: str | Model,
        method: Choice = "auto",
        settings: Mapping[str, object] | None = None,
        feedback: Feedback = USUAL,
        disclose: Disclosure = "verdict",
        **options: Unpack[Options],
    ) -> None:
        check_disclosure(disclose)
        if options.get("agent"):
            raise BadInput("an agent writes its own prompts: `runback evolve` changes its files")
        options.setdefault("progress", False)
        self._opened = ExitStack()
        self._close = weakref.finalize(self, self._opened.close)
        folder = Path(self._opened.enter_context(TemporaryDirectory(prefix="runback-gepa-")))
        self._setup = Setup(tasks, model, folder, **options)
        self._plan, self._disclosure = self._setup.plan(method, settings, feedback), disclose
        self._positions = {problem.id: n for n, problem in enumerate(self._setup.problems)}
        self._kept: Kept[Bench] | None = None
        self._one_batch = threading.Lock()
        self.task_ids = list(self._positions)
        self.usage = Usage()
        """Of all episodes so far. Reflection is not counted."""
        fitness.warn([self._plan], self._setup.problems)
        if self._plan.assisted or disclose == "tests":
            logging.getLogger("runback").warning(
                "this search is oracle-assisted: hidden tests reach the reflection"
            )

    def evaluate(
        self, batch: Sequence[str], candidate: Mapping[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[Trace, str]:
        """Raises `Halt` if an episode stays unscored, since GEPA can only take a number."""
        positions = [self._position(task_id) for task_id in batch]
        system = "\n\n".join(filter(None, (self._plan.system, *candidate.values())))
        plan = structs.replace(self._plan, system=storable(system) or None)
        with self._one_batch:
            kept = self._open()
            episodes = kept.wait_for(self._play_all(kept.value, plan, positions))
        traces = [trace_of(episode, self._disclosure) for episode in episodes]
        return EvaluationBatch(
            outputs=[(episode.step and episode.step.answer) or "" for episode in episodes],
            scores=[float(bool(episode.passed)) for episode in episodes],
            trajectories=traces if capture_traces else None,
        )

    def make_reflective_dataset(
        self,
        candidate: Mapping[str, str],
        eval_batch: EvaluationBatch[Trace, str],
        components_to_update: Sequence[str],
    ) -> dict[str, list[dict[str, str]]]:
        records = [
            {
                "Inputs": quote(trace.task, LONGEST_TASK),
                "Generated Outputs": trace.work,
                "Feedback": trace.outcome,
            }
            for trace in eval_batch.trajectories or ()
        ]
        return dict.fromkeys(components_to_update, records)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> Kept[Bench]:
        if not self._close.alive:
            raise BadInput("this adapter is closed")
        if self._kept is None:
            self._kept = self._opened.enter_context(Kept(self._setup.bench([self._plan], None, 0)))
        return self._kept

    def _position(self, task_id: object) -> int:
        if not isinstance(task_id, str) or task_id not in self._positions:
            given = repr(task_id) if isinstance(task_id, str) else f"a {type(task_id).__name__}"
            raise BadInput(f"an example is one of the adapter's `task_ids`, and {given} is not")
        return self._positions[task_id]

    async def _play_all(self, bench: Bench, plan: Plan, positions: list[int]) -> list[Episode]:
        played: dict[int, Episode] = {}

        async def one(position: int) -> None:
            played[position] = await self._play(bench, plan, position)

        await for_each([*dict.fromkeys(positions)], one, self._setup.concurrency)
        if self._setup.in_worlds:
            bench.keep_snapshots_of([])
        return [played[position] for position in positions]

    async def _play(self, bench: Bench, plan: Plan, position: int) -> Episode:
        """Another try finds in the journal all that was paid for before the fault."""
        problem = self._setup.problems[position]
        with Journal.in_memory() as journal:
            for _ in range(_TRIES):
                episode, fault = await bench.play(plan, position, problem, journal)
                if not episode.fault or isinstance(fault, CostCapReached):
                    break
        self.usage += episode.usage
        if episode.fault:
            raise Halt(f"{problem.id} could not be scored: {episode.fault}")
        return episode
