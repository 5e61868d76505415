"""`--ray`, on a real cluster of two nodes that cannot see the driver's files."""

import json
import shutil
import socket
import threading
from pathlib import Path

import pytest

import runback as api
from tests.support.cluster import ENV, cluster
from tests.support.command import assert_refused, runback, start_runback, wait_until
from tests.support.endpoint import Endpoint
from tests.support.evolving import HINT, plus_tasks, right, tagged, wrong
from tests.support.hosts import host
from tests.support.tasks import write_rows, write_tasks
from tests.support.toy import toy, train

STARTER = Path(api.__file__).with_name("tasks") / "starter"


def test_an_address_at_which_there_is_no_cluster():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert_refused(runback("doctor", "--ray", address), 1, "cannot join", address)
    assert_refused(runback("doctor", "--ray", "head"), 2, "HOST:PORT")


@pytest.fixture
def private(tmp_path, monkeypatch):
    """For the nodes, it is empty."""
    for name, value in ENV.items():
        monkeypatch.setenv(name, value)
    return tmp_path


@pytest.fixture
def nodes(private):
    with cluster(before=host("small_disk", private, "1m")) as nodes:
        yield nodes


def succeed(*arguments):
    done = runback(*arguments)
    assert done.returncode == 0, done.stderr


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_each_command_gives_what_it_gives_here(private, nodes):
    nodes.add_node()

    def working(body):
        text = json.dumps(body["messages"])
        k = int(text.split("def plus_")[1][:3])
        return right(k) if HINT in text else wrong(k)

    with Endpoint(working) as worker, Endpoint(lambda body: tagged(HINT)) as editor:
        evolve = ["evolve", plus_tasks(private, 26), "--split", "4,20,2", "--solver", "single"]
        evolve += ["--model", "openai:a", "--base-url", worker.url]
        evolve += ["--editor", "openai:b", "--editor-url", editor.url]
        for command, result in [
            (["audit", "starter", "--limit", 2, "--mutants", 3], ""),
            (["synth", "procedural", "shell", "--count", 2, "--repeats", 2], "audit.jsonl"),
            (evolve, "events.jsonl"),
        ]:
            here, there = (private / f"{command[0]}-{where}" for where in ("here", "there"))
            succeed(*command, "--out", here)
            succeed(*command, "--out", there, "--ray", nodes.address)
            assert lines(there / result) == lines(here / result) != []

    model = toy(private / "toy")
    near = train(model, private / "near", steps=2)
    far = train(model, private / "far", steps=2, sandbox=api.Ray(nodes.address))
    assert far.weights == near.weights
    assert [row["reward"] for row in far.steps] == [row["reward"] for row in near.steps]


def test_nothing_is_lost_or_counted_twice_when_a_worker_and_then_a_node_is_killed(private, nodes):
    node, tasks = nodes.add_node(), write_tasks(private, 8)
    slow = "    import time; time.sleep(0.1); return x + {}"
    rows = [{"task_id": f"plus/{n % 8}", "completion": slow.format(n % 16)} for n in range(48)]
    command = ["grade", tasks, write_rows(private / "samples.jsonl", rows), "--brief", "--out"]
    with start_runback(*command, private / "there", "--ray", nodes.address) as driver:
        killed = wait_until(lambda: (private / "there").exists() and node.workers("ray::_perform"))
        killed[0].kill()
        wait_until(lambda: {*node.workers("ray::_perform")} - {*killed})
        node.kill()
        assert driver.poll() is None
        assert driver.communicate(timeout=200)[0].startswith("24 of 48 passed, 24 wrong_answer\n")
    succeed(*command, private / "here")
    assert lines(private / "there") == lines(private / "here")

    node, go_on = nodes.add_node(), threading.Event()
    folder = private / "tasks"
    for source in sorted((STARTER / "terminal").iterdir())[:4]:
        shutil.copytree(source, folder / source.name)
    solutions = {task.task(api.Limits()).prompt: task.reference for task in api.load_tasks(folder)}

    def agent(body):
        texts = [message["content"] for message in body["messages"]]
        if all(message["role"] != "assistant" for message in body["messages"]):
            [script] = (script for prompt, script in solutions.items() if prompt in "".join(texts))
            return f"```bash\n{script}\n```"
        return go_on.wait() and "Done."

    with Endpoint(agent) as model:
        command = ["run", folder, "--model", "openai:m", "--base-url", model.url]
        command += ["--tool-calls", "text", "--method", "single", "--out"]
        with start_runback(*command, private / "far", "--ray", nodes.address) as driver:
            try:
                wait_until(lambda: len(model.received) == 8, 120)
                assert node.workers("ray::_Landing") and nodes.head.workers("ray::_Landing")
                node.kill()
            finally:
                go_on.set()
            said = driver.communicate(timeout=200)
        assert (driver.returncode, len(model.received)) == (0, 8), said
        succeed(*command, private / "near")
    assert lines(private / "far/results.jsonl") == lines(private / "near/results.jsonl")
    assert [row["passed"] for row in lines(private / "far/results.jsonl")] == [True] * 4
    succeed("replay", private / "far")
