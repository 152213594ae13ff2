"""Find the tokens and the tags among the columns of a file that has a token in each row."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from leakbound.core.tags import OUTSIDE, Tag
from leakbound.core.wording import listing, quoted
from leakbound.formats import key_names
from leakbound.formats.readers.choosing import choose_one, columns_flag, named
from leakbound.formats.readers.tagged.tag_sets import (
    UNKNOWN,
    are_phrases,
    given_tag_names,
    holds_tags,
    is_placeholder,
    joins_tags,
    labels_in,
    note_outside,
    tag_set,
)
from leakbound.formats.records import MalformedError, Reading

TOKEN_NAMES = ("token", "word", "form", "tokens", "words", "char", "character")
TAG_NAMES = (*key_names.TAGS, "tag", "label", "ner_tag", "bio", "iob", "ne", "ne_tag", "bio_tag")
CONLLU_NAMES = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_ONE_LAYER = "Give each layer of nested spans, or each annotator, a column of its own."
_NUMBER = re.compile(r"\d{1,18}(\.\d{1,9})?([eE]\+\d\d)?")  # as a spreadsheet may save a count


@dataclass(repr=False)
class Grid:
    """The rows of a file, by column. Every column has a cell for each row."""

    columns: list[Sequence[str]]
    lines: Sequence[int]
    breaks: list[int]  # the row at which each sentence starts
    names: list[str] = field(default_factory=list)  # folded; none without a header

    def sentences(self) -> Iterator[tuple[int, int]]:
        return pairwise([*self.breaks, len(self.lines)])

    def find(self, *names: str) -> int | None:
        """The first column with one of these names, or with this number counting from 1."""
        for name in names:
            if name in self.names:
                return self.names.index(name)
            if name.isdecimal() and len(name) < 9 and 0 < int(name) <= len(self.columns):
                return int(name) - 1
        return None

    def position(self, column: int) -> str:
        """Such as "3 of 4". Two files with the same position have the same layout."""
        return f"{column + 1} of {len(self.columns)}"

    def name_of(self, column: int) -> str:
        return (self.names[column] if column < len(self.names) else "") or str(column + 1)


class TagColumn(NamedTuple):
    name: str  # as `--columns tags=` takes it
    place: int
    cells: Sequence[str]
    seen: Counter[str]


def tag_columns(grid: Grid) -> list[TagColumn]:
    """Every column that seems to hold tags, and every such key of CoNLL-U's MISC column."""
    keys = list(_misc_keys(grid))
    plain = [one for one in _plain_columns(grid) if not keys or one.place != keys[0].place]
    found = [one for one in (*plain, *keys) if holds_tags(one.seen)]
    if len(found) > 1 and found[0].place == 0 and not _is_all_tags(found[0], len(found), grid):
        del found[0]
    entities = [one for one in found if not are_phrases(labels_in(one.seen))]
    return entities or found


def chosen_tags(grid: Grid, reading: Reading) -> TagColumn | None:
    """The column to read the tags from, or None if there is none."""
    if (wanted := named(reading, "tags")) is not None:
        return _named_tags(grid, wanted, reading)
    found = tag_columns(grid)
    labelled = [one for one in found if labels_in(one.seen)]
    if len(found) > 1 and any(one.cells != found[0].cells for one in found):
        return _one_of(found, labelled, grid, reading)
    if labelled or (found and found[-1].place == len(grid.columns) - 1):
        return found[-1]
    bare = [one for one in _plain_columns(grid) if one.place and holds_bare_labels(one.seen)]
    headed = grid.find(*TAG_NAMES)
    if len(bare) > 1 and headed is None:
        return _one_of(bare, [one for one in bare if labels_in(one.seen)], grid, reading)
    if headed is not None:
        return _column(grid, headed)
    if found or bare or "misc" in grid.names:
        return next(iter(found or bare), None)
    return _column(grid, len(grid.columns) - 1)


def token_column(grid: Grid, tags: TagColumn | None, reading: Reading) -> int:
    """The column that is named for the tokens, or else the first that could hold them."""
    if (wanted := named(reading, "tokens")) is not None:
        if (place := grid.find(wanted)) is None:
            raise _no_such_column(grid, wanted, "tokens", reading)
        return place
    if (place := grid.find(*TOKEN_NAMES, "text")) is not None:
        return place
    others = [at for at in range(len(grid.columns)) if tags is None or at != tags.place] or [0]
    for place in others[:-1]:
        if not _is_bookkeeping(grid, grid.columns[place]):
            return place
    return (
        others[0]
        if len(others) > 1 and _is_bookkeeping(grid, grid.columns[others[-1]])
        else others[-1]
    )


