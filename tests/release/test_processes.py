import sys

import pytest

JOBS = """
import numpy as np
import minpen

rng = np.random.default_rng(0)
level = np.repeat([1.0, 4, 2, 6], 200)
y, counts, X = rng.normal(level), rng.poisson(level), rng.normal(size=(100, 8))
long, groups = np.tile(y, 200), np.arange(160_000) // 8000
jobs = [
    lambda: minpen.segment(y).fitted,
    lambda: minpen.segment(long, groups=groups, penalty=20, workers=2).starts,
    lambda: minpen.segment(counts, loss="poisson").starts,
    lambda: minpen.segment(counts, loss="negative-binomial").starts,
    lambda: minpen.segment(y, loss="mean-variance").starts,
    lambda: minpen.segment(y, loss="kernel").starts,
    lambda: minpen.segment_path(y, 30).costs,
    lambda: minpen.histogram(y).edges,
    lambda: minpen.histogram(y, bins="irregular").edges,
    lambda: minpen.select_variables(X, 3 * X[:, 0] + y[:100]).coef,
]

def answer(k):
    return jobs[k % len(jobs)]().tolist()
"""


def test_many_threads_give_the_serial_answers(python):
    # The threads go first, so that they also race to import and to fill caches.
    program = """
import sys
from concurrent.futures import ThreadPoolExecutor

sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(16) as pool:
    together = list(pool.map(answer, range(8 * len(jobs))))
print(together == 8 * [answer(k) for k in range(len(jobs))])
"""
    assert python(JOBS + program) == "True"


@pytest.mark.skipif(sys.platform != "linux", reason="macOS's own libraries do not survive a fork")
def test_a_fork_after_use_gives_the_same_answers(python):
    program = """
import multiprocessing

before = [answer(k) for k in range(len(jobs))]
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(answer, range(len(jobs))) == before)
"""
    assert python(JOBS + program) == "True"


FORKED = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
import polars as pl
from minpen.genomics import CohortError, segment_bins

table = pl.DataFrame({"chrom": "1", "pos": range(1, 100_001)}).with_columns(log2=pl.col("pos") // 60_000)
table.sort("log2").write_csv("a"), table.write_csv("b")
pool = ProcessPoolExecutor(2, multiprocessing.get_context("fork"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="macOS's own libraries do not survive a fork")
@pytest.mark.parametrize("sources", ["['a', 'b']", "[table, table]", "table", "table.select('log2')"])
def test_a_pool_that_forks_works_after_polars_has(python, sources):
    program = f"print(segment_bins({sources}, workers=pool).equals(segment_bins({sources})))"
    assert python(FORKED + program, timeout=30) == "True"


@pytest.mark.skipif(sys.platform != "linux", reason="macOS's own libraries do not survive a fork")
def test_reading_in_a_fork_made_after_polars_was_used_is_refused(python):
    program = (
        "import minpen._files.source as s; s.PATIENCE = 1; print(pool.submit(segment_bins, 'b').exception())"
    )
    assert "forked after polars had been used" in python(FORKED + program, timeout=30)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
@pytest.mark.parametrize(
    "call",
    [
        "segment(y).starts",
        "segment(y, penalty=0.1).starts",
        "segment(y, penalty=1, groups=groups, workers=2).starts",
        "segment(y.reshape(-1, 2), penalty=14).starts",
        "segment(y, loss='linear', penalty=12).starts",
        "segment_path(y[:4000], 2000).costs",
        "segment_path(y[:2000], 1000, loss='kernel').costs",
        "segment_path(y[:2000], 300, loss='mean-variance').costs",
    ],
)
def test_a_memory_cap_gives_memory_error_or_the_right_answer(python, call):
    program = f"""
        import resource
        from pathlib import Path
        import numpy as np
        from minpen import segment, segment_path

        y, groups = np.random.default_rng(0).normal(size=300_000), np.arange(300_000) > 0
        segment(y[:1000])
        limits = resource.getrlimit(resource.RLIMIT_AS)
        for spare in 2 ** np.arange(19, 32, 0.5):
            used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + int(spare), limits[1]))
            try:
                capped = {call}
                break
            except MemoryError:
                print("MemoryError")
            finally:
                resource.setrlimit(resource.RLIMIT_AS, limits)
        print(np.array_equal(capped, {call}))
    """
    *failures, same = python(program).split()
    assert failures
    assert same == "True"
