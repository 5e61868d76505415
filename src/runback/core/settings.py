"""A function whose arguments are a method's settings, and whose docstring is its manual."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Generic, ParamSpec, TypeVar

import msgspec
from msgspec import Meta
from msgspec.inspect import BoolType, FloatType, IntType, LiteralType

from runback.core.errors import BadInput

P = ParamSpec("P")
T = TypeVar("T", covariant=True)

MOST = 10_000
Count = Annotated[int, Meta(ge=1, le=MOST)]
Whole = Annotated[int, Meta(ge=0, le=MOST)]
Amount = Annotated[float, Meta(ge=0, le=MOST)]
Share = Annotated[float, Meta(ge=0, le=1)]

REQUIRED = inspect.Parameter.empty
"""The default of a setting that has none."""


@dataclass(frozen=True)
class Factory(Generic[P, T]):
    factory: Callable[P, T]
    paper: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "__doc__", self.factory.__doc__)  # For `help`.

    @property
    def name(self) -> str:
        return self.factory.__name__.replace("_", "-")

    @property
    def description(self) -> str:
        return inspect.getdoc(self.factory) or ""

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.factory, eval_str=True)

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: each.default for name, each in self.signature.parameters.items()}

    def settle(self, /, *args: P.args, **settings: P.kwargs) -> dict[str, Any]:
        """Those that are given. Text, as the command line gives it, becomes the right type."""
        known = f"the settings of {self.name} are: {', '.join(self.defaults) or 'none'}"
        if unknown := next((name for name in settings if name not in self.defaults), None):
            raise BadInput(f"unknown setting {unknown!r:.60}; {known}")
        try:
            given = self.signature.bind(*args, **settings).arguments
        except TypeError as error:
            raise BadInput(f"{error}; {known}") from None
        return {name: self._settled(name, value) for name, value in given.items()}

    def _settled(self, setting: str, value: object) -> object:
        kind = self.signature.parameters[setting].annotation
        try:
            if isinstance(value, str) and isinstance(self.defaults[setting], list | tuple | dict):
                return msgspec.json.decode(value, type=kind)
            return msgspec.convert(value, kind, strict=False)
        except (ValueError, RecursionError) as error:
            raise self._refusal(setting, value, _wanted(kind) or str(error)) from None

    def _refusal(self, setting: str, value: object, why: str) -> BadInput:
        return BadInput(f"the setting {setting} of {self.name} cannot be {value!r:.60}: {why}")


def _wanted(kind: object) -> str | None:
    """What a setting of this type takes, where plain words can say it."""
    match msgspec.inspect.type_info(kind):
        case LiteralType(values=values):
            return f"choose from {', '.join(map(str, values))}"
        case BoolType():
            return "it must be true or false"
        case IntType(multiple_of=None) | FloatType(multiple_of=None) as number:
            noun = "a whole number" if isinstance(number, IntType) else "a number"
            bounds = {"{} or more": number.ge, "above {}": number.gt}
            bounds |= {"at most {}": number.le, "below {}": number.lt}
            said = [words.format(f"{n:,}") for words, n in bounds.items() if n is not None]
            return f"it must be {noun}, {' and '.join(said)}".removesuffix(", ")
    return None
