"""`CanonicalMapper`, which renames a frame's labels to those of the entity hierarchy."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, overload

from leakbound.compat.presidio.entity_mapping.data_objects import (
    IncompleteMapping,
    IssueSeverity,
    IssueType,
    MappedResults,
    MappingIssue,
)
from leakbound.compat.presidio.entity_mapping.hierarchy import ROOT, EntityHierarchy, Place
from leakbound.compat.presidio.frame import TAG_COLUMNS, Frame, check_frame
from leakbound.compat.presidio.span_to_tag import bare
from leakbound.compat.sentences import OUTSIDE
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.wording import listing, printable, quoted

_log = logging.getLogger(__name__)

_DROPPED = Place(OUTSIDE, OUTSIDE)
_SEVERITIES = [severity.name for severity in IssueSeverity]
_ISSUES = {
    IssueType.UNRESOLVED: (IssueSeverity.ERROR, "is not in the taxonomy"),
    IssueType.PREDICTION_ONLY: (IssueSeverity.WARNING, "is in a family that is never annotated"),
    IssueType.DATASET_ONLY: (IssueSeverity.WARNING, "is in a family that is never predicted"),
    IssueType.COLLISION_SAME_BRANCH: (
        IssueSeverity.INFO,
        "meets gold labels that agree with it at the branch level, but not at the detailed",
    ),
}


class CanonicalMapper:
    """Maps labels to canonical names. `fuzzy_threshold` is accepted but has no effect."""

    def __init__(
        self,
        *,
        hierarchy: Mapping[str, Any] | EntityHierarchy | None = None,
        fuzzy_threshold: float = 0.8,
        min_collision_count: int = 1,
    ) -> None:
        if not isinstance(hierarchy, EntityHierarchy):
            hierarchy = EntityHierarchy(hierarchy)
        self._tree = hierarchy
        self._min_collisions = min_collision_count
        self._min_severity = IssueSeverity.WARNING.name
        self._overrides: dict[str, Place] = {}
        self._frame: Frame | None = None
        self._tokens: Counter[tuple[str, str]] = Counter()  # by (annotation, prediction)

    def analyze(
        self,
        results_df: Frame,
        min_severity: str | IssueSeverity = "WARNING",
        min_collision_count: int | None = None,
    ) -> None:
        """Collect a frame's labels for mapping. Earlier calls to `map` still apply."""
        check_frame(results_df, TAG_COLUMNS)
        severity = min_severity.upper() if isinstance(min_severity, str) else min_severity.name
        require_choice("severity", severity, _SEVERITIES)
        self._min_severity = severity
        if min_collision_count is not None:
            self._min_collisions = min_collision_count
        self._frame = results_df.copy()
        gold, predicted = (map(str, results_df[column].tolist()) for column in TAG_COLUMNS)
        self._tokens = Counter(zip(gold, predicted, strict=True))

    def map(self, mappings: Mapping[str, str | None]) -> None:
        """Map labels to entities of the hierarchy by hand. None turns a label into O."""
        self._overrides |= {
            label: _DROPPED if entity is None or entity == OUTSIDE else self._tree.require(entity)
            for label, entity in mappings.items()
        }

    def suppress_prediction_only(self) -> None:
        """Turn into O the predicted labels whose family is never annotated."""
        self.map({issue.labels[0]: None for issue in self._issues_of(IssueType.PREDICTION_ONLY)})

    @property
    def pending(self) -> list[str]:
        """The labels that are not yet mapped."""
        return sorted(label for label in self._labels() if self._place(label) is None)

    def get_mapping(self, entity: str | None = None) -> Any:
        """Return the detailed name of one label, or of all. A dropped label's is None."""
        names = {
            label: None if place == _DROPPED else place.detailed
            for label, place in self._places().items()
        }
        return names if entity is None else names.get(entity)

    def get_issues(self) -> list[MappingIssue]:
        """Return the issues at or above `analyze`'s `min_severity`, worst first."""
        shown = _SEVERITIES[: _SEVERITIES.index(self._min_severity) + 1]
        kinds = [kind for kind, (severity, _) in _ISSUES.items() if severity.name in shown]
        return [issue for kind in kinds for issue in self._issues_of(kind)]

    @overload
    def get_mapped_results_dataframe(self) -> MappedResults: ...
    @overload
    def get_mapped_results_dataframe(self, results_df: Frame) -> Frame: ...
    def get_mapped_results_dataframe(self, results_df: Frame | None = None) -> Any:
        """Map a given frame to the `branch` level, or else the analysed one to every level."""
        if results_df is not None:
            self.analyze(results_df, self._min_severity)
            return self.get_mapped_results_dataframe().branch
        if self._frame is None:
            raise InputError(Fault("no frame to map", "Pass one, or call analyze(frame) first."))
        if unresolved := self._issues_of(IssueType.UNRESOLVED):
            raise IncompleteMapping(unresolved)
        for kind in (IssueType.PREDICTION_ONLY, IssueType.DATASET_ONLY):
            for issue in self._issues_of(kind):
                _log.warning("%s It is still scored.", issue.message)
        return MappedResults(
            original=self._frame.copy(),
            binary=self._renamed(self._frame, lambda place: OUTSIDE if place == _DROPPED else ROOT),
            branch=self._renamed(self._frame, lambda place: place.branch),
            detailed=self._renamed(self._frame, lambda place: place.detailed),
        )

    def render_summary(self) -> None:
        """Print where each label goes, and the issues."""
        for label, place in sorted(self._places().items()):
            print(printable(f"{label:<28} {place.branch:<20} {place.detailed}"))
        for issue in self.get_issues():
            print(f"{issue.severity.name}: {issue.message}")

    render_html = render_summary

    def _labels(self) -> list[str]:
        labels = dict.fromkeys(label for pair in self._tokens for label in pair)
        return [label for label in labels if label != OUTSIDE]

    def _place(self, label: str) -> Place | None:
        place = self._overrides.get(label) or self._overrides.get(bare(label))
        return place or self._tree.find(label)

    def _places(self) -> dict[str, Place]:
        return {label: place for label in self._labels() if (place := self._place(label))}

    def _renamed(self, frame: Frame, name_of: Callable[[Place], str]) -> Frame:
        names = {label: name_of(place) for label, place in self._places().items()}
        names[OUTSIDE] = OUTSIDE
        return frame.assign(**{name: frame[name].astype(str).map(names) for name in TAG_COLUMNS})

    def _issues_of(self, kind: IssueType) -> list[MappingIssue]:
        annotated: Counter[str] = Counter()
        predicted: Counter[str] = Counter()
        for (gold, found), tokens in self._tokens.items():
            annotated[gold] += tokens
            predicted[found] += tokens
        collisions = self._collisions()
        labels = {
            IssueType.UNRESOLVED: self.pending,
            IssueType.PREDICTION_ONLY: list(self._only_in(predicted, annotated)),
            IssueType.DATASET_ONLY: list(self._only_in(annotated, predicted)),
            IssueType.COLLISION_SAME_BRANCH: list(collisions),
        }[kind]
        severity, what = _ISSUES[kind]
        issues = []
        for label in labels:
            colliding = collisions[label] if kind is IssueType.COLLISION_SAME_BRANCH else None
            message = f"{quoted(label)} {what}{f': {listing(colliding)}' if colliding else ''}."
            counts = annotated[label], predicted[label]
            issues.append(MappingIssue(kind, severity, message, [label], *counts, colliding))
        return issues

    def _only_in(self, side: Counter[str], other: Counter[str]) -> Iterator[str]:
        places = {label: place for label, place in self._places().items() if place != _DROPPED}
        families = {place.branch for label, place in places.items() if other[label]}
        return (label for label in places if side[label] and places[label].branch not in families)

    def _collisions(self) -> dict[str, dict[str, int]]:
        places = self._places()
        colliding: dict[str, dict[str, int]] = {}
        for (gold, found), tokens in self._tokens.items():
            one, other = places.get(gold), places.get(found)
            is_sibling = one and other and one.branch == other.branch and one != other
            if is_sibling and tokens >= self._min_collisions:
                colliding.setdefault(found, {})[gold] = tokens
        return colliding
