"""Refuses a value such as 1e200 wherever it would hide other changes, and names its position."""

from __future__ import annotations

from typing import NoReturn

import numpy as np

from minpen._arrays import Floats
from minpen._changepoints.observations import Observations
from minpen._changepoints.sampling import high_median, nonzero_steps, sample
from minpen._kernels.segments import least_steps, power_of_two

USUAL_SCALE = 1e30
MAX_RANGE = 1e140  # in smallest steps. Beyond it, their squares underflow.
MAX_SWAMPING = 1e8  # in typical steps. Beyond it, their squares are lost in the rounding of its square.


def check_range(data: Observations, scale: float) -> None:
    """For costs that are computed in units of the largest value, which is about `scale`."""
    if scale > USUAL_SCALE:
        values = _rows(data)
        steps = least_steps(values, np.isfinite(values).astype(float))
        if ((steps > 0) & (steps < scale / MAX_RANGE)).any():
            _refuse(data, slice(0, None), f"over {MAX_RANGE:.0e} times its smallest step")


def check_short_runs(data: Observations, min_size: int) -> None:
    """For sums of squares: far values that cannot have a segment to themselves stay in every cost."""
    values = _rows(data)
    suspects = MAX_SWAMPING / 4 * least_steps(values, None) <= power_of_two(values.ravel())
    for column in values.T[suspects] if suspects.any() else ():
        seen = np.flatnonzero(~np.isnan(column))
        steps = np.abs(np.diff(column[seen] / 2))
        typical = float(np.quantile(nonzero_steps(steps), 0.25, method="lower"))
        edges = np.union1d(seen[1:][steps > MAX_SWAMPING * typical], data.boundaries)
        forced = np.isin(edges, data.boundaries)
        for run in np.flatnonzero((np.diff(edges) < min_size) & ~(forced[1:] & forced[:-1]))[:1]:
            around = slice(max(edges[run] - 1, 0), edges[run + 1] + 1)
            _refuse(data, around, f"far from the rest for fewer than min_size={min_size} points")


def check_bandwidths(data: Observations, bandwidths: list[float]) -> None:
    """A fill value that is frequent enough sets the kernel's bandwidth."""
    for column, bandwidth in zip(_rows(data).T, bandwidths, strict=True):
        if bandwidth > MAX_SWAMPING:
            sizes = np.unique(np.abs(sample(column)))
            if len(sizes) > 2 and bandwidth > MAX_SWAMPING * high_median(sizes[:-1]):
                _refuse(data, slice(0, None), "and so often that it sets the bandwidth")


def _rows(data: Observations) -> Floats:
    return data.values.reshape(len(data), -1)


def _refuse(data: Observations, among: slice, reason: str) -> NoReturn:
    values = _rows(data)[among]
    row, channel = np.unravel_index(np.nanargmax(np.abs(values)), values.shape)
    raise ValueError(
        f"y is {values[row, channel]:g} at position {data.locate(np.array([among.start + row]))[0]}, "
        f"{reason}. That would hide other changes; set fill values to NaN"
    )
