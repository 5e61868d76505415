"""The Python examples in the manual run as they are written, on the real local model too."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import runback
from runback.evolution.catalogue import IMPROVING
from runback.generate.catalogue import ORIGINS
from runback.report.methods import markdown
from runback.solve.catalogue import MECHANISMS
from runback.training.catalogue import TRAINING
from tests.support import cluster
from tests.support.command import newer_python

PROJECT = Path(__file__).parents[1]
ON_LOOPBACK = cluster.ENV | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
ON_NEWER_PYTHON = ("harbor.md", "openenv.md")
EXAMPLES = {
    f"{page.name}:{number}": example
    for page in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
    for number, example in enumerate(re.findall(r"(?ms)^```python\n(.*?)^```$", page.read_text()))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(tmp_path, name):
    (tmp_path / "example.py").write_text(EXAMPLES[name])
    python = newer_python() if name.startswith(ON_NEWER_PYTHON) else Path(sys.executable)
    env = os.environ | ON_LOOPBACK | {"PATH": f"{python.parent}:{os.environ['PATH']}"}
    result = subprocess.run([python, "example.py"], cwd=tmp_path, env=env, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


@pytest.mark.parametrize(
    ("name", "groups"),
    [("methods", MECHANISMS), ("synth", ORIGINS), ("improving", IMPROVING), ("learning", TRAINING)],
)
def test_the_manual_has_the_catalogue_of_methods_as_it_is(name, groups):
    page = (PROJECT / f"docs/{name}.md").read_text()
    assert page.endswith(f"{markdown(groups)}\n"), "run scripts/manual"


def test_every_public_name_is_there():
    assert [getattr(runback, name).__name__ for name in runback.__all__] == runback.__all__
