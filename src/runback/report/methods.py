"""The catalogue of methods, for the terminal, for programs and for the manual."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any, NamedTuple

from runback.core.records import choices_of
from runback.core.settings import REQUIRED, Factory
from runback.evolution.programs.methods import Optimizing
from runback.evolution.strategy import Strategy
from runback.generate.synth.maker import TaskSource
from runback.memory.learner import Learning
from runback.solve.catalogue import settings_of
from runback.solve.method import Method
from runback.solve.scopes import ANY
from runback.training.credit.rule import Crediting
from runback.training.loops.loop import Looping
from runback.training.losses.loss import Losing
from runback.training.rewards.reward import Rewarding

Groups = Mapping[str, Sequence[Factory[..., Any]]]
"""By mechanism."""

_WIDTH, _MARGIN = 100, 18
_USES: dict[type, str] = {
    Learning: "run --learn",
    Strategy: "evolve --method",
    Optimizing: "optimize --method",
    Looping: "train --loop",
    Rewarding: "train --reward",
    Crediting: "train --credit",
    Losing: "train --loss",
}


class _Traits(NamedTuple):
    """What differs from one family to the next."""

    family: str
    defaults: Mapping[str, Any]
    label: str
    fact: str
    fields: Mapping[str, Any]


def listing(groups: Groups) -> str:
    parts = (
        "\n".join([mechanism, *map(_entry, methods)])
        for mechanism, methods in groups.items()
        if methods
    )
    return "\n\n".join(parts)


def page(method: Factory[..., Any]) -> str:
    return f"{_entry(method)}\n\n{_details(method)}".strip("\n")


def rows(groups: Groups) -> list[dict[str, Any]]:
    """A setting that must be given is `None`."""
    return [
        {
            "name": method.name,
            "family": (traits := _traits(method)).family,
            "mechanism": mechanism,
            "summary": method.summary,
            "paper": method.paper or None,
            "settings": {k: None if v is REQUIRED else v for k, v in traits.defaults.items()},
            **traits.fields,
        }
        for mechanism, methods in groups.items()
        for method in methods
    ]


def markdown(groups: Groups) -> str:
    """A table of all, and then each in full. They are of one family."""
    label = _traits(next(iter(groups.values()))[0]).label
    table = [f"| Method | What it does | Settings | {label} |", "|---|---|---|---|"]
    sections = []
    for mechanism, methods in groups.items():
        table.append(f"| **{mechanism}** | | | |")
        sections.append(f"### {mechanism}")
        for method in methods:
            settings = " ".join(f"`{each}`" for each in _settings(method)).replace("|", r"\|")
            link = f"[`{method.name}`](#{method.name})"
            table.append(f"| {link} | {method.summary} | {settings} | {_traits(method).fact} |")
            source = f"After {method.paper}." if method.paper else ""
            sections += [
                f"#### {method.name}",
                f"{method.summary}\n{source}".strip(),
                _details(method),
            ]
    return "\n\n".join(filter(None, ["\n".join(table), *sections]))


def overview(pages: Mapping[str, Groups]) -> str:
    """One table of every family, which leads to the page that has each method in full."""
    table = ["| Method | Family | Paper | What it does |", "|---|---|---|---|"]
    for name, groups in pages.items():
        for method in (each for methods in groups.values() for each in methods):
            traits = _traits(method)
            use = f" (`{traits.fact}`)" if traits.label == "Use" else ""
            link = f"[`{method.name}`]({name}.md#{method.name})"
            table.append(f"| {link} | {traits.family}{use} | {method.paper} | {method.summary} |")
    return "\n".join(table)


def _traits(method: Factory[..., Any]) -> _Traits:
    if isinstance(method, TaskSource):
        return _Traits("generate", method.defaults, "Model", method.model, {"model": method.model})
    if not isinstance(method, Method):
        use = _USES[type(method)]
        family = "train" if use.startswith("train") else "evolve"
        return _Traits(family, method.defaults, "Use", use, {"use": use})
    scope = method.scope
    kinds = "all" if scope is ANY else ", ".join(scope.kinds) or scope.words
    fields = {"turns": method.turns, "kinds": scope.kinds}
    return _Traits("solve", settings_of(method()), "Kinds", kinds, fields)


def _entry(method: Factory[..., Any]) -> str:
    traits = _traits(method)
    settings = " ".join(_settings(method))
    facts = {"Paper": method.paper, "Settings": settings, traits.label: traits.fact}
    margin = " " * _MARGIN
    heads = [f"  {method.name} ".ljust(_MARGIN), *[margin] * len(facts)]
    lines = [method.summary, *(f"{name}: {fact}" for name, fact in facts.items() if fact)]
    return "\n".join(
        fill(line, _WIDTH, initial_indent=head, subsequent_indent=margin, break_on_hyphens=False)
        for head, line in zip(heads, lines, strict=False)
    )


def _settings(method: Factory[..., Any]) -> list[str]:
    """Each with its default first."""
    shown = []
    for name, default in _traits(method).defaults.items():
        parameter = method.signature.parameters.get(name)
        nests = isinstance(method, Method) and method.takes_solver(name)
        choices = choices_of(parameter.annotation) if parameter and not nests else ()
        values = dict.fromkeys(each for each in (default, *choices) if each is not REQUIRED)
        shown.append(f"{name}={'|'.join(map(str, values)) if values else name.upper()}")
    return shown


def _details(method: Factory[..., Any]) -> str:
    return method.description.partition("\n")[2].strip()
