"""Candidates in waves, de-duplicated in their order, until there are enough tasks."""

import logging
import math
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from msgspec import Struct

from runback.core.budget import Account, Budget
from runback.core.chat import Usage
from runback.core.concurrency import for_each
from runback.core.errors import CostCapReached, Fault
from runback.core.records import to_json
from runback.core.result_files import replace_file, write_record
from runback.core.stage import Stage
from runback.core.text import one_line
from runback.core.tree import Tree
from runback.generate.audit.duplicates import Index
from runback.generate.synth.made import Made
from runback.generate.synth.maker import Maker, Workshop
from runback.generate.synth.pipeline import Dropped, Sound, make
from runback.generate.synth.store import Order, Store
from runback.generate.synth.tally import Yield, by_stage
from runback.runs.bench import Watcher
from runback.runs.runner import Unfinished
from runback.tasks.problem import Problem

_log = logging.getLogger("runback")

USUAL_COUNT = 20
"""From a source whose ideas never run out."""
_TRIES_EACH, _LONGEST_WAVE = 5, 128


class Effort(Struct, frozen=True, kw_only=True):
    """What a resume may change."""

    count: int | None = None
    tries: int | None = None
    repairs: int = 2
    budget: Budget = Budget()
    """Of each candidate, with its sequels."""
    concurrency: int = 16


@dataclass(frozen=True, slots=True)
class _Lot:
    """What came of one proposal."""

    outcomes: list[Sound | Dropped]
    fault: Fault | None


class Synthesis:
    """A wave holds no more candidates than may all be needed, and is merged in order.

    So the tasks do not depend on timing, and a higher count only adds to them.
    """

    def __init__(
        self,
        maker: Maker[Any, Any],
        order: Order,
        effort: Effort,
        shop: Workshop,
        store: Store,
        watcher: Watcher,
        against: Iterable[Problem] = (),
    ) -> None:
        self._maker, self._order, self._effort = maker, order, effort
        self._shop, self._store, self._watcher = shop, store, watcher
        self._seen, self._held_out = Index(), Index()
        for problem in against:
            self._held_out.add(problem)
        self._stored: set[str] = set()
        for problem in store.problems():
            self._seen.add(problem)
            self._stored.add(problem.id)
            if match := self._held_out.overlap_with(problem):
                _log.warning(
                    "%s overlaps %s, but was made before and stays", problem.id, match.task_id
                )
        self._wanted = effort.count
        self._kept: dict[str, tuple[str, int]] = {}
        """By id, each one's audit as JSON, and its rounds of repair."""
        self._dropped: list[Dropped] = []
        self._faults: list[Fault] = []
        self._usage = Usage()

    async def complete(self) -> Yield:
        """Raises `Unfinished` if no task came out, or candidates are left for a resume."""
        try:
            await self._work()
        except Fault as fault:
            self._faults.append(fault)
        finally:
            result = self._report()
        if self._faults:
            why = next(iter(result.unfinished))
            raise Unfinished(f"the same command goes on with what is unfinished: {why}", result)
        if not result.tasks:
            commonest = Counter(each.reason for each in self._dropped).most_common(1)
            why = f"most often for: {commonest[0][0]}" if commonest else "the source had no ideas"
            dropped = f"{len(self._dropped)} candidates were dropped"
            raise Unfinished(f"no task came out: {dropped}, {why}", result)
        return result

    async def _work(self) -> None:
        survey = self._place("survey")
        ideas = await self._maker.survey(survey)
        self._usage += survey.run.account.used
        self._wanted = self._wanted or (USUAL_COUNT if ideas is None else None)
        if ideas is None:
            tries = self._effort.tries or _TRIES_EACH * (self._wanted or 0)
        else:
            tries = min(ideas, self._effort.tries or ideas)
        started = 0
        while not any(isinstance(fault, CostCapReached) for fault in self._faults):
            needed = math.ceil(min(self._room / self._maker.litter, _LONGEST_WAVE))
            if (size := min(needed, tries - started)) <= 0:
                return
            await self._wave(range(started, started := started + size))

    @property
    def _room(self) -> float:
        """An unfinished candidate keeps its place."""
        return (self._wanted or math.inf) - len(self._kept) - len(self._faults)

    async def _wave(self, numbers: range) -> None:
        lots: dict[int, _Lot] = {}

        async def work(number: int) -> None:
            lots[number] = await self._lot(number)

        await for_each(numbers, work, self._effort.concurrency)
        new: list[Made] = []
        for lot in map(lots.__getitem__, numbers):
            for outcome in lot.outcomes:
                if isinstance(outcome, Dropped):
                    self._dropped.append(outcome)
                elif self._room > 0 and self._admit(outcome):
                    new.append(outcome.made)
            if lot.fault and self._room > 0:
                self._faults.append(lot.fault)
        self._store.add(new)
        shutil.rmtree(self._store.drafts, ignore_errors=True)

    async def _lot(self, number: int) -> _Lot:
        shop, outcomes, fault = self._place("candidate", number), [], None
        assert shop.run.world
        try:
            async with Stage(shop.run.world.stage.sandbox) as stage:
                run = replace(shop.run, world=replace(shop.run.world, stage=stage))
                async for each in make(
                    self._maker, replace(shop, run=run), number, self._effort.repairs
                ):
                    outcomes.append(each)
                    if isinstance(each, Sound):
                        self._watcher.finished(True)
        except Fault as error:
            fault = error
        self._usage += shop.run.account.used
        return _Lot(outcomes, fault)

    def _place(self, *address: str | int) -> Workshop:
        """With a budget and a folder of its own."""
        shop = self._shop.at(*address)
        run = replace(shop.run, account=Account.of(self._effort.budget), tree=Tree())
        return replace(shop, run=run, drafts=shop.drafts.joinpath(*map(str, address)))

    def _admit(self, sound: Sound) -> bool:
        """Returns whether it is to be stored: one from an earlier sitting is only counted."""
        name, problem = sound.made.id, sound.problem
        is_stored = name in self._stored and name not in self._kept
        matches = {
            "overlap": None if is_stored else self._held_out.overlap_with(problem),
            "duplicate": None if is_stored else self._seen.duplicate_of(problem),
        }
        for reason, match in matches.items():
            if match:
                self._dropped.append(sound.dropped(reason, match.task_id))
                return False
        self._kept[name] = to_json(sound.audit), sound.repairs
        if not is_stored:
            self._seen.add(problem)
        return not is_stored

    def _report(self) -> Yield:
        mended = sum(repairs > 0 for _, repairs in self._kept.values())
        result = Yield(
            source=self._order.source,
            model=self._order.model,
            wanted=self._wanted,
            tasks=len(self._kept),
            stages=by_stage(len(self._kept), self._dropped),
            repaired=mended + sum(each.repairs > 0 for each in self._dropped),
            mended=mended,
            unfinished=dict(Counter(one_line(str(each)) for each in self._faults).most_common()),
            usage=self._usage,
        )
        folder = self._store.folder
        self._store.write_audits({name: line for name, (line, _) in self._kept.items()})
        replace_file(folder / "dropped.jsonl", (to_json(each).encode() for each in self._dropped))
        write_record(folder / "yield.json", result)
        return result
