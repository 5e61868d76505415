"""A question with one short right answer."""

from typing import Self

from msgspec import Struct

from runback.core.errors import VerifierFault
from runback.core.execution import Limits, Sandbox
from runback.core.release import installing
from runback.core.run import Run
from runback.core.stage import Stage
from runback.tasks.answers.checks import HARNESS, SameAnswer, Stated
from runback.tasks.answers.extract import find_final
from runback.tasks.answers.plain import is_plain
from runback.tasks.problem import Need
from runback.tasks.python.libraries import library_needs

PRELOAD = (HARNESS,)

_INSTRUCTION = r"Reason step by step, and end with the final answer inside \boxed{}."


class AnswerTask(Struct, frozen=True):
    """The half that a solver holds."""

    prompt: str
    visible: Stated = Stated()
    limits: Limits = Limits()

    def find_answer(self, reply: str) -> str | None:
        return find_final(reply)

    async def outputs(
        self, stage: Stage, state: str | None, answer: str | None
    ) -> tuple[str | None, ...]:
        return (answer or None,)

    async def alike(self, sandbox: Sandbox, given: str, trusted: str, other: str) -> bool:
        """Their own forms say whether it takes algebra: the gold's form is hidden."""
        try:
            checks = SameAnswer(trusted, not (is_plain(trusted) and is_plain(other)), self.limits)
            return (await checks.judge(sandbox, other)).passed
        except VerifierFault:  # A model's answer may be unreadable, or math-verify missing.
            return False


class AnswerProblem(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="answer"):
    id: str
    question: str
    reference: str
    working: str = ""
    """A worked solution that ends in the reference."""
    symbolic: bool = False
    """Whether answers are compared by algebra too. It is fixed here, and does not follow from
    what is installed, so that a verdict is the same on every host."""
    is_prompt: bool = False
    """Whether the question already says how to answer."""

    @property
    def reference_reply(self) -> str:
        return self.working or rf"\boxed{{{self.reference}}}"

    @property
    def needs(self) -> tuple[Need, ...]:
        needs = library_needs(["import math_verify"] if self.symbolic else [], None)
        return tuple(need._replace(name=f"math-verify ({installing('math')})") for need in needs)

    @property
    def preload(self) -> tuple[str, ...]:
        return ("runback.tasks.answers.warm",) if self.symbolic else ()

    @property
    def has_visible(self) -> bool:
        return False

    def reveal(self, count: int) -> Self:
        return self

    def task(self, limits: Limits) -> AnswerTask:
        prompt = self.question if self.is_prompt else f"{self.question}\n\n{_INSTRUCTION}"
        return AnswerTask(prompt, limits=limits)

    async def task_with_examples(self, run: Run, limits: Limits) -> AnswerTask:
        return self.task(limits)

    def hidden(self, limits: Limits, *, stop_early: bool = False) -> SameAnswer:
        return SameAnswer(self.reference, self.symbolic, limits)

    def complete(self, completion: str) -> str:
        return find_final(completion) or ""
