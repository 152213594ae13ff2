"""Read the CoNLL family: a token on each line, in columns, and a blank line after a sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

from leakbound.formats import key_names, limits
from leakbound.formats.files.lines import filled_lines
from leakbound.formats.parsing.json_values import is_json
from leakbound.formats.readers.choosing import named
from leakbound.formats.readers.tagged.other_notations import (
    joined_by,
    joined_sentences,
    without_brackets,
)
from leakbound.formats.readers.tagged.tag_columns import (
    CONLLU_NAMES,
    TAG_NAMES,
    TOKEN_NAMES,
    Grid,
    holds_bare_labels,
    tag_columns,
)
from leakbound.formats.readers.tagged.tag_sets import is_placeholder, labels_in, looks_like_tag
from leakbound.formats.readers.tagged.token_rows import grid_records
from leakbound.formats.records import Format, MalformedError, Reading, Record

SUFFIXES = (".conll", ".conllu", ".conllup", ".cupt", ".bio", ".iob", ".iob2", ".bmes")

_DOCUMENT_START = "-DOCSTART-"
_SENTENCE_END = re.compile(r"\n(?:[ \t\r]*+\n)++")
_SETTING = re.compile(r"#+ *+([\w.: -]{1,60}?) *=(?: (.*)|(\S.*)|)")
_SPACED_COMMENT = re.compile(r"#++(?: |\t|$)")
# CoNLL-U's extra rows: 3-4 is the written form of two words, and 3.1 a word that is not written.
_EXTRA_ROW = re.compile(r"\d+[-.]\d+")
_QUOTED = re.compile(r'"((?:[^"]|"")*""(?:[^"]|"")*)"')
_HEAD = CONLLU_NAMES.index("head")
_SAMPLED_LINES = 500
_MOST_COLUMNS = 200


@dataclass(repr=False)
class _Lines:
    """The token lines of a file, and what its other lines say about them."""

    rows: list[list[str]] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    breaks: list[int] = field(default_factory=list)
    comments: dict[int, dict[str, Any]] = field(default_factory=dict)  # by a sentence's first row
    names: list[str] = field(default_factory=list)
    has_header: bool = False


def _recognises(reading: Reading) -> bool:
    source = reading.source
    if source.suffix in SUFFIXES:
        return True
    if source.container is not None or is_json(source):
        return False
    lines = _split("\n".join(source.head.split("\n")[:_SAMPLED_LINES]), reading)
    if not lines.rows or max(map(len, lines.rows)) > _MOST_COLUMNS:
        return False
    if len(lines.rows) == 1 and source.head.rstrip().endswith("\tO"):
        return True
    if source.suffix == ".csv" and len(lines.rows[0]) == 1:
        return False  # a header without spaces, over cells that may end in tags
    if all(len(row) > 1 and row[0][-1] in ",;|" for row in lines.rows):
        return False  # a table with a space after each delimiter
    if _has_column_of_sentences(lines.rows):
        return False
    grid = _grid(lines)
    if any(
        name in (*key_names.SPANS, *key_names.START, *key_names.SURE_TEXT) for name in grid.names
    ):
        return False  # a table, whose own readers decide what a row is
    if grid.names and not lines.has_header:  # CoNLL-U, or CoNLL-U Plus
        return True
    has_tags = named(reading, "tags") or (
        grid.find(*TAG_NAMES) is not None and any("O" in row for row in lines.rows)
    )
    if has_tags and grid.find(*TOKEN_NAMES) is not None:
        return True
    return _shows_tags(lines.rows, grid)


def _has_column_of_sentences(rows: list[list[str]]) -> bool:
    """Whether the first row is a header such as "sentence" over texts of several words."""
    is_text = [key_names.folded(cell) in key_names.TEXT for cell in rows[0]]
    texts = [cell for row in rows[1:] for cell in compress(row, is_text)]
    has_tokens = any(key_names.folded(cell) in TOKEN_NAMES for cell in rows[0])
    return not has_tokens and 2 * sum(" " in one.strip() for one in texts) > len(texts)


def _shows_tags(rows: list[list[str]], grid: Grid) -> bool:
    """Tell tags from prose, which has words such as "O", "E-mail" and "Block-B" too."""
    is_regular = 10 * sum(len(row) == len(grid.columns) for row in rows) >= 9 * len(rows)
    if 2 * sum(len(row) > 1 and looks_like_tag(row[-1]) for row in rows) > len(rows):
        last = Counter(row[-1] for row in rows)
        return len(rows) > 2 or (is_regular and len(grid.columns) < 6 and _are_plainly_tags(last))
    if is_regular and _ends_in_bare_labels(grid):
        return True
    found = tag_columns(grid) if is_regular and len(rows) > 1 else []
    return any(
        _are_plainly_tags(one.seen) and (labels_in(one.seen) or len(rows) > 20) for one in found
    )


def _ends_in_bare_labels(grid: Grid) -> bool:
    """Whether single words are followed by O or a label without a prefix, as in Few-NERD."""
    last = Counter(grid.columns[-1])
    phrases = sum(" " in cell for cells in grid.columns for cell in cells)
    is_narrow = len(grid.columns) < 6 and 10 * phrases < last.total()
    return is_narrow and last["O"] > 2 and holds_bare_labels(last)


def _are_plainly_tags(seen: Counter[str]) -> bool:
    if seen.total() > 1 and "O" in seen:
        return seen.total() > 20 or all(looks_like_tag(one) or is_placeholder(one) for one in seen)
    return all(looks_like_tag(one) and one.isupper() for one in seen) and any(
        one.startswith(("B-", "S-", "U-")) or one.endswith("-B") for one in seen
    )


def read(reading: Reading) -> Iterator[Record]:
    text = reading.source.text()
    if text.count("\n") > limits.DOCUMENT_SPANS:
        for sentence in _SENTENCE_END.split(text):
            begun = max(sentence.count(f"{gap}{mark}-") for gap in " \t" for mark in "BSU")
            limits.check_spans(begun, reading.source.name)
    lines = _split(text, reading)
    if not lines.rows:
        return iter(())
    try:
        grid = _grid(lines)
    except MalformedError as error:
        reading.fault(error.cause, error.remedy, lines.numbers[0])
        return iter(())
    return grid_records(grid, reading, lines.comments)


def _split(text: str, reading: Reading) -> _Lines:
    if joined := joined_by(text):
        lines = _Lines()
        for number, rows in joined_sentences(text, *joined):
            lines.breaks.append(len(lines.rows))
            lines.rows += rows
            lines.numbers += [number] * len(rows)
        return lines
    lines = _split_columns(text, reading)
    lines.rows = without_brackets(lines.rows) or lines.rows
    return lines


def _split_columns(text: str, reading: Reading) -> _Lines:
    lines = _Lines()
    said: dict[str, Any] = {}
    before, documents, is_between = 0, 0, True
    for number, line in filled_lines(text):
        cells = _cells(line)
        is_between |= number > before + 1 or not cells
        before = number
        if not cells or line.startswith("```"):
            continue
        if line[0] == "#" and _is_comment(line, cells, is_between):
            documents += line.startswith("# newdoc")
            _note_setting(line, said, lines)
        elif cells[0] == _DOCUMENT_START:
            documents, is_between = documents + 1, True
        elif not lines.rows and not lines.has_header and _is_header(cells, reading):
            lines.names, lines.has_header = list(map(key_names.folded, cells)), True
        elif len(cells) < 3 or not _EXTRA_ROW.fullmatch(cells[0]) or not _has_ids(lines, cells):
            if is_between:
                lines.breaks.append(len(lines.rows))
                if said or documents:
                    in_document = {"document": documents} if documents else {}
                    lines.comments[len(lines.rows)] = said | in_document
                said, is_between = {}, False
            lines.rows.append(cells)
            lines.numbers.append(number)
    return lines


def _cells(line: str) -> list[str]:
    """Split at tabs, or else at spaces. A space can itself be a token."""
    line = line.rstrip(" \t")
    if "\t" in line:
        return [cell.strip(" ") or " " for cell in line.split("\t")]
    cells = [cell for cell in line.split(" ") if cell]
    return [" ", *cells] if len(cells) == 1 and line.startswith(" ") else cells


def _is_comment(line: str, cells: list[str], is_between: bool) -> bool:
    """Tell a comment from a token that is a number sign or a hashtag."""
    if "\t" in line:
        has_tag = any(map(looks_like_tag, cells[1:]))
        return is_between and not has_tag and bool(_SPACED_COMMENT.match(line))
    if _SETTING.fullmatch(line) and " = " in line:
        return True
    is_labelled = len(cells) == 2 and cells[1].isupper() and not _SPACED_COMMENT.match(line)
    return not (is_labelled or any(map(looks_like_tag, cells[1:][-1:])))


def _note_setting(line: str, said: dict[str, Any], lines: _Lines) -> None:
    if (setting := _SETTING.fullmatch(line)) is None:
        return
    key, value = setting[1], (setting[2] or setting[3] or "").strip()
    if key == "global.columns":  # CoNLL-U Plus
        lines.names = list(map(key_names.folded, value.split()))
    elif key in ("text", "sent_id"):
        said[key] = value


def _has_ids(lines: _Lines, cells: list[str]) -> bool:
    """Whether the first column is CoNLL-U's ID, and not a token such as 3-4."""
    return lines.names[:1] == ["id"] or (len(cells) >= len(CONLLU_NAMES) and not lines.names)


