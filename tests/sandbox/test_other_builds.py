"""Builds of Python for old systems, such as conda's, lack some of the standard library's calls."""

import subprocess

from tests.support.command import newer_python

SCRIPT = """
import runback
with runback.workspace(files={"a": "one"}) as w:
    w.snapshot()
    assert w.execute("cat a" + " " * 200_000).output == "one"
assert runback.run("starter", model="oracle", limit=1, out="run").solved == 1
"""


def test_programs_and_workspaces_run_on_the_python_that_ci_takes_from_conda(tmp_path):
    done = subprocess.run([newer_python(), "-c", SCRIPT], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
