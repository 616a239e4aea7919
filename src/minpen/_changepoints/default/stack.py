"""Weighs several channels: each alone, and then for what they share. Arrays have a row per channel."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from minpen._arrays import Bools, Floats, Ints
from minpen._changepoints.default import constants
from minpen._changepoints.default.outliers import fill_in
from minpen._changepoints.default.weighing import NO_WEIGHT, Weighed, weigh
from minpen._changepoints.losses.gaussian import Gaussian, unit_free
from minpen._changepoints.observations import Observations
from minpen._changepoints.sampling import sample

MAX_FACTORS, FEWEST_SHARING = 4, 3.5  # A factor is spread over at least this many channels.
MAX_SAMPLED = 1000  # rows or channels, from which factors are found


@dataclass
class Stack:
    """Each channel is in units of its noise. What is missing or far is filled in, with next to no weight."""

    values: Floats
    weights: Floats
    spreads: Floats
    seen: Bools
    far: Bools
    facts: Floats  # by channel: its unit, its weights' unit, its kurtosis and its tails' heaviness

    def flat(self, boundaries: Ints) -> Weighed:
        """As one signal, with the channels one after the other."""
        weights, spreads = (None if (a == 1).all() else a.ravel() for a in (self.weights, self.spreads))
        solver = Gaussian(self.values.ravel(), weights, repeat_edges(boundaries, len(self.values)))
        return Weighed(solver, spreads, np.flatnonzero(self.far), 1.0, *self.facts[:, 2:].mean(axis=0))

    def step_energies(self) -> Floats:
        """Before each point: the channels' squared steps, in their variances, and their number."""
        totals = np.zeros((2, self.values.shape[1]))
        for values, weights, sound in zip(self.values, self.weights, self.seen & ~self.far, strict=True):
            counted, variances = sound[1:] & sound[:-1], 1 / weights[1:] + 1 / weights[:-1]
            totals[0, 1:] += counted * np.minimum(np.diff(values) ** 2 / variances, constants.FAR**2)
            totals[1, 1:] += counted
        return totals


def repeat_edges(edges: Ints, count: int) -> Ints:
    return np.append(np.add.outer(np.arange(count) * edges[-1], edges[:-1]), count * edges[-1])


def weigh_each(data: Observations, channels: Ints) -> Stack:
    shape = len(channels), len(data)
    seen, far = ~np.isnan(data.values.T[channels]), np.zeros(shape, bool)
    stack = Stack(
        np.zeros(shape), np.where(seen, 1, NO_WEIGHT), np.ones(shape), seen, far, np.empty((shape[0], 4))
    )
    for c, channel in enumerate(channels):
        alone = replace(data, values=np.ascontiguousarray(data.values[:, channel]), positions=None)
        alone, points = (alone, slice(None)) if seen[c].all() else (alone.select(seen[c]), seen[c])
        weighed = weigh(raw := unit_free(alone))
        unit = math.sqrt(weighed.step_variance)
        stack.values[c, points] = weighed.solver.values / unit
        stack.weights[c, points] = 1 if weighed.solver.weights is None else weighed.solver.weights
        stack.spreads[c, points] = 1 if weighed.spreads is None else weighed.spreads
        stack.facts[c] = raw.scale * unit, raw.weight_scale, weighed.kurtosis, weighed.tail_heaviness
        far[c, alone.locate(weighed.outliers)] = True
        fill_in(stack.values[c], ~seen[c], data.boundaries)
    return stack


def set_rows_aside(stack: Stack, boundaries: Ints) -> Bools:
    """The points at which many channels are far, or all together leave and come back."""
    count, n = stack.values.shape
    turns = np.zeros(n)
    for values, weights in zip(stack.values, stack.weights, strict=True):
        steps, lightest = np.diff(values), np.minimum(np.minimum(weights[2:], weights[:-2]), weights[1:-1])
        turns[1:-1] -= (
            np.sign(steps[1:] * steps[:-1]) * np.minimum(steps[1:] ** 2, steps[:-1] ** 2) * lightest
        )
    turns[boundaries[:-1]] = turns[boundaries[1:] - 1] = 0
    sizes = np.sqrt(np.maximum(turns, 0))
    usual, high = np.quantile(sample(sizes), [0.5, 0.9])
    aside = sizes > max(usual + constants.FAR * (high - usual), math.sqrt(count) + constants.FAR)
    aside |= stack.far.sum(axis=0) >= constants.SHARE_OF_FAR_CHANNELS * count
    aside &= ~np.repeat(np.logical_and.reduceat(aside, boundaries[:-1]), np.diff(boundaries))
    if aside.any():
        stack.far |= aside
        stack.weights[:, aside] = NO_WEIGHT
        fill_in(stack.values.ravel(), np.tile(aside, count), repeat_edges(boundaries, count))
    return aside


def split_off_factors(stack: Stack, data: Observations) -> Stack:
    """What many channels have in common, be it noise, wander or steps, becomes a channel of its own."""
    count, n = stack.values.shape
    if count <= FEWEST_SHARING or stack.seen.mean() < 0.9:
        return stack
    rows = sample(stack.values.T, MAX_SAMPLED) if n > MAX_SAMPLED else stack.values.T
    rows = rows - rows.mean(axis=0)
    # Subspace iteration from a fixed start: only the strong directions matter, and they come first.
    directions = rows[np.linspace(0, len(rows) - 1, MAX_FACTORS).astype(int)].T + 1e-3
    for _ in range(8):
        directions = np.linalg.qr(rows.T @ (rows @ directions))[0]
    strengths = np.mean((rows @ directions) ** 2, axis=0) / np.median(np.mean(rows**2, axis=0))
    by_chance = (1 + math.sqrt(count / len(rows))) ** 2
    directions = directions[
        :, (strengths > 1.5 * by_chance) & (FEWEST_SHARING * (directions**4).sum(axis=0) < 1)
    ]
    if not directions.size:
        return stack
    factors = directions.T @ stack.values
    left = np.where(stack.seen & ~stack.far, stack.values - directions @ factors, np.nan)
    parts = np.concatenate((left, np.where(stack.far.all(axis=0), np.nan, factors)))
    # Where the factors are all that a channel holds, only rounding is left.
    return weigh_each(replace(data, values=parts.T), np.flatnonzero(np.nanstd(parts, axis=1) > 1e-6))
