"""Open a review: read its inputs, load its detectors, and set up or resume its folder."""

import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, exists, is_folder
from leakbound.detectors.registry import check_applicable
from leakbound.formats.files.review_folder import ReviewFolder, is_review, no_review
from leakbound.formats.files.review_records import CorpusFacts, Setup
from leakbound.inputs.options import Options
from leakbound.inputs.predictions import names_detector, own_options, refuse_detector_options
from leakbound.reviewing.detectors import Ahead, SpanSource, source_of
from leakbound.reviewing.labels import ReviewLabels
from leakbound.reviewing.ledger import Ledger
from leakbound.reviewing.request import Request
from leakbound.reviewing.resuming import (
    require_same_corpus,
    require_same_detector,
    require_same_settings,
)
from leakbound.reviewing.session import Session
from leakbound.reviewing.texts import Texts


def opened_ledger(path: StrPath, request: Request, stack: ExitStack) -> Ledger:
    """Open a folder for its result. A floor that is asked for here is judged, but not stored."""
    folder = stack.enter_context(closing(ReviewFolder(path)))
    if (setup := folder.setup()) is None:
        raise no_review(path)
    require_same_settings(folder, request, setup)
    return Ledger(folder, _with_target(setup, request))


def opened_session(
    corpus: Any,
    predictions: Any,
    detector: Any,
    suggest: Any,
    output: StrPath,
    request: Request,
    stack: ExitStack,
) -> Session:
    """The quick checks come first, and the folder is made only once every input is in order."""
    shown = predictions if detector is None else detector
    # As in `evaluate`, a string for the predictions is a path, and never starts a program.
    is_run = detector is not None or (not isinstance(shown, str) and names_detector(shown))
    options = _shown_options(request.options, shown, suggest, is_run)
    _check_folder(output, corpus)
    folder = stack.enter_context(closing(ReviewFolder(output))) if is_review(output) else None
    stored = folder and folder.setup()
    if folder and stored:
        require_same_settings(folder, request, stored)
    seed, only = (stored.seed, stored.only) if stored else (request.seed or 0, request.only)
    texts = Texts(corpus, options.reading("gold"), seed)
    if folder and stored:
        require_same_corpus(folder, texts, stored)
    sources = [stack.enter_context(closing(source_of(shown, texts, options, run=is_run)))]
    if suggest is not None:
        own = _suggester_options(request.options, suggest, shown)
        source = source_of(suggest, texts, own, run=names_detector(suggest))
        sources.append(stack.enter_context(closing(source)))
    labels = ReviewLabels(only, request.label_list)
    labels.check_only([label for source in sources for label in source.labels])
    if folder and stored:
        require_same_detector(folder, sources[0], texts, stored.detector)
    folder = folder or stack.enter_context(closing(ReviewFolder(output)))
    fresh = Setup(
        corpus=_corpus_facts(texts, output),
        detector=stored.detector if stored else sources[0].facts,
        seed=seed,
        confidence=stored.confidence if stored else options.confidence,
        only=only,
    )
    setup = _set_up(folder, fresh, request, sources, texts.notices)
    keys = [setup.detector.key, *(source.facts.key for source in sources[1:])]
    detectors = [stack.enter_context(closing(one)) for one in map(Ahead, sources, keys)]
    return Session(Ledger(folder, setup), texts, labels, detectors)


def _shown_options(options: Options, shown: Any, suggest: Any, is_run: bool) -> Options:
    if is_run:
        options = own_options(options, shown, suggest)
        check_applicable(shown, options.running.detector)
    elif not names_detector(suggest):
        refuse_detector_options(options)
    return options


def _suggester_options(options: Options, suggest: Any, shown: Any) -> Options:
    """The threshold, filters and `entities` belong to the detector under review."""
    options = replace(own_options(options, suggest, shown), threshold=None).with_running(filter=())
    if not names_detector(shown):
        return options
    return options.with_running(detector=replace(options.running.detector, entities=None))


def _set_up(
    folder: ReviewFolder,
    fresh: Setup,
    request: Request,
    sources: list[SpanSource],
    notices: list[str],
) -> Setup:
    with folder.transaction():
        setup = folder.setup() or fresh
        fixed = [(s.corpus.sha256, s.detector.key, s.seed, s.confidence) for s in (setup, fresh)]
        if fixed[0] != fixed[1] or setup.only != fresh.only:
            cause = "another review was started in it a moment ago"
            raise InputError(Fault(cause, "Name a new folder with -o.", str(folder.path)))
        suggesters = {one.key: one for one in (*setup.suggesters, *(s.facts for s in sources[1:]))}
        setup = replace(
            _with_target(setup, request),
            corpus=fresh.corpus if fresh.corpus.path else setup.corpus,  # it may have moved
            suggesters=tuple(suggesters.values()),
            notices=tuple(dict.fromkeys([*setup.notices, *notices, *sources[0].notices])),
        )
        folder.write_setup(setup)
    return setup


def _with_target(setup: Setup, request: Request) -> Setup:
    if request.floor is not None and setup.floors[-1:] != (request.floor,):
        setup = replace(setup, floors=(*setup.floors, request.floor))
    return setup if request.accept is None else replace(setup, accept=request.accept)


def _check_folder(output: StrPath, corpus: object) -> None:
    """Refuse, before any long work, a place that is not for a review."""
    folder, remedy = Path(output), "Name a new folder with -o."
    if is_review(folder):
        return
    if exists(folder) and not is_folder(folder):
        raise InputError(Fault("it is a file, and a review needs a folder", remedy, str(folder)))
    is_path = isinstance(corpus, str | os.PathLike) and is_folder(corpus)
    if is_path and folder.resolve().is_relative_to(Path(str(corpus)).resolve()):
        cause = "it lies inside the corpus, where it would be read as documents"
        raise InputError(Fault(cause, "Name a folder outside the corpus with -o.", str(folder)))
    if exists(folder) and any(not one.name.startswith(".") for one in folder.iterdir()):
        raise InputError(Fault("it holds other files, and no review", remedy, str(folder)))


def _corpus_facts(texts: Texts, output: StrPath) -> CorpusFacts:
    source, path, relative = texts.source, None, None
    is_pipe = exists(source.name) and not is_folder(source.name) and not Path(source.name).is_file()
    if source.path is not None and str(source.path) != "-" and not is_pipe:
        path = os.path.realpath(source.name)
        if Path(path).anchor == Path(output).resolve().anchor:
            relative = os.path.relpath(path, Path(output).resolve())
    return CorpusFacts(
        path=_storable(path),
        relative_path=_storable(relative),
        reading=msgspec.to_builtins(texts.options),
        sha256=texts.sha256,
        documents=len(texts.ids),
        passages=texts.order.size,
        synthetic=texts.synthetic,
        records=texts.records,
    )


def _storable(path: str | None) -> str | None:
    """A name that is not valid Unicode cannot be stored as JSON."""
    return path if path is None or path.encode(errors="replace").decode() == path else None
