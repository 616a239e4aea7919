"""The named formats: how each is recognised, and its reader."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple, NoReturn

import numpy as np
import polars as pl

from minpen._errors import OptionError
from minpen._files.alleles import VCF_OPENING, read_pileup
from minpen._files.columns import (
    VALUES,
    Reading,
    heading_key,
    lacks,
    listed,
    read_columns,
    usual_column,
    usual_roles,
)
from minpen._files.delimited import LINE
from minpen._files.layout import Layout, mostly
from minpen._files.series import read_series
from minpen._files.source import File, is_path, open_source
from minpen._files.table import Table
from minpen._files.tracks import BIGWIG_MAGIC, WIG_OPENING, read_bigwig, read_wig

LOWEST_LOG2 = -20  # What CNVkit writes for no coverage.
_QDNASEQ_NO_READS = -1022
_PLACE = ("chromosome", "start", "end")
_REGION = r"^\s*(\w[\w.]*):(0|[1-9][\d,]*)-([1-9][\d,]*)\s*$"
_WHOLE = r"\d+(\.0*|(\.\d+)?[eE]\+?\d+|([,.\s]\d{3})+)?"
_SEGMENT_MEANS = "segmean segmentmean meanlog2copyratio log2copyratioposterior50"


def read_table(source: Any, reading: Reading) -> Table:
    """A file, standard input for "-", or a pandas or polars table."""
    with open_source(source, reading.decimal) as file:
        name = reading.input_format or _recognise(file, reading)
        table = FORMATS[name].read(file, reading)
    if table.rows.is_empty():
        raise ValueError("there are no rows of data")
    stem = re.sub(r"(?<=.)\.(regions|per-base|denoisedCR)$", "", PurePath(file.name).stem)
    return replace(
        table, format=name, sample=table.sample or (stem if is_path(source) and source != "-" else "")
    )


def _recognise(file: File, reading: Reading) -> str:
    name = file.name.lower().removesuffix(".txt")
    known = (key for key, form in FORMATS.items() if name.endswith(form.endings) or form.is_shown_by(file))
    return next(known, "table" if reading.columns.get("chromosome") else "series")


def _has_headings(headings: str) -> Callable[[File], bool]:
    return lambda file: set(map(heading_key, file.layout.names)) >= set(headings.split())


def _refuse_vcf(file: File, reading: Reading) -> NoReturn:
    raise OptionError(
        "this is a VCF, which holds variants, not bins; give it beside them, with", "alleles", "FILE"
    )


def _read_segments(file: File, reading: Reading) -> Table:
    if not reading.values:
        raise ValueError("this table holds segments, not bins")
    return _read_named(file, reading)


def _read_named(file: File, reading: Reading, values: list[str] | None = None, **facts: Any) -> Table:
    layout = file.layout
    roles = (
        usual_roles(layout.names) if layout.has_header else dict(zip(_PLACE[:2], layout.names, strict=False))
    )
    table = read_columns(file, reading, roles, values, **facts)
    if "chromosome" not in table.roles:
        raise lacks("chromosome", layout.names)
    return table


def _read_cnvkit(file: File, reading: Reading) -> Table:
    if not (log2 := usual_column(file.layout.names, "log2")) and not reading.values:
        raise ValueError(f"there is no column 'log2'; the columns are {listed(file.layout.names)}")
    table = _read_named(file, reading, [log2] if log2 else None, one_based=False)
    if "end" not in table.roles:
        raise lacks("end", file.layout.names)
    return table


def _sam_header(file: File) -> tuple[str, ...]:
    return tuple(line.rstrip() for line in file.layout.preamble if re.match(r"@[A-Z]{2}\t", line))


def _read_gatk(file: File, reading: Reading) -> Table:
    header = _sam_header(file)
    tag = re.search(r"^@RG\b.*\tSM:([^\t\n]+)", "\n".join(header), re.MULTILINE)
    return _read_named(file, reading, one_based=True, sam_header=header, sample=tag[1] if tag else "")


def _read_freec(file: File, reading: Reading) -> Table:
    """Linear ratios with -1 for missing, at the 1-based starts of windows."""
    ratio = usual_column(file.layout.names, "ratio")
    table = _read_named(file, reading, [ratio] if ratio else None, one_based=True)
    table = _replacing(
        replace(table, scale="ratio" if "ratio" in table.values[0].lower() else "linear"), -1, np.nan
    )
    if table.roles.keys() & {"start", "end"} != {"start"}:
        return table
    start = table.number_column(table.roles["start"])
    steps = start.shift(-1) - start
    width = steps.filter(steps > 0).quantile(0.5, "lower") or 1
    end = start - 1 + steps.set(steps <= 0, None).fill_null(width).clip(upper_bound=width)
    return replace(
        table, rows=table.rows.with_columns(end.alias("\nend")), roles=table.roles | {"end": "\nend"}
    )


def _replacing(table: Table, code: float, meaning: float) -> Table:
    """A column of text is left for its own sample to refuse."""
    columns = []
    for name in table.values:
        try:
            columns.append(table.number_column(name).replace(code, meaning))
        except ValueError:
            continue
    return replace(table, rows=table.rows.with_columns(columns))


def _read_matrix(file: File, reading: Reading, place: slice) -> Table:
    """IGV's layouts: a place and a probe's name, and then a column per sample. IGV goes by their order."""
    layout = file.layout
    roles = {role: name for role, name in usual_roles(layout.names).items() if role != "depth"}
    if not {"chromosome", "start"} <= roles.keys():
        roles = dict(zip(_PLACE, layout.names[place], strict=False))
    others = [name for name in layout.data_columns() if name not in roles.values()]
    probe = usual_column(others, "feature snp") or next(iter(others), None)
    samples = [name for name in others if name != probe and not layout.holds_words(name)]
    return read_columns(file, reading, roles, samples, columns_are_samples=bool(samples))


def _read_igv(file: File, reading: Reading) -> Table:
    return _replacing(_read_matrix(file, reading, slice(3)), _QDNASEQ_NO_READS, LOWEST_LOG2)


def _is_igv(file: File) -> bool:
    names, roles = file.layout.names, usual_roles(file.layout.names)
    leading = {*map(roles.get, _PLACE), usual_column(names, "feature")}
    return leading == set(names[:4]) and not usual_column(names, VALUES)


def _read_cn(file: File, reading: Reading) -> Table:
    """Linear copies, unless any value in the file is negative: then, as IGV has it, they are log2."""
    table = _read_matrix(file, reading, slice(1, 3))
    copies = table.rows.select(pl.exclude(LINE, *table.roles.values()).cast(pl.String).str.strip_chars())
    if not copies.select(pl.any_horizontal(pl.all().str.contains(r"^[-−][\d.,]*[1-9]").any())).item():
        return replace(table, scale="linear")
    usual = copies.select(pl.max_horizontal(pl.all().cast(pl.Float64, strict=False).median())).item()
    if not reading.scale and (usual or 0) > 1.5:
        problem = "most values look like copies, but some are negative, as in log2; say which they are, as in"
        raise OptionError(problem, "scale", "linear")
    return replace(table, scale="log2")


def _region_column(file: File) -> str | None:
    if "chromosome" in usual_roles(file.layout.names):
        return None
    return next((name for name, cells in file.layout.cells.items() if mostly(_REGION, cells)), None)


def _read_regions(file: File, reading: Reading) -> Table:
    """A column holds chromosome:start-end, as in PureCN's tables."""
    names, first = file.layout.names, _region_column(file) or file.layout.names[0]
    coverage = usual_column(names, "averagecoverage")
    roles = usual_roles(names) | {"region": first}
    table = read_columns(file, reading, roles, [coverage] if coverage else None)
    parts = table.labels(first).str.extract_groups(_REGION).struct.unnest()
    table.refuse(parts[:, 0].is_null(), first, "is not a region such as chr1:101-200")
    roles = {role: f"{role} in {first}" for role in _PLACE}
    columns = [
        part.str.replace_all(",", "").alias(name) for part, name in zip(parts, roles.values(), strict=True)
    ]
    return replace(table, rows=table.rows.with_columns(columns), roles=table.roles | roles, one_based=True)


