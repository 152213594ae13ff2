"""Load each annotator's version of the documents, for the agreement check."""

import os

import numpy as np

from leakbound.core.corpus import Corpus
from leakbound.core.documents import Document
from leakbound.core.errors import Fault, Faults, InputError
from leakbound.core.files import is_file, is_folder
from leakbound.core.wording import quoted
from leakbound.formats.corpus.documents import documents_of, read_annotators
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import Reading, ReadOptions
from leakbound.formats.registry import every_record

Annotation = dict[str, Document]  # one annotator's documents, by id


def annotators_in(export: Documents, options: ReadOptions) -> list[Annotation]:
    """Return each annotator's documents, in order of name; [] if the format names no annotators."""
    if isinstance(export, str | os.PathLike) and not _can_be_read_twice(export):
        return []
    try:
        first = next(every_record(Reading(Source(export, "gold"), "any", options)), None)
    except InputError:
        return []  # reading it in full reports the fault, with better advice
    if first is None or first.annotator is None:
        return []
    return [{one.id: one for one in work} for work in read_annotators(export, options).values()]


def with_others(
    gold: Corpus, own: list[Annotation], annotations: list[Documents]
) -> list[Annotation]:
    """Return the gold's annotators (or the gold as one), then those of the other annotations."""
    checked = [_read_second(gold, one) for one in annotations]
    whole = {name: one for gold_documents, _ in checked for name, one in gold_documents.items()}
    return [*(own or [whole]), *(work for _, others in checked for work in others)]


def _read_second(gold: Corpus, second: Documents) -> tuple[Annotation, list[Annotation]]:
    """Validate a second annotation. Return the gold documents it covers, and its annotators."""
    source = Source(second, "second annotation")
    others = annotators_in(second, ReadOptions()) or [
        {one.id: one for one in documents_of(Reading(source, "any", ReadOptions()))}
    ]
    faults, annotated = Faults(), [one for work in others for one in work.values()]
    for one in annotated:
        if one.id not in gold.numbers and one.id not in gold.left_out:
            cause = f"document {quoted(one.id)} is not in the gold"
            faults.add(Fault(cause, "A second annotation keeps the gold's ids.", source.name))
    faults.raise_any()
    numbers = np.unique([gold.numbers[one.id] for one in annotated if one.id in gold.numbers])
    gold_documents = {one.id: one for one in gold.documents_at(numbers.astype(np.int64))}
    for one in (one for one in annotated if one.id in gold_documents):
        text = gold_documents[one.id].text or ""
        if one.text not in (None, text):
            cause = f"the text of document {quoted(one.id)} is not the gold's"
            faults.add(Fault(cause, "Annotate the same texts, under the same ids.", source.name))
        elif any(span.end > len(text) for span in one.spans):
            cause = f"a span ends past document {quoted(one.id)}"
            faults.add(Fault(cause, "Offsets count Unicode code points.", source.name))
    faults.raise_any()
    return gold_documents, others


def _can_be_read_twice(path: str | os.PathLike[str]) -> bool:
    return is_file(path) or is_folder(path)
