"""The routes against their own OpenAPI schema, by schemathesis."""

import subprocess
import sys
from pathlib import Path

from tests.support.serving import TOKEN, server


def test_schemathesis_finds_nothing(tmp_path, capfd):
    with server("--tasks", "starter", "--max-seconds", 10) as running:
        command = [Path(sys.executable).with_name("schemathesis"), "run"]
        command += [f"{running.url}/openapi.json", "--header", f"Authorization: Bearer {TOKEN}"]
        # A schema cannot say what makes a task whole, so some that it allows are refused.
        command += ["--checks", "all", "--exclude-checks", "positive_data_acceptance"]
        command += ["--max-examples", "20", "--seed", "0", "--generation-database", "none"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Tested: 9" in done.stdout
    assert "Traceback" not in capfd.readouterr().err
