"""runback's format for tool worlds: each row is a task, and names the Python file beside it."""

import importlib.util
import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from runback.core.chat import Tool
from runback.core.errors import BadInput, refuse_newer
from runback.tasks.formats.format import Format, Layout
from runback.tasks.formats.rows import Row
from runback.tasks.problem import Problem
from runback.tasks.tools.checks import Check
from runback.tasks.tools.make import Goal, check_in, tool_problem
from runback.tasks.tools.module import Module
from runback.tasks.tools.schema import describe
from runback.tasks.tools.state import LARGEST

FORMAT_VERSION = 1


class _Fields(Struct):
    """Those that are not a `Goal`'s."""

    world: str
    tools: tuple[str, ...] | None = None
    check: str | None = None
    version: int = FORMAT_VERSION
    id: Any = None
    metadata: Any = None


def _read(row: Row) -> Problem:
    fields = row.read(_Fields)
    with row.blamed():
        refuse_newer(fields.version, FORMAT_VERSION)
    folder = row.file.parent if row.file else Path()
    rest = {name: row.fields[name] for name in row.fields if name not in _Fields.__struct_fields__}
    with row.blamed():
        for name in ("state", "expected"):
            if isinstance(rest.get(name), str):
                rest[name] = _json_in(folder, rest[name])
    task_id, goal = row.id("id"), row._replace(fields=rest).read(Goal)
    with row.blamed():
        world = _module(_bytes_in(folder, fields.world), fields.world)
        names = dict.fromkeys(world.tool_names if fields.tools is None else fields.tools)
        if not names and fields.tools is None:
            raise BadInput(f"{world.name} has no function whose first parameter is called `state`")
        tools = [_tool(world, name, json.dumps(goal.schemas.get(name))) for name in names]
        check = _check(folder, fields.check, world) if fields.check else None
        return tool_problem(task_id, goal, world, tools, check)


def _check(folder: Path, named: str, world: Module) -> Check:
    file, colon, function = named.rpartition(":")
    if not colon:
        raise BadInput(f"`check` is FILE:FUNCTION, not {named!r:.80}")
    module = _module(_bytes_in(folder, file), file)
    if module.source == world.source:
        raise BadInput("the check is hidden and the tools are not, so it needs a file of its own")
    return check_in(module, function)


def _bytes_in(folder: Path, name: str) -> bytes:
    """A task file may be a stranger's, so it names no file outside its folder."""
    try:
        if not Path(os.path.realpath(folder / name)).is_relative_to(os.path.realpath(folder)):
            raise BadInput(f"{name} is outside the folder of the task file")
        if not (folder / name).is_file():
            raise BadInput(f"there is no file {folder / name}")
        with (folder / name).open("rb") as file:
            content = file.read(8 * LARGEST + 1)
    except OSError as error:
        raise BadInput(f"cannot read {folder / name}: {error.strerror}") from None
    except ValueError:
        raise BadInput(f"{name!r:.80} is not the name of a file") from None
    if len(content) > 8 * LARGEST:
        raise BadInput(f"{name} is over {8 * LARGEST >> 20} MB")
    return content


def _json_in(folder: Path, name: str) -> Any:
    try:
        return json.loads(_bytes_in(folder, name))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON: {error}") from None


@lru_cache(16)
def _module(content: bytes, name: str) -> Module:
    """Most rows of a file share one world."""
    try:
        return Module(importlib.util.decode_source(content), name)
    except (SyntaxError, UnicodeError):
        raise BadInput(f"{name} is not UTF-8: save it as UTF-8") from None


@lru_cache(1024)
def _tool(world: Module, name: str, schema: str) -> Tool:
    return describe(world.function(name), world.resolve, json.loads(schema))


FORMATS = [Format("a tool world", lambda row: "world" in row and "tests" not in row, _read)]
LAYOUTS: list[Layout] = []
