"""Predictions made on other texts are refused, whatever was done to their file since."""

import pytest
from support import document, run, write_jsonl

import leakbound


def gold_of(user, size=5):
    return [document(n, f"Mail {user}@example.com, {n}.", (5, 20, "EMAIL")) for n in range(size)]


@pytest.fixture
def found(tmp_path):
    write_jsonl(tmp_path / "old.jsonl", gold_of("ana"))
    path = tmp_path / "found.jsonl"
    assert run("detect", str(tmp_path / "old.jsonl"), "-d", "patterns", "-o", str(path)).status == 0
    return path


def test_new_line_ends_or_reading_the_file_first_do_not_turn_off_the_check(found):
    found.write_bytes(found.read_bytes().replace(b"\n", b"\r\n"))
    for given in (found, leakbound.read(found)):
        assert leakbound.evaluate(gold_of("ana"), given).overall.recall.hits == 5
        with pytest.raises(leakbound.InputError, match="differ from the gold's in 5 documents"):
            leakbound.evaluate(gold_of("tim"), given)


def test_a_document_may_be_added_to_both_files_if_the_others_are_unchanged(found):
    found.write_text(found.read_text() + '{"id": "5", "spans": []}\n')
    assert leakbound.evaluate(gold_of("ana", 6), found).overall.recall.hits == 5
    with pytest.raises(leakbound.InputError, match="differ from the gold's"):
        leakbound.evaluate(gold_of("tim", 6), found)
