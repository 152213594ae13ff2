"""Refuse to resume a review whose corpus, detector or settings have changed."""

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import listing
from leakbound.formats.files.review_folder import ReviewFolder
from leakbound.formats.files.review_records import DetectorFacts, Setup
from leakbound.reviewing.detectors import LiveSpans, SpanSource, same_places
from leakbound.reviewing.request import Request
from leakbound.reviewing.texts import Texts

# These parts of a detector's identity can differ between two runs of one detector.
_INCIDENTAL = ("state_sha256", "libraries", "device", "batch_size")
_SPOT_CHECKS = 5


def require_same_settings(folder: ReviewFolder, request: Request, stored: Setup) -> None:
    """Refuse a setting that would let the user try again for a better bound on the same work."""
    for name in ("seed", "confidence", "only"):
        given, first = getattr(request, name), getattr(stored, name)
        if given is not None and given != first:
            shown = listing(first) if isinstance(first, tuple) else first
            began = f"without --{name}" if first is None else f"with --{name} {shown}"
            raise _refusal(folder, f"this review began {began}", f"Leave --{name} out to resume")


def require_same_corpus(folder: ReviewFolder, texts: Texts, stored: Setup) -> None:
    if texts.sha256 != stored.corpus.sha256:
        sizes = f"{stored.corpus.documents:,} documents, and now has {len(texts.ids):,}"
        detail = "a text, an id or their order differs"
        detail = detail if stored.corpus.documents == len(texts.ids) else f"it had {sizes}"
        cause = f"the corpus has changed since this review began ({detail})"
        raise _refusal(folder, cause, "Give the corpus as it was to resume")


def require_same_detector(
    folder: ReviewFolder, source: SpanSource, texts: Texts, stored: DetectorFacts
) -> None:
    """Compare the identities and, where they cannot tell, the spans on reviewed documents."""
    is_same = source.facts.key == stored.key
    if isinstance(source, LiveSpans) and stored.sha256 is None:
        now, then = source.facts.identity, stored.identity
        if is_same and _is_opaque(now) and not source.is_metered:
            is_same = _agrees(folder, source, texts, stored, _SPOT_CHECKS) is not False
        elif not is_same and all(now.get(n) == then.get(n) for n in {*now, *then} - {*_INCIDENTAL}):
            # If it gives the same spans on every reviewed document, the review so far is its own.
            is_same = bool(_agrees(folder, source, texts, stored, len(texts.ids)))
    if not is_same:
        cause = "the detector has changed since this review began, or its options or predictions"
        remedy = (
            "To score another detector on the reviewed passages, give this folder to leakbound "
            "evaluate as the gold. Give the detector as it was to resume"
        )
        raise _refusal(folder, cause, remedy)


def _is_opaque(identity: dict[str, object]) -> bool:
    """A service, or a library's model, can change while its identity stays the same."""
    return not identity.get("artifact_sha256") or bool(identity.get("unhashed_objects"))


def _agrees(
    folder: ReviewFolder, source: LiveSpans, texts: Texts, stored: DetectorFacts, most: int
) -> bool | None:
    """Run the detector again on reviewed documents. Return None if none has a span to go by."""
    numbers = folder.richest_documents(stored.key, most)
    earlier = {number: folder.detected(stored.key, number) or [] for number in numbers}
    for number, text in texts.fetched(numbers).items():
        if not same_places(source.run(number, text), earlier[number]):
            return False
    return any(earlier.values()) or None


def _refusal(folder: ReviewFolder, cause: str, remedy: str) -> InputError:
    remedy += ", or name a new folder with -o to start anew."
    return InputError(Fault(cause, remedy, str(folder.path)))
