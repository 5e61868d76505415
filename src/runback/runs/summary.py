"""A run's totals, as `summary.json` holds them and in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import median_low

from msgspec import UNSET, Struct, UnsetType

from runback.core.chat import Usage
from runback.core.statistics import wilson_interval
from runback.core.steps import Aside, Note
from runback.core.text import one_line, shorten
from runback.memory.entries import Remembered
from runback.runs.episode import Episode
from runback.runs.plan import Plan
from runback.runs.table import labelled

FORMAT_VERSION = 1
"""Of `results.jsonl` and `summary.json`."""


_ENDED = {
    "done": "done",
    "slips": "after three slips in a row",
    "crashed": "with the agent's failure",
    "turns": "out of turns",
    "time": "out of time",
    "budget": "out of budget",
    "window": "with a full context window",
    "left": "left unfinished",
}


class Isolation(Struct, frozen=True, order=True):
    """A level of the sandbox, and what it does not stop."""

    level: str
    gaps: tuple[str, ...]


class Tally(Struct):
    """What one channel did in a run."""

    given: int = 0
    masked: int = 0
    """Of those, how many had a leak of the reference taken out."""
    lost: dict[str, int] = {}
    """By cause."""

    def add(self, note: Note) -> None:
        self.given += bool(note.text or note.edit)
        self.masked += bool(note.masked)
        if note.lost:
            self.lost[note.lost] = self.lost.get(note.lost, 0) + 1

    def __str__(self) -> str:
        masked = f" ({self.masked} with a leak masked)" if self.masked else ""
        lost = f", {sum(self.lost.values())} lost" if self.lost else ""
        return f"{self.given} given{masked}{lost}"


class Questions(Struct):
    """Those that a method asked in one role."""

    asked: int = 0
    again: int = 0
    """Of those, how many were asked a second time."""
    unread: int = 0
    """For how many the method had to go on without an answer."""

    def add(self, aside: Aside) -> None:
        self.asked += 1
        self.again += len(aside.replies) > 1
        self.unread += aside.unread

    def __str__(self) -> str:
        troubles = {"asked again": self.again, "never read": self.unread}
        told = ", ".join(f"{count} {what}" for what, count in troubles.items() if count)
        return f"{self.asked} ({told})" if told else str(self.asked)


class MemoryUse(Struct):
    """What a memory was to a run's scored episodes."""

    recalled: int = 0
    """In how many anything was."""
    lessons: int = 0
    seen: int = 0
    """How many are of tasks that it had learned from before, and so measure no generalisation."""
    seen_and_solved: int = 0
    assisted: int = 0
    """How many recalled from a memory that had been told anything hidden, in any run."""

    def add(self, remembered: Remembered, passed: bool) -> None:
        self.recalled += bool(remembered.recalled)
        self.lessons += len(remembered.lessons)
        self.assisted += remembered.assisted
        self.seen += remembered.seen
        self.seen_and_solved += remembered.seen and passed


class Summary(Struct, frozen=True, kw_only=True):
    """What `summary.json` holds. `print` it for the same in words."""

    format_version: int = FORMAT_VERSION
    tasks: int
    solved: int
    unscored: int
    solve_rate: float | None
    """Among the scored episodes."""
    interval: tuple[float, float] | None
    """Wilson's, at 95%."""
    solved_by_turn: list[int]
    """How many of the passing answers were written at turn 1, at turn 2, and so on."""
    mrr: float | None
    """The mean of 1/n, where the n-th attempt is the first to pass, and of 0 where none does."""
    recall: float | None
    """The share of scored episodes in which any attempt passes, whichever was settled on."""
    gain_by_attempt: list[int]
    """In how many the first attempt is the first to pass, in how many the second, and so on."""
    oracle_assisted: bool
    """Whether the feedback or the memory could draw on hidden tests or the reference."""
    feedback: dict[str, Tally]
    """By channel."""
    roles: dict[str, Questions]
    edited_answers: int
    """Of those settled on, how many a person had a hand in."""
    failures: dict[str, int]
    """By status."""
    endings: dict[str, int]
    """Why the attempts that were settled on ended, where they acted in a world."""
    faults: dict[str, int]
    """Why episodes are unscored."""
    without_visible_tests: int | None
    """`None` if the method uses none. Tasks in a world, where that is usual, are not counted."""
    model_calls: int
    truncated_replies: int
    unparsed_replies: int
    """Those with no answer, with a call that could not be made, or not in a role's form."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    seconds: float
    """Over all the commands that worked on the run, but for any that was killed."""
    isolation: list[Isolation]
    """Each that was in force for some part of the run."""
    plan: Plan
    memory: MemoryUse | UnsetType = UNSET
    crashes: dict[str, int] | UnsetType = UNSET
    """Of a harness's controller, by their cause."""

    def __str__(self) -> str:
        solved = f"{self.solved} of {self.tasks - self.unscored}"
        if self.interval:
            low, high = self.interval
            solved += f", {self.solve_rate:.1%} (95% interval {low:.1%} to {high:.1%})"
        calls = f"{self.model_calls:,}"
        if self.truncated_replies:
            at = "" if self.plan.imported else f" at {self.plan.sampling.max_tokens} tokens"
            calls += f" ({self.truncated_replies:,} cut off{at})"
        reasons = "; ".join(f"{n}: {why}" for why, n in list(self.faults.items())[:3])
        by_turn = list(enumerate(self.solved_by_turn, 1))
        turns = [turn for turn, n in by_turn for _ in range(n)]
        lost = [(n, why) for each in self.feedback.values() for why, n in each.lost.items()]
        rows = {
            "Model": f"{self.plan.model}, method {self.plan.method}",
            "Agent": self.plan.agent,
            "Harness": self.plan.harness is not UNSET and self.plan.harness,
            "Solved": solved + (", oracle-assisted" if self.oracle_assisted else ""),
            **self._of_memory(),
            "Edited": self.edited_answers and f"{self.edited_answers} answers, by a person",
            "By turn": not self.endings and ", ".join(f"{n} at turn {t}" for t, n in by_turn if n),
            "Turns": self.endings
            and turns
            and f"{median_low(turns)} at the median and {max(turns)} at most, to solve a task",
            "Attempts": self.recall is not None
            and len(self.gain_by_attempt) > 1
            and f"MRR {self.mrr:.3f}, recall {self.recall:.1%}; each gained "
            + ", ".join(map(str, self.gain_by_attempt)),
            "Feedback": "; ".join(f"{name} {tally}" for name, tally in self.feedback.items()),
            "Lost": "; ".join(f"{n}: {why}" for n, why in sorted(lost, reverse=True)[:3]),
            "Roles": "; ".join(f"{role} {questions}" for role, questions in self.roles.items()),
            "Unparsed": self.unparsed_replies and f"{self.unparsed_replies:,} replies",
            "Failed": ", ".join(f"{n} {status}" for status, n in self.failures.items()),
            "Crashed": self.crashes is not UNSET
            and "; ".join(f"{n}: {why}" for why, n in list(self.crashes.items())[:3]),
            "Ended": ", ".join(f"{n} {_ENDED[why]}" for why, n in self.endings.items()),
            "Unscored": f"{self.unscored} ({reasons})" if reasons else "0",
            "No examples": self.without_visible_tests
            and f"{self.without_visible_tests} of {self.tasks} tasks had no visible test",
            "Calls": calls,
            "Tokens": f"{self.input_tokens:,} in, {self.output_tokens:,} out",
            "Cost": self.cost is not None and f"${self.cost:,.4f}",
            "Isolation": ", ".join(dict.fromkeys(each.level for each in self.isolation)),
            "Time": not self.plan.imported and f"{self.seconds:,.1f} s",
        }
        return labelled(rows)

    def _of_memory(self) -> dict[str, object]:
        if (use := self.memory) is UNSET:
            return {}
        solved, unseen = self.solved - use.seen_and_solved, self.tasks - self.unscored - use.seen
        rest = f"; of the others, {solved} of {unseen} were solved" if unseen else ""
        return {
            "Memory": f"recalled in {use.recalled} episodes; {use.lessons} lessons drawn",
            "Seen": use.seen and f"the memory had learned from {use.seen} of these tasks{rest}",
        }


