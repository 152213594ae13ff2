"""Find likely annotation errors in the gold, such as unlabelled emails and conflicting labels."""

import re
from collections.abc import Iterator

import numpy as np

from leakbound.analysis.audit.bare import find_bare_values, is_distinctive
from leakbound.analysis.audit.result import Position, SuspectGold
from leakbound.analysis.audit.subject import Subject
from leakbound.analysis.shared.text_hashes import BlockLine, block_lines
from leakbound.core.arrays import Flags
from leakbound.core.corpus import Spans
from leakbound.detectors.kinds.patterns import internet, numbers
from leakbound.detectors.kinds.patterns.rules import blank, fold

MAX_POSITIONS = 1000  # listed for each kind of finding
_KINDS = {"EMAIL_ADDRESS": "unlabelled_email", "CREDIT_CARD": "unlabelled_card"}
# IBANs are matched too, so that their digits are not taken for a card number.
_RULES = [one for one in (*internet.RULES, *numbers.RULES) if one.label in (*_KINDS, "IBAN_CODE")]
_MAY_HOLD_EMAIL_OR_CARD = re.compile(r"[@＠]|\d{4}\D?\d{4}")


def suspect_gold(subject: Subject) -> SuspectGold:
    gold, spans = subject.gold, subject.spans
    cuts_word, stray_space, long_enough = [], [], []
    unlabelled: dict[str, list[Position]] = {kind: [] for kind in _KINDS.values()}
    for line in block_lines(gold):
        starts, ends = line.block.place(line.block.spans)
        cuts_word.append(line.inside_word[starts] | line.inside_word[ends])
        stray_space.append(line.space[starts] | line.space[ends - 1])
        long_enough.append(is_distinctive(line))
        for position in _unlabelled(line, gold.ids):
            unlabelled[position.kind].append(position)
    codes = np.array(subject.scorer.labels.codes(gold.labels, subject.labels), np.int64)
    flagged = {
        "bare_value": find_bare_values(gold).relabelled(codes),
        "conflicting_label": spans[_has_conflicting_label(subject) & np.concatenate(long_enough)],
        "cuts_word": spans[np.concatenate(cuts_word)],
        "stray_whitespace": spans[np.concatenate(stray_space)],
    }
    positions = [one for kind, found in flagged.items() for one in _positions(kind, found, subject)]
    positions += [one for found in unlabelled.values() for one in found[:MAX_POSITIONS]]
    counts = {kind: len(found) for kind, found in (flagged | unlabelled).items()}
    return SuspectGold(counts, positions)


def _has_conflicting_label(subject: Subject) -> Flags:
    """Flag the spans whose value is given another label at least as often."""
    labels = max(len(subject.labels), 1)
    distinct, value = np.unique(subject.sketch.values, return_inverse=True)
    keys = value * labels + subject.spans.label
    pairs, pair, uses = np.unique(keys, return_inverse=True, return_counts=True)
    most = np.zeros(len(distinct), np.int64)
    np.maximum.at(most, pairs // labels, uses)
    leads = uses == most[pairs // labels]
    leaders = np.bincount(pairs[leads] // labels, minlength=len(distinct))
    conflicting: Flags = ~leads[pair] | (leaders[value] > 1)
    return conflicting


def _unlabelled(line: BlockLine, ids: list[str]) -> Iterator[Position]:
    """Yield the email addresses and card numbers that no gold span overlaps."""
    block = line.block
    origins = block.origins.tolist()
    for number, (text, origin) in enumerate(zip(line.texts, origins, strict=True), block.first):
        if not _MAY_HOLD_EMAIL_OR_CARD.search(text):
            continue
        rest, unread = fold(text), block.unread_in(number)
        for rule in _RULES:
            found = list(rule.find(rest))
            rest = blank(rest, found)
            for one in found if rule.label in _KINDS else ():
                is_labelled = line.labelled[origin + one.start : origin + one.end].any()
                if not is_labelled and not any(a <= one.start < b for a, b in unread):
                    yield Position(_KINDS[one.label], ids[number], one.start, one.end, one.label)


def _positions(kind: str, spans: Spans, subject: Subject) -> Iterator[Position]:
    first = spans[np.lexsort((spans.start, spans.document))[:MAX_POSITIONS]]
    columns = (column.tolist() for column in (first.document, first.start, first.end, first.label))
    for document, start, end, label in zip(*columns, strict=True):
        yield Position(kind, subject.gold.ids[document], start, end, subject.labels[label])
