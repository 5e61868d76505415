"""An episode's page: its tree of steps, and all that is known of each."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from runback.core.chat import Message, Reply, Tool, Usage, last_reply_at
from runback.core.journal import Journal
from runback.core.sequences import shared_length
from runback.core.steps import Aside, Step, in_order
from runback.core.text import unfenced
from runback.core.verdict import Verdict
from runback.core.workspace import SNAPSHOT_NAME
from runback.report.view.blocks import (
    Block,
    Chat,
    Figure,
    Figures,
    Node,
    Notice,
    Page,
    Row,
    Said,
    Table,
    Text,
    glimpse,
    texts,
    tone_of,
    tree_of,
)
from runback.report.view.changes import Unavailable, Worlds, diff_of
from runback.report.view.credit import Gain, gains_in
from runback.runs.episode import Episode
from runback.runs.table import dollars
from runback.solve.acting.context import prompt_of


@dataclass(frozen=True, slots=True)
class Reading:
    """Of one episode."""

    folder: Path
    journal: Journal
    episode: Episode
    worlds: Worlds
    tools: Sequence[Tool]
    """Those that were sent beside each prompt."""
    _said: dict[Said, int] = field(default_factory=dict)

    async def page(self, subtitle: str, status: str) -> Page:
        episode, gains = self.episode, gains_in(self.episode)
        nodes = [(s.parent, await self._node(s, gains.get(s.address))) for s in episode.steps]
        beside = {name: self._aside(name, aside) for name, aside in episode.asides.items()}
        beside |= self._other_calls()
        nodes += [(_nearest(episode, name), beside[name]) for name in sorted(beside, key=in_order)]
        figures = [
            Figure("Result", status, tone=tone_of(episode.passed)),
            Figure("Attempts", str(len(episode.attempts))),
            *spent(episode.usage),
        ]
        blocks: list[Block] = [Figures(figures)]
        blocks += [Notice(f"Unscored: {episode.fault}")] if status == "unscored" else []
        blocks += [Notice(f"No {n.channel} feedback: {n.lost}") for n in episode.notes if n.lost]
        if nodes:
            blocks.append(tree_of(nodes, episode.settled or nodes[0][1].id))
        signals = "\n".join(f"{each.part}: {each.text}" for each in episode.signals)
        memory = as_text(episode.memory) if episode.memory else None
        blocks += texts({"The harness's parts": signals, "Memory": memory}, folded=True)
        return Page(episode.task_id, subtitle, blocks, [*self._said])

    async def _node(self, step: Step, gain: Gain | None) -> Node:
        episode, path = self.episode, self.episode.path_to(step.address)
        visible, hidden = (each.get(step.address) for each in (episode.visible, episode.hidden))
        visible = visible if visible and (visible.total or not visible.passed) else None
        blocks: list[Block] = []
        if step.is_reply:
            blocks += self._reply(path, gain)
        elif step.messages:
            title = "Feedback" if step.parent else "The task, as the model got it"
            blocks.append(self._chat(title, step.messages))
        blocks += texts({"The next reply begins": step.prefix, "The agent printed": step.printed})
        blocks += await self._changes(path)
        blocks += [*verdict_blocks("Visible", visible), *verdict_blocks("Hidden", hidden)]
        if step.state and SNAPSHOT_NAME.fullmatch(step.state):
            command = shlex.join(["runback", "shell", str(self.folder), step.address])
            blocks.append(Text("A shell in this workspace", command, "command"))
        verdict = hidden or visible
        badge = verdict.status if verdict else "slipped" * step.slipped or "error" * step.failed
        return Node(
            step.address,
            _label(step) + " ★" * (step.address == episode.settled),
            _gist(step),
            f"visible: {badge}" if visible and not hidden else badge,
            tone_of(verdict.passed) if verdict else "warn" if badge else "",
            blocks,
        )

    def _reply(self, path: Sequence[Step], gain: Gain | None) -> Iterator[Block]:
        step = path[-1]
        at = last_reply_at(step.messages)
        call = next(reversed(self.journal.calls_at(step.address, Reply)), None)
        figures = [_credit(gain)] if gain else []
        figures += spent(call.usage)[1:] if call else []
        if ended := (step.finish != "stop" and step.finish) or step.ending:
            figures.append(Figure("Ended", ended))
        if step.edited or step.by_method:
            figures.append(Figure("Written by", "a person" if step.edited else "the method"))
        yield from [Figures(figures)] if figures else []
        if not step.by_method:
            yield self._chat("The exact prompt", prompt_of(path), folded=True)
            tools = as_text(self.tools) if self.tools else None
            yield from texts(
                {"Its tools": tools, "Reasoning": call.reasoning if call else ""}, folded=True
            )
        yield self._chat("Reply", step.messages[at : at + 1])
        if step.messages[at + 1 :]:
            yield self._chat("What came of it", step.messages[at + 1 :])

    async def _changes(self, path: Sequence[Step]) -> list[Block]:
        step, blocks = path[-1], list[Block]()
        earlier = next((each.answer for each in reversed(path[:-1]) if each.answer), None)
        if step.is_reply and step.answer and earlier and step.state is None:
            diff = diff_of(earlier, step.answer) or "It is the same."
            blocks.append(Text("Changes since the previous attempt", diff, "diff"))
        if path[1:] and step.state and (before := path[-2].state) and before != step.state:
            try:
                diff = await self.worlds.diff(before, step.state) or "Nothing changed."
            except Unavailable as why:
                return [Notice(f"Its changes to files cannot be shown: {why}", "")]
            blocks.append(Text("Changes to the world", diff, "diff"))
        return blocks

    def _aside(self, address: str, aside: Aside) -> Node:
        exchange = [
            Message("user", aside.prompt),
            *(Message("assistant", r) for r in aside.replies),
        ]
        blocks: list[Block] = [self._chat(f"A question, at {address}", exchange)]
        if aside.replies[1:]:
            blocks.append(
                Notice("It was asked twice, the second time with a reminder of the form.")
            )
        detail, badge = glimpse("".join(aside.replies[-1:])), "unread" * aside.unread
        return Node(f"{address}/asked", f"Asked: {aside.role}", detail, badge, "warn", blocks)

    def _other_calls(self) -> dict[str, Node]:
        """Such as those of a channel's critic, of which the journal has only the replies."""
        if not (steps := self.episode.steps):
            return {}
        known, nodes = {step.address for step in steps} | self.episode.asides.keys(), {}
        for address, reply in self.journal.calls_below(steps[0].address, Reply).items():
            if address.removesuffix("/again") not in known:
                label = f"Called: {address.removeprefix(f'{steps[0].address}/')}"
                blocks: list[Block] = [self._chat("What it said", [reply.message])]
                nodes[address] = Node(f"{address}/said", label, glimpse(reply.text), "", "", blocks)
        return nodes

    def _chat(self, title: str, messages: Iterable[Message], *, folded: bool = False) -> Chat:
        said = (Said(message.role, _whole(message)) for message in messages)
        return Chat(title, [self._said.setdefault(each, len(self._said)) for each in said], folded)


