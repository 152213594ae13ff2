"""Find bank accounts, payment cards and national ids, each checked as its issuer defines."""

import re
from collections.abc import Callable

from stdnum import iban, luhn
from stdnum.cn import ric
from stdnum.de import idnr
from stdnum.es import dni, nie
from stdnum.jp import in_ as my_number
from stdnum.us import ssn

from leakbound.detectors.kinds.patterns.rules import (
    END,
    NUMBER_END,
    NUMBER_START,
    START,
    Rule,
    whole_if,
)

_SEPARATORS = str.maketrans("", "", " -.")
# The leading digits and lengths that the card networks issue.
_CARD = re.compile(
    r"4\d{12}(?:\d{3}){0,2}"  # Visa
    r"|(?:5[1-5]|2[2-7])\d{14}"  # Mastercard, Mir
    r"|3[47]\d{13}"  # American Express
    r"|3[0689]\d{12,17}"  # Diners Club
    r"|35\d{14,17}|(?:2131|1800)\d{11}"  # JCB
    r"|(?:5[06-8]|6\d)\d{10,17}"  # Maestro, Discover, UnionPay
)


def _is_card(text: str) -> bool:
    digits = text.translate(_SEPARATORS)
    return bool(_CARD.fullmatch(digits) and luhn.is_valid(digits))


def _is_iban(text: str) -> bool:
    # National check digits are left alone: most generated test data gets them wrong.
    return len(text) >= 15 and bool(iban.is_valid(text, check_country=False))


def _is_resident_id(text: str) -> bool:
    # Not `ric.is_valid`: people keep their number when their county's code is withdrawn.
    return bool(ric.calc_check_digit(text) == text[-1].upper())


def _leading_groups(valid: Callable[[str], bool]) -> Callable[[re.Match[str]], int]:
    """Take the longest valid run of groups: a word or an expiry date may look like another."""

    def accept(match: re.Match[str]) -> int:
        text = match[0]
        while text and not valid(text):
            text = text.rpartition(" ")[0]
        return len(text)

    return accept


def _id(
    label: str, score: float, shape: str, valid: Callable[[str], object] = bool, cue: str = ""
) -> Rule:
    return Rule(
        label,
        score,
        re.compile(f"{NUMBER_START}(?:{shape}){NUMBER_END}", re.ASCII),
        whole_if(lambda text: valid(text.translate(_SEPARATORS))),
        re.compile(cue, re.IGNORECASE) if cue else None,
    )


_MY_NUMBER = r"(?<!\d )\d{4}([- ]?)\d{4}\1\d{4}(?! \d)"
_TAX_ID = r"(?<!\d )\d\d( ?)\d{3}\1\d{3}\1\d{3}(?! \d)"
_TAX_ID_CUE = r"steuer|idnr|identifikationsn|tax.?id|\btin\b"
_BIRTH = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_NINO_PREFIX = r"(?!BG|GB|KN|NK|NT|TN|ZZ)[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]"

RULES = (
    Rule(
        "IBAN_CODE",
        1.0,
        re.compile(
            rf"{START}[A-Za-z]{{2}}[0-9]{{2}}(?:[- ]?[A-Za-z0-9]{{4}}){{2,7}}"
            rf"(?:[- ]?[A-Za-z0-9]{{1,3}})?{END}"
        ),
        _leading_groups(_is_iban),
    ),
    _id("CN_RESIDENT_ID", 1.0, rf"[1-8]\d{{5}}{_BIRTH}\d{{3}}[\dXx]", _is_resident_id),
    _id("JP_MY_NUMBER", 0.95, _MY_NUMBER, my_number.is_valid, "マイナンバ|個人番号|my ?number"),
    _id("DE_TAX_ID", 0.95, _TAX_ID, idnr.is_valid, _TAX_ID_CUE),
    Rule(
        "CREDIT_CARD",
        0.9,
        re.compile(
            rf"{NUMBER_START}(?:\d{{13,19}}|\d{{4}}([- .])"
            rf"(?:\d{{6}}\1\d{{4,5}}|\d{{4}}\1\d{{4}}\1\d{{1,4}}(?:\1\d{{3}})?)){END}(?![-.]\d)",
            re.ASCII,
        ),
        _leading_groups(_is_card),
    ),
    _id("ES_NIE", 0.95, r"[XYZxyz][- ]?\d\.?\d{3}\.?\d{3}[- ]?[A-Za-z]", nie.is_valid),
    _id("ES_NIF", 0.9, r"\d\d\.?\d{3}\.?\d{3}(?:[- ]?[A-Z]|-?[a-z])", dni.is_valid),
    _id("US_SSN", 0.9, r"\d{3}([- .]?)\d\d\1\d{4}", ssn.is_valid, r"ssn|ss#|social security"),
    _id("US_SSN", 0.7, r"\d{3}-\d\d-\d{4}", ssn.is_valid),
    _id("UK_NINO", 0.7, rf"{_NINO_PREFIX} ?\d\d ?\d\d ?\d\d ?[A-D]"),
)

# One number in ten passes a check digit, so with no word to announce them these come last.
WEAK_RULES = (
    _id("JP_MY_NUMBER", 0.4, _MY_NUMBER, my_number.is_valid),
    _id("DE_TAX_ID", 0.4, _TAX_ID, idnr.is_valid),
    _id("CREDIT_CARD", 0.4, r"\d{12}", _is_card),
)
