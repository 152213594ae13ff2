"""Word the likely causes of a detector's leaks."""

from leakbound.analysis.errors.causes import Causes, Group
from leakbound.core.wording import counted
from leakbound.reports.content.numbers import percent

LIMIT = 20  # how many errors are listed by default
_TRAITS = {
    "span_length": "of {} characters",
    "script": "in {} script",
    "letter_case": "in {} case",
    "position": "at characters {} of a document",
}
_IRREGULAR_TRAITS = {
    ("script", "none"): "without letters",
    ("letter_case", "uncased"): "without letter case",
}


def hints(causes: Causes) -> list[str]:
    """Suggest causes of the leaks. They are only associations, which labels may explain."""
    said = []
    if cliff := causes.cliff:
        said.append(
            f"From character {cliff.position:,} on, {cliff.missed:,} of {cliff.spans:,} spans are "
            f"missed, against {percent(cliff.missed_share_before)} before: the detector may "
            "truncate long documents."
        )
    for trait, groups in causes.traits.items():
        worst = max((one for one in groups if one.stands_out), key=_lower_bound, default=None)
        if worst and not (cliff and trait == "position"):
            which = _IRREGULAR_TRAITS.get((trait, worst.value)) or _TRAITS[trait].format(
                worst.value
            )
            said.append(f"Spans {which} leak more than others: {percent(worst.leaks.value or 0)}.")
    if (repeats := causes.repeats).leaks:
        nearby = repeats.leaks_in_same_document
        said.append(
            f"{counted(repeats.leaks, 'leak is', 'leaks are')} of "
            f"{counted(repeats.values, 'value')} masked elsewhere"
            + (
                f"; --filter everywhere, which masks a found value throughout its document, "
                f"would stop about {nearby:,}."
                if nearby
                else "."
            )
        )
    return said


def _lower_bound(group: Group) -> float:
    return group.leaks.low or 0
