"""A run's folder: its journal, which runs may continue it, and the result files made from it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from runback.core.chat import Usage
from runback.core.errors import BadInput
from runback.core.files import locked, writing
from runback.core.journal import Journal
from runback.core.result_files import replace_file, write_record
from runback.memory.store import Store
from runback.runs.episode import HARNESS, Episode
from runback.runs.keeper import refuse_other_memory
from runback.runs.plan import Plan
from runback.runs.results import result_row
from runback.runs.summary import Isolation, Summary, summarise
from runback.solve.harness.folder import Harness
from runback.tasks.formats.synthesized import JOURNAL as SYNTHESIS
from runback.tasks.kinds import STORED
from runback.tasks.problem import Problem

JOURNAL, RESULTS, SUMMARY = "journal.sqlite", "results.jsonl", "summary.json"
FROZEN = "frozen.sqlite"
"""The journal of a study of frozen states. No command may take it for a run's."""
SWEEP = "sweep.json"
EVOLUTION, OPTIMIZATION, TAXONOMY = "evolve.sqlite", "optimize.sqlite", "taxonomy.sqlite"
TRAINING = "train.sqlite"

KINDS = {
    JOURNAL: "run",
    SWEEP: "sweep",
    FROZEN: "study",
    SYNTHESIS: "synthesis",
    EVOLUTION: "search for a harness",
    OPTIMIZATION: "search for a program",
    TAXONOMY: "taxonomy",
    TRAINING: "course of training",
}
"""Of work that a folder may hold, each by the file that marks it."""


def refuse_other_kinds(folder: Path, own: str) -> None:
    """`own` is the file that marks this kind. Two kinds would delete each other's snapshots."""
    for name, kind in KINDS.items():
        if name != own and os.path.exists(folder / name):
            raise BadInput(f"{folder} holds a {kind}, which stays as it is: choose another --out")


@contextmanager
def open_to_run(
    folder: Path,
    plan: Plan,
    problems: Sequence[Problem],
    isolation: Isolation,
    *,
    harness: Harness | None = None,
    memory: Store | None = None,
) -> Iterator[Journal]:
    """The journal of a new run, or of an earlier one that this plan resumes or extends."""
    with ExitStack() as stack:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder))
        if not (folder / JOURNAL).exists():
            for name in (RESULTS, SUMMARY):
                if (folder / name).exists():
                    raise BadInput(f"{folder} holds a {name} but no journal: choose another --out")
        journal = stack.enter_context(Journal(folder / JOURNAL, writable=True))
        _refuse_conflict(journal, plan, problems)
        if memory:
            refuse_other_memory(journal, memory)
        earlier = journal.fact("plan", Plan)
        with journal.transaction():
            if harness:
                journal.set_fact(HARNESS, harness)
            retried = journal.forget_failed_calls()
            if retried or plan != earlier or [*journal.problems(STORED)] != [*problems]:
                journal.clear_episodes()
            journal.set_fact("plan", plan)
            journal.set_fact("results_written", False)
            journal.set_problems(problems)
            journal.set_fact("isolation", sorted({*_isolation(journal), isolation}))
        yield journal


def check_continues(folder: Path, plan: Plan, problems: Sequence[Problem]) -> None:
    """Refuses what `open_to_run` would, and changes nothing."""
    with _if_begun(folder) as journal:
        if journal:
            _refuse_conflict(journal, plan, problems)


def open_to_read(folder: Path) -> Journal:
    if not os.path.isfile(folder / JOURNAL):
        if os.path.isfile(folder / SWEEP):
            raise BadInput(f"{folder} is a sweep: name one of its runs, as in {folder}/ARM/1")
        if os.path.isfile(folder / FROZEN):
            raise BadInput(f"{folder} holds a study, not a run; `runback.lab.replay` checks it")
        for name in (EVOLUTION, OPTIMIZATION, TRAINING):
            if os.path.isfile(folder / name):
                raise BadInput(f"{folder} holds a {KINDS[name]}, not a run")
        raise BadInput(f"{folder} is not a run's folder: it has no {JOURNAL}")
    return Journal(folder / JOURNAL, writable=False)


