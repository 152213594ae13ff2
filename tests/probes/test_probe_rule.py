import pytest
from support import CANARY, write_jsonl

import leakbound

SUITE = '[[suite]]\nname = "mail"\ngold = "gold.jsonl"\ndetector = "patterns"\n'
SAVED = '[[suite]]\nname = "saved"\ngold = "gold.jsonl"\npredictions = "gold.jsonl"\n'
RULE = '[[rule]]\nmetric = "recall"\nmax_drop = 0.1\n'


def check(folder, policy, size=60):
    gold = [
        {
            "id": number,
            "text": f"u{number:02}@example.org 2024-03-05 {CANARY}",
            "spans": [[0, 15, "EMAIL"], [16, 26, "DATE"]],
        }
        for number in range(size)
    ]
    write_jsonl(folder / "gold.jsonl", gold)
    (folder / "policy.toml").write_text(policy, encoding="utf-8")
    return leakbound.check(folder / "policy.toml")


def verdicts(result):
    return {tuple(cell.where.values()): cell.verdict for cell in result.rules[0].cells}


def test_each_probe_is_a_cell_and_one_failure_stops_the_release(tmp_path):
    result = check(tmp_path, f'{SUITE}{RULE}probes = ["html", "zero-width-spaces", "composed"]')
    assert verdicts(result) == {
        ("zero-width-spaces",): "fail",
        ("html",): "pass",
        ("composed",): "insufficient",
    }
    assert result.verdict == "fail"
    shown = [repr(result), result.to_markdown(), result.to_junit(), result.to_json()]
    assert all("zero-width-spaces" in one and CANARY not in one for one in shown)


def test_a_detector_that_loses_nothing_passes_on_enough_documents(tmp_path):
    policy = f'{SUITE}{RULE}probes = ["upper-case", "position"]\nmax_filler = 500'
    assert check(tmp_path, policy).verdict == "pass"
    thin = check(tmp_path, policy, size=5)
    assert thin.verdict == "insufficient"
    assert all(cell.documents_needed > 5 for cell in thin.rules[0].cells)
    assert check(tmp_path, policy + '\njudge = "point"', size=5).verdict == "pass"


def test_labels_are_judged_alone_and_one_that_was_not_measured_is_insufficient(tmp_path):
    result = check(tmp_path, f'{SUITE}{RULE}probes = "line-wraps"\nlabels = ["DATE", "EMAIL"]')
    assert verdicts(result) == {("DATE", "line-wraps"): "fail", ("EMAIL",): "insufficient"}


def test_a_suite_of_saved_predictions_is_left_out_with_a_notice(tmp_path):
    result = check(tmp_path, f'{SUITE}{SAVED}{RULE}probes = ["html"]')
    assert "rule 1 was not applied to saved: no detector." in result.notices


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (f'{SAVED}{RULE}probes = ["html"]', "only predictions"),
        (f'{SUITE}{RULE}probes = ["htlm"]', 'Did you mean "html"'),
        (f"{SUITE}{RULE}probes = []", "at least one probe"),
        (f"{SUITE}{RULE}sample = 5", "belongs in a rule with probes"),
        (f'{SUITE}{RULE}probes = ["html"]\nby = ["shape"]', "by label only"),
        (f'{SUITE}{RULE.replace("max_drop", "at_least")}probes = ["html"]', "max_drop"),
        (f'{SUITE}{RULE.replace("recall", "f1")}probes = ["html"]', "masked_recall"),
    ],
)
def test_a_rule_that_cannot_be_probed_is_refused_with_its_line(tmp_path, policy, message):
    with pytest.raises(leakbound.InputError, match=rf"policy.toml:\d+: .*{message}"):
        check(tmp_path, policy, size=2)
