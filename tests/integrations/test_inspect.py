"""Inspect's own self-check of a sandbox provider. The manual's example runs a real eval."""

import os
import subprocess
import sys

import pytest
import pytest_asyncio
from inspect_ai.util import OutputLimitExceededError, SandboxEnvironmentSpec
from inspect_ai.util._sandbox import self_check
from inspect_ai.util._sandbox.self_check import *  # noqa: F403

from runback import BadInput
from runback.integrations.inspect import Config, Provider
from tests.support.command import keepers

pytestmark = pytest.mark.asyncio(loop_scope="module")

NEED_ROOT = ("test_exec_as_user", "test_read_file_as_user", "test_write_file_as_user")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def provider():
    environments = await Provider.sample_init("self-check", Config(workdir="/check"), {})
    yield environments["default"]
    await Provider.sample_cleanup("self-check", None, environments, False)


@pytest.fixture
def sandbox_env(provider, request):
    if request.node.originalname in NEED_ROOT and os.geteuid() != 0:
        request.applymarker(pytest.mark.xfail(reason="other users need root", strict=True))
    return provider


async def test_all_fifty_checks_are_here():
    assert sum(name in globals() for name in self_check.__all__) == 50


async def test_a_flood_is_an_error_that_holds_its_start(provider):
    with pytest.raises(OutputLimitExceededError) as raised:
        await provider.exec(["sh", "-c", "echo first; head -c 11M /dev/zero"])
    assert raised.value.truncated_output.startswith("first\n")


async def test_root_by_name_passes_over_a_mode(provider):
    await provider.exec(["sh", "-c", "echo secret > closed; chmod 0 closed"])
    assert await provider.read_file("closed", user="root") == "secret\n"


async def test_a_missing_program_is_a_failed_result(provider):
    assert (await provider.exec(["no-such-program"])).returncode == 127


@pytest.mark.parametrize(
    ("config", "cause"),
    [("compose.yaml", "Docker Compose"), ("gpu.Dockerfile", "named Dockerfile")],
)
async def test_what_cannot_be_honoured_is_refused(config, cause):
    with pytest.raises(BadInput, match=cause):
        await Provider.task_init("task", config)


async def test_a_sample_is_offline_and_ends_with_its_eval():
    spec = SandboxEnvironmentSpec("runback", Config(workdir="/w"))
    config = SandboxEnvironmentSpec.model_validate_json(spec.model_dump_json()).config  # As logged.
    before = keepers()
    await Provider.task_init("task", config)
    sample = (await Provider.sample_init("task", config, {}))["default"]
    assert (await sample.exec(["sh", "-c", "pwd; grep -c : /proc/net/dev"])).stdout == "/w\n1\n"
    await Provider.task_cleanup("task", config, cleanup=False)
    assert keepers() == before


async def test_the_entry_point_loads_no_sandbox():
    script = """
import sys
from inspect_ai.util._sandbox.registry import registry_find_sandboxenv
registry_find_sandboxenv("runback")
print(*(name for name in sys.modules if name.startswith("runback.")))"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    loaded = {name.split(".")[1] for name in result.stdout.split()}
    assert loaded == {"core", "integrations"}, result.stderr
