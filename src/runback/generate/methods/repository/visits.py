"""Running a repository's own code: in the sandbox, on a copy of its files, through the journal."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from runback.core.errors import BadInput
from runback.core.execution import Command, Limits, Outcome, Program
from runback.core.run import Run, World
from runback.core.text import one_line, storable_json
from runback.generate.methods.repository.cases import Case
from runback.generate.methods.repository.project import Function, Project
from runback.generate.synth.made import Flaw
from runback.tasks.outcomes import tidy, why_it_ended

T = TypeVar("T")

_log = logging.getLogger("runback")
_HARNESS, _FOLDER = "runback_harness", "repository"
# Every other program has the seed 0, so a result that depends on the order of a set differs.
_START = ("env", "PYTHONHASHSEED=1", "python", "-B", "-m", f"{_HARNESS}.visit")
_ROOM = Limits(memory_mb=4096, processes=256, disk_mb=1024, output_mb=64)
_MOST_TROUBLES = 5


class Survey(Struct, frozen=True):
    cases: dict[str, list[Case]]
    """By a function's key, the calls that the tests made of it."""
    tests: dict[str, list[str]]
    """Likewise, the first of the passing tests that reach it."""
    statuses: dict[str, int]
    troubles: list[str]
    has_pytest: bool


class Ending(Struct, frozen=True):
    test: str
    status: str
    failure: str


class Catch(Struct, frozen=True):
    mutant: int | None = None
    results: list[Ending] = []


class _Said(Struct, frozen=True, omit_defaults=True):
    json: str = ""
    error: str = ""


async def errand(
    run: Run,
    request: object,
    program: Program,
    kind: type[T],
    reason: str,
    vet: Callable[[T], None] | None = None,
) -> T:
    """What a harness reports. Raises a `Flaw` for that `reason` if it reports nothing.

    With `vet`, only a report that it accepts is journaled, so that a resume tries again.
    """

    def read(said: _Said) -> T:
        try:
            return msgspec.json.decode(said.json, type=kind)
        except (ValueError, RecursionError):
            raise Flaw(reason, said.error or "Its report cannot be read.") from None

    async def perform(world: World) -> _Said:
        said = _said_by(await world.stage.sandbox.run(program), program.limits)
        if vet:
            vet(read(said))
        return said

    return read(await run.effect("probe", request, _Said, perform))


def _said_by(ended: Outcome, limits: Limits) -> _Said:
    if ended.exceeded or ended.exit_code:
        last_words = tidy(ended.stderr, 2000).strip().rpartition("\n")[2]
        return _Said(error=f"{why_it_ended(ended, limits)[1]} {last_words}".strip())
    try:  # The standard parser, because texts may hold lone surrogates.
        return _Said(json.dumps(storable_json(json.loads(ended.stdout))))
    except (ValueError, RecursionError):
        return _Said()


@dataclass(frozen=True)
class Visitor:
    project: Project
    python: str | None
    seconds: float = 60
    """For one run of its tests."""

    def require_tests(self) -> None:
        if not (self.project.test_modules or self.project.doctests):
            raise BadInput(f"{self.project.path} has no tests: no test_*.py, and no doctests")

    async def survey(self, run: Run, recorded: Sequence[Function]) -> Survey:
        """Raises `BadInput` if no test passes, and warns of what else went wrong."""
        job = {
            "suite": self._suite,
            "paths": [module.path for module in self.project.modules.values()],
            "functions": {f.key: {"module": f.module.name, "name": f.name} for f in recorded},
            "seconds": self.seconds,
        }
        try:
            survey = await self._visit(run, "survey", job, Survey, 4 * self.seconds, self._vet)
        except Flaw as flaw:
            raise BadInput(one_line(f"{self.project.path}: {flaw}")) from None
        troubles = list(map(_told, survey.troubles))
        for trouble in troubles[:_MOST_TROUBLES]:
            _log.warning("%s", trouble)
        if len(troubles) > _MOST_TROUBLES:
            _log.warning("and %d more troubles with the tests", len(troubles) - _MOST_TROUBLES)
        return survey

    async def calls(self, run: Run, function: Function, made: Sequence[Case]) -> list[Case]:
        """On the function where it lives. There are none if its module cannot be imported."""
        job = {"module": function.module.name, "name": function.name, "made": as_job(made)}
        return await self._visit(run, "calls", job, list[Case], self.seconds)

    async def catch(
        self, run: Run, function: Function, tests: Sequence[str], versions: Sequence[str]
    ) -> Catch:
        """The first of these versions of the function on which one of the tests fails."""
        if not versions:
            return Catch()
        job = {
            "suite": self._suite,
            "tests": tests,
            "path": function.module.path,
            "mutants": list(map(function.in_its_file, versions)),
            "seconds": self.seconds,
        }
        return await self._visit(run, "catch", job, Catch, 2 * (len(versions) + 1) * self.seconds)

    def _vet(self, survey: Survey) -> None:
        if not survey.statuses.get("passed"):
            how = "" if survey.has_pytest else " without pytest, which this Python lacks"
            why, *_ = *survey.troubles, f"none was found{how}, or all were skipped"
            raise BadInput(f"no test of {self.project.path} passes: {_told(why)}")

    @property
    def _suite(self) -> dict[str, object]:
        modules = self.project.test_modules
        # By itself pytest finds what the project's settings say, but never a `tests.py`.
        is_overlooked = all(PurePosixPath(path).stem in ("test", "tests") for path in modules)
        targets = [f"./{path}" for path in modules] if is_overlooked else []
        return {"modules": modules, "targets": targets, "doctests": self.project.doctests}

    async def _visit(
        self,
        run: Run,
        name: str,
        job: dict[str, Any],
        kind: type[T],
        seconds: float,
        vet: Callable[[T], None] | None = None,
    ) -> T:
        orders = json.dumps(job | {"errand": name, "roots": self.project.roots}).encode()
        files = {f"{_FOLDER}/{path}": content for path, content in self.project.files.items()}
        limits = _ROOM.timed(min(seconds + 60, 1e6))
        program = Program(Command(_START, self.python), orders, limits, files | _harness())
        request = self.project.digest, orders, self.python
        return await errand(run, request, program, kind, "its code cannot be run", vet)


def as_job(cases: Sequence[Case]) -> list[dict[str, object]]:
    return [{"call": case.call, "imports": case.imports, "shown": case.shown} for case in cases]


def _told(trouble: str) -> str:
    cure = " (set `python` to an interpreter that has it)" if "No module named" in trouble else ""
    return one_line(tidy(trouble, 300)) + cure


@cache
def _harness() -> dict[str, bytes]:
    modules = sorted(Path(__file__).with_name("harness").glob("*.py"))
    return {f"{_HARNESS}/{module.name}": module.read_bytes() for module in modules}
