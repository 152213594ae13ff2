"""Choose the sampling unit of the intervals: the document, or a cluster such as a template."""

import re
from typing import NamedTuple

import numpy as np

from leakbound.analysis.shared.population import population_notices, unmeasured_share
from leakbound.analysis.shared.text_hashes import block_lines
from leakbound.analysis.shared.weights import effective_documents, sampling_weights
from leakbound.core.arrays import Flags, Floats, Ints
from leakbound.core.columns.read_text import Passages
from leakbound.core.corpus import Corpus
from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.wording import counted, printable, quoted

PASSAGE = "passage"
_GENERATOR = "leakbound-synth"
_TEMPLATE_LIKE = re.compile(
    "templat|tmpl|^tpl|skeleton|pattern.?id|テンプレート|模板|plantilla", re.I
)
_JOBS_FOR_A_REVIEW = (
    "Use evaluate, compare, errors or threshold; leakbound review shows what is left."
)


class Units(NamedTuple):
    field: str | None
    of: Ints | None  # each document's unit; None when every document is its own unit
    number: int
    weight: str | None = None  # the field that `weights` come from
    weights: Floats | None = None  # each document's weight; None when all are equal
    unmeasured: float = 0.0  # the share of the population's text that the gold cannot speak for


def units_of(gold: Corpus, cluster: str | None, weight: str | None = None) -> Units:
    if gold.passages is not None:
        return _passage_units(gold, gold.passages, cluster)
    field, weights = sampling_weights(gold, weight)
    units = _clusters(gold, cluster)
    return units._replace(weight=field, weights=weights, unmeasured=unmeasured_share(gold))


def require_whole_documents(gold: Corpus, job: str, remedy: str = _JOBS_FOR_A_REVIEW) -> None:
    """Refuse a review's gold for a job that cannot allow for what its reviewers missed."""
    if gold.passages is not None:
        cause = f"{job} needs labelled documents, and a review holds only passages"
        raise InputError(Fault(cause, remedy, gold.name))


def _passage_units(gold: Corpus, passages: Passages, cluster: str | None) -> Units:
    """In a review's gold the passage is the unit, and every passage had the same chance."""
    if cluster is None:
        return Units(PASSAGE, None, len(passages.document))
    if cluster == "document" and cluster not in gold.meta.fields:
        # The texts of one chat or ticket are one document, as in the review's own result.
        record = gold.meta.records(gold.ids)
        of = passages.document if record is None else gold.by_owner(record)
        return Units(cluster, of, int(of.max()) + 1)
    units = _clusters(gold, cluster)
    return units._replace(of=None if units.of is None else gold.by_owner(units.of))


def _clusters(gold: Corpus, cluster: str | None) -> Units:
    if cluster is None and (record := gold.meta.records(gold.ids)) is not None:
        return Units("record", record, int(record.max()) + 1)  # such as the messages of one chat
    if cluster is None:
        return _by_template(gold)
    if cluster == "template" and cluster not in gold.meta.fields:
        hashes = np.concatenate([line.templates() for line in block_lines(gold)])
        distinct, of = np.unique(hashes, return_inverse=True)
        return Units(cluster, of, len(distinct))
    if cluster not in gold.meta.fields:
        known = dict.fromkeys([*gold.meta.fields, "template"])
        raise InputError(unknown_name("--cluster field", cluster, known, gold.name))
    codes, values = gold.meta.column(cluster, exact=True)
    if values[-1] is None:
        missing = np.flatnonzero(codes == len(values) - 1)
        cause = (
            f"{quoted(cluster)} is missing from the meta of {counted(len(missing), 'document')}, "
            f"first of {quoted(gold.ids[missing[0]])}"
        )
        raise InputError(Fault(cause, "Give every document a cluster.", gold.name))
    return Units(cluster, codes, len(values))


def is_synthetic(gold: Corpus) -> bool:
    return bool(_has_meta_value(gold, "synthetic", "true").any())


def unit_notices(gold: Corpus, units: Units) -> list[str]:
    notices = population_notices(gold, units.unmeasured)
    if is_synthetic(gold):
        notices.append(
            "The gold is synthetic: these figures are diagnostic, not a rate for real documents."
        )
    if units.weights is not None:
        notices.append(
            f"Documents are weighted by {quoted(units.weight)}, so shares stand for the population "
            "that they were drawn from, while hits and totals are plain counts of the sample. The "
            f"{len(gold):,} documents weigh like {effective_documents(units.weights):,.0f} equal "
            "ones. --weight none ignores the weights."
        )
    if units.field == "template" and units.field not in gold.meta.fields:
        notices.append(
            f"With gold spans and digits blanked, {counted(len(gold), 'document')} come from "
            f"{counted(units.number, 'template')}; each is one sampling unit."
        )
    if units.field is not None:
        return notices
    for field in gold.meta.fields:
        from_conll = field == "document" and "scheme" in gold.provenance
        if _TEMPLATE_LIKE.search(field) or from_conll:
            values = len(gold.meta.column(field)[1])
            if values < len(gold):
                notices.append(
                    f"The {len(gold):,} documents share {counted(values, 'value')} of "
                    f"{quoted(field)}. Those that share one tend to fail together, so the "
                    f"intervals may be too narrow: try --cluster {printable(field)}."
                )
    return notices


def _by_template(gold: Corpus) -> Units:
    """Cluster generated documents by template, so that repeats do not narrow an interval."""
    generated = _has_meta_value(gold, "generator", _GENERATOR)
    if not generated.any() or "template" not in gold.meta.fields:
        return Units(None, None, len(gold))
    codes, values = gold.meta.column("template", exact=True)
    own_unit = len(values) + np.arange(len(gold))
    distinct, of = np.unique(np.where(generated, codes, own_unit), return_inverse=True)
    return Units("template", of, len(distinct))


def _has_meta_value(gold: Corpus, field: str, value: str) -> Flags:
    if field not in gold.meta.fields:
        return np.zeros(len(gold), bool)
    codes, values = gold.meta.column(field)
    return np.array([one is not None and one.lower() == value for one in values])[codes]
