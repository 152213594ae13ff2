"""Each format gives the same documents, and a damaged file gives a result or a clear error."""

import json
import os
import random
import re
import zlib

import pytest
from format_samples import GOLD, OPTIONS, PREDICTION_FILES, SPANS, TEXTS, found, save
from format_samples import GOLD_FILES as OTHER_FILES
from support import CANARY, shared
from tool_samples import TOOL_FILES

import leakbound

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
GOLD_FILES = OTHER_FILES | TOOL_FILES
MUTATIONS = int(os.environ.get("LEAKBOUND_MUTATIONS", "20"))
_JUNK = [
    None,
    True,
    -1,
    0,
    1.5,
    10**30,
    "",
    " ",
    CANARY,
    "\ud800",
    [],
    {},
    [[]],
    [None],
    [CANARY],
    {CANARY: CANARY},
]
_BYTES = [b"", b'"', b"\n", b",", b"\t", b"[", b"}", b"<", b"\0", b"\xff", b"-", b"9" * 30, b"\\"]


@pytest.mark.parametrize("name", GOLD_FILES)
def test_gold_is_recognised_and_read_alike_in_every_format(name, tmp_path):
    format, content = GOLD_FILES[name]
    path, options = save(tmp_path / name, content), OPTIONS.get(name, {})
    documents = leakbound.read(path, **options)
    assert [(one.id, one.text) for one in documents] == list(zip("012", TEXTS, strict=True))
    assert found(documents) == SPANS
    assert leakbound.inspect(path, **options).format == format
    assert leakbound.read(path, format=format, **options) == documents


@pytest.mark.parametrize("name", [n for n in GOLD_FILES if "." in n])
def test_a_format_is_recognised_by_content_not_by_name(name, tmp_path):
    path = save(tmp_path / "export", GOLD_FILES[name][1])
    assert found(leakbound.read(path, **OPTIONS.get(name, {}))) == SPANS


@pytest.mark.parametrize("name", [*PREDICTION_FILES, *GOLD_FILES])
def test_predictions_land_on_the_gold_in_every_format(name, tmp_path):
    format, content = (PREDICTION_FILES | GOLD_FILES)[name]
    options = {f"predictions_{k}": value for k, value in OPTIONS.get(name, {}).items()}
    result = leakbound.evaluate(GOLD, save(tmp_path / name, content), match="exact", **options)
    assert result.inputs["predictions"]["format"] == format
    assert (result.overall.recall.hits, result.overall.precision.total) == (4, 4)


def test_meddocan_scores_the_same_from_xml_and_from_brat(tmp_path):
    xml, brat = shared("meddocan/test-xml"), shared("meddocan/test")
    stems = {path.stem for path in xml.iterdir()}
    same = {path.name: path.read_bytes() for path in brat.iterdir() if path.stem in stems}
    predictions = [one for one in leakbound.read(shared("meddocan/crf.jsonl")) if one.id in stems]
    results = [leakbound.evaluate(one, predictions) for one in (xml, save(tmp_path / "b", same))]
    assert results[0].documents == 10
    assert results[0].overall.recall.total > 200
    assert (results[0].overall, results[0].labels) == (results[1].overall, results[1].labels)


def test_weibo_scores_as_a_naive_count_does():
    gold, predictions = shared("weibo/test.conll"), shared("weibo/spacy-zh.jsonl")
    expected = set()
    for number, post in enumerate(gold.read_text("utf-8").strip().split("\n\n")):
        roles = "".join(line.split("\t")[-1][0] for line in post.split("\n"))
        expected |= {(str(number), *span.span()) for span in re.finditer("[BI]I*", roles)}
    records = map(json.loads, predictions.read_text("utf-8").splitlines())
    given = {(one["id"], s["start"], s["end"]) for one in records for s in one["spans"]}
    recall = leakbound.evaluate(gold, predictions, match="exact", ignore_labels=True).overall.recall
    assert (recall.hits, recall.total) == (len(expected & given), len(expected))
    assert recall.hits > 50


def _mutated_value(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(_JUNK)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value = value.copy()
    # Labels, ids and annotators are names, which outputs do show.
    is_name = re.search(
        "label|type|id$|entity|tag|ner|categ|name|_by|annotator|file", str(key).lower()
    )
    if rng.random() < 0.15:
        del value[key]
    else:
        changed = _mutated_value(value[key], rng)
        is_placed = is_name or isinstance(key, int) or isinstance(changed, dict)
        is_quoted = json.dumps(changed).count(CANARY) > json.dumps(value[key]).count(CANARY)
        value[key] = (
            value[key] if is_quoted and (is_name or (is_placed and changed in _JUNK)) else changed
        )
    return value


def _mutated(content, rng):
    if isinstance(content, dict):
        name = rng.choice(sorted(content))
        return {**content, name: _mutated(content[name], rng)}
    if content.startswith(b"x\x9c") and rng.random() < 0.9:
        return zlib.compress(_mutated(zlib.decompress(content), rng))
    if content[:1] in (b"[", b"{") and rng.random() < 0.7:
        pieces = [content] if b"\n " in content else content.splitlines()
        at = rng.randrange(len(pieces))
        pieces[at] = json.dumps(_mutated_value(json.loads(pieces[at]), rng)).encode()
        return b"\n".join(pieces)
    at = rng.randrange(len(content) + 1)
    rest = content[at + rng.choice([0, 1, 1, 2, 8, len(content)]) :]
    return content[:at] + rng.choice(_BYTES) + rest


@pytest.mark.parametrize("name", [*GOLD_FILES, *PREDICTION_FILES])
def test_a_damaged_file_gives_a_result_or_an_error_that_quotes_no_text(name, tmp_path, capfd):
    rng, refused = random.Random(name), 0
    format, content = (GOLD_FILES | PREDICTION_FILES)[name]
    role = "gold" if name in GOLD_FILES else "predictions"
    options = {f"{role}_{k}": value for k, value in OPTIONS.get(name, {}).items()}
    for _ in range(MUTATIONS):
        path = save(tmp_path / name, _mutated(content, rng))
        pair = (path, GOLD) if role == "gold" else (GOLD, path)
        try:
            named = {f"{role}_format": rng.choice([None, format])}
            shown = leakbound.evaluate(*pair, **options, **named).to_json()
        except leakbound.InputError as error:
            shown, refused = str(error), refused + 1
        assert CANARY not in shown
    assert refused
    assert "".join(capfd.readouterr()) == ""
