"""What annotation tools and services say beside their spans: layers, answers, states and pages."""

import math

import polars
import pytest
from format_samples import array, found, lines, refusal, save, zipped
from tool_samples import cas_json, xmi

import leakbound
from leakbound.formats.corpus.gold import read_gold

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TEXT = "Ana saw Bo"
ANA, BO = (0, 3, "PER"), (8, 10, "PER")
GOLD = [{"id": "a", "text": TEXT, "spans": [ANA, BO]}]


def keyed(span, **more):
    return dict(zip(("start", "end", "label"), span, strict=True), **more)


def hits(gold, predictions, **options):
    return leakbound.evaluate(gold, predictions, match="exact", **options).overall.recall.hits


def test_of_several_layers_or_features_one_must_be_chosen(tmp_path):
    name = ("Name", 0, 3, {"kind": "PER", "value": "x"})
    path = save(tmp_path / "a.xmi", xmi(TEXT, name, ("Verb", 4, 7, {"comment": "saw"})))
    assert "spans=Name" in refusal(leakbound.read, path)
    assert "label=kind" in refusal(leakbound.read, path, columns="spans=Name")
    both = leakbound.read(path, columns="spans=Name+Verb,label=kind")
    assert found(both) == [[ANA, (4, 7, "Verb")]]
    assert found(leakbound.read(path, columns="spans=Verb")) == [[(4, 7, "Verb")]]
    assert 'layer "nme"' in refusal(leakbound.read, path, columns="spans=Nme")


def test_the_files_of_a_folder_must_use_the_same_layer(tmp_path):
    files = {"a.xmi": xmi(TEXT, ("Name", 0, 3, {})), "b.xmi": xmi(TEXT, ("Verb", 4, 7, {}))}
    folder = save(tmp_path / "set", {**files, "TypeSystem.xml": "<typeSystemDescription/>"})
    assert "several layers" in refusal(leakbound.read, folder)
    assert found(leakbound.read(folder, columns="spans=Verb")) == [[], [(4, 7, "Verb")]]


def test_a_project_gives_each_annotators_finished_documents(tmp_path):
    def state(name, user, value):
        return {"name": name, "user": user, "state": value}

    states = [state("a.txt", "eve", "FINISHED"), state("b.txt", "eve", "IN_PROGRESS")]
    export = {
        "exportedproject.json": array({"source_documents": [], "annotation_documents": states}),
        "source/a.txt": TEXT,
        "annotation/a.txt/INITIAL_CAS.json": cas_json(TEXT, []),
        "annotation/a.txt/eve.json": cas_json(TEXT, [ANA]),
        "annotation/b.txt/eve.json": cas_json(TEXT, []),
        "curation/a.txt/CURATION_USER.json": cas_json(TEXT, [ANA, BO]),
    }
    path = save(tmp_path / "project.zip", zipped(export))
    assert "CURATION_USER, eve" in refusal(leakbound.read, path)
    assert leakbound.read(path, annotator="CURATION_USER") == leakbound.read(GOLD)
    assert found(leakbound.read(path, annotator="eve")) == [[ANA]]


def test_an_unpacked_project_may_hold_a_zip_for_each_annotator(tmp_path):
    inner = zipped({"eve.xmi": xmi(TEXT, ("PHI", 0, 3, {"kind": "PER"})), "TypeSystem.xml": ""})
    export = {"exportedproject.json": "{}", "annotation": {"a.txt": {"eve.zip": inner}}}
    (one,) = leakbound.read(save(tmp_path / "project", export))
    assert (one.id, found([one])) == ("a", [[ANA]])


def test_the_older_uima_json_is_read(tmp_path):
    view = {
        "Token": [{"sofa": 1, "begin": 0, "end": 3}],
        "NamedEntity": [{"end": 3, "value": "PER"}],
    }
    sofa = {"1": {"_type": "Sofa", "sofaString": TEXT}}
    cas = {"_context": {"_types": {}}, "_views": {"_InitialView": view}, "_referenced_fss": sofa}
    assert found(leakbound.read(save(tmp_path / "a.json", array(cas)))) == [[ANA]]


