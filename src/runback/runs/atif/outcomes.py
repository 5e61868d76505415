"""How a trace ended, which ATIF does not say: from a Harbor trial, or from the user."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Struct

from runback.core.chat import Usage
from runback.core.errors import BadInput
from runback.core.steps import Ending
from runback.core.text import one_line, shorten
from runback.core.verdict import Status, Verdict
from runback.runs.atif.files import read_as, read_bytes, read_json, within
from runback.runs.atif.records import Count, Dollars
from runback.tasks.formats.files import read_rows
from runback.tasks.formats.rows import Row
from runback.tasks.outcomes import tidy_log
from runback.tasks.terminal.report import results_in_ctrf, reward_in_json

T = TypeVar("T")
Results = str | Path | Mapping[str, bool | float | None]

_ENDINGS: dict[str, Ending] = {
    "AgentTimeoutError": "time",
    "NonZeroAgentExitCodeError": "crashed",
    "ContextWindowExceededError": "window",
    "ContextLengthExceededError": "window",
}
"""The exceptions that are the agent's own doing."""


class Outcome(NamedTuple):
    verdict: Verdict | None
    fault: str = "its result is not known"
    """Why there is no verdict, if there is none."""
    ending: Ending = "done"
    usage: Usage = Usage()


class Trial(NamedTuple):
    task_id: str
    agent: str
    model: str
    files: list[Path]
    """Its trajectories, in order. An agent may leave none."""
    outcome: Outcome


class _Named(Struct):
    name: str | None = None
    provider: str | None = None
    path: str | None = None
    model_name: str | None = None


class _Config(Struct):
    task: _Named
    agent: _Named = msgspec.field(default_factory=_Named)


class _AgentInfo(Struct):
    name: str
    version: str = ""
    model_info: _Named | None = None


class _Spent(Struct):
    n_input_tokens: Count | None = None
    n_output_tokens: Count | None = None
    n_cache_tokens: Count | None = None
    cost_usd: Dollars | None = None


class _Rewards(Struct):
    rewards: dict[str, Any] | None = None


class _Raised(Struct):
    exception_type: str


class _Stage(Struct):
    step_name: str = ""
    agent_result: _Spent | None = None
    exception_info: _Raised | None = None


class _Result(_Stage, kw_only=True):
    task_name: str
    agent_info: _AgentInfo
    verifier_result: _Rewards | None = None
    step_results: list[_Stage] | None = None
    reward_valid: bool | None = None
    """Older versions of Harbor do not say."""


class _Line(Struct):
    passed: bool | None = None
    reward: Annotated[float, Meta(ge=-1e300, le=1e300)] | None = None


def trial_in(folder: Path) -> Trial | None:
    """`None` if the folder is no Harbor trial's. One that has not ended has only its settings."""
    if result := _of_a_trial(folder, "result.json", _Result):
        return _finished(folder, result)
    if config := _of_a_trial(folder, "config.json", _Config):
        task, agent = config.task, config.agent
        return Trial(
            task.name or Path(task.path or folder.name).name,
            agent.name or "",
            agent.model_name or "",
            _trajectories(folder, ["."]),
            Outcome(None, "the trial did not end"),
        )
    return None


def _of_a_trial(folder: Path, name: str, kind: type[T]) -> T | None:
    if (path := within(folder, folder / name)) is None or not path.stat().st_size:
        return None
    value = read_json(path)
    return read_as(kind, value, path) if isinstance(value, dict) and "trial_name" in value else None


def _finished(folder: Path, result: _Result) -> Trial:
    steps, agent = result.step_results or [], result.agent_info
    places = [f"steps/{step.step_name}" for step in steps] or ["."]
    raised = [
        each.exception_info.exception_type for each in (result, *steps) if each.exception_info
    ]
    rewards = result.verifier_result and result.verifier_result.rewards
    reward = reward_in_json(msgspec.json.encode(rewards))
    is_valid = (
        set(raised) <= _ENDINGS.keys() if result.reward_valid is None else result.reward_valid
    )
    why = f"the trial ended in {shorten(one_line(raised[0]), 80)}" if raised else "it has no reward"
    spent = [result.agent_result] if result.agent_result else [s.agent_result for s in steps]
    outcome = Outcome(
        _verdict(folder, places[-1], reward) if is_valid and reward is not None else None,
        why,
        next((_ENDINGS[name] for name in raised if name in _ENDINGS), "done"),
        sum(map(_usage, filter(None, spent)), Usage()),
    )
    model = agent.model_info or _Named()
    named = "/".join(filter(None, (model.provider, model.name)))
    return Trial(result.task_name, agent.name, named, _trajectories(folder, places), outcome)


def _trajectories(folder: Path, places: list[str]) -> list[Path]:
    paths = (folder / place / "agent/trajectory.json" for place in places)
    return [path for path in paths if within(folder, path)]


def _usage(spent: _Spent) -> Usage:
    return Usage(
        input_tokens=spent.n_input_tokens or 0,
        output_tokens=spent.n_output_tokens or 0,
        cached_tokens=spent.n_cache_tokens or 0,
        cost=spent.cost_usd,
    )


def _verdict(folder: Path, place: str, reward: float) -> Verdict:
    def left(name: str) -> bytes:
        path = within(folder, folder / place / "verifier" / name)
        try:
            return read_bytes(path) if path else b""
        except BadInput:  # The reward decides.
            return b""

    results = results_in_ctrf(left("ctrf.json"))
    output = tidy_log(left("test-stdout.txt"), 2000)
    status: Status = "passed" if reward >= 1 else "wrong_answer"
    return Verdict(status, results, len(results), output=output, trust="shared", reward=reward)


def read_results(results: Results) -> dict[str, Verdict | None]:
    """By task id. A reward of 1 or more passes, unless `passed` says otherwise."""
    if isinstance(results, str | Path):
        rows = list(read_rows(Path(results)))
    elif isinstance(results, Mapping):
        rows = [
            Row(f"the result of {id!r}", {"task_id": id, _field_for(value): value})
            for id, value in results.items()
        ]
    else:
        raise BadInput(f"results are a file or a mapping, not a {type(results).__name__}")
    verdicts: dict[str, Verdict | None] = {}
    for row in rows:
        if row.fields.get("task_id") is None or not row.fields.keys() & {"passed", "reward"}:
            raise row.error("a result needs `task_id`, and `passed` or `reward`")
        if (task_id := row.id("task_id")) in verdicts:
            raise row.error(f"{task_id!r} has a result already")
        verdicts[task_id] = _given(row.read(_Line))
    return verdicts


def _field_for(value: object) -> str:
    return "passed" if isinstance(value, bool) else "reward"


def _given(line: _Line) -> Verdict | None:
    if line.passed is None and line.reward is None:
        return None
    passed = (line.reward or 0) >= 1 if line.passed is None else line.passed
    return Verdict("passed" if passed else "wrong_answer", trust="shared", reward=line.reward)
