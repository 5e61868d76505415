"""A run: its overview, its table of tasks, and a page for each episode."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from runback.core.chat import Tool, Usage
from runback.core.errors import RunbackError
from runback.core.journal import Journal
from runback.report.view.blocks import (
    Bar,
    Bars,
    Block,
    Cell,
    Figure,
    Figures,
    Notice,
    Page,
    Row,
    Table,
    glimpse,
    texts,
    tone_of,
)
from runback.report.view.changes import worlds_of
from runback.report.view.episodes import Reading, as_text, spent
from runback.report.view.exhibit import Parts, with_log
from runback.runs.episode import Episode, as_recorded
from runback.runs.folder import JOURNAL, open_to_read, plan_of, summary_of
from runback.runs.plan import Plan
from runback.runs.summary import Summary
from runback.runs.table import percents
from runback.tasks.kinds import STORED
from runback.tasks.problem import tools_of

UNFINISHED = "unfinished"
_COLUMNS = ["Task", "Result", "Turn", "Attempts", "Calls", "Tokens", "Cost", "Why"]


class _Named(Struct):
    id: str


@dataclass(frozen=True, slots=True)
class RunFolder:
    folder: Path
    name: str

    @property
    def files(self) -> Sequence[Path]:
        return with_log(self.folder / JOURNAL)

    def positions(self) -> dict[str, int]:
        """By the tasks' ids."""
        with open_to_read(self.folder) as journal:
            return _positions(journal)

    def overview(self, route: str) -> Page:
        with open_to_read(self.folder) as journal, journal.transaction():
            plan, positions = plan_of(journal), _positions(journal)
            rows: dict[str, Row] = {}

            def episodes() -> Iterator[Episode]:
                for episode in journal.episodes(Episode):
                    rows[episode.task_id] = _row(episode, f"{route}/{positions[episode.task_id]}")
                    yield episode

            summary = summary_of(journal, plan, episodes())
        blocks = list(_totals(summary, len(positions)))
        listed = [
            rows.get(task) or Row([task, UNFINISHED, *[None] * 6], f"{route}/{position}")
            for task, position in positions.items()
        ]
        blocks.append(Table("Tasks", _COLUMNS, listed, status=1))
        blocks += texts({"All the totals": str(summary), "Settings": as_text(plan)}, folded=True)
        return Page(self.name, _about(plan), blocks)

    async def parts(self, only: int | None = None) -> Parts:
        with open_to_read(self.folder) as journal:
            plan, count = plan_of(journal), journal.count_problems()
            async with worlds_of(self.folder, plan) as worlds:
                for position in range(count) if only is None else range(count)[only : only + 1]:
                    ended = journal.episode(position, Episode)
                    episode = ended or await _so_far(journal, plan, position)
                    tools = _tools(journal, plan, position) if episode.in_a_world else ()
                    reading = Reading(self.folder, journal, episode, worlds, tools)
                    status = episode.status if ended else UNFINISHED
                    yield position, await reading.page(f"{self.name}: {_about(plan)}", status)


def _positions(journal: Journal) -> dict[str, int]:
    return {each.id: position for position, each in enumerate(journal.problems(_Named))}


def _about(plan: Plan) -> str:
    return f"{plan.model}, method {plan.method}"


async def _so_far(journal: Journal, plan: Plan, position: int) -> Episode:
    with suppress(RunbackError):  # It may take a plugin, which a reader need not have.
        return await as_recorded(plan, position, journal.problem(position, STORED), journal)
    task_id = journal.problem(position, _Named).id
    return Episode(task_id=task_id, steps=(), visible={}, hidden={}, settled=None, usage=Usage())


def _tools(journal: Journal, plan: Plan, position: int) -> Sequence[Tool]:
    with suppress(RunbackError):
        if plan.tool_calls == "native" and plan.agent is None and not plan.imported:
            return [*tools_of([journal.problem(position, STORED)], plan.limits).values()]
    return ()


def _totals(summary: Summary, tasks: int) -> Iterator[Block]:
    scored, interval = summary.tasks - summary.unscored, summary.interval
    rate = "none yet" if summary.solve_rate is None else f"{summary.solve_rate:.1%}"
    within = f"; 95% interval {percents(interval)}" if interval else ""
    usage = Usage(
        calls=summary.model_calls,
        input_tokens=summary.input_tokens,
        output_tokens=summary.output_tokens,
        cost=summary.cost,
    )
    assisted = summary.oracle_assisted
    yield Figures(
        [
            Figure("Solved", rate, f"{summary.solved:,} of {scored:,}{within}"),
            Figure("Unscored", f"{summary.unscored:,}", tone="warn" if summary.unscored else ""),
            *spent(usage),
            Figure("Oracle-assisted", "yes" if assisted else "no", tone="warn" if assisted else ""),
        ]
    )
    if summary.tasks < tasks:
        yield Notice(
            f"{summary.tasks:,} of {tasks:,} episodes have ended. Quick successes end first, so "
            "the rate flatters the run."
        )
    by_turn = _gains("turn", summary.solved_by_turn)
    # A fresh start is a new attempt at turn 1, so turns alone would hide what it gained.
    by_attempt = _gains("attempt", summary.gain_by_attempt)
    if not any(summary.gain_by_attempt[1:]) or summary.gain_by_attempt == summary.solved_by_turn:
        by_attempt = []
    failures = [Bar(kind, n, "bad", filters=True) for kind, n in summary.failures.items()]
    faults = [Bar(glimpse(why), n, "warn") for why, n in list(summary.faults.items())[:8]]
    charts = {"Gain by attempt": by_attempt, "Gain by turn": by_turn, "Failures": failures}
    charts["Why episodes are unscored"] = faults
    yield from (Bars(title, bars) for title, bars in charts.items() if bars)


def _gains(unit: str, counts: Sequence[int]) -> list[Bar]:
    return [Bar(f"{unit} {number}", n, "good") for number, n in enumerate(counts, 1) if n]


def _row(episode: Episode, link: str) -> Row:
    step, usage = episode.step, episode.usage
    cells: list[Cell] = [episode.task_id, episode.status, step.turn if step else None]
    cells += [len(episode.attempts), usage.calls, usage.tokens, usage.cost, glimpse(_why(episode))]
    return Row(cells, link, tone_of(episode.passed))


def _why(episode: Episode) -> str:
    if (verdict := episode.verdict) is None or verdict.passed:
        return episode.fault or ""
    first = next((each for each in verdict.results if each.status != "passed"), None)
    if error := (first and first.error) or verdict.error:
        return error.strip().rpartition("\n")[2]
    if first and first.expected is not None:
        return f"{first.input} gave {first.actual}, not {first.expected}"
    return (first and (first.name or first.input)) or verdict.output.strip().rpartition("\n")[2]
