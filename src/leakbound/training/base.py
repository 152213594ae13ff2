"""Open the model that training starts from, and build the network to be trained."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from leakbound.core.errors import DetectorError, Fault, InputError
from leakbound.core.tags import OUTSIDE, parse_tag
from leakbound.core.wording import counted, listing
from leakbound.detectors.adapting.extras import require
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.kinds.models import classifier, hf
from leakbound.detectors.kinds.models.artifacts import SETTINGS_FILES, Artifact, Source, matching
from leakbound.detectors.kinds.models.library import loading
from leakbound.detectors.kinds.models.model_settings import (
    CONFIG_KEY,
    ModelSettings,
    read_model_settings,
)
from leakbound.detectors.kinds.models.pytorch import without_progress_bars
from leakbound.detectors.kinds.models.tags import TagSet
from leakbound.detectors.kinds.models.tokens import TokenReader
from leakbound.training import vocabulary
from leakbound.training.recipe import DEFAULT_ENCODER, DEFAULT_ENCODER_LAYERS, Recipe

# A model must be run with the window that it was trained on. A tagger was trained on a longer one.
_ENCODER_WINDOW, _TAGGER_WINDOW = 64, 128


@dataclass(frozen=True)
class Base:
    """An encoder, or a tagger: an encoder with a trained head."""

    source: Source
    config: dict[str, Any]
    tokenizer: Any  # Transformers' own
    weights: list[Path]
    stated: ModelSettings
    tags: TagSet | None  # None for an encoder
    artifact: Artifact

    @property
    def name(self) -> str:
        """The repository, or the last parts of the folder's path, which may be made public."""
        if self.source.commit:
            return self.source.name
        folder = self.source.folder.resolve()
        return f"{folder.parent.name}/{folder.name}" if folder.name == "fp32" else folder.name

    @property
    def labels(self) -> list[str]:
        tags = self.tags.tags if self.tags else []
        return list(dict.fromkeys(tag.label for tag in tags if tag != OUTSIDE))

    @property
    def tag_names(self) -> list[str]:
        return [self.config["id2label"][str(at)] for at in range(len(self.config["id2label"]))]

    @property
    def decoder(self) -> str:
        return self.stated.decoder or "viterbi"


def open_base(name: str | None, revision: str | None) -> Base:
    """Find or download the base. One that cannot be used is bad input, and no work has begun."""
    name = (name or DEFAULT_ENCODER).removeprefix("hf:")
    try:
        with loading("Transformers"):
            for module in ("torch", "transformers", "onnx", "onnxruntime"):
                require(module, "train")
            with without_progress_bars("train"):
                return _opened(_source(name, revision))
    except DetectorError as error:
        raise InputError(Fault(str(error), "Name another model.", name)) from None


def _source(name: str, revision: str | None) -> Source:
    if (Path(name) / "fp32" / "config.json").is_file():  # what `train` wrote
        name = str(Path(name) / "fp32")
    try:
        return Source("train", name, revision)
    except InputError as error:
        if name != DEFAULT_ENCODER:
            raise
        remedy = (
            "It is the default encoder, 471 MB. Check the network, or download it elsewhere and "
            f"give --base FOLDER --layers {DEFAULT_ENCODER_LAYERS}."
        )
        raise InputError(Fault(error.faults[0].cause, remedy, name)) from None


def _opened(source: Source) -> Base:
    config = hf.read_config(source)
    files = matching(source.folder, SETTINGS_FILES)
    stated = read_model_settings(config, {path.name: path for path in files})
    tags = None
    names = config.get("id2label") or {}
    has_head = any("ForTokenClassification" in one for one in config.get("architectures") or ())
    # A head with tags such as LABEL_0 is of no use, but the encoder below it is.
    if has_head and any(one == "0" or parse_tag(str(one)) == OUTSIDE for one in names.values()):
        tags = classifier.tags_of(config, source.name)
    weights, tokenizer = source.torch_weights(), hf.load_tokenizer(source)
    return Base(source, config, tokenizer, weights, stated, tags, source.artifact(weights, files))


