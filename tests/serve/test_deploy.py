"""What can be tried of the ways to deploy, with no Kubernetes and no Slurm."""

import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import yaml

from tests.support.command import wait_until
from tests.support.endpoint import Endpoint
from tests.support.hosts import host
from tests.support.serving import server
from tests.support.tasks import served_pupil, write_tasks

PROJECT = Path(__file__).parents[2]


def test_the_pods_arguments_start_a_server_that_its_probe_finds_ready():
    deployment, service = yaml.safe_load_all((PROJECT / "deploy/kubernetes.yaml").read_text())
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    probe, arguments = container["readinessProbe"]["httpGet"], container["args"]
    assert arguments[:2] == ["--port", str(probe["port"])]
    assert service["spec"]["ports"] == [{"port": probe["port"]}]
    assert re.search(rf"(?m)^EXPOSE {probe['port']}$", (PROJECT / "Dockerfile").read_text())
    with server(*arguments[2:], before=host("docker")) as running:
        assert running.ask(probe["path"], Authorization="")[1]["isolation"] == "landlock"
        said = running.get("/run_code", {"language": "python", "code": "print(1)"})
        assert said["run_result"]["stdout"] == "1\n"


def test_a_job_that_runs_out_of_time_is_copied_out_and_resumes(tmp_path):
    go_on, results, scratch = threading.Event(), tmp_path / "results", tmp_path / "node"
    scratch.mkdir()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "SLURM_TMPDIR": str(scratch)}

    def stalling(body):
        return (len(model.received) < 3 or go_on.wait()) and served_pupil(body)

    with Endpoint(stalling) as model:
        command = ["bash", PROJECT / "deploy/run.sbatch", results, "run", write_tasks(tmp_path, 3)]
        command += ["--model", "openai:m", "--base-url", model.url, "--method", "refine"]
        command += ["--concurrency", "1"]
        with subprocess.Popen(command, env=env) as job:
            wait_until(lambda: len(model.received) == 3)
            job.terminate()
        go_on.set()
        assert (job.returncode, (results / "journal.sqlite").exists()) == (130, True)
        assert subprocess.run(command, env=env).returncode == 0
    assert json.loads((results / "summary.json").read_text())["solved"] == 3
    assert (len(model.received), [*scratch.iterdir()]) == (7, [])
