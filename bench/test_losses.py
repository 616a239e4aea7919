"""The other losses beside their peers, on simulated signals: pytest bench/test_losses.py"""

import numpy as np
import pytest

import minpen

# The loss, the number of channels, and the name that ruptures and rustures give it.
KERNEL_JOBS = [
    ("gaussian", 4, "linear"),
    ("gaussian", 32, "linear"),
    ("kernel", 1, "rbf"),
    ("kernel", 4, "rbf"),
]


def simulate(n, n_channels, n_changes, *, jump=1.5, vary_spread=False):
    rng = np.random.default_rng(0)
    segment = np.arange(n) * (n_changes + 1) // n
    levels = rng.normal(0, jump, (n_changes + 1, n_channels))[segment]
    spread = rng.lognormal(0, 0.5, (n_changes + 1, 1))[segment] if vary_spread else 1
    return levels + spread * rng.normal(size=(n, n_channels))


def simulate_counts(n, n_changes):
    rng = np.random.default_rng(0)
    return rng.poisson(rng.uniform(2, 40, n_changes + 1)[np.arange(n) * (n_changes + 1) // n]).astype(float)


def run_kernel_job(benchmark, tool, job, values, *, n_segments=None, penalty=None):
    loss, _, kernel = job

    def ours():
        return minpen.segment(values, loss=loss, min_size=2, n_segments=n_segments, penalty=penalty)

    if tool == "minpen":
        benchmark(ours)
        return
    fit, options = ours(), {}
    if kernel == "rbf":
        values = values / fit.loss_parameters["bandwidth"]
        options = {"params": {"gamma": 0.5}} if tool == "ruptures" else {"gamma": 0.5}
    detector = pytest.importorskip(tool).KernelCPD
    request = {"pen": penalty} if penalty else {"n_bkps": n_segments - 1}
    # A new detector each round, because ruptures remembers its answers.
    ends = benchmark(lambda: detector(kernel, min_size=2, **options).fit(values).predict(**request))
    if (tool, kernel) != ("ruptures", "rbf"):  # It clips its kernel, so solves another problem.
        assert ends[:-1] == list(fit.changepoints)


@pytest.mark.parametrize("tool", ["minpen", "ruptures", "rustures"])
@pytest.mark.parametrize("job", KERNEL_JOBS, ids=str)
@pytest.mark.parametrize(("n", "n_segments"), [(100, 10), (1000, 10), (5000, 5), (5000, 100)])
def test_path(benchmark, tool, job, n, n_segments):
    benchmark.group = f"{job[0]} path, {job[1]} channels, n={n}, {n_segments} segments"
    run_kernel_job(benchmark, tool, job, simulate(n, job[1], 4), n_segments=n_segments)


@pytest.mark.parametrize("tool", ["minpen", "ruptures", "rustures"])
@pytest.mark.parametrize("job", KERNEL_JOBS, ids=str)
@pytest.mark.parametrize(("n", "n_changes"), [(100, 2), (1000, 4), (5000, 0), (20_000, 20), (20_000, 400)])
def test_penalised(benchmark, tool, job, n, n_changes):
    loss, n_channels, _ = job
    benchmark.group = f"{loss} penalty, {n_channels} channels, n={n}, {n_changes} changes"
    penalty = 0.5 * np.log(n) if loss == "kernel" else (n_channels + 1) * np.log(n)
    run_kernel_job(benchmark, tool, job, simulate(n, n_channels, n_changes), penalty=penalty)


LONG_JOBS = [("gaussian", 2), ("gaussian", 4), ("gaussian", 32), ("mean-variance", 1), ("linear", 1)]


def penalised_squares(values, changepoints, penalty):
    parts = np.split(values, changepoints)
    return sum(((part - part.mean(axis=0)) ** 2).sum() for part in parts) + penalty * len(changepoints)


def run_fpop(benchmark, column):
    detector = pytest.importorskip("skchange.detectors").FPOP(penalty=2 * np.log(len(column)))
    detector.fit(column[:50]).predict(column[:50])  # Compiles.
    benchmark(lambda: detector.fit(column).predict(column))


@pytest.mark.parametrize("tool", ["skchange FPOP", "one penalty", "automatic"])
@pytest.mark.parametrize("job", LONG_JOBS, ids=str)
@pytest.mark.parametrize("signal", ["flat", "20 changes", "n/200 changes"])
@pytest.mark.parametrize("n", [10**5, 10**6])
def test_long(benchmark, tool, job, signal, n):
    loss, n_channels = job
    benchmark.group = f"{loss}, {n_channels} channels, n={n}, {signal}"
    values = simulate(n, n_channels, {"flat": 0, "20 changes": 20, "n/200 changes": n // 200}[signal])
    if tool == "skchange FPOP":
        return run_fpop(benchmark, values[:, :1].copy())
    n_parameters = n_channels * (1 if loss == "gaussian" else 2)
    penalty = (n_parameters + 1) * np.log(n) if tool == "one penalty" else None
    benchmark.pedantic(minpen.segment, (values,), {"loss": loss, "penalty": penalty}, rounds=3)


@pytest.mark.parametrize("tool", ["minpen", "fastcpd", "fastcpd, same criterion"])
@pytest.mark.parametrize("n_channels", [2, 4])
@pytest.mark.parametrize(("n_changes", "jump"), [(0, 0), (20, 0.1), (20, 1.5), (500, 1.5)])
def test_fastcpd(benchmark, tool, n_channels, n_changes, jump):
    """Its defaults have a criterion of their own. Both answers are scored by ours."""
    n = 100_000
    benchmark.group = f"gaussian penalty, {n_channels} channels, n={n}, {n_changes} changes of about {jump}"
    values, penalty = simulate(n, n_channels, n_changes, jump=jump), (n_channels + 1) * np.log(n)
    if tool == "minpen":
        benchmark(minpen.segment, values, penalty=penalty)
        return
    mean = pytest.importorskip("fastcpd").mean
    options = {"cp_only": True}
    if tool != "fastcpd":  # Its cost is half of ours.
        options |= {"beta": penalty / 2, "cost_adjustment": None, "variance_estimation": np.eye(n_channels)}
    found = np.array(benchmark.pedantic(mean, (values,), options, rounds=3).cp_set, int)
    best = minpen.segment(values, penalty=penalty).changepoints
    excess = penalised_squares(values, found, penalty) - penalised_squares(values, best, penalty)
    benchmark.extra_info["note"] = f"{len(found)} changes for {len(best)}, {excess:.1f} above the optimum"
    assert excess > -1e-6


def run_changepoint(benchmark, r_job, folder, values, statistic, penalty):
    np.savetxt(folder / "y", values)
    job = f"""cpt.meanvar(y, method = "PELT", test.stat = "{statistic}", penalty = "Manual",
                          pen.value = {penalty}, minseglen = 2, class = FALSE)"""
    return [int(end) for end in benchmark(r_job("changepoint", 'y <- scan("y", quiet = TRUE)', job))[:-1]]


@pytest.mark.parametrize("tool", ["minpen", "skchange", "R changepoint"])
@pytest.mark.parametrize(("n", "n_changes"), [(1000, 4), (5000, 0), (20_000, 20), (20_000, 400)])
def test_mean_variance(benchmark, r_job, tool, n, n_changes, tmp_path):
    benchmark.group = f"mean-variance penalty, n={n}, {n_changes} changes"
    values, penalty = simulate(n, 1, n_changes, vary_spread=True), 4 * np.log(n)

    def ours():
        return minpen.segment(values, loss="mean-variance", penalty=penalty).changepoints

    if tool == "R changepoint":
        found = run_changepoint(benchmark, r_job, tmp_path, values, "Normal", penalty)
    elif tool == "skchange":
        pelt = pytest.importorskip("skchange.detectors").PELT
        cost = pytest.importorskip("skchange.interval_scorers").GaussianCost()
        detector = pelt(cost=cost, penalty=penalty, min_segment_length=2)
        detector.fit(values[:50]).predict(values[:50])  # Compiles.
        found = benchmark(lambda: detector.fit(values).predict(values))
    else:
        found = benchmark(ours)

    def criterion(changepoints):
        parts = np.split(values, changepoints)
        return sum(len(part) * np.log(max(part.var(), 1e-16)) + penalty for part in parts)

    # The peers can miss the optimum by a little.
    assert 0 <= criterion(found) - criterion(ours()) < 1e-3 * n


@pytest.mark.parametrize("tool", ["minpen", "R changepoint"])
def test_poisson(benchmark, r_job, tool, tmp_path):
    benchmark.group = "poisson penalty, n=100000, 20 changes"
    counts, penalty = simulate_counts(100_000, 20), 2 * np.log(100_000)

    def ours():
        return list(minpen.segment(counts, loss="poisson", penalty=penalty, min_size=2).changepoints)

    if tool == "minpen":
        benchmark(ours)
    else:
        assert run_changepoint(benchmark, r_job, tmp_path, counts, "Poisson", penalty) == ours()


@pytest.mark.parametrize("tool", ["skchange FPOP", "minpen poisson", "minpen negative-binomial"])
@pytest.mark.parametrize("n_changes", [0, 20, 5000])
def test_automatic_counts(benchmark, tool, n_changes):
    benchmark.group = f"long counts, n=1000000, {n_changes} changes"
    counts = simulate_counts(10**6, n_changes)
    if tool.startswith("minpen"):
        benchmark(minpen.segment, counts, loss=tool.split()[1])
    else:
        run_fpop(benchmark, 2 * np.sqrt(counts)[:, None])
