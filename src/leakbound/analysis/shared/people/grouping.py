"""Group the gold's documents by person, and choose the labels that identify a person."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leakbound.analysis.shared.units import Units, require_whole_documents
from leakbound.core.arrays import Flags, Ints, add_up
from leakbound.core.corpus import Corpus
from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.wording import counted, quoted
from leakbound.inputs.options import Options
from leakbound.labels.resolution import LabelMap

# A label without a class may be a direct identifier, so it is counted as one.
DIRECT_CLASSES = ("direct-identifiers", None)
# What people write for "we do not know who", in lower case and without spaces or punctuation.
_PLACEHOLDERS = frozenset(
    {
        *("", "na", "nan", "nil", "none", "null", "undefined", "unk", "unknown", "unidentified"),
        *("anonymous", "missing", "notavailable", "notapplicable", "tbd", "redacted"),
        *("desconocido", "unbekannt", "不明", "不詳", "匿名", "なし", "未知", "不详", "无"),
    }
)


@dataclass(frozen=True)
class People:
    """Whom each document is about. Flags by label follow the order of `LabelMap.gold`."""

    field: str
    of: Ints  # each document's person
    has_spans: Flags  # by document
    is_direct: Flags  # by label: one readable span of it exposes its person
    combinations: Sequence[Flags]  # each has a row of flags for each of its members
    units: Units  # by document, like any others, but no person is split between two


def people_of(gold: Corpus, labels: LabelMap, units: Units, options: Options) -> People | None:
    """Return the people that `--person` names, or None without that option."""
    if options.person is None:
        if options.together:
            remedy = "Add --person with the meta field that says whom a document is about."
            raise InputError(Fault("--together needs to know the people", remedy))
        return None
    require_whole_documents(
        gold, "--person", "Leave out --person, or give a gold of whole documents."
    )
    has_spans = np.zeros(len(gold), bool)
    for block in gold.blocks:
        has_spans[block.spans.document] = True
    person = _person_of_each(gold, options.person, has_spans)
    units = _units_of_people(person, units, has_spans)
    if (
        options.interval == "bootstrap"
        and units.of is not None
        and len(np.unique(units.of[has_spans])) == 1
    ):
        cause = "the people make one sampling unit, so a bootstrap of them would have no width"
        raise InputError(Fault(cause, "Use the default --interval.", gold.name))
    scored = set(labels.gold if options.only is None else labels.select(options.only))
    is_direct = [name in scored and labels.classes[name] in DIRECT_CLASSES for name in labels.gold]
    return People(
        field=options.person,
        of=person,
        has_spans=has_spans,
        is_direct=np.array(is_direct, bool),
        combinations=[_members(labels, names) for names in options.together],
        units=units,
    )


def _person_of_each(gold: Corpus, field: str, has_spans: Flags) -> Ints:
    if field not in gold.meta.fields:
        raise InputError(unknown_name("--person field", field, gold.meta.fields, gold.name))
    person, values = gold.meta.column(field, exact=True)
    problems = (
        ("is missing from", "Give a person to every document that holds PII.", _is_blank),
        ("is a list in", "Name one person a document, or a group such as a family.", _is_list),
    )
    for problem, remedy, applies in problems:
        # A document without gold spans exposes nobody, whomever it is about.
        bad = np.flatnonzero(np.array(list(map(applies, values)))[person] & has_spans)
        if len(bad):
            cause = (
                f"{quoted(field)} {problem} the meta of {counted(len(bad), 'document')} with gold "
                f"spans, first of {quoted(gold.ids[bad[0]])}"
            )
            raise InputError(Fault(cause, remedy, gold.name))
    # Unknown people who shared an id would count as one, however many of them are exposed.
    is_shared = np.bincount(person[has_spans], minlength=len(values)) > 1
    for code in np.flatnonzero(is_shared).tolist():
        if _is_placeholder(values[code] or ""):
            sharing = np.flatnonzero((person == code) & has_spans)
            cause = (
                f'{quoted(field)} is a placeholder, such as "N/A" or "unknown", in '
                f"{counted(len(sharing), 'document')} with gold spans, first in "
                f"{quoted(gold.ids[sharing[0]])}, so they would count as one person"
            )
            remedy = "Give each an id of its own, or another id if they are really one person."
            raise InputError(Fault(cause, remedy, gold.name))
    return person


def _is_placeholder(value: str) -> bool:
    plain = unicodedata.normalize("NFKC", value).casefold().strip()
    return plain in ("-1", "-1.0") or "".join(filter(str.isalnum, plain)) in _PLACEHOLDERS


def _is_blank(value: str | None) -> bool:
    return value is None or value.strip() in ("", "NaN", "[]")  # pandas writes NaN for no value


def _is_list(value: str | None) -> bool:
    return value is not None and value.startswith("[") and value.endswith("]")


def _members(labels: LabelMap, names: Sequence[str]) -> Flags:
    """Flag the gold labels that each name covers. A name that covers none would never expose."""
    rows = []
    for name in names:
        if not (covered := labels.covered_by(name)):
            raise InputError(unknown_name("gold label in --together,", name, labels.gold))
        rows.append([label in covered for label in labels.gold])
    return np.array(rows, bool)


def _units_of_people(person: Ints, units: Units, has_spans: Flags) -> Units:
    """Make each person a unit, joined with those who share a cluster, and give them a weight."""
    unit = person if units.of is None else _joined(person, units.of, has_spans)[person]
    weights = None
    if units.weights is not None:
        weights = (add_up(person, units.weights, 0) / np.bincount(person))[person]
    return Units(units.field, unit, int(unit.max()) + 1, units.weight, weights)


def _joined(person: Ints, cluster: Ints, has_spans: Flags) -> Ints:
    """Number the sets of people who are linked by documents with PII in the same cluster."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    people = int(person.max()) + 1
    nodes = people + int(cluster.max()) + 1
    ends = person[has_spans], people + cluster[has_spans]
    links = coo_array((np.ones(len(ends[0])), ends), shape=(nodes, nodes))
    joined: Ints = connected_components(links, directed=False)[1][:people].astype(np.int64)
    return joined
