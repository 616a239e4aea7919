"""Works out which column of a table plays which role, from the names or else from the first rows."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from minpen._arrays import check_choice
from minpen._layout import MISSING, Layout, count_numbers
from minpen._tables import find_column, heading_key, listed

# Compared in lower case, without punctuation. Earlier names win.
NAMES = {
    "chromosome": "chromosome chrom chr contig seqnames seqname seqid chromosomename scaffold",
    "start": "start chromstart startpos startposition binstart begin locstart position pos physicalposition "
    "maploc",
    "end": "end chromend endpos endposition binend stop locend",
    "weight": "weight weights",
    "depth": "depth",
    "gene": "gene genes",
    "sample": "sample sampleid samplename",
}
ROLES = (*NAMES, "date", "value")
_LOG2 = "log2 log2copyratio log2ratio logratio logr logrratio lrr"
_VALUES = f"{_LOG2} value ratio copynumber counts count readcount reads depth coverage score"
_SEGMENT_MEANS = "segmean segmentmean meanlog2copyratio log2copyratioposterior50"
_TIMES = "date datetime timestamp year"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}-(\d\d|[qw]\d\d?)|\d{4}q\d|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|"
    rf"(\d\d?\W)?{_MONTH}\W(\d\d?,? )?\d+)([ t]\d\d?:.*)?|\d\d?:\d\d(:[\d.]+)?",
    re.IGNORECASE,
)
_WHOLE = re.compile(r"\d+(\.0*|(\.\d+)?[eE]\+?\d+|([,\s]\d{3})+)?")
_CHOOSE = "name it with --column"


@dataclass(frozen=True)
class Columns:
    roles: dict[str, str]
    values: list[str]
    named_samples: bool = False  # Whether each value column is a sample that bears its name.
    scale: str | None = None
    one_based: bool | None = None
    is_only_column: bool = False


def _find(names: Sequence[str], wanted: str) -> str | None:
    by_key = {heading_key(name): name for name in reversed(names)}
    return next((by_key[key] for key in wanted.split() if key in by_key), None)


def assign_roles(
    layout: Layout, file_name: str, chosen: Mapping[str, str | Sequence[str]], joint: bool
) -> Columns:
    """`chosen` holds the user's own choices, by role."""
    names = layout.names
    roles, values = {}, []
    for role, choice in chosen.items():
        check_choice(role, "a column's role", ROLES)
        if role == "value":
            wanted = choice if isinstance(choice, list | tuple) else [choice]
            values = list(dict.fromkeys(find_column(str(name), names) for name in wanted))
        else:
            roles[role] = find_column(str(choice), names)
    cells = dict(zip(names, zip(*layout.full_rows(), strict=True), strict=False))
    kind = file_name.lower().removesuffix(".txt").rpartition(".")[2]
    free = [name for name in names if name not in roles.values()]
    if layout.has_header:
        found, per_sample, scale = _by_name(free, kind)
    else:
        found, per_sample, scale = _by_place(cells, kind), [], None
    roles = {role: name for role, name in found.items() if name not in values or role == "depth"} | roles

    if len(names) > 1 and _is_filler(names, cells):
        names = names[:-1]
    if "chromosome" not in roles:
        _check_first_point(layout)
        if "date" not in roles and (
            date := _find_dates([n for n in names if n not in values], cells, values)
        ):
            roles["date"] = date
    spare = [name for name in names if name not in roles.values() or name == roles.get("depth")]
    if layout.has_header and len(spare) > 1 and names[0] == spare[0] == "1":
        del spare[0]  # The row names of pandas or R.
    numeric = [name for name in spare if _holds_numbers(cells.get(name, ()))]
    if not values:
        if kind == "cns" or _find(names, _SEGMENT_MEANS):
            raise ValueError("this table holds segments, not bins")
        if joint and "chromosome" not in roles:  # A column that only ever rises counts the rows.
            per_sample = [name for name in numeric if not _rises(cells[name])]
        per_sample = [name for name in per_sample if name in spare and not _holds_words(cells.get(name, ()))]
        values = per_sample or [_value(layout, file_name, spare, numeric)]
    _check_coordinates(roles, kind, names, [name for name in numeric if name not in values])

    for name in filter(None, map(roles.get, ("start", "end"))):
        dotted = [cell for cell in cells.get(name, ()) if "." in cell]
        if dotted and all(re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", cell) for cell in dotted):
            raise ValueError(f"column {name!r}: write positions such as {dotted[0]} without a point")

    if len(values) == 1 and (heading_key(values[0]) in _LOG2.split()):
        scale = "log2"
    declares_one = any(re.match(r"#.*\bcoords=1", line) for line in layout.preamble)
    one_based = True if declares_one or _find(names, "log2copyratio") or sam_header(layout) else None
    if one_based is None and (not layout.has_header or kind in ("cnr", "cnn", "bed", "bedgraph")):
        one_based = False
    return Columns(roles, values, bool(per_sample) or len(values) > 1, scale, one_based, len(names) == 1)


def _find_dates(names: list[str], cells: dict[str, tuple[str, ...]], values: list[str]) -> str | None:
    for name in names:
        if 2 * sum(map(bool, map(_DATE.fullmatch, cells.get(name, ())))) > len(cells.get(name, ())):
            return name
    named = _find(names, _TIMES)
    has_values = values or any(_holds_numbers(cells.get(name, ())) for name in names if name != named)
    return named if has_values else None


def _rises(cells: Sequence[str]) -> bool:
    return all(map(str.isdecimal, cells)) and all(float(a) < float(b) for a, b in pairwise(cells))


def _check_first_point(layout: Layout) -> None:
    """A row too many would move every position of a series."""
    first, others = next(iter(layout.first_rows), []), layout.first_rows[1:]
    under_title = layout.has_header and " " in layout.names[0]
    if layout.has_header and first not in others and (first == ["-"] or (first == [""] and under_title)):
        raise ValueError(
            f"line {len(layout.preamble) + 1} could be part of the heading or a missing value; "
            "delete it or write NA"
        )


def sam_header(layout: Layout) -> tuple[str, ...]:
    return tuple(line.rstrip() for line in layout.preamble if re.match(r"@[A-Z]{2}\t", line))


def _by_name(names: list[str], kind: str) -> tuple[dict[str, str], list[str], str | None]:
    """The roles; for IGV's and QDNAseq's layouts, the samples' columns; and the scale of the format."""
    roles = {role: name for role, wanted in NAMES.items() if (name := _find(names, wanted))}
    is_cn = kind == "cn" or list(map(heading_key, names[:3])) == ["snp", "chromosome", "physicalposition"]
    leading = names[1:3] if is_cn else names[:3]
    place: dict[str, str] = {role: roles[role] for role in ("chromosome", "start", "end") if role in roles}
    if is_cn or kind == "igv":
        if not {"chromosome", "start"} <= place.keys():  # IGV itself goes by the order alone.
            place = dict(zip(("chromosome", "start", "end"), leading, strict=False))
        probe = _find(names, "feature snp") or next(
            (name for name in names if name not in place.values()), None
        )
        return place, [name for name in names if name != probe], "linear" if is_cn else None
    if "chromosome" not in roles:  # In a plain series, a column called "sample" numbers the rows.
        return {role: roles[role] for role in ("start", "end", "weight") if role in roles}, [], None
    is_igv = {*place.values(), _find(names, "feature")} == set(names[:4]) and not _find(names, _VALUES)
    return roles, names[4:] if is_igv else [], None


def _by_place(cells: dict[str, tuple[str, ...]], kind: str) -> dict[str, str]:
    """The roles in BED, bedGraph, and the three columns of `samtools depth`."""
    if len(cells) < 3:
        return {}
    first = cells["1"]
    is_bed = kind in ("bed", "bedgraph", "bdg", "bg")
    repeats = 2 * len(set(first)) <= len(first) or any(
        re.fullmatch(r"(?i)chr.*|[XY]", cell) for cell in first
    )
    if not is_bed and not (repeats and _holds_whole_numbers(cells["2"])):
        return {}
    if len(cells) == 3 and not is_bed:
        ends = zip(cells["2"], cells["3"], strict=True)
        if not all(start.isdecimal() and end.isdecimal() and int(end) > int(start) for start, end in ends):
            return {"chromosome": "1", "start": "2"}
    if not is_bed and not _holds_whole_numbers(cells["3"]):
        return {}
    roles = {"chromosome": "1", "start": "2", "end": "3"}
    if len(cells) > 4 and not _holds_numbers(cells["4"]) and not re.search(r":\d+-\d+$", cells["4"][0]):
        roles["gene"] = "4"
    return roles


def _is_filler(names: list[str], cells: dict[str, tuple[str, ...]]) -> bool:
    """Whether the last column merely follows a separator at the end of each line."""
    return names[-1] == str(len(names)) and not any(cells.get(names[-1], ()))


def _holds_numbers(cells: Sequence[str]) -> bool:
    """Or may: a genome can open with a long run of NA."""
    present = [cell for cell in cells if cell.lower() not in MISSING]
    if not present:
        return len(cells) > 20 and cells[0] not in (".", "-")
    return 2 * count_numbers(present) >= len(present)


def _holds_words(cells: Sequence[str]) -> bool:
    return not _holds_numbers(cells) and any(cell.lower() not in MISSING for cell in cells)


def _holds_whole_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(bool, map(_WHOLE.fullmatch, cells))) > len(cells)


