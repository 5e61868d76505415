"""What the pages hold, and the files that `runback report` writes."""

import csv
import shutil
import urllib.request

import pytest
from hypothesis import given
from hypothesis import strategies as st

import runback
from runback.core.chat import Usage
from runback.core.steps import Step
from runback.core.verdict import Result, Verdict
from runback.report.view.blocks import Bars, Chat, Node, Notice, Text, Tree, tree_of
from runback.report.view.credit import gains_in, share_of
from runback.report.view.gallery import Gallery
from runback.runs.episode import Episode
from tests.support.command import assert_refused
from tests.support.command import runback as command
from tests.support.hosts import host
from tests.support.tasks import code, plus, scripted_pupil, write_rows, write_tasks
from tests.support.viewing import viewing


def episode(parents, passes):
    """Reply N follows the reply `parents[N]`, or the task, and passes so many tests of four."""
    steps = [Step(address="task", parent=None, messages=())]
    for number, parent in enumerate(parents):
        above = steps[0 if parent is None else parent + 1]
        fields = {"messages": (), "finish": "stop", "turn": above.turn + 1}
        steps.append(Step(address=str(number), parent=above.address, **fields))
    results = {n: [Result("passed")] * k + [Result("timeout")] * (4 - k) for n, k in passes.items()}
    hidden = {str(number): Verdict.of(each) for number, each in results.items()}
    return Episode(task_id="", steps=steps, visible={}, hidden=hidden, settled=None, usage=Usage())


def test_credit_by_hand():
    assert gains_in(episode([None, 0, 1], {0: 2, 1: 1, 2: 4})) == {
        "0": (0.5, 1),
        "1": (-0.25, 1),
        "2": (0.75, 1),
    }
    # Two turns, then a branch of two turns that passes, one that fails, and one never graded.
    assert gains_in(episode([None, 0, 1, 2, 1, 1], {3: 4, 4: 0})) == {
        **dict.fromkeys("01", (0.5, 2)),
        **dict.fromkeys("23", (0.5, 2)),
        "4": (-0.5, 1),
    }


@given(st.data(), st.integers(1, 12))
def test_the_credit_along_a_path_adds_up_to_its_share_of_the_tests(data, size):
    parents = [data.draw(st.sampled_from([None, *range(n)])) for n in range(size)]
    passes = data.draw(st.dictionaries(st.integers(0, size - 1), st.integers(0, 4)))
    gains = gains_in(played := episode(parents, passes))
    for address, verdict in played.hidden.items():
        on_the_way = [gains[step.address] for step in played.path_to(address)[1:]]
        assert sum(g.amount / g.turns for g in on_the_way) == pytest.approx(share_of(verdict))


def test_a_tree_is_indented_only_where_it_forks():
    pairs = [(None, "a"), ("a", "b"), ("b", "c"), ("b", "d"), ("c", "e"), ("lost", "f")]
    tree = tree_of([(parent, Node(id, "", "", "", "", [])) for parent, id in pairs], "a")
    assert [(t.node.id, t.depth) for t in tree.twigs] == [
        *zip("abcedf", [0, 0, 1, 1, 1, 0], strict=True)
    ]


def nodes_of(page):
    [tree] = (block for block in page.blocks if isinstance(block, Tree))
    return [twig.node for twig in tree.twigs]


@pytest.mark.parametrize(
    "options",
    [{"method": "refine", "delivery": "latest"}, {"method": "reflexion"}, {"method": "best-of-n"}],
)
async def test_every_prompt_that_was_sent_is_shown_exactly(tmp_path, options):
    sent, shown = set(), set()

    def pupil(request):
        sent.add(tuple((message.role, message.content) for message in request.messages))
        return scripted_pupil(request)

    usual = {"model": runback.Scripted(pupil), "system": "Be brief.", "progress": False}
    await runback.run_async(write_tasks(tmp_path, 3), out=tmp_path / "run", **usual, **options)
    async for route, page in Gallery([tmp_path / "run"]).pages():
        for block in (b for node in nodes_of(page) for b in node.blocks) if "/" in route else ():
            if isinstance(block, Chat) and block.title == "The exact prompt":
                shown.add(tuple(page.said[n] for n in block.said))
            elif isinstance(block, Chat) and block.title.startswith("A question"):
                shown.add((page.said[block.said[0]],))
    assert shown == {each for each in sent if "the form asked for" not in each[-1][1]}


