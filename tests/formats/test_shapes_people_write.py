"""A format reads the same in whatever a script wrapped it, and odd shapes are never misread."""

import json

import polars
import pytest
from format_samples import GOLD, SPANS, TEXTS, VALUES, found, lines, refusal, save, zipped
from support import CANARY

import leakbound
from leakbound.formats import limits
from leakbound.formats.files.source import Source

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ANA = {"id": "d1", "text": "Call Ana.", "spans": [[5, 8, "NAME"]]}


def subwords(n):
    return [
        {"entity": f"{tag}-{label}", "index": 5 * at + step, "word": "x", "start": a, "end": b}
        for at, (start, end, label) in enumerate(SPANS[n])
        for step, (tag, a, b) in enumerate([("B", start, start + 1), ("I", start + 1, end)])
    ]


def dlp(start, end, label):
    return {
        "infoType": {"name": label},
        "location": {"codepointRange": {"start": start, "end": end}},
    }


def azure(n):
    entities = [
        {"category": label, "offset": a, "length": b - a, "text": TEXTS[n][a:b]}
        for a, b, label in SPANS[n]
    ]
    return {"results": {"documents": [{"id": "1", "entities": entities}], "errors": []}}


REPLIES = {
    "presidio": lambda n: [{"entity_type": t, "start": a, "end": b} for a, b, t in SPANS[n]],
    "subwords": subwords,
    "values": lambda n: VALUES[n],
    "aws": lambda n: {
        "Entities": [{"Type": t, "BeginOffset": a, "EndOffset": b} for a, b, t in SPANS[n]]
    },
    "azure": azure,
    "dlp": lambda n: {"result": {"findings": [dlp(*span) for span in SPANS[n]]}},
    "openmed": lambda n: {"text": TEXTS[n], "model_name": "m", "entities": SPANS[n]},
}


def counts(gold, predictions, **options):
    overall = leakbound.evaluate(gold, predictions, match="exact", **options).to_dict()["overall"]
    return overall["recall"]["hits"], overall["recall"]["total"], overall["precision"]["total"]


@pytest.mark.parametrize("name", REPLIES)
def test_a_reply_reads_the_same_in_every_envelope(name, tmp_path):
    reply = REPLIES[name]
    files = [lines([{str(n): reply(n) for n in range(3)}])]
    for key in ("response", "result", "results", "output"):
        files.append(lines([{"doc_id": n, key: reply(n)} for n in range(3)]))
    for content in files:
        assert counts(GOLD, save(tmp_path / "replies.json", content)) == (4, 4, 4)


def test_documents_may_lie_under_a_key(tmp_path):
    for key in ("documents", "data"):
        path = save(tmp_path / "gold.json", lines([{"version": 2, key: GOLD}]))
        assert found(leakbound.read(path)) == SPANS


def test_subwords_are_joined_after_many_empty_replies_and_in_a_table():
    empty = [{"id": f"e{n}", "entities": []} for n in range(60)]
    assert found(leakbound.read([*empty, {"id": "0", "entities": subwords(0)}]))[-1] == SPANS[0]
    rows = [{"id": "0", **one} for one in subwords(0)]
    assert found(leakbound.read(rows)) == found(leakbound.read(polars.DataFrame(rows))) == SPANS[:1]


def test_markup_is_found_after_many_texts_without_any():
    rows = [{"text": "Hello."}] * 60 + [{"text": "Hi <NAME>Bo</NAME>"}]
    assert found(leakbound.read(rows))[-1] == [(3, 5, "NAME")]


@pytest.mark.parametrize(
    "sign",
    [
        {"status": "error"},
        {"status_code": 429},
        {"success": False},
        {"ErrorMessage": CANARY},
        {"ResponseMetadata": {"HTTPStatusCode": 500}},
    ],
)
def test_every_sign_of_failure_outweighs_an_empty_list(sign):
    replies = [{"id": "d1", "entities": [], **sign}]
    assert "reported an error" in refusal(leakbound.evaluate, [ANA], replies)
    assert counts([ANA], [{"id": "d1", "entities": [], "status": "ok"}]) == (0, 1, 0)


@pytest.mark.parametrize("span", [["NAME", 5, 8], ["NAME", "5", "8"], [5, 8, "NAME", "Ana"]])
def test_other_orders_of_a_span_are_not_taken_for_values(span):
    assert counts([ANA], [{"id": "d1", "spans": [span]}]) == (1, 1, 1)


@pytest.mark.parametrize(
    "span", [[CANARY, "name"], [CANARY, "Person"], [CANARY, 6, 17], [CANARY, 6, 17, "NAME"]]
)
def test_a_value_in_the_place_of_a_label_is_never_printed(span):
    assert refusal(leakbound.evaluate, GOLD[:1], [{"id": "0", "spans": [span]}])


