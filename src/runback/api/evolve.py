"""Evolving a harness."""

import inspect
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Unpack, cast

from msgspec import structs

from runback.api.author import halting
from runback.api.grounds import Ground, OnRows, OnTasks, content_of, rows_in
from runback.api.harnesses import harness_for, refuse_beside_solver, refuse_within, within_budget
from runback.api.options import Critic, EvolveOptions
from runback.api.setup import Setup
from runback.core.blocking import blocking
from runback.core.chat import Model
from runback.core.errors import BadInput, refuse_below_one
from runback.core.imports import imported
from runback.core.plugins import keeping_names
from runback.core.records import as_stored, fingerprint
from runback.core.result_files import read_record
from runback.core.run import World
from runback.core.settings import MOST
from runback.core.stage import Stage
from runback.core.text import storable
from runback.evolution.catalogue import strategy_named
from runback.evolution.derivation import Order, derive
from runback.evolution.episodes import Episodes
from runback.evolution.own import Evaluated, Function
from runback.evolution.splits import Sizes, deal, doubt_about, sizes_for
from runback.evolution.summary import Evolved
from runback.evolution.taxonomy.codes import FILE, FORMAT_VERSION, Taxonomy
from runback.evolution.texts import edited_by
from runback.evolution.traces import Disclosure, check_disclosure
from runback.feedback.catalogue import USUAL, Feedback
from runback.models.spec import bounded, name_of
from runback.runs.episode import HARNESS
from runback.runs.folder import EVOLUTION
from runback.runs.oracle import ORACLE
from runback.runs.orders import open_to_work
from runback.solve.catalogue import Choice, recipe_in
from runback.solve.harness.controller import CONTROLLER, PRELOAD
from runback.solve.harness.folder import Harness
from runback.solve.harness.graph import GRAPH
from runback.tasks.load import Tasks

MOST_FINALISTS = 20
_CALLS_A_ROUND = 15
"""Fewer than a round takes on average, so that it is the budget that ends a search."""


