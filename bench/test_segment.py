"""Changes in the mean of one channel, beside the peers, on simulated signals: pytest bench/test_segment.py"""

import subprocess
import sys
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from memory import peak_mb
from signals import step_signal

import minpen

SHAPES = {
    "flat": lambda rng, n: rng.normal(size=n),
    "20 changes": lambda rng, n: step_signal(rng, n, 20)[0] + rng.normal(size=n),
    "n/200 changes": lambda rng, n: step_signal(rng, n, n // 200)[0] + rng.normal(size=n),
    "trend": lambda rng, n: np.linspace(0, 10, n) + rng.normal(size=n),
}
SHORT_SHAPES = {**SHAPES, "noiseless ramp": lambda rng, n: np.linspace(0, 10, n)}
OURS = {
    "minpen penalty": lambda y: minpen.segment(y, penalty=2 * np.log(len(y))),
    "minpen path": lambda y: minpen.segment_path(y, 100),
    "minpen iid": lambda y: minpen.segment(y, noise="iid"),
    "minpen default": minpen.segment,
}


@cache
def simulate(shape, n):
    return SHORT_SHAPES[shape](np.random.default_rng(n), n)


def criterion(y, changepoints, penalty=0):
    edges = [0, *changepoints, len(y)]
    return sum(y[a:b].var() * (b - a) for a, b in pairwise(edges)) + penalty * len(changepoints)


def run_skchange(benchmark, y):
    penalty = 2 * np.log(len(y))
    detector = pytest.importorskip("skchange.detectors").FPOP(penalty=penalty)
    detector.fit(y[:50, None]).predict(y[:50, None])  # Compiles.
    found = benchmark(lambda: detector.fit(y[:, None]).predict(y[:, None]))
    ours = minpen.segment(y, penalty=penalty).changepoints
    assert criterion(y, found, penalty) == pytest.approx(criterion(y, ours, penalty), rel=1e-7)


@pytest.mark.parametrize("tool", ["skchange FPOP", *OURS])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [10**5, 10**6])
def test_long(benchmark, n, shape, tool):
    benchmark.group = f"long, n={n}, {shape}"
    if tool in OURS:
        benchmark(OURS[tool], simulate(shape, n))
    else:
        run_skchange(benchmark, simulate(shape, n))


@pytest.mark.parametrize("tool", ["minpen", "skchange FPOP"])
@pytest.mark.parametrize("shape", ["flat", "20 changes", "noiseless ramp"])
@pytest.mark.parametrize("n", [100, 1000, 10_000])
def test_short_penalty(benchmark, n, shape, tool):
    benchmark.group = f"one penalty, n={n}, {shape}"
    if tool == "minpen":
        benchmark(OURS["minpen penalty"], simulate(shape, n))
    else:
        run_skchange(benchmark, simulate(shape, n))


@pytest.mark.parametrize("tool", ["minpen", "ruptures", "rustures"])
@pytest.mark.parametrize("shape", ["20 changes", "noiseless ramp"])
@pytest.mark.parametrize(
    ("n", "size"), [(100, 10), (100, 50), (1000, 10), (1000, 100), (10_000, 10), (10_000, 100)]
)
def test_short_path(benchmark, n, size, shape, tool):
    benchmark.group = f"path, n={n}, {size} segments, {shape}"
    y = simulate(shape, n)
    if tool == "minpen":
        benchmark(lambda: minpen.segment_path(y, size).changepoints(size))
        return
    detector = pytest.importorskip(tool).KernelCPD
    ends = benchmark(lambda: detector("linear", min_size=1).fit(y[:, None]).predict(n_bkps=size - 1))
    assert criterion(y, ends[:-1]) == pytest.approx(minpen.segment_path(y, size).costs[-1], rel=1e-6)


@pytest.mark.parametrize("tool", ["minpen", "DNAcopy"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [1000, 10_000, 100_000])
def test_default(benchmark, r_job, tmp_path, n, shape, tool):
    benchmark.group = f"default, n={n}, {shape}"
    if tool == "minpen":
        benchmark(minpen.segment, simulate(shape, n))
        return
    np.savetxt(tmp_path / "y", simulate(shape, n))
    job = """set.seed(1); x <- smooth.CNA(CNA(y, rep(1, length(y)), seq_along(y), presorted = TRUE))
             segment(x, verbose = 0)$output$loc.end"""
    assert benchmark(r_job("DNAcopy", 'y <- scan("y", quiet = TRUE)', job))[-1] == n


@pytest.mark.parametrize("tool", ["minpen"])
@pytest.mark.parametrize("shape", ["flat", "n/200 changes", "trend"])
@pytest.mark.parametrize(
    ("n", "call"),
    [(10**6, "segment_path(y, 100)"), (10**7, "segment(y, noise='iid')"), (10**7, "segment(y)")],
)
def test_memory(benchmark, tmp_path, n, call, shape, tool):
    benchmark.group = f"whole process, {call}, n={n}, {shape}"
    np.save(tmp_path / "y.npy", SHAPES[shape](np.random.default_rng(0), n))
    program = f"import sys, minpen, numpy; y = numpy.load(sys.argv[1]); minpen.{call}"
    command = [sys.executable, "-c", program, tmp_path / "y.npy"]
    benchmark.extra_info["peak_mb"] = peak_mb(command)
    benchmark.pedantic(subprocess.run, (command,), {"check": True})
