"""Arguments that several commands share. They are checked before any work."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from typing import Any

from minpen._arrays import as_count, as_positive
from minpen._cli import UsageError
from minpen._files.output import figure_format, is_stream


def _checked(parse: Callable[[str], Any], check: Callable[..., Any], **how: bool) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            return check(parse(text), "it", **how)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


COUNT, POSITIVE = _checked(int, as_count), _checked(float, as_positive)
NOT_NEGATIVE = _checked(float, as_positive, or_zero=True)


def check_distinct(source: str | None, *targets: str | None) -> None:
    """No two results go to one place, and none over the input."""
    paths = [os.path.realpath(path) for path in targets if path]
    if len(set(paths)) < len(paths):
        raise UsageError("each output needs its own place; give different paths")
    if source and not is_stream(source) and os.path.realpath(source) in paths:
        raise UsageError(f"an output would overwrite {source}; use different files")


def plot_format(path: str | None) -> str | None:
    if not path:
        return None
    from matplotlib.backend_bases import FigureCanvasBase

    format = figure_format(path)
    if format not in FigureCanvasBase.get_supported_filetypes():
        raise UsageError(f"{path}: a plot cannot be saved as .{format}; use .png, .pdf or .svg")
    return format
