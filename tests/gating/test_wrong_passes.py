"""Ordinary inputs that once passed and should not. Each folder of `cases/` is invented data."""

import shutil
from pathlib import Path

import pytest
from support import run

FLOOR = "--floor", "masked_recall=0.9"


@pytest.fixture
def case(tmp_path, monkeypatch):
    def enter(name):
        monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "cases" / name, tmp_path / name))

    return enter


def codes(done):
    return [doubt["code"] for doubt in done.json["doubts"]]


def test_the_starting_policy_fails_a_detector_that_masks_one_letter_of_each_name(case):
    case("starter")
    assert run("init", "--gold", "gold.jsonl", "--predictions", "p.jsonl").status == 0
    done = run("check", "policy.toml")
    assert done.status == 1
    assert done.out.startswith("100 of 100 gold spans leak")


def test_a_copy_of_the_gold_beside_the_predictions_is_not_scored(case):
    case("self-scored")
    done = run("evaluate", "gold.jsonl", "mapped.jsonl", *FLOOR, "--json")
    if done.status == 2:
        assert '"spans"' in done.err
        assert '"predictions"' in done.err
    else:
        assert (done.status, done.json["overall"]["masked_recall"]["hits"]) == (1, 60)


def test_the_gold_scored_against_itself_keeps_its_figures_and_does_not_pass(case):
    case("self-scored")
    done = run("evaluate", "gold.jsonl", "gold.jsonl", *FLOOR, "--json")
    assert (done.status, codes(done)) == (3, ["self-scored"])
    assert done.json["overall"]["masked_recall"]["hits"] == 120


def test_prelabels_that_nobody_read_do_not_certify_their_detector(case):
    case("rubber-stamp")
    done = run("evaluate", "export.json", "p.jsonl", *FLOOR, "--json")
    assert (done.status, codes(done)) == (3, ["unread-prelabels"])


@pytest.mark.parametrize("column", ["domain", "weight"])
def test_one_cell_spelt_otherwise_does_not_drop_its_column(case, column):
    case("dropped-column")
    clean, odd = (run("check", f"{column}_{twin}.toml", "--json") for twin in ("clean", "one_cell"))
    assert (clean.status, odd.status) == (1, 1)
    assert odd.json["rules"] == clean.json["rules"]


def test_a_trailing_space_makes_no_other_domain(case):
    case("split-slice")
    assert run("check", "clean.toml").status == 1
    done = run("check", "space.toml")
    assert done.status == 1 or (done.status == 2 and '"legal "' in done.err)


@pytest.mark.parametrize("policy", ["same.toml", "plus1.toml"])
def test_predictions_for_changed_texts_are_refused_whatever_was_added(case, policy):
    case("stale")
    assert run("check", policy).status == 2


def test_copies_of_one_document_certify_nothing(case):
    case("duplicates")
    done = run("check", "--json")
    assert (done.status, codes(done)) == (3, ["duplicate-texts"])


def test_a_redactors_error_is_not_perfect_masking(case):
    case("redactor-error")
    assert run("check").status == 2


def test_a_ceiling_on_one_slice_does_not_excuse_masking_everything(case):
    case("mask-all")
    done = run("check", "--json", "--accept", "duplicate-texts")
    assert done.status == 3
    assert "masks-most-text" in codes(done)
    assert "masking everything would pass" in done.err


@pytest.mark.parametrize("predictions", ["entity.csv", "triple.jsonl"])
def test_a_name_taken_for_a_label_is_refused_without_being_quoted(case, predictions):
    case("text-as-label")
    done = run("evaluate", "gold.jsonl", predictions)
    assert done.status == 2
    assert "Zq" not in done.out + done.err
