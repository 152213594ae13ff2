"""What each writer writes reads back the same, and what it cannot hold is said."""

import json
import xml.etree.ElementTree as ElementTree

import pytest
from format_samples import GOLD, GOLD_FILES, SPANS, TEXTS, found, lines, refusal, save
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CANARY

import leakbound
from leakbound import Document, Span
from leakbound.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PIECES = [
    "Ana",
    "0",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\ufeff",
    "😀",
    "e\u0301",
    "王",
    '"',
    "\\n",
    "#",
    "<",
    "\u2028",
    "\x85",
]
quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)


@st.composite
def corpora(draw):
    documents = []
    for number in range(draw(st.integers(1, 3))):
        text = "".join(draw(st.lists(st.sampled_from(PIECES), min_size=1, max_size=10)))
        ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
        pairs = draw(st.lists(ends, max_size=4))
        spans = [
            Span(*pair, draw(st.sampled_from(["NAME", "creative-work", "人名"]))) for pair in pairs
        ]
        meta = draw(
            st.dictionaries(st.sampled_from(["id", "text", "n"]), st.sampled_from([1.5, "x", [1]]))
        )
        documents.append(Document(f"d{number}", text, spans, meta))
    return documents


def through(documents, to, folders, **options):
    path = folders.mktemp("out") / "written"
    notices = leakbound.convert(documents, path, to=to, **options).notices
    return leakbound.read(path), notices


@quick
@given(documents=corpora())
@pytest.mark.parametrize("to", ["jsonl", "label-studio"])
def test_json_formats_give_back_ids_texts_spans_and_meta(to, documents, tmp_path_factory):
    assert through(documents, to, tmp_path_factory)[0] == documents


@quick
@given(documents=corpora())
def test_brat_gives_back_ids_texts_and_spans(documents, tmp_path_factory):
    back, notices = through(documents, "brat", tmp_path_factory)
    assert back == [Document(one.id, one.text, one.spans) for one in documents]
    assert any("meta" in notice for notice in notices) == any(one.meta for one in documents)


@quick
@given(documents=corpora())
def test_conll_gives_back_the_characters_and_says_when_it_lost_a_span(documents, tmp_path_factory):
    def solid(text):
        return "".join(text.split())

    def surfaces(some):
        return sorted(
            (solid(one.text[s.start : s.end]), s.label) for one in some for s in one.spans
        )

    documents = [Document("first", "Start"), *documents]
    back, notices = through(documents, "conll", tmp_path_factory)
    assert [solid(one.text) for one in back] == [
        solid(one.text) for one in documents if solid(one.text)
    ]
    assert set(surfaces(back)) <= set(surfaces(documents))
    assert any("overlaps" in one for one in notices) == (surfaces(back) != surfaces(documents))


def test_predictions_go_to_label_studio_with_their_texts_for_correction(tmp_path):
    gold = [{**one, "meta": {"domain": "legal"}} for one in GOLD]
    predictions = [{"id": 0, "spans": [[2, 5, "A<&>", 0.5], ["CITY", "Köln"], ["CITY", "Bonn"]]}]
    output, config = tmp_path / "tasks.json", tmp_path / "config.xml"
    assert "`texts`" in refusal(leakbound.convert, predictions, output, to="label-studio")
    done = leakbound.convert(
        predictions, output, to="label-studio", texts=gold, label_config=config
    )
    (task,) = json.loads(output.read_text("utf-8"))
    assert task["data"] == {"text": TEXTS[0], "document_id": "0", "meta": {"domain": "legal"}}
    assert [one["value"]["text"] for one in task["predictions"][0]["result"]] == ["Ana", "Köln"]
    assert "annotations" not in task
    assert any("Label Studio cannot hold" in notice for notice in done.notices)
    assert [one.get("value") for one in ElementTree.parse(config).iter("Label")] == ["A<&>", "CITY"]


@pytest.mark.parametrize("to", ["jsonl", "brat", "label-studio"])
def test_unlabelled_texts_do_not_become_gold_without_pii(to, tmp_path):
    leakbound.convert([{"id": "a", "text": "Ana"}], tmp_path / "out", to=to)
    refusal(leakbound.evaluate, tmp_path / "out", [{"id": "a", "spans": []}])


def test_no_id_can_write_outside_the_folder_or_over_another(tmp_path):
    ids = ["../up", "/etc/x", "..", "a\\b", "A", "a", "nul", "", "x" * 300, ".hidden", "\0"]
    folder = tmp_path / "in" / "out"
    folder.parent.mkdir()
    done = leakbound.convert([Document(name, "Ana") for name in ids], folder, to="brat")
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {folder}
    assert len(leakbound.read(folder)) == len(ids)
    assert done.notices == ["10 ids could not be file names, and got new ones."]
    assert "new or empty folder" in refusal(leakbound.convert, GOLD, folder, to="brat")


def test_a_fault_leaves_the_output_as_it_was(tmp_path):
    output = save(tmp_path / "out.jsonl", "before")
    refusal(leakbound.convert, [*GOLD, {"text": "a", "spans": [[0, 9, "X"]]}], output)
    assert "overwrite an input" in refusal(leakbound.convert, output, output)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def run(capfd, *arguments):
    with pytest.raises(SystemExit) as caught:
        main([str(one) for one in arguments])
    return caught.value.code, *capfd.readouterr()


def test_convert_writes_json_lines_to_standard_output(tmp_path, capfd):
    status, out, err = run(capfd, "convert", save(tmp_path / "g.xlsx", GOLD_FILES["spans.xlsx"][1]))
    assert (status, found(leakbound.read(map(json.loads, out.splitlines())))) == (0, SPANS)
    assert "Wrote 3 documents with 4 spans" in err


def test_inspect_shows_what_a_file_holds_and_none_of_its_text(tmp_path, capfd):
    path = save(tmp_path / "g.jsonl", lines({**one, "meta": {"who": CANARY}} for one in GOLD))
    status, out, _ = run(capfd, "inspect", path)
    assert status == 0
    assert all(words in out for words in ("3 documents with 4 spans", "NAME", "who", "No faults"))
    result = json.loads(run(capfd, "inspect", path, "--json")[1])
    assert result["labels"]["NAME"] == {"spans": 2, "documents": 2}
    assert result["meta"] == {"who": {"documents": 3, "values": 1}}
    assert CANARY not in out + json.dumps(result)


def test_inspect_lists_every_fault_and_exits_with_2(tmp_path, capfd):
    content = lines([{"text": CANARY, "spans": [[0, 99, "X"]]}] * 50) + b"{oops\n"
    status, out, _ = run(capfd, "inspect", save(tmp_path / "g.jsonl", content))
    assert (status, out.count("g.jsonl:")) == (2, 51)
    assert CANARY not in out
