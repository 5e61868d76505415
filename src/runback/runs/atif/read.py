"""An ATIF trajectory as an episode."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec import structs

from runback.core.chat import Message, Reply, ToolCall, Usage
from runback.core.steps import Aside, Step
from runback.core.verdict import Verdict
from runback.runs.atif import records as atif
from runback.runs.atif.files import Family
from runback.runs.atif.outcomes import Outcome
from runback.runs.episode import Episode
from runback.solve.roles.recount import written_in


class Read(NamedTuple):
    episode: Episode
    calls: dict[str, Reply]
    """By the address of the step or the aside that each wrote."""
    assisted: bool


def episode_of(task_id: str, family: Family, outcome: Outcome | None, address: str) -> Read:
    """With no `outcome`, it has the verdicts that an export gave it, or none."""
    own = family.parts[0].exported if family.parts else None
    is_as_exported = outcome is None and own is not None
    if outcome is None:
        outcome = Outcome(own.verdict, own.fault or "") if own else Outcome(None)
    state = None if own and not own.in_a_world else ""
    opening, entries = _opening([entry for part in family.parts for entry in part.steps])
    steps = [Step(address=address, parent=None, messages=opening, state=state)]
    calls: dict[str, Reply] = {}
    visible: dict[str, Verdict] = {}
    hidden: dict[str, Verdict] = {}
    for group in _grouped(entries):
        steps.append(step := _step(group, steps[-1], f"{address}/step/{len(steps)}"))
        if call := _call(group[0]):
            calls[step.address] = call
        noted = _noted(group[0])
        visible |= {step.address: noted.visible} if noted.visible else {}
        hidden |= {step.address: noted.hidden} if noted.hidden and is_as_exported else {}

    if not steps[-1].turn and outcome.verdict:  # To do nothing is an attempt too.
        silence = atif.Entry(source="agent", message="")
        steps.append(_step([silence], steps[-1], f"{address}/step/{len(steps)}"))
    at = max((n for n, step in enumerate(steps) if step.is_reply), default=0)
    if at and state is not None and not own:
        steps[at] = structs.replace(steps[at], ending=outcome.ending)
    settled = steps[at].address if outcome.verdict else None
    hidden |= {settled: outcome.verdict} if settled and outcome.verdict else {}

    asides = {}
    for number, (aside, call) in enumerate(_asides(family.subagents), 1):
        asides[name := f"{address}/subagent/{number}"] = aside
        calls |= {name: call} if call else {}
    counted = sum((call.usage for call in calls.values()), Usage())
    claimed = Usage(calls=own.model_calls if own else 0)
    episode = Episode(
        task_id=task_id,
        steps=tuple(steps),
        visible=visible,
        hidden=hidden,
        settled=settled,
        usage=_most([counted, claimed, outcome.usage, *map(_totals, family.parts)]),
        asides=asides,
        fault=None if settled else outcome.fault or Outcome(None).fault,
    )
    return Read(episode, calls, bool(own and own.oracle_assisted))


def _opening(entries: list[atif.Entry]) -> tuple[tuple[Message, ...], list[atif.Entry]]:
    """It ends with the task: the user's last words before the agent's first."""
    first = next((n for n, entry in enumerate(entries) if entry.is_reply), len(entries))
    told = [n for n, entry in enumerate(entries[:first], 1) if entry.source == "user"]
    end = told[-1] if told else first
    messages = tuple(message for entry in entries[:end] for message in _messages(entry))
    return messages or (Message("user", ""),), entries[end:]


def _grouped(entries: list[atif.Entry]) -> Iterator[list[atif.Entry]]:
    """Each by itself, but for copied context, which is one word to the model however long."""
    for is_copied, alike in groupby(entries, lambda entry: bool(entry.is_copied_context)):
        group = list(alike)
        yield from [group] if is_copied else ([entry] for entry in group)


def _step(group: Sequence[atif.Entry], parent: Step, address: str) -> Step:
    entry, noted = group[0], _noted(group[0])
    step = Step(
        address=address,
        parent=parent.address,
        messages=tuple(message for each in group for message in _messages(each)),
        turn=parent.turn + entry.is_reply,
        state=parent.state,
    )
    if not entry.is_reply:
        return step
    return structs.replace(
        step,
        finish=noted.finish,
        answer=noted.answer,
        acted=bool(entry.tool_calls or entry.results) and not noted.slipped,
        failed=noted.failed,
        slipped=noted.slipped,
        edited=noted.edited,
        by_method=entry.llm_call_count == 0 and not noted.edited,
        printed=noted.printed,
        ending=noted.ending,
    )


def _noted(entry: atif.Entry) -> atif.OfStep:
    return (entry.extra and entry.extra.runback) or atif.OfStep()


def _messages(entry: atif.Entry) -> Iterator[Message]:
    yield _said(entry)
    for result in entry.results:
        if result.source_call_id is not None:
            yield Message("tool", _text(result.content), call_id=result.source_call_id)
        elif result.content is not None:
            yield Message("user", _text(result.content))


def _said(entry: atif.Entry) -> Message:
    if entry.source != "agent":
        return Message(entry.source, _text(entry.message))
    calls = []
    for call in entry.tool_calls or ():
        noted = (call.extra and call.extra.runback) or atif.OfCall()
        arguments = atif.spelling(call.arguments) if noted.spelled is None else noted.spelled
        if not noted.in_text:
            calls.append(ToolCall(call.tool_call_id, call.function_name, arguments))
    return Message("assistant", _text(entry.message), tuple(calls))


def _text(content: atif.Content | None) -> str:
    if not isinstance(content, list):
        return content or ""
    return "\n".join(f"[{part.type}]" if part.text is None else part.text for part in content)


def _call(entry: atif.Entry) -> Reply | None:
    if not entry.is_reply or entry.llm_call_count == 0:
        return None
    said, metrics = _said(entry), entry.metrics or atif.Metrics()
    usage = Usage(
        calls=entry.llm_call_count or 1,
        input_tokens=metrics.prompt_tokens or 0,
        output_tokens=metrics.completion_tokens or 0,
        cached_tokens=metrics.cached_tokens or 0,
        cost=metrics.cost_usd,
    )
    reasoning = entry.reasoning_content or ""
    return Reply(said.content, _noted(entry).finish, usage, reasoning, calls=said.calls)


def _asides(subagents: Sequence[atif.Document]) -> Iterator[tuple[Aside, Reply | None]]:
    """Each reply of a subagent's, with what it had been told since its last."""
    for subagent in subagents:
        told: list[Message] = []
        for entry in (each for each in subagent.steps if not each.is_copied_context):
            said, *seen = _messages(entry)
            if not entry.is_reply:
                told += [said, *seen]
                continue
            prompt = "\n\n".join(message.content for message in told)
            yield Aside(subagent.agent.name, prompt, (written_in(said),)), _call(entry)
            told = seen


def _totals(part: atif.Document) -> Usage:
    totals = part.final_metrics or atif.Totals()
    return Usage(
        input_tokens=totals.total_prompt_tokens or 0,
        output_tokens=totals.total_completion_tokens or 0,
        cached_tokens=totals.total_cached_tokens or 0,
        cost=totals.total_cost_usd,
    )


def _most(accounts: Sequence[Usage]) -> Usage:
    """Steps may lack metrics, and totals may be of one part alone. Neither overstates."""
    costs = [round(each.cost, 12) for each in accounts if each.cost is not None]
    return Usage(
        calls=max(each.calls for each in accounts),
        input_tokens=max(each.input_tokens for each in accounts),
        output_tokens=max(each.output_tokens for each in accounts),
        cached_tokens=max(each.cached_tokens for each in accounts),
        cost=max(costs, default=None),
    )
