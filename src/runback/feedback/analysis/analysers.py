"""ruff and ty, run in the sandbox, and which of their findings matter."""

import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from runback.core.execution import Command, Limits, Program, Sandbox
from runback.core.release import installing
from runback.core.text import one_line, shorten
from runback.tasks.problem import Need

Kind = Literal["security", "lint", "types"]

_FILE = "answer.py"
_MAJOR, _MINOR = sys.version_info[:2]
_LIMITS = Limits(memory_mb=2048, output_mb=16).timed(10)
_ONE_THREAD = ("env", "RAYON_NUM_THREADS=1", "TY_MAX_PARALLELISM=1")
# An empty environment, so that what ty finds does not depend on which libraries are installed.
_NO_LIBRARIES = {f"bare/lib/python{_MAJOR}.{_MINOR}/site-packages/.keep": b""}

# Likely bugs. Nothing about layout, naming, or what is merely unused.
_LINT = """F5 F601 F602 F631 F632 F634 F702 F811 F82 F901 PLE PLW0127 PLW0128 PLW0129 PLW0177
    PLW0711 B002 B005 B006 B012 B015 B016 B018 B020 B025 B029 B030 B031 B032 B035 RUF016 RUF024"""
# Asserting, `random`, ignoring an exception and starting a program are not flaws in themselves.
_HARMLESS = "F541 S101 S110 S112 S311 S603 S606 S607 PLE1142"
_NO_TYPE_ERROR = re.compile(
    r"^invalid-syntax|^[\w-]+: Cannot resolve imported module"
    r"|None \| Unknown|Unknown \| None"  # A guess at code that has no annotations.
)
_NO_PASSWORD = re.compile(r'hardcoded password.*"\w*tok(?:en)?s?"', re.I)  # It is a parser's.


class Finding(Struct, frozen=True):
    kind: Kind
    line: int
    """From 1; 0 for the whole program."""
    column: int
    rule: str
    message: str


class Report(Struct, frozen=True, omit_defaults=True):
    findings: tuple[Finding, ...] = ()
    broke: bool = False
    """Whether the analyser failed for some cause other than the program."""


class Analyser(NamedTuple):
    name: str
    kinds: tuple[Kind, ...]
    arguments: str
    read: Callable[[Any], Iterator[Finding]]
    """The finding in one item of its JSON, if that matters."""

    @property
    def need(self) -> Need:
        return Need(f"{self.name} ({installing('analysis')})", Command((self.name, "--version")))

    async def report(self, sandbox: Sandbox, source: str) -> Report:
        command = Command((*_ONE_THREAD, self.name, *self.arguments.split(), _FILE))
        files = {_FILE: source.encode(), **_NO_LIBRARIES}
        outcome = await sandbox.run(Program(command, limits=_LIMITS, files=files))
        if outcome.exceeded or outcome.exit_code < 0:  # Or to overwhelm it would be to satisfy it.
            why = f"The program is too large or too deeply nested for {self.name} to read"
            return Report(tuple(Finding(kind, 0, 0, "unreadable", why) for kind in self.kinds))
        try:
            items = msgspec.json.decode(outcome.stdout, type=list[dict[str, Any]])
            found = tuple(finding for item in items for finding in self.read(item))
            return Report(msgspec.convert(msgspec.to_builtins(found), tuple[Finding, ...]))
        except (msgspec.DecodeError, KeyError, TypeError, AttributeError):
            return Report(broke=True)


def _from_ruff(item: Any) -> Iterator[Finding]:
    rule, message, place = item["code"] or "", item["message"], item["location"]
    if re.fullmatch(r"[A-Z]+\d+", rule) and not _NO_PASSWORD.search(message):
        kind: Kind = "security" if rule[0] == "S" else "lint"
        yield Finding(kind, place["row"], place["column"], rule, _brief(message))


def _from_ty(item: Any) -> Iterator[Finding]:
    rule, text, place = item["check_name"], item["description"], item["location"]["positions"]
    if item["severity"] == "major" and not _NO_TYPE_ERROR.search(text):
        message = _brief(text.removeprefix(f"{rule}: "))
        yield Finding("types", place["begin"]["line"], place["begin"]["column"], rule, message)


def _brief(message: str) -> str:
    return shorten(one_line(message), 240)


ANALYSERS = (
    Analyser(
        "ruff",
        ("security", "lint"),
        f"check --isolated --no-cache --output-format json --target-version py{_MAJOR}{_MINOR} "
        f"--select S,{','.join(_LINT.split())} --ignore {','.join(_HARMLESS.split())}",
        _from_ruff,
    ),
    Analyser(
        "ty",
        ("types",),
        f"check --python bare --output-format gitlab --python-version {_MAJOR}.{_MINOR}",
        _from_ty,
    ),
)
