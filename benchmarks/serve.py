"""`runback serve` under load, on loopback, beside `runback grade`. And what Ray costs a grading.

    python benchmarks/serve.py load HumanEval.jsonl.gz [--requests 50000] [--clients 256]
    python benchmarks/serve.py hostile HumanEval.jsonl.gz [--requests 1640]
    python benchmarks/serve.py remote HumanEval.jsonl.gz [--requests 3280] [--ray ADDRESS]

Each request is one sample with its whole task. The clients share the cores with the server.
"""

import argparse
import asyncio
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import grading
import msgspec
import psutil

import runback

HOSTILE = {
    "timeout": "    while True: pass",
    "memory_limit": "    x = []\n    while True: x.append(bytearray(b'x') * 10**7)",
}


@contextmanager
def serving(*flags):
    command = [sys.executable, "-m", "runback", "serve", "--port", "0", *flags]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip(), server
        finally:
            server.terminate()


def megabytes(server):
    """Of the server and all its cells, with shared pages counted once."""
    total = 0
    for member in (server, *server.children(recursive=True)):
        try:
            total += member.memory_full_info().pss
        except psutil.Error:
            continue
    return total >> 20


async def statuses(url, item_at, count, clients, on_each=lambda number: None):
    """By request: its verdict's status, or what went wrong."""
    found, numbers = {}, itertools.count()

    async def client(http):
        while (number := next(numbers)) < count:
            on_each(number)
            try:
                body = msgspec.json.encode({"items": [item_at(number)]})
                async with http.post(f"{url}/v1/grade", data=body) as response:
                    said = await response.json()
                found[number] = said["results"][0]["status"] if response.ok else said["error"]
            except aiohttp.ClientError as error:
                found[number] = repr(error)

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        await asyncio.gather(*(client(http) for _ in range(clients)))
    return [found[number] for number in range(count)]


def items_of(tasks):
    problems = [*runback.load_tasks(tasks)]
    records = msgspec.to_builtins(problems)

    def item_at(number, completion=None):
        place = number % len(problems)
        if completion:
            return {"task": records[place], "completion": completion}
        return {"task": records[place], "solution": f"{problems[place].reference}\nN = {number}\n"}

    return item_at


def load(tasks, folder, count, clients):
    def local():
        return grading.rate(grading.runback_command, tasks, folder, min(count, 4920))

    before, memory, item_at = local(), [], items_of(tasks)
    with serving() as (url, server):

        def look(number):
            if number and number % (count // 10) == 0:
                memory.append(f"{server.memory_info().rss >> 20} ({megabytes(server)})")

        started = time.perf_counter()
        found = asyncio.run(statuses(url, item_at, count, clients, look))
        served = count / (time.perf_counter() - started)
    after = local()
    print(f"{count} requests from {clients} clients: {dict(Counter(found))}")
    print(f"The server's MB (with its cells), at each tenth: {', '.join(memory)}")
    share = 2 * served / (before + after)
    print(f"A second: {served:.0f}, or {share:.0%} of `grade`'s {before:.0f} and {after:.0f}")


def hostile(tasks, folder, count, clients):
    usual, kinds = items_of(tasks), [*HOSTILE]

    def mixed(number):
        return usual(number, "    return None" if number % 3 == 0 else None)

    def among_hogs(number):
        return mixed(number) if number % 10 else usual(number, HOSTILE[kinds[number // 10 % 2]])

    with serving("--timeout", "1", "--memory-mb", "256") as (url, _):
        calm, rough = (asyncio.run(statuses(url, f, count, clients)) for f in (mixed, among_hogs))
    others = [number for number in range(count) if number % 10]
    print(f"The hostile tenth: {dict(Counter(rough[::10]))}")
    print(f"The others: {dict(Counter(rough[number] for number in others))}")
    print(f"Verdicts that changed: {sum(calm[number] != rough[number] for number in others)}")


def remote(tasks, folder, count, ray):
    """Two sizes, so that start-up cancels out."""

    def cost(flags, samples):
        command, passed = grading.runback_command(
            tasks, grading.write_samples(tasks, folder, samples)
        )
        busy, started, own = busy_seconds(), time.perf_counter(), 0
        with psutil.Popen([*command, *flags], stdout=subprocess.DEVNULL) as driver:
            while driver.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.05)
            own = sum(driver.cpu_times()[:2])
        assert passed() == samples
        return time.perf_counter() - started, busy_seconds() - busy, own

    with serving() as (url, _):
        sites = {"local": [], "--sandbox": ["--sandbox", url]}
        for name, flags in (sites | ({"--ray": ["--ray", ray]} if ray else {})).items():
            few, many = cost(flags, 164), cost(flags, 164 + count)
            wall, cpu, own = ((b - a) / count for a, b in zip(few, many, strict=True))
            figures = {"a second": 1 / wall, "CPU ms": 1000 * cpu, "the driver's": 1000 * own}
            print(name, json.dumps({key: round(value, 1) for key, value in figures.items()}))


def busy_seconds():
    times = psutil.cpu_times()
    return times.user + times.nice + times.system + times.softirq


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("which", choices=["load", "hostile", "remote"])
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--requests", type=int)
    parser.add_argument("--clients", type=int, default=256)
    parser.add_argument("--ray", metavar="ADDRESS")
    given = parser.parse_args()
    measure, usual, last = {
        "load": (load, 50_000, given.clients),
        "hostile": (hostile, 1640, given.clients),
        "remote": (remote, 3280, given.ray),
    }[given.which]
    with tempfile.TemporaryDirectory() as folder:
        measure(given.tasks.absolute(), folder, given.requests or usual, last)


if __name__ == "__main__":
    main()
