"""Runs as ATIF: Harbor accepts the files, and importing them gives the episodes back."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

import runback
from runback import BadInput, ModelFault, Reply, Scripted, ToolCall, Usage
from runback.core.chat import Tokens
from runback.runs.episode import Episode
from runback.runs.folder import open_to_read
from tests.support import agent as toy
from tests.support.command import assert_refused, newer_python
from tests.support.command import runback as command
from tests.support.evolving import files_in
from tests.support.harbor import GREET, harbor_task
from tests.support.tasks import DOUBLE, doubling, scripted_pupil, write_tasks
from tests.support.worlds import call, saying

VALIDATE = """
import sys
from pathlib import Path
from harbor.models.trajectories import Trajectory
for path in sys.argv[1:]:
    print(len(Trajectory.model_validate_json(Path(path).read_text()).steps))
"""
ODD_IDS = ["../../up", "a/b", "a:b", "A:B", "..", "\0", "名" * 400]


def failing_at_the_second_turn(request):
    if len(request.messages) > 1:
        raise ModelFault("the provider is down")
    return scripted_pupil(request)


def sampled(request):
    usage = Usage(calls=1, input_tokens=3, output_tokens=2, cached_tokens=1, cost=0.25)
    tokens = Tokens((1, 2, 3), (4, 5), (-0.5, -1.5))
    return Reply(doubling(3), usage=usage, reasoning="Twice.", tokens=tokens)


def right_at_the_third_draw():
    replies = iter([doubling(0), doubling(1), doubling(3)])
    return Scripted(lambda request: next(replies))


def natively(request):
    turn = sum(message.role == "assistant" for message in request.messages)
    calls = [
        (ToolCall("", "bash", '{"command": '),),
        (ToolCall("", "bash", '{"command":"echo one"}'), ToolCall("", "bash", '{"command": ":"}')),
        (ToolCall("", "bash", json.dumps({"command": GREET})),),
        (),
    ][turn]
    return Reply("" if calls else "Done.", calls=calls)


@pytest.fixture(scope="module")
def runs(tmp_path_factory) -> dict[str, Path]:
    """Each has its export beside it."""
    folder = tmp_path_factory.mktemp("runs")
    plus, terminal = write_tasks(folder, 4), harbor_task(folder / "task")
    own_agent = {"agent": f"{sys.executable} {toy.__file__} {{instruction}}"}
    written = saying(f"```bash\necho one\n```\n```bash\n{GREET}\n```")
    ways = {
        "refined": (plus, Scripted(scripted_pupil), {"method": "refine", "system": "Be brief."}),
        "unscored": (plus, Scripted(failing_at_the_second_turn), {"method": "refine"}),
        "sampled": ([DOUBLE], Scripted(sampled), {}),
        "branched": (
            [DOUBLE],
            right_at_the_third_draw(),
            {"method": "best-of-n", "settings": {"n": 3}},
        ),
        "native": (terminal, Scripted(natively), {}),
        "text": (terminal, written, {"tool_calls": "text"}),
        "agent": (terminal, saying("pwd", GREET), own_agent),
        "idle": (terminal, saying(call("bash", command="true")), {"agent": "true"}),
    }
    for name, (tasks, model, options) in ways.items():
        runback.run(tasks, model=model, out=folder / name, progress=False, **options)
    with closing(sqlite3.connect(folder / "unscored/journal.sqlite")) as journal, journal:
        journal.execute("DELETE FROM episodes WHERE position = 3")  # As `kill -9` leaves it.
    for name in ways:
        runback.export(folder / name, format="atif", out=folder / f"{name}.atif")
    return {name: folder / name for name in ways}


def files_of(run: Path) -> list[Path]:
    return sorted(run.with_suffix(".atif").iterdir())


def documents(run: Path) -> list[dict]:
    return [json.loads(path.read_text()) for path in files_of(run)]


def episodes(run: Path) -> list[Episode]:
    with open_to_read(run) as journal:
        return list(journal.episodes(Episode))


def test_harbor_validates_every_file(runs):
    files = [path for run in runs.values() for path in files_of(run)]
    done = subprocess.run([newer_python(), "-c", VALIDATE, *files], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.split()) == 14


@pytest.mark.parametrize("name", ["refined", "sampled", "branched", "native", "text", "agent"])
def test_importing_an_export_keeps_messages_calls_and_verdicts(runs, name, tmp_path):
    def gist(episode):
        path = episode.path_to(episode.settled)
        judged = [(episode.visible.get(s.address), episode.hidden.get(s.address)) for s in path]
        return (
            episode.task_id,
            [message for step in path for message in step.messages],
            [pair for pair in judged if any(pair)],
            [(s.turn, s.answer, s.ending, s.slipped, s.printed) for s in path if s.is_reply],
            episode.usage,
        )

    runback.import_traces(runs[name].with_suffix(".atif"), out=tmp_path / "back")
    assert [*map(gist, episodes(tmp_path / "back"))] == [*map(gist, episodes(runs[name]))]


def test_feedback_is_the_users_word_and_each_attempt_has_its_verdicts(runs):
    _, second, _, unsolved = documents(runs["refined"])
    sources = [step["source"] for step in second["steps"]]
    assert sources == ["system", "user", "agent", "user", "agent"]
    first = second["steps"][2]["extra"]["runback"]
    assert first["visible"]["status"] == first["hidden"]["status"] == "wrong_answer"
    assert [each["extra"]["runback"]["passed"] for each in (second, unsolved)] == [True, False]


def test_metrics_and_token_ids_are_the_journals(runs):
    [document] = documents(runs["sampled"])
    assert document["steps"][1]["reasoning_content"] == "Twice."
    assert document["steps"][1]["metrics"] == {
        "prompt_tokens": 3,
        "completion_tokens": 2,
        "cached_tokens": 1,
        "cost_usd": 0.25,
        "prompt_token_ids": [1, 2, 3],
        "completion_token_ids": [4, 5],
        "logprobs": [-0.5, -1.5],
    }


def test_of_branches_it_has_the_settled_one_and_the_cost_of_all(runs):
    [document] = documents(runs["branched"])
    [_, reply] = document["steps"]
    assert reply["message"] == doubling(3)
    assert document["final_metrics"]["total_prompt_tokens"] == 3 * reply["metrics"]["prompt_tokens"]
    assert "branches" in document["notes"]


def test_native_calls_are_paired_with_their_results(runs):
    [document] = documents(runs["native"])
    assert "bash" in [each["function"]["name"] for each in document["agent"]["tool_definitions"]]
    broken, two = document["steps"][1:3]
    assert broken["tool_calls"][0]["arguments"] == {}
    results = two["observation"]["results"]
    assert [r["source_call_id"] for r in results] == [c["tool_call_id"] for c in two["tool_calls"]]
    assert "one" in results[0]["content"]


def test_calls_in_text_are_listed_too(runs):
    step = documents(runs["text"])[0]["steps"][1]
    commands = [each["arguments"]["command"].strip() for each in step["tool_calls"]]
    assert commands == ["echo one", GREET]
    assert "one" in step["observation"]["results"][0]["content"]


def test_an_agent_that_never_called_the_model_has_a_step_without_a_call(runs):
    [document] = documents(runs["idle"])
    assert (document["steps"][-1]["llm_call_count"], document["steps"][-1]["message"]) == (0, "")
    assert document["extra"]["runback"]["passed"] is False


def test_unscored_episodes_are_exported_and_come_back_unscored(runs, tmp_path):
    done = command("export", runs["unscored"], "--format", "atif", "--out", tmp_path / "atif")
    assert done.stdout == "Files: 4\nTasks: 4\nEpisodes read: 4\nUnscored episodes: 3\n"
    assert [len(each["steps"]) for each in documents(runs["unscored"])] == [2, 3, 3, 1]
    [summary] = runback.import_traces(tmp_path / "atif", out=tmp_path / "back").values()
    assert (summary.solved, summary.failures) == (1, {})
    assert summary.faults == {"the provider is down": 2, "the run stopped first": 1}


def test_two_runs_come_back_as_two_arms(runs, tmp_path):
    runback.export([runs["sampled"], runs["branched"]], format="atif", out=tmp_path / "atif")
    back = runback.import_traces(tmp_path / "atif", out=tmp_path / "back")
    assert [str(run.relative_to(tmp_path / "back")) for run in back] == [
        "1-runback-scripted-auto/1",
        "2-runback-scripted-best-of-n/1",
    ]


def test_any_task_id_gives_a_safe_name_of_its_own(tmp_path):
    tasks = [replace(DOUBLE, id=id) for id in ODD_IDS]
    run, out = tmp_path / "run", tmp_path / "deep/down/atif"
    runback.run(tasks, model=Scripted(sampled), out=run, progress=False)
    runback.export(run, format="atif", out=out)
    names = ["up", "a-b", "a-b", "A-B", "unnamed", "unnamed", "unnamed"]
    assert list(files_in(tmp_path / "deep")) == [
        f"down/atif/{number:06}-{name}.json" for number, name in enumerate(names, 1)
    ]
    runback.import_traces(out, out=tmp_path / "back")
    assert [episode.task_id for episode in episodes(tmp_path / "back")] == ODD_IDS


def test_it_replaces_an_earlier_export_and_nothing_else(runs, tmp_path):
    out = tmp_path / "atif"
    runback.export(runs["refined"], format="atif", out=out)
    runback.export(runs["sampled"], format="atif", out=out)
    assert list(before := files_in(tmp_path)) == ["atif/000001-double.json"]

    with pytest.raises(BadInput, match="not a run's folder"):
        runback.export([runs["refined"], tmp_path], format="atif", out=out)
    with pytest.raises(BadInput, match="for tokens"):
        runback.export(runs["refined"], format="atif", out=out, reward="pass-fail")
    with pytest.raises(BadInput, match="Not a directory"):
        runback.export(runs["refined"], format="atif", out=out / "000001-double.json")
    assert files_in(tmp_path) == before

    (out / "theirs.json").write_text('{"schema_version":"ATIF-v1.8"}')
    before = files_in(tmp_path)
    refused = command("export", runs["refined"], "--format", "atif", "--out", out)
    assert_refused(refused, 2, "is no earlier export")
    assert files_in(tmp_path) == before
