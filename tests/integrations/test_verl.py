"""`compute_score` and `write_rows`, here and on a real server, and as verl calls them."""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy
import pytest
from msgspec.structs import replace

import runback
from runback import BadInput, Halt
from runback.integrations.verl import compute_score, write_rows
from runback.integrations.verl.score import close_all
from runback.integrations.verl.truth import truth_of
from tests.support.serving import TOKEN, serving
from tests.support.tasks import DOUBLE, code, doubling

VERL = Path(__file__).parents[2] / ".venv/verl"
THRICE = replace(
    DOUBLE, tests="assert double(9) == 18\nassert double(1) == 2\nassert double(2) == 4"
)
BROKEN = replace(DOUBLE, id="broken", tests="assert double(1 == 2")
RIGHT, TRUTH = doubling(3), truth_of(THRICE)


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    monkeypatch.setenv("RUNBACK_TOKEN", TOKEN)
    yield
    close_all()


@pytest.fixture(scope="module")
def url():
    with serving() as url:
        yield url


@pytest.mark.skipif(not VERL.is_dir(), reason="scripts/test installs verl")
def test_verl_loads_it_and_calls_it(tmp_path, url):
    rows = tmp_path / "rows.parquet"
    tasks = [THRICE, replace(THRICE, id="again"), replace(THRICE, id="once more"), BROKEN]
    assert write_rows(tasks, rows) == 4
    job = {"rows": str(rows), "replies": [RIGHT, doubling(2), "I cannot.", RIGHT]}
    usual = {"reward": "pass-fraction", "retries": 0}
    settings = [usual, usual | {"url": url}, {"retries": 0, "max_faults": 0, "workers": 1}]
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("as_verl.py")],
        input=json.dumps([job | {"reward_kwargs": each} for each in settings]),
        env=os.environ | {"PYTHONPATH": str(VERL)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    here, there, stopped = json.loads(done.stdout.splitlines()[-1])
    assert [each["reward_score"] for each in here] == [1, pytest.approx(2 / 3), 0, 0]
    extras = [each["reward_extra_info"] for each in here]
    assert [(each["acc"], each["unscored"]) for each in extras] == [(1, 0), (0, 0), (0, 0), (0, 1)]
    assert there == here
    assert stopped.startswith("Halt: 1 of the latest")


def test_verls_own_rows_are_graded_alike_here_and_on_a_server(url):
    echo = {"inputs": [f"{n}\n" for n in range(12)], "outputs": [f"{n}\n" for n in range(12)]}
    calls = {"fn_name": "double", "inputs": [[2], [3]], "outputs": [4, 6]}
    asserts = json.dumps(
        {"assert_case": ["assert double(2) == 4", "assert math.isclose(double(9), 18)"]}
    )
    arrays = {"fn_name": None} | {
        name: numpy.array(each[:2], object) for name, each in echo.items()
    }
    for source, truth, reply, expected in [
        ("taco", json.dumps(echo), code("print(int(input()) % 11)"), ("wrong_answer", 11, 12)),
        ("taco", arrays, code("print(input())"), ("passed", 2, 2)),
        ("apps", json.dumps(calls), RIGHT, ("passed", 2, 2)),
        ("mine", asserts, doubling(2), ("wrong_answer", 1, 2)),
        ("openai/gsm8k", "72", "It is 70 + 2.\n#### 72", ("passed", 1, 1)),
        ("openai/gsm8k", numpy.int64(72), "#### 71", ("wrong_answer", 0, 1)),
    ]:
        here = compute_score(source, reply, truth)
        assert (here["status"], here["tests_passed"], here["tests_total"]) == expected, here
        assert compute_score(source, reply, truth, url=url) == here
    for where in (None, url):  # verl's own grader takes an exit status of 0 for a pass.
        early = compute_score("mine", code("import os\nos._exit(0)"), asserts, url=where)
        assert (early["score"], early["unscored"]) == (0, 0)


def test_a_fault_is_flagged_and_never_pays_more_than_a_failure():
    for reward, worst in [("pass-fail", 0), ("rlef", -1), ("rltf", -1)]:
        score = compute_score("x", RIGHT, truth_of(BROKEN), reward=reward, retries=0)
        assert (score["score"], score["unscored"], score["status"]) == (worst, 1, "unscored")
        assert "the tests break" in score["fault"]


def test_a_row_that_cannot_be_read_is_a_fault_and_not_a_wrong_answer(url):
    later = TRUTH.replace('"format_version":1', '"format_version":2')
    for truth, words in [
        (None, "must hold `inputs` and `outputs`"),
        (later, "upgrade runback"),
        (TRUTH[:-9], "cannot read"),
        ({"assert_case": ["assert f(1) == g(1)"]}, "one function, not f, g"),
    ]:
        score = compute_score("mine", RIGHT, truth)
        assert score["unscored"] and words in score["fault"], score
    world = truth_of(runback.load_tasks("starter-tools", limit=1).problems[0])
    assert "answered 422" in compute_score("x", "Done.", world, url=url)["fault"]


def test_past_the_threshold_training_stops_for_good():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = {"url": f"http://127.0.0.1:{closed.getsockname()[1]}", "retries": 0}
        for _ in range(2):
            assert "cannot reach" in compute_score("x", RIGHT, TRUTH, max_faults=2, **down)["fault"]
        for most in (2, 999):
            with pytest.raises(Halt, match="3 of the latest 3 replies could not be graded"):
                compute_score("x", RIGHT, TRUTH, max_faults=most, **down)


def test_a_fault_that_passes_is_retried_and_not_counted():
    graded = {"task_id": "a", "passed": True, "status": "passed", "isolation": "a", "key": "a"}
    answers = [(503, {}), (200, {"other": "server"}), (200, {"results": [graded]})]

    class Flaky(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = answers.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        score = compute_score("x", RIGHT, TRUTH, url=url, retries=2, max_faults=0)
        server.shutdown()
    assert (score["score"], score["unscored"], answers) == (1, 0, [])


def test_a_wrong_token_stops_training_at_once(url, monkeypatch):
    monkeypatch.delenv("RUNBACK_TOKEN")
    with pytest.raises(Halt, match=r"401.*set RUNBACK_TOKEN"):
        compute_score("x", RIGHT, TRUTH, url=url)


def test_wrong_settings_are_refused(url):
    for settings, words in [
        ({"rewards": "rlef"}, "no setting 'rewards'"),
        ({"reward": "kind"}, "unknown reward"),
        ({"reward": "real"}, "program analysis"),
        ({"retries": "3"}, "whole number"),
        ({"timeout": "3"}, "timeout must be a number"),
        ({"workers": 1.5}, "workers must be a whole number"),
        ({"url": ""}, "http://HOST:PORT"),
        ({"url": 8377}, "http://HOST:PORT"),
        ({"url": url.removeprefix("http://")}, "http://HOST:PORT"),
        ({"url": url, "timeout": 1}, "to `runback serve`"),
        ({"url": url, "reward": "rlef"}, "leave `url` out"),
    ]:
        with pytest.raises(BadInput, match=words):
            compute_score("x", RIGHT, TRUTH, **settings)


def test_rows_prompt_as_a_run_does_and_replace_no_file(tmp_path):
    model, out = runback.Scripted(lambda request: RIGHT), tmp_path / "new/rows.jsonl"
    runback.run(
        [THRICE],
        model=model,
        method="single",
        system="Be brief.",
        out=tmp_path / "run",
        progress=False,
    )
    write_rows([THRICE], out, system="Be brief.")
    row = json.loads(written := out.read_text())
    assert row["prompt"] == [
        {"role": m.role, "content": m.content} for m in model.requests[0].messages
    ]
    assert compute_score(row["data_source"], RIGHT, row["reward_model"]["ground_truth"])["acc"] == 1
    with pytest.raises(BadInput, match="is there already"):
        write_rows([DOUBLE], out)
    with pytest.raises(BadInput, match="is neither"):
        write_rows([DOUBLE], tmp_path / "rows.csv")
    assert out.read_text() == written
