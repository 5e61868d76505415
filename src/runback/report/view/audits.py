"""An audit: which tasks are sound, and the evidence against those that are not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from runback.core.errors import BadInput
from runback.generate.audit.findings import Audit, Finding
from runback.generate.audit.summary import AuditSummary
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
    Text,
    Tone,
    glimpse,
    texts,
    tone_of,
)
from runback.report.view.episodes import as_text, verdict_blocks
from runback.report.view.exhibit import Parts
from runback.report.view.lines import records_in

_WORDS = {True: "sound", False: "unsound", None: "unaudited"}


@dataclass(frozen=True, slots=True)
class AuditFile:
    path: Path
    name: str

    def __post_init__(self) -> None:
        try:
            next(self._audits(), None)
        except BadInput as error:
            raise BadInput(f"the one file that can be viewed is an audit, and {error}") from None

    @property
    def files(self) -> Sequence[Path]:
        return [self.path]

    def overview(self, route: str) -> Page:
        summary, rows, found = AuditSummary(), [], Counter[str]()
        for number, audit in enumerate(self._audits()):
            summary.add(audit)
            found.update(checks := [*dict.fromkeys(each.check for each in audit.findings)])
            score = round(audit.mutation.score, 2) if audit.mutation else None
            why = glimpse(audit.findings[0].summary if audit.findings else audit.error)
            cells: list[Cell] = [audit.task_id, _WORDS[audit.sound], ", ".join(checks)]
            cells += [len(audit.advice), score, why]
            rows.append(Row(cells, f"{route}/{number}", tone_of(audit.sound)))
        figures = [
            Figure("Sound", f"{len(summary.sound):,}", f"of {len(rows):,}"),
            Figure("Unsound", f"{summary.unsound:,}", tone="bad" if summary.unsound else ""),
            Figure("Unaudited", f"{summary.unaudited.total():,}"),
        ]
        blocks: list[Block] = [Figures(figures)]
        if found:
            blocks.append(Bars("Findings", [Bar(*each, "bad") for each in found.most_common()]))
        columns = ["Task", "Result", "Findings", "Advice", "Mutants killed", "Why"]
        blocks += [
            Table("Tasks", columns, rows, 1),
            Text("All the totals", str(summary), folded=True),
        ]
        return Page(self.name, "An audit", blocks)

    async def parts(self, only: int | None = None) -> Parts:
        for number, audit in enumerate(self._audits()):
            if only in (None, number):
                yield number, Page(audit.task_id, f"{self.name}: an audit", [*_blocks(audit)])

    def _audits(self) -> Iterator[Audit]:
        return records_in(self.path, Audit, "a line of an audit")


def _blocks(audit: Audit) -> Iterator[Block]:
    figures = [Figure("Result", _WORDS[audit.sound], audit.error, tone_of(audit.sound))]
    if mutation := audit.mutation:
        figures.append(Figure("Mutants killed", f"{mutation.score:.0%}", f"of {mutation.mutants}"))
    yield Figures(figures)
    for finding in audit.findings:
        yield from _finding(finding, "bad")
    for advice in audit.advice:
        yield from _finding(advice, "warn")
    for survivor in mutation.survivors if mutation else ():
        proof = f", which is wrong on {glimpse(survivor.differs_on)}" if survivor.differs_on else ""
        yield Text(f"A mutant that passes{proof}", survivor.diff, "diff")
    yield from (Notice(f"{each.check} is unchecked: {each.why}", "") for each in audit.unchecked)


def _finding(finding: Finding, tone: Tone) -> Iterator[Block]:
    evidence = finding.evidence
    yield Notice(f"{finding.check}: {finding.summary}", tone)
    yield from texts(
        {
            "Where": evidence.where,
            "What it shows": evidence.shows,
            "The answer": evidence.solution,
            "The actions": as_text(evidence.actions) if evidence.actions else None,
        }
    )
    yield from verdict_blocks("Hidden", evidence.verdict)
