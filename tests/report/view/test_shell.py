"""`runback shell`."""

import os
import pty
import select
import signal
import subprocess

import runback as api
from tests.support.command import RUNBACK, assert_refused, runback


def test_it_is_a_fork_of_that_step_and_changes_nothing(chores):
    before = sorted(chores.rglob("*"))
    script = (
        "cat notes.txt; rm notes.txt\nif true; then\n cat <<END\n$STEP\nEND\nfi\nexit 3\necho no\n"
    )
    for _ in range(2):
        done = runback("shell", chores, "task/0/turn/1/reply/1", input=script)
        assert (done.stdout, done.returncode) == ("one\n1\n", 3), done.stderr
    assert sorted(chores.rglob("*")) == before


def test_a_tasks_id_is_its_last_step_and_what_is_printed_stays_text(chores):
    task_id = (chores / "results.jsonl").read_text().split('"')[3]
    done = runback("shell", chores, task_id, input="cat notes.txt odd")
    assert done.stdout.startswith("one\ntwo\n") and done.stdout.endswith("\\x1b[2J\\u202e\n")


def test_at_a_terminal_ctrl_c_stops_the_command_and_not_the_shell(chores):
    ours, theirs = pty.openpty()

    def read_until(text, heard=b""):
        while text not in heard:
            assert select.select([ours], [], [], 60)[0], heard
            heard += os.read(ours, 1000)

    command = [*RUNBACK, "shell", chores, "task/0/turn/1/reply/1"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as shell:
        try:
            read_until(b"$ ")
            os.write(ours, b"sleep 600\n")
            read_until(b"600")
            shell.send_signal(signal.SIGINT)
            read_until(b"$ ")
            os.write(ours, b"echo $((STEP + 41)); exit\n")
            read_until(b"42")
            assert shell.wait(60) == 0
        finally:
            shell.kill()
            os.close(ours), os.close(theirs)


def test_it_opens_in_an_episode_under_way_and_outlasts_the_runs_end(tmp_path):
    pipes, shells = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}, []

    def agent(request):
        if not request.messages[1:]:
            return "```bash\necho one >notes.txt\n```"
        command = [*RUNBACK, "shell", tmp_path / "run", "task/0/turn/1/reply/1"]
        shells.append(shell := subprocess.Popen(command, **pipes))
        print("echo two >>notes.txt; echo ready", file=shell.stdin, flush=True)
        assert shell.stdout.readline() == "ready\n"
        return "Done."

    usual = {"method": "single", "limit": 1, "tool_calls": "text", "progress": False}
    api.run("starter-terminal", model=api.Scripted(agent), out=tmp_path / "run", **usual)
    assert shells[0].communicate("cat notes.txt\n", timeout=60)[0] == "one\ntwo\n"


def test_bad_input(chores, runs):
    assert_refused(runback("shell", chores, "task/0/turn/9"), 2, "task/0/turn/9")
    assert_refused(runback("shell", runs / "refined", "plus/1"), 2, "has no workspace")
