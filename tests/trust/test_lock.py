import json

import pytest
from support import CANARY, document, run, write_jsonl

import leakbound

POLICY = """
[[suite]]
name = "notes"
gold = "gold.jsonl"
predictions = "found.jsonl"
labels = "labels.toml"

[[rule]]
metric = "recall"
at_least = 0.9
"""
DOCUMENTS = [document(f"d{n}", f"Ann {CANARY} {n}", (0, 3, "PERSON")) for n in range(40)]


@pytest.fixture
def policy(tmp_path):
    write_jsonl(tmp_path / "gold.jsonl", DOCUMENTS)
    write_jsonl(tmp_path / "found.jsonl", [{**one, "text": None} for one in DOCUMENTS])
    (tmp_path / "labels.toml").write_text('NAME = "PERSON"\n')
    (tmp_path / "policy.toml").write_text(POLICY)
    return tmp_path / "policy.toml"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def audited(policy, gold="gold.jsonl"):
    return leakbound.audit(policy.with_name(gold), policy=policy).checks["fixed_in_advance"]


def test_a_policy_without_a_lock_is_unknown(policy):
    assert audited(policy).status == "unknown"
    assert "lock" not in leakbound.check(policy).inputs


def test_a_lock_holds_hashes_and_loads_again(policy):
    assert run("lock", policy).status == 0
    path = policy.with_name("policy.toml.lock")
    assert CANARY not in path.read_text()
    assert leakbound.load(path).suites["notes"].keys() == {"gold", "labels", "counting"}
    assert audited(policy).status == "met"
    assert "unchanged since the lock" in run("check", policy).out


@pytest.mark.parametrize(
    ("file", "old", "new", "reported"),
    [
        ("policy.toml", "0.9", "0.8", "the rules"),
        ("gold.jsonl", '"end": 3', '"end": 2', 'the gold of "notes"'),
        ("labels.toml", "NAME", "WHO", 'the label mapping of "notes"'),
        ("policy.toml", "[[rule]]", 'match = "exact"\n[[rule]]', 'the way of counting of "notes"'),
    ],
)
def test_check_and_audit_report_a_later_change(policy, file, old, new, reported):
    leakbound.lock(policy)
    edit(policy.with_name(file), old, new)
    checked = leakbound.check(policy)
    assert checked.inputs["lock"]["changed"] == [reported]
    assert reported in " ".join(repr(checked).split())
    assert "Changed since the lock" in checked.to_markdown()
    assert (audited(policy).status, audited(policy).figures["changed"]) == ("not_met", [reported])


def test_a_renamed_suite_is_reported(policy):
    leakbound.lock(policy)
    edit(policy, '"notes"', '"memos"')
    assert audited(policy).figures["changed"] == [
        'suite "notes" (removed)',
        'suite "memos" (added)',
    ]


def test_comments_and_a_new_detector_are_no_change(policy):
    leakbound.lock(policy)
    edit(policy, "[[rule]]", "threshold = 0.5\n# agreed in review\n\n[[rule]]")
    edit(policy.with_name("labels.toml"), "NAME =", "# ours\nNAME  =")
    edit(policy.with_name("found.jsonl"), '"end": 3', '"end": 2')
    assert audited(policy).status == "met"


def test_another_gold_gains_nothing_from_the_lock(policy):
    leakbound.lock(policy)
    write_jsonl(policy.with_name("easy.jsonl"), DOCUMENTS[:5])
    assert audited(policy, "easy.jsonl").status == "not_met"


def test_a_lock_is_replaced_only_by_force_and_that_is_counted(policy):
    path = policy.with_name("policy.toml.lock")
    leakbound.lock(policy)
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"locked_at": "2020-01-01T00:00:00Z"})
    )
    assert leakbound.lock(policy).locked_at.startswith("2020")
    edit(policy, "0.9", "0.5")
    refused = run("lock", policy)
    assert (refused.status, leakbound.load(path).relocked) == (2, 0)
    assert "the rules" in refused.err
    assert run("lock", policy, "--force", "--json").json["relocked"] == 1
    assert "replaced 1 earlier one" in audited(policy).finding


def test_a_damaged_lock_is_an_error_and_not_a_missing_one(policy):
    policy.with_name("policy.toml.lock").write_text("<<<<<<< HEAD")
    assert run("check", policy).status == run("lock", policy).status == 2
    assert run("lock", policy, "--force").status == 0
