"""Inspect's `sandbox="runback"`. Inspect imports this at every start, so the rest waits for use."""

import asyncio
import errno
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, overload

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    sandboxenv,
)
from pydantic import BaseModel, Field, PositiveInt

from runback.core.errors import BadInput, SandboxFault

if TYPE_CHECKING:
    from runback.integrations.containers.running import Running
    from runback.tasks.terminal.container import Container

__all__ = ["Config"]

_log = logging.getLogger("runback")
_COMPOSE = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"]
_FOR_ACCOUNTS = """\
mkdir -p /etc/skel /etc/pam.d && touch /etc/adduser.conf
printf '%s\\n' 'auth required pam_rootok.so' {account,session}' required pam_permit.so' \\
  > /etc/pam.d/other"""
"""What `adduser` and `su` lack in a workspace with no image."""


class Config(BaseModel, frozen=True, extra="forbid"):
    """For `SandboxEnvironmentSpec("runback", Config(...))`. Text in its place is the `image`."""

    image: str | None = None
    """A reference, an archive, a folder or a Dockerfile. By default, the host's system folders."""
    workdir: str | None = Field(default=None, pattern=r"^/[^\x00]*$")
    allow_network: bool = False
    memory_mb: PositiveInt = 2048
    disk_mb: PositiveInt = 4096
    processes: PositiveInt = 512


@sandboxenv(name="runback")
class Provider(SandboxEnvironment):
    _containers: ClassVar[dict[Config, "Container"]] = {}
    """Kept for a run, since a Dockerfile's folder may change under it, as by Inspect's logs."""
    _open: ClassVar[dict["Provider", Config]] = {}

    def __init__(self, running: "Running") -> None:
        super().__init__()
        self._running = running

    @classmethod
    def config_files(cls) -> list[str]:
        """A task that has a Compose file is refused, and does not run without its services."""
        return [*_COMPOSE, "Dockerfile"]

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> Config:
        return Config(**config)

    def default_polling_interval(self) -> float:
        return 0.2

    @classmethod
    async def task_init(cls, task_name: str, config: SandboxEnvironmentConfigType | None) -> None:
        settings = _settings(config)
        cls._containers[settings] = await asyncio.to_thread(_container, settings)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        from runback.integrations.containers.running import Running

        settings = _settings(config)
        container = cls._containers.get(settings) or _container(settings)
        provider = cls(await Running.start(container, {}, allow_network=settings.allow_network))
        cls._open[provider] = settings
        return {"default": provider}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            await environment.as_type(cls)._close()

    @classmethod
    async def task_cleanup(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, cleanup: bool
    ) -> None:
        if not cleanup:
            _log.warning("runback cannot keep a workspace after its eval: no sandbox is left")
        cls._containers.pop(settings := _settings(config), None)
        for provider in [each for each, its in cls._open.items() if its == settings]:
            await provider._close()

    async def _close(self) -> None:
        self._open.pop(self, None)
        await asyncio.shield(self._running.close())

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        from runback.integrations.containers.running import was_refused

        limits, stdin = SandboxEnvironmentLimits, _bytes(input or b"")
        with _in_inspects_terms():
            ended = await self._running.run(
                cmd,
                stdin=stdin,
                folder=cwd,
                variables=env,
                user=user,
                seconds=timeout,
                kept=limits.MAX_EXEC_OUTPUT_SIZE,
            )
        out, err = ended.stdout.decode(errors="replace"), ended.stderr.decode(errors="replace")
        if ended.timed_out:
            message = f"the command was still running after {timeout} s"
            raise SandboxTimeoutError(message, out + err or None, reason="command")
        if ended.cut:
            raise OutputLimitExceededError(limits.MAX_EXEC_OUTPUT_SIZE_STR, out + err)
        if was_refused(ended):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), cmd[0])
        return ExecResult(ended.exit_code == 0, ended.exit_code, out, err)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        with _in_inspects_terms():
            await self._running.write(file, _bytes(contents), user)

    @overload
    async def read_file(
        self, file: str, text: Literal[True] = True, *, user: str | None = None
    ) -> str: ...

    @overload
    async def read_file(
        self, file: str, text: Literal[False], *, user: str | None = None
    ) -> bytes: ...

    async def read_file(
        self, file: str, text: bool = True, *, user: str | None = None
    ) -> str | bytes:
        limits = SandboxEnvironmentLimits
        try:
            with _in_inspects_terms():
                content = await self._running.read(file, limits.MAX_READ_FILE_SIZE, user)
        except OSError as error:
            if error.errno == errno.EFBIG:
                raise OutputLimitExceededError(limits.MAX_READ_FILE_SIZE_STR, None) from None
            raise
        return content.decode() if text else content


@contextmanager
def _in_inspects_terms() -> Iterator[None]:
    from runback.integrations.containers.users import NoOtherUser

    try:
        yield
    except NoOtherUser as error:
        raise SandboxUserUnsupportedError(str(error)) from None
    except SandboxFault as fault:
        raise SandboxUnavailableError(str(fault)) from None


def _bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _settings(config: SandboxEnvironmentConfigType | None) -> Config:
    if isinstance(config, Config):
        return config
    if isinstance(config, BaseModel):
        raise BadInput(f"runback takes its own Config or an image, not a {type(config).__name__}")
    return Config(image=config)


def _container(settings: Config) -> "Container":
    from runback.core.workspace import Image, Room, Source
    from runback.sandbox.images.names import origin_of
    from runback.tasks.formats.harbor_dockerfile import entrypoint_of
    from runback.tasks.formats.harbor_folder import TaskFolder
    from runback.tasks.terminal.container import Container

    image, entrypoint, path = None, "", Path(settings.image or "")
    if path.suffix in (".yaml", ".yml"):
        raise BadInput(f"runback does not support Docker Compose ({path}): name an image instead")
    if path.name == "Dockerfile":
        image = Image(context=(context := Source.of(path.parent)))
        entrypoint = entrypoint_of(TaskFolder(Path(context.path)).text(path.name))
    elif "Dockerfile" in path.name:
        raise BadInput(f"runback builds only a file that is named Dockerfile, not {path}")
    elif settings.image:
        image = Image(reference=str(origin_of(settings.image)))
    return Container(
        image=image,
        setup="" if image else _FOR_ACCOUNTS,
        entrypoint=entrypoint,
        workdir=settings.workdir,
        network=settings.allow_network,
        room=Room(
            memory_mb=settings.memory_mb, disk_mb=settings.disk_mb, processes=settings.processes
        ),
        holds_tests=True,  # Or an image's /tests would be removed, as for Harbor's tasks.
    )
