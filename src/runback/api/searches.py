"""Replaying a search for a harness or for a program."""

import os
from pathlib import Path

import msgspec

from runback.core.blocking import wait_for
from runback.core.errors import Mismatch, Unrecorded
from runback.core.journal import Journal
from runback.evolution import derivation
from runback.evolution.programs import optimization
from runback.runs.folder import EVOLUTION, OPTIMIZATION, SUMMARY
from runback.runs.replay import compare_records

_REPLAYS = {EVOLUTION: derivation.replayed, OPTIMIZATION: optimization.replayed}


def is_search(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in _REPLAYS)


def replay_search(folder: Path) -> object:
    """Its summary. Raises `Mismatch` at the first difference, and if it is unfinished."""
    name, totals = next(name for name in _REPLAYS if (folder / name).is_file()), folder / SUMMARY
    with Journal(folder / name, writable=False) as journal:
        try:
            summary: object = wait_for(_REPLAYS[name](journal))
        except Unrecorded as gap:
            how = "differs" if totals.exists() else "is unfinished, and its own command resumes it"
            raise Mismatch(f"the search {how}: {gap}") from None
    try:
        compare_records(str(totals), msgspec.json.decode(totals.read_bytes()), summary)
    except (OSError, ValueError) as error:
        raise Mismatch(f"cannot read the results in {folder}: {error}") from None
    return summary
