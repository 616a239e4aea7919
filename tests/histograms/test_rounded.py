import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minpen
from minpen._histograms.histogram import CRITERIA

rng = np.random.default_rng(0)
normal, poisson = rng.normal(size=5000), rng.poisson(6, 5000)
ROUNDED = {
    "integers": (poisson, 1),
    "few integers": (poisson[:100], 1),
    "many integers": (rng.poisson(900, 100_000), 1),
    "one decimal": (normal.round(1), 0.1),
    "single precision": ((100 + normal / 5).round(2).astype(np.float32), 0.01),
    "fives": (5 * poisson + 2, 5),
    "inches in cm": ((np.round(68 + 3 * normal) * 2.54).round(1), 2.54),
    "near-ties": (poisson + 1e-9 * normal, 1),
    "jittered": (poisson + 1e-4 * normal, 1),
    "large offset": (1e15 + poisson, 1),
    "mean imputed": (np.append(poisson, [6.03] * 800), 1),
    "median imputed": (np.append(poisson, [5.5] * 500), 1),
    "stray values": (np.append(poisson, 6 + normal[:100]), 1),
    "two significant digits": (np.array([float(f"{v:.2g}") for v in 10 + 2 * normal]), 1),
    "logarithms": (np.log(rng.poisson(30, 5000)), 0),
}
BINS = ["regular", "irregular"]


def check_against_numpy(x, hist):
    assert (np.diff(hist.edges) > 0).all()
    assert hist.counts.sum() == len(x)
    np.testing.assert_array_equal(hist.counts, np.histogram(np.asarray(x, float), hist.edges)[0])
    assert hist.density @ np.diff(hist.edges) == pytest.approx(1)


@pytest.mark.parametrize("bins", BINS)
@pytest.mark.parametrize("name", ROUNDED)
def test_rounded_values_get_no_comb(name, bins):
    x, step = ROUNDED[name]
    hist = minpen.histogram(x, bins=bins)
    check_against_numpy(x, hist)
    assert hist.resolution[0] == pytest.approx(step, rel=2e-3)
    low, high = hist.edges.searchsorted(np.quantile(x, [0.02, 0.98]))
    assert hist.n_bins > 1
    assert hist.counts[max(low - 1, 0) : high].all()


@pytest.mark.filterwarnings("ignore:too few large models")
@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_bin_holds_equally_many_integers(criterion):
    edges = minpen.histogram(np.round(12 * normal), criterion).edges
    assert set(edges % 1) == {0.5}
    assert len(set(np.diff(edges))) == 1


def test_an_overhang_goes_to_the_longer_tail():
    x = np.random.default_rng(1).geometric(0.03, 400)
    assert minpen.histogram(x).edges[0] == 0.5
    assert minpen.histogram(-x).edges[-1] == -0.5


def test_a_range_cuts_only_the_outer_bins():
    edges = minpen.histogram(poisson, range=(0, 9)).edges
    assert edges.tolist() == [0, *np.arange(0.5, 9), 9]
    assert minpen.histogram(poisson, range=(-0.5, 9.5)).edges.tolist() == np.arange(-0.5, 10).tolist()


def test_each_column_has_its_own_rounding():
    assert minpen.histogram(np.column_stack([poisson, normal])).resolution == (1, 0)


