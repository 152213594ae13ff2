"""`--person`: who is exposed, checked against a naive count, and the gates on it."""

import random
from collections import defaultdict

import pytest
from scipy.stats import beta
from support import CANARY, document, run, write_jsonl

import leakbound
from leakbound import InputError

LABELS = ["PERSON", "SSN", "DATE_OF_BIRTH", "ZIP_CODE", "AGE"]
DIRECT = {"PERSON", "SSN"}
PAIR = ("DATE_OF_BIRTH", "ZIP_CODE")


def note(id, patient, *spans, text=None, **meta):
    """A gold document and its predictions, from (label, is masked) pairs. Values are 4 long."""
    places = [(5 * at, 5 * at + 4, label) for at, (label, _) in enumerate(spans)]
    text = text or "".join(f"{'1234' if at % 2 else 'abcd'} " for at in range(len(spans)))
    # A leak is found in part and under another label, which must not count as safe.
    found = [(a, b - (not ok), "X") for (a, b, _), (_, ok) in zip(places, spans, strict=True)]
    gold = document(id, f"{text} seen {id}", *places, patient=patient, **meta)
    return gold, document(id, None, *found)


def corpus(notes):
    return tuple(map(list, zip(*notes, strict=True)))


def random_notes(seed, masked=0.8, size=120):
    """The gold depends on the seed alone, and the predictions also on `masked`."""
    rng, luck = random.Random(seed), random.Random(f"{seed} {masked}")
    return [
        (
            f"p{rng.randrange(size // 3)}",
            rng.choice("ab"),
            [(rng.choice(LABELS), luck.random() < masked) for _ in range(rng.randrange(4))],
        )
        for _ in range(size)
    ]


def corpus_of(notes):
    return corpus(note(n, who, *spans, domain=d) for n, (who, d, spans) in enumerate(notes))


def naive_safety(notes, together=(), domain=None, label=None, shape=None):
    """Whether each person whom the gold could identify is safe."""
    held, readable = defaultdict(set), defaultdict(set)
    for who, own_domain, spans in notes:
        for at, (name, is_masked) in enumerate(spans):
            own = own_domain, name, "digits" if at % 2 else "letters"
            if all(a in (None, b) for a, b in zip((domain, label, shape), own, strict=True)):
                held[who].add(name)
                readable[who] |= set() if is_masked else {name}

    def identifies(names):
        return bool(names & DIRECT) or any(set(some) <= names for some in together)

    return {who: not identifies(readable[who]) for who in held if identifies(held[who])}


def assert_counts(figure, safety):
    k, n = sum(safety.values()), len(safety)
    assert (figure.hits, figure.total) == (k, n)
    if n:  # one trial a person gives the Clopper-Pearson interval
        assert figure.low == pytest.approx(beta.ppf(0.025, k, n - k + 1) if k else 0)
        assert figure.high == pytest.approx(beta.ppf(0.975, k + 1, n - k) if k < n else 1)
    else:
        assert figure.value is None


@pytest.mark.parametrize("together", [(), (PAIR,), (PAIR, ("AGE", "ZIP_CODE"))])
@pytest.mark.parametrize("seed", range(4))
def test_every_label_and_slice_agrees_with_the_naive_count(seed, together):
    notes = random_notes(seed)
    by = [["domain"], ["shape"], ["domain", "shape"]]
    result = leakbound.evaluate(*corpus_of(notes), person="patient", together=together, by=by)
    assert len(result.slices) == 8
    for where, one in [({}, result), *((one.where, one) for one in result.slices)]:
        assert_counts(one.overall.person_recall, naive_safety(notes, together, **where))
        for label in LABELS:
            expected = naive_safety(notes, label=label, **where)
            assert_counts(one.labels[label].person_recall, expected)


def test_a_person_is_followed_across_blocks_and_in_any_order():
    notes = random_notes(9, masked=0.9, size=6000)
    for given in (notes, notes[::-1]):
        result = leakbound.evaluate(*corpus_of(given), person="patient", together=PAIR)
        assert result.overall.recall.total > 8000  # a block holds about 4,000 spans
        assert_counts(result.overall.person_recall, naive_safety(notes, [PAIR]))


def test_naming_people_changes_no_other_figure_and_says_what_is_covered():
    given = corpus_of(random_notes(1))
    plain, result = leakbound.evaluate(*given), leakbound.evaluate(*given, person="patient")
    assert "person_recall" not in plain.to_json()
    assert list(plain.overall.items()) == [
        pair for pair in result.overall.items() if pair[0] != "person_recall"
    ]
    assert result.signature == f"{plain.signature} person=patient"
    people = result.overall.person_recall
    for shown in (" ".join(str(result).split()), result._repr_html_()):
        assert f"{people.total - people.hits} of {people.total} people are exposed" in shown
        assert "covers only the documents in the gold" in shown


