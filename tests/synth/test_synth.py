"""Fixtures from the built-in templates."""

import ipaddress
import os
import re
import subprocess
import sys
import unicodedata
from collections import defaultdict
from importlib.resources import files
from itertools import combinations, pairwise
from random import Random

import phonenumbers
import pytest
import regex
from stdnum import iban, luhn
from stdnum.cn import ric
from stdnum.de import idnr
from stdnum.es import dni
from stdnum.jp import in_
from stdnum.us import ssn

from leakbound import read, synth
from leakbound.core.errors import InputError
from leakbound.fixtures.values import fresh_value
from leakbound.labels.taxonomy import concepts

REGIONS = {"en": "US", "ja": "JP", "zh": "CN", "es": "ES", "de": "DE"}
OWN_NUMBER = {
    "en": "US_SSN",
    "ja": "JP_MY_NUMBER",
    "zh": "CN_RESIDENT_ID",
    "es": "ES_NIF",
    "de": "DE_TAX_ID",
}


@pytest.fixture(scope="module")
def corpus():
    return synth(3400, locale=list(REGIONS), seed=1)


@pytest.fixture(params=REGIONS)
def one_language(request, corpus):
    return [one for one in corpus if one.meta["language"] == request.param]


def surfaces(document):
    return [document.text[span.start : span.end] for span in document.spans]


def values(documents, label):
    """Each value as a tolerant detector would read it."""
    found = [
        unicodedata.normalize("NFKC", surface).replace("\n", "")
        for one in documents
        for span, surface in zip(one.spans, surfaces(one), strict=True)
        if span.label == label
    ]
    assert found
    return found


def test_spans_are_ordered_trimmed_and_end_on_graphemes(corpus):
    for one in corpus:
        edges = {0, *(found.end() for found in regex.finditer(r"\X", one.text))}
        assert all({span.start, span.end} <= edges for span in one.spans)
        assert all(left.end <= right.start for left, right in pairwise(one.spans))
        assert all(surface and surface == surface.strip() for surface in surfaces(one))
        assert not re.search(r"\{\{|\[\[|\]\]|\{[#%a-z]", one.text)


def test_labels_are_concepts_of_the_taxonomy(corpus):
    assert {span.label for one in corpus for span in one.spans} <= set(concepts())


@pytest.mark.parametrize(
    ("label", "is_valid"),
    [
        ("US_SSN", ssn.is_valid),
        ("JP_MY_NUMBER", in_.is_valid),
        ("CN_RESIDENT_ID", ric.is_valid),
        ("ES_NIF", dni.is_valid),
        ("DE_TAX_ID", idnr.is_valid),
        ("IBAN_CODE", iban.is_valid),
        ("CREDIT_CARD", luhn.is_valid),
    ],
)
def test_a_validating_detector_accepts_every_number(corpus, label, is_valid):
    assert all(is_valid(re.sub("[ -]", "", value)) for value in values(corpus, label))


def test_phone_numbers_are_valid_in_their_region(one_language):
    region = REGIONS[one_language[0].meta["language"]]
    for value in values(one_language, "PHONE_NUMBER"):
        assert phonenumbers.is_valid_number(phonenumbers.parse(value, region)), value


def test_reserved_ranges_are_used_where_they_exist(corpus):
    for value in values(corpus, "EMAIL_ADDRESS") + values(corpus, "URL"):
        assert re.search(r"[@./]example\.(com|org|net)(/|$)", value)
    assert not any(ipaddress.ip_address(one).is_global for one in values(corpus, "IP_ADDRESS"))
    english = [one for one in corpus if one.meta["language"] == "en"]
    for value in values(english, "PHONE_NUMBER"):
        assert re.search(r"55501\d\d$|^442079460", re.sub(r"\D", "", value))


def test_each_language_has_every_domain_and_kind_of_value(one_language):
    domains = {"clinical", "contract", "support", "email", "log"}
    assert {one.meta["domain"] for one in one_language} == domains
    assert {one.meta["domain"] for one in one_language if "sections" in one.meta} == domains
    assert {one.meta["domain"] for one in one_language if one.meta["case"] == "no-pii"} == domains
    assert {span.label for one in one_language for span in one.spans} >= {
        OWN_NUMBER[one_language[0].meta["language"]],
        *("MEDICAL_RECORD_NUMBER", "PASSWORD", "API_KEY", "DIAGNOSIS", "RELIGION", "PASSPORT"),
    }


def test_each_language_has_sixty_templates_and_no_two_are_alike(one_language):
    def wording(one):
        text = one.text
        for surface in surfaces(one):
            text = text.replace(surface, "\0")
        return {text[at : at + 4] for at in range(len(text) - 3)}

    by_template = {one.meta["template"]: wording(one) for one in one_language}
    assert len(by_template) >= 60
    assert all(len(a & b) / len(a | b) < 0.3 for a, b in combinations(by_template.values(), 2))


