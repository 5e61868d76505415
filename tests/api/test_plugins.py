"""How a user's code is found, and when it is not."""

import sqlite3
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import runback
from runback import BadInput, Scripted
from runback.feedback.catalogue import channels_in
from runback.solve.catalogue import METHODS, plugged_in, recipe_from, recipe_in, settings_of
from tests.support.command import assert_refused
from tests.support.command import runback as command
from tests.support.plugins import forget, install, unplugged, write_mine  # noqa: F401
from tests.support.tasks import DOUBLE, doubling, write_rows


def run(tasks, out, script=lambda request: "hello", **options):
    return runback.run(tasks, model=Scripted(script), out=out, progress=False, **options)


def test_every_method_is_public_under_its_python_name():
    public = {name: getattr(runback.methods, name) for name in runback.methods.__all__}
    wanted = {name.replace("-", "_"): method for name, method in METHODS.items()}
    missing = [name for name, method in wanted.items() if public.get(name) is not method]
    assert not missing, "import and list these in src/runback/methods.py"


def test_a_value_a_sweeps_word_and_flat_settings_are_one_plan(tmp_path):
    methods, model = runback.methods, Scripted(lambda request: doubling(3))
    values = [methods.best_of_n, methods.best_of_n(2, of=methods.refine(patience=1))]
    words = ["best-of-n", "best-of-n:n=2:of=refine:of.patience=1"]
    options = {"model": model, "out": tmp_path, "progress": False}
    first = runback.sweep([DOUBLE], methods=values, **options)
    calls = len(model.requests)
    assert runback.sweep([DOUBLE], methods=words, **options).comparison == first.comparison
    assert len(model.requests) == calls
    flat = recipe_from("best-of-n", {"n": "2", "of": "refine", "of.patience": "1"})
    assert settings_of(flat) == settings_of(recipe_from(values[1]))
    assert settings_of(recipe_from(values[1], {"of.patience": 2}))["of.patience"] == 2


@pytest.mark.parametrize("path", ["{}/mine.py:", "mine:", "mine."])
def test_each_form_of_path_gives_the_same_names(tmp_path, path):
    write_mine(tmp_path)
    sys.path.append(str(tmp_path))
    path = path.format(tmp_path)
    recipe = recipe_in(f"{path}several:n=3:of={path}just_once")
    assert (recipe.method.name, settings_of(recipe)) == ("several", {"n": 3, "of": "just-once"})
    assert [*map(str, channels_in(f"{path}Peek:Use,tests"))] == ["tests", "peek:Use"]


def test_a_folder_is_read_without_its_code_and_replayed_only_at_the_users_word(tmp_path):
    mine, tasks = write_mine(tmp_path), write_rows(tmp_path / "rows.jsonl", [{"say": "hello"}])
    runback.plug_in(mine)
    run(tasks, tmp_path / "a", method="several", feedback="peek")
    run(tasks, tmp_path / "b", method="just-once")
    forget()
    mine.with_suffix(".imported").unlink()

    arms = runback.compare(tmp_path / "a", tmp_path / "b").arms
    assert [(arm.solve_rate, arm.oracle_assisted) for arm in arms] == [(1, True), (1, False)]
    assert runback.lab.gains(tmp_path / "a").oracle_assisted
    assert_refused(command("replay", tmp_path / "a", cwd=tmp_path), 2, "'peek'", "--plugin")
    assert not mine.with_suffix(".imported").exists()
    assert "are the same" in command("--plugin", mine, "replay", tmp_path / "a").stdout


@pytest.mark.parametrize(
    ("was", "forged"),
    [('"refine"', "several"), ('"single"', "several"), ('"compile"', "Peek")],
)
def test_a_path_in_a_journal_is_never_imported(tmp_path, was, forged):
    mine, out = write_mine(tmp_path), tmp_path / "run"
    run([DOUBLE], out, method="refine", turns=1)
    with sqlite3.connect(out / "journal.sqlite") as journal:
        change = "UPDATE facts SET value = replace(value, ?, ?)"
        journal.execute(change, (was, f'"{mine}:{forged}"'))
    with pytest.raises(BadInput, match="unknown"):
        runback.replay(out)
    if forged == "Peek":
        with pytest.raises(BadInput, match="unknown"):
            runback.lab.attribute(out, model="oracle", out=tmp_path / "study")
    assert not mine.with_suffix(".imported").exists()


