"""Print a detector's errors: the totals, the first few, confused labels and likely causes."""

from collections.abc import Sequence

import msgspec
from rich.text import Text

from leakbound.analysis.errors.causes import Causes
from leakbound.analysis.errors.excerpts import CLOSE, OPEN
from leakbound.analysis.errors.result import Errors, Mistake, Value, Values
from leakbound.analysis.shared.confusion import Confusion
from leakbound.core.wording import counted, listing
from leakbound.reports.content.errors import LIMIT as LIMIT
from leakbound.reports.content.errors import hints
from leakbound.reports.terminal.layout import (
    WIDTH,
    Cell,
    figure_cell,
    hidden_note,
    join_sections,
    paragraph,
    paragraphs,
    styled,
    table,
)

_MOST_LABELS = 8
_MOST_VALUES = 8
_LONGEST_VALUE = 30
_LEAKING = {
    "all": "all of it leaks",
    "start": "the start leaks",
    "end": "the end leaks",
    "both_ends": "both ends leak",
    "middle": "the middle leaks",
}


def error_lines(result: Errors, *, limit: int = LIMIT, all_labels: bool = False) -> list[Text]:
    leaks = any(one.leaks for one in result.counts.values())
    sections = [
        _headline(result),
        _counts(result) if result.errors else [],
        _listing(result, limit),
        _values(result.values) if result.values else [],
        _confusion(result.confusion, all_labels) if result.selection.kind is None else [],
        _traits(result.causes) if leaks else [],
        paragraph(result.signature, "dim"),
    ]
    return join_sections(sections)


def _headline(result: Errors) -> list[Text]:
    _, leaks, unmatched, false = _totals(result)
    spans, chosen = counted(result.gold_spans, "gold span"), result.selection
    words = f"Of {spans}, {leaks:,} {'leaks' if leaks == 1 else 'leak'} and {unmatched:,} "
    words += f"{'has' if unmatched == 1 else 'have'} no match. "
    words += f"Of {counted(result.predictions, 'prediction')}, {false:,} "
    words += f"{'has' if false == 1 else 'have'} none."
    if result.newly_lost:
        words = f"Newly lost since the baseline: {len(result.errors):,} of {spans}."
    elif chosen.kind is not None or not result.errors:
        among = f"{spans} and {counted(result.predictions, 'prediction')}"
        words = f"{counted(len(result.errors), 'error')} among {among}."
    lines = paragraph(words, "bold")
    filters = [
        f"{name} {listing(some)}" for name in ("kind", "label") if (some := getattr(chosen, name))
    ]
    filters += [f"{field} {value or '(none)'}" for field, value in chosen.where.items()]
    if filters:
        lines += paragraph(f"Only: {'; '.join(filters)}.")
    if any(one.leaks for one in result.counts.values()):
        lines += paragraphs((f"- {hint}" for hint in hints(result.causes)), hang=2)
    return lines


def _totals(result: Errors) -> list[int]:
    rows = map(msgspec.structs.astuple, result.counts.values())
    return [sum(column) for column in zip(*rows, strict=True)]


def _counts(result: Errors) -> list[Text]:
    rows: list[list[Cell]] = [
        [kind, *map(_count, msgspec.structs.astuple(counts))]
        for kind, counts in result.counts.items()
        if counts.gold or counts.predictions
    ]
    rows.append([styled(cell, "bold") for cell in ("in all", *(f"{n:,}" for n in _totals(result)))])
    header = ["kind", "gold spans", "that leak", "unmatched", "unmatched predictions"]
    return table(header, rows, "<>>>>")


def _count(number: int) -> Text:
    return styled(f"{number:,}") if number else styled("-", "dim")


def _listing(result: Errors, limit: int) -> list[Text]:
    """List the errors under a heading for each label and kind, since both can be long."""
    lines, shown = [], result.errors[:limit]
    groups: dict[tuple[str, str, str], list[Mistake]] = {}
    for one in shown:
        groups.setdefault((one.label, one.kind, one.side), []).append(one)
    for (label, kind, side), some in groups.items():
        heading = Text.assemble(styled(kind, "bold red" if some[0].leaks else "bold"), ": ")
        heading.append(styled(label if side == "gold" else f"predicted {label}", "bold"))
        lines += paragraph(heading + styled(f" ({some[0].label_class or 'no class'})", "dim"))
        for one in some:
            is_placed = one.end > one.start
            at = f"{one.start}-{one.end}" if is_placed else "a value that is not in the text"
            place = styled(f"  {one.document} {at}")
            lines += paragraph(place + styled(_detail(one), "dim"), hang=4)
            lines += _context(one.context) if one.context and is_placed else []
    if hidden := len(result.errors) - len(shown):
        words = f"... and {hidden:,} more: see --limit, --kind, --label, --where, or -o errors.csv"
        lines += paragraph(words, "dim")
    return lines


