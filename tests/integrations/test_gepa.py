"""The adapter under the real `gepa.optimize`."""

import gepa
import pytest

import runback
from runback import BadInput, Halt, ModelFault, Price, Scripted
from runback.integrations.gepa import Adapter
from tests.support.evolving import HINT, needing_the_hint, number_in, plus_tasks, right, wrong
from tests.support.harbor import GREET, harbor_task
from tests.support.tasks import MARKER, code
from tests.support.worlds import call, saying

HIDDEN_CALL = f"plus_100({len(MARKER)})"
SEED = {"system": "Write Python."}


def optimized(adapter, heard: list[str], **options):
    def reflect(prompt: str) -> str:
        heard.append(prompt)
        return f"```\n{HINT}\n```"

    ids = adapter.task_ids
    return gepa.optimize(
        SEED, ids[:3], ids[3:], adapter, reflection_lm=reflect, max_metric_calls=12, **options
    )


def test_gepa_finds_the_prompt_from_the_visible_failures(tmp_path):
    model, heard = Scripted(needing_the_hint), []
    with Adapter(plus_tasks(tmp_path, 7), model=model, turns=1) as adapter:
        result = optimized(adapter, heard, run_dir=str(tmp_path / "gepa"))
    assert (result.best_candidate, result.val_aggregate_scores) == ({"system": HINT}, [0.25, 1.0])
    assert "return x - 101" in heard[0]
    assert "plus_101(1)" in heard[0].partition("It failed.")[2]
    assert adapter.usage.calls == len(model.requests) == result.total_metric_calls


@pytest.mark.parametrize(("disclose", "is_told"), [("verdict", False), ("tests", True)])
def test_hidden_tests_reach_the_reflection_only_if_asked(tmp_path, caplog, disclose, is_told):
    def fitting_the_example(request):
        return code(f"def plus_{(k := number_in(request))}(x):\n    return {k + 1}")

    model, heard = Scripted(fitting_the_example), []
    with Adapter(plus_tasks(tmp_path, 5), model=model, disclose=disclose) as adapter:
        optimized(adapter, heard, run_dir=str(tmp_path / "gepa"))
    assert "It failed" in heard[0]
    assert (HIDDEN_CALL in "".join(heard), "oracle-assisted" in caplog.text) == (is_told, is_told)
    kept = [path.read_bytes() for path in (tmp_path / "gepa").rglob("*") if path.is_file()]
    assert kept and (is_told or HIDDEN_CALL.encode() not in b"".join(kept))


def test_a_fault_is_tried_again_without_paying_twice(tmp_path):
    faults = [ModelFault("busy")] * 2

    def flaky(request):
        if len(request.messages) == 2:
            return wrong(100)
        if faults:
            raise faults.pop()
        return right(100)

    with Adapter(plus_tasks(tmp_path, 1), model=(model := Scripted(flaky))) as adapter:
        assert adapter.evaluate(["plus/100"] * 2, SEED).scores == [1, 1]
    assert [len(request.messages) for request in model.requests] == [2, 4, 4, 4]


def test_a_lasting_fault_stops_the_search_and_is_never_a_score(tmp_path):
    def down_for_the_better_prompt(request):
        if request.messages[0].content == HINT:
            raise ModelFault("the provider is down")
        return needing_the_hint(request)

    tasks, model = plus_tasks(tmp_path, 7), Scripted(down_for_the_better_prompt)
    with Adapter(tasks, model=model, turns=1) as adapter, pytest.raises(Halt, match="is down"):
        optimized(adapter, [], run_dir=str(tmp_path / "gepa"))
    with Adapter(tasks, model=Scripted(needing_the_hint), turns=1) as adapter:
        assert (
            optimized(adapter, [], run_dir=str(tmp_path / "gepa")).best_candidate["system"] == HINT
        )


def test_the_cap_on_cost_holds_over_all_batches(tmp_path):
    model, sampling = Scripted(needing_the_hint), runback.Sampling(max_tokens=50)
    options = {"price": Price(1000, 1000), "max_cost": 1, "sampling": sampling, "turns": 1}
    adapter = Adapter(plus_tasks(tmp_path, 1), model=model, **options)
    with adapter, pytest.raises(Halt, match="could not be scored"):
        for _ in range(50):
            adapter.evaluate(adapter.task_ids, SEED)
    assert adapter.usage.calls > 1
    assert adapter.usage.cost <= 1


def test_an_agent_in_a_workspace_under_several_texts(tmp_path):
    model = saying(call("bash", command=f"{GREET}; echo $((6 * 7))"))
    with Adapter(harbor_task(tmp_path / "task"), model=model, system="Fixed.") as adapter:
        for _ in range(2):
            batch = adapter.evaluate(["task"], candidate := {"a": "One.", "b": "Two."}, True)
            assert batch.scores == [1]
    assert model.requests[0].messages[0].content == "Fixed.\n\nOne.\n\nTwo."
    [record] = adapter.make_reflective_dataset(candidate, batch, ["b"])["b"]
    assert "42" in record["Generated Outputs"]


def test_bad_input():
    with pytest.raises(BadInput, match="verdict or tests"):
        Adapter("starter", model="oracle", disclose="all")
    with pytest.raises(BadInput, match="writes its own prompts"):
        Adapter("starter-terminal", model=Scripted(str), agent="true")
    with Adapter("starter", model="oracle", limit=1, sandbox=7) as adapter:
        with pytest.raises(BadInput, match="`task_ids`, and a FunctionProblem is not"):
            adapter.evaluate(runback.load_tasks("starter", limit=1), SEED)
        with pytest.raises(BadInput, match="`sandbox` is a URL"):
            adapter.evaluate(adapter.task_ids, SEED)
    with pytest.raises(BadInput, match="closed"):
        adapter.evaluate(adapter.task_ids, SEED)
