"""What raises a doubt, what does not, and that every output agrees on one."""

import gzip
import json
import zipfile
from xml.etree import ElementTree

import polars
import pytest
from msgspec.structs import replace
from support import CANARY, document, run, shared, write_jsonl

import leakbound

NAME = (0, 7, "PERSON")
FLOOR = {"masked_recall": 0.9}
SUITE = '[[suite]]\nname = "notes"\ngold = "gold.jsonl"\npredictions = "found.jsonl"\n'
RULE = '[[rule]]\nmetric = "masked_recall"\nat_least = 0.9\n'


def text(number):
    return f"Ana Roe rang {CANARY} about case {number:03}."


def corpus(texts=range(80), found=(NAME,), **meta):
    """Each document has one name, and the detector gives `found` in each."""
    gold = [
        document(n, text(one), NAME, **{field: values[n] for field, values in meta.items()})
        for n, one in enumerate(texts)
    ]
    return gold, [document(n, None, *found) for n in range(len(gold))]


def write(folder, policy=SUITE + RULE, inputs=None):
    gold, found = inputs or corpus()
    write_jsonl(folder / "gold.jsonl", gold)
    write_jsonl(folder / "found.jsonl", found)
    (folder / "policy.toml").write_text(policy)
    return folder / "policy.toml"


def outcome(result):
    return result.verdict, *(doubt.code for doubt in result.doubts)


def said(output):
    return " ".join(str(output).split())


COPIES = corpus([0] * 80)
EVERYTHING = (0, len(text(0)), "PERSON")


def test_the_same_list_frame_or_bytes_is_the_gold_itself(tmp_path):
    gold, _ = corpus()
    frame = polars.DataFrame(gold)
    twins = [write_jsonl(tmp_path / name, gold) for name in ("a.jsonl", "b.jsonl")]
    for pair in ((gold, gold), (frame, frame), twins):
        assert outcome(leakbound.evaluate(*pair, floor=FLOOR)) == ("insufficient", "self-scored")


def test_a_file_is_the_gold_itself_after_it_was_read(tmp_path):
    write(tmp_path)
    path = tmp_path / "gold.jsonl"
    for sides in ((path, leakbound.read(path)), (leakbound.read(path), str(path))):
        assert outcome(leakbound.evaluate(*sides, floor=FLOOR)) == ("insufficient", "self-scored")
    found = leakbound.read(tmp_path / "found.jsonl")
    assert outcome(leakbound.evaluate(leakbound.read(path), found, floor=FLOOR)) == ("pass",)


@pytest.mark.parametrize("key", ["output", "response"])
def test_a_copy_of_the_gold_is_not_scored_in_place_of_the_reply_beside_it(key):
    gold = [{"id": n, "text": text(n), "spans": [NAME]} for n in range(80)]
    with pytest.raises(leakbound.InputError, match=f'both "spans" and "{key}" hold spans'):
        leakbound.evaluate(gold, [one | {key: {"entities": []}} for one in gold])
    assert leakbound.evaluate(gold, [one | {key: {"entities": [NAME]}} for one in gold])


def test_unread_text_does_not_hide_that_the_gold_is_scored_against_itself(tmp_path):
    gold = [document(n, text(n), NAME, (8, 12, "VERB")) | {"unread": [[8, 12]]} for n in range(80)]
    file = write_jsonl(tmp_path / "gold.jsonl", gold)
    assert outcome(leakbound.evaluate(file, file, floor=FLOOR)) == ("insufficient", "self-scored")


def test_a_filter_does_not_turn_the_gold_into_predictions():
    gold, _ = corpus()
    gold[0]["spans"].append({"start": 8, "end": 12, "label": "VERB"})

    def names_only(text, spans):
        return [span for span in spans if span.label == "PERSON"]

    result = leakbound.evaluate(gold, gold, floor=FLOOR, filter=names_only)
    assert outcome(result) == ("insufficient", "self-scored")


