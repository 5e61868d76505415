"""An episode as a line of `results.jsonl`."""

from typing import Any

from runback.core.steps import Step
from runback.core.verdict import Verdict
from runback.runs.episode import Episode

_OF_A_TEST = ("name", "input", "expected", "actual", "error")


def result_row(episode: Episode) -> dict[str, Any]:
    step, verdict = episode.step, episode.verdict
    row: dict[str, Any] = {
        "task_id": episode.task_id,
        "passed": episode.passed,
        "status": episode.status,
        "turn": step and step.turn,
        "ended": step and step.ended,
        "answer": (verdict and verdict.answer) or (step and step.answer),
        "reward": verdict and verdict.reward,
        "failure": _failure(verdict) if verdict and not verdict.passed else None,
        "fault": episode.fault,
        "first_pass": episode.first_pass,
        "feedback_lost": [f"{note.channel}: {note.lost}" for note in episode.notes if note.lost],
        "model_calls": episode.usage.calls,
        "unparsed_replies": episode.unparsed,
        "input_tokens": episode.usage.input_tokens,
        "output_tokens": episode.usage.output_tokens,
        "cost": episode.usage.cost,
        "attempts": [_attempt_row(episode, attempt) for attempt in episode.attempts],
    }
    if memory := episode.memory:
        row |= {"recalled": memory.recalled, "seen_by_memory": memory.seen}
    return row | ({"signals": episode.signals} if episode.signals else {})


def _failure(verdict: Verdict) -> dict[str, Any]:
    first = next((result for result in verdict.results if result.status != "passed"), None)
    test = first and {name: getattr(first, name) for name in _OF_A_TEST}
    return {"test": test, "error": verdict.error, "output": verdict.output}


def _attempt_row(episode: Episode, attempt: Step) -> dict[str, Any]:
    visible, hidden = (each.get(attempt.address) for each in (episode.visible, episode.hidden))
    row = {
        "address": attempt.address,
        "turn": attempt.turn,
        "visible": visible and visible.status,
        "hidden": hidden and hidden.status,
    }
    if attempt.state is not None:
        row["ended"] = attempt.ending if episode.fault else attempt.ended
        if visible and visible.passed and not episode.visible_tests:
            row["visible"] = None  # Nothing was checked.
    return row | ({"printed": attempt.printed} if attempt.printed else {})
