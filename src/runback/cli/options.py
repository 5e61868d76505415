"""The arguments that several commands share, so that they read alike in each."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

import runback
from runback.core.errors import BadInput

if TYPE_CHECKING:
    from runback.core.execution import Limits
    from runback.tasks.load import TaskSet


def option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text)


Tasks = Annotated[
    str, Argument(metavar="TASKS", help="A file, a folder, or a known set such as `starter`.")
]
CpuSeconds = Annotated[
    float, Option("--timeout", metavar="S", help="Seconds of CPU time for each program.")
]
Memory = Annotated[int, Option("--memory-mb", metavar="MB", help="Memory for each program.")]
Workers = Annotated[
    int | None, Option(metavar="N", help="Programs run at once. [default: by cores and memory]")
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="FIELD=COLUMN", help="Read a table as the native format."),
]
Limit = Annotated[int | None, option("N", "Only the first N tasks.")]
Visible = Annotated[int | None, option("N", "Reveal N tests of tasks that show none.")]
Variant = Annotated[str | None, option("NAME", "Of the tasks: fix, or instruct.")]
Language = Annotated[str | None, Option(metavar="NAME", help="Of standard-input answers.")]
Python = Annotated[
    str | None, Option(metavar="PATH", help="Another interpreter or virtual environment.")
]
SkipBad = Annotated[bool, Option("--skip-bad", help="List bad rows, and go on without them.")]
Contained = Annotated[
    bool,
    Option("--contained", help="The job is contained already: run even with no isolation."),
]
Sandbox = Annotated[
    str | None,
    option("URL", "Run programs on this `runback serve`. [default: $RUNBACK_SANDBOX, or local]"),
]
Ray = Annotated[str | None, option("ADDRESS", "Run programs on a Ray cluster: auto, or HOST:PORT.")]
AllowNetwork = Annotated[
    bool, Option("--allow-network", help="Give the network to tasks that ask for it.")
]
Images = Annotated[
    list[str] | None,
    Option("--image", metavar="NAME=OTHER", help="Use another image where a task names this one."),
]
CommandSeconds = Annotated[
    float, Option("--command-timeout", metavar="S", help="Seconds for each of an agent's commands.")
]
Method = Annotated[str, option("NAME", "See `runback methods`. Or your own, as FILE.py:NAME.")]
Settings = Annotated[list[str] | None, option("KEY=VALUE", "A method's setting.", "--set")]
Feedback = Annotated[str, option("CHANNELS", "With commas between. See `runback channels`.")]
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
Repeats = Annotated[int, option("N", "Of each task, with other seeds.")]
MaxCalls = Annotated[int | None, option("N", "A cap on all the model calls together.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only estimate the cost.")]
AsJson = Annotated[bool, Option("--json", help="As a JSON list.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]


def limits_of(cpu_seconds: float, memory: int, command_seconds: float = 60) -> "Limits":
    from runback.core.execution import Limits

    limits = Limits(cpu_seconds=cpu_seconds, memory_mb=memory, command_seconds=command_seconds)
    return limits.timed(cpu_seconds)


def where(sandbox: str | None, ray: str | None) -> "str | runback.Ray | None":
    if sandbox is not None and ray is not None:
        raise BadInput("programs run in one place: give --sandbox or --ray, not both")
    return sandbox if ray is None else runback.Ray(ray)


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


def load(tasks: str, columns: list[str] | None, **how: Any) -> "TaskSet":
    from runback.tasks.load import load_tasks

    loaded = load_tasks(tasks, columns=pairs("--column", columns), **how)
    for reason in loaded.skipped:
        logging.getLogger("runback").warning("skipped %s", reason)
    return loaded


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("runback: stopped; the same command resumes", file=sys.stderr)
        raise Exit(130) from None
