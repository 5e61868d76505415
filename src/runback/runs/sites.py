"""Where programs run: on this machine, on a server, or on a Ray cluster."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from runback.core.errors import BadInput, Halt
from runback.core.execution import OwnedSandbox, Ray
from runback.core.release import installing, release
from runback.sandbox.local import LocalSandbox
from runback.tasks.languages import installed_toolchains

VARIABLE, HERE = "RUNBACK_SANDBOX", "local"

Where = str | Ray | None
"""A server's URL, a cluster, or `local`. `None` is what `RUNBACK_SANDBOX` says, or else that."""


@dataclass(frozen=True, slots=True)
class Site:
    where: Where = None
    workers: int | None = None
    contained: bool = False

    @property
    def remote(self) -> str | Ray | None:
        # An empty URL, from an unset variable of the user's, must not run the programs here.
        where = (os.environ.get(VARIABLE) or HERE) if self.where is None else self.where
        if not isinstance(where, str | Ray):
            raise BadInput(f"`sandbox` is a URL or a runback.Ray, not a {type(where).__name__}")
        return None if where == HERE else where

    def sandbox(
        self,
        *,
        preload: Sequence[str] = (),
        hidden: Sequence[Path] = (),
        toolchains: Sequence[Path] = (),
        snapshots: Path | None = None,
        allow_network: bool = False,
        images: Mapping[str, str] = {},
    ) -> OwnedSandbox:
        """The arguments are a `LocalSandbox`'s."""
        if (remote := self.remote) is None:
            return LocalSandbox(
                workers=self.workers,
                preload=preload,
                hidden=hidden,
                toolchains=toolchains,
                contained=self.contained,
                snapshots=snapshots,
                allow_network=allow_network,
                images=images,
            )
        from runback.sandbox.remote.client import RemoteSandbox
        from runback.sandbox.remote.wire import Hello

        hello = Hello(release=release(), preload=tuple(preload), allow_network=allow_network)
        if isinstance(remote, Ray):
            if not find_spec("ray"):
                raise Halt(f"--ray needs an extra: {installing('ray')}")
            from runback.sandbox.remote.cluster import Brief, on_cluster

            paths = [path.absolute() for path in hidden]
            brief = Brief(hello, paths, toolchains, installed_toolchains, self.contained, images)
            fleet = on_cluster(remote.address, brief)
        else:
            from runback.sandbox.remote.web import Address, served_at

            if images:
                raise BadInput("a server has its own images: give --image to `runback serve`")
            fleet = served_at(Address.of(remote), hello)
        return RemoteSandbox(fleet, self.workers, keeps=snapshots is not None)
