"""Grading ready-made samples against their tasks' hidden tests."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from runback.core import statistics
from runback.core.concurrency import in_order, of_text
from runback.core.errors import BadInput, Fault, VerifierFault
from runback.core.execution import Limits, Sandbox
from runback.core.records import fingerprint
from runback.core.text import one_line
from runback.core.verdict import Result, Trust
from runback.runs.provisions import Provisions
from runback.tasks.formats.samples import Sample
from runback.tasks.problem import WorldProblem

_AHEAD = 128
"""For each worker, how far grading may run past a slow sample, whose line must come first."""


class Graded(Struct, frozen=True, kw_only=True):
    """One sample's verdict, and one line of `runback grade`'s output."""

    task_id: str
    passed: bool | None
    status: str
    tests_passed: int = 0
    tests_total: int = 0
    reward: float | None = None
    error: str = ""
    trust: Trust | None = None
    isolation: str
    """The sandbox's level."""
    key: str
    """A hash of the task, the sample and the settings, by which a resume knows its own lines."""
    format_version: int = 1
    results: tuple[Result, ...] = ()

    @property
    def is_settled(self) -> bool:
        return self.passed is not None


class Setting(NamedTuple):
    """What the user chose for workspaces."""

    allow_network: bool
    images: dict[str, str]


@dataclass(frozen=True, slots=True)
class Grader:
    sandbox: Sandbox
    provisions: Provisions
    isolation: str
    workers: int
    limits: Limits
    stop_early: bool
    setting: Setting
    brief: bool = False
    _hashes: dict[tuple[str, str | None], str] = field(default_factory=dict)

    def key(self, sample: Sample) -> str:
        variant = sample.problem.id, sample.language
        if variant not in self._hashes:
            setting = [self.setting] if isinstance(sample.problem, WorldProblem) else []
            self._hashes[variant] = fingerprint(
                (sample.problem, self.limits, self.stop_early, self.brief, *setting)
            )
        return fingerprint((self._hashes[variant], sample.form, sample.text))[:16]

    async def grade(self, sample: Sample) -> Graded:
        problem, key = sample.problem, self.key(sample)
        try:
            if lacking := await self.provisions.lacking(problem):
                raise VerifierFault(lacking)
            tests = problem.hidden(self.limits, stop_early=self.stop_early)
            answer = await of_text(sample.text, partial(sample.answer, self.limits))
            verdict = await tests.judge(self.sandbox, answer)
        except Fault as fault:
            return Graded(
                task_id=problem.id,
                passed=None,
                status="unscored",
                error=one_line(str(fault)),
                isolation=self.isolation,
                key=key,
            )
        return Graded(
            task_id=problem.id,
            passed=verdict.passed,
            status=verdict.status,
            tests_passed=verdict.tests_passed,
            tests_total=verdict.total,
            reward=verdict.reward,
            error=verdict.error,
            trust=verdict.trust,
            isolation=self.isolation,
            key=key,
            results=() if self.brief else verdict.results,
        )

    def grade_all(
        self,
        samples: AsyncIterable[Sample],
        recall: Callable[[str], Graded | None] = lambda key: None,
    ) -> AsyncGenerator[Graded, None]:
        """In the samples' order. `recall` is asked, in that order, for an earlier verdict."""
        # Only a few are prepared ahead of the sandbox, since each holds its tests in memory.
        places = asyncio.Semaphore(2 * self.workers)

        async def grade(job: tuple[Sample, Graded | None]) -> Graded:
            sample, earlier = job
            async with places:
                return earlier or await self.grade(sample)

        jobs = ((sample, recall(self.key(sample))) async for sample in samples)
        return in_order(grade, jobs, _AHEAD * self.workers)


class Estimate(NamedTuple):
    """A rate with its 95% interval."""

    value: float
    low: float
    high: float


def pass_at_k(graded: Iterable[Graded], k: int = 1) -> Estimate:
    """The chance that one of k samples passes, averaged over tasks, among scored samples."""
    tally = Tally()
    for row in graded:
        tally.add(row)
    return tally.pass_at(k)


class Tally:
    """All that is kept of the verdicts, so that memory does not grow with their number."""

    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self._by_task: defaultdict[str, Counter[bool]] = defaultdict(Counter)

    def add(self, row: Graded) -> None:
        self.statuses[row.status] += 1
        if row.passed is not None:
            self._by_task[row.task_id][row.passed] += 1

    @property
    def fewest(self) -> int:
        """The number of scored samples that every scored task has."""
        return min((counts.total() for counts in self._by_task.values()), default=0)

    def pass_at(self, k: int) -> Estimate:
        if not 1 <= k <= self.fewest:
            raise BadInput(
                f"pass@{k} needs k from 1 to {self.fewest}, the fewest samples of a task"
            )
        chances = [statistics.pass_at_k(n.total(), n[True], k) for n in self._by_task.values()]
        total = math.fsum(chances)
        return Estimate(total / len(chances), *statistics.wilson_interval(total, len(chances)))
