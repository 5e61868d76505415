"""Whether the static replay ranks models as their live runs do: ConvCodeBench's own test."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from runback.core.errors import BadInput
from runback.core.result_files import read_record
from runback.report.protocols.convcode import ConvCodeBench, Spearman, agreement
from runback.report.protocols.totals import FORMAT_VERSION
from runback.runs.table import labelled, paragraphs, table

FEWEST_MODELS = 3
"""Two can only agree or disagree."""


class Correlation(Struct, frozen=True, kw_only=True):
    """What `correlation.json` holds. `print` it for its table."""

    format_version: int = FORMAT_VERSION
    reference: str
    models: tuple[str, ...]
    oracle_assisted: bool
    settings: dict[str, Spearman]
    """Across the models."""

    def __str__(self) -> str:
        return paragraphs(
            labelled({"Reference": self.reference, "Models": ", ".join(self.models)}),
            table([{"Feedback": name} | each.cells() for name, each in self.settings.items()]),
            "Spearman's correlation of static with live, across the models."
            + " Some feedback is oracle-assisted." * self.oracle_assisted,
        )


def correlation_of(folders: Sequence[Path]) -> Correlation:
    if len(folders) < FEWEST_MODELS:
        raise BadInput(f"a correlation takes {FEWEST_MODELS} models or more, not {len(folders)}")
    results: dict[str, ConvCodeBench] = {}
    for folder in folders:
        result = _read(folder)
        if not all(setting.live for setting in result.settings.values()):
            raise BadInput(f"{folder} was made without --live: add that, which repeats no call")
        if result.totals.model in results:
            raise BadInput(f"{result.totals.model} is given twice, the second time in {folder}")
        first = next(iter(results.values()), result)
        if (result.logs, [*result.settings]) != (first.logs, [*first.settings]):
            raise BadInput(
                f"{folder} has another reference than {folders[0]}, or scored other tasks"
            )
        results[result.totals.model] = result
    by_setting = {name: [r.settings[name] for r in results.values()] for name in first.settings}
    return Correlation(
        reference=first.reference,
        models=tuple(results),
        oracle_assisted=first.totals.oracle_assisted,
        settings={
            name: agreement([(each, each.live) for each in models if each.live])
            for name, models in by_setting.items()
        },
    )


def _read(folder: Path) -> ConvCodeBench:
    path = folder / "convcodebench.json"
    if not os.path.exists(path):
        raise BadInput(f"cannot read {path}: give the --out of `runback lab convcodebench`")
    return read_record(path, ConvCodeBench, FORMAT_VERSION)
