"""Rows from a file as people really save one: JSON Lines, a JSON array, gzipped, or Parquet."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from runback.core.errors import BadInput
from runback.core.release import installing
from runback.core.text import storable_json
from runback.tasks.formats.rows import OnBad, Row, refuse

SUFFIXES = (".json", ".jsonl", ".json.gz", ".jsonl.gz", ".parquet")
LONGEST_ROW = 256 << 20
LONGEST_DOCUMENT = 512 << 20
"""In characters, for a file that is one JSON array. JSON Lines has no limit."""

_DECODER = json.JSONDecoder()
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")

# Each place in the file, with its value or what is wrong there, and its text.
_Values = Iterator[tuple[str, Any, str]]


def read_rows(path: Path, on_bad: OnBad = refuse) -> Iterator[Row]:
    """The kind of file is told by its first bytes, not by its name."""
    try:
        with path.open("rb") as file:
            is_parquet = file.peek(4).startswith(b"PAR1")
            values = _parquet(file, path) if is_parquet else _json(_as_text(file), path)
            for position, (where, value, text) in enumerate(values):
                if isinstance(value, dict):
                    yield Row(where, value, position, text=text)
                elif isinstance(value, BadInput):
                    on_bad(value)
                else:
                    on_bad(BadInput(f"{where}: each row must be a JSON object"))
    except UnicodeError:
        raise BadInput(f"{path} is not valid UTF-16: save it as UTF-8") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(f"{path} is a damaged gzip file: {error}") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror or error}") from None


def _parquet(file: IO[bytes], path: Path) -> _Values:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise BadInput(f"{path} is Parquet, which needs an extra: {installing('data')}") from None
    try:
        batches = parquet.ParquetFile(file).iter_batches(batch_size=64)
        rows = (row for batch in batches for row in batch.to_pylist())
        yield from ((f"{path}, row {number}", row, "") for number, row in enumerate(rows, 1))
    except pyarrow.ArrowException as error:
        raise BadInput(f"{path} is a damaged Parquet file: {error}") from None


def _as_text(file: io.BufferedReader) -> IO[str]:
    stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    if stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return io.TextIOWrapper(stream, encoding="utf-16")
    # Bytes that are not UTF-8 are let through, to be refused with their line.
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")


def _json(text: IO[str], path: Path) -> _Values:
    number, started = 0, False
    while line := text.readline(LONGEST_ROW + 1):
        number += 1
        where = f"{path}, line {number}"
        content = line.strip().lstrip("\ufeff")  # Joined files have a mark at each joint.
        if not started and (content.startswith("[") or content == "{"):
            document = line + text.read(LONGEST_DOCUMENT)
            if len(document) > LONGEST_DOCUMENT:
                raise BadInput(f"{path} is over {LONGEST_DOCUMENT >> 20} MB: use JSON Lines")
            yield from _document(document, number, path)
        elif len(line) > LONGEST_ROW:
            yield where, BadInput(f"{where}: a row is limited to {LONGEST_ROW >> 20} MB"), ""
            while line and not line.endswith("\n"):
                line = text.readline(LONGEST_ROW)
        elif content:
            started = True
            try:
                value, end = _decode(content, 0, number, path)
                if content[end:].strip(", "):
                    value = BadInput(f"{where}: there is more after the JSON value")
            except BadInput as error:
                value = error
            yield where, value, content.rstrip(", ")


def _document(text: str, first_line: int, path: Path) -> _Values:
    """The items of an array, or indented objects one after another, each with its line."""
    is_array = text.lstrip().startswith("[")
    position = text.index("[") + 1 if is_array else 0
    number, counted = first_line, 0
    while True:
        while position < len(text) and text[position] in ", \t\n":
            position += 1
        number, counted = number + text.count("\n", counted, position), position
        if not text.startswith("]", position) and position < len(text):
            value, position = _decode(text, position, first_line, path)
            yield f"{path}, line {number}", value, text[counted:position]
        elif text[position:].strip() == ("]" if is_array else ""):
            return
        else:
            raise BadInput(f"{path}, line {number}: the array does not end where the file does")


def _decode(text: str, start: int, first_line: int, path: Path) -> tuple[Any, int]:
    """The value at `start`, and where it ends."""

    def wrong(position: int, what: str) -> BadInput:
        number = first_line + text.count("\n", 0, position)
        return BadInput(f"{path}, line {number}{what}")

    try:
        value, end = _DECODER.raw_decode(text, start)
        if _ESCAPED_SURROGATE.search(text, start, end):
            value = storable_json(value)
    except json.JSONDecodeError as error:
        raise wrong(error.pos, f", column {error.colno}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise wrong(start, ": nested too deeply") from None
    except ValueError:
        raise wrong(start, ": a number is too long") from None
    if not text.isascii() and (byte := _UNDECODED_BYTE.search(text, start, end)):
        raise wrong(byte.start(), ": this is not UTF-8; save the file as UTF-8")
    return value, end
