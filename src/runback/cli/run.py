"""`runback run` and `runback replay`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import runback
from runback.cli import options
from runback.cli.common import working
from runback.cli.options import option
from runback.core.errors import BadInput


@working()
def run(
    common: dict[str, Any],
    method: options.Method = "auto",
    settings: options.Settings = None,
    feedback: options.Feedback = "compile,tests",
    delivery: options.Delivery = "history",
    harness: options.Harness = None,
    harness_at: options.HarnessAt = None,
    memory_file: Annotated[
        Path | None, option("FILE", "Recall from this memory, and add to it.", "--memory")
    ] = None,
    learn: Annotated[
        str | None, option("NAME[:KEY=VALUE]", "How the memory learns. [default: memrl]")
    ] = None,
    learn_from: Annotated[
        Literal["visible", "verdict", "correction", "nothing"] | None,
        Option(help="What it is told of an episode. [default: visible]"),
    ] = None,
    recall: Annotated[int | None, option("N", "Most entries for each task. [default: 3]")] = None,
    memory_batch: Annotated[
        int | None, option("N", "Tasks between two of its updates. [default: 16]")
    ] = None,
) -> None:
    """Have a model solve tasks from execution feedback.

    Example: runback run starter --model hf:HuggingFaceTB/SmolLM2-360M-Instruct --out runs/first
    """
    memory = _memory(memory_file, learn, learn_from=learn_from, recall=recall, batch=memory_batch)
    summary = runback.run(
        **common,
        method=method,
        settings=options.pairs("--set", settings),
        feedback=feedback,
        delivery=delivery,
        harness=harness,
        harness_at=harness_at,
        memory=memory,
    )
    print(summary)


def _memory(file: Path | None, learn: str | None, **flags: Any) -> "runback.Memory | None":
    given = {name: value for name, value in flags.items() if value is not None}
    if file is None:
        if learn or given:
            raise BadInput("--learn, --learn-from, --recall and --memory-batch need --memory FILE")
        return None
    if str(file).isdecimal():
        raise BadInput(f"--memory names a file; a program's limit is --memory-mb {file}")
    if learn:
        name, *settings = learn.split(":")
        given |= {"method": name, "settings": options.pairs("a setting of --learn", settings)}
    if given.get("learn_from") == "nothing":
        given["learn_from"] = None
    return runback.Memory(file, **given)


def replay(folder: options.Run) -> None:
    """Derive a run or a search again from its journal.

    It needs no model. The exit status is 1 at the first difference.

    Example: runback replay runs/first
    """
    from runback.api.searches import is_search, replay_search
    from runback.runs.folder import FROZEN

    if is_search(folder):
        print(f"{replay_search(folder)}\n{'Replay':<12}every decision is the same")
        return
    if os.path.isfile(folder / FROZEN):
        study = runback.lab.replay(folder)
        scored = study.totals.tasks - study.totals.unscored
        print(f"{study}\n\n{'Replay':<12}all {scored} scored tasks are the same")
        return
    summary = runback.replay(folder)
    print(summary)
    print(f"{'Replay':<12}all {summary.tasks - summary.unscored} scored episodes are the same")
