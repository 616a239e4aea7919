"""noise="iid", and least squares where floating point is hard."""

import naive
import numpy as np
import pytest

from minpen import segment, segment_path


@pytest.mark.parametrize(("n", "repeats"), [(30, 600), (100, 400), (1000, 200), (70_000, 20)])
def test_few_flat_signals_get_a_change(n, repeats):
    rng = np.random.default_rng(n)
    assert np.mean([segment(rng.normal(size=n), noise="iid").n_segments > 1 for _ in range(repeats)]) <= 0.06


@pytest.mark.parametrize("kind", ["noise", "steps", "trend", "random walk", "heavy tails", "huge step"])
def test_the_choice_minimises_lebarbiers_criterion_on_the_full_path(kind):
    n = 1200
    y = naive.SIGNALS[kind](np.random.default_rng(0), n)
    path, sizes = segment_path(y, max_segments=n), np.arange(1, n + 1)
    for factor in 1, 2, 5:
        fit = segment(y, noise="iid", factor=factor)
        penalties = factor * fit.calibration.kappa * sizes * (np.log(n / sizes) + 2.5)
        assert fit.changepoints.tolist() == path.changepoints((path.costs + penalties).argmin() + 1).tolist()


@pytest.mark.parametrize("n", [6000, 72_000])
def test_the_slope_is_the_variance_even_with_a_change_every_twelve_points(n):
    y = 3 * (np.random.default_rng(0).normal(size=n) + 6 * (np.arange(n) // 12 % 2))
    fit = segment(y, noise="iid")
    assert fit.n_segments == pytest.approx(n / 12, rel=0.01)
    assert fit.calibration.kappa == pytest.approx(9, rel=0.35)
    assert fit.calibration.fitted_range[0] > fit.n_segments


@pytest.mark.parametrize("options", [{}, {"noise": "iid"}, {"penalty": 20}, {"n_segments": 4}])
def test_a_huge_step_and_offset_hide_no_small_step(options):
    y = np.random.default_rng(0).normal(size=2000) + np.repeat([0, 9, 1e7, 1e7 + 9], 500) + 1e9
    assert segment(y, **options).changepoints.tolist() == [500, 1000, 1500]


@pytest.mark.parametrize("decades", [4, 8, 11])
@pytest.mark.parametrize("min_size", [1, 3])
def test_weights_that_span_many_decades(instruction_set, decades, min_size):
    rng = np.random.default_rng(decades)
    weights = 10 ** rng.uniform(-decades, decades, 2000)
    y = rng.normal(size=2000) / np.sqrt(weights) + (np.arange(2000) >= 1200)

    def cost(starts):
        parts = zip(np.split(y, starts[1:]), np.split(weights, starts[1:]), strict=True)
        return sum(w @ (x - w @ x / w.sum()) ** 2 for x, w in parts)

    path = segment_path(y, 12, weights=weights, min_size=min_size)
    for size in range(1, 13):
        fit = path.segmentation(size)
        assert path.costs[size - 1] == pytest.approx(cost(fit.starts), rel=1e-6)
        assert fit.cost == pytest.approx(cost(fit.starts), rel=1e-6)
    for options in ({"penalty": 25}, {"noise": "iid"}, {}):
        fit = segment(y, weights=weights, min_size=min_size, **options)
        assert fit.changepoints == pytest.approx([1200], abs=6)
        assert fit.evidence > 100
