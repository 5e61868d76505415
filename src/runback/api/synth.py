"""Making new tasks."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from runback.api.audit import named_sets
from runback.api.author import Author
from runback.core.blocking import blocking
from runback.core.budget import Budget
from runback.core.chat import Model, Sampling
from runback.core.errors import BadInput, refuse_below_one
from runback.core.execution import Limits
from runback.core.records import as_stored
from runback.core.run import Run, World
from runback.core.stage import Stage
from runback.generate.audit import audit
from runback.generate.audit.exam import Rigour
from runback.generate.catalogue import source_named
from runback.generate.synth.maker import TaskSource, Workshop
from runback.generate.synth.store import Order, open_store
from runback.generate.synth.synthesis import Effort, Synthesis
from runback.generate.synth.tally import Yield
from runback.models.connection import Connection
from runback.models.price import Price
from runback.report.progress import Display
from runback.runs.provisions import sandbox_for
from runback.runs.sites import Site, Where
from runback.tasks.kinds import preload_of
from runback.tasks.load import Tasks
from runback.tasks.repository import interpreters


async def synth_async(
    source: str | TaskSource[...],
    start: str | os.PathLike[str] | None = None,
    *,
    out: str | Path,
    settings: Mapping[str, object] | None = None,
    model: str | Model | None = None,
    count: int | None = None,
    tries: int | None = None,
    repairs: int = 2,
    repeats: int = 10,
    against: Tasks | Sequence[Tasks] = (),
    seed: int = 0,
    sampling: Sampling = Sampling(),
    budget: Budget = Budget(),
    limits: Limits = Limits(),
    max_calls: int | None = None,
    max_cost: float | None = None,
    price: Price | None = None,
    connection: Connection = Connection(),
    allow_network: bool = False,
    images: Mapping[str, str] | None = None,
    concurrency: int = 16,
    workers: int | None = None,
    sandbox: Where = None,
    contained: bool = False,
    progress: bool = True,
) -> Yield:
    """Make `count` sound tasks in the folder `out`, which every function takes as its tasks.

    `start` is the source's first setting: a domain, a repository, a run. None of the tasks overlaps
    those that it is `against`. The same call again resumes, and a higher `count` adds to them.
    Raises `Halt` if no task came out, or the work could not be finished.
    """
    refuse_below_one(
        count=count, tries=tries, concurrency=concurrency, max_calls=max_calls, repeats=repeats
    )
    if repairs < 0:
        raise BadInput(f"repairs must be 0 or more, not {repairs}")
    chosen = source_named(source) if isinstance(source, str) else source
    if chosen.model == ("needed" if model is None else "unused"):
        cure = "needs a model: give --model" if model is None else "uses no model: drop --model"
        raise BadInput(f"{chosen.name} {cure}")
    values = chosen.settings_from(None if start is None else os.fspath(start), settings or {})
    maker = chosen.factory(**values)
    held_out = [problem for each in named_sets(against).values() for problem in each]
    author = Author(
        model=model,
        connection=connection,
        price=price,
        max_calls=max_calls,
        max_cost=max_cost,
        needs_price=budget.cost is not None,
    )
    sampling = author.bounded(sampling)
    order = as_stored(
        Order(source=chosen.name, settings=values, model=author.name, seed=seed, sampling=sampling)
    )
    effort = Effort(
        count=count, tries=tries, repairs=repairs, budget=budget, concurrency=concurrency
    )
    needs = [need for problem in maker.given for need in problem.needs]
    needs += interpreters.needs(maker.python) if maker.python else ()
    async with AsyncExitStack() as stack:
        store = stack.enter_context(open_store(Path(out), order))
        display = stack.enter_context(Display(count, shown=progress))
        opened = await stack.enter_async_context(author.opened(store.journal, display))
        box = await stack.enter_async_context(
            sandbox_for(
                maker.given,
                needs,
                [store.folder, *maker.hidden],
                Site(sandbox, workers, contained),
                allow_network=allow_network,
                images=images,
                preload=(*preload_of(maker.kinds), *maker.preload, *audit.PRELOAD),
            )
        )
        world = World(opened, await stack.enter_async_context(Stage(box)))
        shop = Workshop(
            run=Run(
                journal=store.journal,
                world=world,
                address="synth",
                base_seed=seed,
                sampling=order.sampling,
            ),
            limits=limits,
            rigour=Rigour(repeats=repeats, mutants=0),
            drafts=store.drafts,
            python=maker.python,
        )
        return await Synthesis(maker, order, effort, shop, store, display, held_out).complete()


synth = blocking(synth_async)
