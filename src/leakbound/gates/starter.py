"""The commented policy that `leakbound init` writes."""

import json
from collections.abc import Mapping

_POLICY = """\
# A release gate for a PII detector. Run it with: leakbound check {name}
# Exit status: 0 pass, 1 fail, 3 not enough evidence yet.
# Paths are relative to this file. For a corpus outside the repository: "${{CORPUS}}/gold.jsonl".

# After leakbound lock, this stops a pass once the gold or the rules have changed.
# require_lock = true

# One suite for each domain, language or device. It takes the options of leakbound evaluate
# too, such as threshold = 0.5 or cluster = "patient".
[[suite]]
name = "main"
gold = {gold}
{source}
{options}{no_baseline}baseline = {baseline}  # what is released now

# Rules are judged by the interval: all of it must meet the target. Limit one with
# suites = ["main"], labels = ["PERSON"] or where = {{ domain = "legal" }}.
# masked_recall counts a value only if none of it can still be read.
[[rule]]
metric = "masked_recall"
at_least = 0.9
by = ["label"]  # every label must pass

# An average hides a kind of value that has stopped being found, such as addresses
# made only of digits.
[[rule]]
metric = "masked_recall"
at_least = 0.8
by = ["label", "shape"]

# Without a limit of this kind, masking everything would pass.
[[rule]]
metric = "over_masking"
at_most = 0.05

# No label and shape may fall by more than this against the baseline.
{no_baseline}[[rule]]
{no_baseline}metric = "masked_recall"
{no_baseline}max_drop = 0.05
{no_baseline}by = ["label", "shape"]

# One leak fails. Name labels, or a class such as "direct-identifiers".
# [[rule]]
# no_leaks = ["SSN", "EMAIL"]

# What you want to say in public. A claim that was not measured is insufficient.
# [claims]
# domains = ["main"]
# labels = ["PERSON", "EMAIL"]
"""


def starting_policy(
    name: str,
    gold: str,
    source: str,
    *,
    is_detector: bool,
    baseline: str | None,
    options: Mapping[str, object],
) -> str:
    def string(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    line = f'predictions = {string(source)}  # or detector = "patterns"'
    return _POLICY.format(
        name=string(name)[1:-1],
        gold=string(gold),
        source=f"detector = {string(source)}" if is_detector else line,
        options="".join(f"{key} = {string(value)}\n" for key, value in options.items()),
        baseline=string(baseline or "released.jsonl"),
        no_baseline="" if baseline else "# ",
    )
