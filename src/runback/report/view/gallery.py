"""All that one viewer shows, and the route of each page: `N` for an exhibit, `N/M` for its part."""

import os
import re
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import aclosing, suppress
from pathlib import Path

from runback.core.errors import BadInput
from runback.core.records import fingerprint
from runback.core.text import storable
from runback.generate.synth.store import AUDITS
from runback.report.view import comparison
from runback.report.view.audits import AuditFile
from runback.report.view.blocks import Page
from runback.report.view.exhibit import Exhibit, InParts
from runback.report.view.lineages import Evolution, Optimization
from runback.report.view.runs import RunFolder
from runback.report.view.training import Course
from runback.runs.arms import arms_in
from runback.runs.folder import EVOLUTION, JOURNAL, KINDS, OPTIMIZATION, SWEEP, TRAINING
from runback.tasks.formats.synthesized import JOURNAL as SYNTHESIS

_OTHERS: dict[str | None, Callable[[Path, str], Exhibit]] = {
    EVOLUTION: Evolution,
    OPTIMIZATION: Optimization,
    TRAINING: Course,
}
_ROUTE = re.compile(r"(\w+)(?:/(\d{1,9}))?", re.ASCII)
SIDE_BY_SIDE = "compare"


class Gallery:
    def __init__(self, paths: Sequence[Path]) -> None:
        if not paths:
            raise BadInput("name a folder to view")
        self.exhibits: dict[str, Exhibit] = {}
        self.names: dict[str, str] = {}
        """Both by route."""
        others = {path: _unless_runs(path) for path in paths}
        if runs := [path for path in paths if others[path] is None]:
            self._add_runs(runs)
        for path, exhibit in others.items():
            if exhibit:
                self._add(exhibit, _name_of(path))

    async def page(self, route: str) -> Page:
        exhibit, part = self._found(route)
        if part is None:
            return exhibit.overview(route)
        if isinstance(exhibit, InParts):
            async with aclosing(exhibit.parts(part)) as parts:
                async for _, page in parts:
                    return page
        raise BadInput(f"there is no page {route}")

    async def pages(self) -> AsyncIterator[tuple[str, Page]]:
        for route, exhibit in self.exhibits.items():
            yield route, exhibit.overview(route)
            if isinstance(exhibit, InParts):
                async for number, page in exhibit.parts():
                    yield f"{route}/{number}", page

    def stamp(self, route: str) -> str:
        """It changes whenever the page may have."""
        return fingerprint([*_states(self._found(route)[0].files)])

    def _found(self, route: str) -> tuple[Exhibit, int | None]:
        if not ((parts := _ROUTE.fullmatch(route)) and parts[1] in self.exhibits):
            raise BadInput(f"there is no page {route!r:.60}")
        return self.exhibits[parts[1]], None if parts[2] is None else int(parts[2])

    def _add_runs(self, paths: Sequence[Path]) -> None:
        arms, leading = arms_in(paths)
        shown: dict[str, dict[str, RunFolder]] = {}
        for arm, folders in arms.items():
            for folder in folders:
                name = storable(f"{arm}/{folder.name}" if folders[1:] else arm)
                run = RunFolder(folder, name)
                shown.setdefault(arm, {})[self._add(run, name)] = run
        if len(shown) > 1:
            self.exhibits = {SIDE_BY_SIDE: comparison.SideBySide(shown, leading), **self.exhibits}
            self.names = {SIDE_BY_SIDE: comparison.TITLE, **self.names}

    def _add(self, exhibit: Exhibit, name: str) -> str:
        route = str(len(self.exhibits))
        self.exhibits[route], self.names[route] = exhibit, name
        return route


def _unless_runs(path: Path) -> Exhibit | None:
    marker = next((each for each in KINDS if os.path.isfile(path / each)), None)
    if os.path.isfile(path) or marker == SYNTHESIS:
        return AuditFile(path / AUDITS if marker else path, _name_of(path))
    if marker in _OTHERS:
        return _OTHERS[marker](path, _name_of(path))
    if marker in (None, JOURNAL, SWEEP):
        return None
    raise BadInput(f"{path} holds a {KINDS[marker]}, which the viewer does not show")


def _name_of(path: Path) -> str:
    return storable(os.path.basename(os.path.abspath(path)))


def _states(files: Iterable[Path]) -> Iterable[tuple[int, int]]:
    for file in files:
        with suppress(OSError):
            # A reader makes an empty log beside a journal, and that is no change.
            if (status := file.stat()).st_size:
                yield status.st_mtime_ns, status.st_size
