"""Nobody looking, and a detector failing, are never read as "no PII"."""

import pytest
from format_samples import (
    GOLD,
    SPANS,
    TEXTS,
    array,
    found,
    lines,
    refusal,
    save,
    studio_annotation,
    zipped,
)
from support import CANARY

import leakbound
from leakbound.formats.corpus.documents import read_annotators

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NOTHING = {"completed_by": 2, "result": []}


def tasks(*annotations):
    return [
        {"id": n, "data": {"text": TEXTS[n]}, "annotations": one}
        for n, one in enumerate(annotations)
    ]


SHARED = tasks(
    [studio_annotation(0), NOTHING], [studio_annotation(1)], [studio_annotation(2, by=2)]
)


def test_overlapping_annotators_must_be_chosen_between():
    assert "`annotator`: 1, 2; or first" in refusal(leakbound.evaluate, SHARED, GOLD)
    assert "Choose from: 1, 2" in refusal(leakbound.evaluate, SHARED, GOLD, annotator="3")
    assert found(leakbound.read(SHARED, annotator="first")) == SPANS
    assert leakbound.inspect(SHARED).annotators == {"1": 2, "2": 2}


def test_documents_that_the_chosen_annotator_did_not_see_are_left_out_with_a_notice():
    result = leakbound.evaluate(SHARED, GOLD, annotator=2)
    assert (result.documents, result.overall.recall.total) == (2, 2)
    assert any("1 document of the gold that this annotator" in one for one in result.notices)


def test_each_annotator_can_be_read_apart():
    work = {name: found(documents) for name, documents in read_annotators(SHARED).items()}
    assert work == {"1": SPANS[:2], "2": [[], SPANS[2]]}
    assert list(read_annotators(GOLD)) == [""]


def test_ground_truth_settles_a_task():
    both = tasks([NOTHING, studio_annotation(0, ground_truth=True)])
    assert found(leakbound.read(both)) == SPANS[:1]
    assert list(read_annotators(both)) == ["1", "2"]


def prodigy(*changes):
    return [{**GOLD[n], "id": None, "answer": "accept", **one} for n, one in enumerate(changes)]


UNANNOTATED = {
    "no annotation": tasks([studio_annotation(0)], [], [studio_annotation(2)]),
    "cancelled": tasks(
        [studio_annotation(0)], [{**NOTHING, "was_cancelled": True}], [studio_annotation(2)]
    ),
    "json-min": [
        {"id": n, "text": TEXTS[n], **({"annotator": 1, "annotation_id": n} if n != 1 else {})}
        for n in range(3)
    ],
    "rejected": prodigy({}, {"answer": "reject"}, {}),
    "ignored": prodigy({}, {"answer": "ignore"}, {}),
    "binary": prodigy({}, {"_is_binary": True}, {}),
    "no ents": [{"text": TEXTS[n], **({"ents": []} if n != 1 else {})} for n in range(3)],
}


@pytest.mark.parametrize("gold", UNANNOTATED.values(), ids=UNANNOTATED)
@pytest.mark.parametrize("pair_by", ["id", "position"])
def test_a_task_that_nobody_annotated_is_left_out_and_keeps_its_place(gold, pair_by):
    result = leakbound.evaluate(gold, GOLD, pair_by=pair_by)
    assert (result.documents, result.overall.precision.total) == (2, 4)
    assert any("nobody annotated" in notice for notice in result.notices)
    assert len(leakbound.detect(gold, lambda text: [])) == 3


def test_reading_warns_of_what_it_left_out():
    with pytest.warns(UserWarning, match="nobody annotated"):
        leakbound.read(UNANNOTATED["rejected"])


