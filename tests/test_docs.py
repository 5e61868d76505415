"""The manual's examples run as they are written, its flags exist, and its links lead somewhere."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import runback
from runback.cli.main import app
from runback.evolution.catalogue import IMPROVING
from runback.generate.catalogue import ORIGINS
from runback.report.methods import markdown, overview
from runback.solve.catalogue import MECHANISMS
from runback.training.catalogue import TRAINING
from tests.support import cluster
from tests.support.command import newer_python
from tests.support.endpoint import Endpoint
from tests.support.manual import (
    GUIDES,
    PROJECT,
    REFERENCE,
    anchors,
    blocks,
    relative_links,
    runback_commands,
)
from tests.support.toy import toy

ON_LOOPBACK = cluster.ENV | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
ON_NEWER_PYTHON = ("harbor.md", "openenv.md")
EXAMPLES = {
    f"{page.name}:{number}": block.content
    for page in REFERENCE
    if page.name != "CONTRIBUTING.md"
    for number, block in enumerate(blocks(page, "python"))
}
CATALOGUES = {"methods": MECHANISMS, "synth": ORIGINS, "improving": IMPROVING, "learning": TRAINING}
SMOL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


def name_of(page: Path) -> str:
    return str(page.relative_to(PROJECT))


def printed_by(command: list, folder: Path, python: Path, env: dict[str, str]) -> str:
    env = os.environ | env | {"PATH": f"{python.parent}:{os.environ['PATH']}"}
    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert result.returncode == 0, f"{command[-1]}\n{result.stdout}\n{result.stderr}"
    return result.stdout


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(tmp_path, name):
    (tmp_path / "example.py").write_text(EXAMPLES[name])
    python = newer_python() if name.startswith(ON_NEWER_PYTHON) else Path(sys.executable)
    printed_by([python, "example.py"], tmp_path, python, ON_LOOPBACK)


def pupil(body: dict) -> str:
    """It knows one command and, as an editor, one prompt."""
    if "You are improving" in body["messages"][-1]["content"]:
        return "<text>Reply with one shell command, and check its paths.</text>"
    return "echo hello world > hello.txt"


def with_less_training(script: str, folder: Path) -> str:
    """A toy model takes one step, on a few tasks."""
    if SMOL not in script:
        return script
    script = script.replace(SMOL, toy(folder))
    return script.replace("--count 300", "--count 5 --repeats 1").replace("--steps 50", "--steps 1")


@pytest.mark.parametrize("page", GUIDES, ids=name_of)
def test_a_guide_can_be_followed(tmp_path, tmp_path_factory, page):
    """A block of text is what the block before it prints, or some of that."""
    runners = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    printed = ""
    with Endpoint(pupil) as endpoint:
        env = {"MODEL": "openai:pupil", "OPENAI_BASE_URL": endpoint.url}
        for block in blocks(page, *runners, "text"):
            if block.info == "text":
                assert [line for line in block.content.splitlines() if line not in printed] == []
                continue
            script = with_less_training(block.content, tmp_path_factory.mktemp("toy"))
            printed = printed_by(
                [*runners[block.info], script], tmp_path, Path(sys.executable), env
            )


def parse(arguments: list[str]) -> None:
    """As far as the command's own function, which is not called."""
    command = typer.main.get_command(app)
    context = command.make_context("runback", [*arguments])
    while rest := context._protected_args:
        name, command, rest = command.resolve_command(context, [*rest, *context.args])
        context = command.make_context(name, rest, parent=context)


@pytest.mark.parametrize("page", REFERENCE, ids=name_of)
def test_its_commands_are_the_command_lines_own(page):
    for block in blocks(page, "sh"):
        for arguments in runback_commands(block.content):
            try:
                parse(arguments)
            except typer.Exit:  # --help
                pass
            except typer.TyperException as error:
                pytest.fail(f"runback {' '.join(arguments)}: {error.format_message()}")


def test_a_stale_flag_would_be_noticed():
    script = "runback doctor  # it's fine\nrunback lab gains \\\n  DIR --gone > file\n"
    fine, stale = runback_commands(script)
    parse(fine)
    with pytest.raises(typer.TyperException, match="--gone"):
        parse(stale)


@pytest.mark.parametrize("page", [*REFERENCE, *GUIDES], ids=name_of)
def test_its_links_lead_somewhere(page):
    def leads_somewhere(link: str) -> bool:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in relative_links(page) if not leads_somewhere(link)] == []


def test_the_readme_leads_to_every_page():
    linked = {PROJECT / link.partition("#")[0] for link in relative_links(PROJECT / "README.md")}
    assert set(PROJECT.glob("docs/**/*.md")) - linked == set()


def test_the_manual_has_the_catalogues_of_methods_as_they_are():
    written = {name: markdown(groups) for name, groups in CATALOGUES.items()}
    for name, text in (written | {"catalogue": overview(CATALOGUES)}).items():
        page = (PROJECT / f"docs/{name}.md").read_text()
        assert page.endswith(f"{text}\n"), "run scripts/manual"


def test_every_public_name_is_there():
    assert [getattr(runback, name).__name__ for name in runback.__all__] == runback.__all__
