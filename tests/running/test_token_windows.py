"""The classifier behind `hf:` and `onnx:`, over a network whose right answer is known."""

import logging
import re
import warnings
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CANARY

from leakbound.core.errors import DetectorError, InputError
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.kinds.models.artifacts import Artifact
from leakbound.detectors.kinds.models.classifier import Network, TokenClassifier, token_limit
from leakbound.detectors.kinds.models.tags import TagSet
from leakbound.detectors.kinds.models.tokens import Tokens, batches, tagged_units, token_windows

PAD, EDGE, LOWER, CAPITAL = range(4)


class Pairs:
    """A tokenizer that cuts each word into pairs of letters."""

    def no_truncation(self): ...
    def no_padding(self): ...
    def token_to_id(self, token): ...

    def encode(self, text, add_special_tokens=True):
        rows = [
            (CAPITAL if word[0].isupper() else LOWER, (at, min(at + 2, word.end())), number, 0)
            for number, word in enumerate(re.finditer(r"\S+", text))
            for at in range(*word.span(), 2)
        ]
        if add_special_tokens:
            rows = [(EDGE, (0, 0), None, None), *rows, (EDGE, (0, 0), None, None)]
        fields = ["ids", "offsets", "word_ids", "sequence_ids"]
        return SimpleNamespace(**{name: [r[i] for r in rows] for i, name in enumerate(fields)})


def capitals(ids, mask):
    """Tags a run of capitals as a name. At a window's start, it cannot know that one is open."""
    assert (mask == (ids != PAD)).all()
    assert (ids[:, 0] == EDGE).all()
    inside = np.roll(ids, 1, axis=1) == CAPITAL
    return 9 * np.eye(3, dtype=np.float32)[(ids == CAPITAL) * (1 + inside)]


def classifier(run=capitals, precision="fp32", limit=64, **options):
    network = Network("Library", run, precision, "cpu", {})
    tags = TagSet(["O", "B-NAME", "I-NAME"])
    options = DetectorOptions(**options)
    return TokenClassifier(
        network, Pairs(), tags, Artifact({}, 0), options, limit=limit, pad_id=PAD
    )


def places(found):
    return [(span.start, span.end) for span in found.spans]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(["a", "abcde", "A", "ABCDEFG"]), max_size=60), max_size=5),
    st.sampled_from(["argmax", "viterbi"]),
    st.integers(8, 40),
    st.integers(1, 4),
    st.data(),
)
def test_every_name_is_found_once_and_whole_in_any_window(words, decoder, window, batch, data):
    def limited(ids, mask):
        assert ids.shape[0] <= batch
        assert ids.shape[1] <= window
        return capitals(ids, mask)

    overlap = data.draw(st.integers(2, window // 2))
    detector = classifier(
        limited, decoder=decoder, window=window, window_overlap=overlap, batch_size=batch
    )
    texts = [" ".join(one) for one in words]
    for text, found in zip(texts, detector.find(texts), strict=True):
        assert places(found) == [name.span() for name in re.finditer("[A-Z]+( [A-Z]+)*", text)]
        assert found.unread == 0


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 30), max_size=40), st.integers(2, 64), st.data())
def test_each_token_is_scored_once_with_half_the_overlap_on_each_side(lengths, size, data):
    words = [word for word, length in enumerate(lengths) for _ in range(length)]
    overlap = data.draw(st.integers(0, size // 2))
    windows = list(token_windows(words, size, overlap))
    assert [at for w in windows for at in range(w.keep_start, w.keep_end)] == [*range(len(words))]
    assert all(w.end - w.start <= size for w in windows)
    assert all(w.keep_start - w.start >= overlap // 2 for w in windows[1:])
    assert all(w.end - w.keep_end >= overlap // 2 for w in windows[:-1])


def test_truncation_counts_the_characters_after_the_last_token_read():
    text = "AB " + "ab " * 20 + "CD"
    cut, whole = classifier(window=10, truncate=True).find([text, "AB ab  "])
    assert (places(cut), cut.unread) == ([(0, 2)], len(text) - len("AB" + " ab" * 7))
    assert whole.unread == 0


def test_a_quantised_model_reads_one_window_at_a_time_unless_told_otherwise():
    assert classifier(precision="int8").identity()["batch_size"] == 1
    assert classifier(precision="int8", batch_size=8).identity()["batch_size"] == 8
    assert classifier().identity()["batch_size"] > 1


def test_a_long_window_is_not_batched_with_short_ones_on_a_cpu():
    lengths = [10, 300, 11, 10]
    assert list(batches(lengths, 8, on_cpu=True)) == [[0, 3, 2], [1]]
    assert list(batches(lengths, 8, on_cpu=False)) == [[0, 3, 2, 1]]


@pytest.mark.parametrize("window", [7, 65])
def test_a_window_that_the_model_cannot_read_is_refused(window):
    with pytest.raises(InputError, match="`window` from 8 to 64"):
        classifier(window=window)


@pytest.mark.parametrize(
    ("config", "tokenizer_limit", "limit"),
    [
        ({"model_type": "bert", "max_position_embeddings": 512}, 1e30, 512),
        ({"model_type": "xlm-roberta", "max_position_embeddings": 514, "pad_token_id": 1}, 0, 512),
        ({"model_type": "bert", "max_position_embeddings": 512}, 128, 128),
        ({}, 1e30, None),
    ],
)
def test_a_model_reads_no_more_than_its_positions_and_tokenizer_allow(
    config, tokenizer_limit, limit
):
    assert token_limit(config, tokenizer_limit) == limit


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        (["Nú", "ñez", ","], ["Núñez", ","]),
        (["Sil", "\u00adva"], ["Sil\u00adva"]),
        (["我", "叫", "王禾", "An", "a"], ["我", "叫", "王禾", "Ana"]),
        (["タナカ", "さん"], ["タナカ", "さん"]),
        (["김철수", "는"], ["김철수", "는"]),
    ],
)
def test_a_word_ends_at_punctuation_and_in_scripts_without_spaces(pieces, words):
    text = "".join(pieces)
    ends = np.cumsum([0, *map(len, pieces)]).tolist()
    # As SentencePiece gives it: a word mark on the first character, and all of it one word.
    offsets = [(0, 1), *pairwise(ends)]
    tokens = Tokens([7] + [1] * len(pieces), offsets, [0] * len(offsets))
    firsts, found = tagged_units(text, tokens, whole_words=True, word_mark=7)
    assert [text[start:end] for start, end in found] == words
    assert firsts[0] == 1


def test_a_library_cannot_quote_the_text_in_an_error_a_log_or_a_warning(caplog, recwarn):
    def indiscreet(ids, mask):
        logging.getLogger("library").error(CANARY)
        warnings.warn(CANARY, stacklevel=1)
        raise ValueError(CANARY)

    with pytest.raises(DetectorError, match=r"^Library raised ValueError$") as raised:
        classifier(indiscreet).find([CANARY])
    assert raised.value.__context__ is None
    assert not recwarn
    logging.getLogger("application").error("heard again")
    assert caplog.messages == ["heard again"]
