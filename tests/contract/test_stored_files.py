"""What an earlier release wrote, or a user wrote for it, still opens whole."""

import json
import shutil
import tomllib

import jsonschema
import pytest
from stored_files import FILES, STORED, make
from support import ROOT, run

import leakbound
from leakbound.stored import KINDS

SCHEMAS = ROOT / "docs" / "schemas"
GOLD, SCORED = STORED / "gold.jsonl", STORED / "scored.jsonl"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return make(tmp_path_factory.mktemp("fresh"))


def content(folder, name):
    path = folder / FILES[name]
    return (tomllib.loads if path.suffix == ".toml" else json.loads)(path.read_text("utf-8"))


def validator(name):
    schema = json.loads((SCHEMAS / f"{name}.json").read_text("utf-8"))
    return jsonschema.Draft202012Validator(schema)


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


def keys(value):
    paths = ([key for key in path if isinstance(key, str)] for path, _ in leaves(value))
    return {".".join(path[:end]) for path in paths for end in range(1, len(path) + 1)}


def test_every_kind_of_file_has_a_schema_and_a_sample():
    assert {path.stem for path in SCHEMAS.glob("*.json")} == FILES.keys() >= KINDS.keys()


@pytest.mark.parametrize("name", FILES)
def test_the_sample_and_a_fresh_file_meet_the_schema(name, fresh):
    for folder in (STORED, fresh):
        validator(name).validate(content(folder, name))


@pytest.mark.parametrize("name", FILES)
def test_the_schema_refuses_another_version(name):
    assert not validator(name).is_valid(content(STORED, name) | {"format_version": 2})


@pytest.mark.parametrize("name", FILES)
def test_a_fresh_file_has_every_key_of_the_sample(name, fresh):
    assert keys(content(STORED, name)) - keys(content(fresh, name)) == set()


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_result_loads_with_every_value_and_shows(kind):
    result = leakbound.load(STORED / FILES[kind])
    assert dict(leaves(content(STORED, kind))).items() <= dict(leaves(result.to_dict())).items()
    assert repr(result).strip()


@pytest.mark.parametrize("kind", KINDS)
def test_a_result_from_a_later_format_is_refused(kind, tmp_path):
    (tmp_path / "later.json").write_text(json.dumps(content(STORED, kind) | {"format_version": 2}))
    with pytest.raises(leakbound.InputError, match="Upgrade leakbound"):
        leakbound.load(tmp_path / "later.json")


def test_load_says_what_a_file_of_thresholds_is_for():
    with pytest.raises(leakbound.InputError, match="Give it to `threshold`"):
        leakbound.load(STORED / FILES["thresholds"])


def test_the_stored_policy_gives_its_verdicts_and_its_lock_holds(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "v1")
    now, then = leakbound.check(folder / "policy.toml"), leakbound.load(folder / "check.json")
    assert (now.verdict, now.rules) == (then.verdict, then.rules)
    assert leakbound.lock(folder / "policy.toml") == leakbound.load(STORED / FILES["lock"])


def test_the_stored_label_file_gives_the_stored_figures():
    then = leakbound.load(STORED / "evaluation.json")
    now = leakbound.evaluate(GOLD, SCORED, labels=STORED / "labels.toml", beta=2)
    assert (now.mapping, now.classes) == (then.mapping, then.classes)
    assert now.overall.recall.hits == then.overall.recall.hits
    assert now.overall.recall.low == pytest.approx(then.overall.recall.low)


def test_the_stored_thresholds_apply():
    by_label = content(STORED, "thresholds")["labels"]
    from_file = leakbound.evaluate(GOLD, SCORED, threshold=STORED / "thresholds.json")
    assert from_file.overall == leakbound.evaluate(GOLD, SCORED, threshold=by_label).overall
    assert from_file.overall != leakbound.evaluate(GOLD, SCORED).overall


def test_the_stored_identity_is_carried_into_a_result():
    record = content(STORED, "identity")
    carried = leakbound.evaluate(GOLD, STORED / "found.jsonl").to_dict()["inputs"]["predictions"]
    for part in ("identity", "cost", "unread", "failed_documents"):
        assert dict(leaves(record[part])).items() <= dict(leaves(carried[part])).items()


def test_the_stored_card_is_read():
    audit = leakbound.audit(GOLD, card=STORED / "card.toml")
    assert content(STORED, "card")["population"] in audit.to_json()


def test_the_stored_templates_make_documents():
    documents = leakbound.synth(12, templates=STORED / "templates.toml")
    assert {span.label for one in documents for span in one.spans} == {"PERSON", "BADGE"}


def test_the_policy_that_init_writes_meets_the_schema_and_a_mistyped_key_does_not(tmp_path):
    assert run("init", tmp_path / "policy.toml").status == 0
    policy = content(tmp_path, "policy")
    validator("policy").validate(policy)
    assert not validator("policy").is_valid(policy | {"treshold": 0.5})
