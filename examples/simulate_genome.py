"""Simulates a tumour's copy-number profile as a CNVkit .cnr file.

Usage: python examples/simulate_genome.py OUT.cnr [N_BINS [SEED]]
"""

import sys

import numpy as np
import polars as pl

# Roughly human: each chromosome's length and the start of its 3 Mb centromere, in Mb.
NAMES = [f"chr{name}" for name in [*range(1, 23), "X"]]
LENGTHS = [249, 242, 198, 190, 182, 171, 159, 145, 138, 134, 135, 133]
LENGTHS += [114, 107, 102, 90, 83, 80, 59, 64, 47, 51, 156]
CENTROMERES = [122, 92, 90, 49, 47, 58, 58, 44, 43, 39, 51, 35, 16, 16, 17, 36, 23, 16, 24, 26, 11, 13, 58]
PURITY = 0.7


def simulate(n_bins=20_000, seed=0):
    """The bins, with each one's true log2 ratio in the column `truth`."""
    rng = np.random.default_rng(seed)
    width = int((sum(LENGTHS) - 3 * len(NAMES)) * 1e6 / n_bins)
    return pl.concat(
        _chromosome(rng, width, *facts) for facts in zip(NAMES, LENGTHS, CENTROMERES, strict=True)
    )


def _chromosome(rng, width, name, length, centromere):
    start = np.arange(0, length * 10**6 - width, width)
    start = start[(start + width <= centromere * 1e6) | (start >= (centromere + 3) * 1e6)]
    n = len(start)
    copies = np.full(n, 2)
    for _ in range(rng.poisson(1.2)):  # Broad gains and losses.
        low, high = np.sort(rng.uniform(-0.2, 1.2, 2)) * length * 1e6
        copies[(low <= start) & (start < high)] = rng.choice([1, 3, 4], p=[0.45, 0.4, 0.15])
    for at in rng.choice(start, rng.poisson(0.4)):  # Focal amplifications and deletions.
        copies[(at <= start) & (start < at + rng.uniform(1e6, 3e6))] = rng.choice([0, 6, 8])
    truth = np.log2(PURITY * copies / 2 + 1 - PURITY)

    weight = rng.uniform(0.4, 1, n)
    log2 = truth + rng.normal(0, 0.15, n) / np.sqrt(weight)
    wild = rng.random(n) < 0.001
    log2[wild] += rng.choice([-1, 1], wild.sum()) * rng.uniform(1.2, 2, wild.sum())
    gene = pl.format("G{}-{}", pl.lit(name[3:]), pl.col("start") // 600_000)
    return pl.DataFrame({"start": start}).select(
        chromosome=pl.lit(name),
        start="start",
        end=pl.col("start") + width,
        gene=pl.when(pl.col("start") // 600_000 % 4 == 0).then(gene).otherwise(pl.lit("Antitarget")),
        log2=log2.round(5),
        depth=(100 * 2**log2).round(3),
        weight=weight.round(5),
        truth=truth,
    )


if __name__ == "__main__":
    simulate(*map(int, sys.argv[2:])).drop("truth").write_csv(sys.argv[1], separator="\t")
