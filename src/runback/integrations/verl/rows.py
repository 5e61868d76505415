"""Any tasks as the rows that verl trains on."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from runback.core.blocking import wait_for
from runback.core.chat import Message
from runback.core.errors import BadInput, Halt
from runback.core.files import writing
from runback.core.release import installing
from runback.integrations.playing import open_player, plan_for
from runback.integrations.verl.truth import truth_of
from runback.runs.provisions import sandbox_for
from runback.runs.sites import Site
from runback.tasks.kinds import kind_of
from runback.tasks.load import Tasks, TaskSet, as_task_set


def write_rows(
    tasks: Tasks, out: str | Path, *, system: str | None = None, contained: bool = False
) -> int:
    """Write a new `.parquet` or `.jsonl` file, and return how many rows it has.

    Each row's ground truth is its whole task, hidden tests and all, for `compute_score`.
    """
    path = Path(out)
    if path.suffix not in (".parquet", ".jsonl"):
        raise BadInput(f"verl reads .parquet and .jsonl files, and {path} is neither")
    if os.path.lexists(path):
        raise BadInput(f"{path} is there already, and stays as it is")
    task_set = as_task_set(tasks)
    openings = wait_for(_openings(task_set, system, contained))
    rows: list[dict[str, object]] = [
        {
            "data_source": f"runback/{kind_of(problem)}",
            "prompt": [{"role": m.role, "content": m.content} for m in openings[problem.id]],
            "ability": "code",
            "reward_model": {"style": "rule", "ground_truth": truth_of(problem)},
            "extra_info": {"index": index, "task_id": problem.id},
        }
        for index, problem in enumerate(task_set)
        if problem.id in openings
    ]
    partial = path.with_name(f".{path.name}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if path.suffix == ".parquet":
                _write_parquet(rows, partial)
            else:
                partial.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return len(rows)


async def _openings(
    tasks: TaskSet, system: str | None, contained: bool
) -> Mapping[str, tuple[Message, ...]]:
    needs = [problem.needs for problem in tasks]
    every = (need for each in needs for need in each)
    async with open_player(
        sandbox_for(tasks, every, tasks.source, Site(contained=contained))
    ) as player:
        await player.provisions.survey(needs)
        return await player.openings(plan_for(system=system), list(tasks))


def _write_parquet(rows: list[dict[str, object]], path: Path) -> None:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise Halt(f"Parquet needs an extra: {installing('data')}") from None
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
