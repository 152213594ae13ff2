"""Layouts met in public files, each of which was once misread or refused."""

import json

import pytest
from format_samples import refusal

import leakbound

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TEXT, WORDS = "Call Ana Roe now please", ["Call", "Ana", "Roe", "now", "please"]
TAGS = ["O", "B-PER", "I-PER", "O", "O"]
SPAN = {"start": 5, "end": 12, "label": "PER"}
ANA = [(TEXT, [("PER", "Ana Roe")])]


def read(source, **options):
    return [
        (one.text, [(span.label, one.text[span.start : span.end]) for span in one.spans])
        for one in leakbound.read(source, **options)
    ]


def notices(source):
    return " ".join(leakbound.inspect(source).notices)


def each(pattern, tags=TAGS):
    return "".join(pattern.format(*pair) for pair in zip(WORDS, tags, strict=True))


BARE = [tag[-3:] for tag in TAGS]
FILES = {
    "bare labels.txt": each("{}\t{}\n", BARE),
    "bars.txt": each("{}|NN|{} "),
    "slashes.txt": each("{}/{} ", BARE),
    "brackets.conll": each("a/b 0 0 {} NN * - - - s {} -\n", ["*", "(PER*", "*)", "*", "*"]),
    "stars beside tags.conll": each("{0} {1} a b c d e f g h *\n"),
    "words under text.csv": "text,pos,labels,sentence_idx\n" + each("{},NN,{},1.0\n"),
    "tags under any name.csv": "word,answer\n" + each("{},{}\n"),
    "full-width id.csv": "sentence_id,word,tag\n" + each("1,{},{}\n").replace("1", "\uff11", 1),
    "tags with spaces.csv": f"text,labels\n{TEXT},{' '.join(TAGS)}\n",
    "tags with commas.tsv": f"sentence\tword_labels\n{TEXT}\t{','.join(TAGS)}\n",
    "tags with commas.csv": f'sentence,word_labels\n{TEXT},"{",".join(TAGS)}"\n',
}
RESPONSE = {"values": {"pii": {"value": [SPAN]}}, "status": "submitted", "user_id": "u"}
SUGGESTION = {"question_name": "pii", "value": [{**SPAN, "end": 8}], "agent": "m"}
ARGILLA = {"fields": {"text": TEXT}, "responses": [RESPONSE], "suggestions": [SUGGESTION]}
RECORDS = {
    "a text that is a list": {"text": WORDS, "label": TAGS},
    "a text and a list of tags": {"text": TEXT, "tags": TAGS},
    "counted by sentence": {"sentences": [WORDS[:1], WORDS[1:]], "ners": [[], [[0, 1, "PER"]]]},
    "OneIE": {
        "sentence": TEXT,
        "tokens": WORDS,
        "entity_mentions": [{"start": 1, "end": 3, "entity_type": "PER", "text": "Ana Roe"}],
    },
    "only spans have answers": {
        "text": TEXT,
        "spans": [{**SPAN, "answer": "accept"}, {**SPAN, "start": 0, "answer": "reject"}],
    },
    "spaCy denies a label": [TEXT, {"entities": [[5, 12, "PER"], [0, 4, "!PER"]]}],
    "a skipped text": {"annotations": [[TEXT, {"entities": [[5, 12, "PER"]]}], None]},
    "Argilla by user": ARGILLA,
    "Argilla's server": {"items": [ARGILLA], "total": 1},
    "plural parts": {"text": TEXT, "spans": {"starts": [5], "ends": [12], "labels": ["PER"]}},
}


@pytest.mark.parametrize("name", FILES)
def test_tags_are_read_however_they_are_laid_out(name, tmp_path):
    (tmp_path / name).write_text(FILES[name], encoding="utf-8")
    assert read(tmp_path / name) == ANA


@pytest.mark.parametrize("name", RECORDS)
def test_records_of_other_tools_are_read(name, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([RECORDS[name]]))
    assert read(tmp_path / "a.json") == ANA


def test_offsets_saved_for_a_file_with_the_tag_last_do_not_move(tmp_path):
    gold = tmp_path / "gold.conll"
    gold.write_text("# text = Hi, Ana.\nHi O\n, O\nAna B-PER\n. O\n")
    assert read(gold) == [("Hi , Ana .", [("PER", "Ana")])]
    assert "the text is the tokens joined" in notices(gold)


