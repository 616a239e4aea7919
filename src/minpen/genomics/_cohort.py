"""Runs a job on every sample of many files. A sample that fails is named, and the others go on."""

from __future__ import annotations

import inspect
import os
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import polars as pl

import minpen
from minpen._arrays import as_count, as_positive, check_choice
from minpen._tables import source_name
from minpen._workers import map_tasks
from minpen.genomics._bins import Bins
from minpen.genomics._genome import SCALES, Genome
from minpen.genomics._read import Reading, is_path, read_samples
from minpen.genomics._sample import segment_sample

Answer = TypeVar("Answer")
_first_use: dict[str, int] = {}


@dataclass(frozen=True)
class Failure:
    """Text only, because an exception would keep its sample's data alive."""

    source: str
    message: str
    traceback: str = ""

    def __str__(self) -> str:
        return f"{self.source}: {self.message}"


@dataclass(frozen=True)
class Success(Generic[Answer]):
    source: str
    sample: str
    answer: Answer


class CohortError(ValueError):
    """Some samples failed. `failures` has one message for each, and `segments` the table of the others."""

    def __init__(self, failures: list[str], segments: Any) -> None:
        super().__init__(failures, segments)
        self.failures, self.segments = failures, segments

    def __str__(self) -> str:
        more = len(self.failures) - 5
        return "; ".join(self.failures[:5]) + (f"; and {more} more" if more > 0 else "")


def _fail(source: str, error: Exception) -> Failure:
    if isinstance(error, OSError | ValueError):
        message = getattr(error, "strerror", None) or str(error)
    elif isinstance(error, BrokenExecutor):
        message = "its worker died, perhaps for lack of memory"
    else:
        message = "out of memory" if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"
    return Failure(source, message, "".join(traceback.format_exception(error)))


def _refuse_if_forked() -> None:
    """A fork leaves polars' threads behind, and the child would wait for them for ever."""
    if _first_use.setdefault("process", os.getpid()) != os.getpid():
        raise ValueError(
            "this process was forked after tables were read, which polars does not survive; "
            "start processes with multiprocessing.get_context('spawn')"
        )


def _load(source: Any, name: str, reading: Reading) -> list[tuple[str, Bins] | Failure]:
    """Each sample with the name that messages give it. The parsed table does not outlive this call."""
    try:
        _refuse_if_forked()
        samples = read_samples(source, reading, name.replace("table", "sample"))
    except Exception as error:
        return [_fail(name, error)]
    loaded: list[tuple[str, Bins] | Failure] = []
    for sample, build in samples:
        label = f"{name}, sample {sample}" if len(samples) > 1 else name
        try:
            loaded.append((label, build()))
        except Exception as error:
            loaded.append(_fail(label, error))
    return loaded


def _run_sample(job: Callable[[Bins, str], Answer], loaded: tuple[str, Bins] | Failure) -> Any:
    if isinstance(loaded, Failure):
        return [loaded]
    label, bins = loaded
    try:
        _refuse_if_forked()
        return [Success(label, bins.sample, job(bins, label))]
    except Exception as error:
        return [_fail(label, error)]


def _run_source(job: Callable[[Bins, str], Answer], reading: Reading, task: tuple[str, Any]) -> Any:
    name, source = task
    return [outcome for loaded in _load(source, name, reading) for outcome in _run_sample(job, loaded)]


class Cohort(Generic[Answer]):
    """Yields a list of outcomes per task, in the order of the input. `job(bins, label)` must pickle.

    A task is a file, which the worker reads. The samples of a lone file or table are tasks of their own.
    """

    def __init__(
        self, job: Callable[..., Answer], sources: Sequence[Any], reading: Reading, workers: int | Executor
    ) -> None:
        names = [
            source_name(source) if is_path(source) else f"table {number}" if len(sources) > 1 else "table"
            for number, source in enumerate(sources, 1)
        ]
        self._workers = workers if isinstance(workers, Executor) else as_count(workers, "workers")
        self._tasks: list[Any]
        if len(sources) == 1:
            self._tasks = _load(sources[0], names[0], reading)
            if len(self._tasks) == 1 and not isinstance(workers, Executor):
                job, self._workers = partial(job, workers=workers), 1
            self._run = partial(_run_sample, job)
        else:  # A worker elsewhere may have another working directory.
            places = [os.path.join(os.getcwd(), s) if is_path(s) and s != "-" else s for s in sources]
            self._tasks = list(zip(names, places, strict=True))
            self._run = partial(_run_source, job, reading)

    def __len__(self) -> int:
        return len(self._tasks)

    def __iter__(self) -> Iterator[list[Success[Answer] | Failure]]:
        taken: dict[str, str] = {}

        def unique(outcome: Success[Answer] | Failure) -> Success[Answer] | Failure:
            if isinstance(outcome, Success):
                if outcome.sample in taken:
                    return Failure(
                        outcome.source, f"the name {outcome.sample!r} is taken by {taken[outcome.sample]}"
                    )
                taken[outcome.sample] = outcome.source
            return outcome

        done, suspect = 0, -1
        while done < len(self._tasks):
            batch = self._tasks[done : done + 1] if done == suspect else self._tasks[done:]
            try:
                for outcomes in map_tasks(self._run, batch, self._workers):
                    done += 1
                    yield list(map(unique, outcomes))
            except Exception as error:  # The executor lost this task, as when it kills each worker it meets.
                if isinstance(error, BrokenExecutor) and done != suspect:
                    suspect = done  # Another task may have broken the pool, so this one runs alone.
                    continue
                task = self._tasks[done]
                done += 1
                yield [task if isinstance(task, Failure) else _fail(task[0], error)]


