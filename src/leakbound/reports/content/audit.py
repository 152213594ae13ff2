"""Word an audit's headline, its findings on padding, and the kinds of suspect gold."""

from collections import Counter

from leakbound.analysis.audit.result import Audit, Padding
from leakbound.analysis.shared.figures import Estimate
from leakbound.core.wording import counted

_FEW_LABELS = 3
PADDING_COLUMNS = ("by document", "by group", "each group once")
# By the keys of `SuspectGold.counts`.
SUSPECTS = {
    "bare_value": "labelled elsewhere, bare here",
    "conflicting_label": "the same value has another label",
    "cuts_word": "the span cuts a word",
    "stray_whitespace": "the span starts or ends in whitespace",
    "unlabelled_email": "a valid email address has no label",
    "unlabelled_card": "a valid card number has no label",
}


def headline(result: Audit) -> str:
    number = Counter(check.status for check in result.checks.values())
    declared = sum(check.declared and check.status == "met" for check in result.checks.values())
    return (
        f"{counted(result.documents, 'document')}: {number['met']} of {len(result.checks)} checks "
        f"met{f' ({declared} only as declared)' if declared else ''}, "
        f"{number['not_met']} not met, {number['unknown']} unknown."
    )


def padding_sentences(padding: Padding, documents: int) -> list[str]:
    how = "once values are blanked"
    if padding.template_field:
        how = f"named in meta.{padding.template_field}"
    said = [
        f"{counted(documents, 'document')} make {counted(padding.groups, 'distinct group')}"
        f"{f', the largest of {padding.largest_group:,}' if padding.largest_group > 1 else ''}: "
        f"{counted(padding.near_duplicates, 'near-duplicate')} ({padding.identical:,} identical), "
        f"and {counted(padding.templates, 'template')} {how}."
    ]
    if padding.spans:
        labels = padding.labels
        repeats = sorted(labels, key=lambda name: labels[name]["values"] - labels[name]["spans"])
        worst = [
            f"{name} ({counted(labels[name]['values'], 'value')} in {labels[name]['spans']:,})"
            for name in repeats[:_FEW_LABELS]
            if labels[name]["values"] < labels[name]["spans"]
        ]
        said.append(
            f"{counted(padding.spans, 'gold span')} hold "
            f"{counted(padding.values, 'different value')}"
            f"{'; most repeats are in ' + ', '.join(worst) if worst else ''}."
        )
    return said


def padding_rows(result: Audit) -> dict[str, tuple[Estimate, ...]]:
    """Return each metric under `PADDING_COLUMNS`, or nothing if no two documents are alike."""
    padding = result.padding
    if not padding.scores or padding.groups >= result.documents:
        return {}
    return {
        name: (one.by_document, one.by_group, one.once_a_group)
        for name, one in padding.scores.items()
    }
