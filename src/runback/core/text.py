"""Text from users, models and programs, made safe to store, to quote and to show."""

import re
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MANY_TICKS = re.compile("`{40,}")
_BLOCK = re.compile(r"^(?P<fence>`{3,})\w*\n(?P<body>.*?)\n(?P=fence)$", re.M | re.S)


def storable(text: str) -> str:
    """`text` with lone surrogates, which UTF-8 cannot hold, written as escapes."""
    return text.encode(errors="backslashreplace").decode()


def storable_json(value: Any) -> Any:
    """The same for every text in a decoded JSON value, and for its keys."""
    if isinstance(value, dict):
        return {storable(key): storable_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable_json(item) for item in value]
    return storable(value) if isinstance(value, str) else value


def path_in(name: bytes) -> str:
    """A workspace's path, which may hold any byte. On Windows `os.fsdecode` would refuse some."""
    return name.decode(errors="surrogateescape")


def path_as_bytes(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


def shorten(text: str, limit: int) -> str:
    """`text`, or about `limit` characters of its two ends around a note of what was cut."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]} [{len(text) - 2 * half} characters cut] {text[len(text) - half :]}"


def one_line(text: str) -> str:
    """`text` on one line, with nothing left in it that a terminal would obey."""
    return printable(" ".join(text.split()))


def printable(line: str) -> str:
    """`line` with its spacing kept, and whatever a terminal would obey written as an escape."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], storable(line).expandtabs(4))


def fenced(text: str, language: str = "") -> str:
    """`text` in a Markdown fence that nothing in it can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def quote(text: str, limit: int) -> str:
    """About `limit` characters of what a program printed, fenced. The fence too stays short."""
    return fenced(_MANY_TICKS.sub(lambda run: f"[{len(run[0])} backticks]", shorten(text, limit)))


def unfenced(text: str) -> str:
    """`text` with each fenced block's body in its place, for a program to read."""
    return _BLOCK.sub(lambda block: block["body"], text)


def requote(text: str, block: str) -> str:
    """`text` with `block` in place of its last fenced one."""
    *_, last = _BLOCK.finditer(text)
    return text[: last.start()] + block + text[last.end() :]


def shorten_fenced(text: str, limit: int) -> str:
    """As `shorten`, for a text with fences: what stood inside one stays inside, and no more."""
    if len(text) <= limit:
        return text
    start, end = limit // 2, len(text) - limit // 2
    closing = opening = ""
    for block in _BLOCK.finditer(text):
        first, last = block.span("body")
        if first <= start and end <= last:
            break
        if block.start() <= start <= block.end():
            closing = f"\n{block['fence']}\n" if start > first else ""
            start = min(start, last) if closing else block.start()
        if block.start() <= end <= block.end():
            opening = f"\n{text[block.start() : first]}" if end < last else ""
            end = max(end, first) if opening else block.end()
    return f"{text[:start]}{closing} [{end - start} characters cut] {opening}{text[end:]}"
