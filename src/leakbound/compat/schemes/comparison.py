"""`compare_schemes`, which shows how much a score depends on the way of counting."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace as replace_field
from typing import TYPE_CHECKING, Any, Unpack

from msgspec.structs import replace

from leakbound.analysis.evaluate import Evaluation, evaluate
from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.signature import scorer_for, signature_of
from leakbound.api.keywords import Keywords
from leakbound.api.result import Result
from leakbound.compat import conlleval, semeval
from leakbound.compat.presidio.evaluation import get_skip_words
from leakbound.compat.schemes import figures
from leakbound.compat.schemes.columns import agreeing_tags, read_columns
from leakbound.compat.schemes.figures import Comparison, Scheme, Share
from leakbound.compat.schemes.others import OtherSchemes
from leakbound.compat.schemes.pairs import pairs_by_block
from leakbound.compat.schemes.screen import scheme_lines
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import is_file
from leakbound.core.wording import listing
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_gold, load_predictions
from leakbound.inputs.options import Options, names_in, options_of

if TYPE_CHECKING:
    from rich.text import Text

_MATCHES = ("overlap", "iou", "exact")
_UNSUPPORTED_OPTIONS = ("match", "by", "interval", "confidence", "cluster", "seed")


class Schemes(Result, Comparison, frozen=True):
    """The figures, as `result.schemes["semeval_partial"].recall.value`."""

    def _lines(self) -> "list[Text]":
        return scheme_lines(self)


def compare_schemes(
    gold: Documents,
    predictions: Documents | None = None,
    *,
    skip_words: str | Sequence[str] = (),
    **options: Unpack[Keywords],
) -> Schemes:
    """Score under every scheme. Without `predictions`, `gold` is a file as conlleval takes it.

    `skip_words` are for Presidio's rows; "default" is its built-in list. The options are those
    of `leakbound.evaluate` for reading, labels, `threshold`, `iou` and `beta`.
    """
    chosen = _options(options)
    words = get_skip_words() if skip_words == "default" else list(names_in(skip_words))
    columns = None
    if predictions is None:
        if not isinstance(gold, str | os.PathLike):
            raise InputError(Fault("there are no predictions", "Give them after the gold."))
        columns = read_columns(gold)
        gold, predictions = columns.gold, columns.predictions
    corpus = load_gold(gold, chosen)
    if columns:
        corpus = replace_field(corpus, tokens=columns.tokens)
    found = load_predictions(predictions, corpus, chosen)
    native = {name: evaluate(corpus, found, replace(chosen, match=name), {}) for name in _MATCHES}
    scorer, others = scorer_for(corpus, found, chosen), OtherSchemes(chosen.iou, words)
    for pairs in pairs_by_block(scorer, corpus.tokens):
        others.add(pairs)
    first = native["overlap"]
    tags = others.tokens, others.correct_tags
    if _keeps_tags(first, chosen):
        written = _written_tags(gold, predictions, first)
        tags = (others.tokens, columns.correct_tags) if columns else written or tags
    report = conlleval.Report(*tags, dict(sorted(others.chunks.items())))
    listed = {"iou": chosen.iou, **first.settings.options}
    if words:
        listed["skip_words"] = words
    settings = replace(first.settings, match="all", options=listed)
    signature = signature_of(settings, scorer.labels.digest).split(" ")
    return Schemes(
        signature=" ".join(part for part in signature if not part.startswith("interval=")),
        inputs=first.inputs,
        documents=len(corpus),
        iou=chosen.iou,
        beta=chosen.beta,
        schemes=_leakbound_rows(native, chosen.beta) | _other_rows(others, report, chosen.beta),
        semeval={name: dict(counts) for name, counts in others.semeval.items()},
        conlleval=str(report),
        notices=[*corpus.notices, *found.notices, *_label_notices(first)],
    )


def _options(given: Mapping[str, Any]) -> Options:
    if unusable := [name for name in _UNSUPPORTED_OPTIONS if given.get(name) is not None]:
        cause = f"{listing(unusable)} cannot be set when every scheme is shown"
        raise InputError(Fault(cause, "Use evaluate for one way of counting, with intervals."))
    return options_of(given)


def _keeps_tags(result: Evaluation, options: Options) -> bool:
    """Whether no option changes the tags, so that accuracy can compare them as written."""
    is_literal = all(targets in ([], [name]) for name, targets in result.mapping.items())
    return is_literal and not (options.only or options.ignore_labels or options.repair == "discard")


def _written_tags(gold: Any, predictions: Any, result: Evaluation) -> tuple[int, int] | None:
    of_gold, of_predictions = result.inputs["gold"], result.inputs["predictions"]
    if not of_gold.get("format") == of_predictions.get("format") == "conll":
        return None
    if "tag_column" in of_gold or "tag_column" in of_predictions:
        return None  # only the last column is compared as written
    # A pipe cannot be read twice, and tags of two schemes cannot be compared as written.
    is_readable = is_file(gold) and is_file(predictions)
    if not is_readable or of_gold.get("scheme") != of_predictions.get("scheme"):
        return None
    return agreeing_tags(gold, predictions)


def _leakbound_rows(native: Mapping[str, Evaluation], beta: float | None) -> dict[str, Scheme]:
    def share(figure: Estimate) -> Share:
        return figures.share_of(figure.hits or 0, figure.total or 0)

    rows = {
        f"leakbound_{name}": figures.scheme_of(
            "spans", share(result.overall.precision), share(result.overall.recall), beta
        )
        for name, result in native.items()
    }
    masked = share(native["overlap"].overall.masked_recall)
    return rows | {"leakbound_masked": figures.scheme_of("spans", None, masked, beta)}


def _other_rows(
    others: OtherSchemes, report: conlleval.Report, beta: float | None
) -> dict[str, Scheme]:
    tallies = {
        "conlleval": report.overall,
        **{f"semeval_{name}": semeval.Counts(**n).tally for name, n in others.semeval.items()},
        **{f"presidio_{name}": tally for name, tally in others.presidio.items()},
    }
    return {
        name: figures.scheme_of_tally("tokens" if "tokens" in name else "spans", tally, beta)
        for name, tally in tallies.items()
    }


def _label_notices(result: Evaluation) -> list[str]:
    renamed = [name for name, targets in result.mapping.items() if targets not in ([], [name])]
    if not renamed or result.settings.options.get("ignore_labels"):
        return []
    return [
        f"Every scheme reads {listing(renamed)} as the gold's labels, which the other tools "
        "would not do by themselves; --labels as-is compares labels literally."
    ]
