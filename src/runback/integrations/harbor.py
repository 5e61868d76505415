"""Harbor's `--env runback.integrations.harbor:Environment`. Harbor needs Python 3.12."""

import asyncio
import io
import tarfile
import tomllib
from pathlib import Path

import msgspec
from harbor.environments import base, tar_transfer  # type: ignore[import-not-found]
from msgspec import structs
from pydantic import Field

from runback.core.errors import BadInput
from runback.core.workspace import Image, Room
from runback.integrations.containers.running import LARGEST, Running
from runback.tasks.formats.harbor_config import MetadataTable
from runback.tasks.formats.harbor_dockerfile import entrypoint_of
from runback.tasks.formats.harbor_folder import TaskFolder
from runback.tasks.terminal.artifacts import MOST_ENTRIES
from runback.tasks.terminal.container import Container

__all__ = ["Environment"]


class Options(base.EnvironmentOptions):  # type: ignore[misc]
    allow_network: bool = Field(False, description="Give the host's network to tasks that ask.")
    images: dict[str, str] = Field({}, description="Images to use in place of those named.")


class Environment(base.BaseEnvironment):  # type: ignore[misc]
    options_model = Options
    options: Options
    _started: Running | None = None

    @staticmethod
    def type() -> str:
        return "runback"

    @property
    def capabilities(self) -> base.EnvironmentCapabilities:
        return base.EnvironmentCapabilities(disable_internet=True)

    @classmethod
    def resource_capabilities(cls) -> base.EnvironmentResourceCapabilities:
        return base.EnvironmentResourceCapabilities(memory_limit=True)

    def _validate_definition(self) -> None:
        if self._host_mounts:
            raise BadInput("runback does not support mounting the host's folders (--mounts)")
        if self._override_cpus:
            raise BadInput("runback does not support a limit on cores (--override-cpus)")

    async def start(self, force_build: bool) -> None:
        folder = self._task_folder()
        if self._network_is_public and not self.options.allow_network:
            self.logger.debug("This runs offline: --ek allow_network=true gives it the network")
        self._started = await Running.start(
            await asyncio.to_thread(self._container, folder, force_build),
            self._startup_env(),
            allow_network=self.options.allow_network,
            images=self.options.images,
            hidden=[folder.root, self.trial_paths.trial_dir.parent],
        )
        await self.ensure_dirs(self._mount_targets(writable_only=True))

    async def stop(self, delete: bool) -> None:
        if started := self._started:
            self._started = None
            if not delete:
                self.logger.warning("runback cannot keep a workspace after its trial (--no-delete)")
            await started.close()

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> base.ExecResult:
        user = self._resolve_user(user)
        ended = await self._running.run(
            ["bash", "-c", command],
            folder=cwd,
            variables=self._merge_env(env),
            user=None if user is None else str(user),
            seconds=timeout_sec or None,
        )
        out, err = ended.stdout.decode(errors="replace"), ended.stderr.decode(errors="replace")
        if ended.cut:
            err += "[runback: it printed more than could be kept, and the rest is left out]\n"
        if tell := self._output_callback():
            for text, stream in (out, "stdout"), (err, "stderr"):
                if text:
                    await tell(text, stream)
        if ended.timed_out:
            raise RuntimeError(f"Command timed out after {timeout_sec} seconds")
        return base.ExecResult(stdout=out, stderr=err, return_code=ended.exit_code)

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        await self._running.copy_in(Path(source_path), target_path)

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        await self._running.copy_in(Path(source_dir), target_dir)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        content, target = await self._running.read(source_path, user="root"), Path(target_path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)  # An earlier download may have left a link there.
        await asyncio.to_thread(target.write_bytes, content)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        archive = await self._running.pack(source_dir)
        for refusal in await asyncio.to_thread(_unpack, archive, source_dir, target_dir):
            self.logger.warning("left out of %s: %s", source_dir, refusal)

    @property
    def _running(self) -> Running:
        if not self._started:
            raise RuntimeError("the environment is not running")
        return self._started

    def _task_folder(self) -> TaskFolder:
        own = self.environment_dir.absolute()
        root = next((path for path in own.parents if (path / "task.toml").exists()), own.parent)
        return TaskFolder(root.resolve())

    def _container(self, folder: TaskFolder, force_build: bool) -> Container:
        table, usual = self.task_env_config, Room()
        own = str(self.environment_dir.resolve().relative_to(folder.root))
        if folder.has(compose := f"{own}/docker-compose.yaml"):  # Here it fails only this trial.
            raise BadInput(f"runback does not support Docker Compose ({compose})")
        config = tomllib.loads(folder.text("task.toml")) if folder.has("task.toml") else {}
        try:
            ours = msgspec.convert(config.get("metadata", {}), MetadataTable).runback
        except msgspec.ValidationError as error:
            raise BadInput(f"task.toml: [metadata]: {error}") from None
        bare = Container(
            workdir=table.workdir,
            network=self._network_is_public,
            room=Room(
                memory_mb=self._effective_memory_mb or usual.memory_mb,
                disk_mb=table.storage_mb or usual.disk_mb,
            ),
            holds_tests=not self._enable_environment_dir_upload,
        )
        reference, built = table.docker_image, folder.has(f"{own}/Dockerfile")
        if not bare.holds_tests and (ours.host or not (reference or built)):
            files = folder.contents(f"{own}/files" if ours.host else own)
            setup = folder.text(ours.setup) if ours.setup else ""
            return structs.replace(bare, files=files, setup=setup)
        if reference and reference.startswith(("./", "../")):
            reference = str((folder.root / reference).resolve())
        image = Image(
            reference=None if built and force_build else reference,
            context=folder.source(own) if built else None,
            build_seconds=table.build_timeout_sec,
        )
        if built:
            entrypoint = entrypoint_of(folder.text(f"{own}/Dockerfile"))
            return structs.replace(bare, image=image, entrypoint=entrypoint)
        files = None if bare.holds_tests else folder.contents(own)
        return structs.replace(bare, image=image, files=files)


def _unpack(archive: bytes, name: str, target: Path | str) -> list[str]:
    """Returns what was left out, as a link that leads out of the folder is."""
    size = 0
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as members:
        for count, member in enumerate(members, 1):
            if (size := size + max(member.size, 0)) > LARGEST or count > MOST_ENTRIES:
                raise OSError(f"{name} is over {LARGEST >> 20} MB or {MOST_ENTRIES:,} files")
    refusals: list[str] = tar_transfer.extract_dir(io.BytesIO(archive), target)
    return refusals
