"""`leakbound.load`: open a stored result as the class that wrote it."""

import importlib
from typing import Any

import msgspec

from leakbound.api import kinds
from leakbound.core.errors import Fault, InputError, require_known_version
from leakbound.core.files import StrPath, read_settings

# `compat` lies above `api`, so its one kind of result is added here, above both.
KINDS = kinds.KINDS | {"schemes": kinds.Kind("compat.schemes.Schemes")}


def load(path: StrPath) -> Any:
    """Open a result that `-o` or `save` wrote, as the type that it was."""
    remedy = "Give a file that leakbound wrote with -o, as JSON; a .csv or .md cannot be opened."
    try:
        content = msgspec.json.decode(read_settings(path))
    except (msgspec.DecodeError, RecursionError):
        raise InputError(Fault("it is not one JSON object", remedy, str(path))) from None
    if not isinstance(content, dict) or "format_version" not in content or "kind" not in content:
        raise InputError(Fault("it is not a leakbound result", remedy, str(path)))
    if content["kind"] == "thresholds":
        raise InputError(
            Fault("it holds thresholds, not a result", "Give it to --threshold.", str(path))
        )
    require_known_version(content["format_version"], str(path))
    if str(content["kind"]) not in KINDS:
        cause = "this release does not know its kind"
        raise InputError(Fault(cause, "Upgrade leakbound.", str(path)))
    try:
        return msgspec.convert(content, result_type(content["kind"]))
    except msgspec.ValidationError as error:
        place = str(error).partition(" - at ")[2] or "its top level"
        raise InputError(Fault(f"the result is damaged at {place}", remedy, str(path))) from None


def result_type(kind: str) -> Any:
    module, _, name = KINDS[kind].class_path.rpartition(".")
    return getattr(importlib.import_module(f"leakbound.{module}"), name)
