"""The results, issues and errors of `CanonicalMapper`."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from leakbound.compat.presidio.frame import Frame
from leakbound.compat.sentences import OUTSIDE
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.wording import listing


class IssueType(Enum):
    UNRESOLVED = "unresolved"
    COLLISION_CROSS_BRANCH = "collision_cross_branch"  # never reported: a label has one place
    PREDICTION_ONLY = "prediction_only"
    DATASET_ONLY = "dataset_only"
    COLLISION_SAME_BRANCH = "collision_same_branch"


class IssueSeverity(Enum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


@dataclass
class MappingIssue:
    """A problem with the mapping of some labels. The counts are of tokens."""

    type: IssueType
    severity: IssueSeverity
    message: str
    labels: list[str]
    annotation_count: int | None = None
    prediction_count: int | None = None
    overlap_counts: dict[str, int] | None = None


class IncompleteMapping(InputError, RuntimeError):  # noqa: N818 (Presidio Evaluator's name)
    """Raised when some labels are not in the hierarchy."""

    def __init__(self, issues: Sequence[MappingIssue]) -> None:
        labels = listing((label for issue in issues for label in issue.labels), most=30)
        remedy = 'Call mapper.map({label: "ENTITY"}), or mapper.map({label: None}) to drop one.'
        super().__init__(Fault(f"these labels are not in the taxonomy: {labels}", remedy))
        self.issues = list(issues)


@dataclass(frozen=True, eq=False)
class MappedResults:
    """The frame at four levels: as given, as PII or O, by branch, and by detailed label."""

    original: Frame
    binary: Frame
    branch: Frame
    detailed: Frame

    def get_level(self, level: str) -> Frame:
        require_choice("level", level, ("original", "binary", "branch", "detailed"))
        return getattr(self, level)

    def get_annotation_entities_list(self, level: str) -> list[str]:
        return sorted(set(self.get_level(level)["annotation"]) - {OUTSIDE})

    def get_prediction_entities_list(self, level: str) -> list[str]:
        return sorted(set(self.get_level(level)["prediction"]) - {OUTSIDE})
