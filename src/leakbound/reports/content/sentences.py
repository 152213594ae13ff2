"""What a result means, in plain words, for every kind of report."""

from collections.abc import Mapping

from leakbound.analysis.shared.figures import Estimate, Metrics
from leakbound.analysis.shared.signature import Settings
from leakbound.analysis.shared.slicing import Where
from leakbound.analysis.shared.targets import Target
from leakbound.core.metrics import METRIC_TABLE
from leakbound.core.wording import counted
from leakbound.reports.content.numbers import level, percent, percent_range

_ASSUMPTIONS = {
    "guarded": "guarded, over {units}",
    "wilson": "Wilson, assuming that spans fail independently, which overclaims",
    "clopper-pearson": "Clopper-Pearson, assuming that spans fail independently, which overclaims",
    "bootstrap": "bootstrap of {units}, which overclaims when failures are rare",
}


def describe_metric(name: str) -> str:
    """Say what its hits are. A file from a later release may hold a metric unknown to this one."""
    return METRIC_TABLE[name].description if name in METRIC_TABLE else ""


def leaks(row: Metrics) -> int:
    return (row.masked_recall.total or 0) - (row.masked_recall.hits or 0)


def what_leaks(overall: Metrics) -> list[str]:
    """One sentence on spans and one on documents."""
    spans, documents = overall.masked_recall, overall.document_recall
    if spans.value is None or spans.low is None or spans.high is None:
        return ["The gold has no spans, so leaks cannot be measured."]
    total, rate = (
        counted(spans.total or 0, "gold span"),
        percent_range(1 - spans.high, 1 - spans.low),
    )
    if not leaks(overall):
        first = f"None of {total} leaks here; the true rate may be {rate}."
    else:
        verb = "leaks" if leaks(overall) == 1 else "leak"
        first = f"{leaks(overall):,} of {total} {verb}: {percent(1 - spans.value)}, likely {rate}."
    masked = f"{documents.hits:,} of {counted(documents.total or 0, 'document')} with PII"
    only = "Only " if documents.hits and documents.hits != documents.total else ""
    return [first, f"{only}{masked} {'is' if documents.hits == 1 else 'are'} fully masked."]


def worst_first(labels: Mapping[str, Metrics]) -> list[str]:
    """The gold labels, by the share that leaks, then by recall."""
    found = [name for name, row in labels.items() if row.recall.total]

    def rank(name: str) -> tuple[float, float, int, str]:
        row = labels[name]
        return row.masked_recall.value or 0, row.recall.value or 0, -leaks(row), name

    return sorted(found, key=rank)


def interval_note(settings: Settings) -> str:
    units = counted(
        settings.units, f"{settings.cluster} cluster" if settings.cluster else "document"
    )
    return (
        f"{level(settings.confidence)} intervals: "
        f"{_ASSUMPTIONS[settings.interval].format(units=units)}. They hold for more documents "
        "from this source, not for another domain or a much larger kind of document, and not if "
        "you tuned on these or added documents until a target passed."
    )


def target_name(target: Target) -> str:
    if target.at_least is not None:
        return f"{target.metric} >= {target.at_least:g}"
    return f"{target.metric} <= {target.at_most:g}"


def still_needed(figure: Estimate, needed: int | None, documents: int) -> str:
    """Why a verdict is insufficient, and what would settle it."""
    if figure.value is None:
        return "not measured"
    if needed is None:
        return "no practical number of documents would settle it"
    return (
        f"about {counted(needed - documents, 'more document')} ({needed:,} in all) should settle it"
    )


def slice_name(where: Where) -> str:
    return ", ".join("(none)" if value is None else value for value in where.values())
