"""Whole runs: a real network, real gradients and the real sandbox."""

import math
import shutil

import pytest

import runback
from runback import BadInput, Halt, Sampling, Tuning
from runback.core.chat import Reply
from runback.core.journal import Journal
from runback.training.losses.catalogue import LOSSES
from tests.support.toy import BROKEN, RIGHT, WRONG, Course, lines_of, sevens, train


def rates(course):
    return [step["passed"] / step["rollouts"] for step in course.steps]


@pytest.mark.parametrize("loss", [each.name for each in LOSSES] + ["grpo:kl=0.01"])
def test_every_loss_teaches(model, tmp_path, loss):
    course = train(model, tmp_path, loss=loss, steps=8, samples=16)
    assert rates(course)[0] < 0.6 and rates(course)[-1] > 0.85


@pytest.mark.parametrize("rank", [4, 0])
def test_the_result_is_measured_and_hf_loads_it(model, tmp_path, rank):
    not_seven = ["try: value = f()\nexcept Exception: value = 0\nassert value != 7"]
    others = [
        runback.task(f"t{n}", prompt=f"{n}.", entry_point="f", tests=not_seven) for n in (20, 21)
    ]
    held_out = {"sevens": sevens(3, 10), "others": others}
    options = {"held_out": held_out, "tuning": Tuning(rank=rank, learning_rate=0.02)}
    course = train(model, tmp_path / "out", steps=6, evaluate_every=4, **options)
    rows = lines_of(tmp_path / "out/evaluations.jsonl")
    assert [(r["step"], r["set"]) for r in rows] == [(n, s) for n in (0, 4, 6) for s in held_out]
    won, lost = course.summary.held_out.values()
    assert (lost.before, lost.after, lost.regressions) == (1, 0, ("t20", "t21"))
    assert (won.before, won.after, won.gains, won.regressions) == (0, 1, ("t10", "t11", "t12"), ())
    again = {"model": course.summary.model, "sampling": Sampling(temperature=0), "progress": False}
    assert runback.run(held_out["sevens"], out=tmp_path / "run", **again).solved == 3


def test_peft_loads_the_result_and_it_can_be_trained_further(model, tmp_path):
    from peft import AutoPeftModelForCausalLM

    first = train(model, tmp_path / "first", steps=6)
    loaded = AutoPeftModelForCausalLM.from_pretrained(tmp_path / "first/model")
    assert all(each.any() for name, each in loaded.named_parameters() if "lora_B" in name)
    second = train(first.summary.model, tmp_path / "second", tuning=Tuning(rank=32))
    assert rates(second)[0] > 0.8 > rates(first)[0] and second.summary.tuning.rank == 4


def test_it_learns_from_the_sampled_ids_alone_and_reads_their_prompt_once(model, tmp_path, taught):
    course = train(model, tmp_path)
    with Journal(tmp_path / "train.sqlite", writable=False) as journal:
        sampled = [reply.tokens for reply in journal.outcomes("model", Reply)]
    [[lesson]], [step] = taught, course.steps
    ids = sorted((example.prompt, example.completion) for *_, example in lesson)
    assert ids == sorted((each.prompt, each.completion) for each in sampled)
    assert all((example.advantage > 0) == (said == RIGHT) for _, said, example in lesson)
    distinct = len({said for _, said, _ in lesson})
    assert step["update"]["tokens"] == 16
    assert step["update"]["computed"] == len(sampled[0].prompt) + distinct


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "grpo:kl=0.1", "curriculum": True, "turns": 2},
        {"loss": "rlsd:refresh=3", "tuning": Tuning(rank=0, learning_rate=1e-3, epochs=2)},
        {"loop": "dagger:remembers=3", "partner": "oracle"},
    ],
    ids=["reference", "teacher", "remembered"],
)
def test_a_resume_is_exact(model, tmp_path, options):
    options = {"batch": 2, "held_out": 1, "tuning": Tuning(rank=4, learning_rate=3e-3)} | options
    whole = train(model, tmp_path / "whole", steps=5, **options)
    early = train(model, tmp_path / "parts", steps=2, **options).weights
    parts = train(model, tmp_path / "parts", steps=5, **options)
    assert early != parts.weights == whole.weights
    assert [s["update"] for s in parts.steps] == [s["update"] for s in whole.steps]
    # As a kill leaves it: steps in the journal that no checkpoint has, and half a checkpoint.
    (tmp_path / "parts/checkpoints/5").rename(tmp_path / "parts/checkpoints/.partial")
    shutil.rmtree(tmp_path / "parts/model")
    redone = train(model, tmp_path / "parts", steps=5, **options)
    assert (redone.weights, len(redone.steps)) == (whole.weights, 5)
    assert redone.summary.model_calls == parts.summary.model_calls


def test_a_resume_changes_nothing_but_the_steps(model, tmp_path):
    done = train(model, tmp_path, steps=2)
    assert train(model, tmp_path, steps=2).summary == done.summary
    with pytest.raises(BadInput, match="has had 2 steps"):
        train(model, tmp_path)
    with pytest.raises(BadInput, match="another course of training, with the samples 8"):
        train(model, tmp_path, steps=3, samples=4)
    with pytest.raises(BadInput, match="holds a course of training"):
        runback.replay(tmp_path)
    (tmp_path / "checkpoints/2/trainer.safetensors").write_bytes(b"torn")
    with pytest.raises(BadInput, match="checkpoints/2"):
        train(model, tmp_path, steps=3)


