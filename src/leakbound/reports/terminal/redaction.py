"""Summarise a run of `redact`: the detector, what was masked and what was withheld."""

from leakbound.core.wording import counted, printable
from leakbound.redacting.run import Redaction
from leakbound.reports.terminal.detection import describe


def summary(redaction: Redaction, output: str | None) -> str:
    rows = [
        ("Detector", describe(redaction.identity)),
        ("Evidence", "the check passed with this detector" if redaction.certified else None),
        (
            "Masked",
            f"{counted(redaction.masks, 'value')} in {counted(redaction.records, 'record')}",
        ),
        ("Withheld", counted(redaction.withheld, "record") if redaction.withheld else None),
        ("Wrote", output),
    ]
    return "\n".join(f"{name:<10}{printable(value)}" for name, value in rows if value)
