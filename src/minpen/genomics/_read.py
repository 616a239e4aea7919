"""From a file or a table to the samples in it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

from minpen._layout import Layout
from minpen._tables import LINE, TextTable, as_text, read_blocks, source_name, without_total
from minpen.genomics import _tracks
from minpen.genomics._bins import Bins, Placement, as_labels
from minpen.genomics._columns import Columns, assign_roles, sam_header

# A sample's name, and the function that builds it: a bad column then fails its own sample alone.
Sample = tuple[str, Callable[[], Bins]]


@dataclass(frozen=True)
class Reading:
    """What the user says about the input."""

    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    scale: str | None = None
    drop_low_coverage: bool = False
    sample: str | None = None
    joint: bool = False
    annotations: bool = True  # Whether the output needs genes and depths.


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def read_samples(source: Any, reading: Reading, table_name: str) -> list[Sample]:
    """The samples in a file, on standard input for "-", or in a pandas or polars table."""
    if is_path(source):
        file_name = re.sub(r"(?i)\.(gz|bgz)$", "", PurePath(source).name)
        with closing(read_blocks(source)) as blocks:
            table, columns, header = _read_file(blocks, source_name(source), file_name, reading)
        tagged = re.search(r"^@RG\b.*\tSM:([^\t\n]+)", "\n".join(header), re.MULTILINE)
        name = tagged[1] if tagged else _sample_name(file_name)
    else:
        table, header, name = _as_polars(source), (), table_name
        first_rows = table.head(100).select(pl.all().cast(pl.String).fill_null("")).rows()
        layout = Layout("", table.columns, True, [], list(map(list, first_rows)))
        columns = assign_roles(layout, "", reading.columns, reading.joint)
    if table.is_empty():
        raise ValueError("there are no rows of data")

    if reading.joint and "chromosome" in columns.roles:
        raise ValueError("--joint takes a table without chromosomes")

    parts = {name: table}
    if by := columns.roles.get("sample"):
        table = table.with_columns(as_labels(table[by]).str.strip_chars())
        if table[by].null_count():
            raise ValueError(f"column {by!r} lacks a sample's name in {table[by].null_count()} rows")
        parts = {str(key): part for (key,), part in table.partition_by(by, as_dict=True).items()}
    groups = [columns.values] if reading.joint else [[value] for value in columns.values]
    if reading.sample and len(parts) * len(groups) > 1:
        raise ValueError("there are several samples, so one name cannot serve")
    samples: list[Sample] = []
    for key, part in parts.items():
        place = cache(partial(Placement, part, columns.roles, columns.one_based, header))
        if not by:
            place()  # Bad coordinates are the fault of the file, not of each sample in it.
        for values in groups:
            own = f"{key} {values[0]}" if by else values[0]
            label = reading.sample or (own if columns.named_samples and not reading.joint else key)
            build = partial(_build, place, columns, values, label, reading, header)
            samples.append((label, build))
    return samples


def _read_file(
    blocks: Iterator[bytes], name: str, file_name: str, reading: Reading
) -> tuple[pl.DataFrame, Columns, tuple[str, ...]]:
    data = next(blocks)
    track = Columns(_tracks.ROLES, ["value"], one_based=False)
    if data.startswith(_tracks.BIGWIG_MAGIC):
        return _tracks.read_bigwig(b"".join([data, *blocks])), track, ()
    data = as_text(data)
    if file_name.lower().endswith(".wig") or _tracks.is_wig(data, file_name):
        data += as_text(b"".join(blocks))
        if _tracks.is_wig(data, file_name):
            _tracks.check_one_track(_tracks.track_names(data))
            return _tracks.read_wig(data), track, ()
    text = TextTable(data)
    layout, columns = text.layout, assign_roles(text.layout, file_name, reading.columns, reading.joint)
    roles = columns.roles
    if not reading.annotations:
        roles.pop("gene", None)
        if not reading.drop_low_coverage:
            roles.pop("depth", None)
    numbers = [*columns.values, *(roles[role] for role in ("weight", "depth") if role in roles)]
    positions = [roles[role] for role in ("start", "end") if role in roles]
    needed = list(dict.fromkeys([LINE, *roles.values(), *columns.values]))
    parts, tracks = [], set()
    while True:
        if not layout.has_header:
            tracks |= _tracks.track_names(data)
            _tracks.check_one_track(tracks)
        part = text.read(numbers, positions)
        if not (data := as_text(next(blocks, b""))):
            break
        parts.append(part.select(needed))
        text = TextTable(data, text)
    parts.append(without_total(part, name).select(needed))
    return pl.concat(parts, how="vertical_relaxed"), columns, sam_header(layout)


def _sample_name(file_name: str) -> str:
    if file_name == "-":
        return "sample"
    return re.sub(r"(?<=.)\.(regions|per-base|denoisedCR)$", "", PurePath(file_name).stem)


def _as_polars(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().select(pl.exclude(pl.Object)).collect()
    if not hasattr(table, "iloc") or not hasattr(table, "columns"):
        raise ValueError(f"expected a path or a pandas or polars DataFrame, not {type(table).__name__}")
    columns = []
    for name, column in table.items():  # polars' own conversion would need pyarrow.
        if column.dtype.kind in "iuf":
            columns.append(
                pl.Series(str(name), column.to_numpy(float, na_value=float("nan")), nan_to_null=True)
            )
        else:
            codes, labels = column.factorize()
            columns.append(pl.Series(str(name), [*map(str, labels), None], pl.String).gather(codes))
    if len({column.name for column in columns}) < len(columns):
        raise ValueError("two columns have the same name")
    return pl.DataFrame(columns)


def _build(
    place: Callable[[], Placement],
    columns: Columns,
    values: list[str],
    sample: str,
    reading: Reading,
    header: tuple[str, ...],
) -> Bins:
    rows, roles = place(), columns.roles
    is_series = "chromosome" not in roles
    channels = [rows.numbers(name, finite=is_series) for name in values]
    if len(values) > 1:
        for name, channel in zip(values, channels, strict=True):
            if np.isnan(channel).all():
                raise ValueError(f"column {name!r} holds no numbers; choose the others with --column")
    return Bins(
        rows.names,
        rows.chromosome,
        rows.start,
        rows.end,
        np.column_stack(channels) if len(values) > 1 else channels[0],
        weight=rows.numbers(roles["weight"], finite=True, negative=False) if "weight" in roles else None,
        depth=rows.lazy_numbers(roles["depth"]) if "depth" in roles else None,
        gene=rows.text(roles["gene"]) if "gene" in roles else None,
        date=rows.text(roles["date"]).str.strip_chars() if is_series and "date" in roles else None,
        channels=tuple(values),
        sample=sample,
        scale=reading.scale or columns.scale,
        drop_low_coverage=reading.drop_low_coverage,
        sam_header=header,
        is_series=is_series,
        is_only_column=columns.is_only_column,
    )
