"""`--sandbox URL`, on a real server that cannot see the client's files."""

import asyncio
import json
import socket
import sqlite3
from contextlib import closing

import pytest

import runback as api
from runback.api import harden
from runback.core.errors import Halt, SandboxFault
from runback.core.execution import Command, Limits, Program
from runback.core.workspace import Environment, Image, Room, SnapshotLost, Source
from runback.evolution.programs import scorer
from runback.feedback.catalogue import CHANNELS
from runback.generate.audit import audit
from runback.generate.methods.repository import replay
from runback.generate.methods.terminal import playback
from runback.runs.sites import Site
from runback.sandbox.remote import web, wire
from runback.solve.catalogue import METHODS
from runback.solve.harness import controller
from runback.tasks.python import table
from runback.tasks.sql import database
from tests.support.command import assert_refused, runback, start_runback, wait_until
from tests.support.hosts import host
from tests.support.serving import TOKEN, server
from tests.support.tasks import scripted_pupil, write_rows, write_tasks

TRUE = Program(Command(("true",)))


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """For the server, it is empty."""
    return tmp_path_factory.mktemp("private")


@pytest.fixture(scope="module")
def running(private):
    with server("--max-body-mb", 2, before=host("small_disk", private, "1m")) as running:
        yield running


@pytest.fixture
async def far(running):
    async with Site(running.whole_url).sandbox() as far:
        yield far


def results_of(folder):
    return [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    "tasks", ["starter", "starter-terminal", "starter-sql", "starter-repository"]
)
def test_each_kind_of_task_is_solved_there(tmp_path, running, tasks):
    arguments = [tasks, "--model", "oracle", "--limit", 3, "--out", tmp_path]
    done = runback("run", *arguments, "--sandbox", running.whole_url)
    assert done.returncode == 0, done.stderr
    assert [row["passed"] for row in results_of(tmp_path)] == [True] * 3
    assert not (tmp_path / "snapshots").exists()
    assert TOKEN.encode() not in b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert runback("replay", tmp_path).returncode == 0


def test_results_and_feedback_are_those_of_this_machine(tmp_path, running):
    heard = {"local": set(), running.whole_url: set()}
    for number, (where, prompts) in enumerate(heard.items()):
        model = api.Scripted(lambda r, own=prompts: own.add(r.messages) or scripted_pupil(r))
        api.run(
            write_tasks(tmp_path, 4),
            model=model,
            method="refine",
            feedback="tests,trace,analysis",
            out=tmp_path / str(number),
            sandbox=where,
        )
    here, there = heard.values()
    assert here == there and len(here) == 9
    assert results_of(tmp_path / "0") == results_of(tmp_path / "1")


def test_the_other_commands_by_the_variable(tmp_path, running):
    env, tasks = {"RUNBACK_SANDBOX": running.url, "RUNBACK_TOKEN": TOKEN}, write_tasks(tmp_path, 1)
    samples = write_rows(
        tmp_path / "s.jsonl", [{"task_id": "plus/0", "completion": "    return x"}]
    )
    sessions = 'runback_requests_total{route="/v1/sandbox",status="101"}'
    assert "remote, with Python 3" in runback("doctor", env=env).stdout
    before = running.figure(sessions)
    done = runback("exec", "--", "sh", "-c", "cat; echo b >&2; exit 3", input="a", env=env)
    assert (done.returncode, done.stdout, done.stderr) == (3, "a", "b\n")
    commands = [
        ["grade", tasks, samples, "--out", tmp_path / "graded"],
        ["audit", "starter", "--limit", 1, "--mutants", 2, "--out", tmp_path / "audit"],
        ["harden", tasks, "--out", tmp_path / "hard.jsonl"],
        ["synth", "procedural", "shell", "--count", 1, "--out", tmp_path / "made"],
        ["prepare", "starter-terminal", "--limit", 1],
    ]
    for command in commands:
        done = runback(*command, env=env)
        assert done.returncode == 0, done.stderr
    assert runback("doctor", "--sandbox", "local", env=env).returncode == 0
    assert running.figure(sessions) == before + 1 + len(commands)


def test_a_workspace_gets_files_that_only_the_client_has(running, private):
    (folder := private / "project").mkdir()
    (folder / "large").write_bytes(bytes(5 << 20))
    (folder / "link").symlink_to("large")
    with api.workspace(files={"p": folder}, sandbox=running.whole_url) as w:
        assert w.execute("wc -c <p/link; export A=1; sleep 600 &").output == f"{5 << 20}\n"
        with w.fork() as other:
            assert other.execute("rm -r p; echo $A").output == "1\n"
            assert other.left_behind == ("sleep 600",)
        assert len(w.read("p/large")) == 5 << 20
        w.write("big", bytes(15 << 20))
        assert w.execute("wc -c <big").output == f"{15 << 20}\n"
        with pytest.raises(SandboxFault, match="--max-body-mb"):
            w.write("too big", bytes(17 << 20))


async def test_an_idle_client_keeps_its_workspaces_and_gives_way_once_it_has_none():
    with server("--idle-seconds", 0.2) as running:
        async with Site(running.whole_url).sandbox() as far:
            workspace = await far.open(Environment())
            written = (await workspace.execute("echo $SRANDOM | tee log", 10)).stdout
            await asyncio.sleep(0.6)
            assert await workspace.read("log", 99) == written
            await workspace.close()
            await asyncio.to_thread(wait_until, lambda: running.figure("runback_sessions") == 0)
            assert (await far.run(TRUE)).exit_code == 0


