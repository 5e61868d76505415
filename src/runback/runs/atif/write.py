"""A run's episodes as ATIF: for each, the path that its solver settled on."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import structs

from runback.core.chat import Message, Reply, Tool, ToolCall, Usage, last_reply_at
from runback.core.chat_dicts import tool_as_dict
from runback.core.journal import Journal
from runback.core.records import fingerprint
from runback.core.release import release
from runback.core.steps import Step
from runback.runs.atif import records as atif
from runback.runs.episode import Episode
from runback.runs.folder import open_to_read, plan_of
from runback.runs.oracle import ORACLE
from runback.runs.plan import Plan
from runback.solve.acting.calls import Slip, read_calls
from runback.tasks.kinds import STORED
from runback.tasks.problem import tools_of

_OFF_THE_PATH = "The totals include calls that are not among these steps: branches, or critics."


def documents_in(folder: Path) -> Iterator[atif.Document]:
    """One for each task. To leave out those that a run has not reached would flatter it."""
    with open_to_read(folder) as journal, journal.transaction():
        plan = plan_of(journal)
        for position, problem in enumerate(journal.problems(STORED)):
            episode = journal.episode(position, Episode) or _unplayed(problem.id)
            tools = () if plan.agent else tools_of([problem], plan.limits).values()
            yield _document(journal, plan, episode, tuple(tools))


def _unplayed(task_id: str) -> Episode:
    return Episode(
        task_id=task_id,
        steps=(),
        visible={},
        hidden={},
        settled=None,
        usage=Usage(),
        fault="the run stopped first",
    )


def _document(
    journal: Journal, plan: Plan, episode: Episode, tools: tuple[Tool, ...]
) -> atif.Document:
    deepest = max(reversed(episode.steps), key=lambda step: step.turn, default=None)
    last = episode.step or deepest
    path = episode.path_to(last.address) if last else ()
    entries: list[atif.Entry] = []
    for end, step in enumerate(path, 1):
        if not step.is_reply:
            _add_context(entries, step.messages)
            continue
        before, said, after = _around_the_reply(step)
        _add_context(entries, before)
        calls = [*map(_native, said.calls)] or _written(said, path[:end], tools, plan)
        entries.append(_reply(episode, step, said, calls, _call_behind(journal, step, said)))
        for message in after:
            _observe(entries, message)
    entries = entries or [atif.Entry(source="user", message="")]  # ATIF wants a step.
    usage, shown = episode.usage, sum(entry.llm_call_count or 0 for entry in entries)
    return atif.Document(
        schema_version=atif.SCHEMA,
        extra=atif.Extra(_outcome(plan, episode)),
        session_id=fingerprint((plan, episode)),
        agent=atif.Agent("runback", release(), plan.model, [*map(tool_as_dict, tools)] or None),
        steps=[structs.replace(entry, step_id=n) for n, entry in enumerate(entries, 1)],
        notes=_OFF_THE_PATH if usage.calls > shown else None,
        final_metrics=atif.Totals(
            usage.input_tokens, usage.output_tokens, usage.cached_tokens, usage.cost
        ),
    )


def _outcome(plan: Plan, episode: Episode) -> atif.OfEpisode:
    remembered = bool(episode.memory and episode.memory.assisted)
    return atif.OfEpisode(
        format_version=atif.FORMAT_VERSION,
        task_id=episode.task_id,
        passed=episode.passed,
        status=episode.status,
        verdict=episode.verdict,
        fault=episode.fault,
        method=plan.method,
        plan=fingerprint(structs.replace(plan, seed=0)),
        oracle_assisted=plan.assisted or remembered or plan.model == ORACLE,
        in_a_world=episode.in_a_world,
        model_calls=episode.usage.calls,
    )


def _around_the_reply(step: Step) -> tuple[Sequence[Message], Message, Sequence[Message]]:
    """The user's own agent may end without one."""
    messages = step.messages or (Message("assistant", ""),)
    at = last_reply_at(messages)
    return messages[:at], messages[at], messages[at + 1 :]