def plan_of(journal: Journal) -> Plan:
    if (plan := journal.fact("plan", Plan)) is None:
        raise BadInput(f"{journal.path.parent} holds no run yet")
    return plan


def played_plan_of(journal: Journal) -> Plan:
    """For work that needs a run's tasks or its requests, which imported traces come without."""
    if (plan := plan_of(journal)).imported:
        raise BadInput(
            f"{journal.path.parent} holds imported traces, and this needs a run that runback played"
        )
    return plan


def used_in(folder: Path) -> Usage:
    """The calls and the cost of the run in this folder, so far."""
    with _if_begun(folder) as journal:
        return Usage(calls=journal.model_calls(), cost=journal.cost()) if journal else Usage()


def turns_reached(folder: Path) -> int:
    """Those with which a run here was last started; 0 if there is none."""
    with _if_begun(folder) as journal:
        plan = journal and journal.fact("plan", Plan)
    return plan.turns if plan else 0


@contextmanager
def _if_begun(folder: Path) -> Iterator[Journal | None]:
    if not os.path.isfile(folder / JOURNAL):
        yield None
        return
    # For writing, because a run killed as it made the journal leaves one to be repaired.
    with writing(folder), locked(folder), Journal(folder / JOURNAL, writable=True) as journal:
        yield journal


def last_finished(journal: Journal) -> tuple[Plan, int] | None:
    """The plan and the number of tasks with which the run last came to its end."""
    return journal.fact("finished", tuple[Plan, int])


def summary_of(journal: Journal, plan: Plan, episodes: Iterable[Episode]) -> Summary:
    seconds = journal.fact("seconds", float) or 0.0
    return summarise(plan, episodes, seconds, _isolation(journal))


def _isolation(journal: Journal) -> list[Isolation]:
    return journal.fact("isolation", list[Isolation]) or []


def write_results(journal: Journal, plan: Plan) -> Summary:
    folder, summary = journal.path.parent, summary_of(journal, plan, journal.episodes(Episode))
    rows = (msgspec.json.encode(result_row(episode)) for episode in journal.episodes(Episode))
    replace_file(folder / RESULTS, rows)
    write_record(folder / SUMMARY, summary)
    for channel in plan.channels:
        trees = (episode.steps for episode in journal.episodes(Episode))
        for name, content in channel.learned(trees).items():
            replace_file(folder / name, [content])
    journal.set_fact("results_written", True)
    return summary


def _refuse_conflict(journal: Journal, plan: Plan, problems: Sequence[Problem]) -> None:
    earlier = journal.fact("plan", Plan)
    if earlier and earlier.imported:
        raise BadInput(f"{journal.path.parent} holds imported traces: choose another --out")
    # A run that never got a reply, say for a mistyped model, has nothing to protect.
    if earlier and journal.model_calls() and (why := _conflict(journal, earlier, plan, problems)):
        raise BadInput(f"{journal.path.parent} holds another run: {why}; choose another --out")


def _conflict(
    journal: Journal, earlier: Plan, plan: Plan, problems: Sequence[Problem]
) -> str | None:
    recorded = list(journal.problems(STORED))
    for before, now in zip(recorded, problems, strict=False):
        if before.id != now.id:
            return f"it was made with other tasks ({before.id!r} where these have {now.id!r})"
        if before != now:
            return f"it was made with other tasks ({now.id!r} has changed)"
    # An extension that never finished binds nobody: the last finished run can be had again.
    floor, count = last_finished(journal) or (earlier, len(recorded))
    if len(problems) < count:
        return f"it has {count} tasks, not {len(problems)}, and a limit can only be raised"
    return plan.conflict(floor)
