"""A course of training: its curves, and how it does on what was held out."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from runback.report.view.blocks import (
    Block,
    Curves,
    Figure,
    Figures,
    Notice,
    Page,
    Row,
    Table,
    Text,
    tone_of,
)
from runback.report.view.lineages import summary_in
from runback.report.view.lines import records_in
from runback.runs.folder import SUMMARY
from runback.training.records import EVALUATIONS, STEPS, Evaluation, Progress, Trained

_OF_A_STEP: dict[str, Callable[[Progress], float | None]] = {
    "Reward": lambda step: step.reward,
    "Loss": lambda step: step.update.loss if step.update else None,
    "Gradient norm": lambda step: step.update.gradient_norm if step.update else None,
    "Seconds": lambda step: step.seconds,
}


@dataclass(frozen=True, slots=True)
class Course:
    folder: Path
    name: str

    @property
    def files(self) -> Sequence[Path]:
        return [self.folder / name for name in (STEPS, EVALUATIONS, SUMMARY)]

    def overview(self, route: str) -> Page:
        steps = list(records_in(self.folder / STEPS, Progress, "a step of training"))
        evaluations = list(records_in(self.folder / EVALUATIONS, Evaluation, "an evaluation"))
        latest = {each.set: each for each in evaluations}
        figures = [
            Figure("Steps", f"{len(steps):,}", f"{sum(s.rollouts for s in steps):,} rollouts")
        ]
        figures += [Figure(Path(n).name, f"{e.after:.1%}", str(e)) for n, e in latest.items()]
        blocks: list[Block] = [Figures(figures), *_curves(steps, evaluations)]
        rows = [
            Row([task, change, Path(name).name], tone=tone_of(change == "gain"))
            for name, each in latest.items()
            for change, tasks in (("regression", each.regressions), ("gain", each.gains))
            for task in tasks
        ]
        blocks.append(Table("Gains and regressions", ["Task", "Change", "Held out"], rows, 1))
        if summary := summary_in(self.folder, Trained):
            blocks.append(Text("All the totals", str(summary), folded=True))
        else:
            blocks.insert(1, Notice("The training has not ended."))
        return Page(self.name, "A course of training", blocks)


def _curves(steps: Sequence[Progress], evaluations: Sequence[Evaluation]) -> Iterator[Curves]:
    held_out: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for each in evaluations:
        held_out[Path(each.set).name].append((each.step, each.after))
    if steps:
        shares: dict[str, list[tuple[float, float]]] = {
            "passed": [(s.step, s.passed / s.rollouts) for s in steps if s.rollouts],
            "tasks with no signal": [(s.step, s.skipped / s.tasks) for s in steps if s.tasks],
        }
        yield Curves("Rollouts", "step", shares, is_share=True)
    if held_out:
        yield Curves("Held out", "step", dict(held_out), is_share=True)
    for title, figure in _OF_A_STEP.items():
        if line := [(float(s.step), value) for s in steps if (value := figure(s)) is not None]:
            yield Curves(title, "step", {title.lower(): line})
