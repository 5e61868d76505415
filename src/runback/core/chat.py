"""What is said to a model, what comes back, and the protocol that every model follows."""

import json
import math
from collections.abc import Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from runback.core.errors import BadInput
from runback.core.records import to_json

DEEPEST = 64
"""The nesting of a call's arguments."""


class Tool(Struct, frozen=True, omit_defaults=True):
    """A function that a model may call, with the JSON Schema of its arguments."""

    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""
    fences: tuple[str, ...] = ()
    """In text, a code block in one of these languages is a call, with the block as the first
    required argument."""


class ToolCall(Struct, frozen=True):
    """A model's call of a `Tool`."""

    id: str
    name: str
    arguments: str
    """As the model wrote them, which may not be valid JSON."""

    def parsed(self) -> dict[str, Any]:
        """For whatever takes the arguments only as an object. Empty if they are not one."""
        try:
            value = json.loads(self.arguments, strict=False)
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) and not nested_beyond(value, DEEPEST) else {}


def nested_beyond(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(nested_beyond(item, depth - 1) for item in items)


class Message(Struct, frozen=True, omit_defaults=True):
    """One entry in a conversation."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    """Those that an assistant made."""
    call_id: str = ""
    """The call that a tool answers."""
    echo: str = ""
    """That of the reply which it repeats."""


def last_reply_at(messages: Sequence[Message]) -> int:
    """The place of the assistant's last message. There must be one."""
    return max(n for n, message in enumerate(messages) if message.role == "assistant")


class Sampling(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How a reply is drawn. `None` leaves the choice to the model."""

    temperature: float | None = None
    max_tokens: int | None = None
    reasoning_effort: str | None = None
    extra: dict[str, Any] = {}
    """Fields added to the provider's request as they are."""

    def __post_init__(self) -> None:
        if self.temperature is not None and not 0 <= self.temperature < math.inf:
            raise BadInput(f"the temperature must be 0 or more, not {self.temperature}")
        if self.max_tokens is not None and self.max_tokens < 1:
            raise BadInput(f"the length of a reply must be 1 token or more, not {self.max_tokens}")
        try:
            to_json(self)
        except (TypeError, ValueError, RecursionError) as error:
            raise BadInput(f"the model's settings cannot be written as JSON: {error}") from None


ToolChoice = Literal["auto", "required", "none"]


class Guidance(Struct, frozen=True):
    """A second prompt, towards which each token is drawn: classifier-free guidance.

    With P a token's probability after the request's own messages and G that after these, it is
    drawn in proportion to P * (G / P) ** strength. So 0 ignores them, and 1 heeds them alone.
    """

    messages: tuple[Message, ...]
    strength: float


class Request(Struct, frozen=True, omit_defaults=True):
    """All that a model is given for one call."""

    messages: tuple[Message, ...]
    sampling: Sampling = Sampling()
    seed: int = 0
    tools: tuple[Tool, ...] = ()
    tool_choice: ToolChoice = "auto"
    prefix: str = ""
    """The reply's beginning, already written. The reply's text is then only what follows it."""
    lines: int | None = None
    """The reply is cut off, as if by its length, after so many lines that are not blank."""
    guidance: Guidance | None = None


class Usage(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What calls consumed. Cached tokens count as input too, and reasoning tokens as output."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    cost: float | None = None
    """In US dollars; `None` where no price is known."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            reasoning_tokens=self.reasoning_tokens + other.reasoning_tokens,
            # Rounded, so that a total does not depend on the order in which calls finished.
            cost=round(sum(costs), 12) if costs else None,
        )


class Tokens(Struct, frozen=True):
    """The ids that a model read and sampled. Training needs these, not re-tokenised text."""

    prompt: tuple[int, ...]
    completion: tuple[int, ...]
    logprobs: tuple[float, ...]


Finish = Literal["stop", "length", "refusal", "context_full", "failed"]
"""Only a critic's call is recorded as `failed`, with the cause for its text."""


class Reply(Struct, frozen=True, omit_defaults=True):
    """What a model gives back for one call."""

    text: str
    finish: Finish = "stop"
    usage: Usage = Usage(calls=1)
    reasoning: str = ""
    """Reasoning that the provider returned apart from the text."""
    tokens: Tokens | None = None
    calls: tuple[ToolCall, ...] = ()
    seconds: float = 0
    """How long it took. The run measures this, so that a replay spends the same time."""
    echo: str = ""
    """What the provider wants back with the calls, in its own form: signed thinking, say."""

    @property
    def message(self) -> Message:
        return Message("assistant", self.text, self.calls, echo=self.echo)


class Model(Protocol):
    """Where text comes from. Many calls may be in flight at once.

    A call raises `ModelFault` when this request failed, and `Halt` or `BadInput` when every
    request would. One that honours `Request.prefix` says so with `continues_prefixes = True`, and
    one that also honours `lines` and `guidance` with `takes_guidance = True`.
    """

    @property
    def name(self) -> str:
        """What a run records, and compares when it resumes. It holds no key."""

    async def __call__(self, request: Request) -> Reply: ...