def spent(usage: Usage) -> list[Figure]:
    split = f"{usage.input_tokens:,} in, {usage.output_tokens:,} out"
    figures = [Figure("Calls", f"{usage.calls:,}"), Figure("Tokens", f"{usage.tokens:,}", split)]
    return figures + ([] if usage.cost is None else [Figure("Cost", dollars(usage.cost))])


def verdict_blocks(which: str, verdict: Verdict | None) -> Iterator[Block]:
    if verdict is None:
        return
    count = f", {verdict.tests_passed} of {verdict.total}" if verdict.total else ""
    reward = "" if verdict.reward is None else f", reward {verdict.reward:g}"
    rows = [
        Row(
            [each.name or n, each.status, each.input, each.expected, each.actual, each.error],
            tone=tone_of(each.status == "passed"),
        )
        for n, each in enumerate(verdict.results, 1)
    ]
    columns = ["Test", "Result", "Input", "Expected", "Actual", "Error"]
    yield Table(f"{which} tests: {verdict.status}{count}{reward}", columns, rows)
    yield from texts({"Error": verdict.error})
    yield from texts({"Printed": verdict.output, "What was graded": verdict.answer}, folded=True)


def as_text(record: object) -> str:
    return msgspec.json.format(msgspec.json.encode(record)).decode()


def _credit(gain: Gain) -> Figure:
    note = f"shared by {gain.turns} turns" if gain.turns > 1 else "its gain on the hidden tests"
    if not (amount := round(gain.amount, 2)):
        return Figure("Credit", "0.00", note)
    return Figure("Credit", f"{amount:+.2f}", note, tone_of(amount > 0))


def _whole(message: Message) -> str:
    calls = (f"{call.name}({call.arguments})" for call in message.calls)
    return "\n\n".join(filter(None, (message.content, *calls)))


def _nearest(episode: Episode, address: str) -> str:
    """The step whose address begins most like this one: the last such, or else the first of all."""

    def shared(step: Step) -> int:
        return shared_length(step.address.split("/"), address.split("/"))

    return max([*episode.steps[:1], *episode.steps[:0:-1]], key=shared).address


def _label(step: Step) -> str:
    if step.is_reply:
        return f"Turn {step.turn}"
    return "Task" if step.parent is None else "Feedback" if step.messages else "Branch"


def _gist(step: Step) -> str:
    role = "assistant" if step.is_reply else "user"
    said = next((each for each in reversed(step.messages) if each.role == role), None)
    if said and said.calls:
        return glimpse(" ".join(map(str, said.calls[0].parsed().values())) or said.calls[0].name)
    if step.is_reply and step.state is None and step.answer:  # Its first lines repeat the task.
        return glimpse(step.answer.strip().rpartition("\n")[2])
    return glimpse(unfenced(said.content if said else ""))
