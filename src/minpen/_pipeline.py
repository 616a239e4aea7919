"""One source from its file to its segments, as a genome if it has chromosomes and otherwise as a series."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from minpen._changepoints.result import Segmentation
from minpen._files.columns import Reading
from minpen._files.formats import read_table
from minpen._genomes.bins import Bins, bins_builder
from minpen._genomes.genome import Genome
from minpen._genomes.segment import segment_sample
from minpen._samples import Sample, Segmented, split_samples
from minpen._series import Series, segment_series, series_builder

Samples = list[tuple[str, Callable[[], Sample]]]


def read_samples(reading: Reading, source: Any, name: str) -> Samples:
    """Each sample's name and a function that builds it, so that a bad column fails its own sample alone."""
    table = read_table(source, reading)
    table = replace(
        table, sample=table.sample or name.replace("standard input", "table").replace("table", "sample")
    )
    builder = bins_builder if "chromosome" in table.roles else series_builder
    samples: Samples = []
    for part, columns in split_samples(table, reading):
        try:
            build: Callable[..., Sample] = builder(part, reading)
        except ValueError as error:
            if "sample" not in table.roles:
                raise
            build = partial(_fail, error)  # These rows are one sample's.
        samples += [(sample, partial(build, sample, values)) for sample, values in columns.items()]
    return samples


def _fail(error: Exception, *_: Any) -> Sample:
    raise error


def segment_any(sample: Sample, segment: partial[Segmentation], max_gap: float | None) -> Segmented:
    if isinstance(sample, Bins):
        return segment_sample(sample, segment, max_gap)
    assert isinstance(sample, Series)
    return segment_series(sample, segment)


def with_chromosome(rows: pl.DataFrame) -> pl.DataFrame:
    """Where a format demands a chromosome, a series is one called "series"."""
    if "chromosome" in rows.columns:
        return rows
    return rows.select(pl.col("^sample$"), pl.lit("series").alias("chromosome"), pl.exclude("sample"))


def as_genome(sample: Sample, found: Segmented) -> Genome:
    if isinstance(found, Genome):
        return found
    rows, shared = np.arange(len(sample.value)), {f.name: getattr(sample, f.name) for f in fields(Sample)}
    bins = Bins(names=["series"], chromosome=0 * rows, start=rows, end=rows + 1, **shared)
    tables: dict[str, Any] = {
        name: with_chromosome(getattr(found, name)) for name in ("segments", "changes", "outliers")
    }
    return Genome(
        **vars(found) | tables, _bins=bins, _bounds=np.stack([found.fit.starts, found.fit.ends - 1])
    )
