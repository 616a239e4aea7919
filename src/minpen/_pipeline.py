"""One source from its file to its segments, as a genome if it has chromosomes and otherwise as a series."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from minpen._changepoints.result import Segmentation
from minpen._changepoints.segment import segment
from minpen._errors import naming
from minpen._files.alleles import read_counts
from minpen._files.columns import Reading
from minpen._files.formats import read_table
from minpen._files.source import source_name
from minpen._genomes.alleles import Sites, sites_of_column, sites_of_counts
from minpen._genomes.bins import Bins, bins_builder
from minpen._genomes.cleaning import Cleaning
from minpen._genomes.genome import Genome
from minpen._genomes.segment import segment_sample
from minpen._samples import COUNT_LOSSES, Sample, Segmented, split_samples
from minpen._series import Series, segment_series, series_builder

PER_SAMPLE = "{sample}"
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


def as_bins(sample: Sample) -> Bins:
    if not isinstance(sample, Bins):
        raise ValueError(
            "normals, tracks, alleles, shared noise and excluded regions need a table with chromosomes"
        )
    return sample


@dataclass(frozen=True)
class Plan:
    """What is done to every sample."""

    max_gap: float | None = None
    cleaning: Cleaning = field(default_factory=Cleaning)
    alleles: Any = None  # a table, or a path that may have PER_SAMPLE

    def segment(self, sample: Sample, method: partial[Segmentation]) -> Segmented:
        aids = [*vars(self.cleaning).values(), self.alleles]
        if isinstance(sample, Series) and all(
            aid is None or (isinstance(aid, tuple) and not aid) for aid in aids
        ):
            return segment_series(sample, method)
        bins = self.cleaning.apply(as_bins(sample), segment, self.max_gap)
        if bins.removed is not None and method.keywords.get("loss") in COUNT_LOSSES:
            raise ValueError("counts are no longer whole once their bias is removed; use the default loss")
        return segment_sample(bins, method, self.max_gap, self._sites(bins))

    def _sites(self, bins: Bins) -> Sites | None:
        if bins.baf is not None:
            sites = sites_of_column(bins.baf)
        elif self.alleles is not None:
            source = (
                self.alleles.replace(PER_SAMPLE, bins.sample)
                if isinstance(self.alleles, str)
                else self.alleles
            )
            with naming(source_name(source)):
                sites = sites_of_counts(read_counts(source, bins.sample), bins)
        elif bins.counts is not None:
            sites = sites_of_counts(bins.counts, bins)
        else:
            return None
        if not bins.usable()[sites.bin].any():
            raise ValueError("no heterozygous site with enough reads lies on or near the bins")
        return sites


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
