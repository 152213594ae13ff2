"""Work out a review's figures from its counts: overall, by label, and for the corpus's source."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from leakbound.analysis.shared.figures import Estimate, number
from leakbound.core.arrays import Floats
from leakbound.formats.files.review_records import Mask, ReviewedPassage
from leakbound.inputs.review_counts import ReviewCounts, checks_of
from leakbound.labels.resolution import resolve
from leakbound.reviewing.labels import are_related
from leakbound.reviewing.result import ReviewFigures
from leakbound.reviewing.standing import Standing
from leakbound.stats.amounts import mean_bounds
from leakbound.stats.intervals import Bounds
from leakbound.stats.reviews import (
    Checks,
    catch_rate,
    miss_factor,
    seen_bounds,
)
from leakbound.stats.sequences import anytime_confidence
from leakbound.stats.sums import Sums


def estimate(found: Bounds, hits: Floats | float, total: Floats | float) -> Estimate:
    value, low, high = map(number, found)
    return Estimate(value, low, high, int(hits), int(total))


def catch_estimate(checks: Checks, level: Floats) -> Estimate:
    found = catch_rate(checks, float(level))
    if np.isnan(found.value):
        return Estimate(None, None, None, int(checks.caught), int(checks.planted))
    return estimate(found, checks.caught, checks.planted)


def figures_of(
    now: Standing, counts: ReviewCounts, doubtful: Floats | float = 0.0
) -> ReviewFigures:
    """`doubtful` counts, by passage, leaks that lower the bound but are listed elsewhere."""
    (sums, checks), level = counts.work, counts.level(now.confidence)
    seen = seen_bounds(sums, level, complete=now.complete)
    worst = counts.replacing(spans=counts["spans"] + doubtful)
    low = np.minimum(worst.bounds(now.confidence, complete=now.complete).low, seen.low)
    return ReviewFigures(
        masked_recall=estimate(seen._replace(low=low), sums.k, sums.m),
        unadjusted_masked_recall=estimate(seen, sums.k, sums.m),
        leaks=int(sums.m - sums.k),
        leaks_per_1000_documents=_leaks_per_1000_documents(now, counts),
        catch_rate=catch_estimate(checks, level),
    )


def over_masking(now: Standing) -> Estimate:
    sums = Sums.of(now.counts["over_masked"], now.counts["other"])
    level = anytime_confidence(np.asarray(len(now.counts), float), now.confidence)
    return estimate(seen_bounds(sums, level, complete=now.complete), sums.k, sums.m)


def label_figures(now: Standing, passages: Sequence[ReviewedPassage]) -> dict[str, ReviewFigures]:
    """A label's plants are those whose detector's label fits it, caught or not."""
    spellings = Counter(mark.label for one in passages for mark in one.marks)
    detected = sorted({mask.label for one in passages for mask in one.first.masks})
    labels = resolve(spellings, detected, "auto")
    row_of = dict(zip(spellings, labels.codes(spellings, labels.gold), strict=True))
    fitting = {labels.key(name): rows for name, rows in labels.compatible.items()}
    rows_of = {name: labels.codes(fitting[labels.key(name)], labels.gold) for name in detected}
    masked, spans = np.zeros((2, len(labels.gold), len(passages)))
    checks: list[dict[int, tuple[int, ...]]] = [{} for _ in labels.gold]
    for at, passage in enumerate(passages):
        for mark in passage.marks:
            masked[row_of[mark.label], at] += mark.masked
            spans[row_of[mark.label], at] += 1
        by_row: dict[int, list[Mask]] = {}
        for mask in passage.first.masks:
            for row in rows_of[mask.label]:
                by_row.setdefault(row, []).append(mask)
        for row, masks in by_row.items():
            checks[row][at] = checks_of(passage, masks)
    # Leaks that were filed under PERSON, where nothing is masked, may well be PATIENT_NAME's.
    strays = [row for row in range(len(labels.gold)) if not masked[row].any()]
    found = {}
    for row, name in enumerate(labels.gold):
        columns = np.zeros((len(Checks._fields), len(passages)))
        for at, numbers in checks[row].items():
            columns[:, at] = numbers
        own = dict(zip(Checks._fields, columns, strict=True))
        counts = now.counts.replacing(masked=masked[row], spans=spans[row], **own)
        related = [one for one in strays if one != row and are_related(name, labels.gold[one])]
        found[name] = figures_of(now, counts, spans[related].sum(axis=0))
    return dict(sorted(found.items(), key=lambda pair: -pair[1].leaks))


def source_estimate(now: Standing, passages: Sequence[ReviewedPassage]) -> Estimate:
    """Bound masked recall on more documents like these, with the document as the unit."""
    places = (one.place for one in passages)
    documents = [one.number if one.record is None else one.record for one in places]
    value, low, high = now.counts.clustered_bounds(np.array(documents, int), now.confidence)
    found = Bounds(value, np.minimum(low, now.bounds.low), high)
    return estimate(found, now.counts["masked"].sum(), now.counts["spans"].sum())


def _leaks_per_1000_documents(now: Standing, counts: ReviewCounts) -> Estimate:
    if not len(counts):
        return Estimate(None, None, None)
    leaks, corpus = counts["spans"] - counts["masked"], now.ledger.setup.corpus
    level = float(counts.level(now.confidence))
    # The extra passage that the interval allows for is a typical one in which everything leaks.
    typical = np.square(counts["spans"]).sum() / max(counts["spans"].sum(), 1)
    seen = mean_bounds(Sums.of(leaks, np.ones(len(leaks))), max(typical, 1), level)
    scale = 1000 * corpus.passages / (corpus.records or corpus.documents)
    value, high = float(seen.value), float(seen.high)
    low = value if now.complete else float(seen.low)
    parts = list(counts.by_reviewer().values())
    factors, reaches = np.array([miss_factor(own.checks, level) for own in parts]).T
    if np.isinf(factors).any():
        return Estimate(value * scale, low * scale, None)
    # As for masked recall, the two uncertainties are joined as the logs of their ratios.
    sizes = [len(own) for own in parts]
    factor, most = (np.average(one, weights=sizes) for one in (factors, factors * np.exp(reaches)))
    middle = min(value + 0.5 / len(counts), high)
    adjusted = middle * factor * np.exp(np.hypot(np.log(high / middle), np.log(most / factor)))
    return Estimate(value * scale, low * scale, max(high, float(adjusted)) * scale)
