"""Methods, channels and kinds of task by name: built in, given by the user, or installed.

A run records only the name. So a folder can make runback load what is installed, and nothing else.
"""

import logging
import re
import sys
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Protocol, TypeVar

from runback.core.errors import BadInput
from runback.core.imports import imported, importing, is_path

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


class Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=Named)
P = ParamSpec("P")
Result = TypeVar("Result")

_CONTRIB = Path(__file__).parents[1] / "contrib"
_NAME = re.compile(r"\w[\w-]{0,63}")
_IN_USE: ContextVar[dict[tuple[str, str], Any]] = ContextVar("in_use")


class Shelf(Generic[T]):
    """All of one sort. What is built in comes first, then what was given, then what is installed.

    `admit` makes a value one of that sort, or raises `BadInput`.
    """

    def __init__(self, sort: str, built_in: Mapping[str, T], admit: Callable[[object], T]) -> None:
        self.sort, self.built_in, self._admit = sort, built_in, admit
        self.given: dict[str, T] = {}
        self._loaded: dict[str, T] = {}

    def __contains__(self, name: str) -> bool:
        return bool(self.at_hand(name)) or name in self._entries()

    def names(self) -> list[str]:
        """The built-in ones first. Nothing is imported."""
        return [*{**self.built_in, **self.given, **self._entries()}]

    def take(self, given: object) -> T:
        """The user's own word: a name, an import path, or a value, which then has its name."""
        if isinstance(given, str) and not is_path(given):
            return self.named(given)
        value = self._admit(imported(given) if isinstance(given, str) else given)
        if self.built_in.get(value.name) is value:
            return value
        self._check_name(value.name)
        if _IN_USE.get({}).setdefault((self.sort, value.name), value) != value:
            raise BadInput(f"two different {self.sort}s are named {value.name}: rename one")
        self.given[value.name] = value
        return value

    def named(self, name: str) -> T:
        """For a name from anywhere. It imports nothing but an installed entry point."""
        if name in self.built_in:
            return self.built_in[name]
        if not (found := self.at_hand(name) or self._installed(name)):
            known = ", ".join(self.names()) or "none"
            raise BadInput(
                f"unknown {self.sort} {name!r:.60}; the {self.sort}s are: {known}; for your own, "
                "use `runback --plugin FILE.py COMMAND ...` or `runback.plug_in`"
            )
        _IN_USE.get({})[self.sort, name] = found
        return found

    def at_hand(self, name: str) -> T | None:
        """Without a look at what is installed."""
        in_use: T | None = _IN_USE.get({}).get((self.sort, name))
        return self.built_in.get(name) or in_use or self.given.get(name) or self._loaded.get(name)

    def plugged_in(self) -> dict[str, T]:
        """All that are not built in. An entry point that cannot be used is only warned of."""
        found: dict[str, T | None] = {}
        for name in self._entries():
            try:
                found[name] = self._loaded.get(name) or self._installed(name)
            except BadInput as error:
                _warn_once(str(error))
        return {name: each for name, each in sorted((found | self.given).items()) if each}

    def _entries(self) -> Mapping[str, list["EntryPoint"]]:
        return _entry_points(f"runback.{self.sort}s", *map(str, sys.path))

    def _installed(self, name: str) -> T | None:
        if not (entries := self._entries().get(name)):
            return None
        if len(targets := sorted({entry.value for entry in entries})) > 1:
            raise BadInput(f"the {self.sort} {name} is installed twice: {' and '.join(targets)}")
        with importing(f"the {self.sort} {name} = {targets[0]}"):
            self._check_name(name)
            value = self._admit(entries[0].load())
            if value.name != name:
                raise BadInput(f"its entry point must have its name, which is {value.name}")
        self._loaded[name] = value
        return value

    def _check_name(self, name: str) -> None:
        if name in self.built_in:
            raise BadInput(f"runback has a {self.sort} named {name}: give yours another name")
        if not _NAME.fullmatch(name):
            raise BadInput(
                f"a {self.sort} cannot be named {name!r:.70}: use up to 64 letters, digits or -"
            )


@cache
def _entry_points(group: str, *path: str) -> Mapping[str, list["EntryPoint"]]:
    """They are looked for once, while the import `path` stays the same."""
    from importlib.metadata import distributions  # It is slow, and few commands need it.

    entries = {entry.name: [entry] for entry in _contributed(group)}
    for package in distributions():
        with suppress(OSError, TypeError, ValueError):  # One package's bad file must not hide all.
            for entry in package.entry_points.select(group=group):
                entries.setdefault(entry.name, []).append(entry)
    return entries


def _contributed(group: str) -> Iterator["EntryPoint"]:
    """A file in `contrib/` is an entry point that nobody has to declare. None is imported here."""
    from importlib.metadata import EntryPoint
    from pkgutil import iter_modules

    sort = group.removeprefix("runback.")
    for _, module, _ in iter_modules([str(_CONTRIB / sort)]):
        defined = module if sort == "methods" else module.title().replace("_", "")
        target = f"runback.contrib.{sort}.{module}:{defined}"
        yield EntryPoint(module.replace("_", "-"), target, group)


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("runback").warning("%s", message)


def keeping_names(
    command: Callable[P, Coroutine[Any, Any, Result]],
) -> Callable[P, Coroutine[Any, Any, Result]]:
    """Within one call a name means one thing, whatever calls beside it give under that name."""

    @wraps(command)
    async def kept(*arguments: P.args, **keywords: P.kwargs) -> Result:
        token = _IN_USE.set({})
        try:
            return await command(*arguments, **keywords)
        finally:
            _IN_USE.reset(token)

    return kept
