"""Nothing in a record goes unread in silence, and the advice leads to the right reading."""

import re
import shlex

import pytest
from format_samples import found, lines, refusal, save
from support import CANARY, run

import leakbound

TEXT = f"Call Ana and {CANARY}."
ANA, OTHER = [5, 8, "NAME"], [13, 13 + len(CANARY), "NAME"]
GOLD = [{"id": "d1", "text": TEXT, "spans": [ANA, OTHER]}]


def advice_in(message):
    """The first option that a message gives a value."""
    return shlex.split(re.search(r"--[a-z-]+ ('[^']*'|[^\s;]*[^\s;.,])", message)[0])


def recall(result):
    figure = result["overall"]["recall"]
    return figure["hits"], figure["total"]


@pytest.mark.parametrize("command", ["inspect", "convert", "evaluate"])
def test_two_keys_with_different_spans_are_refused(command, tmp_path):
    path = save(tmp_path / "both.jsonl", lines([{"text": TEXT, "spans": [], "entities": [ANA]}]))
    shown = run(command, path, *(["-d", "patterns"] if command == "evaluate" else []))
    assert shown.status == 2
    assert 'both "spans" and "entities"' in shown.out + shown.err
    assert found(leakbound.read(path, columns="spans=entities")) == [[tuple(ANA)]]
    assert found(leakbound.read(path, columns="spans=spans")) == [[]]


def test_two_keys_that_agree_are_read():
    record = {"text": TEXT, "spans": [ANA], "pii": {"NAME": ["Ana"]}}
    assert leakbound.inspect([record]).faults == []


@pytest.mark.parametrize(
    ("copy", "key", "predicted"),
    [
        ({"text": TEXT, "spans": [ANA, OTHER]}, "predictions", [ANA]),
        ({"text": TEXT, "spans": [ANA, OTHER]}, "predictions", []),
        ({"text": TEXT, "spans": [ANA, OTHER]}, "model_output", [ANA]),
        ({"source_text": TEXT, "privacy_mask": [ANA, OTHER]}, "pred_spans", [ANA]),
    ],
)
def test_a_copy_of_the_gold_beside_predictions_is_never_scored(copy, key, predicted, tmp_path):
    gold = save(tmp_path / "gold.jsonl", lines(GOLD))
    mapped = save(tmp_path / "mapped.jsonl", lines([{"id": "d1", **copy, key: predicted}]))
    refused = run("evaluate", gold, mapped)
    assert refused.status == 2
    for one in (gold, mapped):
        shown = run("evaluate", one, mapped, *advice_in(refused.err), "--json")
        assert recall(shown.json) == (len(predicted), 2)


def test_a_column_of_predicted_labels_beside_the_golds_is_refused(tmp_path):
    rows = save(tmp_path / "p.csv", "id,start,end,label,pred_label\nd1,5,8,NAME,CITY\n")
    assert "label=pred_label" in refusal(leakbound.evaluate, GOLD, rows)


@pytest.mark.parametrize(
    "record",
    [
        {"instruction": "Find the names.", "input": TEXT, "output": '{"NAME": ["Ana"]}'},
        {"text": TEXT, "mentions": [{"begin": 5, "end": 8, "type": "NAME"}]},
        {"prose": TEXT, "marked": [ANA]},
        {"prose": TEXT, "spans": [ANA]},
    ],
)
def test_the_advice_reads_keys_with_unusual_names(record, tmp_path):
    path = save(tmp_path / "a.jsonl", lines([record]))
    shown = run("inspect", path)
    assert "no labels" not in shown.err
    assert CANARY not in shown.out + shown.err
    converted = run("convert", path, *advice_in(shown.out + shown.err)).json
    assert (converted["text"], converted["spans"][0]["end"]) == (TEXT, 8)


@pytest.mark.parametrize(
    "labels",
    [["Ana"], [[5, 8]], {"v1": {"NAME": [[5, 8]]}}, "O B-PER O O O O", [[1, 2, "NAME"]]],
)
def test_labels_of_an_unknown_shape_are_named_without_advice(labels):
    (notice,) = leakbound.inspect([{"text": TEXT, "marked": labels}]).notices
    assert '"marked" seems to hold' in notice
    assert "--" not in notice


