"""What the user supplied is neither dropped nor split, and an error is never a result."""

import json

import msgspec
import polars
import pytest
from format_samples import found, lines, refusal, save, table
from support import run, write_jsonl

import leakbound

NAME = [5, 8, "NAME"]


def notes(number, name="Ana", **meta):
    return [
        {"id": f"d{n}", "text": f"Call {name}, case {n}.", "spans": [NAME], "meta": meta}
        for n in range(number)
    ]


def hits_on(documents):
    return [{"id": one["id"], "spans": [NAME]} for one in documents]


def span_rows(tmp_path, column, usual, odd, documents=8):
    rows = [["id", "text", "start", "end", "label", column]]
    for n in range(documents):
        rows += [[f"d{n}", "Call Ana Roe", *span, "NAME", usual] for span in ((5, 8), (9, 12))]
    rows[4][-1] = odd
    return save(tmp_path / "gold.csv", table(rows))


@pytest.mark.parametrize(
    ("column", "usual", "odd"),
    [
        ("domain", "legal", "Legal "),
        ("site", "Málaga", "Ma\u0301laga"),
        ("sample_weight", "1", "1.0"),
        ("sample_weight", "0.5", "0.50"),
        ("domain", "legal", ""),
    ],
)
def test_one_cell_spelt_otherwise_keeps_its_column(column, usual, odd, tmp_path):
    documents = leakbound.read(span_rows(tmp_path, column, usual, odd))
    assert [one.meta for one in documents] == [{column: usual}] * 8


@pytest.mark.parametrize(("column", "documents"), [("domain", 2), ("site", 8)])
def test_a_conflict_within_a_document_names_its_row_and_column(column, documents, tmp_path):
    message = refusal(leakbound.read, span_rows(tmp_path, column, "legal", "tax", documents))
    assert f'gold.csv:5: the column "{column}" differs' in message


def test_a_column_that_describes_spans_is_named(tmp_path):
    (notice,) = leakbound.inspect(span_rows(tmp_path, "rule", "first", "last", 2)).notices
    assert '"rule"' in notice
    assert "line 5" in notice


@pytest.mark.parametrize("spelling", ["légal ", "LÉGAL", "le\u0301gal"])
def test_spellings_of_a_value_are_one_slice(spelling, tmp_path):
    gold = notes(100, domain="légal")
    gold[:10] = notes(10, domain=spelling)
    write_jsonl(tmp_path / "gold.jsonl", gold)
    write_jsonl(
        tmp_path / "p.jsonl", [one | {"spans": []} for one in gold[:10]] + hits_on(gold[10:])
    )
    for asked in ("légal", spelling):
        policy = (
            '[[suite]]\nname = "s"\ngold = "gold.jsonl"\npredictions = "p.jsonl"\n'
            f'[[rule]]\nmetric = "recall"\nat_least = 0.99\nwhere = {{ domain = "{asked}" }}\n'
        )
        assert run("check", save(tmp_path / "policy.toml", policy)).status == 1
        errors = leakbound.errors(gold, tmp_path / "p.jsonl", where={"domain": asked})
        assert len(errors.to_frame()) == 10


def test_clusters_and_labels_as_is_are_never_folded():
    gold = notes(1, patient="p1") + notes(2, patient="P1")[1:]
    by_patient = leakbound.evaluate(gold, hits_on(gold), cluster="patient").to_dict()
    assert by_patient["overall"] == leakbound.evaluate(gold, hits_on(gold)).to_dict()["overall"]
    gold[0]["spans"], gold[1]["spans"] = [[5, 8, "Télé"]], [[5, 8, "Te\u0301le\u0301"]]
    for labels, rows in (("auto", 1), ("as-is", 2)):
        predictions = [one | {"spans": []} for one in gold]
        assert len(leakbound.evaluate(gold, predictions, labels=labels).to_dict()["labels"]) == rows
    assert list(leakbound.inspect(gold).labels) == ["Télé"]


def test_a_field_that_conflicts_with_meta_is_named():
    (notice,) = leakbound.inspect([notes(1, domain="tax")[0] | {"domain": "legal"}]).notices
    assert '"domain" conflicts' in notice


def test_a_role_given_twice_is_refused():
    assert '"text" twice' in refusal(leakbound.read, notes(1), columns="text=subject,Text=body")


@pytest.mark.parametrize(
    "report", [{"error": "timeout"}, {"status": 503}, {"ok": False}, {"meta": {"error": "busy"}}]
)
def test_a_record_that_reports_an_error_is_no_result(report):
    gold = notes(1)
    for record, redacted in (({"text": ""}, True), (gold[0] | {"spans": []}, False)):
        results = [{"id": "d0", **record, **report}]
        assert "reported an error" in refusal(leakbound.evaluate, gold, results, redacted=redacted)


