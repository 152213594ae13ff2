"""Everything in this folder runs in the environment that `make models` builds."""

import functools
import os
import socket
import sys
from pathlib import Path

import pytest
from support import ROOT, absent

import leakbound
from leakbound.detectors.registry import detector_options, load_detector

MODELS = ROOT / os.environ.get("LEAKBOUND_MODELS", ".models")
# Some tests import ONNX Runtime themselves, before any detector has turned its telemetry off.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class LeftToTestModels(pytest.Module):
    def collect(self):
        pytest.skip("needs the models environment: run `make test-models`")


def pytest_pycollect_makemodule(module_path, parent):
    if (
        "LEAKBOUND_MODELS" in os.environ
        or Path(sys.prefix).resolve() == (MODELS / "venv").resolve()
    ):
        return None
    return LeftToTestModels.from_parent(parent, path=module_path)


def fetched(name):
    if not (MODELS / name).is_dir():
        absent(f"{name} is not in {MODELS}: run `make models`")
    return MODELS / name


@pytest.fixture(scope="session")
def bert_folder():
    return fetched("bert-base-NER")


@pytest.fixture(scope="session")
def onnx_folder():
    return fetched("bert-base-NER-onnx")


@pytest.fixture(scope="session")
def int8_folder():
    return fetched("bert-base-NER-int8")


@pytest.fixture(scope="session")
def tiny_tagger(tmp_path_factory):
    from tiny_models import build_tagger

    return build_tagger(tmp_path_factory.mktemp("bioes"), "BIES")


@pytest.fixture(scope="session")
def tiny_bio_tagger(tmp_path_factory):
    from tiny_models import build_tagger

    return build_tagger(tmp_path_factory.mktemp("bio"), "BI")


@pytest.fixture(scope="session")
def tiny_onnx(tiny_tagger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnx") / "model"
    return leakbound.export(tiny_tagger, output=folder) / "onnx"


@pytest.fixture(scope="session")
def tiny_gliner(tmp_path_factory):
    from tiny_models import build_gliner

    return build_gliner(tmp_path_factory.mktemp("gliner"))


@pytest.fixture(scope="session")
def load():
    """Loads a detector as a run does. The threads are few, as tests share their machine."""

    def load(spec, **options):
        if spec.startswith(("hf:", "onnx:", "gliner:", "openmed:")):
            options["threads"] = 1
        return load_detector(spec, detector_options(options))

    return load


@pytest.fixture(scope="session")
def loaded(load):
    """The same, but once for all the tests that only read."""
    return functools.cache(load)


@pytest.fixture
def no_network(monkeypatch):
    """Fails a test that looks up a host or connects, even if a library hides the error."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not attempts
