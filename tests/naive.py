"""The counting rules and the guarded interval, written the slow and obvious way."""

import math
import random
import unicodedata
from collections import defaultdict

import regex
from scipy.stats import beta, norm
from support import document

PIECES = [
    *"abXY019  .-\n山田あー",
    "\r\n",
    "e\u0301",
    "\u0301",
    "👩\u200d👩\u200d👧",
    "👍🏽",
    "🇯🇵🇪🇸",
    "\u1100\u1161\u11a8",
    "क्षि",
    "\u3000",
    "\u0600",
]
GOLD_LABELS = ["PERSON", "CITY", "STREET_ADDRESS"]
# What each predicted label may match under `--labels auto`, when the gold uses all three.
COMPATIBLE = {
    "PERSON": {"PERSON"},
    "PER": {"PERSON"},
    "CITY": {"CITY"},
    "LOCATION": {"CITY", "STREET_ADDRESS"},
    "MISC": set(),
}


def random_spans(rng, text, labels, near=()):
    spans = []
    for _ in range(rng.choice([0, 1, 2, 4, 7]) if text else 0):
        start = rng.randrange(len(text))
        end = rng.randint(start + 1, min(len(text), start + rng.choice([2, 12])))
        others = [*near, *spans]
        if others and rng.random() < 0.6:  # the same as, touching or nested in another
            a, b = rng.choice(others)[:2]
            start, end = rng.choice([(a, b), (a, b), (b, b + 2), (a, b - 1), (a - 1, b)])
        if 0 <= start < end <= len(text):
            spans.append((start, end, rng.choice(labels), rng.choice([None, 0.2, 0.5, 0.9])))
    return spans


def random_predictions(rng, gold):
    return [
        document(one["id"], None, *random_spans(rng, one["text"], list(COMPATIBLE), triples(one)))
        for one in gold
    ]


def random_corpus(seed, size=25):
    rng = random.Random(seed)
    every_label = [(at, at + 1, label) for at, label in enumerate(GOLD_LABELS)]
    gold = [document("all", "abc", *every_label, domain="a", patient="p0")]
    for number in range(size):
        text = "".join(rng.choices(PIECES, k=rng.choice([0, 3, 10, 30])))
        spans = [span[:3] for span in random_spans(rng, text, GOLD_LABELS)]
        meta = {"domain": rng.choice("abc"), "patient": f"p{rng.randrange(8)}"}
        gold.append(document(f"d{number}", text, *spans, **meta))
    predictions = random_predictions(rng, gold)
    rng.shuffle(predictions)
    return gold, predictions


def with_unread(gold, seed):
    """Mark random stretches, which may touch or overlap, as not annotated in most documents."""
    rng, marked = random.Random(seed), [gold[0]]
    for one in gold[1:]:
        stretches = [span[:2] for span in random_spans(rng, one["text"], [""], triples(one))]
        marked.append(one | {"unread": stretches})
    return marked


def triples(record, threshold=None):
    kept = (s for s in record["spans"] if s.get("score") is None or s["score"] >= (threshold or 0))
    return sorted({(span["start"], span["end"], span["label"]) for span in kept})


def characters(spans):
    return {at for start, end, *_ in spans for at in range(start, end)}


def is_masked(text, span, hidden):
    whole = characters([span])
    return ({at for at in whole if unicodedata.category(text[at])[0] in "LNM"} or whole) <= hidden


def matches(gold, predicted, match="overlap", iou=0.9, ignore_labels=False):
    if not ignore_labels and gold[2] not in COMPATIBLE[predicted[2]]:
        return False
    ours, theirs = characters([gold]), characters([predicted])
    least = {"overlap": 1e-9, "exact": 1, "iou": iou}[match]
    return len(ours & theirs) / len(ours | theirs) >= least


