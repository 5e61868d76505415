"""The client's side on Windows and macOS, as far as a process on Linux can be made to show it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

import runback
from runback.core import windows
from runback.core.errors import Halt
from runback.core.workspace import Source
from runback.solve.folders import is_plain
from runback.tasks.repository.edits import Edit
from runback.tasks.repository.write_back import write_back
from tests.support import elsewhere
from tests.support.command import assert_refused
from tests.support.repositories import FILES, FIX, commit
from tests.support.serving import server

SYSTEMS = ["Windows", "Darwin"]
PYTHON = [sys.executable, "-P", "-X", "warn_default_encoding", elsewhere.__file__]

_OF_LINUX = r"runback\.sandbox\.(inside|workspaces|cell|levels|residence|seccomp|streams)\b"
_OF_EXTRAS = (
    r"runback\.(models\.local|training\.weights|integrations|serve|sandbox\.remote\.cluster)\b"
)


@pytest.fixture(scope="module")
def url():
    with server() as running:
        yield running.whole_url


@pytest.fixture
def on(url, tmp_path):
    def run(system, *arguments, status=0, stdin=""):
        result = subprocess.run(
            [*PYTHON, system, *map(str, arguments)],
            env=os.environ | {"RUNBACK_SANDBOX": url},
            cwd=tmp_path,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        assert result.returncode == status, result.stderr
        return result

    return run


def test_every_module_of_a_client_imports_on_windows(on):
    top = Path(runback.__file__).parent
    paths = (path.relative_to(top.parent).with_suffix("") for path in top.rglob("*.py"))
    names = [".".join(path.parts).removesuffix(".__init__") for path in paths]
    left_out = re.compile(rf"{_OF_LINUX}|{_OF_EXTRAS}|runback\.(tasks\.starter\.|__main__)")
    wanted = [name for name in names if not left_out.match(name)]
    assert len(wanted) > 500
    script = "for name in sys.stdin.read().split(): importlib.import_module(name)"
    on("Windows", "-c", script, stdin=" ".join(wanted))
    assert "fcntl" in on("Windows", "-c", script, stdin="runback.sandbox.streams", status=1).stderr


@pytest.mark.parametrize("system", SYSTEMS)
def test_doctor_says_how_to_get_a_sandbox_and_exec_uses_one(on, system):
    alone = on(system, "doctor", "--sandbox", "local", status=1)
    assert_refused(alone, 1, f"this is {system}", "--sandbox URL")
    assert "docker run" in alone.stdout
    assert "remote, with Python" in on(system, "doctor").stdout
    assert (
        on(system, "exec", "--", "sh", "-c", "cat; exit 3", stdin="日本", status=3).stdout == "日本"
    )


@pytest.mark.parametrize(
    ("system", "tasks"), [("Windows", "starter-terminal"), ("Darwin", "starter-repository")]
)
def test_run_replay_and_audit(on, system, tasks, tmp_path):
    on(system, "run", tasks, "--limit", 1, "--model", "oracle", "--out", "out", "--memory", "m")
    assert json.loads((tmp_path / "out/summary.json").read_bytes())["solved"] == 1
    assert "all 1 scored episodes are the same" in on(system, "replay", "out").stdout
    on(system, "audit", "starter", "--limit", 1, "--out", "audit.jsonl")
    assert json.loads((tmp_path / "audit.jsonl").read_bytes())["sound"]


def test_grade_reuses_results_that_it_has_set_aside(on, tmp_path):
    task = runback.load_tasks("starter")[0]
    solutions = [f"# 日本\n{task.reference}", "import ctypes; ctypes.string_at(0)"]
    for system, order in ("Darwin", solutions), ("Windows", solutions[::-1]):
        rows = (json.dumps({"task_id": task.id, "solution": s}, ensure_ascii=False) for s in order)
        (tmp_path / "samples.jsonl").write_bytes("".join(f"{row}\r\n" for row in rows).encode())
        on(system, "grade", "starter", "samples.jsonl", "--out", "graded.jsonl")
    crashed, passed = map(json.loads, (tmp_path / "graded.jsonl").read_bytes().splitlines())
    assert passed["passed"] and "signal 11 (Segmentation fault)" in crashed["error"]
    assert not (tmp_path / "graded.jsonl.superseded").exists()


@pytest.mark.parametrize("system", SYSTEMS)
async def test_mcp(url, system, tmp_path):
    commit(tmp_path, FILES)
    words = [system, "mcp", str(tmp_path), "--test", "grep 'a + b' calc.py", "--sandbox", url]
    command = StdioServerParameters(command=PYTHON[0], args=PYTHON[1:] + words, env={**os.environ})
    async with Client(command) as client:

        async def says(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        assert "日本" in await says("run", command=f"{FIX}; cat é", files={"é": "日本"})
        assert await says("check") == "Your work passed the tests."
        assert "+    return a + b" in await says("patch")


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ("run starter --model oracle --out out --feedback person", "the channel person"),
        ("optimize a.py --score {program} --model oracle --out out", "optimize"),
        ("train starter --model hf:any --out out", "train"),
        ("serve --port 0", "needs Linux"),
    ],
)
def test_what_cannot_work_on_windows_is_refused(on, arguments, why):
    assert_refused(on("Windows", *arguments.split(), status=1), 1, why, "Windows")


@pytest.mark.parametrize(
    "name", [r"..\up", "C:up", "a/b:stream", ".git./config", "GIT~1/a", "a/NUL"]
)
def test_a_model_cannot_name_a_file_that_windows_would_find_elsewhere(name, tmp_path, monkeypatch):
    assert is_plain(name)
    monkeypatch.setattr(windows, "sys", elsewhere.Sys("win32"))
    assert is_plain(".github/console.py") and not is_plain(name)
    with pytest.raises(Halt, match="no plain name on Windows"):
        write_back(tmp_path, Source.of(tmp_path), [Edit(name, "file")])
    assert not any(tmp_path.iterdir())
