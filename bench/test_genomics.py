"""Whole processes, on simulated genomes. Each result's extra_info has the peak memory.

BINS=30000000 adds that size to the large genomes. CNVkit is found as cnvkit.py on PATH, or in CNVKIT.
"""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from memory import peak_mb

SIMULATE = [sys.executable, Path(__file__).parents[1] / "examples" / "simulate_genome.py"]
MINPEN = [sys.executable, "-m", "minpen", "segment", "--quiet"]
CNVKIT = os.environ.get("CNVKIT") or shutil.which("cnvkit.py")
SIZES = sorted({3_000_000, int(os.environ.get("BINS", 3_000_000))})


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genomes")

    def simulate(n_bins, *, seed=0, compress=False):
        plain = folder / f"genome-{n_bins}-{seed}.cnr"
        path = plain.with_suffix(".cnr.gz") if compress else plain
        if not path.exists():
            subprocess.run([*SIMULATE, plain, str(n_bins), str(seed)], check=True)
            if compress:
                subprocess.run(["gzip", plain], check=True)
        return path

    return simulate


def measure(benchmark, command, rounds=3):
    benchmark.extra_info["peak_mb"] = peak_mb(command)
    benchmark.pedantic(subprocess.run, (command,), {"check": True}, rounds=rounds)


@pytest.mark.parametrize("tool", ["minpen", "cnvkit"])
def test_exome(benchmark, genome, tmp_path, tool):
    benchmark.group = ".cnr to .cns, 19,000 bins"
    if tool == "cnvkit" and not (CNVKIT and shutil.which("Rscript")):
        pytest.skip("needs CNVkit, and R with DNAcopy")
    command = MINPEN if tool == "minpen" else [CNVKIT, "segment", "-m", "cbs"]
    measure(benchmark, [*command, genome(19_000), "-o", tmp_path / "out.cns"])


@pytest.mark.parametrize("tool", ["minpen", "minpen with a plot", "polars, only reading"])
@pytest.mark.parametrize("n_bins", SIZES)
def test_whole_genome(benchmark, genome, tmp_path, n_bins, tool):
    benchmark.group = f".cnr.gz to .seg, {n_bins:,} bins"
    path = genome(n_bins, compress=True)
    command = [*MINPEN, path, "-o", tmp_path / "out.seg"]
    if tool == "minpen with a plot":
        command += ["--plot", tmp_path / "out.png"]
    elif tool != "minpen":
        command = [
            sys.executable,
            "-c",
            r"import sys, polars; polars.read_csv(sys.argv[1], separator='\t')",
            path,
        ]
    measure(benchmark, command)


@pytest.mark.parametrize(("tool", "workers"), [("minpen", "1"), ("minpen on two workers", "2")])
def test_cohort(benchmark, genome, tmp_path, tool, workers):
    benchmark.group = "200 samples of 19,000 bins to one .seg"
    paths = [shutil.copy(genome(19_000, seed=n % 10), tmp_path / f"s{n}.cnr") for n in range(200)]
    measure(benchmark, [*MINPEN, *paths, "-o", tmp_path / "out.seg", "--workers", workers])


@pytest.mark.parametrize(
    ("size", "options"), [(200, []), (200, ["--shared-noise"]), (2000, ["--shared-noise"])], ids=str
)
def test_shared_noise(benchmark, tmp_path, size, options):
    benchmark.group = "samples of 25,000 bins to one .seg"
    simulate, rng = runpy.run_path(SIMULATE[1])["simulate"], np.random.default_rng(0)
    genomes = [simulate(25_000, seed) for seed in range(20)]
    n_bins = genomes[0].height
    patterns = rng.normal(0, 0.07, (8, n_bins // 10 + 1)).repeat(10, axis=1)[:, :n_bins]
    paths = [tmp_path / f"s{n}.cnr" for n in range(size)]
    for n, path in enumerate(paths):
        noise = rng.normal(size=8) @ patterns + rng.normal(0, 0.15, n_bins)
        bins = genomes[n % 20].with_columns(log2=genomes[n % 20]["truth"] + noise).drop("truth")
        bins.write_csv(path, separator="\t", float_precision=5)
    measure(benchmark, [*MINPEN, *paths, "-o", tmp_path / "out.seg", *options], rounds=1)
    shutil.rmtree(tmp_path)


def test_joint_cells(benchmark, tmp_path):
    benchmark.group = "1,000 cells of 5,000 bins, jointly"
    rng, at = np.random.default_rng(0), np.arange(5000)
    clones = np.repeat(rng.choice([4, 8, 12], (4, 40), p=[0.15, 0.7, 0.15]), 125, axis=1)
    cells = {f"cell{n}": rng.poisson(clones[n % 4] * rng.uniform(0.5, 2)) for n in range(1000)}
    places = {"chromosome": at // 230 + 1, "start": at % 230 * 500_000, "end": (at % 230 + 1) * 500_000}
    pl.DataFrame(places | cells).write_csv(tmp_path / "cells.csv")
    measure(benchmark, [*MINPEN, tmp_path / "cells.csv", "--joint", "-o", tmp_path / "out.seg"], rounds=2)
