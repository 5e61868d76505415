"""`runback grade`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from runback.cli import options
from runback.core.errors import Halt


def grade(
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
    """Grade ready-made samples against the hidden tests. The same command again resumes.

    Example: runback grade HumanEval.jsonl.gz samples.jsonl --out graded.jsonl
    """
    from runback.api.grading import grade_to_file
    from runback.core.blocking import wait_for
    from runback.runs.sites import Site

    limits = options.limits_of(cpu_seconds, memory, command_seconds)
    remapped = options.pairs("--image", images)
    loaded = options.load(tasks, columns, language=language, python=python, skip_bad=skip_bad)
    with options.resumable():
        tally = wait_for(
            grade_to_file(
                loaded,
                samples,
                out,
                limits=limits,
                stop_early=stop_early,
                skip_bad=skip_bad,
                brief=brief,
                allow_network=allow_network,
                images=remapped,
                site=Site(options.where(sandbox, ray), workers, contained),
                progress=not quiet,
            )
        )
    statuses = tally.statuses.copy()
    scored, passed = statuses.total() - statuses["unscored"], statuses.pop("passed", 0)
    # The lines themselves may be going to standard output.
    report = sys.stderr if str(out) == "/dev/stdout" else sys.stdout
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
