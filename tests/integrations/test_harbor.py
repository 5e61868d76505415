"""Harbor's own command runs tasks on runback's environment."""

import json
import os
import re
import shutil
import subprocess

import pytest

import runback
from tests.support.command import newer_python
from tests.support.harbor import GREETED, harbor_task, rewarding
from tests.support.images import builder, tiny_root  # noqa: F401

ENVIRONMENT = "runback.integrations.harbor:Environment"
SEPARATE = 'artifacts = ["/app/greeting.txt"]\n[verifier]\nenvironment_mode = "separate"\n'
OTHER_USER = "guest" if os.geteuid() == 0 else "root"


def harbor(folder, *arguments):
    """How each trial ended, by its task and its agent: its reward, or its error."""
    result = subprocess.run(
        [newer_python().with_name("harbor"), "run", "--env", ENVIRONMENT, *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    endings = {}
    for path in folder.glob("jobs/*/*/result.json"):
        trial = json.loads(path.read_text())
        error, verdict = trial["exception_info"], trial["verifier_result"]
        ending = error["exception_message"] if error else verdict["rewards"]["reward"]
        endings[trial["task_name"], trial["agent_info"]["name"]] = ending
    return endings, result


def task(folder, config="", files=None):
    (folder / "environment").mkdir(parents=True)
    return harbor_task(folder, config, files)


@pytest.fixture
def root(tiny_root, tmp_path):  # noqa: F811
    """With what Harbor and the back end run in an image."""
    root = shutil.copytree(tiny_root, tmp_path / "root", symlinks=True)
    for name in ("find", "head", "setpriv", "tar"):
        program = shutil.copy(shutil.which(name), root / "usr/bin")
        for library in re.findall(
            r"(/\S+) \(0x", subprocess.check_output(["ldd", program], text=True)
        ):
            shutil.copy(library, root / library.lstrip("/"))
    with (root / "etc/passwd").open("a") as accounts:
        accounts.write("guest:x:1000:1000::/tmp:/bin/bash\n")
    return root


def test_the_oracle_scores_one_and_doing_nothing_zero(tmp_path, root, builder):  # noqa: F811
    tasks = tmp_path / "tasks"
    runback.write_harbor(runback.load_tasks("starter-terminal")[6:7], tasks)
    offline = '[ "$(grep -c : /proc/net/dev)" = 1 ]'
    task(
        tasks / "no-image",
        f'{SEPARATE}[environment]\nenv = {{ WORD = "hello" }}\n',
        {
            "solution/solve.sh": "#!/bin/bash\necho $WORD > greeting.txt; touch /uncarried\n",
            "tests/test.sh": rewarding(f"{GREETED} && [ ! -e /uncarried ] && {offline}"),
        },
    )
    task(
        tasks / "local-image",
        f'[environment]\ndocker_image = "../../{root.name}"\n',
        {
            "environment/word": "hello\n",
            "solution/solve.sh": "#!/bin/bash\ncp word greeting.txt; ln -s /etc /logs/agent/out\n",
            "tests/test.sh": rewarding(f"{GREETED} && [ ! -e /usr/bin/grep ]"),
        },
    )
    task(tasks / "compose", "", {"environment/docker-compose.yaml": "services: {}\n"})
    dockerfile = f"FROM tiny:1\nWORKDIR /tmp\nENTRYPOINT echo hello > /served\nUSER {OTHER_USER}\n"
    task(
        tasks / "dockerfile",
        SEPARATE.replace("/app/", "/tmp/"),
        {
            "environment/Dockerfile": dockerfile,
            "solution/solve.sh": "#!/bin/bash\necho $(< /served) $EUID > greeting.txt\n",
            "tests/Dockerfile": "FROM tiny:1\nCOPY --chmod=755 test.sh /tests/\n",
            "tests/test.sh": rewarding(
                f'[ "$(< /tmp/greeting.txt)" = "hello {1000 * (OTHER_USER != "root")}" ]'
            ),
        },
    )
    (tmp_path / "job.json").write_text(
        json.dumps({"agents": [{"name": "oracle"}, {"name": "nop"}]})
    )
    images = f"images={json.dumps({'tiny:1': str(root)})}"

    endings, result = harbor(tmp_path, "-c", "job.json", "-p", tasks, "--ek", images)

    assert len(endings) == 10, result.stdout + result.stderr
    for agent in ("oracle", "nop"):
        assert "does not support Docker Compose" in endings.pop(("compose", agent))
    assert endings == {(name, agent): float(agent == "oracle") for name, agent in endings}
    assert not [path for path in (tmp_path / "jobs").rglob("*") if path.is_symlink()]
