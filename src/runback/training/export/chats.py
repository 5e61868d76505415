"""TRL's conversational formats: replies to imitate, and pairs of a better and a worse."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from runback.core.chat import Message
from runback.core.chat_dicts import message_as_dict, tool_as_dict
from runback.core.records import fingerprint
from runback.training.export.pool import Pooled
from runback.training.rollouts import Turn

Row = dict[str, Any]


def sft_rows(pooled: Pooled) -> Iterator[Row]:
    """A row for each reply, so that its prompt is just what was sent, and is not trained on."""
    for turn in _distinct(_good(pooled)):
        yield _opening(pooled, turn, turn) | {"completion": [message_as_dict(turn.reply)]}


def dpo_rows(pooled: Pooled) -> Iterator[Row]:
    """Each reply that failed is rejected once, for one that passed after the same prompt.

    A written answer stands by itself, so one that came after another prompt will also do.
    """
    good, leading = _distinct(_good(pooled)), _leading_to_a_pass(pooled)
    cleared = {_likeness(turn) for turn in pooled.group.turns if turn.address in leading}
    rivals = defaultdict(list)
    for turn in good:
        rivals[_setting(turn)].append(turn)
    written = [turn for turn in good if not turn.in_a_world]
    judged = (turn for turn in _own(pooled) if turn.in_a_world or turn.verdict)
    bad = (turn for turn in judged if _likeness(turn) not in cleared)
    for number, rejected in enumerate(_distinct(bad)):
        is_answer = not rejected.in_a_world and rejected.answer is not None
        better = rivals.get(_setting(rejected)) or (written if is_answer else [])
        if better := [turn for turn in better if _gist(turn.reply) != _gist(rejected.reply)]:
            chosen = better[number % len(better)]
            yield _opening(pooled, rejected, chosen) | {
                "chosen": [message_as_dict(chosen.reply)],
                "rejected": [message_as_dict(rejected.reply)],
            }


def _own(pooled: Pooled) -> list[Turn]:
    return [turn for turn in pooled.group.turns if turn.address in pooled.sources]


def _good(pooled: Pooled) -> list[Turn]:
    """Not one that was cut off, which a trainer would teach the model to end there."""
    leading = _leading_to_a_pass(pooled)
    sound = (turn for turn in _own(pooled) if turn.finish == "stop" and not turn.slipped)
    return [turn for turn in sound if turn.address in leading]


def _leading_to_a_pass(pooled: Pooled) -> set[str]:
    """In a world, every turn on the way did some of the work. A written answer did all of it."""
    group = pooled.group
    passes = (turn for turn in group.turns if turn.passed)
    return {
        each.address
        for turn in passes
        for each in (group.path_to(turn) if turn.in_a_world else [turn])
    }


def _distinct(turns: Iterable[Turn]) -> list[Turn]:
    first: dict[tuple[str, str], Turn] = {}
    for turn in turns:
        first.setdefault(_likeness(turn), turn)
    return list(first.values())


def _likeness(turn: Turn) -> tuple[str, str]:
    return _setting(turn), _gist(turn.reply)


def _setting(turn: Turn) -> str:
    return fingerprint(([_gist(message) for message in turn.prompt], turn.tools))


def _gist(message: Message) -> str:
    """Without the ids of calls, which differ each time."""
    calls = [(call.name, call.arguments) for call in message.calls]
    return fingerprint((message.role, message.content, calls))


def _opening(pooled: Pooled, turn: Turn, other: Turn) -> Row:
    tools = [tool_as_dict(tool) for tool in turn.tools]
    return {
        "task_id": pooled.group.task_id,
        "oracle_assisted": any(pooled.sources[each.address].assisted for each in (turn, other)),
        "prompt": [message_as_dict(message) for message in turn.prompt],
        # As text, or a table would give each schema the properties of all the others.
        **({"tools": json.dumps(tools)} if tools else {}),
    }
