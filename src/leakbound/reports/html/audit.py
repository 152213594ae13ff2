"""Build an audit's part of the page: its checks, near-duplicates and suspect gold spans."""

from collections.abc import Iterator

from leakbound.analysis.audit.result import Audit, Check
from leakbound.core.wording import counted
from leakbound.reports.charts.specs import Cell
from leakbound.reports.content import audit as words
from leakbound.reports.content.sentences import SYNTHETIC, spaced
from leakbound.reports.html import basis
from leakbound.reports.html.blocks import Block, Part, Section, Table, Words, figure_cell

_NOT_IN_PRODUCTION = "That a figure from this test set will hold in production."


def audit_part(result: Audit) -> Part:
    checks = [_check(name, check) for name, check in result.checks.items()]
    blocks = [
        Words(words.headline(result), "summary"),
        Table("", ["check", "status", "finding"], checks, prose=True),
        *_padding(result),
        *_suspects(result),
    ]
    named = {
        status: ", ".join(
            spaced(name) for name, one in result.checks.items() if one.status == status
        )
        for status in ("met", "not_met", "unknown")
    }
    lacking = {status: names for status, names in named.items() if names and status != "met"}
    return Part(
        title="Audit of the test set",
        headline=words.headline(result),
        sentences=[f"{spaced(status).capitalize()}: {names}." for status, names in lacking.items()],
        may_claim=[f"The test set meets these checks: {named['met']}."] if named["met"] else [],
        may_not_claim=[_NOT_IN_PRODUCTION] if lacking else [],
        warnings=[SYNTHETIC] if result.synthetic else [],
        basis=[
            ("Documents", f"{counted(result.documents, 'labelled document')}."),
            ("Counting", "A check whose evidence was not given is unknown, never met."),
        ],
        notices=basis.notices_of(result.notices),
        sections=[Section("audit", "Audit of the test set", blocks)],
        identity=basis.identity(result.signature, result.inputs),
        gold=basis.gold_hash(result.inputs),
    )


def _check(name: str, check: Check) -> list[Cell]:
    return [
        Cell(spaced(name)),
        Cell(status=spaced(check.status), note="as declared" if check.declared else ""),
        Cell(check.finding, f"Next: {check.next_step}" if check.next_step else ""),
    ]


def _padding(result: Audit) -> Iterator[Block]:
    padding = result.padding
    yield Words("Padding", "heading")
    yield Words(" ".join(words.padding_sentences(padding, result.documents)))
    if scores := words.padding_rows(result):
        rows = [[Cell(name), *map(figure_cell, row)] for name, row in scores.items()]
        yield Table("", ["metric", *words.PADDING_COLUMNS], rows)
    if padding.next_step:
        yield Words(f"Next: {padding.next_step}", "note")


def _suspects(result: Audit) -> Iterator[Block]:
    """Show only the counts, because the positions would name documents."""
    yield Words("Suspect gold", "heading")
    counts = result.suspect_gold.counts
    rows = [
        [Cell(words.SUSPECTS.get(kind, kind)), Cell(f"{n:,}")] for kind, n in counts.items() if n
    ]
    caption = "leakbound audit --all-positions lists the places."
    yield (
        Table("", ["kind", "places"], rows, caption)
        if rows
        else Words("Nothing suspect was found.")
    )
