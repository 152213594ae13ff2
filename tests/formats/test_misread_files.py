"""Small invented files that were once misread or refused, each with its right result."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import run

import leakbound

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CASES = Path(__file__).with_name("cases")
ANA, BO = ("PER", "Ana Roe"), ("PER", "Bo")
READ = {
    "germeval.tsv": [[ANA], [BO]],
    "suffix.conll": [[ANA, ("LOC", "Tarnby")]],
    "uner.iob2": [[ANA]],
    "misc.conllu": [[("PER", "Ana")]],
    "klue.tsv": [[("PS", "한가람")]],
    "tokens.csv": [[ANA], [BO]],
    "token-objects.jsonl": [[("PATIENT", "Ana Roe")]],
    "ignore-tag.jsonl": [[("PATIENT", "Ana Roe")], [("PATIENT", "Bo")]],
    "token-index.jsonl": [[ANA, ("LOC", "Tarnby")], [("PER", "Bo Lind")]],
    "gliner.json": [[("person", "Ana Roe"), ("location", "Tarnby")]],
    "kaggle-no-text.json": [[("NAME_STUDENT", "Ana Roe")]],
    "opf-eval.jsonl": [[("private_person", "Ana Roe")], [("private_email", "bo@example.org")]],
    "opf-output.jsonl": [[("private_person", "Ana Roe")]],
    "gold-spans.jsonl": [[("PERSON", "Ana Roe")]],
    "fixtures.json": [[("PERSON", "Ana Roe")]] * 2,
    "dataturks.json": [[("Name", "Ana Roe"), ("Location", "Tarnby")]],
    "pubtator.txt": [[("Person", "Ana Roe"), ("Place", "Tarnby")], [("Person", "Bo")]],
    "webanno.tsv": [[ANA]],
    "cas.xmi": [[("NAME_PATIENT", "Ana Roe")]],
    "cas.json": [[("NAME_PATIENT", "Ana Roe")]],
    "bioc.xml": [[("Person", "Ana Roe")]],
    "doccano_stale_spans.jsonl": [[("PERSON", "Mira Voss"), ("PERSON", "Jon Pell")]],
    "nfd.jsonl": [[("Télé", "Ana")]] * 2,
    "keep.jsonl": [[("PERSON", "Ana Roe")]],
    "ai4privacy-old.jsonl": [[("LASTNAME", "Roe"), ("CITY", "Tarnby")]],
    "ls-newline.json": [[("LOC", "4 Elm Way\nTarnby")]],
    "label_studio_two_texts.json": [[("PERSON", "Mira Voss")], [("PERSON", "Jon Pell")]],
    "prodigy_span_answer.jsonl": [[("PERSON", "Mira Voss")]],
    "docbin_missing.spacy": [[("PERSON", "Mira Voss")]],
}
REFUSED = {
    "germeval-bare.tsv": "--columns tags=3",
    "both.conll": "--columns tags=2",
    "both.jsonl": 'both "spans" and "entities"',
    "instruct.jsonl": '"output"',
    "train_data.txt": "Python source, which is never run",
    "ls-url.json": "a path or a link, not the text",
    "prodigy_binary_old.jsonl": "only say yes or no",
    "docbin_incorrect_spans.spacy": "none of its documents was annotated",
}


@pytest.mark.parametrize("name", READ)
def test_the_file_is_read_right_by_inspect_and_convert(name, tmp_path):
    assert run("convert", CASES / name, "-o", tmp_path / "out.jsonl").status == 0
    documents = leakbound.read(tmp_path / "out.jsonl")
    assert [[(s.label, d.text[s.start : s.end]) for s in d.spans] for d in documents] == READ[name]
    inspection = leakbound.inspect(CASES / name)
    assert (inspection.faults, inspection.spans) == ([], sum(map(len, READ[name])))


@pytest.mark.parametrize("name", REFUSED)
def test_the_file_is_refused_alike_by_every_command(name, tmp_path):
    path = CASES / name
    commands = [("inspect",), ("convert", "-o", tmp_path / "out.jsonl"), ("evaluate", path)]
    for command, *rest in commands:
        done = run(command, path, *rest)
        assert done.status == 2
        assert REFUSED[name] in " ".join((done.out + done.err).split())


@pytest.mark.parametrize(
    ("gold", "predictions", "options", "hits"),
    [
        ("kaggle.json", "kaggle-pred.jsonl", {}, 1),
        ("label_studio_region_taxonomy.json", "pred_one_name.jsonl", {}, 1),
        ("docbin_missing.spacy", "pred_two_names.jsonl", {}, 1),
        ("gold4.jsonl", "comprehend_two_files.out", {"pair_by": "position"}, 4),
        ("gold.jsonl", "azure_long_words.json", {}, 2),
    ],
)
def test_every_span_is_found_and_nothing_is_a_false_alarm(gold, predictions, options, hits):
    overall = leakbound.evaluate(CASES / gold, CASES / predictions, **options).overall
    assert (overall.recall.hits, overall.recall.total) == (hits, hits)
    assert (overall.precision.total, overall.over_masking.hits) == (hits, 0)


@pytest.mark.parametrize(
    ("gold", "predictions", "cause"),
    [
        ("gold_two_names.jsonl", "medical_paginated.json", "cut short"),
        ("gold_chat.jsonl", "dlp_conversation.json", "one message of a conversation"),
        ("chunk-gold.jsonl", "chunk-pred.jsonl", "span 0-7"),
    ],
)
def test_predictions_that_cannot_be_trusted_are_refused(gold, predictions, cause):
    done = run("evaluate", CASES / gold, CASES / predictions)
    assert (done.status, cause in " ".join(done.err.split())) == (2, True)


def test_a_batch_job_in_a_folder_goes_by_file_and_then_line(tmp_path):
    rows = (CASES / "comprehend_two_files.out").read_text().splitlines()
    (tmp_path / "1.out").write_text(f"{rows[3]}\n{rows[0]}\n")
    (tmp_path / "2.out").write_text(f"{rows[2]}\n{rows[1]}\n")
    result = leakbound.evaluate(CASES / "gold4.jsonl", tmp_path, pair_by="position", match="exact")
    assert result.overall.recall.hits == 4


def test_offsets_follow_the_spacing_that_the_file_gives():
    for name, place in (("kaggle-no-text.json", (13, 20)), ("token-objects.jsonl", (5, 12))):
        (span,) = leakbound.read(CASES / name)[0].spans
        assert (span.start, span.end) == place


def test_surfaces_that_differ_in_case_do_not_refuse_right_offsets():
    inspection = leakbound.inspect(CASES / "nemotron_case.parquet")
    assert (inspection.faults, inspection.spans) == ([], 3)


def test_a_stray_quote_never_joins_rows():
    inspection = leakbound.inspect(CASES / "quote2.tsv")
    assert inspection.faults or inspection.documents == 3


def test_detect_names_what_it_did_not_read(tmp_path):
    for name, said in (("tickets.csv", "agent_notes"), ("both.conll", "tags=COLUMN")):
        done = run("detect", CASES / name, "-d", "patterns", "-o", tmp_path / f"{name}.jsonl")
        assert (done.status, said in done.err) == (0, True)


def test_a_python_file_is_refused_whatever_it_is_called(tmp_path):
    path = shutil.copy(CASES / "train_data.txt", tmp_path / "train_data.py")
    assert "never run" in leakbound.inspect(path).faults[0]


def test_the_value_in_a_privacy_filter_key_is_never_shown(tmp_path):
    assert "Ana" not in run("inspect", CASES / "opf-eval.jsonl").out
    broken = tmp_path / "gold.jsonl"
    broken.write_text((CASES / "opf-eval.jsonl").read_text().replace("[5, 12]", "[0, 4]"))
    done = run("inspect", broken)
    assert (done.status, "Ana" in done.out + done.err) == (2, False)


def test_the_labelling_interface_is_well_formed_and_has_the_tasks_labels(tmp_path):
    tasks, config = tmp_path / "tasks.json", tmp_path / "config.xml"
    leakbound.convert(CASES / "control-label.jsonl", tasks, to="label-studio", label_config=config)
    results = json.loads(tasks.read_text("utf-8"))[0]["annotations"][0]["result"]
    declared = {one.get("value") for one in ElementTree.parse(config).iter("Label")}
    assert declared == {one["value"]["labels"][0] for one in results}
