"""Which files `hf:` and `onnx:` load, and what they refuse."""

import hashlib
import json
import shutil

import huggingface_hub
import numpy as np
import onnx
import pytest
import torch
import transformers
from stored_outputs import found_by, places, surfaces
from tiny_models import FILLER, NAME

import leakbound
from leakbound.core.errors import DetectorError, InputError
from leakbound.detectors.kinds.models.onnx_graph import inspect_graph

pytestmark = pytest.mark.usefixtures("no_network")

TEXT = f"We met {NAME} and left."
COMMIT = "0123456789abcdef" * 2 + "01234567"


@pytest.fixture
def hf_copy(tiny_tagger, tmp_path):
    return shutil.copytree(tiny_tagger, tmp_path / "hf")


@pytest.fixture
def onnx_copy(tiny_onnx, tmp_path):
    return shutil.copytree(tiny_onnx, tmp_path / "exported")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Lays a folder out as the Hub's client caches the repository `owner/name`, offline."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / "hub" / "models--owner--name"

    def cache(folder):
        for name in ("refs", "blobs"):
            (repository / name).mkdir(parents=True)
        (repository / "refs" / "main").write_text(COMMIT)
        for path in folder.rglob("*.*"):
            link = repository / "snapshots" / COMMIT / path.relative_to(folder)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(shutil.copy(path, repository / "blobs" / sha256(path)))

    return cache


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def model_in(folder):
    return transformers.AutoModelForTokenClassification.from_pretrained(folder)


def move_weights_out(graph):
    onnx.save(onnx.load(graph), graph, save_as_external_data=True, location="weights.bin")


@pytest.mark.parametrize("decoder", ["argmax", "viterbi"])
def test_onnx_agrees_with_hf_on_a_bioes_model_over_many_windows(
    load, tiny_tagger, tiny_onnx, decoder
):
    texts = [(FILLER * count + TEXT + " ") * 5 for count in range(12)]
    found = places(found_by(load(f"onnx:{tiny_onnx}", decoder=decoder), texts))
    assert found == places(found_by(load(f"hf:{tiny_tagger}", decoder=decoder), texts))
    assert [len(spans) for spans in found] == [5] * 12


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("decoder", ["argmax", "viterbi"])
def test_hf_finds_on_a_gpu_what_it_finds_on_the_cpu(load, tiny_tagger, decoder):
    texts = [(FILLER * count + TEXT + " ") * 5 for count in range(12)]
    before = torch.cuda.memory_allocated()
    gpu = load(f"hf:{tiny_tagger}", decoder=decoder, device="cuda")
    assert torch.cuda.memory_allocated() > before
    assert gpu.identity()["device"] == f"cuda ({torch.cuda.get_device_name()})"
    found = places(found_by(gpu, texts))
    assert found == places(found_by(load(f"hf:{tiny_tagger}", decoder=decoder), texts))
    assert [len(spans) for spans in found] == [5] * 12


def test_the_hash_is_of_the_weights_loaded_and_not_of_others_beside_them(load, hf_copy):
    weights = model_in(hf_copy).state_dict()
    weights["classifier.bias"] = torch.tensor([1000.0, 0, 0, 0, 0])
    torch.save(weights, hf_copy / "pytorch_model.bin")
    for name, names in [("model.safetensors", [NAME]), ("pytorch_model.bin", [])]:
        detector = load(f"hf:{hf_copy}")
        assert surfaces(detector, TEXT) == names
        assert detector.identity()["artifact_sha256"] == sha256(hf_copy / name)
        (hf_copy / name).rename(hf_copy / f"{name}.old")


def test_every_shard_is_hashed_and_the_precision_is_the_weights_own(load, tiny_tagger, hf_copy):
    (hf_copy / "model.safetensors").unlink()
    model_in(tiny_tagger).to(torch.bfloat16).save_pretrained(hf_copy, max_shard_size="8KB")
    shards = sorted(hf_copy.glob("*.safetensors"))
    listed = "".join(f"{sha256(shard)}  {shard.name}\n" for shard in shards)
    detector = load(f"hf:{hf_copy}")
    assert len(shards) > 1
    assert detector.identity()["artifact_sha256"] == hashlib.sha256(listed.encode()).hexdigest()
    assert detector.identity()["precision"] == "bf16"
    assert surfaces(detector, TEXT) == [NAME]


def test_weights_outside_the_graph_are_hashed_and_must_be_there(load, onnx_copy):
    move_weights_out(onnx_copy / "model.onnx")
    detector = load(f"onnx:{onnx_copy}")
    assert surfaces(detector, TEXT) == [NAME]
    assert detector.identity()["files"]["weights.bin"] == sha256(onnx_copy / "weights.bin")
    (onnx_copy / "weights.bin").unlink()
    with pytest.raises(InputError, match=r"weights\.bin"):
        load(f"onnx:{onnx_copy}")


@pytest.mark.parametrize(
    ("dtype", "operator", "precision"),
    [
        ("float16", "MatMul", "fp16"),
        ("uint8", "MatMulInteger", "int8"),
        ("uint8", "MatMulNBits", "int4"),
    ],
)
def test_a_graphs_precision_is_read_from_its_weights(tmp_path, dtype, operator, precision):
    weights = [
        onnx.numpy_helper.from_array(np.zeros((8, 8), dtype), "matrix"),
        onnx.numpy_helper.from_array(np.zeros(500, "float32"), "bias"),
    ]
    node = onnx.helper.make_node(operator, ["x", "matrix"], ["y"], bits=4)
    graph = onnx.helper.make_graph([node], "graph", [], [], weights)
    onnx.save(onnx.helper.make_model(graph), tmp_path / "model.onnx")
    assert inspect_graph(tmp_path / "model.onnx") == (precision, [])


