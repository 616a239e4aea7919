"""Errors that name their source, and the option that would decide them."""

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


def describe(error: BaseException) -> str:
    """What went wrong, without the name of an OSError's file."""
    if isinstance(error, MemoryError):
        return "out of memory"
    return getattr(error, "strerror", None) or str(error)
