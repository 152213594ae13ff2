"""`redact` gives files back in their shape, and fails closed."""

import datetime
import gzip
import json
import sys

import polars
import pytest
import regex
from support import CANARY, run, shared, write_jsonl

import leakbound
from leakbound import Span
from leakbound.redacting import pipeline

MAIL = "ana.roe@example.org"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names(text):
    if "BOOM" in text:
        raise ValueError(text)
    return [Span(*one.span(), "PERSON") for one in regex.finditer(f"Ana Roe|Bo|{CANARY}", text)]


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def redacted(tmp_path, *records, **options):
    done = leakbound.redact(
        write_jsonl(tmp_path / "in.jsonl", records), names, output="out.jsonl", **options
    )
    return lines_of(tmp_path / "out.jsonl"), " ".join(done.notices)


def test_only_the_text_of_a_record_changes(tmp_path):
    other = {"id": 7, "n": 10**30, "meta": {"domain": "legal", "tags": ["a", None], "ok": True}}
    records, notices = redacted(tmp_path, other | {"text": "A legal note on Ana Roe, 山田"})
    assert records == [other | {"text": "A legal note on [PERSON], 山田"}]
    assert not notices
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


@pytest.mark.parametrize(
    ("extra", "left"),
    [
        (
            {"spans": [{"start": 5, "end": 8, "label": "X", "text": "met"}]},
            {"spans": [{"start": 5, "end": 8, "label": "X"}]},
        ),
        ({"spans": [{"start": 0, "end": 2, "word": "Bo"}]}, {"spans": [{"start": 0, "end": 2}]}),
        (
            {"tokens": ["Bo", "met", "Ana", "Roe"], "tags": ["B", "O", "B", "I"]},
            {"tags": ["B", "O", "B", "I"]},
        ),
        ({"pieces": ["[CLS]", "An", "##a", "Ro", "##e", "at", "the"]}, {}),
        ({"meta": {"surname": "ROE", "ward": "B"}}, {"meta": {"ward": "B"}}),
        ({"people": ["Ana Roe", "Cy"]}, {"people": [None, "Cy"]}),
        ({"file": "ana_roe.pdf"}, {}),
        ({"spans": {"private_person: Ana Roe": [[7, 14]]}}, {"spans": {}}),
        ({"cell": '{"who": "Ana Roe", "n": 1}'}, {"cell": '{"n": 1}'}),
        ({"preview": "at the clinic on the hill"}, {}),
        ({"file": "scans/AnaRoe2.pdf", "url": "/who/Ana%20Roe", "page": "Ana&nbsp;Roe"}, {}),
        ({"sorted": "Roe, Ana", "greeting": "Dear Ms Roe", "first": "Bo", "slug": "ána-roé"}, {}),
        ({"Ana Roe": 1}, {}),
        ({"entities": [{"label": "X", "value": "met"}]}, {"entities": [{"label": "X"}]}),
    ],
)
def test_whatever_else_repeats_the_text_is_dropped_and_named(tmp_path, extra, left):
    records, notices = redacted(
        tmp_path, {"text": "Bo met Ana Roe at the clinic on the hill."} | extra
    )
    assert records == [{"text": "[PERSON] met [PERSON] at the clinic on the hill."} | left]
    assert "Dropped" in notices
    assert "Roe" not in notices


def whole_values(text):
    found = regex.finditer(r"\S+@\S+|\b\d+\b|王伟", text)
    return [Span(*one.span(), "PERSON" if one[0] == "王伟" else "ID") for one in found]


@pytest.mark.parametrize(
    ("record", "dropped"),
    [
        ({"text": "aged 45", "id": 45, "page": 45, "age": 45}, ["age"]),
        ({"text": "MRN 123456", "at": 1700123456789, "file": "mrn123456.pdf"}, ["file"]),
        ({"text": "王伟来了", "family": "王", "letters": ["王", "伟"]}, ["family", "letters"]),
        ({"text": "to test@example.org", "split": "test", "to": "test@example.org"}, ["to"]),
        ({"text": "send it", "start": 0, "end": 9, "language": "en"}, []),
        ({"text": "yes", "answer": "yes"}, []),
        ({"text": "An inn and tea to go", "pos": ["DT", "NN", "IN", "NN", "TO", "VB"]}, []),
    ],
)
def test_a_field_that_is_like_the_text_only_by_chance_is_kept(tmp_path, record, dropped):
    leakbound.redact(write_jsonl(tmp_path / "in.jsonl", [record]), whole_values, output="out.jsonl")
    [copy] = lines_of(tmp_path / "out.jsonl")
    kept = {key: value for key, value in record.items() if key not in dropped}
    assert copy == kept | {"text": copy["text"]}


