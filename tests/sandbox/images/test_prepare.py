"""From a Dockerfile to a graded episode, and a cache that is carried to a node with no builder."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from runback.core.workspace import Environment, Image, Source
from runback.runs.provisions import sandbox_for
from runback.runs.sites import Site
from runback.sandbox.local import LocalSandbox
from runback.tasks.load import load_tasks
from tests.support.command import assert_refused, runback
from tests.support.harbor import GREET, GREETED, harbor_task, rewarding
from tests.support.hosts import ORDINARY_USER, host
from tests.support.images import require

DOCKERFILE = """\
FROM tiny:1
ENV WORD="from the image"
WORKDIR /srv
COPY note .
RUN cat note > built && rm /bin/ls
"""
ON_THE_IMAGE = '[ "$PWD $WORD $(cat built)" = "/srv from the image noted" ] && ! [ -e /bin/ls ]'


def built_task(folder: Path, dockerfile: str = DOCKERFILE) -> Path:
    files = {"environment/Dockerfile": dockerfile, "environment/note": "noted"}
    return harbor_task(
        folder, "", files | {"tests/test.sh": rewarding(f"{ON_THE_IMAGE} && {GREETED}")}
    )


def statuses(task: Path, *arguments, **options) -> list[str]:
    """Of the solution, and of doing nothing."""
    rows = [{"task_id": task.name, "solution": script} for script in (GREET, "true")]
    samples, out = task.with_name("samples.jsonl"), task.with_name("graded.jsonl")
    samples.write_text("\n".join(map(json.dumps, rows)))
    result = runback("grade", task, samples, "--out", out, *arguments, **options)
    assert result.returncode == 0, result.stderr
    return [json.loads(line)["status"] for line in out.read_text().splitlines()]


@pytest.fixture
def home():
    """An ordinary user's, which pytest's own folders are closed to."""
    if os.geteuid() != 0:
        pytest.skip("run as root to test both root and an ordinary user")
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, ORDINARY_USER, ORDINARY_USER)
        yield Path(home)


def living_in(home: Path) -> dict[str, str]:
    names = ("HOME", "TMPDIR", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME")
    return dict.fromkeys(names, str(home))


async def test_a_workspace_runs_on_a_built_image_and_never_changes_it(builder, tiny_root, tmp_path):
    context = built_task(tmp_path / "task", DOCKERFILE + "COPY --chown=7:8 note theirs\n")
    environment = Environment(image=Image(context=Source.of(context / "environment")))
    async with LocalSandbox(images={"tiny:1": str(tiny_root)}) as sandbox:
        workspace = await sandbox.open(environment)
        assert (await workspace.execute(ON_THE_IMAGE, 30)).exit_code == 0
        owners = await workspace.execute("[ -O note ] && ! [ -O theirs ]", 30)
        assert owners.exit_code == (0 if os.geteuid() == 0 else 1)
        await workspace.execute("echo other > built; rm note", 30)
        fork = await sandbox.open(await workspace.snapshot())
        changes = [(change.path, change.kind) for change in await fork.changes()]
        assert changes == [("/srv/built", "changed"), ("/srv/note", "removed")]
        assert await (await sandbox.open(environment)).read("built", 99) == b"noted"


def test_an_ordinary_user_builds_and_grades(tiny_archive, home):
    require("buildah")
    require("newuidmap")
    remap = "--image", f"tiny:1={shutil.copy(tiny_archive, home)}"
    user = {"before": host("user_with_account", home), "cwd": home}
    user["env"] = living_in(home) | {"STORAGE_DRIVER": "vfs"}
    assert statuses(built_task(home / "task"), *remap, **user) == ["passed", "wrong_answer"]


def test_a_prepared_cache_serves_another_user_with_no_builder(builder, tiny_archive, cache, home):
    here = built_task(cache.parent.with_name("task"))
    prepared = runback("prepare", here, "--image", f"tiny:1={tiny_archive}")
    assert (prepared.returncode, prepared.stdout) == (0, f"1 of 1 tasks are ready in {cache}\n")

    packed = subprocess.check_output(["tar", "-c", "-C", cache.parent, cache.name])
    subprocess.run([*host("ordinary_user"), "tar", "-x", "-C", home], input=packed, check=True)
    shutil.rmtree(cache)
    remap = "--image", f"tiny:1={shutil.copy(tiny_archive, home)}"
    node = {"before": host("ordinary_user"), "cwd": home, "env": living_in(home) | {"PATH": ""}}
    there = shutil.copytree(here, home / "task")
    assert statuses(there, *remap, **node) == ["passed", "wrong_answer"]

    (there / "environment/note").write_text("changed")
    stale = runback("prepare", there, *remap, **node)
    assert stale.returncode == 1
    assert "not in the cache, and there is no container tool" in stale.stdout


def test_one_task_that_cannot_be_prepared_stops_no_other(builder, tiny_root, tmp_path):
    built_task(tmp_path / "tasks/broken", "FROM tiny:1\nRUN echo no such luck; exit 3\n")
    harbor_task(tmp_path / "tasks/plain")
    result = runback("prepare", tmp_path / "tasks", "--image", f"tiny:1={tiny_root}")
    fault, count = result.stdout.splitlines()
    assert fault.startswith("broken: buildah could not build") and "no such luck" in fault
    assert count.startswith("1 of 2 tasks are ready")
    assert result.returncode == 1


@pytest.mark.parametrize(
    ("remap", "cause"),
    [("tiny", "--image"), ("tiny=./absent.tar", "there is no"), ("tiny=a b", "not the name")],
)
def test_a_wrong_remapping_is_refused_at_once(tmp_path, remap, cause):
    assert_refused(runback("prepare", built_task(tmp_path / "task"), "--image", remap), 2, cause)


def test_the_landlock_level_refuses_an_image_by_name_and_builds_nothing(tmp_path, cache):
    task = built_task(tmp_path / "task")
    result = runback("prepare", task, env={"RUNBACK_ISOLATION": "landlock"})
    assert f"a root file system ({task}/environment/Dockerfile) needs the names" in result.stdout
    assert result.returncode == 1
    assert not list(cache.glob("images*"))


def test_a_replacement_that_matches_no_image_is_warned_of(tmp_path, caplog):
    tasks = load_tasks(built_task(tmp_path / "task"))
    sandbox_for(tasks, (), (), Site(), images={"library/tiny:1": "a", "tiny:2": "b"})
    assert caplog.messages == ["--image tiny:2 replaces nothing: no task here names that image"]