@keeping_names
async def evolve_async(
    tasks: Tasks | Iterable[Mapping[str, Any]],
    *,
    model: str | Model,
    out: str | Path,
    harness: str | Path | None = None,
    method: str = "gepa",
    settings: Mapping[str, object] | None = None,
    max_calls: int | None = None,
    editor: str | Model | Critic | None = None,
    edit: Sequence[str] = (),
    harness_at: str | None = None,
    solver: Choice = "auto",
    feedback: Feedback = USUAL,
    score: Function | str | None = None,
    evaluate: Function | str | None = None,
    call_cost: float = 0,
    split: tuple[int, int, int] | None = None,
    finalists: int = 3,
    disclose: Disclosure = "verdict",
    taxonomy: str | Path | Taxonomy | None = None,
    **options: Unpack[EvolveOptions],
) -> Evolved:
    """Search for a better harness, and promote it only if it does better on held-out tasks.

    The folder `harness` stays as it is. `out` gets the best version, its diff, and every decision.
    `score(episode)` gives an episode another score than its tests do. `evaluate(folder, row)` takes
    the place of runback's episodes, and the tasks are then any rows. The same call again resumes.
    """
    refuse_below_one(max_calls=max_calls, finalists=finalists)
    check_disclosure(disclose)
    if finalists > MOST_FINALISTS:
        raise BadInput(f"there may be {MOST_FINALISTS} finalists at most, not {finalists}")
    if split is not None and list(map(type, split)) != [int] * 3:
        raise BadInput(f"a split is three counts, as in (50, 200, 100), not {split!r:.40}")
    if not 0 <= call_cost < 1:
        raise BadInput(f"the cost of a call is a share of a score, below 1, not {call_cost}")
    strategy, function = strategy_named(method), _function(evaluate or score)
    rounds = min(MOST, max(strategy.defaults["rounds"], (max_calls or 0) // _CALLS_A_ROUND))
    values = strategy.defaults | {"rounds": rounds} | strategy.settle(**settings or {})
    setup = Setup(cast(Tasks, tasks), model, Path(out), preload=PRELOAD, **options)
    writer, known, plan = _editor(editor, setup), _taxonomy(taxonomy), None
    if harness and function:
        refuse_within(Path(harness), _source_of(function))
    ground: Ground
    if evaluate:
        if not harness or score or setup.agent or call_cost or harness_at:
            raise BadInput("--evaluate needs --harness, and no --agent, --score or --call-cost")
        files = [Path(tasks)] if isinstance(tasks, str | Path) else []
        refuse_within(Path(harness), [*files, setup.folder])
        start = Harness.read(Path(harness), own_agent=True)
        ground = OnRows(setup, Evaluated(rows=rows_in(tasks, setup.limit), function=function))
    else:
        if setup.agent and not harness:
            raise BadInput("--agent needs --harness DIR: the folder of its prompts and skills")
        start = harness_for(setup, harness, harness_at) or Harness({})
        plan = within_budget(setup.plan(recipe_in(solver), None, feedback))
        grown = strategy.edits if strategy.edits in (GRAPH, CONTROLLER) else None
        refuse_beside_solver(start.solver_file or grown, plan)
        episodes = Episodes(plan, setup.problems, disclose, call_cost, bool(score), function)
        ground = OnTasks(setup, episodes)
    contents = [content_of(task) for task in ground.tasks]
    ids = [ground.examiner.key(position).id for position in range(len(contents))]
    read = set(known.task_ids) if isinstance(known, Taxonomy) else set()
    trials = (max_calls or math.inf) / ground.usual_calls
    sizes = Sizes(*split) if split else sizes_for(len(set(contents)), trials)
    order = Order(
        method=strategy.name,
        settings=values,
        seed=setup.seed,
        max_calls=max_calls,
        tasks=fingerprint((ids, contents)),
        harness=f"{start.digest} at {start.place}",
        edits=edited_by(strategy.name, strategy.edits, start, edit, sandboxed=not evaluate),
        plan=plan,
        function=storable(getattr(function, "__name__", "function")) if function else None,
        editor=storable(name_of(writer.model)),
        editor_sampling=bounded(writer.sampling, writer.model),
        finalists=finalists,
        disclosure=disclose,
        call_cost=call_cost,
        taxonomy=known,
        splits=deal(contents, sizes, setup.seed, {n for n, id in enumerate(ids) if id in read}),
    )
    return await _carry_out(as_stored(order), setup, start, ground, writer)


async def _carry_out(
    order: Order, setup: Setup, harness: Harness, ground: Ground, editor: Critic
) -> Evolved:
    with open_to_work(setup.folder, EVOLUTION, order) as journal:
        with journal.transaction():
            journal.set_fact(HARNESS, harness)
            journal.set_problems(ground.tasks)
        if doubt := doubt_about(order.splits, order.finalists):
            logging.getLogger("runback").warning(doubt)
        async with ground.opened(editor, journal) as (examiner, writer, watcher):
            world = World(writer, Stage.bare())
            with halting():
                result = await derive(
                    order, harness, examiner, journal, world, setup.concurrency, watcher.finished
                )
        result.write(setup.folder)
        return result.summary


def _editor(editor: str | Model | Critic | None, setup: Setup) -> Critic:
    """By default the working model, at its own temperature and length of reply."""
    if editor is None:
        sampling = structs.replace(setup.sampling, max_tokens=None, temperature=None)
        editor = Critic(
            setup.model, sampling=sampling, connection=setup.connection, price=setup.price
        )
    writer = editor if isinstance(editor, Critic) else Critic(editor)
    if writer.model == ORACLE:
        raise BadInput("the oracle only solves tasks: give an --editor that can write")
    return writer


def _function(given: Function | str | None) -> Function | None:
    function = imported(given) if isinstance(given, str) else given
    if not (function is None or callable(function)):
        raise BadInput(f"{given!r:.60} is no function")
    return function


def _source_of(function: Function) -> list[Path]:
    """It may hold the answers."""
    with suppress(TypeError):  # Not every callable has a file.
        if (path := Path(inspect.getfile(function))).is_file():
            return [path]
    return []


def _taxonomy(given: str | Path | Taxonomy | None) -> Taxonomy | Literal["induce"] | None:
    if given == "induce":
        return "induce"
    if isinstance(given, str | Path):
        path = Path(given, FILE) if Path(given).is_dir() else Path(given)
        return read_record(path, Taxonomy, FORMAT_VERSION)
    return given


evolve = blocking(evolve_async)
