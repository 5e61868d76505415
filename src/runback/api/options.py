"""The keyword arguments that every function takes which has a model work on tasks."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypedDict

from runback.core.budget import Budget
from runback.core.chat import Model, Sampling
from runback.core.execution import Limits
from runback.models.connection import Connection
from runback.models.price import Price
from runback.runs.sites import Where


@dataclass(frozen=True, slots=True)
class Critic:
    """A model that writes feedback, where that is not the one that does the work."""

    model: str | Model
    _: KW_ONLY
    sampling: Sampling = Sampling()
    connection: Connection = Connection()
    price: Price | None = None


class StudyOptions(TypedDict, total=False):
    """For work on a recorded run, which has settled the rest."""

    limit: int | None
    seed: int
    sampling: Sampling
    max_cost: float | None
    price: Price | None
    connection: Connection
    concurrency: int
    workers: int | None
    sandbox: Where
    contained: bool
    progress: bool


class EvolveOptions(StudyOptions, total=False):
    turns: int | None
    system: str | None
    budget: Budget
    limits: Limits
    tool_calls: Literal["native", "text"] | None
    context_window: int | None
    agent: str | None
    allow_network: bool
    images: Mapping[str, str] | None


class TrainOptions(TypedDict, total=False):
    limit: int | None
    seed: int
    turns: int | None
    system: str | None
    sampling: Sampling
    limits: Limits
    tool_calls: Literal["native", "text"] | None
    context_window: int | None
    allow_network: bool
    images: Mapping[str, str] | None
    max_cost: float | None
    workers: int | None
    sandbox: Where
    contained: bool
    progress: bool


class Options(EvolveOptions, total=False):
    critic: str | Model | Critic | None
