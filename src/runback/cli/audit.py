"""`runback audit`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from runback.cli import options
from runback.cli.options import option
from runback.core.errors import BadInput, Halt


def audit(
    tasks: options.Tasks,
    out: Annotated[Path, option("FILE", "Gets one JSON line for each task.")],
    against: Annotated[
        list[str] | None, option("TASKS", "A set with which they must not overlap.")
    ] = None,
    keep: Annotated[
        Path | None, option("FILE", "Gets the sound tasks as they were written. Or a folder.")
    ] = None,
    runs: Annotated[
        list[Path] | None, option("DIR", "A run, or a file of verdicts, for solve rates.")
    ] = None,
    band: Annotated[
        str | None, option("LOW,HIGH", "Keep only these solve rates, such as 0.1,0.9.")
    ] = None,
    repeats: Annotated[int, Option(metavar="N", min=1, help="Runs of each reference.")] = 10,
    mutants: Annotated[int, Option(metavar="N", min=0, help="Most for each task.")] = 20,
    limit: options.Limit = None,
    visible: options.Visible = None,
    variant: options.Variant = None,
    columns: options.Columns = None,
    language: options.Language = None,
    python: options.Python = None,
    skip_bad: options.SkipBad = False,
    cpu_seconds: options.CpuSeconds = 5,
    memory: options.Memory = 1024,
    command_seconds: options.CommandSeconds = 60,
    allow_network: options.AllowNetwork = False,
    images: options.Images = None,
    workers: options.Workers = None,
    sandbox: options.Sandbox = None,
    ray: options.Ray = None,
    contained: options.Contained = False,
    quiet: options.Quiet = False,
) -> None:
    """Find tasks that are broken, cheatable or repeated. The same command again resumes.

    It needs no model. The exit status is 1 if any task is unsound, unless --keep wrote some.

    Example: runback audit tasks.jsonl --out audit.jsonl --keep sound.jsonl
    """
    from runback.api.audit import audit_to_file
    from runback.core.blocking import wait_for
    from runback.generate.audit.exam import Rigour
    from runback.runs.grading import Setting
    from runback.runs.sites import Site

    bounds = None if band is None else _bounds(band)
    limits = options.limits_of(cpu_seconds, memory, command_seconds)
    setting = Setting(allow_network, options.pairs("--image", images))
    loaded = options.load(
        tasks,
        columns,
        limit=limit,
        visible=visible,
        variant=variant,
        language=language,
        python=python,
        skip_bad=skip_bad,
    )
    others = {name: options.load(name, None, skip_bad=skip_bad) for name in against or ()}
    with options.resumable():
        summary = wait_for(
            audit_to_file(
                loaded,
                out,
                against=others,
                keep=keep,
                runs=runs or (),
                band=bounds,
                rigour=Rigour(repeats=repeats, mutants=mutants),
                limits=limits,
                setting=setting,
                site=Site(options.where(sandbox, ray), workers, contained),
                progress=not quiet,
            )
        )
    # The lines themselves may be going to standard output.
    print(summary, file=sys.stderr if str(out) == "/dev/stdout" else sys.stdout)
    if not (summary.sound or summary.unsound):
        raise Halt(f"no task could be audited; {out} says why")
    if summary.kept and not summary.kept.tasks:
        raise Halt(f"no task is fit to keep, so {keep} was not written")
    if summary.unsound and not summary.kept:
        raise Exit(1)


def _bounds(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise BadInput(f"--band is LOW,HIGH, such as 0.1,0.9, not {text!r}") from None
    return low, high
