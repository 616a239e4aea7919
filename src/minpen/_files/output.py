"""Writes files whole or not at all."""

from __future__ import annotations

import gzip
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

PathLike = str | os.PathLike[str]
DPI = 200
_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")


@contextmanager
def open_output(target: PathLike) -> Iterator[Any]:
    """A binary file whose content reaches `target` only if the block ends without an error.

    "-" is standard output, and .gz compresses. A symbolic link is followed, and a pipe or device is
    written to, not replaced.
    """
    name = os.fspath(target)
    with (_spooled if is_stream(name) else _renamed)(name) as file:
        try:
            is_gzip = name.lower().endswith(".gz")
            with gzip.GzipFile("", "wb", fileobj=file, mtime=0) if is_gzip else nullcontext(file) as writer:
                yield writer
            file.flush()
        except OSError as error:
            if error.errno:  # A failed write, as on a full disk, names no file.
                error.filename = error.filename or name
            raise


def is_stream(target: PathLike) -> bool:
    name = os.fspath(target)
    if name in _STANDARD_OUTPUT or name.startswith(("/dev/fd/", "/dev/stderr")):
        return True
    return os.path.exists(name) and not (os.path.isfile(name) or os.path.isdir(name))


@contextmanager
def _spooled(name: str) -> Iterator[IO[bytes]]:
    with tempfile.SpooledTemporaryFile(max_size=1 << 24) as file:
        yield file
        file.seek(0)
        if name in _STANDARD_OUTPUT:
            with _blaming("standard output"):
                sys.stdout.flush()
                shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.buffer.flush()
        else:
            with _blaming(name), open(name, "ab") as stream:
                shutil.copyfileobj(file, stream)


@contextmanager
def _renamed(name: str) -> Iterator[IO[bytes]]:
    path = Path(os.path.realpath(name))
    draft = path.parent / f".minpen-{os.urandom(6).hex()}.tmp"
    with _blaming(name):
        if path.exists():
            path.open("ab").close()  # A folder or a write-protected file is refused before the work.
        file = draft.open("xb")
    try:
        yield file
        with _blaming(name):
            file.close()
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
        with _blaming(name):
            file.close()


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, name) from None


def figure_format(target: PathLike) -> str:
    """What the extension names, or PNG without one."""
    return Path(target).suffix[1:].lower() or "png"


def save_figure(figure: Any, target: PathLike) -> None:
    with open_output(target) as file:
        figure.savefig(file, format=figure_format(target), dpi=DPI)
