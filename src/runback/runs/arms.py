"""The arms of a comparison: which folders they are, and what their journals say of each task."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from runback.core.budget import Account
from runback.core.chat import Usage
from runback.core.errors import BadInput
from runback.core.records import fingerprint
from runback.core.result_files import read_record, write_record
from runback.memory.entries import Remembered
from runback.runs.episode import Episode
from runback.runs.folder import JOURNAL, SWEEP, last_finished, open_to_read
from runback.runs.plan import Plan
from runback.tasks.kinds import STORED

SWEEP_VERSION = 1


class Result(Struct, frozen=True):
    """As much of a scored episode as a comparison needs."""

    passed: bool
    first_pass: int | None
    usage: Usage
    edited: bool
    lost: bool
    """Whether any feedback was."""
    attempts: int
    exhausted: bool
    """Whether it took all its turns or samples, or a whole budget, and so might have used more."""
    memory: Remembered | None = None
    """Without its lessons."""


@dataclass(frozen=True, slots=True)
class Repeat:
    """One run."""

    plan: Plan
    contents: dict[str, str]
    """A hash of each task, by its id."""
    results: dict[str, Result]
    """Of the tasks that were scored."""

    @property
    def assisted(self) -> bool:
        used = (result.memory for result in self.results.values())
        return self.plan.assisted or any(each and each.assisted for each in used)


class _Sweep(Struct):
    arms: list[str]
    paired_tasks: Annotated[int, Meta(ge=0)]
    repeats: Annotated[int, Meta(ge=1)] | None = None
    """The arms' folders may hold more, from an earlier command."""

    def has(self, run: Path) -> bool:
        left_over = self.repeats and run.name.isdecimal() and int(run.name) > self.repeats
        return run.parent.name in self.arms and not left_over


def arms_in(folders: Sequence[Path]) -> tuple[dict[str, list[Path]], int | None]:
    """Each arm's runs by its name, and how many leading tasks count if a sweep limits that."""
    if len(folders) == 1 and (sweep := _sweep_in(folders[0])):
        if not sweep.paired_tasks:
            raise BadInput(f"{folders[0]} has no task that every arm finished: resume the sweep")
        return {name: _runs_in(folders[0] / name) for name in sweep.arms}, sweep.paired_tasks
    runs = [_runs_in(folder) for folder in folders]
    refuse_twice(run for arm in runs for run in arm)
    names = [os.path.basename(os.path.abspath(folder)) for folder in folders]
    if len(set(names)) < len(names):
        names = [str(folder) for folder in folders]
    return dict(zip(names, runs, strict=True)), leading_of(*(run for arm in runs for run in arm))


def leading_of(*runs: Path) -> int | None:
    """A sweep's limit also holds for a run that is picked out of it."""
    return min((sweep.paired_tasks for sweep in map(_sweep_over, runs) if sweep), default=None)


def write_index(folder: Path, arms: Iterable[str], repeats: int, paired_tasks: int) -> None:
    """Of a sweep."""
    index = msgspec.structs.asdict(_Sweep([*arms], paired_tasks, repeats))
    write_record(folder / SWEEP, {"format_version": SWEEP_VERSION, **index})


def refuse_twice(runs: Iterable[Path]) -> None:
    for run, count in Counter(os.path.realpath(run) for run in runs).items():
        if count > 1:
            raise BadInput(f"{run} is given twice: a run can be in one arm only, and once")


def read_repeat(folder: Path, leading: int | None = None) -> Repeat:
    """Of the run's `leading` tasks, if given; the rest may then be unfinished."""
    with open_to_read(folder) as journal, journal.transaction():
        plan = journal.fact("plan", Plan)
        contents = {
            each.id: fingerprint(each) for each in islice(journal.problems(STORED), leading)
        }
        if plan is None:
            raise BadInput(f"{folder} holds a run that never started: resume it first")
        episodes = (each for each in journal.episodes(Episode) if each.task_id in contents)
        played = {each.task_id: _result(each, plan) for each in episodes}
        results = {task: result for task, result in played.items() if result}
        ended = last_finished(journal) == (plan, len(contents)) and len(played) == len(contents)
    # The episodes that end first are the quick successes, so a part of a run flatters it.
    if leading is None and not ended and len(results) < len(contents):
        done = f"{len(results)} of {len(contents)} tasks scored"
        raise BadInput(f"{folder} holds an unfinished run, with {done}: resume it first")
    return Repeat(plan, contents, results)


def _result(episode: Episode, plan: Plan) -> Result | None:
    if episode.passed is None:
        return None
    made, account = episode.attempts, Account.of(plan.budget)
    account.charge(episode.usage)
    samples = None if plan.retries else plan.settings.get("n")
    took_all = len(made) >= (samples or plan.turns)
    took_all |= not samples and any(step.turn >= plan.turns for step in made)
    return Result(
        episode.passed,
        episode.first_pass,
        episode.usage,
        edited=any(step.edited for step in episode.steps),
        lost=episode.lost_feedback,
        attempts=len(made),
        exhausted=account.spent or took_all,
        memory=episode.memory and msgspec.structs.replace(episode.memory, lessons=()),
    )


def _runs_in(folder: Path) -> list[Path]:
    """The folder itself if it is a run's, or else those of its children that are."""
    if os.path.isfile(folder / JOURNAL):
        return [folder]
    if os.path.isfile(folder / SWEEP):
        raise BadInput(f"{folder} is a sweep: compare it alone, or name the folders of its arms")
    try:
        runs = [child for child in folder.iterdir() if os.path.isfile(child / JOURNAL)]
    except OSError as error:
        raise BadInput(f"cannot read {folder}: {error.strerror}") from None
    if not runs:
        raise BadInput(f"{folder} is not a run's folder, and holds none: it has no {JOURNAL}")
    runs = [run for run in runs if _sweep_over(run)] or runs
    return sorted(runs, key=lambda run: (len(run.name), run.name))


def _sweep_over(run: Path) -> _Sweep | None:
    run = Path(os.path.realpath(run))
    sweep = _sweep_in(run.parent.parent)
    return sweep if sweep and sweep.has(run) else None


def _sweep_in(folder: Path) -> _Sweep | None:
    path = folder / SWEEP
    if not os.path.isfile(path):
        return None
    sweep = read_record(path, _Sweep, SWEEP_VERSION)
    for name in sweep.arms:
        if name in ("", ".", "..") or {"/", "\0"} & {*name} or sweep.arms.count(name) > 1:
            raise BadInput(f"{path} is damaged: {name!r} does not name a folder of its own")
    return sweep
