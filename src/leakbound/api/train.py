"""The functions `leakbound.train` and `leakbound.export`."""

import os
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import msgspec

from leakbound.api.result import Result
from leakbound.core.errors import Fault, InputError, require
from leakbound.core.files import StrPath, write_atomically
from leakbound.core.messages.python_wording import for_caller
from leakbound.core.options import OPTIONS, flag
from leakbound.core.wording import listing
from leakbound.formats.files.source import Documents
from leakbound.inputs.options import names_in, options_of
from leakbound.inputs.predictions import PredictionSource, names_detector
from leakbound.reports.files.model_card import model_card
from leakbound.reports.terminal.training import training_lines
from leakbound.training import result as stored
from leakbound.training.data import read_data
from leakbound.training.export import export_existing
from leakbound.training.progress import Progress
from leakbound.training.recipe import Recipe
from leakbound.training.run import Run
from leakbound.training.workspace import check_new_folder, writing

if TYPE_CHECKING:
    from rich.text import Text


class Training(Result, stored.Training, frozen=True, dict=True):
    """What was trained and how it compares, as `result.trials[0].finding`."""

    def _lines(self) -> "list[Text]":
        return training_lines(self)


def train(
    gold: Documents | None = None,
    *,
    output: StrPath,
    base: StrPath | None = None,
    into: Documents | Iterable[str] | None = None,
    replay: Documents | Iterable[str] | None = None,
    test: Documents | Sequence[Documents] | None = None,
    baseline: PredictionSource | None = None,
    seeds: int = 1,
    seed: int = 0,
    locale: str | Sequence[str] | None = None,
    epochs: float | None = None,
    learning_rate: float | None = None,
    layers: int | None = None,
    window: int | None = None,
    revision: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    restart: bool = False,
    progress: bool = True,
    **options: Any,
) -> Training:
    """Train a small tagger, write it to a new folder, and compare it with what came before.

    Args:
        gold: Labelled documents to learn from.
        output: A new folder, for `fp32`, `onnx`, `int8` and the model card. A stopped run with
            the same output resumes.
        base: An encoder or a tagger to start from: a folder or a Hugging Face repository.
        into: Real passages, into which synthetic names and addresses are put. Needs a tagger.
        replay: Texts that the base labels, so that the new model does not forget them.
        test: Gold that nothing was trained on, or a list of such sets.
        baseline: The detector to beat, or its predictions on the only test set. By default the
            base if it is a tagger, or else `patterns`.
        seeds: How many models to train. The one with the least validation loss is released.
        seed: The first seed. It also chooses the validation documents and the insertions.
        locale: The languages of the insertions. By default each passage's own.
        epochs, learning_rate: By default chosen from the size of the data and of the base.
        layers: Keep only the base's first layers.
        window: The tokens that the model reads at once.
        revision: The base's branch, tag or commit.
        device: By default a CUDA GPU if there is one, or else the CPU.
        threads: CPU threads.
        restart: Discard the work of an earlier, unfinished run.
        progress: Show progress and notices on standard error. If False, notices about the data
            are warnings.
        options: Those of `evaluate` that read gold or say how to count, and `filter`.
    """
    recipe = Recipe(
        base=None if base is None else os.fspath(base),
        revision=revision,
        layers=layers,
        window=window,
        epochs=epochs,
        learning_rate=learning_rate,
        seed=seed,
        seeds=seeds,
        locale=tuple(names_in(locale) or ()),
        device=device,
        threads=threads,
    )
    recipe.check()
    chosen, tests = options_of({**options, "progress": progress}), _test_sets(test)
    if idle := [flag(n) for n in chosen.running.given() if OPTIONS[n].needs_detector]:
        raise InputError(Fault(f"train does not take {listing(idle)}", "Leave that out."))
    is_saved = baseline is not None and not names_detector(baseline)
    require(
        {
            "there is nothing to learn from: give GOLD, or --base TAGGER --into PASSAGES": (
                gold is not None or into is not None
            ),
            "--into and --replay adapt a tagger, so they need --base TAGGER": (
                base is not None or (into is None and replay is None)
            ),
            "--locale is the language of what --into inserts": into is not None or not locale,
            "saved predictions as --baseline need exactly one --test, the gold they are for": (
                not is_saved or len(tests) == 1
            ),
        }
    )
    folder, shown = check_new_folder(output), Progress(shown=progress)
    passages, texts = cast(Documents | None, into), cast(Documents | None, replay)
    data = read_data(gold, passages, texts, tests, chosen, seed)
    _tell(data.notices, shown)
    run = Run(data, recipe, chosen, shown)
    _tell(run.notices, shown)
    return Training._of(run.finish(folder, baseline, _describe, restart=restart))


def export(
    model: StrPath,
    *,
    output: StrPath,
    decoder: str | None = None,
    window: int | None = None,
    revision: str | None = None,
) -> Path:
    """Export a Transformers token classifier for the `onnx:` detector, and quantise it.

    Args:
        model: A folder or a Hugging Face repository.
        output: A new folder, which gets `onnx` and `int8`. It is returned.
        decoder, window: Settings for the exported model to carry as its defaults.
        revision: The repository's branch, tag or commit.
    """
    folder = check_new_folder(output)
    with writing(folder), tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch, "model")
        export_existing(os.fspath(model), revision, decoder, window, draft)
        draft.replace(folder)
    return Path(output)


def _test_sets(test: Any) -> Sequence[Documents]:
    """A list of documents is one set; a list of anything else is several."""
    if isinstance(test, list | tuple) and not (test and isinstance(test[0], dict | msgspec.Struct)):
        return test
    return [] if test is None else [test]


def _tell(notices: Iterable[str], progress: Progress) -> None:
    progress.notices(notices)
    for notice in () if progress.shown else notices:
        warnings.warn(for_caller(notice), stacklevel=3)


def _describe(result: stored.Training, folder: Path) -> None:
    write_atomically(folder / "README.md", model_card(result).encode())
    Training._of(result).save(folder / "training.json")
