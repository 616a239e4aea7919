"""The stages, in order."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints.default import constants
from minpen._changepoints.default.prices import Prices, rarity, tail_price
from minpen._changepoints.default.wander import Wander, measure_wander
from minpen._changepoints.default.weighing import Weighed, weigh
from minpen._changepoints.losses.gaussian import Gaussian
from minpen._changepoints.noise import Noise
from minpen._changepoints.sampling import sample
from minpen._changepoints.solver import Solver
from minpen._kernels.segments import summarise
from minpen._kernels.wander import Wanderer
from minpen._selection.result import Calibration
from minpen._selection.shapes import JointScale
from minpen._selection.slope import SlopeHeuristic

HUGE_FACTOR = 1e50
MANY_CANDIDATES = 2000


@dataclass(frozen=True)
class Findings:
    """Positions are indices of the solver's points."""

    starts: Ints
    outliers: Ints
    weights: Floats | None  # in the caller's units; None if they are the caller's
    noise: Noise
    calibration: Calibration
    certainty: tuple[Floats, Ints] | None


def segment_noiseless(raw: Solver, factor: float, min_size: int, workers: int | Executor) -> Findings | None:
    spikes = spikes_on_noiseless_steps(raw)
    if spikes is None:
        return None
    values = raw.values.copy()
    values[spikes] = values[np.where(np.isin(spikes, raw.boundaries), spikes + 1, spikes - 1)]
    heuristic = SlopeHeuristic(replace(raw, values=values), min_size, workers)
    chosen = heuristic.select(factor)
    return Findings(chosen.model, spikes, None, Noise(0.0), heuristic.calibration(chosen, factor), None)


def segment_one_channel(
    raw: Gaussian, gaps: tuple[Ints, Floats] | None, factor: float, min_size: int, workers: int | Executor
) -> Findings:
    weighed = weigh(raw)
    solver, shortest = weighed.solver, max(min_size, 2)
    usual, candidates, calibration = propose(solver, factor, min_size, workers)
    odds, candidates = odds_of_changes(gaps, candidates)
    wander = measure_wander(weighed, usual, len(candidates) > raw.n_groups + 1)
    signal = Wanderer(solver.values, solver.weights, weighed.spreads, odds)
    edges = select(signal, weighed, wander, candidates, factor, shortest)
    edges, evidence, intervals = place(signal, raw, weighed, wander, edges, shortest)
    noise = describe_noise(raw.scale, weighed, wander, edges[:-1])
    reweighed = weighed.spreads is not None or weighed.tail_heaviness > 0
    weights = solver.weights * raw.weight_scale if reweighed and solver.weights is not None else None
    return Findings(edges[:-1], weighed.outliers, weights, noise, calibration, (evidence, intervals))


def propose(
    solver: Solver, factor: float, min_size: int, workers: int | Executor
) -> tuple[Ints, Ints, Calibration]:
    """The edges under the usual options, among which the noise is measured; and those under the caller's."""
    heuristic = SlopeHeuristic(solver, 1, workers)
    chosen = usual = heuristic.select_quickly(2)
    if factor != 2 or min_size > 1:
        heuristic = heuristic if min_size == 1 else SlopeHeuristic(solver, min_size, workers)
        chosen = heuristic.select_quickly(factor)
    edges = np.append(usual.model, len(solver))
    return (
        edges,
        edges if chosen is usual else np.append(chosen.model, len(solver)),
        heuristic.calibration(chosen, factor),
    )


def odds_of_changes(gaps: tuple[Ints, Floats] | None, candidates: Ints) -> tuple[Floats | None, Ints]:
    """By point; and the candidates with the wide gaps among them."""
    if gaps is None:
        return None, candidates
    odds = np.ones(candidates[-1])
    odds[gaps[0]] = gaps[1]
    return odds, np.union1d(candidates, gaps[0])


