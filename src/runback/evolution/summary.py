"""What an evolution came to, and the files that say so."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from runback.core.result_files import replace_file, write_record
from runback.evolution.decisions import FORMAT_VERSION, Decision, Figure, diff_between
from runback.evolution.traces import Disclosure
from runback.runs.folder import SUMMARY
from runback.runs.table import dollars, labelled
from runback.solve.folders import write_folder
from runback.solve.harness.folder import Harness

BEST, DIFF, EVENTS = "harness", "harness.diff", "events.jsonl"


class Evolved(Struct, frozen=True, kw_only=True):
    """What `summary.json` holds. `print` it for the same in words."""

    format_version: int = FORMAT_VERSION
    promoted: int
    status: Literal["promoted", "unproven", "unchanged"]
    """Of the harness that is returned."""
    why: str
    best: int
    """That candidate's number; 0 for the user's own."""
    changed: list[str]
    candidates: int
    rejected: dict[str, int]
    """By the stage of the gate."""
    training: Figure | None
    held_out: Figure | None
    """Both were used to choose, and so flatter it."""
    test: Figure | None
    """The figure to quote."""
    tasks: dict[str, int]
    unscored: int
    """Tasks that some comparison had to leave out."""
    model_calls: int
    """Each call of the user's own `evaluate` counts as one."""
    cost: float | None
    method: str
    settings: dict[str, Any]
    model: str | None
    editor: str
    disclosed: Disclosure
    """What the editor was told of the training tasks' hidden tests."""
    oracle_assisted: bool
    """Whether the episodes themselves could draw on anything hidden."""

    def __str__(self) -> str:
        result = (
            f"candidate {self.best}, {self.status}" if self.best else "the harness is unchanged"
        )
        rejected = ", ".join(f"{count} at {stage}" for stage, count in self.rejected.items())
        test = self.test
        return labelled(
            {
                "Model": self.model,
                "Editor": f"{self.editor}, method {self.method}"
                + ", oracle-assisted on the training tasks" * (self.disclosed == "tests"),
                "Tasks": ", ".join(
                    f"{n} {name.replace('_', ' ')}" for name, n in self.tasks.items()
                ),
                "Candidates": f"{self.candidates}" + f"; rejected: {rejected}" * bool(rejected),
                "Promoted": str(self.promoted),
                "Result": f"{result}: {self.why}",
                "Changed": ", ".join(self.changed),
                "Training": self.training,
                "Held out": self.held_out,
                "Test": test and f"{test}{', oracle-assisted' * self.oracle_assisted}",
                "Each task": test
                and self.model
                and f"{test.calls_before:.2f} calls before, and {test.calls_after:.2f} after",
                "Unscored": self.unscored,
                "Calls": f"{self.model_calls:,}",
                "Cost": self.cost is not None and dollars(self.cost),
            }
        )


class Result(NamedTuple):
    summary: Evolved
    original: Harness
    best: Harness
    decisions: list[Decision]

    def write(self, folder: Path) -> None:
        write_folder(folder / BEST, self.best.files)
        diff = diff_between(self.original, self.best).encode()
        replace_file(folder / DIFF, [diff.removesuffix(b"\n")] if diff else [])
        replace_file(folder / EVENTS, map(msgspec.json.encode, self.decisions))
        write_record(folder / SUMMARY, self.summary)
