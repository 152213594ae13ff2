"""The command `leakbound export`."""

from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.train import NewFolder
from leakbound.core.options import DETECTING, Option, panel
from leakbound.core.wording import printable

_SETTINGS = panel(
    "The model",
    revision=DETECTING["revision"],
    decoder=DETECTING["decoder"]._replace(help="Store argmax or viterbi as its default."),
    window=Option(int, "N", "Store this many tokens as its default window."),
)


@shared.with_options(_SETTINGS)
def export(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A folder or a Hugging Face repository.")
    ],
    output: NewFolder,
    **options: Any,
) -> None:
    """Export a tagger to ONNX, and quantise it to int8.

    Needs the train extra. The result runs without PyTorch.

    leakbound export dslim/bert-base-NER -o bert
    """
    folder = leakbound.export(model, output=output, **options)
    for form, words in {"onnx": "FP32, checked against PyTorch", "int8": "quantised"}.items():
        size = sum(path.stat().st_size for path in (folder / form).iterdir())
        print(printable(f"onnx:{folder / form}: {words}, {size / 1e6:,.1f} MB"))