async def test_a_large_database_and_a_name_that_is_not_text(far, private, monkeypatch):
    monkeypatch.setattr(database, "LARGEST_CARRIED", 0)
    with closing(sqlite3.connect(path := private / "big.db")) as connection:
        connection.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (7)")
    query = database.Query("SELECT n FROM t", 1)
    assert (await database.ask(far, Source.of(path), query, Limits())).rows == [(7,)]

    workspace = await far.open(Environment())
    before = await workspace.snapshot()
    await workspace.execute("echo -n x >\udcff", 10)
    [found] = await far.compare(before, after := await workspace.snapshot())
    assert found.after.size == 1
    assert await far.read(after, "/app/\udcff", 9) == b"x"


async def test_one_session_reaches_nothing_of_anothers_or_of_the_servers(far, running):
    workspace = await far.open(Environment())
    name, number = await workspace.snapshot(), workspace._number
    async with Site(running.whole_url).sandbox() as other:
        session = await other._fleet.programs.session()
        with pytest.raises(SnapshotLost):
            await session.ask(wire.Open(0, name), wire.Opened)
        with pytest.raises(api.BadInput, match="no `workspace`"):
            await session.ask(wire.Within(number, wire.Execute("true", 1)), object)
        theirs = Environment(files={"x": Source("/etc/passwd", "0" * 32)})
        with pytest.raises(api.BadInput, match="no upload"):
            await session.ask(wire.Open(0, theirs), wire.Opened)


async def test_what_the_operator_has_not_allowed_is_refused_by_name(far, running, tmp_path):
    for program, words in [
        (Program(Command(("true",), python="/usr/bin/python3")), "--python"),
        (Program(TRUE.start, limits=Limits(memory_mb=10**6)), "--max-memory-mb"),
        (Program(TRUE.start, limits=Limits().timed(10**5)), "--max-seconds"),
    ]:
        with pytest.raises(SandboxFault, match=words):
            await far.run(program)
    with pytest.raises(api.BadInput, match="`files`"):
        await far.run(Program(TRUE.start, files={"../x": b""}))
    for environment, words in [
        (Environment(image=Image(reference=str(tmp_path))), "is a path"),
        (Environment(image=Image(context=Source.of(tmp_path))), "--allow-images"),
        (Environment(room=Room(memory_mb=10**6)), "--max-memory-mb"),
    ]:
        with pytest.raises(SandboxFault, match=words):
            await far.open(environment)
    for asked, words in [
        ({"preload": ["this"]}, "import 'this'"),
        ({"allow_network": True}, "--al"),
    ]:
        with pytest.raises(Halt, match=words):
            await Site(running.whole_url).sandbox(**asked).__aenter__()
    assert (await far.run(TRUE)).exit_code == 0


async def test_all_that_runback_itself_asks_for_is_allowed(running):
    askers = [*CHANNELS.values(), *METHODS.values()]
    modules = {module for each in askers for module in each.preload}
    for home in (audit, harden, controller, scorer, playback, replay):
        modules.update(home.PRELOAD)
    async with Site(running.whole_url).sandbox(preload=sorted(modules)) as far:
        assert (await far.run(Program(TRUE.start, limits=table._FOR_THE_REFERENCE))).exit_code == 0


async def test_a_call_that_is_cancelled_stops_there(far, running):
    workspace = await far.open(Environment())
    for work in (far.run(Program(Command(("sleep", "4020")))), workspace.execute("sleep 4020", 60)):
        task = asyncio.create_task(work)
        await asyncio.to_thread(wait_until, lambda: running.runs("4020"))
        task.cancel()
        await asyncio.to_thread(wait_until, lambda: not running.runs("4020"), 15)
    assert (await workspace.execute("echo on", 10)).stdout == b"on\n"


def test_a_client_that_is_killed_leaves_nothing(running):
    with start_runback("exec", "--sandbox", running.whole_url, "--", "sleep", "4021") as client:
        wait_until(lambda: running.runs("4021"))
        client.kill()
    wait_until(lambda: not running.runs("4021") and running.figure("runback_sessions") == 0, 20)


async def test_a_workspace_outlives_its_server_unless_its_commands_end_otherwise(monkeypatch):
    with server() as first:
        async with Site(first.whole_url).sandbox() as far:
            steady, random = await far.open(Environment()), await far.open(Environment())
            await steady.execute("echo one >log; export A=1", 10)
            early = await steady.snapshot()
            await steady.execute("echo two >>log", 10)
            await random.execute("echo $SRANDOM | tee log", 10)
            first.process.kill()
            first.process.wait()
            with server("--port", first.port):
                assert (await steady.execute("cat log; echo $A", 10)).stdout == b"one\ntwo\n1\n"
                assert await (await far.open(early)).read("log", 99) == b"one\n"
                with pytest.raises(SnapshotLost, match="end otherwise"):
                    await random.read("log", 99)
            monkeypatch.setattr(web, "PAUSES", ())
            with pytest.raises(Halt, match="cannot reach"):
                await far.run(TRUE)


def test_bad_input(running, tmp_path):
    def run(*flags):
        return runback("run", "starter-terminal", "--model", "openai:m", "--out", tmp_path, *flags)

    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        done = runback("doctor", "--sandbox", f"{url}/t/{TOKEN}")
    assert_refused(done, 1, f"cannot reach the sandbox at {url}:")
    assert TOKEN not in done.stderr
    assert_refused(runback("doctor", "--sandbox", running.url), 1, "RUNBACK_TOKEN")
    assert_refused(runback("doctor", "--sandbox", ""), 2, "http://HOST:PORT")
    assert_refused(run("--sandbox", running.url, "--ray", "auto"), 2, "not both")
    assert_refused(run("--sandbox", running.url, "--agent", "true {instruction}"), 2, "--agent")
