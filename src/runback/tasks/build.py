"""Compiling a program once, in the sandbox, into files that can be run any number of times."""

import io
import re
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import structs

from runback.core.errors import SandboxFault
from runback.core.execution import LONGEST, MB, Command, Limits, Outcome, Program, Sandbox
from runback.core.verdict import Status
from runback.tasks.languages import Language
from runback.tasks.outcomes import tidy, why_it_ended

COMPILER_LIMITS = Limits(memory_mb=2048, processes=128, disk_mb=256, output_mb=64).timed(60)

# As on contest judges, only the memory limit bounds the stack. Any finite size would also be
# reserved for every thread.
_DEEP_STACK = 'ulimit -s unlimited 2>/dev/null || ulimit -s "$(ulimit -Hs)"'
_INCIDENTAL = re.compile(
    r"(?:file://)?/scratch/work/"  # The working folder.
    r"|(?<![\w./])(?:/tmp/|out/rustc)[\w./-]++"  # A compiler's temporary files.
    r"|^ {4}at [^\n(]*+\(node:.*\n|^ {4}at (?:async )?node:.*\n|^Node\.js v.*"
    r"|(?<=') \(\d++\)(?= (?:panicked|has overflowed))|^note: run with `RUST_BACKTRACE.*\n",
    re.M,
)
_PAGE = 4096


class Built(NamedTuple):
    language: Language
    main: str
    files: dict[str, bytes]

    def program(self, limits: Limits, stdin: bytes = b"", args: Sequence[str] = ()) -> Program:
        """One run. Its own files and its language's runtime come on top of `limits`."""
        language = self.language
        size = sum(len(content) + 2 * _PAGE for content in self.files.values())
        roomier = structs.replace(
            limits,
            memory_mb=min(limits.memory_mb + language.runtime_mb, int(LONGEST)),
            processes=min(limits.processes + language.runtime_threads, int(LONGEST)),
            disk_mb=min(limits.disk_mb + size // MB, int(LONGEST)),
        )
        script = f'{_DEEP_STACK}; memory={limits.memory_mb}; exec {language.run} "$@"'
        return Program(_shell(script, self.main, args), stdin, roomier, self.files)

    def why_it_ended(self, outcome: Outcome, limits: Limits) -> tuple[Status, str]:
        """For a run that did not end well. The language's own lack of memory is the limit's."""
        said = outcome.stderr.decode(errors="replace")
        if not outcome.exceeded and re.search(self.language.out_of_memory, said, re.M):
            outcome = structs.replace(outcome, exceeded="memory")
        return why_it_ended(outcome, limits)


async def build(
    sandbox: Sandbox,
    language: Language,
    files: Mapping[str, bytes],
    flags: Sequence[str] = (),
    *,
    main: str | None = None,
) -> Built | str:
    """The files to run, or else the compiler's message. Raises `Fault` without a toolchain.

    `main` is the file, or in Java the class, at which the program starts: by default the first.
    """
    main = main or next(iter(files))
    outcome, built = await compiled(sandbox, language, files, flags, main, COMPILER_LIMITS)
    if outcome.exit_code == 0 and not outcome.exceeded:
        return built or "The compiler made no program."
    said = tidy(without_paths(outcome.stderr.decode(errors="replace")).strip(), 3000)
    if outcome.exit_code in (126, 127) or not await _works(sandbox, language):
        raise SandboxFault(f"{language.title} needs {language.toolchain}: {said[-200:]}")
    if outcome.exceeded:
        return f"The compiler {COMPILER_LIMITS.describe(outcome.exceeded)}."
    return said or f"The compiler ended with status {outcome.exit_code}."


async def compiled(
    sandbox: Sandbox,
    language: Language,
    files: Mapping[str, bytes],
    flags: Sequence[str],
    main: str,
    limits: Limits,
) -> tuple[Outcome, Built | None]:
    """How the compiler ended, and what it made. All that it said is on standard error."""
    script = f"{language.compile} >&2"
    if not language.interpreted:
        script = f"mkdir out && {script} && exec tar -cf - -C out ."
    outcome = await sandbox.run(Program(_shell(script, main, flags), b"", limits, dict(files)))
    if outcome.exit_code != 0 or outcome.exceeded:
        return outcome, None
    made = dict(files) if language.interpreted else _unpack(outcome.stdout)
    return outcome, Built(language, main, made) if made else None


def without_paths(text: str) -> str:
    """A toolchain's words, less temporary paths, thread ids and the runtime's own frames."""
    return _INCIDENTAL.sub("", text)


async def _works(sandbox: Sandbox, language: Language) -> bool:
    probe = Program(Command(("sh", "-c", language.probe)), limits=COMPILER_LIMITS)
    return (await sandbox.run(probe)).exit_code == 0


def _shell(script: str, main: str, args: Sequence[str]) -> Command:
    return Command(("sh", "-c", f"main=$1; shift; {script}", "sh", main, *args))


def _unpack(archive: bytes) -> dict[str, bytes]:
    """The plain files of an untrusted archive. They are slices of it, so they cannot outgrow it."""
    files = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as members:
            for member in members:
                path = PurePosixPath(member.name)
                plain = member.isreg() and not member.issparse()
                if plain and path.parts and not {"/", "//", ".."} & set(path.parts):
                    files[str(path)] = archive[
                        member.offset_data : member.offset_data + member.size
                    ]
    except tarfile.TarError:
        return {}
    return files
