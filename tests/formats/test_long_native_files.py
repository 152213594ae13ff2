"""The reader of JSON Lines learns the labels of a long file, which must change nothing."""

import json

import pytest

import leakbound


def written(path, labels, **last_span):
    spans = [{"start": 0, "end": 3, "label": label} for label in labels]
    spans[-1] |= last_span
    records = [{"id": f"d{n}", "text": "Ana left", "spans": [one]} for n, one in enumerate(spans)]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("kinds", [1, 400, 1500])
def test_labels_that_first_appear_late_are_read(tmp_path, kinds):
    labels = ["PERSON"] * 600 + [f"KIND_{n % kinds}" for n in range(1600)] + ["PERSON", "person"]
    documents = leakbound.read(written(tmp_path / "gold.jsonl", labels))
    assert [document.spans[0].label for document in documents] == labels


@pytest.mark.parametrize(
    ("fault", "cause"), [({"end": 99}, "ends past"), ({"text": "Bob"}, "does not hold the text")]
)
def test_a_late_fault_is_reported_with_its_line(tmp_path, fault, cause):
    path = written(tmp_path / "gold.jsonl", ["PERSON"] * 600, **fault)
    with pytest.raises(leakbound.InputError, match=f"gold.jsonl:600: .*{cause}"):
        leakbound.evaluate(path, path)


def test_an_id_is_known_to_repeat_when_later_records_follow_the_golds_order():
    gold = [{"id": f"d{n}", "text": "Ana left", "spans": []} for n in range(20_000)]
    found = [{"id": one["id"], "spans": []} for one in (gold[-1], *gold[1:])]
    with pytest.raises(leakbound.InputError, match=r"d19999.* was used before"):
        leakbound.evaluate(gold, found, missing="empty")
