"""The real libraries, with other weights than the published ones."""

import gliner
import openmed
import pytest
from stored_outputs import found_by, surfaces, synthetic_texts
from tiny_models import NAME

from leakbound.core.errors import DetectorError, InputError

pytestmark = pytest.mark.usefixtures("no_network")

TEXT = f"We met {NAME} and left."


def test_gliner_gives_what_its_library_gives(load, tiny_gliner):
    labels = ["person", "programme"]
    detector = load(f"gliner:{tiny_gliner}", entities=labels, threshold=0.001)
    own = gliner.GLiNER.from_pretrained(tiny_gliner).predict_entities(TEXT, labels, threshold=0.001)
    assert own
    assert found_by(detector, [TEXT]) == [
        [(e["start"], e["end"], e["label"], e["score"]) for e in own]
    ]
    assert (detector.identity()["entities"], detector.identity()["threshold"]) == (labels, 0.001)


def test_gliner_is_asked_for_common_kinds_of_pii_by_default(load, tiny_gliner):
    assert {"person", "email"} < {*load(f"gliner:{tiny_gliner}").identity()["entities"]}


def test_gliner_reads_past_words_that_take_many_tokens(loaded, tiny_gliner):
    # Twenty words, half of the limit in words, but twice the encoder's limit in tokens.
    text = "the-the-the-the-the-the-the " * 20 + TEXT
    assert NAME in surfaces(loaded(f"gliner:{tiny_gliner}", entities=("person",)), text)


def test_labels_that_leave_gliner_no_room_are_refused(load, tiny_gliner):
    with pytest.raises(InputError, match="fewer or shorter `entities`"):
        load(f"gliner:{tiny_gliner}", entities=[f"label {number}" for number in range(50)])


def test_openmed_gives_what_extract_pii_gives(load, bert_folder):
    texts = [text.strip() for text in synthetic_texts()[:20]]
    loader = openmed.ModelLoader()
    own = [openmed.extract_pii(text, str(bert_folder), loader=loader).entities for text in texts]
    expected = [sorted((e.start, e.end, e.label, e.confidence) for e in one) for one in own]
    assert sum(map(len, expected)) > 20
    assert found_by(load(f"openmed:{bert_folder}"), texts) == expected


def test_openmed_reads_a_sentence_longer_than_its_model_does(loaded, tiny_bio_tagger):
    assert surfaces(loaded(f"openmed:{tiny_bio_tagger}"), "the " * 300 + TEXT) == [NAME]


def test_openmeds_stripping_does_not_move_offsets_after_invisible_characters(
    loaded, tiny_bio_tagger
):
    assert surfaces(loaded(f"openmed:{tiny_bio_tagger}"), f"\ufeff \u200b {TEXT}") == [NAME]


def test_a_text_that_openmed_refuses_is_a_failure_with_its_reason(loaded, tiny_bio_tagger):
    with pytest.raises(DetectorError, match="repeats one character"):
        loaded(f"openmed:{tiny_bio_tagger}").find([f"{TEXT}\n{'-' * 110}\n{TEXT}"])


def test_a_language_that_openmed_lacks_is_refused_at_loading(load, tiny_bio_tagger):
    with pytest.raises(InputError, match='language "xx"'):
        load(f"openmed:{tiny_bio_tagger}", language="xx")
