"""Values inserted into users' own passages."""

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write_jsonl

from leakbound import synth
from leakbound.core.errors import InputError

PASSAGES = {
    "en": "The valve is closed and the pump is primed.",
    "ja": "弁を閉じてから、ポンプを動かします。",
    "zh": "先关闭阀门，再启动水泵。",
    "es": "Cierre la válvula y ponga en marcha la bomba.",
    "de": "Das Ventil ist zu und die Pumpe läuft.",
}
PIECES = [
    "word",
    " ",
    "\r\n",
    "。",
    "、",
    "日本",
    "e\u0301",
    "\u0301",
    "\uff9e",
    "👩‍🔧",
    "7",
    "שלום",
    "\u0e33",
]


@pytest.fixture(scope="module")
def marker(tmp_path_factory):
    """Phrases whose every character can be told from the passage's."""
    folder = tmp_path_factory.mktemp("phrases")
    for language in ("en", "ja"):
        content = f"language = '{language}'\nvalues.X = ['XYZ']\na.b.text = '<{{{{X}}}}>'"
        (folder / f"{language}.toml").write_text(content)
    return folder


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from(["en", "ja"]), st.data())
def test_insertion_keeps_the_passage_its_graphemes_and_its_own_spans(marker, pieces, locale, data):
    text = "".join(pieces) + "z"
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    passage = {"text": text, "spans": [[start, end, "OWN"]]}
    for one in synth(3, into=[passage], templates=marker, locale=locale):
        found = sorted((span.label, one.text[span.start : span.end]) for span in one.spans)
        assert found == [("OWN", text[start:end])] + [("X", "XYZ")] * one.text.count("<")
        assert len(found) > 1
        assert regex.fullmatch(regex.sub(" ?<XYZ> ?", " ?", one.text), text)
        assert all(cluster == ">" for cluster in regex.findall(r"(?=>)\X", one.text))


def test_values_are_of_each_passages_language():
    documents = synth(200, into=list(PASSAGES.values()))
    assert [one.meta["language"] for one in documents[:5]] == list(PASSAGES)
    own = {"US_SSN": "en", "JP_MY_NUMBER": "ja", "CN_RESIDENT_ID": "zh", "ES_NIF": "es"}
    seen = [
        (own[s.label], one.meta["language"])
        for one in documents
        for s in one.spans
        if s.label in own
    ]
    assert seen
    assert all(wanted == language for wanted, language in seen)


def test_a_language_that_cannot_be_told_is_not_claimed():
    assert synth(into=["Закройте клапан."])[0].meta["language"] == "und"


def test_a_text_is_one_cluster_however_often_it_is_used():
    documents = synth(30, into=["same", "other", {"text": "same", "meta": {"template": None}}])
    assert len({one.id for one in documents}) == 30
    assert len({one.meta["template"] for one in documents}) == 2


def test_one_passage_in_ten_is_left_as_a_negative():
    texts = [f"Step {number} is done." for number in range(50)]
    documents = synth(into=texts)
    untouched = [one.text for one in documents if not one.spans]
    assert len(untouched) == 5
    assert set(untouched) <= set(texts)


def test_a_corpus_keeps_its_ids_meta_and_sections(tmp_path, marker):
    sections = [{"name": "a", "start": 0, "end": 8}, {"name": "b", "start": 8, "end": 16}]
    record = {
        "id": "p",
        "text": "aaa aaa\nbbb bbbb",
        "meta": {"domain": "legal", "sections": sections},
    }
    path = write_jsonl(tmp_path / "passages.jsonl", [record])
    for seed in range(20):
        (one,) = synth(into=path, templates=marker, seed=seed)
        assert (one.id, one.meta["domain"], one.meta["synthetic"]) == ("p", "legal", True)
        parts = [one.text[part["start"] : part["end"]] for part in one.meta["sections"]]
        assert "".join(parts) == one.text
        assert [set(part) & {"a", "b"} for part in parts] == [{"a"}, {"b"}]


@pytest.mark.parametrize(
    ("content", "format", "passages"),
    [
        (b"one\ntwo\nthree\n\n", None, 3),
        (b"one\ntwo\n \nthree\n", None, 2),
        (b"one\ntwo\n\nthree\n", "lines", 3),
        (b"one\ntwo\n", "paragraphs", 1),
        (b"one\rtwo\r\rthree", None, 2),
        ("one\r\ntwo\r\n\r\nthree".encode("utf-16"), None, 2),
        (b'{"text": "one"}\n\n{"text": "two"}\n{"text": " "}\n', None, 2),
        (b"[1] one\n[2] two", None, 2),
    ],
)
def test_plain_text_is_split_at_blank_lines_or_else_at_lines(tmp_path, content, format, passages):
    (tmp_path / "passages.txt").write_bytes(content)
    assert len(synth(into=tmp_path / "passages.txt", format=format)) == passages


def test_an_encoding_and_a_column_can_be_named(tmp_path):
    (tmp_path / "passages.txt").write_bytes("клапан".encode("koi8-r"))
    assert "клапан" in synth(into=tmp_path / "passages.txt", encoding="koi8-r")[0].text
    (tmp_path / "passages.csv").write_text("A,B\nfirst,second\n")
    assert "second" in synth(into=tmp_path / "passages.csv", columns="text=B")[0].text


def test_a_folder_of_text_files_is_read_by_paragraph(tmp_path):
    (tmp_path / "a.txt").write_text("one\nstill one")
    (tmp_path / "b.md").write_text("two\n\nthree")
    assert len(synth(into=tmp_path)) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "holds no text"),
        (b"\x81\x7f\xff", "`encoding`"),
        (b"binary \0\0\1 data", "not plain text"),
    ],
)
def test_unusable_passages_are_refused(tmp_path, content, message):
    (tmp_path / "passages.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        synth(into=tmp_path / "passages.txt")


def test_a_passage_that_could_not_be_written_is_refused():
    with pytest.raises(InputError, match="surrogate"):
        synth(into=["half \ud83d of an emoji"])


def test_the_output_cannot_replace_the_passages(tmp_path):
    (tmp_path / "passages.txt").write_text("words")
    for into in (tmp_path / "passages.txt", tmp_path):
        with pytest.raises(InputError, match="overwrite an input"):
            synth(into=into, output=tmp_path / "passages.txt")


@pytest.mark.parametrize("language", PASSAGES)
def test_many_insertions_are_names_from_wide_pools_in_varied_phrases(language):
    documents = synth(300, into=[PASSAGES[language]], locale=language)
    spans = [(one.text, span) for one in documents for span in one.spans]
    names = [(text[s.start : s.end], text[s.end :][:2]) for text, s in spans if s.label == "PERSON"]
    assert len(names) > 0.4 * len(spans)
    assert len({name for name, _ in names}) > 0.8 * len(names)
    assert len({len(name) for name, _ in names}) >= 5
    assert len({after for _, after in names}) > 15


def test_passages_that_hold_real_pii_earn_a_warning_that_quotes_none():
    with pytest.warns(
        UserWarning, match=r"real PII in 1 of 2 passages .*\(EMAIL_ADDRESS\)"
    ) as said:
        synth(into=["Write to ana.roe@example.org today.", PASSAGES["en"]])
    assert "ana.roe" not in str(said[0].message)
