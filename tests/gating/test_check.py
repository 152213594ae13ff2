import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import CANARY, ROOT, document, run, write_jsonl

import leakbound

SUITE = '[[suite]]\nname = "clinic"\ngold = "gold.jsonl"\npredictions = "new.jsonl"\n'
BASELINE = 'baseline = "old.jsonl"\n'
FLOOR = '[[rule]]\nmetric = "recall"\nat_least = 0.9\n'
NAME, EMAIL = (0, 11, "PERSON"), (17, 23, "EMAIL_ADDRESS")


@pytest.fixture
def policy(tmp_path):
    """Writes a policy beside `size` documents, of which the first `missed` lose their email."""

    def write(text, size=80, missed=0, name=NAME):
        gold, new = [], []
        for n in range(size):
            meta = {"domain": "legal" if n % 2 else "medical"}
            gold.append(document(f"secret{n}", f"{CANARY} mail a@b.cc {n}", name, EMAIL, **meta))
            new.append(document(f"secret{n}", None, name, *[EMAIL] * (n >= missed)))
        for file, records in (("gold", gold), ("old", gold), ("new", new)):
            write_jsonl(tmp_path / f"{file}.jsonl", records)
        (tmp_path / "policy.toml").write_text(text, encoding="utf-8")
        return tmp_path / "policy.toml"

    return write


@pytest.mark.parametrize(("size", "status"), [(5, 3), (35, 3), (36, 0)])
def test_36_flawless_documents_certify_nine_tenths_and_5_do_not(policy, size, status):
    done = run("check", policy(SUITE + FLOOR, size))
    assert done.status == status
    said = " ".join(done.out.split())
    assert (f"{36 - size} more document" in said) == (size < 36)
    assert ("for all labels together: recall (overlap match) is at least" in said) == (size == 36)


def test_every_cell_must_pass(policy):
    lax = FLOOR.replace("0.9", "0.65")
    assert leakbound.check(policy(SUITE + lax, missed=40, size=80)).verdict == "pass"
    result = leakbound.check(policy(SUITE + lax + 'by = ["label"]', missed=40))
    assert {c.where["label"]: c.verdict for c in result.rules[0].cells} == {
        "EMAIL_ADDRESS": "fail",
        "PERSON": "pass",
    }


@pytest.mark.parametrize(
    ("limit", "verdict"),
    [
        ('labels = ["PERSON"]', "pass"),
        ('labels = ["EMAIL"]', "fail"),
        ('labels = ["direct-identifiers"]', "fail"),
        ('labels = ["PERSON", "SSN"]', "insufficient"),
        ('labels = ["PERSON"]\nwhere = { domain = "legal" }', "pass"),
        ('where = { domain = "finance" }', "insufficient"),
        ('where = { shape = "digits" }', "insufficient"),
        ('only = ["PERSON"]\nsuites = ["clinic"]', "pass"),
    ],
)
def test_a_rule_can_be_limited_and_what_it_names_must_be_measured(policy, limit, verdict):
    assert leakbound.check(policy(SUITE + FLOOR + limit, missed=40)).verdict == verdict


def test_a_rule_sets_its_own_match_mode(policy, tmp_path):
    path = policy(SUITE + FLOOR + FLOOR + 'match = "exact"')
    short = [document(f"secret{n}", None, (0, 5, "PERSON"), EMAIL) for n in range(80)]
    write_jsonl(tmp_path / "new.jsonl", short)
    assert [rule.verdict for rule in leakbound.check(path).rules] == ["pass", "fail"]


def test_a_point_judgement_is_marked_wherever_it_shows(policy):
    result = leakbound.check(policy(SUITE + FLOOR + 'judge = "point"', size=2))
    assert result.verdict == "pass"
    for shown in (str(result), result.to_markdown(), result.to_junit(), result.signature):
        assert "point" in shown


