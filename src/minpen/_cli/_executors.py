"""Where the command runs a cohort."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from typing import Any

from minpen._cli import UsageError


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'minpen[dask]'") from None
    try:
        get_address_host_port(address, strict=False)  # The client would take a minute to say so.
    except ValueError as error:
        raise UsageError(f"--scheduler {address}: {error}") from None
    with Client(address, set_as_default=False) as client:
        yield client.get_executor(pure=False)


@contextmanager
def forked_processes(count: int) -> Iterator[Executor]:
    """On small samples, threads would mostly wait for the GIL. Safe only before polars has done any work."""
    import multiprocessing

    with _Processes(count) as pool:
        try:
            yield pool
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.kill()
            raise


class _Processes(Executor):
    """A pool that starts anew when a worker has died, as one does that runs out of memory."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool = self._start()

    def _start(self) -> Executor:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        return ProcessPoolExecutor(self._count, multiprocessing.get_context("fork"), _start_worker)

    def submit(self, function: Any, /, *args: Any, **keywords: Any) -> Future[Any]:
        try:
            return self._pool.submit(function, *args, **keywords)
        except BrokenExecutor:
            self._pool.shutdown()
            self._pool = self._start()
            return self._pool.submit(function, *args, **keywords)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pool.shutdown(wait, cancel_futures=cancel_futures)


def _start_worker() -> None:
    import multiprocessing

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ["POLARS_MAX_THREADS"] = "1"
    threading.Thread(target=follow_parent, daemon=True).start()
