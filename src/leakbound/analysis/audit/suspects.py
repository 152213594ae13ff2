"""Gold that is probably wrong. Each finding is a place to look at, never a correction."""

import re
from collections.abc import Iterator

import numpy as np

from leakbound.analysis.audit.bare import bare_values, telling
from leakbound.analysis.audit.result import Position, SuspectGold
from leakbound.analysis.audit.subject import Subject
from leakbound.analysis.shared.text_hashes import Letters, letters_of
from leakbound.core.arrays import Flags
from leakbound.core.corpus import Spans
from leakbound.detectors.kinds.patterns import internet, numbers
from leakbound.detectors.kinds.patterns.rules import blank, fold

MOST_POSITIONS = 1000  # of each kind
_KINDS = {"EMAIL_ADDRESS": "unlabelled_email", "CREDIT_CARD": "unlabelled_card"}
# An IBAN is looked for too, lest its digits pass for a card's.
_RULES = [one for one in (*internet.RULES, *numbers.RULES) if one.label in (*_KINDS, "IBAN_CODE")]
_WORTH_A_LOOK = re.compile(r"[@＠]|\d{4}\D?\d{4}")


def suspect_gold(subject: Subject) -> SuspectGold:
    gold, spans = subject.gold, subject.spans
    cuts, stray, long_enough = [], [], []
    unlabelled: dict[str, list[Position]] = {kind: [] for kind in _KINDS.values()}
    for letters in letters_of(gold):
        starts, ends = letters.block.place(letters.block.spans)
        cuts.append(letters.inside_word[starts] | letters.inside_word[ends])
        stray.append(letters.space[starts] | letters.space[ends - 1])
        long_enough.append(telling(letters))
        for position in _unlabelled(letters, gold.ids):
            unlabelled[position.kind].append(position)
    codes = np.array(subject.scorer.labels.codes(gold.labels, subject.labels), np.int64)
    flagged = {
        "bare_value": bare_values(gold).relabelled(codes),
        "conflicting_label": spans[_outvoted(subject) & np.concatenate(long_enough)],
        "cuts_word": spans[np.concatenate(cuts)],
        "stray_whitespace": spans[np.concatenate(stray)],
    }
    positions = [one for kind, found in flagged.items() for one in _listed(kind, found, subject)]
    positions += [one for found in unlabelled.values() for one in found[:MOST_POSITIONS]]
    counts = {kind: len(found) for kind, found in (flagged | unlabelled).items()}
    return SuspectGold(counts, positions)


def _outvoted(subject: Subject) -> Flags:
    """The spans whose value has another label at least as often."""
    labels = max(len(subject.labels), 1)
    distinct, value = np.unique(subject.sketch.values, return_inverse=True)
    keys = value * labels + subject.spans.label
    pairs, pair, uses = np.unique(keys, return_inverse=True, return_counts=True)
    most = np.zeros(len(distinct), np.int64)
    np.maximum.at(most, pairs // labels, uses)
    leads = uses == most[pairs // labels]
    leaders = np.bincount(pairs[leads] // labels, minlength=len(distinct))
    outvoted: Flags = ~leads[pair] | (leaders[value] > 1)
    return outvoted


def _unlabelled(letters: Letters, ids: list[str]) -> Iterator[Position]:
    block = letters.block
    for number, (text, origin) in enumerate(
        zip(letters.texts, block.origins.tolist(), strict=True), block.first
    ):
        if not _WORTH_A_LOOK.search(text):
            continue
        rest = fold(text)
        for rule in _RULES:
            found = list(rule.find(rest))
            rest = blank(rest, found)
            for one in found if rule.label in _KINDS else ():
                if not letters.labelled[origin + one.start : origin + one.end].any():
                    yield Position(_KINDS[one.label], ids[number], one.start, one.end, one.label)


def _listed(kind: str, spans: Spans, subject: Subject) -> Iterator[Position]:
    some = spans[np.lexsort((spans.start, spans.document))[:MOST_POSITIONS]]
    columns = (column.tolist() for column in (some.document, some.start, some.end, some.label))
    for document, start, end, label in zip(*columns, strict=True):
        yield Position(kind, subject.gold.ids[document], start, end, subject.labels[label])