def test_every_dropped_path_is_named(tmp_path):
    copies = {f"copy{n}": "Ana Roe" for n in range(9)}
    notices = redacted(tmp_path, {"text": "Ana Roe"} | copies)[1]
    assert all(name in notices for name in copies)


def test_keys_that_differ_only_in_case_are_both_masked(tmp_path):
    records, _ = redacted(tmp_path, {"text": "Bo", "Text": "Ana Roe"})
    assert records == [{"text": "[PERSON]", "Text": "[PERSON]"}]


def test_records_without_a_chosen_field_are_counted(tmp_path):
    assert "in 1 record without" in redacted(tmp_path, {"a": "Bo"}, {"b": "Bo"}, fields="a")[1]


def test_numbers_keep_their_digits(tmp_path):
    line = '{"text": "%s", "n": [1.10, 0.5, {"at": 1700000000.123456789}], "huge": 1E+400}\n'
    (tmp_path / "in.jsonl").write_text(line % "Bo")
    leakbound.redact("in.jsonl", names, output="out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == line % "[PERSON]"


def test_a_record_on_which_a_filter_fails_is_withheld(tmp_path):
    def fussy(text, spans):
        return spans if text == "Bo" else 1 / 0

    with pytest.raises(leakbound.DetectorError, match=r"in\.jsonl:2: .*filter"):
        redacted(tmp_path, {"text": "Bo"}, {"text": "Ana Roe"}, filter=fussy)
    assert lines_of(tmp_path / "out.jsonl") == [{"text": "[PERSON]"}]


def test_free_text_that_was_not_chosen_is_named(tmp_path):
    record = {"text": "Bo", "comment": "Please call the patient again after lunch on Friday."}
    assert "comment" in redacted(tmp_path, record)[1]


def test_a_chat_needs_no_option_and_is_numbered_as_one_record(tmp_path):
    def chat(*said):
        return {"messages": [{"role": "user", "content": one} for one in said]}

    records, _ = redacted(
        tmp_path, chat("Bo here", "Ana Roe and Bo"), chat("Ana Roe"), style="numbered"
    )
    assert records == [chat("[PERSON_1] here", "[PERSON_2] and [PERSON_1]"), chat("[PERSON_1]")]


@pytest.mark.parametrize(("mark", "delimiter", "end"), [("", ",", "\n"), ("\ufeff", ";", "\r\n")])
def test_a_table_keeps_its_dialect(tmp_path, mark, delimiter, end):
    def table(name):
        rows = ["no,subject,body", f'007,Hi {name},"Two\nlines ""{name}"""', "1.50,,"]
        return (mark + "".join(row.replace(",", delimiter) + end for row in rows)).encode()

    (tmp_path / "in.csv").write_bytes(table("Bo"))
    leakbound.redact("in.csv", names, output="out.csv", fields="subject,body")
    assert (tmp_path / "out.csv").read_bytes() == table("[PERSON]")


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("all-quoted.csv", '"id","text","n"\n"1","@ ""x""",""\n\n"2",,\n3\n\n'),
        ("bare.tsv", 'id\ttext\tsize\n1\t"Hi" said @\t5"\n2\t"@\t\n'),
        ("inner-quotes.tsv", 'text\tsize\nsay "x" @\t5" wide'),
        ("old-mac.csv", "id,text\r1,@\r2,x\r"),
        ("unnamed.csv", ",text,,\n0,@,,,\n"),
        ("padded.csv", 'id, text, n\n1, "@, hi", 2\n'),
        ("excel.csv", 'sep=;\r\n"a,b,c";text\r\n1,5;@\n'),
    ],
)
def test_only_the_masked_cells_of_a_table_change(tmp_path, name, table):
    (tmp_path / name).write_bytes(table.replace("@", "Bo").encode())
    leakbound.redact(name, names, output=f"out-{name}")
    assert (tmp_path / f"out-{name}").read_bytes() == table.replace("@", "[PERSON]").encode()


@pytest.mark.parametrize("fields", [None, "body"])
def test_a_row_cannot_pass_unmasked_as_a_header(tmp_path, fields):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("id,body\n1,Bo\n")
    (tmp_path / "in/b.csv").write_text("2,Ana Roe called\n")
    with pytest.raises(leakbound.InputError, match=r"b\.csv:1: .*names no column"):
        leakbound.redact("in", names, output="out", fields=fields)


