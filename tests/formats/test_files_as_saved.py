"""Encodings, spreadsheets and frames give the same result as a clean file, or name the doubt."""

import io
import json
import sys
from types import SimpleNamespace

import pandas
import polars
import pytest
from format_samples import (
    GOLD,
    GOLD_FILES,
    SPAN_ROWS,
    SPANS,
    array,
    found,
    lines,
    refusal,
    save,
    table,
    workbook,
    zipped,
)
from support import shared

import leakbound

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
JAPANESE, CHINESE, WESTERN = "担当は山田さんです", "请联系王小明先生", "It’s for José Muñoz"


@pytest.mark.parametrize(
    "name", ["native.jsonl", "studio.json", "spans.csv", "tokens.conll", "inline.txt"]
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encoding_line_ends_and_blank_lines_change_nothing(name, encoding, tmp_path):
    text = "\n" + GOLD_FILES[name][1].decode().replace("\r\n", "\n") + "\n\n"
    path = save(tmp_path / name, text.replace("\n", "\r\n").encode(encoding))
    assert found(leakbound.read(path)) == SPANS


@pytest.mark.parametrize(
    ("text", "encoding", "called"),
    [
        (JAPANESE, "cp932", "Shift-JIS"),
        (CHINESE, "gb18030", "GB18030"),
        (WESTERN, "cp1252", "Windows-1252"),
    ],
)
def test_a_legacy_encoding_is_recognised_and_reported(text, encoding, called, tmp_path):
    content = lines([{"text": "x" * 300_000, "spans": []}, {"text": text, "spans": []}])
    path = save(tmp_path / "gold.jsonl", content.decode().encode(encoding))
    with pytest.warns(UserWarning, match=called):
        assert leakbound.read(path)[1].text == text


def test_an_encoding_that_cannot_be_told_is_asked_for(tmp_path):
    path = save(tmp_path / "g.jsonl", '{"text": "Привет, Анна!", "spans": []}'.encode("cp1251"))
    assert "`encoding`" in refusal(leakbound.read, path)
    assert leakbound.read(path, encoding="windows-1251")[0].text == "Привет, Анна!"
    assert "no text encoding" in refusal(leakbound.read, path, encoding="rot13")


@pytest.mark.parametrize("value", ["José Muñoz", "Müller", "Conceição", "I don’t owe", "€ 5"])
def test_one_latin_word_is_enough_to_read_windows_1252(value, tmp_path):
    path = save(tmp_path / "g.jsonl", f'{{"text": "Hi {value}", "spans": []}}'.encode("cp1252"))
    with pytest.warns(UserWarning, match="Windows-1252; `encoding`"):
        assert leakbound.read(path)[0].text == f"Hi {value}"


@pytest.mark.parametrize(
    ("value", "encoding"),
    [
        ("山田", "cp932"),
        ("林", "cp932"),
        ("王小明", "gb18030"),
        ("Tom王", "gb18030"),
        ("Иванова", "cp1251"),
        ("Él", "cp1252"),
    ],
)
def test_one_short_value_is_too_little_to_tell_an_encoding_by(value, encoding, tmp_path):
    path = save(tmp_path / "g.jsonl", f'{{"text": "Hi {value}", "spans": []}}'.encode(encoding))
    assert "so few non-ASCII characters. Name it with `encoding`" in refusal(leakbound.read, path)
    assert leakbound.read(path, encoding=encoding)[0].text == f"Hi {value}"


@pytest.mark.parametrize("short", ["a.txt", "c.txt"])
def test_a_file_with_one_short_value_is_judged_with_the_rest_of_its_folder(short, tmp_path):
    files = {short: "山田".encode("cp932"), "b.txt": JAPANESE.encode("cp932"), "0.txt": "Köln"}
    documents = leakbound.read(save(tmp_path / "texts", files))
    assert {one.text for one in documents} == {"山田", JAPANESE, "Köln"}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("환자 김철수는 어제 병원에 입원하였습니다", "cp949"),
        ("患者は昨日の夕方に東京の病院に入院しました", "euc_jp"),
        ("Пациент поступил в больницу вчера вечером", "cp1251"),
    ],
)
def test_another_script_is_not_forced_into_a_known_encoding(text, encoding, tmp_path):
    path = save(tmp_path / "g.jsonl", f'{{"text": "{text}", "spans": []}}'.encode(encoding))
    assert "`encoding`" in refusal(leakbound.read, path)


def test_utf8_is_read_without_chardet(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "chardet", None)
    path = save(tmp_path / "g.jsonl", lines([{"text": JAPANESE, "spans": []}]))
    assert leakbound.read(path)[0].text == JAPANESE


