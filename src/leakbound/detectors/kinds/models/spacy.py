"""`spacy:MODEL`: the entities of a spaCy pipeline, GiNZA's included."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leakbound.core.documents import Span
from leakbound.core.errors import DetectorError, Fault, InputError
from leakbound.core.wording import listing, quoted
from leakbound.detectors.adapting.extras import require, versions
from leakbound.detectors.base import Detector, DetectorOptions, Found
from leakbound.detectors.kinds.models.artifacts import folder_artifact
from leakbound.detectors.kinds.models.library import (
    WINDOW_OPTIONS,
    LibraryDetector,
    Windowing,
    loading,
)

OPTIONS = WINDOW_OPTIONS | {"batch_size"}

# spaCy's parser and recogniser take about 10 MB for every 1,000 characters.
DEFAULT_WINDOW = 50_000
DEFAULT_OVERLAP = 1_000
_DEFAULT_BATCH = 32
_LONGEST_BATCHED = 2_000
# Sudachi, which tokenizes Japanese for spaCy and GiNZA, refuses more UTF-8 than this.
_SUDACHI_BYTES = 49_149
_TOKENIZER_LIBRARIES = {
    "ja": ("ginza", "sudachipy", "sudachidict-core"),
    "zh": ("spacy-pkuseg", "jieba"),
}


def load(argument: str | None, options: DetectorOptions) -> Detector:
    windowing = Windowing.choose(options, window=DEFAULT_WINDOW, overlap=DEFAULT_OVERLAP)
    with loading("spaCy"):
        spacy = require("spacy", "spacy")
        require_model(argument, "spacy")
        nlp = spacy.load(argument)
        if not any(_sets_entities(nlp, name) for name in nlp.pipe_names):
            cause = "has no component that says it sets doc.ents"
            remedy = "Name a pipeline that finds entities, or wrap this one in a python: detector."
            raise InputError(Fault(cause, remedy, argument))
        return _Spacy(nlp, windowing, options.batch_size or _DEFAULT_BATCH)


class _Spacy(LibraryDetector):
    library = "spaCy"

    def __init__(self, nlp: Any, windowing: Windowing, batch_size: int) -> None:
        self._nlp = nlp
        self._windowing = windowing
        self._batch_size = batch_size
        settings = {**windowing._asdict(), "batch_size": batch_size, **describe(nlp)}
        super().__init__(folder_artifact(Path(nlp.path)), settings)

    def _find(self, texts: Sequence[str]) -> list[Found]:
        longest = min(_LONGEST_BATCHED, self._windowing.window)
        short = [text for text in texts if len(text) <= longest and fill(self._nlp, text) <= 1]
        docs = self._nlp.pipe(short, batch_size=self._batch_size)
        known = {text: Found(_entities(doc, text)) for text, doc in zip(short, docs, strict=True)}
        return [known[text] if text in known else self._find_long(text) for text in texts]

    def _find_long(self, text: str) -> Found:
        return self._windowing.find(
            text,
            lambda piece: _entities(self._nlp(piece), piece),
            lambda piece: fill(self._nlp, piece),
        )


def require_model(name: str | None, kind: str) -> None:
    """Refuse a model that is not here. Presidio would download and install it unasked."""
    util = require("spacy", kind).util
    if name and (util.is_package(name) or (Path(name) / "config.cfg").is_file()):
        return
    installed = sorted(util.get_installed_models())
    others = (
        f"Installed here: {listing(installed, most=10)}." if installed else "None is installed."
    )
    if not name:
        remedy = f"Name one, as in {kind}:en_core_web_sm. {others}"
        raise InputError(Fault(f"the detector {quoted(kind)} needs a spaCy model", remedy))
    if not name.isidentifier():
        cause = "is not the folder of a spaCy pipeline"
        raise InputError(Fault(cause, "Name the folder that holds its config.cfg.", name))
    command = f"pip install {name}" if "ginza" in name else f"python -m spacy download {name}"
    remedy = f"Run `{command}`, or name another as {kind}:MODEL. {others}"
    raise InputError(Fault(f"the spaCy model {quoted(name)} is not installed", remedy))


def describe(nlp: Any) -> dict[str, Any]:
    """Return the pipeline's name, version, device and libraries, for the detector's identity."""
    return {
        "model": f"{nlp.lang}_{nlp.meta['name']}",
        "revision": nlp.meta["version"],
        "device": require("thinc.api", "spacy").get_current_ops().device_type,
        "libraries": versions("spacy", "thinc", *_TOKENIZER_LIBRARIES.get(nlp.lang, ())),
    }


def fill(nlp: Any, text: str) -> float:
    """Return the share of the pipeline's own length limit that this text takes."""
    share: float = len(text) / nlp.max_length
    if nlp.lang != "ja":
        return share
    # Sudachi has a limit after normalising too, and ㍿ becomes four characters.
    forms = (text, unicodedata.normalize("NFKC", text))
    return max(share, *(len(form.encode()) / _SUDACHI_BYTES for form in forms))


def _sets_entities(nlp: Any, component: str) -> bool:
    annotates = getattr(nlp.get_pipe(component), "annotate_ents", False)
    return annotates or "doc.ents" in nlp.get_pipe_meta(component).assigns


def _entities(doc: Any, text: str) -> list[Span]:
    if doc.text != text:
        raise DetectorError("spaCy's tokenizer changed the text, so its offsets do not fit")
    return [Span(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]
