"""Segments in each output format, with that format's coordinates."""

from __future__ import annotations

import os
import re

import numpy as np
import polars as pl

from minpen._arrays import Floats, Ints, check_choice
from minpen._errors import OptionError
from minpen._files.output import PathLike, is_stream
from minpen._files.writing import PLAIN_FORMATS, as_delimited
from minpen._genomes.arms import clip_ends, find_arms, number_arms
from minpen._genomes.bins import NOT_GENES, Bins, genome_wide
from minpen._samples import Sample, Segmented

FORMATS = ("cr.seg", "seg", "cns", "bed", "bedgraph", *PLAIN_FORMATS)
ONE_SAMPLE = ("cr.seg", "cns", "bedgraph")


def choose_format(path: PathLike, format: str | None) -> str:
    if format is not None:
        check_choice(format, "format", FORMATS)
        return format
    name = os.fspath(path).lower().removesuffix(".gz").removesuffix(".txt")
    if known := next((format for format in FORMATS if name.endswith(f".{format}")), None):
        return known
    if is_stream(path) or os.fspath(path).lower().endswith(".txt"):
        return "tsv"
    endings = ", ".join(f".{format}" for format in FORMATS)
    raise OptionError(f"{os.fspath(path)}: end the name with one of {endings}, or give", "format", "NAME")


def lacks_log2(sample: Sample) -> bool:
    return sample.scale is None and not (sample.value[np.isfinite(sample.value)] < 0).any()


def check_scale(sample: Sample, format: str) -> None:
    if format in ("cns", "cr.seg") and lacks_log2(sample):
        problem = f".{format} holds log2 ratios, but these values are never negative; say whether they are"
        raise OptionError(f"{problem} log2, linear, ratio or depth, as in", "scale", "depth")


def render(table: pl.DataFrame, bins: Bins, format: str) -> tuple[bytes, bytes]:
    """The header and the rows. `table` has the segments, or for .cns what `as_cns` makes of them."""
    if format.endswith("seg"):
        table = table.select("sample", "chromosome", pl.col("start") + 1, "end", "bins", "mean")
    if format == "seg":
        table = _widened(table)
        table.columns = ["ID", "chrom", "loc.start", "loc.end", "num.mark", "seg.mean"]
    elif format == "cr.seg":
        table = table.drop("sample")
        table.columns = ["CONTIG", "START", "END", "NUM_POINTS_COPY_RATIO", "MEAN_LOG2_COPY_RATIO"]
    elif format in ("bed", "bedgraph"):
        table = table.select("chromosome", "start", "end", *["sample"] * (format == "bed"), "mean")
        return b"", as_delimited(table, format, ".6g")[1]
    digits = ".15g" if format in PLAIN_FORMATS else ".6f" if format == "cr.seg" else ".6g"
    header, rows = as_delimited(table, format, digits)
    return (_gatk_header(bins).encode() if format == "cr.seg" else b"") + header, rows


def _widened(closed: pl.DataFrame) -> pl.DataFrame:
    """cBioPortal drops a segment that ends where it starts, so it takes a free base: first the one before."""
    start, end, chromosome = pl.col("start"), pl.col("end"), pl.col("chromosome")
    before = pl.when(chromosome.shift() == chromosome).then(end.shift()).otherwise(0)
    after = pl.when(chromosome.shift(-1) == chromosome).then(start.shift(-1)).otherwise(end + 2)
    closed = closed.with_columns(start - ((start == end) & (before < start - 1)).cast(pl.Int64))
    return closed.with_columns(end + ((start == end) & (after > end + 1)).cast(pl.Int64))


def _gatk_header(bins: Bins) -> str:
    """The input's own lines. GATK cannot read a file without sequences and a sample, so those are added."""
    lines = [line for line in bins.sam_header if not line.startswith("@RG")] or ["@HD\tVN:1.6"]
    if not any(line.startswith("@SQ") for line in lines):
        ends = np.maximum.reduceat(bins.end, np.searchsorted(bins.chromosome, range(len(bins.names))))
        lines += [f"@SQ\tSN:{name}\tLN:{end}" for name, end in zip(bins.names, ends, strict=True)]
    tag = "\tSM:" + re.sub(r"[\x00-\x1f]", " ", bins.sample)
    groups = [line for line in bins.sam_header if line.startswith("@RG")] or ["@RG\tID:GATKCopyNumber"]
    lines += [
        line if f"{tag}\t" in f"{line}\t" else re.sub(r"\tSM:[^\t]*", "", line) + tag for line in groups
    ]
    return "\n".join(lines) + "\n"


def as_cns(genome: Segmented, bins: Bins, bounds: Ints, max_gap: float | None) -> pl.DataFrame:
    """As CNVkit does it: an arm's outer ends, genes, depth and weight all take in the skipped bins."""
    segments = genome.segments
    chromosome, start, end = bins.chromosome[bounds[0]], segments["start"], segments["end"]
    starts, ends = start.to_numpy(), end.to_numpy()
    bin_starts = genome_wide(bins.chromosome, bins.start)
    reach = np.maximum.accumulate(genome_wide(bins.chromosome, bins.end))
    if any(genome.skipped.values()):
        arm = number_arms(find_arms(bins, max_gap)[0])
        first_arm, last_arm = arm[bounds]
        differs = first_arm[1:] != last_arm[:-1]
        starts = np.where(np.r_[True, differs], bins.start[np.searchsorted(arm, first_arm)], starts)
        arm_ends = reach[np.searchsorted(arm, last_arm, "right") - 1] - genome_wide(chromosome, 0 * ends)
        ends = clip_ends(chromosome, starts, np.where(np.r_[differs, True], arm_ends, ends))
    low = np.searchsorted(reach, genome_wide(chromosome, starts), "right")
    high = np.searchsorted(bin_starts, genome_wide(chromosome, ends))

    def total(values: Floats) -> Floats:
        finite = np.r_[np.where(np.isfinite(values), values, 0), 0]
        return np.add.reduceat(finite, np.stack([low, high], 1).ravel())[::2]

    weight = np.ones(len(bins.value)) if bins.weight is None else bins.weight
    depth = bins.value if bins.scale == "depth" else None if bins.depth is None else bins.depth.to_numpy()
    share = bins.end - bins.start if genome._run_length else weight
    with np.errstate(all="ignore"):
        if depth is None:
            depth = bins.value / genome._reference if genome._reference else np.exp2(bins.value)
        mean_depth = np.nan_to_num(total(share * depth) / total(share * np.isfinite(depth)))
    return pl.DataFrame(
        {
            "chromosome": segments["chromosome"],
            "start": starts,
            "end": ends,
            "gene": ["-"] * len(low) if bins.gene is None else _genes(bins.gene, low, high),
            "log2": segments["mean"],
            "depth": mean_depth,
            "probes": segments["bins"],
            "weight": total(weight),
            **segments.select(pl.col("^(ci_lo|ci_hi|baf|sites)$")).to_dict(),
        }
    )


def _genes(gene: pl.Series, low: Ints, high: Ints) -> list[str]:
    runs = (
        gene.rle()
        .struct.unnest()
        .with_columns(pl.col("value").str.strip_chars(), stop=pl.col("len").cum_sum())
    )
    runs = runs.filter(~pl.col("value").is_in(NOT_GENES))
    names, stop = runs["value"].to_list(), runs["stop"].to_numpy()
    begins, ends = np.searchsorted(stop, low, "right"), np.searchsorted(stop - runs["len"].to_numpy(), high)
    return [",".join(dict.fromkeys(names[begin:end])) or "-" for begin, end in zip(begins, ends, strict=True)]
