"""Shards counted where they are read give the very bytes that gathering their spans gives."""

import importlib
import random

import naive
import pytest
from distributed import LocalCluster
from support import document, run, write_jsonl

import leakbound
from leakbound.formats.corpus import shards

api = importlib.import_module("leakbound.api.evaluate")

SEEDS = 40
OPTIONS = [
    [["--match", "exact"], ["--iou", "0.5"]],
    [["--by", "domain"], ["--by", "domain,label"], ["--by", "shape", "--by", "document_length"]],
    [["--by", "span_length"]],
    [["--ignore-labels"], ["--labels", "as-is"]],
    [["--only", naive.GOLD_LABELS[0]], ["--only", ",".join(naive.GOLD_LABELS[1:])]],
    [["--threshold", "0.5"]],
    [["--beta", "2"], ["--interval", "wilson"], ["--confidence", "0.8"]],
    [["--floor", "recall=0.95"], ["--floor", "f1=0.5", "--ceiling", "over_masking=0.9"]],
]


def write_shards(folder, gold, predictions, cuts):
    for name in ("gold", "found"):
        (folder / name).mkdir()
    for part, (start, stop) in enumerate(zip([0, *cuts], [*cuts, len(gold)], strict=True)):
        ids = {one["id"] for one in gold[start:stop]}
        write_jsonl(folder / f"gold/{part}.jsonl", gold[start:stop])
        write_jsonl(folder / f"found/{part}.jsonl", [p for p in predictions if p["id"] in ids])


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """Checks that both ways print the same. Returns that, and whether the workers counted."""
    monkeypatch.setattr(shards, "_LEAST_BYTES", 0)
    monkeypatch.setattr(shards, "_LEAST_BYTES_A_SHARD", 0)

    def compare(*options, on=("--workers", "1")):
        command = "evaluate", tmp_path / "gold", tmp_path / "found", "--json", *options
        loads, load = [], api.load_inputs
        with monkeypatch.context() as patch:
            patch.setattr(api, "load_inputs", lambda *given: loads.append(1) or load(*given))
            by_shard = run(*command, *on)
            was_counted_apart = not loads
            patch.setattr(api, "evaluate_by_shard", lambda *given: None)
            assert by_shard == run(*command, "--workers", "1")
        return by_shard, was_counted_apart

    return compare


def notes(number, predicted=(0, 3), **meta):
    ids = [f"d{at}" for at in range(number)]
    gold = [document(name, f"Ann wrote {name}", (0, 3, "PERSON"), **meta) for name in ids]
    return gold, [document(name, None, (*predicted, "PERSON")) for name in ids]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_shards_and_options_give_the_same_bytes(tmp_path, both_ways, seed):
    rng = random.Random(seed)
    gold, predictions = naive.random_corpus(seed, size=rng.choice([8, 30, 80]))
    rng.shuffle(gold)
    if seed % 2:  # then the commonest spelling differs from shard to shard
        for span in (span for one in [*gold, *predictions] for span in one["spans"]):
            span["label"] = rng.choice([str.upper, str.lower])(span["label"])
        for one in gold:
            one["meta"]["domain"] = rng.choice([str.upper, str.lower])(one["meta"]["domain"])
    cuts = sorted(rng.sample(range(2, len(gold) - 1, 2), rng.randint(1, 3)))
    write_shards(tmp_path, gold, predictions, cuts)
    options = [word for group in OPTIONS if rng.random() < 0.4 for word in rng.choice(group)]
    result, was_counted_apart = both_ways(*options)
    # A doubt looks at the spans if a floor passes on copies, or if both sides have equally many.
    gold_spans, predicted = (sum(len(one["spans"]) for one in side) for side in (gold, predictions))
    may_doubt = "f1=0.5" in options or ("--floor" in options and gold_spans == predicted)
    assert was_counted_apart or may_doubt or result.status == 2


def test_labels_that_a_shard_lacks_and_a_label_file_need_no_gathering(tmp_path, both_ways):
    gold, predictions = notes(12)
    gold[10]["spans"].append({"start": 4, "end": 9, "label": "CITY"})
    gold[5]["spans"].append({"start": 4, "end": 9, "label": "TOWN"})
    predictions[1]["spans"].append({"start": 4, "end": 9, "label": "LOCATION"})
    write_shards(tmp_path, gold, predictions, [3, 6, 9])
    (tmp_path / "labels.toml").write_text('[map]\nTOWN = "CITY"\n')
    assert both_ways()[1]
    result, was_counted_apart = both_ways("--labels", tmp_path / "labels.toml")
    assert was_counted_apart
    assert result.json["labels"]["CITY"]["recall"]["total"] == 2


