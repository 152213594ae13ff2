"""`TokenEvaluator`, which compares gold and predicted tags token by token."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from leakbound.compat.presidio.data_objects import InputSample
from leakbound.compat.presidio.evaluation.base_evaluator import LEVELS, BaseEvaluator
from leakbound.compat.presidio.evaluation.evaluation_result import (
    EvaluationResult,
    PIIEvaluationMetrics,
)
from leakbound.compat.presidio.evaluation.model_error import ErrorType, ModelError
from leakbound.compat.presidio.frame import Frame
from leakbound.compat.sentences import OUTSIDE, Sentence
from leakbound.core.errors import require_choice

_Confusion = Mapping[tuple[str, str], int]


class TokenEvaluator(BaseEvaluator):
    """Scores tokens. A generic label matches any label; errors on skip words are ignored."""

    def calculate_score_on_df(
        self, results_df: Frame, beta: float = 2, level: str = "both"
    ) -> EvaluationResult:
        sentences = self._read(results_df, beta, level, needs_offsets=False)
        return self.score_sentences(sentences, beta, level)

    def score_sentences(
        self, sentences: Iterable[Sentence], beta: float, level: str
    ) -> EvaluationResult:
        return self._with_scores(self._compare(sentences), beta, level)

    def evaluate_sample(self, sample: InputSample, prediction: Sequence[str]) -> EvaluationResult:
        """Return one sample's confusion counts and errors, for `calculate_score` to add up."""
        sample.complete()
        result = self._compare(self._kept([sample.with_prediction(prediction)]))
        result.text = sample.full_text
        return result

    def calculate_score(
        self,
        evaluation_results: Iterable[EvaluationResult],
        *,
        beta: float = 2,
        level: str = "both",
    ) -> EvaluationResult:
        require_choice("level", level, LEVELS)
        total = EvaluationResult()
        for result in evaluation_results:
            total.results.update(result.results)
            total.model_errors += result.model_errors
        return self._with_scores(total, beta, level)

    def _with_scores(self, result: EvaluationResult, beta: float, level: str) -> EvaluationResult:
        if level != "pii":
            counts = _count_by_label(result.results)
            labels = self.entities_to_keep or sorted(counts)
            result.set_per_type({label: counts[label] for label in labels}, beta)
            result.n = result.n if labels else None
        if level != "entity":
            result.set_pii(_count_by_label(_as_pii(result.results))["PII"], beta)
        return result

    def _compare(self, sentences: Iterable[Sentence]) -> EvaluationResult:
        result = EvaluationResult()
        generic, skipped = set(self.generic_entities), set(self.skip_words)
        for sentence in sentences:
            for at, (gold, found) in enumerate(zip(sentence.gold, sentence.predicted, strict=True)):
                if gold == found or (found in generic and gold != OUTSIDE):
                    result.results[gold, gold] += 1
                elif gold in generic and found != OUTSIDE:
                    result.results[found, found] += 1
                elif sentence.tokens[at].lower().strip() not in skipped:
                    result.results[gold, found] += 1
                    result.model_errors.append(_error(sentence, at))
        return result


def _error(sentence: Sentence, at: int) -> ModelError:
    gold, found, token = sentence.gold[at], sentence.predicted[at], sentence.tokens[at]
    kind, start = ErrorType.of(gold, found), sentence.starts[at]
    return ModelError(
        kind, gold, found, token, sentence.text, sentence.id, start=start, end=start + len(token)
    )


def _as_pii(confusion: _Confusion) -> _Confusion:
    merged: Counter[tuple[str, str]] = Counter()
    for (gold, found), tokens in confusion.items():
        merged[gold if gold == OUTSIDE else "PII", found if found == OUTSIDE else "PII"] += tokens
    return merged


def _count_by_label(confusion: _Confusion) -> defaultdict[str, PIIEvaluationMetrics]:
    counts: defaultdict[str, PIIEvaluationMetrics] = defaultdict(PIIEvaluationMetrics)
    for (gold, found), tokens in confusion.items():
        counts[gold].num_annotated += tokens
        counts[found].num_predicted += tokens
        if gold == found:
            counts[gold].true_positives += tokens
        else:
            counts[gold].false_negatives += tokens
            counts[found].false_positives += tokens
    counts.pop(OUTSIDE, None)
    return counts
