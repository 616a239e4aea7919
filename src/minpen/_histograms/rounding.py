"""Finds out whether a sample was rounded.

Likelihood rewards bins that isolate repeated values, so rounded data need bins that respect the rounding.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from minpen._arrays import Bools, Floats, Ints

NEAR_TIE = 1e-3  # Values are tied if their gap is below this share of the usual one.
MIN_TIED_SHARE = 0.2  # With a smaller share of repeated values, rounding is too fine to matter.
JITTER = 1e-11  # As a share of the span. A narrower group of values is one value, with errors of arithmetic.
FEWEST_STEPS = 4  # Fewer gaps may be equal by design, as between three clusters.
MANY_VALUES = 100
TOLERANCES = (1e-4, 0.1)  # In steps. The second admits single precision, and inches converted to whole mm.
ON_LATTICE = 0.9
FREQUENT = 5  # Beside a value seen this often, a gap is no accident.
COARSE_SHARE = 0.02


class Rounding(NamedTuple):
    """No regular bin may be narrower than `step`.

    With an `origin`, edges belong halfway between whole steps from it. `even` says that the values
    themselves are those whole steps.
    """

    step: float = 0.0
    origin: float | None = None
    even: bool = False


def find_rounding(x: Floats, resolution: float | None = None) -> Rounding:
    """The rounding of sorted values; `resolution` is its step, if known."""
    if resolution is not None:
        return Rounding(resolution, float(x[len(x) // 2]), True) if resolution else Rounding()
    apart = gaps_between_values(x)
    if not 1 < np.count_nonzero(apart) + 1 <= (1 - MIN_TIED_SHARE) * len(x):
        return Rounding()
    bounds = np.flatnonzero(np.concatenate([[True], apart, [True]]))
    counts = np.diff(bounds)
    if len(counts) > MANY_VALUES and len(counts) > (1 - MIN_TIED_SHARE) * np.partition(counts, -2)[:-2].sum():
        return Rounding()  # The ties are only those of a floor or a ceiling.
    values = x[bounds[:-1] + counts // 2]
    fine, coarse = _lattice(values, counts), _coarsest_part(values, counts)
    if fine is None or coarse.origin is None:
        return fine or Rounding(coarse.step)
    ratio = round(coarse.step / fine.step)
    if ratio < 2:
        return fine
    # As with significant digits. The edges must miss the finer values too.
    return Rounding(ratio * fine.step, coarse.origin - fine.step / 2 * (ratio % 2 == 0))


def runs(x: Floats) -> tuple[Ints, Ints]:
    """Where each run of equal values starts, and its length."""
    starts = np.flatnonzero(np.append(True, x[1:] != x[:-1]))
    return starts, np.diff(starts, append=len(x))


def gaps_between_values(x: Floats) -> Bools:
    """For each pair of sorted neighbours, whether they differ by more than a near-tie."""
    gaps = x[1:] - x[:-1]
    middle = slice(len(x) // 10, len(gaps) - len(x) // 10)
    low, high = float(x[middle.start]), float(x[middle.stop])
    noise = min(2 * math.ulp(max(-low, high)), (high - low) / 100)
    span, assumed = high - low, len(x)
    while True:
        apart = gaps > max(NEAR_TIE * span / assumed, noise)
        n_values = int(np.count_nonzero(apart)) + 1
        if n_values <= 0.75 * assumed:
            assumed = n_values  # With fewer distinct values, the usual gap is wider.
            continue
        # Far clusters are measured again without the space between them.
        inside = float(gaps[middle] @ ~apart[middle]) if assumed < len(x) else span
        if inside >= span / 2 or not _are_clusters(
            gaps[middle], apart[middle], inside, max(noise, JITTER * span)
        ):
            return apart
        span, assumed = inside, len(x)


def _are_clusters(gaps: Floats, apart: Bools, inside: float, jitter: float) -> bool:
    """Whether groups of near-ties hold several values each, and are too few or too uneven for rounding."""
    between = gaps[apart]
    if not 0 < len(between) < MANY_VALUES or inside <= jitter * (len(between) + 1):
        return False
    steps = between / between.min()
    is_lattice = len(between) >= FEWEST_STEPS and np.abs(steps - steps.round()).max() < TOLERANCES[1]
    return not is_lattice and int(np.count_nonzero(gaps[~apart])) > 3 * (len(between) + 1)


def _lattice(values: Floats, counts: Ints) -> Rounding | None:
    origin = float(values[np.argmax(counts)])
    # Repeated values come first, because stray ones between them would hide the step.
    for tolerance, chosen in itertools.product(TOLERANCES, (counts > 1, counts > 0)):
        if np.count_nonzero(chosen) > 1:
            step = _commonest_gap(values[chosen], counts[chosen], tolerance)
            steps = (values - origin) / step
            if _nearly_all(np.abs(steps - np.round(steps)) < tolerance, counts):
                return Rounding(step, origin, True)
    return None


def _commonest_gap(values: Floats, counts: Ints, tolerance: float) -> float:
    gaps = np.diff(values)
    order = np.argsort(gaps)
    gaps = gaps[order]
    mass = np.append(0, np.cumsum(np.minimum(counts[:-1], counts[1:])[order]))
    ends = gaps.searchsorted(gaps * (1 + tolerance), "right")
    first = np.argmax(mass[ends] - mass[:-1])
    step = gaps[first : ends[first]].mean()
    # In a sum of consecutive gaps, the errors of the values cancel.
    gaps = gaps[gaps < 10 * step]
    multiples = np.round(gaps / step)
    whole = (np.abs(gaps / step - multiples) <= tolerance) & (multiples > 0)
    n_steps = multiples[whole].sum()
    step = float(gaps[whole].sum() / n_steps)
    tidy = float(f"{step:.3g}")
    return tidy if abs(tidy / step - 1) * n_steps < tolerance / 10 else step


def _nearly_all(fits: Bools, counts: Ints) -> bool:
    """Whether nearly all points fit, apart from the two commonest values and one imputed value."""
    # Any two values fit a lattice, and the commonest two may be a floor and a ceiling.
    others = np.argsort(counts, kind="stable")[:-2]
    fitting, misfits = counts[others] @ fits[others], counts[others] * ~fits[others]
    imputed = misfits.max() if len(others) > 2 else 0
    return bool(fitting >= ON_LATTICE * (fitting + misfits.sum() - imputed))


def _coarsest_part(values: Floats, counts: Ints) -> Rounding:
    """The largest distance by which several frequent values stand apart from all others, and one of those."""
    gaps = np.diff(values)
    frequent = np.flatnonzero(counts[1:-1] >= FREQUENT)
    distances = np.minimum(gaps[frequent], gaps[frequent + 1])
    order = np.argsort(-distances, kind="stable")
    mass = np.cumsum(counts[1:-1][frequent[order]])
    enough = max(2, int(mass.searchsorted(COARSE_SHARE * counts.sum())))
    if enough >= len(order):
        return Rounding()
    return Rounding(float(distances[order[enough]]), float(values[1 + frequent[order[enough]]]))
