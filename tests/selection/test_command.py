import json
from pathlib import Path

import pandas as pd
import pytest

import minpen
from minpen._cli import main

SOURCE = Path(__file__).parent / "capushe" / "ov_100.csv"
TABLE = pd.read_csv(SOURCE)


def answer(capsys, *arguments):
    assert main(["calibrate", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_summary_and_plot(capsys, tmp_path):
    assert main(["calibrate", str(SOURCE), "--plot", str(tmp_path / "plot.png")]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("selected   m16 (complexity 16)")
    assert "0.1822465" in printed
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(index=False, header=False),
        TABLE.rename(columns=str.upper).iloc[:, ::-1].to_csv(index=False, sep=";", decimal=","),
        "Nested models\n\n" + TABLE.rename(columns={"shape": "pen"}).to_csv(index=False, sep="\t"),
        TABLE.to_csv(index=False) + "Total,50.5,5050,20\n",
    ],
    ids=["no header", "spreadsheet", "title", "total"],
)
def test_other_layouts_give_the_same_answer(capsys, tmp_path, text):
    (tmp_path / "models.csv").write_text(text)
    found = answer(capsys, tmp_path / "models.csv", "--method", "jump")
    assert (found["model"], found["kappa"]) == ("m16", pytest.approx(0.21914492267246174))


@pytest.mark.filterwarnings("ignore::minpen.CalibrationWarning")
def test_named_columns(capsys, tmp_path):
    table = pd.DataFrame({"rss": TABLE.contrast, "d": TABLE.complexity, "root": TABLE.complexity**0.5})
    table.to_csv(tmp_path / "models.csv", index=False)
    found = answer(
        capsys, tmp_path / "models.csv", "--contrast=RSS", "--shape=d", "--shape=root", "--factor=3"
    )
    expected = minpen.calibrate(table.rss, table[["d", "root"]], factor=3)
    assert found["term_kappas"] == pytest.approx(expected.term_kappas)
    assert found["model"] == f"data row {expected.index + 1}"


@pytest.mark.parametrize(
    ("text", "options", "status", "message"),
    [
        ("size,rss\n1,2\n", [], 1, "--contrast"),
        ("shape,contrast\n1,2\n", ["--shape", "d"], 1, "no column 'd'"),
        ("shape,contrast\n1,2\n2,1\n3,oops\n", [], 1, "'oops' is not a number"),
        ("shape,contrast\n1,2\n2,-inf\n", [], 1, "line 3, column 'contrast'"),
        ("shape,complexity,contrast\n1,,2\n2,,1\n", [], 1, "'complexity' holds no number"),
        ("shape,contrast\n1,2\n", ["--factor", "-1"], 2, "--factor"),
        ("shape,contrast\n1,2\n", ["--plot", "models.csv"], 2, "overwrite"),
    ],
)
def test_errors_name_the_cause(capsys, tmp_path, monkeypatch, text, options, status, message):
    monkeypatch.chdir(tmp_path)
    Path("models.csv").write_text(text)
    assert main(["calibrate", "models.csv", *options]) == status
    assert message in capsys.readouterr().err
