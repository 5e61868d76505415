"""Tasks of every kind as Gymnasium environments."""

import itertools
import json
import threading
import warnings
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from msgspec.structs import replace

import runback
from runback import BadInput, RunbackError, as_gymnasium
from runback.kinds import World, Written
from runback.tasks.bash.problem import BashProblem
from runback.tasks.bfcl.match import Expected
from runback.tasks.bfcl.problem import BfclProblem
from runback.tasks.bfcl.schema import as_tool
from runback.tasks.formats.detect import read_problem
from runback.tasks.formats.rows import Row
from runback.tasks.kinds import STORED
from runback.tasks.problem import WorldProblem
from tests.support import worlds
from tests.support.plugins import unplugged  # noqa: F401
from tests.support.tasks import ADD, code


def first(name):
    return runback.load_tasks(name, limit=1).problems[0]


def row(**fields):
    return read_problem(Row("a row", fields))


class Parrot(Written):
    name = "parrot"

    async def judge(self, test, answer, execute):
        return answer == test


class Switch(World):
    name = "switch"
    tools = (runback.Tool("flip", "Flip it.", {"type": "object"}),)

    async def act(self, state, tool, arguments, execute):
        return not state, "Click."

    async def judge(self, test, state, execute):
        return state == test


FLIP = {"tool": "flip", "arguments": {}}
ADDS = {"prompt": "Add.", "entry_point": "add", "reference": ADD.reference}
KINDS = {
    "function": lambda: ADD,
    "suite": lambda: runback.task(
        "suite", framework="pytest", tests="def test_add():\n    assert add(1, 2) == 3", **ADDS
    ),
    "stdio": lambda: runback.task(
        "echo", prompt="Echo.", tests=[{"input": "a", "output": "a"}], reference="print(input())"
    ),
    "call": lambda: row(
        problem_id=1,
        question="Add.",
        starter_code="def add(a, b):",
        solutions=json.dumps([ADD.reference]),
        input_output=json.dumps({"fn_name": "add", "inputs": [[1, 2]], "outputs": [3]}),
    ),
    "polyglot": lambda: row(
        task_id="JavaScript/0",
        entry_point="add",
        prompt="const add = (a, b) => {\n",
        declaration="const add = (a, b) => {\n",
        canonical_solution="  return a + b\n}\n",
        test="const testAdd = () => {\n  console.assert(add(1, 2) === 3)\n}\ntestAdd()\n",
    ),
    "answer": lambda: row(question="What is 6 times 7?", answer="42"),
    "instructions": lambda: row(
        query="Greet me.",
        instructions=[{"text": "Shout.", "checkers": ["evaluate = str.isupper"]}],
        reference="HELLO",
    ),
    "terminal": lambda: first("starter-terminal"),
    "bash": lambda: BashProblem(id="bash", query="Make a file a.", gold="touch a", setup=""),
    "sql": lambda: first("starter-sql"),
    "repository": lambda: first("starter-repository"),
    "tools": lambda: first("starter-tools"),
    "bfcl": lambda: BfclProblem(
        id="bfcl", prompt="Ring.", tools=(as_tool("ring", "", {}),), wanted=(Expected("ring", {}),)
    ),
    "gym": lambda: runback.gym_task("Corridor-v0", reference=["go east"] * 2),
    "own": lambda: runback.task("own", kind=Parrot, prompt="Say a.", tests=["a"], reference="a"),
    "own world": lambda: runback.task(
        "own world", kind=Switch, prompt="On.", state=False, tests=[True], reference=[FLIP]
    ),
}


def test_every_kind_is_tried():
    assert {type(make()) for make in KINDS.values()} == set(STORED.__args__)


def reference_replies(problem):
    actions = problem.reference_actions() if isinstance(problem, WorldProblem) else ()
    for action in actions:
        written = json.dumps({"name": action.tool, "arguments": action.arguments})
        yield f"```json\n{written}\n```" if action.tool else action.arguments["text"]
    yield problem.reference_reply or "Done."


def outcome(env, replies):
    env.reset()
    for reply in replies:
        _, reward, terminated, truncated, info = env.step(reply)
        assert not truncated
        if terminated:
            return reward, info["is_success"]
        assert reward == 0
    raise AssertionError("the episode did not end")


@pytest.mark.parametrize("kind", KINDS)
def test_it_passes_the_checker_and_rewards_the_reference_alone(kind):
    problem = KINDS[kind]()
    if kind == "terminal":  # Its reference is a folder that only a run hands to the oracle.
        replies = ["```bash\necho hello world > hello.txt\n```", "Done."]
    else:
        replies = [*reference_replies(problem)]
    with closing(as_gymnasium([problem], turns=4)) as env:
        with warnings.catch_warnings(action="error"):
            check_env(env, skip_render_check=True)
        assert outcome(env, replies) == (1, True)
        reward, passed = outcome(env, ["I give up."] * 4)
        assert not passed
        assert reward < 1


