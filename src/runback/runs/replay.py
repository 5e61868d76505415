"""Deriving a run again from its journal alone, to see that it comes out the same."""

import logging
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec

from runback.core.errors import Mismatch
from runback.core.journal import Journal
from runback.core.records import to_json
from runback.core.text import shorten
from runback.runs.episode import Episode, as_recorded, play
from runback.runs.folder import RESULTS, SUMMARY, open_to_read, played_plan_of, summary_of
from runback.runs.results import result_row
from runback.runs.summary import Summary
from runback.tasks.kinds import STORED

_log = logging.getLogger("runback")


async def replay_folder(folder: Path) -> Summary:
    """Raises `Mismatch` at the first difference. An unscored episode has no result to check."""
    with open_to_read(folder) as journal, journal.transaction():
        plan, episodes = played_plan_of(journal), []
        for position, problem in enumerate(journal.problems(STORED)):
            recorded = journal.episode(position, Episode)
            if recorded and not recorded.fault:
                derived, fault = await play(plan, position, problem, journal, None)
                if fault:
                    raise Mismatch(f"{problem.id} differs: {fault}")
                compare_records(problem.id, recorded, derived)
            episodes.append(recorded or await as_recorded(plan, position, problem, journal))
        summary = summary_of(journal, plan, episodes)
        if journal.fact("results_written", bool):
            _compare_files(journal, summary)
        else:
            _log.warning("this run is unfinished, so only its journal was checked, not its results")
        return summary


def _compare_files(journal: Journal, summary: Summary) -> None:
    results, totals = journal.path.with_name(RESULTS), journal.path.with_name(SUMMARY)
    try:
        if results.exists():
            with results.open("rb") as lines:
                written: Iterable[Any] = map(msgspec.json.decode, lines)
                rows = zip_longest(written, map(result_row, journal.episodes(Episode)))
                for number, (row, derived) in enumerate(rows, 1):
                    compare_records(f"{results}, line {number},", row, derived)
        if totals.exists():
            compare_records(str(totals), msgspec.json.decode(totals.read_bytes()), summary)
    except (OSError, ValueError) as error:
        raise Mismatch(f"cannot read the results in {journal.path.parent}: {error}") from None


def compare_records(what: str, recorded: object, derived: object) -> None:
    was, now = (msgspec.json.decode(to_json(record)) for record in (recorded, derived))
    if was == now:
        return
    path = ""
    while type(was) is type(now) and isinstance(was, dict | list):
        if isinstance(was, list):
            was, now = dict(enumerate(was)), dict(enumerate(now))
        key = next(k for k in {**was, **now} if was.get(k, ...) != now.get(k, ...))
        path, was, now = f"{path}.{key}", was.get(key), now.get(key)
    shown = (shorten(to_json(value), 120) for value in (was, now))
    raise Mismatch("{} differs at {}: recorded {}, derived {}".format(what, path or ".", *shown))