def summarise(
    plan: Plan, episodes: Iterable[Episode], seconds: float, isolation: list[Isolation]
) -> Summary:
    statuses: Counter[str] = Counter()
    faults: Counter[str] = Counter()
    endings: Counter[str] = Counter()
    crashes: Counter[str] = Counter()
    turns: Counter[int] = Counter()
    has_visible_tests: Counter[bool] = Counter()
    first_passes: Counter[int] = Counter()
    feedback: defaultdict[str, Tally] = defaultdict(Tally)
    roles: defaultdict[str, Questions] = defaultdict(Questions)
    usage, truncated, unparsed, edited, deepest, most_attempts = Usage(), 0, 0, 0, 1, 1
    memory = MemoryUse()
    for episode in episodes:
        if episode.memory:
            memory.add(episode.memory, bool(episode.passed))
        statuses[episode.status] += 1
        usage += episode.usage
        crashed = (signal for signal in episode.signals if signal.crashed)
        crashes.update(shorten(one_line(signal.text), 200) for signal in crashed)
        truncated += sum(step.finish == "length" for step in episode.steps)
        deepest = max([deepest, *(step.turn for step in episode.steps)])
        for note in episode.notes:
            feedback[note.channel].add(note)
        for aside in episode.asides.values():
            roles[aside.role].add(aside)
        unparsed += episode.unparsed
        if episode.fault:
            faults[episode.fault] += 1
        else:
            most_attempts = max(most_attempts, len(episode.attempts))
            edited += bool(episode.step and episode.step.edited)
            if first := episode.first_pass:
                first_passes[first] += 1
        if episode.passed and episode.step:
            turns[episode.step.turn] += 1
        if episode.step and episode.step.ended:
            endings[episode.step.ended] += 1
        if episode.visible_tests is not None and episode.steps and not episode.in_a_world:
            has_visible_tests[episode.visible_tests > 0] += 1
    tasks = statuses.total()
    solved, unscored = statuses.pop("passed", 0), statuses.pop("unscored", 0)
    scored = tasks - unscored
    return Summary(
        tasks=tasks,
        solved=solved,
        unscored=unscored,
        solve_rate=solved / scored if scored else None,
        interval=wilson_interval(solved, scored) if scored else None,
        solved_by_turn=[turns[turn] for turn in range(1, deepest + 1)],
        mrr=sum(count / n for n, count in first_passes.items()) / scored if scored else None,
        recall=first_passes.total() / scored if scored else None,
        gain_by_attempt=[first_passes[n] for n in range(1, most_attempts + 1)],
        oracle_assisted=plan.assisted or bool(memory.assisted),
        feedback=dict(feedback),
        roles=dict(roles),
        edited_answers=edited,
        failures=dict(statuses.most_common()),
        endings=dict(endings.most_common()),
        faults=dict(faults.most_common()),
        without_visible_tests=has_visible_tests[False] if has_visible_tests else None,
        model_calls=usage.calls,
        truncated_replies=truncated,
        unparsed_replies=unparsed,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost=usage.cost,
        seconds=round(seconds, 3),
        isolation=isolation,
        plan=plan,
        memory=UNSET if plan.memory is UNSET else memory,
        crashes=dict(crashes.most_common()) or UNSET,
    )
