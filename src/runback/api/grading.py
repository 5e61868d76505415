"""Grading samples: as a stream, or into a file."""

import logging
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from pathlib import Path

from runback.core.blocking import blocking_stream
from runback.core.concurrency import pulled
from runback.core.errors import BadInput
from runback.core.execution import Limits
from runback.report.progress import Display
from runback.runs.grading import Graded, Grader, Setting, Tally
from runback.runs.provisions import Provisions, sandbox_for
from runback.runs.resumable_file import open_resumable, superseded
from runback.runs.sites import Site, Where
from runback.tasks.adapt import takes_any_language
from runback.tasks.formats.rows import OnBad, refuse
from runback.tasks.formats.samples import Sample, Samples, read_samples
from runback.tasks.languages import LANGUAGES
from runback.tasks.load import Tasks, TaskSet, as_task_set
from runback.tasks.problem import Need

_log = logging.getLogger("runback")


async def grade_async(
    tasks: Tasks,
    samples: Samples,
    *,
    limits: Limits = Limits(),
    stop_early: bool = False,
    skip_bad: bool = False,
    allow_network: bool = False,
    images: Mapping[str, str] | None = None,
    workers: int | None = None,
    sandbox: Where = None,
    contained: bool = False,
) -> AsyncGenerator[Graded, None]:
    """Grade samples against their tasks' hidden tests, and yield the verdicts in the same order.

    `samples` is a file, or rows of `task_id` with `solution`, `completion` or `reply`, which are
    taken as they are needed. With `stop_early`, a sample's tests end at the first failure.
    `allow_network` and `images` are as for `run`.
    """
    source = _Source(as_task_set(tasks), samples, skip_bad)
    setting, site = Setting(allow_network, dict(images or {})), Site(sandbox, workers, contained)
    async with (
        _grader(source, [], limits, stop_early, setting, site) as grader,
        aclosing(grader.grade_all(source.stream())) as verdicts,
    ):
        async for graded in verdicts:
            yield graded


grade = blocking_stream(grade_async)


async def grade_to_file(
    tasks: TaskSet,
    samples: Path,
    out: Path,
    *,
    limits: Limits,
    stop_early: bool,
    skip_bad: bool,
    brief: bool,
    allow_network: bool,
    images: Mapping[str, str],
    site: Site,
    progress: bool,
) -> Tally:
    """What `out` already holds of these samples is not graded again."""
    inputs = {os.path.realpath(path) for path in (*tasks.source, samples)}
    if inputs & {os.path.realpath(path) for path in (out, superseded(out))}:
        raise BadInput(f"--out {out} would overwrite an input")
    source, tally = _Source(tasks, samples, skip_bad, whole=True), Tally()
    if not source.count:
        raise BadInput(f"{samples} holds no samples")
    setting = Setting(allow_network, dict(images))
    async with _grader(source, [out, superseded(out)], limits, stop_early, setting, site) as grader:
        grader = replace(grader, brief=brief)
        with (
            open_resumable(out, Graded, map(grader.key, source.read())) as file,
            Display(source.count, shown=progress) as display,
        ):
            async with aclosing(grader.grade_all(source.stream(), file.recall)) as verdicts:
                async for graded in verdicts:
                    file.write(graded)
                    tally.add(graded)
                    display.finished(graded.passed)
    return tally


class _Source:
    """Samples, looked over once before any is graded, unless they can only be read once.

    A file is read again when it is needed, and not held. With `whole`, a pipe is held.
    """

    def __init__(self, tasks: TaskSet, samples: Samples, skip_bad: bool, whole: bool = False):
        problems = {problem.id: problem for problem in tasks}
        on_bad: OnBad = (lambda error: _log.warning("skipped %s", error)) if skip_bad else refuse
        path = Path(samples) if isinstance(samples, str | Path) else None
        self.hidden = [*tasks.source, *([path] if path else [])]
        self.tasks = tasks
        self.count = 0
        self.surveyed: list[tuple[Need, ...]] = []
        self.read: Callable[[], Iterator[Sample]] = lambda: read_samples(samples, problems, on_bad)

        if path.is_file() if path else isinstance(samples, Sequence):
            self._survey(self.read())
            again = (lambda error: None) if skip_bad else refuse
            self.read = lambda: read_samples(samples, problems, again)
        elif whole:
            held = list(self.read())
            self._survey(iter(held))
            self.read = lambda: iter(held)
        self.needs = {need for needs in self.surveyed for need in needs}
        if not self.count:
            self.needs = {need for problem in tasks for need in problem.needs}
            if any(map(takes_any_language, tasks)):
                self.needs |= {language.need for language in LANGUAGES}

    def stream(self) -> AsyncIterator[Sample]:
        return pulled(self.read(), may_block=not self.count)

    def _survey(self, samples: Iterator[Sample]) -> None:
        variants = {}
        for sample in samples:
            self.count += 1
            variants[sample.problem.id, sample.language] = sample.problem
        self.surveyed = [problem.needs for problem in variants.values()]


@asynccontextmanager
async def _grader(
    source: _Source,
    outputs: list[Path],
    limits: Limits,
    stop_early: bool,
    setting: Setting,
    site: Site,
) -> AsyncIterator[Grader]:
    hidden = source.hidden + outputs
    async with sandbox_for(
        source.tasks,
        source.needs,
        hidden,
        site,
        allow_network=setting.allow_network,
        images=setting.images,
    ) as sandbox:
        provisions = Provisions(sandbox)
        await provisions.survey(source.surveyed)
        await provisions.survey_offers(source.tasks)
        yield Grader(
            sandbox, provisions, sandbox.isolation, sandbox.workers, limits, stop_early, setting
        )