def test_an_original_id_beside_tags_does_not_replace_the_position():
    records = [{"tokens": WORDS, "tags": TAGS, "orig_id": number} for number in (1, 0)]
    assert [one.id for one in leakbound.read(records)] == ["0", "1"]


@pytest.mark.parametrize("mark", "|+")
def test_nested_tags_in_one_cell_are_no_label(mark, tmp_path):
    (tmp_path / "a.conll").write_text(f"Bank\tB-ORG\nTarnby\tI-ORG{mark}B-LOC\nis\tO\n")
    assert ":2: the last column joins several tags" in refusal(read, tmp_path / "a.conll")


def test_a_single_untagged_token_is_conll(tmp_path):
    (tmp_path / "written").write_text("Start\tO\n\n")
    assert read(tmp_path / "written") == [("Start", [])]


def test_inclusive_ends_that_no_span_confirms_get_a_notice():
    assert "ending on its last token" in notices([{"tokens": WORDS, "ner": [[1, 3, "PER"]]}])
    assert not notices([{"tokens": WORDS, "ner": [[1, 2, "PER"], [3, 3, "TIME"]]}])


SUGGESTED = {**SPAN, "source": "model", "score": 0.4, "answer": "accept"}


@pytest.mark.parametrize(
    "task", [{"spans": [SUGGESTED, {**SUGGESTED, "end": 8}]}, {"spans": [], "label": "INSULT"}]
)
def test_old_yes_or_no_answers_are_not_gold(task):
    gold = [{"text": TEXT, "_input_hash": 1, "answer": "accept", **task}]
    assert "only say yes or no" in refusal(leakbound.evaluate, gold, [{"spans": []}])


def test_treebank_quotes_are_found_in_the_raw_text():
    tokens = [{"orth": w, "ner": t} for w, t in [("``", "O"), ("Ana", "U-PER"), ("''", "O")]]
    record = {"paragraphs": [{"raw": '"Ana"', "sentences": [{"tokens": tokens}]}]}
    assert read([record]) == [('"Ana"', [("PER", "Ana")])]


def azure_job(*kinds):
    def task(kind):
        found = [{"category": "Person", "offset": 5, "length": 7}] if "Pii" in kind else []
        return {"kind": kind, "results": {"documents": [{"id": "d", "entities": found}]}}

    return [{"status": "succeeded", "tasks": {"items": [task(kind) for kind in kinds]}}]


def test_of_an_azure_job_with_several_tasks_the_one_for_pii_is_read():
    gold = [{"id": "d", "text": TEXT, "spans": [{**SPAN, "label": "PERSON"}]}]
    job = azure_job("EntityRecognitionLROResults", "PiiEntityRecognitionLROResults")
    assert leakbound.evaluate(gold, job).overall.recall.hits == 1
    job = azure_job("EntityRecognitionLROResults", "CustomEntityRecognitionLROResults")
    assert "several tasks" in refusal(leakbound.evaluate, gold, job)


def test_a_job_of_azure_version_3_1_is_read_unless_its_task_failed():
    gold = [{"id": "d", "text": TEXT, "spans": [{**SPAN, "label": "PERSON"}]}]
    (task,) = azure_job("Pii")[0]["tasks"]["items"]
    job = [{"tasks": {"entityRecognitionPiiTasks": [task]}}]
    assert leakbound.evaluate(gold, job).overall.recall.hits == 1
    task["state"] = "failed"
    assert "reported an error" in refusal(leakbound.evaluate, gold, job)


def test_a_text_with_too_few_tags_is_refused_with_both_counts():
    records = [{"text": TEXT, "marks": " ".join(tags)} for tags in (TAGS, TAGS[:-1])]
    assert "5 words and 4 tags" in refusal(read, records)


class DataSet(list):
    features = None


def test_span_labels_take_the_names_of_their_own_column_only():
    rows = DataSet([{"text": TEXT, "label": 0, "spans": [{**SPAN, "label": 0}]}])
    rows.features = {"label": {"names": ["spam"]}, "spans": [{"label": {"dtype": "int32"}}]}
    assert read(rows) == [(TEXT, [("0", "Ana Roe")])]
    rows.features["spans"] = [{"Label": {"names": ["PER"]}}]
    assert read(rows) == ANA


def test_the_splits_of_a_data_set_are_not_taken_for_a_record():
    assert 'data["test"]' in refusal(read, {"test": DataSet([{"text": TEXT, "spans": []}])})