@pytest.mark.parametrize(("size", "is_noted"), [(40, False), (80, True)])
def test_a_separate_flawless_file_passes_with_a_notice_if_it_is_large(size, is_noted):
    result = leakbound.evaluate(*corpus(range(size)), floor=FLOOR)
    assert outcome(result) == ("pass",)
    assert any("equal the gold" in notice for notice in result.notices) == is_noted


def export(seconds, edited=()):
    """Label Studio tasks whose pre-label was kept. In `edited`, a second span was added."""
    tasks = []
    for n in range(60):
        kept = {"type": "labels", "value": {"start": 0, "end": 7, "labels": ["PERSON"]}}
        added = {"type": "labels", "value": {"start": 8, "end": 12, "labels": ["PERSON"]}}
        results = [kept | {"origin": "prediction"}]
        results += [added | {"origin": "manual"}] if n in edited else []
        work = {"completed_by": 1, "parent_prediction": 1, "lead_time": seconds, "result": results}
        tasks.append({"id": n, "data": {"text": text(n)}, "annotations": [work]})
    return tasks


@pytest.mark.parametrize(
    ("seconds", "edited", "found", "doubts", "notice"),
    [
        (1.0, (), [NAME], ["unread-prelabels"], None),
        (1.0, (7,), [NAME], ["unread-prelabels"], None),
        (30.0, (), [NAME], [], "with nothing added or changed"),
        (None, (), [NAME], [], "with nothing added or changed"),
        (1.0, range(50), [NAME], [], "too quickly"),
        (1.0, (), [(0, 12, "PERSON")], [], "too quickly"),  # another detector
        (30.0, range(50), [NAME], [], None),
    ],
)
def test_prelabels_are_doubted_if_they_are_this_detectors_unchanged_and_unread(
    tmp_path, seconds, edited, found, doubts, notice
):
    (tmp_path / "export.json").write_text(json.dumps(export(seconds, edited)))
    predictions = [document(n, None, *found) for n in range(60)]
    result = leakbound.evaluate(tmp_path / "export.json", predictions, floor={"recall": 0.3})
    assert outcome(result) == ("insufficient" if doubts else "pass", *doubts)
    noted = [one for one in result.notices if "pre-labels" in one]
    assert notice in noted[0] if notice else not noted


@pytest.mark.parametrize("function", [leakbound.evaluate, leakbound.threshold])
def test_prelabels_are_this_detectors_at_whichever_threshold_they_were_made(function):
    found = [document(n, None, (*NAME, 0.9), (8, 12, "PERSON", 0.1)) for n in range(60)]
    assert outcome(function(export(1.0), found, floor=FLOOR))[1:] == ("unread-prelabels",)


def test_prelabels_are_still_doubted_after_the_export_was_read():
    found = [document(n, None, NAME) for n in range(60)]
    result = leakbound.evaluate(leakbound.read(export(1.0)), found, floor=FLOOR)
    assert outcome(result) == ("insufficient", "unread-prelabels")


