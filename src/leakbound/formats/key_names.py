"""List the usual names of keys and columns, likeliest first, and parse `--columns`."""

import re
from collections.abc import Mapping
from functools import lru_cache

from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.wording import quoted


def _names(words: str) -> tuple[str, ...]:
    return tuple(words.split())


ID = _names(
    "id doc_id document_id docid documentid uid note_id text_id record_id sample_id example_id"
)
# In a table without any of those, these name the document; elsewhere they are meta.
WEAK_ID = _names("doc filename file_name file")
SURE_TEXT = _names("text full_text source_text generated_text document_text note_text")
TEXT = (*SURE_TEXT, *_names("content sentence document body note"))
SPANS = _names(
    "spans entities privacy_mask pii_spans ents analyzer_results results findings annotations "
    "predictions detected_spans predicted_spans gold_spans pii values"
)
START = _names(
    "start start_offset start_position start_char char_start start_index start_idx start_pos "
    "startoffset begin begin_offset beginoffset offset"
)
END = _names(
    "end end_offset end_position end_char char_end end_index end_idx end_pos endoffset stop"
)
LABEL = _names("label entity_type type entity_group category pii_type labels types tag class")
SCORE = _names("score confidence confidencescore confidence_score probability")
VALUE = _names("value span_text entity_value entity_text surface mention")
TAGS = _names("ner_tags tags labels ner bio_tags bio_labels")
ROLES = {
    "id": (*ID, *WEAK_ID),
    "text": TEXT,
    "spans": SPANS,
    "start": START,
    "end": END,
    "length": ("length",),
    "label": LABEL,
    "score": SCORE,
    "value": VALUE,
    "annotator": ("annotator", "annotator_id"),
    "entity_id": ("entity_id",),
    "tokens": ("tokens", "words"),
    "tags": TAGS,
}
ROLE_OF = {name: role for role, names in reversed(ROLES.items()) for name in names}
_GAPS = re.compile(r"[\s_-]+")


def folded(name: object) -> str:
    """Normalise a column name, so that `Start Offset` becomes `start_offset`."""
    return _folded(str(name))


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    return _GAPS.sub("_", name.strip().lstrip("\ufeff").lower())


def renames(columns: str | Mapping[str, str] | None) -> dict[str, str]:
    """Parse `text=body,label=kind` into a map from each column to its role's usual name."""
    if isinstance(columns, str):
        pairs = [pair.partition("=")[::2] for pair in columns.split(",") if pair.strip()]
    else:
        pairs = list((columns or {}).items())
    for role, name in pairs:
        if not name.strip():
            cause = f"--columns {quoted(role)} is not ROLE=NAME"
            raise InputError(Fault(cause, "Write it as text=body,label=kind."))
        require_choice("role in --columns", folded(role), list(ROLES))
    roles = [folded(role) for role, _ in pairs]
    for role, name in pairs:
        if roles.count(folded(role)) > 1:
            remedy = "Name one column for it."
            remedy += " For several texts, use --fields." if folded(role) == "text" else ""
            raise InputError(
                Fault(f"--columns gives the role {quoted(folded(role))} twice", remedy)
            )
        if sum(folded(other) == folded(name) for _, other in pairs) > 1:
            raise InputError(Fault(f"--columns gives {quoted(name)} two roles", "Keep one."))
    return {folded(name): ROLES[folded(role)][0] for role, name in pairs}
