"""Read a token in each row, from a table or from the columns of a CoNLL file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

from leakbound.core.tags import OUTSIDE
from leakbound.core.wording import counted
from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_cell_id, as_name
from leakbound.formats.parsing.rows import converted, rows_of, sample_fields
from leakbound.formats.parsing.span_shapes import is_brief
from leakbound.formats.readers.choosing import named, with_columns
from leakbound.formats.readers.tagged.listed_tokens import gold_tokens
from leakbound.formats.readers.tagged.sentences import Sentence, sentence_records
from leakbound.formats.readers.tagged.tag_columns import (
    TAG_NAMES,
    TOKEN_NAMES,
    Grid,
    chosen_tags,
    decoded,
    tag_columns,
    token_column,
)
from leakbound.formats.readers.tagged.tag_sets import (
    UNKNOWN,
    holds_tags,
    labels_in,
    looks_like_tag,
    tag_set,
)
from leakbound.formats.records import Format, MalformedError, Reading, Record

_SENTENCE_ID = re.compile(r"sent(ence)?_?(#|id|idx|index|no|num|number)?")
_DOCUMENT_ID = (*key_names.ID, *key_names.WEAK_ID, "document")
_NUMBER = re.compile(r"[\d.\uff0e]+")
_NUMBERED = re.compile(r"(.\D*)(\d+)")


def _recognises(reading: Reading) -> bool:
    rows = sample_fields(reading)
    tokens = [one.get(*TOKEN_NAMES) for one in rows]
    if not any(isinstance(one, str | int) for one in tokens):
        return _has_words_for_texts(rows)
    if any(map(_is_list, tokens)):
        return False
    tags = {str(one.get(*TAG_NAMES)).strip() for one in rows}
    # With offsets and no O, the rows are spans or a pipeline's subwords.
    if any(one.key(*key_names.START, *key_names.SPANS) in one for one in rows):
        return "O" in tags and not any(one.key(*key_names.SURE_TEXT) in one for one in rows)
    if any(looks_like_tag(tag) for tag in tags) or all(tag.isdecimal() for tag in tags):
        return True
    if _has_tag_column(rows):
        return True
    # Without an O, only a column of sentences tells tokens from a list of the values found.
    has_sentences = any(_SENTENCE_ID.fullmatch(key_names.folded(key)) for key in rows[0].others())
    return has_sentences and not tags.isdisjoint(("OTHER", "Other", "other"))


def _has_words_for_texts(rows: list[Fields]) -> bool:
    """Whether a column such as "text" holds one word in each row, beside a column of tags."""
    texts = [one.get(*key_names.TEXT) for one in rows]
    words = sum(isinstance(one, str) and " " not in one.strip() for one in texts)
    has_spans = any(one.key(*key_names.SPANS) in one for one in rows)
    return 2 * words > len(rows) and not has_spans and _has_tag_column(rows)


def _has_tag_column(rows: list[Fields]) -> bool:
    """Whether any column holds O and tags with a prefix or suffix, whatever it is called."""
    columns = (Counter(_cell(one.given.get(key)) for one in rows) for key in rows[0].given)
    return any(
        "O" in seen
        and len(seen) > 1
        and holds_tags(seen)
        and labels_in(filter(looks_like_tag, seen))
        for seen in columns
    )


def _is_list(cell: object) -> bool:
    if isinstance(cell, str):
        return cell.startswith(("['", '["', "[{"))
    return hasattr(cell, "__len__")


def read(reading: Reading) -> Iterator[Record]:
    rows: list[tuple[int, Mapping[Any, Any]]] = []

    def keep(fields: Fields, _: Reading, line: int) -> list[Record]:
        rows.append((line, fields.given))
        return []

    list(converted(rows_of(reading), reading, keep))
    if not rows:
        return iter(())
    keys = list(dict.fromkeys(chain.from_iterable(row for _, row in rows)))
    lines = [line for line, _ in rows]
    columns: list[Sequence[str]] = [[_cell(row.get(key)) for _, row in rows] for key in keys]
    grid = Grid(columns, lines, [0], [key_names.folded(key) for key in keys])
    if _numbers_tokens(grid):
        return _on_gold_tokens(grid, reading)
    if not _id_columns(grid) and reading.source.values is None:  # blank rows end the sentences
        grid.breaks += [at for at in range(1, len(lines)) if lines[at] > lines[at - 1] + 1]
    wanted = named(reading, "tags")
    if wanted is not None and not wanted.isdecimal():
        wanted = key_names.TAGS[0]  # as `rows_of` has renamed it
    return grid_records(grid, with_columns(reading, {"tags": wanted} if wanted else None))


def _numbers_tokens(grid: Grid) -> bool:
    """Whether each row gives only the number of a token that is PII, as Kaggle's submissions do."""
    token, tag = grid.find(*TOKEN_NAMES), grid.find(*TAG_NAMES)
    if token is None or tag is None or grid.find(*_DOCUMENT_ID) is None:
        return False
    is_numbered = all(cell.isdecimal() and len(cell) < 10 for cell in grid.columns[token])
    return is_numbered and "O" not in grid.columns[tag]


