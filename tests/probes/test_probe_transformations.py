import html
import json
import random
import re
import unicodedata

import pytest

from leakbound.core.documents import Document, Span
from leakbound.fixtures.probes import TRANSFORMATIONS, transform
from leakbound.fixtures.probes.filler import after_filler

PIECES = [
    *(
        "Ana Roe",
        "José",
        "Zoe\u0308",
        "Straße",
        "İz",
        "山田太郎",
        "ガイド",
        "ｶﾞｲﾄﾞ",
        "김철수",
        "ليلى",
    ),
    *("415-555-0199", "4111 1111 1111", "3/4/1950", "０３－１２", "ana@example.com", "modern"),
    *(" ", " ", "\n", '"', "\\", "<b>", "&", "👩‍👩‍👧", "\u0301", "-"),
]
LABELS = ["PERSON", "PHONE_NUMBER", "DATE", "EMAIL", "CITY", "unheard-of"]


def random_documents(count=150):
    """Spans nest, touch, cross, repeat, and cut through words and grapheme clusters."""
    rng = random.Random(0)
    for number in range(count):
        text, places = "", []
        for piece in rng.choices(PIECES, k=rng.randint(1, 8)):
            if rng.random() < 0.5:
                places += [(len(text), len(text + piece))] * rng.choice((1, 1, 2))
            text += piece
        places += [sorted(rng.sample(range(len(text) + 1), 2)) for _ in range(rng.randrange(3))]
        yield Document(str(number), text, [Span(*place, rng.choice(LABELS)) for place in places])


def values(document):
    return [document.text[span.start : span.end] for span in document.spans]


def one(name, value, label="PERSON", language="en", frame="See {} now"):
    start = frame.index("{")
    document = Document("d", frame.format(value), [Span(start, start + len(value), label)])
    changed = transform(name, document, language, 0)
    return changed and values(changed.document)[0]


def plain(text):
    return unicodedata.normalize("NFKD", text)


def without(marks):
    return lambda text: re.sub(marks, "", text)


def unchanged(text):
    return text


# For each transformation that loses nothing: what makes the old and the new value equal again.
UNDO = {
    "lower-case": (str.lower, unchanged),
    "upper-case": (str.upper, unchanged),
    "full-width": (plain, plain),
    "half-width": (plain, plain),
    "composed": (plain, plain),
    "decomposed": (plain, plain),
    "other-separators": (without("[-./ ]"),) * 2,
    "no-separators": (without("[-./ ]"),) * 2,
    "line-wraps": (without(r"\s"),) * 2,
    "no-break-spaces": (plain, plain),
    "zero-width-spaces": (unchanged, without("\u200b")),
    "json": (unchanged, lambda text: json.loads(f'"{text}"')),
    "json-ascii": (unchanged, lambda text: json.loads(f'"{text}"')),
    "html": (unchanged, lambda text: html.unescape(text.replace("<br>", "\n"))),
}


def changes(name):
    found = [(d, c) for d in random_documents() if (c := transform(name, d, "en", 0))]
    assert len(found) >= 5
    return found


def outline(document):
    """How the edges of all spans are ordered, ties included."""
    edges = [edge for span in document.spans for edge in (span.start, span.end)]
    return [sorted(set(edges)).index(edge) for edge in edges]


def outside(document):
    inside = {i for span in document.spans for i in range(span.start, span.end)}
    return "".join(c for i, c in enumerate(document.text) if i not in inside)


@pytest.mark.parametrize("name", TRANSFORMATIONS)
def test_every_gold_span_stays_on_its_value(name):
    for document, (changed, affected) in changes(name):
        assert changed.text != document.text
        assert [span.label for span in changed.spans] == [span.label for span in document.spans]
        assert all(0 <= span.start < span.end <= len(changed.text) for span in changed.spans)
        assert len(set(changed.spans)) == len(set(document.spans))
        if name in UNDO:
            forward, back = UNDO[name]
            assert list(map(forward, values(document))) == list(map(back, values(changed)))
        else:
            assert outline(changed) == outline(document)
        if not TRANSFORMATIONS[name].whole_text:
            assert outside(changed) == outside(document)
            pairs = zip(values(document), values(changed), strict=True)
            assert affected == [old != new for old, new in pairs]


