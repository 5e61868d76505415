"""`runback export`."""

from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument

import runback
from runback.cli.options import option


def export(
    runs: Annotated[list[Path], Argument(metavar="DIR...", help="Runs or sweeps.")],
    format: Annotated[str, option("NAME", "sft or dpo, as TRL reads them; tokens; or atif.")],
    out: Annotated[Path, option("PATH", "Gets the JSON lines. For atif, a folder.")],
    reward: Annotated[str | None, option("NAME", "For tokens. [default: pass-fail]")] = None,
    credit: Annotated[str | None, option("NAME", "For tokens. [default: group-relative]")] = None,
) -> None:
    """Write runs as training data, or as ATIF trajectories.

    Example: runback export runs/first runs/second --format dpo --out pairs.jsonl
    """
    done = runback.export(runs, format=cast(Any, format), out=out, reward=reward, credit=credit)
    rows, unscored = "Rows", "Left out, unscored episodes"
    if format == "atif":
        rows, unscored = "Files", "Unscored episodes"
    facts = {
        rows: done.rows,
        "Tasks": done.tasks,
        "Episodes read": done.episodes,
        unscored: done.unscored,
        "Left out, replies that the model did not write": done.not_the_models,
        "Oracle-assisted": done.oracle_assisted and "yes",
    }
    print("\n".join(f"{name}: {value}" for name, value in facts.items() if value))
