"""The taxonomy's data is consistent, and relates real schemes' labels sensibly."""

import json
import tomllib
from collections import Counter
from importlib.resources import files

import pytest
from support import shared

from leakbound.labels.taxonomy import CLASSES, class_of, concept_of, concepts, fold, lineage

SYNTH = """AGE CREDIT_CARD DATE_TIME DOMAIN_NAME EMAIL_ADDRESS GPE IBAN_CODE IP_ADDRESS NRP
    ORGANIZATION PERSON PHONE_NUMBER STREET_ADDRESS TITLE US_DRIVER_LICENSE US_SSN ZIP_CODE"""
STOCKMARK = "人名 法人名 政治的組織名 その他の組織名 地名 施設名 製品名 イベント名"
WEIBO = "PER.NAM PER.NOM ORG.NAM ORG.NOM LOC.NAM LOC.NOM GPE.NAM GPE.NOM"
MEDDOCAN = """CALLE CENTRO_SALUD CORREO_ELECTRONICO EDAD_SUJETO_ASISTENCIA FECHAS HOSPITAL PAIS
    FAMILIARES_SUJETO_ASISTENCIA ID_ASEGURAMIENTO ID_SUJETO_ASISTENCIA INSTITUCION NUMERO_FAX
    NOMBRE_PERSONAL_SANITARIO NOMBRE_SUJETO_ASISTENCIA NUMERO_TELEFONO PROFESION TERRITORIO"""


def data(name):
    return tomllib.loads((files("leakbound.labels") / "data" / name).read_text(encoding="utf-8"))


def related(label, gold):
    """Synonyms and descendants among the gold labels; failing those, the nearest ancestor."""
    concept = concept_of(label)
    candidates = [{name for name in gold if concept in lineage(concept_of(name))}]
    candidates += [{name for name in gold if concept_of(name) == up} for up in lineage(concept)]
    return next(filter(None, candidates), set())


def test_every_parent_class_and_alias_target_exists():
    for entry in data("concepts.toml").values():
        assert set(entry) <= {"parent", "class"}
        assert entry.get("parent", "PII") in concepts()
        assert entry.get("class", CLASSES[0]) in CLASSES
    targets = {concept for source in data("aliases.toml").values() for concept in source.values()}
    assert targets <= set(concepts())


def test_every_concept_but_the_leftovers_descends_from_pii():
    assert {concept for concept in concepts() if lineage(concept)[-1] != "PII"} == {"MISC", "OTHER"}


def test_a_name_is_listed_once():
    names = [*concepts(), *(name for source in data("aliases.toml").values() for name in source)]
    assert [name for name, times in Counter(map(fold, names)).items() if times > 1] == []


def test_case_and_separators_do_not_matter_but_spelling_does():
    assert concept_of("e-Mail address") == concept_of("EMAIL") == "EMAIL_ADDRESS"
    assert concept_of("EMAIL_ADRESS") is None


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("氏名", "direct-identifiers"),
        ("SSN", "direct-identifiers"),
        ("CALLE", "direct-identifiers"),
        ("postcode", "quasi-identifiers"),
        ("DATE_OF_BIRTH", "quasi-identifiers"),
        ("病名", "special-care"),
        ("religious_belief", "special-care"),
        ("AWS_SECRET_KEY", "confidential"),
        ("PRODUCT", None),
        ("no such label", None),
    ],
)
def test_a_label_has_the_nearest_class_in_its_lineage(label, expected):
    assert class_of(label) == expected


@pytest.mark.parametrize(
    ("gold", "label", "expected"),
    [
        (SYNTH, "LOCATION", "STREET_ADDRESS GPE ZIP_CODE"),
        (SYNTH, "LOC", "STREET_ADDRESS GPE ZIP_CODE"),
        (SYNTH, "URL", "DOMAIN_NAME"),
        (SYNTH, "PER", "PERSON"),
        (SYNTH, "ORG", "ORGANIZATION"),
        (SYNTH, "MISC", ""),
        (STOCKMARK, "Person", "人名"),
        (STOCKMARK, "Company", "法人名"),
        (STOCKMARK, "City", "地名"),
        (STOCKMARK, "Station", "施設名"),
        (STOCKMARK, "Government", "政治的組織名"),
        (STOCKMARK, "Pro_Sports_Organization", "その他の組織名"),
        (STOCKMARK, "Movie", "製品名"),
        (STOCKMARK, "War", "イベント名"),
        (STOCKMARK, "Date", ""),
        (STOCKMARK, "Position_Vocation", ""),
        (WEIBO, "PERSON", "PER.NAM PER.NOM"),
        (WEIBO, "GPE", "GPE.NAM GPE.NOM"),
        (WEIBO, "FAC", "LOC.NAM LOC.NOM"),
        (WEIBO, "CARDINAL", ""),
        (MEDDOCAN, "PERSON", "NOMBRE_SUJETO_ASISTENCIA NOMBRE_PERSONAL_SANITARIO"),
        (MEDDOCAN, "LOCATION", "CALLE TERRITORIO PAIS"),
        (MEDDOCAN, "ZIP_CODE", "TERRITORIO"),
        (MEDDOCAN, "DATE_TIME", "FECHAS"),
        (MEDDOCAN, "PHONE_NUMBER", "NUMERO_TELEFONO NUMERO_FAX"),
        (MEDDOCAN, "ORGANIZATION", "HOSPITAL CENTRO_SALUD INSTITUCION"),
    ],
    ids=lambda value: value.split()[0] if value else "nothing",
)
def test_detectors_labels_meet_the_right_gold_labels(gold, label, expected):
    assert related(label, gold.split()) == set(expected.split())


@pytest.mark.parametrize(
    "predictions",
    [
        "stockmark/ginza.jsonl",
        "weibo/spacy-zh.jsonl",
        "meddocan/crf.jsonl",
        "presidio-synth/analyzer.jsonl",
        "presidio-synth/bert-fp32.jsonl",
    ],
)
def test_every_label_of_a_real_detector_is_known(predictions):
    lines = shared(predictions).read_text(encoding="utf-8").splitlines()
    labels = {span["label"] for line in lines for span in json.loads(line)["spans"]}
    assert labels
    assert {label for label in labels if concept_of(label) is None} == set()


@pytest.mark.parametrize(
    ("concept", "names"),
    [
        ("PL_PESEL", "PLNationalID POLAND_PESEL_NUMBER"),
        ("US_MBI", "USMedicareBeneficiaryId US_MEDICARE_BENEFICIARY_ID_NUMBER"),
        ("NATIONAL_ID", "NLCitizensServiceNumber NETHERLANDS_BSN_NUMBER IDCARDNUM curp"),
        ("TAX_ID", "NZInlandRevenueNumber NEW_ZEALAND_IRD_NUMBER TAXNUM"),
        ("PASSPORT", "PLPassportNumber POLAND_PASSPORT PASSPORT_NUMBER PASSPORTNUM"),
    ],
)
def test_services_names_for_one_thing_meet(concept, names):
    assert {concept_of(name) for name in names.split()} == {concept}
