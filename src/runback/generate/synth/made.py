"""A new task as it will be stored, and the rules that keep its files inside its folder."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import Struct

from runback.core.errors import BadInput
from runback.core.files import writing
from runback.core.records import fingerprint, to_json
from runback.core.verdict import Result, Verdict
from runback.core.windows import is_misread
from runback.generate.audit.findings import Finding
from runback.tasks.formats.synthesized import FOLDERS, ROWS
from runback.tasks.load import load_tasks
from runback.tasks.problem import Problem

MOST_FILES, MOST_BYTES = 500, 32 << 20
_LONGEST_PATH, _DEEPEST = 200, 16


class Flaw(Exception):
    """What is wrong with a candidate. The pipeline has it repaired, or drops it."""

    def __init__(self, reason: str, feedback: str = "", findings: Sequence[Finding] = ()) -> None:
        """The `reason` is a few fixed words, by which drops are counted.

        It has `findings` if it is the audit's.
        """
        super().__init__(reason)
        self.reason, self.feedback, self.findings = reason, feedback, findings

    def __str__(self) -> str:
        return f"{self.reason}: {self.feedback}" if self.feedback else self.reason


@contextmanager
def about(subject: str) -> Iterator[None]:
    """So that a line of `dropped.jsonl` says which function or task it is about."""
    try:
        yield
    except Flaw as flaw:
        raise Flaw(flaw.reason, f"{subject}\n{flaw.feedback}".strip(), flaw.findings) from None


def failure_in(verdict: Verdict) -> str:
    """The first, as a flaw's feedback."""
    first = next((each for each in verdict.results if each.status != "passed"), Result("passed"))
    facts = {"input": first.input, "expected": first.expected, "actual": first.actual}
    lines = [f"{name}: {value}" for name, value in facts.items() if value]
    words = [first.name, *lines, first.error, verdict.error, verdict.output]
    return "\n".join(dict.fromkeys(filter(None, words))) or verdict.status


class Made(Struct, frozen=True, kw_only=True):
    name: str
    """A few words for its id."""
    row: dict[str, Any] | None = None
    """In any format that runback reads, less its `id`. Without one, it is a Harbor task."""
    files: dict[str, bytes] = {}
    """Those of the Harbor task, or those that the row names, in folders beside its file."""

    @property
    def id(self) -> str:
        """It follows from the content, so no two tasks share one, whatever their seeds."""
        words = re.sub(r"[^a-z0-9_]+", "-", self.name.lower())[:60].strip("-")
        return f"{words or 'task'}-{fingerprint(self)[:8]}"

    @property
    def line(self) -> bytes:
        fields = to_json({name: v for name, v in (self.row or {}).items() if name != "id"})
        return f'{{"id":"{self.id}",{fields[1:]}\n'.encode()


def read_back(made: Made, folder: Path) -> Problem:
    """Write it into this empty folder, and read it as any command would. Raises `Flaw`."""
    check_paths(made.files)
    if sum(map(len, made.files.values())) > MOST_BYTES:
        raise Flaw("too large", f"a task's files are limited to {MOST_BYTES >> 20} MB")
    if made.row is None:
        write_files(made.files, path := folder / made.id)
    else:
        if stray := next((name for name in made.files if not _is_on_a_shelf(name)), None):
            raise Flaw("bad path", f"{stray!r} must be in a folder of its own")
        write_files({**made.files, ROWS: made.line}, folder)
        path = folder / ROWS
    try:
        return load_tasks(path)[0]
    except BadInput as error:
        said = str(error).replace(f"{path}, line 1: ", "").replace(f"{folder}/", "")
        raise Flaw("malformed", said) from None


def check_paths(names: Iterable[str]) -> None:
    """Only plain files are ever written, so a path that passes cannot lead out of its folder."""
    paths = set(names)
    if len(paths) > MOST_FILES:
        raise Flaw("too large", f"a task is limited to {MOST_FILES} files")
    for name in sorted(paths):
        parts = name.split("/")
        if (
            {"", ".", ".."} & set(parts)
            or "\\" in name
            or not name.isprintable()
            or is_misread(name)
        ):
            raise Flaw("bad path", f"{name!r:.80} must be a plain path inside the task's folder")
        if len(name.encode()) > _LONGEST_PATH or len(parts) > _DEEPEST:
            raise Flaw("bad path", f"{name!r:.80} is too long")
        if clash := paths & set(map(str, PurePosixPath(name).parents)):
            raise Flaw("bad path", f"{min(clash)!r} cannot be both a file and a folder")


def write_files(files: dict[str, bytes], folder: Path) -> None:
    """None of them may exist."""
    for name, content in files.items():
        with writing(path := folder / name):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(content)
            if is_script(path, content):
                path.chmod(0o755)


def is_script(path: Path, content: bytes) -> bool:
    return path.suffix == ".sh" or content.startswith(b"#!")


def _is_on_a_shelf(name: str) -> bool:
    shelf, _, rest = name.partition("/")
    return bool(rest) and shelf != FOLDERS and "." not in shelf
