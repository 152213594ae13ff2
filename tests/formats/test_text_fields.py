"""Chats, logs and tickets: each text of a record is a document, and the record is the unit."""

import json

import polars
import pytest
from format_samples import found, lines, refusal, save, table
from support import CANARY, run

import leakbound

NAME = [5, 8, "NAME"]


def chat(number, **beside):
    return {
        "id": f"c{number}",
        "domain": "billing" if number % 2 else "legal",
        "messages": [
            {"role": "system", "content": "Be brief and kind.", "spans": []},
            {"role": "user", "content": f"I am Ana, ana{number}@example.org", "spans": [NAME]},
            {"role": "assistant", "content": f"Dear Ana, {number}", "spans": [NAME]},
        ],
        **beside,
    }


def unlabelled(record):
    messages = [{"role": one["role"], "content": one["content"]} for one in record["messages"]]
    return record | {"messages": messages}


CHATS = [chat(number) for number in range(6)]
TICKET = {"id": "t1", "subject": "Mail Ana", "body": "Call Bob"}


def names_in_questions(text):
    return [tuple(NAME)] if text.startswith("I am") else []


def test_messages_need_no_option():
    documents = leakbound.read(CHATS[:1])
    assert [one.id for one in documents] == [f"c0#messages[{n}].content" for n in range(3)]
    assert found(documents) == [[], [tuple(NAME)], [tuple(NAME)]]
    meta = {"domain": "legal", "record": "c0", "field": "messages[*].content", "role": "user"}
    assert documents[1].meta == meta


def test_parts_and_tool_calls_are_texts_and_images_are_not():
    parts = [{"type": "image_url", "image_url": {"url": "x"}}, {"type": "text", "text": "Hi"}]
    call = {"function": {"name": "find", "arguments": '{"who": "Ana"}'}}
    messages = [
        {"role": "user", "content": parts},
        {"role": "assistant", "content": None, "tool_calls": [call]},
    ]
    documents = leakbound.read([{"messages": messages}])
    assert {one.id: (one.text, one.meta["role"]) for one in documents} == {
        "0#messages[0].content[1].text": ("Hi", "user"),
        "0#messages[1].tool_calls[0].function.arguments": ('{"who": "Ana"}', "assistant"),
    }


def test_the_record_is_the_unit_and_role_slices_it():
    result = leakbound.evaluate(CHATS, names_in_questions, by="role").to_dict()
    flat = [
        {"id": str(number), "text": one.text, "spans": one.spans, "meta": one.meta}
        for number, one in enumerate(leakbound.read(CHATS))
    ]
    clustered, apart = (
        leakbound.evaluate(flat, names_in_questions, cluster=cluster).to_dict()["overall"]
        for cluster in ("record", None)
    )
    assert result["overall"] == clustered != apart
    hits = {one["where"]["role"]: one["overall"]["recall"]["hits"] for one in result["slices"]}
    assert (hits["user"], hits["assistant"]) == (6, 0)


@pytest.mark.parametrize(
    "labels",
    [
        {"spans": {"subject": [NAME], "body": [NAME]}},
        {"subject_spans": [NAME], "body_spans": [NAME]},
        {
            "spans": [
                {"field": f, "start": 5, "end": 8, "label": "NAME"} for f in ("subject", "body")
            ]
        },
        {"entities": {"NAME": ["Ana", "Bob"]}},
    ],
)
def test_spans_find_their_field(labels, tmp_path):
    record = TICKET | labels
    cells = [one if isinstance(one, str) else json.dumps(one) for one in record.values()]
    for given in ([record], save(tmp_path / "t.csv", table([list(record), cells]))):
        documents = leakbound.read(given, fields="subject,body")
        assert [one.id for one in documents] == ["t1#subject", "t1#body"]
        assert found(documents) == [[tuple(NAME)]] * 2


def test_a_table_may_have_a_span_a_row(tmp_path):
    rows = [[*TICKET, "field", "start", "end", "label"]]
    rows += [[*TICKET.values(), field, *NAME] for field in ("subject", "body")]
    gold = save(tmp_path / "gold.csv", table(rows))
    predictions = save(tmp_path / "p.csv", "id,field,start,end,label\nt1,body,5,8,NAME\n")
    recall = leakbound.evaluate(gold, predictions, fields="subject,body").to_dict()["overall"]
    assert (recall["recall"]["hits"], recall["recall"]["total"]) == (1, 2)


def test_a_span_that_could_be_in_either_field_is_refused():
    message = refusal(leakbound.read, [TICKET | {"spans": [NAME]}], fields="subject,body")
    assert "which of the record's texts" in message


