"""What the plug-ins need of a container, beyond Inspect's self-check."""

import asyncio
import io
import os
import subprocess
import sys
import tarfile
from contextlib import aclosing

import pytest

from runback.core.errors import BadInput, Halt, SandboxFault
from runback.core.workspace import Image, Room, Source
from runback.integrations.containers.running import Running
from runback.integrations.containers.users import user_of
from runback.tasks.terminal.container import Container
from tests.support.hosts import host
from tests.support.serving import server

SMALL = Container(room=Room(memory_mb=64))
HOG = """python -c 'import time; held = b"x" * (100 << 20); time.sleep(2)'"""


class Shell:
    def __init__(self, running):
        self.running, self.aclose = running, running.close

    async def __call__(self, command, **options):
        return await self.running.run(["bash", "-c", command], **options)

    async def sleepers(self):
        listed = (await self("pgrep -ax sleep")).stdout.decode()
        return [line.split()[-1] for line in listed.splitlines()]


async def started():
    return aclosing(Shell(await Running.start(SMALL, {"name": "given"}, allow_network=False)))


@pytest.fixture
async def sh():
    async with await started() as shell:
        yield shell


async def test_a_call_can_wait_for_a_later_one(sh):
    await sh("mkfifo pipe")
    reader, writer = await asyncio.gather(sh("cat pipe"), sh("echo $name > pipe; echo own >&2"))
    assert (reader.stdout, reader.stderr, writer.stderr) == (b"given\n", b"", b"own\n")


async def test_a_stream_that_is_opened_again_keeps_what_it_had(sh):
    assert (await sh("echo one; echo two > /dev/stdout")).stdout == b"one\ntwo\n"


async def test_a_timeout_ends_the_calls_children_and_no_earlier_job(sh):
    assert (await sh("sleep 601 & echo started")).stdout == b"started\n"
    ended = await sh("setsid sleep 602 & (sleep 603 &); sleep 604", seconds=0.5)
    assert ended.timed_out
    assert await sh.sleepers() == ["601"]


async def test_to_cancel_a_call_ends_it(sh):
    call = asyncio.create_task(sh("sleep 605"))
    while not await sh.sleepers():
        pass
    call.cancel()
    await asyncio.wait([call])
    assert await sh.sleepers() == []


async def test_to_close_ends_a_call_with_a_fault(sh):
    call = asyncio.create_task(sh("sleep 606"))
    while not await sh.sleepers():
        pass
    await sh.aclose()
    with pytest.raises(SandboxFault, match="closed"):
        await call


async def test_a_call_is_told_that_it_used_too_much_memory(sh):
    ended = await sh(HOG)
    assert ended.exit_code == 137
    assert b"too much memory" in ended.stderr


async def test_a_stream_of_short_commands_does_not_put_the_limits_off(sandbox):
    workspace = await sandbox.open(SMALL.environment)
    await workspace.execute(f"{HOG} &", 60)
    while (await workspace.execute("kill -0 $!", 60)).exit_code == 0:
        pass
    assert (await workspace.execute("wait $!", 60)).exit_code == 137


async def test_a_full_spool_is_told_and_can_be_emptied(sh):
    await sh("cat /dev/zero > /dev/shm/full")
    assert (await sh("echo lost")).cut
    await sh("rm /dev/shm/full")
    assert (await sh("echo kept")).stdout == b"kept\n"


async def test_large_input_does_not_pause_other_jobs(sh):
    """A shell in tmux would take that for Ctrl-Z."""
    await sh("mkfifo ready; (trap 'touch paused' CONT; read < ready) &> /dev/null &")
    await sh.running.write("large", bytes(100_000))
    assert (await sh("echo > ready; ls")).stdout == b"large\nready\n"


async def test_a_command_that_cannot_start_does_not_run(sh):
    ended = await sh("touch /ran", folder="missing")
    assert (ended.exit_code, ended.stderr) == (125, b"runback: cannot enter ./missing\n")
    with pytest.raises(BadInput, match="NUL"):
        await sh("touch /ran\0")
    assert (await sh("test -e /ran")).exit_code == 1


async def test_files_go_in_and_out_on_a_server(tmp_path, monkeypatch):
    (tmp_path / "program").write_text("#!/bin/sh\nwc -c < large\n")
    (tmp_path / "program").chmod(0o755)
    (tmp_path / "link").symlink_to("program")
    large = os.urandom(3 << 20)
    with server() as far:
        monkeypatch.setenv("RUNBACK_SANDBOX", far.whole_url)
        async with await started() as sh:
            await sh.running.write("folder/large", large)
            await sh.running.copy_in(tmp_path, "folder")
            ended = await sh("sleep 608 &> /dev/null & ./link", folder="folder")
            assert int(ended.stdout) == len(large)
            assert far.runs("608")
            with tarfile.open(fileobj=io.BytesIO(await sh.running.pack("folder"))) as archive:
                assert archive.extractfile("./large").read() == large
                assert archive.getmember("./link").issym()


def test_an_ordinary_user_is_refused_other_users(tmp_path):
    script = """
import asyncio, os, tempfile
from runback.integrations.containers.running import Container, Running
async def main():
    running = await Running.start(Container(), {}, allow_network=False)
    try:
        await running.run(["true"], user="nobody")
    finally:
        await running.close()
with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
    asyncio.run(main())"""
    command = [*host("ordinary_user"), sys.executable, "-c", script]
    result = subprocess.run(command, cwd="/", capture_output=True, text=True)
    assert "NoOtherUser: cannot run as the user 'nobody'" in result.stderr


async def test_the_landlock_level_is_refused(monkeypatch):
    monkeypatch.setenv("RUNBACK_ISOLATION", "landlock")
    with pytest.raises(Halt, match="landlock level"):
        await started()


@pytest.mark.parametrize(
    ("text", "user"),
    [
        ("FROM a\nUSER one\nFROM b\n", None),
        ("FROM a AS first\nuser one:two\nFROM b\nFROM first\n", "one:two"),
        ("FROM a\nCOPY <<END /nginx.conf\nuser www;\nEND\n", None),
    ],
)
def test_the_user_is_that_of_the_last_stage(tmp_path, text, user):
    (tmp_path / "Dockerfile").write_text(text)
    assert user_of(Image(context=Source.of(tmp_path))) == user
