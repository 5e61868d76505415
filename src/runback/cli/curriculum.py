"""`runback curriculum`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, get_args

from typer import Argument

import runback
from runback.cli import options
from runback.cli.groups import OF_PLAYING, Reading
from runback.cli.options import option
from runback.cli.spreading import spread


@spread(without=(*OF_PLAYING, "limit"))
def curriculum(
    *,
    tasks: options.Tasks,
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="Runs or graded files, the oldest first.")
    ],
    out: Annotated[Path | None, option("FILE", "Gets each task's solve rate.")] = None,
    keep: Annotated[Path | None, option("FILE", "Gets the tasks that are drawn.")] = None,
    draw: Annotated[int, option("N", "How many to draw.")] = 100,
    group: options.Group = None,
    seed: options.Seed = 0,
    reading: Reading,
) -> None:
    """Draw the tasks with the most to teach, by their solve rates.

    Example: runback curriculum made runs/first runs/second --draw 50 --keep next.jsonl
    """
    from runback.api.curriculum import write_plan
    from runback.generate.curriculum.history import State
    from runback.runs.table import table

    loaded = reading.load(tasks)
    planned = runback.Curriculum(loaded, runs, group=options.grouping(group), seed=seed)
    standings, drawn = planned.standings, [problem.id for problem in planned.draw(draw)]
    write_plan(loaded, standings, drawn, out, keep)
    states = {each.task_id: each.state for each in standings}
    counts = {"Tasks": Counter(states.values()), "Drawn": Counter(states[each] for each in drawn)}
    rows = [
        {"State": state} | {name: str(each[state]) for name, each in counts.items()}
        for state in get_args(State)
    ]
    print(table(rows), file=options.beside(out))
