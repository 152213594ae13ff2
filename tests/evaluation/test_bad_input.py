"""Bad input gets file, line, cause and remedy, exit status 2, and none of the text."""

import json

import pytest
from support import CANARY, document, run, write_jsonl

TEXT = f"{CANARY} called"
GOOD = document("a", TEXT, (0, 11, "PERSON"), domain="x")
SECOND = document("b", TEXT, (0, 11, "PERSON"))


def refused(tmp_path, gold, predictions, *options):
    files = []
    for name, lines in (("gold.jsonl", gold), ("found.jsonl", predictions)):
        text = "".join((one if isinstance(one, str) else json.dumps(one)) + "\n" for one in lines)
        (tmp_path / name).write_text(text)
        files.append(tmp_path / name)
    done = run("evaluate", *files, "-o", tmp_path / "result.json", *options)
    assert (done.status, done.out) == (2, "")
    assert CANARY not in done.err
    assert not (tmp_path / "result.json").exists()
    return done.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json.dumps(SECOND)[:-20], "invalid JSON"),
        (f'{{"id": "b", "text": {CANARY}}}', "invalid JSON"),
        ({"id": "b", "text": TEXT}, 'no "spans"'),
        ({"id": "b", "spans": []}, 'no "text"'),
        (SECOND | {"spans": [{"start": 0, "label": "X"}]}, 'lacks the key "end"'),
        (document("b", TEXT, (CANARY, 3, "X")), "not a whole number"),
        (document("b", TEXT, (0.5, 3, "X")), "not a whole number"),
        (document("b", TEXT, (0, 99, "X")), "ends past"),
        (document("b", TEXT, (0, 10**30, "X")), "ends past"),
        (document("b", TEXT, (-1, 3, "X")), "starts before"),
        (document("b", TEXT, (3, 3, "X")), "empty"),
        (document("b", TEXT, (4, 3, "X")), "reversed"),
        (document("b", TEXT, (0, 3, "")), "label"),
        (document("b", TEXT, (0, 3, "X", CANARY)), "score"),
        (SECOND | {"spans": [{"start": 1, "end": 9, "label": "X", "text": CANARY}]}, "span 1-9"),
        (GOOD, "used before"),
        (json.dumps(CANARY), "JSON object"),
    ],
)
def test_a_bad_gold_line_is_named(tmp_path, line, cause):
    message = refused(tmp_path, [GOOD, line], [GOOD, SECOND])
    assert "gold.jsonl:2: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (document("c", None), 'no document "c"'),
        (document("a", None), "used before"),
        (document("b", TEXT + "!"), "differs from the gold"),
        (document("b", None, (0, 99, "X")), "ends past"),
    ],
)
def test_a_prediction_that_does_not_fit_the_gold_is_named(tmp_path, line, cause):
    message = refused(tmp_path, [GOOD, SECOND], [GOOD, line])
    assert "found.jsonl:2: " in message
    assert cause in message


def test_an_absent_record_is_an_error_unless_the_user_says_what_it_means(tmp_path):
    assert "--missing empty" in refused(tmp_path, [GOOD, SECOND], [GOOD])
    files = tmp_path / "gold.jsonl", tmp_path / "found.jsonl"
    assert run("evaluate", *files, "--missing", "empty", "--json").json["overall"]["f1"][
        "value"
    ] == pytest.approx(2 / 3)


def test_missing_empty_is_refused_where_ids_are_only_positions(tmp_path):
    record = {"text": TEXT, "spans": []}
    assert "position" in refused(tmp_path, [record] * 2, [record], "--missing", "empty")


def test_an_empty_file_is_an_error(tmp_path):
    assert "gold.jsonl: it holds no documents" in refused(tmp_path, [], [GOOD])
    assert "found.jsonl: it holds no documents" in refused(tmp_path, [GOOD], [""])


def test_several_faults_are_reported_up_to_a_cap(tmp_path):
    bad = [document(n, TEXT, (0, 99, "X")) for n in range(500)]
    assert refused(tmp_path, bad[:3], bad).count("ends past") == 3
    assert refused(tmp_path, bad, bad).count("ends past") == 20


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ("--only PERSN", 'Did you mean "PERSON"'),
        ("--by domian", 'Did you mean "domain"'),
        ("--cluster domian", 'Did you mean "domain"'),
        ("--cluster domain", "missing from the meta of 1 document"),
        ("--by section", "sections"),
        ("--match exakt", 'Did you mean "exact"'),
        ("--floor recal=0.9", 'Did you mean "recall"'),
        ("--floor recall=90", "0.9"),
        ("--floor recall", "recall=0.9"),
        ("--floor over_masking=0.1", "--ceiling"),
        ("--confidence 95", "0.95"),
        ("--iou 0", "above 0"),
        ("--threshold nan", "finite"),
        ("--labels asis", "as-is"),
        ("--gold-format jsnl", 'Did you mean "jsonl"'),
    ],
)
def test_a_mistyped_option_gets_a_remedy(tmp_path, options, remedy):
    assert remedy in refused(tmp_path, [GOOD, SECOND], [GOOD, SECOND], *options.split())


def test_an_input_is_never_overwritten(tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", [GOOD])
    before = gold.read_bytes()
    assert run("evaluate", gold, gold, "-o", gold).status == 2
    assert gold.read_bytes() == before


def test_token_files_must_have_the_same_tokens_in_each_sentence(tmp_path):
    (tmp_path / "gold").write_text(f"a O\n\n{CANARY} B-PER\nb O\n")
    (tmp_path / "found").write_text(f"a O\n\n{CANARY} B-PER\n")
    done = run("evaluate", tmp_path / "gold", tmp_path / "found")
    assert done.status == 2
    assert "found:3: sentence 1 has 1 token, the gold's 2" in done.err


def test_piled_up_spans_are_refused_only_where_pairs_are_needed(tmp_path):
    piled = document("a", "x" * 6000, *((0, end, "X") for end in range(1, 6000)))
    assert "past the limit" in refused(tmp_path, [piled], [piled], "--match", "iou")
    assert "leakbound evaluate with --match" in " ".join(
        run("schemes", tmp_path / "gold.jsonl", tmp_path / "found.jsonl").err.split()
    )
    assert run("evaluate", tmp_path / "gold.jsonl", tmp_path / "found.jsonl").status == 0


def test_a_defect_exits_4_without_its_message(tmp_path, monkeypatch):
    def broken(*_):
        raise KeyError(CANARY)

    monkeypatch.setattr("leakbound.scoring.outcomes.match", broken)
    gold = write_jsonl(tmp_path / "gold.jsonl", [GOOD])
    done = run("evaluate", gold, gold)
    assert done.status == 4
    assert "KeyError" in done.err
    assert CANARY not in done.err


@pytest.mark.parametrize(
    ("command", "remedy"),
    [("evaluate", "--detector"), ("audit", "leakbound detect"), ("schemes", "leakbound detect")],
)
def test_a_detector_in_place_of_predictions_gets_a_remedy_that_the_command_has(
    tmp_path, command, remedy
):
    gold = write_jsonl(tmp_path / "gold.jsonl", [document("a", "Ana rang", (0, 3, "PERSON"))])
    done = run(command, gold, "onnx:model")
    assert done.status == 2
    assert remedy in " ".join(done.err.split())
