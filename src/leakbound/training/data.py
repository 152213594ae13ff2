"""Read what a run learns from and is tested on, split off validation, and refuse too little."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from random import Random
from typing import Any, NamedTuple

import msgspec
import numpy as np

from leakbound.analysis.audit.sketch import join_groups
from leakbound.analysis.shared.units import units_of
from leakbound.core.arrays import Ints
from leakbound.core.corpus import Corpus
from leakbound.core.documents import Document
from leakbound.core.errors import Fault, Faults, InputError
from leakbound.core.wording import counted, listing, quoted
from leakbound.detectors.adapting.trained_on import TrainedOn
from leakbound.formats.files.source import Documents
from leakbound.formats.records import ReadOptions
from leakbound.inputs.load import load_gold
from leakbound.inputs.options import Options
from leakbound.inputs.passages import read_passages
from leakbound.training.result import DataSet

_VALIDATION_SHARE, _MOST_VALIDATION = 0.1, 500  # of the documents
_FEWEST_DOCUMENTS, _FEWEST_SPANS = 10, 20
_FEW_SPANS, _FEW_OF_A_LABEL = 200, 10


class Split(NamedTuple):
    training: Sequence[Document] = ()
    validation: Sequence[Document] = ()

    @property
    def documents(self) -> list[Document]:
        return [*self.training, *self.validation]


@dataclass(repr=False)
class Data:
    gold: Split = field(default_factory=Split)
    passages: Split = field(default_factory=Split)
    replay: Split = field(default_factory=Split)
    tests: dict[str, Corpus] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def texts(self) -> list[str]:
        """List all that shapes the model. Validation does too, since it chooses the seed."""
        splits = (self.gold, self.passages, self.replay)
        return [one.text or "" for split in splits for one in split.documents]

    def described(self) -> list[DataSet]:
        splits: dict[Any, Split] = {
            "gold": self.gold,
            "passages": self.passages,
            "replay": self.replay,
        }
        learnt = [
            DataSet(role, len(split.documents), _sha256(split.documents), len(split.validation))
            for role, split in splits.items()
            if split.training
        ]
        tests = (_documents(corpus) for corpus in self.tests.values())
        return learnt + [DataSet("test", len(one), _sha256(one)) for one in tests]


def read_data(
    gold: Documents | None,
    into: Documents | None,
    replay: Documents | None,
    tests: Sequence[Documents],
    options: Options,
    seed: int,
) -> Data:
    data = Data()
    if gold is not None:
        corpus = load_gold(gold, options)
        data.gold = _split(
            _documents(corpus), _clusters(corpus, options.cluster), seed, corpus.name
        )
        data.notices += [*corpus.notices, *_check_spans(data.gold, corpus.name)]
    # The reading options describe the labelled inputs, where there are any.
    reading = options.reading("gold") if gold is None and not tests else ReadOptions()
    if into is not None:
        passages, notices = read_passages(into, reading)
        data.passages = _split(passages, None, seed, "--into")
        data.notices += [f"--into: {notice}" for notice in notices]
    if replay is not None:
        texts, notices = read_passages(replay, reading)
        data.replay = _split([Document(one.id, one.text) for one in texts], None, seed, "--replay")
        if any(one.spans for one in texts):
            notices.append("The base labels these texts, so their own spans are not used.")
        data.notices += [f"--replay: {notice}" for notice in notices]
    for number, test in enumerate(tests, 1):
        name = PurePath(test).stem if isinstance(test, str | os.PathLike) else ""
        name = name if name and name not in data.tests else f"{name or 'test'} {number}"
        data.tests[name] = load_gold(test, options)
    return data


def refuse_overlap(tests: Mapping[str, Corpus], trained_on: TrainedOn) -> None:
    faults = Faults()
    for corpus in tests.values():
        if len(seen := np.flatnonzero(trained_on.overlap(corpus.texts))):
            cause = (
                f"this test set overlaps what the model is trained on, in {len(seen):,} of "
                f"{counted(len(corpus), 'document')} "
                f"({listing((quoted(corpus.ids[at]) for at in seen), most=20)})"
            )
            remedy = (
                "Take those out of the test set, or their copies out of the gold, the passages "
                "and the replay texts. What the base was trained on counts too."
            )
            faults.add(Fault(cause, remedy, corpus.name))
    faults.raise_any()


def label_counts(documents: Sequence[Document]) -> Counter[str]:
    return Counter(span.label for document in documents for span in document.spans)


def _documents(corpus: Corpus) -> list[Document]:
    return corpus.documents_at(np.arange(len(corpus)))


def _clusters(corpus: Corpus, field: str | None) -> Ints | None:
    """Return each document's cluster. A review numbers the clusters of its passages instead."""
    clusters = units_of(corpus, field).of
    if clusters is None or corpus.passages is None:
        return clusters
    return clusters[np.unique(corpus.passages.document, return_index=True)[1]]


