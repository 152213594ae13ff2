"""Load a model of OpenMed's privacy-filter family once, without running its own Python unasked.

Left to itself, `extract_pii` builds such a model again for every text, and trusts the code of any
folder whose configuration says "privacy-filter". It has no public way to take a loaded model, so
this module calls the function underneath it.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from leakbound.core.errors import Fault, InputError
from leakbound.detectors.adapting.extras import require
from leakbound.detectors.kinds.models.artifacts import (
    Source,
    combined_hash,
    file_hashes,
    read_json,
)

_HOW_TO_TRUST = "If you trust that code, give --trust-remote-code."


class OwnCode(NamedTuple):
    """The Python files of a model that may be run."""

    files: Sequence[Path] = ()
    notices: Sequence[str] = ()

    def sha256(self, folder: Path) -> str:
        return combined_hash(file_hashes(folder, self.files))


def is_privacy_filter(folder: str) -> bool:
    recognises = require("openmed.core.pii", "openmed")._is_privacy_filter_artifact_path
    recognises.cache_clear()  # The folder may have changed since OpenMed last looked.
    return bool(recognises(folder))


def own_code(source: Source, is_privacy_filter: bool, *, is_trusted: bool) -> OwnCode:
    """Decide which of the model's code runs: all that the user trusts, and otherwise none."""
    settings = [read_json(path) for path in source.files("config.json", "tokenizer_config.json")]
    classes = [one["auto_map"] for one in settings if one.get("auto_map")]
    if is_trusted and not is_privacy_filter:
        cause = "is not a privacy-filter model, and OpenMed runs the code of no other"
        raise InputError(Fault(cause, "Leave out --trust-remote-code.", source.name))
    if is_trusted and "--" in json.dumps(classes):
        cause = "takes its code from another repository, which the identity could not cover"
        remedy = "Copy that code into the model's folder, and name it in auto_map."
        raise InputError(Fault(cause, remedy, source.name))
    if is_trusted:
        return OwnCode(source.files("*.py", "**/*.py"))
    if not classes or not is_privacy_filter:
        return OwnCode()
    if settings[0].get("model_type") not in require("transformers", "openmed").CONFIG_MAPPING:
        raise InputError(Fault("can only be run by its own Python", _HOW_TO_TRUST, source.name))
    notice = "The model has Python of its own, which was not run; Transformers' classes were used."
    return OwnCode(notices=[f"{notice} {_HOW_TO_TRUST}"])


def load(folder: str, device: str, is_trusted: bool) -> tuple[Any, Callable[..., Any]]:
    """Return the loaded pipeline, and a function like `extract_pii` that uses it."""
    pii = require("openmed.core.pii", "openmed")
    pipeline = require("openmed.torch.privacy_filter", "openmed").PrivacyFilterTorchPipeline(
        folder, device=device, local_files_only=True, trust_remote_code=is_trusted
    )

    def extract_pii(text: str, **request: Any) -> Any:
        texts = [pii.validate_pii_input(text)]
        return pii._extract_pii_batch(texts, privacy_filter_pipeline=pipeline, **request)[0]

    return pipeline, extract_pii
