"""SandboxFusion's `/run_code`: one program is run, and its client does the judging."""

import asyncio
import base64
import re
import shlex
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from runback.core.errors import BadInput, Fault
from runback.core.execution import MB, Command, Exceeded, Limits, Outcome, Program, Sandbox
from runback.core.workspace import Environment, Room
from runback.serve.desk import Desk
from runback.serve.terms import refuse_unsafe_names
from runback.serve.traffic import Overloaded
from runback.tasks.build import COMPILER_LIMITS, Built, compiled
from runback.tasks.languages import CPP, JAVA, JAVASCRIPT, PYTHON, RUST
from runback.tasks.stdio import executable, harness
from runback.tasks.stdio.entry import file_and_start

RUN_CODE = "/run_code"

_BASH = PYTHON._replace(name="bash", source="main.sh", run='bash "$main"', out_of_memory="")
_LANGUAGES = {
    "python": PYTHON,
    "cpp": CPP,
    "nodejs": JAVASCRIPT,
    "java": JAVA,
    "rust": RUST,
    "bash": _BASH,
}
_EXCEEDED: dict[str | None, Exceeded] = {"time": "wall", "memory": "memory"}
_MOST_FILES = 1024
_MARGIN = 5
"""verl gives up 10 s after the two timeouts. It tries again if it is refused before that."""

_Seconds = Annotated[float, Meta(gt=0)]


class RunCode(Struct, frozen=True):
    code: str
    language: Literal["python", "cpp", "nodejs", "java", "rust", "bash"]
    compile_timeout: _Seconds = 10
    run_timeout: _Seconds = 10
    memory_limit_MB: int | None = -1
    stdin: str | None = None
    files: Annotated[dict[str, str | None], Meta(max_length=_MOST_FILES)] = {}
    fetch_files: Annotated[list[str], Meta(max_length=_MOST_FILES)] = []


class Stage(Struct, frozen=True):
    status: Literal["Finished", "Error", "TimeLimitExceeded"]
    execution_time: float
    return_code: int | None
    stdout: str
    stderr: str


class RanCode(Struct, frozen=True):
    status: Literal["Success", "Failed", "SandboxError"]
    message: str = ""
    compile_result: Stage | None = None
    run_result: Stage | None = None
    executor_pod_name: str | None = None
    files: dict[str, str] = {}


async def run_code(desk: Desk, order: RunCode) -> RanCode:
    """Run one program, as SandboxFusion does. A busy server answers 504, which verl retries."""
    language, limits = _LANGUAGES[order.language], _limits(desk, order)
    name, main = file_and_start(order.code, language)
    refuse_unsafe_names("fetch_files", order.fetch_files)
    files = {name: order.code.encode()} | _files(order, name)
    spare = _MARGIN + (order.compile_timeout if language.interpreted else 0)
    patience = min(desk.terms.wait_seconds, spare)
    try:
        async with asyncio.timeout(patience) as waiting, desk.requests.one(desk.terms.wait_seconds):
            if not await desk.provisions.has(language.need):
                return RanCode("SandboxError", f"the server lacks {language.toolchain}")
            async with desk.sandbox.annex(executable.PRELOAD, trusted=True).reserved() as sandbox:
                waiting.reschedule(None)
                return await _carry_out(desk, sandbox, order, Built(language, main, files), limits)
    except TimeoutError:
        raise Overloaded(f"no worker was free for {patience:g} s: try again") from None
    except Fault as fault:
        return RanCode("SandboxError", str(fault))


async def _carry_out(
    desk: Desk, sandbox: Sandbox, order: RunCode, source: Built, limits: Limits
) -> RanCode:
    built, compiling, language = source, None, source.language
    if not language.interpreted:
        within = _timed(COMPILER_LIMITS, order.compile_timeout)
        outcome, made = await compiled(sandbox, language, source.files, (), source.main, within)
        compiling = _stage(structs.replace(outcome, stdout=b""), within)
        if made is None:
            return RanCode("Failed", compile_result=compiling)
        built = made._replace(files=source.files | made.files)
    stdin, fetched = (order.stdin or "").encode(), dict[str, str]()
    if order.fetch_files:
        room = desk.terms.largest_body
        program = built.program(limits, stdin)
        running, fetched = await _and_fetch(desk.sandbox, program, order.fetch_files, room)
    else:
        program = executable.Executable(built, source.main).program(limits, stdin)
        running = _stage(await sandbox.run(program), limits)
    status: Literal["Success", "Failed"] = "Success" if running.return_code == 0 else "Failed"
    return RanCode(status, compile_result=compiling, run_result=running, files=fetched)