async def test_a_tool_worlds_changes_and_a_run_without_its_snapshots(tmp_path, chores):
    await runback.run_async("starter-tools", model="oracle", out=tmp_path / "tools", progress=False)
    shutil.copytree(chores, tmp_path / "bare", ignore=shutil.ignore_patterns("snapshots"))
    blocks = []
    for name in ("tools", "bare"):
        async for route, page in Gallery([tmp_path / name]).pages():
            blocks += [b for node in nodes_of(page) for b in node.blocks] if "/" in route else []
    assert any(isinstance(b, Text) and b.form == "diff" and "\n+" in b.text for b in blocks)
    assert any(isinstance(b, Notice) and "has no snapshots" in b.text for b in blocks)
    assert not (tmp_path / "bare/snapshots").exists()


async def test_a_critic_is_heard_and_a_fresh_start_counts_as_a_gain(tmp_path):
    tasks, attempts = write_rows(tmp_path / "tasks.jsonl", [plus(1)]), iter(["x", "x - 1", "x + 1"])
    model = runback.Scripted(lambda _: code(f"def plus_1(x):\n    return {next(attempts)}"))
    usual = {"concurrency": 1, "progress": False}
    await runback.run_async(tasks, model=model, method="resample", out=tmp_path / "a", **usual)
    charts = [b for b in (await Gallery([tmp_path / "a"]).page("0")).blocks if isinstance(b, Bars)]
    assert [bar.label for chart in charts for bar in chart.bars] == ["attempt 3", "turn 1"]

    usual |= {"critic": runback.Scripted(lambda _: "Mind the sign."), "feedback": "tests,novice"}
    model = runback.Scripted(lambda _: code("def plus_1(x):\n    return x"))
    await runback.run_async(
        tasks, model=model, method="refine", turns=2, out=tmp_path / "b", **usual
    )
    nodes = nodes_of(await Gallery([tmp_path / "b"]).page("0/0"))
    assert [node.detail for node in nodes if node.label.startswith("Called")] == ["Mind the sign."]


def test_a_run_that_is_read_only_is_shown_whole(chores, tmp_path):
    mount = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    before = [*host("small_disk", tmp_path, "8m"), "sh", "-c", mount, str(chores)]
    with viewing(chores, before=before) as url:
        assert b"+two" in urllib.request.urlopen(f"{url}pages/0%2F0").read()
    assert_refused(command("shell", chores, "task/0", before=before), 2, "read-only")


def test_a_csv_holds_no_formula_and_no_escape_code(runs, tmp_path):
    for _ in range(2):
        assert command("report", runs / "stubborn", "--out", tmp_path / "t.csv").returncode == 0
    text = (tmp_path / "t.csv").read_text(encoding="utf-8-sig")
    *_, solved, hostile = csv.DictReader(text.splitlines())
    assert (solved["Task"], solved["Result"], solved["Calls"]) == ("plus/3", "passed", "1")
    assert hostile["Task"].startswith("'=1+1") and not {*"\x1b\u202e"} & {*text}


def test_a_report_replaces_only_a_report(runs, tmp_path):
    shutil.copytree(runs / "refined", run := tmp_path / "run")
    for _ in range(2):
        assert command("report", run).stdout == f"{run}/report.html\n"
    (mine := tmp_path / "mine.html").write_text("<p>Mine")
    assert_refused(command("report", run, "--out", mine), 2, "no earlier report")
    assert mine.read_text() == "<p>Mine"
    for arguments, words in [
        ([run, "--out", tmp_path / "r.pdf"], ".html or .csv"),
        ([tmp_path / "absent"], "absent"),
        ([runs / "tasks.jsonl", "--out", tmp_path / "r.html"], "line 1, is not a line of an audit"),
    ]:
        assert_refused(command("report", *arguments), 2, words)
