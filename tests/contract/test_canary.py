"""No command writes the corpus's text anywhere unasked, whether it works or fails."""

import json
import tempfile
from pathlib import Path

import pytest
import typer
from support import CANARY, document, run, write_jsonl

import leakbound
from leakbound.cli.main import build

_BOTH = "gold.jsonl found.jsonl"
# A file called `corpus.*` is the command's product, and the only one that may hold text.
READ_A_CORPUS = {
    "evaluate": f"evaluate {_BOTH} --by domain,shape -o r.json --html r.html --save-labels l.toml",
    "detect": "detect gold.jsonl -d patterns -o p.jsonl",
    "errors": f"errors {_BOTH} -o errors.csv",
    "threshold": f"threshold {_BOTH} --floor recall=0.1 -o r.json --save-thresholds t.json",
    "probe": "probe gold.jsonl -d patterns --probes lower-case,position --max-filler 500 -o r.json",
    "schemes": f"schemes {_BOTH} -o r.json",
    "compare": f"compare {_BOTH} patterns -o r.json",
    "check": "check policy.toml -o r.json --markdown r.md --junit r.xml",
    "lock": "lock policy.toml",
    "audit": f"audit {_BOTH} --population gold.jsonl --train gold.jsonl -o r.json",
    "curve": f"curve {_BOTH} --floor recall=0.2 -o r.json",
    "plan": f"plan {_BOTH} --floor recall=0.2 -o r.json",
    "sample": "sample gold.jsonl -n 4 --by domain -o corpus.json",
    "inspect": "inspect gold.jsonl",
    "convert": "convert gold.jsonl -o corpus.conll",
    "synth": "synth --into gold.jsonl -o corpus.jsonl",
    "redact": "redact gold.jsonl -d patterns -o corpus.jsonl",
}
NEED_AN_EXTRA = {"train", "export"}  # tests/models looks for text in a model's folder
OTHERS = {
    "demo": "demo",
    "review": "review review --json --html r.html",
    "init": "init new.toml --gold gold.jsonl --predictions found.jsonl",
    "report": "report stored.json --html r.html --save-charts charts",
}
_POLICY = """
suite = [{ name = "notes", gold = "gold.jsonl", predictions = "found.jsonl" }]
rule = [{ metric = "recall", at_least = 0.9, by = ["label"] }, { no_leaks = ["PERSON"] }]
"""
_DETECTORS = """
def raises(text):
    raise ValueError(text)

def answers_text(text):
    return [text]

def misquotes(text):
    return [{"start": 0, "end": 3, "label": "PERSON", "text": text}]
"""
_TEXT = f"{CANARY} wrote to {CANARY}@example.com about {CANARY} and {CANARY}."
_SPAN = {"start": 0, "end": len(CANARY), "label": "PERSON"}


def _line(**fields):
    return json.dumps({"id": "d0", "text": _TEXT, "spans": [_SPAN]} | fields).encode()


DAMAGED = {
    "cut-off": _line()[:-40],
    "not-json": _TEXT.encode() + b" {",
    "bad-bytes": _line().replace(b" wrote", b" \xff\xfe\x00"),
    "text-of-wrong-type": _line(text={CANARY: CANARY}),
    "text-as-offset": _line(spans=[_SPAN | {"start": CANARY}]),
    "text-as-span": _line(spans=[CANARY]),
    "past-the-end": _line(spans=[_SPAN | {"end": 999}]),
    "other-surface": _line(spans=[_SPAN | {"text": f"not {CANARY}"}]),
}


