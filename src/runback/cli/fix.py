"""`runback fix`."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import runback
from runback.cli import options
from runback.cli.groups import Asking
from runback.cli.spreading import spread
from runback.core.text import one_line


@spread()
@options.resumable()
def fix(
    *,
    test: Annotated[str, Option(metavar="COMMAND", help="It runs the tests, which now fail.")],
    model: options.Model,
    folder: Annotated[
        Path, Argument(metavar="[FOLDER]", help="Where in a git checkout to run the tests.")
    ] = Path(),
    apply: Annotated[bool, Option("--apply", help="Change your files, if the tests pass.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's folder. [default: in the cache]")
    ] = None,
    python: options.Python = None,
    include: options.Include = None,
    turns: options.Turns = None,
    seed: options.Seed = 0,
    command_seconds: options.CommandSeconds = 600,
    asking: Asking,
    sandbox: options.Sandbox = None,
    contained: options.Contained = False,
    quiet: options.Quiet = False,
) -> None:
    """Have a model make your tests pass, and print the patch.

    It works on a copy of your checkout. --command-timeout also holds for the tests.

    Example: runback fix --test "pytest -q" --model openai:NAME
    """
    from runback.api.fix import NotApplied

    try:
        result = runback.fix(
            test,
            model=model,
            folder=folder,
            apply=apply,
            out=out,
            python=python,
            include=include or (),
            turns=turns,
            seed=seed,
            command_seconds=command_seconds,
            sandbox=sandbox,
            contained=contained,
            progress=not quiet,
            **asking.arguments(),
        )
    except NotApplied as refusal:
        _show(refusal.fix.patch)
        raise
    _show(result.patch)
    if result.out is None:
        told = "the tests already pass, so there is nothing to fix"
    elif result.applied:
        told = f"the tests pass, and the patch is applied (the run is in {result.out})"
    elif result.passed:
        told = (
            f"the tests pass with this patch; add --apply to apply it (the run is in {result.out})"
        )
    else:
        told = (
            "the tests still fail, and your files are unchanged; more --turns go on, and another "
            f"--seed starts again (the run is in {result.out})"
        )
    print(f"runback: {one_line(told)}", file=sys.stderr)
    raise Exit(0 if result.passed else 1)


def _show(patch: str) -> None:
    """Byte for byte, except on a terminal, which would obey what the model wrote."""
    if sys.stdout.isatty():
        patch = re.sub(r"[^\t\n]+", lambda text: _printable(text[0]), patch)
    sys.stdout.buffer.write(patch.encode())
    sys.stdout.flush()


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
