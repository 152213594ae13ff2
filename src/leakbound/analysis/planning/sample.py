"""Draw a random or stratified sample to annotate, and record its weights and a checksum."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from leakbound.analysis.shared.population import (
    DRAW_FIELD,
    UNMEASURED_FIELD,
    shares_far_longer,
    unmeasured_share,
)
from leakbound.analysis.shared.slicing import Slicing, Where
from leakbound.analysis.shared.weights import WEIGHT_FIELD, effective_documents, sampling_weights
from leakbound.core.arrays import Floats, Ints, ranges, starts_of
from leakbound.core.corpus import Corpus
from leakbound.core.documents import Document
from leakbound.core.errors import Fault, InputError
from leakbound.core.version import __version__
from leakbound.core.wording import counted, listing
from leakbound.stats.allocation import quotas, rounded

ALLOCATIONS = ("proportional", "equal")
# Each drawn document carries these fields in its meta, so that they survive an annotation tool.
RECORD_FIELDS = (WEIGHT_FIELD, DRAW_FIELD, UNMEASURED_FIELD)
_MARK_PATTERN = re.compile(r"(random|stratified):(\d{1,12}):[0-9a-f]+")


class Stratum(msgspec.Struct, frozen=True):
    where: Where
    population: int
    drawn: int
    weight: float  # the documents of the population that each drawn one stands for


class Draw(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="draw"):
    """The record of a draw. It is enough to repeat the draw, and holds no text or document id."""

    format_version: int = 1
    version: str = __version__
    inputs: dict[str, Any]
    population: int
    documents: int
    by: list[str]
    allocation: str
    min_per_stratum: int
    seed: int
    mark: str  # each document's `sample_draw`
    strata: list[Stratum]
    notices: list[str]
    unit: str = "document"  # what was drawn and is counted here: "document" or "record"


class RecordedDraw(NamedTuple):
    """A draw that the gold's metadata records, and how many of its documents are present."""

    method: str
    drawn: int
    present: int
    intact: bool  # true if the texts and weights are unchanged


class _Units(NamedTuple):
    """What is drawn: documents, or the records that they are fields of."""

    noun: str
    ids: list[str]
    stratum: Ints
    of: Ints  # each document's unit

    def documents(self, chosen: Ints) -> Ints:
        sizes = np.bincount(self.of)
        return np.argsort(self.of, kind="stable")[ranges(starts_of(sizes)[chosen], sizes[chosen])]


def _units(population: Corpus, slicing: Slicing) -> _Units:
    if (record := population.meta.records(population.ids)) is None:
        return _Units("document", population.ids, slicing.part, np.arange(len(population)))
    firsts = np.unique(record, return_index=True)[1]
    if (slicing.part != slicing.part[firsts][record]).any():
        cause = f"--by {listing(slicing.fields)} would split records, which are drawn whole"
        raise InputError(Fault(cause, "Name a field that describes the whole record."))
    ids = [population.ids[at] for at in firsts.tolist()]
    return _Units("record", ids, slicing.part[firsts], record)


def draw(
    population: Corpus,
    size: int,
    by: Sequence[str],
    allocation: str,
    min_per_stratum: int,
    seed: int,
) -> tuple[list[Document], Draw]:
    """Return the sample and its record. It is shuffled, so any prefix is a random sample too.

    Where documents are the fields of chats or other records, whole records are drawn.
    """
    slicing = Slicing(population, by, [])
    units = _units(population, slicing)
    sizes = np.bincount(units.stratum)
    minimum = max(min_per_stratum, 1 if allocation == "equal" else 0)
    _check(population, slicing, units, size, int(np.minimum(minimum, sizes).sum()))
    shares = np.ones(len(sizes)) if allocation == "equal" else sizes.astype(np.float64)
    quota = quotas(sizes, size, shares, minimum)
    taken = rounded(quota, float(_random_keys(seed, "start", [""])[0] >> 11) / 2**53)
    # Rounded at random, proportional quotas give every document exactly the same chance.
    equal_weights = np.allclose(quota / sizes, size / len(units.ids), rtol=1e-9, atol=0)
    weights = np.full(len(sizes), len(units.ids) / size) if equal_weights else sizes / taken
    order = np.lexsort((_random_keys(seed, "draw", units.ids), units.stratum))
    chosen: Ints = order[ranges(starts_of(sizes), taken)]
    chosen = chosen[np.argsort(_random_keys(seed, "order", (units.ids[at] for at in chosen)))]
    chosen = units.documents(chosen)
    own, earlier = weights[slicing.part[chosen]], sampling_weights(population, None)[1]
    own = own if earlier is None else own * earlier[chosen]
    effective = effective_documents(own[np.unique(units.of[chosen], return_index=True)[1]])
    method = "stratified" if len(sizes) > 1 else "random"
    drawn = _with_unmeasured(population, chosen, earlier)
    documents, mark = _with_draw_meta(drawn, own.tolist(), method)
    columns = slicing.parts, sizes.tolist(), taken.tolist(), weights.tolist()
    return documents, Draw(
        inputs={"population": population.provenance},
        population=len(units.ids),
        unit=units.noun,
        documents=size,
        by=list(by),
        allocation=allocation,
        min_per_stratum=min_per_stratum,
        seed=seed,
        mark=mark,
        strata=[Stratum(*row) for row in zip(*columns, strict=True)],
        notices=[*population.notices, *_notices(taken, effective, equal_weights)],
    )


