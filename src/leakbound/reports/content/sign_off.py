"""Word a check's sign-off sheet. Every list is cut short, so that the sheet fits on one page."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from leakbound.core.doubts import Doubt
from leakbound.core.wording import counted, listing
from leakbound.gates.evidence import Check, RuleOutcome, SuiteRecord
from leakbound.gates.lock import lock_sentence
from leakbound.reports.content import check as words
from leakbound.reports.content import sentences
from leakbound.reports.content.numbers import level, percent
from leakbound.stats.verdicts import WORST_FIRST

_MOST_SUITES, _MOST_RULES, _MOST_LABELS = 3, 6, 4
_MOST_EXPLAINED = 3  # with more kinds of doubt than this, the sheet gives only their codes
_LONGEST_NAME, _LONGEST_LINE = 40, 260
_HASH = 12


class Topic(NamedTuple):
    title: str
    lines: Sequence[str]


def sign_off(result: Check) -> list[Topic]:
    """Say what ran, on what, what leaks, how the rules fared, and which doubts there are."""
    ranked = sorted(result.suites, key=lambda suite: suite.overall.masked_recall.value or 0)
    suites, rest = ranked[:_MOST_SUITES], _more(len(ranked) - _MOST_SUITES, "suite")
    topics = [
        Topic("What ran", [*map(_what_ran, suites), *rest, _policy(result)]),
        Topic("On what", [*map(_on_what, suites), *rest, *_synthetic(ranked)]),
        Topic(
            "What leaks",
            [*(line for suite in suites for line in _what_leaks(result, suite)), *rest],
        ),
        Topic("Rules", list(_rules(result))),
        Topic("Doubts accepted", _doubts([one for one in result.doubts if one.accepted])),
        Topic("Doubts standing", _doubts([one for one in result.doubts if not one.accepted])),
        Topic("Scope", [_scope(result)]),
    ]
    return [Topic(title, [_cut(one, _LONGEST_LINE) for one in lines]) for title, lines in topics]


def _cut(text: str, most: int = _LONGEST_NAME) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _more(number: int, noun: str) -> list[str]:
    return [f"The next pages have {counted(number, f'more {noun}')}."] if number > 0 else []


def _source(provenance: dict[str, Any]) -> str:
    identity = provenance.get("identity", {})
    if "detector" not in identity:
        return f"saved predictions {str(provenance.get('sha256', ''))[:_HASH]}"
    artifact = str(identity.get("artifact_sha256") or "")[:_HASH]
    return _cut(str(identity["detector"]), 80) + (f" (artifact {artifact})" if artifact else "")


def _what_ran(suite: SuiteRecord) -> str:
    said = f"{_cut(suite.name)}: {_source(suite.inputs['predictions'])}"
    if suite.threshold is not None:
        by_label = isinstance(suite.threshold, dict)
        said += ", a threshold for each label" if by_label else f", threshold {suite.threshold}"
    if " filter=" in suite.signature:
        said += ", with post-filters"
    if baseline := suite.inputs.get("baseline"):
        said += f"; the baseline is {_source(baseline)}"
    return f"{said}."


def _policy(result: Check) -> str:
    version = result.signature.split()[0].partition("=")[2]
    lock = result.inputs.get("lock")
    state = "It has no lock."
    if lock:
        state = f"{'The lock is broken. ' if lock['changed'] else ''}{lock_sentence(lock)}"
    return f"Policy {result.inputs['policy']['sha256'][:_HASH]}, on leakbound {version}. {state}"


def _on_what(suite: SuiteRecord) -> str:
    spans = counted(suite.overall.masked_recall.total or 0, "gold span")
    only = ", of some labels only" if " only=" in suite.signature else ""
    if " weight=" in suite.signature:
        only += ", weighted to their population"
    how = "partly reviewed" if "interval=anytime" in suite.signature else "labelled"
    documents = counted(suite.documents, f"{'synthetic' if suite.synthetic else how} document")
    gold = str(suite.inputs["gold"].get("sha256", ""))[:_HASH]
    return f"{_cut(suite.name)}: {documents} with {spans}{only}; gold {gold}."


def _synthetic(suites: Sequence[SuiteRecord]) -> list[str]:
    names = [_cut(suite.name) for suite in suites if suite.synthetic]
    return [f"{listing(names, _MOST_SUITES)}: {sentences.SYNTHETIC}"] if names else []


def _what_leaks(result: Check, suite: SuiteRecord) -> Iterator[str]:
    overall = suite.overall
    said = sentences.what_leaks(overall)
    if overall.over_masking.value is not None:
        said.append(f"{percent(overall.over_masking.value)} of the other text is masked.")
    yield f"{_cut(suite.name)}: {' '.join(said)}"
    by_label = suite.masked_recall_by_label.items()
    leaks = sorted(((one.hits or 0) - (one.total or 0), name, one.total) for name, one in by_label)
    if worst := [f"{_cut(name)} ({-n:,} of {total:,})" for n, name, total in leaks if n]:
        yield f"{_cut(suite.name)}: the most are in {listing(worst, _MOST_LABELS)}."
    yield from (f"{_cut(suite.name)}: {one}" for one in words.who_is_exposed(result, suite))


def _rules(result: Check) -> Iterator[str]:
    yield words.headline(result)
    ranked = sorted(result.rules, key=lambda rule: WORST_FIRST.index(rule.verdict))
    for rule in ranked[:_MOST_RULES]:
        said = f"{rule.verdict.upper()} {_cut(rule.name)}: {words.requirement(rule.requirement)}"
        said += _part_covered(result, rule)
        if rule.verdict != "pass":
            worst = words.worst_cells(rule.cells)[0]
            said += f". On {_cut(words.cell_name(worst))}: {words.finding(worst, rule)}"
        yield f"{said}."
    yield from _more(len(ranked) - _MOST_RULES, "rule")
    if warnings := sum(notice.startswith("Warning:") for notice in result.notices):
        yield f"Read the {counted(warnings, 'warning')} on the next pages before you sign."


def _part_covered(result: Check, rule: RuleOutcome) -> str:
    """Say which part a rule covers, so that its pass is not read as one for everything."""
    said, slices = "", {sentences.slice_name(cell.where) for cell in rule.cells if cell.where}
    if len(slices) == 1:
        said += f" for {_cut(slices.pop())}"
    elif slices:
        said += f" in {len(slices):,} slices by {_cut(', '.join(words.rule_fields(rule)))}"
    if any(" only=" in signature for signature in rule.signatures.values()):
        said += ", on some labels only"
    if len(rule.signatures) < len(result.suites):
        said += f", in {len(rule.signatures)} of {len(result.suites)} suites"
    return said


def _doubts(doubts: Sequence[Doubt]) -> list[str]:
    """Name every doubt, however many there are: the signer takes them on."""
    by_code: dict[str, list[Doubt]] = {}
    for doubt in doubts:
        by_code.setdefault(doubt.code, []).append(doubt)
    if len(by_code) > _MOST_EXPLAINED:
        return [f"{', '.join(by_code)}. The next pages explain them."]
    lines = []
    for code, same in by_code.items():
        suites = listing(dict.fromkeys(_cut(one.suite) for one in same if one.suite), 3)
        lines.append(f"{code}{f' ({suites})' if suites else ''}: {same[0].sentence}")
    return lines or ["None."]


def _scope(result: Check) -> str:
    levels = " or ".join(dict.fromkeys(level(suite.confidence) for suite in result.suites))
    is_guarded = all(re.search(" interval=(guarded|anytime)", s.signature) for s in result.suites)
    caveat = "" if is_guarded else ", some of a kind that can overclaim"
    return (
        f"The ranges are {levels} intervals{caveat}. They hold for more documents from these "
        "sources, not for other kinds of document or for PII that the gold does not label."
    )
