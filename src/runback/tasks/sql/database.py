"""Putting SQL to a database in the sandbox. The database's own file is never written."""

import json
import math
import shlex
import time
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct, field, structs

from runback.core.errors import VerifierFault
from runback.core.execution import MB, Limits, Program, Sandbox, Warm
from runback.core.text import shorten, storable
from runback.core.verdict import Status
from runback.core.workspace import Environment, Room, Source
from runback.tasks.outcomes import tidy, why_it_ended

HARNESS = "runback.tasks.sql.harness"
LONGEST_SQL = 100_000
"""In characters."""
LARGEST_CARRIED = 16 * MB
"""Up to this size, handing a database to a warm program costs less than to open a workspace."""

_REPORT_MB = 64
_SPARE_SECONDS = 60

Value = int | float | str | tuple[str] | None
"""A blob is its hexadecimal digits, in a tuple. Bytes of text that are not UTF-8 are surrogates."""
Rows = list[tuple[Value, ...]]


class Fork(Struct, frozen=True, omit_defaults=True):
    """As JSON, this is the state that a step holds."""

    writes: tuple[str, ...] = ()
    last: str = ""
    """The latest query, whether or not it wrote."""


class Query(Struct, frozen=True):
    sql: str
    most_rows: int
    earlier: tuple[str, ...] = ()
    """What was done to this fork of the database before, which is done again first."""
    may_write: bool = False
    width: int = 0
    """Longer values are cut, to one character more. 0 keeps them whole."""
    contents: Literal["never", "if_written", "always"] = "never"
    """When to report what the database then holds, in place of the query's rows."""
    today: str = field(default_factory=lambda: time.strftime("%Y-%m-%d", time.gmtime()))
    """The clock stands at its start."""


class Report(Struct, frozen=True):
    status: Status = "passed"
    error: str = ""
    columns: list[str] = []
    rows: Rows = []
    more: bool = False
    """Whether there were rows beyond these."""
    changes: int = 0
    wrote: bool = False
    lasting: bool = False
    """Whether later queries could tell that it ran, as by a temporary table."""
    seconds: float = 0


async def ask(sandbox: Sandbox, database: Source, query: Query, limits: Limits) -> Report:
    """Raises `Fault` if the database is to blame."""
    if len(query.sql) > LONGEST_SQL:
        return Report("runtime_error", f"SQL is limited to {LONGEST_SQL:,} characters.")
    path = Path(database.path)
    try:
        size = path.stat().st_size
        content = path.read_bytes() if size <= LARGEST_CARRIED else None
    except OSError as error:
        raise VerifierFault(f"cannot read {path}: {error.strerror}") from None
    request = request_for(path, query, limits)
    if content is None:
        request["database"] = str(path)
    stdin = json.dumps(request).encode()
    # The harness stops a query itself, and says why. The sandbox's limits stand behind its own.
    seconds = 2 * (1 + len(query.earlier)) * limits.cpu_seconds + size / (10 * MB) + 1
    disk_mb = 2 * limits.disk_mb + 4 * math.ceil(size / MB)
    outer = structs.replace(limits.timed(seconds), disk_mb=disk_mb, output_mb=_REPORT_MB)
    if content is None:
        return await _in_place(sandbox, path, stdin, outer)
    files = {request["database"]: content}
    outcome = await sandbox.run(Program(Warm(HARNESS), stdin, outer, files))
    if outcome.exceeded or outcome.exit_code < 0:
        return Report(*why_it_ended(outcome, outer))
    return _read(path, outcome.exit_code, outcome.stdout, outcome.stderr)


def request_for(path: Path, query: Query, limits: Limits) -> dict[str, Any]:
    """For a harness that is handed the database, under the name in `database`."""
    return structs.asdict(query) | {
        "database": "script.sql" if path.suffix == ".sql" else "database",
        "seconds": limits.cpu_seconds,
        "memory_mb": max(1, limits.memory_mb // 2),  # Python holds a copy of each row it fetches.
        "growth_mb": limits.disk_mb,
    }


async def _in_place(sandbox: Sandbox, path: Path, stdin: bytes, limits: Limits) -> Report:
    room = Room(memory_mb=limits.memory_mb, disk_mb=limits.disk_mb + _REPORT_MB)
    source = Path(__file__).with_name("harness.py").read_text(encoding="utf-8")
    command = shlex.join(["python3", "-I", "-S", "-c", source]) + " > report.json"
    workspace = await sandbox.open(Environment(room=room), mounts=[path])
    try:
        ran = await workspace.run(command, limits.wall_seconds + _SPARE_SECONDS, stdin=stdin)
        output = await workspace.read("report.json", _REPORT_MB * MB + 1) or b""
    finally:
        await workspace.close()
    if ran.stopped == "time":
        return Report("timeout", "The query ran for too long, and was stopped.")
    if ran.stopped == "memory":
        return Report("memory_limit", "The query used too much memory, and was stopped.")
    if ran.stopped or len(output) > _REPORT_MB * MB:
        return Report("output_limit", "The query gave too much data, and was stopped.")
    if ran.exit_code > 128:
        return Report("runtime_error", "The query crashed SQLite.")
    return _read(path, ran.exit_code, output, ran.stderr)


def _read(path: Path, exit_code: int, output: bytes, complaint: bytes) -> Report:
    if exit_code != 0:
        cause = tidy(complaint.strip().rpartition(b"\n")[2], 300)
        raise VerifierFault(f"cannot use the database {path}: {cause}")
    try:
        # Not msgspec's own parser, which refuses infinities and lone surrogates.
        report = msgspec.convert(json.loads(output), Report)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return Report("runtime_error", "The query left no readable result.")
    return structs.replace(report, error=storable(shorten(report.error, 1000)))
