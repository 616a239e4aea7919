"""A table as delimited text."""

from __future__ import annotations

import re

import polars as pl

PLAIN_FORMATS = ("tsv", "csv")


def as_delimited(table: pl.DataFrame, format: str, digits: str = ".15g") -> tuple[bytes, bytes]:
    """The header and the rows. Names stay on their line and, in a spreadsheet, stay text."""
    text = pl.col(pl.String).str.replace_all(r"\p{Cc}", " ")
    table = table.with_columns(text.str.replace(r"^([-=+@])", "'$1") if format in PLAIN_FORMATS else text)
    table = table.with_columns(
        pl.Series(column.name, [f"{number:{digits}}" for number in column.to_list()], pl.String)
        for column in table
        if column.dtype.is_float()
    )
    table = table.rename(lambda name: re.sub(r"[\x00-\x1f]", " ", name))
    header, newline, rows = table.write_csv(separator="," if format == "csv" else "\t").partition("\n")
    return (header + newline).encode(), rows.encode()
