"""The default method on simulated signals: errors beside the peers, false alarms, and intervals.

python bench/study_segment.py [--runs 100]

The peers run as their manuals suggest. ruptures and skchange get the signal in units of its noise, from
the median step between neighbours, and the penalty 2 log n. DNAcopy is used if R has it.
"""

import argparse
import shutil
import subprocess
from functools import partial

import numpy as np
import ruptures
from signals import f1_score, step_signal
from skchange.detectors import FPOP
from suites import autoregressive

import minpen

DNACOPY = """
suppressMessages(library(DNAcopy)); set.seed(1)
for (line in strsplit(readLines(file("stdin")), " ")) {
  y <- as.numeric(line)
  x <- smooth.CNA(CNA(y, rep(1, length(y)), seq_along(y), presorted = TRUE))
  cat(head(segment(x, verbose = 0)$output$loc.end, -1), "\\n")
}
"""


NOISES = {
    "Gaussian": lambda rng, n: rng.normal(size=n),
    "Student's t, 4 degrees": lambda rng, n: rng.standard_t(4, n) / 2**0.5,
    "1% gross outliers": lambda rng, n: rng.normal(size=n) + (rng.random(n) < 0.01) * rng.normal(0, 30, n),
    "autoregressive, 0.4": lambda rng, n: autoregressive(rng, n, 0.4),
    "slow waves": lambda rng, n: rng.normal(size=n) + 0.4 * autoregressive(rng, n, 0.98),
    "rounded": lambda rng, n: np.round(rng.normal(size=n) / 2) * 2,
}
WANDERING = {
    "trend": lambda rng, n: np.linspace(0, 15, n) + rng.normal(size=n),
    "season": lambda rng, n: 2 * np.sin(np.arange(n) * np.pi / 6) + rng.normal(size=n),
    "random walk": lambda rng, n: np.cumsum(rng.normal(size=n)),
}


def with_steps(noise, n, count, low, high):
    def draw(rng):
        levels, at = step_signal(rng, n, count, low, high)
        return levels + noise(rng, n), at

    return draw


def read_depth(rng):
    _, at = step_signal(rng, 2000, 8)
    copies = 1 + np.cumsum(rng.integers(1, 6, 9)) % 6
    return rng.poisson(15 * copies.repeat(np.diff([0, *at, 2000]))).astype(float), at


SETTINGS = {
    **{f"8 changes in 2,000; {name}": with_steps(noise, 2000, 8, 1.5, 3) for name, noise in NOISES.items()},
    "2 changes in 60": with_steps(NOISES["Gaussian"], 60, 2, 2, 4),
    "200 changes in 2,400": with_steps(NOISES["Gaussian"], 2400, 200, 3, 5),
    "8 changes in 2,000; read depth": read_depth,
    **{f"1 change in 200; {name}": with_steps(noise, 200, 1, 8, 12) for name, noise in WANDERING.items()},
}


def standardised(y):
    steps = np.abs(np.diff(y))
    return y[:, None] / (np.median(steps) / 0.954 or steps.std())


def dnacopy(signals):
    text = "\n".join(" ".join(map(str, y)) for y in signals) + "\n"
    done = subprocess.run(["Rscript", "-e", DNACOPY], input=text, capture_output=True, text=True, check=True)
    return [np.array(line.split(), float) for line in done.stdout.splitlines()]


def each(method):
    return lambda signals: [np.asarray(method(y, 2 * np.log(len(y)))) for y in signals]


METHODS = {
    "minpen": each(lambda y, _: minpen.segment(y).changepoints),
    'minpen, `noise="iid"`': each(lambda y, _: minpen.segment(y, noise="iid").changepoints),
    "ruptures": each(lambda y, penalty: ruptures.KernelCPD().fit(standardised(y)).predict(pen=penalty)[:-1]),
    "skchange": each(lambda y, penalty: FPOP(penalty=penalty).fit_predict(standardised(y))),
}


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def errors(rng, runs):
    heading("100 (1 − F1), within 5 points", *METHODS)
    for name, draw in SETTINGS.items():
        signals, truth = zip(*(draw(rng) for _ in range(runs)), strict=True)
        row(name, *(f"{100 - 100 * f1_score(method(signals), truth, 5):.1f}" for method in METHODS.values()))