@pytest.mark.parametrize(
    ("size", "missed", "verdict"), [(20, 0, "insufficient"), (80, 0, "pass"), (80, 40, "fail")]
)
def test_max_drop_is_judged_by_the_paired_interval(policy, size, missed, verdict):
    rule = '[[rule]]\nmetric = "recall"\nmax_drop = 0.05\n'
    assert leakbound.check(policy(SUITE + BASELINE + rule, size, missed)).verdict == verdict


def test_a_filter_is_not_applied_to_the_baseline(policy, tmp_path):
    (tmp_path / "harmless.txt").write_text("a@b.cc\n")
    rule = 'filter = "allow-list:harmless.txt"\n[[rule]]\nmetric = "recall"\nmax_drop = 0.05\n'
    assert leakbound.check(policy(SUITE + BASELINE + rule)).verdict == "fail"


@pytest.mark.parametrize(
    ("labels", "missed", "status", "said"),
    [
        ('"EMAIL"', 0, 0, "up to 4.6% could still be hiding"),
        ('"EMAIL"', 1, 1, "1 leak in 80 spans"),
        ('"EMAIL", "SSN"', 0, 3, "not measured"),
        ('"SSN", "direct-identifiers"', 1, 1, "1 leak"),
        ('"special-care"', 0, 3, "not measured"),
    ],
)
def test_no_leaks(policy, labels, missed, status, said):
    done = run("check", policy(f"{SUITE}[[rule]]\nno_leaks = [{labels}]", missed=missed))
    assert done.status == status
    assert said in " ".join(done.out.split())


@pytest.mark.parametrize(
    ("claims", "size", "verdict"),
    [
        ('domains = ["legal", "clinic"]\nlabels = ["PERSON", "EMAIL"]', 80, "pass"),
        ('domains = ["legal"]', 40, "insufficient"),
        ('domains = ["finance"]', 80, "insufficient"),
        ('labels = ["PASSPORT"]', 80, "insufficient"),
        ('labels = ["OUR_OWN_CODE"]', 80, "insufficient"),
    ],
)
def test_a_claim_needs_evidence_from_its_own_cell(policy, claims, size, verdict):
    result = leakbound.check(policy(f"{SUITE}{FLOOR}[claims]\n{claims}", size))
    assert (result.rules[0].verdict, result.verdict) == ("pass", verdict)


def test_a_floor_without_a_limit_on_over_masking_gets_a_warning(policy):
    assert "masking everything" in run("check", policy(SUITE + FLOOR)).err
    ceiling = '[[rule]]\nmetric = "over_masking"\nat_most = 0.1\n'
    assert "masking everything" not in run("check", policy(SUITE + FLOOR + ceiling)).err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            SUITE + FLOOR.replace("at_least", "atleast"),
            ':7: unknown key "atleast". Did you mean "at_least"',
        ),
        (
            SUITE + FLOOR.replace("recall", "recal"),
            ':6: unknown metric "recal". Did you mean "recall"',
        ),
        (SUITE + FLOOR.replace("[rule]", "[rules]"), 'Did you mean "rule"'),
        (SUITE + "treshold = 0.5\n" + FLOOR, 'Did you mean "threshold"'),
        (SUITE + FLOOR + 'suites = ["clinik"]', 'Did you mean "clinic"'),
        (SUITE + FLOOR + 'labels = ["PERSN"]', 'Did you mean "PERSON"'),
        (SUITE + FLOOR + 'by = ["shap"]', 'Did you mean "shape"'),
        (SUITE + FLOOR + 'match = "exakt"', 'Did you mean "exact"'),
        (SUITE + FLOOR + 'where = { shape = "digit" }', 'Did you mean "digits"'),
        (SUITE + FLOOR + 'where = { domain = "leagl" }', 'Did you mean "legal"'),
        (SUITE + FLOOR + '[claims]\ndomains = ["clniic"]', 'Did you mean "clinic"'),
        (SUITE + FLOOR + "labels = []", "not a list of names"),
        (SUITE + FLOOR + '[claims]\nlabels = ["PERSN"]', 'Did you mean "PERSON"'),
        (SUITE + '[[rule]]\nno_leaks = ["direct-identifers"]', 'Did you mean "direct-identifiers"'),
        (SUITE + FLOOR.replace("0.9", "90"), "from 0 to 1"),
        (SUITE + FLOOR.replace("at_least", "at_most"), "Use at_least"),
        (SUITE + FLOOR.replace("at_least", "max_drop"), "needs a baseline"),
        (SUITE + FLOOR + "max_drop = 0.1", "exactly one"),
        (SUITE, "no [[rule]]"),
        (SUITE + SUITE + FLOOR, "two suites"),
        (SUITE.replace("gold.jsonl", "${NOT_SET_HERE}") + FLOOR, "NOT_SET_HERE is not set"),
        (SUITE + "[[rule]\n", ":5: invalid TOML"),
    ],
)
def test_a_mistake_in_the_policy_is_status_2(policy, text, said):
    done = run("check", policy(text, size=2))
    assert (done.status, done.out) == (2, "")
    assert "policy.toml" in done.err
    assert said in done.err


