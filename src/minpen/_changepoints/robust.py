"""The default method for changes in the mean of one channel: docs/method.md describes its steps."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from minpen._arrays import Ints
from minpen._changepoints.cleaning import clean, find_outliers
from minpen._changepoints.losses.gaussian import Gaussian
from minpen._changepoints.noise import Noise
from minpen._changepoints.observations import Observations
from minpen._changepoints.result import Segmentation, describe
from minpen._changepoints.review import Review
from minpen._changepoints.slope import SlopeHeuristic
from minpen._kernels.segments import summarise


def segment_robustly(
    data: Observations, raw: Gaussian, factor: float, min_size: int, workers: int | Executor
) -> Segmentation:
    spikes = _spikes_on_noiseless_steps(raw)
    if spikes is not None:
        values = raw.values.copy()
        values[spikes] = values[np.where(np.isin(spikes, raw.boundaries), spikes + 1, spikes - 1)]
        heuristic = SlopeHeuristic(replace(raw, values=values), min_size, workers)
        chosen = heuristic.select(factor)
        calibration = heuristic.calibration(chosen, factor)
        return describe(data, chosen.model, calibration=calibration, outliers=spikes, noise=Noise(0.0))

    cleaned = clean(raw)
    heuristic = SlopeHeuristic(cleaned.solver, min_size, workers)
    chosen = heuristic.select(factor)
    if factor == 2 and min_size == 1:
        review = Review(cleaned, chosen.model)
        starts = review.starts
    else:  # The noise is the same whatever the options, so it is measured around the usual selection.
        usual = heuristic if min_size == 1 else SlopeHeuristic(cleaned.solver, 1, workers)
        review = Review(cleaned, usual.select(2).model)
        review.min_size = max(review.min_size, min_size)
        starts = review.without_single_points(chosen.model)
    starts = review.keep(starts, factor)
    non_gaussian = review.heavy_tailed or cleaned.uneven
    if non_gaussian:
        starts = review.profile.relocate(starts, review.scales, review.min_size, True)

    outliers = find_outliers(raw, cleaned, starts)
    many_outliers = len(outliers) > 1 + len(raw) / 1000
    _, squares = summarise(cleaned.solver.values, raw.weights, starts)
    typical_weight = 1 if raw.weights is None else raw.weights.mean()
    noise = Noise(
        sd=raw.scale * math.sqrt(squares / typical_weight / max(len(raw) - len(starts), 1)),
        correlated=review.scales.correlated,
        heavy_tailed=(review.heavy_tailed and cleaned.noisy_share == 1) or many_outliers,
        uneven=cleaned.uneven,
    )
    certainty = review.assess(starts, non_gaussian)
    calibration = heuristic.calibration(chosen, factor)
    return describe(
        data, starts, calibration=calibration, outliers=outliers, noise=noise, certainty=certainty
    )


def _spikes_on_noiseless_steps(raw: Gaussian) -> Ints | None:
    """If the values come in runs but for a few isolated points, those points."""
    alone = raw.lone_points()
    if np.count_nonzero(alone) > max(2, len(raw) / 100) or (alone[1:] & alone[:-1]).any():
        return None
    return np.flatnonzero(alone)