def test_resolution_overrides_detection():
    assert (minpen.histogram(poisson, resolution=0).counts == 0).mean() > 0.9
    assert set(np.diff(minpen.histogram(2 * (poisson // 2), resolution=4).edges)) == {4}


@pytest.mark.parametrize(
    "x", [normal.round(6), normal.clip(-0.5, 0.5), normal.clip(0.5), normal[:50].repeat(2)]
)
def test_continuous_values_are_not_taken_for_rounded(x):
    hist = minpen.histogram(x)
    assert hist.resolution == (0,)
    assert (hist.edges[0], hist.edges[-1]) == (x.min(), x.max())


@pytest.mark.parametrize("bins", BINS)
@pytest.mark.parametrize("x", [[3.0], [3.0] * 100, [0.3, 0.1 + 0.2] * 50, [0.0, 1e-320]])
def test_a_constant_gets_numpys_one_bin(x, bins):
    np.testing.assert_allclose(minpen.histogram(x, bins=bins).edges, [x[0] - 0.5, x[0] + 0.5])


@pytest.mark.parametrize("bulk", [normal, poisson], ids=["continuous", "integers"])
def test_a_huge_outlier_causes_no_blow_up(bulk):
    x = np.append(bulk, 1e15)
    regular, irregular = minpen.histogram(x), minpen.histogram(x, bins="irregular")
    check_against_numpy(x, regular)
    check_against_numpy(x, irregular)
    assert regular.edges == pytest.approx([*minpen.histogram(bulk).edges, 1e15])
    assert regular.counts[-1] == 1
    assert regular.bulk == irregular.bulk == ((bulk.min(), bulk.max()),)
    assert "a narrower range" in repr(minpen.histogram(x, range=(x.min(), x.max())))
    for hist in (regular, irregular):
        figure = hist.plot()
        assert np.ptp(figure.axes[0].get_xlim()) < 2 * np.ptp(bulk)
        plt.close(figure)
    assert irregular.density.max() == pytest.approx(minpen.histogram(bulk).density.max(), rel=0.2)


def test_far_values_on_both_sides_and_in_any_column():
    x = np.concatenate([[-9999] * 40, normal[:1000], [1e6, 1e15]])
    hist = minpen.histogram(x)
    assert hist.counts.tolist() == [40, *minpen.histogram(normal[:1000]).counts, 2]
    points = np.column_stack([x, normal[-len(x) :]])
    grid = minpen.histogram(points)
    assert grid.counts.sum(axis=1)[[0, -1]].tolist() == [40, 2]
    assert grid.counts.sum() == len(x)
    assert grid.counts.max() < len(x) / 4


@pytest.mark.parametrize(
    "x", [np.append(normal[:600], 1e4 + normal[:400]), np.append(np.zeros(950), [1e-5, *np.arange(1, 50)])]
)
def test_a_second_cluster_is_not_far(x):
    assert minpen.histogram(x).bulk is None


@pytest.mark.parametrize("n_far", [1, 20])
def test_a_far_x_does_not_flatten_a_regressogram(n_far):
    x = np.append(np.linspace(0, 1, 1000), [1e15] * n_far)
    fit = minpen.regressogram(x, np.minimum(x, 2) + normal[: len(x)] / 20)
    assert fit.predict([0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.05)
    assert fit.means[-1] == pytest.approx(1 if n_far == 1 else 2, abs=0.1)
    np.testing.assert_array_equal(fit.counts, np.histogram(x, fit.edges)[0])


@pytest.mark.parametrize("criterion", ["overpenalized-aic", "bic", "cv"])
@pytest.mark.parametrize("rest", [normal, np.exp(normal / 2), (20 + 4 * normal).round(1)])
def test_a_spike_of_zeros_does_not_narrow_the_bins(rest, criterion):
    x = np.append(rest, np.zeros(2000))
    hist = minpen.histogram(x, criterion)
    check_against_numpy(x, hist)
    assert 10 < hist.n_bins <= minpen.histogram(np.append(rest, 0), resolution=hist.resolution[0]).n_bins
    assert np.ptp(np.diff(hist.edges)) < 1e-9
    assert minpen.histogram(x, criterion, resolution=0).n_bins > 4 * hist.n_bins


def test_a_spike_shows_beside_flat_data_and_rare_ones_keep_their_bin():
    density = minpen.histogram(np.append(np.linspace(0, 1, 700), np.zeros(300))).density
    assert density[0] > 4 * density[1:].max()
    assert minpen.histogram([0] * 990 + [1] * 10).counts.tolist() == [990, 10]


def test_near_ties_make_no_spike():
    x = np.append(normal[:500], 0.5 + 1e-14 * np.arange(3))
    assert minpen.histogram(x, bins="irregular").density.max() < 1


@pytest.mark.parametrize("code", [-999, 999])
def test_a_repeated_code_gets_a_narrow_bin(code):
    hist = minpen.histogram(np.append(normal[:500], [code] * 30), bins="irregular")
    end = 0 if code < 0 else -1
    assert hist.counts[end] == 30
    assert np.diff(hist.edges)[end] < 0.1


values = st.one_of(st.floats(-1e100, 1e100), st.floats(-2, 2), st.integers(-5, 5))


@given(st.lists(st.tuples(values, st.integers(1, 9)), min_size=1, max_size=15), st.sampled_from([0, 1e15]))
def test_any_sample_gets_valid_bins(runs, offset):
    x = offset + np.repeat(*map(np.array, zip(*runs, strict=True)))
    for options in ({}, {"criterion": "v-fold"}, {"overpenalty": "auto"}, {"bins": "irregular"}):
        check_against_numpy(x, minpen.histogram(x, **options))
    for bins in BINS:
        fit = minpen.regressogram(x, np.sign(x - np.median(x)), bins=bins)
        assert (np.diff(fit.edges) > 0).all()
        np.testing.assert_array_equal(fit.counts, np.histogram(x, fit.edges)[0])
