"""Finds where the table starts in delimited text, its separator and the names of its columns."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-")
# Above a table: comments, SAM headers and UCSC's lines. "#N/A" and "#DIV/0!" are cells of a spreadsheet.
_REMARK = re.compile(
    r'"?(#(?!N/A|[A-Z/0]+[!?])|@[A-Z]{2}\s|track\s+\w+=|track$|browser\s+(position|hide|pack|dense|full|squish)\b|```|sep=.$)'
)
_NUMBER = re.compile(r"[-+−]?((\d[\d.,]*|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
_DAMAGED = re.compile(r"^#|^[\W\d]+$|(^|\s)[-+]?\d[\d.,]*(\s|$)")
# No heading, even at the top: a spreadsheet's error, or a number in a form that will be refused.
_SPOILT = re.compile(
    r"#.*[!?]|\?+|((about|approx|around|ca|circa|roughly|over|under|est)\b)?\W*\d[\W\d]*( [a-z]{1,2})?", re.I
)
_UNIT = re.compile(
    r"[-–]?|[(\[].*[)\]]|%|°\w|\w+/\w+|[kcmµμun]?([mglsbvw][23²³]?|bp|hz|pa|mol)|units?|text", re.I
)
MAX_COLUMNS = 20_000
_SEPARATORS = "\t;,| "
_SAMPLE_LINES = 100


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]  # "1", "2" and so on where the file gives none.
    has_header: bool
    preamble: list[str]  # Every line above the first row of data.
    first_rows: list[list[str]]

    @cached_property
    def cells(self) -> dict[str, tuple[str, ...]]:
        """The top of each column."""
        full_rows = [row for row in self.first_rows if len(row) == len(self.names)]
        return {name: tuple(row[index] for row in full_rows) for index, name in enumerate(self.names)}

    def data_columns(self) -> list[str]:
        """Without the row names of pandas or R, and what merely follows a separator at each line's end."""
        names, last = self.names, str(len(self.names))
        names = names[:-1] if names[1:] and names[-1] == last and not any(self.cells[last]) else names
        return names[1:] if self.has_header and names[1:] and names[0] == "1" else names

    def holds_numbers(self, name: str) -> bool:
        """Or may: a genome can open with a long run of NA."""
        cells = self.cells[name]
        if present := [cell for cell in cells if cell.lower() not in MISSING]:
            return 2 * count_numbers(present) >= len(present)
        return len(cells) > 20 and cells[0] not in (".", "-")

    def holds_words(self, name: str) -> bool:
        return not self.holds_numbers(name) and any(map(_is_word, self.cells[name]))


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def count_numbers(cells: Iterable[str]) -> int:
    return sum(map(bool, map(_NUMBER.fullmatch, cells)))


def mostly(pattern: str, cells: Sequence[str]) -> bool:
    return 2 * sum(map(bool, map(re.compile(pattern).fullmatch, cells))) > len(cells)


def _is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in MISSING


def _cells(line: str, separator: str) -> list[str]:
    """Only to find the layout. The rows themselves are parsed in `delimited`."""
    if separator == " ":
        cells = re.findall(r'(?:"[^"]*")+|\S+', line)
    elif '"' in line:
        cells = re.findall(
            rf'[{separator}] *((?:"[^"]*")+ *(?![^{separator}])|[^{separator}]*)', separator + line
        )
    else:
        return [cell.strip() for cell in line.split(separator)]
    return [re.sub(r'^"(.*)"$', r"\1", cell.strip()).replace('""', '"').strip() for cell in cells]


def _commonest_width(rows: list[list[str]]) -> tuple[int, int]:
    """The width and its count. Later rows win a tie, since titles come first."""
    return Counter(map(len, reversed(rows))).most_common(1)[0]


def _find_separator(lines: list[str]) -> str:
    lines = [line for line in lines if re.search(r"\d", line)][-20:] or lines
    for separator in _SEPARATORS:
        width, count = _commonest_width([_cells(line, separator) for line in lines])
        if width > 1 and 2 * count >= len(lines) + (count == 1):
            return separator
    return "\t"


def _is_data(row: list[str], numeric: list[int], width: int) -> bool:
    if len(row) != width:  # A title, unless it is a damaged row, which must be reported and not skipped.
        return 2 * count_numbers(row) > len(row)
    if row == ["", *map(str, range(width - 1))]:  # What pandas writes for columns without names.
        return False
    if not any(is_number(row[column]) for column in numeric):
        cells = [row[column] for column in numeric]
        if all(map(_SPOILT.fullmatch, cells)):
            return True
        return all(cell.lower() in MISSING for cell in cells) and any(cell.strip("-") for cell in cells)
    # Samples may have numbers for names, as in "chromosome,position,101,102".
    words = next(column for column, cell in enumerate(row) if is_number(cell))
    return not any(column and column < words and _is_word(row[column]) for column in numeric)


def _is_heading(row: list[str], width: int) -> bool:
    return len(row) == width and all(row[1:] or row)


def _is_units(row: list[str]) -> bool:
    """A lone dash or an empty row could as well be a missing value."""
    return all(map(_UNIT.fullmatch, row)) and any(row) and row != ["-"]