def test_the_caller_is_told_what_a_model_would_be(tmp_path):
    replies = [code("def add(a, b):\n    return 0"), code(ADD.reference)]
    model = worlds.saying(*replies)
    worlds.played(tmp_path, [ADD], model)
    with closing(as_gymnasium([ADD])) as env:
        seen = [env.reset()[0], env.step(replies[0])[0]]
        info = {"task_id": "add", "is_success": True, "status": "passed"}
        assert env.step(replies[1]) == ("", 1, True, False, info)
    assert seen == [m.content for m in model.requests[-1].messages if m.role == "user"]


def test_the_seed_draws_the_task_and_an_option_names_it():
    with closing(as_gymnasium("starter-tools")) as env:
        drawn = [env.reset(seed=seed)[1]["task_id"] for seed in (1, 2, 3, 1)]
        assert drawn[0] == drawn[3]
        assert len(set(drawn)) > 1
        assert "Ship order A2" in env.reset(options={"task_id": "depot/ship"})[0]


def test_idling_does_not_beat_winning_where_each_move_costs():
    cliff = runback.gym_task("CliffWalking-v1", id="0", threshold=-13)
    with closing(as_gymnasium([cliff], turns=13, render_mode=None)) as env:
        for replies, reward in [("0" + "1" * 11 + "2", 1), ("?" * 13, 0)]:
            env.reset(options={"task_id": 0})
            assert [env.step(reply) for reply in replies][-1][1:3] == (reward, True)


def test_a_reset_leaves_nothing_of_the_episode_before():
    with closing(as_gymnasium([first("starter-terminal")])) as env:
        env.reset()
        assert "left" in env.step("```bash\ntouch /tmp/left; ls /tmp\n```")[0]
        env.reset()
        assert "left" not in env.step("```bash\nls /tmp\n```")[0]


def test_the_callers_own_time_is_not_the_episodes(monkeypatch):
    days = itertools.count(step=86_400)
    monkeypatch.setattr("runback.core.calling.time", SimpleNamespace(monotonic=days.__next__))
    with closing(as_gymnasium([replace(first("starter-terminal"), seconds=600)])) as env:
        env.reset()
        assert not env.step("```bash\ntrue\n```")[2]


def test_the_snapshots_of_past_episodes_are_deleted(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with closing(as_gymnasium([first("starter-terminal")])) as env:
        env.reset()
        env.step("```bash\ntouch old\n```")
        assert (old := [*tmp_path.glob("*/snap-*")])
        env.reset()
        assert not any(path.exists() for path in old)
    assert not [*tmp_path.iterdir()]


def test_a_fault_is_raised_and_the_next_episode_works():
    broken = replace(ADD, id="broken", tests="def check(candidate):\n    assert undefined\n")
    with closing(as_gymnasium([broken, ADD])) as env:
        env.reset(options={"task_id": "broken"})
        with pytest.raises(RunbackError, match="undefined"):
            env.step(code(ADD.reference))
        env.reset(options={"task_id": "add"})
        assert env.step(code(ADD.reference))[1] == 1


def test_misuse_is_named_and_costs_no_episode():
    with closing(as_gymnasium([ADD])) as env:
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step("")
        env.reset()
        for misuse, cause in [
            (partial(env.step, 1), "is text"),
            (partial(env.reset, options={"task": "add"}), "task_id"),
            (partial(env.reset, options={"task_id": "sub"}), "no task"),
            (partial(as_gymnasium, [ADD], turns=0), "turns"),
        ]:
            with pytest.raises(BadInput, match=cause):
                misuse()
        assert env.step(code(ADD.reference) + "\ud800")[1] == 1
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step("")


def test_closing_ends_its_thread_and_it_can_start_again():
    before, env = set(threading.enumerate()), as_gymnasium([ADD])
    for _ in range(2):
        env.reset()
        env.close()
        env.close()
        assert not [thread for thread in set(threading.enumerate()) - before if thread.daemon]


@pytest.mark.parametrize(
    "mode",
    [
        {},
        {
            "vectorization_mode": "async",
            "vector_kwargs": {"context": "spawn", "shared_memory": False},
        },
    ],
    ids=["sync", "async"],
)
def test_it_can_be_registered_and_vectorised(mode):
    spec = gymnasium.envs.registration.EnvSpec(
        "Add-v0", "runback:as_gymnasium", kwargs={"tasks": [ADD], "turns": 1}
    )
    with closing(gymnasium.make_vec(spec, 2, **mode)) as envs:
        assert all("def add" in prompt for prompt in envs.reset(seed=0)[0])
        assert list(envs.step((code(ADD.reference), "No."))[1]) == [1, 0]


def test_shared_memory_is_refused_with_the_remedy():
    with pytest.raises(ValueError, match="shared_memory=False"):
        gymnasium.vector.AsyncVectorEnv([partial(as_gymnasium, [ADD])])
