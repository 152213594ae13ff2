"""Columns and lists of tags, and offsets that count tokens."""

import json
import random

import polars
import pytest
from format_samples import refusal, save
from support import CANARY

import leakbound

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ANA = [("Call Ana Roe", [("PER", "Ana Roe")])]
WORDS, TAGS = ["Call", "Ana", "Roe"], ["O", "B-PER", "I-PER"]


def read(source, **options):
    return [
        (one.text, [(span.label, one.text[span.start : span.end]) for span in one.spans])
        for one in leakbound.read(source, **options)
    ]


def notices(source, **options):
    return " ".join(leakbound.inspect(source, **options).notices)


def misc(*cells):
    rows = zip(WORDS, cells, strict=True)
    return "".join(f"{n}\t{w}\t_\tX\t_\t_\t0\tdep\t_\t{c}\n" for n, (w, c) in enumerate(rows, 1))


LAYOUTS = {
    "tag first": "O\tCall\nB-PER\tAna\nI-PER\tRoe\n",
    "tag, offsets, token": "O 0 4 Call\nB-PER 5 8 Ana\nI-PER 9 12 Roe\n",
    "tag in the middle": "Call O VB\nAna B-PER NNP\nRoe I-PER NNP\n",
    "chunks beside it": "Call VB B-VP O\nAna NNP B-NP B-PER\nRoe NNP I-NP I-PER\n",
    "a file name first": "n1 Call O\nn1 Ana B-PER\nn1 Roe I-PER\n",
    "underscores between": "# id 7 domain=en\nCall _ _ O\nAna _ _ B-PER\nRoe _ _ I-PER\n",
    "the same tags twice": "Call O O\nAna B-PER B-PER\nRoe I-PER I-PER\n",
    "numbers from a spreadsheet": "1.0\tCall\tO\n2.0\tAna\tB-PER\n3.0\tRoe\tI-PER\n",
    "suffixes": "Call O\nAna PER_B\nRoe PER_E\n",
    "zero for O": "Call 0\nAna B-PER\nRoe I-PER\n",
    "a header": "lemma\tword\tbio\ncall\tCall\tO\nana\tAna\tB-PER\nroe\tRoe\tI-PER\n",
    "a header over bare labels": "token\tlabel\nCall\tO\nAna\tPER\nRoe\tPER\n",
    "CoNLL-U Plus": "# global.columns = FORM NE UPOS\nCall\t*\tV\nAna\tB-PER\tN\nRoe\tI-PER\tN\n",
    "MISC on entities only": misc("_", "Gloss=x|NER=B-PER", "NER=I-PER"),
    "MISC without a key": misc("O", "Gloss=x|B-PER", "I-PER"),
    "CoNLL-U's extra rows": "1-2\tCallAna" + "\t_" * 8 + "\n" + misc(*(f"ne={t}" for t in TAGS)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["gold.tsv", "gold.txt"])
def test_the_tokens_and_tags_are_found_in_any_column(layout, name, tmp_path):
    assert read(save(tmp_path / name, LAYOUTS[layout])) == ANA


def test_a_blank_line_inside_a_numbered_sentence_does_not_split_it(tmp_path):
    path = save(tmp_path / "a.tsv", "1\tCall\tO\n2\tAna\tB-PER\n\n3\tRoe\tI-PER\n\n1\tHi\tO\n")
    assert read(path) == [*ANA, ("Hi", [])]


def test_a_space_after_each_comma_does_not_make_a_table_conll(tmp_path):
    assert read(save(tmp_path / "a.csv", "word, tag\nCall, O\nAna, B-PER\nRoe, I-PER\n")) == ANA


def test_labels_and_tokens_may_hold_spaces(tmp_path):
    path = save(tmp_path / "a.conll", "In O\nNew York B-LOC\nsaw O\nAna B-first name\n")
    assert read(path) == [("In New York saw Ana", [("LOC", "New York"), ("first name", "Ana")])]


def test_a_number_sign_and_a_hashtag_are_tokens(tmp_path):
    path = save(tmp_path / "a.conll", "# a comment\n#\tO\n#ana\tB-TAG\n\n## x\ty\nHi\tO\n")
    assert read(path) == [("# #ana", [("TAG", "#ana")]), ("Hi", [])]


def test_tags_without_labels_and_labels_that_look_like_tags():
    assert read([{"tokens": WORDS, "tags": ["O", "B", "I"]}])[0][1] == [("PII", "Ana Roe")]
    spans = read([{"tokens": WORDS, "tags": ["CITY", "E-MAIL", "NAME"]}])[0][1]
    assert [label for label, _ in spans] == ["CITY", "E-MAIL", "NAME"]


def test_a_column_is_chosen_by_number_or_by_name(tmp_path):
    rows = "1\tCall\tO\tO\n2\tAna\tB-PER\tB-GIVEN\n3\tRoe\tI-PER\tO\n"
    bare, headed = (
        save(tmp_path / "a.tsv", rows),
        save(tmp_path / "b.tsv", f"n\tw\tout\tin\n{rows}"),
    )
    keyed = save(tmp_path / "c.conllu", misc("a=O|b=O", "a=B-PER|b=B-X", "a=I-PER|b=O"))
    assert read(bare, columns="tags=3") == read(headed, columns="tags=out,tokens=w") == ANA
    assert read(bare, columns="tags=4")[0][1] == [("GIVEN", "Ana")]
    assert '"a", "b"' in refusal(leakbound.read, keyed)
    assert read(keyed, columns="tags=a") == ANA
    assert 'no column "9"' in refusal(leakbound.read, bare, columns="tags=9")


def test_predictions_beside_a_copy_of_the_gold_are_the_last_column(tmp_path):
    gold = save(tmp_path / "gold.conll", "Call O\nAna B-PER\n")
    result = leakbound.evaluate(gold, save(tmp_path / "p.conll", "Call O O\nAna B-PER O\n"))
    assert result.overall.recall.hits == 0
    assert any("--predictions-columns tags=" in notice for notice in result.notices)


def test_predictions_follow_the_golds_choice_of_column(tmp_path):
    content = "1\tCall\tO\tO\n2\tAna\tB-PER\tO\n"
    gold, same = save(tmp_path / "a.tsv", content), save(tmp_path / "b.tsv", content + "\n")
    plain = save(tmp_path / "c.tsv", "Call\tO\nAna\tB-PER\n")
    assert leakbound.evaluate(gold, same).overall.recall.hits == 1
    appended = save(tmp_path / "d.tsv", content.replace("\n", "\tO\n"))
    assert leakbound.evaluate(gold, appended).overall.recall.hits == 0
    assert leakbound.evaluate(gold, plain, columns="tags=3").overall.recall.hits == 1


def test_an_invalid_tag_is_reported_with_its_line(tmp_path):
    path = save(tmp_path / "a.conll", f"Call O\nAna B-PER\n\nBo {CANARY}\nrang O\n")
    assert "a.conll:4: the last column is not a tag" in refusal(leakbound.read, path)
    assert "on line 5" in notices(save(tmp_path / "b.conll", "A B-X\nB B-Y\n\nc O\nD I-X\n"))


def test_words_in_the_column_of_tags_never_become_labels(tmp_path):
    assert "not a tag" in refusal(leakbound.read, save(tmp_path / "a.conll", f"Ana {CANARY}\n"))


@pytest.mark.parametrize(
    "text",
    [
        "O menino saiu cedo\nO Ana ligou\nO carro dela parou ali\n",
        "Call U-Haul today",
        "Send an E-mail",
        "Blood type O",
        "Ana lives in Block-B",
        "The S-Bahn was late\nAn E-mail from Bo",
        "12 people came to the party on Friday and left early",
        "The word misc is a label",
    ],
)
def test_prose_with_words_that_look_like_tags_is_not_conll(text, tmp_path):
    assert leakbound.inspect(save(tmp_path / "a.txt", text)).format == "text"


def test_conllu_without_entities_is_a_corpus_but_not_gold(tmp_path):
    path = save(tmp_path / "a.conllu", misc("_", "SpaceAfter=No", "_"))
    assert "no column holds entity tags" in refusal(leakbound.evaluate, path, path)
    (one,) = leakbound.detect(path, lambda text: [(0, len(text), "X")])
    assert one.spans[0].end == len("Call AnaRoe")


def test_a_token_a_row_in_tables_and_frames(tmp_path):
    first_only = "Sentence #,Word,POS,Tag\ns1,Call,V,O\n,Ana,N,B-PER\n,Roe,N,I-PER\ns2,NA,N,O\n"
    gaps = "token,label\nCall,O\nAna,B-PER\nRoe,I-PER\n,\nNA,O\n"
    frame = polars.DataFrame({"doc_id": [1, 1, 1, 2], "word": [*WORDS, "NA"], "ner": [*TAGS, "O"]})
    for source in (save(tmp_path / "a.csv", first_only), save(tmp_path / "b.csv", gaps), frame):
        assert read(source) == [*ANA, ("NA", [])]
    assert read(frame.rename({"word": "w", "ner": "y"}), columns="tokens=w,tags=y")[:1] == ANA
    assert [one.id for one in leakbound.read(frame)] == ["1", "2"]


def test_tokens_may_carry_their_own_tags_and_offsets():
    places = zip(WORDS, TAGS, (0, 6, 10), strict=True)
    tokens = [{"text": word, "label": tag, "start": at} for word, tag, at in places]
    assert read([{"tokens": tokens}]) == [("Call  Ana Roe", [("PER", "Ana Roe")])]


def test_of_two_lists_of_tags_predictions_take_their_own_and_gold_must_choose():
    gold = [{"tokens": WORDS, "labels": TAGS}]
    result = leakbound.evaluate(gold, [{**gold[0], "predictions": ["O"] * 3}])
    assert result.overall.recall.hits == 0
    both = [{**gold[0], "tags": ["O", "B-X", "O"]}]
    assert "several keys hold tags" in refusal(leakbound.read, both)
    assert read(both, columns="tags=labels") == ANA


def test_lists_of_tags_score_as_a_naive_count_does(tmp_path):
    def spans(sentences):
        found = set()
        for number, tags in enumerate(sentences):
            for first in (at for at, tag in enumerate(tags) if tag[0] == "B"):
                last = first + 1
                while tags[last : last + 1] == [f"I{tags[first][1:]}"]:
                    last += 1
                found.add((number, first, last, tags[first]))
        return found

    def sentence(size):
        pieces = [["O"], ["O"], ["B-A"], ["B-A", "I-A"], ["B-Z"]]
        return [tag for _ in range(size) for tag in rng.choice(pieces)][:size]

    rng = random.Random(0)
    sizes = [rng.randrange(1, 9) for _ in range(200)]
    gold, predicted = ([sentence(size) for size in sizes] for _ in range(2))
    saved = save(tmp_path / "p.jsonl", "\n".join(map(json.dumps, predicted)))
    for predictions in (predicted, saved):
        overall = leakbound.evaluate(gold, predictions, match="exact").overall
        assert overall.recall.hits == len(spans(gold) & spans(predicted)) > 20
        assert (overall.recall.total, overall.precision.total) == (
            len(spans(gold)),
            len(spans(predicted)),
        )


def test_lists_of_tags_pair_with_the_golds_tokens():
    gold = [list(zip(WORDS, TAGS, strict=True))]
    assert read(gold) == ANA
    assert leakbound.evaluate(gold, [TAGS], match="exact").overall.recall.hits == 1
    assert "2 tokens" in refusal(leakbound.evaluate, gold, [TAGS[:2]])


@pytest.mark.parametrize("missing", ["NA", "-", None, -1, "IGNORE"])
def test_tokens_that_nobody_annotated_are_left_out_of_every_count(missing):
    gold = [{"tokens": ["Bo", "Lind", "and", "Ana"], "tags": [missing, missing, "O", "B-PER"]}]
    result = leakbound.evaluate(gold, [{"spans": [[0, 7, "PER"], [12, 15, "PER"]]}])
    assert (result.overall.precision.hits, result.overall.precision.total) == (1, 1)
    assert (result.overall.over_masking.hits, result.overall.over_masking.total) == (0, 3)
    assert any("2 tokens as not annotated" in notice for notice in result.notices)


def test_an_ignored_subword_after_a_span_is_refused():
    record = {"tokens": ["An", "##a", "rang"], "ner_tags": [1, -100, 0]}
    assert "whole words" in refusal(leakbound.read, [record], tag_names="O,B-PER")


@pytest.mark.parametrize(
    "record",
    [
        {"tokens": WORDS, "entities": [{"type": "PER", "start": 1, "end": 3}]},
        {"tokens": WORDS, "ner": [[1, 2, "PER"]]},
        {"tokens": WORDS, "spans": [{"label": "PER", "start": 1, "end": 2, "text": "Ana Roe"}]},
        {"text": "Call Ana Roe", "words": WORDS, "spans": [[1, 3, "PER"]]},
        {"text": "Call Ana Roe", "tokens": WORDS, "spans": [[5, 12, "PER"]]},
        {"doc_key": "d", "sentences": [WORDS[:1], WORDS[1:]], "ner": [[], [[1, 2, "PER"]]]},
    ],
)
def test_the_record_shows_whether_offsets_count_tokens_and_how_they_end(record):
    assert read([record]) == ANA


def test_an_option_settles_what_token_offsets_leave_open():
    record = {"text": "Call Ana Roe", "tokens": WORDS, "spans": [[1, 2, "PER"]]}
    assert "--offsets tokens,inclusive" in notices([record])
    assert read([record])[0][1] == [("PER", "Ana")]
    assert read([record], offsets="tokens,inclusive") == ANA
    assert read([record], offsets="codepoints")[0][1] == [("PER", "a")]
    assert "3 tokens" in refusal(leakbound.read, [{**record, "spans": [[1, 4]]}], offsets="tokens")


def test_dygie_predictions_are_not_its_copy_of_the_gold():
    gold = {"doc_key": "d", "sentences": [WORDS], "ner": [[[1, 2, "PER"]]]}
    predicted = {**gold, "predicted_ner": [[[1, 1, "PER", 4.2, 0.6]]]}
    assert leakbound.evaluate([gold], [predicted], match="exact").overall.recall.hits == 0
    assert leakbound.evaluate([gold], [predicted], threshold=0.7).overall.precision.total == 0


def test_predictions_that_only_number_tokens_take_them_from_the_gold(tmp_path):
    gold = [{"document": 7, "full_text": "Call  Ana Roe", "tokens": WORDS, "labels": TAGS}]
    rows = save(tmp_path / "p.csv", "row_id,document,token,label\n0,7,1,B-PER\n1,7,2,I-PER\n")
    records = [{"id": 7, "spans": [[1, 3, "PER"]]}]
    for predictions, offsets in ((rows, None), (records, "tokens")):
        result = leakbound.evaluate(gold, predictions, match="exact", predictions_offsets=offsets)
        assert result.overall.recall.hits == 1
    assert "does not list them" in refusal(leakbound.read, rows)
