"""The wheel, installed outside the checkout. scripts/try-install tries more ways, in minutes."""

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("dist")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", folder]
    subprocess.run(build, cwd=PROJECT, check=True)
    [built] = folder.iterdir()
    return built


def test_the_wheel_holds_every_tracked_file_with_its_executable_bit(wheel):
    if not (PROJECT / ".git").exists():
        pytest.skip("this is no git checkout")
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=PROJECT / "src", text=True)
    files = {name: PROJECT / "src" / name for name in listed.split("\0") if name}
    wanted = {name: file.stat().st_mode & 0o100 for name, file in files.items() if file.exists()}
    with zipfile.ZipFile(wheel) as archive:
        held = {each.filename: each.external_attr >> 16 & 0o100 for each in archive.infolist()}
    assert "runback/py.typed" in wanted
    assert {name: held.get(name) for name in wanted} == wanted


def test_the_main_job_runs_from_the_wheel(wheel, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", wheel]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    # This lends the dependencies. It does not bring the checkout, which another .pth file adds.
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    env = os.environ | {"PATH": f"{python.parent}:{os.environ['PATH']}", "PYTHONPATH": ""}

    def output_of(*command) -> str:
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    assert str(packages) in output_of(python, "-c", "import runback; print(runback.__file__)")
    output_of("bash", PROJECT / "tests/support/main_job.sh")
    asking = "from runback.core.release import installing; print(installing('ray'))"
    assert output_of(python, "-c", asking) == f'pip install "runback[ray] @ {wheel.as_uri()}"\n'