def test_a_hint_on_offsets_draws_on_every_opening_shard(tmp_path, both_ways):
    write_shards(tmp_path, *notes(30, predicted=(0, 2)), [10, 20])
    result, was_counted_apart = both_ways()
    assert was_counted_apart
    assert any("30 of 30 spans" in notice for notice in result.json["notices"])


def test_a_floor_passes_and_a_doubt_withholds_it(tmp_path, both_ways):
    gold, predictions = notes(40, predicted=(0, 11))
    predictions[0]["spans"] = []
    write_shards(tmp_path, gold, predictions, [20])
    result, was_counted_apart = both_ways("--floor", "recall=0.5")
    assert was_counted_apart
    assert [doubt["code"] for doubt in result.json["doubts"]] == ["masks-most-text"]
    result, was_counted_apart = both_ways("--floor", "recall=0.5", "--accept", "masks-most-text")
    assert (result.json["verdict"], was_counted_apart) == ("pass", True)


def test_copies_across_shards_are_still_doubted(tmp_path, both_ways):
    gold, predictions = notes(40)
    write_shards(tmp_path, [one | {"text": "Ann wrote"} for one in gold], predictions, [20])
    result, _ = both_ways("--floor", "recall=0.8")
    assert [doubt["code"] for doubt in result.json["doubts"]] == ["duplicate-texts"]


def test_flawless_predictions_are_still_noticed(tmp_path, both_ways):
    write_shards(tmp_path, *notes(60), [20])
    result, _ = both_ways("--floor", "recall=0.8")
    assert any("equal the gold in every one of 60" in one for one in result.json["notices"])


@pytest.mark.parametrize(
    "options",
    [
        ["--cluster", "patient"],
        ["--person", "patient"],
        ["--interval", "bootstrap"],
        ["--by", "script"],
        ["--by", "nothing"],
        ["--only", "NOTHING"],
    ],
)
def test_options_that_need_every_span_or_are_wrong_gather_them(tmp_path, both_ways, options):
    write_shards(tmp_path, *naive.random_corpus(1), [10])
    assert not both_ways(*options)[1]


@pytest.mark.parametrize(
    "change",
    [
        lambda gold, found: gold[7].update(id="d0") or found[7].update(id="d0"),
        lambda gold, found: found.pop(),
        lambda gold, found: found[7]["spans"][0].update(end=99),
        lambda gold, found: gold[7].update(unread=[[4, 9]]),
        lambda gold, found: [one["meta"].update(sample_weight=2) for one in gold[5:]],
    ],
    ids=["repeated id", "missing record", "long span", "unread text", "weights by shard"],
)
def test_what_one_shard_cannot_settle_gathers_the_spans(tmp_path, both_ways, change):
    gold, predictions = notes(10, sample_weight=1)
    change(gold, predictions)
    write_shards(tmp_path, gold, predictions, [5])
    assert not both_ways()[1]


def test_shards_that_do_not_line_up_are_gathered(tmp_path, both_ways):
    write_shards(tmp_path, *notes(10), [5])
    (tmp_path / "found/0.jsonl").rename(tmp_path / "found/2.jsonl")
    result, was_counted_apart = both_ways()
    assert (result.status, was_counted_apart) == (0, False)


def test_other_processes_and_a_dask_cluster_count_alike(tmp_path, both_ways):
    write_shards(tmp_path, *naive.random_corpus(3, size=60), [4, 20, 40])
    assert both_ways("--by", "domain", on=("--workers", "2"))[1]
    with LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path / "dask",
    ) as cluster:
        assert both_ways("--by", "domain", on=("--scheduler", cluster.scheduler_address))[1]


def test_errors_are_listed_from_the_shards_unless_they_have_changed(
    tmp_path, both_ways, monkeypatch
):
    gold, predictions = naive.random_corpus(4)
    write_shards(tmp_path, gold, predictions, [10])
    monkeypatch.chdir(tmp_path)
    first, second = (leakbound.evaluate("gold", "found", workers=1) for _ in range(2))
    expected = leakbound.errors("gold", "found", workers=1)
    monkeypatch.chdir(tmp_path / "gold")
    assert first.errors() == expected
    with (tmp_path / "found/0.jsonl").open("a") as file:
        file.write("\n")
    with pytest.raises(leakbound.InputError, match="changed since they were evaluated"):
        second.errors()