async def _and_fetch(
    sandbox: Sandbox, program: Program, names: list[str], room: int
) -> tuple[Stage, dict[str, str]]:
    """In a workspace, since nothing else is left of a program's files."""
    assert isinstance(program.start, Command)
    limits, fetched = program.limits, {}
    workspace = await sandbox.open(Environment(room=Room(memory_mb=limits.memory_mb)))
    try:
        await workspace.put(dict(program.files))
        command = shlex.join(program.start.argv)
        ran = await workspace.run(command, limits.wall_seconds, stdin=program.stdin)
        for name in names:
            if (content := await workspace.read(name, room + 1)) is not None:
                if (room := room - len(content)) < 0:
                    raise BadInput("the `fetch_files` are larger than the server's --max-body-mb")
                fetched[name] = base64.b64encode(content).decode()
    finally:
        await workspace.close()
    most, exceeded = limits.output_mb * MB, _EXCEEDED.get(ran.stopped)
    outcome = Outcome(
        exit_code=ran.exit_code,
        exceeded="output" if len(ran.stdout) + len(ran.stderr) > most else exceeded,
        stdout=ran.stdout[:most],
        stderr=ran.stderr[:most],
        cpu_seconds=ran.seconds,
        peak_memory=0,
    )
    return _stage(outcome, limits), fetched


def _stage(outcome: Outcome, limits: Limits) -> Stage:
    out, err = (each.decode(errors="replace") for each in (outcome.stdout, outcome.stderr))
    if outcome.exceeded in ("cpu", "wall"):
        seconds = max(outcome.cpu_seconds, limits.wall_seconds)
        return Stage("TimeLimitExceeded", seconds, None, out, err)
    if outcome.exceeded:
        why = f"{err}The program {limits.describe(outcome.exceeded)}.\n"
        return Stage("Finished", outcome.cpu_seconds, outcome.exit_code or -9, out, why)
    return Stage("Finished", outcome.cpu_seconds, outcome.exit_code, out, err)


def _limits(desk: Desk, order: RunCode) -> Limits:
    terms, memory_mb = desk.terms, order.memory_limit_MB or 0
    for name, value, most, flag in [
        ("compile_timeout", order.compile_timeout, terms.max_seconds, "--max-seconds"),
        ("run_timeout", order.run_timeout, terms.max_seconds, "--max-seconds"),
        ("memory_limit_MB", memory_mb, terms.max_memory_mb, "--max-memory-mb"),
    ]:
        if value > most:
            raise BadInput(f"`{name}` is over the server's {most:g}: see its {flag}")
    limits = structs.replace(terms.limits, memory_mb=memory_mb) if memory_mb > 0 else terms.limits
    return _timed(limits, order.run_timeout)


def _timed(limits: Limits, seconds: float) -> Limits:
    return structs.replace(limits, cpu_seconds=seconds, wall_seconds=seconds)


def _files(order: RunCode, source: str) -> dict[str, bytes]:
    given = {name: text for name, text in order.files.items() if text is not None}
    refuse_unsafe_names("files", given)
    files = {}
    for name, text in given.items():
        top = re.sub(r"^(\.?/)*", "", name).partition("/")[0]
        if top in (source, harness.JOB) or (top in ("out", "main") and _is_compiled(order)):
            raise BadInput(f"`files` has {name!r:.80}, and the server needs the name {top}")
        try:
            files[name] = base64.b64decode("".join(text.split()), validate=True)
        except ValueError:
            raise BadInput(f"`files` has {name!r:.80}, which is not base64") from None
    return files


def _is_compiled(order: RunCode) -> bool:
    return not _LANGUAGES[order.language].interpreted