def test_a_span_in_a_field_that_was_not_read_is_refused():
    record = TICKET | {"spans": {"subject": [NAME], "body": [NAME]}}
    assert "not read" in refusal(leakbound.read, [record], fields="body")


def test_a_message_without_spans_is_not_taken_for_one_without_pii():
    record = chat(0)
    del record["messages"][1]["spans"]
    assert leakbound.inspect([record]).unannotated == 1
    assert '"spans"' in refusal(leakbound.evaluate, [unlabelled(record)], names_in_questions)


def test_spans_of_a_message_without_content_are_refused():
    record = chat(0)
    del record["messages"][1]["content"]
    assert 'no "content"' in refusal(leakbound.read, [record])


@pytest.mark.parametrize("fields", ["subject,bdy", "subject,messages[*", "", "bdy"])
def test_a_mistyped_field_is_refused(fields):
    assert "fields" in refusal(leakbound.detect, [TICKET], "patterns", fields=fields)


def test_fields_do_not_apply_to_a_format_with_one_text(tmp_path):
    path = save(tmp_path / "a.conll", "Ana B-PER\n")
    assert "does not apply" in refusal(leakbound.read, path, fields="body")


def test_jsonpath_reaches_into_logs_and_filters_messages():
    log = {"request": {"body": {"note": "Hi Ana", "phone": 5550198, "ok": True}}, "level": "info"}
    documents = leakbound.read([log], fields="$.request.body")
    assert [one.text for one in documents] == ["Hi Ana", "5550198"]
    with pytest.warns(UserWarning, match=r"free text in \"messages\[\*\]\.content"):
        asked = leakbound.read([unlabelled(chat(0))], fields="messages[?@.role=='user'].content")
    assert [one.id for one in asked] == ["c0#messages[1].content"]


def test_every_container_gives_the_same_documents(tmp_path):
    chats = [unlabelled(one) for one in CHATS]
    polars.DataFrame(chats).write_parquet(tmp_path / "c.parquet")
    rows = [[one["id"], one["domain"], json.dumps(one["messages"])] for one in chats]
    for given in (
        tmp_path / "c.parquet",
        polars.DataFrame(chats),
        save(tmp_path / "c.csv", table([list(chats[0]), *rows])),
        save(tmp_path / "c.json", json.dumps({"conversations": chats})),
        save(tmp_path / "folder", {f"{one['id']}.json": json.dumps(one) for one in chats}),
    ):
        assert leakbound.read(given) == leakbound.read(chats)


def test_predictions_may_be_flat_or_keep_the_records_shape(tmp_path):
    gold = save(tmp_path / "gold.jsonl", lines(CHATS))
    assert run("convert", gold, "-o", tmp_path / "flat.jsonl").status == 0
    span = {"message": 1, "start": 5, "end": 8, "label": "NAME"}
    by_record = [{"id": one["id"], "spans": [span]} for one in CHATS]
    expected = leakbound.evaluate(gold, names_in_questions).to_dict()["overall"]
    for one in (gold, tmp_path / "flat.jsonl"):
        for predictions in (by_record, leakbound.detect(gold, names_in_questions)):
            assert leakbound.evaluate(one, predictions).to_dict()["overall"] == expected


def test_a_redactor_may_answer_in_the_records_shape():
    gold = [TICKET | {"spans": {"subject": [NAME], "body": [NAME]}}]
    options = {"fields": "subject,body", "redacted": True}
    result = leakbound.evaluate(gold, [TICKET | {"subject": "Mail <NAME>"}], **options).to_dict()
    assert result["overall"]["masked_recall"]["hits"] == 1
    for broken in ({"body": None}, {"body": "", "error": CANARY}):
        refusal(leakbound.evaluate, gold, [TICKET | broken], **options)


def test_sample_draws_whole_records():
    drawn = leakbound.sample(CHATS, 2, by="domain")
    records = [one.meta["record"] for one in drawn.documents]
    assert sorted(map(records.count, set(records))) == [3, 3]
    assert {one.meta["sample_weight"] for one in drawn.documents} == {3}
    assert "2 of 6 records" in repr(drawn)
    assert "split records" in refusal(leakbound.sample, CHATS, 3, by="role")


def test_a_shared_system_prompt_is_no_duplicate_document():
    def perfect(text):
        return [tuple(NAME)] if "Ana" in text else []

    result = leakbound.evaluate([chat(n) for n in range(60)], perfect, floor={"masked_recall": 0.9})
    assert result.verdict == "pass"
