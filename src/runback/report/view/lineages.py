"""Searches, as trees of candidates: for a harness, with the gate's decisions, and for a program."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from runback.core.journal import Journal
from runback.core.result_files import read_record
from runback.core.steps import in_order
from runback.evolution.decisions import FORMAT_VERSION, Decision
from runback.evolution.programs.lineage import ORIGINAL, Trial
from runback.evolution.programs.optimization import Optimized
from runback.evolution.summary import Evolved
from runback.report.view.blocks import (
    Block,
    Curves,
    Figure,
    Figures,
    Node,
    Notice,
    Page,
    Text,
    Tone,
    glimpse,
    texts,
    tree_of,
)
from runback.report.view.exhibit import with_log
from runback.runs.folder import EVOLUTION, OPTIMIZATION, SUMMARY

T = TypeVar("T")

_TONES: dict[str, Tone] = {"promoted": "good", "rejected": "bad", "unproven": "warn"}
_UNDER_WAY = Notice("The search has not ended.")


@dataclass(frozen=True, slots=True)
class Evolution:
    folder: Path
    name: str

    @property
    def files(self) -> Sequence[Path]:
        return [*with_log(self.folder / EVOLUTION), self.folder / SUMMARY]

    def overview(self, route: str) -> Page:
        decisions = {each.candidate: each for each in _events(self.folder / EVOLUTION, Decision)}
        summary = summary_in(self.folder, Evolved)
        root = Node("0", "Your harness", "", "", "", [Notice("All are measured against it.", "")])
        nodes = [(str(each.parent), _candidate(each)) for _, each in sorted(decisions.items())]
        blocks: list[Block] = [_UNDER_WAY]
        if summary:
            test = summary.test
            figures = [
                Figure("Result", summary.status, summary.why, _TONES.get(summary.status, "")),
                Figure("Candidates", f"{summary.candidates:,}", f"{summary.promoted} promoted"),
                Figure("Calls", f"{summary.model_calls:,}"),
            ]
            if test:
                figures.insert(1, Figure("On the test tasks", f"{test.after:.1%}", str(test)))
            blocks = [Figures(figures), Text("All the totals", str(summary), folded=True)]
        chosen = str((summary and summary.best) or min(decisions, default=0))
        blocks.append(tree_of([(None, root), *nodes], chosen))
        return Page(self.name, "An evolution", blocks)


@dataclass(frozen=True, slots=True)
class Optimization:
    folder: Path
    name: str

    @property
    def files(self) -> Sequence[Path]:
        return [*with_log(self.folder / OPTIMIZATION), self.folder / SUMMARY]

    def overview(self, route: str) -> Page:
        trials = sorted(_events(self.folder / OPTIMIZATION, Trial), key=lambda t: in_order(t.id))
        summary = summary_in(self.folder, Optimized)
        best = summary.best if summary else ORIGINAL
        scores = [(float(n), t.score) for n, t in enumerate(trials) if t.score is not None]
        blocks: list[Block] = [Text("Result", str(summary)) if summary else _UNDER_WAY]
        blocks += [Curves("Score", "trial", {"score": scores})] if scores else []
        nodes = [(next(iter(each.parents), None), _trial(each, best)) for each in trials]
        blocks += [tree_of(nodes, best)] if nodes else []
        return Page(self.name, "A search for a program", blocks)


def summary_in(folder: Path, kind: type[T]) -> T | None:
    path = folder / SUMMARY
    return read_record(path, kind, FORMAT_VERSION) if os.path.isfile(path) else None


def _events(path: Path, kind: type[T]) -> Iterator[T]:
    """From the journal, which has them as they happen. Its episodes announce other things too."""
    with Journal(path, writable=False) as journal:
        for event in journal.outcomes("event", object):
            with suppress(msgspec.ValidationError):
                yield msgspec.convert(event, kind)


def _candidate(decision: Decision) -> Node:
    tone, held_out = _TONES[decision.decision], decision.held_out
    figures = [Figure("The gate", decision.decision, f"at the {decision.stage} stage", tone)]
    if decision.training is not None:
        figures.append(Figure("Training", f"{decision.training:.1%}"))
    if held_out:
        figures.append(Figure("Held out", f"{held_out.after:.1%}", str(held_out)))
    blocks: list[Block] = [Figures(figures)]
    blocks += texts({"Why": decision.reason, "What the edit was for": decision.note})
    blocks.append(Text("Changes from its parent", decision.diff, "diff"))
    if held_out:
        changed = {"Gains": held_out.gains, "Regressions": held_out.regressions}
        blocks += texts({title: "\n".join(ids) for title, ids in changed.items()}, folded=True)
    number, detail = str(decision.candidate), glimpse(decision.note)
    return Node(number, f"Candidate {number}", detail, decision.decision, tone, blocks)


def _trial(trial: Trial, best: str) -> Node:
    blocks = texts({"Hypothesis": trial.hypothesis, "The scorer said": trial.feedback})
    blocks += [Text("Changes from its parent", trial.diff, "diff")] if trial.diff else []
    blocks += texts({"The program": trial.source}, folded=bool(trial.diff))
    badge = str(trial.failure) if trial.score is None else f"{trial.score:.6g}"
    tone: Tone = "bad" if trial.failure else "good" if trial.id == best else ""
    label = "The original" if trial.id == ORIGINAL else f"Trial {trial.id}"
    return Node(trial.id, label, glimpse(trial.hypothesis), badge, tone, blocks)
