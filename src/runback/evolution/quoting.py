"""Whether an edit quotes the answers of the tasks that it was written from.

Texts are compared as words and numbers, so spacing, case and punctuation make no difference.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from runback.core.sequences import ngrams
from runback.evolution.trials import Key
from runback.feedback.leaks.copies import unusual_words

Words = tuple[str, ...]

_COPY, _WHOLE, _CUE = 12, 6, 5
"""So many words of an answer are a copy, or so many if they are all of it. Less is one only near
what names its task: an unusual word of the task's, or so many of its words in a row."""
_NEAR = 25
_COMMENT = re.compile(r"(?:^|[ \t])(?:#|//|--) .*", re.M)
_IDIOM = 3
"""What the answers of so many tasks share is no answer, but a technique."""


class Answers:
    def __init__(self, keys: Mapping[int, Key]) -> None:
        self._keys = keys
        self._runs: defaultdict[Words, set[int]] = defaultdict(set)
        self._short: defaultdict[int, set[Words]] = defaultdict(set)
        cues = {position: set(_cues(key)) for position, key in keys.items()}
        counts = Counter(cue for own in cues.values() for cue in own)
        self._cues = {cue: n for n, own in cues.items() for cue in own if counts[cue] == 1}
        for position, key in keys.items():
            self.add(position, key.answers)

    def add(self, position: int, answers: Iterable[str]) -> None:
        given = {line.strip() for line in self._keys[position].prompt.splitlines()}
        for answer in {each for text in answers for each in (text, _COMMENT.sub("", text))}:
            words = _words(" ".join(s for s in answer.splitlines() if s.strip() not in given))
            words = words or (_words(answer) if "\n" not in answer.strip() else ())
            whole = [words] if _WHOLE <= len(words) < _COPY else []
            for run in (*ngrams(words, _COPY), *whole):
                self._runs[run].add(position)
            if 0 < len(words) < _COPY:
                self._short[position].add(words)

    def quoted_in(self, text: str, before: str) -> str | None:
        """The id of a task whose answer the text has, and `before` had not."""
        known = set(self._quotes(_words(before)))
        new = (
            position
            for position, quote in self._quotes(_words(text))
            if (position, quote) not in known
        )
        return next((self._keys[position].id for position in new), None)

    def _quotes(self, words: Words) -> Iterator[tuple[int, Words]]:
        for length in range(_WHOLE, _COPY + 1):
            for run in ngrams(words, length):
                if 0 < len(owners := self._runs.get(run, ())) < _IDIOM:
                    yield min(owners), run
        for length in range(1, _CUE + 1):
            for start, run in enumerate(ngrams(words, length)):
                if (position := self._cues.get(run)) is None:
                    continue
                near = words[max(0, start - _NEAR) : start + length + _NEAR]
                for answer in sorted(self._short[position]):
                    if answer != run and answer in ngrams(near, len(answer)):
                        yield position, answer


def _cues(key: Key) -> Iterator[Words]:
    yield from ngrams(_words(key.prompt), _CUE)
    yield from ((word.lower(),) for word in unusual_words(key.prompt))
    if (
        not key.id.isdecimal()
        and len(named := _words(key.id)) <= _CUE
        and re.search(r"\d|/", key.id)
    ):
        yield named


def _words(text: str) -> Words:
    return tuple(re.findall(r"\w+", text.lower()))
