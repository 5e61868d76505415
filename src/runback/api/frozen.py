"""Studies of a recorded run's frozen states: conducting one, replaying one, and attribution."""

import logging
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar, Unpack

import msgspec

from runback.api import fitness
from runback.api.options import Critic, StudyOptions
from runback.api.setup import Setup
from runback.core.blocking import blocking
from runback.core.chat import Model
from runback.core.errors import BadInput, Mismatch
from runback.core.journal import Journal
from runback.core.result_files import write_record
from runback.feedback.catalogue import Feedback
from runback.report.protocols.attribution import Attribution, attribution_of
from runback.report.protocols.convcode import ConvCodeBench, bench_of
from runback.report.protocols.totals import Totals, totals_of
from runback.runs.folder import FROZEN
from runback.runs.protocols.attribution import MOST_CHANNELS, MOST_REPEATS, AttributionStudy
from runback.runs.protocols.convcodebench import StaticStudy
from runback.runs.protocols.convcodeworld import paired
from runback.runs.protocols.recording import Recording, read_recording
from runback.runs.protocols.study import (
    Found,
    Frame,
    Played,
    Study,
    frame_in,
    open_study,
    play_study,
    replay_study,
    spent_on_study,
)
from runback.runs.replay import compare_records
from runback.runs.runner import Unfinished
from runback.tasks.load import TaskSet

Result = TypeVar("Result")
Reporter = Callable[[Sequence[Played[Found]], Totals], Result]


async def attribute_async(
    run: str | Path,
    *,
    model: str | Model,
    out: str | Path,
    feedback: Feedback | None = None,
    repeats: int = 1,
    critic: str | Model | Critic | None = None,
    dry_run: bool = False,
    **options: Unpack[StudyOptions],
) -> Attribution:
    """Answer each failed attempt of `run` with every subset of the channels, and value each.

    The channels are the run's own unless `feedback` names others. The same call again resumes.
    """
    if not 1 <= repeats <= MOST_REPEATS:
        raise BadInput(f"repeats must be from 1 to {MOST_REPEATS}, not {repeats}")
    source = read_recording(Path(run), options.get("limit"))
    setup = setup_on(source, model, Path(out), options, critic=critic)
    plan = setup.plan(feedback=source.plan.channels if feedback is None else feedback)
    if not 1 <= (count := len(plan.channels)) <= MOST_CHANNELS:
        raise BadInput(f"attribution takes from 1 to {MOST_CHANNELS} channels, not {count}")
    if person := next((channel for channel in plan.channels if channel.interactive), None):
        raise BadInput(f"{person} cannot be asked once for each subset: name others in --feedback")
    logs = paired({"run": source})
    frame = Frame(protocol="attribution", plan=plan, sources={"run": source.plan}, logs=logs)
    study = AttributionStudy(frame, repeats)
    if not study.states:
        raise BadInput(f"{run} has no failed attempt to freeze")
    fitness.warn([plan], setup.problems)
    return await conduct(setup, study, partial(attribution_of, study), dry_run)


async def replay_async(folder: str | Path, /) -> Attribution | ConvCodeBench:
    """Derive a study again from its journal. Raises `Mismatch` at the first difference."""
    if not os.path.isfile(path := Path(folder, FROZEN)):
        raise BadInput(f"{folder} is not a study's folder: it has no {FROZEN}")
    with Journal(path, writable=False) as journal, journal.transaction():
        frame = frame_in(journal)
        protocol = frame and frame.protocol
        if protocol == "attribution" and (study := journal.fact("study", AttributionStudy)):
            return await _replayed(study, partial(attribution_of, study), journal)
        if protocol == "convcodebench" and (static := journal.fact("study", StaticStudy)):
            return await _replayed(static, partial(bench_of, static), journal)
    raise BadInput(f"{folder} holds no study that this runback can read")


def setup_on(
    source: Recording,
    model: str | Model,
    out: Path,
    options: StudyOptions,
    *,
    critic: str | Model | Critic | None = None,
) -> Setup:
    """Answers are graded as they were in the source, which programs must not see."""
    if settled := options.keys() - StudyOptions.__optional_keys__:
        raise BadInput(f"a study of a recorded run does not take {min(settled)}")
    tasks = TaskSet(source.problems, (source.folder,))
    return Setup(tasks, model, out, limits=source.plan.limits, critic=critic, **options)


async def conduct(
    setup: Setup, study: Study[Found], report: Reporter[Found, Result], dry_run: bool
) -> Result:
    """Raises `Unfinished` if the cap on cost was met, or nothing could be scored."""
    if dry_run:
        return report([], totals_of(study, []))
    spent, problems = spent_on_study(setup.folder), setup.problems
    if setup.progress:
        print(f"{'At most':<12}{study.most_calls:,} model calls", file=sys.stderr)
    async with setup.bench([study.frame.plan], len(problems), spent) as bench:
        with open_study(setup.folder, study, problems) as journal:
            played, cap = await play_study(study, problems, journal, bench, setup.concurrency)
            totals = totals_of(study, played, journal.model_calls(), journal.cost())
            result = report(played, totals)
            write_record(_results(study, journal), result)
            journal.set_fact("results_written", True)
    if cap:
        raise Unfinished(f"{totals.unscored} of {totals.tasks} tasks are left: {cap}", result)
    if totals.unscored == totals.tasks:
        raise Unfinished(f"no task could be scored: {next(iter(totals.faults))}", result)
    return result


async def _replayed(
    study: Study[Found], report: Reporter[Found, Result], journal: Journal
) -> Result:
    played, path = await replay_study(study, journal), _results(study, journal)
    result = report(played, totals_of(study, played, journal.model_calls(), journal.cost()))
    if not journal.fact("results_written", bool):
        logging.getLogger("runback").warning(
            "this study is unfinished: only its journal is checked"
        )
    elif path.exists():
        try:
            compare_records(str(path), msgspec.json.decode(path.read_bytes()), result)
        except (OSError, ValueError) as error:
            raise Mismatch(f"cannot read {path}: {error}") from None
    return result


def _results(study: Study[Found], journal: Journal) -> Path:
    return journal.path.with_name(f"{study.frame.protocol}.json")


attribute = blocking(attribute_async)
replay = blocking(replay_async)
