"""What `check` tells a user to do next must work when it is done."""

import re

from support import document, run, write_jsonl

import leakbound

SUITE = '[[suite]]\nname = "all"\ngold = "gold.jsonl"\npredictions = "new.jsonl"\n'
RULES = (
    'baseline = "new.jsonl"\n[[rule]]\nmetric = "recall"\nat_least = 0.9\n'
    '[[rule]]\nmetric = "recall"\nmax_drop = 0.05\nby = ["label"]\n'
)


def flawless(folder, size):
    """A quarter of the documents are legal."""
    span = 0, 3, "PERSON"
    domains = ["tax" if n % 4 else "legal" for n in range(size)]
    gold = [document(n, f"Ana {n}", span, domain=domain) for n, domain in enumerate(domains)]
    write_jsonl(folder / "gold.jsonl", gold)
    write_jsonl(folder / "new.jsonl", [document(n, None, span) for n in range(size)])
    (folder / "policy.toml").write_text(SUITE + RULES)
    return leakbound.check(folder / "policy.toml")


def test_a_claim_names_the_requirement_that_needs_the_most_growth(tmp_path):
    said = " ".join(str(flawless(tmp_path, 40)).split())
    assert 'on tax: "recall drops by 0.05 at most" is not shown over the whole suite' in said
    needed = re.search(r'on legal: "recall >= 0.9" is not shown.*?\((\d+) in all\)', said)
    assert {claim.verdict for claim in flawless(tmp_path, 4 * int(needed[1])).matrix} == {"pass"}


def test_a_remedy_names_the_policys_key_for_a_flag(tmp_path):
    span = {"start": 3, "end": 6, "label": "PERSON", "text": "Ana"}
    write_jsonl(tmp_path / "gold.jsonl", [{"id": "a", "text": "😀 Ana is in", "spans": [span]}])
    write_jsonl(tmp_path / "new.jsonl", [document("a", None)])
    rule = '[[rule]]\nmetric = "recall"\nat_least = 0.9\n'
    (tmp_path / "policy.toml").write_text(SUITE + rule)
    assert "In a policy's suite: gold_offsets =" in run("check", tmp_path / "policy.toml").err
    (tmp_path / "policy.toml").write_text(f'{SUITE}gold_offsets = "utf16"\n{rule}')
    assert run("check", tmp_path / "policy.toml").status == 3
