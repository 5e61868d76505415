"""The forms in which a method asks for a reply, each with the way to read it."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import msgspec

from runback.core.text import shorten, storable, unfenced
from runback.tasks.reply import blocks

T = TypeVar("T")

LONGEST_PROSE = 2000
"""In characters. What a model says in one role is cut to this before another reads it."""
_MOST_OBJECTS = 100
"""So many opening braces are tried as the start of a JSON object."""

_NUMBER = r"[-+]?\d{1,9}(?:\.\d{1,9})?(?!\d)"
_BOTH_WAYS = re.compile(r'(?i)\byes"?(?: or |/)"?(?:verdict: )?no\b')
"""As in a reply that only repeats the instruction."""
_ITEM = re.compile(r"^ ?[*#]{0,4} ?(?:\d{1,2}[.):]|[-*•])\*{0,2}[ \t]+", re.M)
_CHANCE = re.compile(
    r"(?i)[ (*]{0,4}\bchance\b[ :*P,=]{1,8}(\d{1,3}(?:\.\d{1,9})?) ?(%?)[).*]{0,4}"
)


@dataclass(frozen=True, slots=True)
class Form(Generic[T]):
    """The form that a reply is asked to take, and how to read it."""

    instruction: str
    """It ends the prompt, and is said again after a reply that cannot be read."""
    read: Callable[[str], T | None]
    """It takes any text, and never raises."""


class Rating(NamedTuple):
    value: float
    reason: str


class Ruling(NamedTuple):
    yes: bool
    reason: str


class Option(NamedTuple):
    text: str
    chance: float


def words_in(reply: str) -> str:
    """All but its code blocks."""
    return shorten(_outside_fences(reply), LONGEST_PROSE)


def _ruling(reply: str) -> Ruling | None:
    words = _BOTH_WAYS.sub("", _outside_fences(reply))
    found = _labelled("verdict", r"(?:yes|no)\b", words) or re.findall(
        r"(?i)\A\W*(yes|no)\b(?! \w)", words
    )
    return Ruling(found[-1].lower() == "yes", words_in(reply)) if found else None


PROSE = Form("Reply in a few plain sentences, with no code.", lambda reply: words_in(reply) or None)
BARE = Form(
    "Reply with the answer alone, for a program to read.",
    lambda reply: shorten(unfenced(reply.strip()), LONGEST_PROSE) or None,
)
YES_OR_NO = Form('Give your reason, and end with "Verdict: yes" or "Verdict: no".', _ruling)


def number(label: str, low: int, high: int, *, whole: bool = False) -> Form[Rating]:
    """The last number with this label, or a reply that is only a number. It must be in range."""

    def read(reply: str) -> Rating | None:
        words = _outside_fences(reply)
        found = _labelled(label, _NUMBER, words) or re.findall(rf"\A\*?\*?({_NUMBER})\W*\Z", words)
        if not found or not low <= (value := float(found[-1])) <= high:
            return None
        return None if whole and not value.is_integer() else Rating(value, words_in(reply))

    ending = f'"{label}: N", where N is from {low} to {high}'
    return Form(f"Give your reason, and end with {ending}.", read)


def items(most: int) -> Form[list[str]]:
    """The first so many distinct items of a list. Lines below an item belong to it."""

    def read(reply: str) -> list[str] | None:
        parts = (" ".join(part.split()) for part in _ITEM.split(_outside_fences(reply))[1:])
        distinct = list(dict.fromkeys(filter(None, parts)))[:most]
        return [shorten(item, LONGEST_PROSE) for item in distinct] or None

    return Form(f"Reply with a numbered list of at most {most} items, with no code.", read)


def among(names: Collection[str], most: int) -> Form[list[str]]:
    """The first so many of these that a reply mentions."""

    def read(reply: str) -> list[str] | None:
        return list(dict.fromkeys(mentioned(names, reply)))[:most] or None

    return Form(f"Reply with at most {most}, each on a line of its own, spelt as above.", read)


def mentioned(names: Collection[str], text: str) -> list[str]:
    """Each time that one stands whole in the text's two ends, and is not part of a longer one."""
    text = shorten(text, 10 * LONGEST_PROSE)
    present = sorted((name for name in names if name and name in text), key=len, reverse=True)
    either = "|".join(map(re.escape, present))
    return re.findall(rf"(?<![\w-])(?:{either})(?![\w/]|\.\w)", text) if present else []


def options(most: int) -> Form[list[Option]]:
    """As `items`, likeliest first. One with no chance gets an even share, and all sum to 1."""
    listed = items(most)

    def chance_of(item: str) -> float:
        found = _CHANCE.search(item)
        return max(float(found[1]) / (100 if found[2] else 1), 0.01) if found else 1 / most

    def read(reply: str) -> list[Option] | None:
        said = ((_CHANCE.sub("", item), chance_of(item)) for item in listed.read(reply) or ())
        chances = {text: chance for text, chance in said if text}
        total = sum(chances.values())
        shares = (Option(text, chance / total) for text, chance in chances.items())
        return sorted(shares, key=lambda option: -option.chance) or None

    ending = 'End each with "Chance: P", its chance from 0 to 1 of being right.'
    return Form(f"{listed.instruction} {ending}", read)


def record(kind: type[T], example: str) -> Form[T]:
    """The last JSON object that fits this type, fenced or not.

    The example's texts of several words are placeholders. An object that keeps one is an echo.
    """
    placeholders = [re.escape(text) for text in example.split('"')[1::2] if " " in text]

    def read(reply: str) -> T | None:
        found, end = None, 0
        for _ in range(_MOST_OBJECTS):
            if (start := reply.find("{", end)) < 0:
                break
            try:
                value, end = json.JSONDecoder(strict=False).raw_decode(reply, start)
                text = json.dumps(value, allow_nan=False, ensure_ascii=False)
                text.encode()  # To be stored.
                if not any(re.search(rf'"{each}\.?"', text, re.I) for each in placeholders):
                    found = msgspec.convert(value, kind, strict=False)
            except (ValueError, RecursionError):
                end = start + 1
        return found

    return Form(f"Reply with one JSON object of this form:\n{example}", read)


def code(language: str, *aliases: str) -> Form[str]:
    """The last block in this language, or else the last that names none."""

    def read(reply: str) -> str | None:
        fenced = [block for block in blocks(reply) if block.mark]
        named = [block for block in fenced if block.language in (language, *aliases)]
        chosen = named or [block for block in fenced if not block.language]
        return storable(chosen[-1].text) if chosen else None

    return Form(f"Reply with the code in one ```{language} code block.", read)


def _outside_fences(reply: str) -> str:
    return "\n\n".join(block.text for block in blocks(reply) if not block.mark).strip()


def _labelled(label: str, value: str, words: str) -> list[str]:
    """As in "Score: 4", "a score of 4" and "the score of this attempt is 4"."""
    link = r"(?:(?: (?:of|for)(?: [a-z]{1,12}){1,4})? is| of)?"
    return re.findall(rf"(?i)\b{label}\b{link}[ \t*_:=`\"'\n]{{1,12}}({value})", words)
