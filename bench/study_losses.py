"""False alarms and F1 of each loss on simulated signals, beside the best fixed penalty in hindsight.

python bench/study_losses.py [--runs 100]
"""

import argparse

import numpy as np
from scipy.signal import lfilter
from signals import f1_score, random_changes

import minpen


def zigzag(rng, n_segments, low, high):
    """Levels whose neighbours differ by between `low` and `high`, and which stay near zero."""
    levels = [0.0]
    for step in rng.uniform(low, high, n_segments - 1):
        levels.append(levels[-1] + (step if rng.uniform(-high, high) > levels[-1] else -step))
    return np.array(levels)


def poisson(rate, low, high):
    return lambda rng, lengths: rng.poisson(
        rate * np.exp(zigzag(rng, len(lengths), low, high)).repeat(lengths)
    )


def negative_binomial(rate, dispersion, low, high):
    def draw(rng, lengths):
        means = rate * np.exp(zigzag(rng, len(lengths), low, high)).repeat(lengths)
        return rng.poisson(means * rng.gamma(1 / dispersion, dispersion, len(means)))

    return draw


def spread(rng, lengths):
    return rng.normal(0, np.exp(zigzag(rng, len(lengths), 0.6, 1.2)).repeat(lengths))


def channels(count, jump, correlation=0.0, missing=0.0):
    def draw(rng, lengths):
        n = sum(lengths)
        means = np.cumsum(rng.normal(0, jump / count**0.5, (len(lengths), count)), axis=0).repeat(
            lengths, axis=0
        )
        noise = (1 - correlation) ** 0.5 * rng.normal(size=(n, count)) + correlation**0.5 * rng.normal(
            size=(n, 1)
        )
        return np.where(rng.random((n, count)) < missing, np.nan, means + noise)

    return draw


def distributions(rng, lengths):
    """Neighbouring segments have one mean and one variance, but another shape."""
    draws = [
        lambda n: rng.normal(size=n),
        lambda n: 0.97 * rng.choice([-1, 1], n) + 0.24 * rng.normal(size=n),
        lambda n: (rng.gamma(0.25, size=n) - 0.25) * 2,
    ]
    kinds = np.cumsum(rng.integers(1, 3, len(lengths))) % 3
    return np.concatenate([draws[kind](length) for kind, length in zip(kinds, lengths, strict=True)])


def lines(count, memory=0.0, season=0.0):
    """At each change the slope turns and the level jumps. `memory` is the noise's autocorrelation."""

    def draw(rng, lengths):
        n, size = sum(lengths), len(lengths)
        slopes = 0.01 + zigzag(rng, size, 0.01, 0.03).repeat(lengths)
        trend = slopes.cumsum() + zigzag(rng, size, 2, 5).repeat(lengths)
        noise = lfilter([(1 - memory**2) ** 0.5], [1, -memory], rng.normal(size=(n, count)), axis=0)
        return (trend / count**0.5 + season * np.sin(np.arange(n) * np.pi / 6))[:, None] + noise

    return draw


def spreads(count):
    return lambda rng, lengths: (
        rng.normal(size=(sum(lengths), count))
        * np.exp(zigzag(rng, len(lengths), 1, 2).repeat(lengths)[:, None] / count**0.5)
    )


SETTINGS = {
    "Poisson, rate 0.3": ("poisson", poisson(0.3, 1.2, 2)),
    "Poisson, rate 30": ("poisson", poisson(30, 0.15, 0.3)),
    "negative binomial, rate 3": ("negative-binomial", negative_binomial(3, 0.5, 0.8, 1.4)),
    "negative binomial, rate 100": ("negative-binomial", negative_binomial(100, 0.1, 0.3, 0.6)),
    "variance": ("mean-variance", spread),
    "3 channels": ("gaussian", channels(3, 1.5)),
    "30 channels": ("gaussian", channels(30, 1.5)),
    "10 channels, 20% missing": ("gaussian", channels(10, 1.5, missing=0.2)),
    "10 correlated channels": ("gaussian", channels(10, 2, correlation=0.5)),
    "kernel, shapes": ("kernel", distributions),
    "kernel, 5 channels": ("kernel", channels(5, 1.5)),
    "variance, 30 channels": ("mean-variance", spreads(30)),
    "lines": ("linear", lines(1)),
    "lines, 5 channels": ("linear", lines(5)),
    "lines, with a season": ("linear", lines(1, season=3)),
    "lines, autocorrelation 0.6": ("linear", lines(1, memory=0.6)),
}


def study(loss, draw, runs, rng):
    alarms = [
        np.mean([minpen.segment(draw(rng, [n]), loss=loss).n_segments > 1 for _ in range(4 * runs)])
        for n in (100, 1000)
    ]
    truth = [random_changes(rng, 1000, 5, gap=40) for _ in range(runs)]
    signals = [draw(rng, np.diff([0, *at, 1000])) for at in truth]

    def score(**options):
        return f1_score([minpen.segment(y, loss=loss, **options).changepoints for y in signals], truth, 10)

    penalties = np.geomspace(0.5, 10, 25) if loss == "kernel" else np.geomspace(8, 300, 25)
    return *alarms, score(), max(score(penalty=penalty) for penalty in penalties)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    print("| Signal | Flat, n = 100 | Flat, n = 1,000 | F1 | Best fixed penalty |\n|---|---|---|---|---|")
    for seed, (name, (loss, draw)) in enumerate(SETTINGS.items()):
        short, long, ours, best = study(loss, draw, runs, np.random.default_rng(seed))
        print(f"| {name} | {short:.1%} | {long:.1%} | {ours:.3f} | {best:.3f} |", flush=True)


if __name__ == "__main__":
    main()
