"""What must go along when a row moves to another file: the files beside it that it names."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from runback.tasks.bash.problem import BashProblem
from runback.tasks.bfcl.problem import BfclProblem
from runback.tasks.formats import bfcl, repository, sql
from runback.tasks.formats.rows import Row
from runback.tasks.formats.tables import line_of
from runback.tasks.problem import Problem
from runback.tasks.repository.problem import RepositoryProblem
from runback.tasks.sql.problem import SqlProblem
from runback.tasks.tools.problem import ToolProblem

_TEXTS_IN_FILES = ("problem_statement_file", "patch_file", "test_patch_file")


class Move(NamedTuple):
    fields: dict[str, Any]
    """Those that must change."""
    companions: dict[Path, Path | bytes]
    """By their paths from the new file's folder: what to copy, or lines to add."""


def move_of(problem: Problem, row: Row, file: Path) -> Move:
    """What makes `row` the same task in `file`."""
    folder = row.file.parent if row.file else Path()
    match problem:
        case SqlProblem():
            fields = {"id": problem.id} if sql.goes_by_position(row) else {}
            return Move(fields, _database(Path(problem.database.path), row, folder))
        case ToolProblem():
            return _world(row, folder)
        case RepositoryProblem():
            return _repository(problem, row, folder, file.parent)
        case BashProblem() if row.fields.get("setup") is None:
            # InterCode tells a task's set-up by the name of its file.
            return Move({"setup": problem.setup} if problem.setup else {}, {})
        case BfclProblem(wanted=tuple([_, *_])):
            answer = line_of(bfcl.answer_to(row, problem.id))
            return Move({}, {bfcl.answers_beside(Path(file.name)): answer})
    return Move({}, {})


def _database(database: Path, row: Row, folder: Path) -> dict[Path, Path | bytes]:
    """Where it was, if every file of questions looks there."""
    name = row.fields["db_id"].strip()
    place = _inside(os.path.relpath(database, folder.resolve()))
    if not (place and place.stem == name and place.parts[0] in (*sql.SHELVES, name, place.name)):
        place = Path("database", name, name + (".sql" if database.suffix == ".sql" else ".sqlite"))
    return {place: database}


def _world(row: Row, folder: Path) -> Move:
    move = Move({}, {})
    for field in ("world", "check", "state", "expected"):
        if not (isinstance(value := row.fields.get(field), str) and value):
            continue
        name = value.rpartition(":")[0] if field == "check" else value
        if not (place := _inside(name)):
            place = (folder / name).resolve().relative_to(folder.resolve())
            move.fields[field] = f"{place.as_posix()}{value.removeprefix(name)}"
        move.companions[place] = folder / name
    return move


def _repository(problem: RepositoryProblem, row: Row, folder: Path, new_folder: Path) -> Move:
    """What lies outside the file's folder stays there, and is named by its whole path."""
    move = Move({}, {})
    names = {field: row.fields[field] for field in _TEXTS_IN_FILES if row.fields.get(field)}
    if found := repository.folder_of(row, row.fields["repo"], problem.id):
        is_path = found == folder / row.fields["repo"]
        names["repo"] = row.fields["repo"] if is_path else os.path.relpath(found, folder)
    for field, name in names.items():
        if place := _inside(name):
            move.companions[place] = folder / name
        elif (folder / name).resolve() != (new_folder / name).resolve():
            move.fields[field] = str((folder / name).resolve())
    return move


def _inside(name: str) -> Path | None:
    path = Path(name)
    return None if path.is_absolute() or not path.parts or ".." in path.parts else path
