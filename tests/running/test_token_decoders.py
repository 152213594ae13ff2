import itertools
import math
import re

import numpy as np
import pytest

from leakbound.core.errors import DetectorError, InputError
from leakbound.detectors.kinds.models.decoders import best_legal_path, decode
from leakbound.detectors.kinds.models.tags import TagSet

BIO = ["O", "B-P", "I-P", "B-L", "I-L"]
BIOES = ["O", *(f"{role}-{label}" for label in "PL" for role in "BIES")]
BILOU = ["B-P", "I-P", "L-P", "U-P", "O"]
# Each scheme's legal sequences, written without the decoder's tables.
GRAMMARS = [
    (BIO, r"(O |B-(\w) (I-\2 )*)*"),
    (BIOES, r"(O |S-\w |B-(\w) (I-\2 )*E-\2 )*"),
    (BILOU, r"(O |U-P |B-P (I-P )*L-P )*"),
    (["O", "B-P", "I-P", "I-L"], r"(O |I-L |B-P (I-P )*)*"),
    (["O", "B-P", "I-P", "E-P"], r"(O |B-P ((I-P )*E-P )?)*"),
    (["O", "P", "L"], r".*"),
]


def spans_of(pieces, names=BIOES, decoder="argmax", trim=False):
    """Decode `(characters, tag)` pieces. A piece tagged None lies between tokens."""
    text, offsets, logits = "", [], []
    for characters, tag in pieces:
        if tag:
            offsets.append((len(text), len(text) + len(characters)))
            logits.append([5.0 * (name == tag) for name in names])
        text += characters
    logits = np.array(logits, np.float32)
    spans = decode(text, offsets, logits, TagSet(names), decoder=decoder, trim_punctuation=trim)
    return [(text[span.start : span.end], span.label) for span in spans]


@pytest.mark.parametrize(("names", "grammar"), GRAMMARS)
@pytest.mark.parametrize("length", [1, 2, 3, 4, 5])
def test_viterbi_finds_the_path_that_exhaustive_search_finds(names, grammar, length):
    every = itertools.product(range(len(names)), repeat=length)
    legal = np.array(
        [p for p in every if re.fullmatch(grammar, "".join(f"{names[i]} " for i in p))]
    )
    tags = TagSet(names)
    random = np.random.default_rng(length)
    for logits in random.normal(size=(100, length, len(names))).astype(np.float32):
        sums = logits[np.arange(length), legal].sum(axis=1, dtype=np.float64)
        assert best_legal_path(logits, tags).tolist() == legal[sums.argmax()].tolist()


def test_viterbi_adds_each_transition_bias_as_exhaustive_search_does():
    names = ["O", "B-P", "I-P", "E-P", "S-P"]
    steps = {
        "background_stay": "OO",
        "background_to_start": "OB OS",
        "inside_to_continue": "BI II",
        "inside_to_end": "BE IE",
        "end_to_background": "EO SO",
        "end_to_start": "EB ES SB SS",
    }
    every = map("".join, itertools.product("OBIES", repeat=4))
    legal = [path for path in every if re.fullmatch("(O|S|BI*E)*", path)]
    random = np.random.default_rng(0)
    for logits in random.normal(size=(100, 4, 5)).astype(np.float32):
        biases = dict(zip(steps, random.normal(size=6), strict=True))
        bias = {pair: biases[name] for name, pairs in steps.items() for pair in pairs.split()}
        sums = [
            sum(logits[at, "OBIES".index(role)] for at, role in enumerate(path))
            + sum(bias[path[at : at + 2]] for at in range(3))
            for path in legal
        ]
        found = best_legal_path(logits, TagSet(names), biases)
        assert "".join("OBIES"[tag] for tag in found) == legal[np.argmax(sums)]


def test_viterbi_gives_a_tie_to_the_earlier_tag():
    logits = np.array([[0, 1, 2, 1, 0]], np.float32)
    assert best_legal_path(logits, TagSet(BIO)).tolist() == [1]


