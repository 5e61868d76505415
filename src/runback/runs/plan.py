"""The settings that decide a run's results, and which changes to them extend it."""

import math
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType, structs

from runback.core.budget import Budget
from runback.core.chat import Sampling
from runback.core.coach import Delivery
from runback.core.execution import Limits
from runback.core.interaction import Loop
from runback.core.records import to_json
from runback.feedback.catalogue import CHANNELS, USUAL, channel_named
from runback.feedback.channel import Channel
from runback.memory.episode import Habit
from runback.solve.catalogue import METHODS, recipe_of
from runback.solve.method import Recipe

_MAY_RISE = ("turns", "budget.calls", "budget.tokens", "budget.cost", "budget.seconds")


class Plugged(Struct, frozen=True):
    """What readers need to know of a user's own methods and channels, so that they need no code."""

    assisted: bool
    retries: bool


class Plan(Struct, frozen=True, kw_only=True):
    """Nothing that leaves results as they are belongs here: concurrency, addresses, keys."""

    model: str
    method: str
    settings: dict[str, Any]
    turns: int
    seed: int
    system: str | None
    sampling: Sampling
    budget: Budget
    limits: Limits
    tool_calls: Literal["native", "text"] = "native"
    context_window: int | None = None
    agent: str | None = None
    allow_network: bool = False
    images: dict[str, str] = {}
    feedback: tuple[str, ...] = USUAL
    """The channels, as the command line names them."""
    delivery: Delivery = "history"
    critic: str | None = None
    """If it is not the model itself."""
    critic_sampling: Sampling | None = None
    shared_first: bool = False
    """Whether the method goes on from a first attempt that is the same for every method."""
    plugged: Plugged | UnsetType = UNSET
    harness: str | UnsetType = UNSET
    """Its digest. The journal has its files."""
    memory: Habit | UnsetType = UNSET
    imported: bool | UnsetType = UNSET
    """Whether its episodes are traces from elsewhere, of which it knows the model and the agent."""

    def for_readers(self) -> "Plan":
        """With `plugged` filled in, if anything in it is not built in."""
        methods = all(part.method.name in METHODS for part in self.recipe.parts)
        if methods and all(channel.name in CHANNELS for channel in self.channels):
            return self
        return structs.replace(self, plugged=Plugged(bool(self.coached_by_oracle), self.retries))

    @property
    def retries(self) -> bool:
        """Whether its method makes use of `turns`."""
        return bool(self.recipe.turns) if self.plugged is UNSET else self.plugged.retries

    @property
    def recipe(self) -> Recipe:
        return recipe_of(self.method, self.settings)

    @property
    def channels(self) -> tuple[Channel, ...]:
        return tuple(map(channel_named, self.feedback))

    @property
    def assisted(self) -> bool:
        """Whether anything hidden may reach the model, or the choice of its answer."""
        return self.coached_by_oracle or (self.memory is not UNSET and self.memory.assisted)

    @property
    def coached_by_oracle(self) -> bool:
        """Whether that may be of the very task that it is working on."""
        if self.plugged is not UNSET:
            return self.plugged.assisted
        return any(channel.assisted for channel in self.channels)

    @property
    def consults(self) -> bool:
        """Whether its episodes may call the critic."""
        by_channels = self.delivery == "in-place" or any(each.calls for each in self.channels)
        return by_channels or self.recipe.asks or self.memory is not UNSET

    @property
    def loop(self) -> Loop:
        return Loop(
            turns=self.turns,
            tool_calls=self.tool_calls,
            window=self.context_window,
            agent=self.agent,
        )

    def conflict(self, earlier: "Plan") -> str | None:
        """Why this plan cannot continue a run made with `earlier`, if it cannot."""
        before, now = dict(_flatten(earlier)), dict(_flatten(self))
        for name in {**before, **now}:
            was, wanted = before.get(name), now.get(name)
            if was == wanted or (name.startswith("critic") and not self.consults):
                continue
            change = f"it was made with {name} {to_json(was)}, not {to_json(wanted)}"
            if name not in _MAY_RISE:
                return change
            if (wanted or math.inf) < (was or math.inf):
                return f"{change}, and that can only be raised"
        return None


def _flatten(plan: Plan) -> Iterator[tuple[str, Any]]:
    for name, value in msgspec.json.decode(msgspec.json.encode(plan)).items():
        if isinstance(value, dict):
            yield from ((f"{name}.{inner}", item) for inner, item in value.items())
        else:
            yield name, value
