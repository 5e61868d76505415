"""`runback audit`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from runback.cli import options
from runback.cli.groups import Reading, Running
from runback.cli.options import option
from runback.cli.spreading import spread
from runback.core.errors import BadInput, Halt


@spread(without=("outages",))
@options.resumable()
def audit(
    *,
    tasks: options.Tasks,
    out: Annotated[Path, option("FILE", "Gets one JSON line for each task.")],
    against: options.Against = None,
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
    reading: Reading,
    running: Running,
    quiet: options.Quiet = False,
) -> None:
    """Find tasks that are broken, cheatable or repeated.

    It needs no model. The exit status is 1 if any task is unsound, unless --keep wrote some.
    The same command again resumes.

    Example: runback audit starter --out audit.jsonl --keep sound.jsonl
    """
    from runback.api.audit import audit_to_file
    from runback.core.blocking import wait_for
    from runback.generate.audit.exam import Rigour
    from runback.runs.grading import Setting

    bounds = None if band is None else _bounds(band)
    summary = wait_for(
        audit_to_file(
            reading.load(tasks),
            out,
            against={name: Reading(skip_bad=reading.skip_bad).load(name) for name in against or ()},
            keep=keep,
            runs=runs or (),
            band=bounds,
            rigour=Rigour(repeats=repeats, mutants=mutants),
            limits=running.limits,
            setting=Setting(running.allow_network, running.replaced_images),
            site=running.site,
            progress=not quiet,
        )
    )
    print(summary, file=options.beside(out))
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
