"""The task of making a checkout's failing tests pass."""

import logging
import os
import re
import shlex
from pathlib import Path

from msgspec import structs

from runback.core.errors import BadInput
from runback.core.execution import Sandbox
from runback.core.text import fenced, one_line, shorten
from runback.core.workspace import Source
from runback.tasks.adapt import interpreter_at
from runback.tasks.repository import protected
from runback.tasks.repository.checkout import ignored_in
from runback.tasks.repository.checks import Suite
from runback.tasks.repository.edits import Edit, edits_in
from runback.tasks.repository.fresh import Fresh, opened
from runback.tasks.repository.interpreters import redirection
from runback.tasks.repository.origin import WORKDIR, Origin
from runback.tasks.repository.problem import RepositoryProblem
from runback.tasks.repository.trial import Trial, is_witnessed, run_tests

_NOT_RUN = (126, 127)
"""The shell's statuses for a command that cannot be started."""
_NO_TESTS = 5
"""Of pytest, and of unittest since Python 3.12."""


def project_python(root: Path, folder: Path) -> str | None:
    """That of the checkout's own virtual environment, or else of the active one."""
    own = [place / name for place in (folder, root) for name in (".venv", "venv")]
    active = [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.getenv(name)]
    found = (each for each in (*own, *active) if os.path.exists(each / "bin" / "python"))
    return next(map(interpreter_at, found), None)


def draft(
    root: Path, folder: Path, copy: Source, test: str, python: str | None, seconds: float
) -> RepositoryProblem:
    """The problem, but for what a first run of the tests tells. They are run from `folder`."""
    if folder != root:
        test = f"cd {shlex.quote(folder.relative_to(root).as_posix())} && {test}"
    return RepositoryProblem(
        id="fix",
        statement="",
        origin=Origin(folder=copy, activate=redirection(python, root, WORKDIR) if python else ""),
        suite=Suite(command=test, whole=True, seconds=seconds),
        is_open=True,
        python=python,
    )


def is_made_from(problem: RepositoryProblem, drafted: RepositoryProblem) -> bool:
    suite = structs.replace(problem.suite, names=(), cases=(), skipped=())
    return structs.replace(problem, statement="", suite=suite) == drafted


async def completed(
    sandbox: Sandbox, root: Path, drafted: RepositoryProblem
) -> RepositoryProblem | None:
    """With the tests that must pass, and how they fail. `None` if they pass already."""
    origin, suite = drafted.start, drafted.suite
    async with opened(sandbox, origin.environment) as workspace:
        trial = await run_tests(workspace, origin, suite.command, suite.seconds)
    failing = trial.reports.named("started", "failed", "unloadable")
    if not (trial.exit_code or trial.stop or failing):
        return None
    _refuse_if_unrunnable(trial, suite.command)
    _explain_what_is_missing(trial, root, origin)
    passing = trial.reports.named("passed")
    # Parameters may be drawn from the code that is to change.
    functions = [name.partition("[")[0] for name in passing]
    suite = structs.replace(
        suite,
        names=tuple(name for name in dict.fromkeys([*failing, *functions]) if name.strip(".")),
        cases=tuple(name for name in passing if "[" in name),
        skipped=tuple(trial.reports.named("skipped")),
    )
    told = fenced("\n".join([trial.output.rstrip(), trial.stop[1] if trial.stop else ""]))
    statement = f"This repository's tests fail. Fix the code so that they pass.\n\n{told}"
    return structs.replace(drafted, statement=statement, suite=suite)


def unchangeable(root: Path, problem: RepositoryProblem) -> list[str]:
    """Scripts that the test command starts and that, by their names, may be the code to fix."""
    started = dict.fromkeys(protected.run_by(problem.suite.command))
    return [
        path
        for path in started
        if re.fullmatch(r"[^/].*\.(py|sh|[cm]?js|rb|pl)", path)
        and not re.search("test|check|manage", path)
        and os.path.isfile(root / path)
    ]


def _refuse_if_unrunnable(trial: Trial, command: str) -> None:
    if trial.reports.tests or trial.stop:
        return
    last = one_line(shorten(trial.output.strip().rpartition("\n")[2], 300))
    if trial.exit_code in _NOT_RUN or re.match(r"\S*python[\d.]*: (No module|can't open)", last):
        said = re.sub(r"^\S*bash: (line \d+: )?", "", last)
        raise BadInput(
            f"the test command was not found in the sandbox ({said}): it sees the system's "
            "programs and one Python environment, which --python names"
        )
    if trial.exit_code == _NO_TESTS and is_witnessed(command):
        raise BadInput(f"the test command found no tests: {last}")
    if wrong := re.search(r"(?m)^ERROR: ((?:file or directory )?not found: .*)", trial.output):
        raise BadInput(f"the test command found no tests: {one_line(wrong[1])}")
    if wrong := re.search(r"error: (unrecognized arguments: .*)", trial.output):
        raise BadInput(f"the test command is wrong, or lacks a plugin: {one_line(wrong[1])}")
    if wrong := re.search(r"bash: .*?((?:syntax error|unexpected EOF).*)", trial.output):
        raise BadInput(f"the test command is not valid Bash: {one_line(wrong[1])}")


def _explain_what_is_missing(trial: Trial, root: Path, origin: Origin) -> None:
    """No model can supply what was left out of the copy, so none should be paid to try."""
    assert origin.folder
    said = "\n".join([trial.output, *(report.error for report in trial.reports.tests.values())])
    modules = dict.fromkeys(re.findall(r"No module named '([\w.]+)'", said))
    files = re.findall(rf"No such file or directory: '(?:{WORKDIR}/)?([^/'][^']*)'", said)
    wanted = [rf"{module.replace('.', '/')}(\.py|(\.[^/]*)?\.so)?" for module in modules]
    pattern = re.compile(f"(.*/)?({'|'.join([*wanted, *map(re.escape, files)])})")
    for path in ignored_in(root) if wanted or files else ():
        is_needed = pattern.fullmatch(path) or any(file.startswith(f"{path}/") for file in files)
        if is_needed and not os.path.lexists(Path(origin.folder.path, path)):
            flag = f"--include {shlex.quote(os.path.relpath(root / path))}"
            raise BadInput(f"the tests need {path}, which git ignores and so is not copied: {flag}")
    if absent := [module for module in modules if "." not in module]:
        logging.getLogger("runback").warning(
            "the tests cannot import %s; if that is installed, name its environment with --python",
            ", ".join(absent[:5]),
        )


async def edits_of(sandbox: Sandbox, problem: RepositoryProblem, patch: str) -> list[Edit]:
    """The files that a patch leaves. It is applied in the sandbox, so no git reads it outside."""
    environment = problem.start.environment
    async with opened(sandbox, environment) as patched, opened(sandbox, environment) as untouched:
        await Fresh(patched).write(patch, of_answer=False)
        return await edits_in(patched, problem.origin.workdir, Fresh(untouched))
