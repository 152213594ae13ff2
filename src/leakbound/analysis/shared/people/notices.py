"""Say whom `person_recall` covers, what exposes them, and who was left out."""

from collections.abc import Iterator

import numpy as np

from leakbound.analysis.shared.people.exposure import Exposure
from leakbound.analysis.shared.people.grouping import DIRECT_CLASSES, People
from leakbound.core.corpus import Corpus
from leakbound.core.wording import counted, listing, printable, quoted
from leakbound.inputs.options import Options
from leakbound.scoring.outcomes import Scorer

_MOST_LABELS = 12


def people_notices(exposure: Exposure | None, scorer: Scorer, options: Options) -> list[str]:
    """`exposure` is that of the whole corpus, unsliced."""
    if exposure is None:
        return []
    return [
        *_on_labels(exposure.people, scorer, options),
        *_on_those_left_out(exposure, scorer.gold),
        *_on_sampling(exposure.people, scorer.gold),
    ]


def _on_labels(people: People, scorer: Scorer, options: Options) -> Iterator[str]:
    classes = scorer.labels.classes
    direct = [name for name, used in zip(scorer.labels.gold, people.is_direct, strict=True) if used]
    ways = [f"any of {listing(direct, _MOST_LABELS)}"] if direct[1:] else [*map(printable, direct)]
    ways += [" with ".join(map(printable, names)) for names in options.together]
    if ways:
        yield (
            "person_recall samples people, and covers only the documents in the gold: others may "
            f"expose them too. A person is exposed by a leak of {'; or of '.join(ways)}."
        )
    else:
        yield (
            "person_recall is not measured, as no scored gold label is a direct identifier. "
            "Name some under [classes] in a --labels file."
        )
    if unclassed := [name for name in direct if classes[name] is None]:
        yield (
            f"person_recall takes {listing(unclassed)} for a direct identifier, for want of a "
            "class. Give one under [classes] in a --labels file."
        )
    every = (name for name, kind in classes.items() if kind in DIRECT_CLASSES)
    if unscored := [name for name in every if name not in direct]:
        yield f"With --only, person_recall overlooks leaks of {listing(unscored)}."


def _on_those_left_out(exposure: Exposure, gold: Corpus) -> Iterator[str]:
    overall = exposure.entries.where(exposure.entries.group == 0)
    _, values = gold.meta.column(exposure.people.field, exact=True)
    if without := sum(value is not None for value in values) - len(overall.group):
        yield f"person_recall leaves out {_people(without)} whom no gold span could identify."
    if unread := int((~overall.is_whole).sum()):
        yield (
            f"person_recall leaves out {_people(unread)} whose documents were read only in part. "
            f"What was read already exposes {exposure.exposed_but_left_out():,} of them."
        )


def _on_sampling(people: People, gold: Corpus) -> Iterator[str]:
    field, units = people.field, people.units
    spellings, alike = (len(gold.meta.column(field, exact=exact)[1]) for exact in (True, False))
    if alike < spellings:
        yield (
            f"Some values of {quoted(field)} differ only in case, spaces or the form of a number, "
            "and count as different people. If they are one person, write them alike."
        )
    assert units.of is not None
    with_pii, independent = (len(np.unique(of[people.has_spans])) for of in (people.of, units.of))
    if independent < with_pii:
        yield (
            f"People who share a {quoted(units.field)} cluster are one sampling unit, so the "
            f"interval of person_recall rests on {counted(independent, 'unit')}."
        )
    if units.field is None and with_pii < people.has_spans.sum():
        yield (
            "One person's documents tend to fail together, so the intervals of the other metrics "
            f"may be too narrow: try --cluster {printable(field)}."
        )
    if units.weights is not None:
        yield (
            "For person_recall, a person has the mean weight of their documents. That stands for "
            "the population only if whole people were drawn, with all of their documents."
        )


def _people(number: int) -> str:
    return counted(number, "person", "people")