def test_one_export_holds_gold_and_predictions():
    export = tasks([studio_annotation(0)])
    export[0]["predictions"] = [{"model_version": "v1", "result": []}]
    assert leakbound.evaluate(export, export).overall.recall.hits == 0
    assert leakbound.evaluate(export, export, predictions_annotator=1).overall.recall.hits == 2
    export[0]["annotations"] = []
    assert "none of its documents was annotated" in refusal(leakbound.evaluate, export, export)


def test_doccano_members_and_prodigy_sessions_are_annotators(tmp_path):
    spans = {"kim": [[0, 3, "N"]], "lee": []}
    files = {
        f"{who}.jsonl": lines([{"id": 1, "text": "Ana", "label": s}]) for who, s in spans.items()
    }
    sessions = [
        {"text": "Ana", "spans": s, "answer": "accept", "_annotator_id": w}
        for w, s in spans.items()
    ]
    for source in (save(tmp_path / "d.zip", zipped(files)), sessions):
        assert "kim, lee" in refusal(leakbound.read, source)
        assert found(leakbound.read(source, annotator="kim")) == [[(0, 3, "N")]]


_AZURE = {"documents": [{"id": "0", "entities": [], "warnings": []}], "errors": []}
FAILURES = {
    "presidio": {"error": CANARY},
    "presidio, with an id": {"id": "0", "spans": [], "error": CANARY},
    "presidio, in a batch": [{"error": CANARY}],
    "a proxy": {"detail": CANARY},
    "comprehend": {"__type": "TextSizeLimitExceededException", "Message": CANARY},
    "comprehend job": {"File": "0.txt", "ErrorCode": "INTERNAL", "ErrorMessage": CANARY},
    "azure": {"results": {"documents": [], "errors": [{"id": "0", "error": {"message": CANARY}}]}},
    "azure, truncated": {
        "results": {
            **_AZURE,
            "documents": [{"id": "0", "entities": [], "warnings": [{"code": "DocumentTruncated"}]}],
        }
    },
    "google": {"error": {"code": 400, "message": CANARY}},
    "google, truncated": {"result": {"findingsTruncated": True}},
    "google, not a reply": {"result": {"status": "failed"}},
    "transformers": [{"entity_group": "PER", "word": CANARY, "start": None, "end": None}],
}


@pytest.mark.parametrize("reply", FAILURES.values(), ids=FAILURES)
def test_an_error_or_a_truncated_reply_is_not_found_nothing(reply, tmp_path):
    path = save(tmp_path / "reply.json", array(reply))
    assert "reply.json:" in refusal(leakbound.evaluate, GOLD[:1], path, missing="empty")


@pytest.mark.parametrize("reply", [[], [[]], {"Entities": []}, {"result": {}}, {"results": _AZURE}])
def test_an_empty_reply_is_found_nothing(reply, tmp_path):
    path = save(tmp_path / "reply.json", array(reply))
    assert leakbound.evaluate(GOLD[:1], path).overall.precision.total == 0


def test_google_leaves_out_a_start_of_zero_and_its_likelihood_takes_a_threshold():
    finding = {"infoType": {"name": "NAME"}, "likelihood": "POSSIBLE"}
    reply = {"result": {"findings": [{**finding, "location": {"codepointRange": {"end": "3"}}}]}}
    gold = [{"id": "note", "text": "Ana", "spans": [[0, 3, "NAME"]]}]
    hits = [leakbound.evaluate(gold, reply, threshold=t).overall.recall.hits for t in (0.6, 0.7)]
    assert hits == [1, 0]


def test_replies_without_ids_pair_with_named_documents_only_on_request():
    gold = [{**one, "id": f"n{one['id']}"} for one in GOLD]
    replies = [[{"entity_type": k, "start": a, "end": b} for a, b, k in spans] for spans in SPANS]
    assert 'pair_by="position"' in refusal(leakbound.evaluate, gold, replies)
    assert leakbound.evaluate(gold, replies, pair_by="position").overall.recall.hits == 4
    assert "no record" in refusal(leakbound.evaluate, gold, replies[:2], pair_by="position")
