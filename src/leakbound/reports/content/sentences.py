"""Word what several kinds of result share: leaks, targets, warnings and interval notes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from leakbound.analysis.evaluate import Evaluation
from leakbound.analysis.judging import MODEL_JUDGED
from leakbound.analysis.shared.figures import Estimate, Metrics
from leakbound.analysis.shared.signature import ANYTIME, Settings
from leakbound.analysis.shared.slicing import Where
from leakbound.analysis.shared.targets import Target
from leakbound.analysis.shared.units import PASSAGE
from leakbound.analysis.threshold.result import Sweep
from leakbound.core.metrics import METRIC_TABLE
from leakbound.core.release import Release
from leakbound.core.wording import counted, listing
from leakbound.reports.content.doubts import IN_DOUBT, still_leaking
from leakbound.reports.content.numbers import level, percent, percent_range

SYNTHETIC = "Synthetic gold: diagnostic, not a rate for real documents."
_ASSUMPTIONS = {
    "guarded": "guarded, over {units}",
    "wilson": "Wilson, assuming that spans fail independently, which overclaims",
    "clopper-pearson": "Clopper-Pearson, assuming that spans fail independently, which overclaims",
    "bootstrap": "bootstrap of {units}, which overclaims when failures are rare",
}


def describe_metric(name: str) -> str:
    """Say what a metric counts. A file from a later release may hold an unknown metric."""
    return METRIC_TABLE[name].description if name in METRIC_TABLE else ""


def leaks(row: Metrics) -> int:
    return (row.masked_recall.total or 0) - (row.masked_recall.hits or 0)


def what_leaks(overall: Metrics) -> list[str]:
    """Say how much leaks, in one sentence on spans and one on documents."""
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
    if not documents.total:  # no document with PII was read whole
        return [first]
    masked = f"{documents.hits:,} of {counted(documents.total or 0, 'document')} with PII"
    only = "Only " if documents.hits and documents.hits != documents.total else ""
    return [first, f"{only}{masked} {'is' if documents.hits == 1 else 'are'} fully masked."]


def who_is_exposed(overall: Metrics) -> list[str]:
    """Say how many people the leaks expose, if people were counted."""
    people = overall.person_recall
    if people is None or people.value is None or people.low is None or people.high is None:
        return []
    total, exposed = people.total or 0, (people.total or 0) - (people.hits or 0)
    among, rate = counted(total, "person", "people"), percent_range(1 - people.high, 1 - people.low)
    said = f"None of {among} is exposed; the true rate may be {rate}."
    if exposed:
        verb = "is" if exposed == 1 else "are"
        said = f"{exposed:,} of {among} {verb} exposed: {percent(1 - people.value)}, likely {rate}."
    return [f"{said} This covers only the documents in the gold."]


def release_lines(release: Release | None) -> list[str]:
    return [f"Release {release.name}, measured on {release.day}."] if release else []


def worst_first(labels: Mapping[str, Metrics]) -> list[str]:
    """Sort the gold labels by the share that leaks, then by recall."""
    found = [name for name, row in labels.items() if row.recall.total]

    def rank(name: str) -> tuple[float, float, int, str]:
        row = labels[name]
        return row.masked_recall.value or 0, row.recall.value or 0, -leaks(row), name

    return sorted(found, key=rank)


def warnings(settings: Settings, synthetic: bool) -> list[str]:
    """Return what a reader must know before trusting the figures."""
    said = [SYNTHETIC] if synthetic else []
    if settings.match == MODEL_JUDGED:
        said.append("Model-judged: a language model decided the inexact matches.")
    if "weight" in settings.options:
        said.append("Weighted: shares are for the population, counts as sampled.")
    if isinstance(unmeasured := settings.options.get("unmeasured"), float) and unmeasured:
        said.append(f"Unmeasured: {percent(unmeasured)} of the text is in far longer documents.")
    if is_review(settings):
        said.append("Reviewed passages: this gold leans towards the detector that was shown.")
    return said


def renamed_labels(mapping: Mapping[str, list[str]]) -> list[tuple[str, list[str]]]:
    """Pair each label that others were read as with those other labels."""
    sources = defaultdict(list)
    for predicted, targets in mapping.items():
        if targets and targets != [predicted]:
            sources[" | ".join(targets)].append(predicted)
    return sorted(sources.items())


def is_review(settings: Settings) -> bool:
    """Say whether the gold was a review's, whose passages are counted in place of documents."""
    return settings.interval == ANYTIME


