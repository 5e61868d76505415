"""A sandbox fit for a set of tasks, and which of their needs this host cannot meet."""

import asyncio
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from runback.core.cache import cache_folder
from runback.core.concurrency import together
from runback.core.errors import Halt, RunbackError
from runback.core.execution import Limits, OwnedSandbox, Program, Sandbox
from runback.runs.sites import Site
from runback.tasks.kinds import preload_for
from runback.tasks.load import TaskSet
from runback.tasks.problem import Need, Problem, WorldProblem

_log = logging.getLogger("runback")
_FOR_A_PROBE = Limits(memory_mb=2048).timed(30)


def sandbox_for(
    problems: Collection[Problem] | TaskSet,
    needs: Iterable[Need],
    hidden: Sequence[Path],
    site: Site,
    *,
    snapshots: Path | None = None,
    allow_network: bool = False,
    images: Mapping[str, str] | None = None,
    preload: Iterable[str] = (),
) -> OwnedSandbox:
    sandbox = site.sandbox(
        preload=sorted({*preload_for(problems), *preload}),
        hidden=[*hidden, cache_folder()],
        toolchains=sorted({need.prefix for need in needs if need.prefix}),
        snapshots=snapshots,
        allow_network=allow_network,
        images=dict(images or {}),
    )
    if images:
        _warn_of_unmatched(images, problems)
    return sandbox


def _warn_of_unmatched(remap: Mapping[str, str], problems: Iterable[Problem]) -> None:
    from runback.sandbox.images.obtain import unmatched  # Few runs need what that imports.

    images = []
    for problem in problems:
        with suppress(RunbackError):  # That is told when the task starts.
            if isinstance(problem, WorldProblem):
                images += [each.image for each in problem.environments if each.image]
    for name in unmatched(remap, images):
        _log.warning("--image %s replaces nothing: no task here names that image", name)


class Provisions:
    """Tries each need once."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._met: dict[Need, bool] = {}
        self._trying = asyncio.Lock()

    async def survey(self, needs: Sequence[Sequence[Need]]) -> None:
        """Given each task's needs, names all that are missing, before any work is done."""
        distinct = dict.fromkeys(need for each in needs for need in each)
        await together(map(self._try, distinct))
        if not (missing := [need for need in distinct if not self._met[need]]):
            return
        names = ", ".join(need.name for need in missing)
        blocked = sum(not all(self._met[need] for need in each) for each in needs)
        if blocked == len(needs):
            raise Halt(f"no task can be graded, because this is missing: {names}")
        _log.warning("%d of %d tasks will be unscored, for lack of: %s", blocked, len(needs), names)

    async def require(self, tools: Iterable[Need]) -> None:
        """Those that the feedback needs. To go on without would measure some other feedback."""
        if missing := [need.name for need in tools if not await self._try(need)]:
            raise Halt(f"the feedback needs what is missing: {', '.join(missing)}")

    async def survey_offers(self, problems: Iterable[Problem]) -> None:
        """Names the missing libraries that tasks let an answer use, and can do without."""
        offers = dict.fromkeys(need for each in problems for need in getattr(each, "offers", ()))
        await together(self._try(need) for need in offers if need not in self._met)
        if names := ", ".join(need.name for need in offers if not self._met[need]):
            _log.warning("answers that use these missing libraries will be unscored: %s", names)

    async def lacking(self, problem: Problem) -> str | None:
        """Why the problem cannot be graded here, if it cannot."""
        for need in problem.needs:
            if not await self.has(need):
                return f"this is missing: {need.name}"
        return None

    async def has(self, need: Need) -> bool:
        if need not in self._met:
            async with self._trying:
                if need not in self._met and not await self._try(need):
                    _log.warning("tasks will be unscored, for lack of: %s", need.name)
        return self._met[need]

    async def _try(self, need: Need) -> bool:
        outcome = await self._sandbox.run(Program(need.probe, limits=_FOR_A_PROBE))
        self._met[need] = outcome.exit_code == 0
        return self._met[need]
