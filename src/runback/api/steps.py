"""A fork of the workspace that a step of a recorded run left. Nothing done in it is kept."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from runback.core.errors import BadInput
from runback.core.journal import Journal
from runback.core.steps import Step
from runback.core.workspace import SNAPSHOT_NAME, SnapshotLost, Workspace
from runback.runs.episode import Episode, address_of, as_recorded
from runback.runs.folder import open_to_read, played_plan_of
from runback.runs.plan import Plan
from runback.runs.provisions import sandbox_for
from runback.runs.sites import HERE, Site
from runback.tasks.kinds import STORED
from runback.tasks.problem import Problem
from runback.tasks.shell import ShellTask


class Revisited(NamedTuple):
    address: str
    workspace: Workspace
    left_behind: tuple[str, ...]
    """The processes that were running at that step."""


@asynccontextmanager
async def revisit(folder: Path, step: str, *, allow_network: bool) -> AsyncIterator[Revisited]:
    """`step` is an address, or a task's id for the step at which its episode ended."""
    with open_to_read(folder) as journal:
        plan = played_plan_of(journal)
        problem, found = await _step_in(journal, plan, step)
    if not (found.state and SNAPSHOT_NAME.fullmatch(found.state)):
        raise BadInput(f"the task {problem.id!r} is not done in a shell, and has no workspace")
    if not (snapshots := folder / "snapshots").is_dir():
        raise BadInput(f"{folder} has no snapshots: they were deleted, or its sandbox was remote")
    if not os.access(snapshots, os.W_OK):
        raise BadInput(f"a fork is made in {snapshots}, which is read-only: use a copy of the run")
    async with sandbox_for(
        [problem],
        problem.needs,
        [folder],
        Site(HERE),
        snapshots=snapshots,
        allow_network=allow_network,
        images=plan.images,
    ) as sandbox:
        try:
            workspace = await sandbox.open(found.state)
        except SnapshotLost as lost:
            raise BadInput(str(lost)) from None
        left_behind = workspace.left_behind
        if isinstance(task := problem.task(plan.limits), ShellTask):
            await task.revive(workspace)
        yield Revisited(found.address, workspace, left_behind)


async def _step_in(journal: Journal, plan: Plan, name: str) -> tuple[Problem, Step]:
    for position, problem in enumerate(journal.problems(STORED)):
        if problem.id == name or f"{name}/".startswith(f"{address_of(position)}/"):
            ended = journal.episode(position, Episode)
            episode = ended or await as_recorded(plan, position, problem, journal)
            if named := [step for step in episode.steps if step.address == name]:
                return problem, named[0]
            if problem.id == name and episode.steps:
                return problem, episode.step or episode.steps[-1]
    raise BadInput(
        f"the run has no step {name!r:.80}: give a task's id, or an address that `runback view` "
        f"shows, which begins like {address_of(0)}"
    )
