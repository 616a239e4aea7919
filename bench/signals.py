"""Simulated signals, and the score of a segmentation, for the benchmarks and studies."""

import numpy as np


def random_changes(rng, n, count, gap=10):
    """Sorted positions, at least `gap` from each other and from the ends."""
    free = np.sort(rng.integers(0, n - gap * (count + 1) + 1, count))
    return free + gap * np.arange(1, count + 1)


def step_signal(rng, n, count, low=1.0, high=3.0):
    """Levels with `count` jumps of `low` to `high`, and their positions."""
    at = random_changes(rng, n, count, min(10, n // (count + 1)))
    jumps = rng.uniform(low, high, count) * rng.choice([-1, 1], count)
    return np.cumsum([0, *jumps]).repeat(np.diff([0, *at, n])), at


def f1_score(found, truth, tolerance):
    """Pooled over signals. A true change matches at most one found within `tolerance`, and the reverse."""
    hits = 0
    for ours, true in zip(found, truth, strict=True):
        unused = 0
        for at in true:
            unused = max(unused, np.searchsorted(ours, at - tolerance))
            if unused < len(ours) and ours[unused] <= at + tolerance:
                hits, unused = hits + 1, unused + 1
    return 2 * hits / (sum(map(len, found)) + sum(map(len, truth)))
