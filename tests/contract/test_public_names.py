"""What is public stays, and is written down."""

import json
import pkgutil

import pytest
from support import ROOT

import leakbound


@pytest.fixture(scope="module")
def contract():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "tools")
        import publish_contract

        yield publish_contract


def test_nothing_promised_is_removed_renamed_or_moved(contract):
    now = contract.surface()
    promised = json.loads(contract.PROMISED.read_text("utf-8"))
    assert promised.keys() - now.keys() == set()
    lost = {owner: set(names) - set(now[owner]) for owner, names in promised.items()}
    assert {owner: names for owner, names in lost.items() if names} == {}


def test_the_schemas_the_reference_and_the_promises_are_current(contract):
    files = contract.published().items()
    stale = [
        path.name for path, text in files if not path.exists() or path.read_text("utf-8") != text
    ]
    assert not stale, "Run python tools/publish_contract.py"


def test_the_reference_names_every_export_result_method_and_schema(contract):
    page, now = contract.REFERENCE.read_text("utf-8"), contract.surface()
    methods = {name for owner in now if owner.startswith("class ") for name in now[owner]}
    files = {f"schemas/{name}.json" for name in contract.schemas()}
    assert [name for name in (*now["leakbound"], *methods, *files) if name not in page] == []


def test_no_submodule_shadows_an_exported_name():
    modules = {module.name for module in pkgutil.iter_modules(leakbound.__path__)}
    assert modules.isdisjoint(leakbound.__all__)
