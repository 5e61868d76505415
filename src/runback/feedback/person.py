"""A person at the terminal, who can comment on an answer or edit it."""

from collections.abc import Iterator
from typing import ClassVar

from runback.core.run import Run
from runback.core.steps import Note
from runback.core.text import one_line, printable, shorten
from runback.core.windows import refuse_on_windows
from runback.feedback import console
from runback.feedback.channel import Case, Channel

_EDIT = "/edit"
_LONGEST_SHOWN = 20_000
_LONGEST_OBSERVATION = 2_000


class Person(Channel, frozen=True):
    """A person at the terminal, who can comment on the answer or edit it."""

    name: ClassVar[str] = "person"
    interactive: ClassVar[bool] = True

    def vet(self) -> None:
        refuse_on_windows("the channel person", "reads a Unix terminal")

    async def weigh(self, run: Run, case: Case) -> float:
        # The same for every attempt: the person hears of all, and ends the work by saying nothing.
        return 1

    async def advise(self, run: Run, case: Case) -> Note | None:
        # The notes are no part of the request. A resume may word them anew, and must not ask again.
        request = case.attempt.messages, case.attempt.answer
        note = await run.effect("person", request, Note, lambda _: _interview(case))
        return note if note.text or note.edit is not None else None


async def _interview(case: Case) -> Note:
    """A comment, an edit, or an empty note."""
    edit = "" if case.in_a_world else f", {_EDIT} the reply"
    # With any other note, the model tries again whatever the person says.
    enter = "add nothing" if case.notes else "accept it"
    async with console.floor():
        console.say("\n".join(_screen(case)))
        while (line := await console.ask(f"Comment{edit}, or Enter to {enter}> ")) == _EDIT:
            if case.in_a_world:
                console.say("The model acted on a world, so there is no reply to edit.")
                continue
            try:
                return Note(Person.name, edit=await console.edit(case.attempt.messages[0].content))
            except console.NoEdit as why:
                console.say(f"No edit: {why}.")
    return Note(Person.name, line)


def _screen(case: Case) -> Iterator[str]:
    verdict = case.verdict
    yield f"\n=== {one_line(case.attempt.address)} ==="
    yield _section("Task", case.path.task.prompt)
    for step in case.path.steps[len(case.path.before_attempt.steps) :]:
        for message in step.messages:
            if message.role != "assistant":
                yield _section("Result", shorten(message.content, _LONGEST_OBSERVATION))
            elif message.content.strip() or not message.calls:
                yield _section("Reply", message.content)
            yield from (_section("Call", f"{c.name} {c.arguments}") for c in message.calls)
    for note in case.notes:
        yield _section(f"Feedback: {note.channel}", note.text or f"(lost: {note.lost})")
    score = f", {verdict.tests_passed} of {verdict.total} tests" if verdict.total else ""
    yield f"Visible checks: {verdict.status.replace('_', ' ')}{score}"


def _section(title: str, text: str) -> str:
    """Behind a margin, so that nothing in it can pass for our own words."""
    lines = shorten(text.strip("\n"), _LONGEST_SHOWN).split("\n")
    return "\n".join([title, *(f"  | {printable(line)}" for line in lines)])
