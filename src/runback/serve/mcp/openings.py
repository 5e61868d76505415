"""What the workspace starts from: a copy of a project, an empty folder, or a task."""

import logging
import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec import structs

from runback.core.errors import BadInput
from runback.core.execution import Limits
from runback.core.text import one_line, shorten
from runback.core.workspace import Image
from runback.sandbox.images.names import image_named
from runback.tasks.adapt import interpreter_at
from runback.tasks.load import TaskSet
from runback.tasks.problem import Need
from runback.tasks.repository import checkout, interpreters
from runback.tasks.repository.failing import project_python
from runback.tasks.repository.origin import Origin
from runback.tasks.repository.problem import RepositoryProblem, RepositoryTask
from runback.tasks.shell import ShellTask

WORKDIR = "/project"

_WHERE_GIT_IS = f'cd "$RUNBACK_ROOT{WORKDIR}"; command -v git >/dev/null || exit 0'


class Start(NamedTuple):
    task: ShellTask
    repository: Origin | None
    """Against which a patch is drawn, in a workspace of its own."""


class Opening(NamedTuple):
    briefing: str
    start: Callable[[], Start]
    """It reads a project's files anew each time."""
    needs: Sequence[Need] = ()
    hidden: Sequence[Path] = ()
    has_checks: bool = False
    has_repository: bool = True


def of_task(tasks: TaskSet, task_id: str | None, limits: Limits) -> Opening:
    chosen = [problem for problem in tasks if task_id in (None, problem.id)]
    if len(chosen) != 1:
        ids = shorten(", ".join(problem.id for problem in tasks), 200)
        raise BadInput(f"--id must name one of the tasks: {ids}")
    [problem] = chosen
    if not isinstance(task := problem.task(limits), ShellTask):
        raise BadInput(f"the task {problem.id!r} is not done in a shell, and has no workspace")
    start = Start(task, problem.start if isinstance(problem, RepositoryProblem) else None)
    return Opening(
        f"It is set up for this task:\n\n{task.prompt}",
        lambda: start,
        problem.needs,
        tasks.source,
        has_checks=len(task.visible) > 0,
        has_repository=start.repository is not None,
    )


def of_nothing(image: str | None, python: str | None, limits: Limits) -> Opening:
    ground, interpreter = _image(image), python and interpreter_at(python)
    activate = interpreters.activation(interpreter) if interpreter else ""

    def start() -> Start:
        origin = Origin(folder=checkout.copy_of(Path(), []), workdir=WORKDIR, activate=activate)
        return _start(origin, ground, WORKDIR, limits)

    return Opening(f"It starts in the empty folder {WORKDIR}.", start, _needs(interpreter))


def of_project(
    folder: Path,
    include: Sequence[Path],
    image: str | None,
    python: str | None,
    limits: Limits,
    *,
    is_here: bool,
) -> Opening:
    """The project's own Python environment is of use only if the sandbox `is_here`."""
    ground, here = _image(image), Path(os.path.realpath(folder))
    root = checkout.root_of(here)
    own = project_python(root, here) if is_here and not ground else None
    interpreter, activate = interpreter_at(python) if python else own, ""
    if interpreter:
        redirection = interpreters.redirection(interpreter, root, WORKDIR)
        activate = f"{interpreters.activation(interpreter)}\n{redirection}"
    workdir = str(PurePosixPath(WORKDIR, *here.relative_to(root).parts))
    # A link that is named is copied as a link, so only its folder is resolved.
    included = [Path(os.path.realpath(path.parent), path.name) for path in include]
    if withheld := checkout.listing(root, included).withheld:
        names = one_line(shorten(", ".join(str(path.relative_to(root)) for path in withheld), 300))
        logging.getLogger("runback").warning(
            "left out as possible secrets (--include PATH shows one): %s", names
        )

    def start() -> Start:
        copy = checkout.copy_of(root, checkout.listing(root, included).files)
        origin = Origin(folder=copy, workdir=WORKDIR, activate=activate)
        return _start(origin, ground, workdir, limits)

    briefing = (
        f"{WORKDIR} holds a copy of the user's {shlex.quote(one_line(str(root)))}, made at the "
        "first call. Nothing done in it changes the user's files: `patch` hands the work over. "
        "Later changes to the user's files reach it only by `restore` to `start`."
    )
    return Opening(briefing, start, _needs(interpreter), [root])


def _start(origin: Origin, image: Image | None, workdir: str, limits: Limits) -> Start:
    """Many an image has no git. Patches are drawn over the host's system, and so need none."""
    environment = structs.replace(
        origin.environment,
        image=image,
        setup=f"{_WHERE_GIT_IS}\n{origin.environment.setup}",
        workdir=workdir,
        network=True,
    )
    task = RepositoryTask(
        prompt="", environment=environment, seconds=limits.command_seconds, activate=origin.activate
    )
    return Start(task, origin)


def _needs(python: str | None) -> Sequence[Need]:
    return interpreters.needs(python) if python else ()


def _image(name: str | None) -> Image | None:
    if name is None:
        return None
    image = image_named(name)
    if os.path.isabs(origin := image.reference or "") and not os.path.exists(origin):
        raise BadInput(f"there is no image at {origin}")
    return image
