"""From how a program ended, and what it said, to the words of a verdict."""

import re

from runback.core.execution import Exceeded, Limits, Outcome
from runback.core.text import shorten, storable
from runback.core.verdict import Status

_STATUS: dict[Exceeded, Status] = {
    "cpu": "timeout",
    "wall": "timeout",
    "memory": "memory_limit",
    "output": "output_limit",
}
_SIGNALS = {
    1: "Hangup",
    2: "Interrupt",
    3: "Quit",
    4: "Illegal instruction",
    5: "Trace/breakpoint trap",
    6: "Aborted",
    7: "Bus error",
    8: "Floating point exception",
    9: "Killed",
    11: "Segmentation fault",
    13: "Broken pipe",
    14: "Alarm clock",
    15: "Terminated",
    24: "CPU time limit exceeded",
    25: "File size limit exceeded",
    31: "Bad system call",
}
"""Linux's. A client's own system may number and name them otherwise."""
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}")
_TEMPORARY = re.compile(r"(?<=/tmp/)(?:tmp\w{8}\b|tmp\.\w{10}\b|pytest-of-\w+/pytest-\d+)")
"""The names that `tempfile`, `mktemp` and pytest make."""
_TIMING = re.compile(r" in \d+(?:\.\d+ ?s(?:econds)?|ms)\b(?: \(\d+:\d\d:\d\d\))?")
_LIBRARY_FRAME = re.compile(
    r'^  File "(?:<frozen |[^"\n]*/lib/python3\.\d+/).*\n(?:    .*\n)*', re.M
)


def why_it_ended(outcome: Outcome, limits: Limits) -> tuple[Status, str]:
    """For a program that stopped before its work was done."""
    if outcome.exceeded:
        return _STATUS[outcome.exceeded], f"The program {limits.describe(outcome.exceeded)}."
    if outcome.exit_code < 0:
        name = f" ({_SIGNALS[-outcome.exit_code]})" if -outcome.exit_code in _SIGNALS else ""
        return "runtime_error", f"The program was killed by signal {-outcome.exit_code}{name}."
    return "runtime_error", f"The program exited early, with status {outcome.exit_code}."


def tidy(text: str | bytes, limit: int) -> str:
    """Short, storable, and the same from one execution to the next."""
    if isinstance(text, bytes):
        text = text.decode(errors="replace")
    return storable(shorten(_TEMPORARY.sub("temporary", _ADDRESS.sub("", text)), limit))


def tidy_log(text: str | bytes, limit: int) -> str:
    """What a test runner wrote, without its timings or the frames of Python's libraries."""
    if isinstance(text, bytes):
        text = text.decode(errors="replace")
    return tidy(_TIMING.sub("", _LIBRARY_FRAME.sub("", text)), limit)
