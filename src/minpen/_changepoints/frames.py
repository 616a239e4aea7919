"""What pandas and polars input brings beside its numbers, and the segments as a table."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from minpen._arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Origin:
    is_pandas: bool = False
    dates: Any = None  # a pandas Index or a polars Series, with one per point
    names: tuple[str, ...] | None = None  # of the channels


PLAIN = Origin()


def unwrap(y: Any) -> tuple[Any, Origin]:
    """The numbers of `y`, and the rest. Dates are a table's one column of them, or else its index."""
    is_pandas, is_table = hasattr(y, "iloc"), hasattr(y, "columns") and hasattr(y, "dtypes")
    if not is_pandas and not is_table:
        return y, PLAIN
    dates = y.index if is_pandas and _holds_dates(y.index) else None
    if not is_table:
        return y, Origin(True, dates)
    dated = [
        name
        for place, (name, dtype) in enumerate(zip(y.columns, y.dtypes, strict=True))
        if _is_dated(dtype) or (is_pandas and dtype == "O" and _holds_dates(y.iloc[:, place]))
    ]
    if len(dated) > 1:
        raise ValueError(f"y has several columns of dates ({', '.join(map(str, dated))}); keep one")
    if dated:
        dates = y.set_index(dated[0]).index if is_pandas else y[dated[0]]
        y = y.drop(columns=dated) if is_pandas else y.drop(dated)
    return y, Origin(is_pandas, dates, tuple(map(str, y.columns)))


def _holds_dates(column: Any) -> bool:
    """pandas has no type for `datetime.date`, so it keeps them as objects."""
    return _is_dated(column.dtype) or (
        column.dtype == "O" and any(isinstance(x, date) for x in column.values[:1])
    )


def _is_dated(dtype: Any) -> bool:
    return str(dtype).lower().startswith(("date", "period", "timestamp"))


def make_frame(origin: Origin, starts: Ints, ends: Ints, counts: Ints, **facts: Floats | None) -> Any:
    columns: dict[str, Any] = {"start": starts, "end": ends}
    if origin.dates is not None:
        columns |= {"first_date": origin.dates[starts.copy()], "last_date": origin.dates[ends - 1]}
    columns["count"] = counts
    for fact, values in facts.items():
        if values is not None and values.ndim == 1:
            columns[fact] = values
        elif values is not None:
            named = origin.names is not None and len(set(origin.names)) == values.shape[1]
            names = origin.names if named and origin.names else np.arange(values.shape[1])
            columns |= {f"{fact}_{name}": column for name, column in zip(names, values.T, strict=True)}
    if origin.is_pandas:
        import pandas as pd

        return pd.DataFrame(columns)
    import polars as pl

    return pl.DataFrame(columns)