def test_compare_pairs_the_people():
    old, new = random_notes(3, masked=0.5), random_notes(3, masked=0.95)
    (gold, before), (_, after) = corpus_of(old), corpus_of(new)
    result = leakbound.compare(gold, before, after, person="patient", together=PAIR, by="domain")
    for where, row in [({}, result.overall), *((one.where, one.overall) for one in result.slices)]:
        a, b = (naive_safety(notes, [PAIR], **where) for notes in (old, new))
        change = row["person_recall"]
        assert_counts(change.baseline, a)
        assert_counts(change.candidate, b)
        assert change.gained == sum(b[who] > a[who] for who in a)
        assert change.lost == sum(b[who] < a[who] for who in a)
    assert result.overall["person_recall"].verdict == "better"


def safe_people(number, **meta):
    return [note(f"s{n}", f"s{n}", ("PERSON", True), **meta) for n in range(number)]


def people_in(notes, **options):
    result = leakbound.evaluate(*corpus(notes), person="patient", **options)
    return result.overall.person_recall, " ".join(result.notices)


def test_many_documents_about_few_people_are_little_evidence():
    notes = [note(n, f"p{n % 3}", ("PERSON", True)) for n in range(300)]
    floor = {"person_recall": 0.9, "document_recall": 0.9}
    result = leakbound.evaluate(*corpus(notes), person="patient", floor=floor)
    assert [target.verdict for target in result.targets] == ["insufficient", "pass"]
    assert 3000 < result.targets[0].documents_needed < 5000  # 36 people, with 100 documents each
    assert people_in(notes, cluster="patient")[0] == result.overall.person_recall


def test_people_without_an_identifier_cannot_raise_the_figure():
    notes = [
        note(0, "a", ("SSN", False)),
        note(1, "b", ("AGE", False)),
        note(2, "c"),
        note(3, None),
    ]
    figure, notices = people_in(notes)
    assert (figure.hits, figure.total) == (0, 1)
    assert "leaves out 2 people" in notices


def test_a_label_without_a_class_exposes_until_it_is_given_one():
    notes = [note(0, "a", ("PERSON", True), ("WARD_CODE_7", False))]
    figure, notices = people_in(notes)
    assert figure.value == 0
    assert "takes WARD_CODE_7 for a direct identifier" in notices
    assert people_in(notes, labels={"classes": {"WARD_CODE_7": "quasi-identifiers"}})[0].value == 1
    figure, notices = people_in(notes, only="PERSON")
    assert figure.value == 1
    assert "overlooks leaks of WARD_CODE_7" in notices


def test_a_person_with_unread_text_is_never_counted_as_safe():
    notes = [*safe_people(2), note(0, "s0", text="unread"), note(1, "b", ("SSN", False))]
    for gold, _ in notes[2:]:
        gold["unread"] = [(5, 8)]
    figure, notices = people_in(notes)
    assert (figure.hits, figure.total) == (1, 1)
    assert "2 people whose documents were read only in part" in notices
    assert "exposes 1 of them" in notices


@pytest.mark.parametrize("is_masked", [True, False])
def test_leaving_out_an_exposed_person_withholds_a_pass(is_masked, tmp_path):
    partly = [note(f"u{n}", f"u{n}", ("SSN", is_masked)) for n in range(30)]
    for gold, _ in partly:
        gold["unread"] = [(5, 8)]
    gold, found = corpus([*safe_people(70), *partly])
    write_jsonl(tmp_path / "gold.jsonl", gold)
    write_jsonl(tmp_path / "found.jsonl", found)
    (tmp_path / "policy.toml").write_text(
        '[[suite]]\nname = "main"\ngold = "gold.jsonl"\npredictions = "found.jsonl"\n'
        '[[rule]]\nmetric = "person_recall"\nat_least = 0.9\nperson = "patient"\n'
    )
    asked = {"person": "patient", "floor": {"person_recall": 0.9}}
    expected = ("pass", []) if is_masked else ("insufficient", ["exposed-left-out"])
    for done in leakbound.evaluate(gold, found, **asked), leakbound.check(tmp_path / "policy.toml"):
        assert (done.verdict, [doubt.code for doubt in done.doubts]) == expected
    assert leakbound.evaluate(gold, found, accept=["exposed-left-out"], **asked).verdict == "pass"


