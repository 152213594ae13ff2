"""Turn a detector's name, such as `hf:MODEL`, into a loaded detector, and check its options."""

import importlib
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from importlib import metadata
from pathlib import PurePath
from typing import Any, NamedTuple

import msgspec

from leakbound.core.errors import Fault, Faults, InputError, unknown_name
from leakbound.core.files import exists
from leakbound.core.options import DETECTING, flag
from leakbound.core.wording import listing, quoted
from leakbound.detectors.adapting.code_hash import name_of
from leakbound.detectors.adapting.union_spec import MAX_PARTS, PREFIX, is_union, union_parts
from leakbound.detectors.base import Detector, DetectorOptions
from leakbound.detectors.kinds import callables
from leakbound.detectors.kinds.built_in import BUILT_IN

ENTRY_POINTS = "leakbound.detectors"
# The runner applies these to any detector; one that lists them in OPTIONS is told as well.
_FOR_ALL = frozenset({"threshold", "timeout"})

DetectorSource = str | Callable[[str], object] | Detector


class _Kind(NamedTuple):
    load: Callable[[DetectorOptions], Any]
    options: frozenset[str]


def is_spec(value: object) -> bool:
    """Whether this string names a detector. A caller that also takes paths tries those first."""
    if not isinstance(value, str):
        return False
    if is_union(value):
        return any(not exists(part) and is_spec(part) for part in union_parts(value))
    kind = value.partition(":")[0]
    return kind in BUILT_IN or kind in metadata.entry_points(group=ENTRY_POINTS).names


def is_metered(source: DetectorSource) -> bool:
    kind = BUILT_IN.get(source.partition(":")[0]) if isinstance(source, str) else None
    return kind is not None and kind.is_metered


def checked_union(spec: str) -> list[str]:
    """Return the parts of a union, each of which is a detector or an existing path."""
    parts = union_parts(spec)
    remedy = "Write union:A+B, where each is a detector or a file, and a + within one as \\+."
    if not 2 <= len(parts) <= MAX_PARTS:
        raise InputError(Fault(f"a union joins from 2 to {MAX_PARTS} parts", remedy))
    for number, part in enumerate(parts, 1):
        if not part or not (exists(part) or is_spec(part) or any(mark in part for mark in "*?[")):
            # After a URL or a command, it may be the rest of a secret that holds a +.
            is_safe = not any(one.startswith(("http", "command:")) for one in parts[:number])
            name = f"{quoted(part)} in" if is_safe else f"part {number} of"
            raise InputError(Fault(f"{name} the union is neither a detector nor a file", remedy))
    return parts


def members_of(
    source: DetectorSource, options: DetectorOptions
) -> list[tuple[DetectorSource, DetectorOptions]]:
    """Return a union's detectors, each with the options that it takes, or else the one detector."""
    check_applicable(source, options)
    if not (isinstance(source, str) and is_union(source)):
        return [(source, options)]
    names = set(options.__struct_fields__)
    return [
        (part, msgspec.structs.replace(options, **dict.fromkeys(names - options_taken(part))))
        for part in checked_union(source)
    ]


def detector_options(given: Mapping[str, Any], also: Sequence[str] = ()) -> DetectorOptions:
    """Build the options from keyword arguments or a policy, checking names and values."""
    values = {
        name: value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers
        for name, value in given.items()
        if value is not None
    }
    faults = Faults()
    for name in sorted(values.keys() - set(DetectorOptions.__struct_fields__)):
        faults.add(unknown_name("option", name, [*DetectorOptions.__struct_fields__, *also]))
    faults.raise_any()
    if isinstance(entities := values.get("entities"), str):
        values["entities"] = [name.strip() for name in entities.split(",") if name.strip()]
    if isinstance(values.get("prompt"), os.PathLike):
        values["prompt"] = os.fspath(values["prompt"])
    if "request" in values:
        values["request"] = _request_fields(values["request"])
    try:
        options = msgspec.convert(values, DetectorOptions)
    except msgspec.ValidationError as error:
        cause = f"an option has the wrong type ({str(error).replace('$.', '')})"
        raise InputError(Fault(cause, "Correct its value.")) from None
    for name, option in DETECTING.items():
        if (least := option.minimum) is not None and values.get(name, least) < least:
            faults.add(Fault(f"{flag(name)} is {values[name]}", f"Give {least} or more."))
    if options.timeout is not None and not options.timeout > 0:
        faults.add(Fault(f"--timeout is {options.timeout:g}", "Give seconds above 0."))
    if options.threshold is not None and not math.isfinite(options.threshold):
        faults.add(Fault(f"--threshold is {options.threshold}", "Give a score, such as 0.5."))
    faults.raise_any()
    return options


