"""How many wrong programs the tests of `runback harden` catch, and how many right ones they reject.

python benchmarks/harden.py DATA [--seeds 0 1 2]    DATA holds evalplus/, humaneval/ and
                                                    samples-reflexion/

The command is given HumanEval's base inputs with EvalPlus's contracts and references, and none of
EvalPlus's added inputs. Of Reflexion's programs that pass HumanEval, those that fail HumanEval+ are
wrong, and the others right. The baseline adds fifty valid mutations, drawn with no selection.
"""

import argparse
import asyncio
import json
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import runback
from runback.api.author import NoModel
from runback.core.journal import Journal
from runback.core.run import Run, World
from runback.core.stage import Stage
from runback.generate.inputs.explore import PRELOAD, Territory, subject_of
from runback.generate.inputs.subject import Unfit
from runback.runs.provisions import sandbox_for
from runback.runs.sites import Site
from runback.tasks.formats.files import read_rows

MOST = 50


def samples_in(data):
    """A `solution` is a whole function, or a body. Both went after the prompt."""
    logs = sorted(data.glob("samples-reflexion/*/*.jsonl"))
    for row in (row.fields for log in logs for row in read_rows(log)):
        if str(row.get("task_id")).startswith("HumanEval/"):
            is_whole = re.search(rf"^def {row['entry_point']}\b", row["solution"], re.M)
            program = row["prompt"] + "\n" * bool(is_whole) + row["solution"]
            yield {"task_id": row["task_id"], "solution": program}


def verdicts(tasks, samples):
    return [graded.passed for graded in runback.grade(tasks, samples)]


def labelled(data, cache):
    """The samples that pass HumanEval, each with whether it passes HumanEval+."""
    if cache and cache.exists():
        return json.loads(cache.read_text())
    samples = list(samples_in(data))
    base = verdicts(data / "humaneval/HumanEval.jsonl.gz", samples)
    passing = [sample for sample, passed in zip(samples, base, strict=True) if passed]
    plus = verdicts(data / "evalplus/HumanEvalPlus.jsonl.gz", passing)
    labels = list(zip(passing, plus, strict=True))
    if cache:
        cache.write_text(json.dumps(labels))
    return labels


def write(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


async def at_random(base, rows, seed):
    tasks = runback.load_tasks(base)
    async with sandbox_for(tasks, (), (), Site(), preload=PRELOAD) as sandbox:
        for task, row in zip(tasks, rows, strict=True):
            async with Stage(sandbox) as stage:
                with Journal.in_memory() as journal:
                    world = World(NoModel(), stage)
                    run = Run(journal=journal, world=world, address=task.id, base_seed=seed)
                    try:
                        territory = await Territory.of(run, subject_of(task))
                        found = await territory.explore(run, [4 * MOST], large=False)
                    except Unfit:
                        found = []
            yield row | {"plus_input": [trial.input.arguments for trial in found[:MOST]]}


async def listed(items):
    return [item async for item in items]


def report(name, path, labels):
    passed = verdicts(path, [sample for sample, _ in labels])
    added = [len(row.fields["plus_input"]) for row in read_rows(path)]
    print(f"{name}: {sum(added) / len(added):.1f} tests a task, at most {max(added)}")
    for half, parities in {"even tasks": (0,), "odd tasks": (1,), "all": (0, 1)}.items():
        failed = {True: [], False: []}
        for (sample, is_right), passes in zip(labels, passed, strict=True):
            if int(sample["task_id"].partition("/")[2]) % 2 in parities:
                failed[is_right].append(not passes)
        print(f"  {half:10}  caught {share(failed[False])}  rejected {share(failed[True])}")
    sys.stdout.flush()


def share(flags):
    return f"{sum(flags):3} of {len(flags):3} ({sum(flags) / len(flags):5.1%})"


def cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--labels", type=Path, help="a file that keeps the samples' labels")
    parser.add_argument("--keep", type=Path, help="a folder for the hardened sets")
    arguments = parser.parse_args()
    labels = labelled(arguments.data, arguments.labels)
    plus = read_rows(arguments.data / "evalplus/HumanEvalPlus.jsonl.gz")
    rows = [row.fields | {"plus_input": []} for row in plus]
    with tempfile.TemporaryDirectory() as folder:
        base = write(Path(folder, "base.jsonl"), rows)
        for seed in arguments.seeds:
            out, before = (
                Path(arguments.keep or folder, f"hardened-{seed}.jsonl"),
                cpu_of_children(),
            )
            command = ["harden", base, "--out", out, "--seed", seed, "--most", MOST, "--quiet"]
            subprocess.run([sys.executable, "-m", "runback", *map(str, command)], check=True)
            report(f"seed {seed}, {cpu_of_children() - before:.0f} s of CPU", out, labels)
            drawn = asyncio.run(listed(at_random(base, rows, seed)))
            report(f"seed {seed}, at random", write(Path(folder, "random.jsonl"), drawn), labels)


if __name__ == "__main__":
    main()
