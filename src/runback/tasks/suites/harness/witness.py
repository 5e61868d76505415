"""Watches the tests from inside, and reports each one. A framework's word alone passes none."""

import builtins
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from runback.tasks.python.harness.cues import cue
from runback.tasks.suites.harness.account import account_of, is_answers, show, show_call
from runback.tasks.suites.harness.channel import Channel, Report
from runback.tasks.suites.harness.seal import Seal
from runback.tasks.suites.harness.wildcards import holds_wildcard

if sys.platform != "win32":  # A client there imports this module only for its names.
    from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

_CONSTANTS = {"assertTrue": True, "assertFalse": False, "assertIsNone": None}


class Witness:
    """The instrumented tests call `body`, `answer`, `assertion`, `operand` and `equal`.

    The framework's side calls `start`, `fail` and `stop`.
    """

    def __init__(self, channel: Channel, mentions_any: bool) -> None:
        self.seal = Seal()
        self.failed = False
        """Whether any test has."""
        self._channel = channel
        self._mentions_any = mentions_any
        self._reset(None)

    def _reset(self, name: str | None) -> None:
        self._name = name
        self._started = _cpu_seconds()
        self._entered = self._finished = 0
        self._failure: Report | None = None
        self._input = ""
        self._returned: object = self
        self._compared: tuple[object, object] | None = None
        """The actual and the expected value of the latest assertion."""
        self._comparison_failed = False

    def start(self, name: str) -> None:
        self._reset(name)
        self._channel.send({"stage": "test", "name": name})
        cue("test")

    def fail(self, error: BaseException) -> None:
        """Only the first failure of a test is kept. One outside any test is sent at once."""
        explained = self._comparison_failed and isinstance(error, AssertionError)
        self._record(account_of(error) | (self._shown() if explained else {}))

    def foul(self, message: str, *, suspect: str | None = None) -> None:
        self._record({"status": "wrong_answer", "error": message, "suspect": suspect})

    def stop(self, runs: int = 1) -> None:
        """End a test that the framework ran this many times, once for each of its parameters."""
        self.check_seal()
        if not runs or self._finished < max(runs, self._entered):
            self.foul("The test did not run to its end.")
        report = self._failure or {"status": "passed", "input": self._input, **self._shown()}
        if not (self._entered or self._input or "line" in report or report.get("suspect")):
            report["suspect"] = "its set-up fails"
        used = round(_cpu_seconds() - self._started, 4)
        peak = getrusage(RUSAGE_SELF).ru_maxrss << 10
        self._channel.send({**report, "name": self._name, "cpu_seconds": used, "peak_memory": peak})
        self._reset(None)

    def check_seal(self) -> None:
        replaced = (f"builtins.{n}" for n, v in list(vars(builtins).items()) if is_answers(v))
        if name := self.seal.breach() or next(replaced, None):
            self._tampered(name)

    @contextmanager
    def body(self, function: str) -> Iterator[None]:
        is_current = function == (self._name or "").rpartition(".")[2]
        self._entered += is_current
        yield
        self._finished += is_current

    def answer(self, function: Callable[..., Any], name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            self._input = show_call(name, arguments, keywords)
            try:
                self._returned = function(*arguments, **keywords)
            except BaseException as error:
                # A framework takes its own exceptions as orders to skip or to stop.
                if type(error).__module__.startswith(("unittest.case", "_pytest")):
                    self.fail(error)
                raise
            self._refuse_wildcard(self._returned)
            return self._returned

        return call

    def assertion(self, function: Callable[..., Any], name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            # Now, for a stand-in may put the original back before the test ends.
            if is_answers(function):
                self._tampered(name)
            self.operand(arguments)
            self._compared, self._comparison_failed = None, False
            if name in _CONSTANTS and arguments:
                self._compared = arguments[0], _CONSTANTS[name]
            elif _is_equality(name) and len(arguments) > 1:
                self._compare(*arguments[:2])
            try:
                return function(*arguments, **keywords)
            except AssertionError:
                self._comparison_failed = True
                raise

        return call

    def operand(self, value: Any) -> Any:
        mock = sys.modules.get("unittest.mock") if self._mentions_any else None
        self._refuse_wildcard(value, allowed=getattr(mock, "ANY", None))
        return value

    def equal(self, left: Any, right: Any) -> bool:
        """`left == right`, as the whole condition of an `assert`."""
        self._compare(self.operand(left), self.operand(right))
        self._comparison_failed = not left == right  # noqa: SIM201 (`!=` is another method)
        return not self._comparison_failed

    def _compare(self, left: object, right: object) -> None:
        """The actual value is taken to come first, unless the second is what was returned."""
        self._compared = (right, left) if right is self._returned else (left, right)

    def _shown(self) -> Report:
        if self._compared is None:
            return {}
        return {"actual": show(self._compared[0]), "expected": show(self._compared[1])}

    def _refuse_wildcard(self, value: object, allowed: object = None) -> None:
        if holds_wildcard(value, allowed):
            self.foul("The result holds an object that claims to equal anything.")

    def _tampered(self, name: str) -> None:
        self.foul(f"The program replaced {name}, on which the tests rely.", suspect=name)

    def _record(self, failure: Report) -> None:
        cue("failure")
        self.failed = True
        if self._name is None:
            self._channel.send(failure)
        elif self._failure is None:
            self._failure = {"input": self._input, **failure}


def _is_equality(assertion: str) -> bool:
    equates = assertion.endswith(("Equal", "Equals", "assertIs", "_equal", "_allclose"))
    return equates and not any(word in assertion for word in ("Not", "Greater", "Less"))


def _cpu_seconds() -> float:
    usages = getrusage(RUSAGE_SELF), getrusage(RUSAGE_CHILDREN)
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
