#!/usr/bin/env bash
# What a new user does first, in an empty folder, with the `runback` that is on the PATH.
set -euo pipefail

solves_all() {
    runback run "$1" --model oracle --limit 2 --out "$1" --quiet
    [ "$(grep -cE '"passed": ?true' "$1/results.jsonl")" = 2 ]
}

runback --version
runback doctor
solves_all starter
solves_all starter-terminal
runback replay starter
runback replay starter-terminal
runback report starter-terminal --out report.html --quiet
grep -q '<script' report.html

cat >tasks.jsonl <<'ROWS'
{"task_id": "one", "prompt": "def one():\n", "entry_point": "one", "canonical_solution": "    return 1", "test": "def check(f):\n    assert f() == 1"}
ROWS
printf '{"task_id": "one", "completion": "    return %s"}\n' 1 2 >samples.jsonl
runback grade tasks.jsonl samples.jsonl --out graded.jsonl --quiet | grep '1 of 2 passed'
