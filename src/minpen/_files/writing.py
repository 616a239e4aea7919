"""A table as delimited text. On a sample's few rows, polars would spend longer starting than writing."""

from __future__ import annotations

import csv
import io
import re
from typing import Any

PLAIN_FORMATS = ("tsv", "csv")


def as_delimited(columns: dict[str, list[Any]], format: str, digits: str = ".15g") -> tuple[bytes, bytes]:
    """The header and the rows. Names stay on their line and, in a spreadsheet, stay text."""

    def safe(text: str) -> str:
        text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
        return f"'{text}" if format in PLAIN_FORMATS and text.startswith(tuple("-=+@")) else text

    def cells(column: list[Any]) -> list[Any]:
        if column and isinstance(column[0], float):
            return [f"{number:{digits}}" for number in column]
        texts = {text: safe(text) for text in set(column) if isinstance(text, str)}
        return list(map(texts.get, column)) if texts else column

    text = io.StringIO()
    writer = csv.writer(text, delimiter="," if format == "csv" else "\t", lineterminator="\n")
    writer.writerow(map(safe, columns))
    writer.writerows(zip(*map(cells, columns.values()), strict=True))
    header, newline, rows = text.getvalue().encode().partition(b"\n")
    return header + newline, rows
