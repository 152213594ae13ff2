"""What `leakbound train` reaches on public data. Each part takes some minutes of one core.

    .models/venv/bin/python benchmarks/training.py meddocan|adaptation|japanese [--keep FOLDER]

It needs the `train` extra and the outside data. Only one setting was chosen on a set that is scored
here: the amount of replay, on the English sentences. The exit status is 1 when a target is missed.
"""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from locations import DATA
from msgspec.structs import replace

import leakbound
from leakbound.reports.content.numbers import share, with_interval

TRAINING = DATA / "training"
BASE_LABELS = {
    *("PERSON", "STREET_ADDRESS", "LOCATION", "ORGANIZATION"),
    *("DATE_TIME", "PHONE_NUMBER", "EMAIL_ADDRESS", "CREDIT_CARD"),
}
FIGURES = ("recall", "masked_recall", "precision", "false_alarm_rate", "over_masking", "f1")


def target(name: str, value: object, met: bool) -> bool:
    print(f"{'met   ' if met else 'MISSED'}  {name}: {value}")
    return met


def meddocan(work: Path) -> list[bool]:
    model, gold = work / "meddocan", DATA / "meddocan" / "test"
    command = ["train", TRAINING / "meddocan-train.jsonl", "-o", model]
    subprocess.run([sys.executable, "-m", "leakbound", *command], check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    minutes = (usage.ru_utime + usage.ru_stime) / 60
    int8 = leakbound.detect(gold, f"onnx:{model}/int8", threads=1, output=work / "int8.jsonl")
    fp32 = leakbound.detect(gold, f"onnx:{model}/onnx", threads=1)
    exact = leakbound.evaluate(gold, int8, labels="as-is", match="exact")
    against = leakbound.compare(gold, DATA / "meddocan" / "crf.jsonl", int8, labels="as-is")
    print(exact, against, sep="\n\n", end="\n\n")
    masked, documents, f1 = (exact.overall[m] for m in ("masked_recall", "document_recall", "f1"))
    fp32_f1 = leakbound.evaluate(gold, fp32, labels="as-is", match="exact").overall["f1"].value
    megabytes = (model / "int8" / "model.onnx").stat().st_size / 1e6
    verdict = against.overall["recall"].verdict
    return [
        target("the whole command in 10 CPU minutes", f"{minutes:.1f}", minutes <= 10),
        target("masked recall 0.97", with_interval(masked), masked.value >= 0.97),
        target("document recall 0.65", with_interval(documents), documents.value >= 0.65),
        target("exact F1 0.95", with_interval(f1), f1.value >= 0.95),
        target("recall better than the CRF's", verdict, verdict == "better"),
        target("int8 under 35 MB", f"{megabytes:.1f}", megabytes < 35),
        target("int8 within 0.01 of FP32's F1", f"{fp32_f1:.4f}", abs(f1.value - fp32_f1) <= 0.01),
    ]


def english_sets() -> tuple[list, list, list]:
    """Split presidio-synth by template, into the base's gold, replay texts and a test set."""

    def with_base_labels(document: leakbound.Document) -> leakbound.Document:
        spans = [replace(s, label="LOCATION") if s.label == "GPE" else s for s in document.spans]
        return replace(document, spans=[s for s in spans if s.label in BASE_LABELS])

    documents = [*map(with_base_labels, leakbound.read(DATA / "presidio-synth" / "gold.json"))]
    templates = sorted({one.meta["template_id"] for one in documents})
    held_out = set(random.Random(0).sample(templates, len(templates) // 5))
    test = [one for one in documents if one.meta["template_id"] in held_out]
    rest = [one for one in documents if one.meta["template_id"] not in held_out]
    fixtures = [*map(with_base_labels, leakbound.synth(200, locale="en"))]
    gold = [leakbound.Document(one.id, one.text, one.spans) for one in rest[:850] + fixtures]
    return gold, [one.text for one in rest[850:]], test


def chinese_addresses() -> list[leakbound.Document]:
    """Fixtures whose templates are not the phrases of `--into`, with their addresses alone."""
    addresses = ("STREET_ADDRESS", "SECONDARY_ADDRESS")
    documents = []
    for one in leakbound.synth(700, locale="zh", seed=1):
        spans = [replace(s, label="STREET_ADDRESS") for s in one.spans if s.label in addresses]
        if spans or one.meta["case"] == "room-or-number":
            documents.append(replace(one, spans=spans))
    return documents


def adaptation(work: Path) -> list[bool]:
    gold, replay, english = english_sets()
    leakbound.train(gold, output=work / "base", epochs=1)
    # The passages lose their labels, so their real names stand unlabelled, as a user's would.
    passages = [one.text for one in leakbound.read(TRAINING / "uner-zh-train.jsonl")[:1000]]
    weibo = [
        replace(one, spans=[replace(s, label="PERSON") for s in one.spans if s.label == "PER.NAM"])
        for one in leakbound.read(TRAINING / "weibo-train.conll")
    ]
    tests = {"Weibo": weibo, "English": english, "addresses": chinese_addresses()}
    shared = {"base": work / "base", "into": passages, "match": "exact", "by": "shape"}
    shared["test"] = list(tests.values())
    runs = {
        "with replay": leakbound.train(output=work / "zh", replay=replay, seeds=3, **shared),
        "without replay": leakbound.train(output=work / "zh-alone", **shared),
    }
    gains = {}
    for name, result in runs.items():
        print(f"\n=== {name}\n{result}")
        on_weibo, on_english, on_addresses = (
            [one for one in trial.comparison.contrasts if one.baseline == "base"]
            for trial in result.trials
        )
        print_changes("Weibo, PERSON", [(one, one.labels["PERSON"]) for one in on_weibo])
        print_changes("English", [(one, one.overall) for one in on_english])
        for at, part in enumerate(on_addresses[0].slices):
            rows = [(one, one.slices[at].labels["STREET_ADDRESS"]) for one in on_addresses]
            print_changes(f"Synthetic addresses, {part.where['shape']}", rows)
        gains[name] = (
            [one.labels["PERSON"]["recall"].difference.value for one in on_weibo[:-1]],
            [one.overall["recall"].difference.value for one in on_english[:-1]],
        )
    person, kept = gains["with replay"]
    return [
        target("Weibo person recall up 0.08, each seed", _signed(person), min(person) >= 0.08),
        target("English recall down 0.03 at most", _signed(kept), min(kept) >= -0.03),
    ]


def print_changes(title: str, rows: list) -> None:
    metrics = [metric for metric in FIGURES if metric in rows[0][1]]
    print(f"\n{title} ({rows[0][1]['recall'].baseline.total:.0f} spans)")
    print(" " * 8 + "".join(f"{name:>18}" for name in metrics))
    sides = [("base", rows[0][1], "baseline"), *((c.candidate, r, "candidate") for c, r in rows)]
    for name, row, side in sides:
        print(f"{name:8}" + "".join(f"{share(getattr(row[m], side).value):>18}" for m in metrics))


def _signed(values: list[float]) -> str:
    return ", ".join(f"{value:+.3f}" for value in values)


def japanese(work: Path) -> list[bool]:
    """Train on 700 of the 1,000 sentences, and compare with GiNZA on the other 300."""
    sentences = leakbound.read(DATA / "stockmark" / "gold.json")
    random.Random(0).shuffle(sentences)
    gold, test = sentences[:700], sentences[700:]
    ids = {one.id for one in test}
    ginza = [one for one in leakbound.read(DATA / "stockmark" / "ginza.jsonl") if one.id in ids]
    result = leakbound.train(gold, output=work / "japanese", test=test, baseline=ginza)
    int8 = leakbound.detect(test, f"onnx:{work}/japanese/int8", threads=1)
    print(result)
    for options in ({}, {"match": "exact"}, {"only": "人名"}, {"only": "人名", "match": "exact"}):
        comparison = leakbound.compare(test, {"GiNZA": ginza}, {"int8": int8}, **options)
        print_changes(
            f"GiNZA as the base, {options}", [(comparison.contrasts[0], comparison.overall)]
        )
        print("verdicts:", {metric: comparison.overall[metric].verdict for metric in FIGURES})
    return []


def main() -> int:
    parts = {part.__name__: part for part in (meddocan, adaptation, japanese)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the models here")
    arguments = parser.parse_args()
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    warnings.simplefilter("ignore", UserWarning)
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.keep or Path(scratch)
        work.mkdir(exist_ok=True)
        return 0 if all(parts[arguments.part](work.resolve())) else 1


if __name__ == "__main__":
    sys.exit(main())