def _has_places(layout: Layout) -> bool:
    """Whether a table without a header opens with chromosomes and positions."""
    if layout.has_header or len(layout.names) < 3:
        return False
    first = layout.cells["1"]
    repeats = 2 * len(set(first)) <= len(first) or any(
        re.fullmatch(r"(?i)chr.*|[XY]", cell) for cell in first
    )
    return repeats and mostly(_WHOLE, layout.cells["2"])


def _is_depth(file: File) -> bool:
    """Its header names alignments; or positions follow each other, and the third column is no end."""
    if not _has_places(file.layout):
        return file.layout.names[:2] == ["CHROM", "POS"] and file.layout.names[-1].endswith((".bam", ".cram"))
    cells = zip(file.layout.cells["2"], file.layout.cells["3"], strict=True)
    start, third = np.reshape([pair for pair in cells if all(map(str.isdecimal, pair))], (-1, 2)).T.astype(
        float
    )
    return 2 * np.sum((np.diff(start) == 1) & (np.diff(third) != 1) & (third[:-1] != start[1:])) >= max(
        len(start), 2
    )


def _read_depth(file: File, reading: Reading) -> Table:
    names = file.layout.data_columns()
    roles = dict(zip(_PLACE[:2], file.layout.names, strict=False))
    return read_columns(file, reading, roles, names[2:], columns_are_samples=len(names) > 3)


