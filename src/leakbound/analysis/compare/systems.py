"""Name and load the systems of a comparison, with their seeds, and choose the pairs to compare."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import cycle, islice, product
from pathlib import PurePath
from typing import Any, NamedTuple, cast

import msgspec

from leakbound.analysis.compare.contrasts import Entrant
from leakbound.analysis.compare.differences import Pair
from leakbound.analysis.compare.timing import time_in_turns, with_latency
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import exists
from leakbound.core.wording import quoted
from leakbound.detectors.adapting.union_spec import is_union
from leakbound.detectors.registry import DetectorSource
from leakbound.inputs.load import load_predictions
from leakbound.inputs.options import Options
from leakbound.inputs.predictions import (
    PredictionSource,
    detected,
    filtered,
    names_detector,
    own_options,
    runner_for,
)
from leakbound.inputs.unions import parts_to_load, union_name

# Predictions or a detector; `"name=a.jsonl,b.jsonl"`; or `{"name": one}`, `{"name": [seed, ...]}`.
System = PredictionSource | Mapping[str, Any]

_MAX_RUNS = 32


class NamedSystem(NamedTuple):
    name: str | None
    seeds: Sequence[Any]


def systems_of(given: Sequence[System]) -> list[NamedSystem]:
    systems = [system for one in given for system in _parsed(one)]
    names = Counter(one.name for one in systems if one.name is not None)
    if repeated := [name for name, uses in names.items() if uses > 1]:
        raise InputError(Fault(f"two systems are named {quoted(repeated[0])}", "Rename one."))
    _require_few(sum(len(one.seeds) for one in systems))
    return systems


def _require_few(runs: int) -> None:
    if runs > _MAX_RUNS:
        raise InputError(Fault(f"at most {_MAX_RUNS} runs can be compared", "Compare fewer."))


def _parsed(given: System) -> list[NamedSystem]:
    if isinstance(given, Mapping) and "spans" not in given:
        return [NamedSystem(str(name), _seeds(value)) for name, value in given.items()]
    if isinstance(given, str) and not _is_one_system(given):
        name, equals, rest = given.partition("=")
        if equals and name:
            if not all(rest.split(",")):
                cause = f"{quoted(given)} leaves out a file"
                raise InputError(Fault(cause, "Write NAME=FILE, or NAME=FILE,FILE for seeds."))
            return [NamedSystem(name, _split(rest))]
    return [NamedSystem(None, [given])]


def _is_one_system(given: str) -> bool:
    return exists(given) or names_detector(given) or is_union(given)


def _split(seeds: str) -> list[str]:
    """Split a list of seeds at its commas, unless they belong to one path, URL or command."""
    parts = seeds.split(",")
    return parts if all(map(_is_one_system, parts)) or not _is_one_system(seeds) else [seeds]


def _seeds(value: Any) -> Sequence[Any]:
    """A list is one run if it holds documents, and otherwise a run for each seed."""
    is_list = isinstance(value, list | tuple) and value
    return value if is_list and not isinstance(value[0], Mapping | msgspec.Struct) else [value]


def entrants_of(systems: Sequence[NamedSystem], gold: Corpus, options: Options) -> list[Entrant]:
    unfiltered = options.with_running(filter=())
    sources = [seed for one in systems for seed in one.seeds]
    _require_few(
        sum((options.running.repeats or 1) if names_detector(one) else 1 for one in sources)
    )

    def own(source: object) -> Options:
        return own_options(unfiltered, source, *sources)

    with ExitStack() as loaded:
        runners = {
            at: loaded.enter_context(runner_for(cast(DetectorSource, source), own(source)))
            for at, source in enumerate(sources)
            if names_detector(source) and not parts_to_load(source)
        }
        found = [
            detected(runners[at], gold)
            if at in runners
            else load_predictions(source, gold, own(source), run=names_detector(source))
            for at, source in enumerate(sources)
        ]
        for at, seconds in time_in_turns(runners, gold).items():
            found[at] = with_latency(found[at], seconds)
    entrants: list[Entrant] = []
    unnamed = iter(found)
    for place, (name, seeds) in enumerate(systems):
        by_seed = list(islice(unnamed, len(seeds)))
        system = name or _name(seeds[0], by_seed[0], place, sources)
        taken = {one.name for one in systems} | {one.system for one in entrants}
        if name is None and system in taken:
            system = f"{system} ({place + 1})"
        for seed, predictions in enumerate(by_seed, 1):
            stem = system if len(seeds) == 1 else f"{system} seed {seed}"
            # Repeated runs are compared one by one, as seeds are.
            runs = {f"{stem} run {n}": run for n, run in enumerate(predictions.runs, 1)}
            entrants += [
                Entrant(n, system, run) for n, run in (runs or {stem: predictions}).items()
            ]
    _require_few(len(entrants))
    return entrants


def _name(source: object, found: Predictions, place: int, every: Sequence[object]) -> str:
    if parts := parts_to_load(source):
        return union_name(parts)
    if names_detector(source):
        return str(found.provenance["identity"]["detector"])
    if isinstance(source, str | os.PathLike):
        path = PurePath(source)
        others = {PurePath(one) for one in every if isinstance(one, str | os.PathLike)} - {path}
        shared = path.parent.name and any(one.stem == path.stem for one in others)
        return f"{path.parent.name}/{path.stem}" if shared else path.stem or "predictions"
    return "candidate" if place else "baseline"


def with_pairs(
    entrants: list[Entrant], gold: Corpus, options: Options
) -> tuple[list[Entrant], list[Pair]]:
    """Pair each baseline run with each candidate's. A filter adds a filtered copy of each."""
    first = [at for at, one in enumerate(entrants) if one.system == entrants[0].system]
    pairs: list[Pair] = list(product(first, range(len(first), len(entrants))))
    if options.running.filter:
        plain = len(entrants)
        # Each filter against its own system, and the filtered systems against each other.
        among_filtered = [(a + plain, b + plain) for a, b in pairs]
        pairs += [(at, at + plain) for at in range(plain)] + among_filtered
        entrants = entrants + [
            Entrant(f"{name}+filter", f"{system}+filter", filtered(found, gold, options))
            for name, system, found in entrants
        ]
    if not pairs:
        remedy = "Give a candidate after the baseline, or a --filter to try on it."
        raise InputError(Fault("there is nothing to compare", remedy))
    return entrants, pairs


def crossed_pairs(
    systems: Sequence[NamedSystem], entrants: Sequence[Entrant], pairs: Sequence[Pair]
) -> set[Pair]:
    """Seeds are paired in order if two systems have equally many. Return the other pairs."""
    seed: list[tuple[int, int]] = []  # for each entrant: its seed, and how many its system has
    runs = Counter(one.system for one in entrants)
    for size, system in zip(runs.values(), cycle(systems)):  # filtered copies follow in order
        seeds = len(system.seeds)
        # A seed whose runs were repeated has several entrants. Uneven ones are left unpaired.
        seed += [(at * seeds // size, seeds) if size % seeds == 0 else (0, 1) for at in range(size)]
    return {(a, b) for a, b in pairs if seed[a][1] == seed[b][1] and seed[a][0] != seed[b][0]}
