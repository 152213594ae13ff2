"""Align two sequences of words in near-linear time, recording ambiguous matches."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

Pair = tuple[int, int]

# A long input is cut at anchors: runs of this many words that both sides share, longest first.
_ANCHOR_LENGTHS = (5, 3, 1)
_WORDS_BETWEEN_CUTS = 48
# A stretch is aligned exactly if its number of pairs of equal words is within this budget.
_PAIRS_PER_WORD, _PAIRS_ALLOWANCE = 4, 4096


@dataclass
class Alignment:
    path: list[Pair] = field(default_factory=list)  # one best pairing of equal words, in order
    possible: set[int] = field(default_factory=set)  # left words that some best pairing uses


def align(left: Sequence[str], right: Sequence[str]) -> Alignment:
    """Find the heaviest common subsequence, where a word weighs more than punctuation."""
    return _align(left, right, _ANCHOR_LENGTHS)


def _align(left: Sequence[str], right: Sequence[str], lengths: Sequence[int]) -> Alignment:
    if found := _align_in_full(left, right):
        return found
    counts = Counter(right)
    budget = _PAIRS_PER_WORD * (len(left) + len(right)) + _PAIRS_ALLOWANCE
    if sum(counts[word] for word in left) <= budget:
        return _align_exactly(left, right)
    if not lengths:
        # Too repetitive to tell one copy of a word from another: any of them may be the one kept.
        return Alignment([], {i for i, word in enumerate(left) if word in counts})
    cuts = [(0, 0), *_cuts(left, right, lengths[0]), *[(len(left), len(right))] * 2]
    whole = Alignment()
    # Stretches overlap by half, so that no cut hides an alternative that crosses it.
    for number, ((i, j), (i_end, j_end)) in enumerate(zip(cuts, cuts[2:], strict=False)):
        part = _align(left[i:i_end], right[j:j_end], lengths[1:])
        whole.possible.update(i + at for at in part.possible)
        if number % 2 == 0:
            whole.path += [(i + a, j + b) for a, b in part.path]
    return whole


def _align_in_full(left: Sequence[str], right: Sequence[str]) -> Alignment | None:
    """Pair every right word that the left has at all, or return None if their order forbids it.

    It succeeds wherever words were only masked or deleted, and it is exact in linear time.
    """
    known = set(left)
    places = [j for j, word in enumerate(right) if word in known]
    words = [right[j] for j in places]
    try:
        earliest = _first_places(words, left)
    except ValueError:
        return None
    last = len(left) - 1
    latest = [last - i for i in reversed(_first_places(words[::-1], left[::-1]))]
    # A word can pair with any copy of itself from its earliest place to its latest.
    leeway = {low: high for low, high in zip(earliest, latest, strict=True) if low < high}
    possible, done = set(latest), 0
    reach: dict[str, int] = {}
    for low, high in leeway.items():
        for i in range(max(low, done), high):
            if i in leeway:
                reach[left[i]] = leeway[i]
            if reach.get(left[i], -1) > i:
                possible.add(i)
        done = high
    return Alignment(list(zip(latest, places, strict=True)), possible)


def _first_places(words: Sequence[str], within: Sequence[str]) -> list[int]:
    """Find each word in turn, after the one before it."""
    at = -1
    return [at := within.index(word, at + 1) for word in words]


def _run_positions(words: Sequence[str], length: int) -> dict[tuple[str, ...], list[int]]:
    """Map each run of `length` words to the indexes of its middle word."""
    places = defaultdict(list)
    runs = zip(*(words[skip:] for skip in range(length)), strict=False)
    for at, run in enumerate(runs, length // 2):
        places[run].append(at)
    return places


def _cuts(left: Sequence[str], right: Sequence[str], length: int) -> list[Pair]:
    """Choose well-spaced places to cut, at runs that both sides contain equally often."""
    in_right = _run_positions(right, length)
    pairs = sorted(
        pair
        for run, places in _run_positions(left, length).items()
        if len(in_right.get(run, ())) == len(places)
        for pair in zip(places, in_right[run], strict=True)
    )
    weights = [1] * len(pairs)
    cuts = [(0, 0)]
    for pair in _best_chain(pairs, weights, _chain_weights(pairs, weights)):
        if pair[0] - cuts[-1][0] >= _WORDS_BETWEEN_CUTS:
            cuts.append(pair)
    return cuts[1:]


def _align_exactly(left: Sequence[str], right: Sequence[str]) -> Alignment:
    places = defaultdict(list)
    for j in reversed(range(len(right))):
        places[right[j]].append(j)
    pairs = [(i, j) for i, word in enumerate(left) for j in places.get(word, ())]
    weights = [4 if left[i][0].isalnum() else 1 for i, _ in pairs]
    up_to = _chain_weights(pairs, weights)
    onward = _chain_weights([(-i, -j) for i, j in reversed(pairs)], weights[::-1])[::-1]
    best = max(up_to, default=0)
    through = zip(pairs, up_to, onward, weights, strict=True)
    possible = {i for (i, _), before, after, own in through if before + after - own == best}
    return Alignment(_best_chain(pairs, weights, up_to), possible)


def _chain_weights(pairs: Sequence[Pair], weights: Sequence[int]) -> list[int]:
    """Return, for each pair, the weight of the heaviest increasing chain that ends in it.

    The pairs must be sorted by increasing left index, and then by decreasing right index.
    """
    ends: list[int] = []  # the right index at which each chain still worth extending ends
    totals: list[int] = []
    found = []
    for (_, j), weight in zip(pairs, weights, strict=True):
        at = beaten = bisect_left(ends, j)
        total = weight + (totals[at - 1] if at else 0)
        found.append(total)
        while beaten < len(ends) and totals[beaten] <= total:
            beaten += 1
        if beaten == len(ends) or ends[beaten] != j:
            ends[at:beaten] = [j]
            totals[at:beaten] = [total]
    return found


def _best_chain(pairs: Sequence[Pair], weights: Sequence[int], up_to: Sequence[int]) -> list[Pair]:
    chain: list[Pair] = []
    wanted = max(up_to, default=0)
    for at in reversed(range(len(pairs))):
        i, j = pairs[at]
        if up_to[at] == wanted and (not chain or (i < chain[-1][0] and j < chain[-1][1])):
            chain.append((i, j))
            wanted -= weights[at]
    return chain[::-1]
