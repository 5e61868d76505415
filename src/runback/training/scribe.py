"""From turns to examples. A completion is the ids that were sampled; only prompts are written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec import structs

from runback.core.chat import Message, Tool
from runback.core.prompts import render_block
from runback.core.sequences import shared_length
from runback.core.text import shorten
from runback.models.local.template import Template
from runback.tasks.reply import blocks
from runback.training.lessons import Example, Ids, Lesson
from runback.training.losses.loss import Teacher
from runback.training.rewards.reward import Reward
from runback.training.rollouts import Group, Turn

_HINTS = Path(__file__).with_suffix(".jinja")
_LONGEST_HINT = 2000


@dataclass(frozen=True, slots=True)
class Scribe:
    template: Template
    variables: dict[str, Any]
    """Of the chat template."""

    def prompt(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Ids:
        return tuple(self.template.encode(messages, self.variables, tools))

    def example(self, turn: Turn, prompt: Sequence[Message] | None = None) -> Example:
        """As it was sampled, or as the reply to another prompt."""
        assert turn.tokens
        ids = turn.tokens.prompt if prompt is None else self.prompt(prompt, turn.tools)
        return Example(prompt=ids, completion=turn.tokens.completion)

    def dictated(self, messages: Sequence[Message], text: str) -> Example:
        """For a reply that another model wrote, whose ids would be of no use to this one."""
        whole = tuple(self.template.encode(messages, self.variables, prefix=text))
        start = shared_length(self.prompt(messages), whole)
        end = () if self.template.end_token is None else (self.template.end_token,)
        return Example(prompt=whole[:start], completion=whole[start:] + end)

    def lesson(
        self,
        group: Group,
        advantages: Mapping[str, float],
        reward: Reward,
        teacher: Teacher | None = None,
        solution: str | None = None,
    ) -> Lesson:
        """`solution` is for the teacher, where no other rollout has passed."""
        examples = []
        for turn in group.turns:
            example = structs.replace(self.example(turn), advantage=advantages[turn.address])
            if blame := reward.blame(turn):
                marked = self._within(turn, [(blame.start, blame.end)])
                example = structs.replace(example, extras=tuple(blame.amount * m for m in marked))
            if teacher and example.advantage:
                example = self._hinted(example, turn, teacher, _solution(group, turn) or solution)
            examples.append(example)
        places = {turn.address: place for place, turn in enumerate(group.turns)}
        return Lesson(examples, [[places[t.address] for t in each] for each in group.rollouts])

    def _hinted(
        self, example: Example, turn: Turn, teacher: Teacher, solution: str | None
    ) -> Example:
        if not (text := turn.told if teacher.hint == "feedback" else solution):
            return example
        hint = render_block(_HINTS, teacher.hint, text=shorten(text, _LONGEST_HINT))
        *earlier, last = turn.prompt
        prompt = *earlier, structs.replace(last, content=f"{last.content}\n\n{hint}")
        taught = self._within(turn, _actions_in(turn)) if teacher.hint == "feedback" else ()
        return structs.replace(example, hinted=self.prompt(prompt, turn.tools), taught=taught)

    def _within(self, turn: Turn, spans: Sequence[tuple[int, int]]) -> tuple[bool, ...]:
        """Which tokens hold any of these characters. The reply's text may begin after reasoning."""
        assert turn.tokens
        ids, spelt = turn.tokens.completion, self.template.continuation
        offset = max(0, spelt(ids).rfind(turn.reply.content))
        ends = [len(spelt(ids[:count])) - offset for count in range(len(ids) + 1)]
        return tuple(
            any(start < max(after, before + 1) and before < end for start, end in spans)
            for before, after in pairwise(ends)
        )


def _solution(group: Group, turn: Turn) -> str | None:
    """Another's, so that a success is not its own example."""
    others = (each for each in group.rollouts if turn not in each and each[-1].passed)
    if not (rollout := next(others, None)):
        return None
    return rollout[-1].answer or "\n\n".join(each.reply.content for each in rollout)


def _actions_in(turn: Turn) -> list[tuple[int, int]]:
    """Its code blocks; or its native calls, which follow its text; or else all of it."""
    text = turn.reply.content
    if turn.reply.calls:
        return [(len(text), 10**9)]
    found = ((text.find(each.text), len(each.text)) for each in blocks(text) if each.mark)
    return [(start, start + size) for start, size in found if start >= 0] or [(0, len(text))]
