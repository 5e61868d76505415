"""`runback grade`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from runback.cli import options
from runback.cli.groups import Reading, Running
from runback.cli.spreading import spread
from runback.core.errors import Halt


@spread(without=("limit", "visible", "outages"))
@options.resumable()
def grade(
    *,
    tasks: options.Tasks,
    samples: Annotated[
        Path,
        Argument(metavar="SAMPLES", help="Rows of task_id with completion, solution or reply."),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Gets one JSON line for each sample.")],
    ks: Annotated[
        list[int] | None,
        Option("--k", metavar="K", min=1, help="Report pass@K. [default: 1, 10 and 100]"),
    ] = None,
    stop_early: Annotated[bool, Option("--stop-early", help="End at the first failure.")] = False,
    brief: Annotated[bool, Option("--brief", help="Leave each test's result out.")] = False,
    reading: Reading,
    running: Running,
    quiet: options.Quiet = False,
) -> None:
    """Grade ready-made samples against the hidden tests.

    The same command again resumes.

    Example: runback grade HumanEval.jsonl.gz samples.jsonl --out graded.jsonl
    """
    from runback.api.grading import grade_to_file
    from runback.core.blocking import wait_for

    tally = wait_for(
        grade_to_file(
            reading.load(tasks),
            samples,
            out,
            limits=running.limits,
            stop_early=stop_early,
            skip_bad=reading.skip_bad,
            brief=brief,
            allow_network=running.allow_network,
            images=running.replaced_images,
            site=running.site,
            progress=not quiet,
        )
    )
    statuses = tally.statuses.copy()
    scored, passed = statuses.total() - statuses["unscored"], statuses.pop("passed", 0)
    report = options.beside(out)
    others = (f"{count} {status}" for status, count in statuses.most_common())
    print(", ".join([f"{passed} of {scored} passed", *others]), file=report)
    if not scored:
        raise Halt(f"no sample could be scored; {out} says why")
    for k in ks or (k for k in (1, 10, 100) if k <= tally.fewest):
        if k > tally.fewest:
            print(f"pass@{k} needs {k} samples of each task; one has {tally.fewest}", file=report)
        else:
            line = "pass@{} {:.1%} (95% interval {:.1%} to {:.1%})"
            print(line.format(k, *tally.pass_at(k)), file=report)
