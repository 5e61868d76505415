"""A workspace with a sandbox of its own, in which commands run as they would in a container."""

import errno
import os
import posixpath
import shlex
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from msgspec import structs

from runback.core.errors import BadInput, Halt
from runback.core.execution import MB
from runback.integrations.containers.calls import Calls, Ended
from runback.integrations.containers.users import WHY_ONLY_ROOT, becoming, user_of
from runback.runs.sites import Site
from runback.tasks.terminal.container import Container

LARGEST = 256 * MB
"""Of a stream, and so of a file or a folder that is read."""

_ENV = "/usr/bin/env"
_ENTER = "cd -P {0} 2> /dev/null || {{ echo runback: cannot enter {0} >&2; exit 125; }}\n"
_FOR_FILES = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C"}
_FILE_SECONDS = 600
_PACK = 'tar -cf - -C "$1" . || (($? == 1))'  # That is for a file which changed as it was read.
_COPY_FOLDER = 'mkdir -p -- "$1" && cp -RP --remove-destination -- /dev/stdin/. "$1"'
_COPY_FILE = """\
[[ ! -d $1 ]] || set -- "$1/"{name} "$1"
mkdir -p -- "$2" && cp -L --remove-destination -- /dev/stdin "$1\""""
_BY_ITS_MODE = """\
[[ -f $1 ]] && mode=$(ls -Lldn -- "$1") && [[ ${{mode::10}} != *{right}* ]] &&
  {{ echo Permission denied >&2; exit 1; }}
"""


@dataclass(frozen=True, slots=True)
class Running:
    """Relative paths start from the working folder. What is wrong with a file is an `OSError`."""

    _calls: Calls
    _ending: AsyncExitStack
    _variables: Mapping[str, str]
    _user: str | None
    """That of a call which names none."""
    _why_only_root: str

    @classmethod
    async def start(
        cls,
        container: Container,
        variables: Mapping[str, str],
        *,
        allow_network: bool,
        images: Mapping[str, str] | None = None,
        hidden: Sequence[Path] = (),
    ) -> Self:
        """`variables` take the place of the container's, and are no templates."""
        environment = structs.replace(container.environment, variables=dict(variables))
        user = user_of(container.image)
        async with AsyncExitStack() as ending:
            sandbox = await ending.enter_async_context(
                Site().sandbox(hidden=hidden, allow_network=allow_network, images=images or {})
            )
            if sandbox.isolation != "namespaces":
                raise Halt(
                    f"the {sandbox.isolation} level cannot give a workspace a container's paths: "
                    "see `runback doctor`"
                )
            workspace = await sandbox.open(environment)
            ending.push_async_callback(workspace.close)
            why_only_root = (await workspace.run(WHY_ONLY_ROOT, 60)).stdout.decode(errors="replace")
            becoming(user, why_only_root)  # A USER that cannot be had is refused at once.
            await container.start_services(workspace)
            ending.push_async_callback((calls := Calls(workspace)).abandon)
            return cls(calls, ending.pop_all(), variables, user, why_only_root)

    async def close(self) -> None:
        await self._ending.aclose()

    async def run(
        self,
        argv: Sequence[str],
        *,
        stdin: bytes | Path = b"",
        folder: str | None = None,
        variables: Mapping[str, str] | None = None,
        user: str | None = None,
        seconds: float | None = None,
        kept: int = LARGEST,
    ) -> Ended:
        """`kept` is the bytes to keep of each stream. What it leaves in the background lives on."""
        settings = {**self._variables, **(variables or {})}
        if not argv:
            raise BadInput("the command is empty")
        if unfit := [name for name in settings if not name or "=" in name]:
            raise BadInput(f"{unfit[0]!r:.60} is not the name of a variable")
        if "=" in argv[0]:  # `env` would take it for a setting.
            argv = ["/bin/sh", "-c", 'exec "$0" "$@"', *argv]
        words = [*(f"{name}={value}" for name, value in settings.items()), *argv]
        script = becoming(user or self._user, self._why_only_root)
        if folder:
            script += _ENTER.format(shlex.quote(posixpath.join(".", folder)))
        script += f'exec "${{become[@]}}" {_ENV} -- "PATH=$path" {shlex.join(words)}'
        if "\0" in script:
            raise BadInput("a command, its folder and its variables cannot hold a NUL")
        return await self._calls.make(script, stdin, seconds, min(kept, LARGEST))

    async def read(self, path: str, most: int = LARGEST, user: str | None = None) -> bytes:
        """Unless a user is named, a file that nobody may read is closed even to root."""
        most, guard = min(most, LARGEST), "" if user else _BY_ITS_MODE.format(right="r")
        return await self._on_file(f'{guard}head -c {most + 1} < "$1"', path, user=user, kept=most)

    async def write(self, path: str, content: bytes, user: str | None = None) -> None:
        """As a shell's `>` does, with the folders on the way. A mode holds as for `read`."""
        guard = "" if user else _BY_ITS_MODE.format(right="w")
        script = f'{guard}mkdir -p -- "$2" && cat > "$1"'
        await self._on_file(script, path, stdin=content, user=user)

    async def copy_in(self, source: Path, path: str) -> None:
        """A file replaces what is there. A folder's contents join those that are there."""
        script = (
            _COPY_FOLDER if source.is_dir() else _COPY_FILE.format(name=shlex.quote(source.name))
        )
        await self._on_file(script, path, stdin=source, user="root")

    async def pack(self, path: str) -> bytes:
        """A tar of a folder's contents. The workspace's own `tar` makes it, so it is untrusted."""
        return await self._on_file(_PACK, path, user="root")

    async def _on_file(
        self,
        script: str,
        path: str,
        *,
        stdin: bytes | Path = b"",
        user: str | None,
        kept: int = LARGEST,
    ) -> bytes:
        """`script` gets the path and its parent."""
        argv = ["bash", "-c", script, "bash", path, posixpath.dirname(path) or "."]
        ended = await self.run(
            argv, stdin=stdin, variables=_FOR_FILES, user=user, seconds=_FILE_SECONDS, kept=kept
        )
        if ended.timed_out:
            raise TimeoutError(f"{path} was not done with after {_FILE_SECONDS} s")
        if ended.cut:
            raise OSError(errno.EFBIG, f"larger than {kept:,} bytes, or the free /dev/shm", path)
        if ended.exit_code:
            said = ended.stderr.decode(errors="replace").strip()
            lines = said.splitlines()
            codes = (c for line in lines for c in errno.errorcode if line.endswith(os.strerror(c)))
            if code := next(codes, None):
                raise OSError(code, os.strerror(code), path)
            raise OSError(f"{path}: {' '.join(lines)[-300:] or f'status {ended.exit_code}'}")
        return ended.stdout


def was_refused(ended: Ended) -> bool:
    """Whether its program could not be started, for lack of permission."""
    said = ended.stderr.decode(errors="replace")
    return ended.exit_code == 126 and said.startswith(_ENV) and "Permission denied" in said
