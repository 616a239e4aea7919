"""Settles which column plays which role: the user's choices first, then what is usual in the format."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from minpen._errors import OptionError
from minpen._files.layout import Layout
from minpen._files.source import File
from minpen._files.table import Table

# Compared in lower case, without punctuation. Earlier names win.
HEADINGS = {
    "chromosome": "chromosome chrom chr contig seqnames seqname seqid chromosomename scaffold",
    "start": "start chromstart startpos startposition binstart begin locstart position pos physicalposition "
    "maploc",
    "end": "end chromend endpos endposition binend stop locend",
    "weight": "weight weights",
    "depth": "depth",
    "gene": "gene genes",
    "sample": "sample sampleid samplename",
}
ROLES = (*HEADINGS, "date", "value")
LOG2 = "log2 log2copyratio log2ratio logratio logr logrratio lrr"
VALUES = f"{LOG2} value ratio copynumber counts count readcount reads depth coverage score"
_NO_SAMPLES = ("gc", "map", "mapp", "mappability", "width", "depth")


@dataclass(frozen=True)
class Reading:
    """What the user says about the input."""

    columns: Mapping[str, Any] = field(default_factory=dict)
    scale: str | None = None
    drop_low_coverage: bool = False
    sample: str | None = None
    joint: bool = False
    input_format: str | None = None
    decimal: str | None = None
    covariates: tuple[str, ...] = ()
    baf: str | None = None
    needs_values: bool = True
    needs_annotations: bool = True  # genes and depths
    is_only_source: bool = True

    @property
    def values(self) -> list[str]:
        wanted = self.columns.get("value", [])
        return list(map(str, wanted if isinstance(wanted, list | tuple) else [wanted]))


def heading_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:30]) for name in names[:12]) + (", ..." if len(names) > 12 else "")


def usual_column(names: Sequence[str], headings: str) -> str | None:
    by_key = {heading_key(name): name for name in reversed(names)}
    return next((by_key[key] for key in headings.split() if key in by_key), None)


def usual_roles(names: Sequence[str]) -> dict[str, str]:
    return {role: name for role, headings in HEADINGS.items() if (name := usual_column(names, headings))}


def find_column(wanted: str, names: Sequence[str]) -> str:
    """The column that the user means: by its heading, in any letter case, or by its number from 1."""
    key = heading_key(wanted)
    matches = [wanted] if wanted in names else [name for name in names if key and heading_key(name) == key]
    if len(matches) > 1:
        raise ValueError(f"columns {matches[0]!r} and {matches[1]!r} could both be {wanted!r}")
    if not matches and not (wanted.isdecimal() and 1 <= int(wanted) <= len(names)):
        raise ValueError(f"there is no column {wanted!r}; the columns are {listed(names)}")
    return matches[0] if matches else names[int(wanted) - 1]


def read_columns(
    file: File, reading: Reading, usual: dict[str, str], values: list[str] | None = None, **facts: Any
) -> Table:
    """`usual` has the format's roles, and `values` its columns of values if it fixes them."""
    layout, names = file.layout, file.layout.names
    own = {role: name for role, name in reading.columns.items() if role != "value"}
    own |= {"baf": reading.baf} if reading.baf else {}
    covariates = [find_column(name, names) for name in reading.covariates]
    own = {
        role: find_column(str(name), names) if name not in ("", None) else "" for role, name in own.items()
    }
    patterns = [wanted for wanted in reading.values if "*" in wanted and wanted not in names]
    chosen = [find_column(wanted, names) for wanted in reading.values if wanted not in patterns]
    roles = {
        role: name for role, name in usual.items() if role == "depth" or name not in [*chosen, *own.values()]
    }
    roles = {role: name for role, name in (roles | own).items() if name}

    taken = {name for role, name in roles.items() if role != "depth"} | set(covariates)
    spare = [name for name in layout.data_columns() if name not in taken]
    numeric = list(filter(layout.holds_numbers, spare))
    if not reading.needs_values:
        chosen = [roles.get("start", names[0])]
    elif reading.joint and not (chosen or patterns or values or usual_column(spare, VALUES)):
        patterns = ["*"]
    chosen += [name for pattern in patterns for name in _matching(pattern, layout, spare)]
    was_guessed = not (chosen or values)
    fixed = [name for name in values or [] if name not in taken]
    values = list(dict.fromkeys(chosen)) or fixed or [_one_value(layout, spare, numeric)]
    others = [name for name in numeric if name not in values]
    if (
        "chromosome" in roles
        and "start" not in roles
        and ("end" in roles or set(others) - {roles.get("depth")})
    ):
        raise lacks("start", names)

    if chosen:  # Among several files, each would take the same name.
        has_own_name = layout.has_header and not usual_column(values, VALUES) and "sample" not in roles
        if patterns or len(values) > 1 or (others and has_own_name and reading.is_only_source):
            facts["columns_are_samples"] = True
    if any(re.match(r"#.*\bcoords=1", line) for line in layout.preamble):  # IGV's declaration
        facts["one_based"] = True
    if len(values) == 1 and usual_column(values, LOG2):
        facts["scale"] = "log2"
    guessed_weights = "weight" in roles.keys() - own.keys() and "chromosome" not in roles
    if patterns or guessed_weights or (others and (was_guessed or (reading.joint and not chosen))):
        facts["note"] = f"segmented {listed(values)}" + f", not {listed(others)}" * bool(others)
        facts["note"] += f", with {roles['weight']!r} as weights" if "weight" in roles else ""
    if not reading.needs_annotations:
        roles = {
            r: n for r, n in roles.items() if r != "gene" and (r != "depth" or reading.drop_low_coverage)
        }
    facts["covariates"] = covariates
    numbers = [
        *values,
        *covariates,
        *(roles[role] for role in ("start", "end", "weight", "depth", "baf") if role in roles),
    ]
    return file.read(
        [*roles.values(), *values, *fixed, *covariates], numbers, roles=roles, values=values, **facts
    )


def lacks(role: str, names: Sequence[str]) -> OptionError:
    return OptionError(
        f"there is no {role} column among {listed(names)}; name it with", "columns", {role: "NAME"}
    )


def _matching(pattern: str, layout: Layout, spare: list[str]) -> list[str]:
    numeric = [name for name in spare if not layout.holds_words(name)]
    samples = (name for name in numeric if heading_key(name) not in _NO_SAMPLES)
    if found := [name for name in samples if fnmatchcase(name.casefold(), pattern.casefold())]:
        return found
    raise ValueError(f"no column matches {pattern!r}; those of numbers are {listed(numeric)}")


def _one_value(layout: Layout, spare: list[str], numeric: list[str]) -> str:
    if known := usual_column(spare, VALUES):
        return known
    numeric = [
        name for name in numeric if any(layout.cells[name])
    ] or numeric  # Spreadsheets save empty ones.
    if len(numeric) == 1 or len(spare) == 1:
        return (numeric or spare)[0]
    if numeric:
        problem = (
            f"the values could be in any of the columns {listed(numeric)}; name it, or '*' for all, with"
        )
        raise OptionError(problem, "columns", {"value": "NAME"})
    raise ValueError(
        f"no column holds numbers to segment; the first row is {listed([*layout.first_rows, []][0])}"
    )
