"""Turns wig and bigWig into a table of chromosome, start, end and value."""

from __future__ import annotations

import io
import re

import numpy as np
import polars as pl

from minpen._tables import LINE, to_numbers
from minpen.genomics._bins import natural_key

ROLES = {role: role for role in ("chromosome", "start", "end")}
BIGWIG_MAGIC = b"\x26\xfc\x8f\x88"
_REMARK = r"(?:#|track\b|browser\b)"
_DECLARATION = r"(?:fixed|variable)Step\b"


def is_wig(text: bytes, file_name: str) -> bool:
    if file_name.lower().endswith(".wig"):  # It may start with a section in bedGraph's layout.
        return re.search(_DECLARATION.encode(), text) is not None
    return re.match(rf"\s*(?:{_REMARK}.*\n\s*)*{_DECLARATION}".encode(), text) is not None


def track_names(text: bytes) -> set[bytes]:
    line = rb'track\b(?:.*?\bname=("[^"\n]*"|\S+))?'
    names = set(re.findall(b"\n" + line, text))
    if first := re.match(line, text):
        names.add(first[1] or b"")
    return names


def check_one_track(names: set[bytes]) -> None:
    if len(names) > 1:
        raise ValueError(f"there are {len(names)} tracks; give each its own file")


def read_wig(text: bytes) -> pl.DataFrame:
    line = pl.col("text")
    lines = (
        pl.DataFrame({"text": [text.decode()]})
        .select(line.str.split("\n"))
        .explode("text")
        .select(line.str.strip_chars())
        .with_row_index(LINE, offset=1)
        .filter(line != "", ~line.str.contains(f"^{_REMARK}"))
        .with_columns(declares=line.str.contains(f"^{_DECLARATION}"))
        .with_columns(block=pl.col("declares").cum_sum().cast(pl.Int64) - 1)
    )
    blocks = _read_declarations(lines.filter("declares"))
    rows = lines.filter(~pl.col("declares"))
    n_fields = rows["text"].str.count_matches(r"\s+").to_numpy() + 1
    block = rows["block"].to_numpy()
    is_fixed = blocks["fixed"].to_numpy()[block]
    is_bedgraph = n_fields == 4
    wrong = ~is_bedgraph & ((block < 0) | (n_fields != np.where(is_fixed, 1, 2)))
    _refuse(rows.filter(wrong), "does not fit the declaration above it")

    def field(chosen: pl.DataFrame, index: int, name: str) -> pl.Series:
        return chosen["text"].str.extract(rf"^(?:\S+\s+){{{index}}}(\S+)").alias(name)

    def steps(chosen: pl.DataFrame, start: pl.Expr | pl.Series, value: pl.Series) -> pl.DataFrame:
        declared = chosen.hstack(blocks[chosen["block"]].get_columns())
        return declared.select(
            LINE, "chromosome", start=start - 1, end=start - 1 + declared["span"], value=value
        )

    fixed, variable = rows.filter(~is_bedgraph & is_fixed), rows.filter(~is_bedgraph & ~is_fixed)
    bedgraph = rows.filter(is_bedgraph)
    offset = pl.int_range(pl.len()).over("block")
    return pl.concat(
        [
            steps(fixed, pl.col("start") + offset * pl.col("step"), fixed["text"]),
            steps(
                variable,
                to_numbers(field(variable, 0, "position"), variable[LINE]),
                field(variable, 1, "value"),
            ),
            bedgraph.select(
                LINE,
                field(bedgraph, 0, "chromosome"),
                to_numbers(field(bedgraph, 1, "start"), bedgraph[LINE]),
                to_numbers(field(bedgraph, 2, "end"), bedgraph[LINE]),
                field(bedgraph, 3, "value"),
            ),
        ]
    )


def _read_declarations(lines: pl.DataFrame) -> pl.DataFrame:
    def setting(key: str) -> pl.Expr:
        return pl.col("text").str.extract(rf"\s{key}=(\S+)")

    def number(key: str, default: str | None) -> pl.Expr:
        return pl.coalesce(setting(key), pl.lit(default, pl.String)).cast(pl.Float64, strict=False).alias(key)

    blocks = lines.select(
        number("start", None),
        number("step", "1"),
        number("span", "1"),
        chromosome=setting("chrom"),
        fixed=pl.col("text").str.starts_with("fixed"),
    )
    positive = (pl.col("step") >= 1) & (pl.col("span") >= 1) & (~pl.col("fixed") | (pl.col("start") >= 1))
    valid = blocks.select((positive & pl.col("chromosome").is_not_null()).fill_null(False)).to_series()
    _refuse(lines.filter(~valid), "needs a chrom, and a start, step and span of at least 1")
    if blocks.is_empty():
        raise ValueError("there is no fixedStep or variableStep line")
    return blocks


def _refuse(lines: pl.DataFrame, complaint: str) -> None:
    if lines.height:
        raise ValueError(f"line {lines[LINE][0]}: {lines['text'][0][:60]!r} {complaint}")


def read_bigwig(data: bytes) -> pl.DataFrame:
    try:
        import pybigtools
    except ImportError:
        raise ValueError("reading bigWig needs pybigtools: pip install 'minpen[bigwig]'") from None

    record = np.dtype([("start", np.int64), ("end", np.int64), ("value", np.float64)])
    try:
        with pybigtools.open(io.BytesIO(data)) as file:
            names = sorted(file.chroms(), key=natural_key)
            records = {name: np.fromiter(file.records(name), record) for name in names}
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # pybigtools has no one type for its errors, and a panic is no Exception.
        raise ValueError(f"the bigWig file is truncated or damaged ({error})") from None
    if not records:
        raise ValueError("there are no rows of data")
    return pl.concat(
        pl.DataFrame(rows).with_columns(chromosome=pl.lit(name)) for name, rows in records.items()
    )
