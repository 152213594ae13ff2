"""What `redactor` leaves of a text, in each style."""

import os
import random
import threading

import pytest
import regex

import leakbound
from leakbound import Span

TEXT = "Ana Roe met Bo. ANA ROE left."
SPANS = [Span(0, 7, "PERSON"), Span(12, 14, "PERSON"), Span(16, 23, "PERSON")]
KEY = "LEAKBOUND_PSEUDONYM_KEY"


def mask(text, spans, **options):
    with leakbound.redactor(lambda _: spans, **options) as redactor:
        return redactor(text)


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("label", "[PERSON] met [PERSON]. [PERSON] left."),
        ("stars", "******* met **. ******* left."),
        ("numbered", "[PERSON_1] met [PERSON_2]. [PERSON_1] left."),
    ],
)
def test_each_style(style, expected):
    assert mask(TEXT, SPANS, style=style) == expected


def test_overlapping_spans_are_joined_under_the_longest_ones_label():
    spans = [Span(0, 3, "CITY"), Span(2, 11, "PERSON"), Span(4, 5, "ID"), Span(11, 12, "ID")]
    assert mask(TEXT, spans) == "[PERSON][ID]Bo. ANA ROE left."


def test_a_label_that_quotes_the_value_is_not_written():
    assert mask(TEXT, [Span(0, 7, "ANA_ROE"), Span(12, 14, "name: Bo")]).startswith(
        "[PII] met [PII]"
    )


def test_the_threshold_and_the_filters_apply(tmp_path):
    (tmp_path / "allowed.txt").write_text("Bo\n")
    spans = [Span(0, 7, "PERSON", 0.9), Span(12, 14, "PERSON", 0.9), Span(16, 23, "PERSON", 0.2)]
    masked = mask(TEXT, spans, threshold=0.5, filter=f"allow-list:{tmp_path / 'allowed.txt'}")
    assert masked == "[PERSON] met Bo. ANA ROE left."


@pytest.mark.parametrize("seed", range(60))
def test_exactly_the_graphemes_that_a_span_touches_are_masked(seed):
    rng = random.Random(seed)
    pieces = ["a", "b", " ", "\r\n", "e\u0301", "山", "葛\U000e0100", "🇯🇵", "👩\u200d⚕\ufe0f", "각"]
    text = "".join(rng.choices(pieces[: rng.choice([4, 10])], k=rng.randint(1, 25)))
    cuts = [sorted(rng.sample(range(len(text) + 1), 2)) for _ in range(rng.randint(0, 4))]
    expected = "".join(
        "*" * len(one[0]) if any(a < one.end() and one.start() < b for a, b in cuts) else one[0]
        for one in regex.finditer(r"\X", text)
    )
    assert mask(text, [Span(*cut, "PERSON") for cut in cuts], style="stars") == expected


def test_a_pseudonym_depends_on_the_value_and_the_key_alone(monkeypatch):
    def names(key):
        monkeypatch.setenv(KEY, key)
        made_up = mask(TEXT, SPANS, style="pseudonym")
        return regex.fullmatch(r"(.+) met (.+)\. (.+) left\.", made_up).groups()

    ana, bo, again = names("one secret")
    assert ana == again != bo
    assert not {"Ana", "Roe", "Bo"} & {*ana.split(), *bo.split()}
    assert mask("Dear Ana Roe", [Span(5, 12, "PERSON")], style="pseudonym") == f"Dear {ana}"
    assert names("another secret")[0] != ana


def test_a_pseudonym_keeps_the_script_or_the_shape(monkeypatch):
    monkeypatch.setenv(KEY, "a secret")
    assert regex.search(r"\p{Han}", mask("山田さくら", [Span(0, 5, "PERSON")], style="pseudonym"))
    made_up = mask("QX-20417", [Span(0, 8, "BADGE_CODE")], style="pseudonym")
    assert regex.fullmatch(r"[A-Z]{2}-\d{5}", made_up)
    assert made_up != "QX-20417"


def test_pseudonyms_need_a_key(monkeypatch):
    monkeypatch.delenv(KEY, raising=False)
    with pytest.raises(leakbound.InputError, match=KEY):
        leakbound.redactor("patterns", style="pseudonym")


def test_a_failure_raises_and_shows_no_text():
    def broken(text):
        raise ValueError(text)

    with pytest.raises(leakbound.DetectorError, match="withheld") as raised:
        leakbound.redactor(broken)(TEXT)
    assert "Ana" not in str(raised.value)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_threads_and_a_forked_process_each_get_their_own_text_masked():
    def is_right(number):
        words = "word " * number
        return all(redactor(f"{words}ana@example.org") == f"{words}[EMAIL_ADDRESS]" for _ in "123")

    with leakbound.redactor("patterns") as redactor:
        if (child := os.fork()) == 0:
            try:
                os._exit(0 if all(map(is_right, range(20, 40))) else 1)
            finally:
                os._exit(2)
        answers = []
        threads = [
            threading.Thread(target=lambda n=n: answers.append(is_right(n))) for n in range(8)
        ]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        assert answers == [True] * 8
        assert os.waitpid(child, 0)[1] == 0