def decoded(grid: Grid, column: TagColumn, reading: Reading) -> list[Tag]:
    """Decode a column, reporting each cell that is not a tag with its line."""
    names = {name: name for name in column.seen}
    if all(name.removeprefix("-").isdecimal() for name in names):
        numbered = given_tag_names(reading)
        if numbered is None and not reading.texts_only:
            remedy = "List them in order with --tag-names O,B-PER,I-PER; 0 is not assumed to be O."
            raise MalformedError("the tags are numbers, and it does not name them", remedy)
        by_number = {str(number): name for number, name in enumerate(numbered or ())}
        names = {name: by_number.get(name, "-1" if name == "-1" else "") for name in names}
    tags = tag_set(names.values())
    note_outside(tags, reading)
    # Without a prefix or enough O, a column of words would be printed as labels.
    is_bare = not holds_tags(column.seen) and all(name == given for given, name in names.items())
    is_trusted = not is_bare or holds_bare_labels(column.seen) or column.name in TAG_NAMES
    by_cell = {cell: tags[name] for cell, name in names.items()}
    if not is_trusted:
        by_cell = {c: None if tag and tag.label == c else tag for c, tag in by_cell.items()}
    if reading.texts_only:
        return [by_cell[cell] or UNKNOWN for cell in column.cells]
    if None in by_cell.values():
        remedy = (
            "Give each token one tag, such as O, B-PER or I-PER. If the tags are in another "
            f"column, name it with {columns_flag(reading)} tags=NUMBER."
        )
        is_last = column.place == len(grid.columns) - 1
        where = "the last column" if is_last else f"column {column.place + 1}"
        for line, cell in zip(grid.lines, column.cells, strict=True):
            if by_cell[cell] is None and joins_tags(cell):
                reading.fault(f"{where} joins several tags", _ONE_LAYER, line)
            elif by_cell[cell] is None:
                reading.fault(
                    f"{where} is not a tag" if cell else "the token has no tag", remedy, line
                )
    return [by_cell[cell] or OUTSIDE for cell in column.cells]


def _column(grid: Grid, place: int) -> TagColumn:
    cells = grid.columns[place]
    return TagColumn(grid.name_of(place), place, cells, Counter(cells))


def _plain_columns(grid: Grid) -> Iterator[TagColumn]:
    for place in range(len(grid.columns)):
        is_tokens = place < len(grid.names) and grid.names[place] in TOKEN_NAMES
        if not is_tokens and (place or len(grid.columns) > 1):
            yield _column(grid, place)


def _misc_keys(grid: Grid) -> Iterator[TagColumn]:
    """MISC holds pairs such as `SpaceAfter=No|name=B-PER`, and sometimes a tag with no key."""
    if (place := grid.find("misc")) is None:
        return
    cells = grid.columns[place]
    pairs = {
        cell: dict(part.rpartition("=")[::2] for part in cell.split("|")) for cell in set(cells)
    }
    keys = Counter(key for found in pairs.values() for key in found)
    if keys.keys() != {""}:
        for key, _ in keys.most_common(50):
            values = [pairs[cell].get(key, "_") for cell in cells]
            yield TagColumn(key_names.folded(key) or "misc", place, values, Counter(values))


def _is_all_tags(first: TagColumn, found: int, grid: Grid) -> bool:
    """Tokens can look like tags, but some column must hold the tokens."""
    return found < len(grid.columns) and None not in tag_set(first.seen).values()


def holds_bare_labels(seen: Counter[str]) -> bool:
    """Whether there is enough O to take the other values, such as PER, for labels."""
    return (
        4 * seen["O"] >= sum(count for name, count in seen.items() if not is_placeholder(name)) > 0
    )


def _named_tags(grid: Grid, wanted: str, reading: Reading) -> TagColumn:
    keys = [one for one in _misc_keys(grid) if holds_tags(one.seen)]
    place = grid.find(wanted)
    matching = [one for one in keys if one.name == wanted or one.place == place]
    if len(matching) > 1:
        raise choose_one(reading, "MISC holds several tags", "tags", (one.name for one in keys))
    if matching:
        return matching[0]
    # `--columns` applies to both inputs, and may have been meant for the gold alone.
    found = tag_columns(grid) if reading.role == "predictions" else []
    if len(found) == 1 and (place is None or (wanted.isdecimal() and place != found[0].place)):
        return found[0]
    if place is not None:
        if len(found) > 1 and place != found[-1].place:
            _say_which(found, grid.name_of(place), reading)
        return _column(grid, place)
    raise _no_such_column(grid, wanted, "tags", reading)


def _one_of(
    found: list[TagColumn], labelled: list[TagColumn], grid: Grid, reading: Reading
) -> TagColumn:
    """Choose among columns that differ, if the file or the gold leaves no doubt."""
    if reading.role == "predictions":  # conlleval's input has them last, after the gold's
        in_gold = reading.gold_facts.get("tag_column")
        chosen = next((one for one in found if grid.position(one.place) == in_gold), found[-1])
    elif len(labelled) > 1 and not reading.texts_only:
        cause = "several columns hold entity tags"
        raise choose_one(reading, cause, "tags", (one.name for one in labelled))
    else:
        chosen = (labelled or found)[0]
    _say_which(found, chosen.name, reading)
    return chosen


def _say_which(found: list[TagColumn], chosen: str, reading: Reading) -> None:
    names = listing(quoted(one.name) for one in found)
    reading.notices.append(
        f"Of the columns of tags in the {reading.subject} ({names}), {quoted(chosen)} was read. "
        f"{columns_flag(reading)} tags=COLUMN reads another."
    )


def _no_such_column(grid: Grid, wanted: str, role: str, reading: Reading) -> MalformedError:
    names = (grid.name_of(place) for place in range(len(grid.columns)))
    remedy = f"Give {columns_flag(reading)} {role}= one of {listing(names, most=20)}."
    return MalformedError(f"it has no column {quoted(wanted)}", remedy)


def _is_bookkeeping(grid: Grid, cells: Sequence[str]) -> bool:
    """Whether a column holds token numbers, offsets, or one value for each whole sentence."""
    if all(map(_NUMBER.fullmatch, cells)):
        runs = (pairwise(map(float, cells[first:last])) for first, last in grid.sentences())
        return all(before <= after for run in runs for before, after in run)
    is_constant = all(len(set(cells[first:last])) == 1 for first, last in grid.sentences())
    return is_constant and len(cells) > 2 * len(grid.breaks)
