"""The page, in real Chromium."""

import asyncio
import csv
import threading
import urllib.error
import urllib.request

import pytest
from playwright.async_api import expect

import runback
from tests.support.command import assert_refused
from tests.support.command import runback as command
from tests.support.evolving import HINT, plus_tasks, right, tagged, wrong
from tests.support.tasks import scripted_pupil, write_rows, write_tasks
from tests.support.toy import sevens, toy, train
from tests.support.viewing import HOSTILE, viewing

expect.set_options(timeout=60_000)
SHOWN = HOSTILE.replace("\x1b", r"\u001b").replace("\u202e", r"\u202e")


async def open_report(page, tmp_path, *folders, at=""):
    file = await runback.write_report_async(*folders, out=tmp_path / "report.html", progress=False)
    await page.goto(file.as_uri() + at)


def fold(page, title):
    return page.locator("details", has=page.locator("summary", has_text=title))


async def keys(page, *pressed):
    for key in pressed:
        await page.keyboard.press(key)


async def test_from_the_overview_to_a_step_and_back_by_the_keyboard(page, runs, tmp_path):
    await open_report(page, tmp_path, runs / "refined")
    await expect(page.locator(".figures")).to_contain_text(
        "80.0%4 of 5; 95% interval 37.6% to 96.4%"
    )
    await expect(page.locator(".figures")).to_contain_text("Oracle-assistedno")
    await expect(page.locator(".bars")).to_have_text(["turn 12turn 21turn 31", "wrong_answer1"])
    tasks = page.locator("tbody a")
    await page.locator(".bars a").click()
    await expect(tasks).to_have_text(["plus/3"])
    await page.get_by_role("button", name="passed 4").click()
    await keys(page, "/", *"PLUS/")
    await page.get_by_role("button", name="Turn").click(click_count=1)
    await page.get_by_role("button", name="Turn").click()
    await expect(tasks).to_have_text(["plus/2", "plus/1", "plus/0"])

    await keys(page, "j", "j", "Enter")
    await expect(page.locator("h1")).to_have_text("plus/1")
    await expect(page.locator(".twigs b")).to_have_text(["Task", "Turn 1", "Feedback", "Turn 2 ★"])
    await expect(fold(page, "previous attempt")).to_contain_text(
        "-    return x + -1+    return x + 1"
    )
    await expect(page.locator(".detail .figures")).to_contain_text("Credit+1.00")
    await expect(fold(page, "The exact prompt").locator("pre").last).to_be_hidden()
    await keys(page, "e")
    await expect(fold(page, "The exact prompt").locator("pre").last).to_be_visible()
    await keys(page, "k", "k")
    await expect(fold(page, "Visible tests").locator("td")).to_have_text(
        ["1", "wrong_answer", "plus_1(1)", "2", "0"]
    )
    await page.reload()
    await expect(page.locator(".twigs [aria-current=true] b")).to_have_text("Turn 1")
    await keys(page, "]")
    await expect(page.locator("h1")).to_have_text("plus/2")
    await keys(page, "u")
    await expect(page.locator("a:focus")).to_have_text("plus/2")


async def test_light_and_dark(page, runs, tmp_path):
    await page.emulate_media(color_scheme="dark")
    await open_report(page, tmp_path, runs / "refined")
    await expect(page.locator("h1")).to_have_text("refined")
    await expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")
    await keys(page, "t")
    await page.reload()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


async def test_two_runs_side_by_side_with_all_text_as_text(page, runs, tmp_path):
    await open_report(page, tmp_path, runs / "refined", runs / "stubborn")
    await expect(page.locator(".figures").last).to_contain_text("Points-60.0")
    await page.get_by_role("button", name="regression 4").click()
    async with page.expect_download() as saving:
        await page.get_by_role("button", name="Save as CSV").click()
    with open(await (await saving.value).path(), encoding="utf-8-sig") as file:
        assert [*csv.reader(file)][-1] == [f"'{SHOWN}", "regression", "stubborn"]

    await page.locator("tbody a").last.click()
    await expect(page.locator("h1")).to_have_text([SHOWN, SHOWN])
    ours, theirs = page.locator("article").first, page.locator("article").last
    await expect(ours.locator(".figures").first).to_contain_text("passed")
    await expect(theirs.locator(".said.assistant").last).to_contain_text(SHOWN)
    assert await page.locator("img").count() == 0


