"""Runs `answer.py` as an interpreter would run a script, in a fork of the warm parent.

Like all code that the warm parent imports, it uses the standard library only.
"""

import atexit
import gc
import io
import json
import linecache
import os
import sys
import warnings
from contextlib import suppress
from types import CodeType, ModuleType

from runback.tasks.python.harness.answer import describe
from runback.tasks.python.harness.cues import cue

if sys.platform != "win32":  # A client there imports this module only for its names.
    import resource

SCRIPT, JOB = "answer.py", "job.json"
TRACEBACK = "Traceback (most recent call last):"


def main() -> None:
    with open(JOB, "rb") as job, open(SCRIPT, "rb") as script:
        orders, source = json.load(job), script.read().decode("utf-8-sig")
    os.unlink(JOB)
    linecache.clearcache()  # The warm parent rehearses on a program of the same name.
    sys.argv = [SCRIPT, *orders.pop("args")]
    sys.set_int_max_str_digits(0)
    _, largest_stack = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (largest_stack, largest_stack))
    status = _run(source, **orders)
    _shut_down()
    sys.exit(status)


def _run(source: str, prelude: str, may_wrap: bool, only_compile: bool) -> int:
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = SCRIPT
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            steps = _compile(source, may_wrap)
        if not only_compile:
            sys.setrecursionlimit(sys.getrecursionlimit() + 20)  # For the frames below this one.
            exec(prelude, vars(module))
            cue("test")
            for step in steps:
                exec(step, vars(module))
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return (leaving.code or 0) & 0xFF
        _say(str(leaving.code))
        return 1
    except BaseException as error:
        _say(describe(error)[:10_000])
        return 1
    return 0


def _compile(source: str, may_wrap: bool) -> list[CodeType | str]:
    try:
        return [compile(source, SCRIPT, "exec", dont_inherit=True)]
    except SyntaxError:
        if not may_wrap:
            raise
    import ast  # Here, to keep it out of the warm parent.

    # APPS runs a program as a function's body, so its solutions `return` and say `nonlocal`.
    imports: list[ast.stmt] = []
    body: list[ast.stmt] = []
    for statement in ast.parse(source, SCRIPT).body:
        (imports if isinstance(statement, ast.ImportFrom) else body).append(statement)
    wrapper = ast.parse("def _program(): pass")
    [function] = wrapper.body
    assert isinstance(function, ast.FunctionDef)
    function.body += body
    wrapper.body = [*imports, function]
    return [compile(wrapper, SCRIPT, "exec", dont_inherit=True), "_program()"]


def _shut_down() -> None:
    """What an interpreter does as it exits, on which many a program's last output depends."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, *_own_streams()):
        with suppress(Exception):
            stream.flush()  # type: ignore[union-attr]
    sys.modules.pop("__main__", None)
    gc.collect()


def _own_streams() -> list[io.IOBase]:
    """Such as `out = open(1, "w")`, which the collector may close before it is flushed."""
    values = list(getattr(sys.modules.get("__main__"), "__dict__", {}).values())
    return [value for value in values if type(value) in (io.TextIOWrapper, io.BufferedWriter)]


def _say(text: str) -> None:
    with suppress(OSError):
        os.write(2, f"{text}\n".encode(errors="backslashreplace"))
