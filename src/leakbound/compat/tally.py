"""Precision, recall and F1 from counts of hits, predictions and gold spans."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tally:
    """A score is None when its denominator is 0."""

    hits: float
    predicted: int
    gold: int

    def __add__(self, other: "Tally") -> "Tally":
        hits, predicted = self.hits + other.hits, self.predicted + other.predicted
        return Tally(hits, predicted, self.gold + other.gold)

    @property
    def precision(self) -> float | None:
        return self.hits / self.predicted if self.predicted else None

    @property
    def recall(self) -> float | None:
        return self.hits / self.gold if self.gold else None

    @property
    def f1(self) -> float | None:
        if not self.predicted or not self.gold:
            return None
        return 2 * self.hits / (self.predicted + self.gold)
