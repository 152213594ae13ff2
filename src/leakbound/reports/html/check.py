"""Build a check's part of the page: the verdict, the claims, the matrix and each rule."""

from collections.abc import Iterator

from leakbound.analysis.extras import MOST_MATRIX_COLUMNS
from leakbound.analysis.shared.figures import Estimate
from leakbound.core.metrics import LOWER_IS_BETTER
from leakbound.core.wording import counted, listing
from leakbound.gates import evidence
from leakbound.gates.evidence import Check, Claim, RuleOutcome
from leakbound.reports.charts.specs import STATUSES, Cell, Dot, Dots, Grid, Square
from leakbound.reports.content import check as words
from leakbound.reports.content.claims import (
    is_judged_by_point,
    matrix_grid,
    may_claim,
    may_not_claim,
)
from leakbound.reports.content.numbers import level, share
from leakbound.reports.content.sentences import SYNTHETIC
from leakbound.reports.content.sign_off import sign_off
from leakbound.reports.html import basis
from leakbound.reports.html.blocks import (
    MOST_ROWS,
    Block,
    Part,
    Section,
    Table,
    counts_cell,
    difference_cell,
    figure_cell,
    first_of,
    verdict_cell,
)
from leakbound.reports.html.evaluation import PLAIN_NAMES
from leakbound.reports.html.matrices import MOST_LABELS, in_columns

_MOST_RULES, _MOST_CELLS, _MOST_CLAIMS = 30, 40, 5
_UNMEASURED = Estimate(None, None, None)


def check_part(result: Check) -> Part:
    may, may_not = may_claim(result), may_not_claim(result)
    rules = [
        [
            Cell(rule.name),
            verdict_cell(rule.verdict),
            Cell(words.requirement(rule.requirement), words.rule_remark(result, rule)),
        ]
        for rule in result.rules[:MOST_ROWS]
    ]
    plots = [_rule(at, rule) for at, rule in enumerate(result.rules[:_MOST_RULES], 1)]
    blocks: list[Block] = [Table("", ["rule", "verdict", "asks"], rules, prose=True)]
    sections = [
        Section("gates", "Rules", blocks + [plot for plot in plots if plot.rows]),
        Section("matrix", "Domains and labels", list(_matrix(result))),
        Section("metrics", "Suites", [_suites(result)]),
    ]
    if max(len(may), len(may_not)) > _MOST_CLAIMS:
        sections.append(Section("metrics", "Every claim", list(_claims(may, may_not))))
    identity = [("signature", line) for line in reversed(words.signature_lines(result))]
    identity += basis.flattened(result.inputs)
    for suite in result.suites:
        own = basis.flattened({**suite.inputs, "threshold": suite.threshold})
        identity += [(f"{suite.name}: {name}", value) for name, value in own]
    leaks = words.what_leaks(result)
    synthetic = [suite.name for suite in result.suites if suite.synthetic]
    return Part(
        title="Release check",
        verdict=result.verdict,
        release=result.release,
        sheet=sign_off(result),
        headline=leaks[0],
        sentences=[*leaks[1:MOST_ROWS], words.headline(result)],
        warnings=words.cautions(result)
        + ([f"{listing(synthetic)}: {SYNTHETIC}"] if synthetic else []),
        may_claim=_first(may),
        may_not_claim=_first(may_not),
        basis=_basis(result),
        notices=basis.notices_of(result.notices),
        sections=[section for section in sections if section.blocks],
        identity=identity[:MOST_ROWS],
    )


def _first(claims: list[str]) -> list[str]:
    more = f"{len(claims) - _MOST_CLAIMS:,} more are listed under Every claim."
    return [*claims[:_MOST_CLAIMS], more] if len(claims) > _MOST_CLAIMS else claims


def _claims(may: list[str], may_not: list[str]) -> Iterator[Table]:
    for title, claims in (("May be claimed", may), ("May not be claimed", may_not)):
        shown, rest = first_of(claims, "claim")
        if shown:
            yield Table("", [title], [[Cell(claim)] for claim in shown], rest, prose=True)