@pytest.mark.parametrize("epochs", [1, 3])
def test_what_is_not_finite_stops_the_run_and_spares_the_checkpoint(model, tmp_path, epochs):
    from safetensors.torch import load_file

    with pytest.raises(Halt, match=r"not finite at step 1: the last good .*checkpoints/0"):
        train(model, tmp_path, tuning=Tuning(learning_rate=1e30, epochs=epochs))
    kept = load_file(tmp_path / "checkpoints/0/adapter_model.safetensors")
    assert all(each.isfinite().all() for each in kept.values())
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("loss", ["grpo", "grpo:kl=0.1"])
def test_a_set_on_which_all_fail_is_reported_and_then_stops(model, tmp_path, caplog, loss):
    options = {"tasks": sevens(4, value=9), "steps": 11, "samples": 2, "loss": loss}
    with pytest.raises(Halt, match=r"nothing was learned.*easier tasks"):
        train(model, tmp_path, **options)
    assert "no rollout passed in the first 3 steps" in caplog.text
    assert [step["skipped"] for step in Course(None, tmp_path).steps] == [1] * 10
    assert train(model, tmp_path, **options).summary.steps == 11


def test_a_set_on_which_all_pass_is_reported(model, tmp_path, caplog):
    easy = runback.task(
        "easy", prompt="Write f.", entry_point="f", tests=["try: f()\nexcept Exception: pass"]
    )
    assert train(model, tmp_path, [easy]).summary.updates == 0
    assert "every rollout passed in the first step: try harder tasks" in caplog.text


BROKEN_TASK = runback.task("broken", prompt="Write f.", entry_point="f", tests=["assert f"])


def test_unscored_episodes_are_counted_and_left_out(model, tmp_path, taught, caplog):
    [step] = train(model, tmp_path, [BROKEN_TASK, *sevens(1)], batch=2).steps
    assert (step["rollouts"], step["unscored"], len(taught[0])) == (8, 8, 1)
    assert "never call" in caplog.text


def test_a_run_that_can_score_nothing_stops(model, tmp_path):
    with pytest.raises(Halt, match=r"no episode could be scored.*never call"):
        train(model, tmp_path, [BROKEN_TASK], steps=50, samples=2)
    assert len(Course(None, tmp_path).steps) == 2


def test_the_curriculum_turns_to_the_group_that_has_something_to_teach(model, tmp_path):
    tasks, slow = [*sevens(8, 10), *sevens(8, 20, value=9)], Tuning(learning_rate=1e-6)
    options = {"steps": 16, "samples": 16, "tuning": slow}
    course = train(model, tmp_path, tasks, curriculum=lambda id: id[1], **options)
    assert sum(step["skipped"] for step in course.steps) <= 5


def test_a_line_that_raised_is_blamed_in_the_tokens_that_hold_it(model, tmp_path, taught):
    train(model, tmp_path, reward="rltf", samples=16)
    extras = {said: example.extras for _, said, example in taught[0][0]}
    assert extras == {RIGHT: (), WRONG: (), BROKEN: (-0.3, 0)}


def test_a_teacher_is_told_what_the_model_was_not(model, tmp_path, taught):
    from transformers import AutoTokenizer

    train(model, tmp_path, loss="serl", samples=16)
    decode = AutoTokenizer.from_pretrained(model.removeprefix("hf:")).decode
    prompt, _, example = next(each for each in taught[0][0] if each[1] == BROKEN)
    assert "ZeroDivisionError" in decode(example.hinted) and "ZeroDivisionError" not in prompt


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": "openai:gpt-5"}, "cannot be trained"),
        ({"model": "oracle"}, "cannot be trained"),
        ({"model": runback.Scripted(str)}, "cannot be trained"),
        ({"model": "hf:/usr"}, "holds no model"),
        ({"held_out": sevens(2, 3)}, "are training tasks too"),
        ({"sampling": Sampling(temperature=0)}, "temperature 0"),
        ({"sampling": Sampling(extra={"top": 1})}, "bad extra fields"),
        ({"samples": 1}, "--samples 2"),
        ({"steps": 0}, "steps"),
        ({"batch": 10**6}, "episodes at most"),
        ({"reward": "luck"}, "unknown reward"),
        ({"loss": "grpo:clip=1"}, "unknown setting"),
        ({"loop": "rejection", "credit": "tree"}, "takes no --credit"),
        ({"loop": "experiential", "credit": "tree"}, "only --loop rl"),
        ({"loop": "dagger"}, "needs a teacher"),
        ({"loop": "ctrl", "partner": "oracle"}, "only be dagger's"),
        ({"partner": "openai:other"}, "no use for a --partner"),
        ({"loop": "mucode", "tasks": "starter-sql"}, "written answers"),
    ],
)
def test_bad_input_is_refused_before_any_work(model, tmp_path, options, words):
    with pytest.raises(BadInput, match=words):
        train(out=tmp_path / "out", **{"model": model} | options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("field", [{"rank": -1}, {"epochs": 0}, {"learning_rate": math.nan}])
def test_bad_tuning(field):
    with pytest.raises(BadInput, match=next(iter(field)).replace("_", " ")):
        Tuning(**field)


def test_an_adapter_whose_configuration_is_damaged_is_refused_by_that_files_name(model, tmp_path):
    adapter = train(model, tmp_path / "out").folder / "model"
    config = (file := adapter / "adapter_config.json").read_text()
    for text, words in [
        (f"{config},", "cannot read adapter_config.json"),
        ("{}", "adapter_config.json names no base model"),
        (config.replace('"LORA"', '"lora"'), r"adapter_config.json \(KeyError: 'lora'"),
    ]:
        file.write_text(text)
        with pytest.raises(BadInput, match=words):
            runback.run(sevens(1), model=f"hf:{adapter}", out=tmp_path / "run", progress=False)
