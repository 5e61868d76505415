"""Inducing a taxonomy from a real run, with scripted annotators."""

import json
import re
from collections import Counter

import pytest

import runback
from runback.core.budget import Account
from runback.core.journal import Journal
from runback.core.result_files import read_record
from runback.core.run import Run, World
from runback.core.stage import Stage
from runback.evolution.taxonomy.codes import FORMAT_VERSION, Code, Taxonomy
from runback.evolution.taxonomy.coding import codes_for
from runback.evolution.taxonomy.induction import Effort, induce
from runback.evolution.traces import Trace
from tests.support.evolving import plus_tasks
from tests.support.methods import text_of
from tests.support.optimizing import annotator, codes, failing_run, findings, slip_in, stage_of
from tests.support.tasks import code

HIDDEN_INPUT = "987654"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return failing_run(tmp_path_factory.mktemp("failing"))


def model_with(**stages):
    """Each is given the question and the request's seed, in the sound annotator's place."""

    def script(request):
        question = request.messages[0].content
        own = stages.get(stage_of(question))
        return own(question, request.seed) if own else annotator(question)

    return runback.Scripted(script)


@pytest.fixture
def induced(run, tmp_path):
    def induce(model, **options):
        options = {"out": tmp_path / "out", "progress": False} | options
        return runback.taxonomy(run, model=model, **options)

    return induce


def stages_of(model) -> Counter:
    return Counter(stage_of(text_of(request)) for request in model.requests)


def quotations(found) -> dict:
    return {c.name: sorted((e.task_id, e.quotation) for e in c.evidence) for c in found.codes}


SOUND = {
    "subtracts": [("plus/100", "return x - 100"), ("plus/103", "return x - 103")],
    "multiplies": [("plus/101", "return x * 101"), ("plus/104", "return x * 104")],
}


def test_annotators_that_agree_are_accepted_in_one_round(induced, tmp_path):
    found = induced(model := model_with(name=lambda *_: codes(*SOUND, "unused")))
    assert quotations(found) == SOUND
    assert (found.accepted, found.kappa, found.coverage, found.rounds) == (True, 1, 1, 1)
    assert stages_of(model) == {"find": 16, "name": 1, "assign": 16}
    assert read_record(tmp_path / "out/taxonomy.json", Taxonomy, FORMAT_VERSION) == found
    assert not any(HIDDEN_INPUT in text_of(request) for request in model.requests)


def test_quotations_that_are_invented_or_of_the_task_are_dropped(induced):
    def find(question, seed):
        of_the_task = re.search(r'"""Add \d+', question)[0]
        return findings("I did not read the task.", of_the_task, slip_in(question)[0])

    found = induced(model_with(find=find))
    assert (quotations(found), found.failures, found.false_quotations) == (SOUND, 4, 2 * 16)


def test_a_failure_that_one_annotator_alone_finds_is_dropped(induced, tmp_path):
    heard = set()

    def find(question, seed):
        slip = slip_in(question)
        is_silent = slip[1] == "*" and question in heard
        heard.add(question)
        return findings() if is_silent else findings(slip[0], slip[0])

    found = induced(model_with(find=find))
    assert (quotations(found), found.failures) == ({"subtracts": SOUND["subtracts"]}, 2)


def by_the_first_listed(question, seed):
    if "vague" not in question:
        return annotator(question)
    return json.dumps({"1": re.search(r"^- (\S+) \(", question, re.M)[1]})


def test_codes_that_annotators_read_apart_are_rewritten(induced):
    model = model_with(name=lambda *_: codes("vague", "woolly"), assign=by_the_first_listed)
    found = induced(model)
    assert (quotations(found), found.accepted, found.rounds) == (SOUND, True, 2)
    [rewrite] = [text for text in map(text_of, model.requests) if stage_of(text) == "rewrite"]
    assert re.search("could not agree on: (vague, woolly|woolly, vague)", rewrite)
    assert re.search(r'"return x . 10."\): (vague or woolly|woolly or vague)', rewrite)


def test_with_too_little_coverage_the_best_round_is_given_for_review(induced):
    def assign(question, seed):
        return by_the_first_listed(question, seed).replace("multiplies", "none")

    model = model_with(assign=assign, rewrite=lambda *_: codes("vague", "woolly", "hazy", "dim"))
    found = induced(model, rounds=3)
    assert (found.accepted, found.kappa, found.coverage, found.rounds) == (False, 1, 0.5, 3)
    assert list(quotations(found)) == ["subtracts"]
    assert stages_of(model)["rewrite"] == 2
    assert "not accepted" in str(found)


def test_with_full_coverage_too_much_dissent_is_not_accepted(induced):
    heard = set()

    def assign(question, seed):
        is_first = (slip := slip_in(question)[0]) not in heard
        heard.add(slip)
        return '{"1": "none"}' if is_first else annotator(question)

    found = induced(model_with(assign=assign), rounds=1)
    # On each code, 3/4 of pairs agree, and (3/8)^2 + (5/8)^2 = 17/32 would by chance.
    assert (found.accepted, found.coverage) == (False, 1)
    assert found.kappa == pytest.approx(7 / 15, abs=1e-6)


