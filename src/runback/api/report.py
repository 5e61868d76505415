"""Writing what the viewer shows as one file."""

import codecs
import os
from collections.abc import AsyncIterator
from pathlib import Path

from runback.core.blocking import blocking
from runback.core.errors import BadInput
from runback.core.files import writing
from runback.core.result_files import replace_file
from runback.report.progress import Display
from runback.report.view import document
from runback.report.view.blocks import Page, Table
from runback.report.view.gallery import Gallery

_BEGINNINGS = {".html": document.MARK, ".csv": codecs.BOM_UTF8 + b'"Task","'}
"""By which an earlier report is known."""


async def write_report_async(
    *folders: str | Path, out: str | Path | None = None, progress: bool = True
) -> Path:
    """Write runs, sweeps, searches, trainings or audits as one page that needs no network.

    `out` is by default `report.html` in the first folder. If it ends in `.csv`, it gets the first
    page's table alone. It may be an earlier report, and no other file. Returns its path.
    """
    if not all(isinstance(folder, str | Path) for folder in folders):
        raise BadInput("give each folder as an argument of its own, with commas between")
    gallery = Gallery(paths := [Path(folder) for folder in folders])
    usual = paths[0] / "report.html" if paths[0].is_dir() else paths[0].with_suffix(".html")
    _refuse_to_replace(path := usual if out is None else Path(out))
    if path.suffix.lower() == ".csv":
        table = _table_on(await gallery.page(next(iter(gallery.exhibits))))
        lines = [document.as_csv(table).removesuffix(b"\n")]
    else:
        with Display(None, shown=progress, counting="pages") as display:
            parcels = document.parcels(_counted(gallery.pages(), display))
            lines = [document.opening(gallery, live=False), *[each async for each in parcels]]
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, lines)
    return path


write_report = blocking(write_report_async)


async def _counted(
    pages: AsyncIterator[tuple[str, Page]], display: Display
) -> AsyncIterator[tuple[str, Page]]:
    async for each in pages:
        display.finished(True)
        yield each


def _table_on(page: Page) -> Table:
    for block in page.blocks:
        if isinstance(block, Table):
            return block
    raise BadInput(f"{page.title} has no table of tasks: write a .html instead")


def _refuse_to_replace(path: Path) -> None:
    if (beginning := _BEGINNINGS.get(path.suffix.lower())) is None:
        raise BadInput(f"a report's name ends in .html or .csv, and {path} does not")
    if not os.path.lexists(path):
        return
    if path.is_file():
        with writing(path), path.open("rb") as file:
            if file.read(len(beginning)) == beginning:
                return
    raise BadInput(f"{path} is no earlier report, and stays as it is: choose another --out")
