"""Intervals of means, short events and zoomed plots. All samples are simulated."""

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

from minpen.genomics import segment_bins, segment_genome


@pytest.mark.parametrize("memory", [0, 0.5, 0.8])
@pytest.mark.parametrize("length", [100, 1000])
def test_intervals_cover_the_mean_in_correlated_noise(memory, length):
    covered = []
    for seed in range(max(20, length // 40)):
        noise = lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=20_000))
        at = np.arange(20_000)
        segments = segment_bins(
            pl.DataFrame({"chrom": at // length, "pos": at + 1, "log2": noise}), n_segments=20_000 // length
        )
        covered += ((segments["ci_lo"] < 0) & (segments["ci_hi"] > 0)).to_list()
    assert 0.92 <= np.mean(covered) <= 0.985


@pytest.fixture
def panel():
    start = np.cumsum(np.where(np.arange(400) % 20, 300, 10**6))
    log2 = np.random.default_rng(0).normal(0, 0.1, 400)
    log2[[45, 130, 131, 300]] += [-1, 1.5, 1.5, 0.8]
    return pl.DataFrame(
        {
            "chrom": "chr1",
            "start": start,
            "end": start + 200,
            "gene": [f"G{k // 20}" for k in range(400)],
            "log2": log2,
        }
    )


def test_short_events_are_listed_with_their_genes_strongest_first(command, panel):
    panel.write_csv("a.csv")
    assert command("a.csv", "--outliers", "o.csv").status == 0
    events = pl.read_csv("o.csv")
    assert events["gene", "bins", "start"].rows() == [
        (f"G{k // 20}", n, panel["start"][k]) for k, n in [(130, 2), (45, 1), (300, 1)]
    ]
    assert events["score"].to_list() == pytest.approx([21, -10, 8], rel=0.3)
    panel.with_columns(log2=np.random.default_rng(1).normal(size=400)).write_csv("none.csv")
    assert command("none.csv", "--outliers", "-", "-o", "x.seg").out.count("\n") == 1


def test_a_panel_is_drawn_by_bin_and_can_be_zoomed(panel):
    genome = segment_genome(panel)
    for region, limits, gene in (None, (0, 400), "G19"), ("g2", (25, 75), "G2"):
        ax = genome.plot(region=region).axes[0]
        assert (ax.get_xlim(), gene in [text.get_text() for text in ax.texts]) == (limits, True)
    assert genome.plot(region="1:1,000,001-1,003,000").axes[0].get_xlim() == (10**6, 1_002_900)
    with pytest.raises(ValueError, match="no bin lies in 'TP53'"):
        genome.plot(region="TP53")
    plt.close("all")
