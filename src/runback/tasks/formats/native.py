"""runback's own format, and any table whose columns are mapped to its fields."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

import msgspec
from msgspec import Struct, structs

from runback.core.errors import BadInput, refuse_newer
from runback.core.text import storable
from runback.tasks.formats.format import Format, Original
from runback.tasks.formats.humaneval import checked
from runback.tasks.formats.rows import Row
from runback.tasks.languages import PYTHON
from runback.tasks.problem import Problem
from runback.tasks.python.function import FunctionProblem
from runback.tasks.stdio.checker import Checker
from runback.tasks.stdio.compare import Comparison
from runback.tasks.stdio.problem import StdioProblem, stdio_problem
from runback.tasks.suites.problem import SuiteProblem, suite_problem

FORMAT_VERSION = 1


class _Fields(Struct, forbid_unknown_fields=True):
    tests: Any
    id: Any = None
    task_id: Any = None
    version: int = FORMAT_VERSION
    prompt: str = ""
    stub: str = ""
    buggy: str = ""
    entry_point: str = ""
    examples: Any = ()
    reference: str | None = None
    framework: Literal["unittest", "pytest"] | None = None
    language: str = "python"
    comparison: Comparison = Comparison()
    checker: Checker | None = None
    contract: str = ""
    metadata: Any = None


_TAKEN_AS_THEY_ARE = {"id", "task_id", "prompt", "entry_point", "tests"}


class _Case(Struct):
    input: str
    output: str


def _read(row: Row) -> Problem:
    problem, contract = _task(row), row.fields.get("contract")
    if contract and isinstance(problem, FunctionProblem | SuiteProblem | StdioProblem):
        return structs.replace(problem, contract=storable(contract))
    return problem


def _task(row: Row) -> Problem:
    with row.blamed():
        refuse_newer(row.fields.get("version"), FORMAT_VERSION)
    # A table fills the keys that a row's objects lack with nulls.
    nested = {name: row.fields.get(name) for name in ("comparison", "checker")}
    for name, value in nested.items():
        if isinstance(value, dict):
            nested[name] = {key: item for key, item in value.items() if item is not None} or None
    fields = row._replace(fields=row.fields | nested).read(_Fields)
    if fields.buggy and (fields.framework or not fields.entry_point):
        raise row.error("`buggy` is for tasks with an `entry_point` and no `framework`")
    if not (fields.prompt or fields.stub or fields.buggy):
        raise row.error("a task needs a `prompt` or a `stub`")
    if not fields.entry_point:
        return _program(row, fields)
    if fields.language.lower() not in (PYTHON.name, *PYTHON.aliases):
        raise row.error("a task with an `entry_point` is in Python")
    if any(nested.values()):
        raise row.error("`comparison` and `checker` are for tasks with no `entry_point`")
    if fields.framework:
        return _suite(row, fields)
    problem = FunctionProblem(
        id=row.id("id", "task_id"),
        entry_point=fields.entry_point,
        description=fields.prompt,
        stub=fields.stub,
        buggy=fields.buggy,
        examples=_source(row, "examples"),
        tests=_source(row, "tests"),
        reference=fields.reference,
    )
    return checked(row, problem)


def _suite(row: Row, fields: _Fields) -> Problem:
    if fields.examples:
        raise row.error("with a `framework`, the examples are those in the stub's docstring")
    task_id, tests = row.id("id", "task_id"), _source(row, "tests")
    with row.blamed():
        return suite_problem(
            id=task_id,
            entry_point=fields.entry_point,
            tests=tests,
            stub=fields.stub,
            instruction=fields.prompt,
            reference=fields.reference,
            framework=fields.framework,
        )


def _program(row: Row, fields: _Fields) -> Problem:
    task_id, tests, examples = (
        row.id("id", "task_id"),
        _cases(row, "tests"),
        _cases(row, "examples"),
    )
    with row.blamed():
        return stdio_problem(
            task_id,
            fields.prompt,
            tests,
            visible=examples,
            language=fields.language,
            reference=fields.reference,
            comparison=fields.comparison,
            checker=fields.checker,
        )


def _cases(row: Row, name: str) -> list[tuple[str, str]]:
    given = row.fields.get(name) or []
    try:
        if isinstance(given, dict):  # Two lists side by side, as tables often hold them.
            sides = (given.get(side, given.get(f"{side}s", ())) for side in ("input", "output"))
            given = [{"input": a, "output": b} for a, b in zip(*sides, strict=True)]
        return [(case.input, case.output) for case in msgspec.convert(given, list[_Case])]
    except (ValueError, TypeError) as error:
        raise row.error(
            f"with no `entry_point`, `{name}` must list an `input` and an `output` each: {error}"
        ) from None


def _source(row: Row, name: str) -> str:
    given = row.fields.get(name) or ""
    lines = [given] if isinstance(given, str) else given
    if not isinstance(lines, list | tuple) or not all(isinstance(line, str) for line in lines):
        raise row.error(f"with an `entry_point`, `{name}` must be Python, or a list of lines of it")
    return "\n".join(lines)


def as_original(problem: Problem) -> Original:
    """A task that was made in Python, with the row that it could have been read from."""
    fields: dict[str, Any] = {"id": problem.id, "reference": problem.reference}
    names: dict[str, str] = {}
    if isinstance(problem, FunctionProblem):
        names = {"description": "prompt", **_same("entry_point stub buggy examples tests contract")}
    elif isinstance(problem, SuiteProblem):
        names = {"instruction": "prompt", **_same("entry_point stub tests framework contract")}
    elif isinstance(problem, StdioProblem):
        names = {"statement": "prompt", **_same("language comparison checker contract")}
        for name, cases in {"tests": problem.tests, "examples": problem.visible}.items():
            fields[name] = [{"input": case.input, "output": case.expected} for case in cases]
    fields |= {field: msgspec.to_builtins(getattr(problem, own)) for own, field in names.items()}
    row = Row(f"task {problem.id!r}", {name: value for name, value in fields.items() if value})
    with suppress(BadInput):
        if _read(row) == problem:
            return Original(problem, row, _read)
    raise row.error("no row of runback's format can hold it: give the file that it came from")


def _same(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


def check_mapping(columns: Mapping[str, str]) -> None:
    if unknown := columns.keys() - _Fields.__struct_fields__:
        known = ", ".join(_Fields.__struct_fields__)
        raise BadInput(f"{min(unknown)!r} is not a field to map a column to; those are: {known}")


def read_mapped(row: Row, columns: Mapping[str, str]) -> Problem:
    """`columns` gives each field's column. A dot reaches into an object, or into JSON text."""
    fields = {name: row.fields[name] for name in row.fields.keys() & _TAKEN_AS_THEY_ARE}
    fields |= {name: _cell(row, column) for name, column in columns.items()}
    for name in fields.keys() & {"tests", "examples"}:
        fields[name] = _decoded(fields[name])
    return _read(row._replace(fields=fields))


def _cell(row: Row, column: str) -> Any:
    value: Any = row.fields
    for part in [column] if column in value else column.split("."):
        value = _decoded(value)
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict) or part not in value:
            raise row.error(f"there is no column {column!r}; it has: {', '.join(row.fields):.200}")
        value = value[part]
    return value


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


NATIVE = Format("runback's format", lambda fields: "tests" in fields, _read)
