"""`hf:MODEL`: a Transformers token classifier, run by PyTorch."""

from pathlib import Path
from typing import Any

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import listing
from leakbound.detectors.adapting.extras import require, versions
from leakbound.detectors.base import Detector, DetectorOptions
from leakbound.detectors.kinds.models import classifier, pytorch
from leakbound.detectors.kinds.models.artifacts import SETTINGS_FILES, Source, matching, read_json
from leakbound.detectors.kinds.models.classifier import Ids, Network, TokenClassifier
from leakbound.detectors.kinds.models.decoders import Scores
from leakbound.detectors.kinds.models.library import loading
from leakbound.detectors.kinds.models.model_settings import read_model_settings

OPTIONS = classifier.CLASSIFIER_OPTIONS


def load(argument: str | None, options: DetectorOptions) -> Detector:
    classifier.check_options(options)
    with loading("Transformers"), pytorch.without_progress_bars("hf"):
        device = pytorch.prepare_device(options, "hf")
        source = Source("hf", argument, options.revision)
        config = read_config(source)
        tags = classifier.tags_of(config, source.name)
        files = matching(source.folder, SETTINGS_FILES)
        stated = read_model_settings(config, {path.name: path for path in files})
        weights = source.torch_weights()
        tokenizer = load_tokenizer(source)
        model = trained_model(source, weights).to(device)
        return TokenClassifier(
            _network(model, device),
            tokenizer.backend_tokenizer,
            tags,
            source.artifact(weights, files),
            options,
            stated=stated,
            limit=classifier.token_limit(model.config.to_dict(), tokenizer.model_max_length),
            pad_id=tokenizer.pad_token_id or 0,
        )


def read_config(source: Source) -> dict[str, Any]:
    if not (source.folder / "config.json").is_file():
        raise source.lacks("config.json")
    config = read_json(source.folder / "config.json")
    if "transformers_weights" in config or (source.folder / "adapter_config.json").exists():
        # Transformers would load weights that the identity does not cover.
        cause = "holds an adapter, or weights under another name"
        remedy = "Save the merged model with save_pretrained, and name that folder."
        raise InputError(Fault(cause, remedy, source.name))
    return config


def load_tokenizer(source: Source) -> Any:
    tokenizer = require("transformers", "hf").AutoTokenizer.from_pretrained(
        source.folder, trust_remote_code=False
    )
    # Given no vocabulary, Transformers makes up one that knows the special tokens alone.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise source.lacks("tokenizer", "Save the tokenizer beside the model.")
    if not getattr(tokenizer, "is_fast", False):
        raise source.lacks(
            "tokenizer that gives character offsets",
            "Add a tokenizer.json, or wrap the model in a python: detector.",
        )
    return tokenizer


def trained_model(source: Source, weights: list[Path], **settings: Any) -> Any:
    model, report = require("transformers", "hf").AutoModelForTokenClassification.from_pretrained(
        source.folder,
        use_safetensors=weights[0].suffix == ".safetensors",
        output_loading_info=True,
        **{"trust_remote_code": False, **settings},
    )
    if report["missing_keys"]:
        # Transformers fills the gaps with random numbers.
        missing = listing(sorted(report["missing_keys"]), most=2)
        raise source.lacks(f"weights for {missing}", "Name a trained token classifier.")
    return model.eval()


def _network(model: Any, device: Any) -> Network:
    torch = require("torch", "hf")

    def run(ids: Ids, mask: Ids) -> Scores:
        with torch.inference_mode():
            output = model(
                input_ids=torch.from_numpy(ids).to(device),
                attention_mask=torch.from_numpy(mask).to(device),
            )
        logits: Scores = output.logits.float().cpu().numpy()
        return logits

    libraries = versions("transformers", "torch", "tokenizers")
    precision = pytorch.precision_of(model)
    return Network("Transformers", run, precision, pytorch.device_name(device), libraries)