def test_a_review_cannot_count_people(tmp_path):
    notes = [document(n, f"Ana {n} went home.", patient=n) for n in range(3)]
    found = [document(n, None, (0, 3, "PERSON")) for n in range(3)]
    files = write_jsonl(tmp_path / "notes.jsonl", notes), write_jsonl(tmp_path / "f.jsonl", found)
    with leakbound.review(*files, output=(folder := tmp_path / "review"), seed=0) as review:
        passage = review.next()
        review.answer(passage, passage.masks)
    with pytest.raises(InputError, match="a review holds only passages"):
        leakbound.evaluate(folder, found, person="patient")


def test_people_in_one_cluster_are_one_unit_and_smaller_clusters_change_nothing():
    notes = [note(n, f"p{n // 2}", ("SSN", True), ward=n // 20, visit=n) for n in range(80)]
    alone, _ = people_in(notes)
    assert people_in(notes, cluster="visit")[0] == alone
    by_ward, notices = people_in(notes, cluster="ward")
    assert by_ward.total == alone.total == 40
    assert by_ward.low < 0.5 < 0.9 < alone.low
    assert "rests on 4 units" in notices


def test_a_person_weighs_once_however_many_documents_they_have():
    heavy = [note(n, "a", ("SSN", False), sample_weight=3) for n in range(5)]
    figure, notices = people_in([*heavy, *safe_people(1, sample_weight=1)])
    assert (figure.value, figure.hits, figure.total) == (pytest.approx(0.25), 1, 2)
    assert "whole people" in notices


def test_the_bootstrap_resamples_people():
    notes = [note(n, "a", ("SSN", False)) for n in range(50)] + safe_people(1)
    figure, _ = people_in(notes, interval="bootstrap")
    assert (figure.value, figure.low, figure.high) == (0.5, 0, 1)
    with pytest.raises(InputError, match="one sampling unit"):
        people_in(safe_people(9, ward=1), interval="bootstrap", cluster="ward")


def test_one_text_under_many_people_is_a_doubt():
    gold, found = corpus(safe_people(60))
    floor = {"person_recall": 0.9}
    assert leakbound.evaluate(gold, found, person="patient", floor=floor).verdict == "pass"
    copies = [one | {"text": "abcd was seen"} for one in gold]
    result = leakbound.evaluate(copies, found, person="patient", floor=floor)
    assert (result.verdict, result.doubts[0].code) == ("insufficient", "duplicate-texts")


@pytest.mark.parametrize(
    ("patient", "options", "message"),
    [
        (None, {"person": "patient"}, 'missing from the meta of 1 document .* first of "odd"'),
        (" ", {"person": "patient"}, "missing from"),
        ([CANARY, "b"], {"person": "patient"}, "is a list"),
        ("a", {"person": "pateint"}, "patient"),
        ("a", {"together": "SSN,PERSON"}, "needs to know the people"),
        ("a", {"person": "patient", "together": "SSN"}, "two or more"),
        ("a", {"person": "patient", "together": "SSN,ZIP_CODE"}, "ZIP_CODE"),
        ("a", {"floor": {"person_recall": 0.9}}, "when people are named"),
    ],
)
def test_what_cannot_be_counted_is_refused(patient, options, message):
    given = corpus([*safe_people(2), note("odd", patient, ("SSN", False))])
    with pytest.raises(InputError, match=message) as refused:
        leakbound.evaluate(*given, **options)
    assert CANARY not in str(refused.value)


@pytest.fixture
def checked(tmp_path):
    """No name leaks, but 30 of 100 people have a birth date and a postcode in different notes."""
    notes = []
    for n in range(100):
        who = f"{CANARY}{n}"
        notes.append(note(f"a{n}", who, ("PERSON", True), ("DATE_OF_BIRTH", n >= 50)))
        notes.append(note(f"b{n}", who, ("ZIP_CODE", not 20 <= n < 70)))
    for name, records in zip(("gold", "found"), corpus(notes), strict=True):
        write_jsonl(tmp_path / f"{name}.jsonl", records)

    def check(suite, rule, requirement='metric = "person_recall"\nat_least = 0.9'):
        (tmp_path / "policy.toml").write_text(
            '[[suite]]\nname = "main"\ngold = "gold.jsonl"\npredictions = "found.jsonl"\n'
            f"{suite}\n[[rule]]\n{requirement}\n{rule}\n"
        )
        return run("check", tmp_path / "policy.toml", "--json")

    return check


NAMED, TOGETHER = 'person = "patient"\n', 'together = [["DATE_OF_BIRTH", "postcode"]]\n'


def test_a_policy_gates_on_people_and_on_combinations(checked):
    assert checked(NAMED, "").status == checked(NAMED, 'by = ["label"]').status == 0
    for done in (checked(NAMED + TOGETHER, ""), checked(NAMED, TOGETHER)):
        figure = done.json["rules"][0]["cells"][0]["figure"]
        assert (done.status, figure["hits"], figure["total"]) == (1, 70, 100)
        assert "DATE_OF_BIRTH with postcode" in done.err
        assert CANARY not in done.out + done.err


def test_a_check_leads_with_the_people_that_its_rule_finds_exposed(checked, tmp_path):
    for suite, rule in (NAMED, TOGETHER), ("", NAMED + TOGETHER):
        assert {claim["verdict"] for claim in checked(suite, rule).json["matrix"]} == {"fail"}
        screen = run("check", tmp_path / "policy.toml", "--html", page := tmp_path / "c.html").out
        for shown in screen, page.read_text(encoding="utf-8"):
            assert "30 of 100 people are exposed" in shown
            assert "None of 100 people" not in shown


def test_a_rule_on_slices_warns_when_whole_people_miss_its_floor(checked):
    warning = "On all of main, person_recall is 0.700"
    assert warning in checked(NAMED + TOGETHER, 'by = ["document_length"]').err
    assert "On all of main" not in checked(NAMED, 'by = ["document_length"]').err


def test_a_policy_limits_the_drop_in_people_protected(checked):
    drop = 'metric = "person_recall"\nmax_drop = 0.1'
    suite = f'{NAMED}baseline = "gold.jsonl"'
    assert checked(suite, "", drop).status == 0
    done = checked(suite, TOGETHER, drop)
    assert done.status == 1
    assert done.json["rules"][0]["cells"][0]["difference"]["value"] == pytest.approx(-0.3)


def test_a_rule_that_could_not_see_a_combination_is_refused(checked):
    for done, message in [
        (checked("", ""), "needs to know the people"),
        (checked(NAMED + TOGETHER, 'by = ["label"]'), "cannot see a combination"),
        (checked(NAMED + TOGETHER, 'by = ["shape"]'), "cannot see a combination"),
        (checked(NAMED, TOGETHER, 'metric = "recall"\nat_least = 0.9'), "has no effect"),
    ]:
        assert done.status == 2
        assert message in done.err
    assert checked(NAMED + TOGETHER, 'by = ["label"]\ntogether = []').status == 0


def test_a_comparison_of_seeds_shows_people_only_if_they_are_counted(checked, tmp_path):
    gold, found = tmp_path / "gold.jsonl", tmp_path / "found.jsonl"
    systems = f"old={found},{found}", f"new={found},{gold}"
    assert "person_recall" not in run("compare", gold, *systems).out
    flags = "--person", "patient", "--together", "DATE_OF_BIRTH,ZIP_CODE"
    screen = run("compare", gold, *systems, *flags, "--html", page := tmp_path / "c.html").out
    assert "0.850 (0.700 to 1.000)" in page.read_text(encoding="utf-8")
    assert "seeds\n\n" not in screen
    rows = [line.split() for line in screen.splitlines()]
    assert [row[3] for row in rows if row[:1] == ["mean"]] == ["0.700", "0.850"]
    assert [row[1] for row in rows if row[:1] == ["person_recall"]] == ["+0.150", "0.700", "0.700"]


def test_the_flags_reach_evaluate_and_init(checked, tmp_path):
    files = tmp_path / "gold.jsonl", tmp_path / "found.jsonl"
    flags = "--person", "patient", "--together", "DATE_OF_BIRTH,ZIP_CODE"
    done = run("evaluate", *files, *flags, "--floor", "person_recall=0.9", "--json")
    assert (done.status, done.json["overall"]["person_recall"]["hits"]) == (1, 70)
    assert list(done.json["targets"][0]["labels"]) == ["PERSON"]
    run("init", tmp_path / "new.toml", "--gold", files[0], "--predictions", files[1], *flags)
    assert leakbound.check(tmp_path / "new.toml").suites[0].overall.person_recall.hits == 70


@pytest.mark.parametrize("unknown", ["N/A", "unknown", " Unknown ", "-", "?", -1, "不明"])
def test_people_with_a_placeholder_id_do_not_count_as_one(unknown):
    notes = [note(n, who, ("PERSON", n < 3)) for n, who in enumerate([0, 0, "p", unknown, unknown])]
    with pytest.raises(InputError, match=r"is a placeholder, .* in 2 documents"):
        leakbound.evaluate(*corpus(notes), person="patient")
    assert leakbound.evaluate(*corpus(notes[:4]), person="patient").overall.person_recall.total == 3
