"""Adding the tests that tasks lack."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, nullcontext
from pathlib import Path

from msgspec import structs

from runback.api.author import Author
from runback.core.blocking import blocking
from runback.core.budget import Account, Budget, share_of
from runback.core.chat import Model, Sampling, Usage
from runback.core.concurrency import for_each
from runback.core.errors import BadInput, Fault, Halt, refuse_below_one
from runback.core.execution import Limits
from runback.core.files import locked, writing
from runback.core.journal import Journal
from runback.core.run import Run, World
from runback.core.stage import Stage
from runback.generate.audit.exam import Exam
from runback.generate.harden.harden import Order, harden_task
from runback.generate.harden.outcome import Hardened, Hardening
from runback.generate.inputs.contracts import read_contracts
from runback.generate.inputs.explore import PRELOAD, is_fit
from runback.models.connection import Connection
from runback.models.price import Price
from runback.report.progress import Display
from runback.runs.provisions import Provisions, sandbox_for
from runback.runs.sites import Site, Where
from runback.tasks.formats.native import as_original
from runback.tasks.formats.rows import refuse
from runback.tasks.formats.samples import Samples, read_samples
from runback.tasks.load import Tasks, TaskSet, as_task_set
from runback.tasks.originals import check_writable, originals_of, write_originals

_MOST = 1000


async def harden_async(
    tasks: Tasks,
    *,
    out: str | Path,
    most: int = 50,
    contracts: str | Path | None = None,
    wrong: Samples | None = None,
    model: str | Model | None = None,
    seed: int = 0,
    sampling: Sampling = Sampling(),
    budget: Budget = Budget(),
    limits: Limits = Limits(),
    max_calls: int | None = None,
    max_cost: float | None = None,
    price: Price | None = None,
    connection: Connection = Connection(),
    concurrency: int = 16,
    workers: int | None = None,
    sandbox: Where = None,
    contained: bool = False,
    progress: bool = True,
) -> Hardening:
    """Write the tasks to `out`, each with at most so many more tests, and say what was added.

    `contracts` is a file with a `task_id` and a `contract` in each row. `wrong` is samples that the
    new tests should catch. A `model` aims counterexamples; `max_calls` is shared evenly among the
    tasks, and its calls are kept in `out`.journal, so that they are never paid for twice.
    Raises `Halt`, and writes nothing, if some task could not be finished.
    """
    refuse_below_one(most=most, concurrency=concurrency, max_calls=max_calls)
    if most > _MOST:
        raise BadInput(f"most must be {_MOST} or less, not {most}")
    problems, out = as_task_set(tasks), Path(out)
    originals = originals_of(problems) if problems.reading else [*map(as_original, problems)]
    check_writable(originals, out)
    given = {} if contracts is None else read_contracts(Path(contracts), {p.id for p in problems})
    samples = _programs_in(wrong, problems, limits)
    author = Author(
        model=model,
        connection=connection,
        price=price,
        max_calls=max_calls,
        max_cost=max_cost,
        needs_price=budget.cost is not None,
    )
    fit = [each for each in problems if is_fit(each, given.get(each.id, ""))]
    # Divided beforehand, so that what a task gets does not depend on which finish first.
    calls = {
        each.id: max_calls and int(share_of(max_calls, len(fit), n)) for n, each in enumerate(fit)
    }
    kept = out.with_name(f"{out.name}.journal")
    done: dict[int, Hardened] = {}
    faults: list[Fault] = []
    usage = Usage()

    async with AsyncExitStack() as stack:
        journal = stack.enter_context(_journal_of(author, kept))
        display = stack.enter_context(Display(len(problems), shown=progress))
        opened = await stack.enter_async_context(author.opened(journal, display))
        needs = (need for problem in fit for need in problem.needs)
        hidden = [*problems.source, *([Path(contracts)] if contracts else [])]
        box = await stack.enter_async_context(
            sandbox_for(fit, needs, hidden, Site(sandbox, workers, contained), preload=PRELOAD)
        )
        provisions = Provisions(box)

        async def work(number: int) -> None:
            nonlocal usage
            problem = problems[number]
            if problem.id in calls and (lacking := await provisions.lacking(problem)):
                done[number] = Hardened(task_id=problem.id, reason=lacking)
                return
            share = calls.get(problem.id)
            order = Order(
                original=originals[number],
                adapted=problems.reading.adapted if problems.reading else lambda same: same,
                most=most,
                contract=given.get(problem.id, ""),
                wrong=samples.get(problem.id, ()),
                has_model=model is not None and share != 0,
            )
            allowed = min(filter(None, (share, budget.calls)), default=None)
            account = Account.of(structs.replace(budget, calls=allowed))
            # With no call to keep, a task's executions are forgotten as soon as it is done.
            with nullcontext(journal) if order.has_model else Journal.in_memory() as own:
                async with Stage(box) as stage:
                    run = Run(
                        journal=own,
                        world=World(opened, stage),
                        address=f"harden/{problem.id}",
                        base_seed=seed,
                        sampling=author.bounded(sampling),
                        account=account,
                    )
                    try:
                        done[number], originals[number] = await harden_task(
                            Exam(run, problem, limits), order
                        )
                    except Fault as fault:
                        faults.append(fault)
            usage += account.used
            display.finished(bool(done[number].added) if number in done else None)

        at_once = 2 * box.workers if model is None else concurrency
        await for_each(range(len(problems)), work, at_once)
    if faults:
        left = f"{len(faults)} of {len(problems)} tasks are unfinished, so {out} is not written"
        raise Halt(f"{left}; the same command goes on: {faults[0]}")
    write_originals(originals, out)
    return Hardening(tuple(done[number] for number in sorted(done)), usage)


harden = blocking(harden_async)


def _programs_in(
    samples: Samples | None, problems: TaskSet, limits: Limits
) -> dict[str, Sequence[str]]:
    programs: dict[str, dict[str, None]] = defaultdict(dict)
    for sample in read_samples(samples or (), {each.id: each for each in problems}, refuse):
        if (answer := sample.answer(limits)) is not None:
            programs[sample.problem.id][answer] = None
    return {task_id: list(each) for task_id, each in programs.items()}


@contextmanager
def _journal_of(author: Author, path: Path) -> Iterator[Journal]:
    if author.name is None:
        with Journal.in_memory() as journal:
            yield journal
        return
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    with Journal(path, writable=True) as journal, locked(path):
        earlier = journal.fact("author", str)
        if journal.model_calls() and earlier != author.name:
            raise BadInput(f"{path} holds the calls of another model: choose another --out")
        journal.set_fact("author", author.name)
        yield journal