def test_webanno_tsv_has_stacked_spans_escapes_parts_of_tokens_and_other_layers(tmp_path):
    content = (
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.PHI|comment|kind\n"
        "#T_RL=webanno.custom.Link|kind|BT_webanno.custom.PHI\n\n\n#Text=Ana Roe\n"
        "1-1\t0-3\tAna\t*[1]|*[2]\tFULL\\_NAME[1]|GIVEN[2]\t_\t_\t\n"
        "1-2\t4-7\tRoe\t*[1]\tFULL\\_NAME[1]\tkin\t1-1\t\n\n#Text=Bos\n"
        "2-1\t9-12\tBos\t_\t_\t_\t_\t\n2-1.1\t9-11\tBo\tunsure\tGIVEN\t_\t_\t\n"
    )
    (one,) = leakbound.read(save(tmp_path / "a.tsv", content))
    assert one.text == "Ana Roe \nBos"
    assert found([one]) == [[(0, 3, "GIVEN"), (0, 7, "FULL_NAME"), (9, 11, "GIVEN")]]
    moved = save(tmp_path / "b.tsv", content.replace("4-7", "3-6"))
    assert "b.tsv:8: the token is not at its offsets" in refusal(leakbound.read, moved)


@pytest.mark.parametrize("offset", [4, 9])
def test_bioc_passages_are_joined_even_if_one_is_miscounted(offset, tmp_path):
    bo = {"infons": {"type": "PER"}, "text": "Bo", "locations": [{"offset": 8, "length": 2}]}
    passages = [
        {"offset": 0, "text": "Ana"},
        {"offset": offset, "text": "saw Bo", "annotations": [bo]},
    ]
    (one,) = leakbound.read(save(tmp_path / "a.json", array({"id": "a", "passages": passages})))
    assert (one.text, found([one])) == (TEXT, [[BO]])


def test_pubtator_without_any_span_is_not_gold(tmp_path):
    path = save(tmp_path / "a.txt", "1|t|Ana\n1|a|saw Bo\n")
    assert "none of its documents" in refusal(leakbound.evaluate, path, [{"id": 1, "spans": []}])


def test_other_xml_is_refused_without_advice_that_would_misread_it(tmp_path):
    path = save(tmp_path / "a.xml", '<?xml version="1.0"?><TEI><p>Ana</p></TEI>')
    assert "inline" not in refusal(leakbound.read, path)


def test_argilla_gold_is_submitted_responses_and_predictions_are_suggestions():
    def row(name, status):
        responses = {"pii.responses": [[keyed(ANA), keyed(BO)]], "pii.responses.status": [status]}
        suggestion = {"pii.suggestion": [keyed(ANA)], "pii.suggestion.score": [0.4]}
        return {"id": name, "text": TEXT, **responses, **suggestion}

    frame = polars.DataFrame([row("a", "submitted"), row("b", "discarded"), row("c", "draft")])
    result = leakbound.evaluate(frame, frame)
    assert (result.documents, result.overall.recall.hits, result.overall.recall.total) == (1, 1, 2)
    assert hits(frame, frame, threshold=0.5) == 0


def test_argilla_with_two_texts_or_two_questions_needs_a_choice():
    answers = {"pii": [{"value": [keyed(ANA)]}], "verbs": [{"value": [keyed((4, 7, "V"))]}]}
    rows = [{"fields": {"title": "Re: hello", "note": TEXT}, "responses": answers}]
    assert "spans=pii" in refusal(leakbound.read, rows)
    assert "several fields" in refusal(leakbound.read, rows, columns="spans=pii")
    (one,) = leakbound.read(rows, columns="spans=pii,text=note")
    assert (one.text, found([one])) == (TEXT, [[ANA]])


def test_argilla_in_a_csv_that_pandas_wrote(tmp_path):
    cell = "[array([{'end': 3, 'label': 'PER', 'start': 0}], dtype=object)]"
    path = save(tmp_path / "a.csv", f'id,text,pii.responses\na,{TEXT},"{cell}"\n')
    assert found(leakbound.read(path)) == [[ANA]]


