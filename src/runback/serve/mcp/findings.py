"""What there is to say of the work so far: how it does on the tests, and its patch."""

from msgspec import structs

from runback.core.cache import cache_folder
from runback.core.errors import BadInput
from runback.core.files import writing
from runback.core.interaction import Verifier
from runback.core.records import fingerprint
from runback.core.stage import Stage
from runback.core.steps import Step, Trajectory
from runback.core.text import one_line, quote
from runback.core.verdict import Verdict
from runback.feedback.channel import Case
from runback.feedback.tests import report
from runback.serve.mcp.bench import Bench
from runback.tasks.repository.edits import edits_in, stage_edits
from runback.tasks.repository.fresh import Fresh, Unusable, opened
from runback.tasks.repository.origin import Origin
from runback.tasks.repository.trial import Trial, run_tests

LONGEST_PATCH_SHOWN = 20_000
_TOKENS = 2000


async def check(bench: Bench, test: str | None) -> str:
    """By the user's command, or else by the task's visible checks."""
    async with bench.still() as ((task, repository), state), Stage(bench.sandbox) as stage:
        if test is None:
            assert isinstance(task.visible, Verifier)
            verdict = await task.visible.verify(stage, state, None)
        else:
            await task.revive(fork := await stage.take(state))
            verdict = _verdict(await run_tests(fork, repository or Origin(), test, task.seconds))
    if verdict.passed:
        return f"Your work passed {f'all {verdict.total}' if verdict.total > 1 else 'the'} tests."
    if verdict.status == "no_answer":
        verdict = structs.replace(verdict, error=verdict.error or "You have changed nothing.")
    path = Trajectory(task, (Step(address="check", parent=None, messages=(), state=state),))
    return report(Case(path, verdict), verdict, _TOKENS)


async def patch(bench: Bench) -> str:
    """It is saved too, so that no model has to copy it out."""
    async with bench.still() as ((_, repository), state):
        assert repository
        async with (
            opened(bench.sandbox, state) as worked,
            opened(bench.sandbox, repository.environment) as untouched,
        ):
            fresh = Fresh(untouched)
            try:
                await stage_edits(fresh, await edits_in(worked, repository.workdir, fresh))
                text = await fresh.patch()
            except Unusable as error:
                raise BadInput(f"there can be no patch: {error}") from None
    if not text:
        return "[Nothing has changed.]"
    file = cache_folder() / "patches" / f"{fingerprint(text)[:12]}.patch"
    with writing(file):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    where = f"[The whole patch is on the user's machine, at {one_line(str(file))}]"
    return f"{quote(text, LONGEST_PATCH_SHOWN)}\n{where}"


def _verdict(trial: Trial) -> Verdict:
    names = trial.reports.named("passed", "started", "failed", "unloadable")
    verdict = Verdict.of([trial.reports.result(name) for name in names], "shared")
    status, error = trial.stop or (verdict.status, "")
    if status == "passed" and trial.exit_code:
        status, error = "wrong_answer", f"The tests exited with status {trial.exit_code}."
    return structs.replace(verdict, status=status, error=error, output=trial.output)
