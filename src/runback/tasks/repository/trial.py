"""One run of a repository's test command, with a witness in each Python that it starts."""

import re
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from runback.core.execution import MB
from runback.core.text import path_as_bytes
from runback.core.verdict import Status
from runback.core.workspace import Stopped, Workspace
from runback.tasks.outcomes import tidy_log
from runback.tasks.repository.origin import Origin
from runback.tasks.repository.reports import Reports, from_junit, from_witness

_WITNESS = Path(__file__).with_name("harness") / "witness.py"
_LONGEST_REPORTS = 64 * MB
_ASSIGNMENT = re.compile(r"(?<![\w$])PYTHONPATH=")
_STOPS: dict[Stopped | None, tuple[Status, str]] = {
    "time": ("timeout", "The tests were still running at their time limit."),
    "input": ("timeout", "The tests waited for input."),
    "output": ("output_limit", "The tests printed too much."),
    "memory": ("memory_limit", "The tests used too much memory."),
    "disk": ("runtime_error", "The tests filled the disk."),
    "processes": ("runtime_error", "The tests started too many processes."),
    "shell": ("runtime_error", "The tests ended their shell."),
}


class Trial(NamedTuple):
    reports: Reports
    exit_code: int
    stop: tuple[Status, str] | None
    """The limit that ended it, if one did."""
    output: str


def is_witnessed(command: str) -> bool:
    """Whether it plainly starts a runner whose tests the witness reports."""
    return bool(re.search(r"\b(pytest|py\.test|unittest)(\s|$)", command))


async def run_tests(
    workspace: Workspace, origin: Origin, command: str, seconds: float, patched: Iterable[str] = ()
) -> Trial:
    home = f"/tmp/witness-{secrets.token_hex(8)}"
    paths = (path_as_bytes(f"{workspace.root}{origin.workdir}/{path}") for path in patched)
    await workspace.put(
        {f"{home}/sitecustomize.py": _WITNESS.read_bytes(), f"{home}/patched": b"\0".join(paths)}
    )
    inside = f'"$RUNBACK_ROOT"{home}'
    script = [
        "exec 2>&1",
        origin.activate,
        f'export PYTHONPATH={inside}"${{PYTHONPATH:+:$PYTHONPATH}}"',
        'export PYTHONHASHSEED="${PYTHONHASHSEED:-0}"',  # Tests' names may come from sets.
        f"export RUNBACK_JUNIT={inside}/junit.xml",
        _ASSIGNMENT.sub(f"PYTHONPATH={inside}:", command),
    ]
    ran = await workspace.run("\n".join(script), seconds)

    def plain(data: bytes | None) -> bytes:
        """Without the names that differ from one run to the next."""
        data = (data or b"").replace(path_as_bytes(workspace.root + home), b"/tmp/witness")
        return data.replace(path_as_bytes(workspace.root), b"")

    witnessed = plain(await workspace.read(f"{home}/reports", _LONGEST_REPORTS))
    junit = plain(await workspace.read(f"{home}/junit.xml", _LONGEST_REPORTS))
    reports = Reports(from_witness(witnessed) if witnessed else from_junit(junit))
    output = tidy_log(plain(ran.stdout + ran.stderr), 4000)
    return Trial(reports, ran.exit_code, _STOPS.get(ran.stopped), output)
