"""Rows into a file of the kind that its name says: JSON Lines or an array, gzipped, or Parquet."""

import gzip
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from runback.core.errors import BadInput
from runback.core.release import installing
from runback.tasks.formats.rows import Row


def write_table(rows: Sequence[Row], file: IO[bytes], name: str) -> None:
    """The same rows give the same bytes. A name that says nothing gets JSON Lines."""
    if name.endswith(".parquet"):
        _write_parquet(rows, file, name)
    elif name.endswith(".gz"):
        with gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed:
            packed.writelines(_json(rows, name.removesuffix(".gz")))
    else:
        file.writelines(_json(rows, name))


def line_of(row: Row) -> bytes:
    text = row.text or json.dumps(row.fields, ensure_ascii=False, default=str)
    # No string in JSON holds a line break, so only indentation is lost.
    return "".join(part.strip(" \t") for part in text.split("\n")).encode() + b"\n"


def _json(rows: Sequence[Row], name: str) -> Iterator[bytes]:
    if not name.endswith(".json"):
        yield from map(line_of, rows)
        return
    for number, row in enumerate(rows):
        yield (b",\n" if number else b"[\n") + line_of(row)[:-1]
    yield b"\n]\n"


def _write_parquet(rows: Sequence[Row], file: IO[bytes], name: str) -> None:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise BadInput(f"{name} is Parquet, which needs an extra: {installing('data')}") from None

    types = _column_types(rows[0].file)

    def column(field: str) -> Any:
        values = [row.fields.get(field) for row in rows]
        with suppress(pyarrow.ArrowException):
            typed = pyarrow.array(values, types.get(field))
            if field not in types or typed.to_pylist() == values:
                return typed
        return pyarrow.array(values)

    fields = dict.fromkeys(field for row in rows for field in row.fields)
    try:
        parquet.write_table(pyarrow.table({field: column(field) for field in fields}), file)
    except (pyarrow.ArrowException, OverflowError) as error:
        raise BadInput(f"Parquet cannot hold these rows, so name a .jsonl file: {error}") from None


def _column_types(source: Path | None) -> dict[str, Any]:
    """Those of the file that the rows came from, if that is Parquet too."""
    from pyarrow import ArrowException, parquet

    with suppress(ArrowException, OSError):
        if source and source.is_file():
            return {field.name: field.type for field in parquet.read_schema(source)}
    return {}
