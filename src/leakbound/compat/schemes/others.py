"""Accumulate the counts of the other tools' schemes: conlleval, SemEval and Presidio."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from operator import eq

from leakbound.compat import conlleval, semeval
from leakbound.compat.presidio.evaluation import EvaluationResult, SpanEvaluator, TokenEvaluator
from leakbound.compat.schemes.pairs import Pair
from leakbound.compat.sentences import OUTSIDE, Sentence
from leakbound.compat.tally import Tally
from leakbound.core.documents import Span

_ZERO = Tally(0, 0, 0)


class OtherSchemes:
    def __init__(self, iou: float, skip_words: Sequence[str]) -> None:
        # Labels are resolved already, so none is generic.
        self._tokens = TokenEvaluator(skip_words=skip_words, generic_entities=[])
        self._spans = SpanEvaluator(skip_words=skip_words, iou_threshold=iou)
        self.tokens = self.correct_tags = 0
        self.chunks: dict[str, Tally] = {}  # conlleval's, by label
        self.semeval: dict[str, Counter[str]] = {name: Counter() for name in semeval.SCHEMES}
        self.presidio: dict[str, Tally] = {}

    def add(self, pairs: Sequence[Pair]) -> None:
        gold, predicted = [pair.gold for pair in pairs], [pair.predicted for pair in pairs]
        for name, counts in semeval.score(gold, predicted).items():
            self.semeval[name].update(asdict(counts))
        for label, tally in conlleval.tally_by_label(zip(gold, predicted, strict=True)).items():
            self.chunks[label] = self.chunks.get(label, _ZERO) + tally
        sentences = [pair.sentence() for pair in pairs]
        for pair, sentence in zip(pairs, sentences, strict=True):
            self.tokens += len(sentence.tokens)
            self.correct_tags += _agreeing_tags(pair, sentence)
        self._add_presidio("spans", self._spans.score_sentences(sentences, 1, "both"))
        self._add_presidio("tokens", self._tokens.score_sentences(sentences, 1, "both"))

    def _add_presidio(self, unit: str, result: EvaluationResult) -> None:
        rows = result.per_type.values()
        by_label = (Tally(row.true_positives, row.num_predicted, row.num_annotated) for row in rows)
        as_pii = Tally(result.pii_true_positives, result.pii_predicted, result.pii_annotated)
        for name, tally in ((unit, sum(by_label, _ZERO)), (f"{unit}_pii", as_pii)):
            self.presidio[name] = self.presidio.get(name, _ZERO) + tally


def _agreeing_tags(pair: Pair, sentence: Sentence) -> int:
    """Count the tokens whose gold and predicted tags would be equal if written in BIO."""
    gold_starts = _beginnings(sentence.gold, sentence.starts, pair.gold)
    predicted_starts = _beginnings(sentence.predicted, sentence.starts, pair.predicted)
    same = list(map(eq, sentence.gold, sentence.predicted))
    return sum(same) - sum(same[token] for token in gold_starts ^ predicted_starts)


def _beginnings(labels: Sequence[str], starts: Sequence[int], spans: Sequence[Span]) -> set[int]:
    """Return the tokens that would get a B tag: those that start a run or a span."""
    begins = {(span.start, span.label) for span in spans}
    return {
        token
        for token, label in enumerate(labels)
        if label != OUTSIDE
        and (not token or labels[token - 1] != label or (starts[token], label) in begins)
    }
