"""`union:A+B`, of detectors, of saved predictions, and of both."""

import json
import random

import pytest
from support import CANARY, document, run, shared, write_jsonl

import leakbound
from leakbound import DetectorError, InputError

NAMES = "python:toy_detectors:names"
TEXT = "Ana Roe wrote from ana@example.org today"
GOLD = [document(str(n), TEXT, (0, 7, "PERSON"), (19, 34, "EMAIL_ADDRESS")) for n in range(4)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "gold.jsonl", GOLD)
    write_jsonl(
        tmp_path / "a.jsonl", [{"id": one["id"], "spans": one["spans"][:1]} for one in GOLD]
    )
    write_jsonl(tmp_path / "b+c.jsonl", [{"id": one["id"], "spans": one["spans"]} for one in GOLD])
    return tmp_path


def test_a_union_of_files_scores_as_one_file_of_all_their_spans(tmp_path):
    rng = random.Random(3)

    def documents(labels, text=None):
        def span():
            start = rng.randrange(12)
            return (
                start,
                start + rng.randint(1, 2),
                rng.choice(labels),
                rng.choice([0.2, 0.8, None]),
            )

        return [
            document(str(n), text, *(span() for _ in range(rng.randrange(5)))) for n in range(60)
        ]

    gold = documents(["PERSON", "CITY"], "abcdefghijklmn")
    a, b = documents(["PERSON", "LOC"]), documents(["CITY", "PERSON"])
    both = [{"id": x["id"], "spans": x["spans"] + y["spans"]} for x, y in zip(a, b, strict=True)]
    files = write_jsonl(tmp_path / "a.jsonl", a), write_jsonl(tmp_path / "b.jsonl", b[::-1])
    for options in (
        {},
        {"threshold": 0.5},
        {"filter": lambda _, spans: [s for s in spans if s.start]},
    ):
        result = leakbound.evaluate(gold, "union:{}+{}".format(*files), **options)
        assert result.labels == leakbound.evaluate(gold, both, **options).labels
        assert str(tmp_path) not in result.to_json()


def test_detectors_files_and_a_mixture_give_the_same_figures(folder):
    spec = f"union:patterns+{NAMES}"
    detection = leakbound.detect(GOLD, spec, output="both.jsonl", language="en", window=500)
    first, second = detection.identity["members"]
    assert (first["phone_regions"] != [], second["window"]) == (True, 500)
    leakbound.detect(GOLD, "patterns", output="p.jsonl")
    leakbound.detect(GOLD, NAMES, output="n.jsonl")
    expected = leakbound.evaluate(GOLD, "both.jsonl").overall
    assert expected.masked_recall.value == 1
    assert leakbound.evaluate(GOLD, "union:p.jsonl+n.jsonl").overall == expected
    assert leakbound.evaluate(GOLD, detector="union:patterns+n.jsonl").overall == expected
    saved = leakbound.evaluate(GOLD, "union:p.jsonl+n.jsonl").inputs["predictions"]
    costs = [json.loads((folder / f"{n}.jsonl.identity.json").read_text())["cost"] for n in "pn"]
    total = sum(cost["latency_median_ms"] for cost in costs)
    assert saved["cost"]["latency_median_ms"] == pytest.approx(total, rel=1e-3)


def test_a_document_fails_if_any_member_fails_on_it_and_only_that_member_runs_again(folder):
    (folder / "flaky.py").write_text(
        "import os\n"
        "def find(text):\n"
        "    open('calls', 'a').write('x')\n"
        "    return None if text == 'b' and not os.path.exists('mended') else []\n"
        "def other(text):\n"
        "    open('calls', 'a').write('y')\n"
        "    return []\n"
    )
    spec = "union:python:flaky.py:other+python:flaky.py:find"
    with pytest.raises(DetectorError, match=r"flaky.py:find\)") as caught:
        leakbound.detect(["a", "b"], spec, output="out.jsonl")
    assert list(caught.value.detection.failures) == ["1"]
    (folder / "mended").touch()
    assert len(leakbound.detect(["a", "b"], spec, output="out.jsonl")) == 2
    assert (folder / "calls").read_text() == "yyxxx"


def test_compare_says_what_the_second_one_is_worth(folder):
    shown = run("compare", "gold.jsonl", "a.jsonl", "union:a.jsonl+b+c.jsonl")
    assert "a+b+c stops 4 of a's 4 leaks; over-masking goes" in " ".join(shown.out.split())
    named = run("compare", "gold.jsonl", "a.jsonl", "both=union:a.jsonl+patterns", "--json").json
    assert [one["name"] for one in named["runs"]] == ["a", "both"]


def test_a_policy_takes_a_union_and_the_gold_among_its_parts_is_in_doubt(folder):
    for part, status in (("b+c.jsonl", 0), ("gold.jsonl", 3)):
        suite = f'name = "s"\ngold = "gold.jsonl"\npredictions = "union:a.jsonl+{part}"'
        (folder / "policy.toml").write_text(f'[[suite]]\n{suite}\n[[rule]]\nno_leaks = ["PERSON"]')
        assert run("check", "policy.toml").status == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "gold.jsonl", "union:a.jsonl"], "from 2 to 16"),
        (["evaluate", "gold.jsonl", "union:a.jsonl+typo.jsonl"], '"typo.jsonl" in the union'),
        (["evaluate", "gold.jsonl", "union:a.jsonl+patterns"], "--detector"),
        (["evaluate", "gold.jsonl", "union:a.jsonl+b+c.jsonl", "-o", "a.jsonl"], "a.jsonl"),
        (["evaluate", "gold.jsonl", "-d", f"union:command:absent --key a+{CANARY}"], "part 2"),
        (["detect", "gold.jsonl", "-d", "union:patterns+a.jsonl"], "must be a detector"),
        (["detect", "gold.jsonl", "-d", f"union:patterns+{NAMES}", "--device", "cpu"], "--device"),
    ],
)
def test_a_union_that_cannot_be_used_is_refused(folder, arguments, message):
    result = run(*arguments)
    assert (result.status, message in result.err, CANARY in result.err) == (2, True, False)


def test_a_part_that_lacks_a_document_is_refused(folder):
    write_jsonl(folder / "short.jsonl", [{"id": "0", "spans": []}])
    with pytest.raises(InputError, match=r"short\.jsonl: there is no record"):
        leakbound.evaluate(GOLD, "union:a.jsonl+short.jsonl")


def test_presidio_and_bert_together_leak_less_than_either():
    folder = shared("presidio-synth")
    files = [folder / "analyzer.jsonl", folder / "bert-fp32.jsonl"]
    union = "union:{}+{}".format(*files)
    masked = [
        leakbound.evaluate(folder / "gold.json", one).overall.masked_recall.hits
        for one in (*files, union)
    ]
    assert masked[2] > max(masked[:2])


def test_init_keeps_a_unions_paths_right_and_no_password(folder):
    (folder / "ci").mkdir()
    sources = ["--gold", "gold.jsonl", "--predictions", "union:a.jsonl+b+c.jsonl"]
    assert run("init", "ci/policy.toml", *sources).status == 0
    assert run("check", "ci/policy.toml").status == 3
    secret = f"http://user:{CANARY}@service.invalid"
    for flags in (["-d", f"union:patterns+{secret}"], ["-d", "llm:tiny", "--endpoint", secret]):
        assert "holds a password" in run("init", "other.toml", *flags).err
