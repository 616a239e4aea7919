"""Runs one job on every sample of many sources. A sample that fails is named, and the others go on."""

from __future__ import annotations

import copy
import os
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from minpen._arrays import as_count
from minpen._errors import describe
from minpen._files.source import is_path, source_name
from minpen._workers import map_tasks

MOST_PENDING = 256  # A task may carry megabytes that were learned from the cohort.
# From a source and its name to its samples: the name of each, and a function that builds it.
Load = Callable[[Any, str], Sequence[tuple[str, Callable[[], Any]]]]


class Outcome(NamedTuple):
    source: str  # as messages name the sample
    sample: str = ""
    answer: Any = None
    error: Exception | None = None
    traceback: str = ""


def failure(source: str, error: Exception) -> Outcome:
    """With a copy of the error that pickles, and that does not keep the sample's data alive."""
    if isinstance(error, OSError | ValueError | MemoryError):
        bare: Exception = copy.copy(error)
    elif isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":  # Dask's
        bare = RuntimeError("its worker died, perhaps for lack of memory")
    else:
        bare = RuntimeError(f"{type(error).__name__}: {describe(error)}")
    return Outcome(source, error=bare, traceback="".join(traceback.format_exception(error)))


class Batch:
    """Yields a list of outcomes per task, in the order of the input. `load` and `job` must pickle.

    A task is a source, which the worker reads. The samples of a lone source are tasks of their own, and
    a lone sample's `job(sample, name)` is also given the `workers`.
    """

    def __init__(
        self, run: Callable[[Outcome], list[Outcome]], tasks: list[Outcome], workers: int | Executor
    ) -> None:
        self._run, self._tasks = run, tasks
        self._workers = workers if isinstance(workers, Executor) else as_count(workers, "workers")

    @classmethod
    def of_samples(cls, job: Callable[..., Any], samples: list[Outcome], workers: int | Executor) -> Batch:
        if len(samples) > 1:
            return cls(partial(_run_sample, job), samples, workers)
        threads, pool = (1, workers) if isinstance(workers, Executor) else (as_count(workers, "workers"), 1)
        return cls(partial(_run_sample, partial(job, workers=threads)), samples, pool)

    @classmethod
    def of_sources(
        cls, load: Load, job: Callable[..., Any], sources: Sequence[Any], workers: int | Executor
    ) -> Batch:
        if len(sources) == 1:
            return cls.of_samples(
                job, _load_samples(load, Outcome(source_name(sources[0]), answer=sources[0])), workers
            )
        tasks = [  # A worker elsewhere may have another working directory.
            Outcome(source_name(source), answer=os.path.join(os.getcwd(), source))
            if is_path(source)
            else Outcome(f"table {number}", answer=source)
            for number, source in enumerate(sources, 1)
        ]
        return cls(partial(_run_source, load, job), tasks, workers)

    def __len__(self) -> int:
        return len(self._tasks)

    def __iter__(self) -> Iterator[list[Outcome]]:
        taken: dict[str, str] = {}

        def unique(outcome: Outcome) -> Outcome:
            if outcome.error is None and outcome.sample in taken:
                clash = ValueError(f"the name {outcome.sample!r} is taken by {taken[outcome.sample]}")
                return Outcome(outcome.source, error=clash)
            if outcome.error is None:
                taken[outcome.sample] = outcome.source
            return outcome

        for outcomes in _map_retrying(self._run, self._tasks, self._workers):
            yield list(map(unique, outcomes))


def _load_samples(load: Load, task: Outcome) -> list[Outcome]:
    """The parsed table does not outlive this call."""
    try:
        samples = load(task.answer, task.source)
    except Exception as error:
        return [failure(task.source, error)]
    names = [f"{task.source}, sample {name}" if len(samples) > 1 else task.source for name, _ in samples]
    return [_attempt(source, name, build) for source, (name, build) in zip(names, samples, strict=True)]


def _attempt(source: str, sample: str, work: Callable[[], Any]) -> Outcome:
    try:
        return Outcome(source, sample, work())
    except Exception as error:
        return failure(source, error)


def _run_sample(job: Callable[..., Any], task: Outcome) -> list[Outcome]:
    return [
        task if task.error else _attempt(task.source, task.sample, partial(job, task.answer, task.source))
    ]


def _run_source(load: Load, job: Callable[..., Any], task: Outcome) -> list[Outcome]:
    return [outcome for sample in _load_samples(load, task) for outcome in _run_sample(job, sample)]


def _map_retrying(
    run: Callable[[Outcome], list[Outcome]], tasks: list[Outcome], pool: int | Executor
) -> Iterator[list[Outcome]]:
    """A worker that dies takes other tasks with it, so a lost task fails only if it is lost again, alone."""
    if not isinstance(pool, Executor):
        yield from map_tasks(run, tasks, pool)
        return
    futures: deque[Future[list[Outcome]]] = deque()
    try:
        for index, task in enumerate(tasks):
            try:
                with suppress(Exception):  # A task that is refused fails in its turn.
                    futures.extend(
                        pool.submit(run, later)
                        for later in tasks[index + len(futures) : index + MOST_PENDING]
                    )
                if (future := futures.popleft() if futures else pool.submit(run, task)).exception():
                    wait(futures)
                    while futures and isinstance(futures[-1].exception(), BrokenExecutor):
                        futures.pop()  # Most of these never began, so they can run together again.
                    future = pool.submit(run, task)
                outcomes = future.result()
            except Exception as error:
                outcomes = [failure(task.source, error)]
            yield outcomes
    finally:
        for future in futures:
            future.cancel()
