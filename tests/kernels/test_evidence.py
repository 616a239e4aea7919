from itertools import pairwise

import numpy as np
import pytest

from minpen._changepoints.noise import independent
from minpen._kernels.evidence import Profile


class Case:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        n = int(rng.integers(2, 80)) * 2
        self.starts = np.unique([0, *2 * rng.integers(0, n // 2, 6)])
        self.edges = [*self.starts, n]
        self.boundaries = np.unique([0, n, *rng.choice(self.starts, seed % 2)])
        decades = [0, 1, 9][seed % 3]
        self.w = 10 ** rng.uniform(-decades, decades, n)
        levels = np.repeat(rng.normal(0, 2, len(self.starts)), np.diff(self.edges))
        self.y = levels / self.w.max() ** 0.5 + rng.normal(size=n) / np.sqrt(self.w)
        self.profile = Profile(self.y, self.w if decades else None, self.boundaries)

    def mean(self, a, b):
        return np.average(self.y[a:b], weights=self.w[a:b])

    def square(self, a, b, c):
        """Of the z-score between two adjacent windows."""
        return (self.mean(a, b) - self.mean(b, c)) ** 2 / (1 / self.w[a:b].sum() + 1 / self.w[b:c].sum())

    def squares(self, a, b):
        return self.w[a:b] @ (self.y[a:b] - self.mean(a, b)) ** 2

    def changes(self, edges):
        return [k for k, at in enumerate(edges) if at not in self.boundaries]

    def likelihood(self, a, b, c):
        """For a change at each of a + 1 to c - 1, with the two levels fixed."""
        y, w = self.y[a:c], self.w[a:c]
        return np.cumsum(w * ((y - self.mean(b, c)) ** 2 - (y - self.mean(a, b)) ** 2) / 2)[:-1]

    def score(self, edges, k):
        """The squared z-score, or half that of a bump which this change ends."""
        scores = [self.square(*edges[k - 1 : k + 2])]
        for first, inner in (k - 2, k - 1), (k - 1, k + 1):
            if edges[inner] not in self.boundaries:
                four = edges[first : first + 4]
                scores.append(
                    (self.squares(four[0], four[3]) - sum(self.squares(*p) for p in pairwise(four))) / 2
                )
        return min(scores)


@pytest.fixture(params=range(30))
def case(request):
    return Case(request.param)


def test_variance_by_scale(case):
    variances, pairs = case.profile.variance_by_scale(case.starts)
    for j in range(8):
        length = 2**j
        squares = [
            case.square(at - length, at, at + length)
            for a, b in pairwise(case.edges)
            for at in range(a + length, b - length + 1, max(1, length // 4))
        ]
        assert variances[j] == pytest.approx(np.mean(squares) if squares else 0, rel=1e-4)
        assert pairs[j] <= len(squares)


def test_errors(case):
    residuals = np.concatenate([case.y[a:b] - case.mean(a, b) for a, b in pairwise(case.edges)])
    squares, errors = case.w * residuals**2, case.profile.errors(case.starts, True)
    assert errors["plain"] == pytest.approx(squares.mean(), rel=1e-5)
    assert errors["fourth"] == pytest.approx((squares**2).mean(), rel=1e-5)
    time = np.concatenate([np.arange(a, b) - (a + b - 1) / 2 for a, b in pairwise(case.edges)])
    detrended = residuals - time * (case.w * time @ residuals) / (case.w @ time**2)
    later = np.delete(np.arange(len(time)), case.starts)
    steps = np.minimum(case.w[later], case.w[later - 1]) * (residuals[later] - residuals[later - 1]) ** 2
    assert errors["trend"] == pytest.approx(max(np.mean(case.w * detrended**2), steps.mean() / 4), rel=1e-5)


def test_predictors_leave_the_innovations_of_a_random_walk():
    steps = np.random.default_rng(0).normal(size=5000)
    errors = Profile(np.cumsum(steps), None, np.array([0, 5000])).errors(np.array([0]), True)
    assert [errors["smoothed"], errors["two_term"]] == pytest.approx([steps.var()] * 2, rel=0.01)


def test_thin_drops_the_weakest_first(case):
    edges, prices = list(case.edges), np.linspace(9, 2, len(case.edges))
    while changes := case.changes(edges):
        scores = np.array([case.score(edges, k) for k in changes])
        if scores.min() >= prices[len(changes) - 1]:
            break
        tied = np.isclose(scores, scores.min(), rtol=1e-9)
        if tied.sum() > 1:  # Rounding decides between the two ends of a bump.
            assert set(case.profile.thin(case.starts, independent(1), prices)) < set(edges[:-1])
            return
        del edges[changes[scores.argmin()]]
    assert case.profile.thin(case.starts, independent(1), prices).tolist() == edges[:-1]


def test_thin_drops_single_points_at_any_price():
    profile = Profile(np.array([0, 0, 0, 4, 5, 5, 5.0]), None, np.array([0, 7]))
    assert profile.thin(np.array([0, 3, 4]), independent(1), np.zeros(3)).tolist() == [0, 3]


@pytest.mark.parametrize("seed", [seed for seed in range(30) if seed % 3 < 2])
def test_scores_intervals_and_moves(seed):
    case = Case(seed)
    scores, intervals = case.profile.assess(case.starts, independent(1), 1, False)
    changes, moved = case.changes(case.edges), list(case.edges)
    assert len(scores) == len(changes)
    for k, score, interval in zip(changes, scores, intervals, strict=True):
        a, b, c = case.edges[k - 1 : k + 2]
        square = case.square(a, b, c)
        assert score**2 == pytest.approx(square)
        tempered = case.likelihood(a, b, c) * square / (square + 8)
        mass = np.cumsum(np.exp(tempered - tempered.max()))
        low, high = a + 1 + np.searchsorted(mass, np.array([0.025, 0.975]) * mass[-1])
        assert interval.tolist() == [min(low, b), max(high, b)]
        moved[k] = moved[k - 1] + 1 + case.likelihood(*moved[k - 1 : k + 2]).argmax()
    assert case.profile.relocate(case.starts, independent(1), 1, False).tolist() == moved[:-1]


@pytest.mark.parametrize("robust", [False, True])
def test_moves_respect_groups_and_min_size(case, robust):
    moved = case.profile.relocate(case.starts, independent(1), 2, robust)
    assert len(moved) == len(case.starts)
    assert np.isin(case.boundaries[:-1], moved).all()
    assert np.diff(moved, append=len(case.y)).min() >= 2
