"""Map a dataset's labels and a model's labels to common names."""

from leakbound.compat.presidio.entity_mapping.data_objects import (
    IncompleteMapping,
    IssueSeverity,
    IssueType,
    MappedResults,
    MappingIssue,
)
from leakbound.compat.presidio.entity_mapping.hierarchy import EntityHierarchy
from leakbound.compat.presidio.entity_mapping.mapper import CanonicalMapper

__all__ = [
    "CanonicalMapper",
    "EntityHierarchy",
    "IncompleteMapping",
    "IssueSeverity",
    "IssueType",
    "MappedResults",
    "MappingIssue",
]
