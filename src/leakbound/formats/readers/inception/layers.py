"""Choose the annotation layer that holds the spans, and the feature that holds their labels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from leakbound.core.wording import listing, quoted
from leakbound.formats import key_names, limits
from leakbound.formats.readers.choosing import choose_one, columns_flag, named
from leakbound.formats.readers.inception.projects import identify
from leakbound.formats.records import MalformedError, RawSpan, Reading, Record

# Layers that describe the document, its tokens or its grammar.
_STRUCTURE = re.compile(
    r"uima\.|org\.apache\.uima\.|org\.dkpro\.core\.api\.(pdf|xml)\.|.*\.DocumentAnnotation$"
    r"|de\.tudarmstadt\.ukp\.(clarin|inception)\."
    r"|de\.tudarmstadt\.ukp\.dkpro\.core\.api\.(?!ner\.|semantics\.|coref\.)"
    r"|(Token|Sentence|Paragraph|Lemma|POS|POS_\w+|MorphologicalFeatures|Dependency|ROOT"
    r"|DocumentAnnotation|DocumentMetaData|TagsetDescription|CASMetadata)$"
)
_NAMED_ENTITIES = "de.tudarmstadt.ukp.dkpro.core.api.ner.type."
_LABEL_FEATURES = (
    "value",
    "kind",
    "label",
    "labels",
    "type",
    "category",
    "tag",
    "class",
    "referencetype",
)
# These hold free text or links, which must not be printed as labels.
_NOT_A_LABEL = re.compile(r"comment|note|remark|identifier|text|surface|inception_internal|_score")


class Annotation(NamedTuple):
    layer: str  # its full name, such as webanno.custom.PHI
    begin: int  # in UTF-16 units, as Java counts
    end: int
    features: Mapping[str, Sequence[str]]  # those that are set; a feature may have several values


def document(text: str, annotations: Iterable[Annotation], reading: Reading) -> Record:
    """Build the record of the one document that a file holds."""
    layers: dict[str, list[Annotation]] = defaultdict(list)
    for one in annotations:
        if one.layer.startswith(_NAMED_ENTITIES):  # Person and others are kinds of NamedEntity
            layers["NamedEntity"].append(one)
        elif not _STRUCTURE.match(one.layer) or named(reading, "spans"):
            layers[_short(one.layer)].append(one)
    chosen = [] if reading.texts_only else _chosen_layers(layers, reading)
    spans = [span for name in chosen for span in _spans(layers[name], reading)]
    limits.check_spans(len(spans), reading.source.name)
    record = Record(None, text, spans, {}, reading.source.name, None, countings=("utf16",))
    identify(record, reading)
    return record


def _short(layer: str) -> str:
    return layer.rpartition(".")[2]


def _chosen_layers(layers: Mapping[str, list[Annotation]], reading: Reading) -> list[str]:
    parent = reading.source.cache.get("parent")
    # The files of a folder must agree, though each may use only some of the layers.
    in_input: set[str] = set() if parent is None else parent.cache.setdefault("layers", set())
    in_input.update(layers)
    if (wanted := named(reading, "spans")) is None:
        if len(in_input) > 1 and layers:
            error = choose_one(reading, "several layers hold spans", "spans", sorted(in_input))
            raise MalformedError(error.cause, f"{error.remedy} Join several with +.")
        return list(layers)
    names = {_short(name) for name in wanted.split("+")}
    absent = names - set(map(key_names.folded, in_input))
    is_last = parent is None or reading.source is parent.cache["documents"][-1]
    if absent and is_last and in_input:
        cause = f"no span is in the layer {listing(map(quoted, sorted(absent)))}, only in"
        raise choose_one(reading, cause, "spans", sorted(in_input))
    return [name for name in layers if key_names.folded(name) in names]


def _spans(annotations: list[Annotation], reading: Reading) -> list[RawSpan]:
    feature = _label_feature(annotations, reading)
    spans = []
    for one in annotations:
        labels = one.features.get(feature or "")
        if one.begin == one.end:
            reading.tally(f"Passed over {{}} of the {reading.subject} with no width.", "span")
            continue
        notice = f"The {reading.subject} has {{}} with no label, read under the layer's name."
        reading.tally(notice, "span", not labels and feature is not None)
        spans += [RawSpan(one.begin, one.end, name) for name in labels or [_short(one.layer)]]
    return spans


def _label_feature(annotations: list[Annotation], reading: Reading) -> str | None:
    features = {name for one in annotations for name in one.features}
    if (wanted := named(reading, "label")) is not None:
        return next((name for name in features if key_names.folded(name) == wanted), wanted)
    usual = [name for name in sorted(features) if name.lower() in _LABEL_FEATURES]
    likely = usual or [
        name
        for name in sorted(features)
        if not _NOT_A_LABEL.search(name.lower())
        and any(_is_word(value) for one in annotations for value in one.features.get(name, ()))
    ]
    if len(likely) > 1:
        raise choose_one(reading, "several features could hold the label", "label", likely)
    if likely and not usual:
        notice = f"The labels of the {reading.subject} are its feature {quoted(likely[0])}"
        reading.notices.append(f"{notice}; {columns_flag(reading)} label=FEATURE reads another.")
    return next(iter(likely), None)


def _is_word(value: str) -> bool:
    """XMI writes numbers, truth values and links to other annotations as strings too."""
    return value not in ("true", "false") and any(map(str.isalpha, value))
