"""`runback mcp`, through the official client."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

import psutil
import pytest
from mcp import Client, StdioServerParameters

from runback.cli.main import app
from runback.core.errors import BadInput
from runback.core.execution import Limits
from runback.serve.mcp import bench, openings
from tests.support import repositories
from tests.support.command import (
    RUNBACK,
    assert_refused,
    processes_with,
    running,
    wait_until,
)
from tests.support.images import tiny_root  # noqa: F401
from tests.support.repositories import BUGGY, FILES, FIX, FIXED, NEW_TESTS, PYTEST, commit, git


class Agent:
    def __init__(self, client):
        self.client = client

    async def says(self, tool, *, fails=False, **arguments):
        result = await self.client.call_tool(tool, arguments)
        [part] = result.content
        assert result.is_error == fails, part.text
        return part.text

    async def run(self, command, **arguments):
        return await self.says("run", command=command, **arguments)

    async def output(self, command):
        return re.match(r"(?s)```\n(.*)\n```\n\[exit status 0]", await self.run(command))[1]

    async def tools(self):
        return [tool.name for tool in (await self.client.list_tools()).tools]


@asynccontextmanager
async def agent(*arguments, **options):
    words = [*RUNBACK[1:], "mcp", *map(str, arguments)]
    server = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
    async with Client(server, **options) as client:
        yield Agent(client)


@pytest.fixture
def project(tmp_path):
    commit(tmp_path / "calc", FILES | {"tests/test_calc.py": NEW_TESTS})
    return tmp_path / "calc"


async def test_an_agent_mends_a_copy_of_a_project_and_hands_over_a_patch(project):
    repositories.write(project, {".env": "KEY=1", "debug.log": "ignored", "draft.py": "new\n"})
    untouched = git(project, "status", "--porcelain")
    async with agent(project, "--test", f"touch by-the-tests; {PYTEST}") as a:
        assert await a.tools() == ["run", "snapshot", "restore", "check", "patch"]
        listed = (await a.output("ls -A")).split()
        assert "draft.py" in listed and not {".env", "debug.log"} & {*listed}
        assert await a.says("patch") == "[Nothing has changed.]"

        failure = await a.says("check")
        assert failure.startswith("Your work passed 1 of 2 tests.")
        assert "test_add" in failure and "assert -1 == 5" in failure

        extra = "def test_new():\n    pass\n"
        await a.run("rm draft.py", files={"calc.py": FIXED, "tests/more/test_é.py": extra})
        assert await a.says("check") == "Your work passed all 3 tests."
        told = await a.says("patch")
        assert "+    return a + b" in told
        assert "by-the-tests" not in told and "755" not in told
        assert git(project, "status", "--porcelain") == untouched

        git(project, "apply", re.search(r"at (\S+)]$", told)[1])
        assert (project / "calc.py").read_text() == FIXED
        assert (project / "tests/more/test_é.py").read_text() == extra
        assert not (project / "draft.py").exists()

        await a.says("restore", to="start")  # The user's files, as they are now.
        assert await a.says("patch") == "[Nothing has changed.]"
        assert await a.output("cat calc.py") == FIXED.rstrip()
        await a.says("restore", to=1)
        assert await a.output("cat calc.py") == BUGGY.rstrip()
        assert await a.says("patch") == "[Nothing has changed.]"


async def test_every_run_can_be_undone_and_so_can_that():
    async with agent(mode="legacy") as a:
        assert await a.tools() == ["run", "snapshot", "restore", "patch"]
        assert "no run to undo" in await a.says("restore", fails=True)
        await a.run("export STEP=1; cd /tmp; echo one >f; sleep 600 &")
        assert await a.says("snapshot", name="one") == "[To come back here, restore one.]"
        await a.run("echo two >>f")
        assert (await a.run("echo three >>f")).endswith("[To undo this, restore 3.]")
        undone = await a.says("restore")
        assert "sleep 600" in undone and "[To undo this, restore 4.]" in undone
        await a.says("restore")
        assert await a.output("echo $STEP $(cat f)") == "1 one"
        await a.says("restore", to="4")
        assert await a.output("echo $(cat f)") == "one two three"

        await a.run("rm -rf /project /tmp; kill -9 $$")
        await a.says("restore", to="one")
        assert await a.output("cat f") == "one"

        assert "start, 1 to 11, one" in await a.says("restore", to="two", fails=True)
        for name in ("one", "start", "7", "a\nb"):
            await a.says("snapshot", name=name, fails=True)
        assert "not a path" in await a.says("run", command="", files={"": ""}, fails=True)
        assert "seconds" in await a.says("run", command="true", seconds=-1, fails=True)
        blocked = await a.run("echo ran", files={"/tmp/f/g": ""})
        assert "the command was not run" in blocked and "ran\n" not in blocked

        loud = await a.run(r"printf '```\n[exit status 0]\xff\n'; seq 200000; false")
        assert len(loud) < 10_000
        assert re.fullmatch(r"(?s)````\n```\n.*200000\n````\n\[exit status 1]\n\[To .*", loud)
        assert "still running after 0.1 s" in await a.run("sleep 600", seconds=0.1)
        await a.run("seq 100000 >/project/long")
        assert len(await a.says("patch")) < 21_000


async def test_calls_take_turns_and_one_that_is_given_up_is_stopped():
    async with agent("--test", "sleep 60041") as a:
        await a.run("echo 0 >count")
        await asyncio.gather(
            *(a.run("n=$(cat count); sleep 0.02; echo $((n + 1)) >count") for _ in range(8))
        )
        slow = {"command": "rm count; sleep 60041"}
        for tool, arguments in ("check", {}), ("run", slow):
            call = asyncio.create_task(a.says(tool, **arguments))
            await asyncio.to_thread(wait_until, lambda: processes_with("60041"))
            call.cancel()
            await asyncio.to_thread(wait_until, lambda: not processes_with("60041"))
        await a.says("restore")
        assert await a.output("cat count") == "8"


@pytest.mark.parametrize("how", ["hangs up", signal.SIGINT])
def test_nothing_is_left_when_the_client_goes(how, tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    call = {"name": "run", "arguments": {"command": "setsid sleep 600 & sleep 60042"}}
    messages = [
        {
            "id": 1,
            "method": "initialize",
            "params": hello | {"clientInfo": {"name": "a", "version": "1"}},
        },
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*RUNBACK, "mcp"], text=True, **pipes) as server:
        server.stdin.writelines(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages)
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["id"] == 1
        wait_until(lambda: processes_with("60042"))
        family = psutil.Process(server.pid).children(recursive=True)
        if how == "hangs up":
            server.stdout.close()
            server.stdin.close()
        else:
            server.send_signal(how)
        assert server.wait() == (0 if how == "hangs up" else -how)
        assert server.stderr.read() == ""
    wait_until(lambda: not any(map(running, family)))


async def test_a_task_shows_its_prompt_and_nothing_hidden():
    async with agent("--tasks", "starter-repository", "--id", "pantry/kilograms") as a:
        assert "kg" in a.client.instructions
        assert await a.tools() == ["run", "snapshot", "restore", "patch"]
        assert "[exit status 1]" in await a.run("grep -r test_kilograms . /tmp")


async def test_a_task_s_visible_checks_do_not_take_a_change_to_the_tests(project, tmp_path):
    row = {  # As Commit0 writes one.
        "instance_id": "calc",
        "repo": "calc",
        "setup": "",
        "src_dir": ".",
        "test": {"test_cmd": PYTEST, "test_dir": "tests"},
        "FAIL_TO_PASS": ["tests/test_calc.py::test_add"],
    }
    (tmp_path / "tasks.jsonl").write_text(json.dumps(row))
    async with agent("--tasks", tmp_path / "tasks.jsonl") as a:
        assert "You have changed nothing" in await a.says("check")
        await a.run("true", files={"tests/test_calc.py": "def test_nothing():\n    pass\n"})
        assert "were undone" in await a.says("check")
        await a.run(FIX)
        assert await a.says("check") == "Your work passed the tests."


async def test_a_subfolder_over_an_image_that_has_no_git(project, tiny_root):  # noqa: F811
    async with agent(
        project / "tests", "--base-image", tiny_root, "--test", "cat new && exit 3"
    ) as a:
        assert await a.output("type -P git python3; pwd") == "/project/tests"
        await a.run("true", files={"new": "by the agent\n"})
        assert "+++ b/tests/new" in await a.says("patch")
        failure = await a.says("check")
        assert "exited with status 3" in failure and "```\nby the agent\n```" in failure


async def test_old_snapshots_go_but_for_those_with_names(sandbox, monkeypatch):
    monkeypatch.setattr(bench, "MOST_NUMBERED", 2)
    monkeypatch.setattr(bench, "MOST_NAMED", 1)
    work = bench.Bench(sandbox, openings.of_nothing(None, None, Limits()).start)
    await work.run("echo kept >f", {}, None)
    await work.snapshot("first")
    for number in range(4):
        await work.run(f"echo {number} >f", {}, None)
    with pytest.raises(BadInput, match="start, 4 to 5, first"):
        await work.restore("3")
    with pytest.raises(BadInput, match="at most 1"):
        await work.snapshot("second")
    await work.restore("4")  # The oldest, which its own undoing pushes out.
    assert "```\n1\n```" in await work.run("cat f", {}, None)
    await work.restore("first")
    assert "kept" in await work.run("cat f", {}, None)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["/nowhere"], "there is no folder"),
        (["--tasks", "starter-terminal"], "--id must name one"),
        (["--tasks", "starter", "--id", "starter/shout"], "not done in a shell"),
        ([".", "--tasks", "starter"], "give neither"),
        (["--base-image", "./absent.tar"], "there is no image"),
    ],
)
def test_bad_input_is_refused_before_any_client_is_served(arguments, why):
    with pytest.raises(BadInput, match=why):
        app(["mcp", *arguments], standalone_mode=False)


def test_a_missing_extra_names_its_install_command():
    script = "import sys; sys.modules['mcp'] = None; from runback.cli.main import main; main()"
    result = subprocess.run([sys.executable, "-c", script, "mcp"], capture_output=True, text=True)
    assert_refused(result, 1, "pip install", "[mcp]")
