"""Auditing tasks: as a stream, or into a file."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import Any

from runback.api.author import NoModel
from runback.core.blocking import blocking_stream
from runback.core.errors import BadInput
from runback.core.execution import Limits
from runback.generate.audit.audit import PRELOAD
from runback.generate.audit.audit_file import AuditLine, check_is_ours
from runback.generate.audit.auditor import Auditor
from runback.generate.audit.company import Company, indexed
from runback.generate.audit.exam import Rigour
from runback.generate.audit.findings import Audit
from runback.generate.audit.keeping import Band, check_out, keeper_for
from runback.generate.audit.summary import AuditSummary
from runback.report.progress import Display
from runback.runs.grading import Setting
from runback.runs.provisions import Provisions, sandbox_for
from runback.runs.resumable_file import open_resumable, superseded
from runback.runs.sites import Site, Where
from runback.tasks.load import Tasks, TaskSet, as_task_set


async def audit_async(
    tasks: Tasks,
    *,
    against: Tasks | Sequence[Tasks] = (),
    keep: str | Path | None = None,
    runs: Sequence[str | Path] = (),
    band: Band | None = None,
    repeats: int = 10,
    mutants: int = 20,
    limits: Limits = Limits(),
    allow_network: bool = False,
    images: Mapping[str, str] | None = None,
    workers: int | None = None,
    sandbox: Where = None,
    contained: bool = False,
) -> AsyncGenerator[Audit, None]:
    """Audit each task, with no model, and yield what was found in the same order.

    A task that is also in `against`, which is one set or several, is unsound. `keep` is a new
    file or folder that gets the sound tasks, if there are any, in their original form, when the
    last audit has been taken. With `band`, it gets only those whose solve rate in `runs` lies
    between the two bounds. The reference is run `repeats` times, and at most `mutants` are tried.
    """
    problems, others, rigour = as_task_set(tasks), named_sets(against), _rigour(repeats, mutants)
    keeper, sound = keeper_for(problems, keep, runs, band), []
    company = Company({name: indexed(other) for name, other in others.items()})
    hidden = [path for other in others.values() for path in other.source]
    setting, site = Setting(allow_network, dict(images or {})), Site(sandbox, workers, contained)
    async with (
        _auditor(problems, hidden, limits, rigour, setting, site) as auditor,
        aclosing(auditor.audit_all(problems, company)) as audits,
    ):
        async for problem, each in audits:
            if each.sound:
                sound.append(problem.id)
            yield each
    if keeper:
        keeper.keep(sound)


audit = blocking_stream(audit_async)


async def audit_to_file(
    tasks: TaskSet,
    out: Path,
    *,
    against: Mapping[str, TaskSet],
    keep: Path | None,
    runs: Sequence[Path],
    band: Band | None,
    rigour: Rigour,
    limits: Limits,
    setting: Setting,
    site: Site,
    progress: bool,
) -> AuditSummary:
    """What `out` already holds of these tasks is not audited again."""
    check_out(out, keep, [tasks, *against.values()])
    check_is_ours(out)
    keeper, summary = keeper_for(tasks, keep, runs, band), AuditSummary()
    indexes = {name: indexed(other) for name, other in against.items()}
    hidden = [out, superseded(out), *(path for other in against.values() for path in other.source)]
    earlier, rest = Company(indexes), iter(tasks)

    def stands(line: AuditLine) -> bool:
        """The tasks before it, or the other sets, may have changed."""
        return earlier.review(next(rest), line) == line

    async with _auditor(tasks, hidden, limits, rigour, setting, site) as auditor:
        keys = {problem.id: auditor.key(problem) for problem in tasks}
        with (
            open_resumable(out, AuditLine, keys.values(), stands) as file,
            Display(len(tasks), shown=progress) as display,
        ):
            audits = auditor.audit_all(tasks, Company(indexes), lambda p: file.recall(keys[p.id]))
            async with aclosing(audits):
                async for problem, each in audits:
                    file.write(AuditLine.of(each, keys[problem.id]))
                    summary.add(each)
                    display.finished(each.sound)
    summary.kept = keeper.keep(summary.sound) if keeper else None
    return summary


def _rigour(repeats: int, mutants: int) -> Rigour:
    for name, count, least in (("repeats", repeats, 1), ("mutants", mutants, 0)):
        if not isinstance(count, int) or count < least:
            raise BadInput(f"{name} must be {least} or more, not {count!r}")
    return Rigour(repeats=repeats, mutants=mutants)


def named_sets(against: Tasks | Sequence[Tasks] | None) -> dict[str, TaskSet]:
    given: list[Any] = (
        [against] if isinstance(against, str | Path | TaskSet) else list(against or ())
    )
    sets = [given] if given and hasattr(given[0], "hidden") else given
    return {
        str(each) if isinstance(each, str | Path) else f"set {number}": as_task_set(each)
        for number, each in enumerate(sets, 1)
    }


@asynccontextmanager
async def _auditor(
    tasks: TaskSet,
    hidden: Sequence[Path],
    limits: Limits,
    rigour: Rigour,
    setting: Setting,
    site: Site,
) -> AsyncIterator[Auditor]:
    needs = [problem.needs for problem in tasks]
    async with sandbox_for(
        tasks,
        (need for each in needs for need in each),
        [*tasks.source, *hidden],
        site,
        allow_network=setting.allow_network,
        images=setting.images,
        preload=PRELOAD,
    ) as sandbox:
        provisions = Provisions(sandbox)
        await provisions.survey(needs)
        yield Auditor(sandbox, provisions, NoModel(), sandbox.workers, limits, rigour, setting)