def test_a_path_in_a_file_of_tasks_is_never_imported(tmp_path):
    mine = write_mine(tmp_path)
    rows = write_rows(tmp_path / "t.jsonl", [{"kind": f"{mine}:Echo", "prompt": "p", "tests": [1]}])
    with pytest.raises(BadInput, match="unknown kind"):
        runback.load_tasks(rows)
    assert not mine.with_suffix(".imported").exists()


def test_an_installed_package_needs_no_word_and_its_broken_entries_harm_nothing(tmp_path):
    write_mine(tmp_path)
    broken = ["gone = no_such_module:x", "refine = mine:several", "other = mine:several"]
    install(
        tmp_path,
        methods=["several = mine:several", "fussy = mine:fussy", *broken],
        channels=["peek = mine:Peek"],
        kinds=["echo = mine:Echo", "lost = mine:Lost"],
    )
    install(tmp_path, "garbled", methods=["no equals sign"])
    sys.path.append(str(tmp_path))
    assert recipe_from("refine").method is METHODS["refine"] and channels_in("tests")
    assert not (tmp_path / "mine.imported").exists()

    tasks = write_rows(tmp_path / "rows.jsonl", [{"say": "hello"}])
    assert run(tasks, tmp_path / "run", method="several", feedback="peek").solved == 1
    forget()
    assert runback.replay(tmp_path / "run").solved == 1
    assert plugged_in().keys() & {"several", "fussy", "gone", "other"} == {"several"}
    with pytest.raises(BadInput, match="gone = no_such_module:x: ModuleNotFoundError"):
        recipe_from("gone")
    with pytest.raises(BadInput, match="must have its name, which is several"):
        recipe_from("other")


def test_listings_show_what_is_installed_and_warn_of_what_is_broken(tmp_path):
    write_mine(tmp_path)
    entries = ["several = mine:several", "just-once = mine:just_once", "refine = mine:several"]
    install(tmp_path, methods=entries, channels=["peek = mine:Peek"])
    listed = command("methods", cwd=tmp_path)
    assert listed.returncode == 0 and "So many at once." in listed.stdout
    assert "just-once" in listed.stdout and "runback has a method named refine" in listed.stderr
    assert "word=Try" in command("channels", cwd=tmp_path).stdout


def test_a_plugin_given_after_the_command_is_told_where_it_goes():
    assert_refused(command("replay", "run", "--plugin", "mine.py"), 2, "before the command")


def test_two_packages_with_one_name_are_refused(tmp_path):
    install(tmp_path, "one", methods=["same = one:same"])
    install(tmp_path, "two", methods=["same = two:same"])
    sys.path.append(str(tmp_path))
    with pytest.raises(BadInput, match="installed twice: one:same and two:same"):
        recipe_from("same")


@pytest.mark.parametrize(
    ("source", "path", "words"),
    [
        ("x = 1\nraise SystemExit(3)", "mine.py:x", r"mine.py \(mine.py:2\): SystemExit: 3"),
        ("def (", "mine.py:x", r"SyntaxError.*mine.py, line 1"),
        ("x = 1", "mine.py:x", "1 is no method"),
        ("x = 1", "mine.py:y", "has nothing named y"),
        ("x = 1", "mine.py", "as in mine.py:NAME"),
        ("x = 1", "yours.py:x", "there is no such file"),
    ],
)
def test_a_bad_path_is_named(tmp_path, monkeypatch, source, path, words):
    (tmp_path / "mine.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=words):
        recipe_from(path)


def test_a_run_from_a_script_is_resumed_by_its_path(tmp_path):
    start = "runback.run('starter', model='oracle', limit=1, method=several(3), out='run')"
    mine = write_mine(tmp_path)
    mine.write_text(f"{mine.read_text()}\nimport runback\nif __name__ == '__main__':\n    {start}")
    subprocess.run([sys.executable, mine], cwd=tmp_path, check=True, capture_output=True)
    options = {"model": "oracle", "limit": 2, "out": tmp_path / "run", "progress": False}
    with pytest.raises(BadInput, match="n 3, not 2"):
        runback.run("starter", method=f"{mine}:several", **options)
    assert runback.run("starter", method="several", settings={"n": 3}, **options).solved == 2


@given(st.lists(st.sampled_from([*METHODS, *":=.", "of", "n", "2", "\0", " ", "é.py"])))
def test_any_word_for_a_method_is_refused_or_read(parts):
    try:
        recipe = recipe_in("".join(parts))
    except BadInput:
        return
    assert settings_of(recipe_from(recipe.method.name, settings_of(recipe))) == settings_of(recipe)
