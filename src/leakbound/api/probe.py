"""The function `leakbound.probe`: test a detector on harmless changes to the text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from leakbound.analysis.doubts.results import doubted_probing
from leakbound.analysis.probe import findings as analysis
from leakbound.analysis.probe.run import run_probes
from leakbound.analysis.probe.settings import plan_of
from leakbound.api.keywords import Keywords
from leakbound.api.verdicts import ResultWithVerdict
from leakbound.core.doubts import accepted_codes
from leakbound.detectors.registry import DetectorSource
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_gold
from leakbound.inputs.options import options_of
from leakbound.reports.files.frames import probe_frame
from leakbound.reports.terminal.probe import probe_lines

if TYPE_CHECKING:
    import polars
    from rich.text import Text


class Probing(ResultWithVerdict, analysis.Probing, frozen=True):
    """As `result.probes["lower-case"].overall.difference.low` or `result.position.reach`."""

    def _lines(self) -> "list[Text]":
        return probe_lines(self)

    def to_frame(self) -> "polars.DataFrame":
        """A row for each probe and label. A probe's overall row has null for the label."""
        return probe_frame(self)


def probe(
    gold: Documents,
    detector: DetectorSource,
    *,
    probes: str | Sequence[str] | None = None,
    metric: str = "recall",
    max_drop: float | None = None,
    sample: int | None = None,
    position_sample: int | None = None,
    max_filler: int = 16_000,
    accept: str | Sequence[str] | None = None,
    **options: Unpack[Keywords],
) -> Probing:
    """Change the gold's documents in ways that should not matter, and see what the detector loses.

    Args:
        gold: A path, or a list of documents or dicts.
        detector: A name such as `"patterns"`, or any callable from a text to its spans.
        probes: Which to run, such as `["lower-case", "names", "position"]`; all by default.
        metric: `"recall"`, or `"masked_recall"` to count a value that is partly found as lost.
        max_drop: The largest drop that any probe may cause; it sets the result's `verdict`.
        sample: Probe a seeded sample of this many documents.
        position_sample: How many documents the position probe puts after filler: 50, or
            with `max_drop` enough to be able to pass.
        max_filler: The most filler that it tries, in characters.
        accept: The codes of the `doubts` that may not stop a pass.
        options: Those of `evaluate` for counting and of `detect` for running the detector.
    """
    chosen, accepted = options_of(options), accepted_codes(accept)
    own = {"probes": probes, "metric": metric, "max_drop": max_drop, "sample": sample}
    plan = plan_of(own | {"position_sample": position_sample, "max_filler": max_filler}, chosen)
    corpus = load_gold(gold, chosen)
    found = run_probes(corpus, detector, plan, chosen)
    return Probing._of(doubted_probing(found, corpus, accepted))
