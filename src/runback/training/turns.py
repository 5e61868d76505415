"""From an episode's steps to turns."""

from collections.abc import Mapping, Sequence

from runback.core.chat import Reply, last_reply_at
from runback.core.steps import Step
from runback.core.task import Task
from runback.core.verdict import Verdict
from runback.solve.acting.context import prompt_of
from runback.training.calls import calls_in
from runback.training.rollouts import Turn


def turn_at(
    steps: Sequence[Step],
    task: Task,
    reply: Reply | None,
    *,
    native: bool,
    feedback: str = "",
    visible: Mapping[str, Verdict],
    hidden: Mapping[str, Verdict],
) -> Turn:
    """The last of this path. `reply` is the call behind it, and `native` how tools were offered."""
    step, tools = steps[-1], getattr(task, "tools", ())
    at = last_reply_at(step.messages)
    observed = "\n\n".join(message.content for message in step.messages[at + 1 :])
    in_a_world = step.state is not None
    return Turn(
        address=step.address,
        parent=next((each.address for each in reversed(steps[:-1]) if each.is_reply), None),
        prompt=prompt_of(steps),
        tools=tools if native else (),
        reply=step.messages[at],
        finish=step.finish or "stop",
        tokens=reply.tokens if reply else None,
        told="\n\n".join(filter(None, (observed, feedback))),
        answer=step.answer,
        verdict=hidden.get(step.address),
        visible=visible.get(step.address),
        in_a_world=in_a_world,
        calls=calls_in(step.messages[at], tools) if step.acted or step.slipped else (),
        slipped=step.slipped if in_a_world else step.answer is None,
        failed=step.failed,
    )
