import csv
import pickle
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import minpen
from minpen._histograms import irregular, search
from minpen._histograms.histogram import CRITERIA

REFERENCE = Path(__file__).parent / "reference"


def reference(name):
    return list(csv.DictReader((REFERENCE / name).read_text().splitlines()))


def load(case):
    return np.loadtxt(REFERENCE / f"{case}.csv", skiprows=1)


def log_likelihood(x, bins):
    counts = np.histogramdd(x, bins)[0]
    density = np.histogramdd(x, bins, density=True)[0]
    return counts[counts > 0] @ np.log(density[counts > 0])


def papers_criterion(x, grid, c=1):
    n, d = len(x), np.prod(grid)
    epsilon = max(np.sqrt(d * np.log(n) / n), np.sqrt(np.log(n) / d), np.log(n) / d)
    return -log_likelihood(x, grid) / n + (1 + c * epsilon) * (d - 1) / n


def sizes(x):
    return range(1, int(len(x) / np.log(len(x))) + 1)


@pytest.mark.parametrize("c", [None, 0, 2])
@pytest.mark.parametrize("n", [2, 5, 30, 200, 700])
def test_the_default_is_the_papers_criterion(n, c):
    rng = np.random.default_rng(n)
    for x in (rng.normal(size=n), rng.standard_cauchy(n), rng.random(n) ** 2):
        best = min(sizes(x), key=lambda d: papers_criterion(x, [d], 1 if c is None else c))
        hist = minpen.histogram(x, overpenalty=c)
        np.testing.assert_array_equal(hist.edges, np.histogram_bin_edges(x, best))
        np.testing.assert_array_equal(hist.counts, np.histogram(x, best)[0])
        np.testing.assert_allclose(hist.density, np.histogram(x, best, density=True)[0])


def test_aicc_follows_its_formula():
    for x in np.random.default_rng(0).exponential(size=(20, 40)):
        best = max(sizes(x), key=lambda d: log_likelihood(x, d) - (d - 1) * 40 / (40 - d))
        assert minpen.histogram(x, "aicc").n_bins == best


# R moves its edges by 1e-7, which decides the side of the rounded values that lie on them.
@pytest.mark.parametrize(
    "row",
    [r for r in reference("expected_regular.csv") if "rounded" not in r["case"]],
    ids=lambda r: r["case"],
)
def test_regular_bins_agree_with_r(row):
    for ours, theirs in {"birge-rozenholc": "br", "aic": "aic", "bic": "bic", "cv": "cv"}.items():
        assert minpen.histogram(load(row["case"]), ours).n_bins == int(row[theirs])


@pytest.mark.parametrize(
    "row",
    [
        r
        for r in reference("expected_irregular.csv")
        if (r["type"], r["penalty"], r["grid"]) == ("irregular", "penB", "data")
    ],
    ids=lambda r: f"{r['case']}-{r['greedy']}",
)
def test_irregular_bins_agree_with_r_or_beat_its_greedy_search(row):
    x, breaks = load(row["case"]), np.array(row["breaks"].split(";"), float)
    hist = minpen.histogram(
        x, "birge-rozenholc", bins="irregular", resolution=0 if "rounded" in row["case"] else None
    )
    assert hist.n_bins == int(row["bins"])
    assert log_likelihood(x, [hist.edges]) > log_likelihood(x, [breaks]) - 0.01
    if row["greedy"] == "FALSE":
        assert ";".join(map(str, hist.counts)) == row["counts"]
        np.testing.assert_allclose(hist.edges, breaks, rtol=0, atol=2e-7 * np.ptp(x))


@pytest.mark.parametrize("criterion", ["cv", "v-fold"])
@pytest.mark.parametrize("seed", range(6))
def test_folds_follow_their_definitions(criterion, seed):
    x = np.sort(np.random.default_rng(seed).normal(size=120))
    labels = np.random.default_rng(seed).permutation(120) % 3

    def contrast(training, test, d):
        density, edges = np.histogram(training, d, (x[0], x[-1]), density=True)
        return density**2 @ np.diff(edges) - 2 * density @ np.histogram(test, edges)[0] / len(test)

    def risk(d):
        splits = [(x[labels != fold], x[labels == fold]) for fold in range(3)]
        if criterion == "cv":
            return np.mean([contrast(training, test, d) for training, test in splits])
        return contrast(x, x, d) + 2 * np.mean([contrast(t, x, d) - contrast(t, t, d) for t, _ in splits])

    assert minpen.histogram(x, criterion, folds=3, seed=seed).n_bins == min(sizes(x), key=risk)


def test_the_slope_heuristic_finds_akaikes_constant():
    hist = minpen.histogram(np.random.default_rng(0).beta(2, 2, 3000), "slope")
    assert hist.calibration.kappa == pytest.approx(0.5, abs=0.1)
    assert hist.calibration.complexity[hist.calibration.index] == hist.n_bins


def test_a_learned_constant_is_reported_and_used():
    samples = np.random.default_rng(0).beta(2, 2, (5, 300))
    hists = [minpen.histogram(x, overpenalty="auto") for x in samples]
    assert len({hist.overpenalty for hist in hists}) == 5
    for x, hist in zip(samples, hists, strict=True):
        assert 0.2 < hist.overpenalty <= 2
        assert hist.n_bins == minpen.histogram(x, overpenalty=hist.overpenalty).n_bins


