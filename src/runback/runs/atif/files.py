"""Reading ATIF files and those that they refer to, without leaving a folder."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from runback.core.chat import DEEPEST, nested_beyond
from runback.core.errors import BadInput, refuse_newer
from runback.runs.atif.records import FORMAT_VERSION, Document

LARGEST_FILE = 256 << 20
"""In bytes."""

T = TypeVar("T")


class NotAtif(BadInput):
    """A file is JSON of some other kind."""


def within(folder: Path, path: Path) -> Path | None:
    """Its real path, if that is a regular file's in the folder."""
    try:
        real = Path(os.path.realpath(path))
    except ValueError:
        return None
    return real if real.is_relative_to(os.path.realpath(folder)) and os.path.isfile(real) else None


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise BadInput(f"{path} is over {LARGEST_FILE >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def read_json(path: Path) -> Any:
    """As Python's and JavaScript's writers leave it: NaN becomes null, and half a character `?`."""
    try:
        value = json.loads(read_bytes(path), parse_constant=lambda _: None)
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
        return json.loads(text.encode(errors="replace"))
    except RecursionError:
        raise BadInput(f"{path} is nested too deeply") from None
    except ValueError as error:
        raise BadInput(f"{path} is not valid JSON: {error}") from None


def read_as(kind: type[T], value: object, path: Path) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise BadInput(f"{path}: {str(error).replace('$.', '')}") from None


def read_document(path: Path) -> Document:
    value = read_json(path)
    fields = value if isinstance(value, dict) else {}
    version = str(fields.get("schema_version"))
    if not (version.startswith("ATIF") or fields.keys() >= {"agent", "steps"}):
        raise NotAtif(f"{path} is not ATIF: it has no `agent` and `steps`")
    if version.startswith("ATIF") and not re.match(r"ATIF-v1\b", version):
        raise BadInput(f"{path} is {version:.40}, and only ATIF-v1 can be read")
    match fields:
        case {"extra": {"runback": {"format_version": found}}}:
            refuse_newer(found, FORMAT_VERSION, path)
    document = read_as(Document, fields, path)
    entries = (entry for each in _with_embedded(document) for entry in each.steps)
    if any(nested_beyond(c.arguments, DEEPEST) for e in entries for c in e.tool_calls or ()):
        raise BadInput(f"{path}: a call's arguments may be nested at most {DEEPEST} deep")
    return document


def _with_embedded(document: Document) -> list[Document]:
    found = [document]
    for each in found:
        found += each.subagent_trajectories or ()
    return found


@dataclass(slots=True)
class Family:
    """A trajectory with all that belongs to it. No file is read twice, so circles end."""

    folder: Path
    """That which no reference may leave."""
    parts: list[Document] = field(default_factory=list)
    """The trajectory and its continuations, in order."""
    subagents: list[Document] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)
    unfollowed: list[str] = field(default_factory=list)
    """A warning for each reference that led to no file there."""

    def add(self, path: Path) -> None:
        self.files.add(Path(os.path.realpath(path)))
        waiting = [(path, self.parts)]
        for file, among in waiting:
            document, *embedded = _with_embedded(read_document(file))
            among.append(document)
            self.subagents += embedded
            continued = self._follow(file, document.continued_trajectory_ref)
            waiting += [(continued, among)] if continued else []
            delegated = (self._follow(file, each) for each in _delegations([document, *embedded]))
            waiting += [(each, self.subagents) for each in delegated if each]

    def _follow(self, file: Path, reference: str | None) -> Path | None:
        if not reference:
            return None
        # Files that were gathered in one folder have the same prefix, and their references none.
        prefix, is_prefixed, _ = file.name.rpartition("trajectory.")
        names = [reference, prefix + reference] if is_prefixed else [reference]
        found = next(filter(None, (within(self.folder, file.parent / n) for n in names)), None)
        if found is None:
            where = f"which is no file in {self.folder}"
            self.unfollowed.append(f"{file} refers to {reference!r:.200}, {where}")
        if found is None or found in self.files:
            return None
        self.files.add(found)
        return found


def _delegations(documents: list[Document]) -> Iterator[str | None]:
    embedded = {each.trajectory_id for each in documents[1:] if each.trajectory_id}
    results = (result for each in documents for entry in each.steps for result in entry.results)
    for result in results:
        for reference in result.subagent_trajectory_ref or ():
            if reference.trajectory_id not in embedded:
                yield reference.trajectory_path
