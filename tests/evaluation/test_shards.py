"""Shards read in parallel give the very result, or the very error, of reading them in turn."""

import naive
import pytest
from distributed import LocalCluster
from support import document, run, write_jsonl

from leakbound.formats.corpus import shards
from leakbound.inputs import load, predictions


@pytest.fixture
def corpus(tmp_path):
    gold, predictions = naive.random_corpus(2, size=59)
    for name, records in (("gold", gold), ("found", predictions)):
        write_jsonl(tmp_path / f"{name}.jsonl", records)
        (tmp_path / name).mkdir()
        for part in range(4):
            write_jsonl(tmp_path / name / f"{part}.jsonl", records[15 * part : 15 * part + 15])
    return tmp_path


@pytest.fixture
def in_parallel(monkeypatch):
    """Makes any folder worth spreading, and lists the inputs that were read in turn after all."""
    in_turn = []

    def noting(read):
        return lambda given, *rest: in_turn.append(given) or read(given, *rest)

    def start():
        monkeypatch.setattr(shards, "_LEAST_BYTES", 0)
        monkeypatch.setattr(shards, "_LEAST_BYTES_A_SHARD", 0)
        for module, name in ((load, "read_gold"), (predictions, "read_predictions")):
            monkeypatch.setattr(module, name, noting(getattr(module, name)))
        return in_turn

    return start


def evaluate(folder, gold="gold", predictions="found", *options):
    return run(
        "evaluate", folder / gold, folder / predictions, "--by", "domain,script", "--json", *options
    )


def test_a_folder_or_a_glob_on_several_cores_gives_the_result_of_one_file(corpus, in_parallel):
    whole, one_by_one = evaluate(corpus, "gold.jsonl", "found.jsonl"), evaluate(corpus)
    in_turn = in_parallel()
    assert evaluate(corpus, "gold", "found", "--workers", "2") == one_by_one
    assert evaluate(corpus, "gold/*.jsonl", "found/?.jsonl") == one_by_one
    assert not in_turn
    assert one_by_one.json | {"inputs": None} == whole.json | {"inputs": None}


def test_a_dask_cluster_gives_the_same_result(corpus, in_parallel):
    one_by_one = evaluate(corpus)
    in_turn = in_parallel()
    with LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=corpus / "dask",
    ) as cluster:
        assert (
            evaluate(corpus, "gold", "found", "--scheduler", cluster.scheduler_address)
            == one_by_one
        )
    assert not in_turn


@pytest.mark.parametrize(
    ("side", "records"),
    [
        ("gold", [document("d3", "again"), document("new", "x")]),
        ("gold", [document("new", "x"), document("newer", "x")]),
        ("gold", [document("new", "x", (0, 9, "PERSON"))]),
        ("found", [document("d3", None)]),
        ("found", [document("unknown", None)]),
    ],
)
def test_a_fault_in_a_shard_is_reported_as_ever(corpus, in_parallel, side, records):
    write_jsonl(corpus / side / "9.jsonl", records)
    one_by_one = evaluate(corpus)
    in_parallel()
    assert one_by_one.status == 2
    assert evaluate(corpus) == one_by_one


def test_a_span_past_its_gold_text_is_found_across_shards(corpus, in_parallel):
    write_jsonl(corpus / "gold/9.jsonl", [document("new", "x"), document("newer", "x")])
    write_jsonl(
        corpus / "found/9.jsonl", [document("new", None, (0, 2, "X")), document("newer", None)]
    )
    in_parallel()
    assert "9.jsonl:1: span 0-2 ends past" in evaluate(corpus).err


def test_a_glob_that_matches_nothing_is_an_error(corpus):
    assert "no file matches" in evaluate(corpus, "gold/*.json").err
