"""Join the tagged subwords that a Transformers pipeline returns without aggregation."""

from typing import Any

from leakbound.core.tags import Tag, chunks_of, parse_tag
from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_offset
from leakbound.formats.records import RawSpan


def is_subword(fields: Fields) -> bool:
    is_named = "entity" in fields and fields.key(*key_names.LABEL) not in fields
    return is_named and ("index" in fields or "word" in fields)


def joined(pieces: list[RawSpan], indexes: list[Any]) -> list[RawSpan]:
    """Join subwords into spans with their mean score, like the pipeline's "simple" strategy."""
    slots: list[RawSpan | None] = []
    for at, piece in enumerate(pieces):
        before = pieces[at - 1]
        if at and None in (indexes[at], indexes[at - 1]):
            if piece.start > before.end + 1:
                slots.append(None)
        elif at:  # tokens tagged O are left out, and show as a gap
            gap = as_offset(indexes[at], '"index"') - as_offset(indexes[at - 1], '"index"')
            if gap != 1:
                slots.append(None)
        slots.append(piece)
    labels = ["O" if slot is None else slot.label for slot in slots]
    spans = []
    for chunk in chunks_of([parse_tag(label) or Tag("I", label) for label in labels]):
        run = [slot for slot in slots[chunk.first : chunk.last] if slot is not None]
        scores = [one.score for one in run if one.score is not None]
        score = sum(scores) / len(scores) if scores else None
        spans.append(RawSpan(run[0].start, run[-1].end, chunk.label, score))
    return spans