def test_paths_are_relative_to_the_policy_or_come_from_the_environment(
    policy, tmp_path, monkeypatch
):
    text = SUITE.replace('"gold', '"${CORPUS}/gold').replace('"new', '"../new')
    text = "\ufeff" + text.replace("\n", "\r\n")
    policy("")
    (tmp_path / "ci").mkdir()
    (tmp_path / "ci/p.toml").write_bytes((text + FLOOR).encode())
    monkeypatch.chdir(tmp_path.parent)
    monkeypatch.setenv("CORPUS", tmp_path.name)
    assert run("check", f"{tmp_path.name}/ci/p.toml").status == 0


def test_a_suite_can_run_a_detector_and_records_its_identity(policy, tmp_path):
    (tmp_path / "gate_rules.py").write_text("def find(text):\n    return [(0, 11, 'PER')]\n")
    suite = SUITE.replace('predictions = "new.jsonl"', 'detector = "python:gate_rules.py:find"')
    result = leakbound.check(policy(suite + FLOOR + 'labels = ["PERSON"]'))
    assert result.verdict == "pass"
    assert result.suites[0].inputs["predictions"]["identity"]["artifact_sha256"]


def test_the_files_hold_no_text_or_id_and_keep_a_label_as_text(policy, tmp_path):
    label = "<b>|*x*\x1b"
    path = policy(SUITE + BASELINE + FLOOR + 'by = ["label"]', missed=40, name=(0, 11, label))
    files = [tmp_path / name for name in ("evidence.json", "comment.md", "junit.xml")]
    done = run("check", path, "--json", "-o", files[0], "--markdown", files[1], "--junit", files[2])
    assert done.status == 1
    assert leakbound.load(files[0]).to_dict() == done.json == json.loads(files[0].read_text())
    for text in (file.read_text() for file in files):
        assert not any(word in text for word in (CANARY, "secret", tmp_path.name, "\x1b"))
    assert r"&lt;b&gt;\|\*x\*" in files[1].read_text()
    junit = ElementTree.parse(files[2]).getroot()
    assert (junit.get("tests"), junit.get("failures")) == ("2", "1")


def test_an_output_never_replaces_a_file_that_the_policy_names(policy, tmp_path):
    assert run("check", policy(SUITE + FLOOR), "-o", tmp_path / "gold.jsonl").status == 2


def test_one_assertion_does_the_same_in_a_test(policy):
    leakbound.check(policy(SUITE + FLOOR)).assert_passed()
    thin = leakbound.check(policy(SUITE + FLOOR, size=5))
    assert not thin
    with pytest.raises(AssertionError, match="insufficient"):
        thin.assert_passed()


@pytest.mark.parametrize("baseline", [[], ["--baseline", "old.jsonl"]])
def test_the_starting_policy_runs_and_gates_by_label_and_shape(
    policy, tmp_path, monkeypatch, baseline
):
    policy("")
    monkeypatch.chdir(tmp_path)
    assert run("init").status == 2
    assert run("init", "new.toml", "--predictions", "new.jsonl", *baseline).status == 0
    result = leakbound.check("new.toml")
    assert result.verdict == "pass"
    by_shape = [
        r.requirement.kind for r in result.rules if [*r.cells[0].where] == ["label", "shape"]
    ]
    assert by_shape == ["at_least", *["max_drop"] * bool(baseline)]


