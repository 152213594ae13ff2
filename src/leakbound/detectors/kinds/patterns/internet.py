"""Find URLs, email addresses and IP addresses."""

import ipaddress
import re

from leakbound.detectors.kinds.patterns.rules import END, LETTER, START, Rule, whole_if

_WORD = f"0-9{LETTER}"
_NAME = rf"[{_WORD}][-{_WORD}]{{0,62}}+"
_PATH = rf"[-{_WORD}._~:/?#\[\]@!$&'()*+,;=%]"
# Without a scheme, only endings that are rarely a file type or a word after a missing space.
_ENDINGS = "com|org|net|edu|gov|info|biz|io|dev|eu|uk|jp|cn|tw|hk|kr|de|fr|nl|ch|ca|au|br|mx|ru"
_BARE_START = rf"(?<![-{_WORD}@])(?<![{_WORD}]\.)"
_OPENER = {")": "(", "]": "["}


def _without_closing_punctuation(match: re.Match[str]) -> int:
    """A bracket belongs to the URL only if the URL opened it."""
    url = match[0]
    unopened = {close: url.count(close) - url.count(opener) for close, opener in _OPENER.items()}
    end = len(url)
    while (last := url[end - 1]) in ".,;:!?'*([" or unopened.get(last, 0) > 0:
        if last in unopened:
            unopened[last] -= 1
        end -= 1
    return end


def _is_ip(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _ipv6_length(match: re.Match[str]) -> int:
    # Slices and scoped names in source code (`[::2]`, `Add::face`) are valid addresses too.
    for address in (match[0], match[0].rstrip(":")):
        digits = sum(map(str.isdigit, address))
        if _is_ip(address) and (digits > 2 or address == "::1" or address.count(":") > 2):
            return len(address)
    return 0


RULES = (
    Rule(
        "URL",
        0.95,
        re.compile(rf"(?ai:https?|s?ftp|wss?)://[\[{_WORD}]{_PATH}*+"),
        _without_closing_punctuation,
    ),
    Rule(
        "EMAIL_ADDRESS",
        1.0,
        re.compile(
            rf"{START}[{_WORD}_][-{_WORD}._%+']{{0,63}}+@(?:{_NAME}\.){{1,8}}"
            rf"(?:xn--[-a-z0-9]{{2,59}}|[A-Za-z]{{2,24}})"
        ),
    ),
    Rule(
        "URL",
        0.6,
        re.compile(
            rf"{_BARE_START}(?:(?:www|WWW)(?:\.{_NAME}){{2,8}}|(?:{_NAME}\.){{1,8}}(?:{_ENDINGS}))"
            rf"{END}(?::[0-9]{{2,5}})?(?:/{_PATH}*+)?"
        ),
        _without_closing_punctuation,
    ),
    Rule(
        "IP_ADDRESS",
        0.9,
        re.compile(
            rf"{START}(?:[0-9A-Fa-f]{{0,4}}+:){{2,8}}"
            rf"(?:(?:[0-9]{{1,3}}\.){{3}}[0-9]{{1,3}}|[0-9A-Fa-f]{{0,4}}+){END}"
        ),
        _ipv6_length,
    ),
    Rule(
        "IP_ADDRESS",
        0.85,
        re.compile(rf"{START}(?<![0-9]\.)(?:[0-9]{{1,3}}\.){{3}}[0-9]{{1,3}}{END}(?!\.[0-9])"),
        whole_if(_is_ip),
    ),
)
