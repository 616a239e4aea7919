"""Folds, and Arlot's resampling penalties for a regressogram in closed form."""

from __future__ import annotations

import numpy as np

from minpen._arrays import Floats, Ints, as_count

SCHEMES = ("leave-one-out", "bootstrap", "rademacher")
EXACT_COUNTS = 64
DEFAULT_FOLDS = 10
MAX_FOLDS = 100


def check_folds(folds: int | None, criterion: str, users: tuple[str, ...]) -> int | None:
    if folds is None:
        return DEFAULT_FOLDS if criterion == "v-fold" else None
    if criterion not in users:
        raise ValueError(f"folds applies to criterion {' or '.join(map(repr, users))}, not {criterion!r}")
    if not 2 <= as_count(folds, "folds") <= MAX_FOLDS:
        raise ValueError(f"folds must be from 2 to {MAX_FOLDS}, not {folds}")
    return folds


def penalty_weights(scheme: str, n: int) -> Floats:
    """For N from 0 to n, the weight of a bin of N points: the penalty sums weight × sum of squares."""
    count = np.arange(2.0, n + 1)
    if scheme == "leave-one-out":
        weights = ((2 * n - 1) * count - n) / (n * (count - 1) ** 2)
    elif scheme == "bootstrap":
        inverse, occupied = _resampled_count(np.full_like(count, n), count / n)
        weights = inverse + occupied / count
    else:
        inverse, occupied = _resampled_count(count, np.full_like(count, 0.5))
        weights = (count * inverse + 2 * occupied - 2) / (count - 1)
    return np.append([0, 0], weights)


def _resampled_count(trials: Floats, chance: Floats) -> tuple[Floats, Floats]:
    """E[1/M | M > 0] and P(M > 0), for binomial M whose mean grows along the arrays."""
    mean = trials * chance
    spread = (1 - chance) / mean
    inverse = (1 + spread + spread * (2 - chance) / mean) / mean
    occupied = np.ones_like(mean)
    # Small means are summed exactly, with each probability found from the one before.
    trials, chance = trials[:EXACT_COUNTS, None], np.minimum(chance[:EXACT_COUNTS, None], 1 - 1e-16)
    m = np.arange(1, 3 * EXACT_COUNTS)
    with np.errstate(divide="ignore"):
        ratios = np.log(np.maximum(trials - m + 1, 0) / m * chance / (1 - chance))
    mass = np.exp(trials * np.log1p(-chance) + ratios.cumsum(axis=1))
    occupied[:EXACT_COUNTS] = mass.sum(axis=1)
    inverse[:EXACT_COUNTS] = mass @ (1 / m) / mass.sum(axis=1)
    return inverse, occupied


def balanced_folds(n: int, folds: int, rng: np.random.Generator) -> Ints:
    """Each point's fold. Every run of `folds` points is dealt out at random, so no fold empties a bin."""
    return rng.permuted(np.tile(np.arange(folds), (-(-n // folds), 1)), axis=1).ravel()[:n]