def test_codes_are_read_as_models_write_them(induced):
    named = [
        {"name": "Subtracts", "axis": "Role-specific", "definition": "It\nsubtracts."},
        {"name": "multiplies", "axis": "DOMAIN", "definition": "It multiplies."},
        {"name": "odd", "axis": "cosmic", "definition": "It is odd."},
        {"name": "empty", "axis": "role", "definition": " "},
    ]
    model = model_with(
        name=lambda *_: f"Here:\n```json\n{json.dumps({'codes': named})}\n```",
        assign=lambda question, _: annotator(question).upper().replace('"}', ' (role)"}'),
    )
    assert {(c.name, c.axis, c.definition) for c in induced(model).codes} == {
        ("subtracts", "role", "It subtracts."),
        ("multiplies", "domain", "It multiplies."),
    }
    assert "odd" not in text_of(model.requests[-1])


def test_if_no_code_comes_out_it_says_why_and_writes_none(induced, tmp_path):
    with pytest.raises(runback.Halt, match="twice: 0; quotations not there: 0; replies unread: 16"):
        induced(runback.Scripted(lambda request: "It was wrong."))
    assert not (tmp_path / "out/taxonomy.json").exists()


def test_it_resumes_past_its_cap_to_the_same_result(induced, tmp_path, caplog):
    model = model_with()
    with pytest.raises(runback.Halt, match="all 20 calls are spent"):
        induced(model, max_calls=20)
    assert "one round takes about 33 calls" in caplog.text
    assert len(model.requests) == 20
    assert induced(model) == induced(model_with(), out=tmp_path / "other", concurrency=1)
    assert len(model.requests) == 33
    with pytest.raises(runback.BadInput, match="another taxonomy, with the disclosure verdict"):
        induced(model, disclose="tests")


def test_hidden_tests_are_shown_only_if_asked_for_and_the_result_says_so(induced):
    found = induced(model := model_with(), disclose="tests", traces=1)
    assert HIDDEN_INPUT in text_of(model.requests[0])
    assert (found.disclosed, len(found.task_ids)) == ("tests", 1)
    assert "the hidden tests that failed" in str(found)


def test_annotators_that_cannot_differ_are_warned_of(induced, caplog):
    induced(model_with(), sampling=runback.Sampling(temperature=0), traces=1)
    assert "at temperature 0" in caplog.text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"annotators": 1}, "2 to 16 annotators"),
        ({"traces": 0}, "1 to 1,000 traces"),
        ({"rounds": 21}, "1 to 20 rounds"),
        ({"max_calls": 0}, "max_calls must be 1 or more"),
        ({"disclose": "all"}, "verdict or tests, not 'all'"),
    ],
)
def test_a_wrong_argument_is_named(induced, options, words):
    with pytest.raises(runback.BadInput, match=words):
        induced(model_with(), **options)


def test_a_run_with_no_failure_is_refused(tmp_path):
    runback.run(plus_tasks(tmp_path, 1), model="oracle", out=tmp_path / "run", progress=False)
    with pytest.raises(runback.BadInput, match=r"no episode in .* has failed"):
        runback.taxonomy(tmp_path / "run", model=model_with())


def trace(k: int) -> Trace:
    return Trace(task_id=str(k), task="Add.", work=code(f"return x - {k}"), outcome="It failed.")


def bare_run(journal, model, **more) -> Run:
    return Run(journal=journal, world=World(model, Stage.bare()), address="taxonomy", **more)


async def test_on_a_small_share_of_a_budget_fewer_traces_are_read():
    with Journal.in_memory() as journal:
        run = bare_run(journal, model := model_with(), account=Account(calls=20))
        found = await induce(run, [trace(k) for k in range(12)], Effort(annotators=3))
    assert (len(found.task_ids), len(model.requests), found.accepted) == (3, 19, True)


async def test_a_new_trace_is_coded_from_definitions_and_no_evidence(induced):
    found = induced(model_with())
    model = runback.Scripted(lambda request: "It rambles, and it subtracts; yes, subtracts.")
    with Journal.in_memory() as journal:
        given = await codes_for(bare_run(journal, model), found, trace(7))
    assert [each.name for each in given] == ["subtracts"]
    assert "It multiplies." in text_of(model.requests[0])
    assert "return x - 100" not in text_of(model.requests[0])


ENTRY = {"name": "hasty", "axis": "role", "definition": "It does not check."}


def read(tmp_path, **fields) -> Taxonomy:
    text = json.dumps({"format_version": 1, "codes": [ENTRY]} | fields, indent=1)
    (tmp_path / "mine.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return read_record(tmp_path / "mine.json", Taxonomy, FORMAT_VERSION)


def test_a_file_that_a_person_wrote_needs_only_its_codes(tmp_path):
    assert read(tmp_path) == Taxonomy(codes=(Code(**ENTRY),))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"format_version": 2, "codes": "of another shape"}, "format version 2: upgrade runback"),
        ({"codes": [ENTRY | {"axis": "cosmic"}]}, r"'cosmic' - at `\$.codes\[0\].axis`"),
        ({"codes": [ENTRY | {"name": " "}]}, "a code needs a name and a definition"),
        ({"codes": [ENTRY, ENTRY]}, "two codes are called 'hasty'"),
    ],
)
def test_a_file_that_is_newer_or_wrong_is_refused(tmp_path, fields, words):
    with pytest.raises(runback.BadInput, match=words):
        read(tmp_path, **fields)