def test_an_error_that_the_gold_logs_itself_is_data():
    redacted = [{"id": "d0", "text": "Call ***, case 0.", "status": 503}]
    result = leakbound.evaluate(notes(1, status=503), redacted, redacted=True).to_dict()
    assert result["overall"]["masked_recall"]["hits"] == 1


def test_redacted_texts_paired_by_position_are_aligned_with_their_own_document():
    gold = notes(1, "Ana") + notes(2, "Bob")[1:]
    untouched = [{"id": f"d{1 - n}", "text": one["text"]} for n, one in enumerate(gold)]
    result = leakbound.evaluate(gold, untouched, redacted=True, pair_by="position").to_dict()
    assert result["overall"]["masked_recall"]["hits"] == 0


@pytest.mark.parametrize("documents", [3, 4, 5])
def test_stale_predictions_are_caught_whatever_was_added_or_removed(documents, tmp_path):
    path, options = tmp_path / "p.jsonl", {"missing": "empty", "extra": "ignore"}
    leakbound.detect(notes(4), lambda text: [tuple(NAME)], output=path)
    gold = notes(documents)
    assert leakbound.evaluate(gold, path, **options).to_dict()["overall"]["recall"]["hits"] > 2
    gold[1] = notes(2, "Tim")[1]
    assert '1 document: "d1"' in refusal(leakbound.evaluate, gold, path, **options)
    record = json.loads((tmp_path / "p.jsonl.identity.json").read_text())
    del record["text_hashes"]  # as the first release wrote it
    save(tmp_path / "p.jsonl.identity.json", json.dumps(record))
    if documents < 4:
        assert "could not be checked" in str(leakbound.evaluate(gold, path, **options).notices)
    else:
        assert "texts that differ" in refusal(leakbound.evaluate, gold, path, **options)


def test_predictions_on_a_population_are_scored_against_a_sample():
    population = notes(30)
    for gold, options in (
        (leakbound.sample(population, 10).documents, {}),
        (population[:10], {"extra": "ignore"}),
    ):
        result = leakbound.evaluate(gold, hits_on(population), **options)
        assert result.to_dict()["overall"]["recall"]["hits"] == 10
        assert any("predictions for 20 documents" in notice for notice in result.notices)
        refusal(leakbound.evaluate, gold, hits_on(population), extra="error")
        others = [{"id": "x", "spans": []}]
        assert "no document" in refusal(
            leakbound.evaluate, gold, others, missing="empty", **options
        )


def test_a_remedy_names_a_keyword_in_python_and_is_said_once(tmp_path):
    message = refusal(leakbound.evaluate, notes(2), hits_on(notes(30)))
    assert (message.count('extra="ignore"'), "--" in message) == (1, False)
    files = [save(tmp_path / f"{n}.jsonl", lines(notes(n))) for n in (2, 30)]
    assert run("evaluate", *files).err.count("--extra ignore") == 1
    assert '"--a"' in refusal(leakbound.read, [notes(1)[0] | {"id": "--a"}] * 2)


CLASS_LABEL = {"names": ["CITY", "NAME"], "_type": "ClassLabel"}
BY_PART, BY_SPAN = {"start": [5], "end": [8], "label": [1]}, [{"start": 5, "end": 8, "label": 1}]


@pytest.mark.parametrize(
    ("spans", "feature"),
    [
        (BY_PART, {"feature": {"label": CLASS_LABEL}, "_type": "Sequence"}),
        (BY_PART, {"start": {}, "label": {"feature": CLASS_LABEL, "_type": "List"}}),
        (BY_SPAN, [{"label": CLASS_LABEL}]),
    ],
)
def test_hugging_face_spans_get_their_names(spans, feature, tmp_path):
    class Dataset(list):
        features = {"spans": feature}  # noqa: RUF012

    rows = [{"text": "Call Ana", "spans": spans}]
    metadata = {"huggingface": json.dumps({"info": {"features": Dataset.features}})}
    polars.DataFrame(rows).write_parquet(tmp_path / "a.parquet", metadata=metadata)
    for documents in (
        leakbound.read(tmp_path / "a.parquet"),
        leakbound.read(Dataset(rows)),
        leakbound.read(rows, tag_names="CITY,NAME"),
    ):
        assert found(documents) == [[tuple(NAME)]]
    assert "--tag-names" in leakbound.inspect(rows).notices[0]


def test_unread_stretches_are_merged_and_hold_no_gold():
    record = {"text": "Call Ana and Bob", "spans": [NAME, [13, 16, "NAME"]]}
    with pytest.warns(UserWarning, match="1 span"):
        (document,) = leakbound.read([record | {"unread": [[12, 16], [9, 13]]}])
    assert (document.unread, found([document])) == ([(9, 16)], [[tuple(NAME)]])
    assert leakbound.read([msgspec.structs.asdict(document)]) == [document]
    assert "unread stretch" in refusal(leakbound.read, [record | {"unread": [[9, 99]]}])
