"""What sets the kernel, counts and variances apart, and fill values under any loss. All simulated."""

import numpy as np
import pytest

from minpen import segment


def rate(signal, loss, changes, within=0, seeds=20):
    fits = [segment(signal(np.random.default_rng(seed)), loss=loss) for seed in range(seeds)]
    return np.mean([fit.changepoints == pytest.approx(changes, abs=within) for fit in fits])


def test_the_kernel_sees_narrow_modes():
    def signal(r):
        modes = r.choice([-1, 1], 900) + 0.1 * r.normal(size=900)
        return np.where(np.arange(900) // 300 % 2, modes, r.normal(size=900))

    assert rate(signal, "kernel", [300, 600], 25) >= 0.9


@pytest.mark.parametrize("n", [300, 1000])
@pytest.mark.parametrize("ratio", [1, 3, 20])
def test_the_kernel_does_not_split_the_wider_stretch(n, ratio):
    late = np.arange(n) >= n // 2
    assert (
        rate(lambda r: np.where(late, ratio, 1) * (r.normal(size=n) + 30 * late), "kernel", [n // 2]) >= 0.95
    )


def test_the_calibrated_kernel_is_the_mean_over_its_bandwidths(instruction_set):
    y = np.random.default_rng(0).normal(size=60)
    fit = segment(y, loss="kernel")
    bandwidths = fit.loss_parameters["bandwidth"] / 2 ** np.arange(fit.loss_parameters["n_bandwidths"])
    gram = np.exp(-((np.subtract.outer(y, y)[..., None] / bandwidths) ** 2) / 2).mean(axis=2)
    assert len(bandwidths) > 1
    assert fit.cost == pytest.approx(60 - gram.sum() / 60)


@pytest.mark.parametrize("count", [1, 20])
def test_heavy_tails_are_no_change_of_variance(count):
    assert rate(lambda r: r.standard_t(5, (300, count)), "mean-variance", [], seeds=60) >= 0.95
    wider = np.repeat([1, 3], 150)[:, None]
    assert rate(lambda r: wider * r.standard_t(5, (300, count)), "mean-variance", [150], 15) >= 0.85


def test_a_small_change_of_variance_in_many_channels():
    wider = np.repeat([1, 1.15], 150)[:, None]
    signals = [wider * np.random.default_rng(seed).normal(size=(300, 100)) for seed in range(10)]
    assert np.mean([segment(y, loss="mean-variance").n_segments == 2 for y in signals]) >= 0.9


@pytest.mark.parametrize("loss", ["poisson", "negative-binomial"])
@pytest.mark.parametrize(("n", "places"), [(11, [5]), (101, [50]), (101, [9, 30, 77]), (5000, [7, 4000])])
@pytest.mark.parametrize("count", [30, 999, 10**9])
def test_large_counts_among_zeros(loss, n, places, count):
    found = segment(count * np.isin(np.arange(n), places), loss=loss).changepoints
    assert found.tolist() == sorted(places + [at + 1 for at in places])


@pytest.mark.parametrize("loss", ["poisson", "negative-binomial"])
@pytest.mark.parametrize("mean", [0.01, 0.05, 0.2])
def test_rare_small_counts_are_noise(loss, mean):
    assert rate(lambda r: r.poisson(mean, 100), loss, [], seeds=100) >= 0.95


@pytest.mark.parametrize("loss", ["gaussian", "mean-variance", "kernel", "linear"])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("places", [[30], range(30, 36), [*range(10, 70), *range(130, 200)]])
def test_a_fill_value_hides_no_change_or_is_named(loss, count, places):
    y = np.repeat([0, 5], 100)[:, None] + np.random.default_rng(0).normal(size=(200, count))
    choices = [{}, {"noise": "iid"}, {"penalty": 5 if loss == "kernel" else 40}, {"n_segments": 6}]
    choices += [options | {"min_size": 5} for options in choices]
    choices += [{"penalty": "bic"}] * (loss == "gaussian" and count == 1)
    for fill in 1e12, 9.97e36, 1e200, -1.7e308:
        y[places, 0] = fill
        for options in choices:
            try:
                outcome = 100 in segment(y, loss=loss, **options).changepoints
            except ValueError as error:
                outcome = options or loss in ("mean-variance", "kernel")
                outcome = outcome and f"position {places[0]}," in str(error)
            assert outcome, (fill, options)


@pytest.mark.parametrize("loss", ["gaussian", "mean-variance", "linear"])
def test_huge_steps_that_hide_nothing_are_not_refused(loss):
    y = np.repeat([0, 5, 1e100], 50) + np.random.default_rng(0).normal(size=150)
    assert segment(y, loss=loss, n_segments=3, min_size=5).changepoints.tolist() == [50, 100]


def test_rounding_is_no_change_under_a_named_penalty():
    y = np.repeat([0.3, 0.7, 0.4], 40) + np.repeat(np.arange(20) % 2, 6) * 1e-16
    assert segment(y, penalty="bic").changepoints.tolist() == [40, 80]