def _is_header(cells: list[str], reading: Reading) -> bool:
    names = list(map(key_names.folded, cells))
    given = {named(reading, role) or "" for role in ("tags", "tokens")}
    if any(name in given and not name.isdecimal() for name in names):
        return True
    if len(cells) < 2 or any(looks_like_tag(cell) for cell in cells):
        return False
    has_tokens = len(cells) > 2 and any(name in TOKEN_NAMES for name in names)
    return has_tokens or any(name in TAG_NAMES for name in names[1:])


def _grid(lines: _Lines) -> Grid:
    """Give every row the usual number of cells."""
    rows = lines.rows
    untagged = Counter(len(row) for row in rows if row[-1] == "O")
    width = len(lines.names) or (untagged or Counter(map(len, rows))).most_common(1)[0][0]
    width = max(width, 2)
    if width > _MOST_COLUMNS:
        cause = f"it has more than the limit of {_MOST_COLUMNS} columns"
        raise MalformedError(cause, "Write one token on each line.")
    fitted = (row if len(row) == width else _fitted(row, width) for row in rows)
    columns: list[Any] = list(zip(*fitted, strict=True))
    if lines.has_header:  # pandas and spreadsheets quote a cell that holds a quote
        columns = [[_unquoted(cell) for cell in cells] for cells in columns]
    names = lines.names
    is_numbered = width >= len(CONLLU_NAMES) and all(map(str.isdecimal, columns[0]))
    if not names and is_numbered and all(one == "_" or one.isdecimal() for one in columns[_HEAD]):
        names = [*CONLLU_NAMES, *[""] * (width - len(CONLLU_NAMES))]
    return Grid(columns, lines.numbers, _true_breaks(lines.breaks, columns[0]), names)


