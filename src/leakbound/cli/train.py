"""The command `leakbound train`."""

import sys
from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.output import show, show_notices
from leakbound.core.options import DETECTING, READING, SCORING, Option, panel

# fmt: off
_LEARNING = panel(
    "What to learn from",
    base=Option(
        str, "MODEL", "An encoder or tagger to start from: a folder or a Hugging Face repository "
        "(a small multilingual encoder)."),
    into=Option(str, "PASSAGES", "Adapt the base: put synthetic names and addresses into these."),
    replay=Option(str, "TEXTS", "Texts that the base labels, so that it does not forget them."),
    locale=Option(str, "A,B", "Of the insertions: en, ja, zh, es or de (each passage's own)."),
    revision=Option(str, "REV", "The base's branch, tag or commit."),
)
_PROVING = panel(
    "Proving it",
    test=Option(list[str], "GOLD", "Compare on gold that nothing was trained on. May be repeated."),
    baseline=Option(
        str, "PREDICTIONS", "What to beat: a detector, or its spans on --test (base or patterns)."),
    filter=DETECTING["filter"]._replace(help="Also compare with this filter. May be repeated."),
)
_TRAINING = panel(
    "Training",
    seeds=Option(int, "N", "Train this many, and release the one of least validation loss (1)."),
    seed=Option(int, "N", "The first seed; the same seed gives the same model (0)."),
    cluster=Option(str, "FIELD", "Keep documents together by this field, such as patient."),
    epochs=Option(float, "N", "Passes over the data (2 to 12, by its size; 1 for --into alone)."),
    learning_rate=Option(float, "RATE", "The peak learning rate (by the size of the base)."),
    layers=Option(int, "N", "Keep only the base's first layers (4 of the default encoder)."),
    window=Option(int, "N", "Tokens read at once (64, or the base tagger's own, or 128)."),
    device=Option(str, "NAME", "cpu, cuda or cuda:N (a GPU if there is one)."),
    threads=Option(int, "N", "CPU threads (every core)."),
    restart=Option(bool, None, "Discard an unfinished run instead of resuming it."),
)
# fmt: on
_COUNTING = {name: SCORING[name] for name in ("match", "labels", "only", "by")}
_READING = {name: one for name, one in READING.items() if one.one_input or name.startswith("gold_")}

NewFolder = Annotated[
    str, typer.Option("-o", "--output", metavar="FOLDER", help="A new folder for the model.")
]


@shared.with_options(_LEARNING, _PROVING, _TRAINING, _COUNTING, _READING)
def train(
    output: NewFolder,
    gold: Annotated[
        str | None, typer.Argument(metavar="GOLD", help="The labelled documents to learn from.")
    ] = None,
    json: shared.Json = False,
    **options: Any,
) -> None:
    """Train a small tagger, and test whether it is better.

    Needs the train extra. Run the result with --detector onnx:FOLDER/int8.

    leakbound train gold.jsonl -o model --test test.jsonl
    leakbound train --base tagger --into passages.txt --replay texts.txt -o model
    """
    result = leakbound.train(gold, output=output, **options)
    notices = (notice for trial in result.trials for notice in trial.comparison.notices)
    show_notices(dict.fromkeys(notices))
    if json:
        sys.stdout.buffer.write(result.to_json().encode() + b"\n")
    else:
        show(result._lines())
    folder = output.rstrip("/")
    show_notices([f"Run it with --detector onnx:{folder}/int8. Its card is {folder}/README.md."])
