"""The model that is being trained, as the rest sees it. Importing it loads nothing."""

import asyncio
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from runback.core.chat import Reply, Request
from runback.core.errors import BadInput
from runback.core.release import installing
from runback.models.local.worker import Worker
from runback.training.lessons import Lesson
from runback.training.losses.loss import Loss
from runback.training.tuning import Tuning

if TYPE_CHECKING:
    from runback.models.local.download import Files
    from runback.training.weights.learner import Learner

T = TypeVar("T")


class Work(NamedTuple):
    lesson: Lesson
    loss: Loss


class Rig(NamedTuple):
    """What must be known when the network is loaded."""

    tuning: Tuning
    seed: int
    temperature: float
    rows: int
    """How many replies are sampled at once."""
    pack_tokens: int | None
    keeps_reference: bool


class Policy:
    """It is loaded when the `async with` block begins, so what cannot be trained fails there."""

    def __init__(self, spec: object, rig: Rig) -> None:
        if not (isinstance(spec, str) and spec.startswith("hf:") and spec[3:].strip()):
            raise BadInput(
                f"{getattr(spec, 'name', spec)!r:.80} cannot be trained, since its weights are not "
                "here: use hf:REPO_OR_FOLDER, or write data for it with `runback export`"
            )
        if not all(map(find_spec, ("torch", "transformers", "peft", "accelerate"))):
            raise BadInput(
                "training needs torch, transformers, PEFT and Accelerate: "
                f"run {installing('train')}"
            )
        self.name, self._source, self._rig = spec, spec[3:], rig

    async def __call__(self, request: Request) -> Reply:
        return await asyncio.wrap_future(self._worker.submit(request))

    async def do(self, job: Callable[["Learner"], T]) -> T:
        return await asyncio.wrap_future(self._worker.perform(job))

    async def __aenter__(self) -> Self:
        self._worker = Worker(self._source, self._start)
        try:
            self.template = await self.do(lambda learner: learner.template)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.to_thread(self._worker.close)

    def _start(self, files: "Files", checkpoint: Callable[[], None]) -> "Learner":
        from runback.training.weights.learner import Learner

        return Learner(self._source, self._rig, files, checkpoint)