def spikes_on_noiseless_steps(raw: Solver) -> Ints | None:
    """If the values come in runs but for a few isolated points, those points.

    Rare events on one background are no such signal, and nor are readings that are each held a few times.
    """
    alone = raw.lone_points()
    count = np.count_nonzero(alone)
    if count > 2 + len(raw) / 50 or (alone[1:] & alone[:-1]).any():
        return None
    some = np.sort(sample(raw.values), axis=0)
    rare_events = (
        count > 2 + np.count_nonzero((raw.values != some[len(some) // 2]).reshape(len(raw), -1).any(1)) / 50
    )
    held_readings = np.count_nonzero(raw.moved()) > 20 + len(raw) / 4
    return None if rare_events or held_readings else np.flatnonzero(alone)


def select(
    signal: Wanderer,
    weighed: Weighed,
    wander: Wander,
    candidates: Ints,
    factor: float,
    shortest: int,
    joint: JointScale | None = None,
) -> Ints:
    """The edges that minimise the generalised sum of squares plus the segments' prices."""
    solver, share = weighed.solver, min(factor, HUGE_FACTOR) / 2
    if len(candidates) == len(solver.boundaries):
        return candidates
    scale = joint or JointScale()
    base_price = constants.SEGMENT_PRICE + wander.belief * constants.SEGMENT_PRICE_IF_WANDERING

    def choose(edges: Ints, share: float, prices: Prices) -> Ints:
        bounds = edges.searchsorted(solver.boundaries)
        base_prices = np.full(solver.n_groups, scale.of(share * base_price))
        return signal.select(edges, bounds[:-1], bounds[1:], wander.models, base_prices, prices, None)[0]

    def prices_among(edges: Ints, share: float) -> Prices:
        spacing = len(solver) / (len(edges) - 1)
        tail, per_place = share * tail_price(weighed), scale.slope * share * constants.PLACE_PRICE
        return Prices(tail, shortest, per_place, spacing, largest_discount=share * constants.GAP_DISCOUNT)

    if len(candidates) > MANY_CANDIDATES:  # The hopeless ones go first, to save time.
        candidates = choose(candidates, min(share, 1) / 2, Prices(0, 1))
    # A first choice shows how far apart the changes are, and which levels and jumps recur.
    first = (
        candidates if joint else choose(candidates, 1, prices_among(candidates, 1))
    )  # Channels repeat it all.
    prices = prices_among(first, share)
    if (sureness := 2 * wander.belief - 1) > 0 and not joint:
        levels, _ = summarise(solver.values, solver.weights, first[:-1])
        jumps = np.abs(_across_changes(levels, first, solver.boundaries))
        fixed = np.zeros(len(first), bool)
        fixed[first.searchsorted(solver.boundaries)] = True
        unit, price = math.sqrt(weighed.step_variance), share * sureness * constants.RARITY_PRICE
        prices = prices._replace(
            by_log_jump=rarity(np.log(jumps + 1e-3 * unit), constants.SIMILAR, price),
            by_level=rarity(levels[~(fixed[1:] & fixed[:-1])], constants.SIMILAR * unit, price),
        )
    return choose(candidates, share, prices)


def place(
    signal: Wanderer, raw: Gaussian, weighed: Weighed, wander: Wander, edges: Ints, shortest: int
) -> tuple[Ints, Floats, Ints]:
    """The edges in their final places, and each change's evidence and interval."""
    solver = weighed.solver
    edges, intervals, (jumps, errors, _) = signal.place(
        edges, edges.searchsorted(solver.boundaries), wander.models, shortest, True
    )
    if solver.values is not raw.values:  # The gaps that were closed count as evidence.
        weights = np.ones(len(raw)) if solver.weights is None else solver.weights.copy()
        weights[weighed.outliers] = 0
        given, closed = (summarise(values, weights, edges[:-1])[0] for values in (raw.values, solver.values))
        jumps += _across_changes(np.nan_to_num(given - closed), edges, solver.boundaries)
    return edges, np.abs(jumps) / errors, intervals


def _across_changes(by_segment: Floats, edges: Ints, boundaries: Ints) -> Floats:
    steps = by_segment[1:] - by_segment[:-1]
    return steps if len(boundaries) == 2 else np.delete(steps, edges.searchsorted(boundaries[1:-1]) - 1)


def describe_noise(unit: float, weighed: Weighed, wander: Wander, starts: Ints) -> Noise:
    solver, spreads = weighed.solver, weighed.spreads
    _, squares = summarise(solver.values, solver.weights, starts)
    n = len(solver)
    total = n if solver.weights is None else solver.weights.sum()
    return Noise(
        sd=unit * math.sqrt(squares / total * n / max(n - len(starts), 1)),
        correlated=bool(wander.belief > 0.9 or wander.models[:, 1:3].any()),
        heavy_tailed=bool(weighed.tail_heaviness > 0.25 or len(weighed.outliers) > 1 + n / 1000),
        uneven=spreads is not None and bool(np.mean(np.abs(np.log(sample(spreads))) > 0.5) > 0.02),
    )
