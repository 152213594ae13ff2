"""Word what the probes found, and the reasons for their verdict."""

from leakbound.analysis.probe.findings import Probing
from leakbound.core.wording import counted, listing
from leakbound.reports.content.numbers import share


def summary(result: Probing) -> list[str]:
    """Say which probes caused a clear drop, and how far into a text the detector reads."""
    harmful = [name for name, finding in result.probes.items() if finding.clear_drop]
    tried = counted(len(result.probes), "probe")
    if not result.probes:
        said = ["No probe found anything to change in these documents."]
    elif not result.baseline.hits:
        said = [
            "The detector finds nothing in the unchanged documents, so it has nothing to lose. "
            "If its labels are not the gold's, try --ignore-labels."
        ]
    elif not harmful:
        said = [f"No clear drop in {result.metric} under {tried}."]
    else:
        first = result.probes[harmful[0]]
        said = [
            f"A clear drop in {result.metric} under {len(harmful)} of {tried}. The worst is with "
            f"{first.description}: from {share(first.overall.before.value)} to "
            f"{share(first.overall.after.value)}."
        ]
    if result.position and result.position.reach is not None:
        said.append(
            f"The detector goes blind after about {result.position.reach:,} characters: "
            "values further into a text are not found."
        )
    elif result.position and result.position.blind_at is not None:
        said.append(
            f"The detector is blind after {result.position.blind_at:,} characters of filler."
        )
    return said


def reasons(result: Probing) -> list[str]:
    """Name the probes that fail, or else the unsettled ones and the documents they need."""
    if result.doubted:
        return ["Every probe is within the limit, but a doubt stands."]
    changes = {name: finding.overall for name, finding in result.probes.items()}
    if failed := [name for name, one in changes.items() if one.verdict == "fail"]:
        return [f"Failed: {listing(failed, most=8)}."]
    unsettled = [
        f"{name} (has {one.documents:,}, needs about {one.documents_needed:,})"
        if one.documents_needed
        else f"{name} (too near the limit to settle)"
        for name, one in changes.items()
        if one.verdict == "insufficient"
    ]
    if result.verdict == "insufficient" and not unsettled:
        unsettled = [f"{name} (has none)" for name in result.unchanged]
    return [f"Too few changed documents for: {listing(unsettled)}."] if unsettled else []


def unchanged_notes(result: Probing) -> list[str]:
    """Name the probes that found nothing to change, if there are any."""
    return [f"Nothing to change for: {listing(result.unchanged, 30)}."] if result.unchanged else []
