"""Runs tasks on threads or on the caller's executor, and stops them when the caller stops."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from minpen._arrays import as_count
from minpen._kernels.cancellation import stop_when

Task = TypeVar("Task")
Answer = TypeVar("Answer")


def map_tasks(
    function: Callable[[Task], Answer], tasks: Iterable[Task], workers: int | Executor
) -> Iterator[Answer]:
    """The answers, in the order of the tasks."""
    if isinstance(workers, Executor):
        yield from _map_on(workers, function, tasks)
    elif as_count(workers, "workers") == 1:
        yield from map(function, tasks)
    else:
        cancelled = threading.Event()
        with ThreadPoolExecutor(workers, initializer=stop_when, initargs=(cancelled,)) as pool:
            try:
                yield from _map_on(pool, function, tasks)
            except RuntimeError as error:
                if "can't start new thread" not in str(error):
                    raise
                raise MemoryError("no room for another thread; use fewer workers") from error
            finally:
                cancelled.set()


def _map_on(pool: Executor, function: Callable[[Task], Answer], tasks: Iterable[Task]) -> Iterator[Answer]:
    pending: deque[Future[Answer]] = deque()
    try:
        pending.extend(pool.submit(function, task) for task in tasks)
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
