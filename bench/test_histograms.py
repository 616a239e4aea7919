"""Histograms and regressograms beside their peers, on simulated samples: pytest bench/test_histograms.py"""

import numpy as np
import pytest

import minpen

SAMPLES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
    "integers": lambda rng, n: rng.poisson(100, n).astype(float),
    "zero-inflated": lambda rng, n: rng.random(n) * (rng.random(n) < 0.7),
}


def run(benchmark, group, n, function):
    benchmark.group = f"{group}, n={n}"
    return benchmark.pedantic(function, rounds=max(2, min(100, 300_000 // n)), warmup_rounds=n < 10**6)


def simulate(name, n):
    return SAMPLES[name](np.random.default_rng(0), n)


@pytest.mark.filterwarnings("ignore:The number of bins estimated")
@pytest.mark.parametrize("tool", ["minpen", "numpy-stone", "astropy-knuth"])
@pytest.mark.parametrize(
    ("name", "n"), [*(("normal", 10**k) for k in (2, 3, 4, 5)), *((name, 10**6) for name in SAMPLES)]
)
def test_regular(benchmark, tool, name, n):
    x = simulate(name, n)
    if tool == "astropy-knuth":
        if name != "normal":
            pytest.skip("its number of bins has no bound")
        knuth = pytest.importorskip("astropy.stats").histogram
    counts = run(
        benchmark,
        f"regular histogram, {name}",
        n,
        {
            "minpen": lambda: minpen.histogram(x).counts,
            "numpy-stone": lambda: np.histogram(x, "stone")[0],
            "astropy-knuth": lambda: knuth(x, "knuth")[0],
        }[tool],
    )
    assert counts.sum() == n


@pytest.mark.parametrize(
    ("tool", "n"), [*(("minpen", 10**k) for k in (3, 4, 6)), *(("astropy-blocks", 10**k) for k in (3, 4))]
)
def test_irregular(benchmark, tool, n):
    x = simulate("normal", n)
    if tool == "minpen":
        edges = run(benchmark, "irregular histogram", n, lambda: minpen.histogram(x, bins="irregular").edges)
    else:
        blocks = pytest.importorskip("astropy.stats").bayesian_blocks
        edges = run(benchmark, "irregular histogram", n, lambda: blocks(x))
    assert len(edges) > 4


@pytest.mark.parametrize("tool", ["minpen"])
@pytest.mark.parametrize("n", [1000, 10**4, 10**6])
def test_grid(benchmark, tool, n):
    x = simulate("normal", 2 * n).reshape(n, 2)
    assert run(benchmark, "histogram in two dimensions", n, lambda: minpen.histogram(x)).counts.sum() == n


@pytest.mark.parametrize("tool", ["minpen"])
@pytest.mark.parametrize("bins", ["regular", "irregular"])
@pytest.mark.parametrize("criterion", ["v-fold", "slope"])
@pytest.mark.parametrize("n", [1000, 10**5])
def test_regressogram(benchmark, tool, bins, criterion, n):
    x = np.random.default_rng(1).random(n)
    y = np.sin(6 * x) + simulate("normal", n)
    fit = run(
        benchmark,
        f"{bins} regressogram, {criterion}",
        n,
        lambda: minpen.regressogram(x, y, criterion, bins=bins),
    )
    assert np.mean((fit.predict(x) - np.sin(6 * x)) ** 2) < 0.1
