"""A set's tasks audited side by side, and given back in their order."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass

from runback.core.chat import Model
from runback.core.concurrency import in_order, pulled
from runback.core.execution import Limits, Sandbox
from runback.core.journal import Journal
from runback.core.records import fingerprint
from runback.core.release import release
from runback.core.run import Run, World
from runback.core.stage import Stage
from runback.generate.audit.audit import audit_task
from runback.generate.audit.company import Company
from runback.generate.audit.exam import Exam, Rigour
from runback.generate.audit.findings import Audit
from runback.runs.grading import Setting
from runback.runs.provisions import Provisions
from runback.tasks.problem import Problem, WorldProblem

_AHEAD = 64
"""For each worker, how far the audit may run past a slow task, whose line must come first."""


@dataclass(frozen=True, slots=True)
class Auditor:
    sandbox: Sandbox
    provisions: Provisions
    model: Model
    """A run must have one. No check calls it."""
    workers: int
    limits: Limits
    rigour: Rigour
    setting: Setting

    def key(self, problem: Problem) -> str:
        """Another release may have other checks."""
        setting = self.setting if isinstance(problem, WorldProblem) else None
        return fingerprint((problem, self.limits, self.rigour, setting, release()))[:16]

    async def audit(self, problem: Problem) -> Audit:
        if lacking := await self.provisions.lacking(problem):
            return Audit(task_id=problem.id, sound=None, error=lacking)
        async with Stage(self.sandbox) as stage:
            with Journal.in_memory() as journal:
                run = Run(journal=journal, world=World(self.model, stage), address="audit")
                return await audit_task(Exam(run, problem, self.limits, self.rigour))

    async def audit_all(
        self,
        problems: Iterable[Problem],
        company: Company,
        recall: Callable[[Problem], Audit | None] = lambda problem: None,
    ) -> AsyncGenerator[tuple[Problem, Audit], None]:
        """`recall` is asked, in the tasks' order, for an earlier audit."""
        places = asyncio.Semaphore(2 * self.workers)

        async def audit(job: tuple[Problem, Audit | None]) -> tuple[Problem, Audit]:
            problem, earlier = job
            async with places:
                return problem, earlier or await self.audit(problem)

        jobs = pulled(((problem, recall(problem)) for problem in problems), may_block=False)
        async with aclosing(in_order(audit, jobs, _AHEAD * self.workers)) as audits:
            async for problem, alone in audits:
                yield problem, company.review(problem, alone)
