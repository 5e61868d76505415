"""One search for a better program, from the original to the result. A resume derives it anew."""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from runback.core.budget import Account, Budget
from runback.core.chat import Sampling
from runback.core.errors import BadInput
from runback.core.execution import Limits
from runback.core.journal import Journal
from runback.core.result_files import replace_file, write_record
from runback.core.run import Run, World
from runback.core.steps import in_order
from runback.core.text import one_line, shorten
from runback.evolution.programs.confirmation import confirm
from runback.evolution.programs.lineage import FORMAT_VERSION, ORIGINAL, Trial, Workbench
from runback.evolution.programs.methods import optimizing_named
from runback.evolution.programs.scorer import PLACEHOLDER, Scorer
from runback.runs.folder import SUMMARY
from runback.runs.orders import recorded_order
from runback.runs.table import dollars, labelled
from runback.solve.folders import write_folder
from runback.solve.patching.edits import patch_of
from runback.tasks.languages import language_named

BEST, DIFF, TRIALS = "best", "best.diff", "trials.jsonl"
REPEATS = "repeats"
"""The name of the journal's fact. A resume may change it, since the search does not read it."""


class Order(Struct, frozen=True, kw_only=True):
    """What a resume may not change."""

    name: str
    program: str
    language: str
    scorer: str
    goal: str
    minimize: bool
    method: str
    settings: dict[str, Any]
    model: str
    sampling: Sampling
    seed: int
    max_calls: int | None
    python: str | None
    limits: Limits


class Optimized(Struct, frozen=True, kw_only=True):
    """What `summary.json` holds. `print` it for the same in words."""

    format_version: int = FORMAT_VERSION
    improved: bool
    best: str
    """The trial's id; "0" for the original."""
    before: float
    after: float
    """Each is the median of scores taken afresh, once the search was over."""
    unproven: str | None
    """If none was clearly better: a trial that was better by no more than the scores' noise."""
    minimize: bool
    lineage: list[str]
    """The hypotheses that led to the best, in order."""
    trials: int
    failures: dict[str, int]
    model_calls: int
    cost: float | None
    method: str
    settings: dict[str, Any]
    model: str

    def __str__(self) -> str:
        failed = ", ".join(f"{count} {label}" for label, count in self.failures.items())
        change = f"{self.before:.6g} to {self.after:.6g}, by trial {self.best}"
        doubt = f"trial {self.unproven} leads by no more than the noise: raise --repeats"
        return labelled(
            {
                "Model": f"{self.model}, method {self.method}",
                "Score": change if self.improved else f"{self.before:.6g}, and no trial beat it",
                "Unproven": self.unproven and doubt,
                **{
                    f"Step {n}": each or "(no hypothesis)" for n, each in enumerate(self.lineage, 1)
                },
                "Trials": str(self.trials),
                "Failed": failed,
                "Calls": f"{self.model_calls:,}",
                "Cost": self.cost is not None and dollars(self.cost),
            }
        )


class Result(NamedTuple):
    summary: Optimized
    name: str
    trials: dict[str, Trial]

    def write(self, folder: Path) -> None:
        old, new = ({self.name: self.trials[id].source} for id in (ORIGINAL, self.summary.best))
        write_folder(folder / BEST, {self.name: new[self.name].encode()})
        diff = [patch_of(old, new).encode().removesuffix(b"\n")] if old != new else []
        replace_file(folder / DIFF, diff)
        write_record(folder / SUMMARY, self.summary)


def write_trials(journal: Journal) -> None:
    """All so far, so that a search that was stopped shows what it has found."""
    if trials := sorted(journal.outcomes("event", Trial), key=lambda trial: in_order(trial.id)):
        replace_file(journal.path.with_name(TRIALS), map(msgspec.json.encode, trials))


async def derive(
    order: Order,
    journal: Journal,
    world: World | None = None,
    scorer: Scorer | None = None,
    finished: Callable[[bool], None] = lambda scored: None,
) -> Result:
    """With no world and no scorer, all is read from the journal."""
    bench = Workbench(
        name=order.name,
        language=language_named(order.language),
        goal=order.goal,
        minimize=order.minimize,
        scorer=scorer,
        finished=finished,
    )
    run = Run(
        journal=journal,
        world=world,
        address="optimize",
        base_seed=order.seed,
        sampling=order.sampling,
        account=Account.of(Budget(calls=order.max_calls)),
    )
    bench.trials[ORIGINAL] = original = await _original(run, order, bench)
    await run.at("original").announce(original)
    await optimizing_named(order.method).factory(**order.settings)(run, bench, original)
    trials = {name: bench.trials[name] for name in sorted(bench.trials, key=in_order)}
    confirmed = await confirm(run, bench, list(trials.values()), journal.fact(REPEATS, int) or 1)
    lineage = [confirmed.best]
    while lineage[-1].parents:
        lineage.append(trials[lineage[-1].parents[0]])
    summary = Optimized(
        improved=confirmed.best is not original,
        best=confirmed.best.id,
        before=confirmed.before,
        after=confirmed.after,
        unproven=confirmed.unproven.id if confirmed.unproven else None,
        minimize=order.minimize,
        lineage=[trial.hypothesis for trial in reversed(lineage[:-1])],
        trials=len(trials) - 1,
        failures=dict(Counter(t.failure for t in trials.values() if t.failure).most_common()),
        model_calls=run.account.used.calls,
        cost=run.account.used.cost,
        method=order.method,
        settings=order.settings,
        model=order.model,
    )
    return Result(summary, order.name, trials)


async def replayed(journal: Journal) -> Optimized:
    return (await derive(recorded_order(journal, Order), journal)).summary


async def _original(run: Run, order: Order, bench: Workbench) -> Trial:
    score = await bench.score(run, order.program)
    if score.value is not None and score.runs:
        return Trial(id=ORIGINAL, score=score.value, feedback=score.feedback, source=order.program)
    run.journal.forget_all()  # So that it is scored again, once the scorer has been mended.
    hint = "its last line must be a finite number; it printed: " * (score.failure == "no_score")
    said = shorten(one_line(score.feedback), 600) or "nothing"
    why = f"{order.name} as it is gets no score ({score.failure}): {hint}{said}"
    if score.value is not None:
        why = f"the scorer never ran {PLACEHOLDER}: it must run or import that very path"
    if not score.runs and order.name.removesuffix(".py") in sys.stdlib_module_names:
        why += f"; {order.name} has the name of one of Python's modules, so try another"
    raise BadInput(why)
