"""Run leakbound's own evaluation on a Presidio Evaluator frame."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from leakbound.compat.presidio.data_objects import InputSample
from leakbound.compat.presidio.entity_mapping import MappedResults
from leakbound.compat.presidio.frame import Frame, to_sentences
from leakbound.compat.presidio.span_to_tag import bare
from leakbound.compat.sentences import Sentence, runs
from leakbound.core.documents import Document, Span
from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import quoted

if TYPE_CHECKING:
    from leakbound.api.evaluate import Evaluation


def evaluate_frame(
    frame: Frame, dataset: Iterable[InputSample] | None = None, **options: Any
) -> "Evaluation":
    """Run `leakbound.evaluate`, with its options, on a frame. Each run of a label is a span.

    Tags cannot tell two neighbouring spans from one. Give the `dataset` that the frame came from
    to count its gold spans as they were annotated, and to slice by its metadata.
    """
    from leakbound.api.evaluate import evaluate  # slow to import, and `schemes` needs none of it

    if isinstance(frame, MappedResults):
        frame = frame.original if dataset is not None else frame.branch
    sentences = to_sentences(frame)
    for sentence in sentences:
        _check_offsets(sentence)
    predictions = [Document(str(one.id), spans=_spans(one, one.predicted)) for one in sentences]
    if dataset is None:
        gold = [Document(str(one.id), one.text, _spans(one, one.gold)) for one in sentences]
    else:
        gold = [_document(position, sample) for position, sample in enumerate(dataset)]
        _check_same_texts(gold, sentences)
        predictions += [Document(one.id) for one in gold if not one.text]  # no tokens, so no rows
    return evaluate(gold, predictions, **options)


def _spans(sentence: Sentence, tags: Sequence[str]) -> list[Span]:
    spans = []
    for label, positions in runs([bare(tag) for tag in tags]):
        cuts = [at for at in positions[1:] if tags[at][:2] in ("B-", "U-", "S-")]
        for first, stop in zip([positions.start, *cuts], [*cuts, positions.stop], strict=True):
            end = sentence.starts[stop - 1] + len(sentence.tokens[stop - 1])
            spans.append(Span(sentence.starts[first], end, label))
    return spans


def _document(position: int, sample: InputSample) -> Document:
    spans = [Span(one.start_position, one.end_position, one.entity_type) for one in sample.spans]
    meta = dict(sample.metadata or {})
    if sample.template_id is not None:
        meta["template_id"] = sample.template_id
    name = position if sample.sample_id is None else sample.sample_id
    return Document(str(name), sample.full_text, spans, meta)


def _check_offsets(sentence: Sentence) -> None:
    if not _tokens_match(sentence.text, sentence):
        cause = f"the tokens of sentence {quoted(sentence.id)} lie on one another"
        raise InputError(Fault(cause, 'Give character offsets in "start_indices".'))


def _check_same_texts(gold: Sequence[Document], sentences: Sequence[Sentence]) -> None:
    texts = {document.id: document.text or "" for document in gold}
    for sentence in sentences:
        if not _tokens_match(texts.get(str(sentence.id), ""), sentence):
            cause = f"sentence {quoted(sentence.id)} of the frame is not that sample of the dataset"
            raise InputError(Fault(cause, "Give the dataset that predict_dataset was given."))


def _tokens_match(text: str, sentence: Sentence) -> bool:
    return all(map(text.startswith, sentence.tokens, sentence.starts))