def recorded_draws(gold: Corpus) -> list[RecordedDraw]:
    """Return the draws that the gold's documents are marked as coming from."""
    if DRAW_FIELD not in gold.meta.fields:
        return []
    (codes, marks), (places, weights) = gold.meta.column(DRAW_FIELD), gold.meta.column(WEIGHT_FIELD)
    digests = defaultdict(list)
    texts = (text for texts in gold.texts_by_block() for text in texts)
    for code, place, text in zip(codes.tolist(), places.tolist(), texts, strict=True):
        digests[marks[code] or ""].append(_document_digest(text, weights[place]))
    return [
        RecordedDraw(match[1], int(match[2]), len(own), _mark(match[1], own) == mark)
        for mark, own in digests.items()
        if (match := _MARK_PATTERN.fullmatch(mark))
    ]


def _check(population: Corpus, slicing: Slicing, units: _Units, size: int, min_size: int) -> None:
    if by_span := [name for name in slicing.fields if name in (*slicing.traits, "label")]:
        cause = f"--by {listing(by_span)} cuts spans, not documents"
        raise InputError(Fault(cause, "Name a meta field, or document_length."))
    if size > len(units.ids):
        cause = f"it has {counted(len(units.ids), units.noun)}, too few to draw {size:,}"
        raise InputError(Fault(cause, "Lower -n.", population.name))
    if size < min_size:
        strata = counted(len(slicing.parts), "stratum", "strata")
        cause = f"{strata} need at least {counted(min_size, units.noun)} in all"
        raise InputError(Fault(cause, "Raise -n, or ask for fewer from each."))


def _random_keys(seed: int, purpose: str, names: Iterable[str]) -> Ints:
    """Return a random key for each name that does not depend on order, machine or release."""
    salted = (f"{seed}:{purpose}:{name}".encode("utf-8", "surrogatepass") for name in names)
    return np.frombuffer(b"".join(hashlib.sha256(one).digest()[:8] for one in salted), "<u8")


def _with_unmeasured(population: Corpus, chosen: Ints, weights: Floats | None) -> list[Document]:
    """Return the chosen documents, each with the share of the text in far longer ones."""
    shares = shares_far_longer(population.lengths, population.lengths[chosen], weights)
    # A population that is itself a sample leaves part of its own population unmeasured.
    shares += (1 - shares) * unmeasured_share(population)
    return [
        replace(one, meta={**one.meta, UNMEASURED_FIELD: float(f"{share:.6g}")})
        for one, share in zip(population.documents_at(chosen), shares.tolist(), strict=True)
    ]


def _with_draw_meta(
    documents: list[Document], weights: list[float], method: str
) -> tuple[list[Document], str]:
    # Weights keep six digits, which a spreadsheet or an annotation tool returns unchanged.
    pairs = list(zip(documents, (float(f"{weight:.6g}") for weight in weights), strict=True))
    mark = _mark(method, [_document_digest(one.text or "", str(weight)) for one, weight in pairs])
    metas = ({**one.meta, WEIGHT_FIELD: weight, DRAW_FIELD: mark} for one, weight in pairs)
    return [replace(one, meta=meta) for one, meta in zip(documents, metas, strict=True)], mark


def _document_digest(text: str, weight: str | None) -> bytes:
    try:
        weight = f"{float(weight or ''):.6g}"
    except ValueError:
        weight = None
    # Whitespace is ignored, because tools trim texts and change line endings.
    return hashlib.sha256(f"{weight} {''.join(text.split())}".encode("utf-8", "replace")).digest()


def _mark(method: str, digests: list[bytes]) -> str:
    return f"{method}:{len(digests)}:{hashlib.sha256(b''.join(sorted(digests))).hexdigest()[:16]}"


def _notices(taken: Ints, effective: float, equal_weights: bool) -> list[str]:
    notices = []
    if empty := int((taken == 0).sum()):
        strata = counted(empty, "small stratum", "small strata")
        notices.append(
            f"Nothing was drawn from {strata}; --min-per-stratum N takes some from each."
        )
    if not equal_weights:
        notices.append(
            "Some strata are oversampled, so evaluate will weight each document by its "
            f"{WEIGHT_FIELD}. Overall, the {taken.sum():,} weigh like {effective:,.0f} equal ones."
        )
    return notices