def _on_gold_tokens(grid: Grid, reading: Reading) -> Iterator[Record]:
    ids, numbers, cells = (
        grid.columns[grid.find(*names) or 0]
        for names in (_DOCUMENT_ID[::-1], TOKEN_NAMES, TAG_NAMES)
    )
    tags, sentences = tag_set(cells), dict[str, Sentence]()
    for line, name, number, cell in zip(grid.lines, ids, numbers, cells, strict=True):
        try:
            if name not in sentences:
                text, tokens = gold_tokens(name, reading)
                sentences[name] = Sentence(line, tokens, [OUTSIDE] * len(tokens), name, text=text)
            if int(number) >= len(sentences[name].tags) or not tags[cell]:
                cause = "the row has no usable tag, or its token is past the document's last"
                raise MalformedError(cause, "Tokens count from 0, and tags are like B-NAME.")
            sentences[name].tags[int(number)] = tags[cell] or OUTSIDE
        except MalformedError as error:
            reading.fault(error.cause, error.remedy, line)
    return sentence_records(list(sentences.values()), reading)


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value.strip(" ") or value
    is_number = type(value) in (int, float) and value == value
    return as_name(value, "a cell") if is_number else ""


def grid_records(
    grid: Grid, reading: Reading, comments: Mapping[int, Mapping[str, Any]] | None = None
) -> Iterator[Record]:
    """`comments` holds what the file says of the sentence that starts at each row."""
    ids = _id_columns(grid)
    changes = (
        at for cells in ids.values() for at in range(1, len(cells)) if cells[at] != cells[at - 1]
    )
    grid.breaks = sorted({*grid.breaks, *changes})
    try:
        column = chosen_tags(grid, reading)
        if column is None and reading.role != "corpus":
            remedy = "Entity tags such as B-PER go in a column, or in MISC as name=B-PER."
            raise MalformedError("no column holds entity tags", remedy)
        place = token_column(grid, column, reading)
        tags = decoded(grid, column, reading) if column else [UNKNOWN] * len(grid.lines)
    except MalformedError as error:
        reading.fault(error.cause, error.remedy, grid.lines[0])
        return iter(())
    if column and (column.place < len(grid.columns) - 1 or "misc" in grid.names):
        reading.facts["tag_column"] = grid.position(column.place)
    tokens = _without_positions(grid.columns[place], reading)
    sentences = [
        Sentence(grid.lines[a], list(tokens[a:b]), tags[a:b], lines=grid.lines[a:b])
        for a, b in grid.sentences()
    ]
    _add_spacing(sentences, grid)
    for sentence, first in zip(sentences, grid.breaks, strict=True):
        sentence.meta = dict((comments or {}).get(first, {}))
        sentence.text = sentence.meta.pop("text", None)
    if comments is not None and column and column.cells is grid.columns[-1]:
        _keep_tokens_joined(sentences, reading)
    if ids:
        _add_ids_and_meta(sentences, grid, ids, {place, *(one.place for one in tag_columns(grid))})
    return sentence_records(sentences, reading)


