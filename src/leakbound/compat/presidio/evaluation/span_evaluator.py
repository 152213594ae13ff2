"""`SpanEvaluator`, which matches gold and predicted spans by intersection over union."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from leakbound.compat.presidio.evaluation.base_evaluator import BaseEvaluator
from leakbound.compat.presidio.evaluation.evaluation_result import (
    EvaluationResult,
    PIIEvaluationMetrics,
)
from leakbound.compat.presidio.evaluation.model_error import ErrorType, ModelError
from leakbound.compat.presidio.evaluation.token_spans import (
    TokenSpan,
    build_spans,
    overlaps,
    plain_iou,
    pooled_iou,
)
from leakbound.compat.presidio.frame import Frame
from leakbound.compat.sentences import OUTSIDE, Sentence
from leakbound.core.errors import Fault, InputError


class SpanEvaluator(BaseEvaluator):
    """Scores spans. Generic labels apply only when `generic_entities` is given."""

    def __init__(
        self,
        verbose: bool = False,
        model: None = None,
        entities_to_keep: Sequence[str] | None = None,
        generic_entities: Sequence[str] | None = None,
        skip_words: Iterable[str] | None = None,
        iou_threshold: float = 0.9,
        char_based: bool = True,
    ) -> None:
        super().__init__(model, verbose, entities_to_keep, generic_entities or (), skip_words)
        if not 0 <= iou_threshold <= 1:
            raise InputError(Fault(f"iou_threshold is {iou_threshold}", "Give 0 to 1."))
        self.iou_threshold = iou_threshold
        self.char_based = char_based

    def calculate_score_on_df(
        self, results_df: Frame, beta: float = 2, level: str = "both"
    ) -> EvaluationResult:
        sentences = self._read(results_df, beta, level, needs_offsets=True)
        return self.score_sentences(sentences, beta, level)

    def score_sentences(
        self, sentences: Sequence[Sentence], beta: float, level: str
    ) -> EvaluationResult:
        result = EvaluationResult()
        if level != "pii":
            tally = self._tally(sentences, result, by_label=True)
            labels = self.entities_to_keep or sorted(tally.counts)
            result.set_per_type({label: tally.counts[label] for label in labels}, beta)
        if level != "entity":
            tally = self._tally(map(_as_pii, sentences), result, by_label=False)
            result.set_pii(tally.counts["PII"], beta)
        return result

    def _tally(
        self, sentences: Iterable[Sentence], result: EvaluationResult, by_label: bool
    ) -> "_Tally":
        tally = _Tally(result.results, result.model_errors, by_label)
        skipped = set(self.skip_words)
        for sentence in sentences:
            gold = build_spans(sentence, sentence.gold, skipped)
            predicted = build_spans(sentence, sentence.predicted, skipped)
            on_gold = set()
            for span, on_span in overlaps(gold, predicted, self.char_based):
                on_gold.update(on_span)
                tally.add_gold(sentence, span, self._groups(span, on_span))
            for span in predicted:
                if span not in on_gold:
                    tally.add_false_alarm(sentence, span)
        return tally

    def _groups(self, gold: TokenSpan, on_span: Sequence[TokenSpan]) -> list["_Group"]:
        by_label: dict[str, list[TokenSpan]] = {}
        for span in on_span:
            generic = span.label in self.generic_entities or gold.label in self.generic_entities
            by_label.setdefault(gold.label if generic else span.label, []).append(span)
        groups = []
        for label, members in by_label.items():
            if len(on_span) == 1:
                iou = plain_iou(gold, members[0], self.char_based)
            else:
                iou = pooled_iou(gold, members, self.char_based)
            groups.append(_Group(label, members[0], iou, iou >= self.iou_threshold))
        return groups


@dataclass
class _Group:
    """The predictions of one label on one gold span. They count as one prediction."""

    label: str
    first: TokenSpan
    iou: float
    passes: bool


@dataclass
class _Tally:
    """One pass's counts. Without `by_label`, only false alarms reach `confusion` and `errors`."""

    confusion: Counter[tuple[str, str]]
    errors: list[ModelError]
    by_label: bool
    counts: defaultdict[str, PIIEvaluationMetrics] = field(
        default_factory=lambda: defaultdict(PIIEvaluationMetrics)
    )

    def add_false_alarm(self, sentence: Sentence, span: TokenSpan) -> None:
        self.counts[span.label].num_predicted += 1
        self.counts[span.label].false_positives += 1
        self.confusion[OUTSIDE, span.label] += 1
        self._record(sentence, span, (OUTSIDE, span.label), "It overlaps no gold span.")

    def add_gold(self, sentence: Sentence, gold: TokenSpan, groups: Sequence[_Group]) -> None:
        # The first group alone decides whether there is a miss, so a span can be both TP and FN.
        missed = not groups or groups[0].label != gold.label or not groups[0].passes
        self.counts[gold.label].num_annotated += 1
        self.counts[gold.label].false_negatives += missed
        for group in groups:
            hit = group.passes and group.label == gold.label
            self.counts[group.label].num_predicted += 1
            self.counts[group.label].true_positives += hit
            self.counts[group.label].false_positives += not hit
        if not self.by_label:
            return
        if missed:
            why = _explain(gold, groups[0]) if groups else "No prediction overlaps it."
            self._record(sentence, gold, (gold.label, OUTSIDE), why)
        if not groups:
            self.confusion[gold.label, OUTSIDE] += 1
        for group in groups:
            self._add_group(sentence, gold, group, first=group is groups[0])

    def _add_group(self, sentence: Sentence, gold: TokenSpan, group: _Group, first: bool) -> None:
        same = group.label == gold.label
        if group.passes:
            self.confusion[gold.label, group.label] += 1
        else:
            self.confusion[OUTSIDE, group.label] += 1
            if first or not same:
                self.confusion[gold.label, OUTSIDE] += 1
        if group.passes and not same:
            self._record(sentence, gold, (gold.label, group.label), _explain(gold, group))
        if not (group.passes and same):
            self._record(sentence, group.first, (OUTSIDE, group.label), _explain(gold, group))

    def _record(self, sentence: Sentence, span: TokenSpan, cell: tuple[str, str], why: str) -> None:
        error = ModelError(ErrorType.of(*cell), *cell, span.surface, sentence.text, sentence.id)
        error.explanation, error.start, error.end = why, span.outer_start, span.outer_end
        self.errors.append(error)


def _explain(gold: TokenSpan, group: _Group) -> str:
    verdict = "meets" if group.passes else "is under"
    labels = f"Gold {gold.label}, predicted {group.label}"
    return f"{labels}; IoU {group.iou:.2f} {verdict} the threshold."


def _as_pii(sentence: Sentence) -> Sentence:
    gold, predicted = (
        [tag if tag == OUTSIDE else "PII" for tag in tags]
        for tags in (sentence.gold, sentence.predicted)
    )
    return replace(sentence, gold=gold, predicted=predicted)
