"""The one HTML file: bare, for a server to feed, or with every page inside it."""

import base64
import csv
import gzip
import hashlib
import io
from collections.abc import AsyncIterable, AsyncIterator
from importlib.resources import files

import msgspec

from runback.core.text import printable
from runback.report.view.blocks import Cell, Page, Table
from runback.report.view.gallery import Gallery

MARK = b"<!doctype html><!-- runback report, format 1 -->"
_PAGES_IN_A_PARCEL = 100
"""A browser unpacks only the parcel that it needs."""
_FORMULA = ("=", "+", "-", "@")


def opening(gallery: Gallery, *, live: bool) -> bytes:
    """The script and the style are named by their hashes, so that no other can run or load."""
    home = files(__package__)
    script, style = (home.joinpath(name).read_bytes() for name in ("page.js", "page.css"))
    policy = (
        f"default-src 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'; "
        f"img-src data:; base-uri 'none'; form-action 'none'" + "; connect-src 'self'" * live
    )
    about = {"live": live, "exhibits": [*gallery.names.items()]}
    slots = {
        b"{policy}": policy.encode(),
        b"{about}": base64.b64encode(msgspec.json.encode(about)),
        b"{style}": style,
        b"{script}": script,
    }
    html = home.joinpath("page.html").read_bytes()
    for slot, content in slots.items():
        html = html.replace(slot, content, 1)
    return MARK + b"\n" + html


async def parcels(pages: AsyncIterable[tuple[str, Page]]) -> AsyncIterator[bytes]:
    """To follow the opening. In base64, nothing that a model wrote can be taken for markup."""
    held: dict[str, Page] = {}
    async for route, page in pages:
        held[route] = page
        if len(held) == _PAGES_IN_A_PARCEL or "/" not in route:
            yield _parcel(held)
            held = {}
    yield _parcel(held)


def as_csv(table: Table) -> bytes:
    """With a mark by which spreadsheets know UTF-8."""
    text = io.StringIO()
    rows = ([_inert(cell) for cell in row.cells] for row in table.rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([table.columns, *rows])
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA) else text


def _parcel(pages: dict[str, Page]) -> bytes:
    packed = base64.b64encode(gzip.compress(msgspec.json.encode(pages), 6, mtime=0))
    routes = " ".join(pages).encode()
    return b'<script type="application/gzip" data-routes="%s">%s</script>' % (routes, packed)


def _hash(content: bytes) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(content).digest()).decode()}"
