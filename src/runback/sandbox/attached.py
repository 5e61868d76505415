"""One command in a fresh sandbox, attached to this process's standard streams."""

import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from runback.core.errors import Halt
from runback.core.execution import Command, Limits, Outcome, OwnedSandbox, Program
from runback.sandbox.local import LocalSandbox


async def run_attached(argv: Sequence[str], limits: Limits, contained: bool = False) -> Outcome:
    """The streams are copied through pipes. Given a terminal itself, a program could type on it."""
    async with LocalSandbox(workers=1, contained=contained) as sandbox:
        from runback.sandbox.streams import open_pipe  # It imports modules that only Linux has.

        failures: list[OSError] = []

        def pass_on(descriptor: int, data: bytes) -> None:
            try:
                _write(descriptor, data)
            except OSError as error:
                failures.extend([] if isinstance(error, BrokenPipeError) else [error])
                raise BrokenPipeError from None  # Upon which the program's own pipe is closed.

        reading, writing = open_pipe()
        threading.Thread(target=_copy_input, args=(writing,), daemon=True).start()
        try:
            program = Program(Command(tuple(argv)), limits=limits)
            outcome = await sandbox.stream(
                program, reading, partial(pass_on, 1), partial(pass_on, 2)
            )
        finally:
            os.close(reading)
    if failures:
        raise Halt(f"cannot pass on the command's output: {failures[0].strerror}")
    return outcome


async def run_apart(argv: Sequence[str], limits: Limits, sandbox: OwnedSandbox) -> Outcome:
    """In a sandbox that cannot stream: its input is read to the end first, and its output last."""
    async with sandbox:
        stdin = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
        outcome = await sandbox.run(Program(Command(tuple(argv)), stdin, limits))
    with suppress(BrokenPipeError):
        sys.stderr.buffer.write(outcome.stderr)
        sys.stderr.buffer.flush()
        sys.stdout.buffer.write(outcome.stdout)
    return outcome


def _copy_input(pipe: int) -> None:
    with suppress(OSError):
        while chunk := os.read(0, 1 << 16):
            _write(pipe, chunk)
    os.close(pipe)


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