def false_alarms(rng, runs):
    heading("% given a change, n = 200 and 2,000", *METHODS)
    for name, noise in (NOISES | WANDERING).items():
        signals = [noise(rng, n) for n in (200, 2000) for _ in range(runs // 2)]
        row(
            name,
            *(f"{100 * np.mean([len(at) > 0 for at in method(signals)]):.0f}" for method in METHODS.values()),
        )


def gaussian_noise(rng, runs):
    sizes = (30, 50, 100, 1000, 10_000)
    heading("Gaussian noise, %", *(f"n = {n:,}" for n in sizes))
    flat = [[rng.normal(size=n) for _ in range(20 * runs)] for n in sizes]
    for noise in ("iid", "auto"):
        rates = [
            np.mean([minpen.segment(y, noise=noise).n_segments > 1 for y in signals]) for signals in flat
        ]
        row(f'Flat signals given a change, `noise="{noise}"`', *(f"{100 * rate:.1f}" for rate in rates))

    def agree(y):
        return np.array_equal(minpen.segment(y).changepoints, minpen.segment(y, noise="iid").changepoints)

    stepped = [[y + step_signal(rng, len(y), 2, 2, 4)[0] for y in signals[: 5 * runs]] for signals in flat]
    row(
        "Two changes: both give the same answer",
        *(f"{100 * np.mean(list(map(agree, s))):.1f}" for s in stepped),
    )


def short_series(rng, runs):
    sizes = (50, 100, 300, 1000)
    heading("% given a change", *(f"n = {n:,}" for n in sizes))
    kinds = {"autoregressive, 0.6": partial(autoregressive, memory=0.6)} | WANDERING
    for name, noise in kinds.items():
        rates = [
            np.mean([minpen.segment(noise(rng, n)).n_segments > 1 for _ in range(4 * runs)]) for n in sizes
        ]
        row(name, *(f"{100 * rate:.0f}" for rate in rates))


def added(noise):
    return lambda rng, levels: levels + noise(rng, len(levels))


SHIFTED = {
    **{name: added(NOISES[name]) for name in ("Gaussian", "Student's t, 4 degrees", "slow waves")},
    **{f"autoregressive, {m}": added(partial(autoregressive, memory=m)) for m in (0.4, 0.8)},
    "rounded to 4 noise units": lambda rng, levels: np.round((levels + rng.normal(size=len(levels))) / 4),
    "counts, from a rate of 0.1": lambda rng, levels: rng.poisson((0.1**0.5 + levels / 4) ** 2),
}


def coverage(rng, runs):
    jumps = (1, 1.5, 2, 3, 5)
    heading("Coverage of 95% intervals (median width), n = 2,000", *(f"Jump {jump}" for jump in jumps))
    for name, draw in SHIFTED.items():
        cells = []
        for jump in jumps:
            found = []
            for at in rng.integers(600, 1400, 10 * runs):
                fit = minpen.segment(draw(rng, jump * (np.arange(2000) >= at)))
                if len(fit.changepoints):
                    first, last = fit.intervals[np.abs(fit.changepoints - at).argmin()]
                    found.append((first <= at <= last, last - first + 1))
            covered, widths = np.array(found).T
            cells.append(f"{100 * covered.mean():.1f} ({np.median(widths):.0f})")
        row(name, *cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    probe = ["Rscript", "-e", "library(DNAcopy)"]
    if shutil.which("Rscript") and subprocess.run(probe, capture_output=True).returncode == 0:
        METHODS["DNAcopy"] = dnacopy
    for seed, part in enumerate((errors, false_alarms, gaussian_noise, coverage, short_series)):
        part(np.random.default_rng(seed), runs)


if __name__ == "__main__":
    main()
