"""`minpen calibrate`: the slope heuristic on a table of models."""

from __future__ import annotations

import argparse
import json
import os

import numpy as np
import polars as pl

from minpen._arrays import Floats, as_count, as_positive
from minpen._cli import UsageError
from minpen._output import open_output, save_figure
from minpen._selection.calibrate import METHODS, calibrate
from minpen._selection.result import Calibration
from minpen._tables import naming, read_table, source_name, to_numbers

# Each role's headings, in any letter case. "pen" is capushe's.
HEADINGS = {
    "model": ("model", "name"),
    "shape": ("shape", "pen", "penalty"),
    "complexity": ("complexity", "dimension"),
    "contrast": ("contrast",),
    "optimal_shape": ("optimal_shape",),
}
CAPUSHE_ORDER = ("model", "shape", "complexity", "contrast")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table", metavar="TABLE", help="one row per model, with a contrast and a shape; - for stdin"
    )
    parser.add_argument("--method", choices=METHODS, default="median", help="default: median")
    parser.add_argument("--factor", type=float, default=2, help="final penalty over minimal one (default: 2)")
    parser.add_argument(
        "--n-samples", type=int, metavar="N", help="number of observations, for the window's width"
    )
    parser.add_argument("--plot", metavar="FILE", help="draw the slope, plateaus and jump (.png, .pdf, .svg)")
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    columns = parser.add_argument_group("columns", "By default, those that have the option's name.")
    columns.add_argument("--contrast", metavar="COLUMN", help="how badly each model fits")
    columns.add_argument(
        "--shape", metavar="COLUMN", action="append", help="penalty shape; repeat for several terms"
    )
    columns.add_argument("--complexity", metavar="COLUMN", help="size of each model (optional)")
    columns.add_argument("--model", metavar="COLUMN", help="name of each model (optional)")
    columns.add_argument("--optimal-shape", metavar="COLUMN", help="replaces twice the shape (optional)")


def run(args: argparse.Namespace) -> None:
    _check_arguments(args)
    table = read_table(args.table)
    with naming(source_name(args.table)):
        columns = _find_columns(table, args)
        names = _model_names(table, columns["model"])
        if names[-1].casefold() in ("total", "sum"):  # A spreadsheet's last row is no model.
            table = table[:-1]
        numbers = {
            role: _numbers(table, names) for role, names in columns.items() if role != "model" and names
        }
        calibration = calibrate(
            numbers["contrast"][:, 0],
            numbers["shape"],
            numbers["complexity"][:, 0] if "complexity" in numbers else None,
            args.n_samples,
            args.method,
            args.factor,
            optimal_shape=numbers["optimal_shape"][:, 0] if "optimal_shape" in numbers else None,
        )
    if args.plot:
        save_figure(calibration.plot(), args.plot)
    if args.json:
        text = json.dumps({"model": names[calibration.index], **calibration.to_dict()})
    else:
        text = _summary(calibration, names, columns["shape"])
    with open_output("-") as output:
        output.write(f"{text}\n".encode())


def _check_arguments(args: argparse.Namespace) -> None:
    try:
        as_positive(args.factor, "--factor")
        if args.n_samples is not None:
            as_count(args.n_samples, "--n-samples")
    except ValueError as error:
        raise UsageError(error) from None
    if args.plot == "-":
        raise UsageError("--plot needs a file name")
    if args.plot and os.path.realpath(args.plot) == os.path.realpath(args.table):
        raise UsageError("--plot would overwrite the table")


def _find_columns(table: pl.DataFrame, args: argparse.Namespace) -> dict[str, list[str]]:
    given = {role: np.atleast_1d(getattr(args, role) or []).tolist() for role in HEADINGS}
    if table.columns == ["1", "2", "3", "4"] and not any(given.values()):
        given.update({role: [name] for role, name in zip(CAPUSHE_ORDER, table.columns, strict=True)})
    columns = {}
    for role, headings in HEADINGS.items():
        if given[role]:
            columns[role] = [_require(table, name) for name in given[role]]
        else:
            columns[role] = next(filter(None, (_matching(table, name) for name in headings)), [])
    columns["shape"] = columns["shape"] or columns["complexity"]
    for role in ("contrast", "shape"):
        if not columns[role]:
            raise ValueError(f"no column is headed {role!r}; choose one of {_listed(table)} with --{role}")
    return columns


def _matching(table: pl.DataFrame, heading: str) -> list[str]:
    if heading in table.columns:
        return [heading]
    found = [name for name in table.columns if _plain(name) == _plain(heading)]
    if len(found) > 1:
        raise ValueError(f"columns {found[0]!r} and {found[1]!r} could both be {heading!r}")
    return found


def _require(table: pl.DataFrame, heading: str) -> str:
    found = _matching(table, heading)
    if not found:
        raise ValueError(f"there is no column {heading!r}, only {_listed(table)}")
    return found[0]


def _plain(heading: str) -> str:
    return "_".join(heading.casefold().replace("-", " ").split())


def _listed(table: pl.DataFrame) -> str:
    return ", ".join(map(repr, table.columns[:20]))


def _numbers(table: pl.DataFrame, names: list[str]) -> Floats:
    values = np.column_stack([to_numbers(table[name]).to_numpy() for name in names])
    for name, empty in zip(names, np.isnan(values).all(axis=0), strict=True):
        if empty:
            raise ValueError(f"column {name!r} holds no number")
    for row, column in np.argwhere(np.isinf(values))[:1]:
        raise ValueError(
            f"data row {row + 1}, column {names[column]!r} is infinite; leave it empty to skip the model"
        )
    return values


def _model_names(table: pl.DataFrame, column: list[str]) -> list[str]:
    cells = table[column[0]].to_list() if column else [None] * table.height
    return [
        f"data row {row}" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else cell
        for row, cell in enumerate(cells, 1)
    ]


def _summary(calibration: Calibration, names: list[str], terms: list[str]) -> str:
    def describe(row: int) -> str:
        return f"{' '.join(names[row].split())} (complexity {calibration.complexity[row]:g})"

    lines = [
        f"selected   {describe(calibration.index)}",
        f"kappa      {calibration.kappa:.7g} by {calibration.method}, factor {calibration.factor:g}",
    ]
    if calibration.term_kappas is not None:
        lines += [
            f"  of term {name}: {kappa:.7g}"
            for name, kappa in zip(terms, calibration.term_kappas, strict=True)
        ]
    lines.append(f"status     {calibration.status}")
    if len(calibration.choices) > 1:
        lines += ["", f"{'method':<11}{'kappa':<14}selects"]
        lines += [f"{method:<11}{kappa:<14.7g}{describe(row)}" for method, kappa, row in calibration.choices]
    return "\n".join(lines)