def test_one_of_several_graphs_is_run_only_when_named(load, onnx_copy):
    (onnx_copy / "onnx").mkdir()
    shutil.copy(onnx_copy / "model.onnx", onnx_copy / "onnx" / "a.onnx")
    (onnx_copy / "model.onnx").rename(onnx_copy / "onnx" / "b.onnx")
    with pytest.raises(InputError, match=r"onnx/a\.onnx, onnx/b\.onnx"):
        load(f"onnx:{onnx_copy}")
    assert "onnx/b.onnx" in load(f"onnx:{onnx_copy}/onnx/b.onnx").identity()["files"]


def test_a_repository_is_identified_by_its_commit(load, hub, tiny_tagger):
    hub(tiny_tagger)
    for revision in (None, COMMIT):
        detector = load("hf:owner/name", revision=revision)
        assert detector.identity()["revision"] == COMMIT
    assert surfaces(detector, TEXT) == [NAME]
    with pytest.raises(InputError, match="Check the name, the revision"):
        load("hf:owner/name", revision="absent")


@pytest.mark.parametrize("spec", ["onnx:owner/name", "onnx:owner/name/onnx/model.onnx"])
def test_a_repository_may_keep_its_graph_in_an_onnx_folder(load, hub, onnx_copy, spec):
    (onnx_copy / "onnx").mkdir()
    move_weights_out((onnx_copy / "model.onnx").rename(onnx_copy / "onnx" / "model.onnx"))
    hub(onnx_copy)
    detector = load(spec)
    assert surfaces(detector, TEXT) == [NAME]
    assert detector.identity()["revision"] == COMMIT


def test_limits_saved_in_a_tokenizer_do_not_cut_the_text(load, onnx_copy):
    rules = json.loads((onnx_copy / "tokenizer.json").read_text())
    rules["truncation"] = {"max_length": 8, "strategy": "LongestFirst", "stride": 0}
    (onnx_copy / "tokenizer.json").write_text(json.dumps(rules))
    assert surfaces(load(f"onnx:{onnx_copy}"), FILLER * 3 + TEXT) == [NAME]


def test_a_model_without_its_trained_head_is_neither_run_nor_exported(
    load, tiny_tagger, hf_copy, tmp_path
):
    model_in(tiny_tagger).bert.save_pretrained(hf_copy)
    for kind in ("hf", "openmed"):
        with pytest.raises(InputError, match=r"no weights for classifier\.bias"):
            load(f"{kind}:{hf_copy}")
    with pytest.raises(InputError, match="not a trained token classifier"):
        leakbound.export(hf_copy, output=tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("kind", "name", "content", "message"),
    [
        ("hf", "config.json", None, "holds no config.json"),
        ("hf", "config.json", b"{", "config.json:1: is not JSON"),
        ("hf", "model.safetensors", None, "holds no model.safetensors"),
        ("hf", "tokenizer.json", None, "holds no tokenizer"),
        ("hf", "adapter_config.json", b"{}", "holds an adapter"),
        ("onnx", "model.onnx", None, "holds no ONNX file"),
        ("onnx", "model.onnx", b"", "not a whole ONNX model"),
        ("onnx", "model.onnx", b"version 1\noid sha256:0", "not a whole ONNX model"),
        ("onnx", "tokenizer.json", None, "holds no tokenizer.json"),
        ("onnx", "config.json", b'{"id2label": {"0": "O"}}', "3 tokens and 1 tag"),
        ("onnx", "config.json", b'{"id2label": {"1": "O"}}', "does not number the tags"),
    ],
)
def test_a_broken_folder_is_refused(load, request, kind, name, content, message):
    folder = request.getfixturevalue(f"{kind}_copy")
    (folder / name).unlink(missing_ok=True)
    if content is not None:
        (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(f"{kind}:{folder}")


def test_damaged_weights_are_a_failure_to_load(load, hf_copy):
    (hf_copy / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(DetectorError, match="could not load the model"):
        load(f"hf:{hf_copy}")


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("hf", {}, "needs a model"),
        ("hf:./absent", {}, "is not a folder"),
        ("onnx:./absent/model.onnx", {}, "is not a folder"),
        ("hf:{hf}", {"revision": "main"}, "a folder has no revisions"),
        ("hf:{hf}", {"decoder": "vitterbi"}, 'Did you mean "viterbi"'),
        ("hf:{hf}", {"device": "cuda:99"}, 'no device "cuda:99"'),
        ("hf:{hf}", {"device": "gpu"}, 'no device "gpu"'),
        ("onnx:{onnx}", {"device": "cuda"}, "use hf: for a GPU"),
        ("onnx:{onnx}", {"window": 129}, "`window` from 8 to 128"),
        ("gliner:{hf}", {}, "holds no gliner_config.json"),
    ],
)
def test_a_mistaken_name_or_option_is_refused(load, tiny_tagger, tiny_onnx, spec, options, message):
    with pytest.raises(InputError, match=message):
        load(spec.format(hf=tiny_tagger, onnx=tiny_onnx), **options)