def _keep_tokens_joined(sentences: list[Sentence], reading: Reading) -> None:
    """With the tag last, the text is the tokens joined, whatever else the file says of spacing.

    Saved predictions and locks count in that text, and another would move their offsets.
    """
    notice = (
        f"The {reading.subject} gives its own spacing for {{}}, but with the tag in the last "
        "column the text is the tokens joined. Offsets count in the text that convert writes."
    )
    for one in sentences:
        differs = one.text not in (None, " ".join(one.tokens), "".join(one.tokens))
        reading.tally(notice, "document", differs or not all((one.spaces_after or ())[:-1]))
        one.text = one.starts = one.spaces_after = None


def _id_columns(grid: Grid) -> dict[str, list[str]]:
    """The columns that tell sentences or documents apart. A blank cell repeats the one above."""
    found = {}
    for name, cells in zip(grid.names, grid.columns, strict=False):
        is_sentence = bool(_SENTENCE_ID.fullmatch(name))
        if is_sentence or name in _DOCUMENT_ID:
            filled, last = [], ""
            for cell in cells:
                last = as_cell_id(_in_ascii_digits(cell)) or last
                filled.append(last)
            # An "id" that mostly changes from one row to the next numbers the tokens.
            repeats = sum(a == b for a, b in pairwise(filled))
            if name != "id" or 2 * repeats >= len(filled) - 1:
                found[name] = filled
    return found


def _in_ascii_digits(cell: str) -> str:
    return (
        cell
        if cell.isascii() or not _NUMBER.fullmatch(cell)
        else unicodedata.normalize("NFKC", cell)
    )


def _add_ids_and_meta(
    sentences: list[Sentence], grid: Grid, ids: dict[str, list[str]], used: set[int]
) -> None:
    """An id column that names each sentence gives the ids. Others become meta, for --cluster."""
    unique = (
        name
        for name, cells in ids.items()
        if len({cells[at] for at in grid.breaks} - {""}) == len(sentences)
        and all(is_brief(cells[at]) and cells[at].count(" ") < 2 for at in grid.breaks)
    )
    id_name = next(unique, None)
    for place, name in enumerate(grid.names):
        cells = ids.get(name, grid.columns[place])
        is_constant = all(len(set(cells[a:b])) == 1 for a, b in grid.sentences())
        is_meta = is_constant and place not in used and name not in (*key_names.TEXT, *TAG_NAMES)
        for sentence, first in zip(sentences, grid.breaks, strict=True):
            if name == id_name:
                sentence.id = cells[first]
            elif (is_meta or name == "document") and cells[first] and is_brief(cells[first]):
                sentence.meta[name] = cells[first]


def _add_spacing(sentences: list[Sentence], grid: Grid) -> None:
    """Use a column of start offsets, or the `SpaceAfter=No` of CoNLL-U."""
    starts, misc = (
        None if place is None else grid.columns[place]
        for place in (grid.find(*key_names.START), grid.find("misc"))
    )
    has_starts = starts is not None and all(one.isdecimal() and len(one) < 12 for one in starts)
    has_spaces = misc is not None and any("SpaceAfter" in one for one in misc)
    for sentence, (first, last) in zip(sentences, grid.sentences(), strict=True):
        if starts and has_starts:
            sentence.starts = list(map(int, starts[first:last]))
        if misc and has_spaces:
            inner = misc[first : last - 1]
            spaces = ["SpaceAfter=No" not in one and "NoSpaceAfter" not in one for one in inner]
            sentence.spaces_after = [*spaces, False]


def _without_positions(tokens: Sequence[str], reading: Reading) -> Sequence[str]:
    """Weibo's second release writes each character with its place in the word."""
    if not all(map(_NUMBERED.fullmatch, tokens)):
        return tokens
    bare = [_NUMBERED.sub(r"\1", token) for token in tokens]
    if 2 * sum(len(token) == 1 and not token.isascii() for token in bare) <= len(tokens):
        return tokens
    reading.notices.append(
        f"The position digits after {counted(len(tokens), 'token')} of the {reading.subject} "
        "were left out of the text, as in Weibo NER."
    )
    return bare


FORMAT = Format(_recognises, read)
