"""Runs side by side, with the tasks on which they differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runback.core.errors import BadInput
from runback.report.view.blocks import Block, Figure, Figures, Notice, Page, Row, Table, tone_of
from runback.report.view.runs import RunFolder
from runback.runs.comparison import Arm, Comparison, Contrast, compare_arms
from runback.runs.table import dollars, p_value, percents, points

TITLE = "Side by side"


@dataclass(frozen=True, slots=True)
class SideBySide:
    arms: Mapping[str, Mapping[str, RunFolder]]
    """Each arm's repeats, by their routes. The first arm is the baseline."""
    leading: int | None

    @property
    def files(self) -> Sequence[Path]:
        return [file for arm in self.arms.values() for run in arm.values() for file in run.files]

    def overview(self, route: str) -> Page:
        folders = {name: [run.folder for run in arm.values()] for name, arm in self.arms.items()}
        try:
            found = compare_arms(folders, self.leading)
        except BadInput as why:
            return Page(TITLE, "", [Notice(f"They cannot be compared: {why}")])
        blocks: list[Block] = [Notice(warning) for warning in found.warnings]
        contrasts = [None, *found.contrasts]
        blocks += [_figures(*each) for each in zip(found.arms, contrasts, strict=True)]
        columns = ["Task", "Change", "In"]
        blocks.append(Table("Gains and regressions", columns, [*self._rows(found)], status=1))
        subtitle = f"{found.paired_tasks:,} paired tasks, against {found.arms[0].name}"
        return Page(TITLE, subtitle, blocks)

    def _rows(self, found: Comparison) -> Iterator[Row]:
        """Each leads to its two episodes, of the first repeats that have the task."""
        links: dict[str, dict[str, str]] = {name: {} for name in self.arms}
        for name, arm in self.arms.items():
            for route, run in reversed([*arm.items()]):
                links[name] |= {task: f"{route}/{n}" for task, n in run.positions().items()}
        baseline, *others = links.values()
        for own, contrast in zip(others, found.contrasts, strict=True):
            for change, tasks in ("regression", contrast.regressions), ("gain", contrast.gains):
                for task in tasks:
                    link = f"{baseline[task]},{own[task]}"
                    yield Row([task, change, contrast.name], link, tone_of(change == "gain"))


def _figures(arm: Arm, contrast: Contrast | None) -> Figures:
    figures = [Figure("Solved", f"{arm.solve_rate:.1%}", f"95% interval {percents(arm.interval)}")]
    if contrast:
        note = f"{points(*contrast.interval)}; p {p_value(contrast.holm_p)}"
        counts = f"+{len(contrast.gains)} -{len(contrast.regressions)}"
        figures += [Figure("Points", points(contrast.difference), note), Figure("Tasks", counts)]
    else:
        figures += [Figure("Points", "baseline"), Figure("Tasks", "")]
    each = f"{arm.tokens:,.0f} tokens" + ("" if arm.cost is None else f", {dollars(arm.cost)}")
    figures += [Figure("Calls a task", f"{arm.calls:.2f}", each)]
    figures += [Figure("Unscored", str(arm.unscored), tone="warn" if arm.unscored else "")]
    return Figures(figures, arm.name + ", oracle-assisted" * arm.oracle_assisted)
