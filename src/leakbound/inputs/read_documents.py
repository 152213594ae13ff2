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
        self.path = None if path is None else os.path.realpath(path)
        self.unchanged_prelabels = unchanged_prelabels or {}  # the seconds spent, by document id


def is_same_input(gold: object, predictions: object) -> bool:
    """Whether they are one object, or one file of which either side may have been read already."""
    return gold is predictions or (_path(gold) is not None and _path(gold) == _path(predictions))


def _path(given: object) -> str | None:
    if isinstance(given, ReadDocuments):
        return given.path
    return os.path.realpath(given) if isinstance(given, str | os.PathLike) else None
