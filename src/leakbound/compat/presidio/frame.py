"""Convert between sentences and Presidio Evaluator's five-column DataFrame of token tags."""

from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any, TypeAlias

from leakbound.compat.sentences import Sentence
from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import listing, quoted
from leakbound.detectors.adapting.extras import require

# A pandas DataFrame. pandas is an extra, which `leakbound schemes` does without.
Frame: TypeAlias = Any

COLUMNS = ("sentence_id", "token", "annotation", "prediction", "start_indices")
TAG_COLUMNS = ("annotation", "prediction")

_READ_AS_IS = (
    'pandas reads words such as "NA" and "null" as missing; '
    "load the file with read_csv(..., keep_default_na=False)."
)


def pandas() -> ModuleType:
    return require("pandas", "compat")


def to_frame(sentences: Iterable[Sentence]) -> Frame:
    rows = [
        (one.id, *row)
        for one in sentences
        for row in zip(one.tokens, one.gold, one.predicted, one.starts, strict=True)
    ]
    return pandas().DataFrame(rows, columns=list(COLUMNS))


def check_frame(frame: Frame, columns: Sequence[str] = COLUMNS) -> None:
    if not isinstance(frame, pandas().DataFrame):
        cause = f"expected a pandas DataFrame, not {type(frame).__name__}"
        raise InputError(Fault(cause, "Pass the frame that predict_dataset returns."))
    if absent := [name for name in columns if name not in frame.columns]:
        remedy = f"It needs the columns {listing(columns)}."
        raise InputError(Fault(f"the frame has no column {listing(absent)}", remedy))
    for name in columns:
        if (missing := frame[name].isna()).any():
            cause = f"the frame has no {quoted(name)} in row {missing.argmax()}"
            remedy = 'Give every token a label or "O".' if name in TAG_COLUMNS else _READ_AS_IS
            raise InputError(Fault(cause, remedy))


def to_sentences(frame: Frame, *, needs_offsets: bool = True) -> list[Sentence]:
    """Validate the frame, and group its rows into a sentence for each `sentence_id`."""
    has_offsets = needs_offsets or "start_indices" in getattr(frame, "columns", ())
    check_frame(frame, COLUMNS if has_offsets else COLUMNS[:-1])
    tokens, gold, predicted = ([*map(str, frame[name].tolist())] for name in COLUMNS[1:4])
    starts = _offsets(frame) if has_offsets else [0] * len(tokens)
    rows: dict[Any, list[int]] = {}
    for row, sentence_id in enumerate(frame["sentence_id"].tolist()):
        rows.setdefault(sentence_id, []).append(row)
    columns = tokens, starts, gold, predicted
    sentences = []
    for sentence_id, its_rows in rows.items():
        its_columns: list[Any] = [[column[row] for row in its_rows] for column in columns]
        sentences.append(Sentence(sentence_id, *its_columns))
    if needs_offsets:
        _check_order(sentences)
    return sentences


def _offsets(frame: Frame) -> list[int]:
    try:
        return [int(start) for start in frame["start_indices"].tolist()]
    except (TypeError, ValueError, OverflowError):
        cause = 'the frame\'s "start_indices" are not all numbers'
        raise InputError(Fault(cause, "Give each token's character offset.")) from None


def _check_order(sentences: Iterable[Sentence]) -> None:
    for sentence in sentences:
        if sentence.starts != sorted(sentence.starts):
            cause = f'"start_indices" go backwards in sentence {quoted(sentence.id)}'
            remedy = "Keep tokens in reading order, and give each sentence an id of its own."
            raise InputError(Fault(cause, remedy))
