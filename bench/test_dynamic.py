"""The general dynamic programs beside their peers, on simulated signals: pytest bench/test_dynamic.py"""

import shutil
import subprocess

import numpy as np
import pytest

from minpen._kernels import vector

MIN_SIZE = 2
BANDWIDTH = 1.5
# Cost, channels, and the name that ruptures and rustures give it.
KERNEL_JOBS = [
    ("gaussian", 4, "linear"),
    ("gaussian", 32, "linear"),
    ("kernel", 1, "rbf"),
    ("kernel", 4, "rbf"),
]
# R stays up between rounds, so that neither its start nor its reading is timed.
R_PROGRAM = """
if (!suppressMessages(require(changepoint, quietly = TRUE))) quit()
arguments <- commandArgs(TRUE); y <- scan(arguments[1], quiet = TRUE); input <- file("stdin", "r")
cat("ready\\n")
while (length(readLines(input, 1))) {
  ends <- cpt.meanvar(y, method = "PELT", penalty = "Manual", pen.value = as.numeric(arguments[2]),
                      minseglen = 2, class = FALSE)
  cat(ends, "\\n")
}
"""


def simulate(n, n_channels, n_changes, *, vary_spread=False):
    rng = np.random.default_rng(0)
    segment = np.arange(n) * (n_changes + 1) // n
    levels = rng.normal(0, 1.5, (n_changes + 1, n_channels))[segment]
    spread = rng.lognormal(0, 0.5, (n_changes + 1, 1))[segment] if vary_spread else 1
    return levels + spread * rng.normal(size=(n, n_channels))


def ours(cost, values, *, n_bkps=None, pen=None):
    options = {"min_size": MIN_SIZE, "parameters": np.array([BANDWIDTH if cost == "kernel" else 1e-16])}
    boundaries = np.array([0, len(values)])
    if pen is None:
        return vector.active.dynamic_path(cost, values, boundaries, n_bkps + 1, **options)[1][-1]
    return vector.active.dynamic_penalised(cost, values, boundaries, np.atleast_1d(pen), **options)[1][0]


def run_kernel_job(benchmark, tool, job, values, **request):
    cost, _, kernel = job
    if tool == "minpen":
        benchmark(ours, cost, values, **request)
        return
    options = {"gamma": 0.5 / BANDWIDTH**2} if kernel == "rbf" else {}
    if tool == "ruptures" and options:
        options = {"params": options}
    detector = pytest.importorskip(tool).KernelCPD

    # A new detector each round, because ruptures remembers its answers.
    ends = benchmark(lambda: detector(kernel, min_size=MIN_SIZE, **options).fit(values).predict(**request))
    if (tool, kernel) != ("ruptures", "rbf"):  # It clips its kernel, so solves another problem.
        assert ends[:-1] == list(ours(cost, values, **request))


@pytest.mark.parametrize("tool", ["minpen", "ruptures", "rustures"])
@pytest.mark.parametrize("job", KERNEL_JOBS, ids=str)
@pytest.mark.parametrize(("n", "max_segments"), [(100, 10), (5000, 5), (5000, 100)])
def test_path(benchmark, tool, job, n, max_segments):
    benchmark.group = f"general path: {job[0]}, {job[1]} channels, n={n}, D={max_segments}"
    run_kernel_job(benchmark, tool, job, simulate(n, job[1], 4), n_bkps=max_segments - 1)


@pytest.mark.parametrize("tool", ["minpen", "ruptures", "rustures"])
@pytest.mark.parametrize("job", KERNEL_JOBS, ids=str)
@pytest.mark.parametrize(("n", "n_changes"), [(100, 2), (5000, 0), (20_000, 20), (20_000, 400)])
def test_penalised(benchmark, tool, job, n, n_changes):
    cost, n_channels, _ = job
    benchmark.group = f"general penalised: {cost}, {n_channels} channels, n={n}, {n_changes} changes"
    penalty = 0.5 * np.log(n) if cost == "kernel" else (n_channels + 1) * np.log(n)
    run_kernel_job(benchmark, tool, job, simulate(n, n_channels, n_changes), pen=penalty)


def run_r_changepoint(benchmark, values, penalty, folder):
    if shutil.which("Rscript") is None:
        pytest.skip("R is not installed")
    np.savetxt(folder / "values.txt", values)
    (folder / "pelt.R").write_text(R_PROGRAM)
    command = ["Rscript", folder / "pelt.R", folder / "values.txt", str(penalty)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        if not process.stdout.readline():
            pytest.skip("R's changepoint is not installed")

        def solve():
            print(file=process.stdin, flush=True)
            return process.stdout.readline()

        try:
            return [int(float(end)) for end in benchmark(solve).split()[:-1]]
        finally:
            process.stdin.close()


@pytest.mark.parametrize("tool", ["minpen", "minpen, 8 penalties", "skchange", "R changepoint"])
@pytest.mark.parametrize(("n", "n_changes"), [(1000, 4), (5000, 0), (20_000, 20), (20_000, 400)])
def test_mean_variance(benchmark, tool, n, n_changes, tmp_path):
    benchmark.group = f"general penalised: mean-variance, n={n}, {n_changes} changes"
    values, penalty = simulate(n, 1, n_changes, vary_spread=True), 4 * np.log(n)
    if tool == "R changepoint":
        found = run_r_changepoint(benchmark, values, penalty, tmp_path)
    elif tool == "skchange":
        pelt = pytest.importorskip("skchange.detectors").PELT
        cost = pytest.importorskip("skchange.interval_scorers").GaussianCost()
        detector = pelt(cost=cost, penalty=penalty, min_segment_length=MIN_SIZE)
        detector.fit(values[:50]).predict(values[:50])  # Compiles.
        found = benchmark(lambda: detector.fit(values).predict(values))
    else:
        penalties = penalty if tool == "minpen" else penalty * np.linspace(1, 0.5, 8)
        found = benchmark(ours, "mean-variance", values, pen=penalties)

    def criterion(changepoints):
        parts = np.split(values, changepoints)
        return sum(len(part) * np.log(max(part.var(), 1e-16)) + penalty for part in parts)

    # The peers can miss the optimum by a little.
    assert 0 <= criterion(found) - criterion(ours("mean-variance", values, pen=penalty)) < 1e-3 * n
