"""Say where a review stands: its bound, verdict and doubts, and how much is left."""

from collections import Counter
from functools import cached_property

import msgspec
import numpy as np

from leakbound.analysis.shared.figures import number
from leakbound.core.doubts import Doubt, despite, standing, with_accepted
from leakbound.core.wording import counted, quoted
from leakbound.inputs.review_counts import skipping_doubts
from leakbound.labels.taxonomy import fold
from leakbound.reviewing.ledger import Ledger
from leakbound.stats.intervals import Bounds
from leakbound.stats.verdicts import Verdict, judge

MEASURED_AFTER = 10  # caught plants; with fewer, a reviewer's catch rate could be almost anything
# A forecast needs so many passages, and tries so many sizes up to so many times the present one.
_FEWEST_TO_FORECAST, _FORECASTS, _MOST_TO_FORECAST = 20, 64, 200
_MOST_OVER_MASKING, _MOST_PIECES = 0.5, 0.2


class Progress(msgspec.Struct, frozen=True, kw_only=True):
    """What to show a reviewer between passages. Every figure is of the counted passages."""

    answered: int  # by all reviewers
    counted: int  # the unbroken run from the start of the drawn order
    passages: int  # in the corpus
    yours: int
    left: int | None  # about how many more it takes to a verdict, or else to the end
    seconds_left: float | None  # at the pace so far
    floor: float | None
    verdict: Verdict | None
    value: float | None  # masked recall
    low: float | None  # adjusted
    high: float | None
    masked: int
    leaks: int
    leaks_by_label: dict[str, int]  # the most first
    planted: int  # in your passages
    caught: int
    hints: list[str]


def verdict_of(bounds: Bounds, floor: float) -> Verdict:
    return judge(number(bounds.low), number(bounds.high), floor, at_least=True)