@pytest.mark.parametrize("name", ["typos", "ocr"])
def test_a_slip_changes_at_most_two_neighbouring_characters(name):
    value = "Marianne Cornell"
    slipped = one(name, value)
    assert slipped != value
    assert any(
        slipped.startswith(value[:at]) and slipped.endswith(value[at + 2 :])
        for at in range(len(value))
    )


@pytest.mark.parametrize("language", ["en", "ja", "xx"])
@pytest.mark.parametrize("characters", [0, 1, 166, 2000])
def test_filler_has_the_length_asked_for_and_moves_every_span(language, characters):
    for document in random_documents(20):
        moved = after_filler(document, language, characters)
        assert moved.text[characters:] == document.text
        assert values(moved) == values(document)


@pytest.mark.parametrize(
    ("name", "label", "value", "expected"),
    [
        ("upper-case", "CITY", "Gießen", "GIESSEN"),
        ("full-width", "ID", "A-1ｶﾞ", "Ａ－１ガ"),
        ("half-width", "PERSON", "ゴトー１", "ｺﾞﾄｰ1"),
        ("decomposed", "PERSON", "José", "Jose\u0301"),
        ("composed", "PERSON", "José", None),
        ("other-separators", "PHONE", "415-555-0199", "415 555 0199"),
        ("other-separators", "DATE", "2024-03-05 10:15", "2024/03/05 10:15"),
        ("other-separators", "IP_ADDRESS", "192.0.2.17", None),
        ("no-separators", "CREDIT_CARD", "4111 1111 1111", "411111111111"),
        ("no-separators", "DATE", "3/4/1950", None),
        ("line-wraps", "PERSON", "Ana Roe", "Ana\nRoe"),
        ("line-wraps", "PERSON", "山田", "山\n田"),
        ("typos", "CREDIT_CARD", "4111111111111111", None),
        ("json-ascii", "PERSON", "José", "Jos\\u00e9"),
        ("html", "PERSON", "O'Neil", "O&#x27;Neil"),
        ("fresh-values", "COUNTRY", "Spain", None),
        ("fresh-values", "DATE", "Tuesday", None),
        ("fresh-values", "DATE", "1977", None),
        ("names-polish", "CITY", "Paris", None),
    ],
)
def test_a_value_is_changed_as_described_or_left_alone(name, label, value, expected):
    assert one(name, value, label) == expected


def test_the_json_probes_give_valid_json_that_holds_the_text():
    for name in ("json", "json-ascii"):
        for document, changed in changes(name):
            assert json.loads(changed.document.text)["body"] == document.text


def test_fresh_values_keep_their_type_form_and_language():
    assert re.fullmatch(r"\S+@example\.\w+", one("fresh-values", "ana@roe.net", "EMAIL"))
    assert re.fullmatch(r"[a-z]+", one("fresh-values", "kristina"))
    assert not one("fresh-values", "山田太郎", "人名", "ja").isascii()


def test_names_keep_their_script_and_number_of_parts():
    assert re.fullmatch(r"[A-Z][a-z]+ [A-Z][a-z]+", one("names-chinese", "Ana Roe"))
    assert re.fullmatch(r"[A-Z][a-z]+", one("names-japanese", "Roe"))
    assert re.fullmatch(r"[一-鿿]{2,4}", one("names-chinese", "山田太郎"))


def test_a_repeated_name_gets_one_replacement():
    document = Document("d", "Ana Roe is Ana Roe", [Span(0, 7, "PER"), Span(11, 18, "PER")])
    first, second = values(transform("names-yoruba", document, "en", 0).document)
    assert first == second != "Ana Roe"


@pytest.mark.parametrize("name", ["typos", "fresh-values", "names-german"])
def test_the_seed_alone_decides_the_random_choices(name):
    def texts(seed):
        return [transform(name, document, "en", seed) for document in random_documents(30)]

    assert texts(1) == texts(1) != texts(2)
