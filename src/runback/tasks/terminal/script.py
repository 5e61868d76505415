"""A task's test script, run once on a fork of what the agent left."""

import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from msgspec import Struct, structs

from runback.core.execution import MB, Sandbox
from runback.core.text import shorten
from runback.core.verdict import Status, Verdict
from runback.core.workspace import Files, Source, Stopped, Workspace
from runback.tasks.outcomes import tidy_log
from runback.tasks.shell import why_stopped
from runback.tasks.terminal.artifacts import Artifact, NotCarried
from runback.tasks.terminal.container import Container
from runback.tasks.terminal.report import results_in_ctrf, reward_in_json, reward_in_text
from runback.tasks.terminal.task import running
from runback.tasks.terminal.variables import resolved

STATUS: dict[Stopped | None, Status] = {
    "time": "timeout",
    "memory": "memory_limit",
    "output": "output_limit",
}
"""Of work that failed after a script was stopped, where there is one for the cause."""

_LOGS = "/logs/verifier"
_OUTPUT = f"{_LOGS}/test-stdout.txt"
_KILLED = 137
"""A shell's status for SIGKILL."""
_ALWAYS_CARRIED = Artifact("/logs/artifacts")


class Hook(Struct, frozen=True, omit_defaults=True):
    """A command that saves state to files before the tests. Whether it succeeds is ignored."""

    command: str
    seconds: float = 60.0


class Script(Struct, frozen=True, kw_only=True, omit_defaults=True):
    files: Files = {}
    """`/tests`, unless its container's image holds that."""
    seconds: float = 600.0
    variables: dict[str, str] = {}
    network: bool | None = None
    """Whether it asks for the network, where that is not as the agent's container does."""
    hooks: tuple[Hook, ...] = ()
    container: Container | None = None
    """Its own, to which only the artifacts are carried."""
    artifacts: tuple[Artifact, ...] = ()

    async def run(self, sandbox: Sandbox, state: str, beside: Workspace | None) -> Verdict:
        """The verdict has no reward if the script gave none, whoever is to blame."""
        async with AsyncExitStack() as stack:
            fork = await sandbox.open(state, beside=beside, network=self.network)
            stack.push_async_callback(fork.close)
            for hook in self.hooks:
                await fork.run(hook.command, hook.seconds)
            if not self.container:
                absent = () if beside else fork.left_behind
                return _explained(await self._test(fork), absent)
            own = await sandbox.open(self.container.environment, beside=beside)
            stack.push_async_callback(own.close)
            await self.container.boot(own)
            try:
                for artifact in (_ALWAYS_CARRIED, *self.artifacts):
                    await artifact.carry(fork, own)
            except NotCarried as error:
                return Verdict("runtime_error", error=str(error), trust="shared")
            return await self._test(own)

    async def _test(self, workspace: Workspace) -> Verdict:
        """Trust is `shared` at best: a script may run the agent's programs, and as root."""
        with tempfile.TemporaryDirectory() as empty:
            await workspace.put({**self.files, _LOGS: Source.of(Path(empty))})
        command, variables = running("/tests/test.sh", _OUTPUT), resolved(self.variables)
        ran = await workspace.run(command, self.seconds, variables=variables)
        printed = await workspace.read(_OUTPUT, 4 * MB) or ran.stderr
        output = tidy_log(printed, 2000)
        if ran.stopped:
            reward, error = None, f"test.sh {why_stopped(ran.stopped, self.seconds)}"
        else:
            reward, error = await _read_reward(workspace)
            if reward and ran.exit_code == _KILLED:  # It had no chance to replace a forged one.
                reward, error = None, "test.sh was killed"
        if reward is None:
            status = STATUS.get(ran.stopped, "runtime_error")
            return Verdict(status, error=error, output=output, trust="shared")
        results = results_in_ctrf(await workspace.read(f"{_LOGS}/ctrf.json", 16 * MB) or b"")
        status = "passed" if reward >= 1 else "wrong_answer"
        return Verdict(status, results, len(results), output=output, trust="shared", reward=reward)


def _explained(verdict: Verdict, absent: tuple[str, ...]) -> Verdict:
    """Harbor would have kept these processes, so the failure may be the task's to mend."""
    if verdict.passed or verdict.error or not absent:
        return verdict
    jobs = shorten("; ".join(absent), 300)
    error = f"the task does not set live_service, so the tests ran without these: {jobs}"
    return structs.replace(verdict, error=error)


async def _read_reward(workspace: Workspace) -> tuple[float | None, str]:
    """The reward, and what to say if there is none."""
    for name, parse in ("reward.json", reward_in_json), ("reward.txt", reward_in_text):
        if (content := await workspace.read(f"{_LOGS}/{name}", MB + 1)) is not None:
            shown = content[:80].decode(errors="replace").strip()
            reward = parse(content) if len(content) <= MB else None
            return reward, f"test.sh wrote {shown!r} to {name}, which is no reward"
    return None, "test.sh wrote no reward"