def _is_bed(file: File) -> bool:
    if not _has_places(file.layout) or _is_depth(file):
        return False
    starts, thirds = file.layout.cells["2"], file.layout.cells["3"]
    if len(file.layout.data_columns()) > 3:
        return mostly(_WHOLE, thirds)
    return all(
        a.isdecimal() and b.isdecimal() and float(a) < float(b) for a, b in zip(starts, thirds, strict=True)
    )


def _is_bedgraph(file: File) -> bool:
    return _is_bed(file) and len(file.layout.data_columns()) == 4


def _read_bed(file: File, reading: Reading, *, last_column: bool = False, **facts: Any) -> Table:
    layout, names = file.layout, file.layout.data_columns()
    if "chromosome" not in (roles := usual_roles(names)):
        roles = dict(zip(_PLACE, layout.names, strict=False))
        if len(names) > 4 and not (layout.holds_numbers(names[3]) or mostly(_REGION, layout.cells[names[3]])):
            roles["gene"] = names[3]
    values = names[3:][-1:] if last_column else None
    table = read_columns(file, reading, roles, values, ucsc=True, one_based=False, **facts)
    return _replacing(table, _QDNASEQ_NO_READS, LOWEST_LOG2)


def _read_generic(file: File, reading: Reading) -> Table:
    return _read_named(file, reading, may_hold_runs=False if reading.input_format else None)


def _is_table(file: File) -> bool:
    layout = file.layout
    return "chromosome" in usual_roles(layout.names) or (
        _has_places(layout) and len(layout.data_columns()) == 3
    )


class Format(NamedTuple):
    endings: tuple[str, ...]
    is_shown_by: Callable[[File], object]
    read: Callable[[File, Reading], Table]


# A file has the first format whose ending it bears, or which its opening shows.
FORMATS = {
    "bigwig": Format((".bw", ".bigwig"), lambda file: file.first_block.startswith(BIGWIG_MAGIC), read_bigwig),
    "vcf": Format((".vcf", ".bcf"), lambda file: re.search(VCF_OPENING, file.opening[: 2**16]), _refuse_vcf),
    "wig": Format((".wig",), lambda file: WIG_OPENING.match(file.opening), read_wig),
    "segments": Format(
        (".cns",), lambda file: usual_column(file.layout.names, _SEGMENT_MEANS), _read_segments
    ),
    "gatk": Format((), lambda f: _sam_header(f) or usual_column(f.layout.names, "log2copyratio"), _read_gatk),
    "cnvkit": Format((".cnr", ".cnn"), _has_headings("chromosome start end gene log2 weight"), _read_cnvkit),
    "control-freec": Format((), _has_headings("chromosome start ratio medianratio"), _read_freec),
    "snp-pileup": Format((), _has_headings("chromosome position file1r file1a file2r file2a"), read_pileup),
    "cn": Format((".cn",), _has_headings("snp chromosome physicalposition"), _read_cn),
    "igv": Format((".igv",), _is_igv, _read_igv),
    "mosdepth": Format((".regions.bed",), lambda file: False, partial(_read_bed, last_column=True)),
    "bedgraph": Format((".bedgraph", ".bdg", ".bg"), _is_bedgraph, partial(_read_bed, may_hold_runs=True)),
    "bed": Format((".bed",), _is_bed, _read_bed),
    "depth": Format((), _is_depth, _read_depth),
    "regions": Format((), _region_column, _read_regions),
    "table": Format((), _is_table, _read_generic),
    "series": Format((), lambda file: False, read_series),
}
