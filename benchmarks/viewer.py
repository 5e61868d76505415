"""How long a large run takes to open in Chromium, beside reading its journal in plain Python.

python benchmarks/viewer.py FOLDER [--episodes 10000] [--rounds 5]

The run is a real one of 200 episodes, by a scripted model, whose records are then repeated.
"""

import argparse
import json
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import sync_playwright

import runback

PLAYED = 200
RUNBACK = [sys.executable, "-m", "runback"]


def make(folder, episodes):
    starter = [*runback.load_tasks("starter")]
    by_prompt = {each.task(runback.Limits()).prompt: each for each in starter}

    def pupil(request):
        problem = by_prompt[request.messages[0].content]
        wrong = f"```python\ndef {problem.entry_point}(*given):\n    return {request.seed}\n```"
        return wrong if request.seed % 3 else problem.reference_reply

    tasks = [replace(starter[n % len(starter)], id=f"task-{n}") for n in range(PLAYED)]
    runback.run(tasks, model=runback.Scripted(pupil), method="refine", out=folder)
    with closing(sqlite3.connect(folder / "journal.sqlite")) as journal, journal:
        for start in range(PLAYED, episodes, PLAYED):
            for table, key in ("problems", "id"), ("episodes", "task_id"):
                renamed = f"json_set(record, '$.{key}', 'task-' || (position + ?1))"
                rows = f"SELECT position + ?1, {renamed} FROM {table} WHERE position < {PLAYED}"
                journal.execute(f"INSERT INTO {table} {rows}", [start])


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def read_plainly(folder):
    with closing(sqlite3.connect(folder / "journal.sqlite")) as journal:
        for (record,) in journal.execute("SELECT record FROM episodes"):
            json.loads(record)


def open_live(page, folder):
    """From the command's start."""
    command = [*RUNBACK, "view", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        seconds = timed(lambda: show(page, viewer.stdout.readline().strip(), "tbody a"))
        viewer.terminate()
    return seconds


def show(page, url, what):
    page.goto(url, wait_until="commit")
    page.wait_for_function("what => document.querySelector(what)", arg=what)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--episodes", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    if not (run := given.folder.absolute() / "run").exists():
        make(run, given.episodes)
    writing = timed(lambda: subprocess.run([*RUNBACK, "report", run, "--quiet"], check=True))
    sizes = (
        f"{(run / name).stat().st_size / 1e6:.0f} MB" for name in ("journal.sqlite", "report.html")
    )
    print("The journal has {}, and the report {}".format(*sizes), f"which took {writing:.1f} s")
    url, rounds = (run / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(given.rounds):
            with closing(browser.new_page()) as live, closing(browser.new_page()) as still:
                last = f"{url}#0/{given.episodes - 1}"
                rounds.append(
                    {
                        "json.loads of each episode": timed(lambda: read_plainly(run)),
                        "runback view, from its start": open_live(live, run),
                        "the report": timed(lambda: show(still, url, "tbody a")),
                        "then an episode": timed(lambda: show(still, last, ".twigs")),  # noqa: B023
                    }
                )
    peer, *_ = medians = [statistics.median(each[name] for each in rounds) for name in rounds[0]]
    for name, seconds in zip(rounds[0], medians, strict=True):
        print(f"{name}: {seconds:.2f} s, {seconds / peer:.1f} times the first")


if __name__ == "__main__":
    main()
