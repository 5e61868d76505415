"""Calls between two processes, in both directions, over the socket at descriptor 3."""

import builtins
import json
import operator
import os
import sys
import time
import types
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from runback.tasks.python.harness.values import Exchange

if sys.platform != "win32":  # A client there imports this module only for its names.
    import resource

MESSAGE_LIMIT = 64 << 20

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": lambda function, arguments, keywords: function(*arguments, **dict(keywords)),
    "getattr": getattr,
    "setattr": setattr,
    "getitem": operator.getitem,
    "setitem": operator.setitem,
    **{function.__name__: function for function in (iter, next, len, bool, str, int, float)},
}

# Through one of these, a process that holds a reference could read all the rest.
_NEVER_LENT = (types.FrameType, types.ModuleType, types.CodeType, types.TracebackType)

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class Gone(BaseException):
    """The other process ended or stopped making sense. Tests that catch `Exception` miss it."""


class Unsendable(Exception):
    """A value is too large or too deeply nested to cross."""


class Handle:
    """An object in the other process, which can be called, read and iterated.

    It has no comparison, containment or arithmetic, so that it cannot decide a test.
    """

    __slots__ = ("_ask", "_class", "_kind", "_number")
    _ask: Callable[..., Any]
    _kind: str
    _number: int

    def __init__(self, peer: "Peer", number: int, kind: str) -> None:
        object.__setattr__(self, "_ask", lambda name, *rest: peer.request(name, self, *rest))
        object.__setattr__(self, "_kind", kind)
        object.__setattr__(self, "_number", number)
        object.__setattr__(self, "_class", peer.shared_class(kind) or Handle)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """So that `isinstance` knows an instance of one of the task's own classes."""
        return self._class

    def __repr__(self) -> str:
        return f"<{self._kind} object>"

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._ask("call", arguments, tuple(keywords.items()))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Libraries probe for protocols such as `__array__`.
            raise AttributeError(name)
        return self._ask("getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._ask("setattr", name, value)

    def __deepcopy__(self, memo: object) -> "Handle":
        return self


def _forward(name: str) -> Callable[..., Any]:
    return lambda handle, *rest: handle._ask(name, *rest)


for _name in _OPERATIONS.keys() - {"call", "getattr", "setattr"}:
    setattr(Handle, f"__{_name}__", _forward(_name))


class Peer:
    """This process's end of the conversation.

    `describe` writes the account that goes with each exception sent. With `guarded`, the other
    side may not touch private attributes. `scope` is searched, after their own modules, for the
    classes of exceptions that arrive.
    """

    def __init__(
        self,
        *,
        guarded: bool,
        socket: int = 3,
        describe: Callable[[BaseException], str] = lambda error: "",
        scope: dict[str, Any] | None = None,
    ) -> None:
        sys.set_int_max_str_digits(0)
        self.gone: Gone | None = None
        self.cpu_seconds, self.peak_memory = 0.0, 0
        """What the other side says that it has used. No limit rests on its word."""
        self._guarded = guarded
        self._describe = describe
        self.scope = {} if scope is None else scope
        self.classes: Sequence[str] = ()
        """The names, in `scope`, of the classes that the task gives both sides."""
        self.entry_point: object = None
        """On the answer's side, its function or class."""
        self._exchange: Exchange | None = None
        self._lent: list[object] = []
        self._lent_numbers: dict[int, int] = {}
        self._handles: dict[int, Handle] = {}
        self._socket = socket
        self._incoming = open(self._socket, "rb", closefd=False)  # noqa: SIM115

    def request(self, operation: str, *arguments: Any) -> Any:
        """Have the other side do something, and serve its own requests meanwhile."""
        if self.gone:
            raise self.gone
        outer = self._exchange
        exchange = self._exchange = outer or Exchange(self)
        try:
            self._send(
                message(lambda: [operation, exchange.pack_changes(), exchange.pack(arguments)])
            )
            exchange.remember_contents()
            outcome, error = self._await_outcome(operation, exchange)
        finally:
            self._exchange = outer
        if error is not None:
            raise error
        return outcome

    def _await_outcome(self, operation: str, exchange: Exchange) -> tuple[Any, Exception | None]:
        try:
            while (incoming := self._receive())[0] not in ("returned", "raised"):
                self._respond(incoming, _OPERATIONS)
            how, changes, packed, (cpu_seconds, peak_kb) = incoming
            self.cpu_seconds += min(max(0.0, cpu_seconds), 1e7)
            self.peak_memory = min(max(0, int(peak_kb)), 1 << 40) << 10
            outcome = exchange.receive(changes, packed)
            return outcome, None if how == "returned" else self._rebuild(operation, *outcome)
        except Exception as nonsense:
            self._give_up(f"The program sent a value that cannot be read: {nonsense!r}")

    def serve(self, **operations: Callable[..., Any]) -> None:
        """Respond to requests until the other side ends."""
        operations |= _OPERATIONS
        try:
            while True:
                self._respond(self._receive(), operations)
        except Gone:
            return

    @property
    def has_lent(self) -> bool:
        return bool(self._lent)

    def shared_class(self, name: str) -> Any:
        return self.scope.get(name) if name in self.classes else None

    def keeps(self, value: object) -> bool:
        return type(value) is self.entry_point

    def refer_to(self, value: object) -> list[Any]:
        if type(value) is Handle:
            return ["yours", value._number]
        if self._guarded and isinstance(value, _NEVER_LENT):
            raise Unsendable(f"a {type(value).__name__} cannot be passed to the answer")
        number = self._lent_numbers.setdefault(id(value), len(self._lent))
        if number == len(self._lent):
            self._lent.append(value)
        return ["mine", number, type(value).__name__]

    def resolve(self, reference: list[Any]) -> object:
        whose, number, *kind = reference
        if whose == "yours":
            return self._lent[number]
        if number not in self._handles:
            self._handles[number] = Handle(self, number, str(*kind))
        return self._handles[number]

    def _respond(self, request: list[Any], operations: dict[str, Callable[..., Any]]) -> None:
        operation, changes, packed = request
        outer = self._exchange
        exchange = self._exchange = outer or Exchange(self)
        arguments = exchange.receive(changes, packed)
        started = time.process_time()
        try:
            self._check_allowed(operation, arguments)
            how, outcome = "returned", operations[operation](*arguments)
        except Exception as error:
            how, outcome = "raised", self._take_apart(error)
        used = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        try:
            response = message(lambda: [how, exchange.pack_changes(), exchange.pack(outcome), used])
        except (Unsendable, MemoryError) as error:
            apology = Exchange(self).pack(self._take_apart(error))
            response = message(lambda: ["raised", [], apology, used])
        self._send(response)
        if outer:
            exchange.remember_contents()
        self._exchange = outer

    def _check_allowed(self, operation: str, arguments: tuple[Any, ...]) -> None:
        """Only what was lent may be operated on: not, say, a string's `format` method."""
        if not self._guarded:
            return
        if id(arguments[0]) not in self._lent_numbers:
            raise TypeError("that object was not passed to the answer")
        if operation.endswith("attr") and arguments[1].startswith("_"):
            raise AttributeError(f"{arguments[1]} is private to the tests")

    def _take_apart(self, error: Exception) -> tuple[Any, ...]:
        lineage = tuple((str(base.__module__), base.__name__) for base in type(error).__mro__)
        slots = ("errno", "strerror", "filename") if isinstance(error, OSError) else ()
        attributes = _public(vars(error) | {name: getattr(error, name) for name in slots})
        return lineage, error.args, attributes, _message_of(error), self._describe(error)

    def _rebuild(
        self,
        operation: str,
        lineage: tuple[tuple[str, str], ...],
        args: Any,
        attributes: dict[str, Any],
        text: str,
        account: str,
    ) -> Exception:
        """A look-alike, which `except` clauses here catch as they would the original."""
        known = (self._class_named(module, name) for module, name in lineage)
        bases = [c for c in known if isinstance(c, type) and issubclass(c, Exception)]
        # From anywhere else, StopIteration would end a loop in the tests as if it were complete.
        barred = ExceptionGroup if operation == "next" else (ExceptionGroup, StopIteration)
        if any(issubclass(base, barred) for base in bases):
            bases = [RuntimeError]
        nearest = [b for b in dict.fromkeys(bases) if not any(b in c.__mro__[1:] for c in bases)]
        own = {"__str__": lambda _: str(text), "remote_account": str(account)}
        lookalike: type[Exception] = type(lineage[0][1], tuple(nearest), _public(attributes) | own)
        error = lookalike.__new__(lookalike)
        error.args = args
        return error

    def _class_named(self, module: str, name: str) -> object:
        """Nothing is imported: code that catches a class has its module already."""
        members = getattr(sys.modules.get(module), "__dict__", {})
        return members.get(name) or self.scope.get(name, getattr(builtins, name, None))

    def _send(self, body: bytes) -> None:
        data = memoryview(framed(body))
        try:
            while data:
                data = data[os.write(self._socket, data) :]
        except OSError:
            self._give_up("")

    def _receive(self) -> Any:
        try:
            size = int.from_bytes(self._incoming.read(4), "big")
            if size > MESSAGE_LIMIT:
                self._give_up("The program wrote to a descriptor that is not its own.")
            body = self._incoming.read(size)
        except OSError:
            self._give_up("")
        if not body or len(body) < size:
            self._give_up("")
        return json.loads(body.decode(errors="surrogatepass"))

    def _give_up(self, why: str) -> NoReturn:
        self.gone = Gone(why)
        raise self.gone


def framed(body: bytes) -> bytes:
    return len(body).to_bytes(4, "big") + body


def message(build: Callable[[], list[Any]]) -> bytes:
    try:
        body = _encode(build()).encode(errors="surrogatepass")
    except RecursionError:
        raise Unsendable("the value is nested too deeply") from None
    if len(body) > MESSAGE_LIMIT:
        raise Unsendable(f"the value is larger than {MESSAGE_LIMIT >> 20} MB")
    return body


def _public(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if not name.startswith("_")}


def _message_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""
