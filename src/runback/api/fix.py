"""Having a model make the tests of the user's own checkout pass."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from runback.api.runs import run_async
from runback.core.blocking import blocking
from runback.core.cache import cache_folder
from runback.core.chat import Model, Sampling
from runback.core.errors import BadInput, Halt
from runback.core.execution import Limits
from runback.core.records import fingerprint
from runback.core.text import one_line, shorten, storable
from runback.core.workspace import Source
from runback.models.connection import Connection
from runback.models.price import Price
from runback.runs.episode import Episode
from runback.runs.folder import JOURNAL, open_to_read
from runback.runs.oracle import ORACLE
from runback.runs.provisions import Provisions, sandbox_for
from runback.runs.sites import Site, Where
from runback.tasks.adapt import interpreter_at
from runback.tasks.kinds import STORED
from runback.tasks.load import TaskSet
from runback.tasks.repository import checkout, failing
from runback.tasks.repository.interpreters import site_folders
from runback.tasks.repository.problem import RepositoryProblem
from runback.tasks.repository.write_back import write_back

_log = logging.getLogger("runback")


class Fix(Struct, frozen=True, kw_only=True):
    """What `fix` came to."""

    passed: bool
    """Whether the tests pass with the patch."""
    patch: str = ""
    """Against the files as they stood. Empty if nothing was changed."""
    applied: bool = False
    out: Path | None = None
    """The run's folder; `None` if the tests passed already."""


class NotApplied(Halt):
    """The tests pass with the patch, but the checkout cannot safely take it."""

    def __init__(self, message: str, fix: Fix) -> None:
        super().__init__(message)
        self.fix = fix

    def __reduce__(self) -> tuple[object, ...]:
        return NotApplied, (str(self), self.fix)


async def fix_async(
    test: str,
    *,
    model: str | Model,
    folder: str | Path = ".",
    apply: bool = False,
    out: str | Path | None = None,
    python: str | Path | None = None,
    include: Sequence[str | Path] = (),
    turns: int | None = None,
    seed: int = 0,
    sampling: Sampling = Sampling(),
    command_seconds: float = 600,
    tool_calls: Literal["native", "text"] | None = None,
    context_window: int | None = None,
    max_cost: float | None = None,
    price: Price | None = None,
    connection: Connection = Connection(),
    sandbox: Where = None,
    contained: bool = False,
    progress: bool = True,
) -> Fix:
    """Have a model work on a copy of a git checkout until the command `test` passes in `folder`.

    The checkout changes only with `apply`, and only if the tests pass. The same call again
    resumes; `out` is by default in the cache. `command_seconds` is for each run of the tests and
    each of the model's commands. `include` names files and folders to copy although git ignores
    them or they look like secrets.
    """
    if not (isinstance(test, str) and test.strip()) or "\0" in test or storable(test) != test:
        raise BadInput('the test command must be text, such as "pytest -q"')
    if model == ORACLE:
        raise BadInput("the oracle knows no fix for your own checkout: name a model")
    limits, site = Limits(command_seconds=command_seconds), Site(sandbox, None, contained)
    here = Path(os.path.realpath(folder))
    root = checkout.root_of(here)
    own = failing.project_python(root, here) if site.remote is None else None
    interpreter = interpreter_at(python) if python else own
    copy = _copy(root, include, out)
    drafted = failing.draft(root, here, copy, test, interpreter, command_seconds)
    settings = seed, sampling, tool_calls, context_window
    run_folder = Path(out) if out else _default_folder(drafted, model, *settings)

    problem = _recorded(run_folder, drafted)
    if problem is None:
        async with sandbox_for([drafted], drafted.needs, [root], site) as box:
            await Provisions(box).survey([drafted.needs])
            problem = await failing.completed(box, root, drafted)
    if problem is None:
        return Fix(passed=True)
    if not problem.suite.names:
        _log.warning("the test command reported no single test, so its exit status must tell")
    if scripts := failing.unchangeable(root, problem):
        _log.warning(
            "changes to %s are undone, since the test command starts it; if it is the code to "
            "fix, start it from a script",
            one_line(", ".join(scripts)),
        )
    await run_async(
        TaskSet([problem], (root,)),
        model=model,
        out=run_folder,
        turns=turns,
        seed=seed,
        sampling=sampling,
        limits=limits,
        tool_calls=tool_calls,
        context_window=context_window,
        max_cost=max_cost,
        price=price,
        connection=connection,
        sandbox=sandbox,
        contained=contained,
        progress=progress,
    )
    with open_to_read(run_folder) as journal:
        [verdict] = (episode.verdict for episode in journal.episodes(Episode))
    assert verdict  # A run whose only episode is unscored raises.
    if not verdict.passed and verdict.error:
        _log.warning("%s", one_line(verdict.error))
    result = Fix(passed=verdict.passed, patch=verdict.answer or "", out=run_folder)
    if not (apply and result.passed):
        return result

    async with sandbox_for([problem], problem.needs, [root], site) as box:
        edits = await failing.edits_of(box, problem, result.patch)
    try:
        write_back(root, copy, edits)
    except Halt as error:
        raise NotApplied(str(error), result) from None
    return structs.replace(result, applied=True)


def _copy(root: Path, include: Sequence[str | Path], out: str | Path | None) -> Source:
    # A link that is named is copied as a link, so only its folder is resolved.
    named = map(Path, map(os.path.abspath, [include] if isinstance(include, str) else include))
    included = [Path(os.path.realpath(path.parent), path.name) for path in named]
    files, withheld = checkout.listing(root, included, [Path(os.path.realpath(out))] if out else [])
    if withheld:
        names = one_line(shorten(", ".join(str(path.relative_to(root)) for path in withheld), 300))
        _log.warning("left out as possible secrets (--include PATH shows one): %s", names)
    return checkout.copy_of(root, files)


def _default_folder(drafted: RepositoryProblem, model: str | Model, *settings: object) -> Path:
    """Other files, or other packages in the environment, make another run."""
    sites = site_folders(drafted.python) if drafted.python else []
    installed = [os.fsencode(name) for site in sites for name in sorted(os.listdir(site))]
    name = storable(model if isinstance(model, str) else model.name)
    return cache_folder() / "fixes" / fingerprint((drafted, installed, name, settings))[:12]


def _recorded(folder: Path, drafted: RepositoryProblem) -> RepositoryProblem | None:
    """Run anew, the tests might print something else, which would change the task."""
    if not os.path.isfile(folder / JOURNAL):
        return None
    with open_to_read(folder) as journal:
        problems = [
            each for each in journal.problems(STORED) if isinstance(each, RepositoryProblem)
        ]
    return next((each for each in problems if failing.is_made_from(each, drafted)), None)


fix = blocking(fix_async)
