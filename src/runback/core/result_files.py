"""Files of results: each is replaced whole, and a record says which version of its format it is."""

import codecs
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from runback.core.errors import BadInput, refuse_newer
from runback.core.files import writing

T = TypeVar("T")

_LARGEST_RECORD = 2**24


class _Versioned(msgspec.Struct):
    format_version: int


def read_record(path: Path, kind: type[T], version: int, most_bytes: int = _LARGEST_RECORD) -> T:
    """What `write_record` wrote, in that `version` of its format or an earlier one."""
    try:
        with path.open("rb") as file:
            text = file.read(most_bytes).removeprefix(codecs.BOM_UTF8)
        refuse_newer(msgspec.json.decode(text, type=_Versioned).format_version, version, path)
        return msgspec.json.decode(text, type=kind)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is damaged: {error}") from None


def write_record(path: Path, record: object) -> None:
    replace_file(path, [msgspec.json.format(msgspec.json.encode(record))])


def replace_file(path: Path, lines: Iterable[bytes]) -> None:
    """Readers see the old file or the new one, never a part of either."""
    partial = path.with_name(f".{path.name}.partial")
    with writing(path):
        try:
            with partial.open("wb") as file:
                file.writelines(line + b"\n" for line in lines)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