class Standing:
    """One look at a review. Only the latest look decides, however an earlier one came out."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.counts, setup = ledger, ledger.counts, ledger.setup
        self.floor = setup.floors[-1] if setup.floors else None
        self.confidence, self.complete = setup.confidence, ledger.is_complete
        self.bounds = self.counts.bounds(self.confidence, complete=self.complete)
        self.by_bounds = None if self.floor is None else verdict_of(self.bounds, self.floor)
        reviewers = (own.first_readings for own in self.counts.by_reviewer().values())
        doubts = [*setup.doubts, *skipping_doubts(reviewers)]
        doubts += [] if self.floor is None else self._doubts(self.floor)
        self.doubts = with_accepted(doubts, setup.accept)
        self.verdict = despite(self.by_bounds, self.doubts)

    @cached_property
    def passages_needed(self) -> int | None:
        """The total that would settle the verdict if the rest were alike; None if none would."""
        floor, size = self.floor, len(self.counts)
        if floor is None or self.by_bounds != "insufficient" or size < _FEWEST_TO_FORECAST:
            return None
        most = min(self.ledger.setup.corpus.passages, _MOST_TO_FORECAST * size)
        sizes = np.geomspace(size, most, _FORECASTS).round()
        _, low, high = self.counts.bounds(self.confidence, times=sizes / size)
        settled = sizes[((low >= floor) | (high < floor)) & (sizes > size)]
        return int(settled[0]) if len(settled) else None

    def hints(self, *, is_in_hand: bool = False) -> list[str]:
        """Return what keeps the bound low or the count short, and what mends it.

        `is_in_hand` says that someone is reading the first open passage, which needs no mending.
        """
        said, reviewers = [], self.counts.by_reviewer()
        if not is_in_hand and (behind := len(self.ledger.passages) - self.ledger.counted):
            said.append(
                f"Passage {self.ledger.counted + 1:,} is still open, and holds back "
                f"{counted(behind, 'later answer')}: a skipped passage is never taken as clean."
            )
        if self.verdict == "fail":
            return said
        for name, own in reviewers.items():
            planted, caught = int(own.checks.planted), int(own.checks.caught)
            if caught >= MEASURED_AFTER:
                continue
            who, mend = "The reviewer", ""
            if len(reviewers) > 1:
                who = f"Reviewer {quoted(name)}"
                mend = " If they have left, another reviewer is given their passages again."
            if planted:
                cause = f"has caught {caught} of {counted(planted, 'planted leak')}"
            elif len(own) < _FEWEST_TO_FORECAST:
                cause = "has met no planted leak yet"
            else:
                cause = "has met no planted leak, as the detector's masks are few or none"
            said.append(
                f"{who} {cause}. The lower bound stays low until about {MEASURED_AFTER} are "
                f"caught.{mend}"
            )
        return said

    def progress(self, reviewer: str, *, is_in_hand: bool) -> Progress:
        ledger, counts = self.ledger, self.counts
        own = ledger.all_counts.by_reviewer().get(reviewer)
        left = self._left()
        recent = [ledger.passages[at].seconds for at in range(len(counts))[-200:]]
        return Progress(
            answered=len(ledger.passages),
            counted=len(counts),
            passages=ledger.setup.corpus.passages,
            yours=len(own) if own else 0,
            left=left,
            seconds_left=left * float(np.mean(recent)) if left is not None and recent else None,
            floor=self.floor,
            verdict=self.verdict,
            value=number(self.bounds.value),
            low=number(self.bounds.low),
            high=number(self.bounds.high),
            masked=int(counts["masked"].sum()),
            leaks=int((counts["spans"] - counts["masked"]).sum()),
            leaks_by_label=self._leaks_by_label(),
            planted=int(own.checks.planted) if own else 0,
            caught=int(own.checks.caught) if own else 0,
            hints=[
                *self.hints(is_in_hand=is_in_hand),
                *(f"{d.sentence} {d.remedy}" for d in standing(self.doubts)),
            ],
        )

    def _left(self) -> int | None:
        if self.by_bounds in ("pass", "fail"):
            return 0
        to_the_end = self.ledger.setup.corpus.passages - len(self.ledger.passages)
        if self.floor is not None and to_the_end and len(self.counts) < _FEWEST_TO_FORECAST:
            return None
        if self.passages_needed is None:
            return to_the_end
        return min(max(self.passages_needed - len(self.ledger.passages), 1), to_the_end)

    def _leaks_by_label(self) -> dict[str, int]:
        spellings: dict[str, str] = {}
        leaking = np.flatnonzero(self.counts["spans"] > self.counts["masked"]).tolist()
        labels = (leak.label for at in leaking for leak in self.ledger.passages[at].leaks)
        return dict(Counter(spellings.setdefault(fold(one), one) for one in labels).most_common())

    @cached_property
    def cautious_lows(self) -> dict[str, float]:
        """By the code of a doubt, the lower bound if what is in question were counted against."""
        counts, others = self.counts, {}
        masked, spans, pieces = counts["masked"], counts["spans"], counts["pieces"]
        if counts["removed"].any():
            others["leaks-removed"] = counts.replacing(spans=spans + counts["removed"])
        if pieces.sum() > _MOST_PIECES * masked.sum():
            joined = counts.replacing(masked=masked - pieces, spans=spans - pieces)
            others["masked-in-pieces"] = joined
        return {
            code: float(other.bounds(self.confidence, complete=self.complete).low)
            for code, other in others.items()
        }

    def _doubts(self, floor: float) -> list[Doubt]:
        counts, doubts = self.counts, []
        lost = [code for code, low in self.cautious_lows.items() if low < floor]
        if self.by_bounds == "pass" and "leaks-removed" in lost:
            leaks = counted(int(counts["removed"].sum()), "marked leak")
            sentence = f"The pass rests on later edits that took off {leaks}."
            remedy = "Review more passages, or mark them again if they were PII."
            doubts.append(Doubt("leaks-removed", sentence, remedy))
        if self.by_bounds == "pass" and "masked-in-pieces" in lost:
            pieces = counted(int(counts["pieces"].sum()), "masked span")
            sentence = (
                f"The pass rests on {pieces} that directly follow another of the same label. A "
                "value that is masked in pieces counts several times, and one that leaks whole "
                "counts once."
            )
            remedy = "Review more passages, or mark each such value as one span."
            doubts.append(Doubt("masked-in-pieces", sentence, remedy))
        over_masked, other = counts["over_masked"].sum(), counts["other"].sum()
        if over_masked > _MOST_OVER_MASKING * other:
            sentence = f"The detector masks {over_masked / other:.0%} of the text that is not PII."
            remedy = "Check that the masked text is still of use, or raise the threshold."
            doubts.append(Doubt("masks-most-text", sentence, remedy))
        return doubts
