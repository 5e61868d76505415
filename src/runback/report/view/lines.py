"""Reading a file of JSON lines that another process may be writing."""

import codecs
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from runback.core.errors import BadInput, refuse_newer
from runback.tasks.formats.files import LONGEST_ROW

T = TypeVar("T")


class _Versioned(Struct):
    format_version: int = 1


def records_in(path: Path, kind: type[T], noun: str, version: int = 1) -> Iterator[T]:
    """None if the file is not there yet. A last line that is cut short is left for later."""
    if not os.path.isfile(path):
        return
    try:
        with path.open("rb") as file:
            for number, raw in enumerate(iter(lambda: file.readline(LONGEST_ROW), b""), 1):
                if not (line := raw.removeprefix(codecs.BOM_UTF8).strip()):
                    continue
                try:
                    found = msgspec.json.decode(line, type=_Versioned).format_version
                    refuse_newer(found, version, path)
                    yield msgspec.json.decode(line, type=kind)
                except (ValueError, RecursionError) as error:
                    is_last = not (raw.endswith(b"\n") or file.peek(1))
                    if not (is_last and line.startswith(b"{") and "truncated" in str(error)):
                        raise BadInput(f"{path}, line {number}, is not {noun}: {error}") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
