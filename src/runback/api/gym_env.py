"""The Gymnasium environment behind `as_gymnasium`."""

import string
from collections.abc import AsyncGenerator, AsyncIterator, Generator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import gymnasium
from gymnasium.vector.utils import create_shared_memory
from msgspec import structs

from runback.core.blocking import blocking_stream
from runback.core.errors import BadInput, Fault
from runback.core.execution import OwnedSandbox
from runback.core.verdict import Verdict
from runback.runs.plan import Plan
from runback.runs.provisions import Provisions, sandbox_for
from runback.runs.sites import Site
from runback.runs.stepwise import Stepwise, reward_of
from runback.tasks.load import TaskSet
from runback.tasks.problem import Problem, WorldProblem
from runback.tasks.reply import LONGEST_REPLY

Info = dict[str, Any]


class AnyText(gymnasium.spaces.Text):
    """It holds every string, which no list of characters could, and samples short ones."""

    def __init__(self) -> None:
        super().__init__(LONGEST_REPLY, min_length=0, charset=f"{string.ascii_letters} ")

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is None and probability is None:
            mask = int(self.np_random.integers(1, 80)), None
        return super().sample(mask, probability) if probability else super().sample(mask)


@create_shared_memory.register(AnyText)
def _not_shared(space: AnyText, *arguments: Any, **keywords: Any) -> Any:
    """`Text`'s buffer holds only listed characters. Gymnasium answers this with the remedy."""
    raise gymnasium.error.CustomSpaceError("text of any kind cannot be put in shared memory")


class _Start(NamedTuple):
    problem: Problem
    plan: Plan


class TaskEnv(gymnasium.Env[str, str]):
    """The sandbox starts at the first `reset`, on a thread of its own, and lasts until `close`."""

    def __init__(self, tasks: TaskSet, plan: Plan, site: Site) -> None:
        self.observation_space, self.action_space = AnyText(), AnyText()
        self._tasks, self._plan, self._site = tasks, plan, site
        self._by_id = {problem.id: problem for problem in tasks}
        self._orders: list[_Start | str] = []
        self._server: Generator[str | Verdict | Fault, None, None] | None = None
        self._playing: str | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[str, Info]:
        super().reset(seed=seed)
        drawn = self._tasks.problems[int(self.np_random.integers(len(self._tasks)))]
        if unknown := (options or {}).keys() - {"task_id"}:
            raise BadInput(f"the one option of `reset` is task_id, not {min(unknown)}")
        if (task_id := str((options or {}).get("task_id", drawn.id))) not in self._by_id:
            raise BadInput(f"there is no task with the id {task_id!r}; ids look like {drawn.id!r}")
        plan = structs.replace(self._plan, seed=int(self.np_random.integers(1 << 31)))
        told = self._ask(_Start(self._by_id[task_id], plan))
        if isinstance(told, Verdict):
            raise BadInput(f"the task {task_id!r} leaves no turn to take")
        self._playing = task_id
        return told, {"task_id": task_id}

    def step(self, action: str) -> tuple[str, float, bool, bool, Info]:
        """An episode that runs out of turns is graded too, so it terminates, as all do."""
        if (task_id := self._playing) is None:
            raise gymnasium.error.ResetNeeded("no episode is under way: call `reset`")
        if not isinstance(action, str):
            raise BadInput(f"an action is text, not a {type(action).__name__}")
        told = self._ask(str(action))
        if isinstance(told, str):
            self._playing = task_id
            return told, 0.0, False, False, {"task_id": task_id}
        reward = reward_of(self._by_id[task_id], told)
        info = {"task_id": task_id, "is_success": told.passed, "status": told.status}
        return "", reward, True, False, info

    def close(self) -> None:
        if self._server:
            self._server.close()
        self._server = self._playing = None

    def _ask(self, order: _Start | str) -> str | Verdict:
        self._playing, self._orders[:] = None, [order]
        self._server = self._server or _serve(self._tasks, self._plan, self._site, self._orders)
        try:
            told = next(self._server)
        except BaseException:
            self.close()
            raise
        if isinstance(told, Fault):
            raise told
        return told


@blocking_stream
async def _serve(
    tasks: TaskSet, plan: Plan, site: Site, orders: list[_Start | str]
) -> AsyncGenerator[str | Verdict | Fault, None]:
    """Each time it is asked, it carries out the order that waits. A fault ends only an episode."""
    async with _sandbox(tasks, plan, site) as sandbox, AsyncExitStack() as current:
        provisions = Provisions(sandbox)
        await provisions.survey([problem.needs for problem in tasks])
        while True:
            order = orders.pop()
            told: str | Verdict | Fault
            try:
                if isinstance(order, _Start):
                    await current.aclose()
                    if isinstance(order.problem, WorldProblem) and order.problem.environments:
                        current.callback(sandbox.collect, set())
                    if lacking := await provisions.lacking(order.problem):
                        raise Fault(lacking)
                    episode = Stepwise(order.plan, order.problem, sandbox)
                    await current.enter_async_context(aclosing(episode))
                news = await (episode.step(order) if isinstance(order, str) else episode.start())
                told = news if isinstance(news, Verdict) else "\n\n".join(m.content for m in news)
            except Fault as fault:
                told = fault
            yield told


@asynccontextmanager
async def _sandbox(tasks: TaskSet, plan: Plan, site: Site) -> AsyncIterator[OwnedSandbox]:
    with TemporaryDirectory(prefix="runback-", ignore_cleanup_errors=True) as snapshots:
        async with sandbox_for(
            tasks,
            (need for problem in tasks for need in problem.needs),
            tasks.source,
            site,
            snapshots=Path(snapshots),
            allow_network=plan.allow_network,
            images=plan.images,
        ) as sandbox:
            yield sandbox
