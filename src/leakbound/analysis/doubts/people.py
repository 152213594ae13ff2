"""Doubt a pass on `person_recall` that leaves out people who are known to be exposed."""

from leakbound.analysis.shared.people.exposure import Exposure
from leakbound.core.doubts import Doubt
from leakbound.core.wording import counted


def people_doubts(exposure: Exposure | None) -> list[Doubt]:
    """`exposure` is that of the whole corpus, unsliced."""
    if exposure is None or not (exposed := exposure.exposed_but_left_out()):
        return []
    sentence = (
        f"person_recall leaves out {counted(exposed, 'person', 'people')} whom a leak exposes, "
        "because their documents were read only in part."
    )
    return [Doubt("exposed-left-out", sentence, "Label the rest of those people's documents.")]
