"""How each remote workspace and snapshot came about, so that a lost one can be made again.

Its commands are run once more. If any ends or prints otherwise than it did, the state is not the
one that the model saw, and is given up.
"""

from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from msgspec import structs

from runback.core.records import fingerprint
from runback.core.workspace import Environment, Ran, SnapshotLost
from runback.sandbox.remote import wire
from runback.sandbox.remote.sessions import Berth, Session
from runback.sandbox.remote.uploads import sources_in

numbers = count()
"""For workspaces."""

Change = wire.Execute | wire.RunBash | wire.Put


_MOST_DEEDS, _MOST_BYTES = 2000, 64 << 20


class Deed(NamedTuple):
    act: Change
    told: str


@dataclass(slots=True)
class History:
    """Of one workspace."""

    berth: Berth
    origin: "Environment | Moment"
    network: bool | None
    deeds: list[Deed] = field(default_factory=list)
    size: int = 0
    broken: str = ""
    """Why it has gone past its deeds, to a state that cannot be made again."""

    @property
    def length(self) -> int:
        return len(self.deeds) + bool(self.broken)

    def add(self, act: Change, outcome: Ran | str) -> None:
        if self.broken:
            return
        self.size += len(wire.pack(act))
        if self.size > _MOST_BYTES or len(self.deeds) >= _MOST_DEEDS:
            self.broken = "it had done too much to repeat"
        else:
            self.deeds.append(Deed(act, _told_by(outcome)))

    async def relive(
        self, session: Session, number: int, deeds: int, beside: int | None = None
    ) -> wire.Opened:
        """Open the workspace, and do its first so many deeds."""
        if deeds > len(self.deeds):
            raise SnapshotLost(f"a workspace was lost with its sandbox, and {self.broken}")
        origin = self.origin.name if isinstance(self.origin, Moment) else self.origin
        await session.send(sources_in(origin))
        call = wire.Open(number, origin, beside, self.network)
        opened: wire.Opened = await session.ask(call, wire.Opened)
        for act, told in self.deeds[:deeds]:
            if _told_by(await do(session, number, act)) != told:
                await session.ask(wire.Within(number, wire.Close()), None)
                raise SnapshotLost(
                    "a workspace was lost with its sandbox, and its commands now end otherwise"
                )
        return opened


class Moment(NamedTuple):
    """A snapshot."""

    name: str
    history: History
    deeds: int

    async def ensure_in(self, session: Session) -> None:
        if self.name in session.snapshots:
            return
        async with session.rebuilding:
            missing: list[Moment] = []
            latest: Environment | Moment = self
            while isinstance(latest, Moment) and latest.name not in session.snapshots:
                missing.append(latest)
                latest = latest.history.origin
            for name, history, deeds in reversed(missing):
                await history.relive(session, number := next(numbers), deeds)
                await session.ask(wire.Within(number, wire.Snap(name)), bool)
                await session.ask(wire.Within(number, wire.Close()), None)
                session.snapshots.add(name)


async def do(session: Session, number: int, act: Change) -> Any:
    if isinstance(act, wire.Put):
        await session.send(sources_in(act.files))
    return await session.ask(wire.Within(number, act), str if isinstance(act, wire.Put) else Ran)


def _told_by(outcome: Ran | str) -> str:
    timeless = structs.replace(outcome, seconds=0) if isinstance(outcome, Ran) else ascii(outcome)
    return fingerprint(timeless)
