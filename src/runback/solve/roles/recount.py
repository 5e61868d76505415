"""A trajectory as text, for a model that looks at it from outside."""

from collections.abc import Sequence

from runback.core.chat import Message, last_reply_at
from runback.core.steps import Step, Trajectory
from runback.core.text import fenced, quote, shorten
from runback.core.verdict import Verdict
from runback.feedback.tests import account, most_informative

LONGEST_ANSWER, LONGEST_STORY = 12_000, 12_000
"""In characters."""
_SHORTEST_PART = 200


def task_of(path: Trajectory) -> str:
    """As the model was given it."""
    return path.steps[0].messages[-1].content


def work_of(path: Trajectory) -> str:
    """What there is to judge: every turn in a world, and otherwise the latest answer."""
    if (latest := path.attempt) is None:
        return "Nothing has been done yet."
    if latest.state is not None:
        return story_of(path.steps[1:])
    return quote(latest.answer or latest.messages[0].content, LONGEST_ANSWER)


def story_of(steps: Sequence[Step]) -> str:
    """Numbered turns. All are shortened alike to fit; past that, those in the middle go."""
    turns = [step for step in steps if step.messages]
    most = LONGEST_STORY // (2 * _SHORTEST_PART)
    skipped = max(len(turns) - most, 0)
    room = LONGEST_STORY // (2 * max(len(turns) - skipped, 1))
    told = [turn_of(step, room) for step in turns[: most // 4] + turns[most // 4 + skipped :]]
    if skipped:
        told.insert(most // 4, f"[{skipped} steps are left out.]")
    return "\n\n".join(told)


def failures_in(verdict: Verdict, room: int = 1500) -> str:
    """What went wrong, in about so many characters; empty if nothing did."""
    if verdict.passed:
        return ""
    worst = [account(verdict.results[n]) for n in most_informative(verdict.results)[:2]]
    said = "\n\n".join(filter(None, [*worst, verdict.error]))
    heading = f"It ended in: {verdict.status.replace('_', ' ')}."
    return f"{heading}\n{quote(said, room)}" if said else heading


def turn_of(step: Step, room: int) -> str:
    if not step.is_reply:
        return f"The agent was told:\n{quote(step.messages[0].content, room)}"
    at = last_reply_at(step.messages)
    reply, seen = step.messages[at], step.messages[at + 1 :] or step.messages[:at]
    text = f"Turn {step.turn}. The agent wrote:\n{fenced(shorten(written_in(reply), room))}"
    if not (result := "\n".join(message.content for message in seen)):
        return text
    return f"{text}\n{'Before that' if at else 'Then'} it saw:\n{quote(result, room)}"


def written_in(reply: Message) -> str:
    """Its text and its native calls."""
    calls = (f"{call.name} {call.arguments}" for call in reply.calls)
    return "\n".join(filter(None, [reply.content, *calls]))


def seen_in(turn: Step) -> str:
    """What the world said to its actions."""
    return "\n".join(message.content for message in turn.messages[1:]) if turn.acted else ""
