"""Delimited text to columns. polars parses every row; untidy text is tidied for it first."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import polars as pl

from minpen._files.layout import Layout

LINE = "\nline"  # The column of line numbers, under a name that no header can hold.
_TEXT = pl.col("text")


def parse(
    text: bytes, first_line: int, layout: Layout, types: Mapping[str, Any], tracks: set[str] | None
) -> tuple[pl.DataFrame, int]:
    """The rows with LINE, and the number of lines. A column is text unless all of it fits its `types`.

    UCSC's formats, which alone may have remarks among their rows, give the names of the `tracks` so far.
    """
    mark, ucsc = re.escape(layout.separator), tracks is not None
    # In a file where no field opens with one, a quote is just a character, as in 5" disk.
    has_quotes = b'"' in text and re.search(rf'(?m)(^|{mark}) *"'.encode(), text) is not None

    def read(rows: bytes, types: Mapping[str, Any], **how: Any) -> pl.DataFrame:
        schema = {name: types.get(name, pl.String) for name in layout.names}
        how |= {"separator": layout.separator, "quote_char": '"' if has_quotes else None, "null_values": "NA"}
        return pl.read_csv(rows, has_header=False, schema=schema, **how)

    untidy = [b"\n#", b"\ntrack", b"\nbrowser"] * ucsc + [f'{layout.separator} "'.encode()] * has_quotes
    odd_start = text.startswith((b"#", b"track", b"browser", b" ")) or (has_quotes and text.count(b'"') % 2)
    if not (odd_start or b"```" in text[-9:] or any(sign in text for sign in untidy)):
        for attempt in (types, {}):
            with suppress(pl.exceptions.PolarsError):
                table = read(text, attempt)
                if not _has_a_row_per_line(table, text, layout.separator, has_quotes):
                    break
                return table.with_row_index(LINE, first_line), table.height

    lines = split_lines(text, first_line)
    lines = _tidy(lines if tracks is None else without_remarks(lines, tracks), layout, has_quotes, ucsc)
    padding = layout.separator.join("0" * len(layout.names))  # polars takes its width from the first row.
    try:
        table = read("\n".join([padding, *lines["text"], ""]).encode(), {}, truncate_ragged_lines=True)
        table = table.slice(1).select(lines[LINE], pl.all().str.strip_chars().replace(["", "NA"], None))
    except pl.exceptions.PolarsError as error:
        refuse(lines.filter(_TEXT.str.contains(rf'(^|{mark})[^"{mark}]+"')), "has a quote out of place")
        raise ValueError(f"a quote is out of place ({str(error).splitlines()[0][:100]})") from None
    return table, text.count(b"\n")


def _has_a_row_per_line(table: pl.DataFrame, text: bytes, separator: str, has_quotes: bool) -> bool:
    """polars fills short and empty lines with nulls, and lets a quoted field run over several."""
    if has_quotes and table.height != text.count(b"\n") + (not text.endswith(b"\n")):
        return False
    if table.width == 1 and table.dtypes == [pl.String] and table.to_series().str.starts_with(" ").any():
        return False
    if not table.to_series(-1).null_count():
        return True
    empty_line = re.search(rf"(?m)^[ {re.escape(separator)}]*(\n|[ {re.escape(separator)}]\Z)".encode(), text)
    return not empty_line and text.count(separator.encode()) == table.height * (table.width - 1)


def split_lines(text: bytes, first_line: int = 1) -> pl.DataFrame:
    lines = pl.DataFrame({"text": [text.decode()]}).select(_TEXT.str.split("\n")).explode("text")
    return lines.with_row_index(LINE, first_line)


def without_remarks(lines: pl.DataFrame, tracks: set[str]) -> pl.DataFrame:
    """Adds to the names of the `tracks`, of which a file may have one."""
    declarations = lines.filter(_TEXT.str.contains(r"^track\b"))["text"]
    tracks.update(declarations.str.extract(r'\bname=("[^"]*"|\S+)'))
    if len(tracks) > 1:
        raise ValueError(f"there are {len(tracks)} tracks; give each its own file")
    return lines.filter(~_TEXT.str.contains(r"^(#|track\b|browser\b|\s*$)"))


def _tidy(lines: pl.DataFrame, layout: Layout, has_quotes: bool, ucsc: bool) -> pl.DataFrame:
    """One row of the layout's width per line, or an error."""
    separator, mark, width = layout.separator, re.escape(layout.separator), len(layout.names)
    if has_quotes:
        is_open = lines["text"].str.count_matches('"', literal=True).cum_sum() % 2 == 1
        rows = lines.group_by((~is_open.shift(fill_value=False)).cum_sum().alias("row"), maintain_order=True)
        lines = rows.agg(pl.col(LINE).first(), _TEXT).select(LINE, _TEXT.list.join("\n"))
        refuse(lines.tail(int(is_open.tail(1).any())), "opens a quote that is never closed")
        lines = lines.with_columns(_TEXT.str.replace_all(rf'(^|{mark}) *("(?:[^"]|"")*") *', "$1$2"))
    lines = lines.filter(~_TEXT.str.contains(r"^([\t;,| ]*|```)$"))
    quoted = '"[^"]*"' if has_quotes else "\n"
    if separator == " " or ucsc:  # UCSC's formats may mix tabs and spaces.
        is_spaced = (_TEXT.str.count_matches(mark) < width - 1) | (separator == " ")
        spaced = _TEXT.str.extract_all(rf"(?:{quoted})+|\S+").list.join(separator)
        lines = lines.with_columns(pl.when(is_spaced).then(spaced).otherwise(_TEXT).alias("text"))
    bare = _TEXT.str.replace_all(quoted, "_")
    lines = lines.with_columns(fields=bare.str.count_matches(mark) + 1)
    filled = bare.str.strip_chars_end(f"{separator} ").str.count_matches(mark) + 1
    wrong = lines.filter((pl.col("fields") < width) | (filled > width))
    for _, text, fields in wrong.head(1).rows():
        hint = "; a comment may only stand above the header" * text.startswith("#")
        refuse(wrong, f"has {fields} field{'s' * (fields > 1)}, not {width}{hint}")
    return lines


def refuse(lines: pl.DataFrame, complaint: str) -> None:
    if lines.height:
        raise ValueError(f"line {lines[LINE][0]}: {lines['text'][0][:60]!r} {complaint}")
