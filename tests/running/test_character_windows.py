import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leakbound.core.documents import Span
from leakbound.core.errors import DetectorError, InputError
from leakbound.detectors.adapting.extras import require, versions
from leakbound.detectors.adapting.windows import find_in_windows


def capitals(text):
    return [Span(*match.span(), "NAME", 0.5) for match in re.finditer("[A-Z]+", text)]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from("Aa 王"), st.integers(1, 40)), max_size=30),
    st.integers(2, 60),
    st.data(),
)
def test_windows_find_what_one_reading_of_the_whole_text_finds(runs, window, data):
    text = "".join(character * length for character, length in runs)
    overlap = data.draw(st.integers(1, window // 2))

    def limited(piece):
        assert len(piece) <= window
        return capitals(piece)

    assert find_in_windows(text, limited, window=window, overlap=overlap) == (capitals(text), 0)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from("Aa 王𠮷"), st.integers(1, 40)), max_size=30),
    st.integers(8, 60),
)
def test_windows_shrink_to_a_limit_in_another_unit_and_still_read_everything(runs, most_bytes):
    text = "".join(character * length for character, length in runs)

    def fill(piece):
        return len(piece.encode()) / most_bytes

    def limited(piece):
        assert len(piece.encode()) <= most_bytes
        return capitals(piece)

    assert find_in_windows(text, limited, window=50, overlap=20, fill=fill) == (capitals(text), 0)


def test_truncation_stops_at_a_limit_in_another_unit():
    found = find_in_windows(
        "王" * 100,
        capitals,
        window=50,
        overlap=5,
        truncate=True,
        fill=lambda piece: len(piece.encode()) / 30,
    )
    assert found.unread == 90


def test_a_pattern_that_only_matches_whole_is_found_at_every_offset():
    def pins(text):
        return [Span(*match.span(), "PIN") for match in re.finditer(r"\d{4}-\d{4}", text)]

    for offset in range(120):
        text = "x" * offset + "1234-5678" + "x" * 50
        found = find_in_windows(text, pins, window=40, overlap=9)
        assert found.spans == [Span(offset, offset + 9, "PIN")]


def test_two_readings_of_one_name_leave_exactly_one():
    # Each window puts the name's middle on the other's side of the seam at 90.
    answers = iter([[Span(88, 96, "A")], [Span(4, 12, "B")]])
    found = find_in_windows("x" * 150, lambda _: next(answers), window=100, overlap=20)
    assert len(found.spans) == 1


def test_truncation_reads_one_window_and_counts_the_rest():
    found = find_in_windows("AB" + "x" * 200 + "CD", capitals, window=50, overlap=5, truncate=True)
    assert found == ([Span(0, 2, "NAME", 0.5)], 154)


def test_a_span_outside_its_window_is_a_failure_though_it_would_fit_the_text():
    with pytest.raises(DetectorError, match="does not fit"):
        find_in_windows("x" * 500, lambda _: [Span(0, 60, "A")], window=50, overlap=5)


@pytest.mark.parametrize(("window", "overlap"), [(0, 0), (10, 6), (10, -1)])
def test_windows_that_cannot_advance_are_refused(window, overlap):
    with pytest.raises(InputError, match=r"Give .?window"):
        find_in_windows("text", capitals, window=window, overlap=overlap)


def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(InputError, match=r'pip install "\.\[onnx\]"'):
        require("no_such_module", "onnx")


def test_versions_leaves_out_what_is_not_installed():
    assert versions("pytest", "no-such-distribution") == {"pytest": pytest.__version__}
