import os
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import minpen

SERIES = np.repeat([0, 3], [60, 40]) + np.random.default_rng(0).normal(0, 0.2, 100)
COMMAND = [sys.executable, "-m", "minpen", "segment"]
EXAMPLE = Path(__file__).parents[2] / "examples" / "simulate_genome.py"


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        ([], {}),
        (["--noise", "iid", "--factor", 0.8], {"noise": "iid", "factor": 0.8}),
        (["--penalty", 0.1, "--min-size", 4], {"penalty": 0.1, "min_size": 4}),
        (["--n-segments", 5], {"n_segments": 5}),
        (["--loss", "kernel"], {"loss": "kernel"}),
    ],
)
def test_a_column_of_numbers_gives_what_the_library_gives(command, options, keywords):
    y = np.where(np.isin(np.arange(100), [0, 30, 59, 99]), np.nan, SERIES)
    np.savetxt("y.txt", y)
    table, fit = command("y.txt", *options).table, minpen.segment(y, **keywords)
    assert table.columns == ["start", "end", "points", "mean"]
    assert np.allclose(table.to_numpy().T, [fit.starts, fit.ends, fit.counts, fit.means], rtol=1e-12)


def test_a_csv_column_without_coordinates(command):
    table = pl.DataFrame({"day": [f"d{i}" for i in range(100)], "flow": SERIES})
    table.write_csv("one.csv")
    table.with_columns(gauge=np.arange(100)).write_csv("two.csv")
    assert command("one.csv", "--plot", "p.png").table["start"].to_list() == [0, 60]
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "'flow', 'gauge'; name it, or '*' for all, with --column" in command("two.csv").err
    assert "--column chromosome=NAME" in command("one.csv", "-o", "o.seg").err
    table.select("flow").write_csv("flow.csv")
    assert command("flow.csv", "--format", "seg").table.row(1)[:4] == ("flow", "series", 61, 100)
    assert command("two.csv", "--column", "Flow").out == command("one.csv").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "out.xyz"], "end the name with one of"),
        (["-o", "./a.bed"], "would be overwritten"),
        (["-o", "x.seg", "--report", "x.seg"], "different paths"),
        (["--plot", "p.xyz"], "cannot be saved as .xyz"),
        (["--factor", "-1"], "--factor"),
        (["--workers", "0"], "--workers"),
        (["--penalty", "1", "--n-segments", "2"], "at most one of"),
        (["--factor", "2", "--penalty", "1"], "at most one of"),
        (["--factor", "3", "--n-segments", "2"], "at most one of"),
        (["--loss", "l2"], "invalid choice"),
        (["--zoom", "chr1"], "needs --plot"),
        (["b.bed", "-o", "all.cns"], "holds one sample"),
        (["b.bed", "--plot", "p.png", "--zoom", "chr1"], "{sample}"),
        (["b.bed", "--sample", "s"], "several files"),
    ],
)
def test_usage_errors(command, arguments, message):
    Path("a.bed").write_text("chr1\t0\t5\t1\n")
    run = command("a.bed", *arguments)
    assert (run.status, run.err.count("\n"), message in run.err) == (2, 1, True)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.bed", "chr1\t0\t5\t1\n")]


def test_a_closed_pipe_is_quiet(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "-"], input=b"1\nNA\n2\n", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_run_leaves_nothing(tmp_path, number, status):
    source = tmp_path / "in.cnr"
    os.mkfifo(source)
    with (
        subprocess.Popen([*COMMAND, source, "-o", tmp_path / "out.seg"], stderr=subprocess.PIPE) as process,
        open(source, "wb"),
    ):
        time.sleep(0.2)  # Until it waits for input.
        process.send_signal(number)
        process.wait(timeout=20)
        assert (process.stderr.read(), process.wait()) == (b"", status)
    assert list(tmp_path.iterdir()) == [source]


def test_worker_processes_give_the_same_and_stop_with_the_command(command, bins):
    for name in "abc":
        bins.write_csv(name)
    done = subprocess.run([*COMMAND, *"abc", "-p", "2"], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == (command(*"abc").out, "")

    os.mkfifo("stuck")
    for number, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        with (
            subprocess.Popen([*COMMAND, "a", "stuck", "-p", "2"], stderr=subprocess.PIPE) as process,
            open("stuck", "wb"),
        ):
            process.send_signal(number)
            # The pipe ends only when the workers have gone too.
            assert (process.communicate(timeout=20)[1], process.returncode) == (b"", status)


def test_the_command_loads_nothing_heavy(bins, tmp_path):
    bins.write_csv(tmp_path / "s.csv")
    code = "import sys, minpen._cli as c; c.main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", code, "segment", tmp_path / "s.csv"], capture_output=True, text=True
    )
    assert done.stdout.count("\n") == 4
    assert not {"scipy", "matplotlib", "pandas", "pyarrow", "tqdm"} & set(done.stderr.split())


@pytest.mark.slow
def test_the_snakemake_workflow(tmp_path):
    pytest.importorskip("snakemake")
    workflow = [
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        EXAMPLE.with_name("Snakefile"),
        "-d",
        tmp_path,
        "-c",
        "2",
    ]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(workflow, check=True, env=os.environ | {"PATH": path})
    assert pl.read_csv(tmp_path / "results" / "cohort.seg", separator="\t")["ID"].n_unique() == 6
    assert len(list(tmp_path.glob("results/*.cns"))) == 6


def test_the_example_genome_is_recovered(command):
    genome = runpy.run_path(EXAMPLE)["simulate"]()
    genome.drop("truth").write_csv("s.cnr", separator="\t")
    fitted = genome.join_asof(command("s.cnr").table, on="start", by="chromosome", check_sortedness=False)
    assert ((fitted["mean"] - fitted["truth"]).abs() < 0.15).mean() > 0.99
