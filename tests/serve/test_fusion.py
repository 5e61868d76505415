"""`/run_code`, by hand and by verl's own client."""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runback import BadInput
from runback.serve.terms import refuse_unsafe_names
from tests.support.serving import server
from tests.support.tasks import code

VERL = Path(__file__).parents[2] / ".venv/verl"
AS_VERL = """
import json, sys
from verl.utils.reward_score import default_compute_score
url, jobs = json.load(sys.stdin)
print(json.dumps([default_compute_score("taco", *job, sandbox_fusion_url=url) for job in jobs]))
"""
ECHO = {
    "python": "print(input() + '!')",
    "bash": 'read word; echo "$word!"',
    "nodejs": "console.log(require('fs').readFileSync(0, 'utf8') + '!')",
    "cpp": '#include <cstdio>\nint main() { char w[9]; scanf("%s", w); printf("%s!\\n", w); }',
    "java": "public class Main { public static void main(String[] a) {"
    ' System.out.println(new java.util.Scanner(System.in).next() + "!"); } }',
    "rust": "fn main() { let mut w = String::new(); std::io::stdin().read_line(&mut w).unwrap();"
    ' println!("{w}!"); }',
}


@pytest.fixture(scope="module")
def running():
    with server() as running:
        yield running


def order(source, language="python", **fields):
    return {"code": source, "language": language, "compile_timeout": 60} | fields


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.skipif(not VERL.is_dir(), reason="scripts/test installs verl")
def test_verl_needs_only_the_url(running):
    echo = {"inputs": ["1\n", "2\n"], "outputs": ["1\n", "2\n"]}
    calls = {"fn_name": "double", "inputs": ["2", "3"], "outputs": ["4", "6"]}
    jobs = [
        (code("print(input())"), echo),
        (code("print(1)"), echo),
        (code("raise ValueError"), echo),
        (code("def double(x): return 2 * x"), calls),
    ]
    done = subprocess.run(
        [sys.executable, "-c", AS_VERL],
        input=json.dumps([f"{running.whole_url}/run_code", jobs]),
        env=os.environ | {"PYTHONPATH": str(VERL)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == [1, 0.5, 0, 1]


@pytest.mark.parametrize("language", ECHO)
def test_each_language(running, language):
    said = running.get("/run_code", order(ECHO[language], language, stdin="hi"))
    assert (said["status"], said["run_result"]["stdout"]) == ("Success", "hi!\n"), said
    assert (said["compile_result"] is None) == (language in ("python", "bash", "nodejs"))


def test_each_way_to_fail(running):
    def ended(source, **fields):
        said = running.get("/run_code", order(source, **fields))
        assert said["status"] == "Failed"
        stage = said["run_result"] or said["compile_result"]
        return stage["status"], stage["return_code"], stage["stderr"], bool(said["run_result"])

    assert ended("import sys; sys.exit(3)", memory_limit_MB=None) == ("Finished", 3, "", True)
    assert "SyntaxError" in ended("def")[2]
    for source in ("while True: pass", "import time; time.sleep(60)"):
        for fetched in ([], ["out.txt"]):
            got = ended(source, run_timeout=0.2, fetch_files=fetched)
            assert got[:2] == ("TimeLimitExceeded", None)
    for fetched in ([], ["out.txt"]):
        assert "4 MB of output" in ended("print('x' * 5 * 10**6)", fetch_files=fetched)[2]
    hog = "x = []\nwhile True: x.append('a' * 10**6 + str(len(x)))"
    assert "memory" in ended(hog, memory_limit_MB=64)[2].lower()
    status, exit_code, said, ran = ended("int main( {", language="cpp")
    assert (status, exit_code, "error" in said, ran) == ("Finished", 1, True, False)
    slow = ended("#include <regex>\nint main() {}", language="cpp", compile_timeout=0.02)
    assert (slow[0], slow[3]) == ("TimeLimitExceeded", False)


def test_files_go_in_and_come_out_but_never_through_a_link(running):
    source = "import os; open('out.txt', 'w').write(open('data/in.txt').read() * 2)"
    source += "; os.symlink('/etc/passwd', 'link')"
    files = {"data/in.txt": encoded("ab"), "absent": None}
    assert running.get("/run_code", order(source, files=files))["status"] == "Success"
    said = running.get(
        "/run_code", order(source, files=files, fetch_files=["out.txt", "link", "x"])
    )
    assert said["files"] == {"out.txt": encoded("abab")}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"language": "cobol"}, "`language`"),
        ({"code": None}, "`code`"),
        ({"run_timeout": 0}, "`run_timeout`"),
        ({"run_timeout": 1e9}, "`run_timeout`"),
        ({"memory_limit_MB": 10**9}, "`memory_limit_MB`"),
        ({"files": {"a": "*"}}, "`files`"),
        ({"files": {"a": "", "a/b": ""}}, "`files`"),
        ({"files": {"./answer.py": ""}}, "`files`"),
        *(
            ({"files": {n: ""}}, "`files`")
            for n in ("../x", "/x", "a/../../x", ".", "a/", "a/.", "x" * 300)
        ),
        ({"fetch_files": ["../../etc/passwd"]}, "`fetch_files`"),
    ],
)
def test_a_refusal_names_the_field(running, fields, named):
    status, said = running.ask("/run_code", order("") | fields)
    assert (status, named in said["error"]) == (422, True), said


@given(st.lists(st.text("a./\0\\", max_size=8), max_size=3))
def test_a_name_that_is_taken_stays_in_its_folder(names):
    try:
        refuse_unsafe_names("files", names)
    except BadInput:
        return
    assert all(os.path.normpath(os.path.join("/w", name)).startswith("/w/") for name in names)
