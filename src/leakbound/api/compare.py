"""`leakbound.compare`."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack, cast

import msgspec

from leakbound.analysis.compare import contrasts as analysis
from leakbound.analysis.compare.contrasts import Entrant
from leakbound.analysis.compare.differences import Pair
from leakbound.analysis.shared.signature import scorer_for
from leakbound.api.keywords import Keywords
from leakbound.api.result import Result
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import exists
from leakbound.core.wording import quoted
from leakbound.detectors.registry import DetectorSource
from leakbound.detectors.running.cost import latency_ms, spread
from leakbound.detectors.running.runner import Runner
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_gold, load_predictions
from leakbound.inputs.options import Options, options_of
from leakbound.inputs.predictions import (
    PredictionSource,
    beside,
    detected,
    filtered,
    names_detector,
    refuse_detector_options,
    runner_for,
)
from leakbound.reports.terminal.comparison import comparison_lines

if TYPE_CHECKING:
    from rich.text import Text

# Predictions or a detector; `"name=a.jsonl,b.jsonl"`; or `{"name": one}`, `{"name": [seed, ...]}`.
System = PredictionSource | Mapping[str, Any]

_MOST_RUNS = 32
_ROUNDS, _TEXTS_A_ROUND, _SECONDS_A_DETECTOR = 10, 5, 3.0


class Comparison(Result, analysis.Comparison, frozen=True, dict=True):
    """The figures, as `result.overall["recall"].difference.low`, or in each of `contrasts`."""

    def _lines(self) -> "list[Text]":
        return comparison_lines(self)


def compare(
    gold: Documents, baseline: System, *candidates: System, **options: Unpack[Keywords]
) -> Comparison:
    """Compare each candidate with the baseline, on the same documents.

    Each is predictions or a detector. `{"tuned": ["s1.jsonl", "s2.jsonl"]}` names a system and
    gives its training seeds. With `filter`, each also appears with the filter, as an ablation.
    The options are those of `evaluate`.
    """
    chosen = options_of(options)
    systems = _systems([baseline, *candidates])
    if not any(names_detector(seed) for one in systems for seed in one.seeds):
        refuse_detector_options(chosen)
    corpus = load_gold(gold, chosen)
    entrants = _entrants(systems, corpus, chosen)
    first = [at for at, one in enumerate(entrants) if one.system == entrants[0].system]
    pairs: list[Pair] = list(product(first, range(len(first), len(entrants))))
    if chosen.running.get("filter"):
        plain = len(entrants)
        # Each filter against its own system, and the filtered systems against each other.
        pairs += [(at, at + plain) for at in range(plain)] + [
            (a + plain, b + plain) for a, b in pairs
        ]
        entrants += [
            Entrant(f"{name}+filter", f"{system}+filter", filtered(found, corpus, chosen))
            for name, system, found in entrants
        ]
    if not pairs:
        remedy = "Give a candidate after the baseline, or a --filter to try on it."
        raise InputError(Fault("there is nothing to compare", remedy))
    result = Comparison._of(analysis.compare(corpus, entrants, pairs, chosen))
    last = entrants[-1]
    about = f"The predictions are those of {last.name}."
    return result._showing(lambda: (scorer_for(corpus, last.predictions, chosen), about))


class _System(NamedTuple):
    name: str | None
    seeds: Sequence[Any]


def _systems(given: Sequence[System]) -> list[_System]:
    systems = [system for one in given for system in _parsed(one)]
    names = Counter(one.name for one in systems if one.name is not None)
    if repeated := [name for name, uses in names.items() if uses > 1]:
        raise InputError(Fault(f"two systems are named {quoted(repeated[0])}", "Rename one."))
    if sum(len(one.seeds) for one in systems) > _MOST_RUNS:
        raise InputError(Fault(f"at most {_MOST_RUNS} runs can be compared", "Compare fewer."))
    return systems


def _parsed(given: System) -> list[_System]:
    if isinstance(given, Mapping) and "spans" not in given:
        return [_System(str(name), _seeds(value)) for name, value in given.items()]
    if isinstance(given, str) and not _is_one_system(given):
        name, equals, rest = given.partition("=")
        if equals and name:
            if not all(rest.split(",")):
                cause = f"{quoted(given)} leaves out a file"
                raise InputError(Fault(cause, "Write NAME=FILE, or NAME=FILE,FILE for seeds."))
            return [
                _System(name, [rest] if _is_one_system(rest) and "," not in rest else _split(rest))
            ]
    return [_System(None, [given])]


def _is_one_system(given: str) -> bool:
    return exists(given) or names_detector(given)


def _split(seeds: str) -> list[str]:
    """A comma that is part of one path, URL or command stays."""
    parts = seeds.split(",")
    return parts if all(map(_is_one_system, parts)) or not _is_one_system(seeds) else [seeds]


def _seeds(value: Any) -> Sequence[Any]:
    """A list is one run if it holds documents, and otherwise a run for each seed."""
    is_runs = (
        isinstance(value, list | tuple)
        and value
        and not isinstance(value[0], Mapping | msgspec.Struct)
    )
    return value if is_runs else [value]


def _entrants(systems: Sequence[_System], gold: Corpus, options: Options) -> list[Entrant]:
    running = {name: value for name, value in options.running.items() if name != "filter"}
    plain = msgspec.structs.replace(options, running=running)
    sources = [seed for one in systems for seed in one.seeds]
    with ExitStack() as loaded:
        runners = {
            at: loaded.enter_context(
                runner_for(cast(DetectorSource, source), beside(plain, source, *sources))
            )
            for at, source in enumerate(sources)
            if names_detector(source)
        }
        found = [
            detected(runners[at], gold) if at in runners else load_predictions(source, gold, plain)
            for at, source in enumerate(sources)
        ]
        for at, seconds in _timed_in_turns(runners, gold).items():
            found[at] = _with_latency(found[at], seconds)
    entrants: list[Entrant] = []
    for place, (name, seeds) in enumerate(systems):
        system = name or _name(seeds[0], found[len(entrants)], place, sources)
        if name is None and system in {
            *(one.name for one in systems),
            *(e.system for e in entrants),
        }:
            system = f"{system} ({place + 1})"
        names = (
            [system] if len(seeds) == 1 else [f"{system} seed {n + 1}" for n in range(len(seeds))]
        )
        entrants += [Entrant(one, system, found[len(entrants) + n]) for n, one in enumerate(names)]
    return entrants


def _name(source: object, found: Predictions, place: int, every: Sequence[object]) -> str:
    if names_detector(source):
        return str(found.provenance["identity"]["detector"])
    if isinstance(source, str | os.PathLike):
        path = PurePath(source)
        others = {PurePath(one) for one in every if isinstance(one, str | os.PathLike)} - {path}
        shared = path.parent.name and any(one.stem == path.stem for one in others)
        return f"{path.parent.name}/{path.stem}" if shared else path.stem or "predictions"
    return "candidate" if place else "baseline"


def _timed_in_turns(runners: Mapping[int, Runner], gold: Corpus) -> dict[int, list[float]]:
    """The same texts for each, in rounds, so that a busy spell on the machine slows all alike."""
    seconds: dict[int, list[float]] = defaultdict(list)
    texts = spread(gold.texts, _ROUNDS * _TEXTS_A_ROUND) if len(runners) > 1 else []
    for turn, start in enumerate(range(0, len(texts), _TEXTS_A_ROUND)):
        for at in sorted(runners, reverse=bool(turn % 2)):
            seconds[at] += runners[at].seconds(texts[start : start + _TEXTS_A_ROUND])
        if max(map(sum, seconds.values())) > _SECONDS_A_DETECTOR:
            break
    return seconds


def _with_latency(found: Predictions, seconds: Sequence[float]) -> Predictions:
    median, p95 = latency_ms(seconds)
    timed = {"latency_median_ms": median, "latency_p95_ms": p95, "latency_documents": len(seconds)}
    cost = found.provenance["cost"] | timed | {"interleaved": True}
    return replace(found, provenance=found.provenance | {"cost": cost})
