"""What anything that can be viewed provides."""

from collections.abc import AsyncGenerator, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from runback.report.view.blocks import Page

Parts = AsyncGenerator[tuple[int, Page], None]


class Exhibit(Protocol):
    """It reads its files anew each time, as they may be growing."""

    @property
    def files(self) -> Sequence[Path]:
        """Its pages stay the same for as long as these do."""

    def overview(self, route: str) -> Page: ...


@runtime_checkable
class InParts(Protocol):
    """What one has besides, if its overview links to a page for each task, as `route/N`."""

    def parts(self, only: int | None = None) -> Parts: ...


def with_log(journal: Path) -> list[Path]:
    return [journal, journal.with_name(f"{journal.name}-wal")]
