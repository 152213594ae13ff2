"""Work out, from the data and the base, exactly what will be trained and how."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import msgspec

from leakbound.core.documents import Document, Span
from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import counted, listing
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.registry import load_detector
from leakbound.detectors.running.options import RunOptions
from leakbound.detectors.running.runner import Runner
from leakbound.training.base import Base, Blueprint
from leakbound.training.batches import Batches
from leakbound.training.data import Data, label_counts
from leakbound.training.examples import Labeller, examples_of, name_phrases
from leakbound.training.labelling import choose_tags, synonyms
from leakbound.training.loop import Lessons
from leakbound.training.progress import Progress
from leakbound.training.recipe import Recipe, default_epochs, default_rate
from leakbound.training.targets import Targets

_MANY_MISALIGNED = 0.02  # of the spans


class Plan(NamedTuple):
    blueprint: Blueprint
    head_from: list[int | None]
    lessons: Lessons
    held_out: list[Document]
    label_counts: dict[str, int]
    described: dict[str, Any]  # the recipe, with defaults filled in
    notices: list[str]


def check_base(base: Base, data: Data, recipe: Recipe) -> list[str]:
    """Refuse a base that does not suit the data, and return notices about what it will lose."""
    if _keeps_base(data) and base.tags is None:
        cause = "is not a trained tagger, and --into and --replay need one to label their texts"
        remedy = "Give --base a token classifier, such as a folder that train wrote from gold."
        raise InputError(Fault(cause, remedy, base.source.name))
    if data.passages.training:
        name_phrases(base, recipe)
        if not data.replay.training:
            return [
                "Without --replay the model may forget its other labels and languages. Give texts "
                "like those that it handles well now."
            ]
    gold = list(label_counts(data.gold.training))
    if not _keeps_base(data) and (lost := [one for one in base.labels if not synonyms(one, gold)]):
        return [
            f"The new model has only the gold's labels, and so loses the base's {listing(lost)}. "
            "--replay keeps them."
        ]
    return []


def plan_of(
    data: Data, base: Base, recipe: Recipe, running: DetectorOptions, progress: Progress
) -> Plan:
    gold_labels = sorted(label_counts(data.gold.documents))
    labelling = choose_tags(base, gold_labels, keep_base=_keeps_base(data))
    texts = (document.text or "" for document in data.gold.training)
    blueprint = Blueprint(base, recipe, labelling.tag_names, texts, keep_base=_keeps_base(data))
    if _keeps_base(data):
        progress.say("Labelling the texts with the base.")
        with _labeller(base, running, progress) as labeller:
            examples = examples_of(data, base, labelling, recipe, labeller)
    else:
        examples = examples_of(data, base, labelling, recipe, None)
    targets = Targets(blueprint.tags, blueprint.reader)
    training, validation = (
        Batches([*map(targets.encode, part)], blueprint.reader, blueprint.window, blueprint.pad_id)
        for part in (examples.training, examples.validation)
    )
    tokens = training.tokens(training.schedule(1, 0))
    if not tokens or not validation.sample():
        cause = "the training or the validation documents hold no text that was read"
        raise InputError(Fault(cause, "Label more documents."))
    config = base.config
    layers = blueprint.layers or config.get("num_hidden_layers") or config.get("n_layers") or 12
    width = config.get("hidden_size") or config.get("dim") or 768
    epochs = recipe.epochs or default_epochs(tokens, adapting=not data.gold.training)
    rate = recipe.learning_rate or default_rate(layers, width, from_tagger=bool(base.tags))
    counts = Counter(
        label for one in examples.training for m in one.marks if m.certain for label in m.labels
    )
    described = {
        "base": base.name,
        "base_revision": base.artifact.identity["revision"],
        "base_sha256": base.artifact.identity["artifact_sha256"],
        "layers": layers,
        "vocabulary": blueprint.pieces,
        "epochs": epochs,
        "learning_rate": rate,
        "seed": recipe.seed,
        "seeds": recipe.seeds,
        "locale": list(recipe.locale),
    }
    return Plan(
        blueprint,
        labelling.head_from,
        Lessons(training, validation, targets.allowed, targets.tolerated, epochs, rate),
        examples.held_out,
        {tag.label: counts[tag.label] for tag in blueprint.tags.tags if tag.label},
        described,
        [*examples.notices, *_renaming(labelling.of_gold), *_span_notices(targets, data)],
    )


def _keeps_base(data: Data) -> bool:
    return bool(data.passages.training or data.replay.training)


@contextmanager
def _labeller(base: Base, running: DetectorOptions, progress: Progress) -> Iterator[Labeller]:
    options = msgspec.structs.replace(running, decoder=base.decoder)
    with (
        closing(load_detector(f"hf:{base.source.folder}", options)) as detector,
        Runner(detector, RunOptions(progress=progress.shown)) as runner,
    ):

        def label(documents: Sequence[Document]) -> list[Sequence[Span]]:
            return [found.spans for found in runner.run(documents)]

        yield label


def _renaming(of_gold: dict[str, str]) -> list[str]:
    renamed = [f"{gold} as {own}" for gold, own in of_gold.items() if gold != own]
    return [f"The base's labels are kept, so it learns {listing(renamed, 30)}."] if renamed else []


def _span_notices(targets: Targets, data: Data) -> list[str]:
    notices = []
    if targets.misaligned > _MANY_MISALIGNED * targets.spans:
        notices.append(
            f"{targets.misaligned:,} of {counted(targets.spans, 'span')} begin or end inside one "
            "of the base's tokens or words, so the model cannot find their exact edges."
        )
    if overlapping := sum(map(_overlapping_spans, data.gold.documents)):
        notices.append(
            f"The gold has {counted(overlapping, 'span')} that another overlaps. A tagger gives "
            "each token one label, so it learns the longer span."
        )
    return notices


def _overlapping_spans(document: Document) -> int:
    count = reached = 0
    for span in sorted(document.spans, key=lambda span: span.start):
        count += span.start < reached
        reached = max(reached, span.end)
    return count