def test_free_text_that_was_not_read_is_named(tmp_path):
    path = save(
        tmp_path / "tickets.csv",
        "id,subject,body,agent notes,category\n"
        "t1,Mail from ana@example.org,The parcel is late.,Call +1 202 555 0143,Late parcel\n",
    )
    shown = run("detect", path, "-d", "patterns")
    assert 'free text in "subject", "agent notes" that' in shown.err
    assert "free text" in run("inspect", path).err
    again = run("detect", path, "-d", "patterns", *advice_in(shown.err))
    assert ("EMAIL" in again.out, "PHONE" in again.out, "note:" in again.err) == (True, True, False)


def test_a_long_category_is_no_free_text():
    records = [{"text": f"Hi {n}", "spans": [], "team": "Health and life care"} for n in range(30)]
    assert leakbound.inspect(records).notices == []


def test_two_keys_that_could_be_the_text_are_refused():
    record = {"content": TEXT, "body": f"Dear all, {TEXT}", "spans": [ANA]}
    assert "could be the text" in refusal(leakbound.read, [record])


@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_rows_are_never_joined_by_a_stray_quote(delimiter, tmp_path):
    rows = [
        "id|text|start|end|label",
        'd1|"Hi said Ana|9|12|NAME',
        'd2|Call Eve on the 5"|5|8|NAME',
    ]
    path = save(tmp_path / "a.csv", "\n".join(rows).replace("|", delimiter))
    assert "a.csv:2: a quote joins" in refusal(leakbound.read, path)


@pytest.mark.parametrize("surface", ["4 elm way tarnby", "4 Elm WayTarnby", " 4 Elm Way\r\nTarnby"])
def test_a_surface_may_differ_in_case_and_white_space(surface):
    span = {"start": 3, "end": 19, "label": "LOC", "text": surface}
    result = leakbound.inspect([{"text": "To 4 Elm Way\nTarnby now", "spans": [span]}])
    assert (result.faults, result.spans, len(result.notices)) == ([], 1, 1)


@pytest.mark.parametrize("tagged", [{"entity_group": "PER"}, {"entity": "B-PER", "index": 1}])
@pytest.mark.parametrize(
    ("word", "start", "fits"),
    [("Zoë Roe", 0, False), ("zoe roe", 19, True), ("ĠZoÃ«", 19, True), ("[UNK] Roe", 19, True)],
)
def test_a_pipelines_word_must_resemble_the_text(tagged, word, start, fits):
    gold = [{"text": "It rained all day. Zoë Roe left.", "spans": [[19, 26, "PER"]]}]
    reply = [[{"start": start, "end": start + 7, "word": word, "score": 0.9, **tagged}]]
    if fits:
        assert recall(leakbound.evaluate(gold, reply).to_dict()) == (1, 1)
    else:
        assert "nothing in common" in refusal(leakbound.evaluate, gold, reply)


def test_a_span_to_keep_is_no_pii():
    spans = [
        {"start": start, "end": end, "label": label, "protection": protection}
        for (start, end, label), protection in ((ANA, "keep"), (OTHER, "protect"))
    ]
    assert leakbound.inspect([{"text": TEXT, "entities": spans}]).spans == 1


@pytest.mark.parametrize(
    "content",
    [
        f"id,start,end,entity,kind\nd1,13,{OTHER[1]},{CANARY},NAME\n",
        lines([{"id": "d1", "spans": [[*OTHER[:2], CANARY]]}]),
    ],
)
def test_a_label_that_is_its_text_is_refused_without_being_quoted(content, tmp_path):
    path = save(tmp_path / "predictions", content)
    assert "just the text" in refusal(leakbound.evaluate, GOLD, path)
    shown = run("inspect", path)
    assert (shown.status, CANARY in shown.out + shown.err) == (2, False)


def test_a_detector_that_labels_with_the_text_is_refused():
    for call in (leakbound.evaluate, leakbound.detect):
        with pytest.raises(
            (leakbound.DetectorError, leakbound.InputError), match="just the text"
        ) as caught:
            call(GOLD, lambda text: [(*OTHER[:2], CANARY)])
        assert CANARY not in str(caught.value)


def test_a_real_label_may_happen_to_equal_its_text():
    spans = [
        [0, 5, "EMAIL"],
        [6, 10, "Rank"],
        [11, 15, "Rank"],
        [16, 22, "porter"],
        [23, 25, "NAME"],
    ]
    assert leakbound.inspect([{"text": "EMAIL Rank Sgt. porter Bo", "spans": spans}]).faults == []
