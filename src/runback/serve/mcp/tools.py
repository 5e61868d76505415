"""The tools, and the server that offers them on standard input and output."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from runback.core.errors import RunbackError
from runback.core.release import release
from runback.core.text import one_line, shorten
from runback.runs.provisions import Provisions, sandbox_for
from runback.runs.sites import Site
from runback.serve.mcp import findings
from runback.serve.mcp.bench import Bench
from runback.serve.mcp.openings import Opening

_LONGEST_COMMAND = 1 << 20


async def serve(opening: Opening, test: str | None, site: Site, allow_network: bool) -> None:
    """Until standard input ends."""
    box = sandbox_for([], opening.needs, opening.hidden, site, allow_network=allow_network)
    async with box as sandbox:
        await Provisions(sandbox).survey([opening.needs])
        turns = _Turns()
        server = _server(Bench(sandbox, opening.start), turns, opening, test, allow_network)
        try:
            await server.run_stdio_async()
        except* BrokenPipeError:
            pass
        finally:
            await turns.end()


class _Turns:
    """Calls run one after another, each in a task of its own.

    The SDK would cancel every wait of a call that is given up, those that clean up too.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._calls: set[asyncio.Task[str]] = set()

    async def take(self, work: Callable[[], Awaitable[str]]) -> str:
        async def in_turn() -> str:
            async with self._turn:
                return await work()

        self._calls.add(call := asyncio.create_task(in_turn()))
        call.add_done_callback(self._calls.discard)
        try:
            return await asyncio.shield(call)
        except RunbackError as error:
            raise ToolError(shorten(one_line(str(error)), 2000)) from None
        finally:
            call.cancel()

    async def end(self) -> None:
        await asyncio.gather(*self._calls, return_exceptions=True)


def _server(
    bench: Bench, turns: _Turns, opening: Opening, test: str | None, may_be_online: bool
) -> MCPServer:
    network = "" if may_be_online else " and no network"
    server = MCPServer(
        "runback",
        version=release(),
        instructions=f"A Linux sandbox with undo{network}. {opening.briefing}",
        log_level=None,
    )

    def offer(tool: Callable[..., Awaitable[str]], *, only_reads: bool = False) -> None:
        hints = ToolAnnotations(
            read_only_hint=only_reads, destructive_hint=may_be_online, open_world_hint=may_be_online
        )
        said = " ".join((tool.__doc__ or "").split())
        server.add_tool(tool, description=said, annotations=hints, structured_output=False)

    async def run(
        command: Annotated[str, Field(max_length=_LONGEST_COMMAND)],
        files: Annotated[
            dict[str, str],
            Field(description="Texts to write first, by path from the folder where you began."),
        ] = {},  # noqa: B006
        seconds: Annotated[float | None, Field(gt=0, description="A shorter time limit.")] = None,
    ) -> str:
        """Run a command in the sandbox, in a Bash shell that keeps its directory, variables and
        background jobs. It can be given no input. `restore` undoes any run.
        """
        return await turns.take(lambda: bench.run(command, files, seconds))

    async def snapshot(name: str | None = None) -> str:
        """Keep the sandbox's files, directory and exported variables as they are now, to restore
        later. One with a name is never dropped.
        """
        return await turns.take(lambda: bench.snapshot(name))

    async def restore(to: str | int | None = None) -> str:
        """Undo the latest run; again, the one before it. Or go `to` a snapshot, by its number or
        name, or to `start` to begin afresh. Processes that are running are ended.
        """
        return await turns.take(lambda: bench.restore(None if to is None else str(to)))

    async def check() -> str:
        """Run the user's tests on a fork of the sandbox, which is thrown away, and say which fail
        and why.
        """
        return await turns.take(lambda: findings.check(bench, test))

    async def patch() -> str:
        """Show all that has changed in the project since the start, as a git patch, and save it
        on the user's machine, for `git apply` at the top of the checkout.
        """
        return await turns.take(lambda: findings.patch(bench))

    for tool in (run, snapshot, restore):
        offer(tool)
    if test is not None or opening.has_checks:
        offer(check, only_reads=not may_be_online)
    if opening.has_repository:
        offer(patch, only_reads=True)
    return server
