"""The built-in `patterns` detector, which finds identifiers by their shape or checksum."""

import hashlib
from collections.abc import Sequence
from importlib import metadata, resources
from typing import Any

from leakbound.core.documents import Span
from leakbound.core.errors import Fault, Faults, unknown_name
from leakbound.detectors.base import Detector, DetectorOptions, Found
from leakbound.detectors.kinds.patterns import dates, internet, numbers, phones
from leakbound.detectors.kinds.patterns.rules import Finder, blank, fold

OPTIONS = frozenset({"entities", "language"})


def _finders(regions: tuple[str, ...]) -> list[Finder]:
    """List the finders, most reliable first: text that one takes is hidden from later ones."""
    return [
        *internet.RULES,
        *numbers.RULES,
        *dates.RULES,
        phones.Phones(regions),
        *numbers.WEAK_RULES,
    ]


LABELS = tuple(sorted({finder.label for finder in _finders(())}))


class Patterns(Detector):
    def __init__(self, entities: frozenset[str], regions: tuple[str, ...]) -> None:
        self._entities = entities
        self._regions = regions
        self._finders = _finders(regions)

    def find(self, texts: Sequence[str]) -> list[Found]:
        return [Found(self._spans(text)) for text in texts]

    def _spans(self, text: str) -> list[Span]:
        rest = fold(text)
        spans: list[Span] = []
        # Every finder runs whatever was asked for, or a date would pass for a phone number.
        for finder in self._finders:
            if found := list(finder.find(rest)):
                rest = blank(rest, found)
                spans += found if finder.label in self._entities else ()
        return sorted(spans, key=lambda span: span.start)

    def identity(self) -> dict[str, Any]:
        return {
            "artifact_sha256": _source_sha256(),
            "entities": sorted(self._entities),
            "phone_regions": list(self._regions),
            "libraries": {
                name: metadata.version(name) for name in ("phonenumbers", "python-stdnum")
            },
        }


def _source_sha256() -> str:
    digest = hashlib.sha256()
    for file in sorted(resources.files(__name__).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".py"):
            # Read as text, so that a checkout's line endings do not change the identity.
            digest.update(f"{file.name}\0{file.read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()


def load(argument: str | None, options: DetectorOptions) -> Detector:
    faults = Faults()
    if argument:
        faults.add(Fault("the patterns detector takes no argument", 'Write just "patterns".'))
    entities = options.entities or LABELS
    for entity in entities:
        if entity not in LABELS:
            faults.add(unknown_name("patterns entity", entity, LABELS))
    regions = phones.regions_of(options.language)
    if not regions:
        faults.add(unknown_name("patterns language", options.language, phones.REGIONS))
    faults.raise_any()
    return Patterns(frozenset(entities), regions)
