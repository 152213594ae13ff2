"""Count a test set's duplicate documents, templates and values, and their effect on the scores."""

import numpy as np

from leakbound.analysis.audit.result import PaddedScore, Padding
from leakbound.analysis.audit.sketch import join_groups, near_duplicate_groups
from leakbound.analysis.audit.subject import METRICS, Subject
from leakbound.analysis.shared.units import Units
from leakbound.core.arrays import Ints, order_by


def padding(subject: Subject) -> Padding:
    sketch, documents = subject.sketch, len(subject.gold)
    near = join_groups(near_duplicate_groups(sketch.signatures), sketch.documents)
    template_field, template = _templates(subject)
    group = join_groups(near, sketch.templates, template)
    near_duplicates = documents - len(np.unique(near))
    templates, values = len(np.unique(template)), len(np.unique(sketch.values))
    steps = {
        "Keep one document of each set of near-duplicates.": near_duplicates > 0,
        "Evaluate with --cluster template, so that a repeated template narrows no interval.": (
            templates < documents and subject.units.field != "template"
        ),
        "Give PREDICTIONS to see the score with each group counted once.": (
            subject.predictions is None and group.max() + 1 < documents
        ),
    }
    return Padding(
        near_duplicates=near_duplicates,
        identical=documents - len(np.unique(sketch.documents)),
        templates=templates,
        template_field=template_field,
        groups=int(group.max()) + 1,
        largest_group=int(np.bincount(group).max()),
        spans=len(sketch.values),
        values=values,
        repeated_values=len(sketch.values) - values,
        labels=_values_by_label(subject),
        scores={} if subject.predictions is None else _scores(subject, group),
        next_step=" ".join(step for step, applies in steps.items() if applies) or None,
    )


def _templates(subject: Subject) -> tuple[str | None, Ints]:
    """Return the template field, if any, and each document's template, named or else derived."""
    meta, derived = subject.gold.meta, np.unique(subject.sketch.templates, return_inverse=True)[1]
    if "template" not in meta.fields:
        return None, derived
    codes, names = meta.column("template")
    is_named = np.array([name is not None for name in names])[codes]
    return "template", np.where(is_named, codes, len(names) + derived)


def _values_by_label(subject: Subject) -> dict[str, dict[str, int]]:
    label = subject.spans.label
    ends = np.cumsum(np.bincount(label, minlength=len(subject.labels)))
    found = {}
    by_label = np.split(subject.sketch.values[order_by(label)], ends)
    for name, values in zip(subject.labels, by_label, strict=False):
        uses = np.unique(values, return_counts=True)[1]
        commonest = int(uses.max(initial=0))
        found[name] = {"spans": len(values), "values": len(uses), "commonest": commonest}
    return found


def _scores(subject: Subject, group: Ints) -> dict[str, PaddedScore]:
    """Score each metric by document, by group of duplicates, and with each group counted once."""
    units, sizes = subject.units, np.bincount(group)
    weights = np.ones(len(group)) if units.weights is None else units.weights
    unit = group if units.of is None else join_groups(group, units.of)
    by_document = Units(None, None, len(group), weights=weights)
    by_group = Units("group", unit, int(unit.max()) + 1, weights=weights)
    once = by_group._replace(weights=weights / sizes[group])
    return {
        metric: PaddedScore(
            *(subject.estimate(metric, one) for one in (by_document, by_group, once))
        )
        for metric in METRICS
    }
