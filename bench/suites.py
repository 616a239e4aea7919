"""Simulated suites for the default method. Most draw their settings for each signal, so that cliffs show.

A maker takes a random generator and returns a `Case`. A suite's error is the mean of 100 (1 - F1). For a
signal with no change, that is 100 if it gets any.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from signals import f1_score, random_changes, step_signal

import minpen


class Case(NamedTuple):
    y: np.ndarray
    changes: np.ndarray = ()
    tolerance: float = 0
    groups: np.ndarray | None = None


# Fryzlewicz (2014): changes, levels, length and noise.
CLASSIC = {
    "blocks": (
        [205, 267, 308, 472, 512, 820, 902, 1332, 1557, 1598, 1659],
        [0, 14.64, -3.66, 7.32, -7.32, 10.98, -4.39, 3.29, 19.03, 7.68, 15.37, 0],
        2048,
        10,
    ),
    "fms": ([139, 226, 243, 300, 309, 333], [-0.18, 0.08, 1.07, -0.53, 0.16, -0.69, -0.16], 497, 0.3),
    "mix": (
        [11, 21, 41, 61, 91, 121, 161, 201, 251, 301, 361, 421, 491],
        [7, -7, 6, -6, 5, -5, 4, -4, 3, -3, 2, -2, 1, -1],
        560,
        4,
    ),
    "teeth": (list(range(10, 140, 10)), [0, 1] * 7, 140, 0.4),
    "stairs": (list(range(10, 150, 10)), list(range(15)), 150, 0.3),
}


def between(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def autoregressive(rng, n, memory):
    return lfilter([(1 - memory**2) ** 0.5], [1, -memory], rng.normal(size=n + 500))[500:]


NOISES = {
    "gauss": lambda rng, n: rng.normal(size=n),
    "heavy": lambda rng, n: rng.standard_t(3, n) / 1.2,
    "ar": lambda rng, n: autoregressive(rng, n, 0.5),
    "waves": lambda rng, n: rng.normal(size=n) + 0.3 * autoregressive(rng, n, 0.99),
}


def steps(noise, n, count, jump, rng):
    levels, at = step_signal(rng, n, count, jump, 2 * jump)
    return Case(levels + NOISES[noise](rng, n), at, 5)


def flat(noise, rng):
    return Case(NOISES[noise](rng, rng.choice([100, 1000, 5000])))


def focal(rng, heavy):
    """Events of a few points: 4 noise units high in Gaussian noise, or 5 to 8 in Student's."""
    y = rng.standard_t(4, 4000) / 2**0.5 if heavy else rng.normal(size=4000)
    starts = 300 + 900 * np.arange(4) + rng.integers(0, 500, 4)
    ends = starts + rng.integers(3, 7 if heavy else 9, 4)
    for start, end in zip(starts, ends, strict=True):
        y[start:end] += (rng.uniform(5, 8) if heavy else 4) * rng.choice([-1, 1])
    return Case(y, np.sort(np.r_[starts, ends]), 1 if heavy else 2)


def classic(rng):
    at, levels, n, sd = CLASSIC[rng.choice(list(CLASSIC))]
    return Case(np.repeat(levels, np.diff([0, *at, n])) + sd * rng.normal(size=n), at, 5)


def many_steps(rng, correlated=False):
    """Stairs, teeth or neither. Each step is 5 to 9 standard errors, or 6 to 10 in correlated noise."""
    count, length = rng.integers(4, 31), between(rng, 15 if correlated else 5, 200)
    memory, lengths = (
        rng.uniform(0.1, 0.5) * correlated,
        np.rint(length * rng.uniform(0.8, 1.2, count + 1)).astype(int),
    )
    signs = [np.ones(count), (-1.0) ** np.arange(count), rng.choice([-1, 1], count)][rng.integers(3)]
    jump = (rng.uniform(5, 9) + correlated) * np.sqrt(2 / length * (1 + memory) / (1 - memory))
    y = np.repeat(np.r_[0, np.cumsum(signs)] * jump, lengths) + autoregressive(rng, lengths.sum(), memory)
    return Case(y, np.cumsum(lengths)[:-1], max(1, length / 4))


def ties(rng):
    """Rare events, low counts, coarse readings or amounts that are mostly zero."""
    lengths = rng.integers(600, 1500, 3)
    raised, n = np.repeat(rng.permutation(2)[[0, 1, 0]], lengths), lengths.sum()
    rate = (np.sqrt(between(rng, 0.005, 0.2)) + 0.22 * raised) ** 2
    kinds = [
        rng.random(n) < rate,
        rng.poisson(rate),
        np.round(rng.uniform(0, 0.2) + 0.3 * raised + rng.uniform(0.2, 0.4) * rng.normal(size=n)),
        (rng.random(n) < rate) * rng.gamma(8, size=n),
    ]
    return Case(kinds[rng.integers(4)], np.cumsum(lengths)[:-1], 100)


def dropouts(rng):
    """Log ratios with a floor for empty bins: a gain, a partly empty deep loss, and lone empty bins."""
    floor, sd, length = rng.choice([-20, -1022]), rng.uniform(0.1, 0.3), rng.integers(8, 40)
    gain, loss, patch = rng.integers(0, 200, 3) + np.array([200, 900, 1500])
    y = sd * rng.normal(size=2000)
    y[gain : gain + 200] += 3 * sd
    y[loss : loss + length] = np.where(
        rng.random(length) < rng.uniform(0.1, 0.7), floor, rng.normal(-5, 0.7, length)
    )
    y[patch + np.cumsum(rng.integers(2, 5, rng.integers(2, 12)))] = floor
    return Case(y, [gain, gain + 200, loss, loss + length], 3)


