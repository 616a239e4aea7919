"""The library leaves the caller's process, terminal and figures alone."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest

import minpen

Y = np.repeat([0.0, 3, 1], 40) + np.random.default_rng(0).normal(0, 0.5, 120)
X = np.random.default_rng(1).normal(size=(120, 8))


def genome():
    import polars as pl

    return minpen.genomics.segment_genome(pl.DataFrame({"chrom": "1", "pos": np.arange(1, 121), "log2": Y}))


RESULTS = {
    "segmentation": lambda: minpen.segment(Y),
    "channels": lambda: minpen.segment(np.c_[Y, -Y[::-1]]),
    "path": lambda: minpen.segment_path(Y, 30),
    "calibration": lambda: minpen.calibrate(minpen.segment_path(Y, 30).costs, np.arange(1, 31)),
    "histogram": lambda: minpen.histogram(Y),
    "regressogram": lambda: minpen.regressogram(np.arange(120), Y),
    "selection": lambda: minpen.select_variables(X, 3 * X[:, 2] + Y),
    "denoised": lambda: minpen.denoise(Y),
    "genome": genome,
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_plot_draws_on_the_axes_given_and_nowhere_else(name):
    plt.close("all")
    figure, (used, other) = plt.subplots(2)
    assert RESULTS[name]().plot(ax=used) is figure
    assert (used.has_data(), other.has_data(), other.spines["top"].get_visible()) == (True, False, True)
    assert (figure.axes, figure.texts, len(plt.get_fignums())) == ([used, other], [], 1)
    plt.close(figure)


@pytest.mark.parametrize(
    "name", ["segmentation", "channels", "calibration", "selection", "denoised", "genome"]
)
def test_more_axes_take_the_other_views(name):
    figure, axes = plt.subplots(2)
    RESULTS[name]().plot(ax=axes)
    assert all(ax.has_data() for ax in axes)
    plt.close(figure)


@pytest.mark.parametrize("progress", [False, True])
def test_a_bar_is_drawn_only_on_request(progress, monkeypatch):
    bars = []

    class Bar:
        n = 0
        __init__ = lambda self, **_: bars.append(self)  # noqa: E731
        update = close = lambda *_: None

    monkeypatch.setattr("tqdm.tqdm", Bar)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    minpen.segment_path(np.random.default_rng(0).normal(size=6000), 30, loss="kernel", progress=progress)
    assert bool(bars) == progress


def test_no_import_or_call_touches_signals(python):
    program = """
        import signal
        import polars

        signal.signal = signal.siginterrupt = None
        import minpen.genomics

        table = polars.DataFrame({"chrom": ["1"], "pos": [1], "log2": [0.5]})
        print(minpen.genomics.segment_bins(table).height)
    """
    assert python(program) == "1"