def test_privacy_filter_outputs_pair_by_position_and_are_checked_by_text():
    gold = [
        {"text": TEXT, "label": [{"category": "PER", "start": 0, "end": 3}], "info": {"id": "a"}}
    ]
    output = {"example_id": "9f", "text": TEXT, "predicted_spans": {"PER: Ana": [[0, 3]]}}
    assert leakbound.inspect(gold).format == "privacy-filter"
    assert hits(gold, [output]) == 1
    assert "differs" in refusal(leakbound.evaluate, gold, [{**output, "text": "Ana met Bo"}])
    garbled = {"detected_spans": [], "schema_version": 1, "summary": {"decoded_mismatch": True}}
    assert "own decoding" in refusal(leakbound.evaluate, gold, [garbled])


def test_a_span_that_prodigy_users_ignored_is_not_counted_either_way():
    spans = [keyed(ANA, answer="accept"), keyed(BO, answer="ignore")]
    gold = [{"id": "a", "text": TEXT, "answer": "accept", "spans": spans}]
    overall = leakbound.evaluate(gold, GOLD).overall
    assert (overall.recall.total, overall.precision.total) == (1, 1)


def test_spacys_missing_values_leave_the_rest_of_a_paragraph_as_gold():
    tags = zip(TEXT.split(), ("U-PER", "O", "-"), strict=True)
    sentence = {"tokens": [{"orth": word, "ner": tag} for word, tag in tags]}
    gold = [{"id": "a", "paragraphs": [{"raw": TEXT, "sentences": [sentence]}]}]
    overall = leakbound.evaluate(gold, GOLD).overall
    assert (overall.recall.total, overall.precision.total) == (1, 1)


def test_spacys_incorrect_spans_are_not_gold():
    record = {"text": TEXT, "ents": [], "spans": {"incorrect_spans": [keyed(ANA)]}}
    assert found(leakbound.read([record])) == [[]]


def result(span, origin=None, to_name="text"):
    value = {"start": span[0], "end": span[1], "labels": [span[2]], "text": TEXT[span[0] : span[1]]}
    return {"to_name": to_name, "type": "labels", "value": value, "origin": origin}


@pytest.mark.parametrize(
    ("results", "predicted", "is_unchanged"),
    [
        ([result(ANA, "prediction")], [result(ANA)], True),
        ([result(ANA, "prediction")], None, True),
        ([result(ANA)], [result(ANA)], True),
        ([], [], True),
        ([result(ANA, "prediction")], [result(ANA), result(BO)], False),
        ([result(ANA, "prediction"), result(BO, "manual")], None, False),
        ([result(BO, "prediction-changed")], [result(ANA)], False),
    ],
)
def test_label_studio_shows_pre_labels_that_nobody_changed(results, predicted, is_unchanged):
    annotation = {"result": results, "parent_prediction": 5, "lead_time": 1.5}
    predictions = [5] if predicted is None else [{"id": 5, "result": predicted}]
    task = {"data": {"text": TEXT}, "annotations": [annotation], "predictions": predictions}
    assert dict(read_gold([task]).unchanged_prelabels) == ({0: 1.5} if is_unchanged else {})
    del annotation["lead_time"]
    assert all(map(math.isnan, read_gold([task]).unchanged_prelabels.values()))


def test_label_studio_texts_are_found_when_tags_and_keys_have_other_names():
    results = [result(ANA, to_name="left"), result(BO, to_name="right")]
    data = {"subject": "Ana wrote", "body": "Ask for Bo", "team": "x"}
    tasks = [{"id": 4, "data": data, "annotations": [{"result": results}]}]
    documents = leakbound.read(tasks)
    assert [one.id for one in documents] == ["4#subject", "4#body"]
    assert found(documents) == [[ANA], [BO]]
    assert found(leakbound.read(tasks, columns="text=body")) == [[BO]]


