"""Turns what users pass into checked float64 arrays."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minpen._kernels.segments import all_finite

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def as_floats(values: Any, name: str, ndim: tuple[int, ...] = (1,)) -> Floats:
    """Contiguous float64, with NaN for every kind of missing value. May share memory with `values`."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.nan, values.data)
    try:
        array = np.asarray(values)
        if array.dtype == object and hasattr(values, "isna"):
            array = np.where(values.isna(), np.nan, array)  # pandas' NA has no float.
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        array = np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if array.ndim not in ndim:
        wanted = " or ".join(map(str, ndim))
        raise ValueError(f"{name} must be {wanted}-dimensional, but has shape {array.shape}")
    if not array.flags.aligned:
        array = array.copy()
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    if not all_finite(array.ravel()) and (infinite := np.isinf(array)).any():
        position = np.argwhere(infinite)[0][0]
        raise ValueError(f"{name} is infinite at position {position}; use NaN for a missing value")
    return array


def as_count(value: Any, name: str) -> int:
    """A whole number of at least 1."""
    try:
        count = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be an integer, not {value!r}") from None
    if count < 1:
        raise ValueError(f"{name} must be at least 1, not {count}")
    return count


def as_positive(value: Any, name: str, *, or_zero: bool = False) -> float:
    """A finite number above zero."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a number, not {value!r}") from None
    if not (0 < number < np.inf or (or_zero and number == 0)):
        raise ValueError(f"{name} must be finite and {'at least' if or_zero else 'above'} 0, not {value!r}")
    return number


def check_choice(value: Any, name: str, choices: Any) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
