"""`--name`, and the report across releases."""

import datetime
import json
from types import SimpleNamespace

import pytest
from report_cases import SCRIPT, Page
from support import document, run, write_jsonl

import leakbound
from leakbound.core.release import Release, oldest_first
from leakbound.reports.charts import drawing

SPANS = (0, 3, "PERSON"), (7, 11, "CITY")


def gold_of(documents):
    return [document(n, f"Ana in Rome, day {n}", *SPANS) for n in range(documents)]


def found(leaks, documents=40, label="PERSON"):
    """Predictions that miss the name in the first `leaks` documents."""
    spans = (0, 3, label, 0.9), (*SPANS[1], 0.9)
    return [document(n, None, *spans[n < leaks :]) for n in range(documents)]


def release(leaks, name=None, documents=40, label="PERSON", **options):
    given = gold_of(documents), found(leaks, documents, label)
    return leakbound.evaluate(*given, name=name, **options)


@pytest.fixture
def reported(tmp_path, monkeypatch):
    """Run `report` on results in the order given. Return the page's text and its charts' data."""
    specs = {}

    def collect(spec):
        specs[spec.name] = spec
        return SimpleNamespace(to_svg=str)

    monkeypatch.setattr(drawing, "panel", collect)

    def report(**results):
        for stem, result in results.items():
            result.save(tmp_path / f"{stem}.json")
        files = [tmp_path / f"{stem}.json" for stem in results]
        assert run("report", *files, "--html", tmp_path / "page.html").status == 0
        return Page(tmp_path / "page.html").text, specs

    return report


def rates_in(spec):
    return [[(rate.hits, rate.total) for _, rate in series.points] for series in spec.series]


def test_only_a_name_brings_a_date_and_it_changes_nothing_else(tmp_path):
    files = write_jsonl(tmp_path / "g.jsonl", gold_of(9)), write_jsonl(tmp_path / "p", found(2, 9))
    plain, again = (run("evaluate", *files, "--json") for _ in range(2))
    assert plain.out == again.out
    before = datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=1)
    named = run("evaluate", *files, "--name", "v2.3", "--json").json
    assert named | {"release": None} == plain.json
    assert named["release"]["name"] == "v2.3"
    assert datetime.datetime.fromisoformat(named["release"]["date"]) > before
    assert "Release v2.3, measured on 20" in run("evaluate", *files, "--name", "v2.3").out


@pytest.mark.parametrize("name", ["", " ", "a\nb", "\x1b[31m", "x" * 81, 2.3])
def test_a_name_is_one_short_line(name):
    with pytest.raises(leakbound.InputError, match="one line"):
        release(0, name)


def test_without_dates_the_last_file_is_the_newest(reported):
    text, charts = reported(v1=release(20), v2=release(10), v3=release(4))
    assert text.index("4 of 80 gold spans leak") < text.index("10 of 80") < text.index("20 of 80")
    assert "was 12.5% in v2 and is 5.0% in v3." in text
    assert list(charts["releases"].x_names) == ["v1", "v2", "v3"]
    assert rates_in(charts["releases"]) == [[(20, 80), (10, 80), (4, 80)]]
    assert rates_in(charts["releases-PERSON"]) == [[(20, 40), (10, 40), (4, 40)]]
    assert rates_in(charts["releases-CITY"]) == [[(0, 40)] * 3]
    masked, (_, rate) = release(4).overall.masked_recall, charts["releases"].series[0].points[-1]
    assert (rate.low, rate.high) == (1 - masked.high, 1 - masked.low)


def test_dates_decide_the_order_whatever_the_files_are_called(reported):
    old, middle, new = release(20, "v9"), release(10, "v10"), release(4, "v11")
    text, charts = reported(a=middle, b=new, c=old)
    assert list(charts["releases"].x_names) == ["v9", "v10", "v11"]
    assert text.index("Evaluation: v11") < text.index("4 of 80") < text.index("10 of 80")


def test_a_result_without_a_date_keeps_its_place():
    assert oldest_first([Release("b", "2026-02"), None, Release("a", "2026-01")]) == [2, 1, 0]


def test_changes_of_gold_and_of_counting_are_marked_and_break_the_line(reported):
    text, charts = reported(
        a=release(9),
        b=release(8, documents=50),
        c=release(7, documents=50, label="PER", threshold=0.5),  # only the detector differs
        d=release(6, documents=50, only="PERSON"),
        e=release(5),
    )
    marks = [(0.5, "gold changed"), (2.5, "counting changed"), (3.5, "gold and counting changed")]
    assert charts["releases"].marks == charts["releases-CITY"].marks == marks
    assert list(map(len, rates_in(charts["releases"]))) == [1, 2, 1, 1]
    assert rates_in(charts["releases-CITY"])[2] == [(None, None)]
    assert "only unset → PERSON" in text
    assert "threshold unset → 0.5" in text
    assert "so the two may not be comparable" in text


def test_an_earlier_release_keeps_its_doubts_to_itself(reported):
    gold = gold_of(40)
    doubted = leakbound.evaluate(gold, gold, floor={"recall": 0.5})
    text, _ = reported(old=doubted, new=release(3))
    assert text.index("Evaluation: old") < text.index("Doubt self-scored")


def test_checks_are_charted_by_suite_even_beside_one_without_labels(reported, tmp_path):
    write_jsonl(tmp_path / "gold.jsonl", gold_of(40))
    (tmp_path / "policy.toml").write_text(
        '[[suite]]\nname = "main"\ngold = "gold.jsonl"\npredictions = "found.jsonl"\n'
        '[[rule]]\nmetric = "masked_recall"\nat_least = 0.8\n'
    )
    for name, leaks in (("v0", 40), ("v1", 30), ("v2", 0)):
        write_jsonl(tmp_path / "found.jsonl", found(leaks))
        run("check", tmp_path / "policy.toml", "--name", name, "-o", tmp_path / name)
    stored = json.loads((tmp_path / "v0").read_text())
    del stored["release"], stored["suites"][0]["masked_recall_by_label"]
    (tmp_path / "v0").write_text(json.dumps(stored))
    text, charts = reported(
        **{name: leakbound.load(tmp_path / name) for name in ("v0", "v2", "v1")}
    )
    assert text.index("pass v2, checked on") < text.index("30 of 80")
    assert rates_in(charts["releases-main"]) == [[(40, 80), (30, 80), (0, 80)]]
    assert rates_in(charts["releases-main-PERSON"]) == [[(None, None), (30, 40), (0, 40)]]


def test_the_chart_is_drawn_with_names_as_text(tmp_path):
    for at, result in enumerate([release(9, SCRIPT), release(3, "第2版", documents=50)]):
        result.save(tmp_path / f"{at}.json")
    files = tmp_path / "0.json", tmp_path / "1.json"
    run("report", *files, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    chart = page[page.index("<svg") : page.index("</svg>")]
    assert "<script" not in page
    assert all(words in chart for words in ("&lt;script", "第2版", "gold changed", "20%"))
