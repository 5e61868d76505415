"""What holds for every command: its help, its flags and their completion."""

import os
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import typer

from runback.cli.help import EXAMPLE
from runback.cli.main import app
from tests.support.command import assert_refused, runback

TOP = typer.main.get_command(app)

OWN_TO_EACH_COMMAND = {
    *("--out", "--method", "--repeats", "--samples", "--score", "--keep", "--test", "--tasks"),
    *("--type", "--port", "--host"),
}
DEPARTURES = {
    "exec": {"--timeout"},  # One command that a person waits for, so wall time counts alike.
    "fix": {"--command-timeout"},  # A project's own tests take longer than a task's.
    "mcp": {"--command-timeout"},
    "harden": {"--model"},  # It is optional.
    "synth": {"--model"},
    "sweep": {"--feedback", "--delivery"},  # Each is given once for each arm.
    "train": {"--turns", "--concurrency"},
    "export": {"--reward", "--credit"},
    "lab attribute": {"--feedback"},  # The protocol settles the default.
    "lab friction": {"--feedback"},
    "memory list": {"--limit"},
    "memory search": {"--limit"},
}


def _walk(command, *path):
    yield " ".join(path), command
    for name, each in getattr(command, "commands", {}).items():
        yield from _walk(each, *path, name)


COMMANDS = dict(_walk(TOP))


def help_of(name: str, capsys) -> list[str]:
    app([*name.split(), "--help"], prog_name="runback", standalone_mode=False, terminal_width=78)
    return [line.strip() for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_parses(name, capsys):
    examples = [line for line in help_of(name, capsys) if line.startswith(EXAMPLE)]
    assert examples
    for example in examples:
        assert example.startswith(f"{EXAMPLE}runback {name}")
        command, words = TOP, shlex.split(example)[2:]
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(name, words)


@pytest.mark.parametrize("name", [name for name, c in COMMANDS.items() if hasattr(c, "commands")])
def test_each_command_is_listed_with_one_whole_line(name, capsys):
    lines = {line.partition(" ")[0]: line for line in help_of(name, capsys)}
    for each, command in COMMANDS[name].commands.items():
        summary = command.help.partition("\n")[0]
        assert summary.endswith(".") and lines[each].endswith(f"  {summary}")


def test_a_misused_command_leads_to_its_own_help():
    assert_refused(runback("lab", "gains"), 2, "missing argument", "`runback lab gains --help`")
    assert runback("lab").stdout == runback("lab", "-h").stdout != ""


def test_a_flag_has_one_default_and_one_help():
    forms = defaultdict(dict)
    for name, command in COMMANDS.items():
        for parameter in command.params:
            flag = parameter.opts[0]
            assert parameter.help, f"{name} {flag}"
            if flag.startswith("--") and flag not in {
                *OWN_TO_EACH_COMMAND,
                *DEPARTURES.get(name, ()),
            }:
                forms[flag][parameter.metavar, parameter.default, parameter.help] = name
    assert {flag: each for flag, each in forms.items() if len(each) > 1} == {}


def test_help_imports_nothing_heavy():
    result = runback("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    packages = {name.partition(".")[0] for name in modules}
    assert "typer" in packages
    heavy = {"aiohttp", "asyncio", "jinja2", "msgspec", "numpy", "rich", "sqlglot", "torch"}
    assert packages & heavy == set()
    floors = {name.split(".")[1] for name in modules if name.startswith("runback.")}
    assert floors == {"cli", "core"}


def test_bash_completes(tmp_path):
    (tmp_path / "human.jsonl").touch()
    offers = {
        "ha": "harden",
        "lab fr": "friction",
        "grade a b --stop": "--stop-early",
        "run starter-te": "starter-terminal",
        "run human": "",  # Bash then offers the file.
        "run starter --method reflex": "reflexion",
        "run starter --feedback tests,tr": "tests,trace",
        "synth proc": "procedural",
    }
    script = """
        eval "$(runback --show-completion)"
        for line; do
            COMP_WORDS=(runback $line) COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _runback_completion runback
            echo "${COMPREPLY[*]}"
        done
    """
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    bash = ["bash", "-c", script, "bash", *offers]
    offered = subprocess.check_output(bash, cwd=tmp_path, env=env, text=True).splitlines()
    assert dict(zip(offers, offered, strict=True)) == offers
