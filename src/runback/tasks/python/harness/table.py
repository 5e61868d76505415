"""The answer's process for a table of inputs: it gets them all at once, and writes a line for each.

A line is `CPU microseconds <tab> peak KB <tab> outcome`, and an outcome is the JSON of
`["returned", value]` or `["raised", class name, traceback]`. Equal values of equal types give
equal text, so most outcomes need not even be parsed.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

from runback.tasks.python.harness.answer import Answer, describe
from runback.tasks.python.harness.cues import cue
from runback.tasks.python.harness.peer import message
from runback.tasks.python.harness.values import Exchange

if sys.platform != "win32":  # A client there imports this module only for its names.
    import resource

_MOST_CELLS = 5_000_000


class Opaque:
    """An object that is not data. All that crosses is the name of its type."""

    def __init__(self, kind: str = "") -> None:
        self._kind = kind

    def __repr__(self) -> str:
        return f"<{self._kind} object>"

    def shared_class(self, name: str) -> None:
        return None

    def keeps(self, value: object) -> bool:
        return False

    def refer_to(self, value: object) -> list[Any]:
        return [type(value).__name__]

    def resolve(self, reference: list[Any]) -> object:
        return Opaque(str(reference[0]))


def _restore(value: Any, shape: str) -> Any:
    """A value from JSON, with the types that JSON lacks. See `Table.shapes`."""
    kind, _, inner = shape.partition(" ")
    match kind, value:
        case "float", _:
            return float(value)
        case "complex", _:
            return complex(value)
        case "dict", dict():
            return {key: _restore(item, inner) for key, item in value.items()}
        case "list", list():
            return [_restore(item, inner) for item in value]
        case "tuple", list() | str():
            return tuple(_restore(item, inner) for item in value)
        case "tuples", list():
            return tuple(_restore(item, shape) for item in value)
        case "set", _:
            return (
                set(value) if value and isinstance(value, list) else {}
            )  # As in MBPP's own tests.
    return value


def read_inputs(text: str | bytes, shapes: list[str]) -> list[list[Any]]:
    inputs: list[list[Any]] = json.loads(text)
    if shapes:
        inputs = [[*map(_restore, row, shapes + shapes[-1:] * len(row))] for row in inputs]
    return inputs


def _packed(value: Any) -> Any:
    """A list of rows that is too large to cross is stood for by a hash, so it must be exact."""
    rows = type(value) is list and value and type(value[0]) in (list, tuple)
    if rows and len(value) * len(value[0]) > _MOST_CELLS:
        from hashlib import blake2b  # Seldom needed, and it would make every fork larger.

        digest = blake2b(digest_size=16)
        for row in value:
            digest.update(repr(row).encode())
        return ["reference", f"list of {len(value)} rows with hash {digest.hexdigest()}"]
    return Exchange(Opaque()).pack(value)


def main() -> None:
    sys.set_int_max_str_digits(0)
    job = json.loads(sys.stdin.buffer.readline())
    inputs = read_inputs(sys.stdin.buffer.read(), job["shapes"])
    report = os.dup(1)
    os.dup2(2, 1)  # What the program prints is not the report.

    def succeeds(action: Callable[..., object], *arguments: Any) -> bool:
        started = time.process_time_ns()
        try:
            value = action(*arguments)
            used = time.process_time_ns() - started
            outcome = message(lambda: ["returned", _packed(value)])
        except Exception as error:
            used = time.process_time_ns() - started
            outcome = json.dumps(["raised", type(error).__name__, describe(error)[:3000]]).encode()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        line = memoryview(b"%d\t%d\t%b\n" % (used // 1000, peak, outcome))
        while line:
            line = line[os.write(report, line) :]
        return outcome.startswith(b'["returned"')

    answer, loaded = Answer(), []
    if succeeds(answer.compile, job["program"]) and succeeds(
        lambda: loaded.append(answer.load(job["entry_point"]))
    ):
        for arguments in inputs[: job["count"]]:
            cue("test")
            if not succeeds(loaded[0], *arguments) and job["stop_early"]:
                return
