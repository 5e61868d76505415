"""The user's own checkout: which of its files a model may see, and a copy of those."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runback.core.cache import cache_folder
from runback.core.errors import BadInput, Halt
from runback.core.execution import MB
from runback.core.files import writing
from runback.core.workspace import Source
from runback.tasks.repository.clones import git, is_clone

LARGEST = 1024 * MB
MOST_FILES = 200_000

_SECRET = re.compile(
    r"""
    (.*/)? ( \.env(rc|\.(?!example$|sample$|template$)[^/]*)? | [^/]*\.env
           | \.(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials) | id_(rsa|dsa|ecdsa|ed25519)
           | [^/]*\.(pem|key|p12|pfx|jks|keystore|kdbx|tfvars|tfstate(\.backup)?)
           | [^/]*(secret|credential)s?([._-][^/]*)?\.(json|ya?ml|toml|ini|txt) | credentials
           | \.(ssh|aws|gnupg|kube|docker)/.* )
    """,
    re.X | re.S | re.I,
)


class Listing(NamedTuple):
    files: list[Path]
    withheld: list[Path]
    """They are not in git, and are named as secrets are."""


def root_of(folder: Path) -> Path:
    if not os.path.isdir(folder):
        raise BadInput(f"there is no folder {folder}")
    if not any(os.path.exists(each / ".git") for each in (folder, *folder.parents)):
        raise BadInput(f"{folder} is not in a git repository (`git init` makes one)")
    return Path(os.fsdecode(git(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n")))


def listing(root: Path, included: Sequence[Path] = (), left_out: Sequence[Path] = ()) -> Listing:
    """Every file that git does not ignore, committed or not, and those in `included`."""
    found = dict(_unignored(root))
    environments = [path.parent for path in found if path.name == "pyvenv.cfg"]
    barred = {cache_folder().resolve(), *left_out, *environments} - {root, *root.parents}
    found = {path: secret for path, secret in found.items() if barred.isdisjoint(path.parents)}
    for path in included:
        found |= dict.fromkeys(_below(root, path), False)
    files = [path for path, is_secret in found.items() if not is_secret]
    _refuse_if_large(root, files)
    return Listing(files, [path for path, is_secret in found.items() if is_secret])


def ignored_in(root: Path) -> list[str]:
    """A folder that is ignored whole stands for its files."""
    paths = _listed(root, "--others", "--ignored", "--directory")
    return [path.relative_to(root).as_posix() for path in paths]


def copy_of(root: Path, files: Sequence[Path]) -> Source:
    """In the cache, under its digest."""
    shelf = cache_folder() / "checkouts"
    with writing(shelf):
        shelf.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=shelf) as folder:
        partial = Path(folder, "partial")
        partial.mkdir()
        for path in files:
            _copy(path, partial / path.relative_to(root))
        digest = Source.of(partial).digest
        with suppress(OSError):  # It is there already.
            partial.rename(shelf / digest)
    return Source(str(shelf / digest), digest)


def link_above(root: Path, path: Path) -> Path | None:
    folders = (root / folder for folder in reversed(path.relative_to(root).parents[:-1]))
    return next((folder for folder in folders if folder.is_symlink()), None)


def _unignored(root: Path) -> Iterator[tuple[Path, bool]]:
    """Each file, those of submodules too, and whether it may be a secret."""
    tracked = set(_listed(root, "--cached"))
    for path in sorted({*tracked, *_listed(root, "--others")}):
        if link_above(root, path):
            continue
        if _is_file(path):
            name = path.relative_to(root).as_posix()
            yield path, path not in tracked and bool(_SECRET.fullmatch(name))
        elif is_clone(path):
            yield from _unignored(path)


def _listed(root: Path, *which: str) -> list[Path]:
    names = git(root, "ls-files", "-z", "--exclude-standard", *which).split(b"\0")[:-1]
    return [root / os.fsdecode(name) for name in names]


def _below(root: Path, top: Path) -> Iterator[Path]:
    if not os.path.lexists(top):
        raise BadInput(f"cannot include {top}: there is no such file")
    if not top.is_relative_to(root) or ".git" in top.parts or link_above(root, top):
        raise BadInput(f"cannot include {top}: it is not one of the checkout's files")
    paths = [top] if _is_file(top) else top.rglob("*")
    return (path for path in paths if _is_file(path) and ".git" not in path.parts)


def _is_file(path: Path) -> bool:
    return os.path.islink(path) or os.path.isfile(path)


def _refuse_if_large(root: Path, files: list[Path]) -> None:
    advice = "have git ignore what the tests do not need"
    if len(files) > MOST_FILES:
        raise BadInput(f"{root} has over {MOST_FILES:,} files to copy: {advice}")
    sizes = {path: path.lstat().st_size for path in files}
    if sum(sizes.values()) > LARGEST:
        largest = max(sizes, key=sizes.__getitem__).relative_to(root)
        raise BadInput(f"{root} has over {LARGEST // MB} MB to copy, most in {largest}: {advice}")


def _copy(path: Path, to: Path) -> None:
    try:
        to.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, to, follow_symlinks=False)
        if not path.is_symlink():
            to.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
    except OSError as error:
        raise Halt(f"cannot copy {path}: {error.strerror}") from None
