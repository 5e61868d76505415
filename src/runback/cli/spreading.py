"""Lets one parameter of a command stand for a whole group of flags."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, TypeVar, get_args

T = TypeVar("T")
Command = Callable[..., None]


def spread(*, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Gives a command the flags of each of its parameters that is a group: a dataclass of flags.

    Those that it is `without` keep their defaults.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def whole(**given: Any) -> None:
            call(command, given)

        return declare(whole, flags_of(command, without))

    return decorate


def flags_of(function: Callable[..., object], without: Collection[str] = ()) -> Iterator[Parameter]:
    for parameter in signature(function).parameters.values():
        group: Any = parameter.annotation
        if is_dataclass(parameter.annotation):
            yield from (_under(group.TITLE, flag) for flag in flags_of(group, without))
        elif parameter.name not in without:
            yield parameter


def call(function: Callable[..., T], given: Mapping[str, Any]) -> T:
    """With the values of its flags, gathered into their groups."""
    values = {}
    for name, parameter in signature(function).parameters.items():
        group: Any = parameter.annotation
        if is_dataclass(parameter.annotation):
            values[name] = call(group, given)
        elif name in given:
            values[name] = given[name]
    return function(**values)


def declare(command: Command, flags: Iterable[Parameter]) -> Command:
    """Typer reads a command's flags from its signature."""
    parameters = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _under(title: str, flag: Parameter) -> Parameter:
    kind, shared = get_args(flag.annotation)
    option = copy(shared)
    option.rich_help_panel = title
    return flag.replace(annotation=Annotated[kind, option])
