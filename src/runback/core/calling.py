"""One call of a model, with its outcome made into a reply that the journal can hold."""

import re
import time
from collections.abc import Iterator

import msgspec

from runback.core.chat import (
    Model,
    Reply,
    Request,
    ToolCall,
    Usage,
)
from runback.core.errors import (
    ContextFull,
    CostCapReached,
    RunbackError,
)
from runback.core.records import fingerprint
from runback.core.text import one_line, storable


async def call_model(model: Model, request: Request, *, must_fit: bool = True) -> Reply:
    started = time.monotonic()
    try:
        reply = await model(request)
    except ContextFull:
        # A window filled by the model's own replies ends its turns, as a budget does, and must
        # be recorded to be replayed. One too small for the bare task is no failure of its.
        is_bare = not (request.prefix or any(m.role == "assistant" for m in request.messages))
        if is_bare and must_fit:
            raise
        return Reply("", "context_full")
    return msgspec.structs.replace(
        reply,
        text=storable(reply.text),
        reasoning=storable(reply.reasoning),
        calls=tuple(_identified(reply.calls, request)),
        seconds=round(time.monotonic() - started, 3),
    )


async def call_critic(model: Model, critic: Model | None, request: Request) -> Reply:
    try:
        return await call_model(critic or model, request)
    except CostCapReached:
        raise
    except Exception as failure:  # A critic of the user's own may raise anything.
        why = one_line(str(failure) if isinstance(failure, RunbackError) else repr(failure))
        if critic:  # A provider names the model's flags, and this critic has its own.
            why = re.sub(r"--(?:base-)?(url|temperature|max-tokens)\b", r"--critic-\1", why)
        return Reply(why, "failed", Usage())


def _identified(calls: tuple[ToolCall, ...], request: Request) -> Iterator[ToolCall]:
    """Some servers give no ids, or the same each time, and others refuse such a conversation."""
    taken = {"", *(call.id for message in request.messages for call in message.calls)}
    for call in calls:
        name = storable(call.id)
        while name in taken:
            name = fingerprint((request.seed, name))[:9]  # Mistral's templates want 9 characters.
        taken.add(name)
        yield ToolCall(name, storable(call.name), storable(call.arguments))
