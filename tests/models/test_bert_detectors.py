"""dslim/bert-base-NER in PyTorch, exported to ONNX, and quantised."""

import hashlib
import shutil
import subprocess
import sys

import pytest
from stored_outputs import found_by, places, scores, stored, surfaces, synthetic_texts
from tiny_models import FILLER, NAME

pytestmark = pytest.mark.usefixtures("no_network")

SAMPLE = 120


@pytest.fixture(scope="module")
def texts():
    return synthetic_texts()[:SAMPLE]


@pytest.fixture(scope="module")
def fp32(loaded, onnx_folder, texts):
    return found_by(loaded(f"onnx:{onnx_folder}"), texts)


def test_onnx_in_fp32_agrees_with_hf(loaded, bert_folder, texts, fp32):
    expected = found_by(loaded(f"hf:{bert_folder}"), texts)
    assert places(fp32) == places(expected)
    assert scores(fp32) == pytest.approx(scores(expected), abs=1e-4)


def test_onnx_reproduces_a_separate_implementations_output(fp32):
    expected = stored("presidio-synth/bert-fp32.jsonl")[:SAMPLE]
    assert places(fp32) == places(expected)
    assert scores(fp32) == pytest.approx(scores(expected), abs=1e-3)


def test_int8_finds_most_of_what_fp32_finds(loaded, int8_folder, texts, fp32):
    int8 = found_by(loaded(f"onnx:{int8_folder}"), texts)
    shared = sum(len({*a} & {*b}) for a, b in zip(places(int8), places(fp32), strict=True))
    assert shared > 0.75 * len(scores(fp32))


def test_batching_changes_int8_output_and_so_is_in_the_identity(load, loaded, int8_folder, texts):
    alone, batched = loaded(f"onnx:{int8_folder}"), load(f"onnx:{int8_folder}", batch_size=8)
    texts = texts[:30]
    assert found_by(alone, texts) == [found_by(alone, [text])[0] for text in texts]
    assert found_by(batched, texts) == found_by(batched, texts) != found_by(alone, texts)
    assert batched.identity() == alone.identity() | {"batch_size": 8} != alone.identity()


@pytest.mark.parametrize(
    ("kind", "folder", "weights", "precision"),
    [
        ("hf", "bert_folder", "model.safetensors", "fp32"),
        ("onnx", "onnx_folder", "model.onnx", "fp32"),
        ("onnx", "int8_folder", "model.onnx", "int8"),
    ],
)
def test_the_identity_has_the_hash_and_precision_of_the_weights(
    loaded, request, kind, folder, weights, precision
):
    folder = request.getfixturevalue(folder)
    detector = loaded(f"{kind}:{folder}")
    content = (folder / weights).read_bytes()
    assert detector.identity()["artifact_sha256"] == hashlib.sha256(content).hexdigest()
    assert detector.identity()["precision"] == precision
    assert detector.size_bytes() == pytest.approx(len(content), rel=0.01)


@pytest.mark.parametrize("decoder", ["argmax", "viterbi"])
def test_a_name_is_found_once_and_whole_wherever_an_edge_or_seam_cuts_it(
    load, int8_folder, decoder
):
    detector = load(f"onnx:{int8_folder}", decoder=decoder, window=32, window_overlap=16)
    for words in range(16, 32):
        text = "very " * words + "late, we met Katarzyna Nowakowska there. " + FILLER
        assert surfaces(detector, text) == ["Katarzyna Nowakowska"]


def test_bert_finds_a_name_at_the_end_of_100_000_characters(loaded, int8_folder):
    filler = "Representatives acknowledged considerable administrative responsibilities. "
    text = (filler * 1_400)[-100_000:] + f"We met {NAME}"
    assert surfaces(loaded(f"onnx:{int8_folder}"), text).count(NAME) == 1


def test_a_bert_vocabulary_serves_where_there_is_no_tokenizer_json(
    load, loaded, bert_folder, int8_folder, texts, tmp_path
):
    for name in ("config.json", "tokenizer_config.json", "vocab.txt"):
        shutil.copy(bert_folder / name, tmp_path)
    shutil.copy(int8_folder / "model.onnx", tmp_path)
    expected = found_by(loaded(f"onnx:{int8_folder}"), texts[:20])
    assert found_by(load(f"onnx:{tmp_path}"), texts[:20]) == expected


def test_onnx_needs_no_pytorch_and_keeps_no_telemetry(int8_folder, tmp_path):
    program = f"""
import sys
sys.modules.update(torch=None, transformers=None, onnx=None)
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.kinds.models.onnx import load
print(load(sys.argv[1], DetectorOptions()).find(["We met {NAME}"])[0].spans[0].start)
"""
    done = subprocess.run(
        [sys.executable, "-c", program, int8_folder], capture_output=True, env={"HOME": tmp_path}
    )
    assert (done.stdout.strip(), done.stderr) == (b"7", b"")
    # ONNX Runtime's telemetry starts by storing a device id and a queue of events there.
    assert not list(tmp_path.iterdir())
