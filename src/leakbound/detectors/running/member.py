"""Run one loaded detector over texts, reusing saved work. A union has several of these."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

import msgspec

from leakbound.core.wording import counted
from leakbound.detectors.base import Found, UnavailableError
from leakbound.detectors.registry import DetectorSource, check_applicable, is_metered
from leakbound.detectors.running.batches import batches
from leakbound.detectors.running.cost import Meter
from leakbound.detectors.running.journal import Journal, work_key
from leakbound.detectors.running.options import RunOptions
from leakbound.detectors.running.pieces import Pieces, Windows
from leakbound.detectors.running.record import Cost
from leakbound.detectors.workers.pool import Pool
from leakbound.detectors.workers.threads import Threads
from leakbound.detectors.workers.worker import Call, InProcess, Outcome, Recipe, Workers

Advance = Callable[[int, int], None]  # documents done, and failed
Progress = Callable[[str, int, int], AbstractContextManager[Advance]]  # name, in all, done before

_SPOT_CHECKS = 5
_MAX_OPENING_FAILURES = 50  # failures without one success


class Answers(NamedTuple):
    outcomes: list[Outcome]  # one for each text
    cost: Cost
    notices: list[str]


class Member:
    def __init__(self, detector: DetectorSource, options: RunOptions) -> None:
        self._options = options
        # A detector that takes the time-out applies it to each of its requests.
        times_itself = "timeout" in check_applicable(detector, options.detector)
        self._seconds_each = math.inf if times_itself else options.detector.timeout
        self.is_metered = is_metered(detector)
        self._workers = _workers_for(Recipe(detector, options.detector, options.show_text), options)
        self.loaded = self._workers.loaded
        self.batch_size: int = self.loaded.identity.get("batch_size") or 1
        self._has_succeeded = False

    def close(self) -> None:
        self._workers.close()

    def seconds(self, texts: Sequence[str]) -> dict[int, float]:
        """Time one call for each text. Return the warm ones, by the text's position."""
        calls = [Call(at, [text], self._seconds_each) for at, text in enumerate(texts) if text]
        replies = self._workers.answer(calls)
        return {one.number: one.warm_seconds for one in replies if one.warm_seconds is not None}

    def answer(
        self,
        texts: Sequence[str],
        journal: Journal | None,
        progress: Progress,
        *,
        repeat: int = 0,
        is_whole_run: bool = True,
    ) -> Answers:
        """`repeat` numbers the runs over the same texts, none of which reuses another's work."""
        pieces = Windows(texts, self.loaded.identity) if self.is_metered else Pieces(texts)
        outcomes: list[Outcome] = [Found(())] * len(pieces.texts)
        groups = batches(pieces.texts, self.batch_size)
        calls = {
            number: Call(number, [pieces.texts[place] for place in group], self._seconds_each)
            for number, group in enumerate(groups)
        }
        keys = self._keys(calls, repeat) if journal else {}
        meter, notices = Meter(self._workers), dict[str, None]()
        for number in self._reusable(calls, keys, journal) if journal else ():
            assert journal is not None
            _place(outcomes, groups[number], journal.done[keys[number]].answers)
            meter.add_tokens(journal.done[keys[number]].tokens)
            del calls[number]
        waiting = [pieces.owners[place] for number in calls for place in groups[number]]
        is_resumed = len(calls) < len(groups)
        go_on = is_resumed or self._options.on_failure == "empty"
        count = _DocumentCount(waiting, go_on or (self._has_succeeded and not is_whole_run))
        reused = sum(map(bool, texts)) - count.waiting
        name = self.loaded.identity["detector"]
        with progress(name, len(texts), len(texts) - count.waiting) as advance:
            for reply in self._workers.answer(list(calls.values())):
                call, places = calls[reply.number], groups[reply.number]
                if reply.complete():
                    self._has_succeeded = True
                    if journal is not None:
                        journal.add(keys[reply.number], reply.outcomes, reply.tokens)
                _place(outcomes, places, reply.outcomes)
                meter.add(call, reply, pieces.owners[places[0]])
                notices |= dict.fromkeys(reply.notices)
                count.add([pieces.owners[place] for place in places], reply.outcomes)
                advance(len(texts) - count.waiting, len(count.failed))
        outcomes = pieces.joined(outcomes)
        if is_whole_run and any(len(call.texts) > 1 for call in calls.values()):
            good = [t for t, o in zip(texts, outcomes, strict=True) if t and not isinstance(o, str)]
            meter.time_alone(good, self._seconds_each)
        resumed = [f"Resumed: {counted(reused, 'document')} already done."] if is_resumed else []
        return Answers(outcomes, meter.cost(), [*resumed, *notices])

    def _keys(self, calls: dict[int, Call], repeat: int) -> dict[int, str]:
        # A plug-in may leave an option out of its identity; time-outs and retries change no answer.
        options = msgspec.structs.replace(self._options.detector, timeout=None, retries=None)
        # A metered detector's identity is complete, and a renamed file or key must cost nothing.
        detector = [self.loaded.identity, None if self.is_metered else options]
        key_of = work_key([*detector, repeat] if repeat else detector)
        return {number: key_of(call.texts) for number, call in calls.items()}

    def _reusable(
        self, calls: dict[int, Call], keys: dict[int, str], journal: Journal
    ) -> list[int]:
        kept = {n: journal.done[key].answers for n, key in keys.items() if key in journal.done}
        if kept and "unhashed_objects" in self.loaded.identity:
            # The hash cannot see a library's model change, but its answers can show it.
            richest = sorted(kept, key=lambda n: -sum(len(found.spans) for found in kept[n]))
            again = list(self._workers.answer([calls[n] for n in richest[:_SPOT_CHECKS]]))
            if any(reply.outcomes != kept[reply.number] for reply in again):
                journal.forget({keys[number] for number in kept})
                return []
        journal.was_reused |= bool(kept)
        return list(kept)


class _DocumentCount:
    """Counts the documents that are waiting or have failed, and stops a run where nothing works."""

    def __init__(self, owners: Sequence[int], go_on: bool) -> None:
        self._pieces_left = Counter(owners)
        self._go_on = go_on
        self.waiting = len(self._pieces_left)
        self.failed: set[int] = set()

    def add(self, owners: Sequence[int], outcomes: Sequence[Outcome]) -> None:
        for owner, outcome in zip(owners, outcomes, strict=True):
            self._pieces_left[owner] -= 1
            self.waiting -= not self._pieces_left[owner]
            if isinstance(outcome, str):
                self.failed.add(owner)
            else:
                self._go_on = True
        if not self._go_on and len(self.failed) >= _MAX_OPENING_FAILURES and self.waiting:
            raise UnavailableError(
                f"stopped: the detector failed on all of the first {len(self.failed):,} documents. "
                f"On the last, it {outcomes[-1]}.\n--show-text shows the detector's own messages, "
                "which may quote the corpus; --on-failure empty goes on regardless."
            )


def _workers_for(recipe: Recipe, options: RunOptions) -> Workers:
    if options.scheduler is not None:
        from leakbound.detectors.workers.cluster import Cluster

        return Cluster(recipe, options.scheduler)
    if is_metered(recipe.source):
        return Threads(recipe, options.workers)
    workers = options.workers or 1
    if isinstance(recipe.source, str) or workers > 1 or recipe.options.timeout:
        return Pool(recipe, workers)
    return InProcess(recipe)


def _place(outcomes: list[Outcome], places: list[int], answers: Sequence[Outcome]) -> None:
    for place, answer in zip(places, answers, strict=True):
        outcomes[place] = answer
