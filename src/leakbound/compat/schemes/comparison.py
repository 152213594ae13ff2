"""`compare_schemes`, which shows how much a score depends on the way of counting."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace as replace_field
from typing import TYPE_CHECKING, Any, Unpack

from msgspec.structs import replace

from leakbound.analysis.shared.signature import scorer_for, settings_of, signature_of
from leakbound.analysis.shared.units import units_of
from leakbound.api.keywords import Keywords
from leakbound.api.result import Result
from leakbound.compat import conlleval
from leakbound.compat.presidio.evaluation import get_skip_words
from leakbound.compat.schemes.columns import agreeing_tags, read_columns
from leakbound.compat.schemes.figures import Comparison, Leak, scheme_of
from leakbound.compat.schemes.files import scheme_frame, scheme_markdown
from leakbound.compat.schemes.labelled import Labeller
from leakbound.compat.schemes.others import OtherSchemes
from leakbound.compat.schemes.own import OwnSchemes
from leakbound.compat.schemes.screen import scheme_lines
from leakbound.compat.schemes.shared_tasks import SharedTasks
from leakbound.compat.schemes.tab import is_tab, pooled_entities
from leakbound.core.corpus import Corpus
from leakbound.core.errors import Fault, InputError, is_whole
from leakbound.core.files import is_file
from leakbound.core.wording import listing
from leakbound.formats.annotators import FIRST
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_gold, load_predictions
from leakbound.inputs.options import Options, names_in, options_of
from leakbound.labels.resolution import LabelMap

if TYPE_CHECKING:
    import polars
    from rich.text import Text

_UNSUPPORTED_OPTIONS = ("match", "by", "interval", "confidence", "cluster", "seed")


class Schemes(Result, Comparison, frozen=True):
    """The figures, as `result.schemes["semeval_partial"].recall.value`."""

    def _lines(self) -> "list[Text]":
        return scheme_lines(self)

    def to_frame(self) -> "polars.DataFrame":
        """A row for each scheme and metric, and one for MEDDOCAN's leak score."""
        return scheme_frame(self)

    def to_markdown(self) -> str:
        return scheme_markdown(self)


def compare_schemes(
    gold: Documents,
    predictions: Documents | None = None,
    *,
    skip_words: str | Sequence[str] = (),
    sentences: int | None = None,
    **options: Unpack[Keywords],
) -> Schemes:
    """Score under every scheme. Without `predictions`, `gold` is a file as conlleval takes it.

    `skip_words` are for Presidio's rows; "default" is its built-in list. `sentences` is the
    number in the gold, for MEDDOCAN's leak score. The options are those of `leakbound.evaluate`
    for reading, labels, `threshold`, `iou` and `beta`.
    """
    chosen = _options(options)
    if sentences is not None and not (is_whole(sentences) and sentences > 0):
        raise InputError(Fault("--sentences is not a whole number above 0", "Give a count."))
    words = get_skip_words() if skip_words == "default" else list(names_in(skip_words))
    gold = list(gold) if isinstance(gold, Iterator) else gold  # TAB's rows read it again
    columns = None
    if predictions is None:
        if not isinstance(gold, str | os.PathLike):
            raise InputError(Fault("there are no predictions", "Give them after the gold."))
        columns = read_columns(gold)
        gold, predictions = columns.gold, columns.predictions
    corpus, chosen = _load_gold(gold, chosen)
    found = load_predictions(predictions, corpus, chosen)
    scorer = scorer_for(corpus, found, chosen)
    settings = settings_of(scorer, units_of(corpus, chosen.cluster, chosen.weight), chosen)
    labeller, own, tasks = Labeller(scorer), OwnSchemes(scorer), SharedTasks(scorer.labels)
    tokens = columns.tokens if columns else corpus.tokens
    others = OtherSchemes(labeller.names, tokens, chosen.iou, words)
    entities = pooled_entities(gold, scorer, chosen)
    for outcomes, texts in zip(scorer, corpus.texts_by_block(), strict=True):
        block = labeller.labelled(outcomes, texts)
        for counter in (own, others, tasks, entities):
            if counter is not None:
                counter.add(block)
    inputs = {"gold": corpus.provenance, "predictions": found.provenance}
    tags = others.tokens, others.correct_tags
    if not _renamed(scorer.labels) and not _changes_tags(chosen):
        written = _written_tags(gold, predictions, inputs)
        tags = (others.tokens, columns.correct_tags) if columns else written or tags
    report = conlleval.Report(*tags, others.chunks)
    listed = {"iou": chosen.iou, **settings.options}
    listed |= {name: one for name, one in (("skip_words", words), ("sentences", sentences)) if one}
    settings = replace(settings, match="all", options=listed)
    signature = signature_of(settings, scorer.labels.digest).split(" ")
    rows = own.rows | others.rows | tasks.rows | (entities.rows if entities else {})
    missed = rows["meddocan_ner"].gold - int(rows["meddocan_ner"].found)
    return Schemes(
        signature=" ".join(part for part in signature if not part.startswith("interval=")),
        inputs=inputs,
        documents=len(corpus),
        iou=chosen.iou,
        beta=chosen.beta,
        schemes={name: scheme_of(name, counts, chosen.beta) for name, counts in rows.items()},
        semeval={name: dict(counts) for name, counts in others.semeval.items()},
        conlleval=str(report),
        notices=[
            *corpus.notices,
            *found.notices,
            *_label_notices(scorer.labels, chosen),
            *others.notices(),
        ],
        meddocan_leak=Leak(missed / sentences if sentences else None, missed, sentences),
    )


