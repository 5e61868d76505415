"""Runs as training data, or as trajectories."""

import logging
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from runback.core.errors import BadInput
from runback.core.files import writing
from runback.core.result_files import replace_file
from runback.runs.atif import records as atif
from runback.runs.atif.folders import filling, safe_name
from runback.runs.atif.write import documents_in
from runback.runs.folder import JOURNAL, SWEEP, open_to_read, played_plan_of
from runback.runs.sweeps.layout import runs_in
from runback.training.credit.catalogue import credit_named
from runback.training.export.chats import dpo_rows, sft_rows
from runback.training.export.pool import Pool, Pooled
from runback.training.export.tokens import token_rows
from runback.training.rewards.catalogue import reward_named

FORMAT_VERSION = 1
_MARK = b'{"format":"runback-'
"""How every row begins, by which an earlier export is known."""
_ATIF_MARK = b'{"schema_version":"%s","extra":{"runback":{"format_version":' % atif.SCHEMA.encode()
_ADVICE = {
    "sft": "no reply that the model wrote and finished passed; "
    "try more attempts (--method best-of-n), easier tasks or a stronger model",
    "dpo": "no task has both a reply that passed and one that failed in its place; "
    "run --method best-of-n above temperature 0, or name several runs of the same tasks",
    "tokens": "the model wrote none of the replies by itself",
}
_ASSISTED = "this data is oracle-assisted: hidden tests or references reached the model"
_log = logging.getLogger("runback")


class Exported(Struct, frozen=True, kw_only=True):
    """How much `export` wrote, and how much it left out."""

    rows: int
    """For ATIF, files."""
    tasks: int
    """Those that gave a row."""
    episodes: int
    unscored: int
    """Of the episodes. They are left out, but for ATIF."""
    not_the_models: int
    """Replies left out since a person or a method wrote them, or some of them."""
    oracle_assisted: bool


def export(
    runs: str | Path | Iterable[str | Path],
    *,
    format: Literal["sft", "dpo", "tokens", "atif"],
    out: str | Path,
    reward: str | None = None,
    credit: str | None = None,
) -> Exported:
    """Write the folders of runs or sweeps as JSON lines. Attempts at the same task are pooled.

    `reward` and `credit` are for `tokens`. `out` may be an earlier export, and no other file.
    For `atif` it is a folder, which gets a file for each episode.
    """
    if format == "atif":
        if reward is not None or credit is not None:
            raise BadInput("a reward and a credit rule are for tokens: atif has the verdicts")
        return _export_atif(_folders(runs), Path(os.path.realpath(out)))
    rows_of, path = _writer(format, reward, credit), Path(os.path.realpath(out))
    _refuse_to_replace(path)
    pool = Pool(_folders(runs))
    if format == "tokens" and len(models := {each.plan.model for each in pool.sources}) > 1:
        raise BadInput(f"tokens are one model's, and these runs have {', '.join(sorted(models))}")
    counts: list[int] = []
    assisted: set[bool] = set()

    def lines() -> Iterator[bytes]:
        head = {"format": f"runback-{format}", "format_version": FORMAT_VERSION}
        for pooled in pool:
            rows = list(rows_of(pooled))
            counts.append(len(rows))
            assisted.update(row["oracle_assisted"] for row in rows)
            yield from (msgspec.json.encode(head | row) for row in rows)
        if not sum(counts):
            unfinished = "no episode is scored; run the same command again, to resume"
            is_scored = pool.counts["episodes"] > pool.counts["unscored"]
            raise BadInput(f"nothing to export: {_ADVICE[format] if is_scored else unfinished}")

    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, lines())
    if True in assisted:
        _log.warning(_ASSISTED)
    return Exported(
        rows=sum(counts),
        tasks=sum(map(bool, counts)),
        episodes=pool.counts["episodes"],
        unscored=pool.counts["unscored"],
        not_the_models=pool.counts["foreign"],
        oracle_assisted=True in assisted,
    )


def _export_atif(runs: list[Path], out: Path) -> Exported:
    with writing(out):
        earlier = set(out.iterdir()) if os.path.lexists(out) else set()
    if not all(_is_marked(path, _ATIF_MARK) for path in earlier):
        raise BadInput(f"{out} is no earlier export, and stays as it is: choose another --out")
    written: dict[Path, atif.OfEpisode] = {}
    with filling(out) as draft:
        for number, document in enumerate(chain.from_iterable(map(documents_in, runs)), 1):
            own = document.exported
            assert own
            name = f"{number:06}-{safe_name(own.task_id)}.json"
            (draft / name).write_bytes(msgspec.json.encode(document) + b"\n")
            written[out / name] = msgspec.structs.replace(own, verdict=None)
    with writing(out):
        for stale in earlier - written.keys():
            stale.unlink()
    if assisted := any(each.oracle_assisted for each in written.values()):
        _log.warning(_ASSISTED)
    return Exported(
        rows=len(written),
        tasks=len({each.task_id for each in written.values()}),
        episodes=len(written),
        unscored=sum(each.passed is None for each in written.values()),
        not_the_models=0,
        oracle_assisted=assisted,
    )


def _writer(
    format: str, reward: str | None, credit: str | None
) -> Callable[[Pooled], Iterator[dict[str, Any]]]:
    if format == "tokens":
        return partial(
            token_rows,
            reward=reward_named("pass-fail" if reward is None else reward).value,
            credit=credit_named("group-relative" if credit is None else credit).value,
        )
    if format not in ("sft", "dpo"):
        raise BadInput(f"unknown format {format!r:.40}; choose from sft, dpo, tokens, atif")
    if reward is not None or credit is not None:
        raise BadInput(f"a reward and a credit rule are for tokens: {format} goes by pass or fail")
    return sft_rows if format == "sft" else dpo_rows


def _folders(runs: str | Path | Iterable[str | Path]) -> list[Path]:
    folders: dict[str, Path] = {}
    for given in map(Path, [runs] if isinstance(runs, str | Path) else runs):
        is_sweep = os.path.isfile(given / SWEEP) and not os.path.isfile(given / JOURNAL)
        for folder in runs_in(given) if is_sweep else [given]:
            folders.setdefault(os.path.realpath(folder), folder)
    if not folders:
        raise BadInput("there is no run to export")
    for folder in folders.values():
        with open_to_read(folder) as journal:
            played_plan_of(journal)
    return list(folders.values())


def _refuse_to_replace(path: Path) -> None:
    if os.path.lexists(path) and not _is_marked(path, _MARK):
        raise BadInput(f"{path} is no earlier export, and stays as it is: choose another --out")


def _is_marked(path: Path, mark: bytes) -> bool:
    with writing(path):
        if not stat.S_ISREG(path.lstat().st_mode):
            return False
        with path.open("rb") as file:
            return file.read(len(mark)) == mark
