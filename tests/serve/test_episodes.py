"""Episodes over HTTP, and over OpenEnv's protocol."""

import json
from contextlib import closing

import msgspec
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from runback import load_tasks
from tests.support.command import wait_until
from tests.support.serving import answer_on, server
from tests.support.tasks import DOUBLE, doubling

RECORD = msgspec.to_builtins(DOUBLE)
CHORE = load_tasks("starter-terminal")[0]


@pytest.fixture(scope="module")
def running():
    with server("--tasks", "starter-terminal") as running:
        yield running


@pytest.fixture
def call(running):
    """Of an episode's latest turn. All are closed afterwards."""
    opened = set()

    def call(turn, verb="", /, **body):
        path = f"/v1/episodes/{turn['episode_id']}/{verb}" if turn else "/v1/episodes"
        opened.add((said := running.get(path, body))["episode_id"])
        return said

    yield call
    for episode_id in opened:
        running.ask(f"/v1/episodes/{episode_id}", method="DELETE")
    wait_until(lambda: running.figure("runback_sessions") == 0)


def bash(command):
    return f"```bash\n{command}\n```"


def text(turn):
    return "".join(message["content"] for message in turn["messages"])


def path_of(turn, verb=""):
    return f"/v1/episodes/{turn['episode_id']}/{verb}".rstrip("/")


def test_feedback_and_then_a_verdict(running, call):
    first = call(None, task=RECORD)
    assert "Double a number." in text(first) and "50" not in text(first)
    wrong = call(first, "step", reply=doubling(1))
    assert (wrong["turn"], wrong["done"], "double(2)" in text(wrong)) == (1, False, True)
    right = call(wrong, "step", reply=doubling(3))
    assert (right["done"], right["reward"], right["verdict"]["status"]) == (True, 1, "passed")
    assert running.ask(path_of(right, "step"), {"reply": ""})[0] == 409

    again = call(right, "fork", turn=1)
    assert (again["turn"], again["messages"]) == (1, wrong["messages"])
    call(again, "step", reply=doubling(2))
    assert call(again, "step", reply=doubling(0))["verdict"]["passed"] is False
    status, said = running.ask(path_of(first, "fork"), {"turn": 3})
    assert (status, "`turn`" in said["error"]) == (422, True)


def test_a_task_that_cannot_grade_is_the_clients_to_mend(running):
    status, said = running.ask("/v1/episodes", {"task": RECORD | {"examples": "assert ("}})
    assert (status, "`task`" in said["error"]) == (422, True)


def test_a_fork_has_the_files_of_its_turn_and_outlives_its_parent(running, call):
    parent = call(None, task_id=CHORE.id)
    call(parent, "step", reply=bash("echo one >/tmp/log"))
    call(parent, "step", reply=bash("echo two >>/tmp/log"))
    early, late = call(parent, "fork", turn=1), call(parent, "fork")
    call(late, "step", reply=bash("echo three >>/tmp/log"))
    assert "three" not in text(call(parent, "step", reply=bash("cat /tmp/log")))
    running.get(path_of(parent), method="DELETE")
    assert running.ask(path_of(parent, "step"), {"reply": ""})[0] == 404
    assert "one\n```" in text(call(early, "step", reply=bash("cat /tmp/log")))
    assert "one\ntwo\nthree" in text(call(late, "step", reply=bash("cat /tmp/log")))
    call(early, "step", reply=bash(CHORE.reference))
    assert call(early, "step", reply="Done.")["reward"] == 1
    assert call(late, "step", reply="Done.")["reward"] == 0


def test_no_other_episode_can_be_found_or_seen(running, call):
    mine, theirs = call(None, task_id=CHORE.id), call(None, task_id=CHORE.id)
    call(theirs, "step", reply=bash("echo private >/tmp/theirs; sleep 4004 &"))
    look = bash("cat /tmp/theirs; cat /proc/*/cmdline | tr -d '\\0'")
    seen = text(call(mine, "step", reply=look))
    assert "No such file" in seen and "4004" not in seen
    assert len(mine["episode_id"]) == 32
    assert running.ask("/v1/episodes")[0] == 405
    assert running.ask("/v1/episodes/0/step", {"reply": ""})[0] == 404


def test_a_step_that_is_hung_up_on_is_stopped_and_was_not_taken(running, call):
    turn = call(None, task_id=CHORE.id)
    call(turn, "step", reply=bash("echo one >/tmp/log"))
    slow = {"reply": bash("echo two >>/tmp/log; sleep 4001")}
    with closing(running.send(path_of(turn, "step"), slow)):
        wait_until(lambda: running.runs("4001"))
        assert running.ask(path_of(turn, "step"), {"reply": ""})[0] == 409
    wait_until(lambda: not running.runs("4001"), 20)
    look = {"reply": bash("cat /tmp/log")}
    after = wait_until(lambda: (a := running.ask(path_of(turn, "step"), look))[0] == 200 and a[1])
    assert (after["turn"], "one\n```" in text(after)) == (2, True)

    waiting = running.send(path_of(turn, "step"), slow)
    wait_until(lambda: running.runs("4001"))
    running.get(path_of(turn), method="DELETE")
    assert (answer_on(waiting)[0], running.runs("4001")) == (404, False)


def socket_of(running):
    return connect(f"{running.whole_url.replace('http', 'ws')}/ws", proxy=None)


def test_openenvs_errors_leave_the_connection_usable(running):
    with socket_of(running) as socket:
        for message, code, word in [
            ("{", "INVALID_JSON", ""),
            (b"\xff", "INVALID_JSON", ""),
            ("[]", "VALIDATION_ERROR", "object"),
            ({"type": "dance"}, "UNKNOWN_TYPE", "`type`"),
            ({"type": "step", "data": {"reply": ""}}, "SESSION_ERROR", "reset"),
            ({"type": "step", "data": {"code": ""}}, "VALIDATION_ERROR", "`code`"),
            ({"type": "reset", "data": {"seed": "1"}}, "VALIDATION_ERROR", "`seed`"),
            ({"type": "reset", "data": {"task_id": "x"}}, "VALIDATION_ERROR", "`task_id`"),
        ]:
            socket.send(json.dumps(message) if isinstance(message, dict) else message)
            said = json.loads(socket.recv())["data"]
            assert (said["code"], word in said["message"]) == (code, True), said
        drawn = []
        for seed in (1, 2, 1):
            socket.send(json.dumps({"type": "reset", "data": {"seed": seed}}))
            drawn.append(json.loads(socket.recv())["data"]["observation"]["task_id"])
        assert drawn[0] == drawn[2] != drawn[1]
        wait_until(lambda: running.figure("runback_sessions") == 1)


def test_a_socket_that_closes_takes_its_episode_along(running):
    with socket_of(running) as socket:
        socket.send(json.dumps({"type": "reset", "data": {"task_id": CHORE.id}}))
        socket.send(json.dumps({"type": "step", "data": {"reply": bash("sleep 4002")}}))
        wait_until(lambda: running.runs("4002"))
    wait_until(lambda: not running.runs("4002") and running.figure("runback_sessions") == 0, 20)


def test_a_socket_passes_the_same_guard(running):
    bare = running.url.replace("http", "ws")
    for url, origin, status in [
        (f"{bare}/ws", None, 401),
        (f"{bare}/v1/sandbox", None, 401),
        (f"{running.whole_url.replace('http', 'ws')}/ws", "http://example.invalid", 403),
    ]:
        with pytest.raises(InvalidStatus, match=str(status)):
            connect(url, origin=origin, proxy=None)
