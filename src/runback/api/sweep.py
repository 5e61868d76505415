"""Comparing methods and feedback on the same tasks, from shared first attempts."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Unpack

from msgspec import Struct

from runback.api import fitness
from runback.api.options import Options
from runback.api.setup import Setup
from runback.core.blocking import blocking
from runback.core.chat import Model, Usage
from runback.core.coach import Delivery
from runback.core.errors import BadInput, Halt
from runback.core.plugins import keeping_names
from runback.core.result_files import read_record, write_record
from runback.feedback.catalogue import USUAL, Feedback, channels_in
from runback.feedback.tests import Outcome
from runback.models.spec import tariff_of
from runback.report.plot import write_plot
from runback.runs.comparison import FORMAT_VERSION, Comparison, NothingPaired, compare_arms
from runback.runs.folder import SWEEP, check_continues, refuse_other_kinds, used_in
from runback.runs.oracle import ORACLE
from runback.runs.plan import Plan
from runback.runs.runner import Unfinished
from runback.runs.sweeps.estimate import WORST, Forecast, Tariffs, cost_of, forecast
from runback.runs.sweeps.layout import check_size, named, runs_in, runs_of
from runback.runs.sweeps.play import play_sweep
from runback.runs.sweeps.purse import Purse
from runback.solve.catalogue import Choice, recipe_from, recipe_in
from runback.tasks.load import Tasks

_COMPARISON, _PLOT = "comparison.json", "cost.svg"
_TURNS = 3

_log = logging.getLogger("runback")


class Sweep(Struct, frozen=True):
    """`print` it for its table, or for its forecast if it was a dry run."""

    forecast: Forecast
    comparison: Comparison | None = None
    """Once any task is done in every arm."""

    def __str__(self) -> str:
        return str(self.comparison or self.forecast)


@keeping_names
async def sweep_async(
    tasks: Tasks,
    *,
    model: str | Model,
    out: str | Path,
    methods: Sequence[Choice] = ("resample", "refine"),
    feedback: Sequence[Feedback] = (USUAL,),
    deliveries: Sequence[Delivery] = ("history",),
    repeats: int = 1,
    max_calls: int | None = None,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Sweep:
    """Run each method with each feedback and each delivery, and compare the arms with the first.

    A method is a value or `NAME[:SETTING=VALUE]`. The same call again resumes, and may add arms,
    repeats, tasks or budget. Raises `Halt` if the budget ran out, once what is paired is written.
    """
    setup = Setup(tasks, model, Path(out), **options)
    given = {"method": methods, "feedback": feedback, "delivery": deliveries}
    for name, values in given.items():
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise BadInput(f"a sweep takes a list of at least one {name}, not {values!r:.60}")
    if not (setup.turns or setup.in_worlds):  # Or each method would take its own default.
        setup = replace(setup, tasks=setup.task_set, turns=_TURNS)
    arms = named(_plans(setup, methods, feedback, deliveries))
    _warn_of_idle([*arms.values()], feedback, deliveries, repeats)
    result = await play_arms(setup, arms, repeats, max_calls, dry_run)
    for warning in result.comparison.warnings if result.comparison else ():
        _log.warning("%s", warning)
    return result


async def play_arms(
    setup: Setup,
    arms: dict[str, Plan],
    repeats: int = 1,
    max_calls: int | None = None,
    dry_run: bool = False,
) -> Sweep:
    check_size(len(arms), repeats)
    if max_calls is not None and max_calls < 1:
        raise BadInput(f"the most calls must be 1 or more, not {max_calls}")
    folder, problems = setup.folder, setup.problems
    plans, tariffs = [*arms.values()], _tariffs(setup)
    refuse_other_kinds(folder, SWEEP)
    foreseen = forecast(problems, plans, repeats, tariffs)
    fitness.warn(plans, problems)
    if dry_run:
        return Sweep(foreseen)
    runs = runs_of(folder, arms, repeats, setup.in_worlds)
    for place, plan in (run for repeat in runs for run in repeat.items()):
        check_continues(place, plan, problems)
    if setup.progress:
        print(foreseen, file=sys.stderr)

    spent = spent_on(setup)
    episodes = len(problems) * (1 + len(arms)) * repeats
    async with setup.bench(plans, episodes, spent.cost or 0) as bench:
        paired, cap = await play_sweep(
            folder,
            runs,
            problems,
            bench,
            purse=Purse(spent, max_calls, setup.max_cost),
            most=[cost_of([problem], plans, repeats, tariffs, WORST) for problem in problems],
            concurrency=setup.concurrency,
        )
    result = Sweep(foreseen, _compared(folder, arms, repeats, paired))
    kept = cap and paired < paired_on_file(folder)
    if result.comparison and not kept:
        write_record(folder / _COMPARISON, result.comparison)
        write_plot(result.comparison, folder / _PLOT)
    if cap:
        done = f"{paired} of {len(problems)} tasks are done in every arm"
        files = f", so the earlier {_COMPARISON} and {_PLOT} stay" if kept else ""
        raise Unfinished(f"{done}{files}: {cap}", result)
    if not result.comparison:
        raise Halt(f"no task was scored in every arm: each summary.json in {folder} says why")
    return result


def _compared(folder: Path, arms: Iterable[str], repeats: int, paired: int) -> Comparison | None:
    runs = {name: [folder / name / str(n) for n in range(1, repeats + 1)] for name in arms}
    try:
        return compare_arms(runs, paired)
    except NothingPaired:
        return None


def paired_on_file(folder: Path) -> int:
    try:
        return read_record(folder / _COMPARISON, Comparison, FORMAT_VERSION).paired_tasks
    except BadInput:
        return 0


def spent_on(setup: Setup) -> Usage:
    return sum(map(used_in, runs_in(setup.folder)), Usage())


def _plans(
    setup: Setup,
    methods: Sequence[Choice],
    sets: Sequence[Feedback],
    deliveries: Sequence[Delivery],
) -> Iterator[Plan]:
    """A method that tells the model nothing has one arm, whatever the feedback.

    Feedback that is oracle-assisted also knows when to stop. Beside it, such a method has a second
    arm that knows the same.
    """
    assisted = any(channel.assisted for each in sets for channel in channels_in(each))
    for recipe in map(recipe_in, methods):
        is_open = "n" in recipe.values and "n" not in recipe.given
        if is_open and not (recipe.turns or setup.in_worlds):
            recipe = recipe_from(recipe, {"n": setup.turns})  # As many attempts as the others get.
        if recipe.tells:
            yield from (setup.plan(recipe, {}, *each) for each in product(sets, deliveries))
            continue
        yield setup.plan(recipe)
        if assisted and recipe.uses_checks:
            yield setup.plan(recipe, {}, Outcome("hidden"))


def _warn_of_idle(
    plans: Sequence[Plan], sets: Sequence[Feedback], deliveries: Sequence[Delivery], repeats: int
) -> None:
    fitness.warn_of_idle_critic(plans)
    chosen = any(tuple(map(str, channels_in(each))) != USUAL for each in sets)
    telling = any(plan.recipe.tells for plan in plans)
    if (chosen or {*deliveries} != {"history"}) and not telling:
        _log.warning("no arm is told the feedback: add a method that gives it, such as refine")
    if repeats > 1 and plans[0].sampling.temperature == 0:
        _log.warning("at temperature 0, the repeats of a task will be all but the same")


def _tariffs(setup: Setup) -> Tariffs:
    own = None if setup.model == ORACLE else tariff_of(setup.model, setup.connection, setup.price)
    critic = setup.other_critic
    return Tariffs(own, tariff_of(critic.model, critic.connection, critic.price) if critic else own)


sweep = blocking(sweep_async)
