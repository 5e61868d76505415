"""The manual's pages, read as GitHub reads them: their blocks of code, links and anchors."""

import re
import shlex
from collections import Counter
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

PROJECT = Path(__file__).parents[2]
GUIDES = sorted(PROJECT.glob("docs/guides/*.md"))
REFERENCE = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])


@cache
def _tokens(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page: Path, *languages: str) -> list[Token]:
    return [each for each in _tokens(page) if each.type == "fence" and each.info in languages]


def relative_links(page: Path) -> list[str]:
    parts = (part for each in _tokens(page) for part in each.children or ())
    targets = (part.attrs.get("href") or part.attrs.get("src") for part in parts)
    return [target for target in targets if target and "://" not in target]


def anchors(page: Path) -> set[str]:
    titles = (b.content for a, b in pairwise(_tokens(page)) if a.type == "heading_open")
    slugs = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def runback_commands(script: str) -> list[list[str]]:
    """The arguments of each, whether it starts a line or follows a `--`."""
    script = re.sub(r"(?ms)<<'END'$.*?^END$", "", script).replace("\\\n", "")
    commands = []
    for start in re.finditer(r"(?m)(?:^|-- )runback ", script):
        rest = re.sub(r"(?m)(^|\s)# .*", "", script[start.end() :])
        words = shlex.shlex(rest, posix=True, punctuation_chars="\n|&;<>")
        words.whitespace, words.whitespace_split, words.commenters = " ", True, ""
        commands.append([*takewhile(lambda word: word.strip("\n|&;<>"), words)])
    return commands
