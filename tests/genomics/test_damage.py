"""Damaged input and failing output end in the right answer or in one line, with no file half written."""

import gzip
import os
import random
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from minpen._cli import main

ROWS = [(i, f"{(i >= 8) * 5 + i * 7 % 10 / 10:.1f}") for i in range(16)]
SEEDS = {
    "x.cnr": "chromosome\tstart\tend\tgene\tlog2\tdepth\tweight\n"
    + "".join(f"chr{i // 12}\t{i}00\t{i}99\tG\t{y}\t9\t1\n" for i, y in ROWS),
    "x.tsv": "@SQ\tSN:1\tLN:9999\n@RG\tID:a\tSM:s\nCONTIG\tSTART\tEND\tLOG2_COPY_RATIO\n"
    + "".join(f"1\t{i}01\t{i + 1}00\t{y}\n" for i, y in ROWS),
    "x.bedgraph": "track name=a\n" + "".join(f"chr1 {i * i} {(i + 1) ** 2} {y}\n" for i, y in ROWS),
    "x.wig": "fixedStep chrom=1 start=1 step=9 span=9\n1\n2\nvariableStep chrom=2\n"
    + "".join(f"{i + 1} {y}\n" for i, y in ROWS),
    "x.cn": "SNP\tChromosome\tPhysicalPosition\ta\tb\n" + "".join(f"r\t1\t{i}1\t{y}\t2\n" for i, y in ROWS),
    "dated.csv": "date,flow\n" + "".join(f"2024-01-{i + 10},{y}\n" for i, y in ROWS),
    "x.txt": "".join(f"{y}\n" for _, y in ROWS),
    "models.csv": "model,shape,contrast\n" + "".join(f"m{i},{i + 1},{99 / (i + 1) - i}\n" for i, _ in ROWS),
}
PIECES = [*'\t,;|" \n\r#-.0\0é', "", "NA", "inf", "1e999", "1e300", "9" * 30, "Total", "track", "1,5", "\n\n"]
SEGMENT = [sys.executable, "-m", "minpen", "segment"]


def damage(text, rng):
    parts = re.split(r"([\t ,\n=])", text)
    for _ in range(rng.randint(1, 4)):
        at = int(len(parts) * rng.random() ** 2)  # Mostly near the top, where the layout is decided.
        parts[at : at + rng.choice([0, 1, 1, 1, 9])] = [rng.choice(PIECES + parts[:20])]
    data = "".join(parts).encode()
    data = gzip.compress(data, mtime=0) if rng.random() < 0.1 else data
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.2 else data


@pytest.mark.filterwarnings("ignore::minpen.CalibrationWarning")
@pytest.mark.parametrize("rounds", [60, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("x.cnr", "segment --format cns"),
        ("x.tsv", "segment --format cr.seg"),
        ("x.bedgraph", "segment --scale depth"),
        ("x.wig", "segment"),
        ("x.cn", "segment --format seg"),
        ("dated.csv", "segment"),
        ("x.txt", "segment"),
        ("models.csv", "segment --joint"),
        ("models.csv", "calibrate"),
        ("dated.csv", "histogram"),
    ],
)
def test_damaged_files_give_an_answer_or_a_message(tmp_path, capsys, name, arguments, rounds):
    path, rng, statuses = tmp_path / name, random.Random(name + arguments), set()
    for _ in range(rounds):
        path.write_bytes(data := damage(SEEDS[name], rng))
        status = main([*arguments.split(), str(path)])
        out, err = capsys.readouterr()
        statuses.add(status)
        assert all(line.startswith("minpen: ") and name in line for line in err.splitlines()), (data, err)
        assert not re.search(r"(Error|Warning|Exception): ", err), (
            data,
            err,
        )  # As the unforeseen is reported.
        assert "minpen: error: " in err if status else out, (data, err)
    assert statuses == {0, 1}


@pytest.mark.parametrize("name", ["x.cnr", "x.bedgraph", "x.wig", "dated.csv", "x.txt"])
@pytest.mark.parametrize("cell", ["#DIV/0!", "about 3", "3 mm", "<0.1", "1.2.3", "?"])
def test_a_spoilt_value_is_never_passed_over(command, name, cell):
    for value in re.finditer(r"\d\.\d", SEEDS[name]):
        Path(name).write_text(value.string[: value.start()] + cell + value.string[value.end() :])
        run, line = command(name), value.string.count("\n", 0, value.start()) + 1
        assert (run.status, run.out, bool(re.search(rf"line {line}\b", run.err))) == (1, "", True), run


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("output", ["-", "/dev/full"])
def test_a_full_device_gets_one_line(output):
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [*SEGMENT, "-", "-o", output], input=b"1\n2\n", stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 1
    assert re.fullmatch(
        rb"minpen: error: (standard output|/dev/full): No space left on device\n", done.stderr
    )


@pytest.mark.parametrize("killed", [False, True])
def test_a_write_that_stops_midway_leaves_the_old_file(tmp_path, killed):
    """A limit on file size stands in for a full disk, and its signal for a kill in the middle of a write."""
    np.savetxt(tmp_path / "y.txt", np.random.default_rng(0).normal(size=2000))
    (tmp_path / "out.tsv").write_text("old")
    code = (
        "import resource as r, signal as s, minpen._cli.segment, minpen._cli as c;"
        "r.setrlimit(r.RLIMIT_FSIZE, (9000, 9000)); r.setrlimit(r.RLIMIT_CORE, (0, 0));"
        f"s.signal(s.SIGXFSZ, s.{'SIG_DFL' if killed else 'SIG_IGN'}); c.run()"
    )
    arguments = ["segment", "y.txt", "--penalty", "0", "-o", "out.tsv"]
    done = subprocess.run(
        [sys.executable, "-Bc", code, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert (tmp_path / "out.tsv").read_text() == "old"
    if killed:
        assert done.returncode == -signal.SIGXFSZ
    else:
        assert (done.returncode, done.stderr) == (1, "minpen: error: out.tsv: File too large\n")
        assert sorted(path.name for path in tmp_path.iterdir()) == ["out.tsv", "y.txt"]
