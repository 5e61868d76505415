"""`runback methods` and `runback channels`."""

import json
from typing import Annotated

from typer import Argument

from runback.cli import completion
from runback.cli.options import AsJson


def methods(
    name: Annotated[
        str | None,
        Argument(metavar="[NAME]", help="One to show in full.", autocompletion=completion.methods),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the ways to solve, improve, train and make tasks.

    Each has its paper and its settings.

    Example: runback methods reflexion
    """
    from runback.evolution.catalogue import IMPROVING
    from runback.generate.catalogue import ORIGINS
    from runback.report.methods import Groups, listing, page, rows
    from runback.solve.catalogue import MECHANISMS, SHELF, plugged_in
    from runback.training.catalogue import TRAINING

    others: Groups = {**IMPROVING, **TRAINING, **ORIGINS}
    named = {each.name: each for group in others.values() for each in group}
    chosen = None if name is None else named.get(name) or SHELF.take(name)
    own = [*plugged_in().values()]
    groups: Groups = {**MECHANISMS, "Plugged in": own, **others}
    if as_json:
        listed = [row for row in rows(groups) if not chosen or row["name"] == chosen.name]
        print(json.dumps(listed, indent=2))
    else:
        print(page(chosen) if chosen else listing(groups))


def channels() -> None:
    """List the channels of feedback, with their settings.

    Example: runback channels
    """
    from runback.feedback.catalogue import CHANNELS, SHELF, settings_of

    for name, kind in (CHANNELS | SHELF.plugged_in()).items():
        summary = (kind.__doc__ or "").strip().partition("\n")[0]
        print(f"{name:<12} {summary}\n{'':<13}{settings_of(kind)}")
