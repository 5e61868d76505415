"""Talking with a person on standard input and error, while the event loop goes on."""

import asyncio
import os
import select
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from runback.core.errors import BadInput, Halt
from runback.core.text import one_line
from runback.tasks.reply import LONGEST_REPLY

if sys.platform != "win32":  # There the channel is refused.
    import termios

LONGEST_LINE = 100_000
_STDIN, _STDERR = 0, 2

_floors: dict[asyncio.AbstractEventLoop, asyncio.Lock] = {}


class NoEdit(Exception):
    """The editor left nothing to use. The message says why."""


@asynccontextmanager
async def floor() -> AsyncIterator[None]:
    """The person's attention, which each question waits its turn for."""
    for ended in [loop for loop in _floors if loop.is_closed()]:
        del _floors[ended]
    async with _floors.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        yield


def say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


async def ask(prompt: str) -> str:
    """A line, or at a terminal all the lines of a paste. Raises `Halt` if there will be none."""
    at_a_terminal = os.isatty(_STDIN)
    if at_a_terminal:  # What was typed before the question was there is no answer to it.
        termios.tcflush(_STDIN, termios.TCIFLUSH)
    say(prompt, end="")
    typed = b""
    try:
        typed = await _line()
        while at_a_terminal and typed.endswith(b"\n") and _waiting() and (more := await _line()):
            typed += more
    finally:
        if not (at_a_terminal and typed.endswith(b"\n")):  # Nothing has echoed a line break.
            say("")
    if not typed:
        raise Halt(
            "the channel person has a question, and standard input has ended; "
            "run the same command again at a terminal, or pipe in a line for each question"
        )
    return typed.decode(errors="replace").strip()


async def edit(text: str) -> str:
    """`text` as the person leaves it in their editor. Raises `NoEdit`."""
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    ending = "" if text.endswith("\n") else "\n"  # Editors add one, which is no change.
    with tempfile.TemporaryDirectory(prefix="runback-") as folder:
        file = Path(folder, "reply.md")
        try:
            file.write_bytes((text + ending).encode())
            if status := await _status_of([*shlex.split(editor), str(file)]):
                raise NoEdit(f"{one_line(editor)} exited with status {status}")
            with file.open("rb") as saved:
                content = saved.read(LONGEST_REPLY + 1)
        except (OSError, ValueError) as error:
            raise NoEdit(one_line(f"cannot edit with {editor}: {error}; set $EDITOR")) from None
    if len(content) > LONGEST_REPLY:
        raise NoEdit(f"the file has more than {LONGEST_REPLY:,} bytes")
    edited = content.decode(errors="replace").removesuffix(ending)
    if edited == text or not edited.strip():
        raise NoEdit("nothing was changed" if edited == text else "the file was left empty")
    return edited


async def _status_of(command: list[str]) -> int:
    # Piped lines are for later questions, and standard output is for results.
    stdin = None if os.isatty(_STDIN) else asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(*command, stdin=stdin, stdout=_STDERR)
    try:
        return await process.wait()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            process.terminate()
        with suppress(TimeoutError):  # It needs a moment to put the terminal back as it was.
            await asyncio.wait_for(process.wait(), 1)
        raise


async def _line() -> bytes:
    """Read byte by byte, so that no later answer is left in a buffer. Empty at the end of input."""
    line = bytearray()
    # If there was no standard input at the start, descriptor 0 is now some file of our own.
    while sys.__stdin__ and not line.endswith(b"\n"):
        try:
            if not _waiting():
                await _readable()
            byte = os.read(_STDIN, 1)
        except OSError:  # Under nohup, or the terminal has gone.
            return b""
        if not byte:
            break
        line += byte
        if len(line) > LONGEST_LINE:
            raise BadInput(f"a line for the channel person has more than {LONGEST_LINE:,} bytes")
    return bytes(line)


def _waiting() -> bool:
    return bool(select.select([_STDIN], [], [], 0)[0])


async def _readable() -> None:
    """Not on a thread, which Ctrl-C could not take out of a read."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(_STDIN, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(_STDIN)
