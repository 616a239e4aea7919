"""Five estimates of the minimal constant kappa."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._kernels.regression import tail_slopes
from minpen._selection.curve import Curve
from minpen._selection.regression import robust_slope

PLATEAU_SHARE = 0.15
MAX_REGRESSIONS = 4000  # Their cost is quadratic, so a longer curve is thinned evenly.


class Plateaus(NamedTuple):
    """One regression per starting point, over all the models from there on."""

    starts: Ints  # Points of the curve.
    slopes: Floats
    rows: Ints  # The model that each slope selects.
    chosen: slice  # Empty if no slope is positive.
    stable: bool

    @property
    def middle(self) -> int:
        return int(self.chosen.start + self.chosen.stop) // 2


def slope(curve: Curve) -> float:
    large = curve.large()
    return robust_slope(curve.shape[large], curve.contrast[large])


def plateaus(curve: Curve, final: Curve, factor: float) -> Plateaus:
    """Data-driven slope estimation, as in R's capushe: the last long run of slopes that select one model.

    Unlike there, a slope that is not positive belongs to no plateau, and the longest plateau
    stands in if none is long enough.
    """
    points = np.linspace(0, len(curve) - 1, min(len(curve), MAX_REGRESSIONS)).round().astype(np.intp)
    slopes = -tail_slopes(curve.shape[points], curve.contrast[points])
    rows = final.select(factor * slopes)
    edges = np.flatnonzero(np.diff(np.where(slopes > 0, rows, -1), prepend=-2, append=-2))
    lengths = np.diff(edges) * (slopes[edges[:-1]] > 0)
    long = lengths >= PLATEAU_SHARE * len(slopes)
    last = _last_argmax(long if long.any() else lengths)
    chosen = slice(edges[last], edges[last] + lengths[last])
    return Plateaus(points[:-1], slopes, rows, chosen, bool(long.any()))


def jump(curve: Curve) -> float:
    """Where the selected complexity drops most; the last such place."""
    drops = -np.diff(curve.complexity[curve.steps])
    return float(curve.breaks[1 + _last_argmax(drops)])


def threshold(curve: Curve) -> float:
    """The first kappa that selects at most half the largest complexity; 0 if no penalty is needed."""
    return float(curve.breaks[np.argmax(curve.complexity[curve.steps] <= curve.halfway())])


def window(curve: Curve, n_samples: int) -> float:
    """Where the complexity drops most between kappa / (1 + eta) and kappa * (1 + eta), eta = 1 / sqrt(n)."""
    width = 1 + n_samples**-0.5
    breaks = curve.breaks[1:]
    enter, leave = breaks / width, breaks * width
    edges = np.union1d(enter, leave)
    selected = curve.complexity[curve.steps]
    drops = selected[leave.searchsorted(edges, "right")] - selected[enter.searchsorted(edges, "right")]
    best = np.append(False, _is_max(drops[:-1]))
    stop = np.flatnonzero(best)[-1]
    start = np.flatnonzero(~best[:stop])[-1]
    return float(np.sqrt(edges[start]) * np.sqrt(edges[stop]))


def _is_max(values: np.ndarray) -> np.ndarray:
    # Complexities such as D / n differ by rounding where D's differences tie.
    return values >= values.max() - 1e-9 * abs(float(values.max()))


def _last_argmax(values: np.ndarray) -> int:
    return int(np.flatnonzero(_is_max(values))[-1])
