"""An episode's live workspaces: which snapshot each stands at, and who may go on with it."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import Self, cast

from runback.core.execution import Sandbox
from runback.core.workspace import Environment, Workspace

MOST_IDLE, MOST_BUSY = 4, 8
"""Of the workspaces that rest on one stage: those with only a shell, and those with processes."""


class Stage:
    """To go on from a snapshot at which a workspace rests keeps its processes; any other forks.

    Branches that run side by side each have a stage of their own, and see only what is on it. So
    which of them keeps the processes, and which workspaces are closed, never depends on timing.

    Its snapshots end with it, unless the sandbox has a folder to keep them.
    """

    def __init__(self, sandbox: Sandbox, *, is_branch: bool = False) -> None:
        self.sandbox, self.is_branch = sandbox, is_branch
        self._opened: list[Workspace] = []
        self._resting: dict[str, Workspace] = {}
        """The latest comes last."""
        self._branches: list[Stage] = []
        self._taken: list[str] = []
        self.witnessed: set[str] = set()
        """The snapshots left on it or on any branch. Any other is from before a resume."""

    @classmethod
    def bare(cls) -> Self:
        """For work that runs no program."""
        return cls(cast(Sandbox, None))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        while self._branches:
            await self._branches.pop().__aexit__()
        await self.close_workspaces()
        taken, self._taken = self._taken, []
        if taken:
            await self.sandbox.release(taken)

    async def close_workspaces(self) -> None:
        """Their snapshots stay."""
        self._resting = {}
        while self._opened:
            await self._opened.pop().close()

    def branch(self, inherits: str | None = None) -> "Stage":
        """It starts empty, but for the workspace that rests at the snapshot which it `inherits`."""
        self._branches.append(branch := Stage(self.sandbox, is_branch=True))
        branch.witnessed = self.witnessed
        if inherits in self._resting:
            workspace = branch._resting[inherits] = self._resting.pop(inherits)
            self._opened.remove(workspace)
            branch._opened.append(workspace)
        return branch

    def join(self, branch: "Stage") -> None:
        """Take over all that a branch has left. It must not be used again."""
        self._branches.remove(branch)
        self._branches += branch._branches
        self._opened += branch._opened
        self._resting |= branch._resting
        self._taken += branch._taken

    async def trim(self, spared: Container[str], most_idle: int = MOST_IDLE) -> None:
        """Close all but the latest few workspaces that rest. Their snapshots stay.

        One with processes is kept, and not counted, if its snapshot is `spared`.
        """
        latest = list(reversed(self._resting.items()))
        idle = [name for name, each in latest if not each.busy]
        busy = [name for name, each in latest if each.busy and name not in spared]
        for name in (*idle[most_idle:], *busy[MOST_BUSY:]):
            await self._close(name)

    async def take(self, origin: Environment | str, *, mounts: Sequence[Path] = ()) -> Workspace:
        """A workspace at the start of an environment, or at a snapshot. `leave` hands it back.

        With `mounts`, it is always a new one, which takes the place of any that stood there.
        """
        if isinstance(origin, str) and origin in self._resting:
            if not mounts:
                return self._resting.pop(origin)
            await self._close(origin)  # On the host's network, it would keep its ports.
        self._opened.append(await self.sandbox.open(origin, mounts=mounts))
        return self._opened[-1]

    async def leave(self, workspace: Workspace) -> str:
        """Its snapshot, from which `take` goes on."""
        snapshot = await workspace.snapshot()
        self._resting[snapshot] = workspace
        self._taken.append(snapshot)
        self.witnessed.add(snapshot)
        return snapshot

    async def latest(self, snapshot: str) -> str:
        """That state, with whatever its background jobs have written since. Only for reading."""
        if not (live := self.find(snapshot)):
            return snapshot
        self._taken.append(await live.snapshot())
        return self._taken[-1]

    def find(self, snapshot: str) -> Workspace | None:
        """The live workspace that stands at this snapshot, if one still does."""
        return self._resting.get(snapshot)

    async def _close(self, snapshot: str) -> None:
        workspace = self._resting.pop(snapshot)
        await workspace.close()
        self._opened.remove(workspace)
