"""What hardening did to each task, and to the set."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from runback.core.chat import Usage
from runback.core.text import one_line

_IDS_SHOWN = 5


class Caught(Struct, frozen=True):
    """Of so many programs, how many the tests fail."""

    of: int = 0
    before: int = 0
    after: int = 0

    def __add__(self, other: "Caught") -> "Caught":
        return Caught(self.of + other.of, self.before + other.before, self.after + other.after)

    def __str__(self) -> str:
        before, after = (f"{n:,} ({n / (self.of or 1):.1%})" for n in (self.before, self.after))
        return f"{before} before, {after} after, of {self.of:,}"


class Hardened(Struct, frozen=True, kw_only=True):
    task_id: str
    added: int = 0
    reason: str = ""
    """Why none was added."""
    has_contract: bool = False
    mutants: Caught = Caught()
    samples: Caught = Caught()
    """Those given as wrong."""


class Hardening(Struct, frozen=True):
    """What was added to each task. `print` it for the same in words."""

    tasks: tuple[Hardened, ...]
    usage: Usage = Usage()

    @property
    def added(self) -> int:
        return sum(each.added for each in self.tasks)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        changed = [each for each in self.tasks if each.added]
        yield f"{self.added:,} tests added to {len(changed):,} of {len(self.tasks):,} tasks"
        if (mutants := sum((each.mutants for each in self.tasks), Caught())).of:
            yield f"mutants killed: {mutants}"
        if (samples := sum((each.samples for each in self.tasks), Caught())).of:
            yield f"wrong samples caught: {samples}"
        if bare := sum(not each.has_contract for each in changed):
            yield f"{bare:,} have no contract: new inputs keep to what their own have in common"
        if self.usage.calls:
            cost = "" if self.usage.cost is None else f", ${self.usage.cost:,.4f}"
            yield f"{self.usage.calls:,} model calls, {self.usage.tokens:,} tokens{cost}"
        by_reason = defaultdict(list)
        for each in self.tasks:
            if not each.added:
                by_reason[each.reason].append(each.task_id)
        for reason, ids in by_reason.items():
            some = ", ".join(ids[:_IDS_SHOWN]) + ", ..." * (len(ids) > _IDS_SHOWN)
            yield one_line(f"{len(ids):,} unchanged, as {reason}: {some}")
