"""Export a token classifier to ONNX, check it against PyTorch, and quantise it to int8."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from leakbound.core.errors import DetectorError, Fault, InputError
from leakbound.detectors.adapting.extras import require
from leakbound.detectors.adapting.trained_on import HASHES_FILE
from leakbound.detectors.kinds.models import classifier, hf
from leakbound.detectors.kinds.models.library import muted
from leakbound.detectors.kinds.models.model_settings import CONFIG_KEY, ModelSettings
from leakbound.detectors.kinds.models.pytorch import without_progress_bars
from leakbound.detectors.kinds.models.tokens import TokenReader
from leakbound.detectors.registry import detector_options
from leakbound.training.base import Base, open_base

_INPUTS = ("input_ids", "attention_mask")
_TRACED = ["Ana Silva lives in Porto.", "Hello"]
# Another number of rows and of tokens, so that a shape frozen into the graph shows.
_CHECKED = ["Call Li Wei at Acme in Berlin, or write to her next week.", "No", "Dr. Okafor left."]
_TOLERANCE = 1e-3


def export_existing(
    name: str, revision: str | None, decoder: str | None, window: int | None, folder: Path
) -> None:
    """Export a tagger that was trained elsewhere. It keeps its settings, but for those given."""
    options = detector_options({"decoder": decoder, "window": window})
    classifier.check_options(options)
    tagger = open_base(name, revision)
    if tagger.tags is None:
        remedy = "Name a model trained to find entities, or train this one with leakbound train."
        raise InputError(Fault("is not a trained token classifier", remedy, name))
    settings = tagger.stated
    if options.window:
        reader = TokenReader(tagger.tokenizer.backend_tokenizer, tagger.tags, settings)
        limit = classifier.token_limit(tagger.config, tagger.tokenizer.model_max_length)
        overlap = classifier.token_windowing(options, settings, limit, reader).window_overlap
        settings = replace(settings, window=options.window, window_overlap=overlap)
    with muted(), without_progress_bars("train"):
        export_tagger(tagger, replace(settings, decoder=decoder or settings.decoder), folder)


def export_tagger(tagger: Base, settings: ModelSettings, folder: Path) -> None:
    """Write `onnx` and `int8` in `folder`. The first must give the same logits as PyTorch."""
    model = hf.trained_model(tagger.source, tagger.weights, attn_implementation="eager").float()
    if stated := msgspec.to_builtins(settings):
        setattr(model.config, CONFIG_KEY, stated)
    model.config.dtype = model.dtype
    for form in ("onnx", "int8"):
        model.config.save_pretrained(folder / form)
        tagger.tokenizer.backend_tokenizer.no_padding()
        tagger.tokenizer.save_pretrained(folder / form)
        # Without indentation the vocabulary takes half the space.
        tagger.tokenizer.backend_tokenizer.save(str(folder / form / "tokenizer.json"), pretty=False)
        if tagger.artifact.trained_on:
            (folder / form / HASHES_FILE).write_bytes(tagger.artifact.trained_on)
    graph, logits = folder / "onnx" / "model.onnx", _logits_module(model)
    require("torch", "train").onnx.export(
        logits,
        _inputs(tagger, _TRACED),
        str(graph),
        input_names=list(_INPUTS),
        output_names=["logits"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in (*_INPUTS, "logits")},
        opset_version=17,
        dynamo=False,
    )
    difference = _largest_difference(logits, _inputs(tagger, _CHECKED), graph)
    if not difference <= _TOLERANCE:
        raise DetectorError(f"the exported logits are up to {difference:.2g} from PyTorch's")
    quantization = require("onnxruntime.quantization", "train")
    quantization.quantize_dynamic(
        graph, folder / "int8" / "model.onnx", weight_type=quantization.QuantType.QInt8
    )


def _logits_module(model: Any) -> Any:
    """Wrap the model with positional inputs and one output, as the exporter wants it."""

    class Logits(require("torch", "train").nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, input_ids: Any, attention_mask: Any) -> Any:
            return self.model(input_ids=input_ids, attention_mask=attention_mask).logits

    return Logits().eval()


def _inputs(tagger: Base, texts: list[str]) -> tuple[Any, Any]:
    rows = [tagger.tokenizer.backend_tokenizer.encode(text).ids for text in texts]
    ids = np.full((len(rows), max(map(len, rows))), tagger.config.get("pad_token_id") or 0)
    mask = np.zeros_like(ids)
    for at, row in enumerate(rows):
        ids[at, : len(row)], mask[at, : len(row)] = row, 1
    torch = require("torch", "train")
    return torch.from_numpy(ids), torch.from_numpy(mask)


def _largest_difference(logits: Any, inputs: tuple[Any, Any], graph: Path) -> float:
    runtime = require("onnxruntime", "train")
    session = runtime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    feed = {name: tensor.numpy() for name, tensor in zip(_INPUTS, inputs, strict=True)}
    (exported,) = session.run(None, feed)
    with require("torch", "train").inference_mode():
        expected = logits(*inputs).numpy()
    return float(np.abs(exported - expected)[feed["attention_mask"] == 1].max())
