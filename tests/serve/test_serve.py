"""`runback serve`, as its clients and its operator meet it."""

import socket

import msgspec
import pytest

from runback import BadInput, load_tasks
from runback.serve.guard import Guard, Refused
from tests.support.command import assert_refused, runback
from tests.support.serving import TOKEN, server
from tests.support.tasks import DOUBLE, doubling

TASK = {"prompt": "Double it.", "entry_point": "double", "tests": "assert double(4) == 8"}
RIGHT = "def double(x): return 2 * x"
RECORD = msgspec.to_builtins(DOUBLE)


@pytest.fixture(scope="module")
def ask():
    with server("--max-body-mb", 1, "--timeout", 0.3, "--tasks", "starter-terminal") as running:
        yield lambda body=None, path="/v1/grade", **headers: running.ask(path, body, **headers)


def one(task=TASK, **fields):
    return {"items": [{"task": task, "solution": RIGHT} | fields]}


def test_a_batch_is_graded_in_order_and_within_the_servers_limits(ask):
    program = {"prompt": "Echo.", "tests": [{"input": "hi\n", "output": "hi\n"}]}
    items = [
        ({"task": TASK, "solution": "def double(x):\n    while True: pass"}, "timeout"),
        ({"task": TASK, "solution": RIGHT}, "passed"),
        ({"task": TASK | {"tests": "assert double(4) == 9"}, "solution": RIGHT}, "wrong_answer"),
        (
            {"task": TASK | {"tests": "import absent_module\nassert double(1)"}, "solution": RIGHT},
            "unscored",
        ),
        ({"task": RECORD, "reply": doubling(3)}, "passed"),
        ({"task": RECORD, "reply": "I cannot."}, "no_answer"),
        ({"task": program, "solution": "print(input())"}, "passed"),
    ]
    status, said = ask({"items": [item for item, _ in items]})
    assert status == 200, said
    assert [each["status"] for each in said["results"]] == [expected for _, expected in items]
    assert [each["passed"] for each in said["results"][1:4]] == [True, False, None]
    assert said["results"][1]["trust"] == "isolated"


def test_a_task_that_is_served_is_named_by_its_id_and_may_be_a_world(ask):
    task = load_tasks("starter-terminal")[0]
    assert task.id in ask(path="/v1/tasks")[1]["task_ids"]
    items = [{"task_id": task.id, "solution": each} for each in (task.reference, "true")]
    assert [each["passed"] for each in ask({"items": items})[1]["results"]] == [True, False]


def test_what_is_wrong_with_a_request_is_named_and_the_server_goes_on(ask):
    for body, words in [
        ("{", "not JSON"),
        ({"items": []}, "items"),
        (one(reply="too"), "exactly one of"),
        (one(task_id="too"), "`items[0].task_id`"),
        (one(None, task_id="absent"), "no `items[0].task_id` 'absent'"),
        ("[" * 100_000, "object"),
        (one(answer="x"), "unknown field `answer`"),
        (one({"prompt": "No tests.", "entry_point": "f"}), "tests"),
        (one(TASK | {"kind": "mine:Kind"}), "plugin"),
        (one(RECORD | {"python": "/usr/bin/python3"}), "a file of the server's"),
        (one(RECORD | {"type": "terminal"}), "`type` must be one of"),
        (one(RECORD | {"colour": 1}), "no field `colour`"),
        (one(RECORD | {"entry_point": 1}), "entry_point"),
    ]:
        status, said = ask(body)
        assert (status, words in said["error"]) == (422, True), said
    assert ask("", **{"Content-Length": str(2**20 + 1)})[0] == 413
    assert ask(path="/v2")[0] == 404
    assert ask(one())[1]["results"][0]["passed"]


def test_only_the_tokens_holder_is_served_and_no_web_page_is(ask):
    assert ask(one(), Authorization="")[0] == 401
    assert ask(one(), Authorization=f"Bearer {TOKEN}x")[0] == 401
    assert ask(one(), Origin="http://example.invalid")[0] == 403
    assert ask(one(), Host="example.invalid")[0] == 403
    assert ask(path="/health", Authorization="")[1]["status"] == "healthy"
    assert ask(path="/metrics", Authorization="")[0] == 401
    assert ask(one(), f"/t/{TOKEN}/v1/grade", Authorization="")[0] == 200
    for path in (f"/t/{TOKEN}x/v1/grade", "/t//v1/grade", "/t/%FF/v1/grade"):
        assert ask(one(), path, Authorization="")[0] == 401


def test_beyond_loopback_a_long_token_is_needed_and_any_host_name_will_do():
    with pytest.raises(BadInput, match="set RUNBACK_TOKEN"):
        Guard("0.0.0.0")
    with pytest.raises(BadInput, match="16 or more"):
        Guard("0.0.0.0", "short")
    guard, headers = Guard("0.0.0.0", TOKEN), {"host": "grader:8377"}
    guard.admit("/v1/grade", headers | {"authorization": f"Bearer {TOKEN}"})
    with pytest.raises(Refused):
        guard.admit("/v1/grade", headers)
    Guard("127.0.0.1").admit("/v1/grade", {"host": "localhost:8377"})


def test_a_bound_that_is_none():
    assert_refused(runback("serve", "--max-waiting", 0), 2, "--max-waiting")
    assert_refused(runback("serve", "--idle-seconds", "nan"), 2, "--idle-seconds")


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_refused(runback("serve", "--port", taken.getsockname()[1]), 1, "in use")