def _call_behind(journal: Journal, step: Step, said: Message) -> Reply | None:
    """Its text may be a part of the reply, which was begun for it, or go past a stop sequence."""
    calls = journal.calls_at(step.address, Reply)[::-1]
    whole = (call for call in calls if (call.text, call.calls) == (said.content, said.calls))
    partly = (c for c in calls if said.content.endswith(c.text) or c.text.startswith(said.content))
    return next(whole, None) or next((call for call in partly if call.text), None)


def _reply(
    episode: Episode, step: Step, said: Message, calls: list[atif.Call], call: Reply | None
) -> atif.Entry:
    own = atif.OfStep(
        finish=step.finish or "stop",
        answer=step.answer,
        ending=step.ending,
        failed=step.failed,
        slipped=step.slipped,
        edited=step.edited,
        printed=step.printed,
        visible=episode.visible.get(step.address),
        hidden=None if step.address == episode.settled else episode.hidden.get(step.address),
    )
    is_unwritten = step.by_method or step.edited or not step.messages
    return atif.Entry(
        source="agent",
        message=said.content,
        reasoning_content=call.reasoning or None if call else None,
        tool_calls=calls or None,
        metrics=_metrics(call, said) if call else None,
        llm_call_count=1 if call else 0 if is_unwritten else None,
        extra=atif.Extra(own) if own != atif.OfStep() else None,
    )


def _metrics(call: Reply, said: Message) -> atif.Metrics:
    """Ids are given only if they spell the message, so that it is safe to train on them."""
    usage, tokens = call.usage, call.tokens if call.text == said.content else None
    return atif.Metrics(
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        cached_tokens=usage.cached_tokens,
        cost_usd=usage.cost,
        prompt_token_ids=tokens.prompt if tokens else None,
        completion_token_ids=tokens.completion if tokens else None,
        logprobs=tokens.logprobs if tokens else None,
    )


def _add_context(entries: list[atif.Entry], messages: Sequence[Message]) -> None:
    """What the model was told. The user's own agent may also put words in its mouth."""
    for message in messages:
        if message.role == "assistant":
            calls = [*map(_native, message.calls)] or None
            entries.append(
                atif.Entry(
                    source="agent",
                    message=message.content,
                    tool_calls=calls,
                    is_copied_context=True,
                )
            )
        elif message.role == "tool":
            _observe(entries, message)
        else:
            entries.append(atif.Entry(source=message.role, message=message.content))


def _observe(entries: list[atif.Entry], message: Message) -> None:
    """A result may name only a call of its own step."""
    last, call_id = entries[-1], None
    calls = last.tool_calls or []
    if any(call.tool_call_id == message.call_id for call in calls):
        call_id = message.call_id
    results = [*last.results, atif.Result(call_id, message.content)]
    entries[-1] = structs.replace(last, observation=atif.Observation(results))


def _native(call: ToolCall) -> atif.Call:
    arguments = call.parsed()
    is_plain = atif.spelling(arguments) == call.arguments
    extra = None if is_plain else atif.Extra(atif.OfCall(spelled=call.arguments))
    return atif.Call(call.id, call.name, arguments, extra)


def _written(
    said: Message, path: Sequence[Step], tools: tuple[Tool, ...], plan: Plan
) -> list[atif.Call]:
    """The calls in its text, as the loop read them."""
    *earlier, step = path
    if not (tools and step.acted):
        return []
    acted = [each for each in earlier if each.acted]
    fenced = plan.tool_calls == "text" or not acted or any(not a.messages[0].calls for a in acted)
    try:
        calls = read_calls(said, tools, fenced=fenced)
    except Slip:
        return []
    extra = atif.Extra(atif.OfCall(in_text=True))
    return [
        atif.Call(f"text-{step.turn}-{number}", name, arguments, extra)
        for number, (name, arguments) in enumerate(calls, 1)
    ]
