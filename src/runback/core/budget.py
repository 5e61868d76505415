"""What an episode may spend, and the account that keeps it to that."""

import math
from dataclasses import dataclass, field

from msgspec import Struct, structs

from runback.core.chat import Usage
from runback.core.errors import BadInput


class Budget(Struct, frozen=True, kw_only=True):
    """The allowance of one episode. `None` is no limit."""

    calls: int | None = None
    tokens: int | None = None
    """Input and output together. A call starts while any are left, so the last may overshoot."""
    cost: float | None = None
    """In US dollars. The last call may overshoot this too."""
    seconds: float | None = None
    """Of model calls and actions along one path."""

    def __post_init__(self) -> None:
        for name, value in structs.asdict(self).items():
            if value is not None and not 0 < value < math.inf:
                raise BadInput(f"a budget of {name} must be above 0, not {value}")


@dataclass(slots=True)
class Account:
    """An allowance being spent. What a share spends, its parents spend too."""

    calls: float = math.inf
    tokens: float = math.inf
    cost: float = math.inf
    seconds: float = math.inf
    parent: "Account | None" = None
    used: Usage = field(default_factory=Usage)
    elapsed: float = 0
    """Since the episode began, along this account's path."""

    @classmethod
    def of(cls, budget: Budget) -> "Account":
        calls, tokens, cost, seconds = (limit or math.inf for limit in structs.astuple(budget))
        return cls(calls, tokens, cost, seconds)

    @property
    def spent(self) -> bool:
        used = self.used
        return (
            used.calls >= self.calls
            or used.tokens >= self.tokens
            or (used.cost or 0) >= self.cost
            or self.out_of_time
        )

    @property
    def calls_left(self) -> float:
        return 0 if self.spent else self.calls - self.used.calls

    @property
    def out_of_time(self) -> bool:
        return self.elapsed >= self.seconds

    def charge(self, usage: Usage) -> None:
        self.used += usage
        if self.parent is not None:
            self.parent.charge(usage)

    def without(self, calls: int) -> "Account":
        """What is left, less so many calls and a quarter of the tokens and the money."""
        tokens, cost = self.tokens - self.used.tokens, self.cost - (self.used.cost or 0)
        rest = self.calls_left - calls, 0.75 * tokens, 0.75 * cost
        return Account(*rest, self.seconds, self, elapsed=self.elapsed)

    def divide(self, wanted: int, tokens_each: int) -> list["Account"]:
        """Even shares of what is left: `wanted` of them, or as many as can each pay for a call.

        Branches that drew on one account would race for it, and the result would depend on
        timing. A spent account gives empty shares, on which programs can still run. Time is not
        divided, since branches run side by side.
        """
        if self.spent:
            return [
                Account(0, 0, 0, self.seconds, self, elapsed=self.elapsed) for _ in range(wanted)
            ]
        calls, tokens = self.calls - self.used.calls, self.tokens - self.used.tokens
        count = int(min(wanted, calls, max(1, tokens / tokens_each)))
        cost = (self.cost - (self.used.cost or 0)) / count
        parts = ((share_of(calls, count, i), share_of(tokens, count, i)) for i in range(count))
        return [Account(*part, cost, self.seconds, self, elapsed=self.elapsed) for part in parts]


def share_of(amount: float, count: int, index: int) -> float:
    """One of `count` whole shares. The first ones get what is left over."""
    return amount if amount == math.inf else amount // count + (index < amount % count)
