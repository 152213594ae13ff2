"""Word a review's result: what leaks, how well the reviewers saw it, and the verdict."""

from leakbound.analysis.shared.figures import Estimate
from leakbound.core.wording import counted
from leakbound.reports.content.numbers import interval, level, percent, share
from leakbound.reviewing.result import ReviewResult


def what_leaks(result: ReviewResult) -> list[str]:
    overall, recall = result.overall, result.overall.masked_recall
    passages = f"{result.passages:,} of {counted(result.corpus_passages, 'passage')}"
    if recall.value is None:
        return [f"No PII has been marked so far, after {passages}."]
    verb = "leaks" if overall.leaks == 1 else "leak"
    return [
        f"{overall.leaks:,} of {counted(recall.total or 0, 'marked span')} {verb} "
        f"({percent(1 - recall.value)}), after {passages}.",
        f"That is about {amount(overall.leaks_per_1000_documents.value)} leaks per 1,000 documents "
        f"({amount_range(overall.leaks_per_1000_documents)}).",
    ]


def goal(result: ReviewResult) -> str:
    return "".join(f"{target.metric} >= {target.at_least:g}" for target in result.targets)


def verdict_words(result: ReviewResult) -> str:
    """Return what follows the verdict: the floor, the adjusted interval, and what is left to do."""
    recall, floor = result.overall.masked_recall, result.targets[0].at_least or 0
    words = goal(result)
    if recall.low is not None:
        words += f"; the adjusted interval is {interval(recall.low, recall.high)}"
    if result.verdict != "insufficient":
        return f"{words}."
    if recall.low is not None and recall.low >= floor:
        return f"{words}, but a doubt stands."
    if result.passages == result.corpus_passages:
        return f"{words}, and no passage is left to review."
    if result.passages_needed is None:
        return f"{words}. Review more passages."
    more = max(result.passages_needed - result.passages - result.held_back, 1)
    return f"{words}. About {counted(more, 'more passage')} should settle it."


def effort(result: ReviewResult) -> str:
    people = counted(len(result.reviewers), "reviewer")
    return (
        f"{people} read {counted(result.characters, 'character')} in {duration(result.seconds)}, "
        f"from a corpus of {counted(result.documents, 'document')}."
    )


def method_note(result: ReviewResult) -> str:
    return (
        f"The {level(result.settings.confidence)} intervals hold whenever the review stops. About "
        "one mask in ten was left off as a planted leak. The catch rate is the share of those "
        "that were caught, over the share of the other masks that were kept. By it, the lower "
        "bound allows for the leaks that each reviewer missed and the false masks that they left."
    )


def checks(result: ReviewResult) -> str:
    """Give the two shares whose ratio is the catch rate."""
    caught, planted, kept, shown = (
        sum(getattr(one, name) for one in result.reviewers)
        for name in ("caught", "planted", "kept", "shown")
    )
    return f"caught {caught:,}/{planted:,}, kept {kept:,}/{shown:,}"


def figure_rows(result: ReviewResult) -> list[tuple[str, Estimate, str]]:
    """Return the name, estimate and description of each overall share."""
    overall = result.overall
    recall, caught = overall.masked_recall, overall.catch_rate
    rows = [
        ("masked_recall", recall, f"{recall.hits:,}/{recall.total:,} masked; adjusted"),
        ("  unadjusted", overall.unadjusted_masked_recall, "if reviewers missed nothing"),
        ("  on more documents", result.source_masked_recall, "from the same source; adjusted"),
        ("catch rate", caught, checks(result)),
    ]
    if overall.over_masking is not None:
        rows.append(("over_masking", overall.over_masking, "other characters masked"))
    return rows


def amount(value: float | None) -> str:
    if value is None:
        return share(None)
    return f"{value:.2g}" if 0.001 <= value < 10 else f"{value:,.0f}"


def amount_range(figure: Estimate) -> str:
    if figure.low is None:
        return ""
    if figure.high is None:
        return f"{amount(figure.low)} or more"
    return f"{amount(figure.low)} to {amount(figure.high)}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return counted(round(seconds), "second")
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else counted(minutes, "minute")
