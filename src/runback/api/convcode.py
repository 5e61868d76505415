"""ConvCodeWorld, its static replay, and how well the two agree (Han et al., 2025)."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from runback.api.frozen import conduct, setup_on
from runback.api.options import Options, StudyOptions
from runback.api.setup import Setup, greedy
from runback.api.sweep import Sweep, paired_on_file, play_arms
from runback.core.blocking import blocking
from runback.core.chat import Model, Sampling
from runback.core.errors import BadInput
from runback.core.files import writing
from runback.core.result_files import write_record
from runback.feedback.catalogue import NONE
from runback.models.spec import name_of
from runback.report.protocols.convcode import ConvCodeBench, ConvCodeWorld, bench_of, world_of
from runback.report.protocols.correlation import Correlation, correlation_of
from runback.runs.protocols.convcodebench import FirstPasses, StaticStudy
from runback.runs.protocols.convcodeworld import SETTINGS, TURNS, paired, read_settings
from runback.runs.protocols.recording import Recording, refuse_worlds
from runback.runs.protocols.study import Frame
from runback.runs.runner import Unfinished
from runback.runs.sweeps.layout import named
from runback.tasks.load import Tasks


async def convcodeworld_async(
    tasks: Tasks,
    *,
    model: str | Model,
    out: str | Path,
    max_calls: int | None = None,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> ConvCodeWorld:
    """MRR and recall in the nine settings. `out` is a sweep's folder, and resumes as one.

    It takes 11 attempts at temperature 0, unless the options say otherwise.
    """
    setup = Setup(tasks, model, Path(out), **options)
    refuse_worlds(setup.problems)
    critic = setup.other_critic
    setup = replace(
        setup,
        tasks=setup.task_set,
        turns=setup.turns or TURNS,
        sampling=greedy(setup.sampling),
        critic=critic and replace(critic, sampling=greedy(critic.sampling)),
    )
    arms = named(setup.plan("refine", {}, setting, "latest") for setting in SETTINGS)

    def result_of(sweep: Sweep) -> ConvCodeWorld:
        if not sweep.comparison:
            return ConvCodeWorld(model=name_of(model), forecast=sweep.forecast)
        result = world_of(name_of(model), sweep.forecast, read_settings(setup.folder))
        if sweep.comparison.paired_tasks >= paired_on_file(setup.folder):
            write_record(setup.folder / "convcodeworld.json", result)
        return result

    try:
        return result_of(await play_arms(setup, arms, 1, max_calls, dry_run))
    except Unfinished as cut:
        assert isinstance(cut.summary, Sweep)
        raise Unfinished(str(cut), result_of(cut.summary)) from None


async def convcodebench_async(
    reference: str | Path,
    *,
    model: str | Model,
    out: str | Path,
    live: str | Path | None = None,
    dry_run: bool = False,
    **options: Unpack[StudyOptions],
) -> ConvCodeBench:
    """Static MRR and recall: the model repairs the code in `reference` from the feedback there.

    `reference` and `live`, which is the model's own, are ConvCodeWorld folders or runs of `refine`.
    """
    runs = read_settings(Path(reference), options.get("limit"))
    first = next(iter(runs.values()))
    options["sampling"] = greedy(options.get("sampling", Sampling()))
    setup = setup_on(replace(first, folder=Path(reference)), model, Path(out), options)
    plan, logs, own = setup.plan(feedback=NONE), paired(runs), None
    if live is not None:
        own = _first_passes(Path(live), plan.model, runs)
        # Both sides of the correlation must be over the same tasks.
        logs = [log if p.id in own else None for p, log in zip(first.problems, logs, strict=True)]
    sources = {name: run.plan for name, run in runs.items()}
    study = StaticStudy(Frame(protocol="convcodebench", plan=plan, sources=sources, logs=logs), own)
    return await conduct(setup, study, partial(bench_of, study), dry_run)


def correlate(folders: Iterable[str | Path], /, *, out: str | Path | None = None) -> Correlation:
    """For each setting, Spearman's correlation of static with live across three or more models.

    Each folder is one model's ConvCodeBench, made with `live`. No model is called.
    """
    if isinstance(folders, str | Path):
        folders = [folders]
    result = correlation_of([*map(Path, folders)])
    if out is not None:
        with writing(Path(out)):
            Path(out).mkdir(parents=True, exist_ok=True)
        write_record(Path(out, "correlation.json"), result)
    return result


def _first_passes(
    folder: Path, model: str, reference: Mapping[str, Recording]
) -> dict[str, FirstPasses]:
    """By task, in the live run. Raises `BadInput` unless that is the static one's counterpart."""
    problems = next(iter(reference.values())).problems
    runs = read_settings(folder, len(problems))
    for name, static in reference.items():
        if (run := runs.get(name)) is None:
            raise BadInput(f"{folder} has no run with the feedback {name}")
        if run.plan.model != model:
            raise BadInput(f"{folder} is the live run of {run.plan.model}, not of {model}")
        if run.plan.turns != static.plan.turns:
            turns = f"{run.plan.turns} turns, and the reference {static.plan.turns}"
            raise BadInput(f"{folder} has {turns}")
        if run.problems != problems:
            raise BadInput(f"{folder} has other tasks than the reference, or fewer; see --limit")
    tasks = zip(problems, paired({name: runs[name] for name in reference}), strict=True)
    return {p.id: {name: log.first_pass for name, log in logs.items()} for p, logs in tasks if logs}


convcodeworld = blocking(convcodeworld_async)
convcodebench = blocking(convcodebench_async)
