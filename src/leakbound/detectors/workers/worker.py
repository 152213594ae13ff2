"""Define the calls and replies of a worker, and the worker that runs in this process."""

import platform
import sys
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from leakbound.core.errors import DetectorError, InputError, LeakboundError
from leakbound.core.version import __version__
from leakbound.core.wording import printable, quoted
from leakbound.detectors.adapting.answers import checked_spans, safe_cause
from leakbound.detectors.adapting.code_hash import describe
from leakbound.detectors.base import (
    Detector,
    DetectorOptions,
    Found,
    RefusedError,
    Tokens,
    UnavailableError,
)
from leakbound.detectors.registry import DetectorSource, load_detector, public_name

Outcome = Found | str  # a string is the cause of a failure


class Recipe(NamedTuple):
    """All that a worker needs in order to load the detector."""

    source: DetectorSource
    options: DetectorOptions
    show_text: bool = False


class Loaded(NamedTuple):
    identity: dict[str, Any]
    seconds: float | None  # None if the model was loaded elsewhere, or beforehand
    model_bytes: int | None
    notices: Sequence[str] = ()
    trained_on: bytes | None = None


class Call(msgspec.Struct, frozen=True):
    """The texts that the detector is given at once."""

    number: int
    texts: Sequence[str]
    seconds_each: float | None = None  # the time allowed a text; None scales it to the text

    def __repr__(self) -> str:
        return f"Call({self.number})"  # Dask logs its tasks' arguments

    def limit(self) -> float:
        if self.seconds_each is None:
            return 60 + sum(map(len, self.texts)) // 100
        return self.seconds_each * len(self.texts)


class Reply(msgspec.Struct, frozen=True):
    number: int
    outcomes: Sequence[Outcome]
    warm_seconds: float | None = None  # None for a worker's first call, and for a failure
    peak_memory_bytes: int | None = None
    tokens: Tokens | None = None
    notices: Sequence[str] = ()  # those that the detector has added since it was loaded

    def complete(self) -> bool:
        return not any(isinstance(outcome, str) for outcome in self.outcomes)


class Workers(ABC):
    """Somewhere to run calls: this process, others, or a cluster."""

    loaded: Loaded
    count = 1

    @abstractmethod
    def answer(self, calls: Sequence[Call]) -> Iterator[Reply]:
        """Yield one reply for each call, in any order."""

    @abstractmethod
    def close(self) -> None: ...


class Worker(Workers):
    @abstractmethod
    def attempt(self, calls: Sequence[Call]) -> Iterator[Reply]:
        """Yield one reply for each call, in order, without splitting a batch that fails."""

    def answer(self, calls: Sequence[Call]) -> Iterator[Reply]:
        for batched, stretch in groupby(calls, key=lambda call: len(call.texts) > 1):
            alike = list(stretch)
            yield from map(self._batch, alike) if batched else self.attempt(alike)

    def _batch(self, call: Call) -> Reply:
        [reply] = self.attempt([call])
        if reply.complete():
            return reply
        # One bad text fails its whole batch; alone, the others succeed.
        alone = [Call(call.number, [text], call.seconds_each) for text in call.texts]
        return Reply(call.number, [reply.outcomes[0] for reply in self.attempt(alone)])


class InProcess(Worker):
    """Runs in the calling thread, so it cannot stop a detector that hangs."""

    def __init__(self, recipe: Recipe, *, alone: bool = False) -> None:
        self._recipe = recipe
        self._alone = alone  # whether the process's memory is the detector's own
        self._warm = False
        name = public_name(recipe.source)
        try:
            started = time.perf_counter()
            self._detector = load_detector(recipe.source, recipe.options)
            seconds = time.perf_counter() - started
            identity = _identity(name, self._detector)
            timed = isinstance(recipe.source, str) and self._detector.loads_here
            size, notices = self._detector.size_bytes(), tuple(self._detector.notices())
            trained_on = self._detector.trained_on()
            self.loaded = Loaded(identity, seconds if timed else None, size, notices, trained_on)
        except LeakboundError:
            raise
        except (Exception, SystemExit) as error:
            # It has seen no text yet, so its own words are safe to show.
            said = f"{quoted(name)} could not be loaded: {type(error).__name__}: {error}"
            raise DetectorError(printable(said)) from None

    def attempt(self, calls: Sequence[Call]) -> Iterator[Reply]:
        return map(self.reply, calls)

    def reply(self, call: Call) -> Reply:
        try:
            started = time.perf_counter()
            answers = self._detector.find(call.texts)
            seconds = time.perf_counter() - started
            outcomes = [
                Found(checked_spans(found.spans, text), int(found.unread))
                for found, text in zip(answers, call.texts, strict=True)
            ]
        except (InputError, UnavailableError):
            raise
        except (Exception, SystemExit) as error:
            if self._recipe.show_text and not isinstance(error, LeakboundError):
                traceback.print_exc()
            elif self._recipe.show_text and isinstance(error, RefusedError) and error.said:
                print(printable(f"The detector said: {error.said}"), file=sys.stderr)
            return failed(call, safe_cause(error), self._detector.last_tokens())
        warm, self._warm = self._warm, True
        peak = self._detector.peak_memory_bytes() if self._alone else None
        notices = [one for one in self._detector.notices() if one not in self.loaded.notices]
        tokens = self._detector.last_tokens()
        return Reply(call.number, outcomes, seconds if warm else None, peak, tokens, notices)

    def close(self) -> None:
        if self._detector is not self._recipe.source:
            self._detector.close()


def failed(call: Call, cause: str, tokens: Tokens | None = None) -> Reply:
    return Reply(call.number, [cause] * len(call.texts), tokens=tokens)


def require_same(first: Loaded, other: Loaded) -> None:
    """Stop if two workers loaded different detectors, whose answers must not share a file."""
    # A callable's state may rightly differ by process: a start time, a scratch folder.
    keys = (first.identity.keys() | other.identity.keys()) - {"state_sha256"}
    if differing := sorted(k for k in keys if first.identity.get(k) != other.identity.get(k)):
        raise UnavailableError(
            f"two workers loaded different detectors ({', '.join(differing)} differ). "
            "Give every worker the same files and libraries, and leave them alone during a run."
        )


def _identity(name: str, detector: Detector) -> dict[str, Any]:
    own = detector.identity()
    if "artifact_sha256" not in own and not type(detector).__module__.startswith("leakbound."):
        own = describe(detector) | own
    identity = {"detector": name} | own
    identity["libraries"] = {**own.get("libraries", {}), "leakbound": __version__}
    identity["python"] = platform.python_version()
    identity["platform"] = f"{platform.system()}-{platform.machine()}"
    # As it will be once stored and read again: tuples become lists.
    return msgspec.json.decode(msgspec.json.encode(identity), type=dict[str, Any])
