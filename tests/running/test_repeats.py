"""`--repeats`: runs are measured one by one, and every one must meet a target."""

import random

import pytest
from support import document, run, write_jsonl

import leakbound
from leakbound import InputError

ANA, BO, CY = (0, 3, "PERSON"), (8, 10, "PERSON"), (14, 18, "CITY")
GOLD = [document(str(n), f"Ana and Bo in Rome, case {n}", ANA, BO, CY) for n in range(40)]
VARYING = """
import collections
calls = collections.Counter()

def find(text):
    calls[text] += 1
    spans = [(0, 3, "PERSON"), (8, 10, "PERSON")]
    if calls[text] == 2 and text.endswith(" 7"):
        return spans[:1] + [(14, 18, "CITY")]
    return spans + [(14, 18, "CITY")] * (calls[text] != 3 or not text.endswith("3"))
"""


def by_run(*runs):
    """A detector that gives, on its nth call with a text, what the nth function does."""
    calls = {}

    def find(text):
        calls[text] = calls.get(text, -1) + 1
        return runs[calls[text]](text)

    return find


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "gold.jsonl", GOLD)
    (tmp_path / "varying.py").write_text(VARYING)
    return tmp_path


def check(folder, source, rule='no_leaks = ["PERSON"]'):
    suite = f'[[suite]]\nname = "s"\ngold = "gold.jsonl"\n{source}\n'
    (folder / "policy.toml").write_text(f"{suite}[[rule]]\n{rule}\n")
    return run("check", "policy.toml", "--json")


def test_always_and_sometimes_agree_with_a_naive_count():
    rng = random.Random(5)
    answers = [
        {one["text"]: [s for s in (ANA, BO, CY) if rng.random() < 0.4] for one in GOLD}
        for _ in range(3)
    ]
    result = leakbound.evaluate(GOLD, by_run(*(one.get for one in answers)), repeats=3)
    missed = [
        {(text, span) for text in one for span in (ANA, BO, CY) if span not in one[text]}
        for one in answers
    ]
    always, ever = set.intersection(*missed), set.union(*missed)
    repeats = result.repeats
    assert (repeats.always_leak, repeats.sometimes_leak) == (len(always), len(ever - always))
    assert repeats.labels["CITY"].always_leak == sum(span == CY for _, span in always)
    assert repeats.leaks == list(map(len, missed))
    assert result.overall.masked_recall.hits == 120 - max(repeats.leaks)
    assert repeats.spread["recall"].max == pytest.approx(1 - min(repeats.leaks) / 120)


def test_repeats_are_no_new_evidence():
    once, often = (
        leakbound.evaluate(GOLD, lambda _: [ANA, BO, CY], floor={"masked_recall": 0.99}, repeats=n)
        for n in (None, 20)
    )
    assert (often.overall, often.documents, often.targets) == (once.overall, 40, once.targets)
    assert often.verdict == "insufficient"
    assert (once.repeats, "repeats=20" in often.signature) == (None, True)


def test_a_target_fails_if_it_fails_in_a_run_other_than_the_leakiest():
    detector = by_run(lambda _: [ANA], lambda text: [(0, len(text), "PERSON")])
    result = leakbound.evaluate(GOLD, detector, repeats=2, ceiling={"over_masking": 0.4})
    assert (result.overall.over_masking.value, result.verdict) == (0, "fail")


def test_no_leaks_must_hold_in_every_run_live_and_saved(folder):
    detector = 'detector = "python:varying.py:find"'
    assert check(folder, detector).status == 0
    # Run 3 leaks most, but only run 2 leaks a PERSON.
    assert check(folder, f"{detector}\nrepeats = 3").status == 1
    shown = run(
        "detect", "gold.jsonl", "-d", "python:varying.py:find", "--repeats", 3, "-o", "p.jsonl"
    )
    assert "3 runs, which differ on 5 documents" in shown.out
    result = check(folder, 'predictions = "p.jsonl"')
    assert result.json["suites"][0]["inputs"]["predictions"]["repeats"]["leaks"] == [0, 1, 4]
    assert result.status == 1
    assert check(folder, 'predictions = "p.run3.jsonl"').status == 0
    assert check(folder, 'predictions = "p.run3.jsonl"\nrepeats = 3').status == 2
    assert check(folder, 'predictions = "union:p.jsonl+p.run2.jsonl"').status == 1
    assert check(folder, 'predictions = "p.jsonl"\nfilter = "everywhere"').status == 1
    (folder / "p.run2.jsonl").unlink()
    assert "run 2 of its repeats" in check(folder, 'predictions = "p.jsonl"').err


def test_the_screen_the_page_and_compare_show_the_runs(folder):
    flags = ["python:varying.py:find", "--repeats", 3]
    shown = run("evaluate", "gold.jsonl", "-d", *flags, "--html", "page.html", "-o", "result.json")
    sentence = "Over 3 runs, 0 gold spans leak every time and 5 only sometimes."
    assert sentence in " ".join(shown.out.split())
    assert sentence in (folder / "page.html").read_text()
    assert leakbound.load("result.json").repeats.shown_run == 3
    write_jsonl(folder / "none.jsonl", [{"id": one["id"], "spans": []} for one in GOLD])
    assert "range of 3 runs" in run("compare", "gold.jsonl", "none.jsonl", *flags).out


def test_a_resumed_run_reuses_no_answer_of_another_repeat(folder):
    (folder / "counting.py").write_text(
        "import os\n"
        "def find(text):\n"
        "    open('calls', 'a').write('x')\n"
        "    return None if os.path.getsize('calls') == 4 else []\n"
    )
    arguments = ["a", "b"], "python:counting.py:find"
    with pytest.raises(leakbound.DetectorError):
        leakbound.detect(*arguments, repeats=3, output="out.jsonl")
    detection = leakbound.detect(*arguments, repeats=3, output="out.jsonl")
    assert (len(detection.later_runs), (folder / "calls").stat().st_size) == (2, 7)


@pytest.mark.parametrize("repeats", [0, 101, 1.5])
def test_an_unusable_number_of_repeats_is_refused(repeats):
    with pytest.raises(InputError, match="repeats"):
        leakbound.evaluate(GOLD, lambda _: [], repeats=repeats)


def test_saved_predictions_cannot_be_repeated():
    with pytest.raises(InputError, match="no detector is run"):
        leakbound.evaluate(GOLD, GOLD, repeats=2)


def test_a_later_run_does_not_overwrite_the_corpus(folder):
    corpus = write_jsonl(folder / "out.run2.jsonl", GOLD)
    assert run("detect", corpus, "-d", "patterns", "--repeats", 2, "-o", "out.jsonl").status == 2
    assert len(leakbound.read(corpus)) == 40
