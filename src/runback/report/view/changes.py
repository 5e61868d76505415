"""What a step changed: in the answer, in a world's state, or in a workspace's files."""

import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from difflib import unified_diff
from itertools import islice
from pathlib import Path

from runback.core.errors import RunbackError
from runback.core.stage import Stage
from runback.core.text import storable
from runback.core.workspace import SNAPSHOT_NAME
from runback.feedback.changes import databases, files
from runback.runs.plan import Plan
from runback.sandbox.local import LocalSandbox

_MOST_LINES = 2000
"""To compare more can take minutes."""


class Unavailable(Exception):
    """Why the files cannot be compared."""


def diff_of(before: str, after: str) -> str:
    old, new = before.splitlines(), after.splitlines()
    if max(len(old), len(new)) > _MOST_LINES:
        return "\n".join(files.line_diff(old, new))
    return "\n".join(islice(unified_diff(old, new, lineterm=""), 2, None))


class Worlds:
    """Of one run. Its sandbox starts when files are first compared, and builds no image."""

    def __init__(self, snapshots: Path, plan: Plan, ending: AsyncExitStack) -> None:
        self._snapshots, self._plan, self._ending = snapshots, plan, ending
        self._stage: Stage | RunbackError | None = None

    async def diff(self, before: str, after: str) -> str:
        if not SNAPSHOT_NAME.fullmatch(after):
            return diff_of(_laid_out(before), _laid_out(after))
        if not self._snapshots.is_dir():
            raise Unavailable("the run's folder has no snapshots")
        try:
            items = await files.changed(await self._started(), before, after, written=None)
        except RunbackError as error:
            raise Unavailable(str(error)) from None
        return "\n".join(line for item in items for line in (f"@@ {item.head}", *item.details))

    async def _started(self) -> Stage:
        if self._stage is None:
            try:
                sandbox = LocalSandbox(
                    workers=1,
                    preload=[databases.HARNESS],
                    snapshots=self._snapshots,
                    images=self._plan.images,
                    gets_images=False,
                )
                self._stage = Stage(await self._ending.enter_async_context(sandbox))
            except RunbackError as error:
                self._stage = error
        if isinstance(self._stage, RunbackError):
            raise Unavailable(str(self._stage))
        return self._stage


@asynccontextmanager
async def worlds_of(folder: Path, plan: Plan) -> AsyncIterator[Worlds]:
    async with AsyncExitStack() as ending:
        yield Worlds(folder / "snapshots", plan, ending)


def _laid_out(state: str) -> str:
    """JSON, a value to a line. A tool world keeps its own state as JSON within that."""

    def opened(fields: dict[str, object]) -> dict[str, object]:
        with suppress(KeyError, ValueError):
            return fields | {"world": json.loads(str(fields["world"]))}
        return fields

    with suppress(ValueError, RecursionError):
        value = json.loads(state)
        value = opened(value) if isinstance(value, dict) else value
        return storable(json.dumps(value, indent=1, ensure_ascii=False))
    return state
