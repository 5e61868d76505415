"""The names that a shell completes. Each catalogue is imported only when it is asked for."""

import glob
import os


def task_sets(incomplete: str) -> list[str]:
    """None where a file would fit, since a shell offers files only when it is given nothing."""
    if glob.glob(f"{glob.escape(os.path.expanduser(incomplete))}*"):
        return []
    from runback.tasks.formats.starter import STARTER_SETS
    from runback.tasks.hub import KNOWN_SETS

    return ["starter", *STARTER_SETS, *KNOWN_SETS]


def solvers() -> list[str]:
    from runback.solve.catalogue import SHELF

    return SHELF.names()


def searches() -> list[str]:
    from runback.evolution.catalogue import STRATEGIES

    return list(STRATEGIES)


def sources() -> list[str]:
    from runback.generate.catalogue import ORIGINS

    return [source.name for group in ORIGINS.values() for source in group]


def methods() -> list[str]:
    from runback.evolution.catalogue import IMPROVING
    from runback.training.catalogue import TRAINING

    others = [each.name for group in (*IMPROVING.values(), *TRAINING.values()) for each in group]
    return [*solvers(), *others, *sources()]


def channels(incomplete: str) -> list[str]:
    from runback.feedback.catalogue import SHELF

    before, comma, _ = incomplete.rpartition(",")
    return [f"{before}{comma}{name}" for name in SHELF.names()]