def _basis(result: Check) -> list[tuple[str, str]]:
    sizes = []
    for suite in result.suites:
        noun = "synthetic document" if suite.synthetic else "document"
        sizes.append(f"{suite.name}: {counted(suite.documents, noun)}")
    levels = " or ".join(dict.fromkeys(level(suite.confidence) for suite in result.suites))
    return [
        ("Documents", f"{'; '.join(sizes)}."),
        (
            "Counting",
            f"Unless it says otherwise, a rule passes when its whole {levels} interval meets the "
            "limit, fails when none of it does, and else has too little evidence. What was not "
            "measured never passes. The signatures at the foot give each suite's way of matching.",
        ),
        ("Sign-off", "Print this report: its first page is a sheet to sign."),
    ]


def _rule(number: int, rule: RuleOutcome) -> Dots:
    asks, line = rule.requirement, rule.requirement.limit
    if asks.kind == "max_drop" and line is not None and asks.metric not in LOWER_IS_BETTER:
        line = -line

    def dot(cell: evidence.Cell) -> Dot:
        cells = [figure_cell(cell.figure, asks.metric), counts_cell(cell.figure)]
        figure = cell.figure
        if asks.kind == "max_drop":
            figure, old = cell.difference or _UNMEASURED, cell.baseline or _UNMEASURED
            cells = [
                difference_cell(figure),
                Cell(f"{share(old.value)} → {share(cell.figure.value)}"),
            ]
        cells.append(verdict_cell(cell.verdict, cell.documents_needed))
        hiding = words.finding(cell, rule) if asks.kind == "no_leaks" else ""
        name = Cell(words.cell_name(cell), hiding)
        return Dot(name, figure, cell.verdict, cells)

    shown, rest = first_of(words.worst_cells(rule.cells), "cell", _MOST_CELLS)
    columns = ["change", "old → new"] if asks.kind == "max_drop" else [asks.metric, "counts"]
    header, rows = ["where", *columns, "verdict"], [dot(cell) for cell in shown]
    caption = rest if line is None else f"The dashed line is the limit.{rest}"
    return Dots(f"rule-{number}", words.rule_title(rule), header, rows, line, caption)


def _matrix(result: Check) -> Iterator[Grid]:
    domains, rows = matrix_grid(result)
    shown, more = first_of(domains, "domain", MOST_MATRIX_COLUMNS)
    labels, more_labels = first_of(list(rows), "label", MOST_LABELS)
    decides = (
        "Those that are claimed count towards the verdict."
        if any(claim.claimed for claim in result.matrix)
        else "Only the rules decide the verdict, as the policy lists no claims."
    )
    caption = (
        "Each cell applies the recall floors to that domain and label; an empty one was not "
        f"measured. {decides}{more}{more_labels}"
    )
    for ending, names in in_columns(shown):
        squares = [(label, [_square(rows[label].get(name)) for name in names]) for label in labels]
        heads = [Cell(name) for name in names]
        yield Grid(
            f"claims{ending}", "Verdicts by domain and label", "label", heads, squares, caption
        )


def _square(claim: Claim | None) -> Square | None:
    if claim is None or not (claim.spans or claim.claimed):
        return None
    note = counted(claim.spans, "span") if claim.spans else "not measured"
    if not claim.grounds and not claim.claimed:
        return Square(Cell("no floor", note))
    if claim.claimed:
        note += ", claimed"
    if is_judged_by_point(claim):
        note += ", point estimate only"
    cell = Cell("", note, claim.verdict)
    return Square(cell, 0.3 if claim.spans else 0, STATUSES[claim.verdict][0])


def _suites(result: Check) -> Table:
    rows = [
        [Cell(suite.name, counted(suite.documents, "document"))]
        + [figure_cell(suite.overall[metric], metric) for metric in PLAIN_NAMES]
        for suite in result.suites[:MOST_ROWS]
    ]
    return Table("", ["suite", *PLAIN_NAMES], rows)
