"""What further rounds of feedback gain: where that flattens, and how much of it goes unused."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from msgspec import structs

from runback.api.options import Options
from runback.api.runs import run_async
from runback.api.setup import Setup, greedy
from runback.api.sweep import play_arms, spent_on
from runback.core.blocking import blocking
from runback.core.chat import Model
from runback.core.coach import Delivery
from runback.core.errors import BadInput
from runback.core.plugins import keeping_names
from runback.core.result_files import write_record
from runback.feedback.catalogue import USUAL, Feedback
from runback.runs.episode import Episode
from runback.runs.folder import open_to_read, turns_reached
from runback.runs.protocols.friction import Friction, curve_of
from runback.runs.protocols.gains import Gains, check_min_gain, gains_in
from runback.solve.catalogue import Choice, recipe_from
from runback.tasks.load import Tasks

_ROUNDS = 10


def gains(folder: str | Path, /, *, min_gain: float = 0.01) -> Gains:
    """What each attempt of a recorded run gained, and after which the gain is below `min_gain`."""
    return gains_in(Path(folder), min_gain)


async def plateau_async(
    tasks: Tasks,
    *,
    model: str | Model,
    out: str | Path,
    min_gain: float = 0.01,
    method: Choice = "refine",
    settings: Mapping[str, object] | None = None,
    feedback: Feedback = USUAL,
    delivery: Delivery = "history",
    **options: Unpack[Options],
) -> Gains:
    """Extend a run by a turn at a time, while the next is expected to gain `min_gain` or more.

    It takes 2 turns at least, and `turns` (10) at most. `out` is an ordinary run's folder.
    """
    check_min_gain(min_gain)
    setup = Setup(tasks, model, Path(out), **options)
    if setup.in_worlds or not recipe_from(method, settings).turns:
        raise BadInput("the plateau is sought by turns, with a method that retries written answers")
    last = setup.turns or _ROUNDS
    turns = min(last, max(2, turns_reached(setup.folder)))
    while True:
        options["turns"] = turns
        await run_async(
            setup.task_set,
            model=model,
            out=out,
            method=method,
            settings=settings,
            feedback=feedback,
            delivery=delivery,
            **options,
        )
        found = gains_in(setup.folder, min_gain)
        if found.flat_after or turns == last or len(found.rounds) < turns:
            write_record(setup.folder / "gains.json", found)
            return found
        turns += 1


@keeping_names
async def friction_async(
    tasks: Tasks,
    *,
    model: str | Model,
    out: str | Path,
    feedback: Feedback = ("outcome:hidden", "expert"),
    warming: float = 0.15,
    samples: int = 25,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Friction:
    """Accuracy by round against the target: as it is, with rising temperature, and with rejection.

    It takes 10 turns from temperature 0, unless the options say otherwise.
    """
    setup = Setup(tasks, model, Path(out), **options)
    sampling = greedy(setup.sampling)
    setup = replace(setup, tasks=setup.task_set, turns=setup.turns or _ROUNDS, sampling=sampling)
    plans = {
        "plain": setup.plan("refine", {}, feedback),
        "warming": setup.plan("friction", {"warming": warming, "samples": 1}, feedback),
        "rejection": setup.plan("friction", {"warming": warming, "samples": samples}, feedback),
    }
    arms = {name: structs.replace(plan, shared_first=True) for name, plan in plans.items()}
    forecast = (await play_arms(setup, arms, dry_run=dry_run)).forecast
    result = Friction(forecast=forecast, oracle_assisted=plans["plain"].assisted)
    if dry_run:
        return result

    folders = {name: setup.folder / name / "1" for name in arms}
    scored = set.intersection(*map(_scored_in, folders.values()))
    problems = {position: setup.problems[position] for position in sorted(scored)}
    async with replace(setup, progress=False).bench([], 0, spent_on(setup).cost or 0) as bench:
        curves = [
            await curve_of(name, folder, problems, bench, setup.concurrency)
            for name, folder in folders.items()
        ]
    result = structs.replace(result, tasks=len(problems), curves=tuple(curves))
    write_record(setup.folder / "friction.json", result)
    return result


def _scored_in(folder: Path) -> set[int]:
    with open_to_read(folder) as journal:
        return {n for n, episode in enumerate(journal.episodes(Episode)) if not episode.fault}


plateau = blocking(plateau_async)
friction = blocking(friction_async)
