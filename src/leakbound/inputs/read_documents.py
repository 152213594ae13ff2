"""Remember where the documents of `leakbound.read` came from, so that doubts still apply."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from leakbound.core.documents import Document


class ReadDocuments(list[Document]):
    """A list of documents, with the facts about its input that a `Document` does not hold."""

    def __init__(
        self,
        documents: Iterable[Document] = (),
        path: Path | None = None,
        unchanged_prelabels: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(documents)
        self.path = None if path is None else str(path.absolute())
        self.unchanged_prelabels = unchanged_prelabels or {}  # the seconds spent, by document id


def is_same_input(gold: object, predictions: object) -> bool:
    """Whether they are one object, or one file of which either side may have been read already."""
    one, other = input_path(gold), input_path(predictions)
    if one is None or other is None:
        return gold is predictions
    return os.path.realpath(one) == os.path.realpath(other)


def input_path(given: object) -> str | None:
    """Return the path that an input names or was read from, if there is one."""
    if isinstance(given, ReadDocuments):
        return given.path
    return os.fspath(given) if isinstance(given, str | os.PathLike) else None
