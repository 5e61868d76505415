"""The `hf:` model as its callers see it. Importing and constructing it loads nothing."""

import asyncio
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

from runback.core.chat import Reply, Request
from runback.core.errors import BadInput
from runback.core.release import installing
from runback.models.local.extra import Extra
from runback.models.local.worker import Decoder, Worker

if TYPE_CHECKING:
    from runback.models.local.download import Files


class Local:
    """The chat model in the hub repository or the folder `name`.

    It loads on the first call, so resuming a finished run costs nothing, and is unloaded when
    the `async with` block ends.
    """

    continues_prefixes = True
    takes_guidance = True

    def __init__(self, name: str) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise BadInput(f"hf: models need torch and transformers: run {installing('local')}")
        self._source = name
        self._worker: Worker[Decoder] | None = None

    @property
    def name(self) -> str:
        return f"hf:{self._source}"

    async def __call__(self, request: Request) -> Reply:
        Extra.of(request.sampling)  # A misspelt setting should not have to wait for a download.
        if self._worker is None:
            self._worker = Worker(self._source, self._start)
        return await asyncio.wrap_future(self._worker.submit(request))

    def _start(self, files: "Files", checkpoint: Callable[[], None]) -> Decoder:
        from runback.models.local.engine import Engine, interruptible
        from runback.models.local.load import load

        checkpoint()
        network, template = load(self._source, files)
        interruptible(network, checkpoint)
        return Engine(network, template)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            await asyncio.to_thread(worker.close)
