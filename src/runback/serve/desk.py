"""What all the routes share: one warm sandbox, the tasks that are served, and the bounds."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from runback.core.cache import cache_folder
from runback.core.errors import BadInput
from runback.core.execution import Sandbox
from runback.runs.provisions import Provisions
from runback.sandbox.local import LocalSandbox
from runback.serve.metrics import Metrics
from runback.serve.terms import Terms
from runback.serve.traffic import Places, Traffic
from runback.serve.wire import Posed, problem_in
from runback.tasks.kinds import preload_for
from runback.tasks.languages import installed_toolchains
from runback.tasks.load import TaskSet
from runback.tasks.problem import Problem

_MOST_BODIES = 8
_FOR_EACH_WORKER = 4
"""Requests at work. A few more than can run keep the workers busy."""


class Desk:
    def __init__(self, terms: Terms, tasks: TaskSet, sandbox: LocalSandbox) -> None:
        self.terms, self.sandbox, self.provisions = terms, sandbox, Provisions(sandbox)
        self.tasks = {problem.id: problem for problem in tasks}
        self.traffic = Traffic(min(_MOST_BODIES * terms.largest_body, 2**31))
        self.requests = Places(
            _FOR_EACH_WORKER * sandbox.workers, terms.max_waiting, "try again, or add servers"
        )
        self.sessions = Places(
            terms.max_sessions, terms.max_waiting, "close episodes, or see its --max-sessions"
        )
        self.metrics = Metrics(sandbox.workers, self.requests, self.sessions)

    def problem(self, posed: Posed, position: int | None = None) -> Problem:
        """`position` is its place in a batch."""
        place = "" if position is None else f"items[{position}]."
        if (posed.task is None) == (posed.task_id is None):
            raise BadInput(f"give exactly one of `{place}task` and `{place}task_id`")
        if posed.task is not None:
            return problem_in(posed.task, f"{place}task", position or 0, self.terms.limits)
        if posed.task_id not in self.tasks:
            cure = "see GET /v1/tasks" if self.tasks else "it was started without --tasks"
            raise BadInput(f"the server has no `{place}task_id` {posed.task_id!r:.80}: {cure}")
        return self.tasks[posed.task_id]

    def sandbox_for(self, problem: Problem) -> Sandbox:
        """One whose cells have imported no more than it needs. No task that is sent has a world."""
        if self.tasks.get(problem.id) is problem:
            return self.sandbox
        return self.sandbox.annex(preload_for([problem]), trusted=True)


@asynccontextmanager
async def open_desk(
    terms: Terms, tasks: TaskSet, workers: int | None, contained: bool
) -> AsyncIterator[Desk]:
    needs = [problem.needs for problem in tasks]
    prefixes = {need.prefix for each in needs for need in each if need.prefix}
    async with LocalSandbox(
        workers=workers,
        preload=preload_for(tasks),
        hidden=[*tasks.source, cache_folder()],
        toolchains=sorted({*installed_toolchains(), *prefixes}),
        contained=contained,
        allow_network=terms.allow_network,
        images=terms.images,
    ) as sandbox:
        desk = Desk(terms, tasks, sandbox)
        await desk.provisions.survey(needs)
        yield desk
