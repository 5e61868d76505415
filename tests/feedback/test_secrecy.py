"""A marker in hidden tests and references reaches a prompt only if the run says that it may."""

import json

import pytest

import runback
from runback import Scripted
from runback.feedback.catalogue import CHANNELS, SHELF, channel_named
from runback.tasks.problem import WorldProblem
from tests.support.marked import FUNCTION, KINDS, NOSY, NOSY_FUNCTION, problem_of
from tests.support.tasks import MARKER, code


def gossip(request):
    """In words of its own, or it would be dismissed as an echo before any masking."""
    secret = MARKER if MARKER in request.messages[0].content else "something"
    return f"What: they overlooked {secret} entirely, which matters a great deal here."


@pytest.fixture(params=KINDS)
def prompts(request, tmp_path):
    """Every request to the model, and to a critic that passes on the marker if it sees it."""
    kind = request.param
    problem = problem_of(kind, tmp_path)
    in_a_world = isinstance(problem, WorldProblem)

    def pupil(request):
        has_acted = in_a_world and len(request.messages) % 4 == 3
        return "Done." if has_acted else NOSY.get(kind, NOSY_FUNCTION)

    def prompts(feedback, **options):
        model, critic = Scripted(pupil), Scripted(gossip, "gossip")
        channels = [each for each in map(channel_named, feedback) if not each.misfit(problem)]
        out = tmp_path / f"run{len([*tmp_path.glob('run*')])}"
        options = {"method": "refine"} | options
        options |= {"model": model, "critic": critic, "feedback": channels, "tool_calls": "text"}
        summary = runback.run([problem], out=out, turns=3, progress=False, **options)
        assert summary.unscored == 0
        assert runback.replay(out) == summary
        assert (
            json.loads((out / "summary.json").read_text())["oracle_assisted"]
            == summary.oracle_assisted
        )
        return summary.oracle_assisted, repr(model.requests), repr(critic.requests)

    prompts.in_a_world = in_a_world
    return prompts


def test_no_channel_that_is_not_assisted_tells_anyone_anything_hidden(prompts):
    shipped = CHANNELS | SHELF.plugged_in()
    usual = [channel_named(name) for name, kind in shipped.items() if not kind.interactive]
    feedback = [str(channel) for channel in usual if not channel.assisted]
    ways = [{"delivery": "history"}, {"delivery": "latest"}, {"method": "resample"}]
    if not prompts.in_a_world:
        ways[1:] = [{"delivery": "in-place"}, {"method": "friction", "settings": {"samples": 2}}]
    for options in ways:
        assisted, *told = prompts(feedback, **options)
        assert not assisted
        assert MARKER not in "".join(told)


def test_a_critic_that_knows_the_reference_cannot_pass_it_on(prompts):
    assisted, to_the_model, to_the_critic = prompts(["expert", "recode:4"])
    assert (assisted, MARKER in to_the_model, MARKER in to_the_critic) == (True, False, True)
    assert to_the_model.count("they overlooked [hidden] entirely") >= 2


@pytest.mark.parametrize("prompts", ["function", "suite", "program", "terminal"], indirect=True)
def test_full_coverage_does_show_it_and_says_so(prompts):
    assisted, to_the_model, _ = prompts(["tests:full"])
    assert (assisted, MARKER in to_the_model) == (True, True)


@pytest.mark.parametrize("method", ["refine", "resample", "best-of-n"])
def test_hidden_tests_have_no_say_in_which_answer_is_kept(tmp_path, method):
    """Two answers fail the example alike, and only one passes the hidden test."""
    task = runback.task("t", **FUNCTION)
    kept = []
    for sizes in (len(MARKER), 0), (0, len(MARKER)):
        replies = (code(f"def size(text):\n    return {size}") for size in sizes)
        pupil = Scripted(lambda request, replies=replies: next(replies))
        options = {"turns": 2} if method == "refine" else {"settings": {"n": 2}}
        options |= {"method": method, "feedback": "outcome,compile,tests,trace", "concurrency": 1}
        kept.append(runback.run([task], model=pupil, out=tmp_path / str(sizes), **options).solved)
    assert sorted(kept) == [0, 1]
