"""The default method for changes in the mean of one channel: docs/method.md describes its steps."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints.cleaning import (
    Cleaned,
    clean,
    find_common_outliers,
    find_outliers,
    variance_by_level,
)
from minpen._changepoints.losses.gaussian import Gaussian
from minpen._changepoints.noise import Noise
from minpen._changepoints.review import Review
from minpen._changepoints.slope import SlopeHeuristic
from minpen._kernels.segments import summarise
from minpen._selection.result import Calibration


@dataclass(frozen=True)
class Findings:
    """Positions are indices of the solver's points."""

    starts: Ints
    outliers: Ints
    noise: Noise
    calibration: Calibration
    certainty: tuple[Floats, Ints] | None


def segment_robustly(raw: Gaussian, factor: float, min_size: int, workers: int | Executor) -> Findings:
    spikes = _spikes_on_noiseless_steps(raw)
    if spikes is not None:
        values = raw.values.copy()
        values[spikes] = values[np.where(np.isin(spikes, raw.boundaries), spikes + 1, spikes - 1)]
        heuristic = SlopeHeuristic(replace(raw, values=values), min_size, workers)
        chosen = heuristic.select(factor)
        return Findings(chosen.model, spikes, Noise(0.0), heuristic.calibration(chosen, factor), None)

    cleaned = clean(raw)
    common = find_common_outliers(raw, cleaned)
    if common is None:
        return _segment(raw, cleaned, factor, min_size, workers)
    kept = np.flatnonzero(~common)
    weights = None if raw.weights is None else raw.weights[kept]
    rest = replace(
        raw, values=raw.values[kept], weights=weights, boundaries=kept.searchsorted(raw.boundaries)
    )
    found = _segment(rest, clean(rest), factor, min_size, workers)
    starts = kept[found.starts]
    starts[found.starts.searchsorted(rest.boundaries[:-1])] = raw.boundaries[:-1]
    common[kept[found.outliers]] = True
    certainty = found.certainty and (found.certainty[0], kept[found.certainty[1]])
    noise = replace(found.noise, heavy_tailed=True)
    return Findings(starts, np.flatnonzero(common), noise, found.calibration, certainty)


def _segment(
    raw: Gaussian, cleaned: Cleaned, factor: float, min_size: int, workers: int | Executor
) -> Findings:
    # The noise is the same whatever the options, so it is measured around the usual selection.
    heuristic = SlopeHeuristic(cleaned.solver, 1, workers)
    chosen = heuristic.select(2)
    variances = variance_by_level(cleaned.solver, chosen.model)
    if variances is not None:
        raw = replace(
            raw, weights=np.divide(1 if raw.weights is None else raw.weights, variances, out=variances)
        )
        del cleaned, heuristic
        cleaned = replace(clean(raw), uneven=True)
        heuristic = SlopeHeuristic(cleaned.solver, 1, workers)
        chosen = heuristic.select(2)
    review = Review(cleaned, chosen.model)

    starts = review.starts
    if factor != 2 or min_size > 1:
        heuristic = heuristic if min_size == 1 else SlopeHeuristic(cleaned.solver, min_size, workers)
        chosen = heuristic.select(factor)
        review.min_size = max(review.min_size, min_size)
        starts = review.without_single_points(chosen.model)
    starts = review.keep(starts, factor)
    non_gaussian = review.heavy_tailed or cleaned.uneven
    if non_gaussian:
        starts = review.profile.relocate(starts, review.scales, review.min_size, True)

    outliers = find_outliers(raw, cleaned, starts)
    evened = cleaned.solver
    _, squares = summarise(evened.values, evened.weights, starts)
    variance = (
        squares / (1 if evened.weights is None else evened.weights.mean()) / max(len(raw) - len(starts), 1)
    )
    # Constant stretches raise the kurtosis too.
    heavy_tailed = (review.heavy_tailed and cleaned.noisy_share > 0.9) or len(outliers) > 1 + len(raw) / 1000
    noise = Noise(raw.scale * math.sqrt(variance), review.scales.correlated, heavy_tailed, cleaned.uneven)
    certainty = review.assess(starts, non_gaussian)
    return Findings(starts, outliers, noise, heuristic.calibration(chosen, factor), certainty)


def _spikes_on_noiseless_steps(raw: Gaussian) -> Ints | None:
    """If the values come in runs but for a few isolated points, those points."""
    alone = raw.lone_points()
    if np.count_nonzero(alone) > max(2, len(raw) / 100) or (alone[1:] & alone[:-1]).any():
        return None
    return np.flatnonzero(alone)
