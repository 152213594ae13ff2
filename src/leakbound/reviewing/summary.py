"""Assemble a review's result, with its notices and what it lets the user claim."""

import math
from collections.abc import Sequence

import msgspec

from leakbound.analysis.doubts.results import withheld
from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.signature import Settings, signature_of
from leakbound.analysis.shared.targets import Judgement, Target
from leakbound.core.doubts import standing
from leakbound.core.wording import counted, listing
from leakbound.formats.files.review_records import ReviewedPassage
from leakbound.reviewing import figures
from leakbound.reviewing.ledger import Ledger
from leakbound.reviewing.result import Reviewer, ReviewFigures, ReviewResult
from leakbound.reviewing.standing import Standing
from leakbound.stats.verdicts import judge


def result_of(ledger: Ledger) -> ReviewResult:
    now, stored, setup = Standing(ledger), ledger.stored(), ledger.setup
    passages = stored.counted
    overall = figures.figures_of(now, now.counts)
    overall = msgspec.structs.replace(overall, over_masking=figures.over_masking(now))
    labels, source = figures.label_figures(now, passages), figures.source_estimate(now, passages)
    settings, detector = _settings(now), setup.detector
    removed = sum(len(one.removed_leaks) for one in ledger.passages.values())
    unanswered = sum(len(one.questions) for one in passages)
    may_claim, may_not_claim = _claims(now, overall.masked_recall, source)
    return ReviewResult(
        signature=signature_of(settings, "reviewed"),
        settings=settings,
        inputs={
            "corpus": {"sha256": setup.corpus.sha256},
            "review": {"sha256": stored.sha256},
            "predictions": {"sha256": detector.sha256, "identity": detector.identity},
            "suggesters": [{"sha256": s.sha256, "identity": s.identity} for s in setup.suggesters],
        },
        documents=setup.corpus.records or setup.corpus.documents,
        synthetic=setup.corpus.synthetic,
        verdict=now.verdict,
        targets=_targets(now, labels),
        doubts=now.doubts,
        passages=len(passages),
        corpus_passages=setup.corpus.passages,
        held_back=len(ledger.passages) - len(passages),
        passages_needed=now.passages_needed,
        characters=sum(one.place.end - one.place.start for one in passages),
        seconds=round(sum(one.seconds for one in ledger.passages.values()), 3),
        overall=overall,
        source_masked_recall=source,
        labels=labels,
        reviewers=_reviewers(now, passages),
        removed_leaks=removed,
        open_questions=unanswered,
        may_claim=may_claim,
        may_not_claim=may_not_claim,
        notices=[*setup.notices, *now.hints(), *_notices(now, passages, removed, unanswered)],
    )


def _settings(now: Standing) -> Settings:
    setup = now.ledger.setup
    only = {} if setup.only is None else {"only": list(setup.only)}
    return Settings(
        match="masked",
        iou=None,
        labels="auto",
        interval="guarded",
        confidence=setup.confidence,
        cluster="passage",
        units=len(now.counts),
        options={"anytime": True, "seed": setup.seed, **only},
    )


def _targets(now: Standing, labels: dict[str, ReviewFigures]) -> list[Target]:
    if (floor := now.floor) is None or now.by_bounds is None:
        return []

    def judged(figure: Estimate) -> Judgement:
        return Judgement(judge(figure.low, figure.high, floor, at_least=True), None)

    by_label = {name: judged(one.masked_recall) for name, one in labels.items()}
    target = Target(
        metric="masked_recall",
        at_least=floor,
        verdict=now.by_bounds,
        documents_needed=None,
        labels=by_label,
    )
    return [withheld(target) if standing(now.doubts) else target]


def _reviewers(now: Standing, passages: Sequence[ReviewedPassage]) -> list[Reviewer]:
    level = now.counts.level(now.confidence)
    return [
        Reviewer(
            name=name,
            passages=len(own),
            seconds=round(sum(one.seconds for one in passages if one.reviewer == name), 3),
            leaks=int((own["spans"] - own["masked"]).sum()),
            removed_leaks=int(own["removed"].sum()),
            planted=int(own.checks.planted),
            caught=int(own.checks.caught),
            shown=int(own.checks.shown),
            kept=int(own.checks.kept),
            catch_rate=figures.catch_estimate(own.checks, level),
        )
        for name, own in now.counts.by_reviewer().items()
    ]


def _claims(now: Standing, recall: Estimate, source: Estimate) -> tuple[list[str], list[str]]:
    only = now.ledger.setup.only
    pii = "the PII" if only is None else f"the PII of these kinds ({listing(only, 12)})"
    confidence = f"With {round(100 * now.confidence, 8):.10g}% confidence"
    may, may_not, accepted = [], [], now.ledger.setup.accept
    # A claim must not rest on what would raise a doubt, even where no floor is set.
    cautious = (low for code, low in now.cautious_lows.items() if code not in accepted)
    low = min([recall.low or 0, *cautious])
    if now.verdict == "fail":
        may.append(f"The detector masks less than {now.floor:g} of {pii} in this corpus.")
    elif low and not standing(now.doubts):
        may.append(
            f"{confidence}, the detector masks at least {_rounded_down(low)} of {pii} in "
            "this corpus, allowing for the leaks that the reviewers miss."
        )
        if source.low:
            least = _rounded_down(min(source.low, low))
            may.append(f"On more documents from the same source, it masks at least {least}.")
    if now.floor is not None and now.verdict != "pass":
        may_not.append(f"That masked_recall is at least {now.floor:g}.")
    may_not += [
        "Anything about whole documents, such as how many are free of leaks.",
        "Anything about another source of documents, or about PII that the reviewers do not know "
        "to look for. Real leaks may be harder to see than planted ones.",
    ]
    return may, may_not


def _rounded_down(share: float) -> str:
    return f"{math.floor(round(1000 * share, 9)) / 1000:.3f}"


def _notices(
    now: Standing, passages: Sequence[ReviewedPassage], removed: int, unanswered: int
) -> list[str]:
    setup, again = now.ledger.setup, sum(one.is_second_reading for one in passages)
    floors = ", then ".join(f"{floor:g}" for floor in setup.floors)
    applies = {
        "The corpus is synthetic: these figures are diagnostic, not a rate for real documents.": (
            setup.corpus.synthetic
        ),
        f"Later edits took off {counted(removed, 'leak')} that had been marked.": removed,
        f"Left without a reply: {counted(unanswered, 'question')}, counted as not PII.": unanswered,
        f"A second reviewer read {counted(again, 'passage')} again, as the first had caught too "
        "few planted leaks to be measured.": again,
        f"The floor was changed during the review ({floors}). The bound does not depend on it.": (
            len(setup.floors) > 1
        ),
    }
    return [notice for notice, holds in applies.items() if holds]
