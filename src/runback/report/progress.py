"""Live progress on standard error: a bar in a terminal, a line now and then in a log."""

import time
from collections import Counter
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from runback.core.chat import Usage

_SECONDS_BETWEEN_LINES = 15.0


class Display:
    def __init__(self, total: int | None, *, shown: bool = True, counting: str = "passed") -> None:
        self._console = Console(stderr=True, quiet=not shown)
        self._live = shown and (self._console.is_terminal or self._console.is_jupyter)
        self._bar = Progress(
            BarColumn(bar_width=20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        self._row = self._bar.add_task("starting", total=total)
        self._total, self._counting = total, counting
        self._outcomes: Counter[bool | None] = Counter()
        self._usage = Usage()
        self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            self._bar.stop()

    def replied(self, usage: Usage) -> None:
        self._usage += usage
        self._show()

    def finished(self, passed: bool | None) -> None:
        self._outcomes[passed] += 1
        self._show()

    def _show(self) -> None:
        done = self._outcomes.total()
        if self._live:
            self._bar.update(self._row, completed=done, description=self._tally())
        elif time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self._console.out(f"{done}/{self._total or '?'} {self._tally()}", highlight=False)

    def _tally(self) -> str:
        parts = [f"{self._outcomes[True]} {self._counting}"]
        if self._outcomes[None]:
            parts.append(f"{self._outcomes[None]} unscored")
        if self._usage.calls:
            parts.append(f"{self._usage.calls:,} calls, {self._usage.tokens:,} tokens")
        if self._usage.cost is not None:
            parts.append(f"${self._usage.cost:,.4f}")
        return ", ".join(parts)
