import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from minpen.genomics import CohortError, segment_bins


@pytest.fixture
def files(bins, command):
    names = [f"s{number}.cnr" for number in range(6)]
    for number, name in enumerate(names):
        bins.with_columns(log2=np.roll(bins["log2"], 10 * number)).write_csv(name, separator="\t")
    return names


def test_the_result_does_not_depend_on_the_workers(files):
    expected = pl.concat(segment_bins(name) for name in files)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for workers in (1, 3, pool):
            assert segment_bins(files, workers=workers).equals(expected)
        assert segment_bins(files[0], workers=pool).equals(segment_bins(files[0], workers=2))


def test_one_file_for_all_or_one_each(command, files):
    assert command(*files, "-o", "all.seg", "-p", 2).status == 0
    assert command(*files, "-o", "each/{sample}.seg", "--report", "each/{sample}.json").status == 0
    each = pl.concat(pl.read_csv(f"each/s{number}.seg", separator="\t") for number in range(6))
    assert pl.read_csv("all.seg", separator="\t").equals(each)
    assert json.loads(Path("each/s4.json").read_text())["samples"][0]["sample"] == "s4"


def test_bad_samples_are_named_and_the_others_kept(command, files):
    Path("s1.cnr").write_text("nonsense")
    Path("other").mkdir()
    Path("s2.cnr").rename("other/s0.cnr")
    run = command(*files, "other/s0.cnr", "-o", "all.seg", "--report", "r.json", "-p", 2)
    assert run.status == 1
    assert [line.split(": ")[2] for line in run.err.splitlines()] == ["s1.cnr", "s2.cnr", "other/s0.cnr"]
    assert set(pl.read_csv("all.seg", separator="\t")["ID"]) == {"s0", "s3", "s4", "s5"}
    assert len(json.loads(Path("r.json").read_text())["failures"]) == 3

    with pytest.raises(CohortError, match=r"s1\.cnr: .*; s2\.cnr: No such file") as caught:
        segment_bins(files)
    assert caught.value.segments["sample"].n_unique() == 4


def test_a_bad_column_fails_only_its_sample(command, bins):
    wrong = pl.col("log2").cast(pl.String).replace(str(bins["log2"][7]), "oops")
    bins.select("chromosome", "start", "end", feature=pl.lit("f"), a=wrong, b="log2").write_csv("x.igv")
    run = command("x.igv", "-o", "{sample}.bed")
    assert (run.status, "x.igv, sample a: line " in run.err) == (1, True)
    assert [path.name for path in Path().glob("*.bed")] == ["b.bed"]


def test_a_task_that_the_executor_loses_fails_alone(files):
    class Losing(Executor):
        def submit(self, function, task):
            future = Future()
            if task[0] == "s3.cnr":
                future.set_exception(RuntimeError("the worker died"))
            else:
                future.set_result(function(task))
            return future

    with pytest.raises(CohortError, match=r"^s3\.cnr: RuntimeError: the worker died$") as caught:
        segment_bins(files, workers=Losing())
    assert caught.value.segments["sample"].n_unique() == 5


def test_tasks_that_shared_a_dying_worker_are_run_again(files):
    class Blaming(Executor):
        """As Dask does, it fails the tasks that were waiting beside the one that kills."""

        def __init__(self):
            self.tried = set()

        def submit(self, function, task):
            future, is_neighbour = Future(), task[0] in {"s1.cnr", "s4.cnr"} - self.tried
            self.tried.add(task[0])
            if is_neighbour or task[0] == "s3.cnr":
                future.set_exception(RuntimeError("killed"))
            else:
                future.set_result(function(task))
            return future

    with pytest.raises(CohortError, match=r"^s3\.cnr: RuntimeError: killed$") as caught:
        segment_bins(files, workers=Blaming())
    assert caught.value.segments.equals(segment_bins([*files[:3], *files[4:]]))


@pytest.mark.slow
def test_a_sample_that_kills_every_dask_worker_fails_alone(command, files):
    from distributed import Client, LocalCluster

    plugin = """
import os, minpen._pipeline as p
p.read_table = lambda path, _, read=p.read_table: os._exit(1) if "s1.cnr" in path else read(path, _)
"""
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, preload=[plugin], **where) as cluster,
        Client(cluster),
    ):
        run = command(*files, "--scheduler", cluster.scheduler_address)
    assert "minpen: error: s1.cnr: its worker died" in run.err
    assert (run.status, run.out) == (1, command(files[0], *files[2:]).out), run.err


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the workers are threads")
def test_a_sample_that_kills_its_process_fails_alone(command, files):
    code = """
import os, minpen._cli as cli, minpen._pipeline as pipeline
read = pipeline.read_table
pipeline.read_table = lambda path, *more: os._exit(1) if path.endswith("s2.cnr") else read(path, *more)
cli.run()
"""
    done = subprocess.run(
        [sys.executable, "-c", code, "segment", *files, "-p", "2"], capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (
        1,
        "minpen: error: s2.cnr: its worker died, perhaps for lack of memory\n",
    )
    assert done.stdout == command(*files[:2], *files[3:]).out


def test_sample_names_cannot_leave_the_folder_or_collide(command, bins):
    pl.concat(bins.with_columns(sample=pl.lit(name)) for name in ("../a", ".._a")).write_csv("long.csv")
    run = command("long.csv", "-o", "out/{sample}.bed")
    assert (run.status, "would be overwritten" in run.err) == (1, True)
    assert [str(path) for path in Path().rglob("*.bed")] == ["out/_._a.bed"]


def test_a_terminal_gets_a_progress_bar(command, files, monkeypatch):
    assert command(*files).err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "6/6" in command(*files).err


@pytest.mark.slow
def test_dask_survives_a_killed_worker(command, files):
    from distributed import Client, LocalCluster

    def reading_workers(client):
        def pid_if_reading():
            frames = sys._current_frames().values()
            return any(frame.f_code.co_name == "read_blocks" for frame in frames) and os.getpid()

        time.sleep(0.05)
        return set(client.run(pid_if_reading).values()) - {False}

    expected = command(*files).out
    content = Path("s3.cnr").read_bytes()
    Path("s3.cnr").unlink()
    os.mkfifo("s3.cnr")  # Holds its worker in the middle of the cohort.
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor() as background,
    ):
        run = background.submit(command, *files, "--scheduler", cluster.scheduler_address)
        with open("s3.cnr", "wb"):  # Returns once a worker has the other end.
            Path("whole").write_bytes(content)
            Path("whole").replace("s3.cnr")
            time.sleep(0.5)
            [pid] = set.intersection(*(reading_workers(client) for _ in range(10)))
            os.kill(pid, signal.SIGKILL)
            result = run.result(timeout=120)
    assert (result.status, result.out) == (0, expected)
