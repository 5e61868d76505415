"""Filling the cache with what tasks start from, so that a run needs no builder and no network."""

import sys
from collections.abc import Mapping
from itertools import chain

from runback.core.blocking import blocking
from runback.core.errors import BadInput, Fault, refuse_below_one
from runback.core.execution import OwnedSandbox
from runback.core.records import fingerprint
from runback.core.text import one_line
from runback.core.workspace import Environment
from runback.runs.provisions import sandbox_for
from runback.runs.sites import Site, Where
from runback.tasks.load import Tasks, as_task_set
from runback.tasks.problem import WorldProblem


async def prepare_async(
    tasks: Tasks,
    *,
    limit: int | None = None,
    images: Mapping[str, str] | None = None,
    allow_network: bool = False,
    sandbox: Where = None,
    contained: bool = False,
    progress: bool = True,
) -> dict[str, str | None]:
    """Build or fetch each task's images, and run its set-up, unless the cache has them.

    Returns, by task id, why it is not ready, or `None` if it is. One failure stops no other task.
    """
    refuse_below_one(limit=limit)
    task_set = as_task_set(tasks, limit)
    needs = chain.from_iterable(problem.needs for problem in task_set)
    tried: dict[str, str | None] = {}
    faults: dict[str, str | None] = {}
    async with sandbox_for(
        task_set,
        needs,
        task_set.source,
        Site(sandbox, None, contained),
        allow_network=allow_network,
        images=images,
    ) as box:
        for number, problem in enumerate(task_set, 1):
            faults[problem.id] = None
            for environment in problem.environments if isinstance(problem, WorldProblem) else ():
                if (key := fingerprint(environment)) not in tried:
                    if progress:
                        print(f"{number}/{len(task_set)} {one_line(problem.id)}", file=sys.stderr)
                    tried[key] = await _fault_of(box, environment)
                faults[problem.id] = faults[problem.id] or tried[key]
    return faults


async def _fault_of(sandbox: OwnedSandbox, environment: Environment) -> str | None:
    try:
        workspace = await sandbox.open(environment)
    except (Fault, BadInput) as fault:
        return str(fault)
    await workspace.close()
    return None


prepare = blocking(prepare_async)
