"""Generate api/keywords.py, docs/schemas/, the lists in docs/reference.md, and the promises.

    python tools/publish_contract.py

Run it after adding a name, flag or key. It never takes a promise back: the tests fail for as
long as something in tests/contract/promised.json is missing from the product.
"""

import inspect
import json
import os
import re
import sys
from pathlib import Path
from typing import get_args

import typer
from keyword_types import keywords_source
from schemas import schemas

import leakbound
from leakbound.api import keywords
from leakbound.api.convert import Conversion
from leakbound.api.result import Result
from leakbound.api.sample import Sample
from leakbound.cli.main import build
from leakbound.compat import conlleval, presidio, semeval
from leakbound.compat.schemes import compare_schemes
from leakbound.detectors.base import Detector
from leakbound.detectors.running.detection import Detection
from leakbound.stored import KINDS, result_type

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = ROOT / "docs" / "reference.md"
KEYWORDS = ROOT / "src" / "leakbound" / "api" / "keywords.py"
PROMISED = ROOT / "tests" / "contract" / "promised.json"


def surface():
    """Everything public, as lists of names."""
    found = {
        "leakbound": list(leakbound.__all__),
        "leakbound.compat.presidio": list(presidio.__all__),
    }
    for name, function in _functions().items():
        found[f"{name}()"] = _arguments(function) + list(_options(function))
    for kind in (leakbound.Span, leakbound.Document):
        found[f"{kind.__name__}()"] = _arguments(kind)
    for kind in (*map(result_type, KINDS), Detection, Conversion, Sample):
        found[f"class {kind.__name__}"] = members = _members(kind)
        for name in members:
            method = getattr(kind, name, None)
            if inspect.isfunction(method) and (arguments := _arguments(method)[1:]):
                found[f"{kind.__name__}.{name}()"] = arguments
    found["class Detector"] = sorted({"find", "identity", "close"} & set(_members(Detector)))
    found |= {f"command {name}": _flags(command) for name, command in _commands().items()}
    found |= {f"file {name}": sorted(set(_keys(schema))) for name, schema in schemas().items()}
    return found


def published():
    """The content that each generated file should have."""
    files = {
        ROOT / "docs" / "schemas" / f"{name}.json": json.dumps(schema, indent=1) + "\n"
        for name, schema in schemas().items()
    }
    files[KEYWORDS] = keywords_source()
    lists = {"functions": _function_list, "options": _option_list, "commands": _command_table}
    files[REFERENCE] = re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: found[1] + "".join(f"{line}\n" for line in lists[found[2]]()) + found[3],
        REFERENCE.read_text("utf-8"),
        flags=re.DOTALL,
    )
    promised = json.loads(PROMISED.read_text("utf-8")) if PROMISED.exists() else {}
    for owner, names in surface().items():
        promised[owner] = sorted({*promised.get(owner, ()), *names})
    lines = (f" {json.dumps(owner)}: {json.dumps(promised[owner])}" for owner in sorted(promised))
    return files | {PROMISED: "{\n" + ",\n".join(lines) + "\n}\n"}


def _functions():
    exported = {name: getattr(leakbound, name) for name in leakbound.__all__}
    return {name: one for name, one in exported.items() if inspect.isfunction(one)} | {
        "compat.conlleval.score": conlleval.score,
        "compat.semeval.score": semeval.score,
        "compat.schemes.compare_schemes": compare_schemes,
    }


def _arguments(function):
    """A positional one has its place too, as `0:gold`."""
    return [
        one.name if one.kind is one.KEYWORD_ONLY else f"{place}:{one.name}"
        for place, one in enumerate(inspect.signature(function).parameters.values())
        if one.kind is not one.VAR_KEYWORD
    ]


def _options_type(function):
    options = inspect.signature(function).parameters.get("options")
    return options and next(iter(get_args(options.annotation)), None)


def _options(function):
    return getattr(_options_type(function), "__annotations__", {})


def _members(kind):
    """Methods and properties. A result's fields are its file's keys."""
    fields = kind.__struct_fields__ if issubclass(kind, Result) else ()
    names = {*dir(kind), *getattr(kind, "__dataclass_fields__", ())} - {*fields, *dir(tuple)}
    return sorted(name for name in names if not name.startswith("_"))


def _commands():
    return typer.main.get_command(build()).commands


def _flags(command):
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    options = [one for one in command.params if one not in arguments and not one.hidden]
    return [f"{place}:{one.name.upper()}" for place, one in enumerate(arguments)] + [
        flag for one in options for flag in one.opts
    ]


def _keys(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from _keys(part)


def _function_list():
    yield "```text"
    for name, function in _functions().items():
        signature, options = inspect.signature(function), _options_type(function)
        plain = [one.replace(annotation=one.empty) for one in signature.parameters.values()]
        call = str(inspect.Signature(plain))
        yield name + (call.replace("**options", f"**{options.__name__}") if options else call)
    yield "```"


def _option_list():
    def names(kind, less=()):
        return _code(name for name in kind.__annotations__ if name not in less)

    yield f"- `ReadKeywords`: {names(keywords.ReadKeywords)}."
    yield f"- `DetectKeywords`: {names(keywords.DetectKeywords)}."
    others = names(keywords.Keywords, keywords.DetectKeywords.__annotations__)
    yield f"- `Keywords`: those of `DetectKeywords`, and {others}."
    yield "- `ScoringKeywords`: those of `Keywords` but `show_text`."
    own = names(keywords.ThresholdKeywords, keywords.Keywords.__annotations__)
    yield f"- `ThresholdKeywords`: those of `Keywords`, and {own}."


def _command_table():
    shared = {"--" + name.replace("_", "-") for name in keywords.Keywords.__annotations__}
    yield from ("| command | its own flags | shared options |", "|---|---|---|")
    for name, command in _commands().items():
        arguments = [one.partition(":")[2] for one in _flags(command) if one[0] != "-"]
        flags = [one for one in _flags(command) if one[0] == "-"]
        taken = [one for one in flags if one in shared]
        many = f"{len(taken)} of them" if len(taken) > 8 else _code(taken)
        own = _code(sorted(set(flags) - shared, key=lambda flag: flag.lstrip("-")))
        yield f"| `{' '.join([name, *arguments])}` | {own} | {many} |"


def _code(names):
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    if KEYWORDS.read_text("utf-8") != keywords_source():
        KEYWORDS.write_text(keywords_source(), "utf-8")
        # The other files are made from that module, which has been imported already.
        os.execv(sys.executable, [sys.executable, *sys.argv])
    for path, content in published().items():
        path.write_text(content, "utf-8")