def count(text, gold, predicted, *, row=None, only=None, keep=None, read=None, **rules):
    """One document's hits and totals, overall or in a label's row, for the spans that `keep`.

    `read` holds the positions to count, unless the whole document was read.
    """
    unlabelled = rules.get("ignore_labels")
    ours = [span for span in gold if span[2] in (only or GOLD_LABELS) and row in (None, span[2])]
    masking = [span for span in predicted if row is None or COMPATIBLE[span[2]] == {row}]
    if keep:
        ours, masking = ([span for span in some if keep(text, span)] for some in (ours, masking))
    theirs = [s for s in masking if unlabelled or not only or COMPATIBLE[s[2]] & set(only)]
    if read is not None:
        ours, theirs = ([span for span in some if span[0] in read] for some in (ours, theirs))
    if unlabelled and row is None:
        ours, theirs = (list({span[:2]: span for span in some}.values()) for some in (ours, theirs))
    found = [g for g in ours if any(matches(g, p, **rules) for p in predicted)]
    exact = [g for g in ours if any(matches(g, p, **rules | {"match": "exact"}) for p in predicted)]
    right = [p for p in theirs if any(matches(g, p, **rules) for g in gold)]
    hidden = characters(predicted)
    masked = [span for span in ours if is_masked(text, span, hidden)]
    graphemes = [characters([found.span()]) for found in regex.finditer(r"\X", text)]
    touched = [grapheme for grapheme in graphemes if grapheme & characters(ours)]
    innocent = {at for at, c in enumerate(text) if not c.isspace()} - characters(gold)
    innocent, whole = (innocent, True) if read is None else (innocent & read, False)
    return {
        "recall": (len(found), len(ours)),
        "precision": (len(right), len(theirs)),
        "boundary_agreement": (len(exact), len(found)),
        "masked_recall": (len(masked), len(ours)),
        "grapheme_recall": (sum(grapheme <= hidden for grapheme in touched), len(touched)),
        "document_recall": (
            int(whole and bool(ours) and masked == ours),
            int(whole and bool(ours)),
        ),
        "over_masking": (len(innocent & characters(masking)), len(innocent)),
        "false_alarm_rate": (int(whole and not ours and right != theirs), int(whole and not ours)),
    }


def per_unit(gold, predictions, *, cluster=None, threshold=None, **options):
    """By metric, the (hits, total) of each sampling unit."""
    by_id = {record["id"]: record for record in predictions}
    units = defaultdict(lambda: defaultdict(lambda: (0, 0)))
    for one in gold:
        unit = one["meta"][cluster] if cluster else one["id"]
        ours, read = triples(one), None
        if one.get("unread"):
            read = set(range(len(one["text"]))) - characters(one["unread"])
            ours = [span for span in ours if span[0] in read]
        theirs = triples(by_id[one["id"]], threshold)
        counts = count(one["text"], ours, theirs, read=read, **options)
        for metric, (k, m) in counts.items():
            units[metric][unit] = (units[metric][unit][0] + k, units[metric][unit][1] + m)
    return {metric: list(pairs.values()) for metric, pairs in units.items()}


def guarded_low(pairs, alpha=0.05):
    hits, total = sum(k for k, _ in pairs), sum(m for _, m in pairs)
    if not hits:
        return 0.0
    s = sum(m * m for _, m in pairs) / total
    q = hits / (total + s)
    variance = (sum((k - q * m) ** 2 for k, m in pairs) + (q * s) ** 2) / (total + s) ** 2
    size = min(q * (1 - q) / variance, total + s)
    return beta.ppf(alpha / 2, q * size, (1 - q) * size)


def anytime_level(units, alpha=0.05):
    time = units / 25
    return 1 - 2 * norm.sf(math.sqrt((1 + 1 / time) * math.log((1 + time) / alpha**2)))


def guarded(pairs):
    if not any(m for _, m in pairs):
        return None, None
    return guarded_low(pairs), 1 - guarded_low([(m - k, m) for k, m in pairs])
