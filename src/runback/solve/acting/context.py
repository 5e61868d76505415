"""Keeping a conversation within the model's window: the task stays, and the oldest steps go.

Half of them go at once, and stay gone, so between cuts each prompt begins with the one before,
which a provider's cache needs.
"""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, groupby

from msgspec.structs import replace

from runback.core.chat import Message, Reply, Request, Tool, ToolCall, last_reply_at
from runback.core.errors import WindowFull
from runback.core.run import Run
from runback.core.steps import Cut, Step, Trajectory
from runback.core.text import shorten, shorten_fenced
from runback.models.tokens import likely_input, most_output

_SHORTEST = 100
"""A text cut to fewer characters is of no use."""


async def ask_within_window(
    run: Run, path: Trajectory, tools: tuple[Tool, ...]
) -> tuple[Reply, Cut]:
    """Raises `WindowFull` if even the task and the stump of the latest step are refused."""
    longest_reply, window = most_output(run.sampling), run.loop.window
    every = _ever_tighter(path.steps, Cut(max(step.cut.dropped for step in path.steps)))
    # To drop a step that is pinned or empty changes nothing, and is not worth another call.
    cuts = (next(alike) for _, alike in groupby(every, partial(shown, path.steps)))
    cut, asked_again = next(cuts), False
    for tighter in cuts:
        messages = shown(path.steps, cut)
        if not window or likely_input(Request(messages, tools=tools)) + longest_reply <= window:
            try:
                reply = await run.ask(messages, tools)
            except WindowFull:
                pass
            else:
                # A reply that is cut off before its own limit has met the end of the window.
                squeezed = reply.finish == "length" and reply.usage.output_tokens < longest_reply
                if asked_again or not squeezed:
                    return reply, cut
                asked_again = True
        cut = tighter
    return await run.ask(shown(path.steps, cut), tools), cut


def prompt_of(steps: Sequence[Step]) -> tuple[Message, ...]:
    """Exactly what the model was sent for the reply at the end of this path."""
    if steps[-1].resent is None:
        return shown(steps[:-1], steps[-1].cut)
    exchange: tuple[Message, ...] = ()
    for step in steps:
        if step.resent is not None:
            exchange = exchange[: step.resent] + step.messages
    return exchange[: last_reply_at(exchange)]


def shown(steps: Sequence[Step], cut: Cut) -> tuple[Message, ...]:
    messages = list(steps[0].messages)
    pinned = [n for n, step in enumerate(steps) if step.pinned][-1:]
    spared = [steps[n] for n in pinned if n <= cut.dropped]
    rest = _messages([*spared, *steps[1 + cut.dropped :]])
    replies = sum(step.is_reply for step in steps[: 1 + cut.dropped])
    if replies and steps[0].state is not None:
        note = f"[Your first {replies} turns are left out. What you did in them stands.]"
        rest.insert(0, Message("user", note))
    for message in rest:
        message = _shortened(message, cut.longest) if cut.longest else message
        if message.role == messages[-1].role != "tool":  # Some templates insist on taking turns.
            texts = filter(None, [messages.pop().content, message.content])
            message = replace(message, content="\n\n".join(texts))
        messages.append(message)
    return tuple(messages)


def _ever_tighter(steps: Sequence[Step], cut: Cut) -> Iterator[Cut]:
    """This cut; then each with about half the text, down to the latest reply; then that cut."""
    yield cut
    rest, dropped = steps[1:], cut.dropped
    sizes = [likely_input(Request(step.messages)) for step in rest]
    while starts := [n for n in range(dropped + 1, len(rest)) if rest[n].is_reply]:
        half = sum(sizes[dropped:]) / 2
        dropped = next((n for n in starts if sum(sizes[n:]) <= half), starts[-1])
        yield Cut(dropped)
    left = _messages(rest[dropped:])
    texts = chain((m.content for m in left), (c.arguments for m in left for c in m.calls))
    longest = max(map(len, texts), default=0)
    while (longest := longest // 2) >= _SHORTEST:
        yield Cut(dropped, longest)


def _messages(steps: Sequence[Step]) -> list[Message]:
    return [message for step in steps for message in step.messages]


def _shortened(message: Message, longest: int) -> Message:
    def brief(call: ToolCall) -> ToolCall:
        """Its arguments must stay a JSON object."""
        if len(call.arguments) <= longest:
            return call
        arguments = call.parsed()
        for name, value in arguments.items():
            text = value if isinstance(value, str) else json.dumps(value)
            arguments[name] = shorten(text, longest) if len(text) > longest else value
        return replace(call, arguments=json.dumps(arguments, ensure_ascii=False))

    calls = tuple(map(brief, message.calls))
    cut = shorten if message.role == "assistant" else shorten_fenced
    return replace(message, content=cut(message.content, longest), calls=calls)
