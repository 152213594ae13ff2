"""Decode bytes to text. chardet names the encoding of whatever is not UTF-8."""

import codecs
import re
from collections.abc import Iterable
from itertools import islice

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import quoted

LEGACY = {"cp932": "Shift-JIS", "gb18030": "GB18030", "cp1252": "Windows-1252"}
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# Offered to chardet so that a file in one of them is refused, not forced into one of LEGACY.
# Other Latin code pages are left out, as chardet takes Windows-1252 names for them.
_OTHER_SCRIPTS = ("cp1251", "cp1253", "cp949", "big5hkscs", "euc_jis_2004")
# Files said to be in the first are nearly always in the second, which extends it.
_SUPERSETS = {"shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030"}
# No byte below 0x30 is part of a longer character, so a match never cuts one in two.
_WORD = rb"(?<![\x30-\xff])[\x30-\x7f]*+[\x80-\xff][\x30-\xff]*+"
_NON_ASCII_VALUE = re.compile(rb"(%s(?:,? %s){0,99})(?=([ -~]{0,24}))" % (_WORD, _WORD))
# The two bytes of one of these letters often make a Han character in GB18030, so it proves little.
_ALSO_HAN = re.compile("[\u0100-\u07ff]")
# A short value that may be in another script: it is all two-byte characters, or has non-ASCII bytes
# side by side, other than two small accented letters.
_MAYBE_NOT_LATIN = re.compile(
    rb"\A(?:[\x80-\xff][\x30-\xff]|[^A-Za-z\x80-\xff])++\Z|[\x80-\xde][\x80-\xff]|[\x80-\xff]{3}"
)
_SAMPLED_VALUES, _WIDE_SAMPLE_BYTES = 2_000, 1 << 16
_SHORT_VALUE_BYTES = 12  # on a single value with fewer non-ASCII bytes, chardet is not reliable


def decode(content: bytes, file: str, line: int = 1, encoding: str = "utf-8") -> str:
    """Decode strictly. A UTF-8 byte-order mark is kept, since offsets may count it."""
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        line += content.count(b"\n", 0, getattr(error, "start", 0))
        cause = f"the bytes are not valid {encoding.upper()}"
        raise InputError(Fault(cause, "Save the file as UTF-8.", file, line)) from None


def codec_name(encoding: str, flag: str) -> str:
    """Python's name for an encoding that the user gave."""
    try:
        b"a".decode(encoding, "ignore")
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        remedy = "Give one such as utf-8, utf-16, shift-jis, gb18030 or windows-1252."
        raise InputError(Fault(f"{flag} {quoted(encoding)} is no text encoding", remedy)) from None
    return _SUPERSETS.get(name, name)


def is_utf8(content: bytes, *, is_whole: bool = True) -> bool:
    """Also true if only a few bytes are damaged, so that the error can name their line."""
    text, size = codecs.utf_8_decode(content, "ignore", is_whole)
    damaged = size - len(text.encode())
    if not damaged or text.startswith("\ufeff"):
        return True
    non_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return non_ascii - 7 / 8 * len(_ALSO_HAN.findall(text)) >= damaged


def wide_encoding(start: bytes) -> str | None:
    """The kind of UTF-16 or UTF-32 that a file starts in, if any."""
    opening = start[:400]
    # UTF-8 with a stray zero byte is not worth asking about; ASCII in UTF-16 is half zeros.
    has_zeros = opening.count(0) > (len(opening) // 4 if is_utf8(opening, is_whole=False) else 0)
    has_bom = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return (
        _detect(start[:_WIDE_SAMPLE_BYTES], _WIDE, ("utf-8", "ascii"))
        if has_bom or has_zeros
        else None
    )


def legacy_sample(contents: Iterable[bytes]) -> bytes | None:
    """The words that are not ASCII, or None if they make only one short value.

    chardet reads only the start of its input, which in a whole file may be all ASCII.
    """
    values: dict[bytes, bytes] = {}
    for content in contents:
        found = islice(_NON_ASCII_VALUE.finditer(content), _SAMPLED_VALUES)
        # Without the words after it, a name such as Novák can pass for Chinese.
        values |= {one[1]: one[1] + one[2] if one[1][:1].isalpha() else one[1] for one in found}
        sample = b" ".join(values.values())
        non_ascii = len(sample) - len(sample.decode("ascii", "ignore"))
        if len(values) > 1 or non_ascii >= _SHORT_VALUE_BYTES:
            return sample
    return None


def legacy_encoding(sample: bytes) -> str | None:
    """The encoding in LEGACY that a `legacy_sample` is in, if any."""
    return _detect(sample, tuple(LEGACY), _OTHER_SCRIPTS)


def single_value_encoding(content: bytes) -> str | None:
    """Windows-1252, if the file's one short value is a Latin word and chardet agrees.

    Given a short Japanese or Chinese name alone, chardet is usually wrong.
    """
    value = _NON_ASCII_VALUE.search(content)
    if value is None or _MAYBE_NOT_LATIN.search(value[1]):
        return None
    return "cp1252" if legacy_encoding(value[1] + value[2]) == "cp1252" else None


def _detect(sample: bytes, wanted: tuple[str, ...], others: tuple[str, ...]) -> str | None:
    """The likeliest of `wanted`, unless chardet is confident that one of `others` fits better."""
    import chardet

    for result in chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=(*wanted, *others),
        no_match_encoding=others[0],
        compat_names=False,
    ):
        if result["encoding"] in wanted:
            return result["encoding"]
        if result["confidence"] > chardet.MINIMUM_THRESHOLD:
            break
    return None
