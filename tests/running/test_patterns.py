import json
import random

import pytest
from faker import Faker

from leakbound.core.errors import InputError
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.kinds import patterns

VALUES = {
    "EMAIL_ADDRESS": ["ana.roe+tag@mail.example.co.jp", "o'neil@example.org", "josé@clínica.es"],
    "URL": ["https://example.com/a_(b)?q=1&r=2", "www.example.es/x", "example.co.uk"],
    "IP_ADDRESS": ["192.0.2.17", "2001:db8::8a2e:370:7334", "::ffff:192.0.2.1", "fe80::1"],
    "IBAN_CODE": ["GB82 WEST 1234 5698 7654 32", "DE89370400440532013000", "BE68 5390 0754 7034"],
    "CREDIT_CARD": ["4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005"],
    "US_SSN": ["536-90-4399"],
    "JP_MY_NUMBER": ["6214 9832 0257", "621498320257"],
    "CN_RESIDENT_ID": ["11010519491231002X"],
    "ES_NIF": ["12345678Z", "12.345.678-Z"],
    "ES_NIE": ["X1234567L"],
    "DE_TAX_ID": ["36 574 261 809"],
    "UK_NINO": ["AB 12 34 56 C", "AB123456C"],
    "PHONE_NUMBER": [
        *("+44 20 7946 0958", "+49 (0)30 901820", "(415) 555-2671", "415.555.2671 x12"),
        *("1-800-555-0199", "03-1234-5678", "03(1234)5678", "090-1234-5678", "13812345678"),
        *("138 1234 5678", "612 34 56 78", "030/901820", "01 42 68 53 00", "(+34) 612 345 678"),
    ],
    "DATE_TIME": [
        *("2024-03-05", "2024-03-05T10:15:00Z", "31/12/1999", "12/31/99", "05.03.2024"),
        *("March 5th, 2024", "5 Mar 2024", "05-MAR-24", "May 5", "June 2021"),
        *("5 de marzo de 2024", "marzo de 2024", "5. März 2024", "2024年3月5日", "3月5日"),
        *("令和元年5月1日", "平成三十一年四月三十日", "R6.3.5", "二〇二四年十二月二十五日"),
    ],
}
CASES = [(label, value) for label, values in VALUES.items() for value in values]
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F) if chr(code) != ","}


def load(**options):
    return patterns.load(None, DetectorOptions(**options))


def spans(text, **options):
    return load(**options).find([text])[0].spans


def found(text, **options):
    return [(span.label, text[span.start : span.end]) for span in spans(text, **options)]


def test_every_label_has_an_example():
    assert set(VALUES) == set(patterns.LABELS)


@pytest.mark.parametrize(("label", "value"), CASES)
def test_a_value_is_found_whole_in_any_surroundings(label, value):
    for frame in ("{}", "See {}.", "It ({}), then", "😀控えは{}です。", "记录为{}，请核对"):
        assert found(frame.format(value)) == [(label, value)]


@pytest.mark.parametrize(("label", "value"), CASES)
def test_full_width_values_keep_their_offsets(label, value):
    wide = value.translate(FULL_WIDTH)
    assert found(f"㈱ﾃﾞｰﾀは{wide}です") == [(label, wide)]


def test_a_long_vowel_mark_between_digits_is_a_hyphen():
    assert found("センター０３ー１２３４ー５６７８へ") == [
        ("PHONE_NUMBER", "０３ー１２３４ー５６７８")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Ana Roe met 山田太郎 in Madrid",
        "4111 1111 1111 1112",
        "GB82WEST12345698765433",
        "110105194912310021",
        "12345678A X1234567A",
        "000-12-3456",
        "BG123456C",
        "999.1.1.1 and 1.2.3.4.5",
        "31/02/2024, 2024-13-01, 13月5日",
        "version 1.2.10 of main.py",
        "these 5 may differ",
        "std::vector at 10:15:30, x[::2]",
        "pi is 3.141592653",
        "$4155552671 or 612345678円",
        "the years 2019-2023",
    ],
)
def test_look_alikes_and_names_are_left_alone(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("415-555-2671 415-555-2672", ["415-555-2671", "415-555-2672"]),
        ("2024-03-05 415 555 2671", ["2024-03-05", "415 555 2671"]),
        ("room 12 415-555-2671 24 hours", ["415-555-2671"]),
        ("4111 1111 1111 1111 123", ["4111 1111 1111 1111"]),
        ("2024 4111 1111 1111 1111", ["4111 1111 1111 1111"]),
        ("BE68 5390 0754 7034 from Ana", ["BE68 5390 0754 7034"]),
        ("01/02/2024-05/02/2024", ["01/02/2024", "05/02/2024"]),
        ("TEL03-1234-5678", ["03-1234-5678"]),
        ("IP:2001:db8::1: refused", ["2001:db8::1"]),
        ("https://example.com/a，13812345678", ["https://example.com/a", "13812345678"]),
    ],
)
def test_neighbours_are_kept_apart(text, values):
    assert [value for _, value in found(text)] == values