def test_parquet_keeps_nanoseconds_beside_a_changed_value():
    def table(name):
        times = polars.Series([1700000000987654321] * 2).cast(polars.Datetime("ns", "Asia/Tokyo"))
        frame = polars.DataFrame({"text": [name, "x"], "at": times})
        return frame.select(turns=polars.concat_list(polars.struct("text", "at")))

    table("Bo").write_parquet("in.parquet")
    leakbound.redact("in.parquet", names, output="out.parquet", fields="turns[*].text")
    assert polars.read_parquet("out.parquet").equals(table("[PERSON]"))


def test_parquet_holds_no_masked_value_in_an_enum_or_as_bytes(tmp_path):
    who, ward = polars.Enum([CANARY, "Cy"]), polars.Enum(["B", "A"])
    rows = [(CANARY, CANARY, "A", CANARY.encode()), ("x", "Cy", "B", b"y")]
    types = {"text": polars.String, "who": who, "ward": ward, "raw": polars.Binary}
    polars.DataFrame(rows, types, orient="row").write_parquet("in.parquet")
    leakbound.redact("in.parquet", names, output="out.parquet")
    copy = polars.read_parquet("out.parquet")
    assert copy.rows() == [("[PERSON]", None, "A", None), rows[1]]
    assert dict(copy.schema) == types | {"who": polars.Categorical}


def test_parquet_keeps_its_types(tmp_path):
    def table(name):
        return polars.DataFrame(
            {
                "day": [datetime.date(2026, 1, 2)] * 5000,
                "stamp": polars.Series(range(5000)).cast(polars.Datetime("ns")),
                "messages": [[{"role": "user", "content": f"{name} {n}"}] for n in range(5000)],
            }
        )

    table("Bo").write_parquet("in.parquet")
    leakbound.redact("in.parquet", names, output="out.parquet")
    assert polars.read_parquet("out.parquet").equals(table("[PERSON]"))


