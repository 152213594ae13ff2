"""JSON Schemas of every versioned file, made from the types that read and write them."""

import os
import types
from collections.abc import Iterable, Mapping
from typing import Any, Union, get_args, get_origin, get_type_hints

import msgspec

from leakbound.analysis.audit import card
from leakbound.api.keywords import Keywords
from leakbound.core.metrics import METRICS
from leakbound.detectors.running.record import RunRecord
from leakbound.gates import policy
from leakbound.labels.taxonomy import CLASSES
from leakbound.stored import KINDS, result_type

_SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean"}
_TEXT, _WHOLE = {"type": "string"}, {"type": "integer", "minimum": 1}
_TEXTS = {"type": "array", "items": _TEXT}
_NAMES = {"anyOf": [_TEXT, _TEXTS]}
_SHARE = {"type": "number", "minimum": 0, "maximum": 1}
_VERSION = {"format_version": {"const": 1}}


def schemas():
    """By the name of the schema's file, without `.json`."""
    found = {kind: _written(result_type(kind)) for kind in KINDS}
    found |= {
        "identity": _written(RunRecord),
        "thresholds": _thresholds(),
        "policy": _policy(),
        "labels": _labels(),
        "card": _card(),
        "templates": _templates(),
    }
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {
        name: {"$schema": dialect, "title": f"leakbound {name}, format_version 1", **found[name]}
        for name in sorted(found)
    }


def _written(struct):
    """Of a file that leakbound writes. A later release may add keys, so none is forbidden."""
    schema = msgspec.json.schema(struct)
    top = schema["$defs"].pop(schema["$ref"].rpartition("/")[2])
    top["properties"] |= _VERSION
    top["required"] = ["format_version", *top["required"]]
    for definition in (top, *schema["$defs"].values()):
        # These are for the code's readers, as is the version that happened to be the default.
        definition.pop("title", None)
        definition.pop("description", None)
        definition.get("properties", {}).get("version", {}).pop("default", None)
    return top | {"$defs": schema["$defs"]}


def _thresholds():
    labels = _each({"type": "number"}) | {"minProperties": 1}
    keys = {"kind": {"const": "thresholds"}, **_VERSION, "labels": labels}
    about = {"about": {"type": "object"}}
    return {"type": "object", "properties": keys | about, "required": list(keys)}


def _policy():
    hints = get_type_hints(Keywords)
    options = {name: _of_hint(hints[name]) for name in policy.SUITE_OPTIONS}

    own = {
        **dict.fromkeys(("name", "gold", "predictions", "detector", "baseline"), _TEXT),
        **dict.fromkeys(("at_least", "at_most", "max_drop"), _SHARE),
        **dict.fromkeys(("no_leaks", "by", "suites", "labels", "probes"), _NAMES),
        **dict.fromkeys(("sample", "position_sample", "max_filler"), _WHOLE),
        "baseline_threshold": options["threshold"],
        "metric": {"enum": list(METRICS)},
        "judge": {"enum": ["interval", "point"]},
        "where": {"type": "object"},
        "accept": _NAMES,
    }
    suite = _table({key: own[key] for key in policy.SUITE_KEYS} | options, "name", "gold")
    suite["oneOf"] = [{"required": [key]} for key in ("predictions", "detector")]
    rule = _table({key: (options | own)[key] for key in (*policy.RULE_KEYS, *policy.PROBE_KEYS)})
    rule["oneOf"] = [{"required": [key]} for key in ("at_least", "at_most", "max_drop", "no_leaks")]
    tables = {"suite": suite, "rule": rule, "claims": _table({"domains": _NAMES, "labels": _NAMES})}
    references = {name: {"$ref": f"#/$defs/{name}"} for name in tables}
    one_or_more = {
        name: {"anyOf": [one, {"type": "array", "items": one}]} for name, one in references.items()
    }
    top = {"accept": _NAMES, "require_lock": {"type": "boolean"}}
    return _table(_VERSION | one_or_more | top | options, "suite", "rule") | {"$defs": tables}


def _labels():
    tables = {"map": _each(_NAMES), "classes": _each({"enum": list(CLASSES)})}
    return _each(_NAMES) | {"properties": _VERSION | tables}


def _card():
    keys = {key: _of_hint(kind) for key, (kind, _) in card.TYPES.items()}
    return _table(_VERSION | keys | {"sampling": {"enum": list(card.SAMPLING)}})


def _templates():
    pair = _TEXTS | {"minItems": 2, "maxItems": 2}
    template = _table({"text": _TEXT, "pair": pair, "case": _TEXT})
    template["oneOf"] = [{"required": [key]} for key in ("text", "pair")]
    keys = _VERSION | {"language": _TEXT, "values": _each(_TEXTS)}
    return _each(_each(template)) | {"properties": keys, "required": ["language"]}


def _table(keys, *required):
    """Of a file that a person writes, where an unknown key is a mistake."""
    table = {"type": "object", "properties": keys, "additionalProperties": False}
    return table | ({"required": list(required)} if required else {})


def _each(value):
    return {"type": "object", "additionalProperties": value}


def _of_hint(hint):
    """What a file can hold of a Python type; None for a callable and the like."""
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        choices = {str(one): one for one in map(_of_hint, inner) if one is not None}
        return {"anyOf": list(choices.values())} if len(choices) > 1 else choices.popitem()[1]
    if origin is os.PathLike:
        return _TEXT
    if origin is Mapping:
        return _each({} if inner[1] is Any else _of_hint(inner[1]))
    if origin is not None and issubclass(origin, Iterable):
        return {"type": "array", "items": _of_hint(inner[0])}
    return {"type": _SIMPLE[hint]} if hint in _SIMPLE else None
