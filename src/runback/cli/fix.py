"""`runback fix`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

import runback
from runback.cli import options
from runback.core.text import one_line


def fix(
    test: Annotated[str, Option(metavar="COMMAND", help="It runs the tests, which now fail.")],
    model: Annotated[
        str, Option(metavar="SPEC", help="hf:REPO_OR_FOLDER, openai:NAME or anthropic:NAME.")
    ],
    folder: Annotated[
        Path, Argument(metavar="[FOLDER]", help="Where in a git checkout to run the tests.")
    ] = Path(),
    apply: Annotated[bool, Option("--apply", help="Change your files, if the tests pass.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's folder. [default: in the cache]")
    ] = None,
    python: options.Python = None,
    include: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Copy this too, though git ignores it.")
    ] = None,
    turns: Annotated[int | None, Option(metavar="N", help="Most replies. [default: 30]")] = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed is another try.")] = 0,
    command_timeout: Annotated[
        float, Option(metavar="S", help="Seconds for each command, and for the tests.")
    ] = 600,
    temperature: Annotated[
        float | None, Option(metavar="T", help="[default: the model's own]")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="A reply's length. [default: 4096; hf: 512]")
    ] = None,
    reasoning_effort: Annotated[
        str | None, Option(metavar="LEVEL", help="Such as low or high.")
    ] = None,
    tool_calls: Annotated[
        Literal["native", "text"] | None,
        Option(help="How the model calls. [default: native; hf: text]"),
    ] = None,
    context_window: Annotated[
        int | None, Option(metavar="N", help="Keep the model's context to N tokens.")
    ] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="A cap on the cost.")] = None,
    price: Annotated[
        str | None, Option(metavar="IN,OUT", help="Dollars per million tokens.")
    ] = None,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="The model server's address.")
    ] = None,
    sandbox: options.Sandbox = None,
    contained: options.Contained = False,
    quiet: options.Quiet = False,
) -> None:
    """Have a model make your tests pass, on a copy of your checkout, and print the patch.

    Example: runback fix --test "pytest -q" --model openai:NAME
    """
    from runback.api.fix import NotApplied

    try:
        with options.resumable():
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
                sampling=runback.Sampling(
                    temperature=temperature,
                    max_tokens=max_tokens,
                    reasoning_effort=reasoning_effort,
                ),
                command_seconds=command_timeout,
                tool_calls=tool_calls,
                context_window=context_window,
                max_cost=max_cost,
                price=None if price is None else runback.Price.parse(price),
                connection=runback.Connection(base_url=base_url),
                sandbox=sandbox,
                contained=contained,
                progress=not quiet,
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
