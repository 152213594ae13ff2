"""The sign-off sheet says what each rule covers."""

import pytest
from support import document, write_jsonl

import leakbound

SUITE = '[[suite]]\nname = "{}"\ngold = "gold.jsonl"\npredictions = "found.jsonl"\n'
FLOOR = '[[rule]]\nmetric = "masked_recall"\nat_least = 0.5\n'


@pytest.mark.parametrize(
    ("scope", "said"),
    [
        ('labels = ["PERSON"]', " for PERSON."),
        ('where = { language = "de" }', " for de."),
        ('by = ["language"]', " in 2 slices by language."),
        ('only = ["PERSON"]', ", on some labels only."),
        ('suites = ["a"]', ", in 1 of 2 suites."),
        ("", "."),
    ],
)
def test_a_pass_on_a_part_is_not_shown_as_a_pass_on_everything(tmp_path, scope, said):
    spans = (0, 3, "PERSON"), (4, 8, "SSN")
    gold = [
        document(n, f"Ana 1234 was seen on day {n}", *spans, language=("de", "en")[n % 2])
        for n in range(40)
    ]
    write_jsonl(tmp_path / "gold.jsonl", gold)
    write_jsonl(tmp_path / "found.jsonl", [document(n, None, *spans) for n in range(40)])
    (tmp_path / "policy.toml").write_text(SUITE.format("a") + SUITE.format("b") + FLOOR + scope)
    leakbound.check(tmp_path / "policy.toml").save_html(page := tmp_path / "check.html")
    assert f"PASS rule 1: masked_recall &gt;= 0.5{said}" in page.read_text(encoding="utf-8")
