"""Another spelling never hides documents from a rule, and a text never passes for a label."""

import pytest
from support import document, run, write_jsonl

import leakbound

POLICY = '[[suite]]\nname = "s"\ngold = "gold.jsonl"\npredictions = "found.jsonl"\n[[rule]]\n'


def checked(folder, rule, labels=("PERSON", "PERSON"), domains=("legal", "legal")):
    """Check 100 documents. The first 40 leak, and take the second label and domain."""
    gold = [
        document(n, f"Ana Roe rang {n} times.", (0, 7, labels[n < 40]), domain=domains[n < 40])
        for n in range(100)
    ]
    found = [document(n, None, *([] if n < 40 else [(0, 7, "PERSON")])) for n in range(100)]
    write_jsonl(folder / "gold.jsonl", gold)
    write_jsonl(folder / "found.jsonl", found)
    (folder / "policy.toml").write_text(POLICY + rule, "utf-8")
    return leakbound.check(folder / "policy.toml")


def floor_on(domain):
    return f'metric = "masked_recall"\nat_least = 0.9\nwhere = {{ domain = "{domain}" }}\n'


@pytest.mark.parametrize(
    "domains",
    [
        ("legal", "ＬＥＧＡＬ"),
        ("カルテ", "ｶﾙﾃ"),
        ("legal", "\ufefflegal"),
        ("legal", "legal \u200b"),
    ],
)
def test_a_domain_in_another_unicode_form_is_the_same_domain(tmp_path, domains):
    assert checked(tmp_path, floor_on(domains[0]), domains=domains).verdict == "fail"


@pytest.mark.parametrize("label", ["ＰＥＲＳＯＮ", "PERSON\u200b"])
def test_a_label_in_another_unicode_form_is_the_same_label(tmp_path, label):
    assert checked(tmp_path, 'no_leaks = ["PERSON"]', labels=("PERSON", label)).verdict == "fail"


@pytest.mark.parametrize("blank", [None, "", " "])
def test_documents_that_a_where_cannot_place_are_counted_in_a_warning(tmp_path, blank):
    result = checked(tmp_path, floor_on("legal"), domains=("legal", blank))
    assert any('"domain" is missing or empty in 40 documents' in one for one in result.notices)


@pytest.mark.parametrize("spell", [str.lower, lambda name: name.upper().replace(" ", "_")])
@pytest.mark.parametrize("as_detector", [False, True])
def test_names_are_refused_as_labels_in_any_case(spell, as_detector):
    names = ["Zqa Roe", "Zqb Lind", "Zqc Vey"]
    gold = [document(n, f"{one} rang.", (0, len(one), "PERSON")) for n, one in enumerate(names)]

    def find(text):
        return [(0, len(text) - 6, spell(text[:-6])), (len(text) - 5, len(text) - 1, "EVENT")]

    found = [document(n, None, *find(f"{one} rang.")) for n, one in enumerate(names)]
    with pytest.raises(leakbound.InputError, match="just the text") as error:
        leakbound.evaluate(gold, find if as_detector else found)
    assert "zq" not in str(error.value).lower()


def test_full_width_labels_keep_the_hash_that_the_first_release_locked():
    gold = [document(0, "a b c", (0, 1, "ＩＤ"), (2, 3, "人名"), (4, 5, "PERSON"))]
    labels = {"ＩＤ": "PERSON", "人名": "PERSON"}
    result = leakbound.evaluate(gold, [document(0, None)], labels=labels)
    assert "labels=file:bf431336" in result.signature


def test_a_lock_of_the_first_release_holds_for_a_label_mapped_in_two_forms(tmp_path):
    checked(tmp_path, 'no_leaks = ["PERSON"]')
    policy = tmp_path / "policy.toml"
    mapping = 'labels = { "ＩＤ" = "PERSON", ID = "PERSON" }\n[[rule]]'
    policy.write_text(policy.read_text("utf-8").replace("[[rule]]", mapping), "utf-8")
    assert run("lock", str(policy)).status == 0
    released = "da99ea1d7c9265eaf764736177de65a6f14a025673e613b16af69cc4ae63563d"
    assert released in (tmp_path / "policy.toml.lock").read_text()