@pytest.fixture
def shown(tmp_path, monkeypatch, capfd):
    """Runs a command among the inputs, and gives its status and the places that hold the text."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    name, mail, plain = (0, 11, "PERSON"), (21, 44, "EMAIL"), (51, 62, "PERSON")
    # A leak, a partial leak and a false alarm, each on the canary.
    found = [(*mail, 0.9), (0, 5, "PERSON", 0.6), (*plain, 0.4)]
    gold = [document(f"d{n}", _TEXT, name, mail, domain="ab"[n % 2]) for n in range(12)]
    write_jsonl(tmp_path / "gold.jsonl", gold)
    write_jsonl(
        tmp_path / "found.jsonl", [document(f"d{n}", _TEXT, *found[: n % 4]) for n in range(12)]
    )
    Path("policy.toml").write_text(_POLICY)
    Path("careless.py").write_text(_DETECTORS)

    def shown(command):
        done = run(*command.split())
        written = {"stdout": done.out, "stderr": done.err, "a child": "".join(capfd.readouterr())}
        for path in tmp_path.rglob("*"):
            is_corpus = path.name in _BOTH.split() or path.stem == "corpus"
            if path.is_file() and not is_corpus:
                written[path.name] = path.read_bytes().decode("latin-1")
        # Part of a value is a leak too, and so is one in another case.
        pieces = CANARY[:5].lower(), CANARY[-6:].lower()
        return done.status, [at for at, text in written.items() if _holds(text.lower(), pieces)]

    return shown


def _holds(text, pieces):
    return any(piece in text for piece in pieces)


def test_every_command_is_covered():
    covered = {*READ_A_CORPUS, *OTHERS, *NEED_AN_EXTRA}
    assert typer.main.get_command(build()).commands.keys() == covered


@pytest.mark.parametrize("name", READ_A_CORPUS | OTHERS)
def test_a_command_that_works_writes_no_text(name, shown):
    shown(f"evaluate {_BOTH} -o stored.json")
    if name == "review":
        review = leakbound.review(*_BOTH.split(), output="review")
        review.answer(review.next(), [leakbound.Span(**_SPAN)])
    status, places = shown((READ_A_CORPUS | OTHERS)[name])
    assert (status in (0, 1, 3), places) == (True, [])


@pytest.mark.parametrize("name", READ_A_CORPUS)
def test_damaged_gold_is_refused_without_its_text(name, shown):
    whole, statuses = Path("gold.jsonl").read_bytes().splitlines(), set()
    for damage, line in DAMAGED.items():
        Path("gold.jsonl").write_bytes(b"\n".join([*whole[1:], line, b""]))
        status, places = shown(READ_A_CORPUS[name])
        assert (status != 4, places) == (True, []), damage
        statuses.add(status)
    assert 2 in statuses


@pytest.mark.parametrize("damage", [*DAMAGED, "other-text"])
def test_damaged_predictions_are_refused_without_their_text(damage, shown):
    whole = Path("found.jsonl").read_bytes().splitlines()
    line = DAMAGED.get(damage) or _line(text=f"{_TEXT} {CANARY}")
    Path("found.jsonl").write_bytes(b"\n".join([*whole[1:], line, b""]))
    assert shown(f"evaluate {_BOTH}") == (2, [])


@pytest.mark.parametrize(
    "command",
    [
        "report gold.jsonl --html r.html",
        "check gold.jsonl",
        "lock gold.jsonl",
        "init gold.jsonl",
        f"evaluate {_BOTH} --labels gold.jsonl",
        f"evaluate {_BOTH} --threshold gold.jsonl",
        f"audit {_BOTH} --card gold.jsonl",
        "synth --templates gold.jsonl",
    ],
)
def test_a_corpus_given_in_the_wrong_place_is_not_quoted(command, shown):
    assert shown(command) == (2, [])


@pytest.mark.parametrize(
    "command",
    [
        "detect gold.jsonl -o p.jsonl -d python:careless.py:raises",
        "evaluate gold.jsonl -d python:careless.py:answers_text",
        "probe gold.jsonl -d python:careless.py:misquotes",
    ],
)
def test_a_failing_detector_is_reported_without_the_text(command, shown):
    assert shown(command) == (4, [])


def test_a_defect_is_reported_without_its_message(shown, monkeypatch):
    def broken(*_, **__):
        raise KeyError(_TEXT)

    monkeypatch.setattr("leakbound.inputs.load.load_gold", broken)
    assert shown(f"evaluate {_BOTH}") == (4, [])


def test_text_that_is_asked_for_is_seen_by_these_tests(shown):
    assert shown(f"errors {_BOTH} --show-text") == (0, ["stdout"])
    assert "errors.csv" in shown(f"errors {_BOTH} --show-text -o errors.csv")[1]
