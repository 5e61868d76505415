"""Running a model on tasks, and replaying the run."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from msgspec import structs

from runback.api import fitness
from runback.api.harnesses import harness_for, under
from runback.api.memory import Memory, habit_of, opened
from runback.api.options import Options
from runback.api.setup import Setup
from runback.core.blocking import blocking
from runback.core.chat import Model
from runback.core.coach import Delivery
from runback.core.plugins import keeping_names
from runback.core.records import as_stored
from runback.feedback.catalogue import USUAL, Feedback
from runback.runs.folder import JOURNAL, open_to_run, refuse_other_kinds, used_in
from runback.runs.replay import replay_folder
from runback.runs.runner import play_all
from runback.runs.summary import Summary
from runback.solve.catalogue import Choice
from runback.solve.harness.controller import PRELOAD
from runback.tasks.load import Tasks


@keeping_names
async def run_async(
    tasks: Tasks,
    *,
    model: str | Model,
    out: str | Path,
    method: Choice = "auto",
    settings: Mapping[str, object] | None = None,
    feedback: Feedback = USUAL,
    delivery: Delivery = "history",
    memory: str | Path | Memory | None = None,
    harness: str | Path | None = None,
    harness_at: str | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Have a model solve tasks, and record everything in the folder `out`.

    The same call again resumes. Raising `limit`, `turns`, `budget` or `max_cost` extends the
    run. Raises `BadInput` for wrong arguments, and `Halt` if the run could not finish.
    """
    memory = Memory(memory) if isinstance(memory, str | Path) else memory
    private, preload = [Path(memory.path)] if memory else [], PRELOAD if harness else ()
    setup = Setup(tasks, model, Path(out), private=private, preload=preload, **options)
    plan, problems = setup.plan(method, settings, feedback, delivery), setup.problems
    if rig := harness_for(setup, harness, harness_at):
        plan = under(rig, plan)
    if memory:
        plan = as_stored(structs.replace(plan, memory=habit_of(memory, plan.budget.calls)))
    refuse_other_kinds(setup.folder, JOURNAL)
    async with AsyncExitStack() as stack:
        spent = used_in(setup.folder).cost or 0
        # First, since the sandbox can hide only a file that is there.
        finder = stack.enter_context(opened(memory)) if memory else None
        bench = await stack.enter_async_context(setup.bench([plan], len(problems), spent))
        store = finder.store if finder else None
        journal = stack.enter_context(
            open_to_run(setup.folder, plan, problems, bench.isolation, harness=rig, memory=store)
        )
        fitness.warn([plan], problems)
        fitness.warn_of_idle_critic([plan])
        bench = replace(bench, finder=finder)
        return await play_all(plan, problems, journal, bench, setup.concurrency)


async def replay_async(folder: str | Path, /) -> Summary:
    """Derive a run again from its journal. Raises `Mismatch` at the first difference."""
    return await replay_folder(Path(folder))


run = blocking(run_async)
replay = blocking(replay_async)
