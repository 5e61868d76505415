"""Messages to token ids, and token ids to text, by the model's own chat template."""

import json
import re
import uuid
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from runback.core.chat import Message, Tool, ToolCall
from runback.core.chat_dicts import message_as_dict, tool_as_dict
from runback.core.errors import BadInput
from runback.core.text import one_line, storable
from runback.models.attempt import no_prefixes
from runback.models.local.calls import split_calls

_SEAM = uuid.uuid4().hex
_REPLY = uuid.uuid4().hex


class Template:
    """Only the template writes control tokens; what a message spells out stays text.

    Otherwise a program that printed `<|im_end|>` would end the turn and could forge the next.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self.end_token: int | None = tokenizer.eos_token_id
        # Some models do not flag their role markers as special, but their templates name them.
        controls = [
            token.content
            for token in tokenizer.added_tokens_decoder.values()
            if token.special
            or (token.content.strip() and token.content in str(tokenizer.chat_template))
        ]
        spellings = "|".join(map(re.escape, controls)) or "(?!)"
        self._control_start = re.compile(f"(?={spellings}).", re.DOTALL)
        self._thinks = "</think>" in controls

    def encode(
        self,
        messages: Sequence[Message],
        variables: dict[str, Any],
        tools: Sequence[Tool] = (),
        prefix: str = "",
    ) -> list[int]:
        chat = self._seamed([message_as_dict(message) for message in messages])
        text = self._opening(chat, variables, prefix)
        if tools:
            offered = {**variables, "tools": self._seamed([tool_as_dict(tool) for tool in tools])}
            without, text = text, self._opening(chat, offered, prefix)
            if text == without:
                raise BadInput("the model's chat template has no tools: use --tool-calls text")
        first, *rest = storable(text).split(_SEAM)
        return self._ids(first) + [token for piece in rest for token in self._continuing(piece)]

    def calls(
        self, prompt: Sequence[int], completion: Sequence[int], text: str, tools: Sequence[Tool]
    ) -> tuple[str, tuple[ToolCall, ...]]:
        """What is left of a reply's `text`, and its calls. Those that do not parse stay text."""
        if not getattr(self._tokenizer, "response_template", None):
            return split_calls(text)
        try:
            said = self._tokenizer.parse_response(
                list(completion), prefix=list(prompt), tools=[tool_as_dict(tool) for tool in tools]
            )
            functions = [call["function"] for call in said.get("tool_calls") or ()]
            calls = tuple(ToolCall("", f["name"], json.dumps(f["arguments"])) for f in functions)
        except Exception:  # The parser is the model's own, and its input is whatever was sampled.
            return text, ()
        return (str(said.get("content") or "") if calls else text), calls

    def decode(self, prompt: Sequence[int], completion: Sequence[int]) -> tuple[str, str]:
        """The reply's text, and the reasoning that came before it between `<think>` tokens."""
        if not self._thinks:
            return self._text(completion), ""
        start, end = self._ids("<think>"), self._ids("</think>")[0]
        if end in completion:
            cut = completion.index(end)
        elif start[0] in [*prompt[-2:], *completion[:1]] and end not in prompt[-2:]:
            cut = len(completion)  # Cut short while it was thinking.
        else:
            return self._text(completion), ""
        reasoning = self._text(completion[:cut]).strip().removeprefix("<think>")
        return self._text(completion[cut + 1 :]).lstrip("\n"), reasoning.strip()

    def continuation(self, ids: Sequence[int]) -> str:
        """The text of `ids` in mid-reply, where SentencePiece must not drop a leading space."""
        return self._text([*self._lead, *ids]).lstrip(" ").removeprefix("a")

    @cached_property
    def pieces(self) -> list[str]:
        """The text of each token in mid-reply, by id. A control token has none."""
        return [self.continuation([token]) for token in range(len(self._tokenizer))]

    @cached_property
    def _lead(self) -> list[int]:
        return self._ids("a")

    def _opening(self, chat: list[dict[str, Any]], variables: dict[str, Any], prefix: str) -> str:
        """The text up to where the model writes."""
        if not prefix:
            return self._render(chat, variables, add_generation_prompt=True)
        # A finished reply shows where the text of one goes: past the thinking, in the right
        # channel. The prefix itself is kept from the template, which may trim or split it.
        finished = [*chat, {"role": "assistant", "content": _REPLY}]
        text = self._render(finished, variables, add_generation_prompt=False)
        if _REPLY not in text:
            raise no_prefixes("the model", "its chat template leaves the last reply out")
        return text.partition(_REPLY)[0] + str(self._seamed(prefix))

    def _render(
        self, chat: list[dict[str, Any]], variables: dict[str, Any], *, add_generation_prompt: bool
    ) -> str:
        options = {"add_generation_prompt": add_generation_prompt, "tokenize": False}
        try:
            return str(self._tokenizer.apply_chat_template(chat, **options, **variables))
        except Exception as error:  # A template is a program, and raises what it likes.
            raise BadInput(f"the model's chat template failed: {one_line(str(error))}") from error

    def _seamed(self, value: Any) -> Any:
        """With a seam after the first character of each spelt-out control token: its two sides
        are tokenised apart. Without one, the ids are exactly those of `apply_chat_template`.
        """
        if isinstance(value, dict):
            return {self._seamed(key): self._seamed(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._seamed(item) for item in value]
        if isinstance(value, str):
            return self._control_start.sub(rf"\g<0>{_SEAM}", value)
        return value

    def _continuing(self, text: str) -> list[int]:
        """The ids of `text` without the space that SentencePiece puts at the start of an input."""
        lead, ids = self._ids("\n"), self._ids("\n" + text)
        return ids[len(lead) :] if ids[: len(lead)] == lead else self._ids(text)

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _text(self, ids: Sequence[int]) -> str:
        # The "clean-up" deletes spaces before punctuation, which changes programs.
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return str(self._tokenizer.decode(list(ids), **options))
