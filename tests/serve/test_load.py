"""A server that is busy, hung up on, idle, or told to stop."""

from contextlib import closing

from tests.support.command import wait_until
from tests.support.serving import answer_on, server

TASK = {"prompt": "Double it.", "entry_point": "double", "tests": "assert double(4) == 8"}
BATCH = {"items": [{"task": TASK, "solution": "def double(x): return 2 * x"}]}
PLACES = 4


def shell(command, **fields):
    return {"language": "bash", "code": command, "run_timeout": 300} | fields


def hog(running):
    source = "import os\ndef double(x): os.execvp('sleep', ['sleep', '4010'])"
    return running.send("/v1/grade", {"items": [{"task": TASK, "solution": source}]})


def test_overload_makes_clients_wait_and_then_refuses_them():
    bounds = ["--workers", 1, "--max-waiting", 1, "--wait-seconds", 1.5, "--timeout", 100]
    with server(*bounds) as running:
        hogs = [hog(running) for _ in range(PLACES)]
        wait_until(lambda: running.figure("runback_working") == PLACES and running.runs("4010"))
        patient = running.send("/v1/grade", BATCH)
        wait_until(lambda: running.figure("runback_waiting") == 1)
        status, said = running.ask("/run_code", shell("true"))
        assert (status, "1 wait already" in said["error"]) == (504, True)
        status, said = answer_on(patient)
        assert (status, "busy for 1.5 s" in said["error"]) == (503, True)
        assert running.get("/health")["status"] == "healthy"

        hogs.pop().close()
        wait_until(lambda: running.figure("runback_working") == PLACES - 1)
        status, said = running.ask("/run_code", shell("true"))
        assert (status, "no worker was free" in said["error"]) == (504, True)
        for each in hogs:
            each.close()
        wait_until(lambda: not running.runs("4010"))
        assert running.get("/v1/grade", BATCH)["results"][0]["passed"]
        assert running.figure('runback_verdicts_total{status="passed"}') == 1
        assert running.figure('runback_requests_total{route="/v1/grade",status="503"}') == 1


def test_waiting_does_not_count_against_a_programs_limit():
    with server("--workers", 1) as running:
        first = running.send("/run_code", shell("sleep 2.013"))
        wait_until(lambda: running.runs("2.013"))
        said = running.get("/run_code", shell("echo ran", run_timeout=1))
        assert (said["run_result"]["stdout"], answer_on(first)[0]) == ("ran\n", 200)


def test_sessions_are_bounded_and_an_idle_one_makes_room():
    with server("--max-sessions", 1, "--wait-seconds", 0.5, "--idle-seconds", 2) as running:
        first = running.get("/v1/episodes", {"task": TASK})["episode_id"]
        for _ in range(6):  # A fork that is asked for, even one that is refused, is no idleness.
            status, said = running.ask(f"/v1/episodes/{first}/fork", {})
            assert (status, "--max-sessions" in said["error"]) == (503, True)
        wait_until(lambda: running.ask("/v1/episodes", {"task": TASK})[0] == 200)
        status, said = running.ask(f"/v1/episodes/{first}/step", {"reply": ""})
        assert (status, "2 s idle" in said["error"]) == (404, True)


def test_sigterm_lets_work_under_way_end_and_takes_no_more():
    with server() as running:
        slow = running.send("/run_code", shell("sleep 2.011; echo whole"))
        wait_until(lambda: running.runs("2.011"))
        running.process.terminate()
        wait_until(lambda: running.ask("/health")[0] == 503)
        assert "shutting down" in running.ask("/v1/grade", BATCH)[1]["error"]
        assert answer_on(slow)[1]["run_result"]["stdout"] == "whole\n"
        assert running.process.wait(20) == 0


def test_a_drain_has_an_end(capfd):
    with server("--drain-seconds", 0.1) as running:
        endless = running.send("/run_code", shell("sleep 4012"))
        wait_until(lambda: running.runs("4012"))
        with closing(endless):
            running.process.terminate()
            assert answer_on(endless)[0] == 504
        assert running.process.wait(20) == 0
    assert "Traceback" not in capfd.readouterr().err
