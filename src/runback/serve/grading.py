"""Grading a batch of samples, whose tasks may not be known until they come."""

import asyncio

from runback.core.concurrency import for_each
from runback.core.errors import BadInput
from runback.runs.grading import Graded, Grader, Setting
from runback.serve.desk import Desk
from runback.serve.wire import Batch, Item, Results
from runback.tasks.formats.samples import Form, Sample


async def grade(desk: Desk, batch: Batch) -> Results:
    """Grade answers against their tasks' hidden tests. The results are in the same order."""
    terms, sandbox, graded = desk.terms, desk.sandbox, dict[int, Graded]()
    setting = Setting(terms.allow_network, dict(terms.images))

    async def one(position: int) -> None:
        # A grader knows a task by its id, which here any other task may have too.
        own = desk.sandbox_for((sample := samples[position]).problem)
        grader = Grader(own, desk.provisions, sandbox.isolation, 1, terms.limits, False, setting)
        graded[position] = await grader.grade(sample)
        desk.metrics.verdicts.labels(graded[position].status).inc()

    async with desk.requests.one(terms.wait_seconds):
        samples = await asyncio.to_thread(
            lambda: [_sample(desk, item, n) for n, item in enumerate(batch.items)]
        )
        await for_each(range(len(samples)), one, 2 * sandbox.workers)
    return Results([graded[position] for position in range(len(samples))])


def _sample(desk: Desk, item: Item, position: int) -> Sample:
    forms: dict[Form, str | None]
    forms = {"solution": item.solution, "completion": item.completion, "reply": item.reply}
    given = [(form, text) for form, text in forms.items() if text is not None]
    if len(given) != 1:
        raise BadInput(f"items[{position}] needs exactly one of `solution`, `completion`, `reply`")
    return Sample(desk.problem(item, position), *given[0], language=None)