def test_argmax_joins_one_label_over_whitespace_and_viterbi_never_does():
    pieces = [("王", "B-P"), ("禾", "E-P"), (" ", None), ("李", "B-P"), ("川", "E-P")]
    assert spans_of(pieces) == [("王禾 李川", "P")]
    assert spans_of(pieces, decoder="viterbi") == [("王禾", "P"), ("李川", "P")]


def test_argmax_keeps_apart_other_labels_and_what_punctuation_divides():
    pieces = [("王禾", "S-P"), ("、", "O"), ("李川", "S-P"), ("北京", "S-L")]
    assert spans_of(pieces) == [("王禾", "P"), ("李川", "P"), ("北京", "L")]


def test_argmax_trims_before_it_joins():
    pieces = [("王禾、", "S-P"), ("李川", "S-P")]
    assert spans_of(pieces, trim=True) == [("王禾", "P"), ("李川", "P")]
    assert spans_of(pieces) == [("王禾、李川", "P")]


def test_argmax_keeps_a_stray_inside_tag_and_a_span_that_never_ends():
    pieces = [("a", "I-P"), ("b", "E-L"), ("c", "O"), ("d", "B-P"), ("e", "I-P")]
    assert spans_of(pieces) == [("a", "P"), ("b", "L"), ("de", "P")]


@pytest.mark.parametrize("decoder", ["argmax", "viterbi"])
@pytest.mark.parametrize(
    ("token", "trimmed"),
    [
        (" (555) 010-0199. ", "555) 010-0199"),
        ("“@ana/”", "@ana/"),
        ("「王」", "「王」"),
        (".", None),
    ],
)
def test_punctuation_is_trimmed_only_on_request_and_whitespace_always(decoder, token, trimmed):
    pieces = [(token, "S-P")]
    assert spans_of(pieces, decoder=decoder) == [(token.strip(), "P")]
    assert spans_of(pieces, decoder=decoder, trim=True) == ([(trimmed, "P")] if trimmed else [])


def test_a_span_keeps_the_accent_that_a_tokenizer_left_out():
    assert spans_of([("Jose", "S-P"), ("\u0301 ", None), ("x", "O")]) == [("Jose\u0301", "P")]


def test_the_bytes_of_one_character_give_one_span_a_label():
    logits = 5 * np.eye(len(BIOES), dtype=np.float32)[[*map(BIOES.index, ["S-P", "S-L", "S-P"])]]
    spans = decode(
        "𠮷", [(0, 1)] * 3, logits, TagSet(BIOES), decoder="viterbi", trim_punctuation=False
    )
    assert [(span.start, span.end, span.label) for span in spans] == [(0, 1, "P"), (0, 1, "L")]


def test_a_score_is_the_mean_probability_of_the_chosen_tags():
    # Viterbi must open with B, whose probability is 0.3, though I has 0.6.
    logits = np.log([[0.1, 0.3, 0.6], [0.05, 0.05, 0.9]]).astype(np.float32) + 1000
    scores = {
        decoder: decode(
            "ab", [(0, 1), (1, 2)], logits, TagSet(BIO[:3]), decoder=decoder, trim_punctuation=False
        )[0].score
        for decoder in ("argmax", "viterbi")
    }
    assert scores == pytest.approx({"argmax": 0.75, "viterbi": 0.6}, abs=1e-4)


def test_scores_that_are_not_numbers_are_a_failure_and_not_nothing_found():
    logits = np.full((1, 5), math.nan, np.float32)
    with pytest.raises(DetectorError, match="not finite"):
        decode("a", [(0, 1)], logits, TagSet(BIO), decoder="argmax", trim_punctuation=False)


def test_a_model_with_no_outside_tag_is_refused():
    with pytest.raises(InputError, match="not a token classifier"):
        TagSet(["LABEL_0", "LABEL_1"])
