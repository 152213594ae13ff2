"""An audit on the screen: ten checks, then padding, then suspect gold."""

from collections import Counter

from rich.text import Text

from leakbound.analysis.audit.result import Audit, Check, Padding, SuspectGold
from leakbound.core.wording import counted
from leakbound.reports.terminal.evaluation import figure_cell
from leakbound.reports.terminal.layout import Cell, paragraph, styled, table

# By the keys of `SuspectGold.counts`.
SUSPECTS = {
    "bare_value": "labelled elsewhere, bare here",
    "conflicting_label": "the same value has another label",
    "cuts_word": "the span cuts a word",
    "stray_whitespace": "the span starts or ends in whitespace",
    "unlabelled_email": "a valid email address has no label",
    "unlabelled_card": "a valid card number has no label",
}
_STYLES = {"met": "bold green", "not_met": "bold red", "unknown": "bold yellow"}
_INDENT = "    "
_FEW_POSITIONS, _FEW_LABELS = 3, 3


def audit_lines(result: Audit, *, all_positions: bool = False) -> list[Text]:
    sections = [
        paragraph(audit_headline(result), "bold"),
        [line for name, check in result.checks.items() for line in _check(name, check)],
        _padding(result),
        _suspects(result.suspect_gold, all_positions),
        paragraph(result.signature, "dim"),
    ]
    return [line for section in sections for line in (*section, Text())][:-1]


def audit_headline(result: Audit) -> str:
    number = Counter(check.status for check in result.checks.values())
    declared = sum(check.declared and check.status == "met" for check in result.checks.values())
    return (
        f"{counted(result.documents, 'document')}: {number['met']} of {len(result.checks)} checks "
        f"met{f' ({declared} only as declared)' if declared else ''}, "
        f"{number['not_met']} not met, {number['unknown']} unknown."
    )


def padding_sentences(padding: Padding, documents: int) -> list[str]:
    how = "once values are blanked"
    if padding.template_field:
        how = f"named in meta.{padding.template_field}"
    said = [
        f"{counted(documents, 'document')} make {counted(padding.groups, 'distinct group')}"
        f"{f', the largest of {padding.largest_group:,}' if padding.largest_group > 1 else ''}: "
        f"{counted(padding.near_duplicates, 'near-duplicate')} ({padding.identical:,} identical), "
        f"and {counted(padding.templates, 'template')} {how}."
    ]
    if padding.spans:
        labels = padding.labels
        repeats = sorted(labels, key=lambda name: labels[name]["values"] - labels[name]["spans"])
        worst = [
            f"{name} ({counted(labels[name]['values'], 'value')} in {labels[name]['spans']:,})"
            for name in repeats[:_FEW_LABELS]
            if labels[name]["values"] < labels[name]["spans"]
        ]
        said.append(
            f"{counted(padding.spans, 'gold span')} hold "
            f"{counted(padding.values, 'different value')}"
            f"{'; most repeats are in ' + ', '.join(worst) if worst else ''}."
        )
    return said


def _indented(words: str, style: str = "") -> list[Text]:
    # `hang` narrows the first line too, which leaves room to indent it.
    first, *rest = paragraph(words, style, hang=len(_INDENT))
    return [Text(_INDENT) + first, *rest]


def _next(step: str | None) -> list[Text]:
    return _indented(f"Next: {step}", "dim") if step else []


def _check(name: str, check: Check) -> list[Text]:
    status = styled(check.status, _STYLES[check.status])
    title = Text.assemble(styled(name, "bold"), ": ", status, " (declared)" * check.declared)
    return [title, *_indented(check.finding), *_next(check.next_step)]


def _padding(result: Audit) -> list[Text]:
    padding = result.padding
    said = padding_sentences(padding, result.documents)
    lines = [styled("padding", "bold"), *_indented(" ".join(said))]
    if padding.scores and padding.groups < result.documents:
        rows: list[list[Cell]] = [
            [name, *map(figure_cell, (one.by_document, one.by_group, one.once_a_group))]
            for name, one in padding.scores.items()
        ]
        header = ["", "by document", "by group", "each group once"]
        lines += [Text(_INDENT) + line for line in table(header, rows, "<<<<")]
    return lines + _next(padding.next_step)


def _suspects(suspects: SuspectGold, every: bool) -> list[Text]:
    lines = [styled("suspect gold", "bold")]
    if not any(suspects.counts.values()):
        return lines + _indented("Nothing suspect was found.")
    hidden = False
    for kind, number in suspects.counts.items():
        places = [one for one in suspects.positions if one.kind == kind]
        shown = places if every else places[:_FEW_POSITIONS]
        hidden |= len(shown) < len(places)
        if number:
            listed = (
                f" (the first {len(places):,} follow)" if every and len(places) < number else ""
            )
            lines += _indented(f"{number:,} {kind}: {SUSPECTS.get(kind, '')}{listed}")
        lines += [
            styled(f"{_INDENT}  {one.document}:{one.start}-{one.end} {one.label}", "dim")
            for one in shown
        ]
    step = "Look at each place; mend the gold without regard to what the detector found there."
    return lines + _next(step + " --all-positions lists more." * hidden)
