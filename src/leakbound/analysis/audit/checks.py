"""Run all the audit's checks and assemble the `Audit` result."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leakbound.analysis.audit import origin
from leakbound.analysis.audit.agreement import agreement
from leakbound.analysis.audit.card import Card
from leakbound.analysis.audit.distribution import distribution
from leakbound.analysis.audit.leakage import leakage, trained_on_test
from leakbound.analysis.audit.padding import padding
from leakbound.analysis.audit.repeats import replication, stability
from leakbound.analysis.audit.result import Audit, Check
from leakbound.analysis.audit.size import size
from leakbound.analysis.audit.subject import Subject
from leakbound.analysis.audit.suspects import suspect_gold
from leakbound.analysis.shared.notices import scorer_notices
from leakbound.analysis.shared.signature import settings_of, signature_of
from leakbound.analysis.shared.units import is_synthetic, unit_notices
from leakbound.core.corpus import Corpus
from leakbound.core.documents import Document


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """The audit's optional inputs and limits, other than the gold and its predictions."""

    card: Card | None
    population: Corpus | None
    train: Corpus | None
    built: datetime.date | None
    date_field: str | None
    fixed_in_advance: Check  # computed by the caller, since analysis cannot import policies
    annotators: Sequence[Mapping[str, Document]]
    replicate: Subject | None
    margin: float
    max_width: float


def audit(subject: Subject, given: Evidence) -> Audit:
    gold, second = subject.gold, given.replicate
    # Checks that can reject an option run before the slow ones.
    temporal = origin.temporal(gold, given.built, given.date_field)
    size_check = size(subject, given.max_width)
    checks = {
        "population": origin.population(gold, given.card),
        "sampling": origin.sampling(gold, given.card),
        "distribution": distribution(subject, given.population),
        "size": size_check,
        "leakage": leakage(subject, given.train),
        "temporal": temporal,
        "fixed_in_advance": given.fixed_in_advance,
        "agreement": agreement(given.annotators),
        "stability": stability(subject),
        "replication": replication(subject, second, given.margin),
    }
    inputs = {
        "gold": gold,
        "predictions": subject.predictions,
        "population": given.population,
        "train": given.train,
        "replicate": None if second is None else second.gold,
        "replicate_predictions": None if second is None else second.predictions,
    }
    supplied = {name: one for name, one in inputs.items() if one is not None}
    settings = settings_of(subject.scorer, subject.units, subject.options)
    settings.options.update(max_width=given.max_width, margin=given.margin)
    return Audit(
        signature=signature_of(settings, subject.scorer.labels.digest),
        inputs={name: one.provenance for name, one in supplied.items()},
        documents=len(gold),
        synthetic=is_synthetic(gold) or bool(given.card and given.card.synthetic),
        checks=checks,
        padding=padding(subject),
        suspect_gold=suspect_gold(subject),
        doubts=trained_on_test(subject),
        notices=[
            *(notice for one in supplied.values() for notice in one.notices),
            *unit_notices(gold, subject.units),
            *scorer_notices(subject.scorer),
        ],
    )
