"""The two ends of `minpen segment`: what a worker makes of a sample, and the files that take it."""

from __future__ import annotations

import inspect
import io
import os
import re
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import minpen
from minpen._cli import UsageError, describe
from minpen._output import DPI
from minpen.genomics._bins import Bins
from minpen.genomics._cohort import Failure, Success
from minpen.genomics._genome import Genome
from minpen.genomics._report import REPORT_VERSION, sample_report, set_aside_note, to_json
from minpen.genomics._sample import segment_sample
from minpen.genomics._write import check_writable, lacks_log2, open_compressing, render

PER_SAMPLE = "{sample}"
_drawing = threading.Lock()  # matplotlib is not thread-safe.


@dataclass(frozen=True)
class Rendered:
    """Small, so that a cohort's bins never gather in one place."""

    header: bytes
    rows: bytes
    report: bytes
    plot: bytes
    notes: list[str]


@dataclass(frozen=True)
class Job:
    max_gap: float | None
    options: dict[str, Any]
    format: str
    wants_report: bool
    plot_format: str | None

    def settings(self) -> dict[str, Any]:
        parameters = inspect.signature(minpen.segment).parameters
        unset = {
            name: p.default
            for name, p in parameters.items()
            if name not in ("y", "weights", "groups", "workers")
        }
        return {**unset, **self.options, "max_gap": self.max_gap}

    def __call__(self, bins: Bins, source: str, *, workers: int | None = None) -> Rendered:
        """Only a lone sample is given `workers`."""
        check_writable(bins, self.format)
        genome = segment_sample(bins, self.max_gap, {**self.options, "workers": workers or 1})
        notes = [set_aside_note(genome)]
        if self.format == "seg" and lacks_log2(bins):
            notes.append("the means are in the input's units; for log2 ratios, as GISTIC needs, give --scale")
        return Rendered(
            *render(genome, self.format, in_cohort=workers is None),
            sample_report(genome, source).encode() if self.wants_report else b"",
            _draw(genome, self.plot_format) if self.plot_format else b"",
            [f"{source}: {note}" for note in notes if note],
        )


def _draw(genome: Genome, format: str) -> bytes:
    import matplotlib.pyplot as plt

    picture = io.BytesIO()
    with _drawing:
        plt.switch_backend("agg")
        figure = genome.plot()
        figure.savefig(picture, format=format, dpi=DPI)
        plt.close(figure)
    return picture.getvalue()


class _NothingToWrite(Exception):
    pass


class Destinations:
    """Shared files open at once, so that a bad path fails before the work, and appear at the end."""

    def __init__(
        self,
        output: str,
        report: str | None,
        plot: str | None,
        inputs: Sequence[str],
        settings: dict[str, Any],
    ) -> None:
        self.failures: list[Failure] = []
        self.notes: list[str] = []
        self._paths = {
            kind: path for kind, path in [("plot", plot), ("report", report), ("rows", output)] if path
        }
        self._inputs = {_identity(path) for path in inputs} - {None}
        self._written: set[object] = set()
        self._header: bytes | None = None
        opening = {
            "report_version": REPORT_VERSION,
            "minpen_version": minpen.__version__,
            "settings": settings,
        }
        self._opening = to_json(opening)[:-1].encode() + b',\n"samples": [\n'

    def __enter__(self) -> Destinations:
        shared = {kind: path for kind, path in self._paths.items() if PER_SAMPLE not in path}
        for path in shared.values():
            if _identity(path) in self._inputs:
                raise UsageError(f"{path} is an input, and would be overwritten")
        with ExitStack() as stack:
            self._files = {kind: stack.enter_context(open_compressing(path)) for kind, path in shared.items()}
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        if failure[0]:
            self._stack.__exit__(*failure)
            return
        with suppress(_NothingToWrite), self._stack:
            if self._header is None:
                raise _NothingToWrite
            if "report" in self._files:
                self._files["report"].write(self._closing(self.failures))

    def _closing(self, failures: list[Failure]) -> bytes:
        listed = [{"source": failure.source, "error": failure.message} for failure in failures]
        return f'\n],\n"failures": {to_json(listed)}}}\n'.encode()

    def add(self, outcome: Success[Rendered]) -> Failure | None:
        """Writes a sample's results, or says why not."""
        result, is_first = outcome.answer, self._header is None
        if "rows" in self._files and self._header not in (None, result.header):
            return Failure(outcome.source, "its table has other columns than those before it")
        whole = {
            "rows": result.header + result.rows,
            "report": self._opening + result.report + self._closing([]),
            "plot": result.plot,
        }
        try:
            for kind, path in self._paths.items():
                if PER_SAMPLE in path:
                    self._write_own(path, outcome.sample, whole[kind])
        except (OSError, ValueError) as error:
            return Failure(outcome.source, describe(error))
        parts = {
            "rows": result.header * is_first + result.rows,
            "report": (self._opening if is_first else b",\n") + result.report,
            "plot": result.plot,
        }
        for kind, file in self._files.items():
            file.write(parts[kind])
        self._header = result.header
        self.notes += result.notes
        return None

    def _write_own(self, template: str, sample: str, content: bytes) -> None:
        path = template.replace(PER_SAMPLE, re.sub(r"[/\\\x00-\x1f]|^\.", "_", sample))
        if _identity(path) in self._inputs | self._written:
            raise ValueError(f"{path} is an input or another sample's result, and would be overwritten")
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open_compressing(path) as file:
            file.write(content)
        self._written.add(_identity(path))


def _identity(path: str) -> object:
    """The same for all names of one regular file."""
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return status.st_dev, status.st_ino
