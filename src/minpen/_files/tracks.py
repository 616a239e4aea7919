"""The readers of wig and bigWig."""

from __future__ import annotations

import pickle
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from minpen._files.blocks import as_text
from minpen._files.columns import Reading
from minpen._files.delimited import LINE, refuse, split_lines, without_remarks
from minpen._files.source import File
from minpen._files.table import Table

BIGWIG_MAGIC = b"\x26\xfc\x8f\x88"
_DECLARATION = r"(?:fixed|variable)Step\b"
WIG_OPENING = re.compile(rf"\s*(?:(?:#|track\b|browser\b).*\n\s*)*{_DECLARATION}".encode())
_ROLES = {role: role for role in ("chromosome", "start", "end")}


def read_wig(file: File, reading: Reading) -> Table:
    text = pl.col("text")

    def setting(key: str, default: str | None = None) -> pl.Expr:
        number = text.str.extract(rf"\s{key}=(\S+)").fill_null(pl.lit(default, pl.String))
        return number.cast(pl.Float64, strict=False).alias(key)

    lines = without_remarks(split_lines(as_text(file.content())).with_columns(text.str.strip_chars()), set())
    declares = lines["text"].str.contains(f"^{_DECLARATION}")
    blocks = lines.filter(declares).with_columns(
        setting("start"),
        setting("step", "1"),
        setting("span", "1"),
        chromosome=text.str.extract(r"\schrom=(\S+)"),
        fixed=text.str.starts_with("fixed"),
    )
    start, step, span, fixed = map(pl.col, ("start", "step", "span", "fixed"))
    valid = (step >= 1) & (span >= 1) & (~fixed | (start >= 1)) & pl.col("chromosome").is_not_null()
    refuse(blocks.filter(~valid.fill_null(False)), "needs a chrom, and a start, step and span of at least 1")

    # Each row takes the declaration above it, unless it has bedGraph's four fields.
    fields = pl.col("fields").list
    rows = lines.filter(~declares).with_columns(fields=text.str.extract_all(r"\S+"))
    rows = rows.join_asof(blocks.drop("text").with_columns(block=LINE), on=LINE)
    refuse(
        rows.filter((fields.len() != 4) & fields.len().ne_missing(2 - fixed.cast(pl.UInt32))), "does not fit"
    )
    named = {"position": fields.get(-2, null_on_oob=True), "from": fields.get(-3, null_on_oob=True)}
    rows = rows.with_columns(**named, value=fields.last())
    position, begin = map(Table(rows, decimal=".").number_column, named)
    start = pl.when(fixed).then(start + pl.int_range(pl.len()).over("block") * step).otherwise(position) - 1
    own = pl.when(fields.len() == 4)
    rows = rows.select(
        LINE,
        "value",
        chromosome=own.then(fields.first()).otherwise("chromosome"),
        start=own.then(begin).otherwise(start),
        end=own.then(position).otherwise(start + span),
    )
    return Table(rows, _ROLES, ["value"], one_based=False, may_hold_runs=True, decimal=reading.decimal)


def read_bigwig(file: File, reading: Reading) -> Table:
    if not find_spec("pybigtools"):
        raise ValueError("reading bigWig needs pybigtools: pip install 'minpen[bigwig]'")
    script = Path(__file__).with_name("bigwig_process.py")
    content = file.content()
    try:  # A damaged index can lead in a circle.
        done = subprocess.run(
            [sys.executable, script],
            input=content,
            capture_output=True,
            check=True,
            timeout=30 + len(content) / 1e5,
        )
    except subprocess.SubprocessError as error:
        raise ValueError("the bigWig file is truncated or damaged") from error
    parts = [
        pl.DataFrame(rows).with_columns(chromosome=pl.lit(name)) for name, rows in pickle.loads(done.stdout)
    ]
    rows = (pl.concat(parts) if parts else pl.DataFrame()).with_row_index(LINE, 1)
    return Table(rows, _ROLES, ["value"], one_based=False, may_hold_runs=True, counted_in="record")
