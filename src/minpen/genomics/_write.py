"""Segments in each output format, with that format's coordinates."""

from __future__ import annotations

import gzip
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import polars as pl

from minpen._arrays import Floats, Ints, check_choice
from minpen._output import PathLike, is_stream, open_output
from minpen.genomics._bins import Bins, genome_wide
from minpen.genomics._genome import Genome, clip_ends, label_arms

FORMATS = ("cr.seg", "seg", "cns", "bed", "bedgraph", "tsv", "csv")
ONE_SAMPLE = ("cr.seg", "cns", "bedgraph")
_NOT_GENES = ("", "-", ".", "CGH", "Antitarget", "Background")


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
    raise ValueError(f"{os.fspath(path)}: end the name with one of {endings}, or give --format")


@contextmanager
def open_compressing(path: PathLike) -> Iterator[IO[bytes] | gzip.GzipFile]:
    with open_output(path) as file:
        if os.fspath(path).lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", fileobj=file, mtime=0) as compressed:
                yield compressed
        else:
            yield file


def write_genome(genome: Genome, path: PathLike, format: str | None) -> None:
    header, rows = render(genome, choose_format(path, format))
    with open_compressing(path) as file:
        file.write(header + rows)


def lacks_log2(bins: Bins) -> bool:
    return bins.scale is None and not (bins.value[np.isfinite(bins.value)] < 0).any()


def check_writable(bins: Bins, format: str) -> None:
    # Row numbers may stand in for positions only if no other column could have held the real ones.
    if bins.is_series and format not in ("tsv", "csv") and not bins.is_only_column:
        raise ValueError(f".{format} needs chromosomes; name their column with --column chromosome=NAME")
    if format in ("cns", "cr.seg") and lacks_log2(bins):
        raise ValueError(
            f".{format} holds log2 ratios, but these values are never negative; "
            "say what they are with --scale depth, linear or log2"
        )


def render(genome: Genome, format: str, *, in_cohort: bool = False) -> tuple[bytes, bytes]:
    """The header and the rows."""
    bins, table, preamble = genome._bins, genome.segments, ""
    check_writable(bins, format)
    closed = table.with_columns(pl.col("start") + 1)
    if format == "seg":
        table = closed
        table.columns = ["ID", "chrom", "loc.start", "loc.end", "num.mark", "seg.mean"]
    elif format == "cr.seg":
        table, preamble = closed.drop("sample"), _gatk_header(bins)
        table.columns = ["CONTIG", "START", "END", "NUM_POINTS_COPY_RATIO", "MEAN_LOG2_COPY_RATIO"]
    elif format == "cns":
        table = _cns(genome)
    elif format == "bed":
        table = table.select("chromosome", "start", "end", "sample", "mean")
    elif format == "bedgraph":
        table = table.drop("sample", "bins")
    else:
        if bins.is_series:
            table = table.drop("chromosome", *[] if in_cohort else ["sample"]).rename({"bins": "points"})
        table = table.with_columns(pl.col(pl.String).str.replace(r"^([-=+@])", "'$1"))  # Not formulas.

    digits = {"cr.seg": ".6f", "tsv": ".15g", "csv": ".15g"}.get(format, ".6g")
    table = table.with_columns(
        pl.Series(column.name, [f"{number:{digits}}" for number in column.to_list()], pl.String)
        if column.dtype.is_float()
        else column.str.replace_all(r"\p{Cc}", " ")
        for column in table.get_columns()
        if not column.dtype.is_integer()
    )
    separator = "," if format == "csv" else "\t"
    table = table.rename(lambda name: re.sub(r"[\x00-\x1f]", " ", name))
    has_header = format not in ("bed", "bedgraph")
    header, newline, rows = table.write_csv(separator=separator).partition("\n")
    return (preamble + header + newline).encode() * has_header, rows.encode()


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


def _cns(genome: Genome) -> pl.DataFrame:
    """As CNVkit does it: an arm's outer ends, genes, depth and weight all take in the skipped bins."""
    bins, segments = genome._bins, genome.segments
    chromosome, start, end = bins.chromosome[genome._bounds[0]], segments["start"], segments["end"]
    starts, ends = start.to_numpy(), end.to_numpy()
    bin_starts = genome_wide(bins.chromosome, bins.start)
    reach = np.maximum.accumulate(genome_wide(bins.chromosome, bins.end))
    if any(genome.skipped.values()):
        arm = label_arms(bins, genome._max_gap)
        first_arm, last_arm = arm[genome._bounds]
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
            depth = bins.value / 2 if bins.scale == "linear" else np.exp2(bins.value)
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
        }
    )


def _genes(gene: pl.Series, low: Ints, high: Ints) -> list[str]:
    runs = (
        gene.rle()
        .struct.unnest()
        .with_columns(pl.col("value").str.strip_chars(), stop=pl.col("len").cum_sum())
    )
    runs = runs.filter(~pl.col("value").is_in(_NOT_GENES))
    names, stop = runs["value"].to_list(), runs["stop"].to_numpy()
    begins, ends = np.searchsorted(stop, low, "right"), np.searchsorted(stop - runs["len"].to_numpy(), high)
    return [",".join(dict.fromkeys(names[begin:end])) or "-" for begin, end in zip(begins, ends, strict=True)]