def test_the_withdrawn_address_fix_is_stopped():
    script = ROOT / "examples/withdrawn_fix/run.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert done.stdout.splitlines()[0].endswith("better")
    assert "pass overall recall" in done.stdout
    assert "messages, STREET_ADDRESS, digits: fail" in done.stdout


def verdict_with(tmp_path, rules, gold, found, labels=None):
    text = "Ana Roe a@b.co 12345 and some other filler words here"
    langs = ["ja" if n < 10 else "en" for n in range(200)]
    write_jsonl(
        tmp_path / "gold.jsonl",
        [document(n, f"{text} {n}", *gold, lang=x) for n, x in enumerate(langs)],
    )
    spans = found if callable(found) else lambda _: found
    write_jsonl(tmp_path / "new.jsonl", [document(n, None, *spans(x)) for n, x in enumerate(langs)])
    (tmp_path / "labels.toml").write_text(labels or "")
    (tmp_path / "policy.toml").write_text(SUITE + 'labels = "labels.toml"\n' + rules)
    return leakbound.check(tmp_path / "policy.toml")


ANA = (0, 7, "PERSON")


def test_a_ceiling_by_label_reaches_labels_that_the_gold_lacks(tmp_path):
    ceiling = '[[rule]]\nmetric = "over_masking"\nat_most = 0.1\nby = ["label"]'
    result = verdict_with(tmp_path, FLOOR + ceiling, [ANA], [ANA, (0, 50, "DATE")])
    assert result.verdict == "fail"
    assert "Nothing yet" in str(result)


@pytest.mark.parametrize(
    ("other", "labels"), [("PATIENT", None), ("PER", None), ("KUNDE_X", 'KUNDE_X = "PERSON"')]
)
def test_no_leaks_covers_synonyms_and_kinds_of_a_label(tmp_path, other, labels):
    rule = '[[rule]]\nno_leaks = ["PERSON"]'
    assert verdict_with(tmp_path, rule, [ANA, (15, 20, other)], [ANA], labels).verdict == "fail"


def test_a_class_rule_says_what_it_cannot_cover(tmp_path):
    rule = '[[rule]]\nno_leaks = ["direct-identifiers"]\n'
    gold = [ANA, (15, 20, "KUNDE_X")]
    assert "KUNDE_X" in " ".join(verdict_with(tmp_path, rule, gold, [ANA]).notices)
    with pytest.raises(leakbound.InputError, match="KUNDE_X"):
        verdict_with(tmp_path, rule, gold, [ANA], '[classes]\nKUNDEN_X = "direct-identifiers"')
    narrowed = verdict_with(tmp_path, rule + 'only = ["PERSON"]', [ANA, (15, 20, "SSN")], [ANA])
    assert narrowed.verdict == "insufficient"


def test_a_label_that_fails_in_one_slice_may_not_be_claimed(tmp_path):
    result = verdict_with(tmp_path, FLOOR + 'by = ["lang"]', [ANA], lambda x: [ANA] * (x == "en"))
    assert [claim.verdict for claim in result.matrix] == ["fail"]


def test_a_claim_says_how_it_was_weakened(tmp_path):
    rules = 'interval = "bootstrap"\n' + FLOOR + "ignore_labels = true"
    said = " ".join(str(verdict_with(tmp_path, rules, [ANA], [(0, 7, "DATE")])).split())
    assert "labels ignored" in said
    assert "bootstrap interval, which can overclaim" in said


def test_precision_by_label_can_pass_with_a_coarser_detector(tmp_path):
    rule = '[[rule]]\nmetric = "precision"\nat_least = 0.9\nby = ["label"]'
    gold = [(0, 3, "FIRST_NAME"), (4, 7, "LAST_NAME")]
    assert verdict_with(tmp_path, rule, gold, [ANA]).verdict == "pass"
