"""A model's folder says how it is to be run, and its own Python runs only when that is allowed."""

import json

import pytest
import transformers
from tiny_models import build_lookup_tagger, sentencepiece_tokenizer

import leakbound
from leakbound import InputError

STEPS = (
    *("background_stay", "background_to_start", "inside_to_continue"),
    *("inside_to_end", "end_to_background", "end_to_start"),
)
OWN_CODE = """\
from pathlib import Path
from transformers import OpenAIPrivacyFilterForTokenClassification
Path({marker!r}).touch()
class Own(OpenAIPrivacyFilterForTokenClassification): ...
"""


def change_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))


def calibrate(folder, **biases):
    named = {f"transition_bias_{step}": biases.pop(step, 0) for step in STEPS} | biases
    content = {"operating_points": {"default": {"biases": named}}}
    (folder / "viterbi_calibration.json").write_text(json.dumps(content))


def surfaces(detector, text):
    return [text[span.start : span.end] for span in detector.find([text])[0].spans]


@pytest.fixture
def first_token_tagger(tmp_path):
    """Trained by the usual recipe: only a word's first token, here a bare `▁`, has its tag."""
    tokenizer = sentencepiece_tokenizer(["▁met", "Zo", "e"])
    return build_lookup_tagger(tmp_path / "model", tokenizer, {None: [5, 0, 0], "▁": [0, 5, 0]})


@pytest.fixture
def privacy_filter(tmp_path):
    """The real architecture, tiny. Ana is a name, and May is almost one."""
    tokenizer = sentencepiece_tokenizer(["▁met", "▁Ana", "▁May", "▁Roe"])
    scores = {
        None: [9, 0, 0, 0, 0],
        "▁Ana": [0, 5, 0, 0, 9],
        "▁Roe": [0, 0, 0, 9, 0],
        "▁May": [9, 0, 0, 0, 8],
    }
    return build_lookup_tagger(tmp_path / "model", tokenizer, scores, privacy_filter=True)


def test_a_folder_s_settings_are_defaults_that_options_override(load, first_token_tagger, tmp_path):
    stated = {"decoder": "viterbi", "window": 32, "window_overlap": 12}
    change_config(first_token_tagger, leakbound=stated)
    exported = leakbound.export(first_token_tagger, output=tmp_path / "exported")
    for spec in (f"hf:{first_token_tagger}", f"onnx:{exported}/int8"):
        assert stated.items() <= load(spec).identity().items()
        identity = load(spec, decoder="argmax", window=16).identity()
        assert [identity[key] for key in stated] == ["argmax", 16, 4]


@pytest.mark.parametrize("stated", [{"windw": 8}, {"decoder": "beam"}, {"window": 0}, [64]])
def test_a_setting_that_cannot_be_used_is_refused(load, first_token_tagger, stated):
    change_config(first_token_tagger, leakbound=stated)
    with pytest.raises(InputError, match=r'config\.json: its "leakbound" settings'):
        load(f"hf:{first_token_tagger}")


def test_a_word_takes_the_tag_of_its_bare_mark_unless_the_folder_says_not(load, first_token_tagger):
    assert surfaces(load(f"hf:{first_token_tagger}"), "met Zoe met") == ["Zoe"]
    change_config(first_token_tagger, leakbound={"word_mark": "ignored"})
    assert surfaces(load(f"hf:{first_token_tagger}"), "met Zoe met") == []


def test_the_privacy_filter_runs_with_viterbi_and_its_biases(load, privacy_filter):
    text = "met Ana Roe met May met"
    plain = load(f"hf:{privacy_filter}")
    expected = {"decoder": "viterbi", "window": 4096, "window_overlap": 0}
    assert expected.items() <= plain.identity().items()
    assert surfaces(plain, text) == ["Ana Roe"]
    calibrate(privacy_filter, background_to_start=0.75, end_to_background=0.75)
    biased = load(f"hf:{privacy_filter}")
    assert surfaces(biased, text) == ["Ana Roe", "May"]
    assert biased.identity()["transition_biases"]["background_to_start"] == 0.75
    calibrate(privacy_filter, another=1)
    with pytest.raises(InputError, match="exactly the six transition biases"):
        load(f"hf:{privacy_filter}")


def test_openmed_builds_a_privacy_filter_once(load, privacy_filter, monkeypatch):
    detector = load(f"openmed:{privacy_filter}")
    monkeypatch.delattr(transformers.PreTrainedModel, "from_pretrained")
    assert [surfaces(detector, "met Ana met") for _ in range(2)] == [["Ana"]] * 2


def test_openmed_runs_a_folder_s_python_only_when_told_and_then_hashes_it(
    load, privacy_filter, tmp_path, monkeypatch
):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "c"))
    marker, spec = tmp_path / "ran", f"openmed:{privacy_filter}"
    code = OWN_CODE.format(marker=str(marker))
    (privacy_filter / "own.py").write_text(code)
    change_config(privacy_filter, auto_map={"AutoModelForTokenClassification": "own.Own"})
    untrusted = load(spec)
    assert surfaces(untrusted, "met Ana met") == ["Ana"]
    assert not marker.exists()
    assert "--trust-remote-code" in untrusted.notices()[0]
    before = load(spec, trust_remote_code=True).identity()
    assert marker.exists()
    (privacy_filter / "own.py").write_text(code + "# changed\n")
    assert load(spec, trust_remote_code=True).identity()["code_sha256"] != before["code_sha256"]

    change_config(privacy_filter, auto_map={"AutoModelForTokenClassification": "a/b--own.Own"})
    with pytest.raises(InputError, match="code from another repository"):
        load(spec, trust_remote_code=True)
    change_config(privacy_filter, model_type="privacy-filter")
    with pytest.raises(InputError, match="can only be run by its own Python"):
        load(spec)
