"""Read CoNLL files: a token and its tag on each line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from leakbound.core.tags import OUTSIDE, Tag, parse_tag
from leakbound.core.wording import counted
from leakbound.formats import key_names, limits
from leakbound.formats.files.lines import filled_lines
from leakbound.formats.readers.tagged.sentences import Sentence, sentence_records
from leakbound.formats.records import Format, Reading, Record

_DOCUMENT_START = "-DOCSTART-"
_HEADINGS = ("tag", "label", "ner_tag", "bio", *key_names.TAGS)
_SENTENCE_END = re.compile(r"\n(?:[ \t\r]*+\n)++")
_NUMBERED = re.compile(r"(.\D*)(\d+)")
# CoNLL-2003 has a column of these beside the entities.
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}


class _Row(NamedTuple):
    line: int
    columns: list[str]  # none on a blank line


def _recognises(reading: Reading) -> bool:
    source = reading.source
    if source.suffix in (".conll", ".bio", ".iob", ".iob2", ".bmes"):
        return True
    rows = [row.columns for row in _rows(source.head) if row.columns][:500]
    tagged = sum(len(columns) > 1 and parse_tag(columns[-1]) is not None for columns in rows)
    return 2 * tagged > len(rows)


def read(reading: Reading) -> Iterator[Record]:
    if reading.source.container is not None:
        reading.fault("CoNLL is read from a text file", "Give the path of one.")
        return
    text = reading.source.text()
    if text.count("\n") > limits.DOCUMENT_SPANS:
        for sentence in _SENTENCE_END.split(text):
            begun = max(sentence.count(f"{gap}{mark}-") for gap in " \t" for mark in "BSU")
            limits.check_spans(begun, reading.source.name)
    rows = _without_numbering(list(_rows(text)))
    filled = [row for row in rows if row.columns and row.columns[0] != _DOCUMENT_START]
    if reading.role == "gold":
        _refuse_two_tag_columns(filled, reading)
    tags = _tags(filled)
    sentences = list(_sentences(rows, tags, reading))
    _strip_positions(sentences, reading)
    yield from sentence_records(sentences, reading)


def _rows(text: str) -> Iterator[_Row]:
    before = 0
    for number, line in filled_lines(text):
        if number > before + 1:
            yield _Row(number - 1, [])
        before = number
        line = line.rstrip(" \t")
        if "\t" in line:
            columns = [cell.strip(" ") or " " for cell in line.split("\t")]
        else:
            columns = [cell for cell in line.split(" ") if cell]
        if len(columns) == 1 and line.startswith(" "):
            columns = [" ", *columns]
        is_comment = line.startswith("#") and "\t" not in line and not parse_tag(columns[-1])
        if not is_comment:
            yield _Row(number, columns)


def _without_numbering(rows: list[_Row]) -> list[_Row]:
    """Drop a header row, and a first column that numbers the tokens of each sentence."""
    first = next((at for at, row in enumerate(rows) if row.columns), None)
    if (
        first is not None
        and rows[first].columns[1:]
        and key_names.folded(rows[first].columns[-1]) in _HEADINGS
    ):
        rows = rows[first + 1 :]
    before = None
    for _, columns in rows:
        if not columns or columns[0] == _DOCUMENT_START:
            before = None
            continue
        allowed = ("0", "1") if before is None else (str(before + 1),)
        if len(columns) < 3 or columns[0] not in allowed:
            return rows
        before = int(columns[0])
    return [_Row(line, cells[cells[:1] != [_DOCUMENT_START] :]) for line, cells in rows]


def _tags(rows: list[_Row]) -> dict[str, Tag | None]:
    seen = Counter(row.columns[-1] for row in rows if len(row.columns) > 1)
    tags = {name: parse_tag(name) for name in seen}
    prefixed = any(tag not in (None, OUTSIDE) for tag in tags.values())
    if not prefixed and 4 * seen["O"] >= len(rows):
        return {name: tag or Tag("I", name) for name, tag in tags.items()}
    return {name: None if re.search(",(O$|O,|[BI]-)", name) else t for name, t in tags.items()}


def _sentences(
    rows: list[_Row], tags: dict[str, Tag | None], reading: Reading
) -> Iterator[Sentence]:
    sentence, documents = None, 0
    for line, columns in [*rows, _Row(0, [])]:
        if not columns or columns[0] == _DOCUMENT_START:
            documents += bool(columns)
            if sentence:
                yield sentence
            sentence = None
            continue
        tag = tags.get(columns[-1]) if len(columns) > 1 else None
        if tag is None:
            cause = "the last column is not a tag" if columns[1:] else "the token has no tag"
            reading.fault(cause, "End each line with one tag, such as O, B-PER or I-PER.", line)
        sentence = sentence or Sentence(line, meta={"document": documents} if documents else {})
        sentence.tokens.append(columns[0])
        sentence.tags.append(tag or OUTSIDE)


def _refuse_two_tag_columns(rows: list[_Row], reading: Reading) -> None:
    """conlleval's input holds gold and predictions side by side; the last is not the gold."""
    before = {row.columns[-2] if len(row.columns) > 2 else "" for row in rows}
    tags = [parse_tag(name) for name in before]
    if all(tags) and {tag.label for tag in tags if tag and tag.label} - _PHRASES:
        remedy = "Keep the tokens and the gold tags alone; predictions go in a file of their own."
        reading.fault("the last two columns both hold entity tags", remedy, rows[0].line)


def _strip_positions(sentences: list[Sentence], reading: Reading) -> None:
    """Weibo's second release writes each character with its place in the word."""
    tokens = [token for sentence in sentences for token in sentence.tokens]
    if not all(map(_NUMBERED.fullmatch, tokens)):
        return
    bare = {token: _NUMBERED.sub(r"\1", token) for token in tokens}
    characters = sum(len(bare[token]) == 1 and not bare[token].isascii() for token in tokens)
    if 2 * characters > len(tokens):
        for sentence in sentences:
            sentence.tokens = [bare[token] for token in sentence.tokens]
        reading.notices.append(
            f"The position digits after {counted(len(tokens), 'token')} of the {reading.subject} "
            "were left out of the text, as in Weibo NER."
        )


FORMAT = Format(_recognises, read)
