"""Read the passages of `synth --into`, from any corpus format or from plain text."""

import re

from leakbound.core.documents import Document
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.wording import counted, nearest, quoted
from leakbound.formats.corpus.documents import documents_of
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import Reading, ReadOptions

_BREAKS = {
    "paragraphs": re.compile(r"\n\s*\n|\r[^\S\n]*\r"),
    "lines": re.compile(r"[\r\n]+"),
}
_PLAIN_SUFFIXES = (".txt", ".text", ".md")
_SURROGATE = re.compile("[\ud800-\udfff]")
_JSON_START = re.compile(r'\s*(\[\s*)?(\{\s*"|\[\s*")')


def read_passages(given: Documents, options: ReadOptions) -> tuple[list[Document], list[str]]:
    """Return the non-blank passages, and notices about how they were read."""
    source, format = Source(given, "passages"), options.format
    reading = Reading(source, "corpus", options)
    if format is not None and nearest(format, _BREAKS):
        require_choice("--format", format, list(_BREAKS))
    if source.path and (format in _BREAKS or (format is None and _is_plain(source))):
        found = _plain_passages(reading)
    else:
        found = documents_of(reading)
    notices = reading.notices
    passages = [passage for passage in found if passage.text and not passage.text.isspace()]
    if not passages:
        raise InputError(
            Fault("it holds no text", "Check that it is the right input.", source.name)
        )
    for passage in passages:
        if _SURROGATE.search(passage.text or ""):
            cause = f"passage {quoted(passage.id)} holds half of a UTF-16 surrogate pair"
            raise InputError(Fault(cause, "Mend or remove that character.", source.name))
    if blank := len(found) - len(passages):
        notices.append(f"Left out {counted(blank, 'blank passage')}.")
    return passages, notices


def _is_plain(source: Source) -> bool:
    if source.container is not None:
        return {member.suffix in _PLAIN_SUFFIXES for member in source.members} == {True}
    return source.suffix in ("", *_PLAIN_SUFFIXES) and not _JSON_START.match(source.head)


def _plain_passages(reading: Reading) -> list[Document]:
    source, unit = reading.source, reading.options.format
    files = source.members if source.container in ("folder", "zip") else [source]
    texts = [_text(file) for file in files]
    if unit is None:
        separate = len(files) > 1 or any(_BREAKS["paragraphs"].search(text) for text in texts)
        unit = "paragraphs" if separate else "lines"
    pieces = [piece.strip() for text in texts for piece in _BREAKS[unit].split(text)]
    passages = [Document(str(number), piece) for number, piece in enumerate(filter(None, pieces))]
    other = "lines" if unit == "paragraphs" else "paragraphs"
    size = counted(len(passages), unit.removesuffix("s"))
    reading.notices.append(
        f"Read {size} as passages; --format {other} splits the text into {other}."
    )
    reading.finish()
    return passages


def _text(file: Source) -> str:
    text = file.text().strip()
    if "\0" in text:
        raise InputError(Fault("it is not plain text", "Save the file as UTF-8.", file.name))
    return text
