from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minpen._kernels import vector
from minpen._kernels.bin_squares import bin_squares
from minpen._kernels.bins import Ranks, sum_over_cells

seeds = st.integers(0, 2**32 - 1)
SIZES = np.array([1, 2, 3, 7, 10, 30, 100, 999])


def awkward_sample(rng, n):
    """With values on the edges, far outliers, ties or a large offset."""
    x = [rng.integers(0, 31, n) / 10, rng.standard_cauchy(n) ** 3, 1e12 + rng.normal(size=n)][rng.integers(3)]
    return x, x.min(), x.max() + (x.min() == x.max())


def random_table(rng, n):
    return np.append(0.0, rng.integers(1, 10**6, n))


@given(seeds, st.integers(1, 200))
def test_sums_over_bins_are_those_of_numpys_counts(seed, n):
    rng = np.random.default_rng(seed)
    x, low, high = awkward_sample(rng, n)
    table = random_table(rng, n)
    sums = Ranks(np.sort(x)).sum_over_bins(table, np.full(len(SIZES), low), (high - low) / SIZES, SIZES)
    assert sums.tolist() == [table[np.histogram(x, np.linspace(low, high, d + 1))[0]].sum() for d in SIZES]


@given(seeds, st.integers(1, 100), st.integers(2, 3))
def test_sums_over_cells_are_those_of_numpys_counts(seed, n, n_axes):
    rng = np.random.default_rng(seed)
    columns, lows, highs = map(np.array, zip(*(awkward_sample(rng, n) for _ in range(n_axes)), strict=True))
    table, grids = random_table(rng, n), rng.choice(SIZES[:6], (4, n_axes))
    sums = sum_over_cells(columns, table, np.tile(lows, (4, 1)), (highs - lows) / grids, grids)
    for found, grid in zip(sums, grids, strict=True):
        counts = np.histogramdd(columns.T, list(map(np.linspace, lows, highs, grid + 1)))[0]
        assert found == table[counts.astype(int)].sum()


@given(seeds, st.integers(1, 100), st.integers(1, 4))
def test_cuts_skip_the_edges_of_sparse_bins(seed, n, min_size):
    x, low, high = awkward_sample(np.random.default_rng(seed), n)
    x.sort()
    starts, sizes = Ranks(x).cut(np.full(len(SIZES), low), (high - low) / SIZES, SIZES, min_size)
    for found, d in zip(np.split(starts, sizes.cumsum()[:-1]), SIZES, strict=True):
        expected = [0]
        for rank in x.searchsorted(np.linspace(low, high, d + 1)[1:-1]):
            if expected[-1] + min_size <= rank <= n - min_size:
                expected.append(rank)
        assert found.tolist() == expected


@given(seeds, st.integers(10, 40))
def test_squares_and_optimism_follow_their_definitions(seed, n):
    rng = np.random.default_rng(seed)
    y, weights, chosen = rng.normal(size=n), rng.random(n + 1), np.arange(n) % 2 == 0
    partitions = [np.append(0, np.sort(rng.choice(np.arange(2, n - 1, 2), d, False))) for d in (2, 0, 3)]
    everything, training = (
        np.vstack([np.zeros(3), np.cumsum(np.column_stack([w, w * y, w * y**2]), axis=0)])
        for w in (np.ones(n), chosen)
    )
    layout = np.concatenate(partitions), np.array([3, 1, 4]), everything
    weighted, optimism = bin_squares(*layout, weights), bin_squares(*layout, training=training)
    for k, starts in enumerate(partitions):
        bins = [slice(*pair) for pair in pairwise([*starts, n])]
        assert weighted[k] == pytest.approx(sum(weights[len(y[b])] * len(y[b]) * y[b].var() for b in bins))
        errors = np.concatenate([y[b] - y[b][chosen[b]].mean() for b in bins]) ** 2
        assert optimism[k] == pytest.approx(n * (errors.mean() - errors[chosen].mean()), abs=1e-9)


@given(seeds, st.integers(1, 11))
def test_the_histogram_cost_finds_the_likeliest_partitions(instruction_set, seed, n):
    rng = np.random.default_rng(seed)
    cells = np.column_stack([rng.poisson(1.5, n), rng.lognormal(0, 5, n)])

    def cost(changes):
        counts, widths = np.add.reduceat(cells, [0, *changes]).T
        return counts @ np.log(widths / np.maximum(counts, 1))

    costs, changes = vector.active.dynamic_path("histogram", cells, np.array([0, n]), min(n, 4))
    for k, found in enumerate(costs):
        assert found == pytest.approx(min(map(cost, combinations(range(1, n), k))))
        assert found == pytest.approx(cost(changes[k]))
