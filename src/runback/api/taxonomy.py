"""Inducing a taxonomy of the failures in a run."""

import logging
from contextlib import AsyncExitStack
from pathlib import Path

from msgspec import Struct, structs

from runback.api.author import Author, halting
from runback.core.blocking import blocking
from runback.core.chat import Model, Sampling
from runback.core.errors import BadInput, Halt, refuse_below_one
from runback.core.records import as_stored, fingerprint
from runback.core.result_files import write_record
from runback.core.run import Run, World
from runback.core.stage import Stage
from runback.core.text import storable
from runback.evolution.taxonomy.codes import FILE, Taxonomy
from runback.evolution.taxonomy.induction import Effort, induce
from runback.evolution.traces import Disclosure, check_disclosure, trace_of
from runback.models.connection import Connection
from runback.models.price import Price
from runback.report.progress import Display
from runback.runs.episode import Episode
from runback.runs.folder import TAXONOMY, open_to_read
from runback.runs.orders import open_to_work

_log = logging.getLogger("runback")


class _Order(Struct, frozen=True, kw_only=True):
    disclosure: Disclosure
    episodes: str
    model: str
    sampling: Sampling
    seed: int
    effort: Effort


async def taxonomy_async(
    run: str | Path,
    *,
    model: str | Model,
    out: str | Path | None = None,
    traces: int = 40,
    annotators: int = 4,
    rounds: int = 5,
    disclose: Disclosure = "verdict",
    seed: int = 0,
    sampling: Sampling = Sampling(),
    max_calls: int | None = None,
    max_cost: float | None = None,
    price: Price | None = None,
    connection: Connection = Connection(),
    concurrency: int = 16,
    progress: bool = True,
) -> Taxonomy:
    """Name the kinds of failure in a run, each with quotations that are checked to be there.

    It is written to the folder `out`, by default `taxonomy` in the run's. The same call again
    resumes. Raises `Halt` if no code came out.
    """
    refuse_below_one(max_calls=max_calls, concurrency=concurrency)
    check_disclosure(disclose)
    effort = Effort(traces=traces, annotators=annotators, rounds=rounds)
    with open_to_read(Path(run)) as source:
        failed = [trace_of(e, disclose) for e in source.episodes(Episode) if e.passed is False]
    if not failed:
        raise BadInput(f"no episode in {run} has failed")
    if sampling.temperature == 0:
        _log.warning("at temperature 0 the annotators are one, so their agreement shows little")
    if max_calls and max_calls <= (usual := 2 * min(traces, len(failed)) * annotators):
        _log.warning(
            "one round takes about %d calls: raise --max-calls or lower --traces", usual + 1
        )
    author = Author(
        model=model,
        connection=connection,
        price=price,
        max_calls=max_calls,
        max_cost=max_cost,
        concurrency=concurrency,
    )
    order = _Order(
        disclosure=disclose,
        episodes=f"of a run with {len(failed)} failures ({fingerprint(failed)})",
        model=storable(author.name or ""),
        sampling=author.bounded(sampling),
        seed=seed,
        effort=effort,
    )
    order, folder = as_stored(order), Path(run, "taxonomy") if out is None else Path(out)
    async with AsyncExitStack() as stack:
        journal = stack.enter_context(open_to_work(folder, TAXONOMY, order))
        display = stack.enter_context(Display(None, shown=progress))
        world = World(
            await stack.enter_async_context(author.opened(journal, display)), Stage.bare()
        )
        root = Run(
            journal=journal,
            world=world,
            address="taxonomy",
            base_seed=seed,
            sampling=order.sampling,
        )
        with halting():
            found = await induce(root, failed, effort)
        if not found.codes:
            raise Halt(
                f"no code came out (failures found twice: {found.failures}; quotations not there: "
                f"{found.false_quotations}; replies unread: {found.unread}): try a stronger model "
                "or more --max-tokens, with another --out"
            )
        found = structs.replace(found, model=order.model, disclosed=disclose)
        write_record(folder / FILE, found)
    return found


taxonomy = blocking(taxonomy_async)