def test_a_word_that_announces_a_number_is_evidence():
    assert found("order 536904399") == []
    assert found("SSN: 536904399") == [("US_SSN", "536904399")]
    assert found("phone: 555-0199") == [("PHONE_NUMBER", "555-0199")]
    assert spans("個人番号621498320257")[0].score > spans("621498320257")[0].score


@pytest.mark.parametrize(
    ("locale", "provider", "label"),
    [
        ("en_US", "credit_card_number", "CREDIT_CARD"),
        ("en_US", "ssn", "US_SSN"),
        ("en_US", "ipv6", "IP_ADDRESS"),
        ("en_US", "uri", "URL"),
        ("de_DE", "email", "EMAIL_ADDRESS"),
        ("en_GB", "iban", "IBAN_CODE"),
        ("es_ES", "nif", "ES_NIF"),
        ("es_ES", "nie", "ES_NIE"),
        ("zh_CN", "ssn", "CN_RESIDENT_ID"),
    ],
)
def test_generated_values_are_found(locale, provider, label):
    fake = Faker(locale)
    fake.seed_instance(1)
    values = [getattr(fake, provider)() for _ in range(200)]
    # A few are numbers that no issuer gives out, or that pass two checks.
    assert sum(found(f"值{value}。") == [(label, value)] for value in values) >= 190


def test_language_narrows_national_phone_numbers_only():
    text = "090-1234-5678, (415) 555-2671, +44 20 7946 0958"
    assert [v for _, v in found(text, language="ja")] == ["090-1234-5678", "+44 20 7946 0958"]
    assert [v for _, v in found(text, language="en_US")] == ["(415) 555-2671", "+44 20 7946 0958"]


def test_asking_for_some_entities_only_filters():
    text = "; ".join(value for _, value in CASES)
    for label in VALUES:
        assert found(text, entities=(label,)) == [hit for hit in found(text) if hit[0] == label]


def test_bad_options_are_reported_together():
    with pytest.raises(InputError) as error:
        patterns.load("x", DetectorOptions(entities=("EMAIL_ADRESS",), language="xx"))
    assert len(error.value.faults) == 3
    assert 'Did you mean "EMAIL_ADDRESS"' in str(error.value)


def test_identity_holds_what_changes_the_spans():
    identity = json.loads(json.dumps(load().identity()))
    assert len(identity["artifact_sha256"]) == 64
    assert set(identity["libraries"]) == {"phonenumbers", "python-stdnum"}
    assert identity != load(language="ja").identity() != load(entities=("URL",)).identity()


def test_spans_are_sorted_disjoint_and_scored_on_any_text():
    rng = random.Random(0)
    pieces = [*" -./:()+@x年月日十〇İſ\0\ud800", "12", "may", "ſep", *(value for _, value in CASES)]
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=8))
        position = 0
        for span in spans(text):
            assert position <= span.start < span.end <= len(text)
            assert 0 < span.score <= 1
            position = span.end


@pytest.mark.parametrize("unit", ["1", "a", ".", "a.", "1 ", "1-", ":", "a@", "(1)", "十"])
def test_a_long_run_hides_nothing_after_it(unit):
    # At this length a quadratic pattern would run for many minutes.
    text = unit * (100_000 // len(unit)) + "\nana@example.org"
    assert found(text) == [("EMAIL_ADDRESS", "ana@example.org")]
