"""The command `leakbound schemes`: score as other tools and shared tasks do."""

from typing import Annotated, Any

import typer

from leakbound.cli import options as shared
from leakbound.cli.output import check_outputs, deliver, show_notices
from leakbound.core.errors import Fault, InputError
from leakbound.core.options import COUNTING, READING

Predictions = Annotated[
    str | None,
    typer.Argument(
        metavar="PREDICTIONS",
        help="The detector's spans. Leave out if GOLD is conlleval's input, with both tags.",
    ),
]
SkipWords = Annotated[
    str,
    typer.Option(
        metavar="A,B", help="Words that Presidio's rows skip; `default` for its own list."
    ),
]
Sentences = Annotated[
    int | None,
    typer.Option(metavar="N", help="How many sentences the gold has, for MEDDOCAN's leak score."),
]
Conlleval = Annotated[bool, typer.Option("--conlleval", help="Print conlleval's report alone.")]


@shared.with_options(COUNTING, READING, shared.SAVED, without=("match", "by"))
def schemes(
    gold: shared.Gold,
    predictions: Predictions = None,
    skip_words: SkipWords = "",
    sentences: Sentences = None,
    conlleval: Conlleval = False,
    json: shared.Json = False,
    output: shared.Output = None,
    **options: Any,
) -> None:
    """Score as conlleval, SemEval, Presidio, i2b2, MEDDOCAN and TAB do.

    leakbound schemes gold.conll predictions.conll
    """
    from leakbound.compat.schemes import compare_schemes

    if conlleval and json:
        raise InputError(Fault("--conlleval and --json were both given", "Keep one."))
    check_outputs([output], gold, predictions, options)
    result = compare_schemes(
        gold, predictions, skip_words=skip_words, sentences=sentences, **options
    )
    if conlleval:
        if output:
            result.save(output)
        show_notices(result.notices)
        print(result.conlleval)
    else:
        deliver(result, json=json, output=output)
