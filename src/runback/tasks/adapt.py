"""A problem in another language, on another Python or with outages, where its kind allows that."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import structs

from runback.core.errors import BadInput
from runback.tasks.languages import language_named
from runback.tasks.problem import Problem
from runback.tasks.stdio.problem import StdioProblem


def takes_any_language(problem: Problem) -> bool:
    return isinstance(problem, StdioProblem)


def in_language(problem: Problem, name: str | None, *, strict: bool = False) -> Problem:
    """Only a standard-input task can change. For any other, `strict` refuses another language."""
    if name is None or not (strict or takes_any_language(problem)):
        return problem
    language, own = language_named(name).name, getattr(problem, "language", "python")
    if language != own and not takes_any_language(problem):
        raise BadInput(f"the tests of {problem.id!r} are in {own}, so its answer must be too")
    return problem if language == own else _with(problem, language=language)


def for_the_oracle(problem: Problem) -> Problem:
    """As its reference solution needs it: in that one's language, or with that one's files."""
    adapted: Problem = problem.for_the_oracle() if hasattr(problem, "for_the_oracle") else problem
    return adapted


def without_contract(problem: Problem) -> Problem:
    """A contract changes no verdict, so a task that gains one is the same task to a run."""
    return _with(problem, contract="") if getattr(problem, "contract", "") else problem


def with_outages(problem: Problem, rate: float) -> Problem:
    if rate and not hasattr(problem, "outages"):
        raise BadInput(f"{problem.id!r} has no tools that could have outages")
    return _with(problem, outages=rate) if rate else problem


def on_interpreter(problem: Problem, python: str | None) -> Problem:
    return _with(problem, python=python) if python and hasattr(problem, "python") else problem


def interpreter_at(path: str | Path) -> str:
    """The interpreter itself, or a virtual environment's, which is a link and must stay one."""
    python = Path(path, "bin", "python") if Path(path).is_dir() else Path(path)
    if not (python.is_file() and os.access(python, os.X_OK)):
        raise BadInput(f"{path} is neither a Python interpreter nor a virtual environment")
    return os.path.abspath(python)


def tried_interpreter(path: str | Path) -> str:
    """`interpreter_at`, once it has run. That is outside the sandbox: the user must name it."""
    python = interpreter_at(path)
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [python, "-I", "-S", "-c", "print(6 * 7)"]
        said = subprocess.run(command, input=b"", capture_output=True, timeout=60).stdout
        if said.strip() == b"42":
            return python
    raise BadInput(f"{path} does not run as Python 3")


def _with(problem: Any, **fields: object) -> Problem:
    changed: Problem = structs.replace(problem, **fields)
    return changed