BOUNDARY_CASES = {
    "edges": lambda one: one.spans[0].start == 0 and one.spans[-1].end == len(one.text),
    "touching": lambda one: any(a.end == b.start for a, b in pairwise(one.spans)),
    "line-break": lambda one: any("\n" in surface for surface in surfaces(one)),
    "full-width": lambda one: re.search("[０-９]", "".join(surfaces(one))),
    "combining-marks": lambda one: regex.search(r"\p{M}", "".join(surfaces(one))),
    "right-to-left": lambda one: regex.search(r"\p{Arabic}|\p{Hebrew}", "".join(surfaces(one))),
    "short-form": lambda one: any(a != b and b in a for a, b in combinations(surfaces(one), 2)),
    "no-spaces": lambda one: any(" " not in one.text[s.start - 1 : s.end + 1] for s in one.spans),
    "emoji": lambda one: any(regex.match(r"\p{So}", one.text[span.end :]) for span in one.spans),
    "honorific": lambda one: re.search(r"Dr\.|Dra\.|先生|部長|主任|经理", one.text),
}


@pytest.mark.parametrize("case", BOUNDARY_CASES)
def test_each_language_has_each_boundary_case_and_names_it_truly(one_language, case):
    named = [one for one in one_language if one.meta["case"] == case]
    assert named
    assert [one.meta["template"] for one in named if not BOUNDARY_CASES[case](one)] == []


def test_a_hard_negative_repeats_its_positive_value_without_a_span(one_language):
    pairs = defaultdict(list)
    for one in one_language:
        if "pair" in one.meta:
            pairs[one.meta["pair"]].append(one)
    whole = [pair for pair in pairs.values() if len(pair) == 2]
    assert len(pairs) - len(whole) <= 1
    cases = {"room-or-number", "name-or-word", "checksum", "ip-or-version"}
    assert {positive.meta["case"] for positive, _ in whole} == cases
    for positive, negative in whole:
        assert positive.meta["template"] == negative.meta["template"]
        assert not negative.spans
        if positive.meta["case"] == "checksum":
            near = re.search(r"\d{16}|\d{8}-?[A-Z]", negative.text)[0]
            assert near[:7] == surfaces(positive)[0][:7]
            assert not (luhn if near.isdigit() else dni).is_valid(near)
        else:
            assert any(surface in negative.text for surface in surfaces(positive))


def test_sections_tile_their_document(corpus):
    for one in corpus:
        if sections := one.meta.get("sections"):
            assert (sections[0]["start"], sections[-1]["end"]) == (0, len(one.text))
            assert all(a["end"] == b["start"] for a, b in pairwise(sections))


def test_every_document_says_that_it_is_synthetic(corpus):
    assert {(one.meta["synthetic"], one.meta["generator"]) for one in corpus} == {
        (True, "leakbound-synth")
    }


def test_the_written_file_reads_back_as_the_same_gold(tmp_path):
    documents = synth(200, locale="ja,de", output=tmp_path / "gold.jsonl")
    assert len(documents) == 200
    assert read(tmp_path / "gold.jsonl") == documents


def test_another_process_writes_the_same_bytes(tmp_path):
    synth(400, locale="en,ja,zh,es,de", seed=7, output=tmp_path / "here.jsonl")
    code = (
        "from leakbound import synth;"
        "synth(400, locale='en,ja,zh,es,de', seed=7, output='there.jsonl')"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "4321", "LC_ALL": "C", "TZ": "Asia/Tokyo"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "there.jsonl").read_bytes() == (tmp_path / "here.jsonl").read_bytes()


def test_only_the_seed_changes_a_languages_documents():
    alone = synth(20, locale="ja", seed=3)
    assert synth(80, locale="en, ja-JP", seed=3)[1:40:2] == alone
    assert not {one.text for one in synth(20, locale="ja", seed=-3)} & {one.text for one in alone}


def test_the_demo_corpus_is_what_the_generator_writes(tmp_path):
    """To refresh it: leakbound synth -n 300 --locale en,ja,zh -o PATH_OF_DEMO_JSONL"""
    synth(300, locale="en,ja,zh", output=tmp_path / "demo.jsonl")
    stored = files("leakbound.fixtures") / "data" / "demo.jsonl"
    assert (tmp_path / "demo.jsonl").read_bytes() == stored.read_bytes()


def test_domains_can_be_chosen():
    assert {one.meta["domain"] for one in synth(40, domain="log,email")} == {"log", "email"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "1 or more"),
        ({"n": 2.5}, "1 or more"),
        ({"seed": None}, "whole number"),
        ({"locale": "jp"}, 'unknown locale "jp"'),
        ({"locale": "zh-TW"}, 'unknown locale "zh-TW"'),
        ({"locale": ""}, "`locale` is empty"),
        ({"domain": "clinicl"}, 'Did you mean "clinical"'),
        ({"format": "lines"}, "`into`"),
        ({"output": "gold.csv"}, "JSON Lines"),
        ({"output": "absent/gold.jsonl"}, "folder does not exist"),
    ],
)
def test_a_bad_option_is_refused_and_nothing_is_written(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        synth(**{"output": "gold.jsonl", **options})
    assert not list(tmp_path.iterdir())


def test_a_fresh_value_comes_from_the_locale_that_has_the_label():
    assert in_.is_valid(fresh_value("JP_MY_NUMBER", "fr", Random(0)))
    assert regex.match(r"\p{Han}", fresh_value("PERSON", "zh-CN", Random(0)))
    assert fresh_value("SHOE_SIZE", "en", Random(0)) is None