def test_a_folder_is_mirrored_without_the_files_that_cannot_be_masked(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/deep/a.txt").write_bytes(f"\ufeffTo {MAIL}\r\n".encode())
    (tmp_path / "in/deep/a.ann").write_text(f"T1\tEMAIL 4 23\t{MAIL}\n")
    (tmp_path / "in/b.jsonl.gz").write_bytes(gzip.compress(json.dumps({"text": MAIL}).encode()))
    done = run("redact", "in", "-d", "patterns", "-o", "out")
    assert done.status == 0
    assert "1 .ann" in done.err
    assert (tmp_path / "out/deep/a.txt").read_bytes() == "\ufeffTo [EMAIL_ADDRESS]\r\n".encode()
    assert json.loads(gzip.decompress((tmp_path / "out/b.jsonl.gz").read_bytes())) == {
        "text": "[EMAIL_ADDRESS]"
    }
    assert not (tmp_path / "out/deep/a.ann").exists()


def test_a_failed_record_is_withheld_and_only_it_is_run_again(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "_CHUNK_ITEMS", 3)
    (tmp_path / "flaky.py").write_text(
        "import pathlib\n"
        "def find(text):\n"
        "    print(text[-1], end='', file=open('calls', 'a'))\n"
        "    if text.endswith('4') and not pathlib.Path('mended').exists():\n"
        "        raise ValueError(text)\n"
        "    return [(0, len(text) - 2, 'PERSON')]\n"
    )
    write_jsonl(tmp_path / "in.jsonl", [{"text": f"{CANARY} {n}"} for n in range(8)])
    command = "redact", "in.jsonl", "-d", "python:flaky:find", "-o", "out.jsonl"
    done = run(*command)
    assert done.status == 4
    assert "in.jsonl:5" in done.err
    assert [one["text"][-1] for one in lines_of(tmp_path / "out.jsonl")] == list("0123567")
    kept = [path.read_text() for path in (tmp_path / "out.jsonl.resume").iterdir()]
    assert CANARY not in "".join([done.out, done.err, *kept])
    (tmp_path / "mended").touch()
    (tmp_path / "calls").unlink()
    assert run(*command).status == 0
    assert (tmp_path / "calls").read_text() == "4"
    assert lines_of(tmp_path / "out.jsonl") == [{"text": f"[PERSON] {n}"} for n in range(8)]
    assert not (tmp_path / "out.jsonl.resume").exists()


def test_a_failed_text_file_is_absent(tmp_path):
    for folder in ("in", "out"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "bad.txt").write_text("BOOM Bo")
    (tmp_path / "in/good.txt").write_text("Bo")
    with pytest.raises(leakbound.DetectorError, match=r"bad\.txt"):
        leakbound.redact("in", names, output="out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["good.txt"]


def test_a_file_name_that_holds_a_masked_value_earns_a_warning(tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("ana_roe.txt", "note.txt"):
        (tmp_path / "in" / name).write_text("Ana Roe called")
    notices = leakbound.redact("in", names, output="out").notices
    assert notices == ["Warning: a masked value is still in the name of 1 file."]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such locks")
def test_a_second_run_on_the_same_output_is_refused_and_does_no_harm(tmp_path):
    refusals = []

    def starts_another(text):
        refusals.append(run("redact", "in.jsonl", "-d", "patterns", "-o", "out.jsonl", "--restart"))
        return names(text)

    source = write_jsonl(tmp_path / "in.jsonl", [{"text": "Bo"}])
    leakbound.redact(source, starts_another, output="out.jsonl")
    assert [(one.status, "another run" in one.err) for one in refusals] == [(2, True)]
    assert lines_of(tmp_path / "out.jsonl") == [{"text": "[PERSON]"}]


def test_texts_are_batched_as_detect_batches_them(tmp_path, monkeypatch):
    class Batched(leakbound.detectors.base.Detector):
        def identity(self):
            return {"batch_size": 8, "artifact_sha256": "0"}

        def find(self, texts):  # like a quantised model, it depends on a text's neighbours
            return [leakbound.detectors.base.Found([Span(0, len(texts), "ID")]) for _ in texts]

    monkeypatch.setattr(pipeline, "_CHUNK_ITEMS", 100)
    source = write_jsonl(tmp_path / "in.jsonl", [{"text": "x" * 70}] * 300)
    leakbound.redact(source, Batched(), output="out.jsonl", style="stars")
    expected = [one.spans[0].end for one in leakbound.detect(source, Batched())]
    assert [one["text"].count("*") for one in lines_of(tmp_path / "out.jsonl")] == expected


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("in.jsonl -o in.jsonl", "overwrite"),
        ("in.jsonl -o out.csv", "as the input is"),
        ("in.jsonl -o out.jsonl --fields text,boddy", "boddy"),
        ("in.jsonl --fields txet", "txet"),
        ("other.jsonl -o out.jsonl", "other.jsonl:2"),
        ("cut.jsonl -o out.jsonl", "cut.jsonl:2"),
        (". -o out", "inside"),
        ("in.jsonl -o out.jsonl --style blur", "--style"),
        ("in.jsonl -o out.jsonl --policy p.toml", "one of"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(tmp_path, arguments, said):
    write_jsonl(tmp_path / "in.jsonl", [{"text": CANARY}])
    write_jsonl(tmp_path / "other.jsonl", [{"text": CANARY}, {"words": CANARY}])
    (tmp_path / "cut.jsonl").write_text(f'{{"text": "a"}}\n{{"text": "{CANARY}')
    before = sorted(tmp_path.iterdir())
    done = run("redact", *arguments.split(), "-d", "patterns")
    assert (done.status, done.out) == (2, "")
    assert said in done.err
    assert CANARY not in done.err
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("gold", "predictions"),
    [("meddocan/test", "meddocan/crf.jsonl"), ("stockmark/gold.json", "stockmark/ginza.jsonl")],
)
def test_what_evaluate_counts_as_masked_is_gone_and_the_rest_is_kept(tmp_path, gold, predictions):
    documents = leakbound.read(shared(gold))
    found = {one.id: one.spans for one in leakbound.read(shared(predictions))}
    by_text = {one.text: found[one.id] for one in documents}
    source = write_jsonl(tmp_path / "in.jsonl", [{"text": one.text} for one in documents])
    leakbound.redact(source, by_text.__getitem__, output="out.jsonl", style="stars", threshold=0.5)
    gone = 0
    for document, copy in zip(documents, lines_of(tmp_path / "out.jsonl"), strict=True):
        spans = [one for one in by_text[document.text] if one.score is None or one.score >= 0.5]
        hidden = {at for span in spans for at in range(span.start, span.end)}
        assert copy["text"] == "".join(
            "*" if at in hidden else c for at, c in enumerate(document.text)
        )
        values = (copy["text"][span.start : span.end] for span in document.spans)
        gone += sum(not regex.search(r"[\p{L}\p{N}\p{M}]", value) for value in values)
    scored = leakbound.evaluate(documents, by_text.__getitem__, threshold=0.5)
    assert gone == scored.overall.masked_recall.hits