def _segment(
    max_gap: float | None, options: Mapping[str, Any], bins: Bins, _: str, **more: Any
) -> pl.DataFrame:
    return segment_sample(bins, max_gap, {**options, **more}).segments


def _check(scale: str | None, max_gap: float | None, options: Mapping[str, Any]) -> None:
    if scale is not None:
        check_choice(scale, "scale", SCALES)
    if max_gap is not None:
        as_positive(max_gap, "max_gap", or_zero=True)
    if {"weights", "groups"} & options.keys():
        raise TypeError("weights and groups come from the table; name their columns with columns=")
    inspect.signature(minpen.segment).bind(None, **options)


def segment_bins(
    bins: Any,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    scale: str | None = None,
    drop_low_coverage: bool = False,
    max_gap: float | None = None,
    workers: int | Executor = 1,
    **options: Any,
) -> Any:
    """Segments every sample in tables or files of bins, each with its own calibration.

    Parameters
    ----------
    bins : DataFrame, path, or a list of them
        A pandas or polars table, or a file in any format that ``minpen segment`` reads.
    columns : dict, optional
        Column names by role, where they are not the usual ones. The roles are chromosome, start, end,
        value, weight, depth, gene, sample and, in a series, date. Several value columns are several samples.
    scale : {"log2", "linear", "depth"}, optional
        What the values are. The means are then log2 ratios: linear copy numbers against 2, and depth
        against the sample's median.
    drop_low_coverage : bool
        Skip bins of zero depth, or with a log2 ratio below -15, as CNVkit's option of this name does.
    max_gap : int, optional
        No segment crosses a wider gap between usable bins. The default is 2 Mb, or ten times the median
        gap if that is more.
    workers : int or concurrent.futures.Executor
        A number of threads, or where to run the samples. The result does not depend on it.
    **options
        Passed to `minpen.segment`, such as ``loss``, ``factor`` and ``min_size``.

    Returns
    -------
    DataFrame
        Columns sample, chromosome, start, end (0-based, half-open), bins and mean. It is a pandas table
        if the input is one, and otherwise a polars table.

    Raises
    ------
    CohortError
        After all samples were tried, if any failed. It is a ValueError that holds the others' segments.
    """
    _check(scale, max_gap, options)
    sources = (
        [bins] if is_path(bins) or hasattr(bins, "collect_schema") or hasattr(bins, "iloc") else list(bins)
    )
    if not sources:
        raise ValueError("bins is empty")
    cohort = Cohort(
        partial(_segment, max_gap, options),
        sources,
        Reading(columns or {}, scale, drop_low_coverage),
        workers,
    )
    outcomes = [outcome for outcomes in cohort for outcome in outcomes]
    tables = [outcome.answer for outcome in outcomes if isinstance(outcome, Success)]
    segments: Any = pl.concat(tables, how="diagonal") if tables else None
    if tables and hasattr(sources[0], "iloc"):
        import pandas

        segments = pandas.DataFrame({column.name: column.to_numpy() for column in segments})
    if failures := [str(outcome) for outcome in outcomes if isinstance(outcome, Failure)]:
        raise CohortError(failures, segments)
    return segments


def segment_genome(
    bins: Any,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    scale: str | None = None,
    drop_low_coverage: bool = False,
    max_gap: float | None = None,
    sample: str | None = None,
    **options: Any,
) -> Genome:
    """Segments one sample, and keeps its evidence, outliers and calibration.

    The parameters are those of `segment_bins`, and `sample`, the name to give it.
    """
    _check(scale, max_gap, options)
    loaded = _load(
        bins,
        source_name(bins) if is_path(bins) else "table",
        Reading(columns or {}, scale, drop_low_coverage, sample),
    )
    if len(loaded) > 1:
        raise ValueError(f"there are {len(loaded)} samples; choose one, or call segment_bins")
    if isinstance(loaded[0], Failure):
        raise ValueError(str(loaded[0]))
    return segment_sample(loaded[0][1], max_gap, options)
