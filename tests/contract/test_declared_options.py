"""The structs that carry options agree with the table that declares them."""

import pytest
from support import run

import leakbound
from leakbound.analysis.planning.sample import ALLOCATIONS
from leakbound.cli.sample import _DRAWING
from leakbound.core.options import DETECTING, OPTIONS, READING, SCORING
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.kinds.built_in import USAGES
from leakbound.detectors.running.options import RUNNER_OPTIONS
from leakbound.formats.records import ReadOptions
from leakbound.inputs.options import Options, options_of


def test_each_declared_option_has_a_field_and_each_field_is_declared():
    assert set(Options.__struct_fields__) == {*SCORING, "running"}
    assert {*DetectorOptions.__struct_fields__, *RUNNER_OPTIONS} == set(DETECTING)
    for_readers = {name.removeprefix("gold_").removeprefix("predictions_") for name in READING}
    assert set(ReadOptions.__struct_fields__) == for_readers - {"redacted", "texts"}


def test_a_reader_has_the_same_defaults_as_an_analysis():
    assert Options().reading("gold") == Options().reading("predictions") == ReadOptions()


def test_only_an_option_that_is_set_can_enter_a_lock_or_a_signature():
    assert options_of({}).given() == options_of(dict.fromkeys(OPTIONS)).given() == {}
    assert options_of({"seed": 3, "window": 9}).given() == {"seed": 3, "window": 9}


@pytest.mark.parametrize("name", [name for name, one in SCORING.items() if one.choices])
def test_each_declared_choice_is_accepted_and_another_is_refused(name):
    gold = [{"id": "a", "text": "Ana went", "spans": [[0, 3, "PERSON"]]}]
    need_richer_gold = {"linked", "direct", "quasi", "section"}
    for choice in set(OPTIONS[name].choices) - need_richer_gold:
        assert leakbound.evaluate(gold, gold, **{name: choice}).documents == 1
    with pytest.raises(leakbound.InputError):
        leakbound.evaluate(gold, gold, **{name: "other"})


def test_completion_offers_the_allocations_that_sample_takes():
    assert _DRAWING["allocation"].choices == ALLOCATIONS


def test_help_names_every_built_in_detector():
    shown = run("detect", "--help").out
    assert [usage for usage in USAGES if usage not in shown] == []