def test_a_list_of_document_labels_does_not_hide_the_spans():
    record = {"text": ANA["text"], "labels": [], "pii": ANA["spans"]}
    assert found(leakbound.read([record])) == [[(5, 8, "NAME")]]


def test_a_span_group_stands_in_for_entities_only_where_no_document_has_any():
    span = {"start": 0, "end": 2, "label": "NAME"}
    grouped = {"text": "Bo", "spans": {"other": [span]}}
    assert found(leakbound.read([grouped])) == [[(0, 2, "NAME")]]
    with pytest.warns(UserWarning, match="span groups of 1 document"):
        read = leakbound.read([{**grouped, "ents": []}, {"text": "Bo", "ents": [span]}])
    assert found(read) == [[], [(0, 2, "NAME")]]


def test_label_studio_finds_the_text_beside_a_note():
    value = {"start": 5, "end": 8, "text": "Ana", "labels": ["NAME"]}
    data = {"prose": ANA["text"], "note": "checked"}
    task = {"id": 1, "data": data, "annotations": [{"result": [{"value": value}]}]}
    row = {"id": 1, "text": ANA["text"], "annotator": 1, "ner": [value]}
    for export in (task, row):
        assert [one.text for one in leakbound.read([export])] == [ANA["text"]]


def test_conll_may_have_a_header_and_numbered_tokens(tmp_path):
    content = b"n\ttoken\ttag\n1\tCall\tO\n2\tAna\tB-NAME\n\n\n1\tHi\tO\n"
    read = leakbound.read(save(tmp_path / "gold.tsv", content))
    assert ([one.text for one in read], found(read)) == (["Call Ana", "Hi"], [[(5, 8, "NAME")], []])
    numbers = save(tmp_path / "gold.conll", b"1 O\n2 B-AGE\n")
    assert leakbound.read(numbers)[0].text == "1 2"


def test_a_table_keeps_a_second_label_like_column_as_meta(tmp_path):
    content = b"id,text,category,start,end,label\nd1,Call Ana.,chat,5,8,NAME\nd2,Hi,mail,NA,NA,NA\n"
    read = leakbound.read(save(tmp_path / "gold.csv", content))
    assert found(read) == [[(5, 8, "NAME")], []]
    assert [one.meta["category"] for one in read] == ["chat", "mail"]


def test_other_tables_that_people_write(tmp_path):
    raw = save(tmp_path / "raw.tsv", b'id\ttext\tstart\tend\tlabel\nd1\t"Hi" Ana\t5\t8\tNAME\n')
    cell = b'id,text,label\nd1,Call Ana.,"[[5, 8, ""NAME""]]"\n'
    row = {"id": "d1", "start": 5, "end": 8, "label": "NAME"}
    each = save(tmp_path / "each", {"d1.csv": b"start,end,label\n5,8,NAME\n"})
    gapped = polars.DataFrame([row, dict.fromkeys(row)])
    for source in (raw, save(tmp_path / "cell.csv", cell), each, gapped):
        read = leakbound.read(source)
        assert (read[0].id, found(read)) == ("d1", [[(5, 8, "NAME")]])


def test_a_table_of_no_findings_needs_missing_empty(tmp_path):
    path = save(tmp_path / "none.csv", b"id,start,end,label\n")
    assert "no documents" in refusal(leakbound.evaluate, [ANA], path)
    assert counts([ANA], path, missing="empty") == (0, 1, 0)
    assert refusal(leakbound.evaluate, [ANA], save(tmp_path / "cut.csv", b""), missing="empty")


def test_meta_may_be_keyed_by_id(tmp_path):
    path = save(tmp_path / "meta.json", json.dumps({"d1": {"domain": "legal"}}).encode())
    assert leakbound.read([ANA], meta=path)[0].meta == {"domain": "legal"}


def test_numbered_files_are_read_in_the_order_of_their_numbers(tmp_path):
    files = {f"{n}.json": lines([[[n, n + 1, "NAME"]]]) for n in range(11)}
    gold = [{"id": f"d{n}", "text": "x" * 11, "spans": [[n, n + 1, "NAME"]]} for n in range(11)]
    for path in (save(tmp_path / "replies", files), save(tmp_path / "r.zip", zipped(files))):
        assert counts(gold, path, pair_by="position") == (11, 11, 11)


def test_a_last_shard_of_one_record_keeps_its_position(tmp_path):
    rows = [{"text": one["text"], "spans": one["spans"]} for one in GOLD]
    folder = save(tmp_path / "gold", {"a.jsonl": lines(rows[:2]), "b.jsonl": lines(rows[2:])})
    assert [one.id for one in leakbound.read(folder)] == ["0", "1", "2"]