@pytest.mark.parametrize("seed", range(3))
def test_the_search_beyond_1000_bins_comes_close_to_the_best(seed, monkeypatch):
    x = np.random.default_rng(seed).standard_cauchy(40_000)
    found = minpen.histogram(x).n_bins
    monkeypatch.setattr(search, "EXHAUSTIVE_BINS", 10**6)
    assert 1000 < found <= sizes(x)[-1]
    assert papers_criterion(x, [found]) < papers_criterion(x, [minpen.histogram(x).n_bins]) + 0.002


def test_thinned_irregular_bins_come_close_to_the_best(monkeypatch):
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=5000), 0.3 + 1e-4 * rng.random(15))
    found = minpen.histogram(x, bins="irregular")
    monkeypatch.setattr(irregular, "EXACT_CELLS", 10**6)
    best = minpen.histogram(x, bins="irregular")
    assert found.density.max() > 10
    assert found.n_bins == best.n_bins
    assert log_likelihood(x, [found.edges]) > log_likelihood(x, [best.edges]) - 2


def test_irregular_bins_find_steps_and_invent_none():
    rng = np.random.default_rng(0)
    hist = minpen.histogram(np.append(rng.random(20_000), rng.uniform(0.3, 0.35, 2000)), bins="irregular")
    np.testing.assert_allclose(hist.edges, [0, 0.3, 0.35, 1], atol=1e-3)
    assert sum(minpen.histogram(x, bins="irregular").n_bins > 1 for x in rng.random((50, 200))) <= 2


@pytest.mark.parametrize("n_columns", [2, 3])
def test_a_grid_minimises_the_same_criterion(n_columns):
    x = np.random.default_rng(0).normal(size=(200, n_columns)) ** np.arange(1, n_columns + 1)
    grids = [grid for grid in product(sizes(x), repeat=n_columns) if np.prod(grid) <= sizes(x)[-1]]
    hist = minpen.histogram(x)
    assert hist.counts.shape == min(grids, key=lambda grid: papers_criterion(x, grid))
    np.testing.assert_allclose(hist.density, np.histogramdd(x, hist.edges, density=True)[0])


def test_the_search_for_a_large_grid_sees_what_no_margin_shows():
    x = np.random.default_rng(0).random((60_000, 3))
    hist = minpen.histogram(x[np.floor(x[:, :2] * [4, 6]).sum(axis=1) % 2 == 0], range=(0, 1))
    assert hist.counts.shape == (4, 6, 1)


@pytest.mark.parametrize("bins", ["regular", "irregular"])
def test_range_and_missing_values_leave_points_out(bins):
    x = np.random.default_rng(0).normal(size=500)
    hist = minpen.histogram(np.append(x, np.nan), range=(-1, 6), bins=bins)
    assert (hist.edges[0], hist.edges[-1]) == (-1, 6)
    np.testing.assert_array_equal(hist.counts, np.histogram(x, hist.edges)[0])
    assert hist.counts[-1] == 0


@pytest.mark.parametrize("criterion", CRITERIA)
def test_order_and_units_do_not_matter_and_the_input_is_untouched(criterion):
    x = np.random.default_rng(0).gamma(3, size=400)
    x.flags.writeable = False
    counts = minpen.histogram(x, criterion).counts
    for other in (x[::-1], x * 1e-90, x * 1e90, x + 1e6, x[:, None], x.tolist()):
        np.testing.assert_array_equal(minpen.histogram(other, criterion).counts, counts)


@pytest.mark.parametrize("shape", [(300,), (300, 2), (300, 3)])
def test_results_print_pickle_plot_and_cannot_change(shape):
    hist = pickle.loads(pickle.dumps(minpen.histogram(np.random.default_rng(0).normal(size=shape))))
    assert "300" in repr(hist)
    assert not any(array.flags.writeable for array in (hist.counts, *hist.axes))
    figure = hist.plot()
    assert "overpenalized-aic" in figure.axes[0].get_title()
    plt.close(figure)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([], {}, "empty"),
        ([np.nan], {}, "missing"),
        ([1, np.inf], {}, "infinite at position 1"),
        ([0, 1e300], {}, "must lie within"),
        (np.zeros((2, 100)), {}, "100 columns"),
        (np.eye(2), {"bins": "irregular"}, "one column"),
        ([1, 2], {"criterion": "stone"}, "one of 'overpenalized-aic'"),
        ([1, 2], {"criterion": "slope"}, "too few"),
        ([1, 2], {"criterion": "cv", "bins": "irregular"}, "with irregular bins"),
        ([1, 2], {"criterion": "aic", "overpenalty": 2}, "overpenalty applies"),
        ([1, 2], {"overpenalty": -1}, "at least 0"),
        ([1, 2], {"folds": 5}, "folds applies"),
        ([1, 2], {"criterion": "cv", "folds": 1}, "from 2 to"),
        ([1, 2], {"range": (2, 1)}, "lower to a higher"),
        ([1, 2], {"range": (0, 1, 2)}, "low, high"),
        ([1, 2], {"range": (3, 4)}, "outside range"),
        ([1, 2], {"resolution": -1}, "resolution"),
    ],
)
def test_bad_input_is_named(x, options, message):
    with pytest.raises(ValueError, match=message):
        minpen.histogram(x, **options)
