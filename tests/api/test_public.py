"""The public names: docs/api.md lists them all, each is documented, and a user's code is typed."""

import ast
import inspect
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import runback

PROJECT = Path(__file__).parents[2]
SOURCE = PROJECT / "src"

SCRIPT = """
import runback
from runback.channels import Tests
from runback.methods import Run, Trajectory, attempt, best_of_n, reflexion


async def once(run: Run, path: Trajectory) -> Trajectory:
    return await attempt(run, path)


tasks: runback.TaskSet = runback.load_tasks("starter", limit=2)
model = runback.Scripted(lambda request: request.messages[-1].content)
method = best_of_n(2, of=reflexion())
solved: int = runback.run(tasks, model=model, method=method, feedback=[Tests()], out="a").solved
runback.run(tasks, model="oracle", method=once, budget=runback.Budget(calls=2), out="b")
rate: runback.Estimate = runback.pass_at_k(runback.grade(tasks, "samples.jsonl"))
audits: list[runback.Audit] = list(runback.audit(tasks))
gains: runback.lab.Gains = runback.lab.gains("a")

runback.rnu  # wrong
runback.run(tasks, model=model, out="c", turns="3")  # wrong
best_of_n("2")  # wrong
"""


def declared() -> dict[str, list[str]]:
    """Read and not imported, as an integration needs its tool."""
    modules = {}
    for file in [*SOURCE.glob("runback/*.py"), *SOURCE.glob("runback/integrations/**/*.py")]:
        found = re.search(r"(?ms)^__all__ = (\[.*?\])", file.read_text())
        if found:
            name = ".".join(file.relative_to(SOURCE).with_suffix("").parts)
            modules[name.removesuffix(".__init__")] = sorted(ast.literal_eval(found[1]))
    return modules


def test_the_manual_lists_exactly_what_is_public():
    listed = {}
    for section in (PROJECT / "docs/api.md").read_text().split("\n## ")[1:]:
        first_cells = " ".join(re.findall(r"(?m)^\|([^|]*)\|", section))
        listed[section.split("`")[1]] = sorted(re.findall(r"`(\w+)`", first_cells))
    assert listed == declared()


def test_every_public_name_is_documented():
    undocumented = []
    for module, names in declared().items():
        for name in names if "integrations" not in module else ():
            text = getattr(import_module(module), name).__doc__
            is_made_up = re.match(r"\w+\(", text or "")  # By `dataclass`, from the fields.
            if name != "Solver" and (not text or is_made_up):
                undocumented.append(f"{module}.{name}")
    assert undocumented == []


def test_what_a_public_function_returns_can_be_named():
    for module in (runback, runback.lab):
        for name in module.__all__:
            if inspect.isfunction(function := getattr(module, name)):
                returned = inspect.formatannotation(inspect.signature(function).return_annotation)
                assert {*re.findall(r"runback[\w.]*\.(\w+)", returned)} <= {*module.__all__}, name


def test_a_users_script_is_typed(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    checker = [sys.executable, "-m", "ty", "check", "--python", sys.prefix, "--output-format"]
    result = subprocess.run([*checker, "concise"], cwd=tmp_path, capture_output=True, text=True)
    faulted = {int(line) for line in re.findall(r"script\.py:(\d+):", result.stdout)}
    wrong = {n for n, line in enumerate(SCRIPT.splitlines(), 1) if line.endswith("# wrong")}
    assert faulted == wrong, result.stdout + result.stderr
