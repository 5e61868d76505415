"""Runs to look at, and real Chromium to look at them with."""

import shutil

import pytest

import runback
from tests.support.tasks import code, plus, scripted_pupil, write_rows
from tests.support.viewing import HOSTILE


@pytest.fixture(scope="package")
def runs(tmp_path_factory):
    """`refined` solves plus/0 to plus/2 and the hostile task's twin; `stubborn` only plus/3."""
    folder = tmp_path_factory.mktemp("runs")
    rows = [*map(plus, range(4)), plus(4) | {"task_id": HOSTILE}]
    tasks, usual = write_rows(folder / "tasks.jsonl", rows), {"method": "refine", "progress": False}

    def stubborn(request):
        if "plus_3" in request.messages[0].content:
            return code("def plus_3(x):\n    return x + 3")
        return f"{HOSTILE}\n" + code(f"raise ValueError({HOSTILE!r})")

    for name, script in {"refined": scripted_pupil, "stubborn": stubborn}.items():
        runback.run(tasks, model=runback.Scripted(script), out=folder / name, **usual)
    return folder


@pytest.fixture(scope="package")
def chores(tmp_path_factory):
    """An agent's run of one terminal task."""
    commands = [
        "echo one >notes.txt; export STEP=1",
        f"echo two >>notes.txt; echo '{HOSTILE}' >odd",
    ]

    def agent(request):
        turn = sum(message.role == "assistant" for message in request.messages)
        return f"```bash\n{commands[turn]}\n```" if turn < len(commands) else "Done."

    folder = tmp_path_factory.mktemp("chores") / "run"
    model, usual = runback.Scripted(agent), {"limit": 1, "progress": False, "tool_calls": "text"}
    runback.run("starter-terminal", model=model, method="single", out=folder, **usual)
    return folder


@pytest.fixture
async def page():
    """It fails the test if the page has an error, opens a dialog, or asks another host."""
    from playwright.async_api import async_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    troubles = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        page = await browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(60_000)
        page.on("pageerror", troubles.append)
        page.on("dialog", troubles.append)
        own = ("file:", "blob:", "data:", "http://127.0.0.1:")
        page.on("request", lambda each: each.url.startswith(own) or troubles.append(each.url))
        yield page
        await browser.close()
    assert not troubles