def size_heading(settings: Settings) -> str:
    """Name what the sizes in a table's column count."""
    return "passages" if is_review(settings) else "docs"


def sample_size(settings: Settings) -> str:
    """Count the independent units, as in `200 documents` or `12 patient clusters`."""
    unit = f"{settings.cluster} cluster" if settings.cluster else "document"
    if is_review(settings) and settings.cluster in (PASSAGE, "document"):
        unit = settings.cluster
    return counted(settings.units, unit)


def interval_note(settings: Settings) -> str:
    """Say how the intervals were computed, and when they hold."""
    if is_review(settings):
        scope = "the reviewed corpus" if settings.cluster == PASSAGE else "this source"
        return (
            f"{level(settings.confidence)} intervals: guarded, over {sample_size(settings)}, and "
            f"adjusted for what the reviewers miss. They hold for {scope} whenever the review "
            "was stopped, but not if you tuned on these passages."
        )
    method = _ASSUMPTIONS[settings.interval].format(units=sample_size(settings))
    return (
        f"{level(settings.confidence)} intervals: {method}. They hold for more documents "
        "from this source, not for another domain or a much larger kind of document, and not if "
        "you tuned on these or added documents until a target passed."
    )


def inequality(at_least: float | None, at_most: float | None) -> str:
    return f">= {at_least:g}" if at_least is not None else f"<= {at_most:g}"


def target_name(target: Target) -> str:
    return f"{target.metric} {inequality(target.at_least, target.at_most)}"


def target_sentence(result: Evaluation, target: Target) -> str:
    """Name a target, with why it is insufficient, or what still leaks if it is met on recall."""
    said, figure = target_name(target), result.overall[target.metric]
    if target.doubted:
        said += f"; {IN_DOUBT}"
    elif target.verdict == "insufficient":
        said += f"; {needed_by(result, figure, target.documents_needed)}"
    if target.metric == "recall" and target.verdict == "pass":
        said += f". {still_leaking(result.overall.masked_recall).capitalize()}"
    return f"{said}."


def macro_notes(result: Evaluation, metrics: Iterable[str], most: int) -> list[str]:
    """Name the gold labels that the macro averages of these metrics leave out."""
    by_labels = defaultdict(list)
    for metric in metrics:
        if left_out := result.macro_left_out.get(metric):
            by_labels[tuple(left_out)].append(metric)
    notes = []
    for left_out_labels, names in by_labels.items():
        used = result.macro[names[0]].labels or 0
        notes.append(
            f"Macro {listing(names)} averages {used:,} of "
            f"{counted(used + len(left_out_labels), 'gold label')}. It leaves out "
            f"{listing(left_out_labels, most)}, where it is not measured."
        )
    return notes


def needed_by(result: Evaluation | Sweep, figure: Estimate, needed: int | None) -> str:
    if is_review(result.settings):
        return still_needed(figure, needed, result.inputs["gold"]["passages"], PASSAGE)
    if needed is None and figure.value is not None and result.settings.options.get("unmeasured"):
        return "more documents of these lengths would not settle it, as longer ones are unmeasured"
    return still_needed(figure, needed, result.documents)


def still_needed(figure: Estimate, needed: int | None, size: int, unit: str = "document") -> str:
    """Say why a verdict is insufficient, and what would settle it."""
    if figure.value is None:
        return "not measured"
    if needed is None:
        return f"no practical number of {unit}s would settle it"
    return f"about {counted(needed - size, f'more {unit}')} ({needed:,} in all) should settle it"


def slice_name(where: Where) -> str:
    return ", ".join("(none)" if value is None else value for value in where.values())


def spaced(name: str) -> str:
    return name.replace("_", " ")
