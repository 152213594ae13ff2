"""Name the span labels that a Hugging Face data set stores as the numbers of a `ClassLabel`."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from leakbound.formats import key_names
from leakbound.formats.files.source import Source
from leakbound.formats.parsing.spreadsheets import parquet_metadata
from leakbound.formats.records import MalformedError, Reading


def label_name(number: int, reading: Reading) -> str:
    """Return the name that `--tag-names` or the data set gives a label; else, its digits."""
    cache = reading.source.cache
    if "label names" not in cache:
        given = reading.options.tag_names
        listed = given.split(",") if isinstance(given, str) else given or ()
        cache["label names"] = [name.strip() for name in listed] or _stored(reading)
    names: Sequence[str] = cache["label names"]
    if not names:
        notice = (
            f"The label is a number in {{}} of the {reading.subject}. If the numbers stand for "
            "names, list those in order with --tag-names."
        )
        reading.tally(notice, "span")
        return str(number)
    if not 0 <= number < len(names):
        cause = f"a label's number is not from 0 to {len(names) - 1}"
        raise MalformedError(cause, "Check the names of the labels, and their order.")
    return names[number]


def _stored(reading: Reading) -> list[str]:
    """Return the names of the labels in the column of spans, or in the column of labels."""
    named = key_names.renames(reading.options.columns)
    try:
        columns = {key_names.folded(key): one for key, one in _features(reading.source).items()}
        columns |= {named[key]: one for key, one in columns.items() if key in named}
        # Beside a column of spans, a column of labels classifies the whole document.
        of_spans = [key for key in (*key_names.SPANS, "ner", "entity_mentions") if key in columns]
        wanted = of_spans or key_names.LABEL
        return next(filter(None, (_names_in(columns[key]) for key in wanted if key in columns)), [])
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        return []


def _features(source: Source) -> Any:
    if source.container == "parquet":
        return json.loads(parquet_metadata(source)["huggingface"])["info"]["features"]
    return source.cache.get("features")


def _names_in(feature: Any) -> list[str]:
    """Find a `ClassLabel` within the wrappers, which each release of `datasets` spells anew."""
    if isinstance(feature, list):
        return _names_in(feature[0])
    parts = feature if isinstance(feature, Mapping) else vars(feature)
    if isinstance(names := parts.get("names"), list):
        return list(map(str, names))
    parts = {key_names.folded(key): one for key, one in parts.items()}
    inner = next((key for key in ("feature", *key_names.LABEL, "entity") if key in parts), None)
    return [] if inner is None else _names_in(parts[inner])
