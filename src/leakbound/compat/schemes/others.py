"""Accumulate the counts of the other tools' schemes: conlleval, SemEval and Presidio."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np

from leakbound.compat import semeval
from leakbound.compat.marks import Marks, equal_pairs
from leakbound.compat.schemes.figures import Found
from leakbound.compat.schemes.labelled import LabelledBlock
from leakbound.compat.schemes.presidio_rows import PresidioTokens
from leakbound.compat.schemes.tokens import DEEPEST, UNTAGGED, tags_of, tokens_of
from leakbound.compat.tally import Tally
from leakbound.core.arrays import Flags, Ints
from leakbound.core.wording import counted
from leakbound.scoring.ranges import Ranges


class OtherSchemes:
    def __init__(
        self,
        labels: Sequence[str],
        given_tokens: Mapping[int, Ints],
        iou: float,
        skip_words: Sequence[str],
    ) -> None:
        self._labels, self._given_tokens, self._iou = labels, given_tokens, iou
        self._skip_words = {word.lower() for word in skip_words}
        self._chunks = np.zeros((3, len(labels)), np.int64)  # hits, predicted and gold, by label
        self.tokens = self.correct_tags = self._piled_spans = 0
        self.semeval: dict[str, Counter[str]] = {name: Counter() for name in semeval.SCHEMES}
        self._presidio: dict[str, Tally] = defaultdict(lambda: Tally(0, 0, 0))

    @property
    def chunks(self) -> dict[str, Tally]:
        """conlleval's counts, by label in order."""
        rows = sorted(zip(self._labels, self._chunks.T.tolist(), strict=True))
        return {label: Tally(*counts) for label, counts in rows if any(counts)}

    @property
    def rows(self) -> dict[str, Found]:
        tallies = {
            "conlleval": Tally(*self._chunks.sum(axis=1).tolist()),
            **{f"semeval_{name}": semeval.Counts(**n).tally for name, n in self.semeval.items()},
            **{f"presidio_{name}": tally for name, tally in self._presidio.items()},
        }
        return {name: Found.of(tally) for name, tally in tallies.items()}

    def notices(self) -> list[str]:
        notice = (
            f"{counted(self._piled_spans, 'span')} lie in piles more than {DEEPEST} deep. For "
            "Presidio's rows a token there takes the label of the first span on it, whatever its "
            "score, so those rows may differ from Presidio Evaluator's."
        )
        return [notice] if self._piled_spans else []

    def add(self, block: LabelledBlock) -> None:
        gold, predicted = block.gold, block.predicted
        for name, counts in semeval.score_marks(gold, predicted, block.extent).items():
            self.semeval[name].update(asdict(counts))
        hits = gold.take(equal_pairs(gold, predicted)[0])
        for row, marks in zip(self._chunks, (hits, predicted, gold), strict=True):
            row += np.bincount(marks.label, minlength=len(row))
        self._add_tokens(block, tokens_of(block, self._given_tokens))

    def _add_tokens(self, block: LabelledBlock, tokens: Ranges) -> None:
        (gold, piled_gold), (predicted, piled_predictions) = (
            tags_of(tokens, marks, side.spans.score[side.counted])
            for marks, side in (
                (block.gold, block.outcomes.gold),
                (block.predicted, block.outcomes.predicted),
            )
        )
        self._piled_spans += piled_gold + piled_predictions
        self.tokens += len(gold)
        # Two tags would be equal in BIO if their labels are, and both or neither is a B.
        begins = _begins(block, tokens, gold, block.gold)
        same_prefix = begins == _begins(block, tokens, predicted, block.predicted)
        self.correct_tags += int(((gold == predicted) & same_prefix).sum())
        counter = PresidioTokens(block, tokens, self._skip_words)
        for name, tally in counter.tallies(gold, predicted, self._iou).items():
            self._presidio[name] += tally


def _begins(block: LabelledBlock, tokens: Ranges, tags: Ints, spans: Marks) -> Flags:
    """Flag the tokens that would get a B tag: those that start a run or a span."""
    begins = np.ones(len(tags) + 1, bool)
    begins[1:-1] = tags[1:] != tags[:-1]
    begins[np.searchsorted(tokens.start, block.outcomes.block.origins)] = True
    at = np.searchsorted(tokens.start, spans.start)
    spans, at = spans.take(at < len(tags)), at[at < len(tags)]
    begins[at[(tokens.start[at] == spans.start) & (tags[at] == spans.label)]] = True
    flags: Flags = begins[:-1] & (tags != UNTAGGED)
    return flags