def _request_fields(given: object) -> dict[str, Any]:
    try:
        content = given if isinstance(given, str) else msgspec.json.encode(given)
        return msgspec.json.decode(content, type=dict[str, Any])
    except (TypeError, ValueError, RecursionError, msgspec.DecodeError):
        remedy = """Write it as --request '{"temperature": 0.7, "max_tokens": 2000}'."""
        raise InputError(Fault("--request is not a JSON object", remedy)) from None


def options_taken(source: DetectorSource) -> frozenset[str]:
    return _kind(source).options | _FOR_ALL


def check_applicable(source: DetectorSource, options: DetectorOptions) -> frozenset[str]:
    """Return the options that this detector takes, and refuse any other that was set."""
    takes = _kind(source).options
    faults = Faults()
    for name, value in msgspec.structs.asdict(options).items():
        if value is not None and name not in takes | _FOR_ALL:
            cause = f"{flag(name)} does not apply to {quoted(public_name(source))}"
            others = listing(map(flag, sorted(takes | _FOR_ALL)), most=30)
            faults.add(Fault(cause, f"It takes: {others}."))
    faults.raise_any()
    return takes


def load_detector(source: DetectorSource, options: DetectorOptions) -> Detector:
    """Load a detector in this process. To run one over a corpus, use `Runner`."""
    withheld = dict.fromkeys(_FOR_ALL - check_applicable(source, options))
    options = msgspec.structs.replace(options, **withheld)
    loaded = _kind(source).load(options)
    return loaded if isinstance(loaded, Detector) else callables.Function(loaded, options)


def public_name(source: DetectorSource) -> str:
    """Return the detector's name for results and messages, without secrets or absolute paths."""
    if not isinstance(source, str):
        return name_of(source)
    if is_union(source):
        return PREFIX + "+".join(map(public_name, checked_union(source)))
    kind, _, argument = source.partition(":")
    if kind in BUILT_IN and hasattr(module := _built_in(kind), "public_name"):
        return str(module.public_name(source))
    return f"{kind}:{PurePath(argument).name}" if PurePath(argument).is_absolute() else source


def _kind(source: DetectorSource) -> _Kind:
    if isinstance(source, Detector):
        return _Kind(lambda _: source, frozenset())
    if callable(source):
        return _Kind(lambda _: source, callables.OPTIONS)
    if not isinstance(source, str):
        cause = f"a {type(source).__name__} is not a detector"
        raise InputError(Fault(cause, 'Give a name, such as "patterns", or a callable.'))
    if is_union(source):
        return _union(checked_union(source))
    name, _, rest = source.partition(":")
    if (
        name not in BUILT_IN
        and re.fullmatch(r"\d+(/.*)?", rest)
        and re.search(r"\.|^localhost$", name)
    ):
        raise InputError(Fault("a service's address needs its scheme", "Start it with http://."))
    provider = _built_in(name) if name in BUILT_IN else _plug_in(name)
    if not hasattr(provider, "load"):
        return _kind(provider)
    is_url = name in BUILT_IN and BUILT_IN[name].usage is None
    argument = source if is_url else rest or None
    takes = frozenset(getattr(provider, "OPTIONS", ()))
    return _Kind(lambda options: provider.load(argument, options), takes)


def _union(parts: list[str]) -> _Kind:
    def refuse(_: DetectorOptions) -> None:
        raise InputError(Fault("a union is not one detector", "Run it with leakbound.detect."))

    for part in (part for part in parts if not is_spec(part)):
        cause = f"{quoted(part)} holds saved predictions, which cannot be run on a text"
        raise InputError(Fault(cause, "Here, every part of a union must be a detector."))
    return _Kind(refuse, frozenset().union(*(_kind(part).options for part in parts)))


def _built_in(name: str) -> Any:
    return importlib.import_module(f"leakbound.detectors.kinds.{BUILT_IN[name].module}")


def _plug_in(name: str) -> Any:
    entries = metadata.entry_points(group=ENTRY_POINTS)
    if name not in entries.names:
        raise InputError(
            unknown_name("detector", name, [*BUILT_IN, "union", *sorted(entries.names)])
        )
    try:
        return entries[name].load()
    except Exception as error:
        cause = f"the plug-in {quoted(name)} cannot be loaded ({type(error).__name__}: {error})"
        raise InputError(Fault(cause, "Install it again, with what it needs.")) from None
