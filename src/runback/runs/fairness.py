"""The ways in which a comparison may be unfair, each as one line of warning."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import structs

from runback.core.records import fingerprint
from runback.runs.arms import Repeat
from runback.runs.plan import Plan
from runback.runs.table import some

_EVEN_SPENDING = 1.25
"""One arm may use up to so many times what another does before that is worth a warning."""

_Arms = Mapping[str, Sequence[Repeat]]


def unequal_terms(arms: _Arms) -> Iterator[str]:
    if imported := [name for name, own in arms.items() if any(each.plan.imported for each in own)]:
        yield f"budgets are unknown, and tasks paired by id alone, in the imported {some(imported)}"
    yield from _budgets(arms)
    yield from _tasks(arms)
    assisted = [name for name, own in arms.items() if any(each.assisted for each in own)]
    if 0 < len(assisted) < len(arms):
        yield f"oracle assistance differs: only {some(assisted)} drew on hidden tests or references"
    for name, repeats in arms.items():
        results = [result for each in repeats for result in each.results.values()]
        if lost := sum(result.lost for result in results):
            yield f"feedback was lost in {name}, in {lost} of its episodes: summary.json says why"
        if edited := sum(result.edited for result in results):
            yield f"a person edited answers in {name}, in {edited} of its episodes"
        played = (pair for each in repeats for pair in each.results.items())
        if seen := {task: None for task, each in played if each.memory and each.memory.seen}:
            yield f"the memory in {name} had learned from tasks that measure it: {some([*seen])}"
        if len({fingerprint(structs.replace(each.plan, seed=0)) for each in repeats}) > 1:
            yield f"the runs in {name} are pooled as repeats, but differ in more than their seeds"


def unequal_spending(spent: Mapping[str, tuple[float, float]]) -> Iterator[str]:
    """From each arm's calls and tokens per task. An equal allowance need not be equally used."""
    gaps = []
    for index, (unit, places) in enumerate((("calls", 2), ("tokens", 0))):
        amounts = sorted((each[index], name) for name, each in spent.items())
        (least, frugal), (most, lavish) = amounts[0], amounts[-1]
        if most > least * _EVEN_SPENDING:
            gaps.append(f"{least:,.{places}f} {unit} in {frugal} to {most:,.{places}f} in {lavish}")
    if gaps:
        yield f"spending per task differs: from {', and from '.join(gaps)}"


def _budgets(arms: _Arms) -> Iterator[str]:
    holders: dict[str, dict[Any, dict[str, None]]] = {}
    for name, repeats in arms.items():
        for repeat in (each for each in repeats if not each.plan.imported):
            for setting, value in _allowances(repeat.plan).items():
                holders.setdefault(setting, {}).setdefault(value, {})[name] = None
    for setting, values in holders.items():
        if len(values) > 1:
            each = (f"{value or 'unlimited'} in {some([*own])}" for value, own in values.items())
            yield f"budgets differ: {setting} is {'; '.join(each)}"


def _allowances(plan: Plan) -> dict[str, Any]:
    attempts = plan.turns * plan.settings.get("n", 1)
    return {
        "turns times n": min(attempts, plan.budget.calls or attempts),
        "max_tokens": plan.sampling.max_tokens,
        "context_window": plan.context_window,
        **{f"budget.{name}": value for name, value in structs.asdict(plan.budget).items()},
        **{f"limits.{name}": value for name, value in structs.asdict(plan.limits).items()},
    }


def _tasks(arms: _Arms) -> Iterator[str]:
    versions: dict[str, set[str]] = {}
    for repeats in arms.values():
        for repeat in repeats:
            for task, content in repeat.contents.items():
                versions.setdefault(task, set()).update(() if repeat.plan.imported else [content])
    held = [{task for each in own for task in each.contents} for own in arms.values()]
    scored = [{task for each in own for task in each.results} for own in arms.values()]
    shared, paired = set.intersection(*held), set.intersection(*scored)
    if missing := [task for task in versions if task not in shared]:
        yield f"tasks differ: left out, as some arm lacks them, are {some(missing)}"
    if changed := [task for task in versions if task in paired and len(versions[task]) > 1]:
        yield f"tasks differ: paired by id, but with other content, are {some(changed)}"
    if unscored := [task for task in versions if task in shared and task not in paired]:
        yield f"left out, as they are unscored in some arm, are {some(unscored)}"
