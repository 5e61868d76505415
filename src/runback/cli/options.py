"""The arguments that several commands share, so that they read alike in each."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO

from typer import Argument, Exit, Option

import runback
from runback.cli import completion
from runback.core.errors import BadInput

Names = Callable[..., list[str]]


def option(metavar: str, text: str, *names: str, completes: Names | None = None) -> Any:
    return Option(*names, metavar=metavar, help=text, autocompletion=completes)


def switch(name: str, text: str) -> Any:
    return Option(name, help=text)


def tasks_option(text: str, *names: str) -> Any:
    return option("TASKS", text, *names, completes=completion.task_sets)


Tasks = Annotated[
    str,
    Argument(
        metavar="TASKS",
        help="A file, a folder, or a known set such as `starter`.",
        autocompletion=completion.task_sets,
    ),
]
Run = Annotated[Path, Argument(metavar="DIR", help="A run's folder.")]
Model = Annotated[str, option("SPEC", "hf:REPO_OR_FOLDER, openai:NAME, anthropic:NAME or oracle.")]
Temperature = Annotated[float | None, option("T", "[default: the model's own]")]
MaxTokens = Annotated[int | None, option("N", "A reply's length. [default: 4096; hf: 512]")]
Price = Annotated[str | None, option("IN,OUT", "Dollars per million tokens.")]
Seed = Annotated[int, option("N", "Another seed is another try.")]
Turns = Annotated[int | None, option("N", "Most replies along one path. [default: 3; agents: 30]")]
Memory = Annotated[int, option("MB", "Memory for each program.", "--memory-mb")]
Python = Annotated[
    str | None, option("PATH", "Another interpreter or virtual environment.", "--python")
]
Include = Annotated[list[Path] | None, option("PATH", "Copy this too, though git ignores it.")]
Against = Annotated[list[str] | None, tasks_option("A set with which the tasks must not overlap.")]
Contained = Annotated[
    bool, switch("--contained", "The job is contained already: run even with no isolation.")
]
Sandbox = Annotated[
    str | None,
    option("URL", "Run programs on this `runback serve`. [default: $RUNBACK_SANDBOX, or local]"),
]
AllowNetwork = Annotated[
    bool, switch("--allow-network", "Give the network to tasks that ask for it.")
]
CommandSeconds = Annotated[
    float, option("S", "Seconds for each of an agent's commands.", "--command-timeout")
]
Method = Annotated[
    str,
    option(
        "NAME", "See `runback methods`. Or your own, as FILE.py:NAME.", completes=completion.solvers
    ),
]
Settings = Annotated[list[str] | None, option("KEY=VALUE", "A method's setting.", "--set")]
Feedback = Annotated[
    str,
    option(
        "CHANNELS", "With commas between. See `runback channels`.", completes=completion.channels
    ),
]
Delivery = Annotated[
    Literal["history", "latest", "in-place"], Option(help="How feedback reaches the model.")
]
Harness = Annotated[
    Path | None, option("DIR", "Prompts, skills, a graph or a controller; or --agent's own files.")
]
HarnessAt = Annotated[
    str | None, option("PATH", "Where else --agent wants those files: . is the task's directory.")
]
Disclose = Annotated[
    Literal["verdict", "tests"],
    Option(help="What the model is told of a failure: only that, or the failing hidden tests too."),
]
Group = Annotated[str | None, option("REGEX", "What it finds in an id is its group.")]
MaxCalls = Annotated[int | None, option("N", "A cap on all the model calls together.")]
DryRun = Annotated[bool, switch("--dry-run", "Only say what it would do.")]
AsJson = Annotated[bool, switch("--json", "Write JSON, for a script.")]
Quiet = Annotated[bool, switch("--quiet", "Show no progress.")]


def price_in(text: str | None) -> "runback.Price | None":
    return None if text is None else runback.Price.parse(text)


def pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    for text in given or ():
        if "=" not in text:
            raise BadInput(f"{flag} takes KEY=VALUE, not {text!r}")
    return dict(text.split("=", 1) for text in given or ())


def grouping(pattern: str | None) -> Callable[[str], str]:
    try:
        finder = re.compile(pattern or "(?s).*")
    except re.error as error:
        raise BadInput(f"--group is no regular expression: {error}") from None
    return lambda task_id: found[0] if (found := finder.search(task_id)) else task_id


def beside(out: Path | None) -> TextIO:
    """Where a summary goes, given that the lines in `out` may be going to standard output."""
    return sys.stderr if str(out) == "/dev/stdout" else sys.stdout


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("runback: stopped; the same command resumes", file=sys.stderr)
        raise Exit(130) from None
