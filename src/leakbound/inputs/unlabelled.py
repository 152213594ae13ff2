"""Point to `leakbound review` when documents without labels are given as the gold."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import replace

from leakbound.core.errors import Fault, InputError
from leakbound.core.files import exists, is_file, is_folder
from leakbound.formats.corpus.batches import batches
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.parsing.unread_keys import UnreadKeys
from leakbound.formats.records import Reading, ReadOptions
from leakbound.formats.registry import read_records


def with_review_advice(error: InputError, gold: Documents, options: ReadOptions) -> InputError:
    """If the gold that could not be read is plain documents, say so, and how to do without."""
    if not _can_be_read_again(gold) or (reading := _unlabelled_reading(gold, options)) is None:
        return error
    name = reading.source.name
    if isinstance(gold, str | os.PathLike):
        start = f"run leakbound review {shlex.quote(name)} --detector patterns -o review"
        start += ", naming your own detector"
    else:
        start = 'call leakbound.review(documents, predictions, output="review")'
    remedy = f"For a verdict without gold, {start}."
    advice = Fault("no labels were found in it, so it is not gold", remedy, name)
    if reading.facts.get("format") == "text":  # no format was recognised, so each would be listed
        return InputError(replace(advice, remedy=f"{remedy} If it has labels, add --gold-format."))
    return InputError(error.faults[0], advice)


def _can_be_read_again(gold: Documents) -> bool:
    if isinstance(gold, str | os.PathLike):
        return gold != "-" and (is_file(gold) or is_folder(gold) or not exists(gold))
    return not isinstance(gold, Iterator)


def _unlabelled_reading(gold: Documents, options: ReadOptions) -> Reading | None:
    """Read the first documents as a corpus. Return None at a fault, or at any sign of a label."""
    try:
        reading = Reading(Source(gold, "gold"), "corpus", options)
        first = next(batches(read_records(reading), reading), [])
    except InputError:
        return None
    has_labels = any(record.spans for record in first) or reading.tracker(UnreadKeys).labels
    has_ids = len({record.id for record in first}) == len(first)
    return reading if first and has_ids and not has_labels and not reading.faults else None
