"""The default on simulated shapes that are hard to prune, and on tiny input: pytest bench/test_awkward.py"""

import subprocess
import sys

import numpy as np
import pytest
from signals import step_signal

import minpen


def steps(rng, n):
    return step_signal(rng, n, 50)[0] + rng.normal(size=n)


SHAPES = {
    "weights": lambda rng, n: {"y": steps(rng, n), "weights": rng.uniform(0.1, 2, n)},
    "min_size=1000": lambda rng, n: {"y": steps(rng, n), "min_size": 1000},
    "groups of 5": lambda rng, n: {"y": steps(rng, n), "groups": np.arange(n) // 5},
    "70% missing": lambda rng, n: {"y": np.where(rng.random(n) < 0.7, np.nan, steps(rng, n))},
    "zeros and ones": lambda rng, n: {"y": rng.integers(0, 2, n)},
    "Cauchy noise": lambda rng, n: {"y": rng.standard_cauchy(n)},
    "a change every 12": lambda rng, n: {"y": rng.normal(0, 4, n).repeat(12)[:n] + rng.normal(size=n)},
    "random walk": lambda rng, n: {"y": np.cumsum(rng.normal(size=n))},
    "smooth curve": lambda rng, n: {"y": np.sin(np.linspace(0, 20, n)) + rng.normal(0, 1e-6, n)},
    "noiseless ramp": lambda rng, n: {"y": np.linspace(0, 1, n)},
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("n", "tool"), [(10**5, "minpen"), (10**5, "minpen penalty"), (10**5, "skchange FPOP"), (10**6, "minpen")]
)
def test_default(benchmark, n, shape, tool):
    benchmark.group = f"awkward, {shape}, n={n}"
    problem, penalty = SHAPES[shape](np.random.default_rng(0), n), 2 * np.log(n)
    if tool != "skchange FPOP":
        benchmark(minpen.segment, **problem, penalty=penalty if tool == "minpen penalty" else None)
        return
    if len(problem) > 1 or np.isnan(problem["y"]).any():
        pytest.skip("it takes no weights, groups, least size or missing values")
    detector, column = (
        pytest.importorskip("skchange.detectors").FPOP(penalty=penalty),
        problem["y"][:, None] * 1.0,
    )
    detector.fit_predict(column[:50])  # Compiles.
    benchmark(detector.fit_predict, column)


@pytest.mark.parametrize("tool", ["minpen"])
@pytest.mark.parametrize("loss", ["gaussian", "poisson", "negative-binomial", "mean-variance", "kernel"])
def test_tiny(benchmark, loss, tool):
    benchmark.group = f"tiny, automatic, {loss}, n=100"
    benchmark(minpen.segment, np.random.default_rng(0).poisson(np.repeat([100, 130], 50)), loss=loss)


@pytest.mark.parametrize("tool", ["minpen", "numpy"])
def test_import(benchmark, tool):
    benchmark.group = "import, whole process"
    program = "from minpen import segment" if tool == "minpen" else "import numpy"
    benchmark(subprocess.run, [sys.executable, "-c", program], check=True)
