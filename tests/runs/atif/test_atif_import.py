"""Other agents' traces as a run, and what the commands make of it."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import runback
from runback import BadInput, Message, Scripted, ToolCall
from runback.runs.atif import files
from runback.runs.episode import Episode
from runback.runs.folder import open_to_read
from tests.support.command import assert_refused, newer_python
from tests.support.command import runback as command
from tests.support.evolving import files_in, plus_tasks, right, wrong
from tests.support.methods import text_of
from tests.support.optimizing import annotator, failing_run
from tests.support.public import public
from tests.support.tasks import write_rows

JOB = """
import sys
from pathlib import Path
from harbor.models.agent.context import AgentContext
from harbor.models.trial.config import TaskConfig, TrialConfig
from harbor.models.trial.paths import TrialPaths
from harbor.models.trial.result import *

def trial(name, rewards, raised=None, ends=True, **more):
    task = TaskConfig(path=Path("tasks", name))
    config = TrialConfig(task=task, trial_name=f"{name}__x")
    paths = TrialPaths(Path(sys.argv[1], config.trial_name))
    paths.mkdir()
    paths.config_path.write_text(config.model_dump_json())
    paths.test_stdout_path.write_text("hello.txt is missing")
    result = TrialResult(
        task_name=f"org/{name}", trial_name=config.trial_name, trial_uri="", task_checksum="",
        task_id=task.get_task_id(), config=config,
        agent_info=AgentInfo(name="a", version="1", model_info=ModelInfo(name="m", provider="p")),
        verifier_result=rewards and VerifierResult(rewards=rewards),
        exception_info=raised and ExceptionInfo.from_exception(type(raised, (Exception,), {})()),
        **more,
    )
    if ends:
        paths.result_path.write_text(result.model_dump_json())

