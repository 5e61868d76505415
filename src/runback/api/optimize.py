"""Improving one program against a scoring command."""

import asyncio
import hashlib
import logging
import os
import shlex
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from runback.api.author import Author, halting
from runback.core.blocking import blocking
from runback.core.chat import Model, Sampling
from runback.core.errors import BadInput, refuse_below_one
from runback.core.execution import LONGEST, Limits
from runback.core.journal import Journal
from runback.core.records import as_stored
from runback.core.run import World
from runback.core.stage import Stage
from runback.core.text import storable
from runback.core.windows import refuse_on_windows
from runback.evolution.programs.confirmation import MOST_REPEATS
from runback.evolution.programs.methods import optimizing_named
from runback.evolution.programs.optimization import REPEATS, Optimized, Order, derive, write_trials
from runback.evolution.programs.replies import LONGEST_PROGRAM
from runback.evolution.programs.scorer import PLACEHOLDER, PRELOAD, Scorer
from runback.models.connection import Connection
from runback.models.price import Price
from runback.report.progress import Display
from runback.runs.folder import OPTIMIZATION
from runback.runs.orders import open_to_work
from runback.runs.provisions import sandbox_for
from runback.runs.sites import Site, Where
from runback.solve.folders import is_plain, text_in
from runback.tasks.adapt import tried_interpreter
from runback.tasks.languages import PYTHON, language_named

_SCORERS_FILES = "scorer"
"""The name of the journal's fact."""


async def optimize_async(
    program: str | Path,
    *,
    score: str,
    model: str | Model,
    out: str | Path,
    goal: str = "",
    minimize: bool = False,
    method: str = "simpletes",
    settings: Mapping[str, object] | None = None,
    repeats: int = 4,
    score_seconds: float = 300,
    python: str | Path | None = None,
    seed: int = 0,
    sampling: Sampling = Sampling(),
    limits: Limits = Limits(),
    max_calls: int | None = None,
    max_cost: float | None = None,
    price: Price | None = None,
    connection: Connection = Connection(),
    concurrency: int = 16,
    workers: int | None = None,
    sandbox: Where = None,
    contained: bool = False,
    progress: bool = True,
) -> Optimized:
    """Search for a version of a program that the shell command `score` likes better.

    The command runs or imports `{program}`, and prints a number on its last line. The file stays
    as it is, and the best version is in `out`. The same call again resumes.
    """
    refuse_on_windows("optimize", "starts its scorer in a Unix shell")
    refuse_below_one(max_calls=max_calls, repeats=repeats, concurrency=concurrency)
    if repeats > MOST_REPEATS:
        raise BadInput(f"repeats may be {MOST_REPEATS} at most, not {repeats}")
    if not 0 < score_seconds <= LONGEST:
        raise BadInput(f"the scorer's time must be above 0 s, not {score_seconds}")
    if "\0" in score or not (PLACEHOLDER in score or "RUNBACK_PROGRAM" in score):
        raise BadInput(f"--score must name the program, as in 'python score.py {PLACEHOLDER}'")
    path, chosen = Path(program), optimizing_named(method)
    author = Author(
        model=model, connection=connection, price=price, max_cost=max_cost, concurrency=concurrency
    )
    order = Order(
        name=path.name,
        program=_source_in(path),
        language=_language_of(path),
        scorer=storable(score),
        goal=storable(goal),
        minimize=minimize,
        method=chosen.name,
        settings=chosen.defaults | chosen.settle(**settings or {}),
        model=storable(author.name or ""),
        sampling=author.bounded(sampling),
        seed=seed,
        max_calls=max_calls,
        python=tried_interpreter(python) if python else None,
        limits=limits,
    )
    order, language, folder = as_stored(order), language_named(order.language), Path(out)
    if python and language is not PYTHON:
        raise BadInput(f"--python is for a program in Python, and {path} is {language.title}")
    needs = [] if language is PYTHON else [language.need]
    named = _named_in(score)
    hidden = [path, folder, *named]
    async with AsyncExitStack() as stack:
        journal = stack.enter_context(open_to_work(folder, OPTIMIZATION, order))
        journal.set_fact(REPEATS, repeats)
        _warn_if_changed(journal, named)
        display = stack.enter_context(Display(None, shown=progress))
        opened = await stack.enter_async_context(author.opened(journal, display))
        site = Site(sandbox, workers, contained)
        box = await stack.enter_async_context(sandbox_for((), needs, hidden, site, preload=PRELOAD))
        scorer = Scorer(
            command=score,
            name=order.name,
            language=language,
            limits=limits,
            seconds=score_seconds,
            python=order.python,
            places=asyncio.Semaphore(box.workers),
        )
        world = World(opened, await stack.enter_async_context(Stage(box)))
        stack.callback(write_trials, journal)
        with halting():
            result = await derive(order, journal, world, scorer, display.finished)
        result.write(folder)
        return result.summary


def _source_in(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(4 * LONGEST_PROGRAM + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    if (
        len(content) > 4 * LONGEST_PROGRAM
        or len(source := text_in(content, path)) > LONGEST_PROGRAM
    ):
        raise BadInput(f"{path} has more than {LONGEST_PROGRAM:,} characters")
    if not is_plain(path.name):
        raise BadInput(f"the name of {path} is not UTF-8: rename it")
    return source


def _language_of(path: Path) -> str:
    try:
        return language_named(path.suffix[1:]).name
    except BadInput:
        raise BadInput(f"{path} must end in .py, .cpp, .js, .java or .rs") from None


def _named_in(command: str) -> list[Path]:
    """The scorer's own files. A program would see any that lie among libraries."""
    with suppress(ValueError):
        paths = [Path(word).absolute() for word in shlex.split(command) if os.path.isfile(word)]
        return [path for path in paths if path.parent.name != "bin"]
    return []


def _warn_if_changed(journal: Journal, files: list[Path]) -> None:
    """It is no refusal, because a scorer that has broken must be mended for a resume."""
    digests = {}
    for path in files:
        with suppress(OSError), path.open("rb") as file:
            digests[storable(path.name)] = hashlib.file_digest(file, "sha256").hexdigest()
    if not journal.model_calls():
        journal.forget_all()
        journal.set_fact(_SCORERS_FILES, digests)
    first = journal.fact(_SCORERS_FILES, dict[str, str]) or {}
    if changed := [name for name in first if digests.get(name) != first[name]]:
        logging.getLogger("runback").warning(
            "%s has changed since this search began, and the scores so far stand: "
            "if they should not, choose another --out",
            changed[0],
        )


optimize = blocking(optimize_async)
