"""Which test documents count as ones that a model was trained on."""

import random

import pytest

from leakbound import InputError
from leakbound.detectors.adapting.trained_on import TrainedOn


def sentence(seed, words=14):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefgh", k=5)) for _ in range(words)) + "."


def form(seed):
    return f"{sentence('top')} Name: {sentence(seed, 2)} {sentence('bottom')}"


NOTE = " ".join(map(sentence, range(5)))
TRAINING = [NOTE, sentence("long", 60), "Thanks!", *map(form, range(10, 20))]
OTHERS = [sentence(seed) for seed in range(100, 120)]


@pytest.mark.parametrize(
    ("text", "is_seen"),
    [
        (NOTE, True),
        (NOTE.upper().replace(" ", "\u3000\n"), True),
        (sentence("long", 60)[:100] + "edited " + sentence("long", 60)[100:], True),
        (sentence(3), True),
        (form(10), True),
        (form(99), False),
        ("Thanks!", False),
        (" ".join([sentence(3), *OTHERS[:3]]), False),
        ("", False),
    ],
)
def test_copies_count_and_forms_or_stock_phrases_do_not(text, is_seen):
    stored = TrainedOn.from_bytes(TrainedOn.of(TRAINING).to_bytes())
    assert stored.overlap([text, *OTHERS]).tolist() == [is_seen] + [False] * len(OTHERS)


def test_short_texts_count_when_the_test_set_is_made_of_them():
    texts = [f"Call Ana {number}" for number in range(9)]
    assert TrainedOn.of(texts).overlap(texts).all()


def test_the_stored_hashes_never_change():
    hashes = TrainedOn.of([sentence(0)])
    assert (hashes.documents.tolist(), hashes.signatures[0, :3].tolist()) == (
        [4136142140653866879],
        [19866, 17693, 6395],
    )


def test_a_damaged_file_is_refused():
    with pytest.raises(InputError, match="is damaged"):
        TrainedOn.from_bytes(TrainedOn.of(TRAINING).to_bytes()[:200])


def header(seed):
    fields = ("Name", "Street", "Town", "Record", "Insurer", "Doctor")
    return ["Admission", *(f"{name}: {sentence(f'{seed}{name}', 2)}" for name in fields)]


def test_an_excerpt_of_short_lines_counts_and_another_filling_does_not():
    stored = TrainedOn.of("\n".join([*header(n), sentence(n, 60)]) for n in range(10))
    assert stored.overlap(["\n".join(header(n)) for n in (3, 99)]).tolist() == [True, False]


def test_no_run_is_hashed_from_which_one_value_could_be_guessed():
    form = ["Admission to the ward", "Record: {}", "Please write in capitals", "Sign below"]
    assert not len(TrainedOn.of("\n".join(form).format(n) for n in range(10)).sentences)
    # Six values make two runs. Overlapping ones would give away each next line.
    assert len(TrainedOn.of(["\n".join(header(0)[1:])]).sentences) == 2
