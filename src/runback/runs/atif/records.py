"""As much of ATIF 1 as runback reads and writes, and what it keeps in `extra` for itself."""

import json
from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from runback.core.chat import Finish
from runback.core.steps import Ending
from runback.core.verdict import Verdict

SCHEMA = "ATIF-v1.8"
FORMAT_VERSION = 1
"""Of what is under `extra.runback`."""

T = TypeVar("T")
Count = Annotated[int, Meta(ge=0, le=10**12)]
Dollars = Annotated[float, Meta(ge=0, le=10**12)]


class _Record(Struct, frozen=True, omit_defaults=True):
    """ATIF has no use for a null, so a default is left out."""


class Extra(Struct, Generic[T], frozen=True):
    runback: T | None = None


class OfCall(_Record, frozen=True):
    spelled: str | None = None
    """The arguments as the model wrote them, if not as `spelling` does."""
    in_text: bool = False
    """Whether it was read from the message, and is no native call."""


class OfStep(_Record, frozen=True):
    finish: Finish = "stop"
    answer: str | None = None
    ending: Ending | None = None
    failed: bool = False
    slipped: bool = False
    edited: bool = False
    printed: str = ""
    visible: Verdict | None = None
    hidden: Verdict | None = None


class OfEpisode(_Record, frozen=True, kw_only=True):
    format_version: int
    task_id: str
    passed: bool | None
    status: str
    verdict: Verdict | None = None
    fault: str | None = None
    method: str
    plan: str
    """A hash of the run's settings but for its seed, which tells arms from repeats."""
    oracle_assisted: bool
    in_a_world: bool
    model_calls: Count


class Part(_Record, frozen=True):
    type: str
    text: str | None = None


Content = str | list[Part]


class Call(_Record, frozen=True):
    tool_call_id: str
    function_name: str
    arguments: dict[str, Any]
    extra: Extra[OfCall] | None = None


class Reference(_Record, frozen=True):
    trajectory_id: str | None = None
    trajectory_path: str | None = None


class Result(_Record, frozen=True):
    source_call_id: str | None = None
    content: Content | None = None
    subagent_trajectory_ref: list[Reference] | None = None


class Observation(_Record, frozen=True):
    results: list[Result]


class Metrics(_Record, frozen=True):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    cached_tokens: Count | None = None
    cost_usd: Dollars | None = None
    prompt_token_ids: tuple[int, ...] | None = None
    completion_token_ids: tuple[int, ...] | None = None
    logprobs: tuple[float | None, ...] | None = None


class Entry(_Record, frozen=True, kw_only=True):
    """What ATIF calls a step."""

    step_id: int = 0
    source: Literal["system", "user", "agent"]
    message: Content
    model_name: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[Call] | None = None
    observation: Observation | None = None
    metrics: Metrics | None = None
    is_copied_context: bool | None = None
    llm_call_count: Count | None = None
    extra: Extra[OfStep] | None = None

    @property
    def results(self) -> list[Result]:
        return self.observation.results if self.observation else []

    @property
    def is_reply(self) -> bool:
        return self.source == "agent" and not self.is_copied_context


class Agent(_Record, frozen=True):
    name: str
    version: str | None = None
    model_name: str | None = None
    tool_definitions: list[dict[str, Any]] | None = None


class Totals(_Record, frozen=True):
    total_prompt_tokens: Count | None = None
    total_completion_tokens: Count | None = None
    total_cached_tokens: Count | None = None
    total_cost_usd: Dollars | None = None


class Document(_Record, frozen=True, kw_only=True):
    """What ATIF calls a trajectory."""

    schema_version: str | None = None
    extra: Extra[OfEpisode] | None = None
    session_id: str | None = None
    trajectory_id: str | None = None
    agent: Agent
    steps: Annotated[list[Entry], Meta(min_length=1)]
    notes: str | None = None
    final_metrics: Totals | None = None
    continued_trajectory_ref: str | None = None
    subagent_trajectories: "list[Document] | None" = None

    @property
    def exported(self) -> OfEpisode | None:
        return self.extra.runback if self.extra else None


def spelling(arguments: object) -> str:
    return json.dumps(arguments, ensure_ascii=False)
