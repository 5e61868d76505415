"""How each task stands with a model, and which to work on next."""

import logging
import os
import random
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct

from runback.core.errors import BadInput
from runback.core.files import writing
from runback.core.records import fingerprint, to_json
from runback.core.result_files import replace_file
from runback.core.statistics import wilson_interval
from runback.generate.audit.keeping import check_keep, check_out
from runback.generate.curriculum import schedule
from runback.generate.curriculum.history import History, State, read_history
from runback.runs.resumable_file import is_stream
from runback.tasks.formats.files import read_rows
from runback.tasks.load import Tasks, TaskSet, as_task_set
from runback.tasks.originals import originals_of, write_originals
from runback.tasks.problem import Problem

_LOG = logging.getLogger("runback")


class Standing(Struct, frozen=True, kw_only=True):
    """One line of `runback curriculum`'s output."""

    task_id: str
    state: State
    trials: int
    passes: int
    rate: float | None
    interval: tuple[float, float]
    potential: float
    format_version: int = 1


class Curriculum:
    """Draws tasks where there is most to learn, from `runs` and from what it is told.

    `runs` are folders of runs or files of verdicts, the oldest first. `group` gives an id's group,
    such as its family, so that what one task shows counts for its like too.
    """

    def __init__(
        self,
        tasks: Tasks,
        runs: str | Path | Iterable[str | Path] = (),
        *,
        group: Callable[[str], str] = str,
        seed: int = 0,
    ) -> None:
        self._problems = {problem.id: problem for problem in as_task_set(tasks)}
        self._groups = {task_id: group(task_id) for task_id in self._problems}
        paths = [runs] if isinstance(runs, str | os.PathLike) else list(runs)
        if not (found := read_history(paths)) and paths:
            _LOG.warning("no try is scored in the runs, so every task is untried")
        if found and not found.keys() & self._problems.keys():
            raise BadInput(f"the runs are of other tasks, such as {next(iter(found))!r:.60}")
        if others := len(found.keys() - self._problems.keys()):
            _LOG.warning("%d tasks of the runs are not among these", others)
        self._histories = {task_id: found.get(task_id, History()) for task_id in self._problems}
        self._seed, self._draws = seed, 0

    def draw(self, count: int) -> list[Problem]:
        """So many distinct tasks, or all if there are fewer, the most promising first."""
        if not isinstance(count, int) or count < 1:
            raise BadInput(f"draw 1 task or more, not {count!r}")
        self._draws += 1
        chance = random.Random(fingerprint((self._seed, self._draws)))
        drawn = schedule.draw(self._groups, self._histories, count, chance)
        return [self._problems[task_id] for task_id in drawn]

    def tell(self, task_id: str, passed: Iterable[bool | None]) -> None:
        """How one round of tries at a task went. Unscored ones, `None`, count for nothing."""
        if task_id not in self._histories:
            raise BadInput(f"there is no task {task_id!r:.60} in this curriculum")
        if not isinstance(passed, Iterable):
            raise BadInput(f"a round is a list of tries, such as [True], not {passed!r:.40}")
        tries = [each for each in passed if each is not None]
        if odd := [each for each in tries if each not in (True, False)]:
            raise BadInput(f"a try passes or fails: {odd[0]!r:.40} says neither")
        if tries:
            earlier = self._histories[task_id].rounds
            self._histories[task_id] = History((*earlier, tuple(map(bool, tries))))

    @property
    def standings(self) -> list[Standing]:
        return [
            Standing(
                task_id=task_id,
                state=each.state,
                trials=each.trials,
                passes=each.passes,
                rate=each.rate,
                interval=wilson_interval(each.passes, each.trials) if each.trials else (0, 1),
                potential=each.potential,
            )
            for task_id, each in self._histories.items()
        ]


def write_plan(
    tasks: TaskSet,
    standings: Iterable[Standing],
    drawn: Iterable[str],
    out: Path | None,
    keep: Path | None,
) -> None:
    """The standings to `out` and the drawn tasks to `keep`, or neither if one is refused."""
    originals = originals_of(tasks, drawn) if keep else []
    if keep:
        check_keep(tasks, originals, keep)
    if out:
        check_out(out, keep, [tasks])
        _write_standings(standings, out)
    if keep:
        write_originals(originals, keep)


def _write_standings(standings: Iterable[Standing], out: Path) -> None:
    """Only earlier standings are replaced."""
    lines = (to_json(each).encode() for each in standings)
    if is_stream(out):
        with writing(out), out.open("ab") as stream:
            stream.writelines(line + b"\n" for line in lines)
        return
    earlier = read_rows(out) if os.path.lexists(out) else ()
    if any(not row.fields.keys() >= set(Standing.__struct_fields__) for row in earlier):
        raise BadInput(f"{out} holds something else, which stays as it is: choose another --out")
    replace_file(out, lines)
