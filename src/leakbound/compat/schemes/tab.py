"""Count entity recall as the Text Anonymization Benchmark does, over all annotators together."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from leakbound.compat.schemes.figures import Found
from leakbound.compat.schemes.labelled import LabelledBlock
from leakbound.core.arrays import Ints, ranges, starts_of
from leakbound.core.errors import Faults
from leakbound.core.files import exists, is_file, is_folder
from leakbound.formats.annotators import versions
from leakbound.formats.corpus.documents import checked_records
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import RawSpan, Reading, ReadOptions, Record
from leakbound.formats.registry import every_record, format_of
from leakbound.inputs.options import Options
from leakbound.scoring.outcomes import Scorer
from leakbound.scoring.ranges import Ranges

# TAB excuses what spaCy tags as a preposition, particle, conjunction or determiner. This list
# stands in for that model. It is in lower case, since "A" may be an initial and "An" a name.
_FUNCTION_WORDS = (
    "a about above across after against all along among an and another any around as at before "
    "behind below beside between beyond both but by despite during each either every for from in "
    "inside into near neither nor not of off on onto or outside over per since some than that the "
    "The these this those through throughout to towards under until upon versus via with within "
    "without"
)
_EXCUSED = re.compile(
    rf"\b(?:{'|'.join(_FUNCTION_WORDS.split())}|(?i:mr|mrs|ms|no|nr|about))\b|(?<=\w)['’]s\b"
    r"""|[ ,.\-–;:/&()\[\]'"’“”]"""
)

Annotations = dict[str, list[list[RawSpan]]]  # by document id, each annotator's mentions


def is_tab(gold: Documents, options: Options) -> bool:
    if not _can_read_again(gold):
        return False
    return format_of(Reading(Source(gold, "gold"), "gold", options.reading("gold"))) == "tab"


def pooled_entities(gold: Documents, scorer: Scorer, options: Options) -> "PooledEntities | None":
    """Return a counter, unless the gold links no mentions or cannot be read a second time."""
    corpus = scorer.gold
    is_linked = corpus.blocks[0].entities is not None and options.entity_rule != "value"
    if not (is_linked or corpus.provenance.get("format") == "tab"):
        return None
    if corpus.passages is not None or not _can_read_again(gold):
        return None
    return PooledEntities(_annotations_in(gold, options.reading("gold")), scorer)


def _can_read_again(gold: Documents) -> bool:
    """Whether the gold is anything but a named pipe, which gives its bytes only once."""
    if not isinstance(gold, str | os.PathLike):
        return True
    return is_file(gold) or is_folder(gold) or not exists(gold)


def _annotations_in(gold: Documents, options: ReadOptions) -> Annotations:
    options = msgspec.structs.replace(options, annotator=None)
    reading = Reading(Source(gold, "gold"), "gold", options, every_annotator=True)
    reading.keeps_first_mention = True
    work: dict[str | None, list[Record]] = defaultdict(list)
    for position, records in enumerate(versions(every_record(reading), reading)):
        for record in (record for record in records if record.annotated):
            record.id = str(position) if record.id is None else record.id
            work[record.annotator].append(record)
    reading.faults.raise_any()
    found: Annotations = defaultdict(list)
    for records in work.values():
        own = replace(reading, faults=Faults())
        for record in checked_records(records, own):
            found[record.id or ""].append(record.spans)
        own.faults.raise_any()
    return found


class PooledEntities:
    """Counts the entities, and those that are masked, of each kind: all, direct and quasi."""

    def __init__(self, annotations: Annotations, scorer: Scorer) -> None:
        self._annotations, self._scorer = annotations, scorer
        self._masked: Counter[str] = Counter()
        self._total: Counter[str] = Counter()

    @property
    def rows(self) -> dict[str, Found]:
        kinds = ("all", "direct", "quasi")
        return {f"tab_{one}": Found(0, None, self._masked[one], self._total[one]) for one in kinds}

    def add(self, block: LabelledBlock) -> None:
        source, hidden = block.outcomes.block, block.outcomes.masking.hidden
        ids = self._scorer.gold.ids[source.documents]
        for name, text, origin in zip(ids, block.texts, source.origins.tolist(), strict=True):
            entities = [one for work in self._annotations[name] for one in self._entities(work)]
            if not entities:
                continue
            own = slice(*np.searchsorted(hidden.start, [origin, origin + len(text)]))
            masks = Ranges(hidden.start[own] - origin, hidden.end[own] - origin)
            readable = _readable_before(text, masks)
            for mentions in entities:
                is_masked = all(readable[one.start] == readable[one.end] for one in mentions)
                kind = mentions[0].identifier_type
                for row in ("all", kind.lower()) if kind else ("all",):
                    self._total[row] += 1
                    self._masked[row] += is_masked

    def _entities(self, mentions: list[RawSpan]) -> Iterator[list[RawSpan]]:
        linked: dict[object, list[RawSpan]] = {}
        for at, mention in enumerate(mentions):
            linked.setdefault(mention.entity_id or at, []).append(mention)
        only, labels = self._scorer.rules.only, self._scorer.labels
        for entity in linked.values():
            if only is None or any(row in only for row in labels.named(entity[0].label) or ()):
                yield entity


def _readable_before(text: str, masks: Ranges) -> Ints:
    """Count the characters before each offset that are neither masked nor excused."""
    is_readable = np.ones(len(text) + 1, bool)
    excused = np.array([found.span() for found in _EXCUSED.finditer(text)], np.int64)
    for hidden in (masks, Ranges(*excused.reshape(-1, 2).T)):
        is_readable[ranges(hidden.start, hidden.sizes)] = False
    return starts_of(is_readable.astype(np.int64))
