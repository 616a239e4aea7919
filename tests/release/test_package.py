import ast
import pickle
import shutil
from pathlib import Path

import pytest

import minpen

HEAVY = {"scipy", "polars", "pandas", "matplotlib", "sklearn", "dask", "tqdm"}


@pytest.mark.parametrize("code", ["import minpen", "from minpen import *; segment([0, 0.1, 0, 5, 5.1, 5])"])
def test_no_table_plot_or_statistics_library_is_loaded(python, code):
    assert not HEAVY & set(python(f"{code}; import sys; print(*sys.modules)").split())


def test_a_build_without_the_avx_modules_imports(python, tmp_path):
    shutil.copytree(
        Path(minpen.__file__).parent, tmp_path / "lean" / "minpen", ignore=shutil.ignore_patterns("avx*")
    )
    program = """
        import sys
        sys.path.insert(0, "lean")
        from minpen._kernels import vector
        print(vector.active.__name__)
    """
    assert python(program).endswith("baseline")


def test_type_checkers_see_the_names_that_load():
    tree = ast.parse(Path(minpen.__file__).read_text())
    [typed] = [node.body for node in tree.body if isinstance(node, ast.If)]
    homes = {line.names[0].asname: line.module.partition(".")[2] or None for line in typed}
    assert homes == minpen._HOMES


def test_dir_lists_every_name_before_it_is_loaded(python):
    assert set(python("import minpen; print(*dir(minpen))").split()) >= minpen._HOMES.keys()


@pytest.mark.parametrize("name", minpen._HOMES)
def test_every_name_loads(name):
    assert getattr(minpen, name).__name__.rpartition(".")[2] == name


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="'segmnet'"):
        minpen.segmnet  # noqa: B018


def test_star_and_help_need_no_scikit_learn(python):
    program = """
        import pydoc, sys
        sys.modules["sklearn"] = None
        from minpen import *
        print(pydoc.plain(pydoc.render_doc("minpen")))
    """
    assert "segment_path" in python(program)


def test_results_and_functions_unpickle_in_a_new_process(python, tmp_path):
    path = minpen.segment_path([0, 0, 0, 5, 5, 5], 3)
    (tmp_path / "saved").write_bytes(pickle.dumps((path, minpen.segment)))
    program = """
        import pickle
        path, segment = pickle.load(open("saved", "rb"))
        print(path.changepoints(2), segment([0, 0, 0, 5, 5, 5]).changepoints)
    """
    assert python(program) == "[3] [3]"