def _detail(one: Mistake) -> str:
    parts = [_LEAKING[one.exposed]] if one.exposed and one.kind != "missed" else []
    if one.other_label is not None:
        label = "" if one.other_label == one.label else f"{one.other_label} "
        whose = "predicted" if one.side == "gold" else "gold"
        parts.append(f"{whose} {label}{one.other_start}-{one.other_end}")
    if one.score is not None:
        parts.append(f"score {one.score:.3g}")
    if one.masked_elsewhere:
        parts.append(f"masked in {counted(one.masked_elsewhere, 'other place')}")
    return "  " + "; ".join(parts) if parts else ""


def _context(context: str) -> list[Text]:
    text = styled(context)
    text.highlight_regex(f"{OPEN}[^{CLOSE}]*{CLOSE}", "bold red")
    return paragraph(Text("    ") + text, hang=0 if text.cell_len + 4 <= WIDTH else 4)


def _values(values: Values) -> list[Text]:
    def section(title: str, some: Sequence[Value], with_masked: bool) -> list[Text]:
        rows: list[list[Cell]] = [
            [_short(one.text), f"{one.count:,}", _count(one.masked_elsewhere), _short(one.label)]
            for one in some[:_MOST_VALUES]
        ]
        header, keep = (
            [title, "times", "masked", "label"],
            (0, 1, 2, 3) if with_masked else (0, 1, 3),
        )
        picked = [[row[at] for at in keep] for row in rows]
        align = "".join("<>><"[at] for at in keep)
        return [*table([header[at] for at in keep], picked, align), Text()] if rows else []

    return [
        *section("leaks most often", values.leaked, True),
        *section("leaks, but masked elsewhere", values.inconsistent, True),
        *section("over-masked most often", values.over_masked, False),
    ][:-1]


def _short(value: str) -> Text:
    text = styled(" ".join(value.split()))
    text.truncate(_LONGEST_VALUE + 2, overflow="ellipsis")
    return text


def _confusion(found: Confusion, show_all: bool) -> list[Text]:
    """Show each label's totals, then the confused pairs. A full matrix would be too wide."""

    def others(label: str) -> dict[str, int]:
        return {name: count for name, count in found.cells.get(label, {}).items() if name != label}

    def faults(label: str) -> list[int]:
        boundary, missed = found.wrong_boundary.get(label, 0), found.missed.get(label, 0)
        return [sum(others(label).values()), boundary, missed, found.spurious[label]]

    names = sorted(found.spurious, key=lambda label: (-sum(faults(label)), label))
    names = [label for label in names if any(faults(label))]
    shown = names if show_all else names[:_MOST_LABELS]
    rows: list[list[Cell]] = [
        [label, *map(_count, (found.cells.get(label, {}).get(label, 0), *faults(label)))]
        for label in shown
    ]
    header = ["confusion", "matched", "mistaken", "boundary", "missed", "spurious"]
    lines = table(header, rows, "<>>>>>") if rows else []
    lines += hidden_note(len(names) - len(shown), "label")
    cells = sorted((-n, label, name) for label in found.cells for name, n in others(label).items())
    pairs = [[f"{label} -> {name}", f"{-n:,}"] for n, label, name in cells]
    if pairs:
        most = len(pairs) if show_all else _MOST_LABELS
        lines += [Text(), *table(["mistaken: gold -> predicted", "spans"], pairs[:most], "<>")]
    return lines


def _traits(causes: Causes) -> list[Text]:
    rows: list[list[Cell]] = [
        [
            "" if at else trait,
            group.value,
            f"{group.leaks.hits:,}/{group.leaks.total:,}",
            figure_cell(group.leaks),
            styled("high", "red") if group.stands_out else "",
        ]
        for trait, groups in causes.traits.items()
        if len(groups) > 1
        for at, group in enumerate(groups)
    ]
    return table(["by", "", "leaks", "share", ""], rows, "<<><<") if rows else []
