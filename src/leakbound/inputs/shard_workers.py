"""Read the shards of an input in parallel, on this machine's cores or on a Dask cluster."""

import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from leakbound.core.messages.activity import activity
from leakbound.formats.corpus.shards import Spread
from leakbound.inputs.options import Options


def spread_of(options: Options) -> tuple[Spread, bool]:
    """Return the function that maps a job over shards, and whether it uses a cluster."""
    if options.running.scheduler is not None:
        return partial(_on_cluster, options.running.scheduler), True
    return partial(_on_cores, options.running.workers), False


def _on_cores(
    workers: int | None, job: Callable[[Any], Any], paths: Sequence[Any]
) -> Iterator[Any]:
    # joblib's processes, unlike multiprocessing's, do not run the user's script again.
    import joblib

    workers = min(workers or joblib.cpu_count(), len(paths))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*tasks (have been|which were).*")
        with joblib.Parallel(workers, return_as="generator", batch_size=1) as parallel:
            with _interrupts_held():
                shards = parallel(map(joblib.delayed(job), paths))
            with closing(shards):  # here, where joblib's warning of abandoned work is ignored
                yield from _with_progress(shards, len(paths))


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Block Ctrl-C for processes started here, so they print no traceback. The parent ends them."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # started later, it would lift the block
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _on_cluster(address: str, job: Callable[[Any], Any], paths: Sequence[Any]) -> Iterator[Any]:
    from leakbound.detectors.workers.cluster import mapped

    return _with_progress(mapped(address, job, paths), len(paths))


def _with_progress(shards: Iterable[Any], total: int) -> Iterator[Any]:
    with activity("reading shards") as tell:
        for done, shard in enumerate(shards, 1):
            tell(f"{done:,} of {total:,}")
            yield shard
