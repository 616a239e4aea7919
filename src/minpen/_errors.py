"""Errors that name their source, and the option that would decide them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class OptionError(ValueError):
    """Its arguments are the problem, a keyword and a value for it. The command spells those as a flag."""

    def __str__(self) -> str:
        problem, keyword, value = self.args
        return f"{problem} {keyword}={value!r}"


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts `name` before the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        error.args = (f"{name}: {error.args[0] if error.args else ''}", *error.args[1:])
        raise


def describe(error: BaseException, source: str | None = None) -> str:
    """Names the file of an OSError, unless that is the `source`, which the caller names."""
    if isinstance(error, OSError) and error.strerror:
        is_named = not error.filename or (
            source and os.path.abspath(source) == os.path.abspath(error.filename)
        )
        return error.strerror if is_named else f"{error.filename}: {error.strerror}"
    return "out of memory" if isinstance(error, MemoryError) else str(error)