def test_a_file_that_is_one_document_pairs_by_its_name_or_with_the_only_one(tmp_path):
    reply = lines([[{"entity_type": "NAME", "start": 5, "end": 8}]])
    xml = b'<r><TEXT>Call Ana.</TEXT><TAGS><NAME start="5" end="8"/></TAGS></r>'
    named = save(tmp_path / "d1.json", reply)
    assert counts([{**ANA, "id": "d0"}, ANA], named, missing="empty") == (1, 2, 1)
    assert counts([ANA], save(tmp_path / "r.zip", zipped({"reply.json": reply}))) == (1, 1, 1)
    assert counts(save(tmp_path / "gold.xml", xml), save(tmp_path / "out.xml", xml)) == (1, 1, 1)
    assert counts(save(tmp_path / "d1.txt", b"Call <NAME>Ana</NAME>."), [ANA]) == (1, 1, 1)
    stated = save(tmp_path / "d2.jsonl", lines([{**ANA, "id": "d2"}]))
    for other in (stated, save(tmp_path / "folder", {"d2.json": reply})):
        assert 'no document "d2"' in refusal(leakbound.evaluate, [ANA], other)


def test_a_folder_for_each_annotator_keeps_them_apart(tmp_path):
    ann = {"d1.txt": b"Call Ana.", "d1.ann": b"T1\tNAME 5 8\tAna  \n"}
    xml = {"d1.xml": b'<r><TEXT>Call Ana.</TEXT><TAGS><NAME start="5" end="8"/></TAGS></r>'}
    for name, files in (("brat", ann), ("xml", xml)):
        other = {file: content.replace(b"NAME", b"CITY") for file, content in files.items()}
        folder = save(tmp_path / name, {"a": files, "b": other})
        assert "`annotator`: a, b" in refusal(leakbound.read, folder)
        assert found(leakbound.read(folder, annotator="b")) == [[(5, 8, "CITY")]]


def test_a_comprehend_job_of_one_line_a_file_is_named_by_file():
    replies = [{**REPLIES["aws"](n), "File": f"{n}.txt", "Line": 0} for n in range(3)]
    assert counts(GOLD, replies) == (4, 4, 4)


def test_a_leading_space_in_predictions_is_named_and_kept():
    result = leakbound.evaluate([ANA], [{"id": "d1", "spans": [[4, 8, "NAME"]]}]).to_dict()
    assert any("leading space" in notice for notice in result["notices"])
    assert result["overall"]["boundary_agreement"]["hits"] == 0


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("门前笑得很开", "gb18030"),
        ("Žofia & Šimek", "cp1252"),
        ("a \ufffd b", "utf-8"),
    ],
)
def test_short_texts_that_resemble_another_encoding(text, encoding, tmp_path):
    content = f'{{"text": "{text}", "spans": []}}'.encode(encoding)
    assert leakbound.read(save(tmp_path / "gold.jsonl", content))[0].text == text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conll", b"a B-X\n" * 9 + b"faulty\n"),
        ("a.ann", b"faulty\n" + b"T1\tX 0 1\ta\n" * 9),
        ("b.ann", b"T1\tX " + b"0 1;" * 9 + b"0 1\ta\n"),
        ("a.json", lines([{"text": "a", "label": {"x": {"a": [[0, 0]] * 9 + ["faulty"]}}}])),
    ],
)
def test_spans_past_the_limit_are_refused_before_they_are_built(
    name, content, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "DOCUMENT_SPANS", 5)
    message = refusal(leakbound.read, save(tmp_path / name, content))
    assert "a document has more than the limit of 5 spans" in message
    assert len(message.splitlines()) == 1


@pytest.mark.parametrize("step", ["head", "text"])
def test_running_out_of_memory_on_the_first_record_is_a_refusal(step, tmp_path, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr(Source, step, property(exhausted))
    assert "fit in memory" in refusal(leakbound.read, save(tmp_path / "a.txt", b"Ana B-NAME\n"))


def test_a_value_made_up_in_capitals_is_a_false_positive_not_a_swap():
    gold = [{"id": "d1", "text": "My name is Ana", "spans": [["name", "Ana"]]}]
    assert counts(gold, [{"id": "d1", "spans": [["name", "IBM"]]}]) == (0, 1, 1)


def test_a_status_in_meta_or_beside_a_text_is_no_failure(tmp_path):
    path = save(tmp_path / "meta.csv", b"id,status,error\nd1,failed,yes\n")
    assert counts([ANA], [{**ANA, "status": "failed"}], meta=path) == (1, 1, 1)


def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path):
    xml = '<?xml version="1.0" encoding="ISO-8859-2"?><r><TEXT>Łukasz</TEXT><TAGS/></r>'
    assert leakbound.read(save(tmp_path / "a.xml", xml.encode("iso-8859-2")))[0].text == "Łukasz"


def test_folders_that_reuse_a_name_for_other_texts_are_not_annotators(tmp_path):
    parts = {part: {"1.txt": part.encode(), "1.ann": b""} for part in ("train", "test")}
    folder = save(tmp_path / "gold", parts)
    assert "for another text" in refusal(leakbound.read, folder, annotator="first")
