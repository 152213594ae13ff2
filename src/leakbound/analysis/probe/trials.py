"""Choose the documents to probe, and score a detector's answers on them span by span."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from random import Random
from typing import NamedTuple

import numpy as np

from leakbound.analysis.shared.signature import rules_of
from leakbound.analysis.shared.units import require_whole_documents
from leakbound.core.arrays import Flags
from leakbound.core.corpus import Corpus
from leakbound.core.documents import Document, Span
from leakbound.core.errors import Fault, InputError
from leakbound.fixtures.locales import LANGUAGES
from leakbound.fixtures.passages import guess_language
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.corpus.predictions import read_predictions
from leakbound.inputs.options import Options
from leakbound.labels.resolution import LabelMap, resolve
from leakbound.scoring.outcomes import Scorer

# Takes a probe's name and its documents, and returns the detector's answers in the same order.
Detect = Callable[[str, Sequence[Document]], Sequence[Document]]


class Original(NamedTuple):
    """A gold document to probe, with its spans deduplicated and in the scorer's order."""

    number: int  # its index in the gold
    document: Document
    language: str


class Trials:
    def __init__(self, gold: Corpus, detect: Detect, options: Options, metric: str) -> None:
        require_whole_documents(gold, "a probe")
        self.detect = detect
        self._gold, self.options, self._metric = gold, options, metric
        self._predicted: set[str] = set()
        self.rules = rules_of(self.labels(), options)

    def labels(self) -> LabelMap:
        """Resolve labels against the whole gold, so that they mean the same in every probe."""
        return resolve(self._gold.label_counts(), self._predicted, self.options.labels)

    def subjects(self, sample: int | None, language: str | None) -> list[Original]:
        """Return the documents that have a gold span, or a seeded sample of them."""
        spans = dict(self._spans())
        if not spans:
            remedy = "A probe measures recall, so it needs labelled values."
            raise InputError(Fault("it has no spans", remedy, self._gold.name))
        chosen = []
        for number in sampled(self._gold, list(spans), sample, self.options.seed):
            text, stated = self._gold.texts[number], self._gold.meta.of(number).get("language")
            own = guess_language(text, stated or language, LANGUAGES) or "en"
            document = Document(self._gold.ids[number], text, spans[number])
            chosen.append(Original(number, document, own))
        return chosen

    def scorer(self, documents: Sequence[Document], answers: Sequence[Document]) -> Scorer:
        corpus = read_gold(documents)
        predictions = read_predictions(answers, corpus)
        self._predicted.update(predictions.labels)
        return Scorer(corpus, predictions, self.labels(), self.rules)

    def hits(self, documents: Sequence[Document], answers: Sequence[Document]) -> list[Flags]:
        """Flag, for each document, the spans that the metric counts as hits."""
        by_block = [
            outcomes.matches.pieces > 0 if self._metric == "recall" else outcomes.masking.masked
            for outcomes in self.scorer(documents, answers)
        ]
        ends = np.cumsum([len(document.spans) for document in documents])
        return np.split(np.concatenate(by_block), ends[:-1])

    def _spans(self) -> Iterator[tuple[int, list[Span]]]:
        labels = self.labels()
        names = [labels.gold[code] for code in labels.codes(self._gold.labels, labels.gold)]
        identity = itemgetter(slice(3 if self.rules.ignore_labels else 4))
        for block in self._gold.blocks:
            spans = block.spans
            columns = (c.tolist() for c in (spans.document, spans.start, spans.end, spans.label))
            rows = sorted(
                (number, start, end, names[label])
                for number, start, end, label in zip(*columns, strict=True)
                if self.rules.only is None or names[label] in self.rules.only
            )
            distinct = (next(duplicates) for _, duplicates in groupby(rows, identity))
            for number, own in groupby(distinct, itemgetter(0)):
                yield number, [Span(*row[1:]) for row in own]


def sampled(gold: Corpus, numbers: list[int], most: int | None, seed: int) -> list[int]:
    """Sample at most `most` documents by id, so that their order in the file does not matter."""
    if most is None or len(numbers) <= most:
        return numbers
    return sorted(Random(seed).sample(sorted(numbers, key=gold.ids.__getitem__), most))