def common_outliers(rng):
    y = rng.normal(size=3000) + np.repeat([0, 4], 1500)
    y[rng.random(3000) < between(rng, 0.02, 0.2)] = -100
    return Case(y, [1500], 3)


def wander(rng, memory=0):
    """A season, a trend or a random walk, well above unit noise."""
    n, kind = int(between(rng, 300, 5000)), rng.integers(3)
    if kind == 0:
        period = n / between(rng, 4, min(40, n / 60))
        path = between(rng, 2, 0.15 * period) * np.sin(2 * np.pi * np.arange(n) / period + rng.uniform(0, 7))
    elif kind == 1:
        path = np.linspace(0, between(rng, 4, n / 4), n)
    else:
        path = between(rng, 0.3, 2) * np.cumsum(rng.normal(size=n))
    return Case(path + autoregressive(rng, n, memory))


def step_in_wander(rng, correlated=False):
    y = wander(rng, rng.uniform(0.2, 0.7) * correlated).y
    at = rng.integers(len(y) // 5, 4 * len(y) // 5)
    y[at:] += rng.uniform(6, 10) * rng.choice([-1, 1]) * np.diff(y).std()
    return Case(y, [at], 2)


def step_in_short_trend(rng):
    n = rng.integers(100, 400)
    at = rng.integers(n // 5, 4 * n // 5)
    jump = between(rng, 15, 1000) * rng.choice([-1, 1])
    return Case(
        np.linspace(0, between(rng, 5, n), n) + jump * (np.arange(n) >= at) + rng.normal(size=n), [at], 1
    )


def long_trend(rng):
    n = int(between(rng, 50_000, 150_000))
    return Case(np.linspace(0, between(rng, 2, 6), n) + rng.normal(size=n))


def mixed_groups(rng):
    """Groups with plain steps, beside one that wanders and one that is five times as noisy."""
    lengths = rng.integers([60, 15, 60], [300, 80, 300], (rng.integers(1, 8), 3))
    parts = [np.repeat([0, rng.uniform(3, 6), 0], k) + rng.normal(size=k.sum()) for k in lengths]
    parts += [wander(rng).y, 5 * rng.normal(size=400)]
    groups = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return Case(np.concatenate(parts), lengths.cumsum().reshape(-1, 3)[:, :2].ravel(), 3, groups)


def uneven(rng):
    spreads = np.repeat(between(rng, 2, 30) ** rng.random(5), rng.integers(30, 500, 5))
    y, at = spreads * rng.normal(size=len(spreads)), rng.integers(30, len(spreads) - 30)
    y[at:] += 3 * spreads[at - 20 : at + 20].max()
    return Case(y, [at], 3)


def skewed(rng):
    """Amounts whose noise grows with their level."""
    at = random_changes(rng, 1500, 3)
    noise = rng.exponential(size=1500) if rng.random() < 0.5 else rng.lognormal(0, 0.7, 1500)
    return Case(np.repeat(2.5 ** np.cumsum(rng.choice([-1, 1], 4)), np.diff([0, *at, 1500])) * noise, at, 15)


def flat_skewed(rng):
    return Case(rng.lognormal(size=rng.choice([500, 5000, 20_000])))


def copy_number(rng):
    """Gains and losses of one size, in noise with heavy tails and waves of several lengths."""
    y = rng.standard_t(6, 8000) + sum(0.3 * autoregressive(rng, 8000, memory) for memory in (0.7, 0.95, 0.99))
    starts = 200 * rng.permutation(40)[:25] + rng.integers(30, 90, 25)
    ends, height = starts + rng.integers(15, 80, 25), rng.uniform(1.5, 2.5)
    for start, end in zip(starts, ends, strict=True):
        y[start:end] += height * rng.choice([-1, 1])
    return Case(y, np.sort(np.r_[starts, ends]), 6, np.arange(8000) // 1000)


SUITES = {
    "gauss-short": partial(steps, "gauss", 100, 3, 1.5),
    "gauss-sparse": partial(steps, "gauss", 5000, 8, 0.7),
    "gauss-dense": partial(steps, "gauss", 5000, 100, 1.5),
    "heavy-tails": partial(steps, "heavy", 5000, 8, 1),
    "autocorrelated": partial(steps, "ar", 5000, 8, 1.5),
    "waves": partial(steps, "waves", 5000, 8, 1.5),
    "focal": partial(focal, heavy=False),
    "focal-heavy": partial(focal, heavy=True),
    **{f"flat-{noise}": partial(flat, noise) for noise in ("gauss", "heavy", "ar")},
    "flat-wander": wander,
    "classic": classic,
    "many-steps": many_steps,
    "ties": ties,
    "dropouts": dropouts,
    "step-in-wander": step_in_wander,
    "mixed-groups": mixed_groups,
    "many-steps-ar": partial(many_steps, correlated=True),
    "step-in-wander-ar": partial(step_in_wander, correlated=True),
    "long-trend": long_trend,
    "common-outliers": common_outliers,
    "uneven": uneven,
    "skewed": skewed,
    "flat-skewed": flat_skewed,
    "step-in-short-trend": step_in_short_trend,
    "copy-number": copy_number,
}


def error(suite, runs, **options):
    """Of `minpen.segment` with these options, over seeds 0 to runs - 1."""
    scores = []
    for seed in range(runs):
        case = SUITES[suite](np.random.default_rng(seed))
        found = minpen.segment(case.y, groups=case.groups, **options).changepoints
        scores.append(
            f1_score([found], [case.changes], case.tolerance) if len(found) + len(case.changes) else 1
        )
    return 100 - 100 * np.mean(scores)
