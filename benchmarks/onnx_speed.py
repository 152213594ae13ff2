"""Documents per second of `onnx:` in FP32, against a plain Transformers pipeline loop.

    make bench-models
    .models/venv/bin/python benchmarks/onnx_speed.py MODEL ONNX_FOLDER [--corpus FILE] [--threads N]

Both run the same model on the same texts and threads, warm. They take turns, a run's batch at
a time, so that whatever else the machine does slows both alike. The exit status is 1 when
`onnx:` is not ahead, or when the two do not find the same things.
"""

import argparse
import platform
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers
from faker import Faker
from timing import spread

import leakbound
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.registry import load_detector
from leakbound.detectors.running.batches import batches

AIM = 1.5
# The decoders differ a little: only `onnx:` joins neighbouring spans of one label.
LEAST_AGREEMENT = 0.9
TEMPLATES = (
    "My name is {{name}}.",
    "Please send the parcel to {{name}}, {{street_address}}, {{city}}.",
    "{{name}} of {{company}} called on {{date}} about card {{credit_card_number}}.",
    "Can you tell me when my order will arrive?",
    "Write to {{email}} or ring {{phone_number}} before {{day_of_week}}.",
    "{{first_name}} moved from {{city}} to {{country}} and now works as a {{job}}.",
)

Places = set[tuple[int, int, int, str]]
Run = Callable[[Sequence[str]], Places]


def made_up(documents: int, sentences: int) -> list[str]:
    fake = Faker("en_US")
    fake.seed_instance(0)
    return [
        " ".join(fake.parse(fake.random.choice(TEMPLATES)) for _ in range(sentences))
        for _ in range(documents)
    ]


def pipeline_loop(pipeline: Any) -> Run:
    return lambda texts: {
        (at, entity["start"], entity["end"], entity["entity_group"])
        for at, text in enumerate(texts)
        for entity in pipeline(text)
    }


def detector_call(detector: Any) -> Run:
    return lambda texts: {
        (at, span.start, span.end, span.label)
        for at, found in enumerate(detector.find(texts))
        for span in found.spans
    }


def compare(name: str, groups: list[list[str]], runs: tuple[Run, Run], rounds: int) -> bool:
    """Print one row, and say whether the second of `runs` won fairly."""
    wall = [[0.0] * rounds for _ in runs]
    cpu = [[0.0] * rounds for _ in runs]
    both = either = 0
    for turn in range(rounds):
        for number, texts in enumerate(groups):
            places = []
            for side in (0, 1) if (turn + number) % 2 else (1, 0):
                started = time.perf_counter(), time.process_time()
                places.append(runs[side](texts))
                wall[side][turn] += time.perf_counter() - started[0]
                cpu[side][turn] += time.process_time() - started[1]
            both += 2 * len(places[0] & places[1])
            either += len(places[0]) + len(places[1])
    documents = sum(map(len, groups))
    theirs, ours = (documents / statistics.median(seconds) for seconds in wall)
    by_wall, by_cpu = ([a / b for a, b in zip(*clock, strict=True)] for clock in (wall, cpu))
    agreement = both / either if either else 0.0
    ratio = statistics.median(by_wall)
    print(
        f"| {name} | {documents} | {theirs:.1f} | {ours:.1f} | {spread(by_wall)} "
        f"| {spread(by_cpu)} | {agreement:.1%} | {'met' if ratio >= AIM else 'missed'} |"
    )
    return ratio > 1 and agreement >= LEAST_AGREEMENT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="the Transformers model")
    parser.add_argument("onnx_folder", help="its FP32 export")
    parser.add_argument("--corpus", help="time its first documents, not made-up ones")
    parser.add_argument("--documents", type=int, default=128)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    options = DetectorOptions(threads=arguments.threads)
    detector = load_detector(f"onnx:{arguments.onnx_folder}", options)
    identity = detector.identity()
    if identity["precision"] != "fp32":
        parser.error(f"{arguments.onnx_folder} is {identity['precision']}, not fp32")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(arguments.threads)
    pipeline = transformers.pipeline(
        "token-classification", arguments.model, aggregation_strategy="first", device="cpu"
    )
    runs = pipeline_loop(pipeline), detector_call(detector)

    workloads = {
        "sentences": made_up(arguments.documents, 1),
        "pages of 16 sentences": made_up(max(arguments.documents // 10, 1), 16),
    }
    if arguments.corpus:
        texts = [document.text for document in leakbound.read(arguments.corpus)]
        workloads = {"corpus": texts[: arguments.documents]}
    libraries = identity["libraries"] | {
        "torch": torch.__version__,
        "transformers": transformers.__version__,
    }
    print(f"{platform.machine()}, --threads {arguments.threads}, --rounds {arguments.rounds}")
    print(", ".join(f"{name} {version}" for name, version in libraries.items()), end="\n\n")
    print(
        f"| texts | documents | pipeline/s | onnx:/s | ratio | by CPU time | same spans | {AIM} |"
    )
    print("|---" * 8 + "|")
    ahead = []
    for name, texts in workloads.items():
        groups = [[texts[at] for at in one] for one in batches(texts, identity["batch_size"])]
        for run in runs:
            run(groups[0][:4])
        ahead.append(compare(name, groups, runs, arguments.rounds))
    sys.exit(0 if all(ahead) else 1)


if __name__ == "__main__":
    main()
