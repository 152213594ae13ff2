"""`onnx:FOLDER_OR_REPO`: a token classifier run by ONNX Runtime, without PyTorch."""

import glob
from pathlib import Path
from typing import Any

import numpy as np

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import counted, listing, quoted
from leakbound.detectors.adapting.extras import require, versions
from leakbound.detectors.base import Detector, DetectorOptions
from leakbound.detectors.kinds.models import classifier
from leakbound.detectors.kinds.models.artifacts import CALIBRATION_FILE, Source, read_json
from leakbound.detectors.kinds.models.classifier import Ids, Network, TokenClassifier
from leakbound.detectors.kinds.models.decoders import Scores
from leakbound.detectors.kinds.models.library import loading
from leakbound.detectors.kinds.models.model_settings import read_model_settings
from leakbound.detectors.kinds.models.onnx_graph import inspect_graph

OPTIONS = classifier.CLASSIFIER_OPTIONS

_EXPORT = "`leakbound export` writes a complete folder."
_INPUT_TYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32, "tensor(bool)": np.bool_}
_FATAL_ONLY = 4


def load(argument: str | None, options: DetectorOptions) -> Detector:
    classifier.check_options(options)
    if options.device not in (None, "cpu"):
        cause = f"onnx: does not run on {quoted(options.device)}"
        raise InputError(Fault(cause, "Give --device cpu, or use hf: for a GPU."))
    with loading("ONNX Runtime"):
        require("onnxruntime", "onnx")
        name, graph_name = _split_argument(argument)
        source = Source("onnx", name, options.revision)
        graph = _graph_file(source, graph_name)
        files = _settings_files(source, graph)
        config = read_json(files["config.json"])
        tags = classifier.tags_of(config, source.name)
        settings = read_json(path) if (path := files.get("tokenizer_config.json")) else {}
        tokenizer = _tokenizer(source, files, config, settings)
        precision, data_names = inspect_graph(graph)
        weights = [graph, *(_data_file(source, graph, one) for one in data_names)]
        return TokenClassifier(
            _network(graph, precision, len(tags.tags), options.threads),
            tokenizer,
            tags,
            source.artifact(weights, list(files.values())),
            options,
            stated=read_model_settings(config, files),
            limit=classifier.token_limit(config, settings.get("model_max_length")),
            pad_id=config.get("pad_token_id") or 0,
        )


def _split_argument(argument: str | None) -> tuple[str | None, str | None]:
    """Split the argument into a folder or repository, and the path of an `.onnx` file in it."""
    if not argument or not argument.endswith(".onnx"):
        return argument, None
    path = Path(argument).expanduser()
    if path.is_dir():
        return argument, None
    if path.parent.is_dir():
        nested = path.parent.name == "onnx" and not (path.parent / "config.json").exists()
        folder = path.parent.parent if nested else path.parent
        return str(folder), path.relative_to(folder).as_posix()
    parts = argument.split("/", 2)
    return ("/".join(parts[:2]), parts[2]) if len(parts) == 3 else (argument, None)


def _graph_file(source: Source, name: str | None) -> Path:
    for candidate in [name] if name else ["model.onnx", "onnx/model.onnx"]:
        if found := source.files(glob.escape(candidate)):
            return found[0]
    others = [one for one in source.names() if one.endswith(".onnx")]
    if not others:
        raise source.lacks("ONNX file", _EXPORT)
    if len(others) == 1 and not name:
        return source.files(glob.escape(others[0]))[0]
    remedy = (
        f"Name one, as in onnx:{source.name.rstrip('/')}/{others[0]}. It has {listing(others)}."
    )
    raise source.lacks(name or "model.onnx", remedy)


def _settings_files(source: Source, graph: Path) -> dict[str, Path]:
    """Find the configuration and tokenizer files, beside the graph or else in the root."""
    beside = glob.escape(graph.parent.relative_to(source.folder).as_posix())
    names = [
        "config.json",
        "tokenizer_config.json",
        "tokenizer.json",
        "vocab.txt",
        CALIBRATION_FILE,
    ]
    found = source.files(*names)
    if beside != ".":
        found += source.files(*(f"{beside}/{name}" for name in names))
    files = {path.name: path for path in found}
    if "config.json" not in files:
        raise source.lacks("config.json", f"It names the model's tags. {_EXPORT}")
    if "tokenizer.json" in files:
        files.pop("vocab.txt", None)
    return files


def _data_file(source: Source, graph: Path, name: str) -> Path:
    if not Path(name).is_absolute() and ".." not in Path(name).parts:
        relative = (graph.parent / name).relative_to(source.folder).as_posix()
        if found := source.files(glob.escape(relative)):
            return found[0]
    raise source.lacks(f"{quoted(name)}, which has the graph's weights", "Put it beside the graph.")


def _tokenizer(
    source: Source, files: dict[str, Path], config: dict[str, Any], settings: dict[str, Any]
) -> Any:
    tokenizers = require("tokenizers", "onnx")
    if "tokenizer.json" in files:
        return tokenizers.Tokenizer.from_file(str(files["tokenizer.json"]))
    # A vocabulary alone does not say how to split text, so only plain BERT is accepted.
    kind = settings.get("tokenizer_class") or f"{config.get('model_type')}Tokenizer"
    plain = kind.lower().removesuffix("fast") in ("berttokenizer", "distilberttokenizer")
    if "vocab.txt" not in files or "do_lower_case" not in settings or not plain:
        raise source.lacks("tokenizer.json", _EXPORT)
    return tokenizers.BertWordPieceTokenizer(
        str(files["vocab.txt"]),
        lowercase=settings["do_lower_case"],
        strip_accents=settings.get("strip_accents"),
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
    )


def _network(graph: Path, precision: str, tag_count: int, threads: int | None) -> Network:
    runtime = require("onnxruntime", "onnx")
    settings = runtime.SessionOptions()
    settings.log_severity_level = _FATAL_ONLY
    settings.intra_op_num_threads = threads or 0
    # Threads that spin while idle take the cores from other workers.
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = runtime.InferenceSession(str(graph), settings, providers=["CPUExecutionProvider"])
    inputs = {one.name: _INPUT_TYPES.get(one.type, np.float32) for one in session.get_inputs()}
    outputs = [one.name for one in session.get_outputs()]
    wanted = ["logits" if "logits" in outputs else outputs[0]]

    def run(ids: Ids, mask: Ids) -> Scores:
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        feed: dict[str, Any] = {
            name: known[name].astype(kind, copy=False) for name, kind in inputs.items()
        }
        logits: Scores = session.run(wanted, feed)[0]
        return logits

    _check_signature(session, graph)
    probe = np.ones((2, 3), np.int64)
    if (shape := run(probe, probe).shape) != (*probe.shape, tag_count):
        cause = (
            f"gives scores of shape {shape} for 2 texts, 3 tokens and {counted(tag_count, 'tag')}"
        )
        raise InputError(Fault(cause, "Name a token classifier, with its own config.", str(graph)))
    return Network("ONNX Runtime", run, precision, "cpu", versions("onnxruntime", "tokenizers"))


def _check_signature(session: Any, graph: Path) -> None:
    names = {one.name for one in session.get_inputs()}
    if names - {"token_type_ids"} != {"input_ids", "attention_mask"}:
        cause = f"takes {listing(sorted(names))}, not input_ids and attention_mask"
    elif any(isinstance(size, int) for one in session.get_inputs() for size in one.shape):
        cause = "takes only a fixed number of texts or tokens"
    else:
        return
    raise InputError(Fault(cause, f"Export it again; {_EXPORT}", str(graph)))