def _label_forms(rows: list[list[str]], numeric: list[int]) -> set[tuple[str, ...]]:
    """The cells outside the columns of numbers, with every number as 0: all dates are alike, or "chr1"."""
    skipped = set(numeric)
    forms = {tuple(re.sub(r"\d+", "0", c) for at, c in enumerate(row) if at not in skipped) for row in rows}
    return set(filter(any, forms))


def _first_data_row(rows: list[list[str]], numeric: list[int], width: int) -> int:
    """Damaged rows at the top of the data must be reported, and not pass for headings."""

    def values(index: int) -> list[str]:
        return [
            cell
            for column in numeric
            if column < len(rows[index]) and (cell := rows[index][column].strip("-"))
        ]

    def is_below_heading(index: int) -> bool:
        return index > 0 and _is_heading(rows[index - 1], width)

    def is_damaged(index: int) -> bool:
        return (
            is_below_heading(index)
            and not _is_units(rows[index])
            and any(map(_DAMAGED.search, values(index)))
        )

    first = next(
        (i for i, row in enumerate(rows) if _is_data(row, numeric, width) or is_damaged(i)), len(rows)
    )
    # Rows without a number belong to the data only if no heading comes between.
    forms = _label_forms(rows[first : first + 10], numeric)
    for index in reversed(range(first)):
        row, is_full = rows[index], len(rows[index]) == width
        if is_below_heading(index) and is_full and _is_units(row):
            break
        is_missing = not values(index) and (
            is_below_heading(index) or (is_full and not any(map(_is_word, row)))
        )
        if not is_missing and not (is_full and _label_forms([row], numeric) & forms):
            break
        first = index
    return first


def _find_header(rows: list[list[str]], indices: list[int], width: int, are_labels_alike: bool) -> list[str]:
    """The last of the rows above the data, unless that holds units."""
    if len(rows) > 1 and len(rows[-1]) == width and _is_heading(upper := rows[-2], width):
        is_title = " " in upper[0] if width == 1 else len(set(upper)) < width or not all(map(_is_name, upper))
        adjoins = indices[len(rows) - 2] + 1 == indices[len(rows) - 1]
        if adjoins and _is_units(rows[-1]) and not is_title:
            return upper
        if adjoins and not is_title and not are_labels_alike:  # Or its labels would have told.
            raise ValueError(
                f"line {indices[len(rows) - 1] + 1} could be a second header or a row of data without "
                f"a number: {' '.join(rows[-1])[:40]!r}; keep one header, and write NA for a missing value"
            )
    return rows[-1] if rows else []


def _is_name(cell: str) -> bool:
    return not cell[:1].isdigit() and not cell.endswith(":")


def _name_columns(header: list[str], width: int) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate(header or [""] * width, 1):
        name = name or str(number)
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def find_layout(text: bytes) -> Layout:
    seen: list[str] = []
    indices: list[int] = []
    for line in io.BytesIO(text):
        seen.append(line.decode().rstrip("\n"))
        if seen[-1].strip(_SEPARATORS) and (indices or not _REMARK.match(seen[-1])):
            indices.append(len(seen) - 1)
        if len(indices) == _SAMPLE_LINES:
            break
    if not indices:
        raise ValueError("there are no rows of data")
    separator = _find_separator([seen[index] for index in indices])
    rows = [_cells(seen[index], separator) for index in indices]
    width, _ = _commonest_width([row for row in rows if any(map(is_number, row))] or rows)
    if width > MAX_COLUMNS:
        raise ValueError(f"there are {width:,} columns; the limit is {MAX_COLUMNS:,}")
    # Below a title, a line that looks like a remark is one only if it cannot be a row.
    kept = [
        (i, row)
        for i, row in zip(indices, rows, strict=True)
        if len(row) == width or not _REMARK.match(seen[i])
    ]
    indices, rows = [i for i, _ in kept], [row for _, row in kept]
    columns = zip(*[row for row in rows if len(row) == width], strict=True)
    numeric = [
        column
        for column, cells in enumerate(columns)
        if (count := count_numbers(cells))
        and (2 * count > len(cells) or count >= sum(map(_is_word, cells[len(cells) // 2 :])))
    ]
    if numeric:
        first = _first_data_row(rows, numeric, width)
    else:
        first = next(i + any(map(_is_word, row)) for i, row in enumerate(rows) if len(row) == width)
    if first == len(rows):
        raise ValueError("there are no rows of data")

    preamble = seen[: indices[first]]
    header = _find_header(
        rows[:first], indices, width, len(_label_forms(rows[first : first + 10], numeric)) == 1
    )
    if not header and preamble and preamble[-1].startswith("#") and width > 1:
        header = _cells(preamble[-1].lstrip("# "), separator)  # As in "#chrom start end".
        if len(header) != width or any(map(is_number, header)):
            header = []
    if len(header) == width - 1 and separator != "," and (width > 2 or '"' in "".join(preamble[-1:])):
        header = ["", *header]  # R gives its row names no heading.
    if len(header) != width or (width > 2 and sum(map(bool, header)) < 2):
        header = []
    return Layout(separator, _name_columns(header, width), bool(header), preamble, rows[first:])