def test_damaged_utf8_is_not_taken_for_another_encoding(tmp_path):
    content = lines([{"text": "Köln, Zürich, Malmö", "spans": []}]).replace(b"\xc3\xbc", b"\xc3")
    assert "not valid UTF-8" in refusal(leakbound.read, save(tmp_path / "g.jsonl", content))


def test_a_european_spreadsheet_reads_like_a_plain_one(tmp_path):
    header = ["Doc ID", "Text", "Start Offset", "END", "Entity-Type", "Score", "Domain"]
    rows = [
        ["Study; March"],
        [],
        header,
        [7, "Hi; Ana", "4,0", 7, " NAME", "0,75", "legal "],
        [""] * 7,
    ]
    (one,) = leakbound.read(save(tmp_path / "g.csv", table(rows, delimiter=";")))
    assert one == leakbound.Document(
        "7", "Hi; Ana", [leakbound.Span(4, 7, "NAME", 0.75)], {"Domain": "legal"}
    )


def test_an_offset_that_is_one_or_a_thousand_is_refused(tmp_path):
    path = save(tmp_path / "g.csv", table([SPAN_ROWS[0], [1, "x" * 2000, 0, "1.000", "X"]]))
    assert "g.csv:2: " in refusal(leakbound.read, path)


def test_other_column_names_are_mapped_in_tables_and_json(tmp_path):
    header = ["key", "prose", "from", "to", "kind"]
    path = save(tmp_path / "g.csv", table([header, *SPAN_ROWS[1:]]))
    assert "`columns`" in refusal(leakbound.read, path)
    columns = dict(zip(SPAN_ROWS[0], header, strict=True))
    assert found(leakbound.read(path, columns=columns)) == SPANS
    records = [{"prose": one["text"], "marks": one["spans"]} for one in GOLD]
    assert found(leakbound.read(records, columns="text=prose,spans=marks")) == SPANS


def test_data_frames_are_read_with_a_span_or_a_document_a_row():
    rows = [[None if cell == "" else cell for cell in row] for row in SPAN_ROWS[1:]]
    by_span = pandas.DataFrame(rows, columns=SPAN_ROWS[0])
    frames = [by_span, by_span.set_index("id"), polars.DataFrame(rows, SPAN_ROWS[0], orient="row")]
    for frame in [*frames, pandas.DataFrame(GOLD)]:
        assert found(leakbound.read(frame)) == SPANS
        assert leakbound.evaluate(frame, frame).overall.recall.hits == 4


def test_a_workbook_with_two_likely_sheets_is_ambiguous(tmp_path):
    path = save(tmp_path / "g.xlsx", workbook(one=SPAN_ROWS, two=SPAN_ROWS))
    assert "several sheets" in refusal(leakbound.read, path)


def test_lists_as_numpy_prints_them_keep_their_items_apart(tmp_path):
    rows = [["tokens", "ner_tags"], ["['Ana' 'Roe'\n \"can't\"]", "[1 2 0]"]]
    path = save(tmp_path / "g.csv", table(rows))
    assert "tag_names=" in refusal(leakbound.read, path)
    (one,) = leakbound.read(path, tag_names="O,B-PER,I-PER")
    assert (one.text, found([one])) == ("Ana Roe can't", [[(0, 7, "PER")]])


@pytest.mark.parametrize("name", ["meta.csv", "meta.xlsx", "meta.json"])
def test_a_meta_table_is_joined_by_id_and_its_path_is_not_stored(name, tmp_path):
    rows = [["id", "domain"], [2, "legal"], [0, "clinical"], [9, "other"]]
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    content = {"meta.csv": table(rows), "meta.xlsx": workbook(a=rows), "meta.json": array(records)}
    result = leakbound.evaluate(GOLD, GOLD, meta=save(tmp_path / name, content[name]), by="domain")
    assert [one.where["domain"] for one in result.slices] == ["clinical", "legal", None]
    assert "--meta has no row for 1 document." in result.notices
    assert name not in result.to_json()


def test_a_meta_table_with_repeated_or_foreign_ids_is_refused(tmp_path):
    for content, cause in (("id,a\n0,x\n0,y\n", "used before"), ("id,a\nq,x\n", "none of its ids")):
        assert cause in refusal(leakbound.read, GOLD, meta=save(tmp_path / "m.csv", content))


@pytest.mark.parametrize("name", ["native.jsonl.gz", "brat.zip", "spans.xlsx", "tab.json"])
def test_standard_input_takes_any_format(name, monkeypatch):
    piped = SimpleNamespace(buffer=io.BytesIO(GOLD_FILES[name][1]), isatty=lambda: False)
    monkeypatch.setattr(sys, "stdin", piped)
    assert leakbound.evaluate("-", GOLD).overall.recall.hits == 4


