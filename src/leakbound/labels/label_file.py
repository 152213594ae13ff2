"""Read and write the user's label file (TOML or JSON), which overrides the taxonomy."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from leakbound.core.errors import Fault, InputError, require_known_version, unknown_name
from leakbound.core.files import StrPath, read_settings
from leakbound.core.wording import quoted
from leakbound.labels.taxonomy import CLASSES, fold, locked_key

_REMEDY = 'Write LABEL = "OTHER NAME", or LABEL = ["GOLD LABEL", ...].'


@dataclass(frozen=True)
class LabelFile:
    """The content of a label file. The dictionaries are keyed by folded label."""

    name: str | None = None
    aliases: dict[str, str] = field(default_factory=dict)  # the name to read each label as
    pins: dict[str, list[str]] = field(default_factory=dict)  # the gold labels each may match
    classes: dict[str, str] = field(default_factory=dict)
    # The same three by name, each keyed by `locked_key`. A lock hashes this.
    locked: dict[str, dict[str, object]] = field(
        default_factory=lambda: {"aliases": {}, "pins": {}, "classes": {}}
    )


def read_label_file(path: StrPath) -> LabelFile:
    text = read_settings(path)
    try:
        content = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = f"it is not valid TOML or JSON ({error})"
        raise InputError(Fault(cause, _REMEDY, str(path))) from None
    return label_file_of(content, str(path))


def label_file_of(content: Mapping[str, Any], name: str) -> LabelFile:
    tables = {key: value for key, value in content.items() if key in ("map", "classes")}
    entries = {key: value for key, value in content.items() if key not in tables}
    require_known_version(entries.pop("format_version", 1), name)
    if not all(isinstance(table, Mapping) for table in tables.values()):
        raise InputError(Fault('"map" and "classes" must be tables', _REMEDY, name))
    file = LabelFile(name)
    for label, target in (entries | dict(tables.get("map", {}))).items():
        key, locked = fold(str(label)), locked_key(str(label))
        # A label may be listed once for each Unicode form, if the entries agree.
        earlier = file.aliases.get(key, file.pins.get(key, target))
        if earlier != target or locked in file.locked["aliases"] or locked in file.locked["pins"]:
            cause = f"{quoted(label)} is mapped twice (case, -, _ and space do not matter)"
            raise InputError(Fault(cause, "Keep one entry.", name))
        if isinstance(target, str):
            file.aliases[key] = file.locked["aliases"][locked] = target
        elif isinstance(target, list | tuple) and all(isinstance(one, str) for one in target):
            file.pins[key] = file.locked["pins"][locked] = list(target)
        else:
            remedy = f"{_REMEDY} A label with a dot in it needs quotes."
            raise InputError(Fault(f"{quoted(label)} maps to no name or list", remedy, name))
    for label, kind in tables.get("classes", {}).items():
        if kind not in CLASSES:
            raise InputError(unknown_name("class", kind, CLASSES, name))
        file.classes[fold(label)] = file.locked["classes"][locked_key(label)] = kind
    return file


def pinned_text(
    mapping: Mapping[str, Sequence[str]],
    classes: Mapping[str, str | None],
    merged: Mapping[str, str],
) -> str:
    """Write a label file that fixes this mapping, however the taxonomy changes later."""

    def entry(key: str, value: object) -> str:
        line = f"{json.dumps(key, ensure_ascii=False)} = {json.dumps(value, ensure_ascii=False)}"
        return line.replace("\x7f", "\\u007f")

    aliased = set(map(fold, merged))
    lines = [
        "format_version = 1",
        "",
        "# Each predicted label, and the gold labels that it may match.",
        "[map]",
        *(entry(label, other) for label, other in merged.items()),
        *(entry(label, list(to)) for label, to in mapping.items() if fold(label) not in aliased),
        "",
        "[classes]",
        *(entry(label, kind) for label, kind in classes.items() if kind),
    ]
    return "\n".join(lines) + "\n"
