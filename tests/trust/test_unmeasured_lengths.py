"""Text in documents far longer than any in the gold counts as unmeasured."""

import json

import pytest
from support import document, run, write_jsonl

import leakbound

SHORT, LONG = 20, 1000
GOLD = [
    document(f"d{n}", f"Ana {n}".ljust(SHORT, "."), (0, 3, "PERSON"), domain="ab"[n % 2])
    for n in range(200)
]
FOUND = [document(one["id"], None, (0, 3, "PERSON", 0.9)) for one in GOLD]
# A fifth of its text is in one long document. Another is exactly twice as long, which is measured.
POPULATION = [
    *({"id": one["id"], "text": one["text"], "meta": one["meta"]} for one in GOLD[:198]),
    {"id": "twice", "text": "x" * 2 * SHORT, "meta": {"domain": "a"}},
    {"id": "long", "text": "x" * LONG, "meta": {"domain": "a"}},
]
FLOOR = {"masked_recall": 0.9}


def test_the_unmeasured_share_widens_intervals_on_spans_but_not_on_documents():
    plain = leakbound.evaluate(GOLD, FOUND, floor=FLOOR)
    result = leakbound.evaluate(GOLD, FOUND, floor=FLOOR, population=POPULATION)
    assert (plain.verdict, result.verdict) == ("pass", "insufficient")
    for metric in ("masked_recall", "precision", "over_masking"):
        before, after = plain.overall[metric], result.overall[metric]
        assert after.value == before.value
        assert (after.low, after.high) == pytest.approx((before.low * 0.8, before.high * 0.8 + 0.2))
    assert result.overall.document_recall == plain.overall.document_recall
    assert "unmeasured=0.2" in result.signature
    assert "unmeasured" not in plain.signature
    assert "20.0% of the population's text" in " ".join(result.notices)
    assert "longer ones are unmeasured" in " ".join(str(result).split())


def test_a_slice_has_its_own_share_where_the_population_has_the_field():
    plain = leakbound.evaluate(GOLD, FOUND, by="domain").slices[0].overall.recall.low
    a, b = leakbound.evaluate(GOLD, FOUND, by="domain", population=POPULATION).slices
    assert a.overall.recall.low == pytest.approx(plain * (1 - LONG / (LONG + 101 * SHORT)))
    assert b.overall.recall.low == plain
    bare = [{"text": one["text"]} for one in POPULATION]
    _, b = leakbound.evaluate(GOLD, FOUND, by="domain", population=bare).slices
    assert b.overall.recall.low == pytest.approx(plain * 0.8)


def test_no_other_command_certifies_what_evaluate_cannot():
    given = {"floor": FLOOR, "population": POPULATION}
    assert leakbound.threshold(GOLD, FOUND, floor=FLOOR).verdict == "pass"
    assert leakbound.threshold(GOLD, FOUND, **given).verdict == "insufficient"
    assert leakbound.curve(GOLD, FOUND, floor=FLOOR).verdict == "pass"
    assert leakbound.curve(GOLD, FOUND, **given).verdict == "insufficient"
    assert leakbound.plan(GOLD, FOUND, **given).pilot.verdict == "insufficient"
    worse = [one | {"spans": []} for one in FOUND[:30]] + FOUND[30:]
    assert leakbound.compare(GOLD, worse, FOUND).overall["recall"].verdict == "better"
    change = leakbound.compare(GOLD, worse, FOUND, population=POPULATION).overall["recall"]
    assert change.verdict == "not distinguishable"
    assert change.difference.low < 0


def test_a_drawn_sample_knows_its_share_whichever_documents_come_back(tmp_path):
    labelled = [*GOLD[:198], *(one | {"spans": []} for one in POPULATION[198:])]
    leakbound.sample(labelled, 200, output=tmp_path / "drawn.jsonl")
    drawn = list(map(json.loads, (tmp_path / "drawn.jsonl").read_text().splitlines()))
    found = [{"id": one["id"], "spans": one["spans"]} for one in drawn]
    assert "unmeasured" not in leakbound.evaluate(drawn, found).signature

    def share(*left_out, forget=False):
        kept = [one for one in drawn if one["id"] not in left_out]
        if forget:  # as an earlier release drew it
            kept = [one | {"meta": one["meta"] | {"sample_unmeasured": None}} for one in kept]
        own = [one for one in found if one["id"] not in left_out]
        return leakbound.evaluate(kept, own).settings.options.get("unmeasured")

    assert share("long") == share("long", "twice") == 0.2
    assert share("long", forget=True) is None


def test_a_suite_takes_a_population_and_locks_it(tmp_path):
    for name, records in (("gold", GOLD), ("found", FOUND), ("all", POPULATION)):
        write_jsonl(tmp_path / f"{name}.jsonl", records)
    policy = tmp_path / "policy.toml"

    def check(line):
        suite = f'[[suite]]\nname = "s"\ngold = "gold.jsonl"\npredictions = "found.jsonl"\n{line}'
        policy.write_text(f'{suite}\n[[rule]]\nmetric = "masked_recall"\nat_least = 0.9\n')
        return leakbound.check(policy)

    assert check("").verdict == "pass"
    assert run("lock", policy).status == 0
    added = check('population = "all.jsonl"')
    assert added.verdict == "insufficient"
    assert added.inputs["lock"]["changed"]
    assert run("lock", policy, "--force").status == 0
    assert not check('population = "all.jsonl"').inputs["lock"]["changed"]
    assert check("").inputs["lock"]["changed"]
    write_jsonl(tmp_path / "all.jsonl", POPULATION[:-1])
    assert check('population = "all.jsonl"').inputs["lock"]["changed"]


def test_a_population_that_cannot_be_read_is_an_error(tmp_path):
    gold, found = (write_jsonl(tmp_path / f"{n}.jsonl", one) for n, one in enumerate((GOLD, FOUND)))
    (tmp_path / "empty.jsonl").touch()
    for name in ("absent.jsonl", "empty.jsonl", "1.jsonl"):
        done = run("evaluate", gold, found, "--population", tmp_path / name)
        assert done.status == 2
        assert name in done.err.replace("\n", "")
