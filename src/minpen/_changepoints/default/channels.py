"""The default for channels that change together. Each is modelled alone, and they select jointly."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from minpen._arrays import Bools, Floats, Ints
from minpen._changepoints.default import constants
from minpen._changepoints.default.method import Findings, describe_noise, odds_of_changes, propose, select
from minpen._changepoints.default.mix import INDEPENDENT
from minpen._changepoints.default.prices import Prices, tail_price
from minpen._changepoints.default.stack import repeat_edges, set_rows_aside, split_off_factors, weigh_each
from minpen._changepoints.default.wander import Wander, measure_wander, merged
from minpen._changepoints.default.weighing import Weighed
from minpen._changepoints.losses.channels import Channels
from minpen._changepoints.losses.gaussian import Gaussian
from minpen._changepoints.observations import Observations
from minpen._kernels.wander import Wanderer
from minpen._selection.shapes import JointScale, Spectrum

N_CONTRASTS = 128  # from which the channels' correlation is measured
N_DECOYS = 16
MANY_CHANNELS = 8  # from which a small error in each one's noise adds up
TAIL_EXCESS, HEAVY_KURTOSIS = 0.08, 4  # The channels score that much more from this kurtosis on.
MAX_ROUNDS = 8
PRIOR_STEPS = 10  # A segment's noise is drawn toward the expected as if by this many more.


def segment_channels(data: Observations, factor: float, min_size: int, workers: int | Executor) -> Findings:
    n, boundaries = len(data), data.boundaries
    varies = np.fmin.reduce(data.values) < np.fmax.reduce(data.values)
    own = weigh_each(data, np.flatnonzero(varies))
    aside, unit = set_rows_aside(own, boundaries), float(np.median(own.facts[:, 0]))
    stack = split_off_factors(own, data)
    flat, weights, seen = stack.flat(boundaries), stack.weights, stack.seen
    by_point = stack.values.T.copy(), None if flat.solver.weights is None else weights.T.copy()
    usual, candidates, calibration = propose(Channels(*by_point, boundaries), factor, min_size, workers)
    del by_point
    energies = stack.step_energies() if len(candidates) > len(boundaries) or data.gaps else np.empty(0)
    in_means = None
    if own.weights.min() < 1 or own.weights.max() > 1:
        in_means = np.ones((len(varies), n))
        for c, row in enumerate(np.flatnonzero(varies)):
            in_means[row] = np.where(own.far[c], 0, own.weights[c] * own.facts[c, 1])
    del own, stack
    odds, candidates = odds_of_changes(data.gaps, candidates)

    signal = Wanderer(flat.solver.values, weights.ravel(), flat.spreads, odds, len(seen))
    scale = _joint_scale(flat, boundaries, 1)
    edges = _clear_edges(signal, flat, usual, boundaries, scale)
    wander = _measure_wander(flat, usual, edges, seen, len(candidates) > len(boundaries))
    by_row = replace(flat, solver=Gaussian(flat.solver.values[:n], None, boundaries))
    # Noise that the channels share, and what their models miss, show better as the segments grow.
    shortest, raised = max(min_size, 2), np.ones(n)
    for attempt in range(MAX_ROUNDS):
        if wander.belief:
            half = max(int(min(np.median(np.diff(edges)) / 2, n / N_CONTRASTS / 2)), 1)
            scale = max(scale, _joint_scale(flat, edges, half), key=lambda scale: scale.of(20))
        excess = 1.0
        if attempt:
            wanted = np.maximum(raised, _excess_noise(energies, edges, scale.redundancy))
            weights *= raised / wanted
            raised = wanted
            excess = _excess_at_decoys(signal, wander, edges, boundaries, len(seen))
            excess *= _excess_from_tails(flat, len(seen))
        final = scale._replace(slope=excess * scale.slope, intercept=excess * scale.intercept)
        edges = select(signal, by_row, wander, candidates, factor, shortest, final)
        if len(edges) == len(boundaries) or (attempt and len(edges) == len(candidates)):
            break
        candidates = edges

    bounds = edges.searchsorted(boundaries)
    edges, intervals, (_, _, scores) = signal.place(
        edges, bounds, wander.models, shortest, True, scale.redundancy
    )
    certainty = np.sqrt(np.maximum(scores - final.intercept, 0) / final.slope), intervals
    noise = describe_noise(unit, flat, wander, repeat_edges(edges, len(seen))[:-1])
    in_means = None if in_means is None else in_means.T
    return Findings(edges[:-1], np.flatnonzero(aside), in_means, noise, calibration, certainty)


def _clear_edges(
    signal: Wanderer, flat: Weighed, candidates: Ints, boundaries: Ints, scale: JointScale
) -> Ints:
    """Those that pay the price of steady noise in all channels together."""
    bounds, models = (
        candidates.searchsorted(boundaries),
        INDEPENDENT.model(1).repeat(len(flat.solver) // boundaries[-1], 0),
    )
    base_prices = np.full(len(bounds) - 1, scale.of(constants.PRICE_IF_STEADY))
    prices = Prices(min(tail_price(flat), constants.LARGEST_TAIL_PRICE), 2)
    return signal.select(candidates, bounds[:-1], bounds[1:], models, base_prices, prices, None)[0]


def _excess_noise(energies: Floats, edges: Ints, redundancy: float) -> Floats:
    """By point: how much more than expected its segment may vary, with one standard error added."""
    inside = energies.copy()
    inside[:, edges[:-1]] = 0
    total, count = np.add.reduceat(inside, edges[:-1], axis=1) / redundancy + PRIOR_STEPS
    return np.repeat(total / count * (1 + np.sqrt(3 / count)), np.diff(edges))


def _excess_at_decoys(
    signal: Wanderer, wander: Wander, edges: Ints, boundaries: Ints, n_channels: int
) -> float:
    """How much more than their number the channels score at places where nothing was found."""
    decoys = np.setdiff1d(np.linspace(0, edges[-1], N_DECOYS + 2).astype(np.intp), edges)
    if n_channels < MANY_CHANNELS or not len(decoys):
        return 1.0
    every = np.union1d(edges, decoys)
    scores = signal.place(every, every.searchsorted(boundaries), wander.models, int(edges[-1]), False)[2][2]
    return max(1.0, float(np.median(scores[np.isin(np.setdiff1d(every, boundaries), decoys)])) / n_channels)


def _excess_from_tails(flat: Weighed, n_channels: int) -> float:
    """Weights that are drawn from skewed values shift the means of long stretches, which decoys miss."""
    if n_channels < MANY_CHANNELS:
        return 1.0
    return 1 + TAIL_EXCESS * min(flat.kurtosis / HEAVY_KURTOSIS, 1)


def _joint_scale(flat: Weighed, edges: Ints, half: int) -> JointScale:
    """From the contrasts between the halves of windows that lie inside the segments."""
    n, solver = int(edges[-1]), flat.solver
    starts = np.arange(0, n - 2 * half + 1, max(2 * half, n // (2 * N_CONTRASTS)))
    starts = starts[edges.searchsorted(starts, "right") == edges.searchsorted(starts + 2 * half)]
    windows = np.add.outer(
        starts[:: 1 + len(starts) // (N_CONTRASTS + 1)], np.arange(2 * half).reshape(2, half)
    )
    values = solver.values.reshape(-1, n)[:, windows]
    weights = np.ones_like(values) if solver.weights is None else solver.weights.reshape(-1, n)[:, windows]
    totals = weights.sum(axis=3)
    contrasts = np.diff((weights * values).sum(axis=3) / totals)[..., 0] / np.sqrt((1 / totals).sum(axis=2))
    sizes = np.sqrt(np.square(contrasts).sum(axis=1, keepdims=True) / max(len(windows), 1)) + 1e-100
    contrasts = np.clip(contrasts / sizes, -constants.FAR, constants.FAR)
    return Spectrum.of_steps(contrasts.T @ contrasts).joint_scale(len(values))


def _measure_wander(flat: Weighed, candidates: Ints, clear: Ints, seen: Bools, fit: bool) -> Wander:
    """As if each channel's observed points were groups of one signal. It is believed if any wanders."""
    solver, count = flat.solver, len(seen)
    candidates, clear = repeat_edges(candidates, count), repeat_edges(clear, count)
    if seen.all():
        models = measure_wander(flat, candidates, fit, clear).models
    else:
        kept = np.flatnonzero(seen)
        candidates, clear, bounds = (
            merged(kept.searchsorted(at)) for at in (candidates, clear, solver.boundaries)
        )
        weights, spreads = (
            None if array is None else array[kept] for array in (solver.weights, flat.spreads)
        )
        observed = replace(flat, solver=Gaussian(solver.values[kept], weights, bounds), spreads=spreads)
        groups = bounds.searchsorted(kept.searchsorted(solver.boundaries[:-1])).clip(max=len(bounds) - 2)
        scatter, wave, drift, memory = measure_wander(observed, candidates, fit, clear).models[groups].T
        share = seen.mean(axis=1).repeat(solver.n_groups // count)  # The models are per observed point.
        finer = memory**share
        models = np.column_stack((scatter, wave * (1 - finer**2) / (1 - memory**2), drift * share, finer))
    return Wander(models, float(models[:, 1:3].any()))
