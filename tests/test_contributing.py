"""The recipes in CONTRIBUTING.md, followed to the letter in a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
RECIPES = re.findall(
    r"(?ms)^`(src/\S+)`:\n\n```python\n(.*?)^```\n\n```sh\n(.*?)^```$",
    (PROJECT / "CONTRIBUTING.md").read_text(),
)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(PROJECT / "src", folder / "src")
    for path, source, _ in RECIPES:
        (folder / path).write_text(source)
    return folder


def shell(checkout: Path, commands: str) -> str:
    script = f'runback() {{ "$PYTHON" -m runback "$@"; }}\n{commands}'
    env = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(checkout / "src")}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=checkout, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def follow(checkout: Path, sort: str) -> tuple[str, dict]:
    """What the recipe's commands print, and the summary of its run, which must also replay."""
    [commands] = [commands for path, _, commands in RECIPES if f"/{sort}s/" in path]
    printed = shell(checkout, f"{commands}runback replay runs/{sort}")
    return printed, json.loads((checkout / f"runs/{sort}/summary.json").read_text())


def test_a_method_is_one_file(checkout):
    printed, summary = follow(checkout, "method")
    assert "keep the better of the two" in printed
    assert (summary["solved"], summary["model_calls"]) == (1, 2)


def test_a_channel_is_one_file(checkout):
    printed, summary = follow(checkout, "channel")
    assert printed.index("outcome") < printed.index("Objects to long lines.")
    assert (summary["solved"], summary["feedback"]["short-lines"]["given"]) == (1, 2)


def test_a_kind_of_task_is_one_file(checkout):
    assert follow(checkout, "kind")[1]["solved"] == 1
    (checkout / "samples.jsonl").write_text('{"task_id": "0", "solution": "[0-9]+"}')
    shell(checkout, "runback grade years.jsonl samples.jsonl --out graded.jsonl")
    assert json.loads((checkout / "graded.jsonl").read_text())["status"] == "wrong_answer"


def test_a_shell_completes_its_name_without_importing_it(checkout):
    (checkout / "ask.py").write_text(
        "import sys\n"
        "from runback.cli.completion import solvers\n"
        "assert 'second-look' in solvers()\n"
        "print([name for name in sys.modules if name.startswith('runback.contrib')])"
    )
    assert shell(checkout, '"$PYTHON" ask.py') == "[]\n"
