"""Where a Dockerfile names other images, so that they can be found first, or replaced."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from runback.core.errors import SandboxFault

_LARGEST = 1 << 20
_ESCAPE = re.compile(r"(?i)(?:#[ \t]*\w+[ \t]*=.*\n)*?#[ \t]*escape[ \t]*=[ \t]*`")
_HEREDOC = re.compile(r"""\d*<<-?(["']?)([^<\s"']+)\1""")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
_SOURCE = re.compile(r"--(?:mount=(?:\S*,)?)?from=([^,\s]+)")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?([-+])([^{}]*))?\})")


class _Mention(NamedTuple):
    start: int
    end: int
    image: str


class Dockerfile:
    def __init__(self, text: str) -> None:
        self._text = text
        self._mentions = list(_mentions(text))

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise SandboxFault(f"there is no {path}")
        with path.open("rb") as file:
            content = file.read(_LARGEST + 1)
        if len(content) > _LARGEST:
            raise SandboxFault(f"{path} is larger than 1 MB")
        if b"\0" in content:
            raise SandboxFault(f"{path} is not UTF-8 text")
        return cls(content.decode("utf-8-sig", "surrogateescape"))

    @property
    def images(self) -> list[str]:
        """Those of `FROM`, `COPY --from` and `RUN --mount`, but for its own stages."""
        return list(dict.fromkeys(mention.image for mention in self._mentions))

    def using(self, others: Mapping[str, str]) -> bytes:
        """Its text, with each of its `images` replaced."""
        pieces, done = [], 0
        for start, end, image in self._mentions:
            pieces += [self._text[done:start], others[image]]
            done = end
        return "".join([*pieces, self._text[done:]]).encode(errors="surrogateescape")


def _mentions(text: str) -> Iterator[_Mention]:
    arguments: dict[str, str] = {}
    stages, started = {"scratch"}, False
    for keyword, *words in instructions_in(text):
        flags = next((n for n, word in enumerate(words) if not word.text.startswith("--")), 0)
        match keyword.text.upper():
            case "ARG" if not started:
                for name, _, value in (word.text.partition("=") for word in words):
                    arguments[name] = _expand(value, arguments)
            case "FROM" if words:
                started = True
                base, *alias = words[flags:]
                if (image := _expand(base.text, arguments)).lower() not in stages:
                    yield _Mention(base.start, base.start + len(base.text), image)
                stages.update(word.text.lower() for word in alias[1:])
            case "COPY" | "RUN":
                for word in words[:flags]:
                    if source := _SOURCE.match(word.text):
                        image = _expand(source[1], arguments)
                        if image.lower() not in stages and not image.isdecimal():
                            start, end = source.span(1)
                            yield _Mention(word.start + start, word.start + end, image)


class _Word(NamedTuple):
    start: int
    text: str


def instructions_in(text: str) -> Iterator[list[_Word]]:
    """A here-document is passed over: Python's `from` in one is no instruction."""
    escape = "`" if _ESCAPE.match(text) else "\\"
    words: list[_Word] = []
    terminators: list[str] = []
    for line in re.finditer(r".+", text):
        content = line[0].rstrip()
        if terminators:
            if content.lstrip("\t") == terminators[0]:
                del terminators[0]
        elif content and not content.lstrip().startswith("#"):
            end = line.start() + len(content.removesuffix(escape))
            words += [_Word(w.start(), w[0]) for w in _WORD.finditer(text, line.start(), end)]
            if words and not content.endswith(escape):
                if words[0].text.upper() in ("RUN", "COPY", "ADD"):
                    terminators = [m[2] for word in words if (m := _HEREDOC.fullmatch(word.text))]
                yield words
                words = []
    if words:
        yield words


def _expand(word: str, arguments: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        own = arguments.get(found[1] or found[2], "")
        return {"-": own or found[4], "+": own and found[4]}.get(found[3], own)

    with suppress(ValueError):
        word = "".join(shlex.split(word[:1024]))
    return _VARIABLE.sub(value, word)[:1024]
