import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from minpen._files.output import open_output


def write(target, *, then_fail=False):
    with open_output(target) as file:
        file.write(b"new")
        if then_fail:
            raise KeyboardInterrupt


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write(path, then_fail=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_links_and_permissions_are_kept(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    write(link)
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_pipe_is_written_to(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with ThreadPoolExecutor() as pool:
        content = pool.submit(path.read_text)
        write(path)
    assert (content.result(), path.is_fifo()) == ("new", True)


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_gets_all_or_nothing(name, capsys):
    with pytest.raises(KeyboardInterrupt):
        write(name, then_fail=True)
    write(name)
    assert capsys.readouterr().out == "new"


@pytest.mark.parametrize(("name", "cause"), [("absent/out", "No such file"), ("", "Is a directory")])
def test_errors_name_the_target(tmp_path, name, cause):
    with pytest.raises(OSError, match=cause) as caught:
        write(tmp_path / name)
    assert caught.value.filename == str(tmp_path / name)
