"""Other agents' traces as runs."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from runback.core.budget import Budget
from runback.core.chat import Sampling
from runback.core.errors import BadInput
from runback.core.execution import Limits
from runback.core.files import writing
from runback.core.journal import Journal
from runback.core.records import fingerprint
from runback.runs.atif.folders import filling, safe_name
from runback.runs.atif.outcomes import Outcome, Results, read_results
from runback.runs.atif.read import episode_of
from runback.runs.atif.traces import Author, Trace, traces_in
from runback.runs.episode import address_of
from runback.runs.folder import JOURNAL, write_results
from runback.runs.plan import Plan, Plugged
from runback.runs.summary import Summary
from runback.runs.table import some
from runback.tasks.own.problem import OwnProblem

_IMPORTED = "imported"
"""The name of their method, and of their tasks' kind."""
_log = logging.getLogger("runback")


def import_traces(
    paths: str | Path | Iterable[str | Path], *, out: str | Path, results: Results | None = None
) -> dict[Path, Summary]:
    """Make a run of ATIF files, folders of them or Harbor jobs. Returns each run by its folder.

    That is `out`, unless a task has several traces: then the runs are folders in it. `results`
    is a file of verdicts, or maps task ids to rewards or to whether they passed.
    """
    folder = Path(out)
    with writing(folder):
        if os.path.lexists(folder) and os.listdir(folder):
            raise BadInput(f"{folder} holds files, which stay as they are: choose another --out")
    traces = traces_in(map(Path, [paths] if isinstance(paths, str | Path) else paths))
    if not traces:
        raise BadInput("there is no trace to import")
    runs = _runs_of(traces if results is None else _with_results(traces, results))
    with filling(Path(os.path.realpath(folder))) as draft:
        summaries = {folder / name: _record(draft / name, own) for name, own in runs.items()}
    if all(each.unscored == each.tasks for each in summaries.values()):
        ids = some([trace.task_id for trace in traces])
        _log.warning("no trace has a result: give --results, for the task ids %s", ids)
    return summaries


def _with_results(traces: Sequence[Trace], results: Results) -> list[Trace]:
    verdicts, counts = read_results(results), Counter(trace.task_id for trace in traces)
    if not verdicts.keys() & counts.keys():
        raise BadInput(f"no result is for any of these traces, whose ids are {some([*counts])}")
    if twice := next((task_id for task_id in verdicts if counts[task_id] > 1), None):
        raise BadInput(f"{twice!r} has one result and {counts[twice]} traces: import them apart")
    if spare := [task_id for task_id in verdicts if task_id not in counts]:
        _log.warning("these results are for no trace: %s", some(spare))

    def judged(trace: Trace) -> Trace:
        known = trace.outcome or Outcome(None)
        return replace(trace, outcome=known._replace(verdict=verdicts[trace.task_id]))

    return [judged(trace) if verdicts.get(trace.task_id) else trace for trace in traces]


def _runs_of(traces: Sequence[Trace]) -> dict[Path, list[Trace]]:
    """A run has each task once. So there may be repeats, and an arm of them for each author."""
    if len({trace.task_id for trace in traces}) == len(traces):
        return {Path(): list(traces)}
    authors = sorted({trace.author for trace in traces})
    arms = {
        author: _arm(n, author) if len(authors) > 1 else "" for n, author in enumerate(authors, 1)
    }
    runs, seen = defaultdict[Path, list[Trace]](list), Counter[tuple[Author, str]]()
    for trace in traces:
        seen[trace.author, trace.task_id] += 1
        runs[Path(arms[trace.author], str(seen[trace.author, trace.task_id]))].append(trace)
    return dict(sorted(runs.items(), key=lambda run: (run[0].parent, int(run[0].name))))


def _arm(number: int, author: Author) -> str:
    return f"{number}-{safe_name(f'{author.agent} {author.model} {author.method}')}"


def _record(folder: Path, traces: Sequence[Trace]) -> Summary:
    folder.mkdir(parents=True, exist_ok=True)
    problems, assisted = [], False
    with Journal(folder / JOURNAL, writable=True) as journal:
        with journal.transaction():
            for position, trace in enumerate(traces):
                family = trace.read()
                if family.unfollowed:
                    first, *others = family.unfollowed
                    _log.warning("%s%s", first, f" ({len(others)} more like it)" if others else "")
                read = episode_of(trace.task_id, family, trace.outcome, address_of(position))
                journal.set_episode(position, read.episode)
                for address, reply in read.calls.items():
                    journal.record(address, fingerprint(_IMPORTED), "model", reply)
                prompt = read.episode.steps[0].messages[-1].content
                problems.append(
                    OwnProblem(id=trace.task_id, kind=_IMPORTED, prompt=prompt, tests=())
                )
                assisted |= read.assisted
            plan = _plan([trace.author for trace in traces], assisted)
            journal.set_problems(problems)
            journal.set_fact("plan", plan)
            journal.set_fact("finished", (plan, len(problems)))
        return write_results(journal, plan)


def _plan(authors: Sequence[Author], assisted: bool) -> Plan:
    def named(names: Iterable[str]) -> str:
        return some(sorted(set(filter(None, names)))) or "unknown"

    return Plan(
        model=named(author.model for author in authors),
        agent=named(author.agent for author in authors),
        method=_IMPORTED,
        settings={},
        turns=1,
        seed=0,
        system=None,
        sampling=Sampling(),
        budget=Budget(),
        limits=Limits(),
        feedback=(),
        plugged=Plugged(assisted, retries=False),
        imported=True,
    )
