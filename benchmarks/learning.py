"""Whether SmolLM2-135M learns to write conditions, and what it then does on unseen templates.

python benchmarks/learning.py FOLDER [--seeds N...] [--steps N]     It draws FOLDER/learning.svg
"""

import argparse
import json
from pathlib import Path

import courses

from runback.runs.table import table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--steps", type=int, default=50)
    given = parser.parse_args()
    sets, rows, runs = courses.conditions(given.folder), [], {}
    training = sets.pop("training")
    flags = [each for path in sets.values() for each in ("--held-out", path)]
    flags += ["--system", courses.SYSTEM, "--turns", 1, "--steps", given.steps]
    flags += ["--learning-rate", 7e-4, "--evaluate-every", given.steps]
    flags += ["--temperature", courses.TEMPERATURE, "--max-tokens", courses.MAX_TOKENS]
    for seed in given.seeds:
        runs[f"Seed {seed}"] = out = given.folder / f"seed-{seed}"
        seconds, gigabytes = courses.train(training, out, *flags, "--seed", seed)
        figures = json.loads((out / "summary.json").read_text())["held_out"].values()
        rows.append({"Seed": str(seed), "Minutes": f"{seconds / 60:.1f}", "GB": f"{gigabytes:.1f}"})
        for name, each in zip(sets, figures, strict=True):
            changes = f"+{len(each['gains'])} -{len(each['regressions'])} of {each['tasks']}"
            rows[-1][name] = f"{each['before']:.0%} to {each['after']:.0%} ({changes})"
    print(table(rows))
    courses.plot(runs, given.folder / "learning.svg")


if __name__ == "__main__":
    main()
