"""`compute_score`. verl needs a number even for a fault of ours, so those are counted."""

import atexit
import logging
import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, TypedDict

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from runback.core.blocking import Kept
from runback.core.errors import BadInput, Fault, Halt
from runback.core.execution import Limits
from runback.core.text import one_line
from runback.core.verdict import Verdict
from runback.integrations.playing import reward_for
from runback.integrations.verl import graders
from runback.integrations.verl.truth import problem_in
from runback.sandbox.remote.web import Address
from runback.training.rewards.reward import Reward
from runback.training.rollouts import Turn

_log = logging.getLogger("runback")
_WINDOW = 1000
"""So many of the latest calls are those among which faults are counted."""
_FROM_VERL = {"reward_router_address", "reward_model_tokenizer"}


class Score(TypedDict):
    score: float
    acc: float
    """1 if every test passed. verl reports validation by this name."""
    tests_passed: int
    tests_total: int
    status: str
    unscored: float
    """1 for a fault of ours."""
    fault: str


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Any = None,
    *,
    reward: str = "pass-fail",
    url: str | None = None,
    retries: int = 3,
    max_faults: int = 50,
    timeout: float | None = None,
    memory_mb: int | None = None,
    workers: int | None = None,
    contained: bool = False,
    **others: Any,
) -> Score:
    """Grade a reply against all the tests in its row, here or at the server at `url`.

    A fault that outlasts its `retries` scores as no answer would, and is flagged. With more than
    `max_faults` among this process's latest 1,000 calls, this and every later call raises `Halt`.
    """
    if unknown := others.keys() - _FROM_VERL:
        raise BadInput(f"compute_score has no setting {min(unknown)!r}")
    for name, count in {"retries": retries, "max_faults": max_faults}.items():
        if not isinstance(count, int) or not 0 <= count < _WINDOW:
            raise BadInput(f"{name} must be a whole number below {_WINDOW}, not {count!r}")
    # Hydra passes on whatever was typed.
    for name, size in {"memory_mb": memory_mb, "workers": workers}.items():
        if not isinstance(size, int | None):
            raise BadInput(f"{name} must be a whole number, not {size!r}")
    if not isinstance(timeout, int | float | None):
        raise BadInput(f"timeout must be a number of seconds, not {timeout!r}")
    if not isinstance(solution_str, str):
        raise BadInput(f"a reply is text, not a {type(solution_str).__name__}")
    chosen = reward_for(reward)
    if url is not None:  # An empty one, from an unset variable, must not run the replies here.
        _refuse_for_a_server(reward, chosen, (timeout, memory_mb, workers, contained or None))
        address = Address.of(str(url))
        scorer = _scorer(address, lambda: graders.at(address))
    else:
        limits = Limits() if memory_mb is None else Limits(memory_mb=memory_mb)
        limits = limits if timeout is None else limits.timed(timeout)
        settings = limits, workers, contained
        scorer = _scorer(settings, lambda: graders.here(*settings))
    return scorer.score(data_source, ground_truth, solution_str, chosen, retries, max_faults)


def _refuse_for_a_server(name: str, reward: Reward, local: tuple[object, ...]) -> None:
    if any(setting is not None for setting in local):
        raise BadInput("with `url`, give the limits and the workers to `runback serve`")
    if reward.needs - {"verdicts"}:
        raise BadInput(f"the reward {name} needs more than a server's verdict: leave `url` out")


class _Scorer:
    """verl calls it from many threads."""

    def __init__(self, grader: AbstractAsyncContextManager[graders.Grade]) -> None:
        self.kept = Kept(grader).__enter__()
        self._faults: deque[bool] = deque(maxlen=_WINDOW)
        self._counting = threading.Lock()
        self._stopped = ""

    def score(
        self, source: str, truth: Any, reply: str, reward: Reward, retries: int, max_faults: int
    ) -> Score:
        if self._stopped:
            raise Halt(self._stopped)
        retrying = Retrying(
            retry=retry_if_exception_type(Fault),
            stop=stop_after_attempt(1 + retries),
            wait=wait_exponential(0.25, max=30),
            reraise=True,
        )
        try:
            problem = problem_in(source, truth)
            rollout = retrying(lambda: self.kept.wait_for(self.kept.value(problem, reply, reward)))
            fault = ""
        except (Fault, BadInput) as error:
            # Not 0, which some rewards put above a failure: to break the grader must never pay.
            nothing = Verdict("no_answer")
            rollout = (Turn(address="", verdict=nothing, visible=nothing, slipped=True),)
            fault = one_line(str(error)) or type(error).__name__
        self._count(fault, max_faults)
        verdict = rollout[-1].verdict
        assert verdict is not None
        return Score(
            score=float(reward.returns([rollout])[0]),
            acc=float(verdict.passed),
            tests_passed=verdict.tests_passed,
            tests_total=verdict.total,
            status="unscored" if fault else verdict.status,
            unscored=float(bool(fault)),
            fault=fault,
        )

    def _count(self, fault: str, most: int) -> None:
        with self._counting:
            self._faults.append(bool(fault))
            if fault and (count := sum(self._faults)) > most:
                self._stopped = (
                    f"{count} of the latest {len(self._faults)} replies could not be graded, "
                    f"which is over max_faults, so training must stop; the last: {fault}"
                )
                raise Halt(self._stopped)
        if fault:
            _log.warning("a reply is unscored: %s", fault)


_scorers: dict[object, _Scorer] = {}
_opening = threading.Lock()


def _scorer(
    settings: object, grader: Callable[[], AbstractAsyncContextManager[graders.Grade]]
) -> _Scorer:
    """verl keeps no state for a reward function, so a sandbox lasts as long as its process."""
    with _opening:
        if settings not in _scorers:
            _scorers[settings] = _Scorer(grader())
        return _scorers[settings]


@atexit.register
def close_all() -> None:
    while _scorers:
        _scorers.popitem()[1].kept.__exit__()


def _forget_all() -> None:
    """A forked child has none of the threads behind them, and must not end its parent's."""
    global _opening
    _inherited.extend(_scorers.values())
    _scorers.clear()
    _opening = threading.Lock()


_inherited: list[_Scorer] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)