class Blueprint:
    """The tokenizer, tags and settings of the model to be trained. `build` makes its network."""

    def __init__(
        self,
        base: Base,
        recipe: Recipe,
        tag_names: Sequence[str],
        texts: Iterable[str],
        *,
        keep_base: bool,
    ) -> None:
        self.base, self.tag_names, self.tags = base, list(tag_names), TagSet(tag_names)
        self.layers = _layers(base, recipe.layers)
        self._tokenizer, self._old_ids = base.tokenizer.backend_tokenizer, None
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        if base.tags is None:
            vocabulary.split_at_span_edges(self._tokenizer)
            self._tokenizer, self._old_ids = vocabulary.pruned(self._tokenizer, texts)
        self.pieces: int = self._tokenizer.get_vocab_size()
        self.pad_id: int = base.config.get("pad_token_id") or 0
        convention = base.stated if keep_base else ModelSettings("viterbi", word_mark="ignored")
        self.reader = TokenReader(self._tokenizer, self.tags, convention)
        window = base.stated.window or (_TAGGER_WINDOW if base.tags else _ENCODER_WINDOW)
        windowing = classifier.token_windowing(
            DetectorOptions(window=recipe.window),
            msgspec.structs.replace(base.stated, window=window),
            classifier.token_limit(base.config, base.tokenizer.model_max_length),
            self.reader,
        )
        self.window = windowing.window
        self.settings = msgspec.structs.replace(
            convention,
            decoder=convention.decoder or "viterbi",
            window=windowing.window,
            window_overlap=windowing.window_overlap,
            tagged_unit=self.reader.tagged_unit,
            word_mark=self.reader.word_mark,
        )

    def build(self, seed: int, head_from: Sequence[int | None]) -> Any:
        """Make a fresh network. Tag i starts from the weights of the base's tag `head_from[i]`."""
        torch = require("torch", "train")
        model = self._pretrained()
        if self._old_ids is not None:
            rows = model.get_input_embeddings().weight.data[self._old_ids]
            model.set_input_embeddings(torch.nn.Embedding.from_pretrained(rows, freeze=False))
            model.config.vocab_size = len(rows)
        old, chance = model.classifier, torch.Generator().manual_seed(seed)
        head = torch.nn.Linear(old.in_features, len(self.tag_names))
        head.weight.data.normal_(0, 0.02, generator=chance)
        head.bias.data.zero_()
        for new, row in enumerate(head_from):
            if row is not None:
                head.weight.data[new] = old.weight.data[row]
                head.bias.data[new] = 0 if old.bias is None else old.bias.data[row]
        model.classifier, model.num_labels = head, len(self.tag_names)
        model.config.id2label = dict(enumerate(self.tag_names))
        model.config.label2id = {name: at for at, name in enumerate(self.tag_names)}
        setattr(model.config, CONFIG_KEY, msgspec.to_builtins(self.settings))
        return model

    def save(self, model: Any, folder: Path) -> None:
        """Write a folder that `hf:` can load."""
        tokenizer = self.base.tokenizer
        if self.base.tags is None:
            # A model's own tokenizer class would rebuild the steps that were changed here.
            tokenizer = require("transformers", "train").PreTrainedTokenizerFast(
                tokenizer_object=self._tokenizer,
                model_max_length=tokenizer.model_max_length,
                **tokenizer.special_tokens_map,
            )
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        for weights in folder.glob("*.safetensors"):  # the library leaves them for the owner alone
            shutil.copymode(folder / "config.json", weights)

    def _pretrained(self) -> Any:
        base, transformers = self.base, require("transformers", "train")
        config = transformers.AutoConfig.from_pretrained(
            base.source.folder, trust_remote_code=False
        )
        if self.layers is not None:
            config.num_hidden_layers = self.layers
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[: self.layers]
        model, report = transformers.AutoModelForTokenClassification.from_pretrained(
            base.source.folder,
            config=config,
            use_safetensors=base.weights[0].suffix == ".safetensors",
            dtype=require("torch", "train").float32,
            trust_remote_code=False,
            output_loading_info=True,
        )
        new_head = () if base.tags else ("classifier.",)
        # Transformers fills the gaps with random numbers.
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith(new_head)):
            raise base.source.lacks(f"weights for {listing(missing, most=2)}", "Name another.")
        if not hasattr(getattr(model, "classifier", None), "in_features"):
            cause = f"a {type(model).__name__} cannot be trained here"
            raise InputError(Fault(cause, "Name a BERT-like encoder.", base.source.name))
        return model


def _layers(base: Base, asked: int | None) -> int | None:
    """Return how many of the base's first layers to keep, or None for all."""
    if asked is None:
        return DEFAULT_ENCODER_LAYERS if base.source.name == DEFAULT_ENCODER else None
    has = base.config.get("num_hidden_layers") or base.config.get("n_layers") or asked
    if asked > has:
        cause = f"--layers is {asked}, but the base has {counted(has, 'layer')}"
        raise InputError(Fault(cause, "Give fewer, or leave it out."))
    return asked
