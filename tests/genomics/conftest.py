import io
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from minpen._cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return pl.read_csv(io.StringIO(self.out), separator="\t", schema_overrides={"chromosome": pl.String})


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `minpen segment` in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Run(main(["segment", *map(str, arguments)]), *capsys.readouterr())

    return run


@pytest.fixture
def bins():
    """Simulated: two chromosomes of 200 bins of 1 kb. The first steps from 0 to 1 at 120 kb."""
    start = np.tile(np.arange(200) * 1000, 2)
    level = np.repeat([0, 1, -1], [120, 80, 200])
    return pl.DataFrame(
        {
            "chromosome": np.repeat(["chr2", "chr10"], 200),
            "start": start,
            "end": start + 1000,
            "log2": (level + np.random.default_rng(1).normal(0, 0.05, 400)).round(3),
        }
    )


@pytest.fixture
def cnr(bins):
    gene = pl.when(pl.col("start") % 50_000 < 20_000).then(
        pl.format("{}.{}", "chromosome", pl.col("start") // 50_000)
    )
    return bins.select(
        "chromosome", "start", "end", gene.otherwise(pl.lit("Antitarget")).alias("gene"), "log2",
        depth=100 * 2 ** pl.col("log2"), weight=0.5 + pl.col("start") % 3000 / 8000,
    )  # fmt: skip
