"""Work out how a file writes its tags: as `B-PER`, `PER-B`, `PER` or a number."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from leakbound.core.tags import OUTSIDE, Tag, parse_tag
from leakbound.core.wording import quoted
from leakbound.formats.parsing.span_shapes import UNTYPED
from leakbound.formats.records import Reading

UNKNOWN = Tag("?", "")  # nobody annotated the token, which is not the same as O

_NOT_ANNOTATED = {"-", "?", "-1", "NA", "N/A"}
# Among bare labels, these could be labels too.
_IGNORED = {"X", "IGN", "IGNORE", "PAD", "[PAD]", "<PAD>", "UNK", "[CLS]", "[SEP]", "-100"}
_EMPTY = {"_", "*"}
_INSTEAD_OF_O = {"0", "OTHER", "OUTSIDE", "NONE"}  # in a file that has no O
_ROLE_LETTERS = frozenset("BIESLUM")
# The tags of several annotators, or of nested spans, joined in one cell.
_SECOND_TAG = re.compile(r"[,|+;](?:[BIESLU]-|O(?:$|[,|+;]))")
# CoNLL-2003 has a column of these beside the entities.
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}


def joins_tags(name: str) -> bool:
    return bool(_SECOND_TAG.search(name))


def _with_prefix(name: str) -> Tag | None:
    return None if joins_tags(name) else parse_tag(name)


def _with_suffix(name: str) -> Tag | None:
    is_tag = len(name) > 2 and name[-2] in "-_" and name[-1] in _ROLE_LETTERS
    return parse_tag(f"{name[-1]}-{name[:-2]}") if is_tag else None


def _without_label(name: str) -> Tag | None:
    return parse_tag(f"{name}-{UNTYPED}") if name in _ROLE_LETTERS else None


@lru_cache(maxsize=1 << 12)
def looks_like_tag(name: str) -> bool:
    """Whether this is O, or a label with a prefix or a suffix."""
    return bool(parse_tag(name) or _with_suffix(name))


def is_placeholder(name: str) -> bool:
    return name in _EMPTY or name.upper() in _NOT_ANNOTATED


def holds_tags(seen: Counter[str]) -> bool:
    """Whether most of a column's values are tags, leaving aside those that say nothing."""
    filled = sum(count for name, count in seen.items() if not is_placeholder(name))
    return 2 * sum(count for name, count in seen.items() if looks_like_tag(name)) > filled


def labels_in(names: Iterable[str]) -> set[str]:
    return {tag.label for tag in tag_set(names).values() if tag and tag.label}


def are_phrases(labels: set[str]) -> bool:
    """Whether these are the labels of syntactic chunks, not of entities."""
    return 2 * len(labels & _PHRASES) > len(labels)


def tag_set(given: Iterable[str]) -> dict[str, Tag | None]:
    """Decode the distinct tags of one file. A name that does not fit the others gives None."""
    names = set(given)
    has_outside = not names.isdisjoint(("O", "o"))
    tags: dict[str, Tag | None] = {}
    for name in names:
        if name in ("O", "o") or (name.upper() in _EMPTY | _INSTEAD_OF_O and not has_outside):
            tags[name] = OUTSIDE
        elif is_placeholder(name):
            tags[name] = UNKNOWN
    rest = names - tags.keys()
    styles = [{name: style(name) for name in rest} for style in (_with_prefix, _with_suffix)]
    if "B" in rest and rest <= _ROLE_LETTERS:
        styles = [{name: _without_label(name) for name in rest}]
    best = max(styles, key=lambda style: sum(tag is not None for tag in style.values()))
    roles = [tag.role for tag in best.values() if tag]
    # Among bare labels such as NAME and CITY, E-MAIL is one more.
    if "B" not in roles and "I" not in roles and 2 * len(roles) <= len(rest - _IGNORED):
        return tags | {name: Tag("I", name) if name else None for name in rest}
    return tags | best | {name: UNKNOWN for name in rest if name.upper() in _IGNORED}


def note_outside(tags: Mapping[str, Tag | None], reading: Reading) -> None:
    """Say when a word that could be a label was taken for O."""
    for name in (name for name, tag in tags.items() if tag == OUTSIDE):
        if name.upper() in _INSTEAD_OF_O:
            notice = f'The {reading.subject} has no tag "O", so {quoted(name)} was read as that.'
            reading.notices.append(notice)


def given_tag_names(reading: Reading) -> Sequence[str] | None:
    """The names that `--tag-names` gives to numbered tags."""
    given = reading.options.tag_names
    if given is None:
        return None
    return [name.strip() for name in (given.split(",") if isinstance(given, str) else given)]