def aws(*spans, **more):
    entities = [{"BeginOffset": a, "EndOffset": b, "Type": label} for a, b, label in spans]
    return {"Entities": entities, **more}


def test_comprehends_pages_are_joined_and_a_missing_one_is_refused():
    first = aws(ANA, id="a", PaginationToken="2")
    assert hits(GOLD, [first, aws(BO, id="a")]) == 2
    two = [*GOLD, {**GOLD[0], "id": "b"}]
    assert "cut short" in refusal(leakbound.evaluate, two, [first, aws(BO, id="b")])


def test_a_page_is_noticed_in_a_folder_that_starts_with_an_empty_reply(tmp_path):
    files = {"a.json": lines([aws()]), "b.json": lines([aws(ANA, PaginationToken="2")])}
    gold = [*GOLD, {**GOLD[0], "id": "b"}]
    assert "cut short" in refusal(leakbound.evaluate, gold, save(tmp_path / "replies", files))


def test_comprehends_batch_goes_by_index_and_fails_with_any_of_its_documents():
    gold = [{"text": TEXT, "spans": [span]} for span in (ANA, BO)]
    reply = {"ResultList": [aws(BO, Index=1), aws(ANA, Index=0)], "ErrorList": []}
    assert hits(gold, [reply]) == 2
    assert "failed" in refusal(leakbound.evaluate, gold, [{**reply, "ErrorList": [{"Index": 2}]}])


def azure(name, **more):
    entities = [{"category": "PER", "offset": 0, "length": 3}]
    results = {"documents": [{"id": name, "entities": entities}], "errors": []}
    return {"status": "succeeded", "tasks": {"items": [{"results": results}]}, **more}


def test_an_azure_job_must_have_finished_and_end_with_its_last_page(tmp_path):
    gold, first = [*GOLD, {**GOLD[0], "id": "b"}], azure("a", nextLink="page-2")
    assert (
        hits(
            gold, save(tmp_path / "job", {"1.json": lines([first]), "2.json": lines([azure("b")])})
        )
        == 2
    )
    assert "cut short" in refusal(leakbound.evaluate, gold, [first], missing="empty")
    assert "not finished" in refusal(leakbound.evaluate, GOLD, [azure("a", status="running")])


def test_each_message_of_an_azure_conversation_is_a_document():
    bo = {"category": "PER", "offset": 8, "length": 2, "text": "Bo"}
    items = [{"id": "1", "entities": []}, {"id": "2", "entities": [bo]}]
    reply = {"conversations": [{"id": "c", "conversationItems": items}], "errors": []}
    gold = [{"id": "c#1", "text": "Hi", "spans": []}, {"id": "c#2", "text": TEXT, "spans": [BO]}]
    assert hits(gold, [reply]) == 1


@pytest.mark.parametrize("part", ["batchContentLocation", "record_location", "metadataLocation"])
def test_a_google_finding_within_a_part_of_the_request_is_refused(part):
    location = {"codepointRange": {"end": 3}, "contentLocations": [{part: {}}]}
    reply = {"result": {"findings": [{"infoType": {"name": "PER"}, "location": location}]}}
    message = refusal(leakbound.evaluate, GOLD, [reply], pair_by="position")
    assert "counts from the start of that" in message


def test_texts_that_quote_markup_are_not_taken_for_inline_labels():
    html = [{"text": "<p>Use <abbr>it</abbr></p><blockquote>so</blockquote>"}]
    quoting = [{"text": "The log says <name>x</name>"}, *({"text": f"No. {n}"} for n in range(30))]
    for records in (html, quoting):
        assert leakbound.read(records)[0].text == records[0]["text"]
    assert found(leakbound.read(quoting[:3]))[0] == [(13, 14, "name")]


@pytest.mark.parametrize("name", ["conll", "uima-xmi", "webanno-tsv", "bioc", "pubtator", "i2b2"])
def test_a_format_of_text_files_refuses_records_in_memory(name):
    assert "read from a text file" in refusal(leakbound.read, GOLD, format=name)
