"""The base class of models, which runs one over a dataset to make the frame of tags."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from leakbound.compat.presidio.data_objects import InputSample
from leakbound.compat.presidio.frame import Frame, to_frame
from leakbound.compat.presidio.span_to_tag import SCHEMES, bare, io_to_scheme
from leakbound.compat.sentences import OUTSIDE
from leakbound.core.errors import DetectorError, Fault, InputError, require_choice
from leakbound.core.wording import counted


class BaseModel(ABC):
    """Implement `predict`, and `batch_predict` if batches are faster."""

    def __init__(
        self,
        labeling_scheme: str = "IO",
        entities_to_keep: Sequence[str] | None = None,
        entity_mapping: Mapping[str, str] | None = None,
        verbose: bool = False,
    ) -> None:
        require_choice("tagging scheme", labeling_scheme, SCHEMES)
        if entity_mapping:
            cause = "a model takes no entity_mapping"
            raise InputError(Fault(cause, "Give it to CanonicalMapper.map instead."))
        self.labeling_scheme = labeling_scheme
        self.entities = entities_to_keep
        self.verbose = verbose
        self.name = type(self).__name__

    @abstractmethod
    def predict(self, sample: InputSample, **kwargs: Any) -> list[str]:
        """Return one tag for each of `sample.tokens`."""

    def batch_predict(self, dataset: Sequence[InputSample], **kwargs: Any) -> list[list[str]]:
        return [self.predict(sample, **kwargs) for sample in dataset]

    def predict_dataset(self, dataset: Iterable[InputSample]) -> Frame:
        """Return a frame with a row for each token.

        Its columns are `sentence_id`, `token`, `annotation`, `prediction` and `start_indices`.
        """
        samples = list(dataset)
        for sample in samples:
            sample.complete()
        answers = list(self.batch_predict(samples))
        if len(answers) != len(samples):
            given, asked = counted(len(answers), "answer"), counted(len(samples), "sample")
            raise DetectorError(f"batch_predict gave {given} for {asked}.")
        return to_frame(map(InputSample.with_prediction, samples, answers, range(len(samples))))

    def filter_tags_in_supported_entities(self, tags: Sequence[str]) -> list[str]:
        """Turn the labels outside `entities_to_keep` into O."""
        return [tag if not self.entities or bare(tag) in self.entities else OUTSIDE for tag in tags]

    def to_scheme(self, tags: Sequence[str]) -> list[str]:
        return io_to_scheme([bare(tag) for tag in tags], self.labeling_scheme)

    def to_log(self) -> dict[str, Any]:
        return {"labeling_scheme": self.labeling_scheme, "entities_to_keep": self.entities}
