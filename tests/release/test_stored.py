import json
import pickle
import pickletools
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import minpen
from minpen._cli import main

STORED = Path(__file__).parent / "stored" / "0.1.0"
PRINTED = dict(re.findall(r"^# (\w+)\n(.*?)\n\n", (STORED / "printed.txt").read_text() + "\n", re.S | re.M))


def load(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", PRINTED)
def test_results_of_release_0_1_open_whole_and_are_stored_anew_by_public_names(name):
    stored = pickle.dumps(load(name))
    for result in (load(name), pickle.loads(stored)):
        assert repr(result) == PRINTED[name]
        assert all(repr(getattr(result, field)) for field in dir(result) if not field.startswith("_"))
        plt.close(result.plot())
    words = {word for _, word, _ in pickletools.genops(stored) if isinstance(word, str)}
    assert {word for word in words if word.startswith("minpen")} <= {"minpen", "minpen.genomics"}


def test_stored_results_keep_their_methods(tmp_path):
    assert len(PRINTED) == 8
    assert load("segmentation").weights.tolist() == [1] * 120
    assert load("path").segmentation(3).intervals.tolist() == [[40, 40], [80, 80]]
    assert load("calibration").to_dict()["choices"][0]["method"] == "slope"
    load("genome").write(tmp_path / "old.cns")
    minpen.genomics.segment_genome(STORED / "input.tsv").write(tmp_path / "new.cns")
    old, new = (
        [row.split("\t") for row in (tmp_path / name).read_text().splitlines()]
        for name in ("old.cns", "new.cns")
    )
    assert old == [row[:8] for row in new]


def test_a_new_path_is_stored_by_public_names():
    stored = pickle.dumps(minpen.segment_path(np.arange(9.0), 3))
    assert b"minpen." not in stored
    assert pickle.loads(stored).changepoints(3).tolist() == [3, 6]


def test_a_report_has_every_key_of_version_1(tmp_path):
    def keys(value, above=""):
        if isinstance(value, dict):
            return {above} | {key for name, item in value.items() for key in keys(item, f"{above}/{name}")}
        return {above}.union(*(keys(item, above) for item in value)) if isinstance(value, list) else {above}

    assert main(["segment", str(STORED / "input.tsv"), "--report", str(tmp_path / "r.json")]) == 0
    old, new = (json.loads(path.read_text()) for path in (STORED / "report.json", tmp_path / "r.json"))
    assert (new["report_version"], keys(old) - keys(new)) == (1, set())