def _split(documents: Sequence[Document], clusters: Ints | None, seed: int, name: str) -> Split:
    """Hold out whole clusters, and identical texts together, but never most of a label's spans."""
    if len(documents) < _FEWEST_DOCUMENTS:
        cause = f"has {counted(len(documents), 'document')}, which is too few to train on"
        raise InputError(
            Fault(cause, f"Give at least {_FEWEST_DOCUMENTS}; hundreds are better.", name)
        )
    first_with_text: dict[str | None, int] = {}
    copies = np.array([first_with_text.setdefault(d.text, at) for at, d in enumerate(documents)])
    groups = defaultdict(list)
    for at, group in enumerate(join_groups(copies, copies if clusters is None else clusters)):
        groups[group].append(at)
    wanted = min(_VALIDATION_SHARE * len(documents), _MOST_VALIDATION)
    totals = label_counts(documents)
    held: set[int] = set()
    held_spans: Counter[str] = Counter()
    for members in Random(seed).sample(list(groups.values()), len(groups)):
        spans = held_spans + label_counts([documents[at] for at in members])
        takes_most = any(2 * count > totals[label] for label, count in spans.items())
        is_needed = len(held) < wanted or (spans and not held_spans)
        if is_needed and not takes_most and 2 * (len(held) + len(members)) <= len(documents):
            held.update(members)
            held_spans = spans
        if len(held) >= wanted and (held_spans or not totals):
            break
    if not held:
        cause = "has too few distinct texts or clusters to set any aside for validation"
        raise InputError(Fault(cause, "Give more, or a --cluster field with more values.", name))
    training = [one for at, one in enumerate(documents) if at not in held]
    return Split(training, [documents[at] for at in sorted(held)])


def _check_spans(gold: Split, name: str) -> list[str]:
    counts, notices = label_counts(gold.training), []
    if (total := label_counts(gold.documents).total()) < _FEWEST_SPANS:
        cause = f"has {counted(total, 'labelled span')}, which is too few to train on"
        raise InputError(
            Fault(cause, f"Give at least {_FEWEST_SPANS}; thousands are better.", name)
        )
    if total < _FEW_SPANS:
        notices.append(
            f"The gold has only {counted(total, 'span')}. That is little data, so expect a weak "
            "model; label more documents if you can."
        )
    if rare := [f"{label} ({n})" for label, n in counts.most_common() if n < _FEW_OF_A_LABEL]:
        notices.append(
            f"These labels have fewer than {_FEW_OF_A_LABEL} examples to train on, so the model "
            f"will mostly miss them: {listing(rare, most=30)}. Label more, or merge labels."
        )
    return notices


def _sha256(documents: Sequence[Document]) -> str:
    digest = hashlib.sha256()
    for one in sorted(documents, key=lambda document: document.id):
        digest.update(msgspec.json.encode([one.id, one.spans, one.unread, len(one.text or "")]))
        digest.update((one.text or "").encode(errors="surrogatepass"))
    return digest.hexdigest()
