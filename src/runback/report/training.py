"""A training run as it goes: a line on standard error, and one in a file."""

from pathlib import Path

import msgspec
from rich.console import Console

from runback.core.files import writing
from runback.core.result_files import replace_file
from runback.core.text import one_line
from runback.training.checkpoints import State
from runback.training.records import EVALUATIONS, STEPS, Evaluation, Progress


class Log:
    """The files start from the checkpoint, so a step that is done again is in them once."""

    def __init__(self, folder: Path, state: State, *, shown: bool) -> None:
        self._folder, self._console = folder, Console(stderr=True, quiet=not shown)
        replace_file(folder / STEPS, map(msgspec.json.encode, state.steps))
        replace_file(folder / EVALUATIONS, map(msgspec.json.encode, state.evaluations))

    def add(self, record: Progress | Evaluation) -> None:
        path, line = self._folder / STEPS, str(record)
        if isinstance(record, Evaluation):
            path, line = self._folder / EVALUATIONS, f"step {record.step}, {record.set}: {record}"
        with writing(path), path.open("ab") as file:
            file.write(msgspec.json.encode(record) + b"\n")
        self._console.out(one_line(line), highlight=False)
