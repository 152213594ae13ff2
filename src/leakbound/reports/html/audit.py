"""An audit on the page: the ten checks, then padding, then suspect gold."""

from collections.abc import Iterator

from leakbound.analysis.audit.result import Audit, Check
from leakbound.core.wording import counted
from leakbound.reports.charts.specs import Cell
from leakbound.reports.html import basis
from leakbound.reports.html.blocks import Block, Part, Section, Table, Words, figure_cell
from leakbound.reports.terminal.audit import SUSPECTS, audit_headline, padding_sentences


def audit_part(result: Audit) -> Part:
    checks = [_check(name, check) for name, check in result.checks.items()]
    blocks = [
        Words(audit_headline(result), "summary"),
        Table("", ["check", "status", "finding"], checks, prose=True),
        *_padding(result),
        *_suspects(result),
    ]
    named = {
        status: ", ".join(
            _plain(name) for name, one in result.checks.items() if one.status == status
        )
        for status in ("met", "not_met", "unknown")
    }
    short = {status: names for status, names in named.items() if names and status != "met"}
    return Part(
        title="Audit of the test set",
        headline=audit_headline(result),
        sentences=[f"{_plain(status).capitalize()}: {names}." for status, names in short.items()],
        may_claim=[f"The test set meets these checks: {named['met']}."] * bool(named["met"]),
        may_not_claim=["That a figure from this test set will hold in production."] * bool(short),
        warnings=[basis.SYNTHETIC] * result.synthetic,
        basis=[
            ("Documents", f"{counted(result.documents, 'labelled document')}."),
            ("Counting", "A check whose evidence was not given is unknown, never met."),
        ],
        notices=basis.notices_of(result.notices),
        sections=[Section("audit", "Audit of the test set", blocks)],
        identity=basis.identity(result.signature, result.inputs),
        gold=basis.gold_hash(result.inputs),
    )


def _plain(name: str) -> str:
    return name.replace("_", " ")


def _check(name: str, check: Check) -> list[Cell]:
    return [
        Cell(_plain(name)),
        Cell(status=_plain(check.status), note="as declared" * check.declared),
        Cell(check.finding, f"Next: {check.next_step}" if check.next_step else ""),
    ]


def _padding(result: Audit) -> Iterator[Block]:
    padding = result.padding
    yield Words("Padding", "heading")
    yield Words(" ".join(padding_sentences(padding, result.documents)))
    if padding.scores and padding.groups < result.documents:
        rows = [
            [Cell(name), *map(figure_cell, (one.by_document, one.by_group, one.once_a_group))]
            for name, one in padding.scores.items()
        ]
        yield Table("", ["metric", "by document", "by group", "each group once"], rows)
    if padding.next_step:
        yield Words(f"Next: {padding.next_step}", "note")


def _suspects(result: Audit) -> Iterator[Block]:
    """Counts only: the positions name documents."""
    yield Words("Suspect gold", "heading")
    counts = result.suspect_gold.counts
    rows = [[Cell(SUSPECTS.get(kind, kind)), Cell(f"{n:,}")] for kind, n in counts.items() if n]
    caption = "leakbound audit --all-positions lists the places."
    yield (
        Table("", ["kind", "places"], rows, caption)
        if rows
        else Words("Nothing suspect was found.")
    )
