"""Make the examples that a model learns from: gold, passages with insertions, and replay texts."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from leakbound.core.documents import Document, Span
from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import counted, listing
from leakbound.fixtures.likely_names import LikelyNames
from leakbound.fixtures.markup import Slot
from leakbound.fixtures.passages import into_passages
from leakbound.fixtures.selection import select
from leakbound.fixtures.templates import Template
from leakbound.training.base import Base
from leakbound.training.data import Data, label_counts
from leakbound.training.labelling import Labelling, is_related, standing_for
from leakbound.training.recipe import Recipe
from leakbound.training.targets import Example, Mark

Labeller = Callable[[Sequence[Document]], list[Sequence[Span]]]  # runs the base

_INSERTED_LABELS = ("PERSON", "STREET_ADDRESS", "SECONDARY_ADDRESS")
# A few passages are reused, with other insertions, to make up this many.
_FEWEST_INSERTED, _MOST_REUSES = 1_000, 10
# Replay texts are repeated until they are this share of the other text.
_REPLAY_SHARE, _MOST_REPLAYS = 1.0, 4
_SURE_SCORE = 0.9


class Examples(NamedTuple):
    training: list[Example]
    validation: list[Example]
    held_out: list[Document]  # labelled validation documents, on which models can be compared
    notices: list[str]


def name_phrases(base: Base, recipe: Recipe) -> dict[str, list[Template]]:
    """Select, by language, the phrases whose names and addresses the base has a label for."""
    usable = {None, *(one for one in _INSERTED_LABELS if standing_for(one, base.labels))}
    if len(usable) == 1:
        cause = f"has no label that is known to mean a name or an address ({listing(base.labels)})"
        remedy = "Name a tagger with a label such as PERSON or ADDRESS, or train on gold."
        raise InputError(Fault(cause, remedy, base.source.name))
    return {
        language: [
            phrase
            for phrase in phrases
            if usable.issuperset(part.label for part in phrase.texts[0] if isinstance(part, Slot))
        ]
        for language, phrases in select([], recipe.locale, [], phrases=True).items()
    }


def examples_of(
    data: Data, base: Base, labelling: Labelling, recipe: Recipe, labeller: Labeller | None
) -> Examples:
    """`labeller` is given if the base's labels are kept, and None if the gold's replace them."""
    training = _from_gold(data.gold.training, labelling, labeller)
    validation = _from_gold(data.gold.validation, labelling, labeller)
    held_out, notices = list(data.gold.validation), []
    if data.passages.training and labeller:
        inserter = _Inserter(data.passages.documents, base, recipe, labeller)
        reuses = min(math.ceil(_FEWEST_INSERTED / len(data.passages.documents)), _MOST_REUSES)
        training += map(inserter.example, inserter.insert(data.passages.training, reuses))
        inserted = inserter.insert(data.passages.validation, reuses)
        validation += map(inserter.example, inserted)
        held_out = held_out or [_as_gold(document) for document in inserted]
        notices = inserter.notices()
    if data.replay.training and labeller:
        replayed, replay_validation = (_replayed(part, labeller) for part in data.replay)
        wanted = _REPLAY_SHARE * _size(training) / _size(replayed)
        training += replayed * min(math.ceil(wanted), _MOST_REPLAYS)
        validation += replay_validation
    return Examples(training, validation, held_out, notices)


def _from_gold(
    documents: Sequence[Document], labelling: Labelling, labeller: Labeller | None
) -> list[Example]:
    examples = []
    found = labeller(documents) if labeller and documents else [()] * len(documents)
    for document, by_base in zip(documents, found, strict=True):
        longest_first = sorted(document.spans, key=lambda span: span.start - span.end)
        marks = [Mark(s.start, s.end, (labelling.of_gold[s.label],)) for s in longest_first]
        # The gold says nothing about the base's other labels, so there the base is believed.
        marks += [_mark(s) for s in by_base if not is_related(s.label, labelling.of_gold)]
        examples.append(Example(document.text or "", marks, document.unread))
    return examples


def _replayed(documents: Sequence[Document], labeller: Labeller) -> list[Example]:
    pairs = zip(documents, labeller(documents), strict=True)
    return [Example(one.text or "", [_mark(span) for span in spans]) for one, spans in pairs]


class _Inserter:
    """Puts synthetic values into real passages, which may hold real names without labels.

    Inserting moves a passage's spans with its text. So what is known of a passage travels as
    spans: the base's have a score, and a suspected name has no label.
    """

    def __init__(
        self, passages: Sequence[Document], base: Base, recipe: Recipe, labeller: Labeller
    ) -> None:
        self._labeller, self._seed = labeller, recipe.seed
        self._phrases = name_phrases(base, recipe)
        self._likely_names = LikelyNames(one.text or "" for one in passages)
        own_labels = [*_INSERTED_LABELS, *label_counts(passages)]
        self._labels = {label: standing_for(label, base.labels) for label in own_labels}
        self._languages: Counter[str] = Counter()

    def insert(self, passages: Sequence[Document], reuses: int) -> list[Document]:
        marked = []
        for passage, by_base in zip(passages, self._labeller(passages), strict=True):
            suspects = [Span(*place, "") for place in self._likely_names.find(passage.text or "")]
            own = [replace(span, score=None) for span in passage.spans]
            marked.append(
                Document(passage.id, passage.text, [*own, *by_base, *suspects], passage.meta)
            )
        inserted = list(into_passages(marked, self._phrases, reuses * len(marked), self._seed))
        self._languages.update(str(one.meta["language"]) for one in inserted)
        return inserted

    def example(self, document: Document) -> Example:
        """Teach the insertions and what the base is sure of. Whatever else may be a name, may."""
        names = self._labels["PERSON"]
        known, by_base, suspected = [], [], []
        for span in document.spans:
            start, end, label = span.start, span.end, span.label
            if not label:
                suspected.append(Mark(start, end, names, certain=False))
            elif span.score is None:
                known += [Mark(start, end, self._labels[label])] if self._labels[label] else []
            elif span.score >= _SURE_SCORE:
                by_base.append(_mark(span))
            else:
                by_base.append(Mark(start, end, (label, *names), certain=False))
        return Example(document.text or "", [*known, *by_base, *suspected], unlabelled=names)

    def notices(self) -> list[str]:
        languages = listing(f"{name} ({n:,})" for name, n in self._languages.most_common())
        said = [
            f"Made {counted(self._languages.total(), 'passage')} with synthetic insertions, by "
            f"language: {languages}. --locale chooses the language."
        ]
        if self._languages["und"]:
            said.append(
                f'"und" is none of {listing(self._phrases)}; such passages got the first of those.'
            )
        if lacking := [label for label, known in self._labels.items() if not known]:
            said.append(f"The base has no label for {listing(lacking)}, so none is taught.")
        return said


def _as_gold(document: Document) -> Document:
    """Keep the spans that are certain, and mark those that were only suspected as unread."""
    certain = [span for span in document.spans if span.label and span.score is None]
    guessed = [
        (span.start, span.end)
        for span in document.spans
        if not any(span.start < one.end and one.start < span.end for one in certain)
    ]
    return replace(document, spans=certain, unread=guessed)


def _mark(span: Span) -> Mark:
    return Mark(span.start, span.end, (span.label,))


def _size(examples: Sequence[Example]) -> int:
    """Count bytes of UTF-8, which follow tokens across scripts better than characters do."""
    return sum(len(example.text.encode(errors="replace")) for example in examples)