def _true_breaks(breaks: list[int], first_column: Sequence[str]) -> list[int]:
    """Where each sentence numbers its tokens, a blank line inside one count is a stray."""
    if not all(cell.isdecimal() and len(cell) < 9 for cell in first_column):
        return breaks
    kept = [at for at in breaks if not at or int(first_column[at]) != int(first_column[at - 1]) + 1]
    restarts = len(kept) > 1 and all(int(first_column[at]) < 2 for at in kept)
    return kept if restarts else breaks


def _fitted(row: list[str], width: int) -> list[str]:
    """In a file split at spaces, a longer row has a space in its label or in its token."""
    if len(row) < width:
        ends_in_tag = len(row) > 1 and looks_like_tag(row[-1])
        gap = [""] * (width - len(row))
        return [*row[:-1], *gap, row[-1]] if ends_in_tag else [*row, *gap]
    last, extra = row[width - 1], len(row) - width
    if looks_like_tag(last) and last not in "Oo" and not looks_like_tag(row[-1]):
        return [*row[: width - 1], " ".join(row[width - 1 :])]
    at = 1 if width > 2 and row[0].isdecimal() else 0
    return [*row[:at], " ".join(row[at : at + extra + 1]), *row[at + extra + 1 :]]


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell) if cell.startswith('"') and len(cell) < 200 else None
    return quoted[1].replace('""', '"') if quoted else cell


FORMAT = Format(_recognises, read)
