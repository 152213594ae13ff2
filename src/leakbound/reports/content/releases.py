"""Line up the leak rates of several releases, and say what else changed between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from leakbound.analysis.evaluate import Evaluation
from leakbound.analysis.shared.figures import Estimate
from leakbound.core.options import OPTIONS
from leakbound.core.wording import listing
from leakbound.gates.evidence import Check
from leakbound.reports.content.numbers import percent, percent_range

UNMEASURED = Estimate(None, None, None)


@dataclass(frozen=True)
class Point:
    """One release's result on one gold. Its figures are of `masked_recall`."""

    name: str
    day: str
    overall: Estimate
    labels: Mapping[str, Estimate]
    signature: str
    gold: Mapping[str, Any]  # its provenance
    documents: int
    verdict: str | None


class Step(NamedTuple):
    """What differs between one release's result and that of the release before."""

    gold: bool = False
    counting: Sequence[str] = ()
    others: Sequence[str] = ()  # these leave the two figures comparable

    @property
    def mark(self) -> str:
        """Name what may make the two figures incomparable; empty if nothing does."""
        kinds = (("gold", self.gold), ("counting", self.counting))
        changed = " and ".join(kind for kind, differs in kinds if differs)
        return f"{changed} changed" if changed else ""


def histories(releases: Sequence[tuple[Evaluation | Check, str]]) -> dict[str, list[Point]]:
    """Return the points of each suite of the checks; those of evaluations have the key ""."""
    found: dict[str, list[Point]] = {}
    for result, name in releases:
        for suite, point in _points(result, name):
            found.setdefault(suite, []).append(point)
    return found


def _points(result: Evaluation | Check, name: str) -> Iterator[tuple[str, Point]]:
    day = result.release.day if result.release else ""
    for one in result.suites if isinstance(result, Check) else [result]:
        if isinstance(one, Evaluation):
            suite, rows = "", one.labels.items()
            labels = {label: row.masked_recall for label, row in rows if row.masked_recall.total}
        else:
            suite, labels = one.name, one.masked_recall_by_label
        point = Point(
            name=name,
            day=day,
            overall=one.overall.masked_recall,
            labels=labels,
            signature=one.signature,
            gold=gold if isinstance(gold := one.inputs.get("gold"), dict) else {},
            documents=one.documents,
            verdict=result.verdict,
        )
        yield suite, point


def steps_of(points: Sequence[Point]) -> list[Step]:
    """Return a step for each point. The first has nothing before it, and so no change."""
    return [Step(), *map(_step, points, points[1:])]


def _step(old: Point, new: Point) -> Step:
    gold = any(old.gold.get(key) != new.gold.get(key) for key in ("sha256", "meta_sha256"))
    before, after = _settings_in(old.signature), _settings_in(new.signature)
    counting, others = list[str](), list[str]()
    for key in (key for key in before | after if before.get(key) != after.get(key)):
        # What a lock lets change belongs to the detector under test, such as its threshold.
        is_counting = OPTIONS[key].locked if key in OPTIONS else key != "leakbound"
        change = f"{key} {before.get(key, 'unset')} → {after.get(key, 'unset')}"
        (counting if is_counting else others).append(change)
    is_known = old.labels and new.labels  # an older check holds no figures by label
    if is_known and not gold and not counting and old.labels.keys() != new.labels.keys():
        counting.append("the label file merges other gold labels")
    return Step(gold, counting, others)


def _settings_in(signature: str) -> dict[str, str]:
    settings = dict(part.partition("=")[::2] for part in signature.split())
    # The mapping's hash changes whenever a detector gains a label, which moves no leak rate.
    return settings | {"labels": settings.get("labels", "").partition(":")[0]}


def leak_rate(masked: Estimate) -> Estimate:
    """Turn a figure of `masked_recall` into that of its misses."""
    if masked.value is None or masked.low is None or masked.high is None:
        return UNMEASURED
    total = masked.total or 0
    leaks = total - (masked.hits or 0)
    return Estimate(1 - masked.value, 1 - masked.high, 1 - masked.low, leaks, total)


def rate_in_words(masked: Estimate) -> tuple[str, str]:
    """Return the leak rate and its interval, as percentages."""
    rate = leak_rate(masked)
    if rate.value is None or rate.low is None or rate.high is None:
        return "not measured", ""
    return percent(rate.value), percent_range(rate.low, rate.high)


def since_the_last(suite: str, points: Sequence[Point]) -> str:
    """Set the newest leak rate beside the one before it."""
    old, new = points[-2:]
    (before, _), (after, _) = rate_in_words(old.overall), rate_in_words(new.overall)
    where = f" on {suite}" if suite else ""
    said = f"The leak rate{where} was {before} in {old.name} and is {after} in {new.name}"
    if mark := _step(old, new).mark:
        return f"{said}, but the {mark}, so the two may not be comparable."
    return f"{said}."


def step_details(step: Step) -> str:
    return listing([*step.counting, *step.others], 8)
