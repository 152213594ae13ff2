"""The function `leakbound.audit`: check the quality of the test set itself."""

import dataclasses
import datetime
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from leakbound.analysis.audit import checks
from leakbound.analysis.audit import result as analysis
from leakbound.analysis.audit.annotators import annotators_in, with_others
from leakbound.analysis.audit.card import checked_date, read_card
from leakbound.analysis.audit.repeats import MARGIN
from leakbound.analysis.audit.size import MAX_WIDTH
from leakbound.analysis.audit.subject import Subject
from leakbound.api.lock import suites_of
from leakbound.api.result import Result
from leakbound.core.corpus import Corpus
from leakbound.core.errors import InputError, is_within, require
from leakbound.core.files import StrPath
from leakbound.formats.annotators import FIRST
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.files.source import Documents
from leakbound.formats.records import ReadOptions
from leakbound.gates.lock import fixed_in_advance
from leakbound.gates.policy import read_policy
from leakbound.inputs.load import load_gold, load_predictions
from leakbound.inputs.options import Options, options_of
from leakbound.inputs.predictions import PredictionSource
from leakbound.reports.terminal.audit import audit_lines

if TYPE_CHECKING:
    from rich.text import Text


Sources = Documents | Sequence[StrPath]


class Audit(Result, analysis.Audit, frozen=True):
    """The findings, as `result.checks["leakage"].status` or `result.padding.near_duplicates`."""

    def _lines(self) -> "list[Text]":
        return audit_lines(self)

    def save(self, path: StrPath) -> None:
        """Write the file that `leakbound.load` opens, without the positions of suspect gold."""
        Result.save(replace(self, suspect_gold=replace(self.suspect_gold, positions=[])), path)


def audit(
    gold: Documents,
    predictions: PredictionSource | None = None,
    *,
    card: StrPath | Mapping[str, Any] | None = None,
    population: Sources | None = None,
    train: Sources | None = None,
    built: datetime.date | str | None = None,
    date_field: str | None = None,
    policy: StrPath | None = None,
    second_annotation: Sources | None = None,
    replicate: Documents | None = None,
    replicate_predictions: PredictionSource | None = None,
    margin: float = MARGIN,
    max_width: float = MAX_WIDTH,
    **options: Any,
) -> Audit:
    """Check the test set itself. A check whose evidence is not given is `unknown`.

    Args:
        card: A data card: population, sampling, synthetic and used_in_development.
        population: Documents that the gold should stand for; they need no labels.
        train: What the detector was trained or tuned on.
        built: The day the detector was built; the documents' dates are in `date_field` (date).
        policy: A policy that `lock` has fixed.
        second_annotation: Some or all of the same documents, labelled by someone else. A gold
            with several annotators needs none.
        replicate: A second, independent sample, scored by `replicate_predictions`.
        margin: How far the two samples' figures may differ.
        max_width: The widest interval for recall that a label or slice may have.
        options: Those of `evaluate`; `by` names the slices to size (domain).

    `population`, `train` and `second_annotation` also take a list of files.
    """
    chosen = options_of(options)
    require(
        {
            "--margin must be a share above 0, such as 0.05": is_within(margin, 1e-6, 1),
            "--max-width must be a share above 0, such as 0.2": is_within(max_width, 1e-6, 1),
            "--replicate-predictions needs --replicate": (
                replicate_predictions is None or replicate is not None
            ),
            "an audit cannot use --interval bootstrap": chosen.interval != "bootstrap",
        }
    )
    declared = None if card is None else read_card(card)
    day = None if built is None else checked_date(built)
    gold, predictions, second = map(_rereadable, (gold, predictions, second_annotation))
    annotators = annotators_in(gold, chosen.reading("gold"))
    subject, notices = _main_subject(gold, predictions, chosen, len(annotators))
    if second is not None:
        annotators = with_others(subject.gold, annotators, _split_inputs(second))
    evidence = checks.Evidence(
        card=declared,
        built=day,
        date_field=date_field,
        fixed_in_advance=_lock_check(policy, subject.gold),
        annotators=annotators,
        population=None if population is None else _corpus(population, chosen.fields),
        train=None if train is None else _corpus(train, chosen.fields),
        replicate=None if replicate is None else _subject(replicate, replicate_predictions, chosen),
        margin=float(margin),
        max_width=float(max_width),
    )
    found = checks.audit(subject, evidence)
    return Audit._of(replace(found, notices=[*notices, *found.notices]))


def _rereadable(given: Any) -> Any:
    return list(given) if isinstance(given, Iterator) else given


def _split_inputs(given: Any) -> list[Documents]:
    """Split a list of file names into one input each. A list of texts stays one input."""
    if not isinstance(given, list | tuple) or not given:
        return [given]
    # Half is enough, since a name can be mistyped and a text can be ".".
    files = sum(map(_names_a_file, given))
    return list(given) if 2 * files >= len(given) else [given]


def _names_a_file(given: object) -> bool:
    # `Path.exists` would raise on a long text.
    is_there = isinstance(given, str) and os.path.exists(given)  # noqa: PTH110
    return is_there or isinstance(given, os.PathLike)


def _corpus(given: Sources, fields: str | tuple[str, ...] | None) -> Corpus:
    parts = [
        read_gold(one, ReadOptions(fields=fields), role="corpus") for one in _split_inputs(given)
    ]
    if len(parts) == 1:
        return parts[0]
    documents = [
        replace(one, id=f"{number}:{one.id}")
        for number, part in enumerate(parts)
        for one in part.documents_at(np.arange(len(part)))
    ]
    notices = [notice for part in parts for notice in part.notices]
    return dataclasses.replace(read_gold(documents, role="corpus"), notices=notices)


def _lock_check(policy: StrPath | None, gold: Corpus) -> analysis.Check:
    if policy is None:
        return analysis.not_supplied("policy", "Run leakbound lock POLICY, and pass --policy.")
    read = read_policy(policy)
    return fixed_in_advance(read, suites_of(read), gold.provenance["sha256"])


def _main_subject(
    gold: Documents, predictions: PredictionSource | None, options: Options, annotators: int
) -> tuple[Subject, list[str]]:
    """Load the inputs. Unlike `evaluate`, take the first annotator when none was chosen."""
    try:
        return _subject(gold, predictions, options), []
    except InputError:
        if annotators < 2 or options.annotator is not None:
            raise
    notice = "Each document's first annotation is the gold, except for agreement: see --annotator."
    return _subject(gold, predictions, replace(options, annotator=FIRST)), [notice]


def _subject(gold: Documents, predictions: PredictionSource | None, options: Options) -> Subject:
    corpus = load_gold(gold, options)
    found = None if predictions is None else load_predictions(predictions, corpus, options)
    return Subject(corpus, found, options)
