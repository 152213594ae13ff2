"""Find calendar dates in figures, English, Spanish, German, Japanese and Chinese.

A year, weekday or time of day alone is not reported. A time that follows a date is part of it.
"""

import re

from leakbound.detectors.kinds.patterns.rules import END, LETTER, START, Rule

_MONTH_NAMES = (
    "january jan enero ene januar jänner",
    "february feb febrero februar",
    "march mar marzo märz maerz mär mrz",
    "april apr abril abr",
    "may mayo mai",
    "june jun junio juni",
    "july jul julio juli",
    "august aug agosto ago",
    "september sept sep septiembre setiembre",
    "october oct octubre oktober okt",
    "november nov noviembre",
    "december dec diciembre dic dezember dez",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_DAYS_IN = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_ALSO_WORDS = frozenset({"may", "march", "mar", "ago"})
_NUMERALS = "一二三四五六七八九"

_NAMES = "|".join(sorted(_MONTHS, key=len, reverse=True))
_NAME = rf"(?P<month>(?i:{_NAMES}))(?![{LETTER}])"
_DAY = r"(?P<day>[0-3]?\d)(?i:st|nd|rd|th|º)?"
_YEAR = r"(?:1[89]|2[01])\d\d"
_TIME = (
    r"(?:(?:T|,? (?:at |um |a las )?)[0-2]?\d:[0-5]\d(?::[0-5]\d(?:[.,]\d{1,9})?)?"
    r"(?:Z|[+-][01]\d:?[0-5]\d| ?(?i:[ap]m|[ap]\.m\.)| Uhr)?)?"
)
_FIGURES_START = rf"{START}(?<!\d[./])"
_FIGURES_END = rf"{_TIME}{END}(?![./]\d)"

_COUNT = rf"(?:\d\d?|[二三]?十[{_NUMERALS}]?|[{_NUMERALS}][〇{_NUMERALS}]?)"
_ERA = "明治|大正|昭和|平成|令和|民国|民國"
_HAN_YEAR = (
    rf"(?:(?:{_ERA}) ?(?:元|\d{{1,3}}|[〇十百{_NUMERALS}]{{1,5}})|{START}[MTSHR]\d\d?"
    rf"|(?<!\d)(?:{_YEAR}|\d\d)|[一二][〇○零{_NUMERALS}]{{3}}) ?年 ?"
)
_HAN_MONTH = rf"(?P<month>{_COUNT}) ?月"
_HAN_DAY = (
    rf" ?(?P<day>{_COUNT}) ?[日号號]"
    r"(?: ?(?:午前|午後|上午|下午)?[0-2]?\d"
    r"(?::[0-5]\d(?::[0-5]\d)?|[時时点](?!間|间)(?:\d\d?分)?))?"
)


def _number(text: str) -> int:
    """Read a month or day in figures, as a name or in Han numerals; 0 for anything else."""
    if text.isdigit():
        return int(text)
    if text[0] not in _NUMERALS + "十":
        return _MONTHS.get(text.lower(), 0)
    tens, ten, units = text.partition("十")
    figures = (tens or "一") + (units or "〇") if ten else text
    return int("".join(str(_NUMERALS.find(figure) + 1) for figure in figures))


def _exists(month: int, day: int) -> bool:
    return 1 <= month <= 12 and 1 <= day <= _DAYS_IN[month - 1]


def _in_calendar(match: re.Match[str]) -> int:
    day = match.groupdict().get("day", "1")
    return len(match[0]) if _exists(_number(match["month"]), _number(day)) else 0


def _in_either_order(match: re.Match[str]) -> int:
    first, second = int(match["first"]), int(match["second"])
    return len(match[0]) if _exists(first, second) or _exists(second, first) else 0


def _not_a_word(match: re.Match[str]) -> int:
    """Require a capital letter, or "these 5 may differ" would hold a month."""
    return 0 if match["month"] in _ALSO_WORDS else _in_calendar(match)


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(r"\d", "[0-9]"))


_DAY_THEN_NAME = rf"{START}{_DAY}(?:\.? ?| of | de |[-/]){_NAME}"
_NAME_THEN_DAY = rf"{START}{_NAME}\.?[- ](?:the )?{_DAY}"
_THEN_YEAR = rf"\.?(?:,? | del? | of | del año |[-/,])?{_YEAR}"
_PAIR = r"(?P<first>\d\d?)(?P<mark>[-./])(?P<second>\d\d?)(?P=mark)"
_MONTH_AND_DAY = r"(?P<mark>[-./])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)"

RULES = tuple(
    Rule("DATE_TIME", score, _compiled(pattern), accept)
    for score, pattern, accept in (
        (0.9, rf"{_HAN_YEAR}{_HAN_MONTH}{_HAN_DAY}", _in_calendar),
        (0.9, rf"{_DAY_THEN_NAME}(?:{_THEN_YEAR}|[-/]\d\d){_TIME}{END}", _in_calendar),
        (0.9, rf"{_NAME_THEN_DAY}(?!\d){_THEN_YEAR}{_TIME}{END}", _in_calendar),
        (0.85, rf"{_FIGURES_START}{_YEAR}{_MONTH_AND_DAY}{_FIGURES_END}", _in_calendar),
        (0.85, rf"{_FIGURES_START}{_PAIR}{_YEAR}{_FIGURES_END}", _in_either_order),
        (0.7, rf"(?:{START}[MTSHR]|{_ERA})\d\d?{_MONTH_AND_DAY}{_FIGURES_END}", _in_calendar),
        (0.7, rf"{_HAN_YEAR}{_HAN_MONTH}", _in_calendar),
        (0.7, rf"{START}{_NAME}{_THEN_YEAR}{END}", _in_calendar),
        (0.6, rf"(?<![0-9十{_NUMERALS}]){_HAN_MONTH}{_HAN_DAY}", _in_calendar),
        (0.6, rf"{_DAY_THEN_NAME}{_TIME}{END}", _not_a_word),
        (0.6, rf"{_NAME_THEN_DAY}{_TIME}{END}(?![.,:]\d)", _not_a_word),
        # With a short year, 1.2.10 is more often a version; 01.02.10 and 1/2/10 are dates.
        (
            0.5,
            rf"{_FIGURES_START}(?<!\d-)(?!\d\.|\d\d\.\d\.){_PAIR}\d\d{_FIGURES_END}(?!-\d)",
            _in_either_order,
        ),
    )
)