@pytest.mark.parametrize("interval", ["guarded", "wilson", "bootstrap"])
def test_copies_are_doubted_under_every_interval_only_if_the_pass_needs_them(interval):
    twice = corpus([n // 2 for n in range(160)])
    assert outcome(leakbound.evaluate(*twice, floor=FLOOR, interval=interval)) == ("pass",)
    doubted = leakbound.evaluate(*COPIES, floor=FLOOR, interval=interval)
    assert outcome(doubted) == ("insufficient", "duplicate-texts")


def test_copies_of_the_easy_documents_cannot_outweigh_the_hard_ones():
    gold, found = corpus([*range(100, 120), *(n % 100 for n in range(1000))])
    for one in found[:20]:
        one["spans"] = []
    result = leakbound.evaluate(gold, found, floor=FLOOR)
    assert result.overall.masked_recall.low > 0.9
    assert outcome(result) == ("insufficient", "duplicate-texts")


def test_copies_are_found_across_clusters_and_through_case_and_spaces():
    gold, found = corpus([0] * 80, patient=range(80))
    for n, one in enumerate(gold):
        one["text"] = (one["text"].upper() if n % 2 else one["text"]) + " " * n
    result = leakbound.evaluate(gold, found, floor=FLOOR, cluster="patient")
    assert outcome(result) == ("insufficient", "duplicate-texts")


def test_a_stock_phrase_in_every_conversation_is_no_reason_for_doubt():
    gold, found = corpus(chat=range(80))
    gold += [document(f"end{n}", "Thanks!", chat=n) for n in range(80)]
    found += [document(f"end{n}", None) for n in range(80)]
    assert outcome(leakbound.evaluate(gold, found, floor=FLOOR, cluster="chat")) == ("pass",)


def test_copies_that_sample_drew_are_evidence_until_more_are_added():
    drawn = leakbound.sample(corpus([0] * 200)[0], 80).documents

    def verdict(gold):
        found = [document(one.id, None, NAME) for one in gold]
        return leakbound.evaluate(gold, found, floor=FLOOR).verdict

    assert (verdict(drawn), verdict(drawn[:50])) == ("pass", "pass")
    assert verdict([*drawn, replace(drawn[0], id="again")]) == "insufficient"


@pytest.mark.parametrize("extra", ['by = ["domain"]', '[claims]\ndomains = ["tax"]'])
def test_a_cell_or_a_claim_that_rests_on_copies_is_doubted(tmp_path, extra):
    inputs = corpus([*range(700), *[999] * 40], domain=["legal"] * 700 + ["tax"] * 40)
    assert outcome(leakbound.check(write(tmp_path, SUITE + RULE, inputs))) == ("pass",)
    doubted = leakbound.check(write(tmp_path, SUITE + RULE + extra, inputs))
    assert outcome(doubted) == ("insufficient", "duplicate-texts")


@pytest.mark.parametrize(
    ("ceiling", "expected"),
    [
        (None, ("insufficient", "masks-most-text")),
        ({"over_masking": 1.0}, ("insufficient", "masks-most-text")),
        ({"false_alarm_rate": 0.2}, ("insufficient", "masks-most-text")),
        ({"over_masking": 0.1}, ("fail",)),
        ({"over_masking": 0.9}, ("pass",)),
    ],
)
def test_masking_most_text_needs_a_ceiling_that_limits_it(ceiling, expected):
    gold, found = corpus(found=[EVERYTHING])
    gold += [document(f"clean{n}", f"Nothing in {n}.") for n in range(40)]
    found += [document(f"clean{n}", None) for n in range(40)]
    assert outcome(leakbound.evaluate(gold, found, floor=FLOOR, ceiling=ceiling)) == expected


def test_a_doubt_leaves_a_failure_and_the_figures_alone():
    gold, _ = corpus()
    inputs = gold, [document(n, None, (1, len(text(0)), "PERSON")) for n in range(80)]
    doubted, accepted = (
        leakbound.evaluate(*inputs, floor=FLOOR, accept=codes) for codes in ([], "masks-most-text")
    )
    assert outcome(doubted) == outcome(accepted) == ("fail", "masks-most-text")
    assert (doubted.overall, doubted.signature) == (accepted.overall, accepted.signature)


@pytest.mark.parametrize("command", ["evaluate", "curve", "threshold", "probe", "check"])
def test_every_output_agrees_on_a_doubt_and_shows_its_acceptance(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, inputs=corpus(found=[(*EVERYTHING, 0.9)]))
    (tmp_path / "everything.py").write_text("def mask(t):\n    return [(0, len(t), 'PERSON')]\n")
    arguments = {
        "check": "policy.toml --markdown gate.md --junit gate.xml",
        "probe": "gold.jsonl -d python:everything.py:mask --probes upper-case --max-drop 0.1",
    }.get(command, "gold.jsonl found.jsonl --floor masked_recall=0.9")
    flags = [command, *arguments.split(), "-o", "result.json"]
    flags += ["--html", "page.html"] if command in ("check", "probe") else []
    for accept, status, words in (([], 3, "Doubt"), (["masks-most-text"], 0, "Accepted doubt")):
        done = run(*flags, *(f"--accept={code}" for code in accept))
        result = leakbound.load("result.json")
        assert done.status == status
        assert bool(result) == (status == 0 or command not in ("evaluate", "check"))
        assert [doubt.accepted for doubt in result.doubts] == [bool(accept)]
        assert ('"verdict": "pass"' in result.to_json()) == bool(accept)
        files = [file for file in tmp_path.iterdir() if file.suffix in (".html", ".md", ".xml")]
        for output in (done.out, result._repr_html_(), *(file.read_text() for file in files)):
            assert f"{words} masks-most-text" in said(output)
            assert CANARY not in output
        if command == "check":
            assert (ElementTree.parse("gate.xml").getroot().get("failures") == "0") == bool(accept)
        if accept:
            result.assert_passed()
        else:
            assert "settle it" not in said(done.out)
            with pytest.raises(AssertionError, match="masks-most-text"):
                result.assert_passed()


@pytest.mark.parametrize("function", [leakbound.curve, leakbound.threshold])
def test_a_curve_and_a_threshold_doubt_copies_too(function):
    result = function(*corpus([0] * 80, [(*NAME, 0.9)]), floor=FLOOR)
    assert outcome(result) == ("insufficient", "duplicate-texts")


def test_a_doubt_and_its_acceptance_belong_to_one_suite(tmp_path):
    other = SUITE.replace("notes", "other")
    policy = write(tmp_path, SUITE + 'accept = ["duplicate-texts"]\n' + other + RULE, COPIES)
    result = leakbound.check(policy)
    assert [cell.verdict for cell in result.rules[0].cells] == ["pass", "insufficient"]
    assert [(one.suite, one.accepted) for one in result.doubts] == [
        ("notes", True),
        ("other", False),
    ]
    assert leakbound.check(write(tmp_path, 'accept = "duplicate-texts"\n' + SUITE + RULE, COPIES))


@pytest.mark.parametrize(
    ("code", "error"), [("duplicate-text", "Did you mean"), ("broken-lock", "cannot be accepted")]
)
def test_a_wrong_code_is_refused(tmp_path, code, error):
    from_flag = run("check", write(tmp_path), "--accept", code)
    from_policy = run("check", write(tmp_path, f'accept = ["{code}"]\n' + SUITE + RULE))
    assert (from_flag.status, from_policy.status) == (2, 2)
    assert error in from_flag.err
    assert error in from_policy.err
    assert "policy.toml:1" in from_policy.err


def test_a_key_appended_to_a_policy_is_told_where_it_belongs(tmp_path):
    done = run("check", write(tmp_path, SUITE + RULE + "require_lock = true"))
    assert done.status == 2
    assert "Move it to the top" in done.err


def test_a_broken_lock_is_named_everywhere_and_stops_a_pass_only_if_required(tmp_path):
    policy = write(tmp_path)
    assert outcome(leakbound.check(policy, require_lock=True)) == ("insufficient", "broken-lock")
    leakbound.lock(policy)
    assert run("check", policy, "--require-lock").status == 0
    write(tmp_path, SUITE + RULE.replace("0.9", "0.8"))
    for required, expected in ((False, ("pass",)), (True, ("insufficient", "broken-lock"))):
        result = leakbound.check(policy, require_lock=required)
        assert outcome(result) == expected
        for output in (result, result.to_markdown(), result.to_junit(), result._repr_html_()):
            assert "The lock is broken" in said(output)


def test_accepting_a_doubt_breaks_the_lock(tmp_path):
    locked = "require_lock = true\n" + SUITE + RULE
    policy = write(tmp_path, locked, COPIES)
    leakbound.lock(policy)
    assert run("check", policy, "--accept", "duplicate-texts").status == 3
    write(tmp_path, 'accept = ["duplicate-texts"]\n' + locked, COPIES)
    assert leakbound.check(policy).inputs["lock"]["changed"] == ['the accepted doubts of "notes"']
    leakbound.lock(policy, force=True)
    assert leakbound.check(policy)


def test_a_policy_may_start_to_require_its_lock_but_may_not_stop(tmp_path):
    first = leakbound.lock(policy := write(tmp_path))
    assert leakbound.check(write(tmp_path, "require_lock = true\n" + SUITE + RULE))
    assert leakbound.lock(policy) == replace(first, required=True)
    assert outcome(leakbound.check(write(tmp_path))) == ("insufficient", "broken-lock")


@pytest.mark.parametrize(
    ("gold", "predictions"),
    [
        ("meddocan/test", "meddocan/crf.jsonl"),
        ("presidio-synth/gold.json", "presidio-synth/analyzer.jsonl"),
        ("stockmark/gold.json", "stockmark/ginza.jsonl"),
        ("weibo/test.conll", "weibo/spacy-zh.jsonl"),
        ("wnut17/emerging.test.annotated", "wnut17/uh_ritual"),
    ],
)
def test_real_corpora_raise_no_doubt_even_near_the_floor(gold, predictions):
    inputs = shared(gold), shared(predictions)
    floor = leakbound.evaluate(*inputs).overall.masked_recall.low - 0.01
    assert outcome(leakbound.evaluate(*inputs, floor={"masked_recall": floor})) == ("pass",)


@pytest.mark.parametrize("name", ["copy.jsonl.gz", "copy.zip"])
def test_a_compressed_copy_is_the_gold_itself(tmp_path, name):
    write(tmp_path)
    gold, copy = tmp_path / "gold.jsonl", tmp_path / name

    def pack(file):
        if name.endswith(".gz"):
            copy.write_bytes(gzip.compress(file.read_bytes()))
        else:
            with zipfile.ZipFile(copy, "w") as archive:
                archive.write(file, file.name)

    pack(gold)
    for pair in ((gold, copy), (copy, gold)):
        assert outcome(leakbound.evaluate(*pair, floor=FLOOR)) == ("insufficient", "self-scored")
    pack(tmp_path / "found.jsonl")
    assert outcome(leakbound.evaluate(gold, copy, floor=FLOOR)) == ("pass",)


@pytest.mark.parametrize("interval", ["guarded", "bootstrap"])
def test_copies_do_not_tighten_the_bound_of_no_leaks(tmp_path, interval):
    def bound(texts, interval="guarded"):
        policy = f'{SUITE}interval = "{interval}"\n[[rule]]\nno_leaks = ["PERSON"]\n'
        result = run("check", write(tmp_path, policy, corpus(texts)), "--json").json
        assert (result["verdict"], result["doubts"]) == ("pass", [])
        return result["rules"][0]["cells"][0]["figure"]["low"]

    assert bound(range(200)) > 0.98
    assert bound([*range(5)] * 40) == pytest.approx(bound(range(5)))
    assert bound([*range(5)] * 40, interval) < 0.6


@pytest.mark.parametrize(
    ("output", "failures"), [("", 1), (" \n", 8), ("Internal Server Error", 3)]
)
def test_a_redactors_failures_are_not_perfect_masking(output, failures):
    gold, _ = corpus()
    masked = [{"id": one["id"], "text": one["text"].replace("Ana Roe", "***")} for one in gold]
    assert outcome(leakbound.evaluate(gold, masked, redacted=True, floor=FLOOR)) == ("pass",)
    for record in masked[:failures]:
        record["text"] = output
    result = leakbound.evaluate(gold, masked, redacted=True, floor=FLOOR)
    assert outcome(result) == ("insufficient", "redactor-failed")
    assert f"For at least {failures} document" in result.doubts[0].sentence


@pytest.mark.parametrize(
    ("form", "output"),
    [
        ("{}", ""),
        ("Dr. {}", ""),
        ("{}", "[NAME]"),
        ("{} has signed in", "[NAME] has signed in"),
        ("{} is due in a couple of months", "[NAME] is due in [DATE]"),
    ],
)
def test_equal_outputs_are_honest_where_only_the_pii_differed(form, output):
    start = form.index("{")
    gold = [
        document(n, form.format(f"Ana {n:03}"), (start, start + 7, "PERSON")) for n in range(80)
    ]
    masked = [{"id": n, "text": output} for n in range(80)]
    assert leakbound.evaluate(gold, masked, redacted=True).doubts == []