def _value(layout: Layout, file_name: str, spare: list[str], numeric: list[str]) -> str:
    if re.search(r"(?i)\.cn[rn]$", file_name) and not _find(spare, "log2"):
        raise ValueError(f"there is no column 'log2'; the columns are {listed(layout.names)}")
    if known := _find(spare, _VALUES):
        return known
    if len(numeric) == 1 or len(spare) == 1:
        return (numeric or spare)[0]
    if not layout.has_header and numeric == ["4", "5"] and ".regions." in file_name:
        return "5"  # mosdepth's regions may have numbers for names.
    if numeric:
        raise ValueError(f"the values could be in any of the columns {listed(numeric)}; {_CHOOSE} NAME")
    first_row = listed(layout.first_rows[0]) if layout.first_rows else ""
    raise ValueError(f"no column holds numbers to segment; the first row is {first_row}")


def _check_coordinates(roles: dict[str, str], kind: str, names: list[str], unused: list[str]) -> None:
    lacking = None
    if "chromosome" in roles:
        if "start" not in roles and ("end" in roles or set(unused) - set(roles.values())):
            lacking = "start"
        elif "end" not in roles and kind in ("cnr", "cnn"):
            lacking = "end"
    elif {"start", "end"} <= roles.keys() or kind in ("cnr", "cnn"):
        lacking = "chromosome"
    else:
        roles.pop("start", None)
        roles.pop("end", None)
    if lacking:
        raise ValueError(f"there is no {lacking} column among {listed(names)}; {_CHOOSE} {lacking}=NAME")
