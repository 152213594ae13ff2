"""Drawing documents to annotate, so that the draw can be verified and weighted afterwards."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from leakbound.analysis.shared.slicing import Slicing, Where
from leakbound.analysis.shared.weights import RECORDED, effective_documents, weights_of
from leakbound.core.arrays import Ints, ranges, starts_of
from leakbound.core.corpus import Corpus
from leakbound.core.documents import Document
from leakbound.core.errors import Fault, InputError
from leakbound.core.version import __version__
from leakbound.core.wording import counted, listing
from leakbound.stats.allocation import quotas, rounded

ALLOCATIONS = ("proportional", "equal")
# Each drawn document carries these in its meta, so they survive the annotation tool.
_MARK = "sample_draw"
RECORD_FIELDS = (RECORDED, _MARK)
_MARK_SHAPE = re.compile(r"(random|stratified):(\d{1,12}):[0-9a-f]+")


class Stratum(msgspec.Struct, frozen=True):
    where: Where
    population: int
    drawn: int
    weight: float  # the documents of the population that each drawn one stands for


class Draw(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="draw"):
    """The record of a draw: enough to repeat it, and no text or document id."""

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


class Drawn(NamedTuple):
    """What a gold still has of one draw."""

    method: str
    drawn: int
    present: int
    intact: bool  # the same texts with the same weights


def draw(
    population: Corpus,
    size: int,
    by: Sequence[str],
    allocation: str,
    min_per_stratum: int,
    seed: int,
) -> tuple[list[Document], Draw]:
    """The documents come in random order, so that the first so many are a random sample too."""
    slicing = Slicing(population, by, [])
    sizes = np.bincount(slicing.part)
    least = max(min_per_stratum, allocation == "equal")
    _check(population, slicing, size, int(np.minimum(least, sizes).sum()))
    shares = np.ones(len(sizes)) if allocation == "equal" else sizes.astype(np.float64)
    quota = quotas(sizes, size, shares, least)
    taken = rounded(quota, float(_keys(seed, "start", [""])[0] >> 11) / 2**53)
    # Rounded at random, proportional quotas give every document exactly the same chance.
    even = np.allclose(quota / sizes, size / len(population), rtol=1e-9, atol=0)
    weights = np.full(len(sizes), len(population) / size) if even else sizes / taken
    order = np.lexsort((_keys(seed, "draw", population.ids), slicing.part))
    chosen = order[ranges(starts_of(sizes), taken)]
    chosen = chosen[np.argsort(_keys(seed, "order", (population.ids[at] for at in chosen)))]
    own, earlier = weights[slicing.part[chosen]], weights_of(population, None)[1]
    own = own if earlier is None else own * earlier[chosen]
    method = "stratified" if len(sizes) > 1 else "random"
    documents, mark = _marked(population.documents_at(chosen), own.tolist(), method)
    columns = slicing.parts, sizes.tolist(), taken.tolist(), weights.tolist()
    return documents, Draw(
        inputs={"population": population.provenance},
        population=len(population),
        documents=size,
        by=list(by),
        allocation=allocation,
        min_per_stratum=min_per_stratum,
        seed=seed,
        mark=mark,
        strata=[Stratum(*row) for row in zip(*columns, strict=True)],
        notices=[*population.notices, *_notices(taken, effective_documents(own), even)],
    )


def draws_in(gold: Corpus) -> list[Drawn]:
    """The draws that this gold's documents are marked as coming from."""
    if _MARK not in gold.meta.fields:
        return []
    (codes, marks), (places, weights) = gold.meta.column(_MARK), gold.meta.column(RECORDED)
    entries = defaultdict(list)
    texts = (text for texts in gold.texts_by_block() for text in texts)
    for code, place, text in zip(codes.tolist(), places.tolist(), texts, strict=True):
        entries[marks[code] or ""].append(_entry(text, weights[place]))
    return [
        Drawn(shape[1], int(shape[2]), len(own), _mark(shape[1], own) == mark)
        for mark, own in entries.items()
        if (shape := _MARK_SHAPE.fullmatch(mark))
    ]


def _check(population: Corpus, slicing: Slicing, size: int, fewest: int) -> None:
    if by_span := [name for name in slicing.fields if name in (*slicing.traits, "label")]:
        cause = f"--by {listing(by_span)} cuts spans, not documents"
        raise InputError(Fault(cause, "Name a meta field, or document_length."))
    if size > len(population):
        cause = f"it has {counted(len(population), 'document')}, too few to draw {size:,}"
        raise InputError(Fault(cause, "Lower -n.", population.name))
    if size < fewest:
        strata = counted(len(slicing.parts), "stratum", "strata")
        cause = f"{strata} need at least {fewest:,} documents in all"
        raise InputError(Fault(cause, "Raise -n, or ask for fewer from each."))


def _keys(seed: int, purpose: str, names: Iterable[str]) -> Ints:
    """A random number for each name, the same in any order, on any machine and in any release."""
    salted = (f"{seed}:{purpose}:{name}".encode("utf-8", "surrogatepass") for name in names)
    return np.frombuffer(b"".join(hashlib.sha256(one).digest()[:8] for one in salted), "<u8")


def _marked(
    documents: list[Document], weights: list[float], method: str
) -> tuple[list[Document], str]:
    # Six digits, which a spreadsheet or an annotation tool gives back unchanged.
    pairs = list(zip(documents, (float(f"{weight:.6g}") for weight in weights), strict=True))
    mark = _mark(method, [_entry(one.text or "", str(weight)) for one, weight in pairs])
    metas = ({**one.meta, RECORDED: weight, _MARK: mark} for one, weight in pairs)
    return [Document(d.id, d.text, d.spans, m) for d, m in zip(documents, metas, strict=True)], mark


def _entry(text: str, weight: str | None) -> bytes:
    try:
        weight = f"{float(weight or ''):.6g}"
    except ValueError:
        weight = None
    # Tools change line ends and trim; that makes no other document.
    return hashlib.sha256(f"{weight} {''.join(text.split())}".encode("utf-8", "replace")).digest()


def _mark(method: str, entries: list[bytes]) -> str:
    return f"{method}:{len(entries)}:{hashlib.sha256(b''.join(sorted(entries))).hexdigest()[:16]}"


def _notices(taken: Ints, effective: float, even: bool) -> list[str]:
    notices = []
    if empty := int((taken == 0).sum()):
        strata = counted(empty, "small stratum", "small strata")
        notices.append(
            f"Nothing was drawn from {strata}; --min-per-stratum N takes some from each."
        )
    if not even:
        notices.append(
            "Some strata are oversampled, so evaluate will weight each document by its "
            f"{RECORDED}. Overall, the {taken.sum():,} weigh like {effective:,.0f} equal ones."
        )
    return notices
