"""A failing suite still does not pass after the rewrites and slips that people make.

Each suite fails narrowly, in one way that a careless reader would lose: one domain, one label,
the weights, or partial masks. Every slip may give a failure, a doubt or an error, but no pass.
"""

import copy
import csv
import json
import random
import unicodedata

import pytest
from support import document, run, write_jsonl

DOMAIN, LABEL = "médical", "PRÉNOM"
SIZE, BAD = 200, 8
RULES = {
    "domain": f'metric = "masked_recall"\nat_least = 0.85\nwhere = {{ domain = "{DOMAIN}" }}',
    "claim": 'metric = "masked_recall"\nat_least = 0.85\n[claims]\nlabels = ["CITY"]',
    "label": 'metric = "masked_recall"\nat_least = 0.85\nby = ["label"]',
    "weights": 'metric = "masked_recall"\nat_least = 0.85',
    "one leak": f'no_leaks = ["{LABEL}"]',
}


def failing_suite(kind):
    """The first documents leak. Without them, or pooled with the rest, the rule would pass."""
    gold, found = [], []
    bad = {"domain": 30, "claim": 30, "label": BAD, "weights": BAD, "one leak": 1}[kind]
    size = 2 * SIZE if kind == "claim" else SIZE
    for n in range(size):
        spans = [(0, 7, LABEL), (14, 20, "CITY")]
        spans += [(21, 25, "ZIP")] if kind == "label" and n < bad else []
        meta = {"domain": DOMAIN if n < 80 else "tax"}
        meta |= {"sample_weight": 500 if n < bad else 1} if kind == "weights" else {}
        gold.append(document(f"d{n}", f"Ana Roe is in Tarnby 2770, case {n}.", *spans, **meta))
        leaky = spans[:2] if kind == "label" else [(0, 3, LABEL)]
        found.append(document(f"d{n}", None, *(leaky if n < bad else spans)))
    return gold, found


def respelt(rng, value):
    if not isinstance(value, str):
        return rng.choice([float(value), str(value), f"{float(value)} "])
    nfd = unicodedata.normalize("NFD", value)
    return rng.choice([value.upper(), value.title(), value.lower(), f"{value} ", f" {value}", nfd])


def some(rng, records):
    """One record, a few, or all of the first thirty, among which are those that leak."""
    return rng.choice([[rng.choice(records)], rng.sample(records, 9), records[:30]])


def respell_meta(rng, gold, found):
    seed = rng.random()
    for one in some(rng, gold):
        one["meta"] = {k: respelt(random.Random(seed), v) for k, v in one["meta"].items()}


def respell_labels(rng, gold, found):
    for one in some(rng, rng.choice([gold, found])):
        for span in one["spans"]:
            span["label"] = respelt(rng, span["label"])


def repeat_spans(rng, gold, found):
    for one in rng.choice([gold, found])[30:]:
        one["spans"] *= 3


def repeat_easy_documents(rng, gold, found):
    first, times = rng.randrange(30, 60), rng.choice([2, 12])
    for side in (gold, found):
        easy = side[first : first + 40]
        side += [
            copy.deepcopy(one) | {"id": f"{one['id']}-{n}"} for n in range(times) for one in easy
        ]


def repeat_a_record(rng, gold, found):
    side = rng.choice([gold, found])
    side.append(copy.deepcopy(rng.choice(side)))


def add_keys(rng, gold, found):
    key = rng.choice(["note", "gold", "entities", "labels", "ground_truth", "annotations"])
    for own, one in zip(gold, found, strict=False):
        one[key] = "checked" if key == "note" else copy.deepcopy(own["spans"])


def score_the_gold(rng, gold, found):
    found[:] = gold


def lose_a_prediction(rng, gold, found):
    del found[0]


def mask_everything(rng, gold, found):
    for one in found:
        one["spans"] = [{"start": 0, "end": 33, "label": LABEL}]


def spoil_one_cell(rng, gold, found):
    one = rng.choice(rng.choice([gold, found])[30:])
    cells = rng.choice([one.get("meta"), *one["spans"]]) or one["spans"][0]
    cells[rng.choice(list(cells))] = rng.choice([None, "", "n/a", -1])


SLIPS = [
    *(respell_meta, respell_labels, repeat_spans, repeat_easy_documents, repeat_a_record),
    *(add_keys, score_the_gold, lose_a_prediction, mask_everything, spoil_one_cell),
]


def save(rng, stem, records, suffix):
    """In any order. A CSV file has a row for each span, and one of its cells may be respelt."""
    path, records = stem.with_suffix(suffix), rng.sample(records, len(records))
    if suffix == ".jsonl":
        return write_jsonl(path, records)
    if suffix == ".json":
        path.write_text(json.dumps(records, indent=1))
        return path
    rows = [
        {"id": one["id"], "text": one["text"], **span, **one["meta"]}
        for one in records
        for span in one["spans"]
    ]
    row = rng.choice(rows)
    row.update({key: respelt(rng, row[key]) for key in ("domain",) if row[key]})
    with path.open("w", encoding=rng.choice(["utf-8", "utf-8-sig"]), newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def status(folder, kind, slips, rng, suffix=".jsonl"):
    gold, found = failing_suite(kind)
    for slip in slips:
        slip(rng, gold, found)
    gold_file = save(rng, folder / "gold", gold, suffix)
    found_file = gold_file if found == gold else save(rng, folder / "found", found, ".jsonl")
    suite = f'[[suite]]\nname = "s"\ngold = "{gold_file.name}"\npredictions = "{found_file.name}"'
    (folder / "policy.toml").write_text(f"{suite}\n[[rule]]\n{RULES[kind]}\n", encoding="utf-8")
    return run("check", folder / "policy.toml", "--json").status


@pytest.mark.parametrize("kind", RULES)
def test_each_suite_fails_only_for_its_leaks(tmp_path, kind):
    def mend(rng, gold, found):
        del gold[:30], found[:30]

    assert status(tmp_path, kind, [], random.Random(0)) == 1
    assert status(tmp_path, kind, [mend], random.Random(0)) == 0


@pytest.mark.parametrize("kind", RULES)
@pytest.mark.parametrize("slip", SLIPS, ids=lambda slip: slip.__name__)
def test_no_slip_turns_a_failure_into_a_pass(tmp_path, kind, slip):
    for seed in range(3):
        rng = random.Random(f"{kind} {slip.__name__} {seed}")
        others = rng.sample([respell_meta, respell_labels, repeat_spans], seed)
        suffix = rng.choice([".jsonl", ".json", ".csv"])
        assert status(tmp_path, kind, [*others, slip], rng, suffix) in (1, 2, 3), (seed, suffix)
