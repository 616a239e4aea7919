"""Measures how the noise wanders."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints.default import constants
from minpen._changepoints.default.mix import DRIFTS, INDEPENDENT, WAVES, Attempt, Mix, Outcome, search
from minpen._changepoints.default.prices import Prices, tail_price
from minpen._changepoints.default.weighing import LEAST_SCALE, Weighed
from minpen._kernels.segments import summarise
from minpen._kernels.wander import Wanderer

RESCALING = (30.0, LEAST_SCALE)  # The variance of the steps counts for 30 residuals.
OWN_DISCOUNT = 0.5  # off a single group's z-score, since one of many is high by chance
# To bound the time, a model is fitted to about this many points or candidates, and to a piece of every group.
MAX_POINTS, MAX_CANDIDATES, LEAST_PIECE = 2**14, 400, 512
MANY_GROUPS = 2000  # as of a thousand cells; from here fewer mixes are tried on each
BLOCKS_PER_SEGMENT = 32  # when a long signal is averaged


@dataclass(frozen=True)
class Wander:
    models: Floats  # a row per group, as in csrc/wander/model.hpp
    belief: float  # from 0 to 1: how clearly the groups wander


@dataclass(frozen=True)
class Contest:
    """Candidate changes, and the prices at which they compete with the noise."""

    signal: Wanderer
    edges: Ints
    boundaries: Ints
    base_prices: Floats  # by group
    prices: Prices
    step_variance: float
    leaning: bool  # whether any group's segments lean toward their neighbours


def measure_wander(weighed: Weighed, candidates: Ints, fit: bool, clear: Ints | None = None) -> Wander:
    """Steps and wander can explain a signal about equally well, so a change's price decides between them.

    It is low, and steps win, unless wander shows inside the segments. Without `fit`, only belief is wanted.
    Signs are read between the edges that pay that price, or those that are known to be `clear`.
    """
    solver, variance = weighed.solver, weighed.step_variance
    signal = Wanderer(solver.values, solver.weights, weighed.spreads)
    tails = tail_price(weighed)
    base_prices = np.full(solver.n_groups, constants.PRICE_IF_STEADY)
    edges, model = candidates if clear is None else clear, INDEPENDENT.model(variance)
    bounds, base, rest = edges.searchsorted(solver.boundaries), base_prices, Prices(tails, 2)
    if clear is not None:
        base, rest = 0 * base_prices, Prices(0, 1)
    edges, _, scales = signal.select(edges, bounds[:-1], bounds[1:], model, base, rest, RESCALING)
    wanders, leans = read_signs(signal, edges, solver.boundaries, variance)
    belief = float(wanders.sum()) / solver.n_groups
    if not fit or not belief:
        return Wander(model * scales[:, None], belief)

    if clear is not None:  # A group that shows no wander must not make one of steps too small for it alone.
        levels = summarise(solver.values, solver.weights, clear[:-1])[0]
        levels *= 1 - np.repeat(wanders, np.diff(clear.searchsorted(solver.boundaries)))
        solver = replace(solver, values=solver.values - np.repeat(levels, np.diff(clear)))
        weighed, signal = (
            replace(weighed, solver=solver),
            Wanderer(solver.values, solver.weights, weighed.spreads),
        )
    # Where changes are sparse, each was picked from more places.
    sparseness = max(0, math.log(len(solver) / (len(edges) - solver.n_groups) / 100))
    base_prices += (constants.PRICE_IF_WANDERING + sparseness) * wanders + constants.PRICE_IF_LEANING * leans
    prices = Prices(min(tails, constants.LARGEST_TAIL_PRICE), 2)
    contest = Contest(signal, candidates, solver.boundaries, base_prices, prices, variance, bool(leans.any()))
    block = block_size(len(solver), len(candidates) - 1)
    if block == 1:
        return Wander(fit_models(contest), belief)
    return Wander(_per_point(fit_models(_in_blocks(contest, weighed, block)), block), belief)


def read_signs(signal: Wanderer, edges: Ints, boundaries: Ints, variance: float) -> Floats:
    """For each group, from 0 to 1: how clearly it wanders inside segments, and how clearly they lean."""
    scores = signal.signs(edges, edges.searchsorted(boundaries), variance, OWN_DISCOUNT)
    leans = lean_or_line(scores[1], scores[2]) - constants.SIGN_OF_LEANING
    wanders = np.maximum(scores[0] - constants.SIGN_OF_WANDER, leans)
    return np.minimum(np.maximum(np.array((wanders, leans)), 0), 1)


def lean_or_line(lean: Floats, line: Floats) -> Floats:
    """Steps that one line explains about as well count as leaning."""
    return np.maximum(lean, line)


def block_size(n_points: int, n_segments: int) -> int:
    """Slow wander in a long signal shows in no piece of it, but in the means of blocks of this size."""
    if n_points <= MAX_POINTS:
        return 1
    return max(1, min(n_points // (BLOCKS_PER_SEGMENT * n_segments), 4 * n_points // MAX_POINTS))


def fit_models(contest: Contest) -> Floats:
    """One mix for all groups, but for those that gain enough by one of their own; and a scale for each."""
    n_points = int(contest.edges[-1])
    budget = min(MAX_POINTS, MAX_CANDIDATES * n_points // (len(contest.edges) - len(contest.boundaries) + 1))
    starts, ends, owners = _pieces(contest.boundaries, budget)
    edges = contest.edges if budget >= n_points else merged(contest.edges, starts, ends)
    firsts, lasts = edges.searchsorted(starts), edges.searchsorted(ends)
    # On a short sample, a long wave would pass for the drift that the whole signal has.
    longest_wave = math.inf if budget >= n_points else max(budget / 60, 70)
    find = partial(search, longest_wave=longest_wave, leaning=contest.leaning)

    def attempts_on(pieces: slice) -> Attempt:
        spans = edges, firsts[pieces].copy(), lasts[pieces].copy()
        terms = contest.base_prices[owners[pieces]], contest.prices, RESCALING
        return cache(
            lambda mix: Outcome(*contest.signal.select(*spans, mix.model(contest.step_variance), *terms))
        )

    def scaled(mix: Mix, attempt: Attempt, groups: Ints) -> Floats:
        scales = np.bincount(groups, attempt(mix).scales) / np.bincount(groups)
        return mix.model(contest.step_variance) * np.power.outer(scales, [1, 1, 1, 0])

    everywhere = attempts_on(slice(None))
    if len(contest.boundaries) == 2:
        return scaled(find(everywhere, 1), everywhere, owners)

    rough, stride = [INDEPENDENT, *WAVES, *DRIFTS], max(1, int((ends - starts).sum()) // budget)
    some = everywhere if stride == 1 else attempts_on(slice(None, None, stride))
    caps = np.min([some(mix).criteria for mix in rough], axis=0) + constants.OWN_MODEL_PRICE
    shared = find(some, len(caps), caps)
    models = scaled(shared, everywhere, owners)
    rough = rough if len(models) < MANY_GROUPS else [INDEPENDENT, WAVES[1]]
    gains = [np.bincount(owners, everywhere(shared).criteria - everywhere(mix).criteria) for mix in rough]
    for group in np.flatnonzero(np.max(gains, axis=0) > constants.OWN_MODEL_PRICE):
        own = slice(*owners.searchsorted([group, group + 1]))
        attempt = attempts_on(own)
        models[group] = scaled(find(attempt, 1), attempt, owners[own] - group)
    return models


def _pieces(boundaries: Ints, budget: int) -> tuple[Ints, Ints, Ints]:
    """The starts, ends and groups of evenly spaced pieces, with about `budget` points in all."""
    lengths, total = boundaries[1:] - boundaries[:-1], boundaries[-1]
    if total <= budget:
        return boundaries[:-1], boundaries[1:], np.arange(len(lengths))
    wanted = np.minimum(lengths, np.maximum(lengths * budget // total, LEAST_PIECE))
    counts = np.maximum(wanted // (8 * LEAST_PIECE), 1)
    owners = np.repeat(np.arange(len(lengths)), counts)
    ranks = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    size, room = (wanted // counts)[owners], (lengths // counts)[owners]
    starts = boundaries[owners] + ranks * room + (room - size) // 2
    return starts, starts + size, owners


def merged(*positions: Ints) -> Ints:
    """The union of sorted arrays. np.union1d would hash them, which is many times slower."""
    every = np.sort(np.concatenate(positions), kind="stable")
    return every[np.diff(every, prepend=-1) > 0]


def _in_blocks(contest: Contest, weighed: Weighed, block: int) -> Contest:
    """The same contest on the means of blocks, scaled so that independent noise keeps its variance."""
    solver = weighed.solver
    edges = merged(contest.edges, np.arange(0, len(solver), block))
    means, _ = summarise(solver.values, solver.weights, edges[:-1])
    weights = np.diff(edges) if solver.weights is None else np.add.reduceat(solver.weights, edges[:-1])
    spreads = None if weighed.spreads is None else weighed.spreads[edges[:-1]]
    return Contest(
        Wanderer(means * math.sqrt(block), weights / block, spreads),
        edges.searchsorted(contest.edges),
        edges.searchsorted(contest.boundaries),
        contest.base_prices,
        Prices(contest.prices.tail / block, 1),
        contest.step_variance,
        contest.leaning,
    )


def _per_point(models: Floats, block: int) -> Floats:
    """From models of the means of blocks. A wave shorter than a block counts as scatter."""
    scatter, wave, drift, memory = models.T
    finer = memory ** (1 / block)
    return np.column_stack(
        (scatter, wave / block * (1 - finer**2) / (1 - memory**2), drift / block**2, finer)
    )
