import random
import re

import pytest
from support import CANARY
from toy_detectors import long_only, names, spec

import leakbound
from leakbound import DetectorError, InputError


def survives(marked, filter, label="address"):
    """Whether the span between the brackets is kept."""
    span = (marked.index("["), marked.index("]") - 1, label)
    text = marked.replace("[", "").replace("]", "")
    return bool(leakbound.detect([text], lambda _: [span], filter=filter)[0].spans)


@pytest.mark.parametrize(
    ("marked", "kept"),
    [
        ("共[718]人", False),
        ("共[７１８号]", False),
        ("涨了[3.5%]", False),
        ("他住[718]", True),
        ("记住[718]", True),
        ("共[3-502]人", True),
        ("共[502室]", True),
        ("他住。[718]", False),
        ("住一二三四五六七[718]", True),
        ("住一二三四五六七八[718]", False),
        ("到[718] 号楼", True),
        ("到[718]  号楼", False),
        ("到[718]\n楼", False),
    ],
)
def test_a_bare_number_is_an_address_only_beside_a_cue(marked, kept):
    assert survives(marked, "bare-number-address") is kept


def test_the_address_filter_touches_only_the_labels_that_it_is_for():
    assert survives("共[718]人", "bare-number-address", "PHONE")
    assert not survives("共[718]人", "bare-number-address", "STREET-ADDRESS")
    assert not survives("共[718]人", "bare-number-address:LOC,GPE", "gpe")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_allow_list_drops_whole_values_whatever_their_case_or_width(encoding, tmp_path):
    (tmp_path / "allow.txt").write_bytes("Acme Help \r\n\r\n110\r\n".encode(encoding))
    allow = f"allow-list:{tmp_path / 'allow.txt'}"
    assert not survives("call [ACME help]", allow)
    assert not survives("call [１１０]", allow)
    assert survives("call [1105]", allow)


def test_the_built_in_allow_list_keeps_anything_personal():
    assert not survives("at [127.0.0.1]", "allow-list")
    assert survives("at [ana@example.com]", "allow-list")


@pytest.mark.parametrize("filter", [long_only, spec("long_only"), [long_only, "allow-list"]])
def test_a_callable_filter_is_applied_counted_and_recorded(filter):
    detection = leakbound.detect(["Ana Roe, Bo Li"], names, filter=filter)
    assert [span.end for span in detection[0].spans] == [7]
    assert detection.identity["filters"][0]["name"].endswith(":long_only")
    assert "removed or changed 1 of 2 spans" in detection.notices[0]


def test_a_filter_that_raises_names_the_document_and_not_the_text():
    with pytest.raises(DetectorError, match=r'document "0", the filter .* ValueError') as caught:
        leakbound.detect([CANARY], names, filter=lambda text, spans: int(text))
    assert CANARY not in str(caught.value)
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    ("filter", "message"),
    [
        ("alow-list", "Did you mean"),
        ("allow-list:absent.txt", "cannot be read"),
        (3, "not a filter"),
    ],
)
def test_a_bad_filter_is_refused_before_the_detector_runs(filter, message):
    with pytest.raises(InputError, match=message):
        leakbound.detect(["a"], lambda text: 1 / 0, filter=filter)


def test_everywhere_masks_the_other_whole_occurrences_of_a_found_value():
    text = "Ana Roe met Bo. ANA ROE told Bob, Bo and bo. 山田と山田さん - -"
    spans = [(0, 7, "PERSON", 0.9), (12, 14, "PERSON", 0.4), (45, 47, "人名"), (53, 54, "X")]
    detection = leakbound.detect([text], lambda _: spans, filter="everywhere")
    added = [one for one in detection[0].spans if one.start not in (0, 12, 45, 53)]
    assert [(text[one.start : one.end], one.label, one.score) for one in added] == [
        ("ANA ROE", "PERSON", 0.9),
        ("Bo", "PERSON", 0.4),
        ("山田", "人名", None),
    ]
    assert detection.notices == ['The filter "everywhere" added 3 to 4 spans.']
    [found] = leakbound.detect([text], lambda _: spans[:2], filter="everywhere", threshold=0.5)
    assert len(found.spans) == 2


def test_everywhere_stops_the_leaks_that_errors_says_it_would():
    gold = [
        {"id": "a", "text": "Bo, Bo and Cy", "spans": [[0, 2, "P"], [4, 6, "P"], [11, 13, "P"]]}
    ]
    found = [{"id": "a", "spans": [[0, 2, "P"]]}]
    assert "everywhere" in repr(leakbound.errors(gold, found))
    assert leakbound.evaluate(gold, found, filter="everywhere").overall.masked_recall.hits == 2


def test_everywhere_agrees_with_a_naive_search():
    rng = random.Random(2)
    texts = [" ".join(rng.choices(["ab", "a", "b", "山", "7"], k=30)) for _ in range(100)]
    words = {text: list(re.finditer(r"\S+", text)) for text in texts}
    found = leakbound.detect(
        texts,
        lambda text: [(words[text][3].start(), words[text][4].end(), "X")],
        filter="everywhere",
    )
    for text, document in zip(texts, found, strict=True):
        value = text[words[text][3].start() : words[text][4].end()]
        starts = [match.start() for match in re.finditer(rf"(?<!\S)(?={value}(?!\S))", text)]
        masked = {at for span in document.spans for at in range(span.start, span.end)}
        assert masked == {at for start in starts for at in range(start, start + len(value))}
