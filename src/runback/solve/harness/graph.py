"""An agent graph: roles, their tools, the edges between them and their retry rules, as TOML."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct, field

from runback.core.errors import BadInput, refuse_newer
from runback.core.text import one_line, shorten

GRAPH = "graph.toml"
FORMAT_VERSION = 1
MOST_ROLES, MOST_EDGES = 16, 48
CITATION = re.compile(r"\{\{ *([\w-]+) *\}\}")

Kind = Literal["think", "explore", "attempt", "review"]
Outcome = Literal["pass", "fail"]


class Role(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    kind: Kind
    prompt: str = ""
    """`{{name}}` stands for what that role last put out. An attempt with no prompt is told what
    the role before it did."""
    tools: tuple[str, ...] | None = None
    """Those of the task's that it may use; by default, all."""
    count: Annotated[int, Meta(ge=1, le=16)] = 1
    """So many attempts side by side, of which the checks choose one."""
    turns: Annotated[int, Meta(ge=1, le=1000)] | None = None
    """The most replies of one visit, in a world."""

    @property
    def acts(self) -> bool:
        return self.kind in ("explore", "attempt")

    @property
    def judges(self) -> bool:
        """Whether it can fail, and so have edges that depend on that."""
        return self.kind in ("attempt", "review")


class Edge(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    source: str = field(name="from")
    to: str
    on: Literal["pass", "fail", "always"] = "always"
    limit: Annotated[int, Meta(ge=1, le=16)] | None = None
    """How often it may be taken. After that, the next edge that fits is."""

    def fits(self, outcome: Outcome) -> bool:
        return self.on in (outcome, "always")

    def __str__(self) -> str:
        return f"the edge from {self.source} to {self.to}"


class Graph(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: Annotated[int, Meta(ge=1)] = FORMAT_VERSION
    start: str
    roles: Annotated[dict[str, Role], Meta(min_length=1, max_length=MOST_ROLES)]
    edges: Annotated[tuple[Edge, ...], Meta(max_length=MOST_EDGES)] = ()

    def vet_tools(self, known: Collection[str]) -> None:
        for name, role in self.roles.items():
            if role.kind == "explore" and not known:
                raise _refusal(f"{name} explores, and these tasks have no tools to do that with")
            if unknown := [tool for tool in role.tools or () if tool not in known]:
                tools = ", ".join(sorted(known)) or "none"
                raise _refusal(f"{name} has the tool {unknown[0]}; the tasks' tools are: {tools}")


def read_graph(text: str) -> Graph:
    """Raises `BadInput` for the first thing that is wrong with it."""
    try:
        fields = tomllib.loads(text)
        refuse_newer(fields.get("version"), FORMAT_VERSION, GRAPH)
        roles = fields.get("roles")
        for name, role in roles.items() if isinstance(roles, dict) else ():
            _vet_role(name, role)
        graph = msgspec.convert(fields, Graph)
    except (ValueError, RecursionError) as error:
        raise _refusal(str(error)) from None
    for flaw in _flaws(graph):
        raise _refusal(flaw)
    return graph


def _vet_role(name: str, fields: object) -> None:
    """An error in the whole graph would not say which role it is in."""
    try:
        msgspec.convert(fields, Role)
    except msgspec.ValidationError as error:
        kinds = f"; the kinds are {', '.join(get_args(Kind))}" * ("kind`" in str(error))
        raise _refusal(f"in the role {name}: {error}{kinds}") from None


def _refusal(why: str) -> BadInput:
    return BadInput(f"{GRAPH} is not valid: {shorten(one_line(why), 300)}")


def _flaws(graph: Graph) -> Iterator[str]:
    """Each check may assume that those before it found nothing."""
    roles, edges = graph.roles, graph.edges
    for name in (graph.start, *(end for edge in edges for end in (edge.source, edge.to))):
        if name not in roles:
            yield f"there is no role {name!r}, only {', '.join(roles)}"
    for name, role in roles.items():
        if not re.fullmatch(r"[\w-]{1,40}", name):
            yield f"a role's name is one word, unlike {name!r}"
        if not role.acts and (role.tools is not None or role.turns):
            yield f"{name} takes no actions, so it can have neither tools nor turns"
        if role.tools == ():
            yield f"{name} needs a tool to act with"
        if role.kind != "attempt" and role.count > 1:
            yield f"only an attempt can have a count, and {name} is none"
        if role.kind != "attempt" and not role.prompt.strip():
            yield f"{name} needs a prompt"
    for number, edge in enumerate(edges):
        if edge.on != "always" and not roles[edge.source].judges:
            yield f"{edge} is taken on {edge.on}, but {edge.source} can neither pass nor fail"
        if not _outcomes_left(edge.source, edges[:number]) & _wanted(edge):
            yield f"{edge} is never taken, since an earlier one always is"
    yield from _flaws_of_paths(graph)


def _flaws_of_paths(graph: Graph) -> Iterator[str]:
    roles, edges = graph.roles, graph.edges
    if unreached := sorted(roles.keys() - _reached({graph.start}, edges)):
        yield f"no edge leads to {unreached[0]}"
    endless = {name: [e.source for e in edges if e.to == name and not e.limit] for name in roles}
    try:
        TopologicalSorter(endless).prepare()
    except CycleError as cycle:
        yield f"{' to '.join(cycle.args[1])} could go on for ever: give one of its edges a limit"
    idle = [edge for edge in edges if roles[edge.source].kind != "attempt"]
    for name in sorted(_reached({graph.start}, idle)):
        if roles[name].kind == "review":
            yield f"{name} could come before there is any attempt to review"
        onward = [edge for edge in edges if edge.source == name]
        may_recur = name in _reached({edge.to for edge in onward}, idle)
        may_end = not onward or (may_recur and all(edge.limit for edge in onward))
        if roles[name].kind != "attempt" and may_end:
            yield f"it could end at {name} with no attempt made"
    for name, role in roles.items():
        for cited in CITATION.findall(role.prompt):
            if name not in _reached({edge.to for edge in edges if edge.source == cited}, edges):
                yield f"{name} cites {cited}, which is no role that can come before it"
    heard = {cited for role in roles.values() for cited in CITATION.findall(role.prompt)}
    heard |= {edge.source for edge in edges if not roles[edge.to].prompt.strip()}
    for name, role in roles.items():
        if not (role.judges or name in heard):
            yield f"nothing reads what {name} puts out: cite it in a prompt, as {{{{{name}}}}}"


def _wanted(edge: Edge) -> set[str]:
    return {"pass", "fail"} if edge.on == "always" else {edge.on}


def _outcomes_left(name: str, earlier: Iterable[Edge]) -> set[str]:
    sure = (edge for edge in earlier if edge.source == name and not edge.limit)
    return {"pass", "fail"}.difference(*map(_wanted, sure))


def _reached(names: set[str], edges: Collection[Edge]) -> set[str]:
    while more := {edge.to for edge in edges if edge.source in names} - names:
        names = names | more
    return names
