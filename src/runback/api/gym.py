"""Any tasks as a Gymnasium environment. Gymnasium is imported only once one is asked for."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec import structs

from runback.core.errors import BadInput, refuse_below_one
from runback.core.execution import Limits
from runback.runs.sites import Site, Where
from runback.runs.stepwise import callers_plan
from runback.tasks.gym.game import gymnasium
from runback.tasks.load import Tasks, as_task_set

if TYPE_CHECKING:
    from gymnasium import Env


def as_gymnasium(
    tasks: Tasks,
    *,
    turns: int | None = None,
    limits: Limits = Limits(),
    allow_network: bool = False,
    images: Mapping[str, str] | None = None,
    sandbox: Where = None,
    contained: bool = False,
    render_mode: None = None,
) -> "Env[str, str]":
    """An environment in which an action is a model's reply, and an observation what it is told.

    `reset` draws a task, or takes `options={"task_id": ...}`. An episode goes as `refine` would,
    with calls written in text, for at most `turns` replies. The reward is 0 until the last step.
    A fault of ours raises `RunbackError`, and is never a reward.
    """
    refuse_below_one(turns=turns)
    if render_mode is not None:  # Trainers pass it to `gymnasium.make`, whatever they make.
        raise BadInput("there is nothing to render: the observations are text")
    gymnasium()
    from runback.api.gym_env import TaskEnv

    task_set = as_task_set(tasks)
    plan = structs.replace(
        callers_plan(task_set, turns, limits),
        allow_network=allow_network,
        images=dict(images or {}),
    )
    return TaskEnv(task_set, plan, Site(sandbox, None, contained))
