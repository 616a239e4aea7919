import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import minpen
from minpen._histograms.regressogram import CRITERIA
from minpen._histograms.resampling import balanced_folds, penalty_weights

METHODS = [("regular", criterion) for criterion in CRITERIA] + [
    ("irregular", "slope"),
    ("irregular", "v-fold"),
]


def sine(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random(n)
    return x, np.sin(6 * x) + 0.3 * rng.normal(size=n)


@pytest.mark.parametrize(("bins", "criterion"), METHODS)
def test_the_fit_is_close_and_agrees_with_scipys_bin_means(bins, criterion):
    x, y = sine(2000)
    fit = minpen.regressogram(x, y, criterion, bins=bins)
    assert np.mean((fit.predict(x) - np.sin(6 * x)) ** 2) < 0.008
    np.testing.assert_allclose(fit.means, stats.binned_statistic(x, y, bins=fit.edges).statistic)
    np.testing.assert_array_equal(fit.counts, np.histogram(x, fit.edges)[0])
    assert (fit.calibration is not None) == (criterion == "slope")


@pytest.mark.parametrize("scheme", ["leave-one-out", "bootstrap", "rademacher"])
def test_closed_forms_are_the_mean_optimism_over_resamples(scheme):
    rng = np.random.default_rng(0)
    n, y = 30, rng.normal(size=6)  # One bin of 6 points, among 30.
    weights, constant = {
        "leave-one-out": ((1 - np.eye(n)) * n / (n - 1), n - 1),
        "bootstrap": (rng.multinomial(n, [1 / n] * n, 200_000), 1),
        "rademacher": (2 * rng.integers(2, size=(200_000, n)), 1),
    }[scheme]
    weights = weights[:, :6]
    kept = weights[weights.any(axis=1)]
    shifts = (kept @ y / kept.sum(axis=1) - y.mean()) ** 2
    expected = constant * (6 * shifts.mean() + shifts @ kept.sum(axis=1) / len(weights))
    tolerance = 1e-9 if scheme == "leave-one-out" else 0.01
    assert penalty_weights(scheme, n)[6] * 6 * y.var() == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("count", [3, 65, 66, 300, 1000])
def test_large_bins_use_a_close_series(count):
    m = np.arange(1, 1001)
    mass = stats.binom.pmf(m, 1000, count / 1000)
    expected = mass @ (1 / m) / mass.sum() + mass.sum() / count
    assert penalty_weights("bootstrap", 1000)[count] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_v_fold_choice_follows_its_definition(seed):
    x, y = np.linspace(0, 1, 102), np.random.default_rng(seed).normal(size=102)
    y += 3 * x
    rng = np.random.default_rng(0)
    rng.shuffle(np.arange(102))
    labels = balanced_folds(102, 4, rng)

    def errors(chosen, d):
        cell = np.digitize(x, np.linspace(0, 1, d + 1)[1:-1])
        return (y - (np.bincount(cell, y * chosen) / np.bincount(cell, chosen))[cell]) ** 2

    def risk(d):
        folds = [(errors(labels != fold, d), labels != fold) for fold in range(4)]
        optimism = np.mean([error.mean() - error[chosen].mean() for error, chosen in folds])
        return errors(np.ones(102), d).mean() + 1.25 * 3 * optimism

    assert minpen.regressogram(x, y, folds=4).n_bins == min(range(1, 23), key=risk)


@pytest.mark.parametrize("criterion", ["slope", "v-fold"])
def test_irregular_bins_find_steps(criterion):
    rng = np.random.default_rng(0)
    x = rng.random(1000)
    y = 2.0 * (x > 0.23) - 3 * (x > 0.31) + 0.3 * rng.normal(size=1000)
    edges = minpen.regressogram(x, y, criterion, (0, 1), bins="irregular").edges
    np.testing.assert_allclose(edges, [0, 0.23, 0.31, 1], atol=0.005)


def test_folds_keep_adding_irregular_bins_while_they_help():
    x = np.arange(2000.0)
    y = x // 20 % 2 + 0.05 * np.random.default_rng(0).normal(size=2000)
    assert set(np.arange(19.5, 1990, 20)) <= set(minpen.regressogram(x, y, bins="irregular").edges)


@pytest.mark.parametrize(("bins", "criterion"), METHODS)
def test_replicates_at_few_doses_are_kept_together(bins, criterion):
    x = np.repeat([0, 5, 10, 15], 40)
    y = x + np.sort(np.random.default_rng(0).normal(size=(4, 40))).ravel()
    assert minpen.regressogram(x, y, criterion, bins=bins).counts.tolist() == [40] * 4


def test_sparse_tails_do_not_coarsen_the_middle():
    rng = np.random.default_rng(0)
    x = rng.standard_t(5, 3000)
    fit = minpen.regressogram(x, np.sin(3 * x) + 0.2 * rng.normal(size=3000))
    assert fit.counts.min() >= 3
    assert np.diff(fit.edges).min() < 0.2


@pytest.mark.parametrize("bins", ["regular", "irregular"])
def test_offsets_units_and_missing_values_change_nothing(bins):
    x, y = sine(300)
    counts = minpen.regressogram(x, y, bins=bins).counts
    for other in ((x + 1e6, y + 1e9), (x * 1e-50, y * 1e50), ([*x, np.nan, 5], [*y, 1, np.nan])):
        np.testing.assert_array_equal(minpen.regressogram(*other, bins=bins).counts, counts)


@pytest.mark.parametrize(("bins", "criterion"), METHODS)
def test_degenerate_samples_get_the_fewest_bins(bins, criterion):
    for x, y in (([1], [2]), (np.ones(50), np.arange(50)), (np.arange(50), np.full(50, 0.1))):
        assert minpen.regressogram(x, y, criterion, bins=bins).means == pytest.approx([np.mean(y)])


def test_results_predict_print_pickle_and_plot():
    fit = pickle.loads(pickle.dumps(minpen.regressogram(*sine(200))))
    np.testing.assert_array_equal(
        fit.predict([-9, fit.edges[1], 9, np.nan]), [*fit.means[[0, 1, -1]], np.nan]
    )
    assert "200 points" in repr(fit)
    assert not fit.means.flags.writeable
    figure = fit.plot()
    assert len(figure.axes[0].lines[0].get_xdata()) == 200
    plt.close(figure)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 2], {}, "but y has 2"),
        ([np.nan] * 9, {}, "y are missing"),
        ([1e300, *range(8)], {}, "rescale"),
        (range(9), {"criterion": "bootstrap", "bins": "irregular"}, "with irregular bins"),
        (range(9), {"criterion": "slope", "folds": 3}, "folds applies"),
        (range(9), {"criterion": "slope", "overpenalty": 1}, "overpenalty applies"),
    ],
)
def test_bad_input_is_named(y, options, message):
    with pytest.raises(ValueError, match=message):
        minpen.regressogram(range(9), y, **options)
