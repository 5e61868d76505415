"""Finding the stretches of a remark that copy a secret text, in any programming language.

Texts are compared as tokens, so spacing, line breaks, case and quotation marks make no difference.
Every comparison is of short runs in a set, so the time is linear.
"""

import re
from collections.abc import Iterator

from runback.core.sequences import ngrams

Span = tuple[int, int]
Tokens = tuple[str, ...]

_COPY, _RENAMED_COPY, _SHORTEST_LINE = 5, 7, 3
"""In tokens. Less than this is a hint: `abs(x)` is four."""

_TOKEN = re.compile(r"""\w+|[^\w\s`'"\\\u2018-\u201d]""")
_LITERAL = re.compile(r"""(?<!\w)[bfru]?(["'])((?:(?!\1).){1,200})\1(:?)""")
_LEAD = re.compile(r"^[ \t+-]*(?:return\b|\w+: |#|//)?|;\s*$")
_COMMENT = re.compile(r"(?:#|//|--) ?(\w.{7,})")
_UNUSUAL = re.compile(
    r"""[^\W_]_+[^\W_] | [a-z][A-Z] | ^(?!DISTINCT|INTERSECT)[A-Z]{8}
    | ^(?=\w{3})\w*\d\w*\d | ^(?=\w{5})\D+\d""",
    re.X,
)
_OPERATORS = {*"()[]{}=<>+*/%&|^!", "select", "from", "join", "where", "group", "order", "by"}
_KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        """and as break by case class const continue def distinct elif else except false fn for from
        function group having if import in is join lambda let limit new none not null on or order
        return select true union var where while with yield""",
    )
)


def copies(remark: str, secret: str, known: str) -> Iterator[Span]:
    """Where the remark has something of the secret that `known` has not. They may overlap."""
    found = list(_TOKEN.finditer(remark))
    said, hidden, seen = _tokens(remark), _tokens(secret), _tokens(known)

    def stretch(start: int, length: int) -> Span:
        return found[start].start(), found[start + length - 1].end()

    wanted = {*ngrams(hidden, _COPY), *_short_pieces(secret)}
    for length in range(1, _COPY + 1):
        if leaks := wanted.intersection(ngrams(said, length)).difference(ngrams(seen, length)):
            yield from (
                stretch(n, length) for n, r in enumerate(ngrams(said, length)) if r in leaks
            )

    shapes = list(_shapes(said))
    if alike := set(filter(None, shapes)).intersection(_shapes(hidden)):
        alike.difference_update(_shapes(seen))
        yield from (stretch(n, _RENAMED_COPY) for n, shape in enumerate(shapes) if shape in alike)


def unusual_words(text: str) -> set[str]:
    """Names and numbers that nobody writes by chance: `max_so_far`, `isOpen`, 86400."""
    return {word for word in re.findall(r"\w+", text) if len(word) > 15 or _UNUSUAL.search(word)}


def _tokens(text: str) -> Tokens:
    return tuple(token.lower() for token in _TOKEN.findall(text))


def _short_pieces(secret: str) -> Iterator[Tokens]:
    """Those that are telling though they are short: a line, a string, a comment, a name."""
    for line in secret.split("\n"):
        for piece in map(_tokens, (line, _LEAD.sub("", line))):
            if len(piece) >= _SHORTEST_LINE and any(map(str.isalnum, piece)):
                yield piece
    for _, content, is_a_key in _LITERAL.findall(secret):
        if not is_a_key and re.search(r"\w{4}|\d\d", content):
            yield _tokens(content)
    yield from map(_tokens, _COMMENT.findall(secret))
    yield from ((word.lower(),) for word in unusual_words(secret))


def _shapes(tokens: Tokens) -> Iterator[Tokens]:
    """Each run with its variables numbered in order, so that renaming them changes nothing.

    It is empty for a run with few operators, since any prose is a row of variables.
    """
    neighbours = zip(("", *tokens), tokens, (*tokens[1:], ""), strict=False)
    free = [_is_variable(*each) for each in neighbours]
    for start, run in enumerate(ngrams(tokens, _RENAMED_COPY)):
        if sum(token in _OPERATORS for token in run) < 2:
            yield ()
            continue
        names: dict[str, str] = {}
        yield tuple(
            names.setdefault(token, f"${len(names)}") if free[index] else token
            for index, token in enumerate(run, start)
        )


def _is_variable(before: str, token: str, after: str) -> bool:
    """What is called, or is an attribute, is mostly a library's and cannot be renamed."""
    return token.isidentifier() and token not in _KEYWORDS and before != "." and after != "("