async def test_a_step_shows_what_it_did_to_the_files(page, chores, tmp_path):
    before = sorted(chores.rglob("*"))
    await open_report(page, tmp_path, chores, at="#0/0?at0=task/0/turn/1/reply/2")
    changes = fold(page, "Changes to the world")
    await expect(changes).to_contain_text("changed /app/notes.txt")
    await expect(changes.locator(".good").first).to_have_text("+two")
    await expect(page.locator(".command")).to_have_text(
        f"runback shell {chores} task/0/turn/1/reply/2"
    )
    assert sorted(chores.rglob("*")) == before


async def test_a_live_run_is_followed_and_the_reader_keeps_their_place(page, tmp_path):
    asked, go_on = threading.Event(), threading.Event()

    class Slow:
        name = "slow"

        async def __call__(self, request):
            if "plus_1" in request.messages[0].content and request.messages[1:]:
                asked.set()
                await asyncio.to_thread(go_on.wait)
            return runback.Reply(scripted_pupil(request))

    usual = {"method": "refine", "concurrency": 1, "progress": False}
    work = runback.run_async(write_tasks(tmp_path, 2), model=Slow(), out=tmp_path / "run", **usual)
    running = asyncio.create_task(work)
    try:
        await asyncio.to_thread(asked.wait, 60)
        with viewing(tmp_path / "run") as url:
            await page.goto(f"{url}#0/1")
            await expect(page.locator(".twigs b")).to_have_text(["Task", "Turn 1", "Feedback"])
            await keys(page, "u")
            await expect(page.locator(".notice")).to_contain_text("1 of 2 episodes have ended")
            await keys(page, "/", "1")
            go_on.set()
            await expect(page.locator(".figures")).to_contain_text("2 of 2")
            await expect(page.locator("input:focus")).to_have_value("1")
        await expect(page.locator("#link")).to_contain_text("disconnected")
    finally:
        go_on.set()
        await running
    assert await asyncio.to_thread(runback.replay, tmp_path / "run")


async def test_an_evolution_a_training_and_an_audit(page, tmp_path):
    def working(request):
        text = "".join(message.content for message in request.messages)
        return (right if HINT in text else wrong)(int(text.split("def plus_")[1][:3]))

    models = {
        "model": runback.Scripted(working),
        "editor": runback.Scripted(lambda _: tagged(HINT)),
    }
    usual = {"split": (4, 20, 2), "solver": "single", "progress": False}
    await runback.evolve_async(plus_tasks(tmp_path, 26), out=tmp_path / "e", **models, **usual)
    model = toy(tmp_path / "toy")
    await asyncio.to_thread(train, model, tmp_path / "t", steps=3, held_out={"more": sevens(2, 9)})
    weak = {"id": "weak", "prompt": "f", "entry_point": "f", "tests": "assert f(1) is None"}
    tasks = write_rows(tmp_path / "weak.jsonl", [weak | {"reference": "def f(x): return None"}])
    assert command("audit", tasks, "--out", tmp_path / "a.jsonl").returncode == 1

    await open_report(page, tmp_path, tmp_path / "e", tmp_path / "t", tmp_path / "a.jsonl")
    await expect(page.locator(".twigs [aria-current=true]")).to_contain_text("Candidate 1promoted")
    await expect(fold(page, "from its parent").locator(".good")).to_contain_text([HINT])
    await page.get_by_role("link", name="t", exact=True).click()
    await expect(page.get_by_role("img", name="Reward").locator("circle")).to_have_count(3)
    await expect(page.get_by_role("img", name="Held out").locator("circle")).to_have_count(2)
    await page.get_by_role("link", name="a.jsonl").click()
    await page.get_by_role("link", name="weak").click()
    await expect(page.locator(".notice.bad").first).to_contain_text("do-nothing")


def test_only_the_whole_address_opens_it(runs):
    with viewing(runs / "refined") as url:
        assert b"refined" in urllib.request.urlopen(f"{url}pages/0").read()
        for path, headers, status in [
            (url.partition("/t/")[0] + "/pages/0", {}, 401),
            (f"{url}pages/0", {"Host": "example.invalid"}, 403),
            (f"{url}pages/0/99", {}, 404),
            (f"{url}pages/..%2Fjournal.sqlite", {}, 404),
        ]:
            with pytest.raises(urllib.error.HTTPError, match=str(status)):
                urllib.request.urlopen(urllib.request.Request(path, headers=headers))
    assert_refused(command("view", runs / "absent"), 2, "absent")
