"""Read the settings that a token classifier's folder states, such as its decoder and window."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from leakbound.core.errors import Fault, InputError
from leakbound.detectors.kinds.models.artifacts import CALIBRATION_FILE, read_json
from leakbound.detectors.kinds.models.tags import TRANSITIONS

CONFIG_KEY = "leakbound"  # where config.json holds the settings
_BIAS_PREFIX = "transition_bias_"


class ModelSettings(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a model is meant to be run. The user's options override these."""

    decoder: Literal["argmax", "viterbi"] | None = None
    window: Annotated[int, msgspec.Meta(ge=1)] | None = None
    window_overlap: Annotated[int, msgspec.Meta(ge=0)] | None = None
    # `raw-token` also tags tokens that stand for no character, and cuts windows inside words.
    tagged_unit: Literal["word", "token", "raw-token"] | None = None
    # Whether SentencePiece's bare `▁` carries the tag of the word that it begins.
    word_mark: Literal["tagged", "ignored"] | None = None
    transition_biases: dict[str, float] = {}  # added to Viterbi's score at each kind of step


NOTHING_STATED = ModelSettings()
# As OpenAI's own `opf` package runs its Privacy Filter on a CPU.
_BY_MODEL_TYPE = {
    "openai_privacy_filter": ModelSettings("viterbi", 4096, 0, tagged_unit="raw-token"),
}


def read_model_settings(config: Mapping[str, Any], files: Mapping[str, Path]) -> ModelSettings:
    """Combine the defaults of the model's type, its calibration file, and its config.json."""
    settings = _BY_MODEL_TYPE.get(config.get("model_type", ""), NOTHING_STATED)
    if CALIBRATION_FILE in files:
        biases = _calibration(files[CALIBRATION_FILE])
        settings = msgspec.structs.replace(settings, transition_biases=biases)
    file = str(files["config.json"])
    try:
        stated = msgspec.convert(config.get(CONFIG_KEY, {}), ModelSettings)
    except msgspec.ValidationError as error:
        cause = f'its "{CONFIG_KEY}" settings cannot be used ({str(error).replace("$.", "")})'
        remedy = f"Correct them. The keys are {', '.join(ModelSettings.__struct_fields__)}."
        raise InputError(Fault(cause, remedy, file)) from None
    if stated.transition_biases:
        _check_biases(stated.transition_biases, "", file)
    if stated.window and stated.window_overlap is None:
        settings = msgspec.structs.replace(settings, window_overlap=None)
    return msgspec.structs.replace(settings, **msgspec.to_builtins(stated))


def _calibration(path: Path) -> dict[str, float]:
    """Read the six biases. As in `opf`, a missing or extra key at any level is an error."""
    content: Any = read_json(path)
    for key in ("operating_points", "default", "biases"):
        if not isinstance(content, dict) or list(content) != [key]:
            remedy = 'Write {"operating_points": {"default": {"biases": {...}}}}, and no other key.'
            raise InputError(Fault("is not a Viterbi calibration", remedy, str(path)))
        content = content[key]
    _check_biases(content, _BIAS_PREFIX, str(path))
    return {name: float(content[_BIAS_PREFIX + name]) for name in TRANSITIONS}


def _check_biases(biases: Any, prefix: str, file: str) -> None:
    names = [prefix + name for name in TRANSITIONS]
    has_names = isinstance(biases, dict) and set(biases) == set(names)
    if not has_names or not all(
        type(value) in (int, float) and math.isfinite(value) for value in biases.values()
    ):
        cause = "does not give exactly the six transition biases, as numbers"
        raise InputError(Fault(cause, f"They are {', '.join(names)}.", file))