def _options(given: Mapping[str, Any]) -> Options:
    if unusable := [name for name in _UNSUPPORTED_OPTIONS if given.get(name) is not None]:
        cause = f"{listing(unusable)} cannot be set when every scheme is shown"
        raise InputError(Fault(cause, "Use evaluate for one way of counting, with intervals."))
    return options_of(given)


def _load_gold(gold: Documents, options: Options) -> tuple[Corpus, Options]:
    """TAB needs no choice of annotator, since its own rows take them all."""
    try:
        return load_gold(gold, options), options
    except InputError:
        if options.annotator is not None or not is_tab(gold, options):
            raise
    options = replace(options, annotator=FIRST)
    corpus = load_gold(gold, options)
    notice = (
        "TAB's rows pool every annotator. The other rows take the first listed in each document; "
        "--annotator names another."
    )
    return replace_field(corpus, notices=[*corpus.notices, notice]), options


def _changes_tags(options: Options) -> bool:
    """Whether an option changes the tags, so that accuracy cannot compare them as written."""
    return bool(options.only or options.ignore_labels or options.repair == "discard")


def _written_tags(gold: Any, predictions: Any, inputs: Mapping[str, Any]) -> tuple[int, int] | None:
    of_gold, of_predictions = inputs["gold"], inputs["predictions"]
    if not of_gold.get("format") == of_predictions.get("format") == "conll":
        return None
    if "tag_column" in of_gold or "tag_column" in of_predictions:
        return None  # only the last column is compared as written
    # A pipe cannot be read twice, and tags of two schemes cannot be compared as written.
    is_readable = is_file(gold) and is_file(predictions)
    if not is_readable or of_gold.get("scheme") != of_predictions.get("scheme"):
        return None
    return agreeing_tags(gold, predictions)


def _renamed(labels: LabelMap) -> list[str]:
    return [name for name, targets in labels.compatible.items() if targets not in ([], [name])]


def _label_notices(labels: LabelMap, options: Options) -> list[str]:
    renamed = _renamed(labels)
    if not renamed or options.ignore_labels:
        return []
    return [
        f"Every scheme reads {listing(renamed)} as the gold's labels, which the other tools "
        "would not do by themselves; --labels as-is compares labels literally."
    ]
