"""The files of one Harbor task. Nothing outside its folder is ever read on its behalf."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path

from runback.core.errors import BadInput
from runback.core.execution import MB
from runback.core.workspace import Files, Source

LONGEST_TEXT_MB = 4


@dataclass(frozen=True, slots=True)
class TaskFolder:
    root: Path
    """With no link in it."""

    def has(self, name: str) -> bool:
        return os.path.lexists(self.root / name)

    def text(self, name: str) -> str:
        """A document, as any editor may have saved it."""
        content = self._bytes(name)
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = content.decode("utf-16" if wide else "utf-8-sig")
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise BadInput(f"{name}, line {line}, is not UTF-8 text") from None
        if "\0" in text:
            raise BadInput(f"{name} is not UTF-8 text")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def script(self, name: str) -> str:
        """One that will run as it is, so that what a shell cannot read must be refused."""
        content = self._bytes(name)
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise BadInput(f"{name} is UTF-16, which a shell cannot run: save it as UTF-8")
        if content.partition(b"\n")[0].endswith(b"\r"):
            raise BadInput(f"{name} has Windows line endings, which a shell cannot run")
        return content.decode(errors="replace")

    def source(self, name: str) -> Source:
        if not (path := self._inside(name)).is_dir():
            raise BadInput(f"{name} is not a folder")
        return Source.of(path)

    def contents(self, name: str) -> Source | None:
        """A folder that may be left out. An empty one is the same, as it is to git."""
        source = self.source(name) if self.has(name) else None
        return source if source and os.listdir(source.path) else None

    def upload(self, name: str) -> Files:
        """The folder at `/name`. A link to another part of the task becomes what it leads to."""
        whole = self.source(name)
        files: Files = {f"/{name}": whole}
        for path in sorted(Path(whole.path).rglob("*")):
            inner = f"{name}/{path.relative_to(whole.path).as_posix()}"
            if path.name == ".harborignore":
                raise BadInput(f"runback does not support ignore rules ({inner})")
            if path.is_symlink():
                target = self._inside(inner)
                if path.readlink().is_absolute() or not target.is_relative_to(whole.path):
                    files[f"/{inner}"] = Source.of(target)
        return files

    def _inside(self, name: str) -> Path:
        path = Path(os.path.realpath(self.root / name))
        if not path.is_relative_to(self.root):
            raise BadInput(f"{name} leads out of the task's folder")
        return path

    def _bytes(self, name: str) -> bytes:
        if not (path := self._inside(name)).is_file():
            raise BadInput(f"{name} is not a file" if self.has(name) else f"{name} is missing")
        if path.stat().st_size > LONGEST_TEXT_MB * MB:
            raise BadInput(f"{name} is larger than {LONGEST_TEXT_MB} MB")
        return path.read_bytes()
