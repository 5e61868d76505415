"""A workspace that no agent has touched, whose git can therefore be believed."""

import shlex
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from runback.core.errors import VerifierFault
from runback.core.execution import MB, Sandbox
from runback.core.text import one_line, path_as_bytes, path_in, shorten
from runback.core.verdict import Status
from runback.core.workspace import Environment, Workspace
from runback.tasks.repository.patches import as_text, is_text

LONGEST_PATCH = 16 * MB
SCRATCH = "/tmp/runback"

_SECONDS = 300
_LONGEST_OUTPUT = 64 * MB


class Unusable(Exception):
    """The answer cannot be put to the tests, and is to blame for that."""

    def __init__(self, status: Status, why: str) -> None:
        super().__init__(why)
        self.status: Status = status


@asynccontextmanager
async def opened(sandbox: Sandbox, origin: Environment | str) -> AsyncIterator[Workspace]:
    workspace = await sandbox.open(origin)
    try:
        yield workspace
    finally:
        await workspace.close()


@dataclass(frozen=True, slots=True)
class Fresh:
    """An answer is staged in git's index, and looked over there, before any file is written."""

    workspace: Workspace

    async def output(self, script: str, stdin: bytes = b"", *, of_answer: bool = False) -> bytes:
        """If the script fails, that is a fault of ours, unless it works on the answer."""
        whole = f"""set -eo pipefail; export GIT_LITERAL_PATHSPECS=1
            scratch="$RUNBACK_ROOT{SCRATCH}"; mkdir -p "$scratch"
            {{ {script}
            }} >"$scratch/output"
        """
        ran = await self.workspace.run(whole, _SECONDS, stdin=stdin)
        if ran.exit_code or ran.stopped:
            said = shorten(ran.stderr.decode(errors="replace").strip(), 1000)
            why = said or f"git stopped ({ran.stopped or ran.exit_code})"
            if of_answer:
                raise Unusable("compile_error", f"The patch does not apply:\n{why}")
            raise VerifierFault(f"the repository cannot be used: {one_line(why)}")
        return await self.workspace.read(f"{SCRATCH}/output", _LONGEST_OUTPUT) or b""

    async def paths(self, script: str, given: Iterable[str] = ()) -> list[str]:
        """For a script that takes and gives paths, each ended by a null byte."""
        listed = await self.output(script, b"".join(path_as_bytes(path) + b"\0" for path in given))
        return [path_in(path) for path in listed.split(b"\0")[:-1]]

    async def tracked(self) -> set[str]:
        return set(await self.paths("git ls-tree -rz --name-only HEAD"))

    async def ignored(self, paths: Iterable[str]) -> set[str]:
        """By the start's rules, tried in an empty tree so that no link there is in the way."""
        script = """rules="$scratch/rules"; mkdir -p "$rules"; unset GIT_LITERAL_PATHSPECS
            git ls-files -z '*.gitignore' | git checkout-index -fz --stdin --prefix="$rules/"
            export GIT_DIR="$PWD/.git"; cd "$rules"
            git check-ignore --no-index -z --stdin || [ $? = 1 ]"""
        # Without the dot, a name that starts with a colon would be read as a pattern.
        return {path[2:] for path in await self.paths(script, (f"./{path}" for path in paths))}

    async def stage(self, patch: str) -> None:
        """Models miscount lines and misquote context, so a second try is more lenient."""
        if len(patch) > LONGEST_PATCH:
            raise Unusable("output_limit", f"The patch is over {LONGEST_PATCH // MB} MB.")
        script = """cat >"$scratch/patch"
            apply() { git apply --cached --whitespace=nowarn "$@" "$scratch/patch"; }
            apply 2>/dev/null || apply --recount -C1 --ignore-whitespace"""
        await self.output(script, _ended(patch), of_answer=True)

    async def staged(self) -> list[str]:
        return await self.paths("git diff-index --cached -z --name-only HEAD")

    async def versions(self, path: str) -> tuple[bytes, bytes]:
        """The file at the start and as staged; empty where there is none."""
        show = "git cat-file blob {} 2>/dev/null || true"
        before, after = (show.format(shlex.quote(f"{at}:{path}")) for at in ("HEAD", ":0"))
        return await self.output(before), await self.output(after)

    async def unstage(self, paths: Iterable[str]) -> None:
        await self.paths("xargs -0r git reset -q HEAD --", paths)

    async def patch(self) -> str:
        """What is staged."""
        diff = "git diff-index --cached -p --binary HEAD"
        patch = await self.output(diff, of_answer=True)
        if len(patch) > LONGEST_PATCH:
            raise Unusable("output_limit", f"The patch is over {LONGEST_PATCH // MB} MB.")
        if is_text(patch):
            return patch.decode()
        attributes = ".git/info/attributes"
        binary = f"echo '* -diff' >>{attributes}; {diff}; sed -i '$d' {attributes}"
        return as_text(patch, await self.output(binary, of_answer=True))

    async def write(self, patch: str, *, of_answer: bool) -> None:
        """Apply a patch to the files."""
        if patch:
            await self.output("git apply --whitespace=nowarn", _ended(patch), of_answer=of_answer)


def _ended(patch: str) -> bytes:
    return (patch if patch.endswith("\n") else patch + "\n").encode()
