"""The two ends of `minpen segment`: what a worker makes of a sample, and the files that take it."""

from __future__ import annotations

import io
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from minpen._changepoints.segment import segment
from minpen._cli import UsageError, explain
from minpen._errors import OptionError
from minpen._files.output import DPI, open_output
from minpen._files.writing import PLAIN_FORMATS, as_delimited
from minpen._genomes.genome import Genome
from minpen._genomes.write import check_scale, lacks_log2
from minpen._json import to_json
from minpen._pipeline import as_genome, segment_any
from minpen._report import sample_report, set_aside_note, whole_report
from minpen._samples import Sample
from minpen._series import Series

PER_SAMPLE = "{sample}"
_drawing = threading.Lock()  # matplotlib is not thread-safe.


class Rendered(NamedTuple):
    """Small, so that a cohort's bins never gather in one place."""

    header: bytes
    rows: bytes
    report: bytes
    plot: bytes
    notes: list[str]


class Job(NamedTuple):
    options: dict[str, Any]
    max_gap: float | None
    format: str
    wants_report: bool
    plot_format: str | None
    progress: bool

    def run(self, sample: Sample, source: str, *, workers: int | None = None) -> Rendered:
        """Only a lone sample is given `workers`."""
        # Row numbers may stand in for positions only if no other column could have held the real ones.
        if isinstance(sample, Series) and self.format not in PLAIN_FORMATS and not sample.is_only_column:
            problem = f".{self.format} needs chromosomes; name their column with"
            raise OptionError(problem, "columns", {"chromosome": "NAME"})
        check_scale(sample, self.format)
        alone: dict[str, Any] = {} if workers is None else {"workers": workers, "progress": self.progress}
        found = segment_any(sample, partial(segment, **self.options, **alone), self.max_gap)
        if isinstance(sample, Series) and self.format in PLAIN_FORMATS:
            table = found.segments.drop(["sample"] * bool(alone)).rename({"bins": "points"})
            header, rows = as_delimited(table, self.format)
        else:
            header, rows = as_genome(sample, found)._render(self.format)
        notes = [set_aside_note(sample, found)]
        if self.format == "seg" and lacks_log2(sample):
            notes.append("the means are in the input's units; for log2 ratios, as GISTIC needs, give --scale")
        report = to_json(sample_report(sample, found, source)) if self.wants_report else b""
        plot = (
            _draw(found if isinstance(found, Genome) else found.fit, self.plot_format)
            if self.plot_format
            else b""
        )
        choice = [f"{source.removesuffix(f', sample {sample.sample}')}: {sample.note}"] * bool(sample.note)
        return Rendered(header, rows, report, plot, choice + [f"{source}: {note}" for note in notes if note])


def _draw(result: Any, format: str) -> bytes:
    import matplotlib.pyplot as plt

    picture = io.BytesIO()
    with _drawing:
        plt.switch_backend("agg")
        figure = result.plot()
        figure.savefig(picture, format=format, dpi=DPI)
        plt.close(figure)
    return picture.getvalue()


class _NothingToWrite(Exception):
    pass


class Destinations:
    """`paths` has one for the rows, and may have one for the report and the plot."""

    def __init__(self, paths: dict[str, str], inputs: Sequence[str], settings: dict[str, Any]) -> None:
        self.failures: list[dict[str, str]] = []
        self._paths, self._settings = paths, settings
        self._protected = {_identity(path) for path in inputs} - {None}
        self._header: bytes | None = None
        self._reports: list[bytes] = []

    @contextmanager
    def open(self) -> Iterator[None]:
        """Shared files open at once, so that a bad path fails before the work, and appear at the end."""
        shared = {kind: path for kind, path in self._paths.items() if PER_SAMPLE not in path}
        for path in shared.values():
            if _identity(path) in self._protected:
                raise UsageError(f"{path} is an input, and would be overwritten")
        with suppress(_NothingToWrite), ExitStack() as stack:
            self._files = {kind: stack.enter_context(open_output(path)) for kind, path in shared.items()}
            yield
            if self._header is None:
                raise _NothingToWrite
            if "report" in shared:
                self._files["report"].write(self._report(self._reports, self.failures))

    def _report(self, samples: list[bytes], failures: list[dict[str, str]]) -> bytes:
        return to_json(whole_report(self._settings, samples, failures)) + b"\n"

    def add(self, sample: str, result: Rendered) -> str | None:
        """Writes a sample's results, or says why not."""
        if "rows" in self._files and self._header not in (None, result.header):
            return "its table has other columns than those before it"
        for kind, path in self._paths.items():
            if kind not in self._files:
                whole = {"rows": result.header + result.rows, "plot": result.plot}.get(kind)
                try:
                    self._write_own(
                        path, sample, self._report([result.report], []) if whole is None else whole
                    )
                except (OSError, ValueError) as error:
                    return explain(error)
        for kind, part in {
            "rows": result.header * (self._header is None) + result.rows,
            "plot": result.plot,
        }.items():
            if kind in self._files:
                self._files[kind].write(part)
        self._header = result.header
        self._reports += [result.report] * ("report" in self._files)
        return None

    def _write_own(self, template: str, sample: str, content: bytes) -> None:
        path = template.replace(PER_SAMPLE, re.sub(r"[/\\\x00-\x1f]|^\.", "_", sample))
        if _identity(path) in self._protected:
            raise ValueError(f"{path} is an input or another sample's result, and would be overwritten")
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open_output(path) as file:
            file.write(content)
        self._protected |= {_identity(path)} - {None}


def _identity(path: str) -> object:
    """The same for all names of one regular file."""
    return (os.stat(path).st_dev, os.stat(path).st_ino) if os.path.isfile(path) else None
