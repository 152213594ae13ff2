"""A check on the screen: the verdict, the matrix, the rules, and what may be claimed."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from leakbound.core.wording import counted
from leakbound.gates.evidence import Check, Claim, RuleOutcome
from leakbound.gates.lock import lock_sentence
from leakbound.reports.content import check_sentences as words
from leakbound.reports.terminal.layout import WIDTH, Cell, paragraph, styled, table, verdict

_MOST = 8
_NARROWEST_COLUMN = len("pass (point)*") + 2
LEGEND = "A dash is not measured. Each cell applies the recall floors to that domain and label"


def check_lines(result: Check, *, all_labels: bool = False) -> list[Text]:
    most = None if all_labels else _MOST
    sections = [
        paragraph(Text.assemble(verdict(result.verdict), f": {words.headline(result)}")),
        _lock(result),
        _matrix(result),
        [line for rule in result.rules for line in _rule(rule, most)],
        _list("May be claimed", words.may_claim(result) or ["Nothing yet."], None),
        _list("May not be claimed", words.may_not_claim(result), most),
        [line for said in signature_lines(result) for line in paragraph(said, "dim", hang=2)],
    ]
    return [line for section in sections if section for line in (*section, Text())][:-1]


def signature_lines(result: Check) -> list[str]:
    counting = (
        f"{suite}: {how}" for rule in result.rules for suite, how in rule.signatures.items()
    )
    return [*dict.fromkeys(counting), result.signature]


def matrix_grid(result: Check) -> tuple[list[str], dict[str, dict[str, Claim]]]:
    """The domains, and by label its cell in each that has one."""
    rows: dict[str, dict[str, Claim]] = {}
    for claim in sorted(result.matrix, key=lambda claim: claim.label):
        rows.setdefault(claim.label, {})[claim.domain] = claim
    return list(dict.fromkeys(claim.domain for claim in result.matrix)), rows


def matrix_word(claim: Claim | None) -> str:
    if claim is None or not (claim.spans or claim.claimed):
        return "-"
    if not claim.grounds and not claim.claimed:
        return "no floor"
    return words.claim_verdict(claim) + "*" * claim.claimed


def matrix_legend(result: Check) -> str:
    if any(claim.claimed for claim in result.matrix):
        return f"{LEGEND}; those with * are claimed, and count towards the verdict."
    return f"{LEGEND}; only the rules decide the verdict, as the policy lists no claims."


def _lock(result: Check) -> list[Text]:
    lock = result.inputs.get("lock")
    return paragraph(lock_sentence(lock), "yellow" if lock["changed"] else "dim") if lock else []


def _matrix(result: Check) -> list[Text]:
    def cell(claim: Claim | None) -> Cell:
        word = matrix_word(claim)
        if claim and word.startswith(claim.verdict):
            return Text.assemble(verdict(claim.verdict), word.removeprefix(claim.verdict))
        return styled(word, "dim")

    domains, rows = matrix_grid(result)
    if not rows:
        return []
    room = WIDTH - min(max(map(cell_len, rows)), 30)
    step = max(1, room // max(_NARROWEST_COLUMN, *(cell_len(name) + 2 for name in domains)))
    lines = []
    for some in (domains[at : at + step] for at in range(0, len(domains), step)):
        cells = [[label, *(cell(row.get(name)) for name in some)] for label, row in rows.items()]
        lines += table(["label", *some], cells, "<" * (len(some) + 1))
    return lines + paragraph(matrix_legend(result), "dim")


def _rule(rule: RuleOutcome, most: int | None) -> list[Text]:
    cells = words.worst_cells(rule.cells)
    passed = sum(cell.verdict == "pass" for cell in cells)
    tally = f" ({passed:,} of {len(cells):,} cells pass)" if len(cells) > 1 else ""
    title = Text.assemble(
        verdict(rule.verdict), " ", styled(words.rule_title(rule) + tally, "bold")
    )
    if most and len(cells) > 1 and rule.requirement.kind != "no_leaks":
        cells = cells[: len(cells) - passed]
    said = [
        f"{words.cell_name(cell)}: {cell.verdict}: {words.finding(cell, rule.requirement)}"
        for cell in cells
    ]
    return [*paragraph(title, hang=2), *_items(said, most)]


def _list(title: str, items: Sequence[str], most: int | None) -> list[Text]:
    return [styled(title, "bold"), *_items(items, most)] if items else []


def _items(items: Sequence[str], most: int | None) -> list[Text]:
    lines = [line for item in items[:most] for line in paragraph(f"  {item}", hang=4)]
    if most and len(items) > most:
        lines.append(
            styled(f"  ... and {counted(len(items) - most, 'other')}: see --all-labels", "dim")
        )
    return lines
