"""The `runback` command, run as users run it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

RUNBACK = [sys.executable, "-m", "runback"]


def newer_python() -> Path:
    """The one that has runback, Harbor and OpenEnv's client."""
    python = Path(__file__).parents[2] / ".venv/py312/bin/python"
    if not python.exists():
        pytest.skip("scripts/test installs Harbor and OpenEnv, if it finds python3.12")
    return python


def runback(*arguments, env=None, before=(), **options) -> subprocess.CompletedProcess:
    return subprocess.run(
        [*before, *RUNBACK, *map(str, arguments)],
        env=os.environ | (env or {}),
        **{"capture_output": True, "text": True, "input": "", "timeout": 300} | options,
    )


def start_runback(*arguments) -> subprocess.Popen:
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*RUNBACK, *map(str, arguments)], text=True, **streams)


def assert_refused(result: subprocess.CompletedProcess, status: int, *words: str) -> None:
    """One line, that names the cause."""
    assert result.returncode == status, result.stderr
    [line] = result.stderr.splitlines()
    assert line.startswith("runback: ")
    for word in words:
        assert word in line


def wait_until(condition, seconds: float = 60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def processes_with(word: str) -> list[psutil.Process]:
    return [p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or ())]


def keepers() -> list[psutil.Process]:
    """This process's children, but for those that `multiprocessing` leaves after any use."""
    children = psutil.Process().children()
    return [child for child in children if "from multiprocessing." not in " ".join(child.cmdline())]
