"""Folders that are filled at the end or not at all, and safe names for what goes in them."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from runback.core.files import writing


def safe_name(text: str) -> str:
    """Texts may share one, so it goes behind a number."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", text)[:80].strip("-") or "unnamed"


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """An empty folder, whose contents move to this one if the block ends well."""
    with writing(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".runback-", dir=folder.parent) as draft:
            yield Path(draft)
            folder.mkdir(exist_ok=True)
            for path in sorted(Path(draft).iterdir()):
                shutil.move(path, folder / path.name)