def test_the_files_of_a_folder_or_zip_are_read_in_order(tmp_path):
    files = {
        "b.json": array(GOLD[2:]),
        "a.jsonl": lines(GOLD[:2]),
        "README.md": b"#",
        ".x.json": b"?",
    }
    packed = zipped({**files, "__MACOSX/._a.jsonl": b"\0"})
    for path in (save(tmp_path / "set", files), save(tmp_path / "set.zip", packed)):
        assert found(leakbound.read(path)) == SPANS


def test_rows_that_share_a_uid_are_kept_apart():
    rows = [{"uid": "u", "text": one["text"], "spans": "[]", "document_type": "x"} for one in GOLD]
    assert [(one.id, one.meta["uid"]) for one in leakbound.read(rows)] == list(
        zip("012", "uuu", strict=True)
    )


def test_a_detector_runs_on_a_folder_of_texts_and_on_odd_columns(tmp_path):
    folder = save(tmp_path / "notes", {"a.txt": "Ana", "b.txt": "<b>Bo</b>"})
    sizes = leakbound.detect(folder, lambda text: [(0, len(text), "X")])
    assert [(one.id, one.spans[0].end) for one in sizes] == [("a", 3), ("b", 9)]
    path = save(tmp_path / "c.json", json.dumps([{"prose": "Ana"}]))
    assert len(leakbound.detect(path, lambda text: [], columns="text=prose")) == 1


def test_a_markdown_fence_and_an_exponent_change_nothing(tmp_path):
    for name in ("native.jsonl", "tab.json", "spans.csv"):
        path = save(tmp_path / name, b"```json\n" + GOLD_FILES[name][1] + b"\n```\n")
        assert found(leakbound.read(path)) == SPANS
    assert found(leakbound.read([{"text": "x" * 20, "spans": [[0, "1.2E+01", "X"]]}])) == [
        [(0, 12, "X")]
    ]


def test_inline_tags_nest_and_must_pair():
    (one,) = leakbound.read([{"text": '<ORG><PHI TYPE="CITY">Bonn</PHI> Inc</ORG> <a@b.c> <b>1<2'}])
    assert (one.text, found([one])) == (
        "Bonn Inc <a@b.c> <b>1<2",
        [[(0, 4, "CITY"), (0, 8, "ORG")]],
    )
    assert "character 10 has no partner" in refusal(leakbound.read, [{"text": "<X>a</X> <Y>b"}])


def test_conll_called_tsv_is_still_conll(tmp_path):
    assert found(leakbound.read(save(tmp_path / "t.tsv", GOLD_FILES["tokens.conll"][1]))) == SPANS


def test_a_file_name_identifies_rows_and_a_note_beside_predictions_is_no_text(tmp_path):
    rows = [["File", "start", "end", "label", "note"], ["0.0", 2, 17, "NAME", "checked"]]
    result = leakbound.evaluate(GOLD, save(tmp_path / "p.csv", table(rows)), missing="empty")
    assert result.overall.recall.hits == 1


@pytest.mark.parametrize(
    ("name", "encoding"), [("stockmark/gold.json", "cp932"), ("weibo/test.conll", "gb18030")]
)
def test_real_corpora_read_alike_in_their_legacy_encodings(name, encoding, tmp_path):
    content = shared(name).read_text("utf-8").encode(encoding, "replace")
    legacy, clean = save(tmp_path / "a", content), save(tmp_path / "b", content.decode(encoding))
    assert leakbound.read(legacy) == leakbound.read(clean)


def test_each_spanish_case_is_recognised_as_windows_1252(tmp_path):
    files = {path.name: path.read_bytes().decode() for path in shared("meddocan/test").iterdir()}
    legacy = {name: text.encode("cp1252", "replace") for name, text in files.items()}
    clean = {name: content.decode("cp1252") for name, content in legacy.items()}
    assert leakbound.read(save(tmp_path / "a", legacy)) == leakbound.read(
        save(tmp_path / "b", clean)
    )


def test_a_meta_column_is_found_in_any_case_whatever_its_cells_say(tmp_path):
    path = save(tmp_path / "m.csv", "ID,Kind,Medium\n0,note,text\n1,letter,scan\n2,note,scan\n")
    result = leakbound.evaluate(GOLD, GOLD, meta=path, by="kind", cluster="medium")
    assert [(one.where["kind"], one.documents) for one in result.slices] == [
        ("letter", 1),
        ("note", 2),
    ]