trial("passes", {"reward": 1}, agent_result=AgentContext(n_input_tokens=70, cost_usd=0.5))
trial("partly", {"style": 1, "tests": 0.5})
trial("slow", {"reward": 0}, "AgentTimeoutError")
trial("throttled", {"reward": 0}, "ApiRateLimitError")
trial("unbuilt", None, "SandboxBuildFailedError")
trial("running", None, ends=False)
trial("killed", {"reward": 0})
trial("staged", {"reward": 1}, step_results=[StepResult(step_name=n) for n in ("two", "one")])
"""


def document(*replies: str | dict, task="Greet.", **more) -> dict:
    said = [{"message": each} if isinstance(each, str) else each for each in replies]
    steps = [{"source": "user", "message": task}, *({"source": "agent"} | each for each in said)]
    numbered = [step | {"step_id": number} for number, step in enumerate(steps, 1)]
    agent = {"name": "theirs", "version": "1", "model_name": "m"}
    return {"schema_version": "ATIF-v1.8", "agent": agent, "steps": numbered} | more


def delegating(**reference) -> dict:
    return {
        "message": "Go.",
        "observation": {"results": [{"subagent_trajectory_ref": [reference]}]},
    }


def write(folder: Path, contents: dict) -> Path:
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def imported(paths, out: Path, **options) -> dict[str, Episode]:
    runback.import_traces(paths, out=out, **options)
    with open_to_read(out) as journal:
        return {episode.task_id: episode for episode in journal.episodes(Episode)}


def replies_in(episode: Episode) -> list[str]:
    return [step.messages[0].content for step in episode.steps if step.is_reply]


def test_harbors_own_samples(tmp_path):
    found = imported(sorted(public("atif").glob("*/*.json")), tmp_path / "run")
    assert {name: (e.steps[-1].turn, e.usage.calls) for name, e in found.items()} == {
        "hello-world": (2, 2),
        "hello-world.trajectory.no_function_calling": (2, 2),
        "hello-world-context-summarization": (7, 10),
        "hello-world-context-summarization-linear-history": (7, 7),
        "hello-world-invalid-json": (4, 4),
        "hello-world-timeout": (3, 3),
    }
    assert {episode.status for episode in found.values()} == {"unscored"}
    assert found["hello-world"].steps[0].messages[-1].content.startswith("Create a file called")
    summarised = found["hello-world-context-summarization"]
    continued = found["hello-world-context-summarization-linear-history"]
    assert summarised.usage.input_tokens == continued.usage.input_tokens == 7802
    assert [aside.role.rpartition("-")[2] for aside in summarised.asides.values()] == [
        "summary",
        "questions",
        "answers",
    ]
    assert "parsing" in found["hello-world-invalid-json"].steps[1].messages[1].content


def test_a_job_that_harbors_models_wrote(tmp_path, caplog):
    job = tmp_path / "job"
    subprocess.run([newer_python(), "-c", JOB, job], check=True)
    claim = {"format_version": 1, "task_id": "x", "passed": True, "status": "passed", "plan": ""}
    claim |= {"method": "", "oracle_assisted": False, "in_a_world": True, "model_calls": 1}
    claimed = document("Hi.", extra={"runback": claim | {"verdict": {"status": "passed"}}})
    write(job, {f"{name}__x/agent/trajectory.json": document("Hi.") for name in ("passes", "slow")})
    write(job, {f"{name}__x/agent/trajectory.json": claimed for name in ("partly", "running")})
    write(job, {f"staged__x/steps/{n}/agent/trajectory.json": document(n) for n in ("one", "two")})
    write(job, {"killed__x/agent/trajectory.json": '{"ag', "result.json": {"n_total_trials": 8}})
    write(job, {"passes__x/artifacts/other.json": document("Not a trace of this job.")})

    found = imported(job, tmp_path / "run")
    assert {name: episode.fault or episode.status for name, episode in found.items()} == {
        "org/passes": "passed",
        "org/partly": "wrong_answer",
        "org/slow": "wrong_answer",
        "org/throttled": "the trial ended in ApiRateLimitError",
        "org/unbuilt": "the trial ended in SandboxBuildFailedError",
        "running": "the trial did not end",
        "org/killed": "wrong_answer",
        "org/staged": "passed",
    }
    partly = found["org/partly"].verdict
    assert (partly.reward, partly.output) == (0.5, "hello.txt is missing")
    assert (found["org/passes"].usage.cost, found["org/slow"].step.ending) == (0.5, "time")
    assert replies_in(found["org/staged"]) == ["two", "one"]
    assert "kept without its steps" in caplog.text


@pytest.fixture
def traces(tmp_path) -> Path:
    """The same mistakes as in `failing_run`, but for one, and their results."""
    replies = {k: [right(k), wrong(k), wrong(k).replace("-", "*")][k % 3] for k in range(100, 106)}
    write(tmp_path / "traces", {f"plus/{k}.json": document(r) for k, r in replies.items()})
    rows = [{"task_id": f"plus/{k}", "passed": k % 3 == 0} for k in range(100, 106)]
    write_rows(tmp_path / "results.jsonl", rows)
    return tmp_path / "traces"


@pytest.fixture
def theirs(traces, tmp_path) -> Path:
    runback.import_traces(traces, out=tmp_path / "theirs", results=tmp_path / "results.jsonl")
    return tmp_path / "theirs"


def test_the_command_says_how_to_give_results_and_takes_them(traces, tmp_path):
    bare = command("import", traces, "--out", tmp_path / "bare")
    assert (bare.returncode, "give --results, for the task ids plus/100" in bare.stderr) == (
        0,
        True,
    )
    out, results = tmp_path / "run", ("--results", tmp_path / "results.jsonl")
    done = command("import", traces, "--out", out, *results)
    assert (done.stderr, "Solved      2 of 6" in done.stdout) == ("", True)
    summary = json.loads((out / "summary.json").read_text())
    assert [summary[name] for name in ("tasks", "solved", "unscored")] == [6, 2, 0]
    before = files_in(out)
    assert_refused(command("import", traces, "--out", out), 2, "choose another --out")
    assert files_in(out) == before


def test_it_is_compared_and_its_failures_are_named(theirs, tmp_path):
    comparison = runback.compare(failing_run(tmp_path), theirs)
    assert (comparison.paired_tasks, comparison.contrasts[0].difference) == (6, 0)
    assert [each for each in comparison.warnings if not each.startswith("spending")] == [
        "budgets are unknown, and tasks paired by id alone, in the imported theirs"
    ]
    model = Scripted(lambda request: annotator(text_of(request)))
    found = runback.taxonomy(theirs, model=model, annotators=2, progress=False)
    assert {code.name for code in found.codes} == {"subtracts", "multiplies"}


def test_what_needs_a_played_run_refuses_and_changes_nothing(theirs, tmp_path):
    def rows():
        with closing(sqlite3.connect(theirs / "journal.sqlite")) as journal:
            return list(journal.iterdump())

    model, tasks, before = Scripted(str), plus_tasks(tmp_path, 6), rows()
    for work in (
        lambda: runback.replay(theirs),
        lambda: runback.run(tasks, model=model, out=theirs, progress=False),
        lambda: runback.export(theirs, format="sft", out=tmp_path / "out"),
        lambda: runback.export(theirs, format="atif", out=tmp_path / "out"),
        lambda: runback.lab.attribute(theirs, model=model, out=tmp_path / "out"),
    ):
        with pytest.raises(BadInput, match="holds imported traces"):
            work()
    assert rows() == before


def test_several_traces_of_a_task_become_repeats_that_compare_pools(theirs, traces, tmp_path):
    def trial(task, reward):
        result = {"trial_name": "t", "task_name": task, "agent_info": {"name": "a"}}
        return result | {"verifier_result": {"rewards": {"reward": reward}}}

    rewards = [("plus/100", 1), ("plus/100", 0), ("plus/101", 1), ("plus/101", 1)]
    job = write(tmp_path / "job", {f"{n}/result.json": trial(*r) for n, r in enumerate(rewards)})
    runs = runback.import_traces(job, out=(out := tmp_path / "repeats"))
    assert {run.name: summary.solved for run, summary in runs.items()} == {"1": 2, "2": 1}
    arm = runback.compare(theirs, out).arms[1]
    assert (arm.repeats, arm.solve_rate) == (2, 0.75)
    with pytest.raises(BadInput, match="one result and 2 traces"):
        runback.import_traces(job, out=tmp_path / "other", results={"plus/100": True})


def test_results_are_passes_or_rewards_and_a_missing_one_is_no_failure(traces, tmp_path, caplog):
    results = {"plus/100": True, "plus/101": 0.5, "plus/102": 1, "plus/103": None, "typo": False}
    found = imported(traces, tmp_path / "run", results=results)
    assert [each.passed for each in found.values()] == [True, False, True, None, None, None]
    assert "for no trace: typo" in caplog.text


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([{"task_id": "other", "passed": True}], "whose ids are plus/100"),
        ([{"task_id": "plus/100", "score": 1}], "line 1: a result needs"),
        ([{"task_id": "plus/100", "passed": "no"}], "line 1: Expected `bool"),
        ([{"task_id": "plus/100", "reward": float("nan")}], "line 1: Expected `float`"),
        ([{"task_id": "plus/100", "passed": True}] * 2, "line 2: 'plus/100' has a result"),
    ],
)
def test_bad_results(traces, tmp_path, rows, words):
    with pytest.raises(BadInput, match=words):
        imported(traces, tmp_path / "run", results=write_rows(tmp_path / "bad.jsonl", rows))


def test_parts_and_subagents_are_joined_and_copied_context_is_no_turn(tmp_path):
    copied = {"message": "First.", "is_copied_context": True}
    inner = document("Inner.", task="Look.", trajectory_id="inner")
    first = document(
        "First.",
        delegating(trajectory_id="inner"),
        subagent_trajectories=[inner],
        continued_trajectory_ref="more/second.json",
    )
    second = document(copied, delegating(trajectory_path="../helper.json"), "Last.")
    contents = {"a.json": first, "more/second.json": second, "helper.json": document("Helped.")}
    [episode] = imported(write(tmp_path / "in", contents), tmp_path / "run").values()
    assert (replies_in(episode), episode.usage.calls) == (["First.", "Go.", "Go.", "Last."], 6)
    asked = [(aside.prompt, *aside.replies) for aside in episode.asides.values()]
    assert asked == [("Look.", "Inner."), ("Greet.", "Helped.")]


def test_no_reference_or_link_leads_outside_the_folder(tmp_path, caplog):
    outside = write(tmp_path, {"outside.json": document("SECRET")}) / "outside.json"
    ways = [
        "../outside.json",
        str(outside),
        "link.json",
        "up/outside.json",
        "pipe",
        "\0",
        "x" * 999,
    ]
    contents = {
        f"{number}.json": document(delegating(trajectory_path=way), continued_trajectory_ref=way)
        for number, way in enumerate(ways)
    }
    folder = write(tmp_path / "in", contents)
    (folder / "link.json").symlink_to(outside)
    (folder / "up").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe")
    assert len(imported(folder, tmp_path / "run")) == caplog.text.count("refers to") == len(ways)
    assert not any(b"SECRET" in content for content in files_in(tmp_path / "run").values())


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ({"a.json": '{"agent": '}, "a.json is not valid JSON: .* line 1"),
        ({"a.json": "[" * 100_000}, "a.json is nested too deeply"),
        ({"a.json": {"other": 1}}, "holds no ATIF file"),
        ({"a.json": document(steps=[])}, "a.json: .* length >= 1 - at `steps`"),
        ({"a.json": document({"message": 1})}, r"at `steps\[1\].message`"),
        ({"a.json": document(schema_version="ATIF-v2.0")}, "only ATIF-v1"),
        ({"a.json": document(extra={"runback": {"format_version": 2}})}, "upgrade runback"),
        ({"a.json": document("x" * 300_000)}, "a.json is over"),
        (
            {f"{a}.json": document(continued_trajectory_ref=f"{b}.json") for a, b in ("ab", "ba")},
            "circle of references",
        ),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, monkeypatch, contents, words):
    monkeypatch.setattr(files, "LARGEST_FILE", 200_000)
    with pytest.raises(BadInput, match=words):
        runback.import_traces(write(tmp_path / "in", contents), out=tmp_path / "run")
    assert os.listdir(tmp_path) == ["in"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_other_writers_leave_them(tmp_path, encoding):
    parts = [{"type": "text", "text": "é \ud83d"}, {"type": "image", "source": {"path": "a.png"}}]
    metrics = {"prompt_tokens": 7.0, "cost_usd": float("nan"), "logprobs": [float("-inf")]}
    text = json.dumps(document({"message": parts, "metrics": metrics, "new": 1}), indent=1)
    folder = write(tmp_path / "in", {"task/agent/trajectory.json": text.encode(encoding)})
    episode = imported(folder, tmp_path / "run")["task"]
    assert (replies_in(episode), episode.usage.input_tokens) == (["é ?\n[image]"], 7)


TEXTS = st.text() | st.sampled_from(["null", "true", "1"])
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)
CALLS = st.lists(st.tuples(TEXTS, st.dictionaries(TEXTS, VALUES, max_size=2), TEXTS), max_size=2)
TURNS = st.lists(st.tuples(TEXTS, CALLS, st.integers(0, 10**6)), min_size=1, max_size=4)


def steps_for(turns) -> list[dict]:
    return [
        {
            "message": text,
            "tool_calls": [
                {"tool_call_id": f"c{n}", "function_name": name, "arguments": arguments}
                for n, (name, arguments, _) in enumerate(calls)
            ],
            "observation": {
                "results": [
                    {"source_call_id": f"c{n}", "content": seen}
                    for n, (*_, seen) in enumerate(calls)
                ]
            },
            "metrics": {"prompt_tokens": tokens},
        }
        for text, calls, tokens in turns
    ]


@settings(max_examples=40)
@given(task=TEXTS, turns=TURNS)
def test_any_trajectory_keeps_its_words_calls_and_tokens(tmp_path_factory, task, turns):
    folder = tmp_path_factory.mktemp("any")
    write(folder, {"t.json": document(*steps_for(turns), task=task)})
    episode = imported(folder / "t.json", folder / "run", results={"t": False})["t"]
    expected = [Message("user", task)]
    for text, calls, _ in turns:
        spelled = [(name, json.dumps(given, ensure_ascii=False)) for name, given, _ in calls]
        made = tuple(ToolCall(f"c{n}", *call) for n, call in enumerate(spelled))
        expected.append(Message("assistant", text, made))
        expected += [Message("tool", seen, call_id=f"c{n}") for n, (*_, seen) in enumerate(calls)]
    assert [m for step in episode.path_to(episode.settled) for m in step.messages] == expected
    assert episode.usage.input_tokens == sum(tokens for *_, tokens in turns)
    assert (len(episode.attempts), episode.passed) == (1, False)


def places_in(value):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from places_in(value[key])


@settings(max_examples=120)
@given(data=st.data())
def test_any_damage_is_read_or_refused_and_never_scored(tmp_path_factory, data):
    steps = (
        *steps_for([("Hi.", [("bash", {"command": "ls"}, "a")], 5)]),
        delegating(trajectory_id="i"),
    )
    inner = document("Inner.", trajectory_id="i")
    damaged = document(*steps, subagent_trajectories=[inner], continued_trajectory_ref="t.json")
    places = list(places_in(damaged))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    if data.draw(st.booleans()):
        holder[key] = data.draw(VALUES)
    else:
        del holder[key]
    folder = write(tmp_path_factory.mktemp("damaged"), {"t.json": damaged})
    try:
        found = imported(folder / "t.json", folder / "run")
    except BadInput as refusal:
        assert "t.json" in str(refusal)
    else:
        assert found["t"].status == "unscored"
