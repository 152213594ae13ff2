import socket

import psutil
import pytest
from support import CANARY, absent
from toy_detectors import neighbourly, notes, spec, wait_for

import leakbound
from leakbound import DetectorError, InputError

try:
    from distributed import LocalCluster
except ImportError:
    absent("the dask extra is not installed")

from concurrent.futures import ThreadPoolExecutor


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=folder,
        env={"TOY_LOG": str(folder / "toy.log")},
    ) as running:
        running.log = folder / "toy.log"
        yield running


def test_failures_on_a_cluster_are_reported_by_document(cluster, capfd):
    texts = ["Ana Roe", f"raise {CANARY}", f"crash {CANARY}", f"chatter {CANARY}"]
    with pytest.raises(DetectorError) as caught:
        leakbound.detect(texts, spec("moody"), scheduler=cluster.scheduler_address)
    assert list(caught.value.detection.failures) == ["1", "2"]
    assert CANARY not in "".join(capfd.readouterr())


def test_a_fault_in_loading_comes_back_from_the_cluster(cluster):
    with pytest.raises(InputError, match='Did you mean "names"'):
        leakbound.detect(["a"], spec("nmes"), scheduler=cluster.scheduler_address)


def test_a_worker_killed_mid_run_changes_nothing(cluster, tmp_path):
    texts = [f"Ana Roe {'x' * (n % 11)} {'gate' if n == 200 else n}" for n in range(500)]

    def at_the_gate():
        return [int(pid) for pid, text in notes(cluster.log) if "gate" in text]

    with ThreadPoolExecutor() as threads:
        run = threads.submit(
            leakbound.detect, texts, spec("neighbourly"), scheduler=cluster.scheduler_address
        )
        try:
            wait_for(at_the_gate)
            psutil.Process(at_the_gate()[0]).parent().kill()
            wait_for(lambda: len(at_the_gate()) == 2)
        finally:
            cluster.log.with_suffix(".log.open").touch()
        detection = run.result()

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOY_LOG", str(cluster.log))
        assert list(detection) == list(leakbound.detect(texts, neighbourly))
    assert detection.cost.workers == 2


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("leakbound.detectors.workers.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(DetectorError, match="no Dask scheduler answered"):
            leakbound.detect(["a"], "patterns", scheduler=f"127.0.0.1:{deaf.getsockname()[1]}")
