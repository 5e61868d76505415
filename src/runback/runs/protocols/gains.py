"""What each further attempt gained in a run, and where that flattens."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct, structs

from runback.core.errors import BadInput
from runback.core.plateau import plateau
from runback.core.statistics import Estimate, rate_of
from runback.runs.arms import leading_of, read_repeat
from runback.runs.table import percents, table

FORMAT_VERSION = 1


class Round(Struct, frozen=True, kw_only=True):
    tried: int
    """How many episodes made this attempt."""
    gain: Estimate
    """The share of all the tasks that it was the first to solve."""
    fitted: float
    recall: Estimate


class Gains(Struct, frozen=True, kw_only=True):
    """What each attempt of a run gained. `print` it for its table."""

    format_version: int = FORMAT_VERSION
    tasks: int
    """Those that were scored."""
    oracle_assisted: bool
    rounds: tuple[Round, ...]
    decay: float | None
    next_gain: float
    """What one more attempt is expected to gain."""
    min_gain: float
    flat_after: int | None
    """The attempt after which the next is expected to gain less than that, if there is one yet."""

    def __str__(self) -> str:
        rows = [
            {
                "Attempt": str(number),
                "Made by": f"{each.tried:,}",
                "Gain": f"{each.gain.value:.1%}",
                "95% interval": percents(each.gain.interval),
                "Fitted": f"{each.fitted:.1%}" if number > 1 else "",
                "Recall": f"{each.recall.value:.1%}",
            }
            for number, each in enumerate(self.rounds, 1)
        ]
        lines = [f"{self.tasks:,} tasks{', oracle-assisted' * self.oracle_assisted}."]
        if self.decay is not None:
            lines.append(f"Each gain is about {self.decay:.2f} of the one before.")
        lines.append(f"One more attempt is expected to gain {self.next_gain:.1%}.")
        if self.flat_after:
            lines.append(f"The gain is below {self.min_gain:.1%} after attempt {self.flat_after}.")
        else:
            lines.append(f"The gain has not fallen below {self.min_gain:.1%}.")
        return "\n".join([table(rows), "", *lines])


def gains_in(folder: Path, min_gain: float) -> Gains:
    check_min_gain(min_gain)
    run = read_repeat(folder, leading_of(folder))
    if not (results := run.results.values()):
        raise BadInput(f"{folder} holds no scored episode")
    first_passes, made = zip(*((each.first_pass, each.attempts) for each in results), strict=True)
    curve = plateau(first_passes, last := max(1, *made), min_gain)
    if not any(each.exhausted for each in results if not each.first_pass):
        # The fit does not know that the failures which are left would not be tried again.
        curve = structs.replace(curve, next_gain=0.0, flat_after=curve.flat_after or last)
    rounds = (
        Round(
            tried=sum(count >= number for count in made),
            gain=gain,
            fitted=fitted,
            recall=recall_by(first_passes, number),
        )
        for number, (gain, fitted) in enumerate(zip(curve.gains, curve.fitted, strict=True), 1)
    )
    return Gains(
        tasks=len(results),
        oracle_assisted=run.plan.assisted,
        rounds=tuple(rounds),
        decay=curve.decay,
        next_gain=curve.next_gain,
        min_gain=min_gain,
        flat_after=curve.flat_after,
    )


def recall_by(first_passes: Iterable[int | None], attempt: int) -> Estimate:
    return rate_of([first is not None and first <= attempt] for first in first_passes)


def check_min_gain(min_gain: float) -> None:
    if not 0 < min_gain < 1:
        raise BadInput(f"the least gain is a share of the tasks, between 0 and 1, not {min_gain}")
