import runpy
from pathlib import Path


def test_mixture_example_finds_its_four_components(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["example"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "gaussian_mixture.py"))
    assert capsys.readouterr().out.endswith("\n4 components\n")
